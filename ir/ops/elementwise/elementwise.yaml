# Operators that compute each element from the elements at the same place. Inputs broadcast.
defaults:
  category: elementwise
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-5, fp16: max_rel_error <= 2e-3}
  backend:
    cpu: {memory_layout: any}
    gpu: {memory_layout: any}
    npu: {memory_layout: any, precision: {input: fp16}}
  fusion: high
---
operator:
  name: onnx.Abs
  versions: [1, 6, 13]
  types:
    T: [floats, integers since 6, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the magnitude of x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Neg
  versions: [1, 6, 13]
  types:
    T: [floats, signed since 6, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: -x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Sign
  versions: [9, 13]
  types:
    T: [numbers, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: -1, 0 or 1, by the sign of x
  cost: {flops: size(output)}
---
operator:
  name: onnx.Ceil
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the least whole number not below x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Floor
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the greatest whole number not above x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Round
  versions: [11, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: the nearest whole number, and the even one on a tie
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Reciprocal
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: 1 / x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Sqrt
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the square root of x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Exp
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: e to the power x
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Log
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the natural logarithm of x
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Erf
  versions: [9, 13]
  types:
    T: [floats, integers until 13, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: the error function of x
  cost: {flops: 12 * size(output)}
---
operator:
  name: onnx.Sin
  versions: [7, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: sin(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Cos
  versions: [7, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: cos(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Tan
  versions: [7, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: tan(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Asin
  versions: [7, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: arcsin(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Acos
  versions: [7, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: arccos(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Atan
  versions: [7, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: arctan(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Sinh
  versions: [9, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: sinh(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Cosh
  versions: [9, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: cosh(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Tanh
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: tanh(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Asinh
  versions: [9, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: arsinh(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Acosh
  versions: [9, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: arcosh(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.Atanh
  versions: [9, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: artanh(x)
  cost: {flops: 8 * size(output)}
---
operator:
  name: onnx.IsNaN
  versions: [9, 13, 20]
  types:
    T1: [floats, bfloat16 since 13, float8s since 20]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: bool}
  semantic:
    formula: whether x is NaN
  cost: {flops: size(Y)}
---
operator:
  name: onnx.IsInf
  versions: [10, 20]
  types:
    T1: [float32, float64, float8s since 20, bfloat16 since 20, float16 since 20]
  inputs:
    - {name: X, dtype: T1}
  outputs:
    - {name: Y, dtype: bool}
  attributes:
    - {name: detect_negative, type: bool, default: true}
    - {name: detect_positive, type: bool, default: true}
  semantic:
    formula: whether x is an infinity of one of the chosen signs
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Not
  versions: [1]
  inputs:
    - {name: X, dtype: bool}
  outputs:
    - {name: Y, dtype: bool}
  semantic:
    formula: not x
  cost: {flops: size(Y)}
---
operator:
  name: onnx.BitwiseNot
  versions: [18]
  types:
    T: [integers]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: x with every bit inverted
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Relu
  versions: [1, 6, 13, 14]
  types:
    T: [floats, bfloat16 since 13, signed since 14]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: max(x, 0)
  cost: {flops: size(Y)}
---
operator:
  name: onnx.LeakyRelu
  versions: [1, 6, 16]
  types:
    T: [floats, bfloat16 since 16]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 0.01}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: x where x >= 0, else alpha * x
  cost: {flops: 2 * size(Y)}
---
operator:
  name: onnx.PRelu
  versions: [1, 6, 7, 9, 16]
  types:
    T: [floats, wide_integers since 9, bfloat16 since 16]
  inputs:
    - {name: X, dtype: T}
    - {name: slope, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: x where x >= 0, else slope * x; the slope broadcasts to x
  cost: {flops: 2 * size(Y)}
---
operator:
  name: onnx.ThresholdedRelu
  versions: [1, 10, 22] # experimental before 10
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 1.0}
  semantic:
    formula: x where x > alpha, else 0
  cost: {flops: size(Y)}
---
operator:
  name: onnx.Elu
  versions: [1, 6, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 1.0}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: x where x >= 0, else alpha * (exp(x) - 1)
  cost: {flops: 10 * size(Y)}
---
operator:
  name: onnx.Selu
  versions: [1, 6, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 1.6732, until: 6}
    - {name: alpha, type: float, default: 1.6732632, since: 6}
    - {name: gamma, type: float, default: 1.0507, until: 6}
    - {name: gamma, type: float, default: 1.050701, since: 6}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: gamma * x where x > 0, else gamma * alpha * (exp(x) - 1)
  cost: {flops: 10 * size(Y)}
---
operator:
  name: onnx.Celu
  versions: [12]
  inputs:
    - {name: X, dtype: float32}
  outputs:
    - {name: Y, dtype: float32}
  attributes:
    - {name: alpha, type: float, default: 1.0, validator: value != 0}
  semantic:
    formula: max(0, x) + min(0, alpha * (exp(x / alpha) - 1))
  cost: {flops: 12 * size(Y)}
---
operator:
  name: onnx.Gelu
  versions: [20]
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: approximate, type: enum, values: [none, tanh], default: none}
  semantic:
    formula: x * (1 + erf(x / sqrt(2))) / 2, or its approximation by tanh
  cost: {flops: 16 * size(Y)}
---
operator:
  name: onnx.Sigmoid
  versions: [1, 6, 13]
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: 1 / (1 + exp(-x))
  cost: {flops: 10 * size(Y)}
---
operator:
  name: onnx.HardSigmoid
  versions: [1, 6, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 0.2}
    - {name: beta, type: float, default: 0.5}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: alpha * x + beta, limited to [0, 1]
  cost: {flops: 4 * size(Y)}
---
operator:
  name: onnx.HardSwish
  versions: [14, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: x times (x / 6 + 1 / 2 limited to [0, 1])
  cost: {flops: 5 * size(Y)}
---
operator:
  name: onnx.Swish
  versions: [24]
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: alpha, type: float, default: 1.0}
  semantic:
    formula: x * sigmoid(alpha * x)
  cost: {flops: 12 * size(Y)}
---
operator:
  name: onnx.Mish
  versions: [18, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: x * tanh(ln(1 + exp(x)))
  cost: {flops: 24 * size(Y)}
---
operator:
  name: onnx.Softplus
  versions: [1, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T}
  outputs:
    - {name: Y, dtype: T}
  semantic:
    formula: ln(1 + exp(x))
  cost: {flops: 16 * size(Y)}
---
operator:
  name: onnx.Softsign
  versions: [1, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: x / (1 + abs(x))
  cost: {flops: 3 * size(output)}
---
operator:
  name: onnx.Shrink
  versions: [9]
  types:
    T: [numbers]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: bias, type: float, default: 0.0}
    - {name: lambd, type: float, default: 0.5}
  semantic:
    formula: x + bias where x < -lambd, x - bias where x > lambd, else 0
  cost: {flops: 3 * size(output)}
---
operator:
  name: onnx.Clip
  versions: [1, 6, 11, 12, 13]
  types:
    T: [floats, integers since 12, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
    - {name: min, dtype: T, optional: true, since: 11}
    - {name: max, dtype: T, optional: true, since: 11}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: max, type: float, until: 6, becomes: max}
    - {name: max, type: float, default: 3.4028235e+38, since: 6, until: 11, becomes: max}
    - {name: min, type: float, until: 6, becomes: min}
    - {name: min, type: float, default: -3.4028235e+38, since: 6, until: 11, becomes: min}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: min(max, max(x, min)); an absent limit does not apply
  cost: {flops: 2 * size(output)}
---
operator:
  name: onnx.Add
  versions: [1, 6, 7, 13, 14]
  commutative: true
  types:
    T: [floats, wide_integers since 6, bfloat16 since 13, bytes since 14, int16 since 14,
        uint16 since 14]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: A + B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Sub
  versions: [1, 6, 7, 13, 14]
  types:
    T: [floats, wide_integers since 6, bfloat16 since 13, bytes since 14, int16 since 14,
        uint16 since 14]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: A - B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Mul
  versions: [1, 6, 7, 13, 14]
  commutative: true
  types:
    T: [floats, wide_integers since 6, bfloat16 since 13, bytes since 14, int16 since 14,
        uint16 since 14]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: A * B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Div
  versions: [1, 6, 7, 13, 14]
  types:
    T: [floats, wide_integers since 6, bfloat16 since 13, bytes since 14, int16 since 14,
        uint16 since 14]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: A / B; a quotient of integers is rounded toward zero
  cost: {flops: size(C)}
---
operator:
  name: onnx.Mod
  versions: [10, 13]
  types:
    T: [numbers, bfloat16 since 13]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  attributes:
    - {name: fmod, type: bool, default: false}
  semantic:
    formula: the remainder of A / B, with the sign of B, or of A under fmod
  cost: {flops: size(C)}
---
operator:
  name: onnx.Pow
  versions: [1, 7, 12, 13, 15]
  types:
    T: [floats, indices since 12, bfloat16 since 13]
    T1: [numbers, bfloat16 since 15]
  inputs:
    - {name: X, dtype: T}
    - {name: Y, dtype: T, until: 12}
    - {name: Y, dtype: T1, since: 12}
  outputs:
    - {name: Z, dtype: T}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: X to the power Y
  cost: {flops: 16 * size(Z)}
---
operator:
  name: onnx.Max
  versions: [1, 6, 8, 12, 13]
  commutative: true
  types:
    T: [floats, integers since 12, bfloat16 since 13]
  inputs:
    - {name: data_0, dtype: T, variadic: true}
  outputs:
    - {name: max, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the greatest of the inputs
  cost: {flops: size(max)}
---
operator:
  name: onnx.Min
  versions: [1, 6, 8, 12, 13]
  commutative: true
  types:
    T: [floats, integers since 12, bfloat16 since 13]
  inputs:
    - {name: data_0, dtype: T, variadic: true}
  outputs:
    - {name: min, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the least of the inputs
  cost: {flops: size(min)}
---
operator:
  name: onnx.Sum
  versions: [1, 6, 8, 13]
  commutative: true
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: data_0, dtype: T, variadic: true}
  outputs:
    - {name: sum, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the sum of the inputs
  cost: {flops: size(sum)}
---
operator:
  name: onnx.Mean
  versions: [1, 6, 8, 13]
  commutative: true
  types:
    T: [floats, bfloat16 since 13]
  inputs:
    - {name: data_0, dtype: T, variadic: true}
  outputs:
    - {name: mean, dtype: T}
  attributes:
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: the mean of the inputs
  cost: {flops: size(mean)}
---
operator:
  name: onnx.Equal
  versions: [1, 7, 11, 13, 19]
  commutative: true
  types:
    T: [indices, bool, unsigned since 11, floats since 11, int16 since 11, int8 since 11,
        bfloat16 since 13, string since 19]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: bool}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: A == B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Less
  versions: [1, 7, 9, 13]
  types:
    T: [floats, integers since 9, bfloat16 since 13]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: bool}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: A < B
  cost: {flops: size(C)}
---
operator:
  name: onnx.LessOrEqual
  versions: [12, 16]
  types:
    T: [numbers, bfloat16 since 16]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: bool}
  semantic:
    formula: A <= B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Greater
  versions: [1, 7, 9, 13]
  types:
    T: [floats, integers since 9, bfloat16 since 13]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: bool}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: A > B
  cost: {flops: size(C)}
---
operator:
  name: onnx.GreaterOrEqual
  versions: [12, 16]
  types:
    T: [numbers, bfloat16 since 16]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: bool}
  semantic:
    formula: A >= B
  cost: {flops: size(C)}
---
operator:
  name: onnx.And
  versions: [1, 7]
  commutative: true
  inputs:
    - {name: A, dtype: bool}
    - {name: B, dtype: bool}
  outputs:
    - {name: C, dtype: bool}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: A and B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Or
  versions: [1, 7]
  commutative: true
  inputs:
    - {name: A, dtype: bool}
    - {name: B, dtype: bool}
  outputs:
    - {name: C, dtype: bool}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: A or B
  cost: {flops: size(C)}
---
operator:
  name: onnx.Xor
  versions: [1, 7]
  commutative: true
  inputs:
    - {name: A, dtype: bool}
    - {name: B, dtype: bool}
  outputs:
    - {name: C, dtype: bool}
  attributes:
    - {name: axis, type: int, until: 7}
    - {name: broadcast, type: bool, default: false, until: 7}
  semantic:
    formula: whether exactly one of A and B holds
  cost: {flops: size(C)}
---
operator:
  name: onnx.BitwiseAnd
  versions: [18]
  commutative: true
  types:
    T: [integers]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  semantic:
    formula: the bits set in both A and B
  cost: {flops: size(C)}
---
operator:
  name: onnx.BitwiseOr
  versions: [18]
  commutative: true
  types:
    T: [integers]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  semantic:
    formula: the bits set in A or in B
  cost: {flops: size(C)}
---
operator:
  name: onnx.BitwiseXor
  versions: [18]
  commutative: true
  types:
    T: [integers]
  inputs:
    - {name: A, dtype: T}
    - {name: B, dtype: T}
  outputs:
    - {name: C, dtype: T}
  semantic:
    formula: the bits set in exactly one of A and B
  cost: {flops: size(C)}
---
operator:
  name: onnx.BitShift
  versions: [11]
  types:
    T: [unsigned]
  inputs:
    - {name: X, dtype: T}
    - {name: Y, dtype: T}
  outputs:
    - {name: Z, dtype: T}
  attributes:
    - {name: direction, type: enum, values: [LEFT, RIGHT], required: true}
  semantic:
    formula: X shifted by Y bits
  cost: {flops: size(Z)}
---
operator:
  name: onnx.Where
  versions: [9, 16]
  types:
    T: [basic, bfloat16 since 16]
  inputs:
    - {name: condition, dtype: bool}
    - {name: X, dtype: T}
    - {name: Y, dtype: T}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: X where the condition holds, else Y
  cost: {flops: size(output)}
---
operator:
  name: onnx.Cast
  versions: [1, 6, 9, 13, 19, 21, 23, 24, 25]
  types:
    T1: [numbers, bool, string since 9, narrow]
    T2: [numbers, bool, string since 9, narrow]
  inputs:
    - {name: input, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: round_mode, type: enum, values: [up, down, nearest], default: up, since: 24}
    - {name: saturate, type: bool, default: true, since: 19}
    - {name: to, type: string, required: true, until: 6}
    - {name: to, type: int, required: true, since: 6, types_output: true}
  semantic:
    formula: each element converted to the type `to`
  cost: {flops: size(output)}
---
operator:
  name: onnx.CastLike
  versions: [15, 19, 21, 23, 24, 25]
  types:
    T1: [numbers, bool, string, narrow]
    T2: [numbers, bool, string, narrow]
  inputs:
    - {name: input, dtype: T1}
    - {name: target_type, dtype: T2}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: round_mode, type: enum, values: [up, down, nearest], default: up, since: 24}
    - {name: saturate, type: bool, default: true, since: 19}
  semantic:
    formula: each element converted to the type of the second input
  cost: {flops: size(output)}
---
operator:
  name: onnx.BitCast
  versions: [26]
  types:
    T1: [numbers, complex, bool, narrow]
    T2: [numbers, complex, bool, narrow]
  inputs:
    - {name: input, dtype: T1}
  outputs:
    - {name: output, dtype: T2}
  attributes:
    - {name: to, type: int, required: true, types_output: true}
  semantic:
    formula: the same bits, read as another type of equal width
---
operator:
  name: onnx.Dropout
  versions: [1, 6, 7, 10, 12, 13, 22]
  random: training_mode
  types:
    T: [floats, bfloat16 since 13, float8s since 22]
    T1: [floats, float8s since 22, bfloat16 since 22]
  inputs:
    - {name: data, dtype: T}
    - {name: ratio, dtype: T1, optional: true, since: 12}
    - {name: training_mode, dtype: bool, optional: true, since: 12}
  outputs:
    - {name: output, dtype: T}
    - {name: mask, dtype: T, optional: true, until: 10}
    - {name: mask, dtype: bool, optional: true, since: 10}
  attributes:
    - {name: seed, type: int, since: 12}
    - {name: ratio, type: float, default: 0.5, until: 12, becomes: ratio}
    - {name: is_test, type: bool, default: false, until: 7}
    - {name: consumed_inputs, type: ints, until: 6, ignored: true}
  semantic:
    formula: x itself; in training, x / (1 - ratio) with a random share `ratio` set to 0
  cost: {flops: size(output)}
