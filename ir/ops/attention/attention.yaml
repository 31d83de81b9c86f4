# Attention and position encoding.
defaults:
  category: attention
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16, accumulator: fp32}}
  fusion: low
---
operator:
  name: onnx.Attention
  versions: [23, 24]
  types:
    T1: [floats, bfloat16]
    T2: [floats, bfloat16]
    U: [numbers, bfloat16, bool]
  inputs:
    - {name: Q, dtype: T1, min_ndim: 3, max_ndim: 4}
    - {name: K, dtype: T1, min_ndim: 3, max_ndim: 4}
    - {name: V, dtype: T2, min_ndim: 3, max_ndim: 4}
    - {name: attn_mask, dtype: U, optional: true}
    - {name: past_key, dtype: T1, ndim: 4, optional: true}
    - {name: past_value, dtype: T2, ndim: 4, optional: true}
    - {name: nonpad_kv_seqlen, dtype: int64, optional: true, since: 24}
  outputs:
    - {name: Y, dtype: T1}
    - {name: present_key, dtype: T1, optional: true}
    - {name: present_value, dtype: T2, optional: true}
    - {name: qk_matmul_output, dtype: T1, optional: true}
  attributes:
    - {name: is_causal, type: bool, default: false}
    - {name: kv_num_heads, type: int, validator: value > 0}
    - {name: q_num_heads, type: int, validator: value > 0}
    - {name: qk_matmul_output_mode, type: int, default: 0, values: [0, 1, 2, 3]}
    - {name: scale, type: float}
    - {name: softcap, type: float, default: 0.0}
    - {name: softmax_precision, type: int}
  semantic:
    formula: softmax(Q K' * scale + mask) V for each head, after any cached keys and values
  cost: {flops: "4 * size(Q) * K.shape[-2]"}
---
operator:
  name: onnx.RotaryEmbedding
  versions: [23]
  types:
    T: [bfloat16, float16, float32]
  inputs:
    - {name: X, dtype: T, min_ndim: 3, max_ndim: 4}
    - {name: cos_cache, dtype: T}
    - {name: sin_cache, dtype: T}
    - {name: position_ids, dtype: int64, optional: true}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: interleaved, type: bool, default: false}
    - {name: num_heads, type: int}
    - {name: rotary_embedding_dim, type: int, default: 0, validator: value >= 0 and value % 2 == 0}
  semantic:
    formula: pairs of each head's features rotated by the angle of their position
  cost: {flops: 3 * size(X)}
