- test: attention with its scale after, and an added mask
  given: &heads
    q: "float32[N, 2, S, 8]"
    k: "float32[N, 2, S, 8]"
    v: "float32[N, 2, S, 8]"
    bias: "float32[N, 1, S, S]"
    keep: "bool[N, 1, S, S]"
  opset: 23
  let: &keys {kt: "Transpose(k, perm=[0, 1, 3, 2])"}
  graph: MatMul(Softmax(Add(Div(MatMul(q, kt), 4), bias)), v)
  becomes: nn.Attention(q, k, v, bias, scale=0.25)
- test: attention with its scale split, and a NaN guard
  given: *heads
  let:
    <<: *keys
    p: Softmax(Where(keep, MatMul(Mul(q, 0.5), Mul(kt, 0.5)), -inf))
  graph: MatMul(Where(IsNaN(p), 0, p), v)
  becomes: nn.Attention(q, k, v, none, keep, _, scale=0.25, nan_guard=true)
- test: a mask that hides, after the bias
  given: *heads
  let: *keys
  graph: MatMul(Softmax(Where(keep, -1e4, Add(MatMul(q, kt), bias))), v)
  becomes: nn.Attention(q, k, v, bias, keep, -1e4, mask_hides=true, mask_after_bias=true)
- test: a bias and a constant mask are added first
  given: &two_keys {q: "float32[3, 8]", kt: "float32[8, 2]", v: "float32[2, 8]", b: "float32[3, 2]"}
  graph: MatMul(Softmax(Add(Add(MatMul(q, kt), b), [0, -1e9])), v)
  becomes: nn.Attention(q, kt, v, Add(_, _), key_transposed=true)
- test: huge biases that cancel keep their order
  given: *two_keys
  graph: MatMul(Softmax(Add(Add(MatMul(q, kt), [1e8, 2e8]), [-1e8, -2e8])), v)
  lacks: nn.Attention
- test: a huge bias that is no mask may be cancelled at run time
  given: *two_keys
  graph: MatMul(Softmax(Add(Add(MatMul(q, kt), b), [-1e8, -2e8])), v)
  lacks: nn.Attention
- test: keys that come transposed
  given: {q: "float32[N, S, 8]", kt: "float32[N, 8, T]", v: "float32[N, T, 8]"}
  graph: MatMul(Softmax(MatMul(q, kt)), v)
  becomes: nn.Attention(q, kt, v, key_transposed=true)
- test: a softmax over the queries
  given: *heads
  let: *keys
  graph: MatMul(Softmax(MatMul(q, kt), axis=2), v)
  lacks: nn.Attention
- test: weights that are an output too
  given: *heads
  let:
    <<: *keys
    p: Softmax(MatMul(q, kt))
  graph: ["MatMul(p, v)", p]
  lacks: nn.Attention
- test: heads that are flattened into the batch, with the mask added apart
  given:
    {q: "float32[6, S, 8]", kt: "float32[6, 8, S]", v: "float32[6, S, 8]", m: "float32[3, 1, S, S]"}
  let:
    s: Gather(Shape(q), 1)
    masked: Add(Reshape(MatMul(q, kt), [3, 2, s, s]), m)
  graph: MatMul(Softmax(Reshape(masked, [6, s, s])), v)
  becomes: Reshape(nn.Attention(_, _, _, m, key_transposed=true), _)
- test: a Reshape that mixes the rows of the scores
  given: {q: "float32[6, 4, 8]", kt: "float32[6, 8, 4]", v: "float32[6, 4, 8]"}
  graph: MatMul(Reshape(Softmax(Reshape(MatMul(q, kt), [3, 2, 2, 8])), [6, 4, 4]), v)
  lacks: nn.Attention
- test: a scale for each head
  given: {q: "float32[N, 2, 4, 8]", kt: "float32[N, 2, 8, 4]", c: "constant float32[2, 1, 1]"}
  graph: MatMul(Softmax(Mul(MatMul(q, kt), c)), q)
  becomes: nn.Attention(Mul(q, c), kt, q, key_transposed=true)
- test: a scale for each key
  given: {q: "float32[N, 2, 4, 8]", kt: "float32[N, 2, 8, 4]", c: "constant float32[4]"}
  graph: MatMul(Softmax(Mul(MatMul(q, kt), c)), q)
  lacks: nn.Attention
- test: a bias for each flattened head, and a selected mask
  given: {q: "float32[6, 4, 8]", kt: "float32[6, 8, 4]", b: "float32[6, 1, 4]", m: "bool[3, 1, 4, 4]"}
  let: {scores: "Where(m, Reshape(Add(MatMul(q, kt), b), [3, 2, 4, 4]), -1e4)"}
  graph: MatMul(Reshape(Softmax(scores), [6, 4, 4]), q)
  becomes: Reshape(nn.Attention(_, _, _, _, m, -1e4, **_), _)
