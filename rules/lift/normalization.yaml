# Each mean names its own axes, or none for a global pool. One written as a sum also names the
# factor that makes it a mean.
- pattern: mean_of
  parameters: [v, axes, share]
  match: >-
    ReduceMean(v, axes, noop_with_empty_axes=_)
    | Mul(ReduceSum(v, axes, noop_with_empty_axes=_), share)
    | GlobalAveragePool(v)

- pattern: mean_square_of
  parameters: [v, axes, share]
  match: >-
    mean_of(Mul(v, v), axes, share) | Mul(ReduceSumSquare(v, axes, noop_with_empty_axes=_), share)

# The mean of the centred squares, or a mean square less a squared mean. The rule names `mean`,
# `centred`, `other_mean` (the same again) and `drift` (the mean of the centred values).
- pattern: variance_of
  parameters: [v]
  match: >-
    mean_square_of(centred | Sub(v, other_mean), square_axes, square_share)
    | Max(Sub(mean_square_of(v, square_axes, square_share), Mul(mean, mean))
          | Sub(mean_square_of(centred, square_axes, square_share), Mul(drift, drift)), 0)?

- function: mean_axes
  parameters: [x, axes]
  result: range(2, x.rank) if axes == none else axes_of(x, axes)

# Whether it is a true mean, and runs over the axes `over`.
- function: is_mean
  parameters: [x, over, axes, share]
  result: >-
    (axes == none or len(axes) > 0) and len(over) > 0 and mean_axes(x, axes) == over
    and (share == none or share.size == 1 and near(share, 1 / product([x.shape[a] for a in over])))

# Whether a parameter is the same at every place outside the axes.
- function: varies_only_along
  parameters: [parameter, x, axes]
  result: >-
    parameter == none or fits(parameter, x)
    and all([parameter.shape[a - x.rank] == 1
             for a in range(x.rank - parameter.rank, x.rank) if a not in axes])

- function: is_per_channel
  parameters: [parameter, x]
  result: >-
    parameter == none
    or is_constant(parameter) and varies_only_along(parameter, x, [1])
       and parameter.size == x.shape[1]

- function: channel_vector
  parameters: [parameter]
  result: none if parameter == none else reshaped(parameter, [parameter.size])

- function: counted_from_end
  parameters: [x, axes]
  result: "[a - x.rank for a in axes_of(x, axes)]"

# Standardising has one of two names, by its axes and by what its parameters follow.
- function: standardisation
  parameters: [x, scale, bias, over, epsilon]
  let:
    axes: counted_from_end(x, over)
    is_bare: scale == none and bias == none
  cases:
    - when: >-
        x.rank >= 3 and over == range(2, x.rank) and (x.rank > 3 or not is_bare)
        and is_per_channel(scale, x) and is_per_channel(bias, x)
      result: nn.InstanceNorm(x, channel_vector(scale), channel_vector(bias), epsilon=epsilon)
    - when: varies_only_along(scale, x, over) and varies_only_along(bias, x, over)
      result: nn.LayerNorm(x, scale, bias, axes=axes, epsilon=epsilon)
    - when: is_constant(scale) and is_parameter_for(bias, x)
      result: plus_any(Mul(nn.LayerNorm(x, axes=axes, epsilon=epsilon), scale), bias)
    - result: refuse('the scale or bias varies along other axes than {over}')

- rule: lift.layer_norm.centred
  why: Values less their mean, over the root of their variance, are a layer or instance norm.
  match: Add(scaled, bias) | scaled
  with:
    scaled: over_root(Mul(centred, scale), padded) | over_root(centred, padded)
    centred: Sub(x, mean)
    mean: mean_of(x, axes, share)
    other_mean: mean_of(x, other_axes, other_share)
    drift: mean_of(centred, other_axes, other_share)
    padded: Add(variance_of(x), epsilon)
  let:
    over: mean_axes(x, axes)
  where:
    - is_float(x) and is_number_for(epsilon, x)
    - bias == none or readers(scaled) == 1
    - is_mean(x, over, axes, share)
    - default(other_mean, drift) == none or is_mean(x, over, other_axes, other_share)
    - check: is_mean(x, over, square_axes, square_share)
      else: the variance is not a mean over the axes {over}, as the mean is
  replace: standardisation(x, scale, bias, over, scalar(epsilon))
  reason: Values are standardised over the axes {over}, with an epsilon of {epsilon}.

