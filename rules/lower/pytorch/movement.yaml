# Sizes, copies, and operators that move values.

# In PyTorch a size of 0 is just that. ONNX needs telling, unless no size can be 0.
- function: torch_reshape
  parameters: [x, sizes]
  let:
    shape: constant(sizes, int64)
  result: Reshape(x, shape, allowzero=none if proven(0 not in shape) else 1)

- function: torch_shape
  parameters: [x]
  result: x.shape if is_constant(x.shape) else Shape(x)

- function: torch_swap_axes
  parameters: [x, first, second]
  let:
    i: positive_axis(first, x.rank)
    j: positive_axis(second, x.rank)
  result: >-
    Transpose(x, perm=[j if axis == i else i if axis == j else axis for axis in range(x.rank)])

- function: torch_inverse
  parameters: [order]
  result: "[index(order, axis) for axis in range(len(order))]"

- function: torch_transpose
  parameters: [x, order]
  result: x if order == range(x.rank) else Transpose(x, perm=order)

# Parts of `part` elements, and a last one of what is left.
- function: torch_split
  parameters: [x, part, axis, count]
  let:
    last: size_minus(size_of(x, axis), size_times(part, count - 1))
  result: Split(x, [part] * (count - 1) + [last], axis=axis, outputs=count)

- function: torch_roll
  parameters: [x, shifts, axes]
  let:
    size: size_of(x, axes[0])
    cut: -shifts[0] % size if is_constant(size) else Mod(constant([-shifts[0]]), size)
    rolled: >-
      Concat(Slice(x, [cut], [largest_int], axes[:1]), Slice(x, [0], [cut], axes[:1]), axis=axes[0])
  result: torch_roll(rolled, shifts[1:], axes[1:]) if axes else x

- rule: lower.pytorch.sym_size
  why: One size of a tensor, as a scalar.
  risk: exact
  match: aten.sym_size(x, **a)
  replace: Gather(Shape(x), a.dim)

- rule: lower.pytorch.item
  why: The one element of a tensor, as a Python number.
  risk: exact
  match: aten.item(x) | aten._local_scalar_dense(x)
  replace: cast_to(as_scalar(x), float64 if is_float(x) else bool if x.dtype == bool else int64)

- rule: lower.pytorch.sym_numel
  why: ONNX calls it Size.
  risk: exact
  match: aten.sym_numel(x)
  replace: Size(x)

- rule: lower.pytorch.list
  why: Sizes, joined into a vector.
  risk: exact
  match: python.list(*sizes)
  replace: constant(sizes, int64)

- rule: lower.pytorch.assertion
  why: A check of what was assumed at export, which gives no value.
  risk: exact
  match: >-
    aten._assert_tensor_metadata(x) | aten._assert_scalar(x) | aten.sym_constrain_range_for_size(x)
  replace: "[]"

- rule: lower.pytorch.clone
  why: Values have no memory of their own, so a copy is the value itself.
  risk: exact
  match: >-
    aten.clone(x) | aten.contiguous(x) | aten.alias(x) | aten.detach(x) | aten.lift_fresh_copy(x)
  replace: x

- rule: lower.pytorch.to
  why: Cast, if the type changes.
  risk: exact
  match: >-
    aten.to(x, other?) | aten._to_copy(x, other?) | aten.type_as(x, other?)
    | python.sym_float(x, other?) | python.sym_int(x, other?) | python.trunc(x, other?)
  replace: cast_to(x, result.dtype)

- rule: lower.pytorch.copy
  why: The source, in the type and shape of the target.
  risk: exact
  match: aten.copy(x, source) | aten.fill(x, source)
  let:
    value: cast_to(source, x.dtype)
  replace: value if proven(source.shape == x.shape) else Expand(value, torch_shape(x))

