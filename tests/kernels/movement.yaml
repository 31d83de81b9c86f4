- test: transposes
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16, uint8, int64]
    shape: [[1..4, 1..40, 1..5, 1..40], [1..40, 1..3, 1..40, 1..4], [0..1, 2..3, 60..150, 60..150]]
    perm: [[0, 2, 3, 1], [0, 3, 1, 2], [0, 1, 3, 2], [0, 2, 1, 3], [3, 2, 1, 0], [2, 1, 0, 3], [1, 0, 2, 3]]
  given: {x: "T[*shape]"}
  graph: Transpose(x, perm=perm)
- test: slices, splits and broadcasts
  devices: [cpu]
  draw: {T: [float32, float16, bool, float64], C: 2..9, W: 2..70, step: [1, 2, 3, -1, -2]}
  given: {x: "T[2, C, W]", y: "T[C, 1]"}
  graph: >-
    [Slice(x, [1 if step > 0 else -1], [1000 * step], [2], [step]), Expand(y, [3, C, W])]
    + Split(x, [1, C - 1], axis=1, outputs=2)
- test: concatenation of mixed layouts
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16, int64], N: 1..2, C: 1..20, H: 1..30, W: 1..30, axis: [0, 1, 2, -1]}
  given: {x: "T[N, H, W, C]", y: "either T[N, C, H, W]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph: ["Concat(nhwc, y, nhwc, axis=axis)", "Concat(Neg(y), Abs(y), axis=axis)"]
- test: concatenation with an empty part
  draw: {A: 0..2, B: 1..9}
  given: {x: "float32[3, A]", y: "float32[3, B]"}
  graph: Concat(x, y, x, axis=1)
- test: padding
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16, uint8]
    mode: [constant, reflect, edge, wrap]
    C: 3..9
    H: 4..30
    W: 4..30
    pads: [[0, 0, 0..2, 0..2, 0, 0, 0..2, 0..2], [0, 0..2, -1..2, 2, 0, 0..2, 0..2, -1..0]]
  given: {x: "T[2, H, W, C]", value: "either T[]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph: ["Pad(nhwc, pads, value, mode=mode)", "Pad(x, [2, 1], none, [-2], mode=mode)"]
- test: borders that are wider than the picture
  draw: {mode: [reflect, edge, wrap], W: 1..3}
  given: {x: "float32[2, W]"}
  graph: Pad(x, [0, 7, 1, 5], mode=mode)
- test: tiles
  devices: [cpu, opencl, cuda]
  draw: {C: 1..9, W: 1..20, repeats: [[1..2, 1..3, 1..2, 1..3]]}
  given: {x: "float32[2, 3, W, C]"}
  graph: ["Tile(x, repeats)", "Tile(Transpose(x, perm=[0, 3, 1, 2]), repeats)"]
- test: channel shuffle
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], groups: [2, 3, 8], each: 1..30, S: 1..9}
  given: {x: "T[2, groups * each, S, S]", y: "T[2, S, S, groups * each]"}
  graph: ["nn.ChannelShuffle(x, groups=groups)",
          "nn.ChannelShuffle(Transpose(y, perm=[0, 3, 1, 2]), groups=groups)"]
- test: depth to space and back
  devices: [cpu, opencl, cuda]
  draw: {mode: [DCR, CRD], B: 1..3, C: 1..5, H: 1..4, W: 1..9}
  given: {x: "float32[2, C * B * B, H * B, W * B]", y: "float32[2, H * B, W * B, C * B * B]"}
  let: {nhwc: "Transpose(y, perm=[0, 3, 1, 2])"}
  graph: ["nn.DepthToSpace(x, block_size=B, mode=mode)", "DepthToSpace(nhwc, blocksize=B, mode=mode)",
          "nn.SpaceToDepth(nhwc, block_size=B, mode=mode)", "SpaceToDepth(x, blocksize=B)"]
- test: gathers
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16, int64, bool]
    I: [int64, int32]
    S: 2..30
    axis: [0, 1, -1]
    shape: [[], [1..40], [2, 1..9]]
  given: {x: "T[S, S, S]", table: "constant T[S, 37]", at: "either I[*shape] in -S..S - 1", rows: "I[5] in 0..S - 1"}
  graph: ["Gather(x, at, axis=axis)", "Gather(Transpose(x, perm=[0, 2, 1]), at, axis=axis)",
          "Gather(table, rows)"]
- test: gathers and scatters of elements
  devices: [cpu]
  draw: {S: 3..9, axis: [0, 1, -1]}
  given: {x: "float32[S, S, S]", at: "either int64[2, 3, S] in -S..S - 1", updates: "float32[2, 3, S]"}
  graph: ["GatherElements(x, at, axis=axis)", "ScatterElements(Neg(x), at, updates, axis=axis)"]
- test: gathers and scatters of slices
  devices: [cpu]
  draw: {S: 2..6, depth: [1, 2, 3], count: 1..30}
  given:
    x: "float32[S, S, S, 3]"
    at: "either int64[S, count, depth] in -S..S - 1"
    first: "either int64[S, 2, 1] in 0..S - 1"
    updates: "float32[S, count, *[S] * (3 - depth), 3]"
  graph: ["GatherND(x, at)", "GatherND(x, first, batch_dims=1)", "ScatterND(x, at, updates)",
          "ScatterND(Neg(x), at, updates)"]
- test: one-hot vectors
  devices: [cpu]
  draw: {T: [float32, int64], axis: [-1, 0, 1], depth: 1..20}
  given: {at: "int64[3, 7] in -25..25", values: "either T[2]"}
  graph: OneHot(at, depth, values, axis=axis)
- test: triangles
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, bool, int64], H: 1..9, W: 1..9, upper: [0, 1]}
  given: {x: "T[2, H, W]", k: "either int64[] in -11..11"}
  graph: ["Trilu(x, k, upper=upper)", "Trilu(x, upper=upper)"]