- rule: lift.layer_norm.keras
  why: A norm as Keras writes it, x*inv + (beta - mean*inv).
  match: >-
    Add(Mul(x, inverse), Sub(bias, Mul(mean, inverse)))
    | Add(Mul(x, inverse), Mul(Neg(mean), inverse), bias)
    | Add(Mul(x, inverse), Mul(Neg(mean), inverse))
    | Sub(Mul(x, inverse), Mul(mean, inverse))
  with:
    inverse: over_root(scale, padded) | Reciprocal(root) | Div(1, root) | Pow(padded, -0.5)
    root: square_root(padded)
    padded: Add(variance_of(x), epsilon)
    centred: Sub(x, mean)
    mean: mean_of(x, axes, share)
    other_mean: mean_of(x, other_axes, other_share)
    drift: mean_of(centred, other_axes, other_share)
  let:
    over: mean_axes(x, axes)
  where:
    - is_float(x) and is_number_for(epsilon, x)
    - is_mean(x, over, axes, share)
    - default(other_mean, drift) == none or is_mean(x, over, other_axes, other_share)
    - check: is_mean(x, over, square_axes, square_share)
      else: the variance is not a mean over the axes {over}, as the mean is
  replace: standardisation(x, scale, bias, over, scalar(epsilon))
  reason: Values are standardised over the axes {over}, with an epsilon of {epsilon}.

- rule: lift.layer_norm.onnx
  why: ONNX's own LayerNormalization.
  match: LayerNormalization(x, scale, bias?, axis=first, epsilon=epsilon)
  where: x.dtype != float64 and fits(scale, x) and fits(bias, x)
  replace: >-
    nn.LayerNorm(x, scale, bias, epsilon=epsilon,
                 axes=range(first if first < 0 else first - x.rank, 0),
                 compute_dtype=none if x.dtype == float32 else float32)

- rule: lift.layer_norm.cast
  why: The casts around a norm say in which type it is computed.
  stage: blocks
  risk: exact
  match: Cast(norm, to=back)
  with:
    norm: nn.LayerNorm(Cast(x, to=wide), axes=axes, epsilon=epsilon)
  where: dtype_of_code(back) == x.dtype and readers(norm) == 1
  replace: nn.LayerNorm(x, axes=axes, epsilon=epsilon, compute_dtype=wide)

- rule: lift.layer_norm.parameters
  why: The scale and bias that follow a norm are its own.
  stage: blocks
  risk: exact
  match: Add(scaled, bias) | scaled
  with:
    scaled: Mul(norm, scale)
    norm: nn.LayerNorm(x, axes=axes, **rest)
  where:
    - readers(norm) == 1 and (bias == none or readers(scaled) == 1)
    - all([varies_only_along(p, x, axes_of(x, axes)) for p in [scale, bias]])
  replace: nn.LayerNorm(x, scale, bias, axes=axes, **rest)

- rule: lift.rms_norm.written_out
  why: Values over the root of their mean square are an RMS norm.
  stage: blocks
  match: over_root(Mul(x, scale), padded) | over_root(x, padded)
  with:
    padded: Add(mean_square_of(x, axes, share), epsilon)
  let:
    over: mean_axes(x, axes)
  where:
    - is_float(x) and is_number_for(epsilon, x) and is_mean(x, over, axes, share)
    - check: varies_only_along(scale, x, over)
      else: the scale is {scale.shape}, and varies along other axes than {over}
  replace: nn.RMSNorm(x, scale, axes=counted_from_end(x, over), epsilon=scalar(epsilon))
  reason: >-
    Values are divided by their root mean square over the axes {over}, with an epsilon of {epsilon}.

- rule: lift.rms_norm.onnx
  why: ONNX's own RMSNormalization.
  match: RMSNormalization(x, scale, axis=first, epsilon=epsilon)
  where: x.dtype != float64 and scale.dtype == x.dtype and fits(scale, x)
  replace: >-
    nn.RMSNorm(x, scale, epsilon=epsilon, axes=range(first if first < 0 else first - x.rank, 0),
               compute_dtype=none if x.dtype == float32 else float32)

- rule: lift.rms_norm.cast
  why: The casts around a norm say in which type it is computed.
  stage: blocks
  risk: exact
  match: Cast(norm, to=back)
  with:
    norm: nn.RMSNorm(Cast(x, to=wide), axes=axes, epsilon=epsilon)
  where: dtype_of_code(back) == x.dtype and readers(norm) == 1
  replace: nn.RMSNorm(x, axes=axes, epsilon=epsilon, compute_dtype=wide)

- rule: lift.rms_norm.parameters
  why: The scale that follows a norm is its own.
  stage: blocks
  risk: exact
  match: Mul(norm, scale)
  with:
    norm: nn.RMSNorm(x, axes=axes, **rest)
  where: readers(norm) == 1 and varies_only_along(scale, x, axes_of(x, axes))
  replace: nn.RMSNorm(x, scale, axes=axes, **rest)

- rule: lift.instance_norm.onnx
  why: ONNX's own InstanceNormalization.
  risk: exact
  match: InstanceNormalization(x, scale, bias, epsilon=epsilon)
  where: x.dtype != float64
  replace: nn.InstanceNorm(x, scale, bias, epsilon=epsilon)

