# The experimental operators of early ONNX, which today's runtimes and checkers may refuse.

- rule: lower.onnx.affine
  why: Affine is a product and a sum.
  match: Affine(x, alpha=alpha, beta=beta)
  replace: Add(Mul(x, alpha), beta)

- rule: lower.onnx.scale
  why: Scale is a product.
  match: Scale(x, scale=scale)
  replace: Mul(x, scale)

- rule: lower.onnx.image_scaler
  why: ImageScaler is a product, and a sum with a bias for each channel.
  match: ImageScaler(x, scale=scale, bias=bias)
  cases:
    - when: len(list(bias)) == 0
      replace: Mul(x, scale)
    - replace: Add(Mul(x, scale), reshaped(constant(bias, x), [len(bias), 1, 1]))

- rule: lower.onnx.parametric_softplus
  why: ParametricSoftplus is Softplus between two products.
  match: ParametricSoftplus(x, alpha=alpha, beta=beta)
  replace: Mul(Softplus(Mul(x, beta)), alpha)

- rule: lower.onnx.scaled_tanh
  why: ScaledTanh is Tanh between two products.
  match: ScaledTanh(x, alpha=alpha, beta=beta)
  replace: Mul(Tanh(Mul(x, beta)), alpha)

- rule: lower.onnx.crop
  why: Crop is a Slice of the height and width.
  risk: exact
  match: Crop(x, border=border, scale=size)
  let:
    corner: "[border[1], border[0]]"
    far_edges: "[border[3], border[2]]"
  cases:
    - when: size == none
      replace: Slice(x, corner, [-cut if cut else largest_int for cut in far_edges], [2, 3])
    - replace: Slice(x, corner, [corner[0] + size[0], corner[1] + size[1]], [2, 3])

- function: legacy_fill_shape
  parameters: [x, input_as_shape, given, extra]
  let:
    sizes: cast_to(x, int64) if input_as_shape else Shape(x)
  cases:
    - {when: x == none, result: "constant(list(given) + list(extra), int64)"}
    - {when: len(list(extra)) == 0, result: sizes}
    - {result: "Concat(sizes, extra, axis=0)"}

- rule: lower.onnx.constant_fill
  why: ConstantFill repeats one value.
  risk: exact
  match: >-
    ConstantFill(x?, dtype=_, value=value, input_as_shape=as_shape, shape=given, extra_shape=extra)
  replace: >-
    Expand(fold(Cast(constant(value, float32), to=result.dtype)),
           legacy_fill_shape(x, as_shape, given, extra))

- rule: lower.onnx.given_tensor_fill
  why: GivenTensorFill is a constant in a given shape.
  risk: exact
  match: >-
    GivenTensorFill(x?, values=numbers, input_as_shape=as_shape, shape=given, extra_shape=extra)
  replace: Reshape(constant(numbers, result), legacy_fill_shape(x, as_shape, given, extra))
