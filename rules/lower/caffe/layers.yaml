# Convolutions, pools, products and norms.

- function: is_understood
  parameters: [attributes]
  result: attributes.unknown_parameters == none

# A size is given for each axis, once for all, as a height and a width, or not at all.
- function: for_each_axis
  parameters: [sizes, height, width, count, fallback]
  cases:
    - when: height != none or width != none
      result: "[default(height, fallback), default(width, fallback)]"
    - when: len(list(sizes)) > 1
      result: sizes
    - result: (list(sizes) or [fallback]) * count

- function: caffe_convolution
  parameters: [x, w, bias, a, group, is_transposed]
  let:
    count: w.rank - 2
    strides: for_each_axis(a.stride, a.stride_h, a.stride_w, count, 1)
    pads: for_each_axis(a.pad, a.pad_h, a.pad_w, count, 0) * 2
    dilations: for_each_axis(a.dilation, none, none, count, 1)
  cases:
    - when: is_transposed
      result: >-
        ConvTranspose(x, w, bias, strides=strides, pads=pads, dilations=dilations, group=group)
    - result: Conv(x, w, bias, strides=strides, pads=pads, dilations=dilations, group=group)

- rule: lower.caffe.convolution
  why: ONNX calls it Conv.
  risk: low
  match: caffe.Convolution(x, w, bias?, **a)
  where:
    - is_understood(a) and default(a.axis, 1) == 1
    - is_constant(w) and weights_fit(w.shape[1] * a.group, x.shape[1])
  replace: caffe_convolution(x, w, bias, a, a.group, false)

- rule: lower.caffe.convolution_depthwise
  why: Conv with a group for each channel, under the names that MobileNet's forks give it.
  risk: low
  match: caffe.ConvolutionDepthwise(x, w, bias?, **a) | caffe.DepthwiseConvolution(x, w, bias?, **a)
  let:
    groups: a.group if a.group > 1 else a.num_output
  where:
    - is_understood(a) and default(a.axis, 1) == 1
    - is_constant(w) and w.shape[1] == 1 and weights_fit(groups, x.shape[1])
  replace: caffe_convolution(x, w, bias, a, groups, false)

- rule: lower.caffe.deconvolution
  why: ONNX calls it ConvTranspose.
  risk: low
  match: caffe.Deconvolution(x, w, bias?, **a)
  where:
    - is_understood(a) and default(a.axis, 1) == 1
    - is_constant(w) and weights_fit(w.shape[0], x.shape[1])
  replace: caffe_convolution(x, w, bias, a, a.group, true)

- rule: lower.caffe.inner_product
  why: A product with the weights, over everything from `axis` on.
  risk: low
  match: caffe.InnerProduct(x, w, bias?, **a)
  where: is_understood(a) and weights_fit(w.shape[1 - a.transpose], product(x.shape[axis:]))
  let:
    axis: a.axis if a.axis >= 0 else x.rank + a.axis
    rows: x if proven(x.rank == 2 and axis == 1) else Flatten(x, axis=axis)
    y: Gemm(rows, w, bias, transB=1 - a.transpose)
  replace: y if axis == 1 else Reshape(y, [*[size_of(x, i) for i in range(axis)], a.num_output])

- rule: lower.caffe.embed
  why: Rows gathered from a table, by indices that Caffe holds as floats.
  risk: exact
  match: caffe.Embed(x, table, bias?, **a)
  where: is_understood(a)
  let:
    rows: Gather(table, Cast(x, to=int64))
  replace: rows if bias == none else Add(rows, bias)

# How far the last window reaches past the pad. Caffe rounds the number of windows up, and drops
# one that would start in the far pad, but only if some axis has a pad.
- function: caffe_overhang
  parameters: [size, kernel, stride, pad, is_padded]
  let:
    last_start: (size + 2 * pad - kernel + stride - 1) // stride * stride
    reach: last_start - (stride if is_padded and last_start >= size + pad else 0) + kernel
  result: max(reach - size - 2 * pad, 0)

