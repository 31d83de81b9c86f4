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
