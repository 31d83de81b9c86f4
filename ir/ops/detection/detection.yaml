# Operators on boxes and regions of pictures.
defaults:
  category: detection
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.NonMaxSuppression
  versions: [10, 11]
  inputs:
    - {name: boxes, dtype: float32, ndim: 3}
    - {name: scores, dtype: float32, ndim: 3}
    - {name: max_output_boxes_per_class, dtype: int64, optional: true}
    - {name: iou_threshold, dtype: float32, optional: true}
    - {name: score_threshold, dtype: float32, optional: true}
  outputs:
    - {name: selected_indices, dtype: int64}
  attributes:
    - {name: center_point_box, type: int, default: 0, values: [0, 1]}
  semantic:
    formula: for each class, boxes by falling score, without those that overlap a chosen one too
      much
  cost: {flops: 64 * size(scores)}
---
operator:
  name: onnx.RoiAlign
  versions: [10, 16, 22]
  types:
    T1: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T1, ndim: 4}
    - {name: rois, dtype: T1, ndim: 2}
    - {name: batch_indices, dtype: int64, ndim: 1}
  outputs:
    - {name: Y, dtype: T1}
  attributes:
    - {name: coordinate_transformation_mode, type: enum, values: [half_pixel, output_half_pixel],
       default: half_pixel, since: 16, earlier: output_half_pixel}
    - {name: mode, type: enum, values: [avg, max], default: avg}
    - {name: output_height, type: int, default: 1, validator: value > 0}
    - {name: output_width, type: int, default: 1, validator: value > 0}
    - {name: sampling_ratio, type: int, default: 0, validator: value >= 0}
    - {name: spatial_scale, type: float, default: 1.0}
  semantic:
    formula: each region sampled bilinearly and pooled to a fixed size
  cost: {flops: 32 * size(Y)}
---
operator:
  name: onnx.MaxRoiPool
  versions: [1, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, ndim: 4}
    - {name: rois, dtype: T, ndim: 2}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: pooled_shape, type: ints, required: true, validator: all_positive(value)}
    - {name: spatial_scale, type: float, default: 1.0}
  semantic:
    formula: each region divided into a fixed grid, with the greatest element of each cell
  cost: {flops: 8 * size(Y)}
