# A scale or shift for each channel goes into the weights of the layer before it.

# A weight that another node reads would have to be stored twice.
- function: can_rewrite_weight
  parameters: [w]
  result: is_constant(w) and (readers(w) == 1 or w.size <= 1024) and may_copy(w)

# The channels of a dense layer are its last axis, which must be axis 1 as a convolution's are.
- function: is_plain_layer
  parameters: [y, w, b]
  result: is_float(w) and y.rank == w.rank and (b == none or is_constant(b))

- function: is_fixed_per_channel
  parameters: [c, y]
  result: >-
    is_constant(c) and fits(c, y) and is_constant(y.shape[1])
    and (c.size == 1 or c.rank >= y.rank - 1 and c.shape[1 - y.rank] == c.size)

- function: one_per_channel
  parameters: [c, y]
  result: fold(Expand(Reshape(c, [-1]), [y.shape[1]]))

# An infinite factor would meet the zeros of the padding, and give NaN.
- function: is_finite
  parameters: [c]
  result: scalar(fold(IsNaN(Sub(c, c)))) == false

- function: is_moderate
  parameters: [c]
  result: scalar(fold(Less(Abs(c), 2048))) == true

# A ConvTranspose's weight is [group * inputs of a group, outputs of a group, ...].
- function: scaled_kernel
  parameters: [y, w, factors, groups]
  cases:
    - when: producer(y) == 'onnx.Conv'
      result: fold(Mul(w, Reshape(factors, [-1] + [1] * (w.rank - 1))))
    - result: >-
        fold(Reshape(Mul(Reshape(w, [groups, -1, *w.shape[1:]]),
                         Reshape(factors, [groups, 1, -1] + [1] * (w.rank - 2))), w.shape))

# The layer that gives y, with another weight and bias.
- function: layer_with
  parameters: [y, x, w, b, attrs]
  cases:
    - {when: producer(y) == 'onnx.Conv', result: "Conv(x, w, b, **attrs)"}
    - {when: producer(y) == 'onnx.ConvTranspose', result: "ConvTranspose(x, w, b, **attrs)"}
    - {when: producer(y) == 'onnx.Gemm', result: "Gemm(x, w, b, **attrs)"}
    - {result: "nn.Linear(x, w, b, **attrs)"}

- function: scaled_weight
  parameters: [y, w, factors, attrs]
  cases:
    - when: w.rank > 2
      result: scaled_kernel(y, w, factors, default(attrs.group, 1))
    - when: default(attrs.transB, attrs.transposed)
      result: fold(Mul(w, Reshape(factors, [-1, 1])))
    - result: fold(Mul(w, factors))

- function: adds_bias_as_given
  parameters: [y, attrs]
  result: producer(y) != 'onnx.Gemm' or default(attrs.beta, 1) == 1

- rule: tidy.absorb.batch_norm
  why: At inference, BatchNormalization scales and shifts each channel of the layer before it.
  match: BatchNormalization(layer, gain, shift, mean, variance, epsilon=epsilon, momentum=_)
  with:
    layer: >-
      Conv(x, w, b?, **attrs) | ConvTranspose(x, w, b?, **attrs) | Gemm(x, w, b?, **attrs)
      | nn.Linear(x, w, b?, **attrs)
  let:
    wide: float64 if w.dtype == float64 else float32
    factors: >-
      fold(Div(Cast(gain, to=wide), Sqrt(Add(Cast(variance, to=wide), epsilon))))
    centred: fold(Sub(0 if b == none else Cast(b, to=wide), Cast(mean, to=wide)))
  where:
    - output_count == 1 and is_plain_layer(layer, w, b) and adds_bias_as_given(layer, attrs)
    - all([is_constant(c) and c.rank == 1 for c in [gain, shift, mean, variance]])
    - check: readers(layer) == 1
      else: something else reads the layer's own result
    - check: can_rewrite_weight(w)
      else: the weight is shared, too large to copy, or no constant
    - is_finite(factors)
  replace: >-
    layer_with(layer, x,
               cast_to(scaled_weight(layer, cast_to(w, wide), factors, attrs), w.dtype),
               fold(Cast(Add(Mul(centred, factors), Cast(shift, to=wide)), to=w.dtype)), attrs)

# These two wait for the lifts, since the Add and Div of a hard sigmoid look just like them.
- rule: tidy.absorb.scale
  why: A factor for each channel goes into the weight and bias of the layer before it.
  stage: late
  regroup: false
  match: Mul(layer, c) | Div(layer, divisor)
  with:
    layer: >-
      Conv(x, w, b?, **attrs) | ConvTranspose(x, w, b?, **attrs) | Gemm(x, w, b?, **attrs)
      | nn.Linear(x, w, b?, **attrs)
  let:
    factors: one_per_channel(c if divisor == none else fold(Reciprocal(divisor)), layer)
  where:
    - is_plain_layer(layer, w, b) and readers(layer) == 1
    - is_fixed_per_channel(default(c, divisor), layer)
    - can_rewrite_weight(w) and is_finite(factors)
    - check: not is_rounded_later(result)
      else: its result is rounded to whole numbers, where the last bit counts
  replace: >-
    layer_with(layer, x, scaled_weight(layer, w, factors, attrs),
               none if b == none else fold(Mul(b, factors)), attrs)

- rule: tidy.absorb.shift
  why: A shift for each channel goes into the bias of the layer before it.
  stage: late
  regroup: false
  match: Add(layer, c) | Sub(layer, negated)
  with:
    layer: >-
      Conv(x, w, b?, **attrs) | ConvTranspose(x, w, b?, **attrs) | Gemm(x, w, b?, **attrs)
      | nn.Linear(x, w, b?, **attrs)
  let:
    shifts: one_per_channel(c if negated == none else fold(Neg(negated)), layer)
  where:
    - is_plain_layer(layer, w, b) and readers(layer) == 1 and adds_bias_as_given(layer, attrs)
    - is_constant(default(c, negated))
    - check: is_fixed_per_channel(default(c, negated), layer)
      else: the addend is not one number for each channel
    # Adding 1.5 * 2**23 and taking it off again rounds to a whole number. As one bias they cancel.
    - check: is_moderate(shifts)
      else: the addend is so large that the order of the sums matters
  replace: layer_with(layer, x, w, shifts if b == none else fold(Add(b, shifts)), attrs)
