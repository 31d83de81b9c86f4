# Indexing by tensors, and tensors made from nothing.

- function: torch_count_to
  parameters: [size]
  result: >-
    range(size) if is_constant(size) and size <= 64
    else Range(0, as_scalar(constant(size, int64)), 1)

# `indices` is what stands between the brackets of x[...]: integer tensors or one mask, with none
# for each axis that is passed over. These are the axes that it addresses.
- function: torch_indexed_axes
  parameters: [indices]
  let:
    places: "[at for at in range(len(indices)) if indices[at] != none]"
  cases:
    - when: not any([indices[at].dtype in [bool, uint8] for at in places])
      result: places
    - when: len(places) == 1
      result: range(places[0], places[0] + indices[places[0]].rank)
    - result: refuse("a mask stands beside another index")

# The indices, broadcast together and stacked along a last axis.
- function: torch_coordinates
  parameters: [indices]
  let:
    given: "[item for item in indices if item != none]"
    wide: "[as_int64(item) for item in given]"
    are_alike: proven(all([item.shape == given[0].shape for item in given]))
    shape: Shape(Max(*wide))
  cases:
    - when: given[0].dtype in [bool, uint8]
      result: Transpose(NonZero(given[0]), perm=[1, 0])
    - result: >-
        Concat(*[Unsqueeze(item if are_alike else Expand(item, shape), [-1]) for item in wide],
          axis=-1)

- function: torch_indexed_first
  parameters: [axes, rank]
  result: axes + [axis for axis in range(rank) if axis not in axes]

# GatherND puts the axes of the indices first. PyTorch puts them where the indexed axes were, if
# those are neighbours.
- function: torch_placement
  parameters: [axes, index_rank, rank]
  let:
    before: axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    total: index_rank + rank - len(axes)
  result: >-
    range(index_rank, index_rank + before) + range(index_rank) + range(index_rank + before, total)

- function: torch_put
  parameters: [x, indices, given, accumulates]
  let:
    axes: torch_indexed_axes(indices)
    coordinates: torch_coordinates(indices)
    order: torch_indexed_first(axes, x.rank)
    placement: torch_placement(axes, coordinates.rank - 1, x.rank)
    sizes: sizes_of(coordinates)[:-1] + [size_of(x, axis) for axis in order[len(axes):]]
    spread: Expand(cast_to(given, x.dtype), constant([sizes[axis] for axis in placement], int64))
    written: >-
      ScatterND(torch_transpose(x, order), coordinates,
        torch_transpose(spread, torch_inverse(placement)), reduction="add" if accumulates else none)
  result: torch_transpose(written, torch_inverse(order))

- function: torch_put_along
  parameters: [x, axis, positions, source]
  result: torch_put(x, [none] * positive_axis(axis, x.rank) + [positions], source, false)

# Scatter reads only as much of its source as there are indices.
- function: torch_scattered
  parameters: [source, indices]
  result: >-
    source if proven(source.shape == indices.shape)
    else Slice(source, [0] * source.rank, torch_shape(indices))

# The positions that each window covers: one row for each of its `count` places.
- function: torch_windows
  parameters: [count, size, stride, dilation]
  let:
    starts: Mul(constant(torch_count_to(count), int64), stride)
  result: fold(Add(Unsqueeze(starts, [1]), [at * dilation for at in range(size)]))

- function: torch_filled
  parameters: [shape, value, type]
  cases:
    - when: is_constant(value)
      result: ConstantOfShape(shape, value=as_vector(cast_to(constant(value), type)))
    - result: Expand(cast_to(value, type), shape)

- rule: lower.pytorch.embedding
  why: Gather, of rows.
  risk: exact
  match: aten.embedding(table, indices)
  replace: Gather(table, indices)

- rule: lower.pytorch.index_select
  why: ONNX calls it Gather.
  risk: exact
  match: aten.index_select(x, indices, **a)
  replace: Gather(x, as_vector(indices), axis=a.dim)

- rule: lower.pytorch.gather
  why: ONNX calls it GatherElements.
  risk: exact
  match: aten.gather(x, indices, **a)
  replace: GatherElements(x, indices, axis=a.dim)

