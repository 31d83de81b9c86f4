# Operators that move values. Those that take `**a` move a quantised tensor's integers as they are.

- rule: lower.tflite.reshape
  why: Reshape, to the second input or else to the shape among the options.
  risk: exact
  match: tflite.RESHAPE(x, shape?, **a)
  let:
    # Old converters wrote [0] for a scalar.
    stated: "[] if a.new_shape == [0] else a.new_shape"
    wanted: as_int64(shape) if shape != none and shape.rank == 1 else stated
  replace: Reshape(x, wanted, allowzero=1 if proven(0 in wanted) else none)

- rule: lower.tflite.squeeze
  why: ONNX calls it Squeeze.
  risk: exact
  match: tflite.SQUEEZE(x, **a)
  replace: Squeeze(x, a.squeeze_dims or none)

- rule: lower.tflite.expand_dims
  why: ONNX calls it Unsqueeze.
  risk: exact
  match: tflite.EXPAND_DIMS(x, axis, **a)
  replace: Unsqueeze(x, [item_of(axis, 0)])

- rule: lower.tflite.transpose
  why: ONNX calls it Transpose.
  risk: exact
  match: tflite.TRANSPOSE(x, order, **a)
  replace: Transpose(x, perm=positive_axis(list(order), order.size))

- rule: lower.tflite.concatenation
  why: Concat, and then the fused activation.
  risk: exact
  match: tflite.CONCATENATION(*parts, axis=axis, fused_activation_function=activation)
  replace: tflite_activation(Concat(*parts, axis=axis), activation)

- rule: lower.tflite.pack
  why: Concat along a new axis.
  risk: exact
  match: tflite.PACK(*parts, **a)
  replace: Concat(*[Unsqueeze(part, [a.axis]) for part in parts], axis=a.axis)

- rule: lower.tflite.unpack
  why: One slice for each index of an axis.
  risk: exact
  match: tflite.UNPACK(x, **a)
  replace: >-
    [Squeeze(part, [a.axis]) for part in Split(x, [1] * a.num, axis=a.axis, outputs=a.num)]

- rule: lower.tflite.split
  why: Split into equal parts.
  risk: exact
  match: tflite.SPLIT(axis, x, **a)
  let:
    part: size_over(size_of(x, scalar(axis)), a.num_splits)
  replace: Split(x, [part] * a.num_splits, axis=scalar(axis), outputs=a.num_splits)

- rule: lower.tflite.split_v
  why: Split into given sizes, of which one may be -1 for the rest.
  risk: exact
  match: tflite.SPLIT_V(x, given, axis, **a)
  let:
    sizes: as_int64(given)
    whole: size_of(x, scalar(axis))
    settled: >-
      [size_minus(whole, sum(given) + 1) if size == -1 else size for size in given]
      if is_constant(list(given))
      else Where(Equal(sizes, -1), Sub(whole, Add(ReduceSum(sizes), 1)), sizes)
  replace: Split(x, settled, axis=scalar(axis), outputs=a.num_splits)

- rule: lower.tflite.slice
  why: Slice, from starts and sizes.
  risk: exact
  match: tflite.SLICE(x, begin, size, **a)
  replace: slice_by_size(x, begin, size)

- rule: lower.tflite.strided_slice
  why: Slice, with axes dropped and added as the masks say.
  risk: exact
  match: tflite.STRIDED_SLICE(x, begin, end, strides, **a)
  replace: >-
    strided_slice(x, begin, fold(Add(begin, end)) if a.offset else end, strides, a.begin_mask,
                  a.end_mask, a.ellipsis_mask, a.new_axis_mask, a.shrink_axis_mask)

- rule: lower.tflite.pad
  why: Pad with zeros.
  risk: exact
  match: tflite.PAD(x, pairs)
  replace: Pad(x, pads_of_pairs(pairs))

- rule: lower.tflite.padv2
  why: Pad with a value.
  risk: exact
  match: tflite.PADV2(x, pairs, value)
  replace: Pad(x, pads_of_pairs(pairs), as_scalar(value))

- rule: lower.tflite.mirror_pad
  why: Pad with a reflection, which repeats the edge if it is symmetric.
  risk: exact
  match: tflite.MIRROR_PAD(x, pairs, **a)
  replace: >-
    Pad(x, pads_of_pairs(pairs), mode="reflect") if a.mode == "REFLECT"
    else symmetric_pad(x, pairs, 0)

- rule: lower.tflite.tile
  why: ONNX calls it Tile.
  risk: exact
  match: tflite.TILE(x, repeats, **a)
  replace: Tile(x, as_int64(repeats))

- rule: lower.tflite.broadcast_to
  why: ONNX calls it Expand.
  risk: exact
  match: tflite.BROADCAST_TO(x, shape, **a)
  replace: Expand(x, as_int64(shape))

