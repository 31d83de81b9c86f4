# Operators that combine the elements along axes.
defaults:
  category: reduction
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16, accumulator: fp32}}
  fusion: medium
---
operator:
  name: onnx.ReduceSum
  versions: [1, 11, 13]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 13}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 13}
    - {name: axes, type: ints, until: 13, becomes: axes}
  semantic:
    formula: the sum over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceMean
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the mean over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceProd
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the product over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceMax
  versions: [1, 11, 12, 13, 18, 20]
  types:
    T: [wide_integers, floats, bytes since 12, bfloat16 since 13, bool since 20]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the greatest element over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceMin
  versions: [1, 11, 12, 13, 18, 20]
  types:
    T: [wide_integers, floats, bytes since 12, bfloat16 since 13, bool since 20]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the least element over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceL1
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the sum of abs(x) over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceL2
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the square root of the sum of x * x over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceSumSquare
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the sum of x * x over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceLogSum
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the logarithm of the sum over the axes
  cost: {flops: size(data)}
---
operator:
  name: onnx.ReduceLogSumExp
  versions: [1, 11, 13, 18]
  types:
    T: [wide_integers, floats, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 18}
  outputs:
    - {name: reduced, dtype: T}
  attributes:
    - {name: keepdims, type: bool, default: true}
    - {name: noop_with_empty_axes, type: bool, default: false, since: 18}
    - {name: axes, type: ints, until: 18, becomes: axes}
  semantic:
    formula: the logarithm of the sum of exp(x) over the axes
  cost: {flops: 9 * size(data)}
---
operator:
  name: onnx.ArgMax
  versions: [1, 11, 12, 13]
  types:
    T: [numbers, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
  outputs:
    - {name: reduced, dtype: int64}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, data)"}
    - {name: keepdims, type: bool, default: true}
    - {name: select_last_index, type: bool, default: false, since: 12}
  semantic:
    formula: the index of the greatest element along an axis
  cost: {flops: size(data)}
---
operator:
  name: onnx.ArgMin
  versions: [1, 11, 12, 13]
  types:
    T: [numbers, bfloat16 since 13]
  inputs:
    - {name: data, dtype: T}
  outputs:
    - {name: reduced, dtype: int64}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, data)"}
    - {name: keepdims, type: bool, default: true}
    - {name: select_last_index, type: bool, default: false, since: 12}
  semantic:
    formula: the index of the least element along an axis
  cost: {flops: size(data)}
---
operator:
  name: onnx.CumSum
  versions: [11, 14]
  types:
    T: [wide_integers, float32, float64, bfloat16 since 14, float16 since 14]
    T2: [indices]
  inputs:
    - {name: x, dtype: T}
    - {name: axis, dtype: T2}
  outputs:
    - {name: y, dtype: T}
  attributes:
    - {name: exclusive, type: bool, default: false}
    - {name: reverse, type: bool, default: false}
  semantic:
    formula: running sums along an axis
  cost: {flops: size(x)}
---
operator:
  name: onnx.CumProd
  versions: [26]
  types:
    T: [wide_integers, floats, bfloat16]
    T2: [indices]
  inputs:
    - {name: x, dtype: T}
    - {name: axis, dtype: T2}
  outputs:
    - {name: y, dtype: T}
  attributes:
    - {name: exclusive, type: bool, default: false}
    - {name: reverse, type: bool, default: false}
  semantic:
    formula: running products along an axis
  cost: {flops: size(x)}
---
operator:
  name: onnx.TopK
  versions: [1, 10, 11, 24]
  types:
    T: [floats, integers since 11, bfloat16 since 24]
  inputs:
    - {name: X, dtype: T}
    - {name: K, dtype: int64, ndim: 1, since: 10}
  outputs:
    - {name: Values, dtype: T}
    - {name: Indices, dtype: int64}
  attributes:
    - {name: axis, type: int, default: -1, validator: "is_axis(value, X)"}
    - {name: largest, type: bool, default: true, since: 11}
    - {name: sorted, type: bool, default: true, since: 11}
    - {name: k, type: int, required: true, until: 10, becomes: K}
  semantic:
    formula: the K greatest or least elements along an axis, with their indices; ties go to the
      lower index
  cost: {flops: 8 * size(X)}
