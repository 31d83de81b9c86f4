- pattern: clipped
  parameters: [v, top]
  match: Clip(v, 0, top) | Min(Max(v, 0) | Relu(v), top) | Max(Min(v, top), 0) | Relu(Min(v, top))

- pattern: hard_gate
  parameters: [v]
  match: >-
    HardSigmoid(v, alpha=~(1 / 6), beta=~0.5)
    | nn.HardSigmoid(v, alpha=~(1 / 6), beta=~0.5)
    | clipped(Add(Div(v, ~6), ~0.5), 1)

- pattern: is_positive
  parameters: [v]
  match: Greater(v, 0) | GreaterOrEqual(v, 0) | Less(0, v) | LessOrEqual(0, v)

- pattern: is_negative
  parameters: [v]
  match: Less(v, 0) | LessOrEqual(v, 0) | Greater(0, v) | GreaterOrEqual(0, v)

- pattern: two_slopes
  parameters: [v, slope]
  match: >-
    Add(Relu(v) | Max(v, 0), Mul(Min(v, 0) | Neg(Relu(Neg(v))) | Clip(v, none, 0), slope))
    | Sub(Relu(v) | Max(v, 0), Mul(Relu(Neg(v) | Mul(v, -1)), slope))
    | Add(Relu(v), Mul(Sub(v, Abs(v)), slope, 0.5))
    | Where(is_positive(v), v, Mul(v, slope))
    | Where(is_negative(v), Mul(v, slope), v)

- function: rectifier
  parameters: [x, slope]
  cases:
    - when: is_number_for(slope, x)
      result: nn.LeakyRelu(x, alpha=scalar(slope))
    - result: nn.PRelu(x, slope)

- rule: lift.silu.sigmoid
  why: SiLU written as a value times its own sigmoid.
  match: Mul(x, gate)
  with:
    gate: Sigmoid(x)
  where:
    - is_float(x)
    - {check: "is_unshared([gate])", else: the sigmoid has another reader}
  replace: nn.Silu(x)

# In a gated layer, silu(x) * y, the three factors may be grouped in any way.
- rule: lift.silu.gated
  why: SiLU written as a value times its own sigmoid, within a longer product.
  stage: blocks
  match: Mul(x, gate, other)
  with:
    gate: Sigmoid(x)
  where: is_float(x) and is_unshared([gate])
  replace: Mul(nn.Silu(x), other)

- rule: lift.silu.exp
  why: SiLU written out with the exponential.
  match: Div(x, Add(Exp(Neg(x) | Mul(x, -1)), ~1))
  where: is_float(x)
  replace: nn.Silu(x)

- rule: lift.silu.onnx
  why: ONNX's Swish with its default slope is SiLU.
  risk: exact
  match: Swish(x)
  replace: nn.Silu(x)

- rule: lift.hard_swish.clip
  why: HardSwish written as a value times its own hard sigmoid.
  match: Div(Mul(x, clipped(Add(x, ~3), ~6)), ~6) | Mul(x, hard_gate(x))
  where: is_float(x)
  replace: nn.HardSwish(x)

- rule: lift.hard_swish.onnx
  why: ONNX's own HardSwish.
  risk: exact
  match: HardSwish(x)
  where: x.dtype != float64
  replace: nn.HardSwish(x)

- rule: lift.hard_sigmoid.clip
  why: HardSigmoid written as (x + 3) clipped to [0, 6], over 6. The 3 may be in a layer's bias.
  match: Div(clipped(shifted | x, ~6), ~6)
  with:
    shifted: Add(x, ~3)
  where: is_float(x) and x.dtype != float64
  replace: nn.HardSigmoid(x, alpha=1 / 6, beta=0 if shifted == none else 0.5)

- rule: lift.hard_sigmoid.line
  why: HardSigmoid written as a line through (0, 1/2), clipped to [0, 1].
  match: clipped(Add(Mul(x, slope), 0.5), 1)
  where: is_float(x) and is_number_for(slope, x)
  replace: nn.HardSigmoid(x, alpha=scalar(slope), beta=0.5)

- rule: lift.hard_sigmoid.onnx
  why: ONNX's own HardSigmoid.
  risk: exact
  match: HardSigmoid(x, alpha=slope, beta=offset)
  where: x.dtype != float64
  replace: nn.HardSigmoid(x, alpha=slope, beta=offset)

- rule: lift.mish.softplus
  why: Mish written as a value times the tanh of its own softplus.
  match: Mul(x, Tanh(Softplus(x) | Log(Add(Exp(x), 1))))
  where: is_float(x)
  replace: nn.Mish(x)

- rule: lift.mish.onnx
  why: ONNX's own Mish.
  risk: exact
  match: Mish(x)
  replace: nn.Mish(x)

- rule: lift.leaky_relu.max
  why: LeakyRelu written as the larger of x and a fraction of it.
  match: Max(x, Mul(x, slope))
  where:
    - is_float(x) and is_number_for(slope, x)
    - check: scalar(slope) > 0 and scalar(slope) <= 1
      else: the slope is {slope}, and only one in (0, 1] makes a LeakyRelu
  replace: nn.LeakyRelu(x, alpha=scalar(slope))

- rule: lift.leaky_relu.onnx
  why: ONNX's own LeakyRelu.
  risk: exact
  match: LeakyRelu(x, alpha=slope)
  where: x.dtype != float64
  replace: nn.LeakyRelu(x, alpha=slope)

- rule: lift.prelu.parts
  why: A rectifier written as its positive part and a slope times its negative part.
  match: two_slopes(x, slope)
  where:
    - is_float(x) and producer(slope) == ''
    - {check: "fits(slope, x)", else: the slope would enlarge the result}
  replace: rectifier(x, slope)

# Keras negates the slope instead of the negative part.
- rule: lift.prelu.negated
  why: A rectifier written as its positive part and a negated slope times relu(-x).
  match: Add(Relu(x), Mul(Relu(Neg(x) | Mul(x, -1)), negated))
  where: is_float(x) and is_constant(negated) and fits(negated, x)
  replace: rectifier(x, fold(Neg(negated)))

- rule: lift.prelu.onnx
  why: ONNX's own PRelu.
  risk: exact
  match: PRelu(x, slope)
  where: is_float(x) and x.dtype != float64
  replace: nn.PRelu(x, slope)

- rule: lift.softmax.shifted
  why: Softmax written out, with the maximum taken off first.
  match: Div(powers, ReduceSum(powers, axes, noop_with_empty_axes=_))
  with:
    powers: Exp(Sub(x, ReduceMax(x, max_axes, noop_with_empty_axes=_)))
  where:
    - is_float(x) and len(axes) == 1 and len(max_axes) == 1
    - check: axes_of(x, max_axes) == axes_of(x, axes)
      else: the maximum runs over the axes {max_axes}, and the sum over {axes}
  replace: nn.Softmax(x, axis=axes)

- rule: lift.softmax.plain
  why: Softmax written out. It no longer overflows where exp(x) does.
  match: Div(powers, ReduceSum(powers, axes, noop_with_empty_axes=_))
  with:
    powers: Exp(x)
  where: is_float(x) and len(axes) == 1 and readers(powers) == 2
  replace: nn.Softmax(x, axis=axes)

- rule: lift.softmax.onnx
  why: ONNX's own Softmax.
  risk: exact
  match: Softmax(x, axis=a)
  replace: nn.Softmax(x, axis=a)
