- test: Conv over two axes
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float16]
    N: [1, 1, 2, 0]
    G: [1, 1, 2, 3]
    C: [1..4, 5..20]
    M: [1..3, 4..20, 21..40]
    H: 1..12
    W: 1..14
    kernel: [[1, 1], [3, 3], [1..5, 1..5]]
    strides: [[1, 1], [1..3, 1..3]]
    dilations: [[1, 1], [1, 1], [1..3, 1..3]]
    pads: [[0, 0, 0, 0], [0..3, 0..3, 0..3, 0..3], [1, 1, 1, 1]]
  where: >-
    (kernel[0] - 1) * dilations[0] < H + pads[0] + pads[2] and
    (kernel[1] - 1) * dilations[1] < W + pads[1] + pads[3]
  given: {x: "T[N, G * C, H, W]", w: "either T[G * M, C, *kernel]", b: "either T[G * M]"}
  graph: Conv(x, w, b, group=G, strides=strides, dilations=dilations, pads=pads)
- test: Conv over one axis
  devices: [cpu, opencl, cuda]
  draw: {C: [1, 2..20], M: [1, 2..40], K: [1..5, 16..70], W: K..300, stride: [1, 2..9], pad: [SAME_UPPER, VALID, SAME_LOWER]}
  given: {x: "float32[2, C, W]", w: "either float32[M, C, K]"}
  graph: Conv(x, w, strides=[stride], auto_pad=pad)
- test: Conv over three axes
  devices: [cpu, opencl, cuda]
  draw: {G: [1, 1, 4], C: 1..5, M: [1, 2..12], D: 3..5, H: 3..6, W: 3..7, kernel: [[1..3, 1..3, 1..3]], stride: [1, 2]}
  given: {x: "float32[2, G * C, D, H, W]", w: "either float32[G * M, C, *kernel]"}
  graph: Conv(x, w, group=G, strides=[stride, 1, stride], pads=[1, 0, 1, 0, 1, 1])
- test: depthwise Conv
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float32, float16]
    C: [2..7, 8..70]
    H: 1..7
    W: [1..9, 10..30]
    kernel: [[3, 3], [5, 5], [1..4, 1..7]]
    stride: [1, 2, 1, 1..3]
    dilation: [1, 1, 1, 1, 2]
    pads: [[1, 1, 1, 1], [0..4, 0..4, 0..4, 0..4]]
  where: >-
    (kernel[0] - 1) * dilation < H + pads[0] + pads[2] and
    (kernel[1] - 1) * dilation < W + pads[1] + pads[3]
  given: {x: "T[2, C, H, W]", w: "constant T[C, 1, *kernel]", b: "either T[C]"}
  graph: Conv(x, w, b, group=C, strides=[stride, stride], dilations=[dilation, dilation], pads=pads)
  kernel: {cpu: conv_depthwise}
- test: depthwise Conv with epilogues, on long lines and many channels
  devices: [cpu, opencl, cuda]
  draw: {size: [[2..20, 250..300], [250..300, 5..20]], C: "size[0]", W: "size[1]"}
  given: {x: "float32[1, C, W]", w: "constant float32[C, 1, 3]"}
  let: {y: "Relu(Add(Conv(x, w, group=C, pads=[1, 1]), x))"}
  graph: nn.Silu(Conv(y, w, group=C, pads=[2, 0]))
  launches: 2
- test: Winograd's Conv over two axes
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float16]
    C: 24..40
    M: 24..70
    K: [3, 3, 5]
    H: 10..14
    W: [10..16, 30..40]
    pads: [[1, 1, 1, 1], [0..3, 0..3, 0..3, 0..3]]
  given: {x: "T[1, C, H, W]", w: "constant T[M, C, K, K]", b: "either T[M]"}
  graph: Conv(x, w, b, pads=pads)
  kernel: {cpu: conv_winograd}
- test: Winograd's Conv on small images, with a residual sum
  devices: [cpu, opencl, cuda]
  draw: {N: [1, 3], C: 64..70, H: [6, 2], W: [6, 10]}
  given: {x: "float32[N, C, H, W]", w: "constant float32[C, C, 3, 3]", b: "constant float32[C]"}
  graph: Relu(Add(Conv(x, w, b, pads=[1, 1, 1, 1]), x))
  launches: 1
