- test: LayerNorm as PyTorch writes it
  given: &x {x: "float32[N, 4, 8]", g: "constant float32[8]", b: "constant float32[8]"}
  opset: 11
  let: &last {mean: "ReduceMean(x, [-1])", d: "Sub(x, mean)", v: "ReduceMean(Pow(d, 2.0), [-1])"}
  graph: Add(Mul(Div(d, Sqrt(Add(v, 1e-5))), g), b)
  becomes: nn.LayerNorm(x, g, b)
- test: LayerNorm with its scale first and a negative power
  given: *x
  let: *last
  graph: Mul(Mul(g, d), Pow(Add(v, 1e-6), -0.5))
  becomes: nn.LayerNorm(x, g, epsilon=1e-6)
- test: a residual after a norm is not its bias
  given: *x
  let: *last
  graph: Add(Div(d, Sqrt(Add(v, 1e-5))), x)
  becomes: Add(nn.LayerNorm(x), x)
- test: LayerNorm as Keras writes it
  given: *x
  let:
    <<: *last
    inv: Mul(Reciprocal(Sqrt(Add(v, 1e-3))), g)
  graph: Add(Mul(x, inv), Sub(b, Mul(mean, inv)))
  becomes: nn.LayerNorm(x, g, b, epsilon=1e-3)
- test: the mean square less the squared mean, by sums
  given: *x
  let:
    mean: Div(ReduceSum(x, [2]), 8)
    v: Max(Sub(Mul(ReduceSum(Mul(x, x), [2]), 0.125), Mul(mean, mean)), 0)
  graph: Mul(Sub(x, mean), Reciprocal(Sqrt(Add(v, 1e-6))))
  becomes: nn.LayerNorm(x, epsilon=1e-6)
- test: an unbiased variance is no LayerNorm
  given: *x
  let: *last
  graph: Div(d, Sqrt(Add(Div(ReduceSum(Mul(d, d), [-1]), 7), 1e-5)))
  lacks: [nn.LayerNorm, nn.RMSNorm]
- test: an epsilon after the root is no LayerNorm
  given: *x
  let: *last
  graph: Div(d, Add(Sqrt(v), 1e-2))
  lacks: nn.LayerNorm
- test: a norm over the channels keeps its axis
  given: {x: "float32[N, 4, 3, 3]", g: "constant float32[4, 1, 1]"}
  let: {d: "Sub(x, ReduceMean(x, [1]))"}
  graph: Mul(Div(d, Sqrt(Add(ReduceMean(Mul(d, d), [1]), 1e-5))), g)
  becomes: nn.LayerNorm(x, g, axes=[-3])
- test: casts around a LayerNorm
  given: {h: "float16[N, 8]", g: "constant float16[8]", b: "constant float16[8]"}
  let:
    <<: *last
    x: Cast(h, to=float32)
  graph: Add(Mul(Cast(Div(d, Sqrt(Add(v, 1e-5))), to=float16), g), b)
  becomes: nn.LayerNorm(h, g, b, compute_dtype=1)
- test: ONNX's LayerNormalization
  given: *x
  graph: LayerNormalization(x, g, b, axis=2)
  becomes: nn.LayerNorm(x, g, b)
- test: a LayerNormalization whose mean is read
  given: *x
  graph: LayerNormalization(x, g, b, outputs=2)
  becomes: unchanged

- test: RMSNorm as Llama writes it
  given: *x
  opset: 23
  graph: Mul(g, Mul(x, Div(1, Sqrt(Add(ReduceMean(Pow(x, 2.0), [-1]), 1e-6)))))
  becomes: nn.RMSNorm(x, g, epsilon=1e-6)
- test: casts around an RMSNorm
  given: {h: "float16[N, 8]", g: "constant float16[8]"}
  let: {x: "Cast(h, to=float32)"}
  graph: Mul(g, Cast(Div(x, Sqrt(Add(ReduceMean(Mul(x, x), [-1]), 1e-5))), to=float16))
  becomes: nn.RMSNorm(h, g, compute_dtype=1)
