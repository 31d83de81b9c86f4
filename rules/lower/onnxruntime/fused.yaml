# What ONNX Runtime's optimiser fuses: norms with their sums, and layers with their activations.

- function: ort_plus
  parameters: [x, addend]
  result: x if addend == none else Add(x, addend)

- function: ort_activation
  parameters: [x, name, alpha, beta]
  cases:
    - when: name == "Relu"
      result: Relu(x)
    - when: name == "Tanh"
      result: Tanh(x)
    - when: name == "Sigmoid"
      result: Sigmoid(x)
    - when: name == "LeakyRelu"
      result: LeakyRelu(x, alpha=alpha)
    - when: name == "HardSigmoid"
      result: HardSigmoid(x, alpha=alpha, beta=beta)
    - when: name == "Clip"
      result: Clip(x, alpha, beta)
    - result: x if name == none else refuse("its activation is {name}")

- function: ort_rms_norm
  parameters: [x, gain, axis, epsilon]
  let:
    wide: cast_to(x, float64 if x.dtype == float64 else float32)
    axes: range(axis, 0) if axis < 0 else range(axis, x.rank)
    normed: Div(wide, Sqrt(Add(ReduceMean(Mul(wide, wide), axes), epsilon)))
  result: Mul(cast_to(normed, gain.dtype), gain)

# The builder writes Gelu from opset 20 on, and optimised models are mostly older.
- function: ort_gelu
  parameters: [x]
  result: Mul(Mul(x, Add(Erf(Div(x, sqrt(2))), 1)), 0.5)

- function: ort_layer_norm
  parameters: [x, gain, bias, epsilon]
  let:
    wide: cast_to(x, float32)
    centred: Sub(wide, ReduceMean(wide, [-1]))
    normed: Div(centred, Sqrt(Add(ReduceMean(Mul(centred, centred), [-1]), epsilon)))
  cases:
    - when: opset() >= 17
      result: LayerNormalization(x, gain, bias, axis=-1, epsilon=epsilon)
    - result: ort_plus(Mul(cast_to(normed, x.dtype), gain), bias)

- function: ort_transposed
  parameters: [x, is_wanted]
  result: >-
    Transpose(x, perm=range(x.rank - 2) + [x.rank - 1, x.rank - 2]) if is_wanted and x.rank > 1
    else x

- rule: lower.onnxruntime.gelu
  why: GELU with the error function, after any bias.
  risk: low
  match: com.microsoft.Gelu(x) | com.microsoft.BiasGelu(x, bias)
  replace: ort_gelu(ort_plus(x, bias))

- rule: lower.onnxruntime.fast_gelu
  why: GELU with tanh, after any bias.
  risk: low
  match: com.microsoft.FastGelu(given, bias?)
  let:
    x: ort_plus(given, bias)
    inner: Mul(Add(x, Mul(Pow(x, constant(3, x)), 0.044715)), sqrt(2 / pi))
  replace: Mul(Mul(x, Add(Tanh(inner), 1)), 0.5)

- rule: lower.onnxruntime.quick_gelu
  why: A product with the Sigmoid of a multiple of itself.
  risk: low
  match: com.microsoft.QuickGelu(x, **a)
  replace: Mul(x, Sigmoid(x if a.alpha == 1 else Mul(x, default(a.alpha, 1.702))))

- rule: lower.onnxruntime.simplified_layer_norm
  why: A division by the root of the mean square. ONNX Runtime keeps it in ONNX's own domain.
  risk: low
  match: onnx.SimplifiedLayerNormalization(x, gain, **a)
  replace: ort_rms_norm(x, gain, default(a.axis, -1), default(a.epsilon, 1e-5))

- rule: lower.onnxruntime.skip_layer_norm
  why: A residual sum, and then a layer norm.
  risk: low
  match: com.microsoft.SkipLayerNormalization(x, skip, gain, shift?, bias?, **a)
  let:
    total: ort_plus(Add(x, skip), bias)
  replace: "[ort_layer_norm(total, gain, shift, default(a.epsilon, 1e-12)), none, none, total]"

- rule: lower.onnxruntime.skip_simplified_layer_norm
  why: A residual sum, and then a division by the root of the mean square.
  risk: low
  match: com.microsoft.SkipSimplifiedLayerNormalization(x, skip, gain, bias?, **a)
  let:
    total: ort_plus(Add(x, skip), bias)
  replace: "[ort_rms_norm(total, gain, -1, default(a.epsilon, 1e-12)), none, none, total]"

- rule: lower.onnxruntime.embed_layer_norm
  why: The sum of three embeddings under a layer norm, and the number of unmasked tokens.
  risk: low
  match: >-
    com.microsoft.EmbedLayerNormalization(ids, segments?, word_table, position_table,
      segment_table?, gain, shift, mask?, positions?, **a)
  let:
    placed: >-
      Slice(position_table, [0], [size_of(ids, 1)], [0]) if positions == none
      else Gather(position_table, positions)
    total: >-
      ort_plus(Add(Gather(word_table, ids), placed), none if segments == none
        else Gather(segment_table, segments))
    lengths: >-
      zeros_of_shape([size_of(ids, 0)], int32) if mask == none
      else ReduceSum(Cast(Equal(mask, 1), to=int32), [1], keepdims=0)
  replace: "[ort_layer_norm(total, gain, shift, default(a.epsilon, 1e-12)), lengths, total]"

- rule: lower.onnxruntime.fused_conv
  why: Conv, a residual sum, and then the activation.
  risk: low
  match: com.microsoft.FusedConv(x, w, bias?, skip?, **a)
  let:
    y: >-
      Conv(x, w, bias, auto_pad=a.auto_pad, dilations=a.dilations, group=a.group,
        kernel_shape=a.kernel_shape, pads=a.pads, strides=a.strides)
    settings: default(a.activation_params, []) + [none, none]
  replace: ort_activation(ort_plus(y, skip), a.activation, settings[0], settings[1])

- rule: lower.onnxruntime.fused_gemm
  why: Gemm, and then the activation.
  risk: low
  match: com.microsoft.FusedGemm(x, w, bias?, **a)
  let:
    y: Gemm(x, w, bias, alpha=a.alpha, beta=a.beta, transA=a.transA, transB=a.transB)
  replace: ort_activation(y, a.activation, a.activation_alpha, a.activation_beta)

- rule: lower.onnxruntime.fused_matmul
  why: MatMul, with its transposes and its factor.
  risk: low
  match: com.microsoft.FusedMatMul(x, w, **a)
  where: not a.transBatchA and not a.transBatchB
  let:
    y: MatMul(ort_transposed(x, a.transA), ort_transposed(w, a.transB))
  replace: y if default(a.alpha, 1) == 1 else Mul(y, a.alpha)
