- function: is_bound
  parameters: [c]
  result: c == none or is_constant(c) and scalar(c) == scalar(c)

- function: clamped
  parameters: [number, low, high]
  result: min(max(number, low), high)

# A bound that is left out is the largest finite number, which still clips an infinity.
- function: lower_bound
  parameters: [c, x]
  result: lowest(x) if c == none else scalar(c)

- function: upper_bound
  parameters: [c, x]
  result: highest(x) if c == none else scalar(c)

# The second Clip acts on the ends of the first one's range, which is right even where the two
# ranges do not overlap. Of two zeros, either may come out.
- rule: tidy.clip.twice
  why: Two Clips in a row are one.
  match: Clip(inner, low?, high?)
  with:
    inner: Clip(x, inner_low?, inner_high?)
  let:
    floor: lower_bound(low, x)
    ceiling: upper_bound(high, x)
  where:
    - is_float(x) and readers(inner) == 1
    - all([is_bound(c) for c in [low, high, inner_low, inner_high]])
    - lower_bound(inner_low, x) <= upper_bound(inner_high, x)
  replace: >-
    Clip(x, clamped(lower_bound(inner_low, x), floor, ceiling),
         clamped(upper_bound(inner_high, x), floor, ceiling))

- rule: tidy.clip.relu
  why: A Relu beside a Clip only raises its bounds to zero.
  match: Clip(rectified, low?, high?) | Relu(clipped)
  with:
    rectified: Relu(x)
    clipped: Clip(x, low?, high?)
  where: is_float(x) and is_bound(low) and is_bound(high) and is_unshared([rectified, clipped])
  replace: >-
    Clip(x, max(lower_bound(low, x), 0),
         high if clipped == none or high == none else max(scalar(high), 0))

- rule: tidy.clip.relu_twice
  why: A second Relu changes nothing.
  risk: exact
  match: Relu(rectified)
  with:
    rectified: Relu(_)
  replace: rectified

- rule: tidy.clip.min_max
  why: A lower and an upper bound, one after the other, are a Clip.
  match: Min(raised, high) | Max(lowered, low)
  with:
    raised: Max(x, low) | Relu(x)
    lowered: Min(x, high)
  let:
    floor: 0 if low == none else scalar(low)
  where:
    - is_float(x) and is_unshared([raised, lowered])
    - is_constant(high) and fits(high, x) and (low == none or is_constant(low) and fits(low, x))
    - floor <= scalar(high)
    - x.dtype != float64 or opset() >= 12  # Before that, ONNX Runtime cannot clip a float64.
  replace: Clip(x, floor, scalar(high))

- rule: tidy.clip.same_side
  why: Of two bounds on one side, only the tighter counts.
  match: Min(lowered, outer) | Max(raised, outer)
  with:
    lowered: Min(x, inner)
    raised: Max(x, inner)
  where:
    - is_constant(inner) and is_constant(outer)
    - is_unshared([lowered, raised]) and fits(outer, inner)
  replace: Min(x, fold(Min(inner, outer))) if raised == none else Max(x, fold(Max(inner, outer)))
