# Convolutions, pools and products. TFLite's pictures are NHWC, so each is transposed on its way
# in and out; tidying then cancels the pairs between layers.

- function: is_unquantized
  parameters: [attributes]
  result: attributes.input_quantization == none and attributes.output_quantization == none

- function: tflite_finish
  parameters: [y, rank, attributes]
  result: channels_last(tflite_activation(y, attributes.fused_activation_function), rank)

- rule: lower.tflite.conv_2d
  why: Conv in NCHW. Filters with fewer channels than the input mean groups.
  risk: low
  match: tflite.CONV_2D(x, w, bias?, **a)
  where: is_unquantized(a)
  let:
    y: >-
      padded_conv(channels_first(x, 4), channels_first(w, 4), bias, a.padding,
                  [a.stride_h, a.stride_w], [a.dilation_h_factor, a.dilation_w_factor],
                  x.shape[3] // w.shape[3] if is_constant(x.shape[3]) else 1)
  replace: tflite_finish(y, 4, a)

- rule: lower.tflite.depthwise_conv_2d
  why: Conv in NCHW, with a group for each input channel.
  risk: low
  match: tflite.DEPTHWISE_CONV_2D(x, w, bias?, **a)
  where: is_unquantized(a)
  let:
    # The runtime goes by the shapes, and some converters leave the option at 0.
    channels: x.shape[3] if is_constant(x.shape[3]) else w.shape[3] // a.depth_multiplier
    y: >-
      padded_conv(channels_first(x, 4), Transpose(w, perm=[3, 0, 1, 2]), bias, a.padding,
                  [a.stride_h, a.stride_w], [a.dilation_h_factor, a.dilation_w_factor], channels)
  replace: tflite_finish(y, 4, a)

- rule: lower.tflite.conv_3d
  why: Conv in NCDHW.
  risk: low
  match: tflite.CONV_3D(x, w, bias?, **a)
  where: is_unquantized(a)
  let:
    y: >-
      padded_conv(channels_first(x, 5), Transpose(w, perm=[4, 3, 0, 1, 2]), bias, a.padding,
                  [a.stride_d, a.stride_h, a.stride_w],
                  [a.dilation_d_factor, a.dilation_h_factor, a.dilation_w_factor], 1)
  replace: tflite_finish(y, 5, a)

- rule: lower.tflite.transpose_conv
  why: ConvTranspose in NCHW, padded to give the stated shape.
  risk: low
  match: tflite.TRANSPOSE_CONV(shape, w, x, bias?, **a)
  where: is_unquantized(a)
  let:
    y: >-
      padded_conv_transpose(channels_first(x, 4), Transpose(w, perm=[3, 0, 1, 2]), bias, shape,
                            a.padding, [a.stride_h, a.stride_w])
  replace: tflite_finish(y, 4, a)

- rule: lower.tflite.conv_3d_transpose
  why: ConvTranspose in NCDHW, padded to give the stated shape.
  risk: low
  match: tflite.CONV_3D_TRANSPOSE(shape, w, x, bias?, **a)
  where:
    - is_unquantized(a)
    - "[a.dilation_d_factor, a.dilation_h_factor, a.dilation_w_factor] == [1, 1, 1]"
  let:
    y: >-
      padded_conv_transpose(channels_first(x, 5), Transpose(w, perm=[4, 3, 0, 1, 2]), bias, shape,
                            a.padding, [a.stride_d, a.stride_h, a.stride_w])
  replace: tflite_finish(y, 5, a)

- rule: lower.tflite.max_pool_2d
  why: MaxPool in NCHW.
  risk: exact
  match: tflite.MAX_POOL_2D(x, **a)
  where: is_unquantized(a)
  let:
    y: >-
      padded_max_pool(channels_first(x, 4), a.padding, [a.filter_height, a.filter_width],
                      [a.stride_h, a.stride_w])
  replace: tflite_finish(y, 4, a)

- function: tflite_average
  parameters: [x, a]
  result: >-
    padded_average_pool(x, a.padding, [a.filter_height, a.filter_width], [a.stride_h, a.stride_w])

- rule: lower.tflite.average_pool_2d
  why: AveragePool in NCHW. The pad does not count.
  risk: low
  match: tflite.AVERAGE_POOL_2D(x, **a)
  where: is_unquantized(a)
  replace: tflite_finish(tflite_average(channels_first(x, 4), a), 4, a)

- rule: lower.tflite.l2_pool_2d
  why: The root of the mean square in each window.
  risk: low
  match: tflite.L2_POOL_2D(x, **a)
  where: is_unquantized(a)
  replace: tflite_finish(Sqrt(tflite_average(channels_first(Mul(x, x), 4), a)), 4, a)

- rule: lower.tflite.resize_bilinear
  why: Resize in NCHW.
  risk: low
  match: tflite.RESIZE_BILINEAR(x, size, align_corners=corners, half_pixel_centers=centers)
  replace: channels_last(resize_picture(channels_first(x, 4), size, "linear", corners, centers), 4)

- rule: lower.tflite.resize_nearest_neighbor
  why: Resize in NCHW.
  risk: low
  match: tflite.RESIZE_NEAREST_NEIGHBOR(x, size, align_corners=corners, half_pixel_centers=centers)
  replace: channels_last(resize_picture(channels_first(x, 4), size, "nearest", corners, centers), 4)

- rule: lower.tflite.space_to_depth
  why: SpaceToDepth in NCHW.
  risk: exact
  match: tflite.SPACE_TO_DEPTH(x, block_size=block)
  replace: channels_last(SpaceToDepth(channels_first(x, 4), blocksize=block), 4)

- rule: lower.tflite.depth_to_space
  why: DepthToSpace in NCHW.
  risk: exact
  match: tflite.DEPTH_TO_SPACE(x, block_size=block)
  replace: channels_last(DepthToSpace(channels_first(x, 4), blocksize=block), 4)

- rule: lower.tflite.local_response_normalization
  why: LRN in NCHW, whose alpha is for the mean and not the sum.
  risk: low
  match: tflite.LOCAL_RESPONSE_NORMALIZATION(x, radius=radius, bias=bias, alpha=alpha, beta=beta)
  let:
    size: 2 * radius + 1
  replace: >-
    channels_last(LRN(channels_first(x, 4), size=size, bias=bias, alpha=alpha * size, beta=beta), 4)

- rule: lower.tflite.fully_connected
  why: A product with the transposed weights, over rows as long as theirs.
  risk: low
  match: tflite.FULLY_CONNECTED(x, w, bias?, **a)
  where: is_unquantized(a) and a.weights_format == "DEFAULT"
  let:
    is_matrix: proven(x.rank == 2 and x.shape[1] == w.shape[1])
    rows: x if is_matrix else Reshape(x, [-1, size_of(w, 1)])
    products: MatMul(x, Transpose(w, perm=[1, 0]))
    y: >-
      Gemm(rows, w, bias, transB=1) if is_matrix or not a.keep_num_dims
      else products if bias == none else Add(products, bias)
  replace: tflite_activation(y, a.fused_activation_function)

- function: last_axes_swapped
  parameters: [x]
  result: Transpose(x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])

