- function: is_factor
  parameters: [c, x]
  result: c == none or is_constant(c) and c.size == 1 and fits(c, x)

# A factor for each head cannot be an attribute, so it moves onto the queries.
- function: is_head_factor
  parameters: [c, x]
  result: is_constant(c) and c.size > 1 and fits(c, x) and c.shape[-2:] == [1, 1]

- function: factor_of
  parameters: [c]
  result: 1 if c == none or c.size > 1 else scalar(c)

- function: times_head_factor
  parameters: [query, c]
  result: query if c == none or c.size == 1 else Mul(query, c)

# Two biases become their sum. A huge one rounds the scores away, and their sum would not where the
# other cancels it. A mask is huge too, but its greatest value is 0.
- function: may_cancel
  parameters: [a, b]
  result: a != none and b != none and any([proven(abs(largest(c)) > 1e3) for c in [a, b]])

- function: swaps_last_two
  parameters: [perm]
  result: perm == range(len(perm) - 2) + [len(perm) - 1, len(perm) - 2]

- rule: lift.attention.written_out
  why: A softmax of the products of queries and keys that weighs values is attention.
  stage: blocks
  match: MatMul(guarded | weights, value)
  with:
    guarded: Where(IsNaN(weights), 0, weights)
    weights: Cast(nn.Softmax(Cast(scores, to=softmax_dtype), axis=a), to=_) | nn.Softmax(scores, axis=a)
    scores: masked_last | biased | masked | scaled
    masked_last: Where(mask, biased, fill) | Where(hiding, fill, biased)
    biased: Add(masked | scaled, bias) | Add(masked | scaled, bias, second_bias)
    masked: Where(first_mask, scaled, first_fill) | Where(first_hiding, first_fill, scaled)
    scaled: Mul(products, after) | products
    products: MatMul(Mul(query, on_query) | query, Mul(keys, on_keys) | keys)
    keys: Transpose(Mul(key, on_key) | key, perm=key_perm) | _
  let:
    scale: product([factor_of(c) for c in [after, on_query, on_keys, on_key]])
    hides: default(hiding, first_hiding)
  where:
    - is_float(query) and query.rank >= 2 and keys.rank >= 2 and value.rank >= 2
    - not is_stored(keys) and not is_stored(value)
    - is_factor(after, products) or is_head_factor(after, query)
    - is_factor(on_query, query) and is_factor(on_keys, keys)
    - key == none or swaps_last_two(key_perm) and is_factor(on_key, key)
    - masked_last == none or masked == none
    - query.dtype != float64 or scalar(constant(scale, float32)) == scale
    - check: a == -1 or a == scores.rank - 1
      else: the softmax runs over axis {a}, not over the keys
    - check: is_unshared([products, scores]) and readers(weights) == (1 if guarded == none else 2)
      else: the scores or weights have another reader
    - is_unshared([guarded])
    - check: not may_cancel(bias, second_bias)
      else: a bias is so large that the order of the two additions matters
  replace: >-
    nn.Attention(times_head_factor(query, after), default(key, keys), value,
                 plus_any(bias, second_bias),
                 default(mask, first_mask, hides), default(fill, first_fill),
                 scale=scale, key_transposed=true if key == none else none,
                 mask_hides=true if hides != none else none,
                 mask_after_bias=true if masked_last != none else none,
                 softmax_dtype=softmax_dtype, nan_guard=true if guarded != none else none)
  reason: Values are weighed by a softmax of queries times keys, scaled by {constant(scale, float32)}.

# tf2onnx writes a selection as arithmetic. The two differ where a hidden score is not finite.
- rule: lift.attention.multiplied_mask
  why: >-
    Scores times a mask, plus a constant times its opposite, are scores that the mask selects.
    A hidden score that is infinite no longer gives NaN.
  stage: blocks
  risk: high
  regroup: false
  match: nn.Softmax(Add(Mul(Cast(mask, to=_), scores), Mul(Cast(Not(mask), to=_), fill)), axis=a)
  with:
    mask: And(Expand(true, _), small_mask) | _
  let:
    is_spread: small_mask != none and fits(small_mask, scores) and result.shape == scores.shape
  where: is_factor(fill, scores) and abs(scalar(fill)) < inf and scalar(fill) < -1e3
  replace: nn.Softmax(Where(small_mask if is_spread else mask, scores, fill), axis=a)

- function: first_axis_split
  parameters: [x, second]
  result: Reshape(x, [-1, second] + sizes_of(x)[1:])

