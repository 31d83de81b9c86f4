- test: Transposes cancel across elementwise operators and a broadcast constant
  given: {x: "float32[N, 3, 4, 5]"}
  graph: >-
    Transpose(Relu(Max(Transpose(x, perm=[0, 2, 3, 1]), [0.1, 0.2, 0.3])), perm=[0, 3, 1, 2])
  becomes: Relu(Max(x, _))
  risk: exact
- test: Transposes that do not undo each other become one
  given: {x: "float32[N, 3, 4]"}
  graph: Transpose(Relu(Transpose(x, perm=[0, 2, 1])), perm=[1, 0, 2])
  becomes: Relu(Transpose(x, perm=[2, 0, 1]))
- test: one Transpose has nowhere to go
  given: {x: "float32[N, 3, 4]"}
  graph: Tanh(Transpose(Relu(x), perm=[0, 2, 1]))
  becomes: unchanged
- test: two Transposes into a sum become one after it
  given: {x: "float32[N, 3, 4]", y: "float32[N, 3, 4]"}
  graph: Add(Transpose(x, perm=[0, 2, 1]), Transpose(y, perm=[0, 2, 1]))
  becomes: Transpose(Add(x, y), perm=[0, 2, 1])
- test: nothing moves where the other operands would need as many Transposes
  given: {x: "float32[3, 4]", y: "float32[4, 3]", z: "float32[4, 3]"}
  graph: Transpose(Max(Transpose(x), y, z))
  becomes: unchanged
- test: a value that meets its own transpose keeps it
  given: {x: "float32[4, 4]"}
  let: {y: Relu(x)}
  graph: Add(y, Transpose(y))
  becomes: unchanged
- test: branches that want the old layout share one Transpose
  given: {x: "float32[N, 3, 4]"}
  let: {y: "Relu(Transpose(x, perm=[0, 2, 1]))"}
  graph: "[Transpose(y, perm=[0, 2, 1]), Tanh(y), Exp(y)]"
  becomes: "[Relu(x), Tanh(Transpose(Relu(x), perm=_)), Exp(Transpose(Relu(x), perm=_))]"
- test: axes follow through Pad, Slice, Tile, Split, Concat and Gather
  given: {x: "float32[N, 3, 4, 5]"}
  let:
    padded: Pad(Transpose(x, perm=[0, 2, 3, 1]), [0, 1, 2, 0, 0, 3, 0, 1])
    parts: Split(Tile(Slice(padded, [0, 1], [99, 6]), [1, 2, 1, 1]), [1, 3], axis=-1, outputs=2)
  graph: >-
    Transpose(Gather(Concat(parts[1], parts[0], axis=3), [2, 0], axis=1), perm=[0, 3, 1, 2])
  lacks: [onnx.Transpose]
  risk: exact
- test: axes that are attributes in an old opset follow too
  opset: 9
  given: {x: "float32[N, 3, 4, 5]"}
  let:
    padded: Pad(Transpose(x, perm=[0, 2, 3, 1]), [0, 1, 2, 0, 0, 3, 0, 1])
  graph: Transpose(ReduceMax(Slice(padded, [1], [3], [3]), [1]), perm=[0, 3, 1, 2])
  lacks: [onnx.Transpose]
- test: a mean over the plane needs no Transpose
  given: {x: "float32[N, 3, 4, 5]"}
  graph: ReduceMean(Transpose(x, perm=[0, 2, 3, 1]), [1, 2], keepdims=0)
  only: tidy
  becomes: ReduceMean(x, [2, 3], keepdims=0)
  risk: exact
- test: a sum is not taken in another order
  given: {x: "float32[N, 3, 4, 5]"}
  graph: ReduceSum(Transpose(x, perm=[0, 2, 3, 1]), [1, 3], keepdims=0)
  becomes: unchanged
- test: a reduction that leaves permuted axes keeps its Transpose
  given: {x: "float32[N, 3, 4, 5]"}
  graph: ArgMax(Transpose(x, perm=[0, 2, 3, 1]), axis=1, keepdims=0)
  becomes: unchanged
- test: Softmax takes another axis
  given: {x: "float32[N, 3, 4]"}
  graph: Transpose(Softmax(Transpose(x, perm=[0, 2, 1])), perm=[0, 2, 1])
  only: tidy
  becomes: Softmax(x, axis=1)
- test: Softmax before opset 13 keeps the last axis
  opset: 11
  given: {x: "float32[N, 3, 4]"}
  graph: Transpose(Softmax(Transpose(x, perm=[0, 2, 1]), axis=2), perm=[0, 2, 1])
  only: tidy
  becomes: unchanged
- test: a quantised pair stays a pair, with its axis moved
  given: {x: "float32[N, 3, 4]"}
  let:
    scale: constant([0.1, 0.2, 0.3], float32)
    zero: constant([0, 1, 2], int8)
    stored: QuantizeLinear(Transpose(x, perm=[0, 2, 1]), scale, zero, axis=2)
  graph: Transpose(DequantizeLinear(stored, scale, zero, axis=2), perm=[0, 2, 1])
  becomes: DequantizeLinear(QuantizeLinear(x, _, _, axis=1), _, _, axis=1)
- test: Resize moves to channels first
  given: {x: "float32[N, 3, 4, 5]"}
  let:
    y: Resize(Transpose(x, perm=[0, 2, 3, 1]), none, [1.0, 2.0, 3.0, 1.0], mode='linear')
  graph: Transpose(y, perm=[0, 3, 1, 2])
  becomes: Resize(x, none, [1.0, 1.0, 2.0, 3.0], mode='linear')
- test: Resize does not move to channels last
  given: {x: "float32[N, 4, 5, 3]"}
  let:
    y: Resize(Transpose(x, perm=[0, 3, 1, 2]), none, [1.0, 1.0, 2.0, 3.0], mode='linear')
  graph: Transpose(y, perm=[0, 2, 3, 1])
  becomes: unchanged
- test: a Transpose moves away from a convolution, to the graph's edge
  given: {x: "float32[N, 3, 4, 5]", w: "float32[2, 3, 1, 1]"}
  graph: Relu(Transpose(Conv(x, w), perm=[0, 2, 3, 1]))
  becomes: Transpose(Relu(Conv(x, w)), perm=[0, 2, 3, 1])
- test: an operand of fewer axes is widened first
  given: {x: "float32[N, 3, 4]", y: "float32[N, 3, 4]", z: "float32[3]"}
  graph: >-
    Transpose(Max(Transpose(x, perm=[0, 2, 1]), Transpose(y, perm=[0, 2, 1]), z), perm=[0, 2, 1])
  becomes: Max(x, y, Unsqueeze(z, [0, 2]))
- test: no Transpose comes to rest within a quantised pair
  given: {x: "float32[N, 3, 4, 5]", w: "float32[2, 3, 1, 1]"}
  let:
    stored: QuantizeLinear(Transpose(Conv(x, w), perm=[0, 2, 3, 1]), 0.1)
    y: DequantizeLinear(stored, 0.1)
  graph: "[Tanh(y), Exp(y)]"
  becomes: >-
    [Tanh(Transpose(DequantizeLinear(QuantizeLinear(Conv(x, w), _), _), perm=_)),
     Exp(Transpose(_, perm=_))]
