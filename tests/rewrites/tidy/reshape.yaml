- test: a Reshape to the same shape goes
  given: {x: "float32[N, 8]"}
  graph: Relu(Reshape(x, [-1, 8]))
  becomes: Relu(x)
  risk: exact
- test: a Reshape to another shape stays
  given: {x: "float32[N, 8]"}
  graph: Reshape(x, [-1, 4])
  becomes: unchanged
- test: an Expand and a Tile that repeat nothing go
  given: {x: "float32[N, 8]"}
  graph: Relu(Tile(Expand(x, [1, 8]), [1, 1]))
  becomes: Relu(x)
- test: an Expand to a size that may be larger stays
  given: {x: "float32[1, 8]", y: "float32[N, 8]"}
  graph: Expand(x, Shape(y))
  becomes: unchanged
- test: an Expand that only adds axes is an Unsqueeze
  given: {x: "float32[N, 8]"}
  graph: Expand(x, [1, 1, 8])
  becomes: Unsqueeze(x, [0])
- test: an Expand that repeats along a new axis stays
  given: {x: "float32[4, 1]"}
  graph: Expand(x, [1, 4, 4])
  becomes: unchanged
- test: computed sizes that stay in place are copied
  given: {x: "float32[B, S, 8]"}
  graph: Reshape(x, Concat(Shape(x, end=2), [2, -1], axis=0))
  becomes: Reshape(x, [0, 0, 2, 4])
  risk: exact
- test: one computed size beside fixed ones is left open
  given: {x: "float32[B, S, 8]"}
  graph: Reshape(x, [Mul(Shape(x, end=1), Shape(x, start=1, end=2)), 8])
  becomes: Reshape(x, [-1, 8])
- test: no size is left open beside one that may be 0
  given: {x: "float32[B, S, 8]"}
  graph: Reshape(x, [Shape(x, end=1), Mul(Shape(x, start=1, end=2), [8])])
  becomes: unchanged
- test: a size that the source left open stays open
  given: {x: "float32[B, S, 8]"}
  graph: Reshape(x, [Shape(x, end=1), -1])
  becomes: Reshape(x, [0, -1])
- test: two computed sizes that move stay computed
  given: {x: "float32[B, S, 8]"}
  graph: Reshape(x, [8, Shape(x, end=1), Shape(x, start=1, end=2)])
  becomes: unchanged
- test: a computed Reshape that only adds axes is an Unsqueeze
  given: {x: "float32[B, S]"}
  graph: Reshape(x, [Shape(x, end=1), 1, 1, Shape(x, start=1)])
  becomes: Unsqueeze(x, [1, 2])
- test: a 0 after another Reshape copies the size in between
  given: {x: "float32[2, 3, 4]"}
  graph: Reshape(Reshape(x, [6, 4]), [0, 2, 2])
  becomes: Reshape(x, [6, 2, 2])
- test: changes of shape that undo each other go
  given: {x: "float32[B, S, 8]"}
  graph: Relu(Reshape(Flatten(x, axis=2), Shape(x)))
  becomes: Relu(x)
- test: negative axes of two Unsqueezes count in different ranks
  opset: 11
  given: {x: "float32[B, S]"}
  graph: Unsqueeze(Unsqueeze(x, [-1]), [-3])
  becomes: Unsqueeze(x, [1, 3])
- test: two Squeezes make one
  given: {x: "float32[1, B, 1, S]"}
  graph: Squeeze(Squeeze(x, [0]), [1])
  becomes: Squeeze(x, [0, 2])
- test: a computed target of sizes skips the Reshape before it
  given: {x: "float32[B, S, 8]"}
  graph: Reshape(Flatten(x, axis=0), [8, Shape(x, end=1), Shape(x, start=1, end=2)])
  lacks: [onnx.Flatten]
- test: an empty tensor keeps its sizes of 0
  given: {x: "float32[0, 3, 4]"}
  graph: Reshape(Reshape(x, [0, 12]), [4, 0, 0], allowzero=1)
  only: tidy.reshape
  becomes: Reshape(x, [4, 0, 0], allowzero=1)
- test: a Transpose of axes of size 1 joins the change of shape after it
  given: {x: "float32[N, 8, 1, 1]"}
  graph: Flatten(Transpose(x, perm=[0, 2, 3, 1]))
  becomes: Squeeze(x, [2, 3])
- test: a Transpose of axes of size 1 joins the change of shape before it
  given: {x: "float32[N, 12]"}
  graph: Transpose(Reshape(x, [0, 3, 4, 1]), perm=[0, 3, 1, 2])
  becomes: Reshape(x, [0, 1, 3, 4])
