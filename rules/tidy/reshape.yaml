# Operators that keep the elements in their order, and change only the shape.

- pattern: reshaping
  parameters: [v]
  match: Reshape(v, _, allowzero=_) | Flatten(v, axis=_) | Squeeze(v, _?) | Unsqueeze(v, _)

# What a constant target holds for one size of the result: the size, 0 to copy it, or else -1.
- function: target_item
  parameters: [x, size, axis]
  cases:
    - when: is_constant(size) and size > 0
      result: size
    - when: proven(axis < x.rank and x.shape[axis] == size)
      result: 0
    - result: -1

# One node that gives x this shape, for all values of the symbols, or none. A -1 has no value beside
# a size of 0, so it stands only beside sizes that are positive or stood beside a -1 in `asked`.
- function: reshaped_to
  parameters: [x, shape, asked]
  let:
    axes: range(len(shape))
    target: "[target_item(x, shape[i], i) for i in axes]"
    open: "[i for i in axes if target[i] == -1]"
    was_open: "[i for i in range(len(asked)) if proven(asked[i] == -1)] if is_list(asked) else []"
    copied: "[i for i in axes if target[i] == 0]"
    is_safe: all([shape[i] > 0 or (len(was_open) == 1 and was_open != [i]) for i in copied])
  cases:
    - when: x.shape == shape
      result: x
    - when: is_list(added_axes(x.shape, shape))
      result: Unsqueeze(x, added_axes(x.shape, shape))
    - when: is_list(added_axes(shape, x.shape))
      result: Squeeze(x, added_axes(shape, x.shape))
    - when: len(open) == 0 or (len(open) == 1 and is_safe)
      result: Reshape(x, target)
    - result: refuse("no constant target gives the shape {shape}")

# A constant that broadcast against the shape `before`, for the same elements in the shape `after`.
- function: broadcast_as
  parameters: [c, before, after]
  let:
    wide: reshaped(c, [1] * (len(before) - c.rank) + c.shape)
  cases:
    - when: c.rank == 0
      result: c
    - when: readers(c) > 1 and c.size > 4096
      result: refuse("a large constant would be stored twice")
    - when: c.size == 1 or (c.size == c.shape[-1] and before[-1:] == after[-1:])
      result: reshaped(c, [] if c.size == 1 else [c.size])
    - when: is_list(added_axes(before, after))
      result: fold(Unsqueeze(wide, added_axes(before, after)))
    - when: is_list(added_axes(after, before))
      result: fold(Squeeze(wide, added_axes(after, before)))
    - result: refuse("a constant of the shape {c.shape} does not broadcast in the new shape")

# Whether a permutation moves only axes of size 1.
- function: keeps_order
  parameters: [x, perm]
  let:
    moved: "[axis for axis in permutation_of(x, perm) if not proven(x.shape[axis] == 1)]"
  result: moved == sorted(moved)

- rule: tidy.reshape.same
  why: The shape stays as it is.
  risk: exact
  match: reshaping(x) | Expand(x, _) | Tile(x, _)
  where: x.shape == result.shape
  replace: x

- rule: tidy.reshape.chain
  why: Of two changes of shape, only the second counts.
  risk: exact
  match: Reshape(reshaping(x), target, allowzero=_) | reshaping(reshaping(x))
  replace: reshaped_to(x, result.shape, values(target))

# Without allowzero, a 0 in the target copies a size, which may differ in x.
- rule: tidy.reshape.last
  why: Of two changes of shape, only the second counts.
  risk: exact
  match: Reshape(inner, target, allowzero=keeps_zero)
  with:
    inner: reshaping(x)
  cases:
    - when: >-
        keeps_zero or all([target[i] != 0 or (i < x.rank and x.shape[i] == inner.shape[i])
                           for i in range(min(len(target), inner.rank))])
      replace: Reshape(x, target, allowzero=1 if keeps_zero else none)
    - when: values(target) == result.shape
      replace: Reshape(x, target, allowzero=1)

- rule: tidy.reshape.target
  why: The target need not be computed at run time.
  risk: exact
  match: Reshape(x, target, allowzero=_)
  where: not is_constant(target)
  replace: reshaped_to(x, result.shape, values(target))

- rule: tidy.reshape.after_transpose
  why: The Transpose moves only axes of size 1, so the change of shape after it does all the work.
  risk: exact
  match: Reshape(inner, target, allowzero=_) | reshaping(inner)
  with:
    inner: Transpose(x, perm=perm)
  where: keeps_order(x, perm)
  replace: reshaped_to(x, result.shape, values(target))