- rule: lower.tflite.broadcast_args
  why: For each axis, the size that is not 1.
  risk: exact
  match: tflite.BROADCAST_ARGS(a, b)
  let:
    rank: max(a.size, b.size)
    first: Pad(a, [rank - a.size, 0], 1)
    second: Pad(b, [rank - b.size, 0], 1)
  replace: Where(Equal(first, 1), second, first)

- rule: lower.tflite.gather
  why: Gather, or GatherND where there are batch axes.
  risk: exact
  match: tflite.GATHER(x, indices, **a)
  replace: gather_in_batches(x, indices, a.axis, a.batch_dims)

- rule: lower.tflite.gather_nd
  why: ONNX calls it GatherND.
  risk: exact
  match: tflite.GATHER_ND(x, indices, **a)
  replace: GatherND(x, as_int64(indices))

- rule: lower.tflite.scatter_nd
  why: Updates added into zeros.
  risk: low
  match: tflite.SCATTER_ND(indices, updates, shape)
  replace: >-
    ScatterND(zeros_of_shape(as_int64(shape), updates), as_int64(indices), updates, reduction="add")

- rule: lower.tflite.sparse_to_dense
  why: Values scattered over a default.
  risk: exact
  match: tflite.SPARSE_TO_DENSE(indices, shape, given, fallback, validate_indices=validate)
  let:
    rows: as_int64(indices) if indices.rank == 2 else Reshape(as_int64(indices), [-1, 1])
  replace: ScatterND(Expand(fallback, as_int64(shape)), rows, Expand(given, [size_of(rows, 0)]))

- rule: lower.tflite.dynamic_update_slice
  why: A block scattered into place. Its corner is moved so that all of it fits.
  risk: exact
  match: tflite.DYNAMIC_UPDATE_SLICE(x, block, start, **a)
  let:
    corner: Max(Min(as_int64(start), Sub(Shape(x), Shape(block))), 0)
    # The axes after the last one that the block covers only in part need no index.
    depth: max([1] + [i + 1 for i in range(x.rank) if not proven(block.shape[i] == x.shape[i])])
    grid: "[*sizes_of(block)[:depth], 1]"
    coordinates: >-
      [Expand(Reshape(Range(0, as_scalar(constant(size_of(block, i), int64)), 1),
                      [-1] + [1] * (depth - i)), grid) for i in range(depth)]
  replace: ScatterND(x, Add(Concat(*coordinates, axis=-1), Slice(corner, [0], [depth])), block)

- rule: lower.tflite.reverse_v2
  why: Slice backwards.
  risk: exact
  match: tflite.REVERSE_V2(x, axes, **a)
  replace: reverse_axes(x, axes)

- rule: lower.tflite.reverse_sequence
  why: ReverseSequence, with its two axes moved to the front.
  risk: exact
  match: tflite.REVERSE_SEQUENCE(x, lengths, **a)
  let:
    front: "[a.batch_dim, a.seq_dim]"
    order: front + [axis for axis in range(x.rank) if axis not in front]
    turned: ReverseSequence(Transpose(x, perm=order), as_int64(lengths), batch_axis=0, time_axis=1)
  replace: Transpose(turned, perm=[index(order, axis) for axis in range(x.rank)])

- rule: lower.tflite.space_to_batch_nd
  why: A pad, and then blocks of space moved into the batch.
  risk: exact
  match: tflite.SPACE_TO_BATCH_ND(x, block, pairs)
  replace: space_to_batch(x, block, pairs)

- rule: lower.tflite.batch_to_space_nd
  why: The batch woven back into space, and then cropped.
  risk: exact
  match: tflite.BATCH_TO_SPACE_ND(x, block, crops, **a)
  replace: batch_to_space(x, block, crops)

- rule: lower.tflite.shape
  why: ONNX calls it Shape.
  risk: exact
  match: tflite.SHAPE(x, **a)
  replace: cast_to(Shape(x), dtype_of_code(a.out_type))

- rule: lower.tflite.rank
  why: The length of the shape.
  risk: exact
  match: tflite.RANK(x, **a)
  replace: Cast(Size(Shape(x)), to=int32)

- rule: lower.tflite.fill
  why: One value, expanded.
  risk: exact
  match: tflite.FILL(shape, value, **a)
  replace: Expand(value, as_int64(shape))

- rule: lower.tflite.zeros_like
  why: Zeros in the input's shape.
  risk: exact
  match: tflite.ZEROS_LIKE(x, **a)
  replace: zeros_of_shape(Shape(x), x)

- rule: lower.tflite.range
  why: ONNX calls it Range.
  risk: low
  match: tflite.RANGE(start, limit, step)
  replace: Range(start, limit, step)

- rule: lower.tflite.one_hot
  why: A comparison of each index with every class.
  risk: exact
  match: tflite.ONE_HOT(indices, depth, hot, cold, axis=axis)
  replace: one_hot(indices, depth, as_scalar(hot), as_scalar(cold), axis)