- test: a Transpose that moves elements stays between changes of shape
  given: {x: "float32[N, 12]"}
  graph: Flatten(Transpose(Reshape(x, [0, 3, 4]), perm=[0, 2, 1]))
  becomes: unchanged
- test: picking the only element of an axis is a Squeeze
  given: {x: "float32[N, 1, 8]"}
  graph: Gather(x, constant(-1, int64), axis=1)
  becomes: Squeeze(x, [1])
- test: picking one element of several stays
  given: {x: "float32[N, S, 8]"}
  graph: Gather(x, constant(0, int64), axis=1)
  becomes: unchanged
- test: rows that are flattened for a product need not be
  given: {x: "float32[B, S, 8]", w: "float32[8, 4]"}
  graph: Reshape(MatMul(Reshape(x, [-1, 8]), w), Concat(Shape(x, end=2), [4], axis=0))
  becomes: MatMul(x, w)
  risk: exact
- test: a Reshape that cuts a product's rows stays
  given: {x: "float32[2, 3, 8]", w: "float32[8, 4]"}
  graph: Reshape(MatMul(Reshape(x, [-1, 8]), w), [6, 2, 2])
  becomes: unchanged
- test: rows that are flattened for a dense layer need not be
  given: {x: "float32[N, 3, 2]"}
  graph: Reshape(nn.Linear(Reshape(x, [-1, 2]), [[1.0, 2.0], [3.0, 4.0]], [5.0, 6.0]), [-1, 3, 2])
  becomes: nn.Linear(x, _, _)
- test: a Reshape that joins a dense layer's rows stays
  given: {x: "float32[N, 3, 2]"}
  graph: Reshape(nn.Linear(Reshape(x, [-1, 2]), [[1.0, 2.0], [3.0, 4.0]]), [-1, 6])
  becomes: unchanged
- test: a reduction keeps the axis that is put back
  given: {x: "float32[N, 3, 4]"}
  graph: Unsqueeze(ReduceMax(x, [-2], keepdims=0), [1])
  becomes: ReduceMax(x, [-2])
- test: a reduction drops the axis that is taken out
  given: {x: "float32[N, 3, 4]"}
  graph: Squeeze(ReduceSum(x, [1]), [1])
  becomes: ReduceSum(x, [1], keepdims=0)
- test: an axis that is put back elsewhere needs its Unsqueeze
  given: {x: "float32[N, 3, 3]"}
  graph: Unsqueeze(ReduceMax(x, [1], keepdims=0), [2])
  becomes: unchanged
- test: a Gather's indices take the new shape
  given: {x: "float32[N, 3, 4]"}
  graph: Unsqueeze(Gather(x, constant(2, int64), axis=1), [1])
  becomes: Gather(x, [2], axis=1)
- test: a new axis away from a Gather's stays
  given: {x: "float32[N, 3, 4]"}
  graph: Unsqueeze(Gather(x, constant(2, int64), axis=1), [2])
  becomes: unchanged
- test: the second of two Expands is enough
  given: {x: "float32[1, 1]"}
  graph: Expand(Expand(x, [1, 3]), [2, 3])
  becomes: Expand(x, [2, 3])
- test: Expands along different axes stay
  given: {x: "float32[1, 1]"}
  graph: Expand(Expand(x, [1, 3]), [2, 1])
  becomes: unchanged
- test: changes of shape cancel across elementwise operators
  given: {x: "float32[N, 2, 1, L]"}
  graph: Unsqueeze(Tanh(Max(Squeeze(x, [2]), [[0.1], [0.2]])), [2])
  becomes: Tanh(Max(x, _))
  risk: exact
- test: a constant that broadcasts in only one of the shapes keeps both changes
  given: {x: "float32[3, 2]"}
  graph: Reshape(Max(Reshape(x, [2, 3]), [0.1, 0.2, 0.3]), [3, 2])
  becomes: unchanged
- test: an operand is not expanded where the other has the sizes
  given: {x: "float32[1, 4]", y: "float32[N, 1]"}
  graph: Sub(Expand(x, [Shape(y, end=1), 4]), y)
  becomes: Sub(x, y)
  risk: exact
- test: of two Expands that give the result its size, one stays
  given: {x: "float32[1, 4]", y: "float32[1, 4]"}
  graph: Sub(Expand(x, [3, 4]), Expand(y, [3, 4]))
  becomes: Sub(x, Expand(y, [3, 4]))
- test: an Expand that adds an axis to the result stays
  given: {x: "float32[1]", y: "float32[4]"}
  graph: Sub(Expand(x, [1, 4]), y)
  becomes: unchanged
