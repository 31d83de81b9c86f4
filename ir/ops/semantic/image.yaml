# Image filters, which treat each channel alone, and colour. `reflect` does not repeat the edge,
# and `valid` adds no border, so the picture shrinks.
defaults:
  category: filter
  semantic:
    precision_profile: {fp32: max_abs_error <= 1e-5, fp16: max_abs_error <= 1e-2}
  backend:
    cpu: {memory_layout: NCHW}
    gpu: {memory_layout: NHWC}
    npu: {memory_layout: NC1HWC0, precision: {input: fp16, accumulator: fp32}}
  fusion: high
---
- function: binomial_row
  parameters: [size]
  result: >-
    [round(product([(size - j) / j for j in range(1, i + 1)])) for i in range(size)]

- function: differenced
  parameters: [row]
  result: "[([0] + row)[i] - (row + [0])[i] for i in range(len(row) + 1)]"

- function: outer_product
  parameters: [column, row]
  result: "[column[i // len(row)] * row[i % len(row)] for i in range(len(column) * len(row))]"

- function: sobel_kernel
  parameters: [size, direction]
  let:
    slope: differenced(binomial_row(size - 1))
    smooth: binomial_row(size)
  result: outer_product(smooth, slope) if direction == 'x' else outer_product(slope, smooth)

# Minus OpenCV's: its ksize=1 for size 3, and its sum of second derivatives above that.
- function: laplacian_kernel
  parameters: [size]
  let:
    curve: differenced(differenced(binomial_row(size - 2)))
    smooth: "[0, 1, 0] if size == 3 else binomial_row(size)"
    across: outer_product(smooth, curve)
    down: outer_product(curve, smooth)
  result: "[-across[i] - down[i] for i in range(size * size)]"

# Without a sigma, OpenCV takes these rows for small sizes, and derives one for the others.
- function: gaussian_kernel
  parameters: [size, sigma]
  let:
    width: sigma or 0.3 * ((size - 1) / 2 - 1) + 0.8
    bell: "[exp(-(i - size // 2)**2 / (2 * width**2)) for i in range(size)]"
    row: >-
      bell if sigma or size > 9
      else [4, 13, 30, 51, 60, 51, 30, 13, 4] if size == 9
      else [2, 7, 14, 18, 14, 7, 2] if size == 7
      else binomial_row(size)
    total: sum(row)**2
  result: "[weight / total for weight in outer_product(row, row)]"

- function: filtered
  parameters: [x, size, kernel, scale, border_mode]
  let:
    reach: size // 2
    channels: x.shape[1]
    weights: >-
      reshaped(constant([scale * k for k in kernel] * channels, x), [channels, 1, size, size])
    padded: >-
      Pad(x, [0, 0, reach, reach] * 2, mode='edge' if border_mode == 'replicate' else 'reflect')
  cases:
    - when: border_mode == 'constant'
      result: Conv(x, weights, group=channels, pads=[reach] * 4)
    - result: Conv(x if border_mode == 'valid' else padded, weights, group=channels)

- function: filtered_shape
  parameters: [shape, kernel_size, border_mode]
  let:
    lost: kernel_size - 1 if border_mode == 'valid' else 0
  result: shape[:2] + [size - lost for size in shape[2:]]
---
operator:
  name: filter.Laplacian
  inputs:
    - {name: input, type: tensor, dtype: [floats], symbolic_shape: [N, C, H, W]}
  outputs:
    - name: output
      type: tensor
      dtype: same_as_input
      shape_inference: filtered_shape([N, C, H, W], kernel_size, border_mode)
  attributes:
    - name: kernel_size
      type: int
      default: 3
      validator: value % 2 == 1 and value >= 3 and value <= 31
    - {name: border_mode, type: enum, values: [constant, reflect, replicate, valid]}
    - {name: scale, type: float, default: 1.0}
  semantic:
    formula: at size 3, four times each pixel less its four neighbours; times the scale
    reference: filtered(input, kernel_size, laplacian_kernel(kernel_size), scale, border_mode)
  cost: {flops: kernel_size**2*N*C*H*W, bytes: 8*N*C*H*W}
---
operator:
  name: filter.Sobel
  inputs:
    - {name: input, type: tensor, dtype: [floats], symbolic_shape: [N, C, H, W]}
  outputs:
    - name: output
      type: tensor
      dtype: same_as_input
      shape_inference: filtered_shape([N, C, H, W], kernel_size, border_mode)
  attributes:
    - {name: direction, type: enum, values: [x, y]}
    - name: kernel_size
      type: int
      default: 3
      validator: value % 2 == 1 and value >= 3 and value <= 31
    - {name: border_mode, type: enum, values: [constant, reflect, replicate, valid]}
    - {name: scale, type: float, default: 1.0}
  semantic:
    formula: the slope to the right (x) or downward (y), smoothed the other way; times the scale
    reference: >-
      filtered(input, kernel_size, sobel_kernel(kernel_size, direction), scale, border_mode)
  cost: {flops: kernel_size**2*N*C*H*W, bytes: 8*N*C*H*W}
---
operator:
  name: filter.GaussianBlur
  inputs:
    - {name: input, type: tensor, dtype: [floats], symbolic_shape: [N, C, H, W]}
  outputs:
    - name: output
      type: tensor
      dtype: same_as_input
      shape_inference: filtered_shape([N, C, H, W], kernel_size, border_mode)
  attributes:
    - name: kernel_size
      type: int
      default: 3
      validator: value % 2 == 1 and value >= 1 and value <= 255
    - {name: sigma, type: float, default: 0.0, validator: value >= 0}
    - {name: border_mode, type: enum, values: [reflect, constant, replicate, valid]}
  semantic:
    formula: a weighted mean under a bell of this sigma; with sigma 0, OpenCV's for the size
    reference: filtered(input, kernel_size, gaussian_kernel(kernel_size, sigma), 1, border_mode)
  cost: {flops: 4*kernel_size*N*C*H*W, bytes: 8*N*C*H*W}
---
operator:
  name: color.RGB2Gray
  category: color
  inputs:
    - {name: input, type: tensor, dtype: [floats], symbolic_shape: [N, 3, H, W]}
  outputs:
    - {name: output, type: tensor, dtype: same_as_input, shape_inference: [N, 1, H, W]}
  semantic:
    formula: 0.299 red + 0.587 green + 0.114 blue, as in BT.601
    reference:
      let:
        weights: reshaped(constant([0.299, 0.587, 0.114], input), [1, 3, 1, 1])
      cases:
        - when: input.dtype == float64
          result: ReduceSum(Mul(input, weights), [1])
        - result: Conv(input, weights)
  cost: {flops: 5*N*H*W, bytes: 16*N*H*W}
