# Convolution, pooling and resampling. Most also take one sample without a batch axis.

- function: torch_batched
  parameters: [x, spatial_rank]
  result: Unsqueeze(x, [0]) if x.rank == spatial_rank + 1 else x

- function: torch_unbatched
  parameters: [y, x]
  result: Squeeze(y, [0]) if y.rank > x.rank else y

# One number may stand for every axis.
- function: torch_each
  parameters: [given, fallback, count]
  cases:
    - when: not given
      result: "[fallback] * count"
    - result: given * count if len(given) == 1 else given

- function: torch_conv
  parameters: [x, w, bias, a, is_transposed]
  let:
    count: w.rank - 2
    input: torch_batched(x, count)
    strides: torch_each(a.stride, 1, count)
    dilations: torch_each(a.dilation, 1, count)
    pads: torch_each(a.padding, 0, count) * 2
    y: >-
      ConvTranspose(input, w, bias, strides=strides, dilations=dilations, group=a.groups, pads=pads,
        output_padding=torch_each(a.output_padding, 0, count)) if is_transposed
      else Conv(input, w, bias, strides=strides, dilations=dilations, group=a.groups, pads=pads)
  cases:
    - when: a.padding in ["same", "valid"]
      result: >-
        torch_unbatched(padded_conv(input, w, bias, "SAME" if a.padding == "same" else "VALID",
          strides, dilations, a.groups), x)
    - result: torch_unbatched(y, x)

