# TensorFlow's operators that pick and place elements by index.

- rule: lower.tf.gather
  why: Gather along the first axis.
  risk: exact
  match: tf.Gather(x, indices)
  replace: Gather(x, indices, axis=0)

- rule: lower.tf.gather_v2
  why: Gather, or GatherND where leading axes are batches.
  risk: exact
  match: tf.GatherV2(x, indices, axis, **a)
  replace: gather_in_batches(x, indices, scalar(axis), default(a.batch_dims, 0))

- rule: lower.tf.resource_gather
  why: A gather from a variable's stored value.
  risk: exact
  match: tf.ResourceGather(x, indices, **a)
  where: default(a.batch_dims, 0) >= 0
  replace: gather_in_batches(x, indices, default(a.batch_dims, 0), default(a.batch_dims, 0))

- rule: lower.tf.gather_nd
  why: ONNX calls it GatherND.
  risk: exact
  match: tf.GatherNd(x, indices)
  replace: GatherND(x, as_int64(indices))

- rule: lower.tf.scatter_nd
  why: A ScatterND that adds to zeros.
  match: tf.ScatterNd(indices, updates, shape, **a)
  replace: >-
    ScatterND(zeros_of_shape(as_int64(shape), a.T), as_int64(indices), updates, reduction="add")

- rule: lower.tf.tensor_scatter_update
  why: ONNX calls it ScatterND.
  risk: exact
  match: tf.TensorScatterUpdate(x, indices, updates)
  replace: ScatterND(x, as_int64(indices), updates)

- rule: lower.tf.tensor_scatter_add
  why: A ScatterND that adds.
  match: tf.TensorScatterAdd(x, indices, updates)
  replace: ScatterND(x, as_int64(indices), updates, reduction="add")

- rule: lower.tf.unsorted_segment_sum
  why: A ScatterND that adds rows to zeros.
  match: tf.UnsortedSegmentSum(x, segments, count)
  replace: segment_sum(x, segments, item_of(count, 0))

- rule: lower.tf.invert_permutation
  why: Each position is scattered to the place that it names.
  risk: exact
  match: tf.InvertPermutation(order)
  replace: ScatterElements(order, order, Range(0, Cast(Size(order), to=order.dtype), 1))

# ONNX Runtime has none for int32.
- rule: lower.tf.unique
  why: Unique, in the order of first appearance.
  risk: exact
  match: tf.Unique(x, **a)
  let:
    found: Unique(as_int64(x) if x.dtype == int32 else x, sorted=0, outputs=3)
  replace: "[cast_to(found[0], a.T), cast_to(found[2], default(a.out_idx, int32))]"

- rule: lower.tf.one_hot
  why: A comparison of each index with each class.
  risk: exact
  match: tf.OneHot(indices, depth, hot, cold, **a)
  replace: one_hot(indices, depth, hot, cold, default(a.axis, -1))

- rule: lower.tf.where
  why: NonZero, with a row for each position.
  risk: exact
  match: tf.Where(x)
  replace: Transpose(NonZero(x), perm=[1, 0])

- rule: lower.tf.matrix_band_part
  why: A Trilu for each side. A negative count keeps the whole of its triangle.
  risk: exact
  match: tf.MatrixBandPart(x, below, above)
  let:
    cut: x if scalar(above) < 0 else Trilu(x, scalar(above), upper=0)
  where: is_constant([scalar(below), scalar(above)])
  replace: Identity(cut) if scalar(below) < 0 else Trilu(cut, -scalar(below), upper=1)

- function: tf_best_boxes
  parameters: [boxes, scores, most, overlap, least_score]
  let:
    floor_score: "[-inf] if least_score == none else as_vector(least_score)"
    found: >-
      NonMaxSuppression(Unsqueeze(boxes, [0]), Unsqueeze(scores, [0, 1]), as_vector(as_int64(most)),
                        as_vector(overlap), floor_score)
  result: Cast(Gather(found, constant(2, int64), axis=1), to=int32)

- function: tf_pad_to
  parameters: [x, length, is_wanted]
  result: Pad(x, [0, Sub(as_vector(as_int64(length)), Shape(x))]) if is_wanted else x

- rule: lower.tf.non_max_suppression
  why: NonMaxSuppression for one picture and one class.
  match: >-
    tf.NonMaxSuppressionV2(boxes, scores, most, overlap)
    | tf.NonMaxSuppressionV3(boxes, scores, most, overlap, least_score)
  replace: tf_best_boxes(boxes, scores, most, overlap, least_score)

- rule: lower.tf.non_max_suppression_v4
  why: NonMaxSuppression, with the number of boxes that it keeps.
  match: tf.NonMaxSuppressionV4(boxes, scores, most, overlap, least_score, **a)
  let:
    best: tf_best_boxes(boxes, scores, most, overlap, least_score)
  replace: "[tf_pad_to(best, most, a.pad_to_max_output_size), Cast(Size(best), to=int32)]"

- rule: lower.tf.non_max_suppression_v5
  why: NonMaxSuppression, with the scores and the number of boxes that it keeps.
  match: tf.NonMaxSuppressionV5(boxes, scores, most, overlap, least_score, softness, **a)
  let:
    best: tf_best_boxes(boxes, scores, most, overlap, least_score)
  where: scalar(softness) == 0
  replace: >-
    [tf_pad_to(best, most, a.pad_to_max_output_size),
     tf_pad_to(Gather(scores, best), most, a.pad_to_max_output_size), Cast(Size(best), to=int32)]
