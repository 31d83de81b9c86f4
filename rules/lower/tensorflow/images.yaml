# TensorFlow's operators over pictures and volumes. Their channels come last unless `data_format`
# says otherwise, so each is lowered between two Transposes, which tidying then cancels.

- function: tf_is_channels_first
  parameters: [a]
  cases:
    - when: a.data_format in ["NCHW", "NCDHW"]
      result: true
    - when: a.data_format in [none, "NHWC", "NDHWC"]
      result: false
    - result: refuse("its data_format is {a.data_format}")

- function: tf_enter_layout
  parameters: [x, a, rank]
  result: x if tf_is_channels_first(a) else channels_first(x, rank)

- function: tf_leave_layout
  parameters: [x, a, rank]
  result: x if tf_is_channels_first(a) else channels_last(x, rank)

# Of a list with an entry for every axis, those for the spatial ones.
- function: tf_spatial
  parameters: [entries, a]
  result: entries[2:] if tf_is_channels_first(a) else entries[1:-1]

- function: tf_window
  parameters: [entries, a]
  cases:
    - when: product(entries) == product(tf_spatial(entries, a))
      result: tf_spatial(entries, a)
    - result: refuse("its window spans the batch or the channels")

- function: tf_dilations
  parameters: [a]
  result: tf_window(default(a.dilations, [1] * len(a.strides)), a)

