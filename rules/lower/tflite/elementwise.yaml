# Operators on each element. Quantised ones first become float ones: see patterns/passes/.

- function: tflite_activation
  parameters: [x, name]
  cases:
    - {when: name == "NONE", result: x}
    - {when: name == "RELU", result: 'Relu(x) if is_float(x) else Max(x, 0)'}
    - {when: name == "RELU6", result: 'Clip(x, 0, 6)'}
    - {when: name == "RELU_N1_TO_1", result: 'Clip(x, -1, 1)'}
    - result: refuse("TFLite's own kernels do not agree on a fused {name}")

- rule: lower.tflite.abs
  why: ONNX calls it Abs.
  risk: exact
  match: tflite.ABS(x)
  replace: Abs(x)

- rule: lower.tflite.ceil
  why: ONNX calls it Ceil.
  risk: exact
  match: tflite.CEIL(x)
  replace: Ceil(x)

- rule: lower.tflite.floor
  why: ONNX calls it Floor.
  risk: exact
  match: tflite.FLOOR(x)
  replace: Floor(x)

- rule: lower.tflite.logical_not
  why: ONNX calls it Not.
  risk: exact
  match: tflite.LOGICAL_NOT(x)
  replace: Not(x)

- rule: lower.tflite.neg
  why: ONNX calls it Neg.
  risk: exact
  match: tflite.NEG(x)
  replace: Neg(x)

- rule: lower.tflite.relu
  why: ONNX calls it Relu.
  risk: exact
  match: tflite.RELU(x)
  replace: Relu(x)

- rule: lower.tflite.round
  why: ONNX calls it Round.
  risk: exact
  match: tflite.ROUND(x)
  replace: Round(x)

- rule: lower.tflite.sign
  why: ONNX calls it Sign.
  risk: exact
  match: tflite.SIGN(x)
  replace: Sign(x)

- rule: lower.tflite.sqrt
  why: ONNX calls it Sqrt.
  risk: exact
  match: tflite.SQRT(x)
  replace: Sqrt(x)

- rule: lower.tflite.cos
  why: ONNX calls it Cos.
  risk: low
  match: tflite.COS(x)
  replace: Cos(x)

- rule: lower.tflite.elu
  why: ONNX calls it Elu.
  risk: low
  match: tflite.ELU(x)
  replace: Elu(x)

- rule: lower.tflite.exp
  why: ONNX calls it Exp.
  risk: low
  match: tflite.EXP(x)
  replace: Exp(x)

- rule: lower.tflite.hard_swish
  why: ONNX calls it HardSwish.
  risk: low
  match: tflite.HARD_SWISH(x)
  replace: HardSwish(x)

- rule: lower.tflite.log
  why: ONNX calls it Log.
  risk: low
  match: tflite.LOG(x)
  replace: Log(x)

- rule: lower.tflite.logistic
  why: ONNX calls it Sigmoid.
  risk: low
  match: tflite.LOGISTIC(x)
  replace: Sigmoid(x)

- rule: lower.tflite.sin
  why: ONNX calls it Sin.
  risk: low
  match: tflite.SIN(x)
  replace: Sin(x)

- rule: lower.tflite.tanh
  why: ONNX calls it Tanh.
  risk: low
  match: tflite.TANH(x)
  replace: Tanh(x)

- rule: lower.tflite.relu6
  why: A clip to [0, 6].
  risk: exact
  match: tflite.RELU6(x)
  replace: Clip(x, 0, 6)

- rule: lower.tflite.relu_n1_to_1
  why: A clip to [-1, 1].
  risk: exact
  match: tflite.RELU_N1_TO_1(x)
  replace: Clip(x, -1, 1)

- rule: lower.tflite.relu_0_to_1
  why: A clip to [0, 1].
  risk: exact
  match: tflite.RELU_0_TO_1(x)
  replace: Clip(x, 0, 1)

- rule: lower.tflite.leaky_relu
  why: ONNX calls it LeakyRelu.
  risk: exact
  match: tflite.LEAKY_RELU(x, alpha=alpha)
  replace: LeakyRelu(x, alpha=alpha)

- rule: lower.tflite.gelu
  why: ONNX calls it Gelu.
  risk: low
  match: tflite.GELU(x, approximate=approximate)
  replace: Gelu(x, approximate="tanh" if approximate else "none")

- rule: lower.tflite.rsqrt
  why: The reciprocal of a square root.
  risk: low
  match: tflite.RSQRT(x)
  replace: Reciprocal(Sqrt(x))

- rule: lower.tflite.square
  why: A product with itself.
  risk: exact
  match: tflite.SQUARE(x)
  replace: Mul(x, x)

- rule: lower.tflite.cast
  why: ONNX calls it Cast. It converts the stored integers of a quantised tensor.
  risk: exact
  match: tflite.CAST(x, **a)
  replace: Cast(x, to=a.out_data_type)

