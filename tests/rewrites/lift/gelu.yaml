- test: GELU as PyTorch writes it
  given: &x {x: "float32[N, 8]"}
  graph: Mul(Mul(x, Add(Erf(Div(x, sqrt(2))), 1)), 0.5)
  becomes: nn.Gelu(x)
  risk: low
- test: GELU in another order, with a reciprocal constant, at an old opset
  given: *x
  opset: 11
  graph: Mul(Mul(0.5, Add(1, Erf(Mul(sqrt(0.5), x)))), x)
  becomes: nn.Gelu(x)
- test: GELU of a product
  given: {a: "float32[N, 8]", b: "float32[N, 8]"}
  let: {x: "Mul(a, b)"}
  graph: Mul(Div(x, 2), Add(Erf(Div(x, sqrt(2))), 1))
  becomes: nn.Gelu(Mul(a, b))
- test: GELU by erfc
  given: *x
  graph: Mul(Mul(x, 0.5), Sub(1, Erf(Mul(Neg(x), sqrt(0.5)))))
  becomes: nn.Gelu(x)
- test: GELU with the half inside the gate
  given: *x
  graph: Mul(x, Add(0.5, Mul(0.5, Erf(Div(x, sqrt(2))))))
  becomes: nn.Gelu(x)
- test: a rounded divisor is high risk
  given: *x
  graph: Mul(Mul(x, Add(Erf(Div(x, 1.414)), 1)), 0.5)
  becomes: nn.Gelu(x)
  risk: high
- test: float16 intermediates are high risk
  given: {x: "float16[N, 8]"}
  graph: Mul(Mul(x, Add(Erf(Div(x, sqrt(2))), 1)), 0.5)
  becomes: nn.Gelu(x)
  risk: high
- test: another divisor is no GELU
  given: *x
  graph: Mul(Mul(x, Add(Erf(Div(x, 1.45)), 1)), 0.5)
  becomes: unchanged
- test: a constant that adds axes is no plain number
  given: {x: "float32[8]"}
  graph: Mul(Mul(x, Add(Erf(Div(x, sqrt(2))), [[1]])), 0.5)
  becomes: unchanged
- test: the tanh form with a cube
  given: *x
  opset: 14
  graph: Mul(Mul(x, 0.5), Add(Tanh(Mul(Add(x, Mul(Pow(x, 3.0), 0.044715)), sqrt(2 / pi))), 1))
  becomes: nn.Gelu(x, approximate='tanh')
- test: the tanh form with x taken out
  given: *x
  graph: >-
    Mul(Mul(0.5, x), Add(1, Tanh(Mul(Mul(x, sqrt(2 / pi)), Add(1, Mul(Mul(0.044715, x), x))))))
  becomes: nn.Gelu(x, approximate='tanh')
- test: a square is no cube
  given: *x
  graph: Mul(Mul(x, 0.5), Add(Tanh(Mul(Add(x, Mul(Pow(x, 2.0), 0.044715)), sqrt(2 / pi))), 1))
  becomes: unchanged
- test: ONNX's Gelu
  given: *x
  graph: Gelu(x, approximate='tanh')
  becomes: nn.Gelu(x, approximate='tanh')
  risk: exact