- function: tf_explicit_pads
  parameters: [a]
  let:
    axes: tf_spatial(range(len(a.explicit_paddings) // 2), a)
    pads: a.explicit_paddings
  result: "[pads[2 * i] for i in axes] + [pads[2 * i + 1] for i in axes]"

# From [spatial..., in, out] to [out, in, spatial...].
- function: tf_filter
  parameters: [w, rank]
  result: Transpose(w, perm=[rank - 1, rank - 2, *range(rank - 2)])

- function: tf_convolve
  parameters: [x, filter, group, a]
  let:
    rank: len(a.strides)
    source: tf_enter_layout(x, a, rank)
    w: tf_filter(filter, rank)
    strides: tf_window(a.strides, a)
    result: >-
      Conv(source, w, strides=strides, dilations=tf_dilations(a), group=group,
           pads=tf_explicit_pads(a))
      if a.padding == "EXPLICIT"
      else padded_conv(source, w, none, a.padding, strides, tf_dilations(a), group)
  result: tf_leave_layout(result, a, rank)

- rule: lower.tf.conv
  why: Conv with the channels first. Only the shapes tell the number of groups.
  match: tf.Conv2D(x, w, **a) | tf.Conv3D(x, w, **a)
  let:
    groups: x.shape[1 if tf_is_channels_first(a) else -1] // w.shape[-2]
  replace: tf_convolve(x, w, groups if is_constant(groups) else 1, a)

- rule: lower.tf.depthwise_conv
  why: Conv with a group for each channel.
  match: tf.DepthwiseConv2dNative(x, w, **a)
  replace: tf_convolve(x, Reshape(w, [*w.shape[:2], 1, -1]), w.shape[2], a)

- function: tf_mirror_pad
  parameters: [x, pairs, mode]
  cases:
    - when: mode == "REFLECT"
      result: Pad(x, pads_of_pairs(pairs), mode="reflect")
    - when: mode == "SYMMETRIC"
      result: symmetric_pad(x, pairs, 0)

- rule: lower.tf.fused_pad_conv
  why: The resize, the pad and the convolution that optimize_for_inference has joined.
  match: tf.FusedPadConv2D(x, pairs, w, **a) | tf.FusedResizeAndPadConv2D(x, size, pairs, w, **a)
  let:
    resized: >-
      channels_last(resize_picture(channels_first(x, 4), size, "linear", a.resize_align_corners,
                                   false), 4)
  replace: tf_convolve(tf_mirror_pad(x if size == none else resized, pairs, a.mode), w, 1, a)

- rule: lower.tf.conv_backprop_input
  why: ConvTranspose, padded to give the sizes that are asked for.
  match: tf.Conv2DBackpropInput(sizes, w, x, **a) | tf.Conv3DBackpropInputV2(sizes, w, x, **a)
  let:
    rank: len(a.strides)
    shape: fold(Gather(sizes, [0, *range(2, rank), 1])) if tf_is_channels_first(a) else sizes
    result: >-
      padded_conv_transpose(tf_enter_layout(x, a, rank), tf_filter(w, rank), none, shape, a.padding,
                            tf_window(a.strides, a))
  cases:
    - when: a.padding == "EXPLICIT" or product(tf_dilations(a)) != 1
      replace: refuse("it has explicit padding or dilations")
    - when: proven(sizes.size != rank) or proven(shape[rank - 1] != w.shape[-2])
      replace: refuse("it has groups, or names only its spatial sizes")
    - replace: tf_leave_layout(result, a, rank)

- function: tf_max_pool
  parameters: [x, window, steps, a]
  let:
    source: tf_enter_layout(x, a, len(window))
    kernel: tf_window(window, a)
    strides: tf_window(steps, a)
    result: >-
      MaxPool(source, kernel_shape=kernel, strides=strides, pads=tf_explicit_pads(a))
      if a.padding == "EXPLICIT" else padded_max_pool(source, a.padding, kernel, strides)
  result: tf_leave_layout(result, a, len(window))

- rule: lower.tf.max_pool
  why: MaxPool with the channels first.
  risk: exact
  match: tf.MaxPool(x, **a) | tf.MaxPool3D(x, **a)
  replace: tf_max_pool(x, a.ksize, a.strides, a)

- rule: lower.tf.max_pool_v2
  why: MaxPool, with its window as attributes.
  risk: exact
  match: tf.MaxPoolV2(x, window, steps, **a)
  where: is_constant([list(window), list(steps)])
  replace: tf_max_pool(x, list(window), list(steps), a)

- rule: lower.tf.avg_pool
  why: AveragePool with the channels first. Padding does not count.
  match: tf.AvgPool(x, **a) | tf.AvgPool3D(x, **a)
  let:
    source: tf_enter_layout(x, a, len(a.ksize))
    result: padded_average_pool(source, a.padding, tf_window(a.ksize, a), tf_window(a.strides, a))
  replace: tf_leave_layout(result, a, len(a.ksize))

- rule: lower.tf.fused_batch_norm
  why: BatchNormalization, by the batch's own statistics unless is_training is false.
  match: >-
    tf.FusedBatchNorm(x, scale, offset, mean, variance, **a)
    | tf.FusedBatchNormV2(x, scale, offset, mean, variance, **a)
    | tf.FusedBatchNormV3(x, scale, offset, mean, variance, **a)
  let:
    rank: 5 if a.data_format in ["NDHWC", "NCDHW"] else 4
    source: tf_enter_layout(x, a, rank)
    wide: cast_to(source, float32)
    axes: "[0, *range(2, rank)]"
    centre: ReduceMean(wide, axes)
    centred: Sub(wide, centre)
    is_training: default(a.is_training, 1)
    result: >-
      BatchNormalization(source, scale, offset, Reshape(centre, [-1]) if is_training else mean,
                         ReduceMean(Mul(centred, centred), axes, keepdims=0) if is_training
                         else variance,
                         epsilon=default(a.epsilon, 0.0001))
  replace: tf_leave_layout(result, a, rank)

- rule: lower.tf.global_batch_norm
  why: BatchNormalization, whose scale may be switched off.
  match: tf.BatchNormWithGlobalNormalization(x, mean, variance, offset, given_scale, **a)
  let:
    scale: given_scale if a.scale_after_normalization else Expand(constant(1, x), Shape(mean))
  replace: >-
    channels_last(BatchNormalization(channels_first(x, 4), scale, offset, mean, variance,
                                     epsilon=a.variance_epsilon), 4)

- rule: lower.tf.lrn
  why: LRN, whose alpha ONNX divides by the size of the window.
  match: tf.LRN(x, **a)
  let:
    width: 2 * default(a.depth_radius, 5) + 1
  replace: >-
    channels_last(LRN(channels_first(x, 4), size=width, alpha=default(a.alpha, 1.0) * width,
                      beta=default(a.beta, 0.5), bias=default(a.bias, 1.0)), 4)

- rule: lower.tf.depth_to_space
  why: DepthToSpace with the channels first.
  risk: exact
  match: tf.DepthToSpace(x, **a)
  replace: tf_leave_layout(DepthToSpace(tf_enter_layout(x, a, 4), blocksize=a.block_size), a, 4)

- rule: lower.tf.space_to_depth
  why: SpaceToDepth with the channels first.
  risk: exact
  match: tf.SpaceToDepth(x, **a)
  replace: tf_leave_layout(SpaceToDepth(tf_enter_layout(x, a, 4), blocksize=a.block_size), a, 4)

- rule: lower.tf.space_to_batch
  why: Pads, and moves the positions within each block to the batch.
  risk: exact
  match: tf.SpaceToBatchND(x, given, pairs, **a) | tf.SpaceToBatch(x, pairs, **a)
  let:
    block: list(given) if given != none else [a.block_size] * 2
  where: is_constant(block)
  replace: space_to_batch(x, block, pairs)

# The first two are lowered by now, so this matches what space_to_batch and tf_convolve wrote.
- rule: lower.tf.atrous_conv
  why: A convolution between SpaceToBatchND and BatchToSpaceND is a dilated one.
  regroup: false
  match: tf.BatchToSpaceND(Transpose(convolved, perm=[0, 2, 3, 1]), block, crops)
  with:
    convolved: >-
      Conv(Transpose(batches, perm=[0, 3, 1, 2]), w, strides=[1, 1], dilations=[1, 1], group=group)
    batches: Reshape(Transpose(split, perm=[2, 4, 0, 1, 3, 5]), _)
    split: Reshape(padded, _)
    padded: Pad(x, pads)
  let:
    rest: "[pads[1] - crops[0], pads[2] - crops[2], pads[5] - crops[1], pads[6] - crops[3]]"
  where:
    - padded.rank == 4 and [pads[0], pads[3], pads[4], pads[7]] == [0, 0, 0, 0] and min(rest) >= 0
    - "[split.shape[2], split.shape[4]] == list(block)"
    - batches.shape[1:] == [split.shape[1], split.shape[3], split.shape[5]]
    - padded.shape[1:] == [split.shape[1] * block[0], split.shape[3] * block[1], split.shape[5]]
  replace: >-
    channels_last(Conv(channels_first(x, 4), w, dilations=list(block), pads=rest, group=group), 4)

- rule: lower.tf.atrous_conv_1d
  why: A dilated convolution of a line, which TensorFlow treats as a picture of one row.
  regroup: false
  match: tf.BatchToSpaceND(Squeeze(Transpose(convolved, perm=[0, 2, 3, 1]), [-3]), block, crops)
  with:
    convolved: >-
      Conv(Transpose(Unsqueeze(batches, [-3]), perm=[0, 3, 1, 2]), w, strides=[1, 1],
           dilations=[1, 1], group=group)
    batches: Reshape(Transpose(split, perm=[2, 0, 1, 3]), _)
    split: Reshape(padded, _)
    padded: Pad(x, pads)
  let:
    rest: "[0, pads[1] - crops[0], 0, pads[4] - crops[1]]"
    dilated: >-
      Conv(channels_first(Unsqueeze(x, [1]), 4), w, dilations=[1, block[0]], pads=rest, group=group)
  where:
    - padded.rank == 3 and [pads[0], pads[2], pads[3], pads[5]] == [0, 0, 0, 0] and min(rest) >= 0
    - list(block) == [split.shape[2]] and batches.shape[1:] == [split.shape[1], split.shape[3]]
    - padded.shape[1:] == [split.shape[1] * block[0], split.shape[3]]
  replace: Squeeze(channels_last(dilated, 4), [1])

- rule: lower.tf.batch_to_space
  why: Moves parts of the batch into blocks, and crops.
  risk: exact
  match: tf.BatchToSpaceND(x, given, crops, **a) | tf.BatchToSpace(x, crops, **a)
  let:
    block: list(given) if given != none else [a.block_size] * 2
  where: is_constant(block)
  replace: batch_to_space(x, block, crops)

- rule: lower.tf.resize_nearest
  why: Resize to the nearest pixel, placed as TensorFlow places it.
  risk: exact
  match: tf.ResizeNearestNeighbor(x, size, **a)
  replace: >-
    channels_last(resize_picture(channels_first(x, 4), size, "nearest", a.align_corners,
                                 a.half_pixel_centers), 4)

- rule: lower.tf.resize_bilinear
  why: A linear Resize in float32, placed as TensorFlow places it.
  match: tf.ResizeBilinear(x, size, **a)
  replace: >-
    channels_last(resize_picture(channels_first(cast_to(x, float32), 4), size, "linear",
                                 a.align_corners, a.half_pixel_centers), 4)

- rule: lower.tf.resize_bicubic
  why: A cubic Resize. With half-pixel centres it has Keys' kernel, cut off at the edge.
  match: tf.ResizeBicubic(x, size, **a)
  let:
    source: channels_first(cast_to(x, float32), 4)
    placing: >-
      "align_corners" if a.align_corners else "half_pixel" if a.half_pixel_centers else "asymmetric"
    plane: "[item_of(size, 0), item_of(size, 1)]"
    is_on_grid: >-
      not a.align_corners and proven(all([512 * x.shape[1 + i] % size[i] == 0 for i in range(2)]))
  where: assume(is_on_grid, "TensorFlow rounds each position to 1/1024 of a pixel")
  replace: >-
    channels_last(Resize(source, none, none, [size_of(source, 0), size_of(source, 1), *plane],
                         mode="cubic", coordinate_transformation_mode=placing,
                         cubic_coeff_a=-0.5 if a.half_pixel_centers else -0.75,
                         exclude_outside=a.half_pixel_centers), 4)

# Samples run from corner to corner of each box. RoiAlign takes one from the middle of each cell, so
# the box grows by half a step, and a sample outside the picture is then replaced.
- rule: lower.tf.crop_and_resize
  why: RoiAlign with one sample for each cell.
  match: tf.CropAndResize(x, boxes, pictures, size, **a)
  let:
    source: channels_first(cast_to(x, float32), 4)
    extent: Cast(Sub(Shape(source, start=2), 1), to=float32)
    first: Mul(Slice(boxes, [0], [2], [1]), extent)
    last: Mul(Slice(boxes, [2], [4], [1]), extent)
    step: Div(Mul(Sub(Slice(boxes, [2], [4], [1]), Slice(boxes, [0], [2], [1])), extent),
              [size[0] - 1, size[1] - 1])
    grown: Add(Concat(Sub(first, Mul(step, 0.5)), Add(last, Mul(step, 0.5)), axis=1), 0.5)
    crops: >-
      RoiAlign(source, Gather(grown, [1, 0, 3, 2], axis=1), as_int64(pictures),
               output_height=size[0], output_width=size[1], sampling_ratio=1,
               coordinate_transformation_mode="half_pixel")
    is_outside: >-
      Or(Unsqueeze(tf_samples_outside(first, step, extent, 0, size[0]), [2, 3]),
         Unsqueeze(tf_samples_outside(first, step, extent, 1, size[1]), [1, 3]))
  where: default(a.method, "bilinear") == "bilinear" and is_constant(list(size)) and min(size) > 1
  replace: Where(is_outside, default(a.extrapolation_value, 0.0), channels_last(crops, 4))

- function: tf_samples_outside
  parameters: [first, step, extent, axis, count]
  let:
    at: Add(Gather(first, [axis], axis=1), Mul(Gather(step, [axis], axis=1), range(count)))
  result: Or(Less(at, 0), Greater(at, Gather(extent, [axis])))
