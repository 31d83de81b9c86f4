# Operators that make a tensor from attributes, a shape or chance.
defaults:
  category: generator
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-6, fp16: max_rel_error <= 1e-3}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.Constant
  versions: [1, 9, 11, 12, 13, 19, 21, 23, 24, 25]
  types:
    T: [floats, integers since 9, complex since 9, bool since 9, string since 9, narrow]
  inputs: []
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: sparse_value, type: sparse_tensor, since: 11}
    - {name: value, type: tensor, required: until 11, types_output: true}
    - {name: value_float, type: float, since: 12}
    - {name: value_floats, type: floats, since: 12}
    - {name: value_int, type: int, since: 12}
    - {name: value_ints, type: ints, since: 12}
    - {name: value_string, type: string, since: 12}
    - {name: value_strings, type: strings, since: 12}
  semantic:
    formula: the value of its one attribute
---
operator:
  name: onnx.ConstantOfShape
  versions: [9, 20, 21, 23, 24, 25]
  types:
    T2: [numbers, bool, narrow]
  inputs:
    - {name: input, dtype: int64, ndim: 1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: value, type: tensor, types_output: true}
  semantic:
    formula: a tensor of the given shape filled with one value, by default a float32 zero
---
operator:
  name: onnx.EyeLike
  versions: [9, 22]
  types:
    T1: [numbers, bool, bfloat16 since 22]
    T2: [numbers, bool, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T1, ndim: 2}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: dtype, type: int, types_output: true}
    - {name: k, type: int, default: 0}
  semantic:
    formula: a matrix of the input's shape with ones on the k-th diagonal and zeros elsewhere
---
operator:
  name: onnx.Range
  versions: [11]
  types:
    T: [indices, float32, float64, int16]
  inputs:
    - {name: start, dtype: T}
    - {name: limit, dtype: T}
    - {name: delta, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: start, start + delta, and so on, stopping before limit
---
operator:
  name: onnx.RandomNormal
  versions: [1, 22]
  random: true
  types:
    T: [floats, bfloat16 since 22]
  inputs: []
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: dtype, type: int, default: 1, types_output: true}
    - {name: mean, type: float, default: 0.0}
    - {name: scale, type: float, default: 1.0}
    - {name: seed, type: float}
    - {name: shape, type: ints, required: true}
  semantic:
    formula: samples of a normal distribution
---
operator:
  name: onnx.RandomNormalLike
  versions: [1, 22]
  random: true
  types:
    T1: [basic, bfloat16 since 22]
    T2: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: dtype, type: int, types_output: true}
    - {name: mean, type: float, default: 0.0}
    - {name: scale, type: float, default: 1.0}
    - {name: seed, type: float}
  semantic:
    formula: samples of a normal distribution, in the input's shape
---
operator:
  name: onnx.RandomUniform
  versions: [1, 22]
  random: true
  types:
    T: [floats, bfloat16 since 22]
  inputs: []
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: dtype, type: int, default: 1, types_output: true}
    - {name: high, type: float, default: 1.0}
    - {name: low, type: float, default: 0.0}
    - {name: seed, type: float}
    - {name: shape, type: ints, required: true}
  semantic:
    formula: samples of a uniform distribution
---
operator:
  name: onnx.RandomUniformLike
  versions: [1, 22]
  random: true
  types:
    T1: [basic, bfloat16 since 22]
    T2: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: dtype, type: int, types_output: true}
    - {name: high, type: float, default: 1.0}
    - {name: low, type: float, default: 0.0}
    - {name: seed, type: float}
  semantic:
    formula: samples of a uniform distribution, in the input's shape
---
operator:
  name: onnx.Bernoulli
  versions: [15, 22]
  random: true
  types:
    T1: [floats, bfloat16 since 22]
    T2: [numbers, bfloat16, bool]
  inputs:
    - {name: input, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: dtype, type: int, types_output: true}
    - {name: seed, type: float}
  semantic:
    formula: 1 with the probability that each element gives, else 0
---
operator:
  name: onnx.Multinomial
  versions: [7, 22]
  random: true
  types:
    T1: [floats, bfloat16 since 22]
    T2: [indices]
  inputs:
    - {name: input, dtype: T1, ndim: 2}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: dtype, type: int, default: 6, types_output: true}
    - {name: sample_size, type: int, default: 1, validator: value > 0}
    - {name: seed, type: float}
  semantic:
    formula: class indices drawn from each row of unnormalised log-probabilities
