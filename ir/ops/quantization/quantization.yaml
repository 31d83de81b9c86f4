# Conversion to and from quantised types, and arithmetic on them.
defaults:
  category: quantization
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-6, fp16: max_rel_error <= 1e-3}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: int8, accumulator: int32}}
  fusion: medium
---
operator:
  name: onnx.QuantizeLinear
  versions: [10, 13, 19, 21, 23, 24, 25]
  types:
    T1: [float32, int32, bfloat16 since 19, float16 since 19]
    T2: [bfloat16, float16, float32, int32, float8e8m0 since 24]
    T3: [bytes, float8s since 19, int4s since 21, int16 since 21, uint16 since 21,
         float4e2m1 since 23, int2s since 25]
  inputs:
    - {name: x, dtype: T1}
    - {name: y_scale, dtype: float32, until: 19}
    - {name: y_scale, dtype: T1, since: 19, until: 23}
    - {name: y_scale, dtype: T2, since: 23}
    - {name: y_zero_point, dtype: T3, optional: true}
  outputs:
    - {name: y, dtype: T3}
  attributes:
    - {name: axis, type: int, default: 1, since: 13}
    - {name: block_size, type: int, default: 0, since: 21, validator: value >= 0}
    - {name: output_dtype, type: int, default: 0, since: 21, types_output: true}
    - {name: precision, type: int, default: 0, since: 23}
    - {name: saturate, type: bool, default: true, since: 19}
  semantic:
    formula: x / y_scale rounded to even, plus y_zero_point, saturated to the result's type
  cost: {flops: 4 * size(x)}
---
operator:
  name: onnx.DequantizeLinear
  versions: [10, 13, 19, 21, 23, 24, 25]
  types:
    T1: [bytes, int32, float8s since 19, int4s since 21, int16 since 21, uint16 since 21,
         float4e2m1 since 23, int2s since 25]
    T2: [bfloat16, float16, float32, float8e8m0 since 24]
    T3: [bfloat16, float16, float32]
  inputs:
    - {name: x, dtype: T1}
    - {name: x_scale, dtype: float32, until: 19}
    - {name: x_scale, dtype: T2, since: 19}
    - {name: x_zero_point, dtype: T1, optional: true}
  outputs:
    - {name: y, dtype: float32, until: 19}
    - {name: y, dtype: T2, since: 19, until: 23}
    - {name: y, dtype: T3, since: 23}
  attributes:
    - {name: axis, type: int, default: 1, since: 13}
    - {name: block_size, type: int, default: 0, since: 21, validator: value >= 0}
    - {name: output_dtype, type: int, default: 0, since: 23, types_output: true}
  semantic:
    formula: (x - x_zero_point) * x_scale
  cost: {flops: 2 * size(x)}
---
operator:
  name: onnx.DynamicQuantizeLinear
  versions: [11]
  inputs:
    - {name: x, dtype: float32}
  outputs:
    - {name: y, dtype: uint8}
    - {name: y_scale, dtype: float32}
    - {name: y_zero_point, dtype: uint8}
  semantic:
    formula: x quantised to uint8 over its own range, widened to include 0
  cost: {flops: 6 * size(x)}
---
operator:
  name: onnx.MatMulInteger
  versions: [10]
  types:
    T1: [bytes]
    T2: [bytes]
  inputs:
    - {name: A, dtype: T1, min_ndim: 1}
    - {name: B, dtype: T2, min_ndim: 1}
    - {name: a_zero_point, dtype: T1, optional: true}
    - {name: b_zero_point, dtype: T2, optional: true}
  outputs:
    - {name: Y, dtype: int32}
  semantic:
    formula: the matrix product of A and B less their zero points, in int32
  cost: {flops: "2 * size(Y) * A.shape[-1]"}
---
operator:
  name: onnx.QLinearMatMul
  versions: [10, 21]
  types:
    T1: [bytes, float8s since 21]
    TS: [bfloat16, float16, float32]
    T2: [bytes, float8s since 21]
    T3: [bytes, float8s since 21]
  inputs:
    - {name: a, dtype: T1, min_ndim: 1}
    - {name: a_scale, dtype: float32, until: 21}
    - {name: a_scale, dtype: TS, since: 21}
    - {name: a_zero_point, dtype: T1}
    - {name: b, dtype: T2, min_ndim: 1}
    - {name: b_scale, dtype: float32, until: 21}
    - {name: b_scale, dtype: TS, since: 21}
    - {name: b_zero_point, dtype: T2}
    - {name: y_scale, dtype: float32, until: 21}
    - {name: y_scale, dtype: TS, since: 21}
    - {name: y_zero_point, dtype: T3}
  outputs:
    - {name: y, dtype: T3}
  semantic:
    formula: the matrix product of the dequantised inputs, quantised again
  cost: {flops: "2 * size(y) * a.shape[-1]"}
---
operator:
  name: onnx.ConvInteger
  versions: [10]
  types:
    T1: [bytes]
    T2: [bytes]
  inputs:
    - {name: x, dtype: T1, min_ndim: 3}
    - {name: w, dtype: T2, min_ndim: 3}
    - {name: x_zero_point, dtype: T1, optional: true}
    - {name: w_zero_point, dtype: T2, optional: true}
  outputs:
    - {name: y, dtype: int32}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: dilations, type: ints, validator: all_positive(value)}
    - {name: group, type: int, default: 1, validator: value > 0}
    - {name: kernel_shape, type: ints, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: the convolution of x and w less their zero points, in int32
  cost: {flops: "2 * size(y) * product(w.shape[1:])"}
---
operator:
  name: onnx.QLinearConv
  versions: [10]
  types:
    T1: [bytes]
    T2: [bytes]
    T3: [bytes]
  inputs:
    - {name: x, dtype: T1, min_ndim: 3}
    - {name: x_scale, dtype: float32}
    - {name: x_zero_point, dtype: T1}
    - {name: w, dtype: T2, min_ndim: 3}
    - {name: w_scale, dtype: float32}
    - {name: w_zero_point, dtype: T2}
    - {name: y_scale, dtype: float32}
    - {name: y_zero_point, dtype: T3}
    - {name: B, dtype: int32, ndim: 1, optional: true}
  outputs:
    - {name: y, dtype: T3}
  attributes:
    - {name: auto_pad, type: enum, values: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
    - {name: dilations, type: ints, validator: all_positive(value)}
    - {name: group, type: int, default: 1, validator: value > 0}
    - {name: kernel_shape, type: ints, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: the convolution of the dequantised inputs, quantised again
  cost: {flops: "2 * size(y) * product(w.shape[1:])"}
