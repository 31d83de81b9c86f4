# What the NPU devices must run themselves, at the edges of their tiles and blocks.
- test: convolutions in blocks of channels
  devices: &both [npu-sim, openvino]
  draw:
    T: [float32, float16]
    G: [1, 2..3]
    C: [1..15, 16, 17..35]
    M: [1..15, 16, 17..35]
    S: 6..11
    K: [[1..3, 1..3]]
    strides: [[1..2, 1..3]]
    dilations: [[1..2, 1..2]]
    pads: [[0..2, 0..2, 0..2, 0..2]]
  where: K != [1, 1] or strides == [1, 1]
  given: {x: "T[2, G * C, S, 7]", w: "either T[G * M, C, *K]", b: "either T[G * M]"}
  graph: Conv(x, w, b, group=G, strides=strides, dilations=dilations, pads=pads)
  kernel: {npu-sim: cube.conv}
- test: a depthwise convolution along one axis
  devices: *both
  draw: {C: 1..40, S: 5..40, K: 1..4, padding: [SAME_UPPER, SAME_LOWER, VALID]}
  given: {x: "either float32[1, C, S]", w: "either float32[2 * C, 1, K]"}
  graph: Conv(x, w, group=C, strides=[2], auto_pad=padding)
- test: transposed convolutions
  devices: *both
  draw:
    G: [1, 2]
    C: [1..15, 17..20]
    M: [1..18]
    K: [[2..4, 2..3]]
    strides: [[2..3, 1..2]]
    dilations: [[1..2, 1]]
    pads: [[0..1, 0..1, 0..1, 0..1]]
    extra: 0..1
  given: {x: "float32[2, G * C, 4, 5]", w: "either float32[G * C, M, *K]", b: "constant float32[G * M]"}
  graph: >-
    ConvTranspose(x, w, b, group=G, strides=strides, dilations=dilations, pads=pads,
                  output_padding=[extra, 0])
- test: transposed convolutions that choose their own padding
  devices: [npu-sim]
  draw: {K: 1..4, S: 1..3, padding: [SAME_UPPER, SAME_LOWER], size: 0..2}
  where: K >= S
  given: {x: "float32[1, 2, 4]", w: "constant float32[2, 3, K]"}
  graph: ["ConvTranspose(x, w, strides=[S], auto_pad=padding)",
          "ConvTranspose(x, w, strides=[S], output_shape=[3 * S + K - size])"]
- test: products with batches that broadcast
  devices: *both
  draw:
    M: [1, 2..16, 17..40]
    K: [1, 2..16, 17..70]
    N: [1, 2..16, 17..40]
    left: [[], [2, 1], [3]]
    right: [[], [3], [1]]
  given: {a: "either float32[*left, M, K]", b: "either float32[*right, K, N]", v: "float32[K]"}
  graph: ["MatMul(a, b)", "MatMul(v, b)", "MatMul(a, v)"]
- test: Gemm and Linear, transposed
  devices: *both
  draw: {M: 1..20, K: 1..40, N: 1..20, turns_a: [0, 1], turns_b: 0..1, alpha: [1.0, 0.5]}
  given:
    a: float32[*([K, M] if turns_a else [M, K])]
    b: either float32[*([N, K] if turns_b else [K, N])]
    c: either float32[M, 1]
    x: float32[2, M, K]
    bias: constant float32[N]
  graph: ["Gemm(a, b, c, transA=turns_a, transB=turns_b, alpha=alpha, beta=2.0)",
          "nn.Linear(x, b, bias, transposed=turns_b)"]
- test: integer products in blocks of 32 are exact
  devices: [npu-sim]
  draw: {T: [int8, uint8], U: [int8, uint8], C: [1..31, 32, 33..70], M: 1..20, G: 1..2}
  given: {x: "T[1, G * C, 5, 6]", w: "either U[G * M, C, 3, 2]", zero: "either T[]",
          zeros: "constant U[G * M]", b: "either U[6, M]", column_zeros: "constant U[M]"}
  graph: ["ConvInteger(x, w, zero, zeros, group=G, pads=[1, 1, 1, 0])",
          "MatMulInteger(x, b, zero, column_zeros)"]
  kernel: cube.conv.int8
- test: quantised products
  devices: [npu-sim]
  draw: {T: [int8, uint8], C: 1..40, M: 1..20}
  given: {x: "T[1, C, 5, 6]", w: "constant int8[M, C, 2, 2]", zero: "constant T[]",
          scales: "constant float32[M] in 0.001..0.002", zeros: "constant int8[M]",
          bias: "constant int32[M] in -900..900", b: "constant T[6, M]"}
  graph: ["QLinearConv(x, 0.1, zero, w, scales, zeros, 0.07, zero, bias)",
          "QLinearMatMul(x, 0.1, zero, b, 0.01, zero, 0.23, zero)"]
  tolerance: 0.02
- test: a convolution between dequantised sides is one in bytes
  devices: *both
  draw: {T: [int8, uint8], C: 1..40, M: 2..20}
  given: {x: "T[1, C, 5, 6]", w: "constant int8[M, C, 2, 2]", zero: "constant T[]",
          scales: "constant float32[M] in 0.001..0.002", bias: "constant float32[M]"}
  graph: >-
    Conv(DequantizeLinear(x, 0.05, zero), DequantizeLinear(w, scales, axis=0), bias, pads=[1] * 4)
  opset: 19
  kernel: {npu-sim: cube.conv.int8}
  launches: 1
