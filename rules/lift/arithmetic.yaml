- function: is_parameter_for
  parameters: [c, x]
  result: c == none or (is_constant(c) or is_stored(c)) and fits(c, x)

- rule: lift.affine.constants
  why: A shift, scale and bias by constants are one affine map.
  stage: rest
  match: Add(scaled, bias) | scaled
  with:
    scaled: Mul(shifted, scale) | Mul(x, scale)
    shifted: Add(x, shift)
  where:
    - is_float(x) and not is_constant(x) and (shift != none or bias != none)
    - is_parameter_for(shift, x) and is_parameter_for(scale, x) and is_parameter_for(bias, x)
    - is_unshared([shifted, none if bias == none else scaled])
    # 41 * (1 / 41) is just below 1, so a product in place of a division would lose a whole one.
    - check: not is_rounded_later(result)
      else: its result is rounded to whole numbers, where the last bit counts
  replace: math.AffineTransform(x, shift, scale, bias)

- rule: lift.max_min.range
  why: Values moved by their minimum and divided by their range.
  match: Div(Sub(x, least), spread | Add(spread, epsilon))
  with:
    least: ReduceMin(x, axes?, keepdims=kept)
    spread: Sub(ReduceMax(x, max_axes?, keepdims=max_kept), least)
  let:
    is_whole: axes == none and max_axes == none or len(axes_of(x, axes)) == x.rank
  where:
    - is_float(x) and is_number_for(epsilon, x)
    - axes == max_axes or axes_of(x, axes) == axes_of(x, max_axes)
    - check: kept and max_kept or is_whole
      else: without keepdims the extremes would broadcast over other axes
  replace: >-
    math.MaxMinNormalize(x, axes=none if is_whole else axes_of(x, axes),
                         epsilon=scalar(epsilon))

- rule: lift.linear.matmul
  why: A product with a stored matrix, and a bias for each column, is a dense layer.
  stage: blocks
  regroup: false
  match: Add(product, bias) | product
  with:
    product: MatMul(x, turned | weight)
    turned: Transpose(weight, perm=[1, 0] | none)
  where:
    - is_float(x) and is_stored(weight) and weight.rank == 2 and x.rank >= 2
    - turned == none or not may_copy(weight) # Otherwise the Transpose is folded, or shared.
    - bias == none or is_stored(bias) and readers(product) == 1
    - check: bias == none or fits(bias, product) and product(bias.shape[:-1]) == 1
      else: the bias is {bias.shape}, not one number for each column
  replace: nn.Linear(x, weight, bias, transposed=turned != none or none)

- rule: lift.linear.gemm
  why: A Gemm with a stored matrix is a dense layer.
  stage: blocks
  match: Gemm(x, weight, bias?, transB=transposed)
  where:
    - is_float(x) and is_stored(weight) and x.rank == 2
    - bias == none or is_stored(bias) and product(bias.shape[:-1]) == 1
  replace: nn.Linear(x, weight, bias, transposed=transposed or none)
