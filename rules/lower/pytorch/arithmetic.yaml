# Arithmetic and comparison of two tensors, or of sizes. A Python number is a constant of rank 0,
# and the archive says which type PyTorch gave each result.

- function: torch_kind
  parameters: [type]
  result: 2 if is_float(type) else 0 if type == bool else 1

# The type in which two operands are compared. A scalar counts only if it is of a higher kind.
- function: torch_promoted
  parameters: [x, y]
  cases:
    - when: torch_kind(x.dtype) != torch_kind(y.dtype)
      result: x.dtype if torch_kind(x.dtype) > torch_kind(y.dtype) else y.dtype
    - when: (x.rank == 0) != (y.rank == 0)
      result: x.dtype if y.rank == 0 else y.dtype
    - when: bits(x) != bits(y) or x.dtype == y.dtype
      result: x.dtype if bits(x) > bits(y) else y.dtype
    - result: float32 if is_float(x) else int64

- function: torch_exceeds_half
  parameters: [x]
  result: x.rank == 0 and is_constant(x) and x != 0 and (abs(x) > 65504 or abs(x) < 2.0 ** -14)

# ONNX has no arithmetic on truth values, and PyTorch does not round a Python number to float16.
- function: torch_working_type
  parameters: [x, y, type]
  cases:
    - when: type == bool
      result: int32
    - when: type == float16 and proven(torch_exceeds_half(x) or torch_exceeds_half(y))
      result: float32
    - result: type

- function: torch_scaled
  parameters: [x, factor]
  result: x if default(factor, 1) == 1 else Mul(x, factor)

- function: torch_floor_divide
  parameters: [x, y]
  let:
    # The rounded quotient may reach a whole number that the true one does not, as in 1 // 0.1.
    whole: Round(Div(Sub(x, floor_mod(x, y)), y))
  cases:
    - when: is_float(x)
      result: Where(Equal(y, 0), Div(x, y), whole)
    - when: proven(x >= 0 and y > 0)
      result: Div(x, y)
    - result: floor_divide(x, y)

- function: torch_truncate
  parameters: [x]
  result: Where(Less(x, 0), Ceil(x), Floor(x)) if is_float(x) else x

- rule: lower.pytorch.add
  why: Add, in the type of the result.
  risk: exact
  match: aten.add(x, y, **a) | python.add(x, y, **a)
  let:
    type: torch_working_type(x, y, result.dtype)
  replace: cast_to(Add(cast_to(x, type), torch_scaled(cast_to(y, type), a.alpha)), result.dtype)

- rule: lower.pytorch.sub
  why: Sub, in the type of the result.
  risk: exact
  match: aten.sub(x, y, **a) | aten.rsub(y, x, **a) | python.sub(x, y, **a)
  let:
    type: torch_working_type(x, y, result.dtype)
  replace: cast_to(Sub(cast_to(x, type), torch_scaled(cast_to(y, type), a.alpha)), result.dtype)

- rule: lower.pytorch.mul
  why: Mul, in the type of the result.
  risk: exact
  match: aten.mul(x, y) | aten.multiply(x, y) | python.mul(x, y)
  let:
    type: torch_working_type(x, y, result.dtype)
  replace: cast_to(Mul(cast_to(x, type), cast_to(y, type)), result.dtype)

- rule: lower.pytorch.div
  why: Div, rounded as the mode says.
  risk: exact
  match: aten.div(x, y, **a) | aten.true_divide(x, y, **a) | python.truediv(x, y, **a)
  let:
    type: torch_working_type(x, y, result.dtype)
    quotient: Div(cast_to(x, type), cast_to(y, type))
  cases:
    - when: a.rounding_mode == "floor"
      replace: cast_to(torch_floor_divide(cast_to(x, type), cast_to(y, type)), result.dtype)
    - replace: >-
        cast_to(torch_truncate(quotient) if a.rounding_mode == "trunc" else quotient, result.dtype)

- rule: lower.pytorch.floor_divide
  why: A quotient that is rounded down.
  risk: exact
  match: aten.floor_divide(x, y) | python.floordiv(x, y)
  replace: torch_floor_divide(cast_to(x, result.dtype), cast_to(y, result.dtype))

- rule: lower.pytorch.remainder
  why: A remainder with the sign of the divisor.
  risk: exact
  match: aten.remainder(x, y) | python.mod(x, y)
  replace: floor_mod(cast_to(x, result.dtype), cast_to(y, result.dtype))

- rule: lower.pytorch.fmod
  why: A remainder with the sign of the dividend.
  risk: exact
  match: aten.fmod(x, y)
  replace: Mod(cast_to(x, result.dtype), cast_to(y, result.dtype), fmod=1)

- rule: lower.pytorch.pow
  why: Pow, in the type of the result.
  risk: exact
  match: aten.pow(x, y) | python.pow(x, y)
  replace: Pow(cast_to(x, result.dtype), cast_to(y, result.dtype))

- rule: lower.pytorch.maximum
  why: Max, in the type of the result.
  risk: exact
  match: aten.maximum(x, y) | aten.max(x, y) | aten.clamp_min(x, y) | python.sym_max(x, y)
  let:
    type: torch_working_type(x, y, result.dtype)
  replace: cast_to(Max(cast_to(x, type), cast_to(y, type)), result.dtype)

- rule: lower.pytorch.minimum
  why: Min, in the type of the result.
  risk: exact
  match: aten.minimum(x, y) | aten.min(x, y) | aten.clamp_max(x, y) | python.sym_min(x, y)
  let:
    type: torch_working_type(x, y, result.dtype)
  replace: cast_to(Min(cast_to(x, type), cast_to(y, type)), result.dtype)

