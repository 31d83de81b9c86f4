# The experimental operators of early ONNX. They left the standard at opset 10, and old archives
# still hold them.
defaults:
  category: legacy
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-5, fp16: max_rel_error <= 2e-3}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.Affine
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 1.0}
    - {name: beta, type: float, default: 0.0}
  semantic:
    formula: alpha * x + beta
  cost: {flops: 2 * size(Y)}
---
operator:
  name: onnx.Scale
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: scale, type: float, default: 1.0}
  semantic:
    formula: scale * x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.ImageScaler
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T, ndim: 4}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: bias, type: floats}
    - {name: scale, type: float, default: 1.0}
  semantic:
    formula: scale * x + the bias of x's channel
  cost: {flops: 2 * size(Y)}
---
operator:
  name: onnx.ParametricSoftplus
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, required: true}
    - {name: beta, type: float, required: true}
  semantic:
    formula: alpha * ln(1 + exp(beta * x))
  cost: {flops: 18 * size(Y)}
---
operator:
  name: onnx.ScaledTanh
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, required: true}
    - {name: beta, type: float, required: true}
  semantic:
    formula: alpha * tanh(beta * x)
  cost: {flops: 10 * size(Y)}
---
operator:
  name: onnx.Crop
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: X, dtype: T, ndim: 4}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: border, type: ints, validator: len(value) == 4 and none_negative(value)}
    - {name: scale, type: ints, validator: len(value) == 2 and none_negative(value)}
  semantic:
    formula: each picture without its border (left, top, right, bottom); with scale, a part of
      that height and width whose corner is at (left, top)
---
operator:
  name: onnx.DynamicSlice
  versions: [1]
  until: 10
  successor: onnx.Slice
  types:
    T: [basic]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T}
    - {name: starts, dtype: Tind, ndim: 1}
    - {name: ends, dtype: Tind, ndim: 1}
    - {name: axes, dtype: Tind, ndim: 1, optional: true}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: the elements from starts up to ends, along the given axes
---
operator:
  name: onnx.ConstantFill
  versions: [1]
  until: 10
  types:
    T1: [float32, indices, bool]
    T2: [float32, indices, bool]
  inputs:
    - {name: input, dtype: T1, optional: true}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: dtype, type: int, default: 1, types_output: true}
    - {name: extra_shape, type: ints, validator: none_negative(value)}
    - {name: input_as_shape, type: bool, default: false}
    - {name: shape, type: ints, validator: none_negative(value)}
    - {name: value, type: float, default: 0.0}
  semantic:
    formula: one value in a shape that comes from the attribute, the input's shape or the input's
      values, followed by extra_shape
---
operator:
  name: onnx.GivenTensorFill
  versions: [1]
  until: 10
  types:
    T: [floats]
  inputs:
    - {name: input, dtype: T, optional: true}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: extra_shape, type: ints, validator: none_negative(value)}
    - {name: input_as_shape, type: bool, default: false}
    - {name: shape, type: ints, validator: none_negative(value)}
    - {name: values, type: floats}
  semantic:
    formula: the given values, in a shape found as for ConstantFill
