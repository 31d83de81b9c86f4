# A Transpose by [0, 3, 1, 2] in front gives a device the chance to work in NHWC.
- test: arithmetic with broadcasts
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16, bfloat16]
    N: 0..3
    C: 1..19
    W: 1..70
    shape: [[N, C, W], [W], [C, 1], [N, 1, 1], [N, 1, W], []]
  given: {x: "T[N, C, W]", y: "either T[*shape]"}
  graph: ["Add(x, y)", "Sub(y, x)", "Mul(x, y)", "Div(x, y)", "Min(x, y)", "Max(y, x)"]
- test: a long chain, on several threads
  skip: [npu-sim]
  devices: [cpu, opencl, cuda]
  draw: {N: 2..4, C: 3..40, W: [1..20, 200..1500], shape: [[N, C, W], [W], [C, 1]]}
  given: {x: "float32[N, C, W]", y: "either float32[*shape]", z: "float32[N, 1, W]"}
  let: {sum: "Add(x, y)"}
  graph: Sub(Mul(Sigmoid(sum), Max(sum, z)), Abs(Mul(y, x)))
  launches: {cpu: 1}
- test: a slice, a sum and a product are one launch
  devices: [cpu, opencl, cuda]
  draw: {H: 2..9, W: 4..300, step: [1, 2, 3]}
  given: {x: "float32[H, W]", b: "constant float32[H - 1, 1]"}
  graph: Mul(Add(Slice(x, [1, 1], [H, W], [0, 1], [1, step]), b), 0.5)
  launches: 1
- test: operands that are transposed, reversed and in other layouts
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], N: 1..2, C: 1..37, H: 1..9, W: 1..40}
  given: {x: "T[N, H, W, C]", y: "either T[N, C, H, W]", g: "either T[C, 1, 1]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph:
    - Add(nhwc, y)
    - Mul(Relu(nhwc), g)
    - Sub(Slice(y, [-1], [-1000], [3], [-1]), y)
- test: an array that is read both plainly and transposed is not written over
  devices: [cpu, opencl, cuda]
  draw: {S: 2..70}
  given: {x: "float32[S, S]"}
  let: {made: nn.Softmax(x)}
  graph: Add(made, Transpose(made, perm=[1, 0]))
- test: functions of one number
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], W: 1..200, reach: [0.01, 3.0, 9.0]}
  given: {x: "T[W] in -reach..reach"}
  graph: [Neg(x), Abs(x), Sign(x), Floor(x), Ceil(x), Round(x), Sqrt(x), Reciprocal(x), Exp(x),
          Log(x), Sin(x), Cos(x), Tanh(x), Erf(x), Sigmoid(x), Softplus(x), IsNaN(x)]
- test: activations
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], C: 1..5, W: 1..90, reach: [1.0, 8.0, 120.0]}
  given: {x: "T[C, W] in -reach..reach", slope: "either T[C, 1]"}
  graph: [Relu(x), "LeakyRelu(x, alpha=0.2)", "PRelu(x, slope)", "Elu(x, alpha=1.5)",
          "Clip(x, -1, 2)", "Clip(x, none, 0.5)", HardSigmoid(x), nn.HardSigmoid(x),
          nn.HardSwish(x), nn.Silu(x), nn.Mish(x), nn.Gelu(x), "nn.Gelu(x, approximate='tanh')"]
- test: powers
  devices: [cpu, opencl, cuda]
  draw: {W: 1..50, power: [2.0, 3.0, 4.0, 0.5, -0.5, -1.0, 1.0, 0.0, 1.7, -2.0]}
  given: {x: "float32[W]", y: "float32[W]", n: "int64[W] in -3..3"}
  graph: ["Pow(x, power)", "Pow(Abs(x), y)", "Pow(x, n)"]
- test: comparisons and logic
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16, int64, int32, uint8, int16], H: 1..9, W: 1..40}
  given: {x: "T[H, W] in 0..3", y: "either T[W] in 0..3", p: "bool[H, 1]", q: "bool[H, W]"}
  graph: ["Equal(x, y)", "Less(x, y)", "LessOrEqual(x, y)", "Greater(x, y)", "GreaterOrEqual(x, y)",
          "Where(q, x, y)", "Where(And(p, Less(x, y)), y, x)", "Xor(Or(p, q), Not(q))"]
