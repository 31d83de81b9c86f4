# Normalisations. With a `compute_dtype`, x is cast to it and the normalised values are cast back,
# before the scale and bias.
defaults:
  category: normalization
  semantic:
    precision_profile: {fp32: max_abs_error <= 1e-4, fp16: max_abs_error <= 1e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16, accumulator: fp32}}
  fusion: medium
---
- function: cast_if_given
  parameters: [x, compute_dtype, target]
  result: x if compute_dtype == none else Cast(x, to=target)

- function: over_root_mean_square
  parameters: [x, axes, epsilon]
  result: Div(x, Sqrt(Add(ReduceMean(Mul(x, x), axes), epsilon)))

- function: standardised
  parameters: [x, axes, epsilon]
  result: over_root_mean_square(Sub(x, ReduceMean(x, axes)), axes, epsilon)

- function: filled_unless_given
  parameters: [given, number, shape, like]
  result: default(given, reshaped(constant([number] * product(shape), like), shape))

# ONNX's own norms span the last axes, work in float32, and want a parameter for each element.
- function: suits_onnx_norm
  parameters: [x, axes, compute_dtype, parameters]
  let:
    sizes: x.shape[-len(axes):]
  result: >-
    sorted(positive_axis(axes, x.rank)) == range(x.rank - len(axes), x.rank)
    and (x.dtype if compute_dtype == none else dtype_of_code(compute_dtype)) == float32
    and x.dtype != float64
    and all([p.shape == sizes if p != none else is_constant(sizes) for p in parameters])

- function: along_channels
  parameters: [vector, x]
  result: none if vector == none else fold(Reshape(vector, [-1] + [1] * (x.rank - 2)))
---
operator:
  name: nn.LayerNorm
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T}
    - {name: scale, dtype: T, optional: true}
    - {name: bias, dtype: T, optional: true}
  outputs:
    - {name: y, dtype: T, shape_inference: same_as_input}
  attributes:
    - {name: axes, type: ints, default: [-1], validator: len(value) > 0}
    - {name: epsilon, type: float, default: 1.0e-5, validator: value >= 0}
    - {name: compute_dtype, type: dtype}
  semantic:
    formula: (x - mean) / sqrt(variance + epsilon) over the axes, times the scale, plus the bias
    reference:
      let:
        unit: standardised(cast_if_given(x, compute_dtype, compute_dtype), axes, epsilon)
      cases:
        - when: opset() >= 17 and suits_onnx_norm(x, axes, compute_dtype, [scale, bias or scale])
          result: >-
            LayerNormalization(x, filled_unless_given(scale, 1, x.shape[-len(axes):], x), bias,
                               axis=-len(axes), epsilon=epsilon)
        - result: plus_any(times_any(cast_if_given(unit, compute_dtype, x.dtype), scale), bias)
  cost: {flops: 8*size(x)}
---
operator:
  name: nn.RMSNorm
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T}
    - {name: scale, dtype: T, optional: true}
  outputs:
    - {name: y, dtype: T, shape_inference: same_as_input}
  attributes:
    - {name: axes, type: ints, default: [-1], validator: len(value) > 0}
    - {name: epsilon, type: float, default: 1.0e-5, validator: value >= 0}
    - {name: compute_dtype, type: dtype}
  semantic:
    formula: x / sqrt(mean(x*x) + epsilon) over the axes, times the scale
    reference:
      let:
        unit: over_root_mean_square(cast_if_given(x, compute_dtype, compute_dtype), axes, epsilon)
      cases:
        - when: opset() >= 23 and suits_onnx_norm(x, axes, compute_dtype, [scale])
          result: >-
            RMSNormalization(x, filled_unless_given(scale, 1, x.shape[-len(axes):], x),
                             axis=-len(axes), epsilon=epsilon)
        - result: times_any(cast_if_given(unit, compute_dtype, x.dtype), scale)
  cost: {flops: 5*size(x)}
