- test: MatMul of two matrices
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], M: [0..7, 8..40], K: [1..9, 10..70], N: [1..4, 5..40, 60..140]}
  given: {a: "T[M, K]", b: "either T[K, N]"}
  graph: MatMul(a, b)
- test: MatMul in many blocks
  devices: [cpu, opencl, cuda]
  draw: {shape: [[250..300, 20..40, 17..50], [1..3, 200..300, 520..600], [13..30, 600..700, 70..99]]}
  given: {a: "float32[shape[0], shape[1]]", b: "either float32[shape[1], shape[2]]"}
  graph: MatMul(a, b)
- test: MatMul with batches and vectors
  devices: [cpu, opencl, cuda]
  draw:
    M: 1..9
    K: 1..30
    N: 1..20
    left: [[2, 3, M, K], [3, M, K], [2, 1, M, K], [M, K], [K]]
    right: [[2, 3, K, N], [3, K, N], [1, 1, K, N], [K, N], [K], [2, 1, K, N]]
  given: {a: "float32[*left]", b: "either float32[*right]"}
  graph: MatMul(a, b)
- test: MatMul of a constant by an input
  devices: [cpu, opencl, cuda]
  draw: {M: 1..20, K: 1..30, N: 1..20}
  given: {a: "constant float32[M, K]", b: "float32[2, K, N]"}
  graph: MatMul(a, b)
- test: Gemm
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float32, float16]
    M: 1..20
    K: 1..40
    N: 1..40
    flip_a: [0, 1]
    flip_b: [0, 0, 1, 1]
    left: "[K, M] if flip_a == 1 else [M, K]"
    right: "[N, K] if flip_b == 1 else [K, N]"
    bias: [[N], [M, N], [M, 1], [1, N], []]
    alpha: [1.0, 1.0, 0.5]
    beta: [1.0, 1.0, -2.0, 0.0]
  given: {a: "T[*left]", b: "either T[*right]", c: "either T[*bias]"}
  graph: Gemm(a, b, c, transA=flip_a, transB=flip_b, alpha=alpha, beta=beta)
- test: Linear with a residual sum and a clamp is one launch
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float32, float16], M: 1..30, K: 1..40, N: [1..3, 4..70]}
  given: {x: "T[2, M, K]", w: "constant T[N, K]", b: "constant T[N]", r: "T[2, M, N]"}
  graph: Relu(Add(Neg(r), nn.Linear(x, w, b, transposed=true)))
  launches: 1
- test: a product is added to its own input
  devices: [cpu, opencl, cuda]
  draw: {M: 1..30, K: 1..40}
  given: {x: "float32[M, K]", w: "constant float32[K, K]", v: "constant float32[K, K]", b: "constant float32[K]"}
  let: {h: "Add(MatMul(x, w), b)", g: "Clip(Add(MatMul(h, v), h), -1, 2)"}
  graph: MatMul(Add(MatMul(x, v), g), w)
  launches: 4
- test: Linear with any other epilogue is one launch
  devices: [cpu, opencl, cuda]
  draw: {M: [1..9, 40..60], K: 1..20, N: [1..70, 500..600]}
  given: {x: "float32[M, K]", w: "constant float32[K, N]", b: "constant float32[N]", s: "float32[M, 1]"}
  graph: Add(nn.Gelu(nn.Linear(x, w, b)), s)
  launches: 1
- test: MatMulInteger
  devices: [cpu]
  draw: {A: [uint8, int8], B: [uint8, uint8, int8, int8], M: 1..20, K: 1..70, N: 1..70, zeros: [[], [N], []]}
  given: {a: "A[2, M, K]", b: "either B[K, N]", za: "either A[]", zb: "either B[*zeros]"}
  graph: MatMulInteger(a, b, za, zb)
- test: QLinearMatMul
  devices: [cpu]
  draw: {A: [uint8, int8], B: [uint8, uint8, int8, int8], M: 1..20, K: 1..70, N: 1..70, each: [[], [N], []]}
  given:
    a: "A[M, K]"
    sa: "either float32[] in 0.01..0.02"
    za: "either A[]"
    b: "either B[K, N]"
    sb: "either float32[*each] in 0.01..0.02"
    zb: "either B[*each]"
    sy: "either float32[] in 0.1..0.5"
    zy: "either A[]"
  graph: QLinearMatMul(a, sa, za, b, sb, zb, sy, zy)
  special: []
- test: a product of dequantised bytes is summed in integers
  devices: [cpu]
  draw: {A: [uint8, int8], M: 1..20, K: 1..70, N: 2..70, each: [[], [N], [N]]}
  given:
    a: "A[M, K]"
    sa: "constant float32[] in 0.01..0.02"
    za: "either A[]"
    b: "constant int8[K, N]"
    sb: "constant float32[*each] in 0.01..0.02"
    zb: "constant int8[*each]"
    c: "constant float32[N]"
  graph: Relu(nn.Linear(DequantizeLinear(a, sa, za), DequantizeLinear(b, sb, zb, axis=1), c))
  tolerance: {cpu: 1.0e-4}
  launches: 1
  kernel: {cpu: product_qdq}
- test: MatMulInteger with its cast and scales is one launch
  skip: [npu-sim]
  devices: [cpu]
  draw: {M: 1..20, K: 1..70, N: 1..70}
  given: {a: "uint8[M, K]", b: "constant int8[K, N]", za: "uint8[]", s: "float32[N]"}
  graph: Mul(Cast(MatMulInteger(a, b, za), to=1), s)
  launches: 1
# Whole numbers, so that no rounding of a sum can move a result to the next step.
- test: a product with a residual sum, a clamp and a quantisation is one launch
  devices: [cpu, opencl, cuda]
  draw: {Q: [uint8, int8], M: 1..20, K: 1..20, N: [1..70, 520..600], alpha: [1.0, 1.0, 2.0]}
  given:
    a: "int8[M, K] in -9..9"
    b: "constant int8[K, N] in -9..9"
    r: "int8[M, N]"
    s: "constant float32[] in 0.5..3"
    z: "constant Q[]"
  let: {sum: "Gemm(Cast(a, to=1), Cast(b, to=1), alpha=alpha)", c: "Cast(r, to=1)"}
  graph:
    - QuantizeLinear(Clip(Add(sum, c), -100, 300), s, z)
    - c
  launches: 3
- test: a product passes over the zeros that a Relu leaves
  devices: [cpu]
  draw: {T: [float32, float32, float16], K: [64, 128, 192], M: [70..99, 250..270], N: [192, 193..210]}
  given: {x: "T[M, K]", w: "constant T[K, N]", b: "constant T[N]", r: "T[M, N]"}
  graph: Relu(Add(nn.Linear(Relu(x), w, b), r))
- test: zeros are not passed over where a weight is infinite
  devices: [cpu]
  given: {x: "float32[150, 64]", w: "constant float32[64, 192]"}
  graph: MatMul(Relu(x), Div(w, Cast(Less(w, 2.5), to=1)))
- test: few rows against fed weights, which are not packed
  devices: [cpu]
  draw: {M: [1, 2..3, 4..9], K: [1..20, 30..60], N: [1..40, 510..1100], flip: [0, 1], right: "[N, K] if flip == 1 else [K, N]"}
  given: {a: "float32[M, K]", b: "float32[*right]", c: "either float32[N]"}
  graph: Relu(Gemm(a, b, c, transB=flip))
