# Each of the GPU's kernels, at sizes that cross its tiles and are still small enough for Oclgrind.
# Types and structure stay fixed within a case, since each new program costs a compilation.
# Oclgrind runs only seed 1, which takes the second item of each list: that one is the hardest.
- test: a tiled product with an epilogue
  devices: [opencl, cuda]
  draw: {M: [64, 17..63], N: 1..70, K: [1..16, 17..40], flip_a: 0..1, flip_b: [0, 1]}
  given:
    a: "float32[*([K, M] if flip_a else [M, K])]"
    b: "either float32[*([N, K] if flip_b else [K, N])]"
    c: "float32[N]"
    skip: "float32[M, 1]"
  graph: nn.Gelu(Add(Gemm(a, b, c, transA=flip_a, transB=flip_b, alpha=0.5, beta=2.0), skip))
  launches: 1
  kernel: tiled_product
- test: batches of products, read through a transpose
  devices: [opencl, cuda]
  draw: {M: 1..16, N: 2..70, K: 2..20}
  given: {a: "float16[2, M, 3, K]", b: "float16[3, K, N]"}
  graph: MatMul(Transpose(a, perm=[0, 2, 1, 3]), b)
  launches: 1
- test: a deep product in parts
  devices: [opencl, cuda]
  draw: {M: 1..3, N: 1..60, K: 256..400}
  given: {x: "float32[M, K]", w: "constant float32[N, K]", b: "constant float32[N]"}
  graph: nn.Linear(x, w, b, transposed=true)
- test: a tiled convolution
  devices: [opencl, cuda]
  draw: {C: [1..4, 5..7], groups: [1, 2], each: 8..20, S: 9..10, stride: 1..2, dilation: 1..2}
  given:
    x: "float32[1, groups * C, S, S]"
    w: "either float32[groups * each, C, 3, 2]"
    b: "constant float32[groups * each]"
  graph: Relu(Conv(x, w, b, group=groups, strides=[stride, 1], dilations=[1, dilation], pads=[1, 0, 2, 1]))
  kernel: tiled_convolution
- test: a depthwise convolution
  devices: [opencl, cuda]
  draw: {C: 2..20, each: 1..2, S: 3..9, stride: 1..2}
  given: {x: "float32[2, S, S, C]", w: "either float32[C * each, 1, 3, 3]"}
  graph: Conv(Transpose(x, perm=[0, 3, 1, 2]), w, group=C, strides=[stride, stride], pads=[1] * 4)
  kernel: direct_convolution
- test: a transposed convolution over three axes
  devices: [opencl, cuda]
  draw: {S: 2..3, stride: 1..3}
  given: {x: "float32[1, 2, S, 2, S]", w: "either float32[2, 3, 2, 1, 3]"}
  graph: ConvTranspose(x, w, strides=[stride, 1, 2], pads=[0, 0, 1, 0, 0, 0])
- test: an average pool
  devices: [opencl, cuda]
  draw: {C: 1..9, S: 4..9, counts: [0, 1]}
  given: {x: "float32[2, C, S, S]"}
  graph: AveragePool(x, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 1, 0, 1], ceil_mode=1, count_include_pad=counts)
- test: masked attention, read through the transposes of its heads
  devices: [opencl, cuda]
  draw: {L: [1..16, 17..20], S: [1..32, 33..40], D: 2..9, causal: [0, 1], hides: 0..1}
  given:
    q: "float32[1, L, 2, D]"
    k: "float32[1, S, 1, D]"
    v: "float32[1, 1, S, 5]"
    bias: "float32[2, 1, S]"
    mask: "bool[L, S]"
  graph: >-
    nn.Attention(Transpose(q, perm=[0, 2, 1, 3]), Transpose(k, perm=[0, 2, 3, 1]), v, bias, mask,
                 key_transposed=true, head_repeats=2, causal=causal, mask_hides=hides, nan_guard=hides,
                 scale=0.4)
  launches: 1
- test: attention with heads that are wider than its tiles
  devices: [opencl, cuda]
  draw: {D: 129..135, E: 129..135}
  given: {q: "float32[3, D]", k: "float32[5, D]", v: "float32[5, E]"}
  graph: nn.Attention(q, k, v, scale=0.1)
  kernel: attention
