# Operators that rescale elements by statistics of their neighbours.
defaults:
  category: normalization
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16, accumulator: fp32}}
  fusion: medium
---
operator:
  name: onnx.BatchNormalization
  versions: [1, 6, 7, 9, 14, 15]
  types:
    T: [floats, bfloat16 since 14]
    T1: [floats, bfloat16]
    T2: [floats, bfloat16]
  inputs:
    - {name: X, dtype: T, min_ndim: 1}
    - {name: scale, dtype: T, until: 15}
    - {name: scale, dtype: T1, since: 15}
    - {name: B, dtype: T, until: 15}
    - {name: B, dtype: T1, since: 15}
    - {name: input_mean, dtype: T, until: 14}
    - {name: input_mean, dtype: T2, since: 14}
    - {name: input_var, dtype: T, until: 14}
    - {name: input_var, dtype: T2, since: 14}
  outputs:
    - {name: Y, dtype: T}
    - {name: running_mean, dtype: T, optional: true, until: 14}
    - {name: running_mean, dtype: T2, optional: true, since: 14}
    - {name: running_var, dtype: T, optional: true, until: 14}
    - {name: running_var, dtype: T2, optional: true, since: 14}
    - {name: saved_mean, dtype: T, optional: true, until: 14}
    - {name: saved_var, dtype: T, optional: true, until: 14}
  attributes:
    - {name: epsilon, type: float, default: 1.0e-05, validator: value >= 0}
    - {name: momentum, type: float, default: 0.9}
    - {name: training_mode, type: bool, default: false, since: 14}
    - {name: spatial, type: bool, default: true, until: 9}
    - {name: is_test, type: bool, default: false, until: 7}
    - {name: consumed_inputs, type: ints, required: true, until: 6, ignored: true}
  semantic:
    formula: (X - mean) / sqrt(var + epsilon) * scale + B by channel; training uses the batch's own
      statistics
  cost: {flops: 2 * size(X)}
---
operator:
  name: onnx.InstanceNormalization
  versions: [1, 6, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T, min_ndim: 3}
    - {name: scale, dtype: T, ndim: 1}
    - {name: B, dtype: T, ndim: 1}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: epsilon, type: float, default: 1.0e-05, validator: value >= 0}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: each channel of each sample brought to mean 0 and variance 1, then scaled and shifted
  cost: {flops: 8 * size(input)}
---
operator:
  name: onnx.GroupNormalization
  versions: [18, 21]
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: X, dtype: T, min_ndim: 2}
    - {name: scale, dtype: T, ndim: 1}
    - {name: bias, dtype: T, ndim: 1}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: epsilon, type: float, default: 1.0e-05, validator: value >= 0}
    - {name: num_groups, type: int, required: true, validator: value > 0}
    - {name: stash_type, type: int, default: 1, since: 21}
  semantic:
    formula: each group of channels of each sample brought to mean 0 and variance 1, then scaled and
      shifted
  cost: {flops: 8 * size(X)}
---
operator:
  name: onnx.LayerNormalization
  versions: [17]
  types:
    T: [floats, bfloat16]
    U: [bfloat16, float32]
  inputs:
    - {name: X, dtype: T}
    - {name: Scale, dtype: T}
    - {name: B, dtype: T, optional: true}
  outputs:
    - {name: Y, dtype: T}
    - {name: Mean, dtype: U, optional: true}
    - {name: InvStdDev, dtype: U, optional: true}
  attributes:
    - {name: axis, type: int, default: -1, validator: "is_axis(value, X)"}
    - {name: epsilon, type: float, default: 1.0e-05, validator: value >= 0}
    - {name: stash_type, type: int, default: 1}
  semantic:
    formula: the axes from `axis` on brought to mean 0 and variance 1, then scaled and shifted
  cost: {flops: 8 * size(X)}
---
operator:
  name: onnx.RMSNormalization
  versions: [23]
  types:
    T: [floats, bfloat16]
    V: [floats, bfloat16]
  inputs:
    - {name: X, dtype: T}
    - {name: scale, dtype: V}
  outputs:
    - {name: Y, dtype: V}
  attributes:
    - {name: axis, type: int, default: -1, validator: "is_axis(value, X)"}
    - {name: epsilon, type: float, default: 1.0e-05, validator: value >= 0}
    - {name: stash_type, type: int, default: 1}
  semantic:
    formula: X / sqrt(mean(X * X) + epsilon) * scale, over the axes from `axis` on
  cost: {flops: 8 * size(X)}
---
operator:
  name: onnx.LpNormalization
  versions: [1, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: -1, validator: "is_axis(value, input)"}
    - {name: p, type: int, default: 2, values: [1, 2]}
  semantic:
    formula: x divided by its p-norm along an axis
  cost: {flops: 8 * size(input)}
---
operator:
  name: onnx.MeanVarianceNormalization
  versions: [1, 9, 13] # experimental before 9
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: axes, type: ints, default: [0, 2, 3], since: 9}
    - {name: across_channels, type: bool, default: false, until: 9}
    - {name: normalize_variance, type: bool, default: true, until: 9}
  semantic:
    formula: (X - mean) / standard deviation, over the axes
  cost: {flops: 8 * size(X)}
---
operator:
  name: onnx.LRN
  versions: [1, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 0.0001}
    - {name: beta, type: float, default: 0.75}
    - {name: bias, type: float, default: 1.0}
    - {name: size, type: int, required: true, validator: value > 0}
  semantic:
    formula: x / (bias + alpha / size * the sum of squares over `size` neighbouring channels) to the
      power beta
  cost: {flops: 24 * size(X)}
---
operator:
  name: onnx.Softmax
  versions: [1, 11, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 1, until: 13, validator: "is_axis(value, input)"}
    - {name: axis, type: int, default: -1, since: 13, validator: "is_axis(value, input)"}
  semantic:
    formula: exp(x) divided by its sum along an axis
  cost: {flops: 12 * size(input)}
---
operator:
  name: onnx.LogSoftmax
  versions: [1, 11, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 1, until: 13, validator: "is_axis(value, input)"}
    - {name: axis, type: int, default: -1, since: 13, validator: "is_axis(value, input)"}
  semantic:
    formula: x less the logarithm of the sum of exp(x) along an axis
  cost: {flops: 12 * size(input)}
---
operator:
  name: onnx.Hardmax
  versions: [1, 11, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 1, until: 13, validator: "is_axis(value, input)"}
    - {name: axis, type: int, default: -1, since: 13, validator: "is_axis(value, input)"}
  semantic:
    formula: 1 at the first greatest element along an axis, and 0 elsewhere
  cost: {flops: size(input)}
