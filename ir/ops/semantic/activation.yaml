# Activations. A body uses ONNX's own operator where the opset has it and ONNX Runtime runs it,
# which for most of them rules out float64.
defaults:
  category: activation
  semantic:
    precision_profile: {fp32: max_abs_error <= 1e-5, fp16: max_abs_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: NC1HWC0, precision: {input: fp16, accumulator: fp32}}
  fusion: high
---
operator:
  name: nn.Gelu
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: approximate, type: enum, values: [none, tanh]}
  semantic:
    formula: x times the normal distribution's probability below x, or its approximation by tanh
    reference:
      let:
        inner: Mul(Add(x, Mul(Pow(x, constant(3, x)), 0.044715)), sqrt(2 / pi))
      cases:
        - when: opset() >= 20 and x.dtype != float64
          result: Gelu(x, approximate=approximate)
        - when: approximate == 'tanh'
          result: Mul(Mul(x, 0.5), Add(Tanh(inner), 1))
        - result: Mul(Mul(x, 0.5), Add(Erf(Div(x, sqrt(2))), 1))
  cost: {flops: 14*size(x)}
---
operator:
  name: nn.Silu
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  semantic:
    formula: x times sigmoid(x)
    reference: Swish(x) if opset() >= 24 else Mul(x, Sigmoid(x))
  cost: {flops: 10*size(x)}
---
operator:
  name: nn.HardSigmoid
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: alpha, type: float, default: 0.16666667}
    - {name: beta, type: float, default: 0.5}
  semantic:
    formula: alpha*x + beta, clipped to [0, 1]
    reference:
      cases:
        - when: x.dtype == float64
          result: Clip(Add(Mul(x, alpha), beta), 0, 1)
        - result: HardSigmoid(x, alpha=alpha, beta=beta)
  cost: {flops: 4*size(x)}
---
operator:
  name: nn.HardSwish
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  semantic:
    formula: x times (x/6 + 1/2 clipped to [0, 1])
    reference:
      cases:
        - when: x.dtype == float64
          result: Mul(x, Div(Clip(Add(x, 3), 0, 6), 6))
        - when: opset() >= 14
          result: HardSwish(x)
        - result: Mul(x, HardSigmoid(x, alpha=1 / 6, beta=0.5))
  cost: {flops: 5*size(x)}
---
operator:
  name: nn.Mish
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  semantic:
    formula: x times tanh(softplus(x))
    reference: Mish(x) if opset() >= 18 else Mul(x, Tanh(Softplus(x)))
  cost: {flops: 20*size(x)}
---
operator:
  name: nn.LeakyRelu
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: alpha, type: float, default: 0.01}
  semantic:
    formula: alpha*x where x is negative, and x elsewhere
    reference:
      cases:
        - when: x.dtype == float64 and opset() >= 9
          result: Where(Less(x, 0), Mul(x, alpha), x)
        - result: LeakyRelu(x, alpha=alpha)
  cost: {flops: 2*size(x)}
---
operator:
  name: nn.PRelu
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T}
    - {name: slope, dtype: T}
  outputs:
    - {name: y, dtype: T, shape_inference: same_as_input}
  semantic:
    formula: slope*x where x is negative, and x elsewhere; the slope broadcasts to x
    reference:
      cases:
        - when: x.dtype == float64 and opset() >= 9
          result: Where(Less(x, 0), Mul(x, slope), x)
        - result: PRelu(x, slope)
  cost: {flops: 2*size(x)}
---
operator:
  name: nn.Softmax
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: axis, type: int, default: -1, validator: value >= -x.rank and value < x.rank}
  semantic:
    formula: exp(x), divided by its sum along one axis
    reference:
      let:
        after: x.shape[positive_axis(axis, x.rank) + 1:]
        powers: Exp(Sub(x, ReduceMax(x, [axis])))
      cases:
        # Before opset 13, Softmax spans all the axes from its own to the last.
        - when: opset() >= 13 or axis == -1 or product(after) == 1
          result: Softmax(x, axis=axis)
        - result: Div(powers, ReduceSum(powers, [axis]))
  cost: {flops: 12*size(x)}
  fusion: medium
