- pattern: over_root_two
  parameters: [v]
  match: Div(v, ~sqrt(2))

# 1 + erf(v), and erfc(-v) as exporters write it: 1 - erf(-v).
- pattern: erf_gate
  parameters: [v]
  match: >-
    Add(Erf(over_root_two(v)), ~1)
    | Sub(~1, Erf(over_root_two(Neg(v)) | Div(v, ~-sqrt(2)) | Neg(over_root_two(v))))

- pattern: tanh_argument
  parameters: [v]
  match: >-
    Mul(Add(v, Mul(v, v, v, ~0.044715)), ~sqrt(2 / pi))
    | Mul(v, Add(Mul(v, v, ~0.044715), ~1), ~sqrt(2 / pi))
    | Mul(v, Add(Mul(v, v, ~(0.044715 * sqrt(2 / pi))), ~sqrt(2 / pi)))
    | Add(Mul(v, ~sqrt(2 / pi)), Mul(v, v, v, ~(0.044715 * sqrt(2 / pi))))

- rule: lift.gelu.erf
  why: GELU written out with the error function.
  match: >-
    Mul(x, erf_gate(x), ~0.5)
    | Mul(x, Add(Mul(Erf(over_root_two(x)), ~0.5), ~0.5))
    | Add(Mul(x, ~0.5), Mul(x, Erf(over_root_two(x)), ~0.5))
  where: is_float(x)
  replace: nn.Gelu(x, approximate='none')

- rule: lift.gelu.tanh
  why: GELU's approximation written out with tanh.
  match: >-
    Mul(x, Add(Tanh(tanh_argument(x)), ~1), ~0.5)
    | Mul(x, Add(Mul(Tanh(tanh_argument(x)), ~0.5), ~0.5))
    | Add(Mul(x, ~0.5), Mul(x, Tanh(tanh_argument(x)), ~0.5))
  where: is_float(x)
  replace: nn.Gelu(x, approximate='tanh')

- rule: lift.gelu.onnx
  why: ONNX's own GELU.
  risk: exact
  match: Gelu(x, approximate=kind)
  where: x.dtype != float64
  replace: nn.Gelu(x, approximate=kind)
