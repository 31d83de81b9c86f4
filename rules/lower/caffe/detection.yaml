# The layers of the SSD and Fast R-CNN forks.

- rule: lower.caffe.roi_pooling
  why: ONNX calls it MaxRoiPool.
  risk: exact
  match: caffe.ROIPooling(x, regions, pooled_h=height, pooled_w=width, spatial_scale=scale)
  let:
    rows: regions if proven(regions.rank == 2) else Reshape(regions, [-1, 5])
  replace: MaxRoiPool(x, rows, pooled_shape=[height, width], spatial_scale=scale)

- rule: lower.caffe.normalize
  why: A division by the length across channels or across the whole picture, and then a scale.
  risk: low
  match: caffe.Normalize(x, scale, across_spatial=is_whole, channel_shared=is_shared, eps=epsilon)
  let:
    length: Sqrt(Add(ReduceSumSquare(x, range(1, x.rank) if is_whole else [1]), epsilon))
  replace: Mul(Div(x, length), scale if is_shared else lined_up(scale, x, 1))

# Appends each of `given` that is new to `ratios`, with its reciprocal if `flips`.
- function: prior_ratios
  parameters: [ratios, given, flips]
  let:
    is_new: all([abs(given[0] - ratio) >= 1e-6 for ratio in ratios])
    added: "[] if not is_new else [given[0], 1 / given[0]] if flips else [given[0]]"
  result: prior_ratios(ratios + added, given[1:], flips) if given else ratios

# The widths and heights for one min_size. Caffe cuts min_size and max_size down to whole pixels.
- function: prior_sizes
  parameters: [small, large, ratios]
  let:
    side: int(small)
    between: "[] if large == none else [[sqrt(side * int(large))] * 2]"
  result: "[[side, side], *between, *[[side * sqrt(r), side / sqrt(r)] for r in ratios[1:]]]"

- function: as_float_vector
  parameters: [sizes]
  result: cast_to(constant(sizes, int64), float32)

- function: counted_up
  parameters: [count]
  result: Range(0, as_scalar(constant(count, int64)), 1)

- rule: lower.caffe.prior_box
  why: Boxes of several shapes around the centre of each cell, and their variances.
  risk: low
  match: caffe.PriorBox(x, picture?, **a)
  where:
    - is_understood(a)
    - len(a.min_size) > 0 and len(a.max_size) in [0, len(a.min_size)]
    - len(a.variance) in [0, 1, 4]
  let:
    ratios: prior_ratios([1], list(a.aspect_ratio), a.flip)
    sizes: >-
      [*prior_sizes(a.min_size[i], a.max_size[i] if a.max_size else none, ratios)
       for i in range(len(a.min_size))]
    # Each pair from here on is across, and then down.
    cells: "[size_of(x, 3), size_of(x, 2)]"
    extent: >-
      as_float_vector([default(a.img_w, a.img_size, size_of(picture, 3)),
                       default(a.img_h, a.img_size, size_of(picture, 2))])
    stated_step: "[default(a.step_w, a.step), default(a.step_h, a.step)]"
    step: Div(extent, as_float_vector(cells)) if none in stated_step else stated_step
    grid: "[cells[1], cells[0], 1, 1]"
    places: >-
      Concat(Expand(Reshape(counted_up(cells[0]), [-1, 1, 1]), grid),
             Expand(Reshape(counted_up(cells[1]), [-1, 1, 1, 1]), grid), axis=-1)
    centres: Mul(Add(Cast(places, to=float32), a.offset), step)
    halves: constant([[size[0] / 2, size[1] / 2] for size in sizes], float32)
    corners: Concat(Div(Sub(centres, halves), extent), Div(Add(centres, halves), extent), axis=-1)
    boxes: Clip(corners, 0, 1) if a.clip else corners
    variances: Expand(constant(a.variance or [0.1], float32), Shape(boxes))
  replace: Concat(Reshape(boxes, [1, 1, -1]), Reshape(variances, [1, 1, -1]), axis=1)

# The near and the far corners, each [batch, priors, 2].
- function: decoded_corners
  parameters: [locations, priors, a]
  let:
    halves: Reshape(Slice(priors, [0], [1], [0]), [2, -1, 4])
    prior: Split(Gather(halves, 0), [2, 2], axis=-1, outputs=2)
    given: Reshape(locations, [0, -1, 4])
    offset: >-
      Split(given if a.variance_encoded_in_target else Mul(given, Gather(halves, 1)), [2, 2],
            axis=-1, outputs=2)
    size: Sub(prior[1], prior[0])
    centre: Add(Mul(offset[0], size), Mul(Add(prior[0], prior[1]), 0.5))
    half: Mul(Mul(Exp(offset[1]), size), 0.5)
  cases:
    - when: a.code_type == "CENTER_SIZE"
      result: "[Sub(centre, half), Add(centre, half)]"
    - when: a.code_type == "CORNER_SIZE"
      result: "[Add(prior[i], Mul(offset[i], size)) for i in range(2)]"
    - result: "[Add(prior[i], offset[i]) for i in range(2)]"

# The scores, with all but the `count` highest along the last axis at minus infinity.
- function: only_highest
  parameters: [scores, count]
  let:
    top: TopK(scores, Min(Shape(scores, start=-1), count), outputs=2)
    nothing: Expand(constant(-inf, float32), Shape(scores))
  result: scores if count < 0 else ScatterElements(nothing, top[1], top[0], axis=-1)

- rule: lower.caffe.detection_output
  why: >-
    Boxes decoded and suppressed for each class. Each row holds the picture, the class, the score
    and the corners. If nothing is found, each picture has one row of -1.
  risk: low
  match: caffe.DetectionOutput(locations, confidences, priors, *unread, **a)
  where:
    - is_understood(a)
    - a.share_location
    - default(a.eta, 1) == 1
    - len(unread) <= 1
  let:
    decoded: decoded_corners(locations, priors, a)
    corners: "[Clip(corner, 0, 1) for corner in decoded] if a.clip else decoded"
    by_class: Transpose(Reshape(confidences, [0, -1, a.num_classes]), perm=[0, 2, 1])
    is_background: Unsqueeze(Equal(counted_up(a.num_classes), a.background_label_id), [1])
    candidates: only_highest(Where(is_background, -inf, by_class), default(a.top_k, -1))
    # A box whose corners have crossed overlaps nothing.
    found: >-
      NonMaxSuppression(Concat(corners[0], Max(*corners), axis=-1), candidates,
                        [size_of(by_class, 2)], [default(a.nms_threshold, 0.3)],
                        [default(a.confidence_threshold, lowest(float32))])
    scores: GatherND(by_class, found)
    pictures: Unsqueeze(counted_up(size_of(locations, 0)), [1])
    by_picture: Where(Equal(pictures, Gather(found, 0, axis=1)), scores, -inf)
    is_kept: Greater(ReduceMax(only_highest(by_picture, a.keep_top_k), [0], keepdims=0), -inf)
    all_rows: >-
      Concat(Cast(Gather(found, [0, 1], axis=1), to=float32), Unsqueeze(scores, [1]),
             GatherND(Concat(*corners, axis=-1), Gather(found, [0, 2], axis=1)), axis=1)
    rows: Compress(all_rows, is_kept, axis=0)
    blank_count: Where(Equal(Shape(rows, end=1), 0), Shape(pictures, end=1), 0)
    blanks: Slice(Pad(Cast(pictures, to=float32), [0, 0, 0, 6], -1), [0], blank_count, [0])
  replace: Unsqueeze(Concat(rows, blanks, axis=0), [0, 1])