---
operator:
  name: nn.InstanceNorm
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T, min_ndim: 3}
    - {name: scale, dtype: T, ndim: 1, optional: true}
    - {name: bias, dtype: T, ndim: 1, optional: true}
  outputs:
    - {name: y, dtype: T, shape_inference: same_as_input}
  attributes:
    - {name: epsilon, type: float, default: 1.0e-5, validator: value >= 0}
  semantic:
    formula: each channel of each sample standardised, with a scale and bias for each channel
    reference:
      let:
        channels: x.shape[1:2]
        unit: standardised(x, range(2, x.rank), epsilon)
      cases:
        - when: x.dtype != float64 and (scale != none and bias != none or is_constant(channels))
          result: >-
            InstanceNormalization(x, filled_unless_given(scale, 1, channels, x),
                                  filled_unless_given(bias, 0, channels, x), epsilon=epsilon)
        - result: plus_any(times_any(unit, along_channels(scale, x)), along_channels(bias, x))
  cost: {flops: 8*size(x)}
---
operator:
  name: nn.GroupNorm
  types:
    T: [floats, bfloat16]
  inputs:
    - {name: x, dtype: T, min_ndim: 2}
    - {name: scale, dtype: T, ndim: 1, optional: true}
    - {name: bias, dtype: T, ndim: 1, optional: true}
  outputs:
    - {name: y, dtype: T, shape_inference: same_as_input}
  attributes:
    - {name: groups, type: int, required: true, validator: "value > 0 and x.shape[1] % value == 0"}
    - {name: epsilon, type: float, default: 1.0e-5, validator: value >= 0}
  semantic:
    formula: each group of channels standardised, with a scale and bias for each channel
    reference:
      let:
        channels: x.shape[1:2]
        is_fixed: is_constant(x.shape[1:])
        grouped: Reshape(x, [0, groups, product(x.shape[1:]) // groups if is_fixed else -1])
        unit: >-
          Reshape(nn.InstanceNorm(grouped, epsilon=epsilon),
                  [0] + x.shape[1:] if is_fixed else Shape(x))
      cases:
        - when: >-
            opset() >= 21 and x.dtype != float64
            and (scale != none and bias != none or is_constant(channels))
          result: >-
            GroupNormalization(x, filled_unless_given(scale, 1, channels, x),
                               filled_unless_given(bias, 0, channels, x),
                               num_groups=groups, epsilon=epsilon)
        - result: plus_any(times_any(unit, along_channels(scale, x)), along_channels(bias, x))
  cost: {flops: 8*size(x)}
---
operator:
  name: nn.L2Normalize
  inputs:
    - {name: x, dtype: [floats, bfloat16]}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: axes, type: ints, default: [-1], validator: len(value) > 0}
    - {name: guard, type: enum, values: [max_norm, max_square, add_norm, add_square, zero, none]}
    - {name: epsilon, type: float, default: 1.0e-12}
  semantic:
    formula: >-
      x over its length along the axes. The guard bounds the norm or its square below by epsilon,
      or adds epsilon to either, or gives zero for a zero vector.
    reference:
      let:
        norm: ReduceL2(x, axes)
        square: ReduceSumSquare(x, axes)
      cases:
        - {when: guard == 'max_norm', result: "Div(x, Max(norm, epsilon))"}
        - {when: guard == 'max_square', result: "Div(x, Sqrt(Max(square, epsilon)))"}
        - {when: guard == 'add_norm', result: "Div(x, Add(norm, epsilon))"}
        - {when: guard == 'add_square', result: "Div(x, Sqrt(Add(square, epsilon)))"}
        - {when: guard == 'none', result: "Div(x, norm)"}
        # ONNX Runtime 1.24 lacks LpNormalization from opset 22 on.
        - {when: opset() < 22 and len(axes) == 1, result: "LpNormalization(x, axis=axes, p=2)"}
        - {result: "Where(Equal(norm, 0), 0, Div(x, norm))"}
  cost: {flops: 3*size(x)}
