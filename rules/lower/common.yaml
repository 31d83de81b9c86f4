# Functions for every format's lowering: sizes that may be known only at run time, layout, padding.

# A size is a number where it is fixed, and otherwise an int64 vector of one element.
# A list may mix the two and still serve as an input.
- function: size_of
  parameters: [x, axis]
  cases:
    - when: is_constant(x.shape[axis])
      result: x.shape[axis]
    - when: opset() < 15
      result: Gather(Shape(x), [axis])
    - result: Shape(x, start=axis, end=none if axis == -1 else axis + 1)

- function: sizes_of
  parameters: [x]
  result: "[size_of(x, axis) for axis in range(x.rank)]"

# One element of an integer tensor, as a size.
- function: item_of
  parameters: [vector, at]
  cases:
    - when: is_constant(list(vector)[at])
      result: list(vector)[at]
    - when: vector.rank == 1
      result: Slice(as_int64(vector), [at], [at + 1])
    - result: Slice(Reshape(as_int64(vector), [-1]), [at], [at + 1])

- function: size_plus
  parameters: [a, b]
  result: a + b if is_constant([a, b]) else Add(a, b)

- function: size_minus
  parameters: [a, b]
  result: a - b if is_constant([a, b]) else Sub(a, b)

- function: size_times
  parameters: [a, b]
  result: a * b if is_constant([a, b]) else Mul(a, b)

- function: size_over
  parameters: [a, b]
  result: a // b if is_constant([a, b]) else Div(a, b)

- function: cast_to
  parameters: [x, type]
  result: x if proven(x.dtype == type) else fold(Cast(x, to=type))

- function: as_int64
  parameters: [x]
  result: cast_to(x, int64)

- function: as_scalar
  parameters: [x]
  result: x if proven(x.rank == 0) else fold(Reshape(x, []))

- function: as_vector
  parameters: [x]
  result: x if proven(x.rank == 1) else fold(Reshape(x, [-1]))

# NHWC to NCHW and back, for any number of spatial axes. Tidying cancels the pairs between layers.
- function: channels_first
  parameters: [x, rank]
  result: Transpose(x, perm=[0, rank - 1, *range(1, rank - 1)])

- function: channels_last
  parameters: [x, rank]
  result: Transpose(x, perm=[0, *range(2, rank), 1])

# What SAME adds along one axis, in all. The smaller half goes first.
- function: same_padding
  parameters: [size, kernel, stride, dilation]
  let:
    reach: (kernel - 1) * dilation + 1
  cases:
    - when: stride == 1 or reach == 1
      result: reach - 1
    - result: max(((size + stride - 1) // stride - 1) * stride + reach - size, 0)

# The `pads` of a window over channels-first x. None for VALID, and where they depend on a size
# that is not fixed: then `auto_pad` has to say it.
- function: window_pads
  parameters: [x, padding, kernel, strides, dilations]
  let:
    totals: >-
      [same_padding(x.shape[2 + i], kernel[i], strides[i], dilations[i])
       for i in range(len(strides))]
  cases:
    - when: padding == "SAME" and is_constant(totals)
      result: "[total // 2 for total in totals] + [total - total // 2 for total in totals]"
    - result: none

- function: window_auto_pad
  parameters: [padding, pads]
  result: '"SAME_UPPER" if padding == "SAME" and pads == none else none'

# A convolution of channels-first x with weights in ONNX's order, padded as SAME or VALID.
- function: padded_conv
  parameters: [x, w, bias, padding, strides, dilations, group]
  let:
    pads: window_pads(x, padding, w.shape[2:], strides, dilations)
  result: >-
    Conv(x, w, bias, strides=strides, dilations=dilations, group=group, pads=pads,
         auto_pad=window_auto_pad(padding, pads))

- function: padded_max_pool
  parameters: [x, padding, kernel, strides]
  let:
    pads: window_pads(x, padding, kernel, strides, [1] * len(kernel))
  result: >-
    MaxPool(x, kernel_shape=kernel, strides=strides, pads=pads,
            auto_pad=window_auto_pad(padding, pads))

- function: padded_average_pool
  parameters: [x, padding, kernel, strides]
  let:
    pads: window_pads(x, padding, kernel, strides, [1] * len(kernel))
  cases:
    - when: proven(x.shape[2:] == kernel) and (padding == "VALID" or strides == kernel)
      result: GlobalAveragePool(x)
    - result: >-
        AveragePool(x, kernel_shape=kernel, strides=strides, pads=pads,
                    auto_pad=window_auto_pad(padding, pads))

# The gradient of padded_conv, whose input had the channels-last shape that `shape` holds.
- function: padded_conv_transpose
  parameters: [x, w, bias, shape, padding, strides]
  let:
    axes: range(len(strides))
    kernel: w.shape[2:]
    before: >-
      [same_padding(shape[1 + i], kernel[i], strides[i], 1) // 2 if padding == "SAME" else 0
       for i in axes]
    after: >-
      [(x.shape[2 + i] - 1) * strides[i] + kernel[i] - before[i] - shape[1 + i] for i in axes]
    # Where the sizes are not fixed, compute the longest result, and cut it at run time.
    longest: ConvTranspose(x, w, bias, strides=strides, output_padding=[s - 1 for s in strides])
    wanted: "[item_of(shape, 1 + i) for i in axes]"
    reached: >-
      [size_plus(size_times(size_of(x, 2 + i), strides[i]), kernel[i] - strides[i]) for i in axes]
    starts: Div(Max(Sub(constant(reached, int64), wanted), 0), 2)
  cases:
    - when: is_constant([before, after])
      result: >-
        ConvTranspose(x, w, bias, strides=strides, pads=before + [max(pad, 0) for pad in after],
                      output_padding=[max(-pad, 0) for pad in after])
    - result: Slice(longest, starts, Add(starts, wanted), [2 + i for i in axes])

# TensorFlow's three ways to place samples, on channels-first x. `mode` is "linear" or "nearest".
- function: resize_picture
  parameters: [x, size, mode, align_corners, half_pixel_centers]
  let:
    placing: >-
      "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    rounding: >-
      none if mode != "nearest" else "floor" if placing == "asymmetric" else "round_prefer_ceil"
    plane: "[item_of(size, 0), item_of(size, 1)]"
  cases:
    - when: align_corners and half_pixel_centers
      result: refuse("align_corners and half_pixel_centers are both set")
    - result: >-
        Resize(x, none, none, [size_of(x, 0), size_of(x, 1), *plane], mode=mode,
               nearest_mode=rounding, coordinate_transformation_mode=placing)

# A condition as If and Loop take it. A number counts as true unless it is zero.
- function: as_truth
  parameters: [x]
  cases:
    - when: x.dtype == bool
      result: as_scalar(x) if is_known(x.rank) else x
    - when: x.rank == 0
      result: Cast(x, to=bool)

# The trip count of a loop that ends at `bound`, or after `trips` if that is given and sooner.
- function: fewer_trips
  parameters: [bound, trips]
  let:
    own: as_int64(bound)
  cases:
    - when: trips == none
      result: own
    - result: trips if proven(scalar(trips) <= scalar(own)) else fold(Min(trips, own))

# Each head of the keys or values x, repeated until there are as many as the query has.
- function: shared_heads
  parameters: [x, query]
  let:
    sizes: sizes_of(x)
    heads: query.shape[-3]
    spread: Expand(Unsqueeze(x, [-3]), sizes[:-2] + [heads // x.shape[-3]] + sizes[-2:])
  result: x if heads == x.shape[-3] else Reshape(spread, sizes[:-3] + [heads] + sizes[-2:])
