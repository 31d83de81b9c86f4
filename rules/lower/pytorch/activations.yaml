# Activations, and dropout outside training.

- rule: lower.pytorch.relu
  why: ONNX calls it Relu.
  risk: exact
  match: aten.relu(x)
  replace: Relu(x)

- rule: lower.pytorch.relu6
  why: Clip between 0 and 6.
  risk: exact
  match: aten.relu6(x)
  replace: Clip(x, 0, 6)

- rule: lower.pytorch.hardtanh
  why: ONNX calls it Clip.
  risk: exact
  match: aten.hardtanh(x, **a)
  replace: Clip(x, default(a.min_val, -1), default(a.max_val, 1))

- rule: lower.pytorch.leaky_relu
  why: ONNX calls it LeakyRelu.
  risk: exact
  match: aten.leaky_relu(x, **a)
  replace: LeakyRelu(x, alpha=default(a.negative_slope, 0.01))

- rule: lower.pytorch.prelu
  why: PRelu, with a slope for each channel.
  risk: exact
  match: aten.prelu(x, slope)
  replace: PRelu(x, fold(Reshape(slope, [-1] + [1] * max(x.rank - 2, 0))))

- rule: lower.pytorch.threshold
  why: A value in place of whatever is not above the threshold.
  risk: exact
  match: aten.threshold(x, **a)
  replace: Where(LessOrEqual(x, a.threshold), a.value, x)

- rule: lower.pytorch.elu
  why: Elu, with a scale for its input and for its result.
  risk: low
  match: aten.elu(x, **a)
  where: default(a.input_scale, 1) == 1
  replace: torch_scaled(Elu(x, alpha=default(a.alpha, 1)), a.scale)

- rule: lower.pytorch.selu
  why: ONNX calls it Selu.
  risk: low
  match: aten.selu(x)
  replace: Selu(x)

- rule: lower.pytorch.celu
  why: ONNX calls it Celu.
  risk: low
  match: aten.celu(x, **a)
  replace: Celu(x, alpha=default(a.alpha, 1))

- rule: lower.pytorch.gelu
  why: ONNX calls it Gelu.
  risk: low
  match: aten.gelu(x, **a)
  replace: Gelu(x, approximate=a.approximate)

- rule: lower.pytorch.silu
  why: A product with its own Sigmoid.
  risk: low
  match: aten.silu(x)
  replace: Mul(x, Sigmoid(x))

- rule: lower.pytorch.mish
  why: ONNX calls it Mish.
  risk: low
  match: aten.mish(x)
  replace: Mish(x)

- rule: lower.pytorch.hardswish
  why: ONNX calls it HardSwish.
  risk: low
  match: aten.hardswish(x)
  replace: HardSwish(x)

- rule: lower.pytorch.hardsigmoid
  why: HardSigmoid, with PyTorch's slope.
  risk: low
  match: aten.hardsigmoid(x)
  replace: HardSigmoid(x, alpha=1 / 6)

- rule: lower.pytorch.softplus
  why: Softplus, which PyTorch makes linear above a threshold.
  risk: low
  match: aten.softplus(x, **a)
  let:
    scaled: torch_scaled(x, a.beta)
    smooth: torch_scaled(Softplus(scaled), 1 / default(a.beta, 1))
    # From 20 on, the two agree to the last bit of a float32.
    limit: default(a.threshold, 20)
  replace: smooth if limit >= 20 and bits(x) <= 32 else Where(Greater(scaled, limit), x, smooth)

- rule: lower.pytorch.log_sigmoid
  why: Softplus, mirrored.
  risk: low
  match: aten.log_sigmoid(x)
  replace: Neg(Softplus(Neg(x)))

- rule: lower.pytorch.hardshrink
  why: Shrink, without a bias.
  risk: exact
  match: aten.hardshrink(x, **a)
  replace: Shrink(x, lambd=a.lambd)

- rule: lower.pytorch.softshrink
  why: Shrink, by its own threshold.
  risk: exact
  match: aten.softshrink(x, **a)
  replace: Shrink(x, lambd=a.lambd, bias=default(a.lambd, 0.5))

- rule: lower.pytorch.glu
  why: One half, gated by the other.
  risk: low
  match: aten.glu(x, **a)
  let:
    axis: default(a.dim, -1)
    halves: Split(x, [size_over(size_of(x, axis), 2)] * 2, axis=axis, outputs=2)
  replace: Mul(halves[0], Sigmoid(halves[1]))

- rule: lower.pytorch.softmax
  why: ONNX calls it Softmax.
  risk: low
  match: aten.softmax(x, **a) | aten._softmax(x, **a)
  replace: Softmax(cast_to(x, result.dtype), axis=a.dim)

- rule: lower.pytorch.log_softmax
  why: ONNX calls it LogSoftmax.
  risk: low
  match: aten.log_softmax(x, **a) | aten._log_softmax(x, **a)
  replace: LogSoftmax(cast_to(x, result.dtype), axis=a.dim)

- rule: lower.pytorch.dropout
  why: Outside training, dropout passes its input on.
  risk: exact
  match: aten.dropout(x, **a) | aten.feature_dropout(x, **a)
  replace: refuse("it was exported in training mode") if a.train and a.p != 0 else x
