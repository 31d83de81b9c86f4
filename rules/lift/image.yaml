# Filters are found by a convolution's weights.

- pattern: filter_of
  parameters: [v]
  match: >-
    Conv(Pad(v, padding, none, padding_axes?, mode=padding_mode) | v, weights, bias?,
         group=groups, pads=pads, auto_pad=auto_pad, kernel_shape=_, strides=strides,
         dilations=dilations)

- function: is_plain_convolution
  parameters: [x, weights, bias, strides, dilations]
  result: >-
    is_constant(weights) and weights.rank == 4 and is_float(x)
    and all([step == 1 for step in list(strides) + list(dilations)])
    and (bias == none or scalar(bias) == 0)

# One square kernel of an odd size for each channel.
- function: is_channel_filter
  parameters: [weights, groups]
  result: >-
    weights.shape[:2] == [groups, 1] and weights.shape[2] == weights.shape[3]
    and weights.shape[2] % 2 == 1 and weights.shape[2] >= 3 and weights.shape[2] <= 31

# Trained weights fail this at once, before any kernel is worked out.
- function: has_equal_corners
  parameters: [weights]
  let:
    row: leading(weights, weights.shape[3])
  result: abs(row[0] - row[-1]) <= 1e-3 * abs(row[0])

- function: border_of
  parameters: [reach, pads, auto_pad, padding, padding_axes, padding_mode]
  let:
    is_unpadded: auto_pad == 'VALID' or auto_pad == 'NOTSET' and not any(list(pads))
  cases:
    - when: padding == none and is_unpadded
      result: "'valid'"
    - when: padding == none and (auto_pad != 'NOTSET' or pads == [reach] * 4)
      result: "'constant'"
    - when: >-
        is_unpadded and padding_axes == none and padding == [0, 0, reach, reach] * 2
        and padding_mode != 'wrap'
      result: "'replicate' if padding_mode == 'edge' else padding_mode"
    - result: refuse('the padding is not that of a filter')

- function: is_scaled_kernel
  parameters: [weights, kernel, scale]
  result: >-
    scale != 0 and (weights.dtype != float64 or scalar(constant(scale, float32)) == scale)
    and near(weights, [scale * k for k in kernel] * weights.shape[0])

- rule: lift.filter.laplacian
  why: A convolution whose weights are the Laplacian's.
  match: filter_of(x)
  let:
    size: weights.shape[2]
    kernel: laplacian_kernel(size)
    scale: leading(weights, size * size)[size * size // 2] / kernel[size * size // 2]
  where:
    - is_plain_convolution(x, weights, bias, strides, dilations)
    - is_channel_filter(weights, groups) and has_equal_corners(weights)
    - is_scaled_kernel(weights, kernel, scale)
  replace: >-
    filter.Laplacian(x, kernel_size=size, scale=none if scale == 1 else scale,
                     border_mode=border_of(size // 2, pads, auto_pad, padding, padding_axes,
                                           padding_mode))

- rule: lift.filter.sobel
  why: A convolution whose weights are Sobel's.
  match: filter_of(x)
  let:
    size: weights.shape[2]
    first: leading(weights, size * size)
    direction: "'x' if first[size // 2] == 0 else 'y'"
    scale: first[-1]
  where:
    - is_plain_convolution(x, weights, bias, strides, dilations)
    - is_channel_filter(weights, groups) and first[0] == -first[-1]
    - is_scaled_kernel(weights, sobel_kernel(size, direction), scale)
  replace: >-
    filter.Sobel(x, direction=direction, kernel_size=size, scale=none if scale == 1 else scale,
                 border_mode=border_of(size // 2, pads, auto_pad, padding, padding_axes,
                                       padding_mode))

- rule: lift.filter.gaussian
  why: A convolution whose weights are a Gaussian bell that sums to one.
  match: filter_of(x)
  let:
    size: weights.shape[2]
    first: leading(weights, size * size)
    measured: (size // 2) / sqrt(log(first[size * size // 2] / first[0]))
    rounded: round(measured * 1000) / 1000
    sigma: >-
      0 if abs(first[0] / gaussian_kernel(size, 0)[0] - 1) < 1e-6
      else rounded if abs(rounded / measured - 1) < 1e-5
      else measured
  where:
    - is_plain_convolution(x, weights, bias, strides, dilations)
    - is_channel_filter(weights, groups) and has_equal_corners(weights)
    - first[0] > 0 and first[size * size // 2] > first[0] and x.dtype != float64
    - is_scaled_kernel(weights, gaussian_kernel(size, scalar(constant(sigma, float32))), 1)
  replace: >-
    filter.GaussianBlur(x, kernel_size=size, sigma=sigma,
                        border_mode=border_of(size // 2, pads, auto_pad, padding, padding_axes,
                                              padding_mode))

- rule: lift.gray.convolution
  why: A pointwise convolution with the weights of BT.601 turns colour to grey.
  match: >-
    Conv(x, weights, bias?, pads=pads, auto_pad=_, kernel_shape=_, strides=strides,
         dilations=dilations)
  where:
    - weights.shape == [1, 3, 1, 1] and not any(list(pads))
    - is_plain_convolution(x, weights, bias, strides, dilations)
    - near(weights, [0.299, 0.587, 0.114])
  replace: color.RGB2Gray(x)

- rule: lift.gray.sum
  why: A sum over the channels with the weights of BT.601 turns colour to grey.
  match: ReduceSum(Mul(x, weights), axes)
  where:
    - is_constant(weights) and weights.shape in [[1, 3, 1, 1], [3, 1, 1]]
    - x.rank == 4 and x.shape[1] == 3 and axes_of(x, axes) == [1]
    - near(weights, [0.299, 0.587, 0.114])
  replace: color.RGB2Gray(x)
