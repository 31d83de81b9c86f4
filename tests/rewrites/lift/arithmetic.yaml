- test: a shift, a scale and a bias
  given: &x {x: "float32[N, 8]", a: "constant float32[8]", b: "constant float32[8]"}
  graph: Add(0.5, Mul(Add(x, a), b))
  becomes: math.AffineTransform(x, a, b, 0.5)
- test: a mean taken off, and a division
  given: *x
  graph: Div(Sub(x, 127.5), 128)
  becomes: math.AffineTransform(x, -127.5, 1 / 128)
- test: a constant on the left is not on the right
  given: *x
  graph: Div(b, Sub(a, x))
  lacks: math.AffineTransform
- test: integers are left alone
  given: {x: "int32[N, 8]"}
  graph: Mul(Add(x, 3), 2)
  becomes: unchanged
- test: a scale that enlarges the result
  given: {x: "float32[1, 8]", a: "constant float32[3, 8]"}
  graph: Add(Mul(x, a), 1)
  becomes: unchanged

- test: the range of the whole tensor
  given: &plain {x: "float32[N, 8]"}
  let: {least: "ReduceMin(x, keepdims=0)"}
  graph: Div(Sub(x, least), Sub(ReduceMax(x, keepdims=0), least))
  becomes: math.MaxMinNormalize(x)
- test: the range of each row, with an epsilon
  given: *plain
  let: {least: "ReduceMin(x, [-1])"}
  graph: Div(Sub(x, least), Add(Sub(ReduceMax(x, [1]), least), 1e-6))
  becomes: math.MaxMinNormalize(x, axes=[1], epsilon=1e-6)
- test: extremes over different axes
  given: *plain
  let: {least: "ReduceMin(x, [0])"}
  graph: Div(Sub(x, least), Sub(ReduceMax(x, [1]), least))
  becomes: unchanged

- test: a dense layer of rank 3
  given: {x: "float32[N, 3, 8]", w: "constant float32[8, 4]", b: "constant float32[4]"}
  graph: Add(b, MatMul(x, w))
  becomes: nn.Linear(x, w, b)
- test: a bias for each row stays outside
  given: {x: "float32[3, 8]", w: "constant float32[8, 4]", b: "constant float32[3, 1]"}
  graph: Add(MatMul(x, w), b)
  becomes: Add(nn.Linear(x, w), b)
- test: a product of two inputs is no layer
  given: {x: "float32[3, 8]", w: "float32[8, 4]"}
  graph: MatMul(x, w)
  becomes: unchanged
- test: a Gemm keeps its weight as it is stored
  given: &gemm {x: "float32[8, 8]", w: "constant float32[4, 8]", b: "constant float32[4]"}
  graph: Gemm(x, w, b, transB=1)
  becomes: nn.Linear(x, w, b, transposed=true)
- test: a Gemm that transposes its input
  given: *gemm
  graph: Gemm(x, w, b, transA=1, transB=1)
  becomes: unchanged
- test: a division whose result is rounded down stays a division
  given: {x: "float32[N]"}
  graph: Floor(Div(Add(x, 1), 41))
  becomes: unchanged
- test: so does one that reaches a Cast to integers through more arithmetic
  given: {x: "float32[N]", y: "float32[N]"}
  graph: Cast(Max(Div(Add(x, 1), 41), y), to=7)
  becomes: unchanged