# Decomposition writes a product of higher rank as bmm, mm or addmm between views. These two rules
# put it together again, and so go before the general one.
- rule: lower.pytorch.batched_product
  why: MatMul takes any number of batch axes, and broadcasts a matrix over them.
  risk: exact
  match: aten.view(flat, _)
  with:
    flat: MatMul(Reshape(x, _, **_), Reshape(y, _, **_))
    y: Expand(matrix, _) | _
  where:
    - readers(flat) == 1 and flat.rank == 3 and x.rank >= 3 and y.rank == x.rank
    - x.shape[:-2] == y.shape[:-2] and x.shape[-1] == y.shape[-2]
    - result.shape == x.shape[:-1] + y.shape[-1:] and flat.shape[1:] == result.shape[-2:]
    - flat.shape[0] == product(x.shape[:-2])
  replace: MatMul(x, matrix if proven(matrix.shape == y.shape[-2:]) else y)

- rule: lower.pytorch.product_of_rows
  why: MatMul takes its rows in any shape.
  risk: low
  match: aten.view(flat, _)
  with:
    flat: MatMul(Reshape(x, _, **_), w) | Gemm(Reshape(x, _, **_), w, bias)
  where:
    - readers(flat) == 1 and flat.rank == 2 and w.rank == 2 and x.shape[-1] == w.shape[0]
    - result.shape == x.shape[:-1] + w.shape[1:] and (bias == none or bias.rank == 1)
  replace: MatMul(x, w) if bias == none else Add(MatMul(x, w), bias)

- rule: lower.pytorch.view
  why: ONNX calls it Reshape.
  risk: exact
  match: aten.view(x, sizes) | aten._unsafe_view(x, sizes) | aten.reshape(x, sizes)
  replace: torch_reshape(x, sizes)

- rule: lower.pytorch.as_strided
  why: >-
    Decomposition marks a globally pooled image as channels-last in this way, which moves nothing.
  risk: exact
  match: aten.as_strided(x, sizes, **a)
  where: >-
    producer(x) == "onnx.ReduceMean" and x.rank == 4 and x.shape[2:] == [1, 1]
    and result.shape == x.shape and a.stride[:2] == [x.shape[1], 1] and not a.storage_offset
  replace: x

- rule: lower.pytorch.view_as
  why: Reshape, to the shape of another tensor.
  risk: exact
  match: aten.view_as(x, other) | aten.reshape_as(x, other)
  replace: torch_reshape(x, torch_shape(other))

- rule: lower.pytorch.flatten
  why: Reshape, with a run of axes as one.
  risk: exact
  match: aten.flatten(x, **a)
  let:
    first: positive_axis(default(a.start_dim, 0), x.rank)
    last: positive_axis(default(a.end_dim, -1), x.rank)
    merged: product(x.shape[first:last + 1])
    after: "[size_of(x, axis) for axis in range(last + 1, x.rank)]"
  cases:
    - when: x.rank == 0
      replace: Reshape(x, [1])
    - replace: >-
        Reshape(x, [0] * first + [merged if is_constant(merged) and merged > 0 else -1] + after)

- rule: lower.pytorch.unflatten
  why: Reshape, with one axis as several.
  risk: exact
  match: aten.unflatten(x, sizes, **a)
  let:
    axis: positive_axis(a.dim, x.rank)
    parts: "[item_of(sizes, i) for i in range(sizes.size)]"
  replace: Reshape(x, [0] * axis + parts + [size_of(x, i) for i in range(axis + 1, x.rank)])

- rule: lower.pytorch.squeeze
  why: Squeeze, of those axes whose size is 1. Export takes a free size to be another.
  risk: exact
  match: aten.squeeze(x, **a)
  let:
    named: range(x.rank) if a.dim == none else a.dim if is_list(a.dim) else [a.dim]
    axes: "[axis for axis in named if proven(x.shape[axis] == 1)]"
  cases:
    - when: result.rank == x.rank
      replace: x
    - when: result.rank == x.rank - len(named)
      replace: Squeeze(x, named)
    - replace: Squeeze(x, axes if result.rank == x.rank - len(axes) else none)

- rule: lower.pytorch.unsqueeze
  why: ONNX calls it Unsqueeze.
  risk: exact
  match: aten.unsqueeze(x, **a)
  replace: Unsqueeze(x, [a.dim])

- rule: lower.pytorch.permute
  why: ONNX calls it Transpose.
  risk: exact
  match: aten.permute(x, **a)
  replace: torch_transpose(x, positive_axis(a.dims, x.rank))

