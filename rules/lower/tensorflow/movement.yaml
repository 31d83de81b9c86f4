# TensorFlow's operators that make, measure and rearrange tensors.

- rule: lower.tf.const
  why: A large constant that the file stores as one element.
  risk: exact
  match: tf.Const(**a)
  where: a.shape != none
  replace: tf_fill(a.shape, constant(a.value))

- function: tf_fill
  parameters: [shape, element]
  cases:
    - when: is_constant(element) and element.dtype != string
      result: ConstantOfShape(shape, value=reshaped(element, [1]))
    - result: Expand(element, shape)

- rule: lower.tf.fill
  why: One element in a given shape.
  risk: exact
  match: tf.Fill(shape, element)
  replace: tf_fill(as_vector(as_int64(shape)), element)

- rule: lower.tf.zeros_like
  why: Zeros in the shape of a tensor.
  risk: exact
  match: tf.ZerosLike(x, **a)
  replace: zeros_of_shape(Shape(x), a.T)

- rule: lower.tf.ones_like
  why: Ones in the shape of a tensor.
  risk: exact
  match: tf.OnesLike(x, **a)
  replace: ConstantOfShape(Shape(x), value=constant([1], a.T))

- rule: lower.tf.range
  why: ONNX calls it Range.
  match: tf.Range(start, limit, delta)
  replace: Range(as_scalar(start), as_scalar(limit), as_scalar(delta))

- rule: lower.tf.lin_space
  why: Equal steps from the start to the stop.
  match: tf.LinSpace(start, stop, count)
  let:
    steps: Cast(count, to=start.dtype)
  replace: Add(start, Mul(Range(0, steps, 1), Div(Sub(stop, start), Max(Sub(steps, 1), 1))))

- rule: lower.tf.random_uniform
  why: The same distribution. The generators differ, so a seed is not carried over.
  match: tf.RandomUniform(shape, **a)
  replace: RandomUniformLike(zeros_of_shape(as_int64(shape), a.dtype))

- rule: lower.tf.random_normal
  why: The same distribution. The generators differ, so a seed is not carried over.
  match: tf.RandomStandardNormal(shape, **a)
  replace: RandomNormalLike(zeros_of_shape(as_int64(shape), a.dtype))

- rule: lower.tf.shape
  why: Shape, in the type that is asked for.
  risk: exact
  match: tf.Shape(x, **a)
  replace: cast_to(Shape(x), default(a.out_type, int32))

- rule: lower.tf.shape_n
  why: A Shape for each tensor.
  risk: exact
  match: tf.ShapeN(*xs, **a)
  replace: "[cast_to(Shape(x), default(a.out_type, int32)) for x in xs]"

- rule: lower.tf.size
  why: Size, in the type that is asked for.
  risk: exact
  match: tf.Size(x, **a)
  replace: cast_to(Size(x), default(a.out_type, int32))

- rule: lower.tf.rank
  why: The length of the shape.
  risk: exact
  match: tf.Rank(x)
  replace: Cast(Size(Shape(x)), to=int32)

# Before opset 14, a computed size of zero cannot be told from one that is to be kept.
- rule: lower.tf.reshape
  why: Reshape, in which a zero is a size like any other.
  risk: exact
  match: tf.Reshape(x, shape)
  let:
    may_be_zero: 0 in list(shape) if is_constant(list(shape)) else opset() >= 14
  replace: Reshape(x, as_vector(as_int64(shape)), allowzero=1 if may_be_zero else none)

- rule: lower.tf.expand_dims
  why: ONNX calls it Unsqueeze.
  risk: exact
  match: tf.ExpandDims(x, axis)
  replace: Unsqueeze(x, as_vector(as_int64(axis)))

- rule: lower.tf.squeeze
  why: Squeeze, of every axis of size 1 if none is named.
  risk: exact
  match: tf.Squeeze(x, **a)
  replace: Squeeze(x, a.squeeze_dims if a.squeeze_dims else none)

- rule: lower.tf.transpose
  why: Transpose, with its order as an attribute.
  risk: exact
  match: tf.Transpose(x, perm)
  where: is_constant(list(perm))
  replace: Transpose(x, perm=positive_axis(list(perm), len(perm))) if len(perm) else Identity(x)

- rule: lower.tf.broadcast_to
  why: ONNX calls it Expand.
  risk: exact
  match: tf.BroadcastTo(x, shape)
  replace: Expand(x, as_int64(shape))

- rule: lower.tf.tile
  why: ONNX calls it Tile.
  risk: exact
  match: tf.Tile(x, repeats)
  replace: Tile(x, as_int64(repeats))

