# Convolutions over any number of spatial axes, with channels on axis 1.
defaults:
  category: convolution
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: NCHW}
    gpu: {memory_layout: NHWC}
    npu: {memory_layout: NC1HWC0, precision: {input: fp16, accumulator: fp32}}
  fusion: medium
---
operator:
  name: onnx.Conv
  versions: [1, 11, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
    - {name: W, dtype: T, min_ndim: 3}
    - {name: B, dtype: T, ndim: 1, optional: true}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: dilations, type: ints, validator: all_positive(value)}
    - {name: group, type: int, default: 1, validator: value > 0}
    - {name: kernel_shape, type: ints, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: each filter correlated with the channels of its group, plus a bias
  cost: {flops: "2 * size(Y) * product(W.shape[1:])"}
---
operator:
  name: onnx.ConvTranspose
  versions: [1, 11, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
    - {name: W, dtype: T, min_ndim: 3}
    - {name: B, dtype: T, ndim: 1, optional: true}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: dilations, type: ints, validator: all_positive(value)}
    - {name: group, type: int, default: 1, validator: value > 0}
    - {name: kernel_shape, type: ints, validator: all_positive(value)}
    - {name: output_padding, type: ints, validator: none_negative(value)}
    - {name: output_shape, type: ints}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: each input element spreads its filter over the output, as in the gradient of Conv
  cost: {flops: "2 * size(X) * product(W.shape[1:])"}
---
operator:
  name: onnx.DeformConv
  versions: [19, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 3}
    - {name: W, dtype: T, min_ndim: 3}
    - {name: offset, dtype: T}
    - {name: B, dtype: T, ndim: 1, optional: true}
    - {name: mask, dtype: T, optional: true}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: dilations, type: ints, validator: all_positive(value)}
    - {name: group, type: int, default: 1, validator: value > 0}
    - {name: kernel_shape, type: ints, validator: all_positive(value)}
    - {name: offset_group, type: int, default: 1, validator: value > 0}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: a convolution whose taps move by offsets, are interpolated linearly and are weighed by
      a mask
  cost: {flops: "10 * size(Y) * product(W.shape[1:])"}
