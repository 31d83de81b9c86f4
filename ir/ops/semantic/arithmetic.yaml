# Maps of a tensor's values, and the dense layer.
defaults:
  category: arithmetic
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-5, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: NC1HWC0, precision: {input: fp16, accumulator: fp32}}
  fusion: high
---
- function: plus_any
  parameters: [x, addend]
  result: x if addend == none else Add(x, addend)

- function: times_any
  parameters: [x, factor]
  result: x if factor == none else Mul(x, factor)
---
operator:
  name: math.AffineTransform
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T}
    - {name: shift, dtype: T, optional: true}
    - {name: scale, dtype: T, optional: true}
    - {name: bias, dtype: T, optional: true}
  outputs:
    - {name: y, dtype: T}
  semantic:
    formula: (x + shift) * scale + bias, without the parts that are left out
    reference: plus_any(times_any(plus_any(x, shift), scale), bias)
  cost: {flops: 3*size(x)}
---
operator:
  name: math.MaxMinNormalize
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: axes, type: ints}
    - {name: epsilon, type: float, default: 0.0}
  semantic:
    formula: (x - min) / (max - min + epsilon), over the axes or else the whole tensor
    reference:
      let:
        least: ReduceMin(x, axes)
      result: Div(Sub(x, least), plus_any(Sub(ReduceMax(x, axes), least), epsilon or none))
  cost: {flops: 4*size(x)}
  fusion: low
---
operator:
  name: nn.Linear
  category: linear
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T, min_ndim: 1}
    - {name: weight, dtype: T, ndim: 2}
    - {name: bias, dtype: T, optional: true}
  outputs:
    - {name: y, dtype: T}
  attributes:
    - {name: transposed, type: bool, default: false}
  semantic:
    formula: x times a weight of [in, out], or of [out, in] if it is transposed, plus the bias
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
    reference:
      cases:
        - when: x.rank == 2 and (bias != none or transposed and opset() >= 11)
          result: Gemm(x, weight, bias, transB=transposed or none)
        - when: transposed
          result: plus_any(MatMul(x, Transpose(weight, perm=[1, 0])), bias)
        - result: plus_any(MatMul(x, weight), bias)
  cost: {flops: "2*size(y)*x.shape[-1]"}
  fusion: [activation, arithmetic, elementwise]
