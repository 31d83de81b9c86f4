# Operators that read or write at places that a tensor gives.
defaults:
  category: indexing
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-5, fp16: max_rel_error <= 2e-3}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16}}
  fusion: low
---
operator:
  name: onnx.Gather
  versions: [1, 11, 13]
  types:
    T: [basic, bfloat16 since 13]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T, min_ndim: 1}
    - {name: indices, dtype: Tind}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, data)"}
  semantic:
    formula: the slices of data along an axis that the indices name
---
operator:
  name: onnx.GatherElements
  versions: [11, 13]
  types:
    T: [basic, bfloat16 since 13]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T, min_ndim: 1}
    - {name: indices, dtype: Tind, min_ndim: 1}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, data)"}
  semantic:
    formula: for each index, the element of data at its own position with that index along the axis
---
operator:
  name: onnx.GatherND
  versions: [11, 12, 13]
  types:
    T: [basic, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T, min_ndim: 1}
    - {name: indices, dtype: int64, min_ndim: 1}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: batch_dims, type: int, default: 0, since: 12, validator: value >= 0}
  semantic:
    formula: the slices of data that the index tuples name, after batch_dims shared axes
---
operator:
  name: onnx.Scatter
  versions: [9]
  until: 11
  successor: onnx.ScatterElements
  types:
    T: [basic]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T, min_ndim: 1}
    - {name: indices, dtype: Tind, min_ndim: 1}
    - {name: updates, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, data)"}
  semantic:
    formula: the former name of ScatterElements
---
operator:
  name: onnx.ScatterElements
  versions: [11, 13, 16, 18]
  types:
    T: [basic, bfloat16 since 13]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T, min_ndim: 1}
    - {name: indices, dtype: Tind, min_ndim: 1}
    - {name: updates, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, data)"}
    - {name: reduction, type: enum, values: [none, add, mul, max since 18, min since 18],
       default: none, since: 16}
  semantic:
    formula: data with each update stored at, or combined into, the place that GatherElements would
      read
---
operator:
  name: onnx.ScatterND
  versions: [11, 13, 16, 18]
  types:
    T: [basic, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T, min_ndim: 1}
    - {name: indices, dtype: int64, min_ndim: 1}
    - {name: updates, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: reduction, type: enum, values: [none, add, mul, max since 18, min since 18],
       default: none, since: 16}
  semantic:
    formula: data with each update stored at, or combined into, the slice that its index tuple names
---
operator:
  name: onnx.TensorScatter
  versions: [24]
  types:
    T: [basic, narrow]
  inputs:
    - {name: past_cache, dtype: T}
    - {name: update, dtype: T}
    - {name: write_indices, dtype: int64, ndim: 1, optional: true}
  outputs:
    - {name: present_cache, dtype: T}
  attributes:
    - {name: axis, type: int, default: -2, validator: "is_axis(value, past_cache)"}
    - {name: mode, type: enum, values: [linear, circular], default: linear}
  semantic:
    formula: the cache with the update written along an axis from each batch entry's write index
---
operator:
  name: onnx.Compress
  versions: [9, 11]
  types:
    T: [basic]
  inputs:
    - {name: input, dtype: T}
    - {name: condition, dtype: bool, ndim: 1}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, validator: "is_axis(value, input)"}
  semantic:
    formula: the slices along an axis, or the elements, for which the condition holds
---
operator:
  name: onnx.NonZero
  versions: [9, 13]
  types:
    T: [basic, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: int64}
  semantic:
    formula: the coordinates of the elements that are not zero, one row an axis
---
operator:
  name: onnx.OneHot
  versions: [9, 11]
  types:
    T1: [numbers]
    T2: [numbers]
    T3: [basic]
  inputs:
    - {name: indices, dtype: T1}
    - {name: depth, dtype: T2}
    - {name: values, dtype: T3, ndim: 1}
  outputs:
    - {name: output, dtype: T3}
  attributes:
    - {name: axis, type: int, default: -1}
  semantic:
    formula: values[1] at each index along a new axis of size depth, and values[0] elsewhere
---
operator:
  name: onnx.Unique
  versions: [11]
  types:
    T: [basic]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
    - {name: indices, dtype: int64, optional: true}
    - {name: inverse_indices, dtype: int64, optional: true}
    - {name: counts, dtype: int64, optional: true}
  attributes:
    - {name: axis, type: int, validator: "is_axis(value, X)"}
    - {name: sorted, type: bool, default: true}
  semantic:
    formula: the distinct elements or slices, where each first occurs, the inverse mapping and the
      counts
  cost: {flops: 16 * size(X)}