- rule: lower.pytorch.transpose
  why: Transpose of two axes.
  risk: exact
  match: aten.transpose(x, **a) | aten.swapaxes(x, **a)
  replace: torch_swap_axes(x, default(a.dim0, a.axis0), default(a.dim1, a.axis1))

- rule: lower.pytorch.mT
  why: Transpose of the last two axes.
  risk: exact
  match: aten.mT(x)
  replace: torch_swap_axes(x, -2, -1)

- rule: lower.pytorch.t
  why: Transpose, with the axes reversed.
  risk: exact
  match: aten.t(x) | aten.numpy_T(x)
  replace: torch_transpose(x, reversed(range(x.rank)))

- rule: lower.pytorch.movedim
  why: Transpose, with one axis moved.
  risk: exact
  match: aten.movedim(x, **a)
  where: not is_list(a.source)
  let:
    source: positive_axis(a.source, x.rank)
    target: positive_axis(a.destination, x.rank)
    others: "[axis for axis in range(x.rank) if axis != source]"
  replace: torch_transpose(x, others[:target] + [source] + others[target:])

- rule: lower.pytorch.expand
  why: Expand, in which 1 rather than -1 keeps a size.
  risk: exact
  match: aten.expand(x, sizes) | aten.broadcast_to(x, sizes)
  let:
    signs: "[-1 if proven(size == -1) else 1 for size in sizes]"
  cases:
    - when: not is_known(list(sizes))
      replace: Expand(x, Abs(sizes))
    - replace: Expand(x, fold(Mul(sizes, signs)) if -1 in signs else sizes)

- rule: lower.pytorch.expand_as
  why: Expand, to the shape of another tensor.
  risk: exact
  match: aten.expand_as(x, other)
  replace: Expand(x, torch_shape(other))

- rule: lower.pytorch.repeat
  why: Tile, with axes or counts of 1 added in front.
  risk: exact
  match: aten.repeat(x, counts) | aten.tile(x, counts)
  let:
    extra: counts.size - x.rank
  cases:
    - when: extra < 0
      replace: Tile(x, fold(Concat(constant([1] * -extra), counts, axis=0)))
    - replace: Tile(Unsqueeze(x, range(extra)) if extra > 0 else x, counts)

- rule: lower.pytorch.repeat_interleave
  why: Each element of an axis, several times over.
  risk: exact
  match: aten.repeat_interleave(x, **a)
  where: a.dim != none and a.repeats != none
  let:
    axis: positive_axis(a.dim, x.rank)
    sizes: sizes_of(x)
    spread: Expand(Unsqueeze(x, [axis + 1]), sizes[:axis + 1] + [a.repeats] + sizes[axis + 1:])
  replace: >-
    torch_reshape(spread, sizes[:axis] + [size_times(sizes[axis], a.repeats)] + sizes[axis + 1:])

- rule: lower.pytorch.cat
  why: Concat, in the type of the result. PyTorch skips an empty vector, whatever the rank.
  risk: exact
  match: aten.cat(*parts, **a) | aten.concat(*parts, **a)
  let:
    kept: "[part for part in parts if not proven(part.shape == [0])] or parts"
  replace: Concat(*[cast_to(part, result.dtype) for part in kept], axis=default(a.dim, 0))

- rule: lower.pytorch.stack
  why: Concat along a new axis.
  risk: exact
  match: aten.stack(*parts, **a)
  let:
    axis: default(a.dim, 0)
  replace: Concat(*[Unsqueeze(cast_to(part, result.dtype), [axis]) for part in parts], axis=axis)

- rule: lower.pytorch.split
  why: Split, into parts of one size.
  risk: exact
  match: aten.split(x, size, **a)
  replace: torch_split(x, item_of(as_vector(size), 0), default(a.dim, 0), output_count)

- rule: lower.pytorch.chunk
  why: Split, into parts as equal as their number allows.
  risk: exact
  match: aten.chunk(x, **a)
  let:
    axis: default(a.dim, 0)
    part: size_over(size_plus(size_of(x, axis), a.chunks - 1), a.chunks)
  replace: torch_split(x, part, axis, output_count)

- rule: lower.pytorch.split_with_sizes
  why: ONNX calls it Split.
  risk: exact
  match: aten.split_with_sizes(x, sizes, **a)
  replace: Split(x, sizes, axis=default(a.dim, 0), outputs=sizes.size)