- test: attention with each kind of mask
  devices: *both
  draw: {L: 1..20, S: [8, 20], repeats: [1, 2], is_causal: 0..1}
  given: {q: "float32[2, 2 * repeats, L, S]", k: "float32[2, 2, 19, S]", v: "float32[2, 2, 19, 5]",
          bias: "either float32[L, 19]", mask: "bool[2, 1, L, 19]"}
  special: []  # Devices differ in whether a hidden NaN spreads.
  graph:
    - nn.Attention(q, k, v, bias, scale=0.3, head_repeats=repeats, causal=is_causal)
    - nn.Attention(q, k, v, none, mask, -3e38, scale=0.3, head_repeats=repeats)
    - nn.Attention(q, k, v, none, mask, scale=0.3, head_repeats=repeats, nan_guard=true)
- test: filters run as convolutions
  devices: *both
  draw: {C: 1..18, border: [reflect, constant, replicate, valid]}
  given: {x: "float32[1, C, 9, 12]"}
  graph: ["filter.Laplacian(x, border_mode=border)", "filter.Sobel(x, border_mode=border)",
          "filter.GaussianBlur(x, kernel_size=5, border_mode=border)"]
  kernel: {npu-sim: cube.conv}
- test: pictures grow by powers of two
  devices: *both
  draw:
    mode: [nearest, linear, cubic]
    mapping: [half_pixel, asymmetric, pytorch_half_pixel]
    rounding: [round_prefer_floor, floor, ceil, round_prefer_ceil]
    scale: [2.0, 4.0]
    S: 1..6
  given: {x: "float32[1, 3, S, 5]"}
  graph: >-
    Resize(x, none, [1.0, 1.0, scale, 2.0], mode=mode, coordinate_transformation_mode=mapping,
           nearest_mode=rounding)

# OpenVINO's own rewrites get each of these wrong, so they must be declined or written another way.
- test: a mean that broadcasts along the other axis is no norm
  given: {x: "float32[6, 6]"}
  let: {d: "Sub(x, ReduceMean(x, [-1], keepdims=0))"}
  graph: Div(d, Sqrt(Add(ReduceMean(Pow(d, 2.0), [-1], keepdims=0), 1e-5)))
  skip: [npu-sim]
- test: a constant that enlarges its operand
  given: {x: "float32[8]", one: "constant float32[1, 1] in 1..1", slope: "constant float32[4, 1]"}
  graph: ["Mul(Sigmoid(Mul(x, one)), x)", "Sub(Relu(x), Mul(Relu(Neg(x)), slope))"]
- test: a large shift there and back rounds
  given: {x: "float32[40] in -9..9"}
  graph: Sub(Add(x, 12582912.0), 12582912.0)
  skip: [npu-sim]
- test: an infinite factor after a convolution
  given: {x: "float32[1, 3, 4, 4]", w: "constant float32[2, 3, 1, 1]"}
  graph: Mul(Conv(x, w), inf)
- test: wide integers, doubles and narrowing casts stay exact
  given: {n: "int64[9] in 3000000000..4000000000", d: "float64[9]", x: "float32[9]"}
  graph: ["Add(n, n)", "Sub(Add(d, 1e9), 1e9)", "Sub(Cast(Cast(x, to=float16), to=float32), x)"]
  tolerance: 1e-6
  skip: [npu-sim]
- test: two recurrent layers on one input
  given: {x: "float32[4, 3, 3]", w: "constant float32[1, 20, 3]", r: "constant float32[1, 20, 5]",
          u: "constant float32[1, 15, 3]", s: "constant float32[1, 15, 5]"}
  graph: ["LSTM(x, w, r, hidden_size=5)", "GRU(x, u, s, hidden_size=5)"]
- test: an average over a window that passes the padding
  given: {x: "float32[1, 2, 20, 7]"}
  graph: >-
    AveragePool(x, kernel_shape=[3, 3], strides=[3, 2], dilations=[1, 2], pads=[0, 1, 0, 1],
                ceil_mode=1, count_include_pad=1)
- test: a last window that would start past the picture is dropped
  given: {x: "float32[1, 2, 2, 2]"}
  graph: MaxPool(x, kernel_shape=[1, 1], strides=[2, 2], ceil_mode=1)
- test: the strides of a 1x1 convolution stay where they are
  draw: {pad: [0, 1], K: 1..3, S: 6..9, shape: [[S, S], [S, 1], [3, 1, 1], [1]], padding: [NOTSET, SAME_UPPER, SAME_LOWER]}
  given: {x: "float32[1, 3, S, S]", v: "constant float32[3, 3, K, K]", c: "either float32[*shape]",
          w: "constant float32[4, 3, 1, 1]"}
  let: {first: "Conv(x, v, auto_pad=padding, pads=[K // 2, 0, (K - 1) // 2, K - 1] if padding == 'NOTSET' else none)"}
  graph: Conv(Relu(Add(first, c)), w, strides=[2, 2], pads=[pad] * 4)
- test: products and their transposes share their weights
  draw: {C: [2, 16], K: 1..3}
  given: {x: "float32[1, C, 4, 4]", w: "constant float32[C, C, K, K]", a: "float32[C, C]",
          m: "constant float32[C, C]"}
  graph: ["ConvTranspose(x, w)", "Conv(x, w)", "nn.Linear(a, m)", "nn.Linear(a, m, transposed=true)"]