- rule: lower.pytorch.index
  why: Gather for one index, and GatherND for several or for a mask.
  risk: exact
  match: aten.index(x, *indices)
  let:
    axes: torch_indexed_axes(indices)
    coordinates: torch_coordinates(indices)
    gathered: GatherND(torch_transpose(x, torch_indexed_first(axes, x.rank)), coordinates)
  cases:
    - when: len(axes) == 1 and indices[axes[0]].dtype in [int32, int64]
      replace: Gather(x, indices[axes[0]], axis=axes[0])
    - replace: torch_transpose(gathered, torch_placement(axes, coordinates.rank - 1, x.rank))

- rule: lower.pytorch.index_put
  why: Where for one value under a mask, and otherwise ScatterND.
  risk: exact
  match: aten.index_put(x, value, *indices, **a)
  let:
    mask: indices[0]
  cases:
    - when: >-
        len(indices) == 1 and mask.dtype == bool and mask.rank == x.rank and value.rank == 0
        and not a.accumulate
      replace: select(mask, cast_to(value, x.dtype), x)
    - replace: torch_put(x, indices, value, a.accumulate)

- rule: lower.pytorch.index_copy
  why: ScatterND, along one axis.
  risk: exact
  match: aten.index_copy(x, positions, source, **a)
  replace: torch_put_along(x, a.dim, as_vector(positions), source)

- rule: lower.pytorch.index_add
  why: ScatterND along one axis, adding.
  risk: low
  match: aten.index_add(x, positions, source, **a)
  replace: >-
    torch_put(x, [none] * positive_axis(a.dim, x.rank) + [as_vector(positions)],
      torch_scaled(source, a.alpha), true)

- rule: lower.pytorch.slice_scatter
  why: ScatterND, to the positions of a slice.
  risk: exact
  match: aten.slice_scatter(x, source, start?, end?, step?, **a)
  let:
    axis: default(a.dim, 0)
    every: constant(torch_count_to(size_of(x, axis)), int64)
    positions: >-
      fold(Slice(every, [default(start, 0)], [default(end, largest_int)], [0], [default(step, 1)]))
  cases:
    - when: proven(source.shape == x.shape)
      replace: cast_to(source, x.dtype)
    - replace: torch_put_along(x, axis, positions, source)

- rule: lower.pytorch.select_scatter
  why: ScatterND, to one position of an axis.
  risk: exact
  match: aten.select_scatter(x, source, at, **a)
  replace: torch_put_along(x, a.dim, as_vector(at), Unsqueeze(source, [a.dim]))

- rule: lower.pytorch.scatter
  why: ScatterElements, of a tensor or of one value.
  risk: exact
  match: aten.scatter(x, indices, source?, **a)
  where: a.reduce == none
  let:
    updates: >-
      torch_filled(torch_shape(indices), a.value, x.dtype) if source == none
      else torch_scattered(source, indices)
  replace: ScatterElements(x, indices, updates, axis=a.dim)

- rule: lower.pytorch.scatter_add
  why: ScatterElements, adding.
  risk: low
  match: aten.scatter_add(x, indices, source, **a)
  replace: >-
    ScatterElements(x, indices, torch_scattered(source, indices), axis=a.dim, reduction="add")

- rule: lower.pytorch.nonzero
  why: NonZero, with one row for each element.
  risk: exact
  match: aten.nonzero(x)
  replace: Transpose(NonZero(x), perm=[1, 0])

- rule: lower.pytorch.one_hot
  why: Each index, compared with every class.
  risk: exact
  match: aten.one_hot(x, **a)
  where: default(a.num_classes, -1) > 0
  replace: Cast(Equal(Unsqueeze(x, [-1]), torch_count_to(a.num_classes)), to=int64)

- rule: lower.pytorch.unfold
  why: Gather, of windows along one axis.
  risk: exact
  match: aten.unfold(x, **a)
  let:
    axis: positive_axis(a.dimension, x.rank)
    count: size_over(size_plus(size_of(x, axis), a.step - a.size), a.step)
    windows: Gather(x, torch_windows(count, a.size, a.step, 1), axis=axis)
  replace: torch_transpose(windows, range(axis + 1) + range(axis + 2, x.rank + 1) + [axis + 1])