- rule: lower.tflite.fake_quant
  why: Rounding to evenly spaced levels.
  risk: low
  match: tflite.FAKE_QUANT(x, min=low, max=high, num_bits=count, narrow_range=narrow)
  replace: fake_quantize(x, low, high, count, narrow)

- rule: lower.tflite.add
  why: Add, and then the fused activation.
  risk: exact
  match: tflite.ADD(a, b, fused_activation_function=activation)
  replace: tflite_activation(Add(a, b), activation)

- rule: lower.tflite.sub
  why: Sub, and then the fused activation.
  risk: exact
  match: tflite.SUB(a, b, fused_activation_function=activation)
  replace: tflite_activation(Sub(a, b), activation)

- rule: lower.tflite.mul
  why: Mul, and then the fused activation.
  risk: exact
  match: tflite.MUL(a, b, fused_activation_function=activation)
  replace: tflite_activation(Mul(a, b), activation)

- rule: lower.tflite.div
  why: Div, and then the fused activation.
  risk: exact
  match: tflite.DIV(a, b, fused_activation_function=activation)
  replace: tflite_activation(Div(a, b), activation)

- rule: lower.tflite.maximum
  why: ONNX calls it Max.
  risk: exact
  match: tflite.MAXIMUM(a, b)
  replace: Max(a, b)

- rule: lower.tflite.minimum
  why: ONNX calls it Min.
  risk: exact
  match: tflite.MINIMUM(a, b)
  replace: Min(a, b)

- rule: lower.tflite.equal
  why: ONNX calls it Equal.
  risk: exact
  match: tflite.EQUAL(a, b)
  replace: Equal(a, b)

- rule: lower.tflite.less
  why: ONNX calls it Less.
  risk: exact
  match: tflite.LESS(a, b)
  replace: Less(a, b)

- rule: lower.tflite.less_equal
  why: ONNX calls it LessOrEqual.
  risk: exact
  match: tflite.LESS_EQUAL(a, b)
  replace: LessOrEqual(a, b)

- rule: lower.tflite.greater
  why: ONNX calls it Greater.
  risk: exact
  match: tflite.GREATER(a, b)
  replace: Greater(a, b)

- rule: lower.tflite.greater_equal
  why: ONNX calls it GreaterOrEqual.
  risk: exact
  match: tflite.GREATER_EQUAL(a, b)
  replace: GreaterOrEqual(a, b)

- rule: lower.tflite.logical_and
  why: ONNX calls it And.
  risk: exact
  match: tflite.LOGICAL_AND(a, b)
  replace: And(a, b)

- rule: lower.tflite.logical_or
  why: ONNX calls it Or.
  risk: exact
  match: tflite.LOGICAL_OR(a, b)
  replace: Or(a, b)

- rule: lower.tflite.bitwise_xor
  why: ONNX calls it BitwiseXor.
  risk: exact
  match: tflite.BITWISE_XOR(a, b)
  replace: BitwiseXor(a, b)

- rule: lower.tflite.pow
  why: ONNX calls it Pow.
  risk: low
  match: tflite.POW(a, b)
  replace: Pow(a, b)

- rule: lower.tflite.prelu
  why: ONNX calls it PRelu.
  risk: exact
  match: tflite.PRELU(x, slope)
  replace: PRelu(x, slope)

- rule: lower.tflite.not_equal
  why: The opposite of Equal.
  risk: exact
  match: tflite.NOT_EQUAL(a, b)
  replace: Not(Equal(a, b))

- rule: lower.tflite.floor_div
  why: A division that rounds down.
  risk: exact
  match: tflite.FLOOR_DIV(a, b)
  replace: floor_divide(a, b)

- rule: lower.tflite.floor_mod
  why: A remainder with the sign of the divisor.
  risk: exact
  match: tflite.FLOOR_MOD(a, b)
  replace: floor_mod(a, b)

- rule: lower.tflite.atan2
  why: An arc tangent, turned into the right quadrant.
  risk: low
  match: tflite.ATAN2(y, x)
  replace: arc_tangent_2(y, x)

- rule: lower.tflite.squared_difference
  why: A difference times itself.
  risk: exact
  match: tflite.SQUARED_DIFFERENCE(a, b)
  let:
    difference: Sub(a, b)
  replace: Mul(difference, difference)

- rule: lower.tflite.add_n
  why: A sum of several tensors. ONNX's Sum takes no integers.
  risk: low
  match: tflite.ADD_N(*terms)
  replace: >-
    Sum(*terms) if is_float(terms[0])
    else ReduceSum(Concat(*[Unsqueeze(term, [0]) for term in terms], axis=0), [0], keepdims=0)

- rule: lower.tflite.select
  why: A choice for each element, or for each row.
  risk: exact
  match: tflite.SELECT(test, a, b)
  replace: select_rows(test, a, b)

- rule: lower.tflite.select_v2
  why: A choice for each element.
  risk: exact
  match: tflite.SELECT_V2(test, a, b)
  replace: select(test, a, b)
