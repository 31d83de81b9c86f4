- test: Transposes that undo each other cancel
  given: {x: "float32[N, 3, 8]"}
  graph: Transpose(Transpose(x, perm=[1, 2, 0]), perm=[2, 0, 1])
  becomes: x
  risk: exact
- test: two Transposes make one, where the default reverses the axes
  given: {x: "float32[N, 3, 8]"}
  graph: Transpose(Transpose(x), perm=[0, 2, 1])
  becomes: Transpose(x, perm=[2, 0, 1])
- test: swapping two axes of size 1 does nothing
  given: {x: "float32[1, N, 1]"}
  graph: Relu(Transpose(x))
  becomes: Relu(x)
- test: swapping two axes of one size stays
  given: {x: "float32[4, 4]"}
  graph: Transpose(x)
  becomes: unchanged
- test: Gemm reads both matrices transposed
  given: {a: "float32[4, N]", b: "float32[4, 5]"}
  graph: Gemm(Transpose(a), Transpose(b, perm=[1, 0]), transB=1, alpha=2.0)
  only: tidy
  becomes: Gemm(a, b, transA=1, alpha=2.0)
- test: a Transpose that permutes nothing sets no flag of Gemm
  given: {a: "float32[4, 4]", b: "float32[4, 4]"}
  graph: Gemm(Transpose(a, perm=[0, 1]), Transpose(b, perm=[0, 1]))
  only: tidy.transpose.gemm
  becomes: unchanged

- test: a Transpose that is only measured moves no element
  given: {x: "float32[N, 3, W]"}
  graph: Shape(Transpose(x, perm=[2, 0, 1]), end=2)
  becomes: Gather(Shape(x), [2, 0])

- test: a Transpose that has another reader is measured as it is
  given: {x: "float32[N, 3, W]"}
  let: {turned: "Transpose(x, perm=[2, 0, 1])"}
  graph: "[Shape(turned), turned]"
  becomes: unchanged
- test: a MatMul of transposed matrices is a Gemm
  given: {a: "float32[4, N]", b: "float32[5, 4]"}
  graph: MatMul(Transpose(a), Transpose(b))
  becomes: Gemm(a, b, transA=1, transB=1)
  risk: exact
- test: a MatMul of a matrix and a transposed one is a Gemm
  given: {a: "float32[N, 4]", b: "float32[5, 4]"}
  graph: MatMul(a, Transpose(b))
  becomes: Gemm(a, b, transB=1)
- test: a MatMul of a stack of matrices is no Gemm
  given: {a: "float32[3, 3]", b: "float32[N, 3, 3]"}
  graph: MatMul(MatMul(Transpose(a), b), Transpose(a))
  only: tidy.transpose
  becomes: unchanged
- test: Transposes cancel across merged axes
  given: {x: "float32[N, 3, 4, 5]"}
  graph: Transpose(Reshape(Transpose(x, perm=[0, 2, 3, 1]), [0, 20, 3]), perm=[0, 2, 1])
  becomes: Reshape(x, [0, 3, 20])
  risk: exact
- test: Transposes join across a split axis
  given: {x: "float32[N, 6, 5]"}
  graph: Transpose(Reshape(Transpose(x, perm=[0, 2, 1]), [0, 5, 2, 3]), perm=[0, 3, 2, 1])
  becomes: Transpose(Reshape(x, [0, 2, 3, 5]), perm=[0, 2, 1, 3])
- test: Transposes stay apart where sizes are regrouped
  given: {x: "float32[4, 6]"}
  graph: Transpose(Reshape(Transpose(x), [4, 6]))
  becomes: unchanged
- test: sizes are read before a Transpose
  given: {x: "float32[A, B, C]"}
  graph: Shape(Transpose(x, perm=[0, 2, 1]))
  becomes: Gather(Shape(x), [0, 2, 1])
- test: sizes are read after a Transpose that is needed anyway
  given: {x: "float32[A, B, C]"}
  let: {y: "Transpose(x, perm=[0, 2, 1])"}
  graph: "[Shape(y), y]"
  becomes: unchanged
- test: a dense layer's weights take a Transpose before the flattening
  given: {x: "float32[N, 2, 3, 1]"}
  let: {w: "[[1.0], [2.0], [3.0], [4.0], [5.0], [6.0]]"}
  graph: nn.Linear(Flatten(Transpose(x, perm=[0, 2, 3, 1])), w)
  becomes: nn.Linear(Reshape(x, [0, 6]), _)
  risk: low
- test: a dense layer's weights cannot take a Transpose of the batch
  given: {x: "float32[2, 2, 2]"}
  graph: nn.Linear(Flatten(Transpose(x, perm=[1, 2, 0])), [[1.0], [2.0], [3.0], [4.0]])
  becomes: unchanged