- test: a scale that enlarges the result stays outside
  given: {x: "float32[1, 8]", g: "constant float32[3, 8]"}
  graph: Mul(Div(x, Sqrt(Add(ReduceMean(Mul(x, x), [-1]), 1e-5))), g)
  becomes: Mul(nn.RMSNorm(x), g)
- test: ONNX's RMSNormalization
  given: *x
  opset: 23
  graph: RMSNormalization(x, g)
  becomes: nn.RMSNorm(x, g)

- test: InstanceNorm by means
  given: &image {x: "float32[N, 6, 4, 4]", g: "constant float32[6, 1, 1]", c: "constant float32[6]"}
  let: {d: "Sub(x, ReduceMean(x, [2, 3]))"}
  graph: Mul(Div(d, Sqrt(Add(ReduceMean(Mul(d, d), [2, 3]), 1e-5))), g)
  becomes: nn.InstanceNorm(x, _)
- test: ONNX's InstanceNormalization
  given: *image
  graph: InstanceNormalization(x, c, c)
  becomes: nn.InstanceNorm(x, c, c)
- test: GroupNorm as PyTorch writes it
  given: *image
  opset: 13
  let: {unit: "InstanceNormalization(Reshape(x, [0, 3, -1]), [1, 1, 1], [0, 0, 0])"}
  graph: Add(Mul(Reshape(unit, Shape(x)), g), g)
  becomes: nn.GroupNorm(x, _, _, groups=3)
- test: groups that cut through a channel
  given: *image
  let: {unit: "InstanceNormalization(Reshape(x, [0, 4, -1]), [1, 1, 1, 1], [0, 0, 0, 0])"}
  graph: Reshape(unit, Shape(x))
  lacks: nn.GroupNorm
- test: GroupNorm as Keras writes it, with the channels last
  given: {x: "float32[N, 3, 3, 6]", g: "constant float32[1, 1, 1, 2, 3]"}
  let: &keras
    grouped: Reshape(x, [0, 3, 3, 2, 3])
    d: Sub(grouped, ReduceMean(grouped, over))
    drift: ReduceMean(d, over)
    v: Max(Sub(ReduceMean(Mul(d, d), over), Mul(drift, drift)), 0)
    over: [1, 2, 4]
  graph: &scaled Reshape(Add(Mul(d, Mul(Reciprocal(Sqrt(Add(v, 1e-3))), g)), g), [0, 3, 3, 6])
  becomes: Transpose(nn.GroupNorm(Transpose(x, **_), _, _, groups=2, epsilon=1e-3), **_)
- test: statistics for each row are no GroupNorm
  given: {x: "float32[N, 3, 3, 6]", g: "constant float32[1, 1, 1, 2, 3]"}
  let: {<<: *keras, over: [2, 4]}
  graph: *scaled
  lacks: nn.GroupNorm
- test: ONNX's GroupNormalization
  given: *image
  graph: GroupNormalization(x, c, c, num_groups=2)
  becomes: nn.GroupNorm(x, c, c, groups=2)

- test: L2Normalize as PyTorch writes it
  given: *x
  graph: Div(x, Expand(Clip(ReduceL2(x, [1]), 1e-12), Shape(x)))
  becomes: nn.L2Normalize(x, axes=[-2])
- test: L2Normalize as TensorFlow writes it
  given: *x
  graph: Mul(x, Reciprocal(Sqrt(Max(ReduceSum(Mul(x, x), [2]), 1e-12))))
  becomes: nn.L2Normalize(x, guard='max_square')
- test: a norm with a ceiling
  given: *x
  graph: Div(x, Clip(ReduceL2(x, [1]), 1e-12, 2))
  becomes: unchanged
- test: ONNX's LpNormalization, where it cannot be written back
  given: *x
  opset: 22
  graph: LpNormalization(x)
  becomes: nn.L2Normalize(x, guard='zero')
- {test: the L1 norm, given: *x, graph: "LpNormalization(x, p=1)", becomes: unchanged}
