- test: Affine
  opset: 8
  given: {x: "float32[N, 3]"}
  graph: Affine(x, alpha=2, beta=3)
  only: ^lower
  becomes: Add(Mul(x, 2), 3)
- test: Scale
  opset: 8
  given: {x: "float32[N, 3]"}
  graph: Scale(x, scale=2)
  becomes: Mul(x, 2)
- test: ImageScaler has a bias for each channel
  opset: 8
  given: {x: "float32[N, 3, 3, 3]"}
  graph: "[ImageScaler(x, scale=2, bias=[1, 2, 3]), ImageScaler(x, scale=3)]"
  only: ^lower
  becomes: "[Add(Mul(x, 2), _), Mul(x, 3)]"
- test: activations with parameters
  opset: 8
  given: {x: "float32[N, 3]"}
  graph: "[ParametricSoftplus(x, alpha=2, beta=3), ScaledTanh(x, alpha=2, beta=4)]"
  becomes: "[Mul(Softplus(Mul(x, 3)), 2), Mul(Tanh(Mul(x, 4)), 2)]"
- test: Crop by a border, and to a size
  opset: 8
  given: {x: "float32[N, 3, 9, 8]"}
  graph: "[Crop(x, border=[1, 2, 3, 0]), Crop(x, border=[1, 2, 0, 0], scale=[4, 5])]"
  lacks: [onnx.Crop]
- test: ConstantFill takes its shape from an attribute, a tensor's shape or its values
  opset: 8
  given: {x: "float32[N, 3]"}
  graph: >-
    [ConstantFill(shape=[2, 3], value=2), ConstantFill(x, extra_shape=[2], value=1, dtype=7),
     ConstantFill(Shape(x), input_as_shape=1)]
  lacks: [onnx.ConstantFill]
- test: ConstantFill keeps a fraction, and a number beyond any integer
  opset: 8
  given: {x: "float32[N, 3]"}
  graph: "[ConstantFill(x, value=0.25), ConstantFill(x, value=1.0e+30)]"
  lacks: [onnx.ConstantFill]
- test: GivenTensorFill
  opset: 8
  given: {x: "float32[N, 2]"}
  graph: Mul(x, GivenTensorFill(shape=[1, 2], values=[3, 4]))
  becomes: Mul(x, [3, 4])
