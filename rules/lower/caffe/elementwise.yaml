# Layers that work on each element. A node reads its layer's bottoms, and then its blobs.

- function: scaled_and_shifted
  parameters: [x, scale, shift]
  let:
    scaled: x if scale == 1 else Mul(x, scale)
  result: scaled if shift == 0 else Add(scaled, shift)

# Holds, unless the weights are for other sizes than the layer's bottom has.
- function: weights_fit
  parameters: [stored, given]
  cases:
    - when: stored != given
      result: fail("its weights are for a size of {stored}, and its bottom has {given}")
    - result: true

# Caffe lines a smaller blob up from `axis` on, and ONNX from the back.
- function: lined_up
  parameters: [part, x, axis]
  let:
    first: positive_axis(axis, x.rank)
    missing: x.rank - first - part.rank
    is_learned: is_constant(part) and weights_fit(part.shape, x.shape[first:first + part.rank])
  cases:
    - when: part.rank == 0
      result: part
    - when: is_learned
      result: reshaped(part, part.shape + [1] * missing)
    - when: missing >= 0
      result: Unsqueeze(part, range(part.rank, part.rank + missing)) if missing else part

- rule: lower.caffe.abs_val
  why: ONNX calls it Abs.
  risk: exact
  match: caffe.AbsVal(x)
  replace: Abs(x)

- rule: lower.caffe.bnll
  why: ONNX calls it Softplus.
  risk: low
  match: caffe.BNLL(x)
  replace: Softplus(x)

- rule: lower.caffe.sigmoid
  why: ONNX has the same operator.
  risk: low
  match: caffe.Sigmoid(x)
  replace: Sigmoid(x)

- rule: lower.caffe.tanh
  why: ONNX calls it Tanh.
  risk: low
  match: caffe.TanH(x)
  replace: Tanh(x)

- rule: lower.caffe.elu
  why: ONNX calls it Elu.
  risk: low
  match: caffe.ELU(x, alpha=alpha)
  replace: Elu(x, alpha=alpha)

- rule: lower.caffe.relu
  why: Relu, or LeakyRelu where it has a slope.
  risk: exact
  match: caffe.ReLU(x, negative_slope=slope)
  replace: Relu(x) if slope == 0 else LeakyRelu(x, alpha=slope)

- rule: lower.caffe.relu6
  why: A clip to [0, 6].
  risk: exact
  match: caffe.ReLU6(x, negative_slope=0)
  replace: Clip(x, 0, 6)

- rule: lower.caffe.clip
  why: ONNX has the same operator.
  risk: exact
  match: caffe.Clip(x, min=low, max=high)
  replace: Clip(x, low, high)

- rule: lower.caffe.swish
  why: The input, gated by its own sigmoid.
  risk: low
  match: caffe.Swish(x, beta=beta)
  replace: Mul(x, Sigmoid(scaled_and_shifted(x, beta, 0)))

- rule: lower.caffe.prelu
  why: PRelu, with a slope for each channel.
  risk: exact
  match: caffe.PReLU(x, slope, channel_shared=is_shared)
  replace: PRelu(x, slope if is_shared else lined_up(slope, x, 1))

- rule: lower.caffe.threshold
  why: 1 above the threshold, and otherwise 0.
  risk: exact
  match: caffe.Threshold(x, threshold=threshold)
  replace: Cast(Greater(x, threshold), to=float32)

- rule: lower.caffe.exp
  why: The base, raised to scale * x + shift.
  risk: low
  match: caffe.Exp(x, base=base, scale=scale, shift=shift)
  let:
    factor: 1 if base == -1 else log(base)
  replace: Exp(scaled_and_shifted(x, scale * factor, shift * factor))

- rule: lower.caffe.log
  why: The logarithm of scale * x + shift.
  risk: low
  match: caffe.Log(x, base=base, scale=scale, shift=shift)
  let:
    natural: Log(scaled_and_shifted(x, scale, shift))
  replace: natural if base == -1 else Mul(natural, 1 / log(base))

- rule: lower.caffe.power
  why: A power of scale * x + shift.
  risk: low
  match: caffe.Power(x, power=power, scale=scale, shift=shift)
  let:
    inner: scaled_and_shifted(x, scale, shift)
  replace: Identity(inner) if power == 1 else Pow(inner, constant(power, float32))

- rule: lower.caffe.dropout
  why: Nothing is dropped outside training. Faster R-CNN's may leave its scaling until now.
  risk: exact
  match: caffe.Dropout(x, dropout_ratio=ratio, scale_train=was_scaled)
  replace: Identity(x) if was_scaled else Mul(x, 1 - ratio)

- function: product_of
  parameters: [factors]
  result: factors[0] if len(factors) == 1 else Mul(product_of(factors[:-1]), factors[-1])

- rule: lower.caffe.eltwise
  why: A weighted sum, a product or a maximum of blobs of one shape.
  risk: low
  match: caffe.Eltwise(*xs, operation=operation, coeff=weights)
  where: len(xs) > 1 and len(weights) in [0, len(xs)]
  let:
    terms: "[scaled_and_shifted(xs[i], weights[i], 0) for i in range(len(xs))] if weights else xs"
  cases:
    - {when: operation == "PROD", replace: product_of(xs)}
    - {when: operation == "MAX", replace: Max(*xs)}
    - {when: "weights == [1, -1]", replace: Sub(*xs)}
    - replace: Add(*terms) if len(xs) == 2 else Sum(*terms)

- rule: lower.caffe.add
  why: A sum with another bottom of the same shape, or with a learned value for each channel.
  risk: exact
  match: caffe.Add(x, y)
  cases:
    - when: proven(x.shape == y.shape)
      replace: Add(x, y)
    - when: is_constant(y) and proven(y.shape == [x.shape[1]])
      replace: Add(x, lined_up(y, x, 1))

- rule: lower.caffe.bias
  why: A sum with a smaller blob.
  risk: exact
  match: caffe.Bias(x, bias, axis=axis, num_axes=count)
  replace: Add(x, lined_up(bias, x, axis))

- rule: lower.caffe.scale
  why: A product with a smaller blob, and perhaps a sum with another.
  risk: exact
  match: caffe.Scale(x, scale, bias?, axis=axis, num_axes=count, bias_term=has_bias)
  where: has_bias == (bias != none)
  let:
    scaled: Mul(x, lined_up(scale, x, axis))
  replace: Add(scaled, lined_up(bias, x, axis)) if has_bias else scaled

- rule: lower.caffe.axpy
  why: SENet's gate for each channel, times one blob, plus another.
  risk: low
  match: caffe.Axpy(gate, x, y)
  replace: Add(Mul(x, lined_up(gate, x, 0)), y)