# Batched products merge the first two axes, and a mask is added with them apart.
- rule: lift.attention.flattened
  why: Attention whose products see the batch and heads as one axis, and whose scores see two.
  stage: blocks
  match: MatMul(flat_weights, value)
  with:
    flat_weights: new_shape_of(nn.Softmax(scores, axis=a)) | nn.Softmax(flat_scores, axis=flat_a)
    flat_scores: new_shape_of(scores)
    scores: Where(mask, biased, fill) | Where(hiding, fill, biased) | biased
    biased: Add(rescaled, bias) | rescaled
    rescaled: Mul(split, after) | split
    split: new_shape_of(Add(scaled, flat_bias) | scaled)
    scaled: Mul(products, before) | products
    products: MatMul(query, keys)
  let:
    second: split.shape[1]
    is_shared: flat_bias.rank < products.rank or proven(flat_bias.shape[0] == 1)
    first_bias: flat_bias if flat_bias == none or is_shared else first_axis_split(flat_bias, second)
    wide: >-
      nn.Attention(times_head_factor(first_axis_split(query, second), after),
                   first_axis_split(keys, second), first_axis_split(value, second),
                   first_bias if bias == none else plus_any(bias, first_bias),
                   default(mask, hiding), fill,
                   scale=factor_of(before) * factor_of(after), key_transposed=true,
                   mask_hides=true if hiding != none else none,
                   mask_after_bias=true if fill != none else none)
  where:
    - is_float(query) and query.dtype != float64 and query.rank >= 3 and is_constant(second)
    - not is_stored(keys) and not is_stored(value)
    - all([x.shape[:-2] == products.shape[:-2] for x in [query, keys, value]])
    - split.shape[2:] == products.shape[1:] and flat_weights.shape == products.shape
    - a in [-1, split.rank - 1] or flat_a in [-1, products.rank - 1]
    - is_factor(before, products) and (is_factor(after, split) or is_head_factor(after, split))
    - scores.shape == split.shape
    - flat_bias == none or after == none and fits(flat_bias, products)
    - is_unshared([products, scores, flat_weights])
    - check: not may_cancel(bias, flat_bias)
      else: a bias is so large that the order of the two additions matters
  replace: Reshape(wide, [-1] + sizes_of(query)[1:-1] + sizes_of(value)[-1:])

- function: repeats_heads
  parameters: [x, spread, repeated]
  result: >-
    x.rank == 4 and is_constant([x.shape[1], spread.shape[2]])
    and spread.shape == x.shape[:2] + spread.shape[2:3] + x.shape[2:]
    and repeated.shape == [x.shape[0], x.shape[1] * spread.shape[2]] + x.shape[2:]

- rule: lift.attention.grouped
  why: Keys and values that are repeated for several query heads are grouped heads.
  stage: blocks
  risk: exact
  match: nn.Attention(query, keys, values, bias?, mask?, fill?, head_repeats=1, **rest)
  with:
    keys: new_shape_of(spread_keys)
    values: new_shape_of(spread_values)
    spread_keys: Expand(lone_key, _) | Tile(lone_key, _)
    spread_values: Expand(lone_value, _) | Tile(lone_value, _)
    lone_key: new_shape_of(key)
    lone_value: new_shape_of(value)
  where:
    - lone_key.shape == key.shape[:2] + [1] + key.shape[2:]
    - lone_value.shape == value.shape[:2] + [1] + value.shape[2:]
    - repeats_heads(key, spread_keys, keys) and repeats_heads(value, spread_values, values)
    - spread_keys.shape[2] == spread_values.shape[2]
  replace: >-
    nn.Attention(query, key, value, bias, mask, fill, head_repeats=spread_keys.shape[2], **rest)

- rule: lift.attention.onnx
  why: ONNX's own Attention.
  match: >-
    Attention(query, key, value, mask?, is_causal=causal, scale=given_scale,
              q_num_heads=heads, kv_num_heads=key_heads)
  let:
    is_packed: query.rank == 3
    size: query.shape[-1] // heads if is_packed else query.shape[-1]
    repeats: heads // key_heads if is_packed else query.shape[1] // key.shape[1]
    is_boolean: mask.dtype == bool
  where:
    - query.dtype != float64 and value.dtype == query.dtype
    # A mask that is shorter than the keys is padded, not broadcast.
    - mask == none or mask.shape[-1] == key.shape[-2] and (is_boolean or mask.dtype == query.dtype)
  replace: >-
    nn.Attention(query, key, value, none if is_boolean else mask, mask if is_boolean else none,
                 scale=default(given_scale, 1 / sqrt(size)), heads=heads if is_packed else none,
                 head_repeats=none if repeats == 1 else repeats, causal=causal or none)
