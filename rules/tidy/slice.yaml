# Operators that cut a tensor, pick from it or pad it.

- function: sliced_axes
  parameters: [x, starts, axes]
  result: range(len(starts)) if axes == none else positive_axis(axes, x.rank)

# What a Slice's starts, ends or steps say of one axis.
- function: slice_item
  parameters: [items, axes, axis, absent]
  result: items[index(axes, axis)] if items != none and axis in axes else absent

# A bound of a forward Slice, counted from the front.
- function: from_front
  parameters: [bound, size]
  cases:
    - when: is_constant(size)
      result: max(bound + size, 0) if bound < 0 else min(bound, size)
    - when: bound >= 0
      result: bound
    - result: refuse("the bound {bound} counts from the end of an axis whose size is not fixed")

# [start, end, step] of one cut of an axis and then another. `between` is the size after the first.
- function: cut_of_cut
  parameters: [first, second, size, between]
  let:
    whole: "[0, largest_int, 1]"
    start: from_front(first[0], size)
    end: from_front(first[1], size)
    skipped: from_front(second[0], between)
    kept: from_front(second[1], between)
  cases:
    - when: first == whole
      result: second
    - when: second == whole
      result: first
    - when: first[2] > 0 and second[2] > 0
      result: >-
        [start + skipped * first[2],
         end if kept > (end - start) // first[2] else start + kept * first[2],
         first[2] * second[2]]
    - result: refuse("one of two cuts of an axis runs backward")

- function: cut_of
  parameters: [starts, ends, axes, steps, axis]
  result: >-
    [slice_item(starts, axes, axis, 0), slice_item(ends, axes, axis, largest_int),
     slice_item(steps, axes, axis, 1)]

- function: cut_by
  parameters: [x, axes, cuts]
  let:
    steps: "[cut[2] for cut in cuts]"
  result: >-
    Slice(x, [cut[0] for cut in cuts], [cut[1] for cut in cuts], axes,
          none if steps == [1] * len(steps) else steps)

- rule: tidy.slice.whole
  why: The Slice keeps every element.
  risk: exact
  match: Slice(x, _, _, _?, steps?)
  where: x.shape == result.shape and all([step > 0 for step in list(steps)])
  replace: x

- rule: tidy.slice.chain
  why: Two Slices make one.
  risk: exact
  match: Slice(inner, starts, ends, axes?, steps?)
  with:
    inner: Slice(x, inner_starts, inner_ends, inner_axes?, inner_steps?)
  let:
    first: sliced_axes(x, inner_starts, inner_axes)
    second: sliced_axes(x, starts, axes)
    both: "[axis for axis in range(x.rank) if axis in first + second]"
    cuts: >-
      [cut_of_cut(cut_of(inner_starts, inner_ends, first, inner_steps, axis),
                  cut_of(starts, ends, second, steps, axis), x.shape[axis], inner.shape[axis])
       for axis in both]
  where:
    - readers(inner) == 1
    - is_constant(cuts)
  replace: cut_by(x, both, cuts)

# An end is clamped to the size, so one that is never below it need not be computed.
- rule: tidy.slice.end
  why: The Slice runs to the end of its axes, whatever their sizes.
  risk: exact
  match: Slice(x, starts, ends, axes?, steps?)
  let:
    sizes: "[x.shape[axis] for axis in sliced_axes(x, starts, axes)]"
    fixed: "[largest_int if proven(ends[i] >= sizes[i]) else ends[i] for i in range(len(ends))]"
  where:
    - not is_constant(ends)
    - ends.dtype == int64 and is_constant(fixed)
    - all([step > 0 for step in list(steps)])
  replace: Slice(x, starts, fixed, axes, steps)

- rule: tidy.slice.of_concat
  why: The Slice takes back one of the parts that were joined.
  risk: exact
  match: Slice(whole, starts, ends, axes?, steps?)
  with:
    whole: Concat(*parts, axis=axis)
  let:
    start: from_front(starts[0], whole.shape[axis])
    sizes: "[part.shape[axis] for part in parts]"
    found: >-
      [parts[i] for i in range(len(parts))
       if proven(sum(sizes[:i]) == start and sizes[i] == result.shape[axis])]
  where:
    - len(parts) <= 64
    - sliced_axes(whole, starts, axes) == [positive_axis(axis, whole.rank)]
    - steps == none or steps == [1]
  replace: found[0]

