# Without a softmax_dtype, the body may be ONNX's Attention, in which a hidden NaN spoils its row.
- test: attention with each of its options
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float16]
    H: 1..2
    repeats: [1, 2]
    Q: [1..3, 4..11, 12..70]
    K: 1..70
    D: [1..9, 16..40]
    V: 1..40
    causal: 0..1
    hides: 0..1
    after: 0..1
    guards: 0..1
    turned: 0..1
    has: [[0..1, 0..1, 0..1]]
    extra: [[2, 1, 1, K], [Q, K], [2, H * repeats, Q, K], [Q, 1], [H * repeats, 1, K]]
  given:
    q: "T[2, H * repeats, Q, D]"
    k: "T[2, H, *([D, K] if turned else [K, D])]"
    v: "T[2, H, K, V]"
    bias: "either T[*extra]"
    mask: "bool[*extra]"
    fill: "constant T[] in -9..-3"
  graph: >-
    nn.Attention(q, k, v, bias if has[0] else none, mask if has[1] else none,
                 fill if has[1] and has[2] else none, scale=0.25, head_repeats=repeats,
                 causal=causal, key_transposed=turned, mask_hides=hides, mask_after_bias=after,
                 nan_guard=guards, softmax_dtype=float32)
  kernel: {cpu: attention}
- test: long attention, in blocks
  devices: [cpu, opencl, cuda]
  draw: {L: 100..300, D: [8, 24], causal: [0, 1, 1]}
  given: {q: "float32[1, L, 2 * D]", k: "float32[1, L, D]", v: "float32[1, L, D]"}
  graph: >-
    nn.Attention(q, k, v, heads=2, head_repeats=2, causal=causal, scale=0.3, softmax_dtype=float32)
  kernel: {cpu: attention}
- test: attention reads heads where they lie
  devices: [cpu, opencl, cuda]
  draw: {L: [1..9, 50..70], H: 1..3, D: 1..33, turned: [0, 1]}
  given: {q: "float32[2, L, H, D]", k: "float32[2, L, H, D]", v: "float32[2, L, H, D]"}
  let: {heads_first: "[0, 2, 1, 3]"}
  graph: >-
    nn.Attention(Transpose(q, perm=heads_first),
                 Transpose(k, perm=[0, 2, 3, 1] if turned else heads_first),
                 Transpose(v, perm=heads_first), key_transposed=turned, scale=0.2)
  launches: {cpu: 1}
- test: attention without heads, and with keys that broadcast
  devices: [cpu, opencl, cuda]
  draw: {front: [[], [3], [2, 1, 2]], L: 1..9}
  given: {q: "float32[*front, L, 6]", k: "float32[7, 6]", v: "float32[*front, 7, 5]"}
  graph: nn.Attention(q, k, v)
  kernel: {cpu: attention}
- test: ONNX's attention, with a past
  devices: [cpu]
  draw: {Q: 1..20, P: 1..20, D: 1..20, is_packed: [0, 1], causal: 0..1, M: [bool, float32]}
  given:
    q: "float32[*([2, Q, 4 * D] if is_packed else [2, 4, Q, D])]"
    k: "float32[*([2, Q, 2 * D] if is_packed else [2, 2, Q, D])]"
    v: "float32[*([2, Q, 2 * D] if is_packed else [2, 2, Q, D])]"
    past_k: "float32[2, 2, P, D]"
    past_v: "float32[2, 2, P, D]"
    mask: "M[Q, P + Q]"
  let: {q_heads: 4 if is_packed else none, kv_heads: 2 if is_packed else none}
  special: []
  graph: >-
    Attention(q, k, v, mask, past_k, past_v, is_causal=causal, q_num_heads=q_heads,
              kv_num_heads=kv_heads, outputs=3)
    + [Attention(q, k, v, is_causal=causal, q_num_heads=q_heads, kv_num_heads=kv_heads)]
- test: rotary embedding
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], L: 1..9, P: 1..20, interleaved: [0, 1], B: 1..2}
  given:
    x: "T[2, 3, L, 2 * P]"
    wide_cos: "T[B, 1, L, 2 * P]"
    wide_sin: "T[B, 1, L, 2 * P]"
    cos: "either T[L, P]"
    sin: "either T[L, P]"
    token_cos: "T[B, L, P]"
    token_sin: "T[B, L, P]"
    at: "either int64[B, L] in 0..L - 1"
  graph:
    - nn.RotaryEmbedding(x, wide_cos, wide_sin, interleaved=interleaved)
    - nn.RotaryEmbedding(x, cos, sin, interleaved=interleaved, tables='per_pair')
    - nn.RotaryEmbedding(x, token_cos, token_sin, interleaved=interleaved, tables='per_token')
    - nn.RotaryEmbedding(x, cos, sin, at, interleaved=interleaved, tables='per_token')
  launches: {cpu: 4}
- test: ONNX's rotary embedding, of a part of each head
  devices: [cpu, opencl, cuda]
  draw: {L: 1..9, P: 1..12, rest: 0..3, interleaved: [0, 1]}
  given:
    x: "float32[2, L, 3 * (2 * P + rest)]"
    cos: "constant float32[20, P]"
    sin: "constant float32[20, P]"
    at: "int64[2, L] in 0..19"
  graph: RotaryEmbedding(x, cos, sin, at, interleaved=interleaved, num_heads=3, rotary_embedding_dim=2 * P)
- test: ONNX's attention, without a past
  devices: [cpu, opencl, cuda]
  draw: {Q: 1..20, K: 2..40, D: 1..20, is_packed: [0, 1], causal: [0, 0, 1, 1], M: [bool, float32, float32]}
  given:
    q: "float32[*([2, Q, 4 * D] if is_packed else [2, 4, Q, D])]"
    k: "float32[*([2, K, 2 * D] if is_packed else [2, 2, K, D])]"
    v: "float32[*([2, K, 2 * D] if is_packed else [2, 2, K, D])]"
    mask: "M[Q, K]"
  special: []
  graph: >-
    Attention(q, k, v, mask, is_causal=causal, q_num_heads=4 if is_packed else none,
              kv_num_heads=2 if is_packed else none)
