# TensorFlow's elementwise operators of one tensor.

- rule: lower.tf.abs
  why: ONNX calls it Abs.
  risk: exact
  match: tf.Abs(x)
  replace: Abs(x)

- rule: lower.tf.neg
  why: ONNX calls it Neg.
  risk: exact
  match: tf.Neg(x)
  replace: Neg(x)

- rule: lower.tf.exp
  why: ONNX calls it Exp.
  match: tf.Exp(x)
  replace: Exp(x)

- rule: lower.tf.log
  why: ONNX calls it Log.
  match: tf.Log(x)
  replace: Log(x)

- rule: lower.tf.sqrt
  why: ONNX calls it Sqrt.
  risk: exact
  match: tf.Sqrt(x)
  replace: Sqrt(x)

- rule: lower.tf.reciprocal
  why: ONNX calls it Reciprocal.
  risk: exact
  match: tf.Reciprocal(x) | tf.Inv(x)
  replace: Reciprocal(x)

- rule: lower.tf.floor
  why: ONNX calls it Floor.
  risk: exact
  match: tf.Floor(x)
  replace: Floor(x)

- rule: lower.tf.ceil
  why: ONNX calls it Ceil.
  risk: exact
  match: tf.Ceil(x)
  replace: Ceil(x)

- rule: lower.tf.sign
  why: ONNX calls it Sign.
  risk: exact
  match: tf.Sign(x)
  replace: Sign(x)

- rule: lower.tf.sin
  why: ONNX calls it Sin.
  match: tf.Sin(x)
  replace: Sin(x)

- rule: lower.tf.cos
  why: ONNX calls it Cos.
  match: tf.Cos(x)
  replace: Cos(x)

- rule: lower.tf.tan
  why: ONNX calls it Tan.
  match: tf.Tan(x)
  replace: Tan(x)

- rule: lower.tf.asin
  why: ONNX calls it Asin.
  match: tf.Asin(x)
  replace: Asin(x)

- rule: lower.tf.acos
  why: ONNX calls it Acos.
  match: tf.Acos(x)
  replace: Acos(x)

- rule: lower.tf.atan
  why: ONNX calls it Atan.
  match: tf.Atan(x)
  replace: Atan(x)

- rule: lower.tf.sinh
  why: ONNX calls it Sinh.
  match: tf.Sinh(x)
  replace: Sinh(x)

- rule: lower.tf.cosh
  why: ONNX calls it Cosh.
  match: tf.Cosh(x)
  replace: Cosh(x)

- rule: lower.tf.tanh
  why: ONNX calls it Tanh.
  match: tf.Tanh(x)
  replace: Tanh(x)

- rule: lower.tf.asinh
  why: ONNX calls it Asinh.
  match: tf.Asinh(x)
  replace: Asinh(x)

- rule: lower.tf.acosh
  why: ONNX calls it Acosh.
  match: tf.Acosh(x)
  replace: Acosh(x)

- rule: lower.tf.atanh
  why: ONNX calls it Atanh.
  match: tf.Atanh(x)
  replace: Atanh(x)

- rule: lower.tf.erf
  why: ONNX calls it Erf.
  match: tf.Erf(x)
  replace: Erf(x)

- rule: lower.tf.sigmoid
  why: ONNX calls it Sigmoid.
  match: tf.Sigmoid(x)
  replace: Sigmoid(x)

- rule: lower.tf.relu
  why: ONNX calls it Relu.
  risk: exact
  match: tf.Relu(x)
  replace: Relu(x)

- rule: lower.tf.elu
  why: ONNX calls it Elu.
  match: tf.Elu(x)
  replace: Elu(x)

- rule: lower.tf.selu
  why: ONNX calls it Selu.
  match: tf.Selu(x)
  replace: Selu(x)

- rule: lower.tf.softplus
  why: ONNX calls it Softplus.
  match: tf.Softplus(x)
  replace: Softplus(x)

- rule: lower.tf.softsign
  why: ONNX calls it Softsign.
  match: tf.Softsign(x)
  replace: Softsign(x)

- rule: lower.tf.is_nan
  why: ONNX calls it IsNaN.
  risk: exact
  match: tf.IsNan(x)
  replace: IsNaN(x)

- rule: lower.tf.is_inf
  why: ONNX calls it IsInf.
  risk: exact
  match: tf.IsInf(x)
  replace: IsInf(x)

- rule: lower.tf.logical_not
  why: ONNX calls it Not.
  risk: exact
  match: tf.LogicalNot(x)
  replace: Not(x)

- rule: lower.tf.invert
  why: ONNX calls it BitwiseNot.
  risk: exact
  match: tf.Invert(x)
  replace: BitwiseNot(x)

- rule: lower.tf.round
  why: Both round a half to the even neighbour.
  risk: exact
  match: tf.Round(x) | tf.Rint(x)
  replace: Round(x) if is_float(x) else Identity(x)

