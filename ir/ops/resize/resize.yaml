# Operators that sample a tensor between its elements.
defaults:
  category: resize
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: NCHW}
    gpu: {memory_layout: NHWC}
    npu: {memory_layout: NC1HWC0, precision: {input: fp16, accumulator: fp32}}
  fusion: low
---
operator:
  name: onnx.Resize
  versions: [10, 11, 13, 18, 19]
  types:
    T1: [basic, bfloat16 since 13]
    T2: [floats]
  inputs:
    - {name: X, dtype: T1}
    - {name: roi, dtype: T2, optional: since 13, since: 11}
    - {name: scales, dtype: float32, ndim: 1, optional: since 13}
    - {name: sizes, dtype: int64, ndim: 1, optional: true, since: 11}
  outputs:
    - {name: Y, dtype: T1}
  attributes:
    - {name: antialias, type: bool, default: false, since: 18}
    - {name: axes, type: ints, since: 18}
    - {name: coordinate_transformation_mode, type: enum,
       values: [half_pixel, half_pixel_symmetric since 19, pytorch_half_pixel, align_corners,
         asymmetric, tf_half_pixel_for_nn until 13, tf_crop_and_resize],
       default: half_pixel, since: 11, earlier: asymmetric}
    - {name: cubic_coeff_a, type: float, default: -0.75, since: 11}
    - {name: exclude_outside, type: bool, default: false, since: 11}
    - {name: extrapolation_value, type: float, default: 0.0, since: 11}
    - {name: keep_aspect_ratio_policy, type: enum, values: [stretch, not_larger, not_smaller],
       default: stretch, since: 18}
    - {name: mode, type: enum, values: [nearest, linear, cubic since 11], default: nearest}
    - {name: nearest_mode, type: enum, values: [round_prefer_floor, round_prefer_ceil, floor, ceil],
       default: round_prefer_floor, since: 11, earlier: floor}
  semantic:
    formula: the input sampled on a grid of another size
  cost: {flops: 8 * size(Y)}
---
operator:
  name: onnx.Upsample
  versions: [1, 7, 9]
  until: 10
  successor: onnx.Resize
  types:
    T: [floats, indices, bool, unsigned since 7, complex since 7, int16 since 7, int8 since 7,
        string since 7]
  inputs:
    - {name: X, dtype: T}
    - {name: scales, dtype: float32, ndim: 1, since: 9}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: mode, type: enum, values: [nearest, linear, bilinear], default: nearest,
       renamed: {bilinear: linear}}
    - {name: scales, type: floats, required: true, since: 7, until: 9, becomes: scales}
    - {name: height_scale, type: float, required: true, until: 7}
    - {name: width_scale, type: float, required: true, until: 7}
  semantic:
    formula: the input enlarged by a scale for each axis
  cost: {flops: 8 * size(Y)}
---
operator:
  name: onnx.GridSample
  versions: [16, 20, 22]
  types:
    T1: [basic, bfloat16 since 22]
    T2: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T1, min_ndim: 3}
    - {name: grid, dtype: T2, min_ndim: 3}
  outputs:
    - {name: Y, dtype: T1}
  attributes:
    - {name: align_corners, type: bool, default: false}
    - {name: mode, type: enum, values: [bilinear, nearest, bicubic], default: bilinear, until: 20,
       renamed: {bilinear: linear, bicubic: cubic}}
    - {name: mode, type: enum, values: [linear, nearest, cubic], default: linear, since: 20}
    - {name: padding_mode, type: enum, values: [zeros, border, reflection], default: zeros}
  semantic:
    formula: the input sampled at the coordinates in a grid, which run from -1 to 1
  cost: {flops: 8 * size(Y)}
---
operator:
  name: onnx.AffineGrid
  versions: [20]
  types:
    T1: [floats, bfloat16]
  inputs:
    - {name: theta, dtype: T1, ndim: 3}
    - {name: size, dtype: int64, ndim: 1}
  outputs:
    - {name: grid, dtype: T1}
  attributes:
    - {name: align_corners, type: bool, default: false}
  semantic:
    formula: the sampling grid of a batch of affine maps
  cost: {flops: 6 * size(grid)}