- function: caffe_pool
  parameters: [x, method, kernel, strides, pad, rounds_up]
  let:
    overhang: >-
      [caffe_overhang(x.shape[2 + i], kernel[i], strides[i], pad[i], pad != [0, 0])
       if rounds_up and strides[i] > 1 else 0 for i in range(2)]
    ends: "[pad[i] + overhang[i] for i in range(2)]"
    has_empty_window: any([ends[i] >= kernel[i] for i in range(2)])
    # An average counts the pad, and not the overhang.
    padded: x if pad == [0, 0] else Pad(x, [0, 0, *pad] * 2)
    rounded_up: AveragePool(padded, kernel_shape=kernel, strides=strides, ceil_mode=1)
    may_start_in_pad: any([pad[i] + strides[i] > kernel[i] for i in range(2)])
    starts_inside: >-
      [size_over(size_plus(size_of(x, 2 + i), pad[i] + strides[i] - 1), strides[i])
       for i in range(2)]
  cases:
    - when: method == "STOCHASTIC"
      result: refuse("it pools stochastically")
    - when: not is_constant(overhang) and may_start_in_pad and pad == [0, 0]
      result: refuse("at some sizes its last window is empty; --shape fixes them")
    - when: not is_constant(overhang) and method == "MAX"
      result: MaxPool(x, kernel_shape=kernel, strides=strides, pads=pad * 2, ceil_mode=1)
    - when: not is_constant(overhang)
      result: Slice(rounded_up, [0, 0], starts_inside, [2, 3]) if may_start_in_pad else rounded_up
    - when: has_empty_window and method == "MAX"
      result: >-
        MaxPool(Pad(x, [0, 0, *pad, 0, 0, *ends], lowest(x)), kernel_shape=kernel, strides=strides)
    - when: has_empty_window
      result: refuse("its last window is empty, and has no average")
    - when: method == "MAX"
      result: MaxPool(x, kernel_shape=kernel, strides=strides, pads=pad + ends)
    - when: overhang == [0, 0]
      result: >-
        AveragePool(x, kernel_shape=kernel, strides=strides, pads=pad * 2, count_include_pad=1)
    - result: AveragePool(padded, kernel_shape=kernel, strides=strides, pads=[0, 0, *overhang])

- rule: lower.caffe.pooling
  why: A pool whose number of windows is rounded up.
  risk: low
  match: caffe.Pooling(x, **a)
  where: is_understood(a)
  cases:
    - when: a.global_pooling and a.pool != "STOCHASTIC"
      replace: GlobalMaxPool(x) if a.pool == "MAX" else GlobalAveragePool(x)
    - replace: >-
        caffe_pool(x, a.pool, for_each_axis(a.kernel_size, a.kernel_h, a.kernel_w, 2, 0),
                   for_each_axis(a.stride, a.stride_h, a.stride_w, 2, 1),
                   for_each_axis(a.pad, a.pad_h, a.pad_w, 2, 0),
                   a.round_mode != "FLOOR" and default(a.ceil_mode, true))

- function: pyramid_level
  parameters: [x, method, bins]
  let:
    kernel: "[(size + bins - 1) // bins for size in x.shape[2:]]"
    pad: "[(kernel[i] * bins - x.shape[2 + i] + 1) // 2 for i in range(2)]"
  result: caffe_pool(x, method, kernel, kernel, pad, true)

- rule: lower.caffe.spp
  why: Pools into 1, 4, 16 and more bins, flattened and joined.
  risk: low
  match: caffe.SPP(x, pyramid_height=height, pool=method)
  where: height >= 1 and height <= 16
  let:
    levels: "[pyramid_level(x, method, 2 ** level) for level in range(height)]"
  replace: levels[0] if height == 1 else Concat(*[Flatten(level) for level in levels], axis=1)