- rule: tidy.split.single
  why: A Split into one part is its input.
  risk: exact
  match: Split(x, _?, outputs=1, **rest)
  replace: x

- rule: tidy.gather.whole
  why: The Gather picks every element in turn.
  risk: exact
  match: Gather(x, indices, axis=axis)
  where:
    - indices.rank == 1 and is_constant(indices)
    - x.shape[axis] == len(indices) and values(indices) == range(len(indices))
  replace: x

- rule: tidy.pad.nothing
  why: Every pad is 0.
  risk: exact
  match: Pad(x, pads, _?, _?, mode=_)
  where: all([pad == 0 for pad in values(pads)])
  replace: x

- rule: tidy.pad.chain
  why: Two borders of one value make one.
  risk: exact
  match: Pad(inner, second, fill?)
  with:
    inner: Pad(x, first, inner_fill?)
  where:
    - readers(inner) == 1 and fill == inner_fill
    - is_constant([first, second]) and none_negative(values(first) + values(second))
  replace: Pad(x, [first[i] + second[i] for i in range(len(first))], fill)

- rule: tidy.gather.chain
  why: Picking from what was picked is one Gather.
  risk: exact
  match: Gather(inner, second, axis=axis)
  with:
    inner: Gather(x, first, axis=inner_axis)
  where:
    - readers(inner) == 1 and first.rank == 1 and is_constant([first, second])
    - positive_axis(axis, x.rank) == positive_axis(inner_axis, x.rank)
  replace: Gather(x, fold(Gather(first, second)), axis=axis)

- rule: tidy.gather.element
  why: A Slice of one element whose axis is then removed is a Gather.
  risk: exact
  stage: late
  match: reshaping(part)
  with:
    part: Slice(x, starts, _, axes?, steps?)
  let:
    axis: sliced_axes(x, starts, axes)[0]
  where:
    - readers(part) == 1 and len(starts) == 1 and (steps == none or steps == [1])
    - part.shape[axis] == 1 and result.shape == x.shape[:axis] + x.shape[axis + 1:]
  replace: Gather(x, constant(from_front(starts[0], x.shape[axis]), int64), axis=axis)

- rule: tidy.slice.of_sequence
  why: One part of a tensor that was cut into a sequence is a Slice of it.
  risk: exact
  match: SequenceAt(SplitToSequence(x, sizes, axis=axis, keepdims=_), position)
  let:
    at: scalar(position)
  where: is_constant([sizes, position])
  cases:
    - when: sizes.rank == 1
      replace: Slice(x, [sum(sizes[:at])], [sum(sizes[:at]) + sizes[at]], [axis])
    - when: at >= 0
      replace: Slice(x, [at * sizes], [(at + 1) * sizes], [axis])

- rule: tidy.scatter.whole
  why: Every row is overwritten in turn, so the updates are the result.
  risk: exact
  match: ScatterND(x, indices, updates)
  where:
    - indices.shape == [x.shape[0], 1] and updates.shape == x.shape
    - is_constant(indices) and values(indices) == range(indices.size)
  replace: updates

# ShuffleNet's first code shuffles and splits its channels in one go.
- rule: tidy.slice.dealt_channels
  why: Channels that are dealt out into parts, of which one is picked, are a Slice with a step.
  risk: exact
  match: Gather(dealt, part, axis=0)
  with:
    dealt: Reshape(Transpose(grouped, perm=[1, 0, 2]), _, allowzero=_)
    grouped: Reshape(x, _, allowzero=_)
  let:
    count: grouped.shape[1]
  where:
    - x.rank >= 3 and part.rank == 0 and is_constant(part) and is_constant(x.shape[1])
    - is_constant(count) and count > 1 and x.shape[1] % count == 0
    - scalar(part) >= 0 and scalar(part) < count
    - grouped.shape[2] == product(x.shape[2:])
    - dealt.shape == [count, x.shape[0], x.shape[1] // count] + x.shape[2:]
  replace: Slice(x, [scalar(part)], [largest_int], [1], [count])