- test: a mask that is multiplied in is high risk
  given: *heads
  let:
    <<: *keys
    shown: Mul(Cast(keep, to=float32), MatMul(q, kt))
  graph: MatMul(Softmax(Add(shown, Mul(-1e9, Cast(Not(keep), to=float32)))), v)
  becomes: nn.Attention(q, k, v, none, keep, -1e9)
  risk: high
- test: grouped heads
  given: &grouped {q: "float32[2, 4, 3, 8]", k: "float32[2, 2, 3, 8]", v: "float32[2, 2, 3, 8]"}
  let:
    wide: "[Reshape(Expand(Unsqueeze(t, [2]), [2, 2, 2, 3, 8]), [2, 4, 3, 8]) for t in [k, v]]"
  graph: MatMul(Softmax(MatMul(q, Transpose(wide[0], perm=[0, 1, 3, 2]))), wide[1])
  becomes: nn.Attention(q, k, v, head_repeats=2)
- test: heads that are tiled, not repeated
  given: *grouped
  let:
    wide: "[Reshape(Expand(Unsqueeze(t, [1]), [2, 2, 2, 3, 8]), [2, 4, 3, 8]) for t in [k, v]]"
  graph: MatMul(Softmax(MatMul(q, Transpose(wide[0], perm=[0, 1, 3, 2]))), wide[1])
  becomes: nn.Attention(q, _, _)
- test: ONNX's Attention, grouped and causal
  given: *grouped
  opset: 23
  graph: Attention(q, k, v, is_causal=1, scale=0.25)
  becomes: nn.Attention(q, k, v, scale=0.25, head_repeats=2, causal=true)
- test: ONNX's Attention with packed heads
  given: {q: "float32[N, S, 16]", k: "float32[N, S, 8]"}
  opset: 23
  graph: Attention(q, k, k, q_num_heads=4, kv_num_heads=2)
  becomes: nn.Attention(q, k, k, scale=0.5, heads=4, head_repeats=2)
- test: a soft cap is no plain attention
  given: *grouped
  opset: 23
  graph: Attention(q, k, v, softcap=2)
  becomes: unchanged

- test: rotary embedding by halves
  given: &turned {x: "float32[N, 2, 5, 8]", cos: "float32[5, 8]", sin: "float32[5, 8]"}
  let: &halves {low: "Slice(x, [0], [4], [3])", high: "Slice(x, [4], [largest_int], [-1])"}
  graph: Add(Mul(x, cos), Mul(Concat(Neg(high), low, axis=-1), sin))
  becomes: nn.RotaryEmbedding(x, cos, sin)
- test: halves that do not change places
  given: *turned
  let: *halves
  graph: Add(Mul(x, cos), Mul(Concat(Neg(low), high, axis=-1), sin))
  lacks: nn.RotaryEmbedding
- test: parts of unequal size
  given: *turned
  let: {parts: "Split(x, [3, 5], axis=3, outputs=2)"}
  graph: Add(Mul(x, cos), Mul(Concat(Neg(parts[1]), parts[0], axis=-1), sin))
  becomes: unchanged
- test: the second of three parts is no upper half, though it is as long
  given: *turned
  let: {parts: "Split(x, [1, 4, 3], axis=3, outputs=3)", low: "Slice(x, [0], [4], [3])"}
  graph: Add(Mul(x, cos), Mul(Concat(Neg(parts[1]), low, axis=-1), sin))
  lacks: [nn.RotaryEmbedding]
- test: rotary embedding of neighbours
  given: *turned
  let:
    even: Slice(x, [0], [8], [3], [2])
    odd: Slice(x, [1], [8], [3], [2])
    stack: Concat(Unsqueeze(Neg(odd), [4]), Unsqueeze(even, [4]), axis=4)
  graph: Add(Mul(x, cos), Mul(Reshape(stack, [0, 2, 5, 8]), sin))
  becomes: nn.RotaryEmbedding(x, cos, sin, interleaved=true)
- test: rotary embedding with a table for each pair
  given: {x: "float32[N, 2, 5, 8]", cos: "float32[5, 4]", sin: "float32[5, 4]"}
  let: *halves
  graph: Concat(Sub(Mul(low, cos), Mul(high, sin)), Add(Mul(low, sin), Mul(high, cos)), axis=3)
  becomes: nn.RotaryEmbedding(x, cos, sin, tables='per_pair')
- test: ONNX's RotaryEmbedding
  given: {x: "float32[N, 2, 5, 8]", cos: "float32[N, 5, 4]", sin: "float32[N, 5, 4]"}
  opset: 23
  graph: RotaryEmbedding(x, cos, sin, interleaved=1)
  becomes: nn.RotaryEmbedding(x, cos, sin, interleaved=true, tables='per_token')