- rule: lower.caffe.interp
  why: DeepLab's bilinear resize, whose corners stay in place.
  risk: low
  match: caffe.Interp(x, like?, **a)
  where: is_understood(a) and a.pad_beg == 0 and a.pad_end == 0
  let:
    gaps: "[size_over(size_minus(size_of(x, i), 1), default(a.shrink_factor, 1)) for i in [2, 3]]"
    plane: >-
      [size_plus(size_times(gap, default(a.zoom_factor, 1)), 1) for gap in gaps]
      if a.zoom_factor != none or a.shrink_factor != none
      else [a.height, a.width] if like == none else [size_of(like, 2), size_of(like, 3)]
  replace: resize_picture(x, constant(plane, int64), "linear", true, false)

- rule: lower.caffe.softmax
  why: ONNX has the same operator.
  risk: low
  match: caffe.Softmax(x, axis=axis)
  replace: Softmax(x, axis=axis)

- rule: lower.caffe.batch_norm
  why: BatchNormalization without a scale. Caffe stores sums, and the factor to divide them by.
  risk: low
  match: caffe.BatchNorm(x, sums, squares, factor, use_global_stats=is_stored, eps=epsilon)
  where: weights_fit(sums.size, x.shape[1]) and weights_fit(squares.size, x.shape[1])
  let:
    share: 0 if scalar(factor) == 0 else 1 / scalar(factor)
    axes: "[0, *range(2, x.rank)]"
    centred: Sub(x, ReduceMean(x, axes))
  cases:
    - when: is_stored
      replace: >-
        BatchNormalization(x, fold(Expand(constant(1, x), sums.shape)),
                           fold(zeros_of_shape(sums.shape, sums)), fold(Mul(sums, share)),
                           fold(Mul(squares, share)), epsilon=epsilon)
    - replace: Div(centred, Sqrt(Add(ReduceMean(Mul(centred, centred), axes), epsilon)))

- rule: lower.caffe.lrn
  why: LRN across channels. Within a channel, Caffe takes k as 1.
  risk: low
  match: caffe.LRN(x, local_size=size, alpha=alpha, beta=beta, k=k, norm_region=region)
  where: size % 2 == 1
  let:
    mean_square: caffe_pool(Mul(x, x), "AVE", [size] * 2, [1, 1], [size // 2] * 2, true)
  cases:
    - when: region == "ACROSS_CHANNELS"
      replace: LRN(x, size=size, alpha=alpha, beta=beta, bias=k)
    - replace: Mul(x, Pow(Add(Mul(mean_square, alpha), 1), constant(-beta, float32)))

- rule: lower.caffe.mvn
  why: The mean taken away, and a division by the deviation. Caffe adds epsilon after the root.
  risk: low
  match: caffe.MVN(x, normalize_variance=divides, across_channels=is_across, eps=epsilon)
  let:
    axes: range(1 if is_across else 2, x.rank)
    centred: Sub(x, ReduceMean(x, axes))
    deviation: Sqrt(ReduceMean(Mul(centred, centred), axes))
  where: len(axes) > 0
  replace: Div(centred, Add(deviation, epsilon)) if divides else centred

- function: caffe_lstm_step
  parameters: [h, c, from_input, continues, recurrent]
  let:
    sums: Gemm(Mul(h, continues), recurrent, from_input, transB=1)
    gates: Split(sums, [c.shape[1]] * 4, axis=1, outputs=4)
    kept: Mul(Mul(Sigmoid(gates[1]), continues), c)
    cell: Add(kept, Mul(Sigmoid(gates[0]), Tanh(gates[3])))
    output: Mul(Sigmoid(gates[2]), Tanh(cell))
  result: "[output, cell, Identity(output)]"

- rule: lower.caffe.lstm
  why: A Scan, since ONNX's LSTM cannot start afresh where the second bottom is 0.
  risk: low
  match: caffe.LSTM(x, continues, w, bias, recurrent, num_output=cells, expose_hidden=0)
  where: is_constant(w) and weights_fit(w.shape[1], product(x.shape[2:]))
  let:
    start: zeros_of_shape([size_of(x, 1), cells], w)
    from_input: Add(MatMul(Reshape(x, [0, 0, -1]), Transpose(w, perm=[1, 0])), bias)
  replace: >-
    scan(caffe_lstm_step(start, start, from_input, Unsqueeze(continues, [2]), recurrent), 2, 2)[2]
