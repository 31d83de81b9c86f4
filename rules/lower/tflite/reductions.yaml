# Reductions, and operators that rank or choose.

- rule: lower.tflite.sum
  why: ONNX calls it ReduceSum.
  risk: low
  match: tflite.SUM(x, axes, keep_dims=keep)
  replace: >-
    ReduceSum(x, reduced_axes(x, axes), keepdims=keep, noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tflite.mean
  why: ONNX calls it ReduceMean.
  risk: low
  match: tflite.MEAN(x, axes, keep_dims=keep)
  replace: >-
    ReduceMean(x, reduced_axes(x, axes), keepdims=keep, noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tflite.reduce_prod
  why: ONNX calls it ReduceProd.
  risk: low
  match: tflite.REDUCE_PROD(x, axes, keep_dims=keep)
  replace: >-
    ReduceProd(x, reduced_axes(x, axes), keepdims=keep, noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tflite.reduce_max
  why: ONNX calls it ReduceMax.
  risk: exact
  match: tflite.REDUCE_MAX(x, axes, keep_dims=keep)
  replace: >-
    ReduceMax(x, reduced_axes(x, axes), keepdims=keep, noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tflite.reduce_min
  why: ONNX calls it ReduceMin.
  risk: exact
  match: tflite.REDUCE_MIN(x, axes, keep_dims=keep)
  replace: >-
    ReduceMin(x, reduced_axes(x, axes), keepdims=keep, noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tflite.reduce_any
  why: Whether the largest is 1.
  risk: exact
  match: tflite.REDUCE_ANY(x, axes, keep_dims=keep)
  replace: >-
    Greater(ReduceMax(Cast(x, to=int32), reduced_axes(x, axes), keepdims=keep,
                      noop_with_empty_axes=reduces_nothing(axes)), 0)

- rule: lower.tflite.reduce_all
  why: Whether the smallest is 1.
  risk: exact
  match: tflite.REDUCE_ALL(x, axes, keep_dims=keep)
  replace: >-
    Greater(ReduceMin(Cast(x, to=int32), reduced_axes(x, axes), keepdims=keep,
                      noop_with_empty_axes=reduces_nothing(axes)), 0)

- rule: lower.tflite.arg_max
  why: ONNX calls it ArgMax.
  risk: exact
  match: tflite.ARG_MAX(x, axis, output_type=type)
  replace: cast_to(ArgMax(x, axis=scalar(axis), keepdims=0), dtype_of_code(type))

- rule: lower.tflite.arg_min
  why: ONNX calls it ArgMin.
  risk: exact
  match: tflite.ARG_MIN(x, axis, output_type=type)
  replace: cast_to(ArgMin(x, axis=scalar(axis), keepdims=0), dtype_of_code(type))

- rule: lower.tflite.topk_v2
  why: TopK along the last axis, with 32-bit indices.
  risk: exact
  match: tflite.TOPK_V2(x, k)
  let:
    top: TopK(x, as_vector(as_int64(k)), outputs=2)
  replace: "[top[0], Cast(top[1], to=int32)]"

- rule: lower.tflite.cumsum
  why: ONNX calls it CumSum.
  risk: low
  match: tflite.CUMSUM(x, axis, exclusive=exclusive, reverse=reverse)
  replace: CumSum(x, as_scalar(axis), exclusive=exclusive, reverse=reverse)

- rule: lower.tflite.segment_sum
  why: Rows added into their segments, as many as the highest needs.
  risk: low
  match: tflite.SEGMENT_SUM(x, segments)
  replace: segment_sum(x, segments, size_plus(item_of(fold(ReduceMax(segments)), 0), 1))

- rule: lower.tflite.unsorted_segment_sum
  why: Rows added into their segments.
  risk: low
  match: tflite.UNSORTED_SEGMENT_SUM(x, segments, count)
  replace: segment_sum(x, segments, item_of(count, 0))

- rule: lower.tflite.where
  why: The coordinates of the true elements, one to a row.
  risk: exact
  match: tflite.WHERE(x)
  replace: Transpose(NonZero(x), perm=[1, 0])

- rule: lower.tflite.unique
  why: Unique, in order of first appearance, and each element's place among them.
  risk: exact
  match: tflite.UNIQUE(x, idx_out_type=type)
  let:
    found: Unique(x, sorted=0, outputs=3)
  replace: "[found[0], cast_to(found[2], dtype_of_code(type))]"

- rule: lower.tflite.bucketize
  why: The number of boundaries that each element has reached.
  risk: exact
  match: tflite.BUCKETIZE(x, boundaries=boundaries)
  where: is_float(x)
  replace: ReduceSum(Cast(Not(Less(Unsqueeze(x, [-1]), boundaries)), to=int32), [-1], keepdims=0)

# The chosen boxes, filled up with zeros to `limit`; their scores likewise; and their number.
- function: tflite_suppression
  parameters: [boxes, scores, limit, overlap, threshold]
  let:
    most: as_vector(as_int64(limit))
    found: >-
      NonMaxSuppression(Unsqueeze(boxes, [0]), Unsqueeze(scores, [0, 1]), most,
                        as_vector(overlap), as_vector(threshold))
    chosen: Gather(found, 2, axis=1)
    pads: "[0, Sub(most, Shape(chosen))]"
  result: >-
    [Cast(Pad(chosen, pads), to=int32), Pad(Gather(scores, chosen), pads),
     Cast(Size(chosen), to=int32)]

- rule: lower.tflite.non_max_suppression_v4
  why: NonMaxSuppression for one class, filled up to a fixed length.
  risk: low
  match: tflite.NON_MAX_SUPPRESSION_V4(boxes, scores, limit, overlap, threshold)
  let:
    results: tflite_suppression(boxes, scores, limit, overlap, threshold)
  replace: "[results[0], results[2]]"

- rule: lower.tflite.non_max_suppression_v5
  why: NonMaxSuppression for one class, filled up to a fixed length.
  risk: low
  match: tflite.NON_MAX_SUPPRESSION_V5(boxes, scores, limit, overlap, threshold, softness)
  where: scalar(softness) == 0
  replace: tflite_suppression(boxes, scores, limit, overlap, threshold)
