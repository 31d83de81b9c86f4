# Matrix products and other linear algebra.
defaults:
  category: linear
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16, accumulator: fp32}}
  fusion: medium
---
operator:
  name: onnx.MatMul
  versions: [1, 9, 13]
  types:
    T: [floats, wide_integers since 9, bfloat16 since 13]
  inputs:
    - {name: A, dtype: T, min_ndim: 1}
    - {name: B, dtype: T, min_ndim: 1}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: the matrix product over the last two axes; the other axes broadcast
  cost: {flops: "2 * size(Y) * A.shape[-1]"}
---
operator:
  name: onnx.Gemm
  versions: [1, 6, 7, 9, 11, 13]
  types:
    T: [floats, wide_integers since 9, bfloat16 since 13]
  inputs:
    - {name: A, dtype: T, ndim: 2}
    - {name: B, dtype: T, ndim: 2}
    - {name: C, dtype: T, optional: since 11}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 1.0}
    - {name: beta, type: float, default: 1.0}
    - {name: transA, type: bool, default: false}
    - {name: transB, type: bool, default: false}
    - {name: broadcast, type: bool, default: false, until: 7, ignored: true}
  semantic:
    formula: alpha * A B + beta * C, with A or B transposed first on request
  cost: {flops: "2 * size(A) * Y.shape[1]"}
---
operator:
  name: onnx.Einsum
  versions: [12]
  types:
    T: [numbers]
  inputs:
    - {name: Inputs, dtype: T, variadic: true}
  outputs:
    - {name: Output, dtype: T}
  attributes:
    - {name: equation, type: string, required: true}
  semantic:
    formula: sums of products over the indices that the equation leaves out of its result
  cost: {flops: "2 * sum([size(x) for x in Inputs]) + size(Output)"}
---
operator:
  name: onnx.Det
  versions: [11, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, min_ndim: 2}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: the determinant of each square matrix
  cost: {flops: "size(X) * X.shape[-1]"}
