- test: BatchNormalization goes into a Conv
  given: &conv
    x: float32[N, 4, 5, 3]
    w: constant float32[6, 2, 3, 1]
    b: constant float32[6]
    g: constant float32[6]
    m: constant float32[6]
  graph: BatchNormalization(Conv(x, w, b, group=2), g, b, m, Abs(g))
  becomes: Conv(x, _, _, group=2)
  risk: low
- test: BatchNormalization goes into a grouped ConvTranspose
  given: {x: "float32[N, 4, 3, 3]", w: "constant float32[4, 3, 2, 2]", g: "constant float32[6]"}
  graph: BatchNormalization(ConvTranspose(x, w, group=2), g, Neg(g), Sin(g), Abs(g))
  becomes: ConvTranspose(x, _, _, group=2)
- test: BatchNormalization goes into a Gemm, either way round
  given: {x: "float32[N, 4]", w: "constant float32[4, 4]", g: "constant float32[4]"}
  graph: >-
    [BatchNormalization(Gemm(x, w, g, transB=1, alpha=2), g, g, g, Abs(g)),
     BatchNormalization(Gemm(x, w), g, g, g, Abs(g))]
  only: ^tidy
  becomes: "[Gemm(x, _, _, transB=1, alpha=2), Gemm(x, _, _)]"
- test: a Gemm that scales its bias takes no shift
  given: {x: "float32[N, 4]", w: "constant float32[4, 4]", g: "constant float32[4]"}
  graph: Add(Gemm(x, w, g, beta=2), g)
  only: ^tidy
  becomes: unchanged
- test: a Conv whose own result is read keeps its BatchNormalization
  given: *conv
  let:
    y: Conv(x, w, group=2)
  graph: "[BatchNormalization(y, g, b, m, [1, 2, 3, 4, 5, 6]), y]"
  becomes: unchanged
- test: a large weight that two layers share is not stored twice
  given: {x: "float32[1, 40, 2, 2]", w: "constant float32[40, 40, 1, 1]"}
  graph: Conv(Mul(Conv(x, w), 3), w)
  becomes: unchanged
- test: factors and shifts for each channel go into a Conv
  given: *conv
  let:
    column: reshaped(g, [6, 1, 1])
  graph: Sub(Div(Add(Mul(column, Conv(x, w, group=2)), reshaped(m, [1, 6, 1, 1])), 4), column)
  becomes: Conv(x, _, _, group=2)
- test: a vector along the width is no bias
  given: {x: "float32[N, 3, 3, 3]", w: "constant float32[3, 3, 1, 1]", c: "constant float32[3]"}
  graph: "[Add(Conv(x, w), c), Mul(Conv(Neg(x), w), c)]"
  becomes: unchanged
- test: an infinite factor stays outside
  given: *conv
  graph: "[Mul(Conv(x, w, group=2), inf), Div(Conv(x, w, b, group=2), 0)]"
  becomes: unchanged
- test: the constants of a hard sigmoid stay with it
  given: *conv
  graph: Div(Clip(Add(Conv(x, w, group=2), 3), 0, 6), 6)
  becomes: nn.HardSigmoid(Conv(x, w, group=2), **_)
- test: a dense layer takes BatchNormalization, a factor and a shift
  given: {x: "float32[N, 4]", w: "constant float32[4, 4]", g: "constant float32[4]"}
  graph: >-
    [BatchNormalization(MatMul(x, w), g, g, g, Abs(g)), Add(Mul(Gemm(x, w, transB=1), g), g)]
  becomes: "[nn.Linear(x, _, _), nn.Linear(x, _, _, transposed=1)]"
- test: the second of three axes is not a dense layer's channel
  given: {x: "float32[N, 4, 4]", w: "constant float32[4, 4]", g: "constant float32[4]"}
  graph: BatchNormalization(MatMul(x, w), g, g, g, Abs(g))
  becomes: BatchNormalization(nn.Linear(x, w), *_)
- test: a sum of pixels that is divided and rounded down keeps its division
  given: {x: "float32[N, 1, 4, 4]"}
  graph: Floor(Div(Conv(x, [[[[1, 1]]]]), 41))
  becomes: unchanged
- test: a huge shift that is taken off again rounds, and is no bias
  given: *conv
  graph: Sub(Add(Conv(x, w, b, group=2), 12582912), 12582912)
  becomes: unchanged
