- test: reductions over any axes
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16]
    shape: [[0..3, 1..9, 1..9, 1..40]]
    axes: [[-1], [1], [2, 3], [0], [0, 2], [1, 3], [0, 1, 2, 3], [0, 2, 3], [2]]
    keeps: [0, 1]
  given: {x: "T[*shape]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph: ["ReduceSum(x, axes, keepdims=keeps)", "ReduceMean(nhwc, axes, keepdims=keeps)",
          "ReduceMax(nhwc, axes, keepdims=keeps)", "ReduceMin(x, axes, keepdims=keeps)",
          "ReduceL1(nhwc, axes, keepdims=keeps)", "ReduceL2(x, axes, keepdims=keeps)",
          "ReduceSumSquare(x, axes, keepdims=keeps)"]
- test: products and logarithms of sums
  devices: [cpu, opencl, cuda]
  draw: {W: 1..70, axis: [0, 1]}
  given: {x: "float32[7, W] in 0.8..1.2"}
  graph: ["ReduceProd(x, [axis])", "ReduceLogSum(x, [axis])"]
- test: long reductions, on several threads
  devices: [cpu, opencl, cuda]
  draw: {shape: [[1, 50000..90000], [300..700, 130..200], [20000..30000, 2]], axis: [0, 1]}
  given: {x: "float32[*shape] in 0..1"}
  graph: ["ReduceMean(x)", "ReduceSumSquare(x, [axis])", "ReduceMax(x, [axis])"]
- test: a reduction over no axes
  devices: [cpu, opencl, cuda]
  draw: {W: 1..20}
  given: {x: "float32[3, W]"}
  graph: ReduceSumSquare(x, noop_with_empty_axes=1)
- test: where the extremes are
  devices: [cpu]
  draw: {T: [float32, float16, uint8], C: 1..20, W: 1..150, axis: [1, 2, 0], last: [0, 1]}
  given: {x: "T[2, C, W] in 0..5"}
  let: {tied: "Floor(x) if is_float(x) else x"}
  graph: ["ArgMax(tied, axis=axis, select_last_index=last)",
          "ArgMin(Transpose(tied, perm=[0, 2, 1]), axis=axis, keepdims=0, select_last_index=last)"]
- test: global pools
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], C: 1..70, H: 1..20, W: 1..20}
  given: {x: "T[2, H, W, C]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph: [GlobalAveragePool(x), GlobalAveragePool(nhwc), GlobalMaxPool(x), GlobalMaxPool(nhwc)]
- test: running sums
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16, int32, int64], C: 1..9, W: 1..90, axis: [0, 1, -1], flags: [[0..1, 0..1]]}
  given: {x: "T[3, W, C]"}
  graph: CumSum(Transpose(x, perm=[0, 2, 1]), axis, exclusive=flags[0], reverse=flags[1])
- test: the best few
  devices: [cpu]
  draw: {T: [float32, float16, int8], L: 1..200, K: 1..L, axis: [0, 1], largest: 0..1}
  given: {x: "T[*([3, L] if axis else [L, 3])] in -9..9"}
  graph: TopK(Round(x) if is_float(x) else x, [K], axis=axis, largest=largest, outputs=2)
- test: reductions of integers
  devices: [cpu]
  draw: {T: [int32, int64], H: [1..9, 130..300], W: 1..150, axes: [[0], [1], [2], [0, 2], [0, 1, 2]]}
  given: {x: "T[2, H, W] in -2**30..2**30"}
  graph: ["ReduceSum(x, axes)", "ReduceMax(x, axes)", "ReduceMin(x, axes, keepdims=0)", "ReduceProd(x, axes)"]
