# Conditions that many validators share.
- function: all_positive
  parameters: [items]
  result: all([item > 0 for item in items])

- function: none_negative
  parameters: [items]
  result: all([item >= 0 for item in items])

- function: is_axis
  parameters: [axis, tensor]
  result: axis >= -tensor.rank and axis < tensor.rank

- function: is_permutation
  parameters: [axes, count]
  result: sorted(axes) == range(count)