- rule: lower.pytorch.clamp
  why: Clip, or Max and Min where a bound is no scalar.
  risk: exact
  match: aten.clamp(x, low?, high?) | aten.clip(x, low?, high?)
  let:
    value: cast_to(x, result.dtype)
    least: none if low == none else cast_to(low, result.dtype)
    most: none if high == none else cast_to(high, result.dtype)
    raised: value if low == none else Max(value, least)
  cases:
    - when: default(low.rank, 0) == 0 and default(high.rank, 0) == 0
      replace: Clip(value, least, most)
    - replace: raised if high == none else Min(raised, most)

- rule: lower.pytorch.atan2
  why: Atan, moved to the quadrant of the point.
  risk: low
  match: aten.atan2(y, x)
  replace: arc_tangent_2(cast_to(y, result.dtype), cast_to(x, result.dtype))

- rule: lower.pytorch.lerp
  why: The start, plus a part of the way to the end.
  risk: low
  match: aten.lerp(start, end, weight)
  replace: Add(start, Mul(Sub(end, start), cast_to(weight, start.dtype)))

- rule: lower.pytorch.addcmul
  why: A sum with a scaled product.
  risk: low
  match: aten.addcmul(x, y, z, **a)
  replace: Add(x, Mul(torch_scaled(y, a.value), z))

# This goes before the general rule, which would also match.
- rule: lower.pytorch.safe_softmax
  why: >-
    Decomposed attention gives zeros where a row's scores are all -inf. It gets the guard that
    attention has before decomposition, which also covers a row with NaN in it.
  risk: low
  match: aten.where(Not(Greater(count, 0)), ConstantOfShape(_, value=filler), weights)
  with:
    count: ReduceSum(Cast(Not(Equal(scores, floor)), to=_), axes, keepdims=1)
    weights: Softmax(scores, axis=axis)
  where:
    - scalar(floor) == -inf and scalar(filler) == 0 and list(axes) == [axis]
    - result.shape == scores.shape and result.dtype == scores.dtype
  replace: Where(IsNaN(weights), 0, weights)

- rule: lower.pytorch.where
  why: Where, in the type of the result.
  risk: exact
  match: aten.where(test, x, y)
  replace: select(cast_to(test, bool), cast_to(x, result.dtype), cast_to(y, result.dtype))

- rule: lower.pytorch.masked_fill
  why: Where the mask is set, the value.
  risk: exact
  match: aten.masked_fill(x, mask, value)
  replace: select(mask, cast_to(value, x.dtype), x)

- function: torch_compared
  parameters: [x, y]
  let:
    type: torch_promoted(x, y)
  result: "[cast_to(side, int32 if type == bool else type) for side in [x, y]]"

- rule: lower.pytorch.eq
  why: Equal, in a type that holds both.
  risk: exact
  match: aten.eq(x, y) | python.eq(x, y)
  replace: Equal(*torch_compared(x, y))

- rule: lower.pytorch.ne
  why: The opposite of Equal.
  risk: exact
  match: aten.ne(x, y) | python.ne(x, y)
  replace: Not(Equal(*torch_compared(x, y)))

- rule: lower.pytorch.lt
  why: Less, in a type that holds both.
  risk: exact
  match: aten.lt(x, y) | python.lt(x, y)
  replace: Less(*torch_compared(x, y))

- rule: lower.pytorch.le
  why: LessOrEqual, in a type that holds both.
  risk: exact
  match: aten.le(x, y) | python.le(x, y)
  replace: LessOrEqual(*torch_compared(x, y))

- rule: lower.pytorch.gt
  why: Greater, in a type that holds both.
  risk: exact
  match: aten.gt(x, y) | python.gt(x, y)
  replace: Greater(*torch_compared(x, y))

- rule: lower.pytorch.ge
  why: GreaterOrEqual, in a type that holds both.
  risk: exact
  match: aten.ge(x, y) | python.ge(x, y)
  replace: GreaterOrEqual(*torch_compared(x, y))

- rule: lower.pytorch.and
  why: And of truth values, or of each bit.
  risk: exact
  match: aten.__and__(x, y) | aten.bitwise_and(x, y) | aten.logical_and(x, y) | python.and_(x, y)
  let:
    sides: "[cast_to(x, result.dtype), cast_to(y, result.dtype)]"
  replace: And(*sides) if result.dtype == bool else BitwiseAnd(*sides)

- rule: lower.pytorch.or
  why: Or of truth values, or of each bit.
  risk: exact
  match: aten.__or__(x, y) | aten.bitwise_or(x, y) | aten.logical_or(x, y) | python.or_(x, y)
  let:
    sides: "[cast_to(x, result.dtype), cast_to(y, result.dtype)]"
  replace: Or(*sides) if result.dtype == bool else BitwiseOr(*sides)

- rule: lower.pytorch.xor
  why: Xor of truth values, or of each bit.
  risk: exact
  match: aten.__xor__(x, y) | aten.bitwise_xor(x, y) | aten.logical_xor(x, y)
  let:
    sides: "[cast_to(x, result.dtype), cast_to(y, result.dtype)]"
  replace: Xor(*sides) if result.dtype == bool else BitwiseXor(*sides)

- rule: lower.pytorch.bitwise_not
  why: Not of a truth value, or of each bit.
  risk: exact
  match: aten.bitwise_not(x)
  replace: Not(x) if x.dtype == bool else BitwiseNot(x)

- rule: lower.pytorch.logical_not
  why: Not, of a number taken as a truth value.
  risk: exact
  match: aten.logical_not(x) | python.sym_not(x)
  replace: Not(cast_to(x, bool))