- rule: lower.pytorch.unbind
  why: One Gather for each index of an axis.
  risk: exact
  match: aten.unbind(x, **a)
  replace: "[Gather(x, at, axis=default(a.dim, 0)) for at in range(output_count)]"

- rule: lower.pytorch.slice
  why: Slice, along one axis.
  risk: exact
  match: aten.slice(x, start?, end?, step?, **a)
  let:
    first: default(start, 0)
    last: default(end, largest_int)
  cases:
    - when: proven(first == 0 and last == largest_int and default(step, 1) == 1)
      replace: x
    - replace: Slice(x, [first], [last], [default(a.dim, 0)], [default(step, 1)])

- rule: lower.pytorch.narrow
  why: Slice, from a start and a length.
  risk: exact
  match: aten.narrow(x, start, length, **a)
  let:
    rest: Slice(x, [start], [largest_int], [a.dim])
  cases:
    - when: proven(start >= 0)
      replace: Slice(x, [start], [fold(Add(start, length))], [a.dim])
    - replace: Slice(rest, [0], [length], [a.dim])

- rule: lower.pytorch.select
  why: Gather, of one index.
  risk: exact
  match: aten.select(x, at, **a)
  replace: Gather(x, at, axis=a.dim)

- rule: lower.pytorch.flip
  why: Slice, backwards.
  risk: exact
  match: aten.flip(x, **a)
  replace: reverse_axes(x, constant(a.dims, int64))

- rule: lower.pytorch.roll
  why: The end of each axis, and then its start.
  risk: exact
  match: aten.roll(x, **a)
  cases:
    - when: a.dims
      replace: torch_roll(x, a.shifts, a.dims)
    - replace: torch_reshape(torch_roll(Reshape(x, [-1]), a.shifts, [0]), torch_shape(x))

- rule: lower.pytorch.tril
  why: Trilu, keeping the lower triangle.
  risk: exact
  match: aten.tril(x, diagonal?)
  replace: Trilu(x, diagonal, upper=0)

- rule: lower.pytorch.triu
  why: Trilu, keeping the upper triangle.
  risk: exact
  match: aten.triu(x, diagonal?)
  replace: Trilu(x, diagonal, upper=1)

- rule: lower.pytorch.pad
  why: Pad. PyTorch lists the last axis first, with both ends of each axis together.
  risk: exact
  match: aten.pad(x, pads, value?, **a) | aten.constant_pad_nd(x, pads, value?, **a)
  let:
    count: pads.size // 2
    ends: >-
      [[0] * (x.rank - count) + [item_of(pads, 2 * i + end) for i in reversed(range(count))]
        for end in [0, 1]]
    mode: '"edge" if a.mode == "replicate" else "wrap" if a.mode == "circular" else a.mode'
  replace: Pad(x, ends[0] + ends[1], none if value == none else cast_to(value, x.dtype), mode=mode)

- rule: lower.pytorch.pixel_shuffle
  why: DepthToSpace, with the channel outermost.
  risk: exact
  match: aten.pixel_shuffle(x, **a)
  replace: DepthToSpace(x, blocksize=a.upscale_factor, mode="CRD")

- rule: lower.pytorch.pixel_unshuffle
  why: Blocks of pixels moved into channels, with the channel outermost.
  risk: exact
  match: aten.pixel_unshuffle(x, **a)
  where: x.rank == 4
  let:
    block: a.downscale_factor
    height: size_over(size_of(x, 2), block)
    width: size_over(size_of(x, 3), block)
    blocks: Transpose(Reshape(x, [0, 0, height, block, width, block]), perm=[0, 1, 3, 5, 2, 4])
  replace: Reshape(blocks, [0, size_times(size_of(x, 1), block * block), height, width])

- rule: lower.pytorch.channel_shuffle
  why: The groups of channels, interleaved.
  risk: exact
  match: aten.channel_shuffle(x, **a)
  let:
    sizes: sizes_of(x)
    grouped: Reshape(x, [0, a.groups, size_over(sizes[1], a.groups)] + sizes[2:])
  replace: Reshape(torch_swap_axes(grouped, 1, 2), [0] + sizes[1:])