- rule: lower.tflite.batch_matmul
  why: MatMul, of either side transposed.
  risk: low
  match: tflite.BATCH_MATMUL(x, y, **a)
  where: is_unquantized(a)
  replace: MatMul(last_axes_swapped(x) if a.adj_x else x, last_axes_swapped(y) if a.adj_y else y)

- rule: lower.tflite.softmax
  why: Softmax along the last axis, of the input times beta.
  risk: low
  match: tflite.SOFTMAX(x, beta=beta)
  replace: Softmax(x if beta == 1 else Mul(x, beta), axis=-1)

- rule: lower.tflite.log_softmax
  why: LogSoftmax along the last axis.
  risk: low
  match: tflite.LOG_SOFTMAX(x)
  replace: LogSoftmax(x, axis=-1)

- rule: lower.tflite.l2_normalization
  why: A division by the length of the last axis, which is taken as at least 1e-6.
  risk: low
  match: tflite.L2_NORMALIZATION(x, fused_activation_function="NONE")
  replace: Div(x, Max(ReduceL2(x, [-1]), 1e-6))

- rule: lower.tflite.embedding_lookup
  why: Rows gathered from a table.
  risk: exact
  match: tflite.EMBEDDING_LOOKUP(indices, table)
  replace: Gather(table, indices)

- rule: lower.tflite.densify
  why: Import has already spread the sparse values out.
  risk: exact
  match: tflite.DENSIFY(x, **a)
  replace: Identity(x)

- rule: lower.tflite.dequantize
  why: Half-precision values, widened.
  risk: exact
  match: tflite.DEQUANTIZE(x)
  where: is_float(x)
  replace: Cast(x, to=float32)