- test: Winograd's Conv over one axis, with an epilogue
  devices: [cpu, opencl, cuda]
  draw: {C: 90..100, M: 90..100, K: [3, 5, 7], W: 90..140, pads: [[0..3, 0..3]]}
  given: {x: "float32[1, C, W]", w: "constant float32[M, C, K]"}
  graph: nn.LeakyRelu(Conv(x, w, pads=pads))
  launches: 1
  kernel: {cpu: conv_winograd}
- test: a pointwise Conv with a bias, a residual sum and a clamp is one launch
  devices: [cpu, opencl, cuda]
  draw: {C: 1..40, M: 1..40, H: 1..20, W: 1..20}
  given: {x: "float32[1, C, H, W]", w: "constant float32[M, C, 1, 1]", b: "constant float32[M, 1, 1]", r: "float32[1, M, H, W]"}
  graph: Clip(Add(Add(Conv(x, w), b), r), 0, 6)
  launches: 1
- test: ConvTranspose
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float16]
    form: [[1, 1..12, 1..20], [2..3, 1..5, 1..9], [2..20, 1, 1]]
    G: "form[0]"
    H: 1..6
    W: 1..12
    kernel: [[1..4, 1..5]]
    strides: [[1, 1], [2, 2], [1..4, 1..4], [1..4, 1..4]]
    dilations: [[1, 1], [1..3, 1..3]]
    pads: [[0, 0, 0, 0], [0..2, 0..2, 0..2, 0..2], [0..2, 0..2, 0..2, 0..2]]
    extra: [[0, 0], [0, "strides[1] - 1"]]
  where: >-
    (H - 1) * strides[0] + (kernel[0] - 1) * dilations[0] >= pads[0] + pads[2] and
    (W - 1) * strides[1] + (kernel[1] - 1) * dilations[1] >= pads[1] + pads[3]
  given: {x: "T[2, G * form[1], H, W]", w: "constant T[G * form[1], form[2], *kernel]", b: "either T[G * form[2]]"}
  graph: >-
    ConvTranspose(x, w, b, group=G, strides=strides, dilations=dilations, pads=pads,
                  output_padding=extra)
- test: depthwise Conv with weights that are fed
  devices: [cpu]
  draw: {C: 2..20, W: 3..12, pad: [0, 1]}
  given: {x: "float32[1, C, 4, W]", w: "float32[C, 1, 3, 3]"}
  graph: Conv(x, w, group=C, pads=[pad, pad, pad, pad])
- test: ConvTranspose with weights that are fed
  draw: {C: 2..20, M: [1, 3], W: 3..12, K: [2, 3, 3]}
  given: {x: "float32[1, C, 4, W]", w: "float32[C, M, 2, K]"}
  graph: ConvTranspose(x, w, group=C, strides=[2, 2])
- test: ConvTranspose with an epilogue
  devices: [cpu, opencl, cuda]
  draw: {C: 1..12, M: 1..20, W: 1..30, K: 2..8, stride: 1..4}
  given: {x: "float32[2, C, W]", w: "constant float32[C, M, K]", s: "float32[2, M, W * stride]"}
  where: K >= stride
  graph: Mul(ConvTranspose(x, w, strides=[stride], auto_pad="SAME_UPPER"), s)
  launches: 1
- test: ConvInteger
  devices: [cpu]
  draw:
    A: [uint8, int8]
    B: [uint8, uint8, int8, int8]
    form: [[1, 1..20, 1..40], [2..3, 1..5, 1..9], [2..20, 1, 1]]
    M: "form[0] * form[2]"
    K: [1, 3]
    stride: [1, 1, 2]
    each: [[], [M], [M]]
  given: {x: "A[2, form[0] * form[1], 6, 9]", w: "either B[M, form[1], K, K]", zx: "either A[]", zw: "either B[*each]"}
  graph: ConvInteger(x, w, zx, zw, group=form[0], strides=[stride, stride], pads=[1, 0, 1, 2])
- test: QLinearConv
  devices: [cpu]
  draw:
    A: [uint8, int8]
    B: [uint8, uint8, int8, int8]
    form: [[1, 1..20, 1..40], [2..3, 1..5, 1..9], [2..20, 1, 1]]
    M: "form[0] * form[2]"
    K: [1, 3]
    each: [[], [M], [M]]
  given:
    x: "A[1, form[0] * form[1], 7, 9]"
    sx: "either float32[] in 0.01..0.02"
    zx: "either A[]"
    w: "either B[M, form[1], K, K]"
    sw: "either float32[*each] in 0.01..0.02"
    zw: "either B[*each]"
    sy: "either float32[] in 0.1..0.5"
    zy: "either A[]"
    b: "either int32[M] in -9000..9000"
  graph: QLinearConv(x, sx, zx, w, sw, zw, sy, zy, b, group=form[0], pads=[1, 1, 1, 1])
  special: []
