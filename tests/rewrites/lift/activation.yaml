- test: SiLU
  given: &x {x: "float32[N, 4, 8]"}
  graph: Mul(Sigmoid(x), x)
  becomes: nn.Silu(x)
- test: a gate from another tensor is no SiLU
  given: &xy {x: "float32[N, 8]", y: "float32[N, 8]"}
  graph: Mul(x, Sigmoid(y))
  becomes: unchanged
- test: SiLU within a gated product
  given: *xy
  graph: Mul(Mul(x, y), Sigmoid(x))
  becomes: Mul(nn.Silu(x), y)
- test: SiLU by the exponential
  given: *x
  graph: Div(x, Add(1, Exp(Neg(x))))
  becomes: nn.Silu(x)
- test: exp(x) in the place of exp(-x) is no SiLU
  given: *x
  graph: Div(x, Add(1, Exp(x)))
  becomes: unchanged
- {test: ONNX's Swish, given: *x, opset: 24, graph: Swish(x), becomes: nn.Silu(x)}
- {test: a steeper Swish, given: *x, opset: 24, graph: "Swish(x, alpha=2)", becomes: unchanged}

- test: HardSwish by Clip
  given: *x
  opset: 9
  graph: Div(Mul(x, Clip(Add(x, 3), 0, 6)), 6)
  becomes: nn.HardSwish(x)
- test: HardSwish by HardSigmoid
  given: *x
  graph: Mul(x, HardSigmoid(x, alpha=1 / 6))
  becomes: nn.HardSwish(x)
- test: HardSigmoid's default slope makes no HardSwish
  given: *x
  graph: Mul(x, HardSigmoid(x))
  becomes: Mul(x, nn.HardSigmoid(x, alpha=0.2))
- {test: ONNX's HardSwish, given: *x, graph: HardSwish(x), becomes: nn.HardSwish(x), risk: exact}
- test: HardSigmoid by Relu and Min
  given: *x
  graph: Mul(Min(Relu(Add(x, 3)), 6), 1 / 6)
  becomes: nn.HardSigmoid(x)
- test: HardSigmoid as a line
  given: *x
  graph: Clip(Add(Mul(x, 0.2), 0.5), 0, 1)
  becomes: nn.HardSigmoid(x, alpha=0.2)
- test: another ceiling is no HardSigmoid
  given: *x
  graph: Div(Clip(Add(x, 3), 0, 5), 6)
  becomes: unchanged

- {test: Mish, given: *x, graph: "Mul(x, Tanh(Softplus(x)))", becomes: nn.Mish(x)}
- {test: Mish by Log, given: *x, graph: "Mul(x, Tanh(Log(Add(1, Exp(x)))))", becomes: nn.Mish(x)}
- {test: ONNX's Mish, given: *x, graph: Mish(x), becomes: nn.Mish(x)}
- {test: a Mish of two tensors, given: *xy, graph: "Mul(x, Tanh(Softplus(y)))", becomes: unchanged}

- test: LeakyRelu by Max
  given: *x
  graph: Max(Mul(0.1, x), x)
  becomes: nn.LeakyRelu(x, alpha=0.1)
- {test: a slope above one, given: *x, graph: "Max(x, Mul(x, 1.5))", becomes: unchanged}
- test: a float64 slope that an attribute would round
  given: {x: "float64[N, 8]"}
  graph: Max(x, Mul(x, 0.1))
  becomes: unchanged
- test: LeakyRelu by Where
  given: *x
  graph: Where(Greater(x, 0), x, Mul(x, 1.5))
  becomes: nn.LeakyRelu(x, alpha=1.5)
- {test: ONNX's LeakyRelu, given: *x, graph: LeakyRelu(x), becomes: nn.LeakyRelu(x), risk: exact}
- test: PRelu by two Relus
  given: &sloped {x: "float32[N, 4, 8]", slope: "constant float32[4, 1]"}
  graph: Sub(Relu(x), Mul(slope, Relu(Neg(x))))
  becomes: nn.PRelu(x, slope)
- test: PRelu as Keras writes it
  given: *sloped
  graph: Add(Relu(x), Mul(slope, Relu(Neg(x))))
  becomes: nn.PRelu(x, _)
- test: PRelu by Min
  given: *sloped
  graph: Add(Max(x, 0), Mul(slope, Min(x, 0)))
  becomes: nn.PRelu(x, slope)
- {test: ONNX's PRelu, given: *sloped, graph: "PRelu(x, slope)", becomes: "nn.PRelu(x, slope)"}
- test: a slope that enlarges the result
  given: {x: "float32[N, 1, 8]", slope: "constant float32[4, 1]"}
  graph: Sub(Relu(x), Mul(slope, Relu(Neg(x))))
  becomes: unchanged

- test: Softmax less its maximum, on an inner axis at an old opset
  given: *x
  opset: 11
  let: {e: "Exp(Sub(x, ReduceMax(x, [-2])))"}
  graph: Div(e, ReduceSum(e, [1]))
  becomes: nn.Softmax(x, axis=1)
- test: a maximum over another axis stays
  given: *x
  let: {e: "Exp(Sub(x, ReduceMax(x, [1])))"}
  graph: Div(e, ReduceSum(e, [2]))
  becomes: nn.Softmax(Sub(x, ReduceMax(x, [1])), axis=2)
- test: a sum without keepdims is no Softmax
  given: {x: "float32[8, 8]"}
  let: {e: Exp(x)}
  graph: Div(e, ReduceSum(e, [1], keepdims=0))
  becomes: unchanged
- {test: ONNX's Softmax, given: *x, graph: "Softmax(x, axis=1)", becomes: "nn.Softmax(x, axis=1)"}
