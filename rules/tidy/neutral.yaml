# Operators that leave their input as it is.

- function: is_filled_with
  parameters: [c, number, x]
  result: is_constant(c) and scalar(c) == number and fits(c, x)

- rule: tidy.dropout
  why: Outside training, Dropout passes its input on.
  risk: exact
  match: Dropout(x, ratio?, training?, seed=_)
  where:
    - check: training == none or scalar(training) == false
      else: it may be training
  cases:
    - when: output_count == 1 or readers(results[1]) == 0
      replace: x
    - when: results[1].dtype == bool and opset() >= 12
      replace: "[x, Expand(constant(true, bool), Shape(x))]"

- rule: tidy.neutral.one
  why: Multiplying or dividing by one, or raising to that power, changes nothing.
  risk: exact
  match: Mul(x, one) | Div(x, one) | Pow(x, one)
  where: is_filled_with(one, 1, x)
  replace: x

- rule: tidy.neutral.integer_zero
  why: Adding or subtracting zero changes nothing.
  risk: exact
  match: Add(x, zero) | Sub(x, zero)
  where: is_integer(x) and is_filled_with(zero, 0, x)
  replace: x

- rule: tidy.neutral.zero
  why: Adding or subtracting zero changes at most the sign of a zero.
  regroup: false
  match: Add(x, zero) | Sub(x, zero)
  where: is_float(x) and is_filled_with(zero, 0, x)
  replace: x

- rule: tidy.neutral.negation
  why: Two negations cancel.
  risk: exact
  match: Neg(Neg(x)) | Not(Not(x))
  replace: x

- rule: tidy.neutral.and
  why: And with true changes nothing.
  risk: exact
  match: And(x, truth)
  where: is_filled_with(truth, true, x)
  replace: x

- rule: tidy.neutral.or
  why: Or and Xor with false change nothing.
  risk: exact
  match: Or(x, truth) | Xor(x, truth)
  where: is_filled_with(truth, false, x)
  replace: x

- rule: tidy.neutral.alone
  why: Of one operand, the result is that operand.
  risk: exact
  match: Sum(x) | Mean(x) | Max(x) | Min(x)
  replace: x

- rule: tidy.sum
  why: A Sum of two is an Add.
  risk: exact
  match: Sum(a, b)
  replace: Add(a, b)

- rule: tidy.where.decided
  why: The condition is the same everywhere, so Where always picks one side.
  risk: exact
  match: Where(condition, a, b)
  let:
    picked: a if scalar(condition) else b
  where: is_constant(condition) and is_known(scalar(condition)) and fits(result, picked)
  replace: picked

- rule: tidy.where.alike
  why: Both sides of the Where are the same.
  risk: exact
  match: Where(condition, x, x)
  where: fits(condition, x)
  replace: x

- rule: tidy.where.negated
  why: A negated condition swaps the sides of a Where.
  risk: exact
  match: Where(Not(condition), a, b)
  replace: Where(condition, b, a)
