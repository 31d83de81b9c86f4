- test: norms over the last axes
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], N: 0..60, H: 1..3, W: [2..20, 20..300], last: [1, 2]}
  given: {x: "T[N, H, W]", g: "either T[*[H, W][-last:]]", b: "either T[*[H, W][-last:]]"}
  let: {axes: "range(-last, 0)"}
  special: [nan]
  graph: ["nn.LayerNorm(x, g, b, axes=axes, epsilon=1e-2)", "nn.RMSNorm(x, g, axes=axes)",
          "LayerNormalization(x, g, axis=-last)", "RMSNormalization(x, g, axis=-last)"]
  launches: {cpu: 4}
- test: a norm of long rows far from zero
  skip: [npu-sim]
  devices: [cpu, opencl, cuda]
  draw: {W: 4000..13000}
  given: {x: "float32[2, W] in 99..101"}
  graph: nn.LayerNorm(x)
- test: a norm over the channels, or any other axis
  devices: [cpu, opencl, cuda]
  draw: {C: 2..40, S: 2..7, axis: [1, 2]}
  given: {x: "float32[2, C, S, 3]", g: "constant float32[C, 1, 1]"}
  graph: nn.LayerNorm(x, g, axes=[axis], epsilon=1e-2)
- test: unit vectors
  devices: [cpu, opencl, cuda]
  draw: {guard: [max_norm, max_square, add_norm, add_square, zero, "'none'"], W: 1..50, reach: [0.0, 0.3, 2.0]}
  given: {x: "float32[5, W] in -reach..reach"}
  graph: ["nn.L2Normalize(x, guard=guard, epsilon=0.5)", "LpNormalization(x)"]
  launches: {cpu: 2}
- test: softmax
  skip: [npu-sim]
  devices: [cpu, opencl, cuda]
  draw:
    T: [float32, float16]
    shape: [[0..3, 1..9, 1..40], [2, 100..300, 1..5], [1..2, 1..3, 900..5000]]
    axis: [-1, 1, 0, -1]
    reach: [3.0, 200.0]
  given: {x: "T[*shape] in -reach..reach"}
  graph: ["nn.Softmax(x, axis=axis)", "LogSoftmax(x, axis=axis)",
          "Softmax(Transpose(x, perm=[0, 2, 1]), axis=axis)"]
- test: instance and group norms
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], N: 1..2, groups: 1..4, C: groups * 5, S: [2..9, 30..70], mean: [0, 5]}
  given:
    x: "T[N, C, S, S] in mean - 2..mean + 2"
    y: "T[N, S, S, C] in mean - 2..mean + 2"
    g: "either T[C]"
    b: "either T[C]"
  let: {nhwc: "Transpose(y, perm=[0, 3, 1, 2])"}
  graph: ["nn.InstanceNorm(x, g, b)", "InstanceNormalization(nhwc, g, b)",
          "nn.GroupNorm(nhwc, g, b, groups=groups)", "GroupNormalization(x, g, b, num_groups=groups)"]
- test: an instance norm takes its activation and residual
  devices: [cpu, opencl, cuda]
  draw: {C: 1..40, S: 2..30}
  given: {x: "float32[1, S, S, C]", skip: "float32[1, C, S, S]"}
  let: {nhwc: "Transpose(x, perm=[0, 3, 1, 2])"}
  graph: Add(Relu(nn.InstanceNorm(nhwc)), skip)
  kernel: {cpu: channel_norm}
- test: batch normalisation
  devices: [cpu, opencl, cuda]
  draw: {T: [float32, float16], C: 1..40, pixels: [[], [1..40], [1..9, 1..9]]}
  given:
    x: "T[3, C, *pixels]"
    g: "either T[C]"
    b: "either T[C]"
    mean: "either T[C]"
    variance: "either T[C] in 0.1..2"
  special: [nan]
  graph: Relu(BatchNormalization(x, g, b, mean, variance))
- test: local response normalisation
  devices: [cpu]
  draw: {T: [float32, float16], C: 1..40, size: [1, 2, 5], bias: [1.0, 0.0]}
  given: {x: "T[2, C, 3, 5]"}
  graph: LRN(x, size=size, alpha=0.3, bias=bias)
