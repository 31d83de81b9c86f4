# Operators that rearrange elements, or read only a shape.
defaults:
  category: movement
  semantic:
    precision_profile: {fp32: max_abs_error <= 0, fp16: max_abs_error <= 0}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
    npu: {memory_layout: row_major, precision: {input: fp16}}
  fusion: medium
---
operator:
  name: onnx.Identity
  versions: [1, 13, 14, 16, 19, 21, 23, 24, 25]
  types:
    V: [basic, seq(basic) since 14, optional(basic) since 16, optional(seq(basic)) since 16, narrow]
  inputs:
    - {name: input, dtype: V}
  outputs:
    - {name: output, dtype: V}
  semantic:
    formula: the input itself
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.Reshape
  versions: [1, 5, 13, 14, 19, 21, 23, 24, 25]
  types:
    T: [floats, integers since 5, complex since 5, bool since 5, string since 5, narrow]
  inputs:
    - {name: data, dtype: T}
    - {name: shape, dtype: int64, ndim: 1, since: 5}
  outputs:
    - {name: reshaped, dtype: T}
  attributes:
    - {name: allowzero, type: bool, default: false, since: 14}
    - {name: consumed_inputs, type: ints, until: 5, ignored: true}
    - {name: shape, type: ints, until: 5, becomes: shape}
  semantic:
    formula: the same elements in a new shape, where -1 takes the rest and 0 copies a size unless
      allowzero
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.Flatten
  versions: [1, 9, 11, 13, 21, 23, 24, 25]
  types:
    T: [floats, integers since 9, complex since 9, bool since 9, string since 9, narrow]
  inputs:
    - {name: input, dtype: T}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axis, type: int, default: 1, validator: value >= -input.rank and value <= input.rank}
  semantic:
    formula: a matrix whose rows span the axes before `axis` and whose columns span the others
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.Squeeze
  versions: [1, 11, 13, 21, 23, 24, 25]
  types:
    T: [basic, narrow]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, optional: true, since: 13}
  outputs:
    - {name: squeezed, dtype: T}
  attributes:
    - {name: axes, type: ints, until: 13, becomes: axes}
  semantic:
    formula: the input without the given axes of size 1, or without all such axes
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.Unsqueeze
  versions: [1, 11, 13, 21, 23, 24, 25]
  types:
    T: [basic, narrow]
  inputs:
    - {name: data, dtype: T}
    - {name: axes, dtype: int64, since: 13}
  outputs:
    - {name: expanded, dtype: T}
  attributes:
    - {name: axes, type: ints, required: true, until: 13, becomes: axes}
  semantic:
    formula: the input with axes of size 1 at the given places of the result
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.Transpose
  versions: [1, 13, 21, 23, 24, 25]
  types:
    T: [basic, narrow]
  inputs:
    - {name: data, dtype: T}
  outputs:
    - {name: transposed, dtype: T}
  attributes:
    - {name: perm, type: ints, validator: "is_permutation(value, data.rank)"}
  semantic:
    formula: axis i of the result is axis perm[i] of the input; without perm the axes are reversed
---
operator:
  name: onnx.Concat
  versions: [1, 4, 11, 13]
  types:
    T: [floats, integers since 4, complex since 4, bool since 4, string since 4, bfloat16 since 13]
  inputs:
    - {name: inputs, dtype: T, variadic: true}
  outputs:
    - {name: concat_result, dtype: T}
  attributes:
    - {name: axis, type: int, required: since 4} # 1 when absent
  semantic:
    formula: the inputs one after another along an axis
---
operator:
  name: onnx.Split
  versions: [1, 2, 11, 13, 18]
  types:
    T: [floats, integers since 2, complex since 2, bool since 2, string since 2, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
    - {name: split, dtype: T, ndim: 1, optional: true, until: 2}
    - {name: split, dtype: int64, ndim: 1, optional: true, since: 13}
  outputs:
    - {name: outputs, dtype: T, variadic: true}
  attributes:
    - {name: axis, type: int, until: 2, validator: "is_axis(value, input)"}
    - {name: axis, type: int, default: 0, since: 2, validator: "is_axis(value, input)"}
    - {name: num_outputs, type: int, since: 18, validator: value > 0}
    - {name: split, type: ints, until: 13, becomes: split}
  semantic:
    formula: consecutive parts along an axis, of the given sizes or else of equal ones
---
operator:
  name: onnx.Slice
  versions: [1, 10, 11, 13]
  types:
    T: [basic, bfloat16 since 13]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T}
    - {name: starts, dtype: Tind, ndim: 1, since: 10}
    - {name: ends, dtype: Tind, ndim: 1, since: 10}
    - {name: axes, dtype: Tind, ndim: 1, optional: true, since: 10}
    - {name: steps, dtype: Tind, ndim: 1, optional: true, since: 10}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: axes, type: ints, until: 10, becomes: axes}
    - {name: ends, type: ints, required: true, until: 10, becomes: ends}
    - {name: starts, type: ints, required: true, until: 10, becomes: starts}
  semantic:
    formula: the elements from starts up to ends by steps, along the given axes
