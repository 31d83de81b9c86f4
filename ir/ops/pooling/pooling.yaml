# Operators that summarise windows of each channel.
defaults:
  category: pooling
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-5, fp16: max_rel_error <= 5e-3}
  backend:
    cpu: {memory_layout: NCHW}
    gpu: {memory_layout: NHWC}
    npu: {memory_layout: NC1HWC0, precision: {input: fp16, accumulator: fp32}}
  fusion: low
---
operator:
  name: onnx.MaxPool
  versions: [1, 8, 10, 11, 12, 22]
  types:
    T: [floats, bytes since 12, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
  outputs:
    - {name: Y, dtype: T}
    - {name: Indices, dtype: int64, optional: true, since: 8}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: ceil_mode, type: bool, default: false, since: 10}
    - {name: dilations, type: ints, since: 10, validator: all_positive(value)}
    - {name: kernel_shape, type: ints, required: true, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: storage_order, type: int, default: 0, since: 8, values: [0, 1]}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: the greatest element of each window, and its flat index
  cost: {flops: size(Y) * product(kernel_shape)}
---
operator:
  name: onnx.AveragePool
  versions: [1, 7, 10, 11, 19, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: ceil_mode, type: bool, default: false, since: 10}
    - {name: count_include_pad, type: bool, default: false, since: 7}
    - {name: dilations, type: ints, since: 19, validator: all_positive(value)}
    - {name: kernel_shape, type: ints, required: true, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: the mean of each window
  cost: {flops: size(Y) * product(kernel_shape)}
---
operator:
  name: onnx.LpPool
  versions: [1, 2, 11, 18, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: ceil_mode, type: bool, default: false, since: 18}
    - {name: dilations, type: ints, since: 18, validator: all_positive(value)}
    - {name: kernel_shape, type: ints, required: since 2, validator: all_positive(value)}
    - {name: p, type: float, default: 2.0, until: 2, validator: value > 0}
    - {name: p, type: int, default: 2, since: 2, validator: value > 0}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: the p-norm of each window
  cost: {flops: 2 * size(Y) * product(kernel_shape)}
---
operator:
  name: onnx.GlobalMaxPool
  versions: [1, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 2}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: the greatest element of each channel
  cost: {flops: size(X)}
---
operator:
  name: onnx.GlobalAveragePool
  versions: [1, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 2}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: the mean of each channel
  cost: {flops: size(X)}
---
operator:
  name: onnx.GlobalLpPool
  versions: [1, 2, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 2}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: p, type: float, default: 2.0, until: 2, validator: value > 0}
    - {name: p, type: int, default: 2, since: 2, validator: value > 0}
  semantic:
    formula: the p-norm of each channel
  cost: {flops: size(X)}
---
operator:
  name: onnx.MaxUnpool
  versions: [9, 11, 22]
  types:
    T1: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T1, min_ndim: 3}
    - {name: I, dtype: int64}
    - {name: output_shape, dtype: int64, ndim: 1, optional: true}
  outputs:
    - {name: output, dtype: T1}
  attributes:
    - {name: kernel_shape, type: ints, required: true, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: zeros, with each element put back at the index that MaxPool gave
  cost: {flops: size(X)}
