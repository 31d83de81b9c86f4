- test: arithmetic on constants is done now
  given: {x: "float32[N, 8]"}
  graph: Pow(x, Sqrt(Add(constant(7, x), 9)))
  becomes: Pow(x, 4)
  risk: low
- test: integers divide toward zero
  given: {n: "int64[N]"}
  graph: Mul(n, Div(-7, 2))
  becomes: Mul(n, -3)
  risk: exact
- test: a weight is rearranged once
  given: {x: "float32[40, 60]", w: "constant float32[60, 40]"}
  graph: Pow(x, Reshape(Transpose(w, perm=[1, 0]), [1, 40, 60]))
  lacks: [onnx.Transpose, onnx.Reshape]
  risk: exact
- test: a weight that is cut into parts goes with the last of them
  given: {w: "constant float32[4, 2000]"}
  graph: "[Gather(w, [0]), Gather(w, [3, 1]), Gather(w, [2])]"
  lacks: [onnx.Gather]
- test: nothing is folded that would grow the file
  given: {x: "float32[40, 60]", w: "constant float32[60, 40]", h: "constant float16[40, 60]"}
  graph: "[MatMul(MatMul(x, w), Cos(Cos(x))), Neg(w), Cast(h, to=float32), Expand(1.0, [100, 100])]"
  only: ^tidy
  becomes: unchanged
- test: a large step on the way to a small result is folded with it
  given: {x: "float32[N]"}
  graph: Mul(x, ReduceSum(Expand(constant(2, x), [100, 100]), keepdims=0))
  becomes: Mul(x, 20000)
- test: random and quantized constants stay
  given: {w: "constant float32[4]"}
  graph: "[RandomUniformLike(w), DequantizeLinear(QuantizeLinear(w, 0.1), 0.1)]"
  becomes: unchanged
- test: a fixed size is a constant, and the batch is not
  given: {x: "float32[N, 8]"}
  graph: "[Mul(Gather(Shape(x), 1), 2), Size(x)]"
  becomes: "[16, Size(x)]"
  risk: exact
- test: twins merge, in either order of operands and with defaults written out
  given: {x: "float32[N, 8]"}
  graph: Div(Elu(Mul(x, 3)), Elu(Mul(3, x), alpha=1))
  becomes: Div(y, y)
  risk: exact
- test: other constants, attributes and orders make no twins, and nor does chance
  given: {x: "float32[N, 8]", y: "float32[N, 8]"}
  graph: >-
    [Mul(x, 3), Mul(x, 4), Elu(x), Elu(x, alpha=2), Sub(x, y), Sub(y, x), Max(x, y), Max(y, x),
     RandomNormalLike(x), RandomNormalLike(x)]
  becomes: unchanged
- test: a size that is worked out again is taken from the first time
  given: {x: "float32[N, L]"}
  graph: Concat(Shape(x), Shape(Abs(x)), axis=0)
  becomes: Concat(sizes, sizes, axis=0)
- test: sizes in another order are other sizes
  given: {x: "float32[N, L]", y: "float32[L, N]"}
  graph: "[Shape(x), Shape(y)]"
  becomes: unchanged
- test: equal weights become one
  given: {x: "float32[N, 400]", y: "float32[N, 400]"}
  graph: Sub(Pow(x, constant(range(400), x)), Pow(y, constant(range(400), x)))
  becomes: Sub(Pow(x, w), Pow(y, w))
  risk: exact
- test: weights that differ only in the middle stay apart
  given: {x: "float32[N, 401]"}
  graph: Sub(Pow(x, constant([2] * 401, x)), Pow(x, constant([2] * 200 + [3] + [2] * 200, x)))
  becomes: unchanged