- test: a Conv of dequantised bytes is summed in integers
  devices: [cpu]
  draw: {A: [uint8, int8], C: 2..20, M: 2..40, K: [1, 2, 3], each: [[], [M]]}
  given:
    x: "A[1, C, 9, 9]"
    sx: "constant float32[] in 0.01..0.02"
    zx: "constant A[]"
    w: "constant int8[M, C, K, K]"
    sw: "constant float32[*each] in 0.01..0.02"
    zw: "constant int8[*each]"
    b: "constant float32[M]"
  graph: >-
    Relu(Conv(DequantizeLinear(x, sx, zx), DequantizeLinear(w, sw, zw, axis=0), b, strides=[2, 2],
              pads=[1, 1, 1, 1]))
  tolerance: {cpu: 1.0e-4}
  launches: 1
  kernel: {cpu: conv_qdq}
- test: a strided Conv passes over the zeros that a Relu leaves
  devices: [cpu]
  draw: {M: [64, 65..80], H: 13..16, W: 13..16}
  given: {x: "float32[1, 64, H, W]", w: "constant float32[M, 64, 3, 3]"}
  graph: Conv(Relu(x), w, strides=[2, 2], pads=[1, 1, 1, 1])
- test: Winograd's Conv with dilations
  devices: [cpu]
  draw: {T: [float32, float16], C: 32..36, M: 32..40, H: 13..17, W: 22..27, dilations: [[2, 2], [1..2, 1..3]]}
  given: {x: "T[1, C, H, W]", w: "constant T[M, C, 3, 3]", r: "T[1, M, H, W]"}
  graph: Add(Conv(x, w, dilations=dilations, pads=[*dilations, *dilations]), r)
  kernel: {cpu: conv_winograd}
- test: Conv of one channel
  devices: [cpu]
  draw: {H: 5..9, W: 9..40, K: [3, 5, 1..9], pad: 0..2}
  given: {x: "float32[2, 1, H, W]", w: "constant float32[1, 1, 3, K]", b: "constant float32[1]"}
  graph: Conv(x, w, b, pads=[pad, pad, pad, pad])
- test: Conv in groups, over many blocks of rows
  devices: [cpu]
  draw: {G: 2..5, C: 1..4, M: [2..4, 40], H: 16..24}
  given: {x: "float32[1, G * C, H, 23]", w: "constant float32[G * M, C, 3, 3]"}
  graph: Conv(x, w, group=G, pads=[1, 1, 1, 1])
- test: an inverted residual block on a large image is one launch
  devices: [cpu]
  draw: {N: [1, 1, 2], C: 4..12, E: 36..44, H: 42..46, W: 44..47, K: [3, 5], pad: "(K - 1) // 2"}
  given:
    x: "float32[N, C, H, W]"
    u: "constant float32[E, C, 1, 1]"
    v: "constant float32[E, 1, K, K]"
    w: "constant float32[C, E, 1, 1]"
    b: "constant float32[E]"
    c: "constant float32[C]"
  let: {wide: "Clip(Conv(x, u, b), 0, 6)"}
  graph: Add(Conv(Relu(Conv(wide, v, b, group=E, pads=[pad, pad, pad, pad])), w, c), x)
  launches: 1
- test: separable convolutions with strides, dilations and an epilogue
  skip: [npu-sim] # Three convolutions in a row add up their float16 rounding.
  devices: [cpu]
  draw: {C: 36..40, M: 4..20, stride: [2, 1, 3], dilation: [1, 2], pads: [[0..6, 0..2, 0..6, 0..2]], widens: [1, 1, 0]}
  given:
    x: "float32[1, 5 if widens == 1 else C, 68, 30 if widens == 1 else 32 * stride * stride]"
    u: "constant float32[C, 5, 1, 1]"
    v: "constant float32[C, 1, 3, 3]"
    w: "constant float32[M, C, 1, 1]"
  let:
    spread: >-
      Conv(Conv(x, u) if widens == 1 else x, v, group=C, strides=[stride, stride],
           dilations=[dilation, 1], pads=pads)
  where: widens == 1 or stride < 3
  graph: Sigmoid(Conv(spread, w))
  kernel: {cpu: conv_separable}
