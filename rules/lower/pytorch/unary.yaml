# Functions of one tensor.

# A function of real numbers takes integers as float32.
- function: torch_real
  parameters: [x]
  result: x if is_float(x) else cast_to(x, float32)

- rule: lower.pytorch.abs
  why: ONNX calls it Abs.
  risk: exact
  match: aten.abs(x)
  replace: Abs(x)

- rule: lower.pytorch.neg
  why: ONNX calls it Neg.
  risk: exact
  match: aten.neg(x) | python.neg(x)
  replace: Neg(x)

- rule: lower.pytorch.sign
  why: Sign, which PyTorch makes 0 for NaN.
  risk: exact
  match: aten.sign(x)
  replace: Where(IsNaN(x), 0, Sign(x)) if is_float(x) else Sign(x)

- rule: lower.pytorch.floor
  why: Floor, which leaves an integer as it is.
  risk: exact
  match: aten.floor(x)
  replace: Floor(x) if is_float(x) else x

- rule: lower.pytorch.ceil
  why: Ceil, which leaves an integer as it is.
  risk: exact
  match: aten.ceil(x)
  replace: Ceil(x) if is_float(x) else x

- rule: lower.pytorch.round
  why: Round, which leaves an integer as it is.
  risk: exact
  match: aten.round(x, **a)
  where: a.decimals == none
  replace: Round(x) if is_float(x) else x

- rule: lower.pytorch.trunc
  why: Rounding towards zero.
  risk: exact
  match: aten.trunc(x)
  replace: torch_truncate(x)

- rule: lower.pytorch.frac
  why: What rounding towards zero leaves over.
  risk: exact
  match: aten.frac(x)
  replace: Sub(x, torch_truncate(x))

- rule: lower.pytorch.square
  why: A product with itself.
  risk: exact
  match: aten.square(x)
  replace: Mul(x, x)

- rule: lower.pytorch.rsqrt
  why: The reciprocal of Sqrt.
  risk: exact
  match: aten.rsqrt(x)
  replace: Reciprocal(Sqrt(torch_real(x)))

- rule: lower.pytorch.exp2
  why: A power of two.
  risk: low
  match: aten.exp2(x)
  replace: Pow(constant(2, result), torch_real(x))

- rule: lower.pytorch.expm1
  why: exp(x) - 1, in a form that keeps its precision near zero.
  risk: low
  match: aten.expm1(given)
  let:
    x: torch_real(given)
  replace: Mul(Tanh(Mul(x, 0.5)), Add(Exp(x), 1))

- rule: lower.pytorch.log2
  why: Log, to another base.
  risk: low
  match: aten.log2(x)
  replace: Div(Log(torch_real(x)), log(2))

- rule: lower.pytorch.log10
  why: Log, to another base.
  risk: low
  match: aten.log10(x)
  replace: Div(Log(torch_real(x)), log(10))

- rule: lower.pytorch.log1p
  why: log(1 + x), corrected for what the sum rounded away.
  risk: low
  match: aten.log1p(given)
  let:
    x: torch_real(given)
    total: Add(x, 1)
    correction: Where(Equal(total, x), 1, Div(x, Sub(total, 1)))
  replace: Where(Equal(total, 1), x, Mul(Log(total), correction))

- rule: lower.pytorch.erfc
  why: The complement of Erf.
  risk: low
  match: aten.erfc(x)
  replace: Sub(1, Erf(torch_real(x)))

- rule: lower.pytorch.isnan
  why: ONNX calls it IsNaN.
  risk: exact
  match: aten.isnan(x)
  replace: IsNaN(torch_real(x))

- rule: lower.pytorch.isinf
  why: ONNX calls it IsInf.
  risk: exact
  match: aten.isinf(x)
  replace: IsInf(torch_real(x))

- rule: lower.pytorch.isfinite
  why: A magnitude below infinity.
  risk: exact
  match: aten.isfinite(x)
  replace: Less(Abs(torch_real(x)), inf)

- rule: lower.pytorch.nan_to_num
  why: Numbers in place of NaN and of each infinity.
  risk: exact
  match: aten.nan_to_num(x, **a)
  let:
    below: Where(Equal(x, -inf), default(a.neginf, lowest(x)), x)
    above: Where(Equal(x, inf), default(a.posinf, highest(x)), below)
  replace: Where(IsNaN(x), default(a.nan, 0), above) if is_float(x) else x

- rule: lower.pytorch.sqrt
  why: ONNX calls it Sqrt.
  risk: exact
  match: aten.sqrt(x)
  replace: Sqrt(torch_real(x))

- rule: lower.pytorch.reciprocal
  why: ONNX calls it Reciprocal.
  risk: exact
  match: aten.reciprocal(x)
  replace: Reciprocal(torch_real(x))

- rule: lower.pytorch.exp
  why: ONNX calls it Exp.
  risk: exact
  match: aten.exp(x)
  replace: Exp(torch_real(x))

- rule: lower.pytorch.log
  why: ONNX calls it Log.
  risk: exact
  match: aten.log(x)
  replace: Log(torch_real(x))

- rule: lower.pytorch.erf
  why: ONNX calls it Erf.
  risk: exact
  match: aten.erf(x)
  replace: Erf(torch_real(x))

- rule: lower.pytorch.sin
  why: ONNX calls it Sin.
  risk: exact
  match: aten.sin(x)
  replace: Sin(torch_real(x))

- rule: lower.pytorch.cos
  why: ONNX calls it Cos.
  risk: exact
  match: aten.cos(x)
  replace: Cos(torch_real(x))

- rule: lower.pytorch.tan
  why: ONNX calls it Tan.
  risk: exact
  match: aten.tan(x)
  replace: Tan(torch_real(x))

- rule: lower.pytorch.asin
  why: ONNX calls it Asin.
  risk: exact
  match: aten.asin(x)
  replace: Asin(torch_real(x))

- rule: lower.pytorch.acos
  why: ONNX calls it Acos.
  risk: exact
  match: aten.acos(x)
  replace: Acos(torch_real(x))

- rule: lower.pytorch.atan
  why: ONNX calls it Atan.
  risk: exact
  match: aten.atan(x)
  replace: Atan(torch_real(x))

- rule: lower.pytorch.sinh
  why: ONNX calls it Sinh.
  risk: exact
  match: aten.sinh(x)
  replace: Sinh(torch_real(x))

- rule: lower.pytorch.cosh
  why: ONNX calls it Cosh.
  risk: exact
  match: aten.cosh(x)
  replace: Cosh(torch_real(x))

- rule: lower.pytorch.tanh
  why: ONNX calls it Tanh.
  risk: exact
  match: aten.tanh(x)
  replace: Tanh(torch_real(x))

- rule: lower.pytorch.asinh
  why: ONNX calls it Asinh.
  risk: exact
  match: aten.asinh(x)
  replace: Asinh(torch_real(x))

- rule: lower.pytorch.acosh
  why: ONNX calls it Acosh.
  risk: exact
  match: aten.acosh(x)
  replace: Acosh(torch_real(x))

- rule: lower.pytorch.atanh
  why: ONNX calls it Atanh.
  risk: exact
  match: aten.atanh(x)
  replace: Atanh(torch_real(x))

- rule: lower.pytorch.sigmoid
  why: ONNX calls it Sigmoid.
  risk: exact
  match: aten.sigmoid(x)
  replace: Sigmoid(torch_real(x))
