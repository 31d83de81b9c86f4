# TensorFlow's elementwise operators of several tensors. They broadcast as ONNX's do.

- rule: lower.tf.add
  why: ONNX calls it Add.
  risk: exact
  match: tf.Add(x, y) | tf.AddV2(x, y)
  replace: Add(x, y)

- rule: lower.tf.sub
  why: ONNX calls it Sub.
  risk: exact
  match: tf.Sub(x, y)
  replace: Sub(x, y)

- rule: lower.tf.mul
  why: ONNX calls it Mul.
  risk: exact
  match: tf.Mul(x, y)
  replace: Mul(x, y)

- rule: lower.tf.div
  why: ONNX calls it Div.
  risk: exact
  match: tf.Div(x, y) | tf.RealDiv(x, y)
  replace: Div(x, y)

- rule: lower.tf.pow
  why: ONNX calls it Pow.
  match: tf.Pow(x, y)
  replace: Pow(x, y)

- rule: lower.tf.maximum
  why: ONNX calls it Max.
  risk: exact
  match: tf.Maximum(x, y)
  replace: Max(x, y)

- rule: lower.tf.minimum
  why: ONNX calls it Min.
  risk: exact
  match: tf.Minimum(x, y)
  replace: Min(x, y)

- rule: lower.tf.equal
  why: ONNX calls it Equal.
  risk: exact
  match: tf.Equal(x, y)
  replace: Equal(x, y)

- rule: lower.tf.less
  why: ONNX calls it Less.
  risk: exact
  match: tf.Less(x, y)
  replace: Less(x, y)

- rule: lower.tf.less_equal
  why: ONNX calls it LessOrEqual.
  risk: exact
  match: tf.LessEqual(x, y)
  replace: LessOrEqual(x, y)

- rule: lower.tf.greater
  why: ONNX calls it Greater.
  risk: exact
  match: tf.Greater(x, y)
  replace: Greater(x, y)

- rule: lower.tf.greater_equal
  why: ONNX calls it GreaterOrEqual.
  risk: exact
  match: tf.GreaterEqual(x, y)
  replace: GreaterOrEqual(x, y)

- rule: lower.tf.logical_and
  why: ONNX calls it And.
  risk: exact
  match: tf.LogicalAnd(x, y)
  replace: And(x, y)

- rule: lower.tf.logical_or
  why: ONNX calls it Or.
  risk: exact
  match: tf.LogicalOr(x, y)
  replace: Or(x, y)

- rule: lower.tf.bitwise_and
  why: ONNX calls it BitwiseAnd.
  risk: exact
  match: tf.BitwiseAnd(x, y)
  replace: BitwiseAnd(x, y)

- rule: lower.tf.bitwise_or
  why: ONNX calls it BitwiseOr.
  risk: exact
  match: tf.BitwiseOr(x, y)
  replace: BitwiseOr(x, y)

- rule: lower.tf.bitwise_xor
  why: ONNX calls it BitwiseXor.
  risk: exact
  match: tf.BitwiseXor(x, y)
  replace: BitwiseXor(x, y)

- rule: lower.tf.floor_div
  why: A quotient that is rounded down.
  risk: exact
  match: tf.FloorDiv(x, y)
  replace: floor_divide(x, y)

- rule: lower.tf.floor_mod
  why: A remainder with the sign of the divisor.
  risk: exact
  match: tf.FloorMod(x, y)
  replace: floor_mod(x, y)

- rule: lower.tf.atan2
  why: The arc tangent of the quotient, turned to the right quadrant.
  match: tf.Atan2(x, y)
  replace: arc_tangent_2(x, y)

- rule: lower.tf.truncate_div
  why: Div rounds integers toward zero.
  risk: exact
  match: tf.TruncateDiv(x, y)
  where: is_integer(x)
  replace: Div(x, y)

- rule: lower.tf.truncate_mod
  why: A remainder with the sign of the dividend.
  risk: exact
  match: tf.Mod(x, y) | tf.TruncateMod(x, y)
  replace: Mod(x, y, fmod=1)

- rule: lower.tf.div_no_nan
  why: A quotient that is zero where the divisor is.
  risk: exact
  match: tf.DivNoNan(x, y)
  replace: Where(Equal(y, 0), 0, Div(x, y))

- rule: lower.tf.mul_no_nan
  why: A product that is zero where the second factor is.
  risk: exact
  match: tf.MulNoNan(x, y)
  replace: Where(Equal(y, 0), 0, Mul(x, y))

- rule: lower.tf.xlogy
  why: A value times a logarithm, and zero where the value is.
  match: tf.Xlogy(x, y)
  replace: Where(Equal(x, 0), 0, Mul(x, Log(y)))

- rule: lower.tf.squared_difference
  why: The difference times itself.
  risk: exact
  match: tf.SquaredDifference(x, y)
  let:
    difference: Sub(x, y)
  replace: Mul(difference, difference)

- rule: lower.tf.not_equal
  why: The opposite of Equal.
  risk: exact
  match: tf.NotEqual(x, y)
  replace: Not(Equal(x, y))

- rule: lower.tf.add_n
  why: The sum of several tensors.
  match: tf.AddN(*xs)
  replace: Sum(*xs) if is_float(xs[0]) else add_in_turn(xs)

- function: add_in_turn
  parameters: [xs]
  result: xs[0] if len(xs) == 1 else Add(add_in_turn(xs[:-1]), xs[-1])

- rule: lower.tf.bias_add
  why: An Add along the channels.
  risk: exact
  match: tf.BiasAdd(x, bias, **a) | tf.BiasAddV1(x, bias, **a)
  replace: >-
    Add(x, Reshape(bias, [-1] + [1] * (x.rank - 2)) if tf_is_channels_first(a) else bias)

# Where the ranks are not known, the test gets as many trailing axes as it lacks.
- rule: lower.tf.select
  why: Where, with a test that runs along the leading axes.
  risk: exact
  match: tf.Select(test, x, y)
  let:
    missing: Sub(Shape(Shape(x)), Shape(Shape(test)))
    shape: Concat(Shape(test), ConstantOfShape(missing, value=[1]), axis=0)
  cases:
    - when: is_known([test.rank, x.rank])
      replace: select_rows(test, x, y)
    - replace: select(test if proven(test.rank == 0) else Reshape(test, shape), x, y)

- rule: lower.tf.select_v2
  why: ONNX calls it Where.
  risk: exact
  match: tf.SelectV2(test, x, y)
  replace: select(test, x, y)

- rule: lower.tf.clip_by_value
  why: Clip, or Min and Max where the bounds are tensors.
  risk: exact
  match: tf.ClipByValue(x, low, high)
  replace: Clip(x, low, high) if proven(low.rank + high.rank == 0) else Max(Min(x, high), low)