- rule: lower.tf.square
  why: A value times itself.
  risk: exact
  match: tf.Square(x)
  replace: Mul(x, x)

- rule: lower.tf.rsqrt
  why: The reciprocal of the square root.
  match: tf.Rsqrt(x)
  replace: Reciprocal(Sqrt(x))

- rule: lower.tf.log1p
  why: Log of 1 + x, times a quotient that undoes the rounding of that sum.
  match: tf.Log1p(x)
  let:
    shifted: Add(x, 1)
    kept: Sub(shifted, 1)
    plain: Log(shifted)
  replace: Where(Equal(kept, x), plain, Where(Equal(kept, 0), x, Mul(plain, Div(x, kept))))

- rule: lower.tf.expm1
  why: A product that equals Exp(x) - 1, and keeps its digits near zero.
  match: tf.Expm1(x)
  replace: Mul(Tanh(Mul(x, 0.5)), Add(Exp(x), 1))

- rule: lower.tf.erfc
  why: One less the error function, which is odd.
  match: tf.Erfc(Mul(Neg(x), scale)) | tf.Erfc(x)
  replace: Sub(1, Erf(x)) if scale == none else Add(1, Erf(Mul(x, scale)))

- rule: lower.tf.relu6
  why: A Clip to the range from 0 to 6.
  risk: exact
  match: tf.Relu6(x)
  replace: Clip(x, 0, 6)

- rule: lower.tf.leaky_relu
  why: LeakyRelu, with TensorFlow's default slope.
  risk: exact
  match: tf.LeakyRelu(x, **a)
  replace: LeakyRelu(x, alpha=default(a.alpha, 0.2))

- rule: lower.tf.is_finite
  why: Neither NaN nor infinite.
  risk: exact
  match: tf.IsFinite(x)
  replace: Not(Or(IsNaN(x), IsInf(x)))

- rule: lower.tf.cast
  why: ONNX calls it Cast.
  risk: exact
  match: tf.Cast(x, **a)
  cases:
    - when: a.Truncate and is_float(a.DstT) and bits(a.DstT) < bits(a.SrcT)
      replace: refuse("it cuts digits off where Cast rounds")
    - replace: Cast(x, to=a.DstT)

- rule: lower.tf.identity
  why: It passes a value on. A variable is its stored value, and an input takes its default.
  risk: exact
  match: >-
    tf.Identity(x) | tf.StopGradient(x) | tf.PreventGradient(x) | tf.Snapshot(x)
    | tf.CheckNumerics(x) | tf.EnsureShape(x) | tf.ReadVariableOp(x) | tf.PlaceholderWithDefault(x)
  replace: Identity(x)

- rule: lower.tf.identity_n
  why: An Identity for each value.
  risk: exact
  match: tf.IdentityN(*xs)
  replace: "[Identity(x) for x in xs]"

- rule: lower.tf.dequantize
  why: Bytes scaled to their range. MIN_FIRST moves the range so that zero is a level.
  match: tf.Dequantize(x, low, high, **a)
  let:
    mode: default(a.mode, "MIN_COMBINED")
    step: (scalar(high) - scalar(low)) / 255
    bottom: round(scalar(low) / step) * step if mode == "MIN_FIRST" and step > 0 else scalar(low)
  where: x.dtype == uint8 and mode != "SCALED" and default(a.dtype, float32) == float32
  replace: Add(Mul(Cast(x, to=float32), step), bottom)

- rule: lower.tf.fake_quant_args
  why: Rounds to the levels of a range that is moved so that zero is one of them.
  match: tf.FakeQuantWithMinMaxArgs(x, **a)
  replace: >-
    fake_quantize(x, default(a.min, -6.0), default(a.max, 6.0), default(a.num_bits, 8),
                  default(a.narrow_range, 0))

- rule: lower.tf.fake_quant_vars
  why: Rounds to the levels of a range that tensors give. An empty range gives zero.
  match: >-
    tf.FakeQuantWithMinMaxVars(x, low, high, **a)
    | tf.FakeQuantWithMinMaxVarsPerChannel(x, low, high, **a)
  let:
    steps: 2 ** default(a.num_bits, 8) - 1 - default(a.narrow_range, 0)
    step: fold(Div(Sub(high, low), steps))
    divisor: fold(Where(Equal(step, 0), 1, step))
    zero: fold(Clip(Floor(Add(Div(Neg(low), divisor), 0.5)), 0, steps))
    bottom: fold(Mul(Neg(zero), step))
    clipped: Min(Max(x, bottom), fold(Mul(Sub(steps, zero), step)))
  replace: Add(Mul(Floor(Add(Div(Sub(clipped, bottom), divisor), 0.5)), step), bottom)