- rule: lower.pytorch.im2col
  why: Gather, of the rows and then the columns of each window.
  risk: exact
  match: aten.im2col(x, **a)
  where: x.rank == 4
  let:
    padded: Pad(x, [0, 0, *a.padding] * 2)
    reach: "[(a.kernel_size[i] - 1) * a.dilation[i] + 1 for i in [0, 1]]"
    counts: >-
      [size_over(size_plus(size_of(padded, 2 + i), a.stride[i] - reach[i]), a.stride[i])
        for i in [0, 1]]
    windows: >-
      [torch_windows(counts[i], a.kernel_size[i], a.stride[i], a.dilation[i]) for i in [0, 1]]
    patches: Gather(Gather(padded, windows[0], axis=2), windows[1], axis=4)
  replace: >-
    Reshape(Transpose(patches, perm=[0, 1, 3, 5, 2, 4]),
      [0, size_times(size_of(x, 1), product(a.kernel_size)), -1])

- rule: lower.pytorch.meshgrid
  why: Each vector, expanded along the axes of the others.
  risk: exact
  match: aten.meshgrid(*vectors, **a)
  let:
    count: len(vectors)
    places: '[1, 0] + range(2, count) if a.indexing == "xy" and count > 1 else range(count)'
    shape: constant([size_of(as_vector(vectors[at]), 0) for at in places], int64)
  replace: >-
    [Expand(Reshape(vectors[at], [-1] + [1] * (count - 1 - places[at])), shape)
      for at in range(count)]

- rule: lower.pytorch.arange
  why: Range, in a type that it takes.
  risk: low
  match: aten.arange(end, start?, step?)
  let:
    bounds: "[default(start, constant(0)), end, default(step, constant(1))]"
    type: float64 if any([is_float(bound) for bound in bounds]) else int64
  replace: cast_to(Range(*[cast_to(bound, type) for bound in bounds]), result.dtype)

- rule: lower.pytorch.linspace
  why: Equal steps from the start to the end.
  risk: low
  match: aten.linspace(**a)
  let:
    step: (a.end - a.start) / max(a.steps - 1, 1)
  replace: >-
    fold(Cast(Add(Mul(Cast(Range(0, a.steps, 1), to=float64), step), a.start), to=result.dtype))

- rule: lower.pytorch.eye
  why: Ones where the row is the column.
  risk: exact
  match: aten.eye(**a)
  replace: >-
    Cast(Equal(Unsqueeze(Range(0, a.n, 1), [1]), Range(0, default(a.m, a.n), 1)), to=result.dtype)

- rule: lower.pytorch.scalar_tensor
  why: The number, in the type of the result.
  risk: exact
  match: aten.scalar_tensor(value)
  replace: cast_to(value, result.dtype)

- rule: lower.pytorch.zeros
  why: A tensor of zeros, which also serves where the values are left open.
  risk: exact
  match: aten.zeros(shape) | aten.empty(shape) | aten.new_zeros(x, shape) | aten.new_empty(x, shape)
  replace: torch_filled(shape, 0, result.dtype)

- rule: lower.pytorch.ones
  why: A tensor of ones.
  risk: exact
  match: aten.ones(shape) | aten.new_ones(x, shape)
  replace: torch_filled(shape, 1, result.dtype)

- rule: lower.pytorch.full
  why: A tensor of one value.
  risk: exact
  match: aten.full(shape, value) | aten.new_full(x, shape, value)
  replace: torch_filled(shape, value, result.dtype)

- rule: lower.pytorch.zeros_like
  why: Zeros, in the shape of a tensor.
  risk: exact
  match: aten.zeros_like(x) | aten.empty_like(x) | aten.zero(x)
  replace: torch_filled(torch_shape(x), 0, result.dtype)

- rule: lower.pytorch.ones_like
  why: Ones, in the shape of a tensor.
  risk: exact
  match: aten.ones_like(x)
  replace: torch_filled(torch_shape(x), 1, result.dtype)

- rule: lower.pytorch.full_like
  why: One value, in the shape of a tensor.
  risk: exact
  match: aten.full_like(x, value)
  replace: torch_filled(torch_shape(x), value, result.dtype)

- rule: lower.pytorch.rand
  why: Uniform random numbers, from the generator of whatever runs the model.
  risk: low
  match: aten.rand(shape) | aten.rand_like(x)
  replace: >-
    RandomUniformLike(x if shape == none else torch_filled(shape, 0, result.dtype),
      dtype=result.dtype)

- rule: lower.pytorch.randn
  why: Normal random numbers, from the generator of whatever runs the model.
  risk: low
  match: aten.randn(shape) | aten.randn_like(x)
  replace: >-
    RandomNormalLike(x if shape == none else torch_filled(shape, 0, result.dtype),
      dtype=result.dtype)
