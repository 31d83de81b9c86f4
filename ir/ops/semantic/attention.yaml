# The parts of a transformer that mix positions.
defaults:
  category: attention
  semantic:
    precision_profile: {fp32: max_abs_error <= 1e-4, fp16: max_abs_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16, accumulator: fp32}}
  fusion: low
---
- function: last_two_swapped
  parameters: [x]
  result: Transpose(x, perm=range(x.rank - 2) + [x.rank - 1, x.rank - 2])

- function: heads_repeated
  parameters: [x, repeats]
  cases:
    - when: repeats == 1
      result: x
    - result: Gather(x, [head // repeats for head in range(x.shape[-3] * repeats)], axis=-3)

# [batch, length, heads * size] to [batch, heads, length, size], and back.
- function: heads_unpacked
  parameters: [x, heads]
  result: x if heads == none else Transpose(Reshape(x, [0, 0, heads, -1]), perm=[0, 2, 1, 3])

- function: heads_packed
  parameters: [x, heads]
  result: x if heads == none else Reshape(Transpose(x, perm=[0, 2, 1, 3]), [0, 0, -1])

- function: positions_along
  parameters: [x, axis]
  result: Range(0, Gather(Shape(x), axis), 1)
---
operator:
  name: nn.Attention
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: query, dtype: T, min_ndim: 2}
    - {name: key, dtype: T, min_ndim: 2}
    - {name: value, dtype: T, min_ndim: 2}
    - {name: bias, dtype: T, optional: true}
    - {name: mask, dtype: bool, optional: true}
    - {name: fill, dtype: T, optional: true}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: scale, type: float, default: 1.0}
    - {name: key_transposed, type: bool, default: false}
    - {name: heads, type: int, validator: value > 0}
    - {name: head_repeats, type: int, default: 1, validator: value > 0}
    - {name: causal, type: bool, default: false}
    - {name: mask_hides, type: bool, default: false}
    - {name: mask_after_bias, type: bool, default: false}
    - {name: softmax_dtype, type: dtype}
    - {name: nan_guard, type: bool, default: false}
  semantic:
    formula: >-
      softmax(query @ key^T * scale + bias) @ value, on [..., heads, length, size], or with `heads`
      on [batch, length, heads * size]. Each key and value head serves `head_repeats` query heads.
      Where the mask is false (true with `mask_hides`), the score is `fill`, or else minus infinity.
      With `nan_guard`, a weight that is NaN becomes zero.
    reference:
      let:
        key_heads: none if heads == none else heads // head_repeats
        keys: heads_repeated(heads_unpacked(key, key_heads), head_repeats)
        products: >-
          MatMul(heads_unpacked(query, heads), keys if key_transposed else last_two_swapped(keys))
        scaled: products if scale == 1 else Mul(products, scale)
        shown: plus_any(scaled, bias) if mask_after_bias else scaled
        hidden: default(fill, -inf)
        masked: >-
          shown if mask == none
          else Where(mask, hidden, shown) if mask_hides
          else Where(mask, shown, hidden)
        biased: masked if mask_after_bias else plus_any(masked, bias)
        is_ahead: Less(Unsqueeze(positions_along(biased, -2), [1]), positions_along(biased, -1))
        scores: Where(is_ahead, -inf, biased) if causal else biased
        weights: >-
          cast_if_given(nn.Softmax(cast_if_given(scores, softmax_dtype, softmax_dtype), axis=-1),
                        softmax_dtype, query.dtype)
        guarded: Where(IsNaN(weights), 0, weights) if nan_guard else weights
        lengths: "[query.shape[-2], key.shape[-1 if key_transposed else -2]]"
        one_mask: default(bias, mask)
      cases:
        # ONNX Runtime broadcasts neither the operands nor a mask's last two axes, and has its own
        # idea of a row that is wholly masked.
        - when: >-
            opset() >= 23 and query.dtype != float64 and scale > 0 and fill == none
            and not nan_guard and not mask_hides and softmax_dtype == none
            and (bias == none or mask == none)
            and all([x.rank == (3 if heads else 4) and x.shape[0] == query.shape[0]
                     for x in [query, key, value]])
            and (heads != none or key.shape[1] * head_repeats == query.shape[1]
                                  and value.shape[1] == key.shape[1])
            and (one_mask == none or one_mask.shape[-2:] == lengths and one_mask.rank <= 4
                 and (heads != none or all([size == 1 for size in one_mask.shape[:-2]])
                      or one_mask.shape[:-3] in [[1], query.shape[:1]]
                         and one_mask.shape[-3] in [1, query.shape[1]]))
          result: >-
            Attention(query, last_two_swapped(key) if key_transposed else key, value, one_mask,
                      scale=scale, is_causal=causal or none,
                      q_num_heads=heads, kv_num_heads=key_heads)
        - result: >-
            heads_packed(MatMul(guarded,
                                heads_repeated(heads_unpacked(value, key_heads), head_repeats)),
                         heads)
  cost: {flops: "4*size(query)*value.shape[-2]"}
---
operator:
  name: nn.RotaryEmbedding
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T, min_ndim: 1}
    - {name: cos, dtype: T}
    - {name: sin, dtype: T}
    - {name: positions, dtype: int64, optional: true}
  outputs:
    - {name: y, dtype: T, shape_inference: same_as_input}
  attributes:
    - {name: interleaved, type: bool, default: false}
    - {name: tables, type: enum, values: [per_element, per_pair, per_token]}
  semantic:
    formula: >-
      each pair (a, b) along the last axis turned to (a*cos - b*sin, b*cos + a*sin). A pair is
      neighbours if interleaved, and else half the axis apart. The tables broadcast to the elements
      or to the pairs; or, per token, they are [batch, length, pairs] for an x of
      [batch, heads, length, size], or rows that the positions pick.
    reference:
      let:
        pairs: x.shape[-1] // 2
        halves: Split(x, [pairs, pairs], axis=-1, outputs=2)
        a: Slice(x, [0], [largest_int], [-1], [2]) if interleaved else halves[0]
        b: Slice(x, [1], [largest_int], [-1], [2]) if interleaved else halves[1]
        table: >-
          [Unsqueeze(t if positions == none else Gather(t, positions), [1])
           for t in [cos, sin]] if tables == 'per_token' else [cos, sin]
        turned: Concat(Neg(b), a, axis=-1)
        joined: >-
          Concat(Sub(Mul(a, table[0]), Mul(b, table[1])), Add(Mul(b, table[0]), Mul(a, table[1])),
                 axis=-1)
        woven: "[i // 2 + pairs * (i % 2) for i in range(2 * pairs)]"
      cases:
        # ONNX Runtime does not broadcast a batch of one.
        - when: >-
            tables == 'per_token' and opset() >= 23 and x.dtype != float64
            and default(positions, cos).shape[:2] == [x.shape[0], x.shape[2]]
          result: RotaryEmbedding(x, cos, sin, positions, interleaved=interleaved or none)
        - when: tables != 'per_element'
          result: Gather(joined, woven, axis=-1) if interleaved else joined
        - result: >-
            Add(Mul(x, cos), Mul(Gather(turned, woven, axis=-1) if interleaved else turned, sin))
  cost: {flops: 3*size(x)}
  fusion: high