- rule: lower.tf.concat
  why: Concat, with the axis from the first input.
  risk: exact
  match: tf.Concat(axis, *xs)
  replace: Concat(*xs, axis=scalar(axis))

- rule: lower.tf.concat_v2
  why: Concat, with the axis from the last input.
  risk: exact
  match: tf.ConcatV2(*xs)
  replace: Concat(*xs[:-1], axis=scalar(xs[-1]))

- rule: lower.tf.pack
  why: A Concat along a new axis.
  risk: exact
  match: tf.Pack(*xs, **a)
  let:
    axis: default(a.axis, 0)
  replace: Concat(*[Unsqueeze(x, [axis]) for x in xs], axis=axis)

- rule: lower.tf.unpack
  why: A Gather for each position on the axis.
  risk: exact
  match: tf.Unpack(x, **a)
  replace: "[Gather(x, constant(i, int64), axis=default(a.axis, 0)) for i in range(a.num)]"

- rule: lower.tf.split
  why: Split into equal parts.
  risk: exact
  match: tf.Split(axis, x, **a)
  replace: Split(x, axis=scalar(axis), num_outputs=a.num_split, outputs=a.num_split)

- rule: lower.tf.split_v
  why: Split by sizes, one of which may be -1 for the rest.
  risk: exact
  match: tf.SplitV(x, given, axis, **a)
  let:
    sizes: as_int64(given)
    rest: fold(Sub(constant([size_of(x, scalar(axis))], int64), Add(ReduceSum(sizes), 1)))
    is_whole: is_constant(list(sizes)) and -1 not in list(sizes)
  replace: >-
    Split(x, sizes if is_whole else fold(Where(Equal(sizes, -1), rest, sizes)), axis=scalar(axis),
          outputs=a.num_split)

- rule: lower.tf.slice
  why: Slice, with ends in place of sizes.
  risk: exact
  match: tf.Slice(x, begin, size)
  replace: slice_by_size(x, begin, size)

- rule: lower.tf.strided_slice
  why: Slice, and then the axes that its masks drop and add.
  risk: exact
  match: tf.StridedSlice(x, begin, end, strides, **a)
  replace: >-
    strided_slice(x, begin, end, strides, default(a.begin_mask, 0), default(a.end_mask, 0),
                  default(a.ellipsis_mask, 0), default(a.new_axis_mask, 0),
                  default(a.shrink_axis_mask, 0))

- rule: lower.tf.pad
  why: Pad, with all the beginnings before all the ends.
  risk: exact
  match: tf.Pad(x, pairs) | tf.PadV2(x, pairs, filler)
  replace: Pad(x, pads_of_pairs(pairs), filler)

- rule: lower.tf.mirror_pad
  why: Pad by reflection, or joined slices where the edge repeats.
  risk: exact
  match: tf.MirrorPad(x, pairs, **a)
  replace: tf_mirror_pad(x, pairs, a.mode)

- rule: lower.tf.reverse
  why: A Slice that steps backwards.
  risk: exact
  match: tf.ReverseV2(x, axes)
  replace: reverse_axes(x, axes)

- rule: lower.tf.reverse_sequence
  why: ReverseSequence, which wants its two axes first.
  risk: exact
  match: tf.ReverseSequence(x, lengths, **a)
  let:
    pair: "[default(a.batch_dim, 0), a.seq_dim]"
    order: pair + [axis for axis in range(x.rank) if axis not in pair]
    turned: ReverseSequence(Transpose(x, perm=order), as_int64(lengths), batch_axis=0, time_axis=1)
  cases:
    - when: sorted(pair) == [0, 1]
      replace: ReverseSequence(x, as_int64(lengths), batch_axis=pair[0], time_axis=pair[1])
    - replace: Transpose(turned, perm=[index(order, axis) for axis in range(x.rank)])

- rule: lower.tf.roll
  why: A Gather of the positions, shifted and wrapped, along each axis in turn.
  risk: exact
  match: tf.Roll(x, shifts, axes)
  where: is_constant(list(axes))
  replace: tf_roll(x, shifts, list(axes))

- function: tf_roll
  parameters: [x, shifts, axes]
  let:
    count: as_scalar(constant([size_of(x, axes[-1])], int64))
    sources: Mod(Sub(Range(0, count, 1), item_of(shifts, len(axes) - 1)), count)
  result: tf_roll(Gather(x, sources, axis=axes[-1]), shifts, axes[:-1]) if axes else x
