# A user's operator, for `--ops corpus/ops`. docs/adding-an-operator.md walks through it.
operator:
  name: acme.SoftClip
  binds: com.acme.SoftClip
  category: elementwise
  inputs:
    - {name: x, type: tensor, dtype: [float16, float32], symbolic_shape: [N, C]}
    - {name: gain, dtype: same_as_x, symbolic_shape: [C], optional: true}
  outputs:
    - {name: y, type: tensor, dtype: same_as_input, shape_inference: [N, C]}
  attributes:
    - {name: limit, type: float, default: 1.0, validator: value > 0}
    - {name: curve, type: enum, values: [tanh, softsign]}
  semantic:
    formula: gain * x, bent smoothly into (-limit, limit)
    reference:
      let:
        scaled: Div(x if gain == none else Mul(x, gain), limit)
      cases:
        - when: curve == 'tanh'
          result: Mul(Tanh(scaled), limit)
        - result: Mul(Softsign(scaled), limit)
    precision_profile: {fp32: max_abs_error <= 1e-5}
  backend:
    cpu: {memory_layout: any}
  cost: {flops: 11*N*C, bytes: 8*N*C}
  fusion: high