- function: torch_pool
  parameters: [x, a, count, takes_maximum]
  let:
    input: torch_batched(x, count)
    kernel: torch_each(a.kernel_size, 1, count)
    strides: torch_each(a.stride or kernel, 1, count)
    pads: torch_each(a.padding, 0, count)
    dilations: torch_each(a.dilation, 1, count)
    reach: "[(kernel[i] - 1) * dilations[i] + 1 for i in range(count)]"
    # PyTorch drops a window that would start in the end padding. ONNX does so only from opset 22.
    # Along such an axis, round down or else pad no further than the last window reaches.
    limits: "[input.shape[2 + i] + pads[i] for i in range(count)]"
    last_starts: >-
      [(limits[i] + pads[i] - reach[i]) // strides[i] * strides[i] for i in range(count)]
    drops: "[proven(last_starts[i] + strides[i] >= limits[i]) for i in range(count)]"
    rounds_up: a.ceil_mode and not all(drops)
    ends: >-
      [max(last_starts[i] + reach[i] - limits[i], 0) if rounds_up and drops[i] else pads[i]
        for i in range(count)]
    counts_padding: default(a.count_include_pad, 1) and any(pads)
    # Before opset 19, ONNX Runtime counts what a rounded-up window overhangs as padding too.
    padded: Pad(input, [0, 0] + pads + [0, 0] + ends)
  cases:
    - when: a.divisor_override != none
      result: refuse("it has a divisor of its own")
    - when: takes_maximum
      result: >-
        torch_unbatched(MaxPool(input, kernel_shape=kernel, strides=strides, pads=pads + ends,
          dilations=dilations, ceil_mode=rounds_up), x)
    - when: >-
        counts_padding and rounds_up and (is_constant(limits)
          or all([strides[i] + pads[i] <= reach[i] for i in range(count)]))
      result: >-
        torch_unbatched(AveragePool(padded, kernel_shape=kernel, strides=strides, ceil_mode=1), x)
    - result: >-
        torch_unbatched(AveragePool(input, kernel_shape=kernel, strides=strides, pads=pads + ends,
          ceil_mode=rounds_up, count_include_pad=counts_padding), x)

# Bins of unequal size, along the last axes in turn.
- function: torch_pool_bins
  parameters: [x, sizes, takes_maximum]
  let:
    axis: x.rank - len(sizes)
    length: x.shape[axis]
    bins: >-
      [Slice(x, [at * length // sizes[0]], [-(-(at + 1) * length // sizes[0])], [axis])
        for at in range(sizes[0])]
    pooled: >-
      [ReduceMax(part, [axis]) if takes_maximum else ReduceMean(part, [axis]) for part in bins]
  result: torch_pool_bins(Concat(*pooled, axis=axis), sizes[1:], takes_maximum) if sizes else x

- function: torch_adaptive_pool
  parameters: [x, sizes, takes_maximum]
  let:
    count: len(sizes)
    input: torch_batched(x, count)
    lengths: input.shape[2:]
    kernel: "[lengths[i] // sizes[i] for i in range(count)]"
  cases:
    - when: sizes == [1] * count
      result: >-
        torch_unbatched(GlobalMaxPool(input) if takes_maximum else GlobalAveragePool(input), x)
    - when: not is_constant(lengths)
      result: refuse("its bins depend on sizes that are not fixed")
    - when: any([lengths[i] % sizes[i] != 0 for i in range(count)])
      result: >-
        torch_pool_bins(x, sizes, takes_maximum) if max(sizes) <= 512
        else refuse("its bins are unequal, and too many to have a node each")
    - when: takes_maximum
      result: torch_unbatched(MaxPool(input, kernel_shape=kernel, strides=kernel), x)
    - result: torch_unbatched(AveragePool(input, kernel_shape=kernel, strides=kernel), x)

- function: torch_resize
  parameters: [x, size, a, mode]
  let:
    axes: range(2, x.rank)
    placing: >-
      "asymmetric" if mode == "nearest" else "align_corners" if a.align_corners else "half_pixel"
    # Aligned corners depend on the rounded size alone, and not on the factor that gave it.
    scaled: >-
      fold(Cast(Mul(Cast(constant(sizes_of(x)[2:], int64), to=float32), a.scale_factors), to=int64))
    target: scaled if size == none and a.align_corners else size
    sizes: >-
      none if target == none else [size_of(x, 0), size_of(x, 1)] + [item_of(target, axis - 2)
        for axis in axes]
  cases:
    - when: default(a.scales, a.scales_d, a.scales_h, a.scales_w) != none
      result: refuse("it has both a size and scales")
    - result: >-
        Resize(x, none, [1.0, 1.0] + a.scale_factors if target == none else none, sizes, mode=mode,
          coordinate_transformation_mode=placing, nearest_mode="floor" if mode == "nearest"
          else none)

- rule: lower.pytorch.conv
  why: ONNX calls it Conv, or ConvTranspose.
  risk: exact
  match: >-
    aten.conv1d(x, w, bias?, **a) | aten.conv2d(x, w, bias?, **a) | aten.conv3d(x, w, bias?, **a)
    | aten.convolution(x, w, bias?, **a)
  replace: torch_conv(x, w, bias, a, a.transposed)

- rule: lower.pytorch.conv_transpose
  why: ONNX calls it ConvTranspose.
  risk: exact
  match: >-
    aten.conv_transpose1d(x, w, bias?, **a) | aten.conv_transpose2d(x, w, bias?, **a)
    | aten.conv_transpose3d(x, w, bias?, **a)
  replace: torch_conv(x, w, bias, a, true)

- rule: lower.pytorch.max_pool1d
  why: ONNX calls it MaxPool.
  risk: exact
  match: aten.max_pool1d(x, **a)
  replace: torch_pool(x, a, 1, true)

- rule: lower.pytorch.max_pool2d
  why: MaxPool, if nothing reads the indices.
  risk: exact
  match: aten.max_pool2d(x, **a) | aten.max_pool2d_with_indices(x, **a)
  replace: torch_pool(x, a, 2, true)

- rule: lower.pytorch.max_pool3d
  why: MaxPool, if nothing reads the indices.
  risk: exact
  match: aten.max_pool3d(x, **a) | aten.max_pool3d_with_indices(x, **a)
  replace: torch_pool(x, a, 3, true)

- rule: lower.pytorch.avg_pool1d
  why: ONNX calls it AveragePool.
  risk: low
  match: aten.avg_pool1d(x, **a)
  replace: torch_pool(x, a, 1, false)

- rule: lower.pytorch.avg_pool2d
  why: ONNX calls it AveragePool.
  risk: low
  match: aten.avg_pool2d(x, **a)
  replace: torch_pool(x, a, 2, false)

- rule: lower.pytorch.avg_pool3d
  why: ONNX calls it AveragePool.
  risk: low
  match: aten.avg_pool3d(x, **a)
  replace: torch_pool(x, a, 3, false)

- rule: lower.pytorch.adaptive_avg_pool
  why: The mean of each bin.
  risk: low
  match: >-
    aten.adaptive_avg_pool1d(x, **a) | aten.adaptive_avg_pool2d(x, **a)
    | aten.adaptive_avg_pool3d(x, **a) | aten._adaptive_avg_pool2d(x, **a)
  where: a.output_size != none
  replace: torch_adaptive_pool(x, a.output_size, false)

- rule: lower.pytorch.adaptive_max_pool
  why: The maximum of each bin, if nothing reads the indices.
  risk: exact
  match: aten.adaptive_max_pool1d(x, **a) | aten.adaptive_max_pool2d(x, **a)
  where: a.output_size != none
  replace: torch_adaptive_pool(x, a.output_size, true)

- rule: lower.pytorch.upsample_nearest
  why: Resize, to the sample at or before each place.
  risk: exact
  match: >-
    aten.upsample_nearest1d(x, size?, **a) | aten.upsample_nearest2d(x, size?, **a)
    | aten.upsample_nearest3d(x, size?, **a)
  replace: torch_resize(x, size, a, "nearest")

- rule: lower.pytorch.upsample_linear
  why: Resize, linearly.
  risk: low
  match: >-
    aten.upsample_linear1d(x, size?, **a) | aten.upsample_bilinear2d(x, size?, **a)
    | aten.upsample_trilinear3d(x, size?, **a)
  replace: torch_resize(x, size, a, "linear")

- rule: lower.pytorch.upsample_bicubic
  why: Resize, with cubics.
  risk: low
  match: aten.upsample_bicubic2d(x, size?, **a)
  replace: torch_resize(x, size, a, "cubic")

- rule: lower.pytorch.grid_sampler
  why: ONNX calls it GridSample.
  risk: low
  match: aten.grid_sampler(x, grid, **a) | aten.grid_sampler_2d(x, grid, **a)
  replace: >-
    GridSample(x, grid, mode=["linear", "nearest", "cubic"][a.interpolation_mode],
      padding_mode=["zeros", "border", "reflection"][a.padding_mode], align_corners=a.align_corners)