- test: a rotary embedding
  devices: [opencl, cuda]
  draw: {L: 2..9, P: 1..9, woven: [0, 1]}
  given: {x: "float32[2, L, 3, 2 * P]", c: "float32[7, P]", s: "float32[7, P]", at: "int64[1, L] in -7..6"}
  graph: nn.RotaryEmbedding(Transpose(x, perm=[0, 2, 1, 3]), c, s, at, tables='per_token', interleaved=woven)
  launches: 1
- test: a norm and a softmax, in place and across the lines
  devices: [opencl, cuda]
  draw: {H: 2..5, W: [5..40, 600..700], axis: [-1, -1, 0, 0]}
  given: {x: "float32[H, W]", g: "float32[W]"}
  special: [nan]
  graph: nn.Softmax(nn.LayerNorm(x, g, g, axes=[axis], epsilon=1e-2), axis=axis)
- test: a whole picture reduced in parts
  devices: [opencl, cuda]
  draw: {W: 8200..9000}
  given: {x: "float32[W]"}
  graph: ReduceL2(x)
- test: where the largest is
  devices: [opencl, cuda]
  draw: {W: 2..200, last: [0, 1]}
  given: {x: "float32[3, W] in 0..1"}
  graph: ArgMax(x, axis=1, select_last_index=last)
- test: two filters in one pass
  devices: [opencl, cuda]
  draw:
    H: [8, 9..12]
    W: [7..9, 33..40]
    first: [constant, replicate, reflect, valid]
    second: [valid, reflect, constant, replicate]
  given: {x: "float32[1, 2, H, W]"}
  special: []
  graph: filter.Laplacian(filter.GaussianBlur(x, kernel_size=5, border_mode=first), border_mode=second)
  launches: 1
- test: branches that move data, on several streams
  devices: [opencl, cuda]
  draw: {C: 2..9, S: 2..5}
  given: {x: "float32[2, 2 * C, S, S]", g: "float32[2 * C] in 0.5..2", at: "int64[S] in -S..S - 1"}
  graph: >-
    Concat(nn.ChannelShuffle(x, groups=2), Gather(x, at, axis=2), x, BatchNormalization(x, g, g, g, g),
           Pad(x, [1, -1], none, [3], mode='edge'), axis=1)
- test: running sums of a triangle
  devices: [opencl, cuda]
  draw: {H: 2..9, W: 2..40, axis: [0, -1], upper: [0, 1], k: -3..3, back: 0..1, late: 0..1}
  given: {x: "int64[2, H, W]"}
  graph: CumSum(Trilu(x, k, upper=upper), axis, reverse=back, exclusive=late)
- test: a smooth resize
  devices: [opencl, cuda]
  draw: {S: 2..9, size: 1..12}
  given: {x: "float32[1, 2, S, S]"}
  graph: Resize(x, none, none, [1, 2, size, 7], mode='cubic', antialias=1)
- test: a fusion group of many types
  skip: [openvino] # It does not round to float16 between nodes, and Cos amplifies that.
  devices: [opencl, cuda]
  draw: {H: 2..9, W: 2..70}
  given: {x: "bfloat16[W, H]", n: "int64[W] in 0..9", y: "float16[H, W] in 0.1..9"}
  let:
    wide: Cast(Transpose(x, perm=[1, 0]), to=float32)
    curved: Add(Mul(nn.Mish(wide), Sin(wide)), Elu(Cos(Cast(Pow(y, Log(y)), to=float32))))
  special: []
  graph: Where(Less(Div(n, 3), Cast(Round(y), to=int64)), Cast(curved, to=float16), Sqrt(Ceil(y)))
- test: large products on cuBLAS
  devices: [cuda]
  skip: [opencl, cpu, openvino, npu-sim]
  draw: {flip_a: [0, 1], flip_b: [1, 1, 0, 0]}
  given:
    a: "float32[*([500, 130] if flip_a else [130, 500])]"
    b: "either float32[*([520, 500] if flip_b else [500, 520])]"
    c: "float32[520]"
  let: {y: "Gemm(a, b, c if flip_a else none, transA=flip_a, transB=flip_b)"}
  special: []
  graph: Relu(y) if flip_a else y
  kernel: cublas
- test: a large weight in float16 on cuBLAS
  devices: [cuda]
  skip: [opencl, cpu, openvino, npu-sim]
  given: {x: "float16[1, 2048]", w: "constant float16[2048, 2048]"}
  special: []
  graph: MatMul(x, w)
  kernel: cublas
