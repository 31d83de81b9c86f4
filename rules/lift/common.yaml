# What many lifts share.

# Attributes are float32, which must lose nothing of a float64 constant.
- function: suits_attribute
  parameters: [c]
  result: c == none or c.size == 1 and scalar(constant(scalar(c), float32)) == scalar(c)

# A single number that leaves the shape of x alone, or nothing.
- function: is_number_for
  parameters: [c, x]
  result: c == none or is_constant(c) and suits_attribute(c) and fits(c, x)

- function: is_unshared
  parameters: [parts]
  result: all([readers(part) <= 1 for part in parts])

- function: axes_of
  parameters: [x, axes]
  result: sorted(positive_axis(list(axes), x.rank)) if len(list(axes)) else range(x.rank)

- pattern: square_root
  parameters: [v]
  match: Sqrt(v) | Pow(v, 0.5)

- pattern: over_root
  parameters: [top, v]
  match: Div(top, square_root(v)) | Mul(top, Pow(v, -0.5))

# Any node that changes only the shape. Guards then speak of the shapes on either side.
- pattern: new_shape_of
  parameters: [v]
  match: Reshape(v, _, **_) | Squeeze(v, _?) | Unsqueeze(v, _) | Flatten(v, axis=_)