- rule: tidy.reshape.before_transpose
  why: The Transpose moves only axes of size 1, so the change of shape before it can do its work.
  risk: exact
  match: Transpose(inner, perm=perm)
  with:
    inner: reshaping(x)
  where:
    - keeps_order(inner, perm)
    - readers(inner) == 1 or x.shape == result.shape
  replace: reshaped_to(x, result.shape, none)

- rule: tidy.reshape.expand
  why: The Expand repeats nothing, and only adds axes of size 1.
  risk: exact
  match: Expand(x, target)
  where: result.shape == [1] * (result.rank - x.rank) + x.shape
  replace: reshaped_to(x, result.shape, none)

- rule: tidy.reshape.gather
  why: Picking the only element of an axis removes that axis.
  risk: exact
  match: Gather(x, index, axis=axis)
  where: index.rank == 0 and x.shape[axis] == 1 and index in [0, -1]
  replace: Squeeze(x, [positive_axis(axis, x.rank)])

- rule: tidy.reshape.matmul
  why: A product with one matrix takes its rows in any shape.
  risk: exact
  match: reshaping(rows)
  with:
    rows: MatMul(reshaping(x), w)
  where: readers(rows) == 1 and w.rank == 2 and result.rank >= 2 and result.shape[-1] == w.shape[1]
  replace: MatMul(reshaped_to(x, result.shape[:-1] + w.shape[:1], none), w)

# With more than two axes, transposed weights would need a Transpose of their own, and the bias is
# added after a rounding, which matters in 16 bits.
- rule: tidy.reshape.linear
  why: A dense layer takes its rows in any shape.
  stage: late
  match: reshaping(rows)
  with:
    rows: nn.Linear(reshaping(x), w, bias?)
  where:
    - readers(rows) == 1 and result.rank >= 2 and result.shape[-1] == w.shape[1]
    - bits(w) >= 32 and (bias == none or bias.rank <= 1)
  replace: nn.Linear(reshaped_to(x, result.shape[:-1] + w.shape[:1], none), w, bias)

- rule: tidy.reshape.reduction
  why: The reduction can keep or drop its axes by itself.
  risk: exact
  match: reshaping(reduced)
  with:
    reduced: >-
      ReduceSum(x, axes, keepdims=_, noop_with_empty_axes=_)
      | ReduceMean(x, axes, keepdims=_, noop_with_empty_axes=_)
      | ReduceMax(x, axes, keepdims=_, noop_with_empty_axes=_)
      | ReduceMin(x, axes, keepdims=_, noop_with_empty_axes=_)
  let:
    listed: positive_axis(axes, x.rank)
    kept: "[1 if axis in listed else x.shape[axis] for axis in range(x.rank)]"
    dropped: "[x.shape[axis] for axis in range(x.rank) if axis not in listed]"
    keeps: 1 if result.rank == x.rank else 0
  where:
    - readers(reduced) == 1 and len(listed) > 0
    - result.shape == (kept if keeps else dropped)
  cases:
    - when: producer(reduced) == "onnx.ReduceSum"
      replace: ReduceSum(x, axes, keepdims=keeps)
    - when: producer(reduced) == "onnx.ReduceMean"
      replace: ReduceMean(x, axes, keepdims=keeps)
    - when: producer(reduced) == "onnx.ReduceMax"
      replace: ReduceMax(x, axes, keepdims=keeps)
    - replace: ReduceMin(x, axes, keepdims=keeps)

- rule: tidy.reshape.indices
  why: A Gather gives its result the shape of its indices.
  risk: exact
  stage: late
  match: reshaping(picked)
  with:
    picked: Gather(x, indices, axis=axis)
  let:
    along: positive_axis(axis, x.rank)
    end: result.rank - (x.rank - along - 1)
    shape: result.shape[along:end]
  where:
    - readers(picked) == 1 and is_constant(indices) and end >= along
    - result.shape == x.shape[:along] + shape + x.shape[along + 1:]
  replace: Gather(x, reshaped(indices, shape), axis=along)

- rule: tidy.expand.chain
  why: The second Expand repeats all that the first does.
  risk: exact
  match: Expand(Expand(x, _), target)
  where: values(target) == result.shape
  replace: Expand(x, target)