- pattern: norm_of_groups
  parameters: [v]
  match: >-
    InstanceNormalization(v, ones, zeros, epsilon=epsilon)
    | nn.InstanceNorm(v, ones?, zeros?, epsilon=epsilon)
    | nn.LayerNorm(v, axes=axes, epsilon=epsilon)

- rule: lift.group_norm.reshaped
  why: A norm of channels that were reshaped into groups is a group norm.
  match: Add(scaled, bias) | scaled | unit
  with:
    scaled: Mul(unit, scale)
    unit: new_shape_of(norm_of_groups(grouped))
    grouped: new_shape_of(x)
  let:
    groups: grouped.shape[1]
  where:
    - unit.shape == x.shape and x.rank >= 2 and grouped.shape[0] == x.shape[0]
    - is_constant(groups) and x.shape[1] % groups == 0
    - axes == none or axes_of(grouped, axes) == range(2, grouped.rank)
    - (ones == none or scalar(ones) == 1) and (zeros == none or scalar(zeros) == 0)
    - is_per_channel(scale, x) and is_per_channel(bias, x)
    - (scale == none or readers(unit) == 1) and (bias == none or readers(scaled) == 1)
  replace: >-
    nn.GroupNorm(x, channel_vector(scale), channel_vector(bias), groups=groups, epsilon=epsilon)
  reason: Channels are standardised in {groups} groups, with an epsilon of {epsilon}.

# Keras splits the last axis into groups, and scales before it joins them again.
- rule: lift.group_norm.channels_last
  why: A norm of the last axis's groups, over the whole plane, is a group norm.
  stage: blocks
  match: new_shape_of(Add(scaled, bias) | scaled | norm)
  with:
    scaled: Mul(norm, scale)
    norm: nn.LayerNorm(grouped, axes=axes, epsilon=epsilon)
    grouped: new_shape_of(x)
  let:
    last: x.rank - 1
    groups: grouped.shape[-2]
    image: Transpose(x, perm=[0, last] + range(1, last))
    normalised: >-
      nn.InstanceNorm(image, channel_vector(scale), channel_vector(bias), epsilon=epsilon)
      if groups == x.shape[-1] else
      nn.GroupNorm(image, channel_vector(scale), channel_vector(bias), groups=groups,
                   epsilon=epsilon)
  where:
    - x.rank >= 3 and result.shape == x.shape and grouped.shape[:-2] == x.shape[:-1]
    - axes_of(grouped, axes) == range(1, last) + [x.rank]
    - >-
      all([p == none or is_constant(p) and p.size == x.shape[-1]
           and varies_only_along(p, grouped, [last, x.rank]) for p in [scale, bias]])
    - is_unshared([norm, scaled])
  replace: Transpose(normalised, perm=[0] + range(2, x.rank) + [1])
  reason: Channels are standardised in {groups} groups, with an epsilon of {epsilon}.

- rule: lift.group_norm.onnx
  why: ONNX's own GroupNormalization.
  match: GroupNormalization(x, scale, bias, num_groups=groups, epsilon=epsilon)
  where: x.dtype != float64
  replace: nn.GroupNorm(x, scale, bias, groups=groups, epsilon=epsilon)

- pattern: at_least
  parameters: [v]
  match: Max(v, epsilon) | Clip(v, epsilon, top?)

- pattern: sum_of_squares
  parameters: [v]
  match: >-
    ReduceSumSquare(v, axes, noop_with_empty_axes=_)
    | ReduceSum(Mul(v, v) | Mul(Abs(v), Abs(v)), axes, noop_with_empty_axes=_)

- rule: lift.l2_normalize.written_out
  why: Values over their own length are an L2 normalisation.
  stage: blocks
  match: >-
    Div(x, Expand(max_norm | add_norm | norm, _)?)
    | over_root(x, max_square | add_square | square)
  with:
    max_norm: at_least(norm)
    add_norm: Add(norm, epsilon)
    max_square: at_least(square)
    add_square: Add(square, epsilon)
    norm: ReduceL2(x, axes, noop_with_empty_axes=_) | square_root(square)
    square: sum_of_squares(x)
  let:
    guard: >-
      'max_norm' if max_norm != none else 'add_norm' if add_norm != none
      else 'max_square' if max_square != none else 'add_square' if add_square != none else 'none'
  where:
    - is_float(x) and is_number_for(epsilon, x) and is_constant(axes) and len(axes) > 0
    - result.shape == x.shape
    - top == none or scalar(top) >= highest(x)
  replace: nn.L2Normalize(x, axes=counted_from_end(x, axes), guard=guard, epsilon=scalar(epsilon))

- rule: lift.l2_normalize.onnx
  why: ONNX's own LpNormalization, for p = 2.
  match: LpNormalization(x, axis=a, p=2)
  replace: nn.L2Normalize(x, axes=[a], guard='zero')