---
operator:
  name: onnx.Pad
  versions: [1, 2, 11, 13, 18, 19, 21, 23, 24, 25]
  types:
    T: [floats, integers since 11, complex since 13, bfloat16 since 13, bool since 13,
        string since 13, narrow since 21]
    Tind: [indices]
  inputs:
    - {name: data, dtype: T}
    - {name: pads, dtype: int64, ndim: 1, since: 11}
    - {name: constant_value, dtype: T, optional: true, since: 11}
    - {name: axes, dtype: Tind, ndim: 1, optional: true, since: 18}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: mode, type: enum, values: [constant, reflect, edge, wrap since 19], default: constant}
    - {name: pads, type: ints, required: true, since: 2, until: 11, becomes: pads}
    - {name: value, type: float, default: 0.0, until: 11, becomes: constant_value}
    - {name: paddings, type: ints, required: true, until: 2, becomes: pads}
  semantic:
    formula: the input with a border added on each side, or cut off where a pad is negative
---
operator:
  name: onnx.Expand
  versions: [8, 13]
  types:
    T: [basic, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
    - {name: shape, dtype: int64}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: the input broadcast against a shape
---
operator:
  name: onnx.Tile
  versions: [1, 6, 13]
  types:
    T: [floats, integers since 6, complex since 6, bool since 6, string since 6, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T}
    - {name: tiles, dtype: T, until: 6}
    - {name: axis, dtype: T, until: 6}
    - {name: repeats, dtype: int64, ndim: 1, since: 6}
  outputs:
    - {name: output, dtype: T}
  semantic:
    formula: the input repeated along each axis
---
operator:
  name: onnx.Shape
  versions: [1, 13, 15, 19, 21, 23, 24, 25]
  types:
    T: [basic, narrow]
  inputs:
    - {name: data, dtype: T}
  outputs:
    - {name: shape, dtype: int64}
  attributes:
    - {name: end, type: int, since: 15}
    - {name: start, type: int, default: 0, since: 15}
  semantic:
    formula: the sizes of the axes from start up to end
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.Size
  versions: [1, 13, 19, 21, 23, 24, 25]
  types:
    T: [basic, narrow]
  inputs:
    - {name: data, dtype: T}
  outputs:
    - {name: size, dtype: int64}
  semantic:
    formula: the number of elements
  cost: {flops: 0, bytes: 0}
---
operator:
  name: onnx.DepthToSpace
  versions: [1, 11, 13]
  types:
    T: [basic, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T, ndim: 4}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: blocksize, type: int, required: true, validator: value > 0}
    - {name: mode, type: enum, values: [DCR, CRD], default: DCR, since: 11}
  semantic:
    formula: groups of blocksize * blocksize channels spread over square blocks of pixels
---
operator:
  name: onnx.SpaceToDepth
  versions: [1, 13]
  types:
    T: [basic, bfloat16 since 13]
  inputs:
    - {name: input, dtype: T, ndim: 4}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: blocksize, type: int, required: true, validator: value > 0}
  semantic:
    formula: square blocks of pixels gathered into channels
---
operator:
  name: onnx.CenterCropPad
  versions: [18]
  types:
    T: [basic, bfloat16]
    Tind: [indices]
  inputs:
    - {name: input_data, dtype: T}
    - {name: shape, dtype: Tind, ndim: 1}
  outputs:
    - {name: output_data, dtype: T}
  attributes:
    - {name: axes, type: ints}
  semantic:
    formula: the input cropped or padded with zeros about its centre to the given sizes
---
operator:
  name: onnx.ReverseSequence
  versions: [10]
  types:
    T: [basic]
  inputs:
    - {name: input, dtype: T, min_ndim: 2}
    - {name: sequence_lens, dtype: int64, ndim: 1}
  outputs:
    - {name: Y, dtype: T}
  attributes:
    - {name: batch_axis, type: int, default: 1, values: [0, 1]}
    - {name: time_axis, type: int, default: 0, values: [0, 1]}
  semantic:
    formula: each batch entry reversed in time up to its own length
---
operator:
  name: onnx.Trilu
  versions: [14]
  types:
    T: [basic, bfloat16]
  inputs:
    - {name: input, dtype: T, min_ndim: 2}
    - {name: k, dtype: int64, optional: true}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: upper, type: bool, default: true}
  semantic:
    formula: each matrix with zeros below (upper) or above its k-th diagonal
---
operator:
  name: onnx.Col2Im
  versions: [18]
  types:
    T: [basic, bfloat16]
  inputs:
    - {name: input, dtype: T, ndim: 3}
    - {name: image_shape, dtype: int64, ndim: 1}
    - {name: block_shape, dtype: int64, ndim: 1}
  outputs:
    - {name: output, dtype: T}
  attributes:
    - {name: dilations, type: ints, validator: all_positive(value)}
    - {name: pads, type: ints, validator: len(value) % 2 == 0 and none_negative(value)}
    - {name: strides, type: ints, validator: all_positive(value)}
  semantic:
    formula: columns of sliding blocks summed back into an image
