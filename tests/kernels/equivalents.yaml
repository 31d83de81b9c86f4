# Primitives that the planner writes as others: Einsum, and ir/ops/equivalents.yaml.
- test: Einsum of two
  devices: [cpu]
  draw:
    T: [float32, float32, float16]
    B: 1..3
    H: 1..3
    L: 1..9
    D: 1..9
  given: {x: "T[B, L, H, D]", y: "either T[B, L, H, D]", w: "either T[H, D, 5]", v: "T[1, D]"}
  special: [nan]
  graph:
    - Einsum(x, y, equation='bqhd,bkhd->bhqk')
    - Einsum(x, w, equation='...hd,hde->...e')
    - Einsum(x, y, equation='blhd,blhd->dlb')
    - Einsum(x, v, equation='blhd,hd->hlbd')
    - Einsum(w, v, equation='hde,ij->je')
    - Einsum(x, y, equation='blhd,blhd')
- test: Einsum of one and of three
  devices: [cpu]
  draw: {I: 1..5, J: 1..5, K: 1..5}
  given: {x: "float32[I, J]", y: "either float32[J, K]", z: "float32[K, I]"}
  special: [nan]
  graph: ["Einsum(x, equation='ij->j')", "Einsum(x, equation='ji')",
          "Einsum(x, y, z, equation='ij,jk,kl->li')", "Einsum(x, y, z, equation='ij,jk,ki->j')"]
- test: Einsum of a diagonal, and of integers
  given: {x: "float32[4, 4]", n: "int32[2, 3]"}
  graph: ["Einsum(x, equation='ii->i')", "Einsum(n, n, equation='ij,kj->ik')"]
- test: rarer elementwise operators
  devices: [cpu]
  draw: {W: 1..50, T: [int32, int64, uint8], divisor: 1..9}
  given: {x: "float32[3, W]", y: "either float32[W]", n: "T[W]"}
  graph: ["Celu(x, alpha=0.7)", IsInf(x), "IsInf(x, detect_positive=0)", "IsInf(x, detect_negative=0)",
          "Mean(x, y, x)", "Mod(n, divisor)", "Mod(n, divisor, fmod=1)"]
- test: rarer reductions
  devices: [cpu]
  draw: {W: 2..30, axes: [[2], [0, 1], [0, 2, 3]], keeps: 0..1, p: 1..2}
  given: {x: "float32[2, 3, W, 5] in -200..200"}
  graph: ["ReduceLogSumExp(x, axes, keepdims=keeps)", "ReduceLogSumExp(x, keepdims=keeps)",
          "MeanVarianceNormalization(x, axes=axes)", "GlobalLpPool(x, p=p)"]
