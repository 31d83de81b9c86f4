# Optimiser steps: the domain ai.onnx.preview.training.
defaults:
  category: training
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-5}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: ai.onnx.preview.training.Adagrad
  versions: [1]
  types:
    T1: [float32, float64]
    T3: [float32, float64]
  inputs:
    - {name: R, dtype: T1}
    - {name: T, dtype: int64}
    - {name: inputs, dtype: T3, variadic: mixed}
  outputs:
    - {name: outputs, dtype: T3, variadic: mixed}
  attributes:
    - {name: decay_factor, type: float, default: 0.0}
    - {name: epsilon, type: float, default: 1.0e-06, validator: value >= 0}
    - {name: norm_coefficient, type: float, default: 0.0}
  semantic:
    formula: one step of gradient descent, scaled by the accumulated squared gradients
---
operator:
  name: ai.onnx.preview.training.Adam
  versions: [1]
  types:
    T1: [float32, float64]
    T3: [float32, float64]
  inputs:
    - {name: R, dtype: T1}
    - {name: T, dtype: int64}
    - {name: inputs, dtype: T3, variadic: mixed}
  outputs:
    - {name: outputs, dtype: T3, variadic: mixed}
  attributes:
    - {name: alpha, type: float, default: 0.9}
    - {name: beta, type: float, default: 0.999}
    - {name: epsilon, type: float, default: 1.0e-06, validator: value >= 0}
    - {name: norm_coefficient, type: float, default: 0.0}
    - {name: norm_coefficient_post, type: float, default: 0.0}
  semantic:
    formula: one step of gradient descent, by running means of the gradient and its square
---
operator:
  name: ai.onnx.preview.training.Momentum
  versions: [1]
  types:
    T1: [float32, float64]
    T3: [float32, float64]
  inputs:
    - {name: R, dtype: T1}
    - {name: T, dtype: int64}
    - {name: inputs, dtype: T3, variadic: mixed}
  outputs:
    - {name: outputs, dtype: T3, variadic: mixed}
  attributes:
    - {name: alpha, type: float, required: true}
    - {name: beta, type: float, required: true}
    - {name: mode, type: enum, values: [standard, nesterov], required: true}
    - {name: norm_coefficient, type: float, required: true}
  semantic:
    formula: one step of gradient descent with momentum
---
operator:
  name: ai.onnx.preview.training.Gradient
  versions: [1]
  types:
    T1: [basic]
    T2: [floats]
  inputs:
    - {name: Inputs, dtype: T1, variadic: mixed}
  outputs:
    - {name: Outputs, dtype: T2, variadic: mixed}
  attributes:
    - {name: xs, type: strings, required: true}
    - {name: y, type: string, required: true}
    - {name: zs, type: strings}
  semantic:
    formula: the derivatives of one value of the graph by others