- test: integers wrap around
  devices: [cpu, opencl, cuda]
  draw: {T: [int8, uint8, int16, uint16, int32, uint32, int64], W: 1..40, top: "min(highest(T), 2**31)"}
  given: {x: "T[3, W] in max(lowest(T), -top)..top", y: "either T[W] in 0..top"}
  graph: ["Add(Mul(x, y), x)", "Sub(y, x)", "Max(Min(x, y), 3)", "Div(x, 7)", "Abs(x)",
          "Clip(x, 2, 90)", "Less(Add(x, y), x)"]
- test: casts
  skip: [npu-sim]
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16, bfloat16, bool, uint8, int8, int16, uint16, int32, uint32, int64]
    W: 1..70
  given: {x: "T[W] in max(lowest(T), -100)..min(highest(T), 100)"}
  graph: >-
    [Cast(x, to=to) for to in [float32, float16, bfloat16, float64, bool, int8, int16, int32, int64]]
    + [Cast(Cast(x, to=to), to=float32) for to in [float16, bool, uint8, uint16, int32, uint32]]
- test: a one-hot vector by a comparison
  devices: [cpu, opencl, cuda]
  draw: {T: [int32, int64], L: 1..40, depth: 2..70}
  given: {x: "T[L, 1] in 0..depth", classes: "constant T[1, depth] in 0..depth"}
  graph: Cast(Equal(x, classes), to=float32)
  launches: 1
- test: float64 keeps all its digits
  devices: [cpu]
  draw: {W: 1..40, reach: [1e-200, 3.0, 1e12]}
  given: {x: "float64[3, W] in -reach..reach", y: "either float64[W]", n: "int64[W] in 2**40..2**41"}
  tolerance: {cpu: 1e-15}
  graph: >-
    [Add(Mul(Sqrt(Abs(x)), 0.1), Cast(n, to=float64)), Clip(Div(Floor(x), Neg(y)), -1, 2),
     Pow(Relu(Ceil(x)), Reciprocal(y)), Cast(Cast(x, to=float32), to=float64),
     Where(Or(Less(x, y), Equal(x, y)), Sub(x, y), Min(x, y)), Xor(Greater(x, y), LessOrEqual(x, 1)),
     GreaterOrEqual(Max(x, y), y)]
    + [Cast(x, to=to) for to in [bool, int32, int64]]
- test: types that only the reference may have
  draw: {T: [float64, uint64], W: 1..9}
  given: {x: "T[W] in 1..9", y: "T[W] in 1..9"}
  graph: Add(Div(x, y), x)
- test: quantising and back
  skip: [npu-sim]
  devices: [cpu, opencl, cuda]
  draw: {T: [uint8, int8, int16, uint16], C: 2..20, W: 1..40, shape: [[], [C], [1]]}
  given:
    x: "float32[2, C, W] in -40..40"
    q: "T[2, W, C]"
    scale: "either float32[*shape] in 0.1..0.5"
    zero: "either T[*shape] in 0..100"
  let: {real: "DequantizeLinear(Transpose(q, perm=[0, 2, 1]), scale, zero)"}
  graph: ["QuantizeLinear(x, scale, zero)", "QuantizeLinear(Add(real, x), scale)",
          "DequantizeLinear(QuantizeLinear(Neg(x), scale, zero), scale, zero)"]
  launches: {cpu: 3}
- test: activations that are several instructions
  devices: [cpu, opencl, cuda]
  opset: 24
  draw: {T: [float32, float16], W: 1..50}
  given: {x: "T[W] in -6..6", like: "int32[2]"}
  graph: [Selu(x), Softsign(x), "Swish(x, alpha=1.7)", "ThresholdedRelu(x, alpha=0.5)", "CastLike(x, like)"]
- test: sums and products that share their parts
  skip: [npu-sim]
  devices: [cpu]
  draw: {H: 1..40, W: 1..40}
  given: {x: "float32[H, W]", y: "either float32[W]", z: "float32[H, 1]"}
  let: {product: "Mul(Sub(x, y), z)"}
  graph: Add(Mul(z, Add(Add(Mul(x, y), z), product)), product)
  launches: {cpu: 1}
- test: quantising to the range that the values have
  devices: [cpu]
  draw: {W: [1..50, 3000..30000], low: [-3.0, 0.5, -9.0], high: low + 4}
  given: {x: "float32[W] in low..high"}
  graph: DynamicQuantizeLinear(x, outputs=3)
