- test: pools over two axes
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16]
    C: [1..7, 8..60]
    H: 5..20
    W: [5..20, 48..70, 8..20]
    kernel: [[2..3, 2..3]]
    strides: [[1..3, 1..3]]
    dilations: [[1, 1], [1..2, 1..2]]
    pads: [[0..1, 0..1, 0..1, 0..1]]
    rounds_up: [0, 1]
    counts: 0..1
  given: {x: "T[2, C, H, W]"}
  graph:
    - MaxPool(x, kernel_shape=kernel, strides=strides, dilations=dilations, pads=pads, ceil_mode=rounds_up)
    - >-
      AveragePool(x, kernel_shape=kernel, strides=strides, dilations=dilations, pads=pads,
                  ceil_mode=rounds_up, count_include_pad=counts)
- test: pools over one axis and over three
  devices: [cpu, opencl, cuda]
  draw: {rank: [1, 3], C: 1..20, S: 3..7, K: 1..3, padding: [SAME_UPPER, SAME_LOWER, VALID]}
  given: {x: "float32[2, C, *[S] * rank]"}
  graph: ["MaxPool(x, kernel_shape=[K] * rank, strides=[2] * rank, auto_pad=padding)",
          "AveragePool(x, kernel_shape=[K] * rank, auto_pad=padding)"]
- test: a pool of bytes
  devices: [cpu]
  draw: {T: [uint8, int8], C: 1..40}
  given: {x: "T[1, C, 9, 8]"}
  graph: MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
- test: windows that lie in the padding
  skip: [npu-sim]
  given: {x: "float32[1, 3, 4]"}
  graph: ["MaxPool(x, kernel_shape=[2], pads=[3, 3])", "AveragePool(x, kernel_shape=[2], pads=[3, 3])"]
- test: resizing
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16]
    mode: [nearest, linear, cubic]
    mapping: [half_pixel, asymmetric, align_corners, pytorch_half_pixel, half_pixel_symmetric]
    rounding: [round_prefer_floor, floor, ceil, round_prefer_ceil]
    smooths: 0..1
    C: 1..40
    S: 2..20
    sizes: [[1..40, 1..40]]
  given: {x: "T[2, S, S, C]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph:
    - >-
      Resize(nhwc, none, none, [2, C] + sizes, mode=mode, coordinate_transformation_mode=mapping,
             nearest_mode=rounding, antialias=smooths)
    - >-
      Resize(x, none, [1.0, 1.0, 0.6, 2.0], mode=mode, coordinate_transformation_mode=mapping,
             nearest_mode=rounding, exclude_outside=smooths)
- test: the nearest element of any type
  devices: [cpu, opencl, cuda]
  draw: {T: [uint8, int64], scale: [1.0, 2.0, 3.0]}
  given: {x: "T[1, 3, 5, 7]"}
  graph: Resize(x, none, [1.0, 1.0, scale, scale])
