# Layers that move, choose or reduce values.

- rule: lower.caffe.split
  why: Each top is a copy of the bottom.
  risk: exact
  match: caffe.Split(x, outputs=count)
  replace: "[Identity(x) for top in range(count)]"

- rule: lower.caffe.silence
  why: It only keeps its bottoms from being outputs.
  risk: exact
  match: caffe.Silence(*xs)
  replace: "[]"

- rule: lower.caffe.parameter
  why: Its top is its blob.
  risk: exact
  match: caffe.Parameter(blob, shape=shape)
  replace: Identity(blob)

- rule: lower.caffe.concat
  why: ONNX has the same operator.
  risk: exact
  match: caffe.Concat(*parts, axis=axis, concat_dim=old_axis)
  replace: Concat(*parts, axis=default(old_axis, axis))

- rule: lower.caffe.slice
  why: Split, at the given points or into equal parts.
  risk: exact
  match: caffe.Slice(x, axis=new_axis, slice_dim=old_axis, slice_point=points, outputs=count)
  where: len(points) in [0, count - 1]
  let:
    axis: default(old_axis, new_axis)
    whole: size_of(x, axis)
    edges: "[0, *points, whole]"
    sizes: >-
      [size_minus(edges[i + 1], edges[i]) for i in range(count)] if points
      else [size_over(whole, count)] * count
  replace: Split(x, sizes, axis=axis, outputs=count)

- rule: lower.caffe.flatten
  why: A run of axes merged into one.
  risk: exact
  match: caffe.Flatten(x, axis=axis, end_axis=end_axis)
  let:
    kept_after: sizes_of(x)[positive_axis(end_axis, x.rank) + 1:]
  cases:
    - when: axis == 1 and end_axis == -1
      replace: Flatten(x)
    - replace: Reshape(x, [0] * positive_axis(axis, x.rank) + [-1] + kept_after)

- rule: lower.caffe.reshape
  why: Reshape, of all the axes or of a run of them. In both, 0 copies a size.
  risk: exact
  match: caffe.Reshape(x, shape=shape, axis=axis, num_axes=count)
  let:
    first: axis if axis >= 0 else x.rank + axis + 1
    kept_after: "[] if count == -1 else sizes_of(x)[first + count:]"
  replace: Reshape(x, [0] * first + list(shape) + kept_after)

- rule: lower.caffe.permute
  why: Transpose. The axes that are not listed follow in their order.
  risk: exact
  match: caffe.Permute(x, order=order)
  let:
    listed: list(order)
  replace: Transpose(x, perm=listed + [axis for axis in range(x.rank) if axis not in listed])

- rule: lower.caffe.shuffle_channel
  why: The channels dealt out from their groups in turn.
  risk: exact
  match: caffe.ShuffleChannel(x, group=groups)
  let:
    sizes: sizes_of(x)
    grouped: Reshape(x, [0, groups, size_over(sizes[1], groups), *sizes[2:]])
  replace: Reshape(Transpose(grouped, perm=[0, 2, 1, *range(3, x.rank + 1)]), [0, *sizes[1:]])

- rule: lower.caffe.tile
  why: Tile along one axis.
  risk: exact
  match: caffe.Tile(x, axis=axis, tiles=count)
  replace: Tile(x, [count if i == positive_axis(axis, x.rank) else 1 for i in range(x.rank)])

- rule: lower.caffe.crop
  why: Slice to the second bottom's sizes, from `axis` on.
  risk: exact
  match: caffe.Crop(x, like, axis=axis, offset=offsets)
  let:
    axes: range(positive_axis(axis, x.rank), x.rank)
    starts: for_each_axis(offsets, none, none, len(axes), 0)
    ends: "[size_plus(starts[i], size_of(like, axes[i])) for i in range(len(axes))]"
  where: not any([proven(ends[i] > x.shape[axes[i]]) for i in range(len(axes))])
  replace: Slice(x, starts, ends, axes)

- rule: lower.caffe.reduction
  why: A reduction of every axis from `axis` on, times a factor.
  risk: low
  match: caffe.Reduction(x, operation=operation, axis=axis, coeff=factor)
  let:
    axes: range(positive_axis(axis, x.rank), x.rank)
    y: >-
      ReduceSum(x, axes, keepdims=0) if operation == "SUM"
      else ReduceL1(x, axes, keepdims=0) if operation == "ASUM"
      else ReduceSumSquare(x, axes, keepdims=0) if operation == "SUMSQ"
      else ReduceMean(x, axes, keepdims=0)
  replace: scaled_and_shifted(y, factor, 0)

- rule: lower.caffe.arg_max
  why: The largest values or their places, as floats. Of equal values, the last comes first.
  risk: exact
  match: caffe.ArgMax(x, out_max_val=gives_values, top_k=k, axis=given_axis)
  let:
    axis: default(given_axis, 2)
    searched: Reshape(x, [0, 1, -1]) if given_axis == none else x
    top: TopK(Slice(searched, [-1], [-largest_int], [axis], [-1]), [k], axis=axis, outputs=2)
    places: >-
      Cast(ArgMax(searched, axis=axis, select_last_index=1) if k == 1
           else Sub(size_minus(size_of(searched, axis), 1), top[1]), to=float32)
    rows: Concat(places, top[0], axis=1) if gives_values else places
  cases:
    - when: given_axis != none
      replace: top[0] if gives_values else places
    - replace: rows if x.rank <= 3 else Unsqueeze(rows, range(3, x.rank))
