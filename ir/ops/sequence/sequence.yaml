# Sequences of tensors, and optional values.
defaults:
  category: sequence
  semantic:
    precision_profile: {fp32: max_abs_error <= 0, fp16: max_abs_error <= 0}
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.SequenceEmpty
  versions: [11]
  types:
    S: [seq(basic)]
  inputs: []
  outputs:
    - {name: output, dtype: S}
  attributes:
    - {name: dtype, type: int}
  semantic:
    formula: a sequence with no tensors
---
operator:
  name: onnx.SequenceConstruct
  versions: [11]
  types:
    T: [basic]
    S: [seq(basic)]
  inputs:
    - {name: inputs, dtype: T, variadic: true}
  outputs:
    - {name: output_sequence, dtype: S}
  semantic:
    formula: a sequence of the inputs
---
operator:
  name: onnx.SequenceAt
  versions: [11]
  types:
    S: [seq(basic)]
    I: [indices]
    T: [basic]
  inputs:
    - {name: input_sequence, dtype: S}
    - {name: position, dtype: I}
  outputs:
    - {name: tensor, dtype: T}
  semantic:
    formula: the tensor at a position
---
operator:
  name: onnx.SequenceInsert
  versions: [11]
  types:
    S: [seq(basic)]
    T: [basic]
    I: [indices]
  inputs:
    - {name: input_sequence, dtype: S}
    - {name: tensor, dtype: T}
    - {name: position, dtype: I, optional: true}
  outputs:
    - {name: output_sequence, dtype: S}
  semantic:
    formula: the sequence with a tensor put in at a position, by default the end
---
operator:
  name: onnx.SequenceErase
  versions: [11]
  types:
    S: [seq(basic)]
    I: [indices]
  inputs:
    - {name: input_sequence, dtype: S}
    - {name: position, dtype: I, optional: true}
  outputs:
    - {name: output_sequence, dtype: S}
  semantic:
    formula: the sequence without the tensor at a position, by default the last
---
operator:
  name: onnx.SequenceLength
  versions: [11]
  types:
    S: [seq(basic)]
  inputs:
    - {name: input_sequence, dtype: S}
  outputs:
    - {name: length, dtype: int64}
  semantic:
    formula: the number of tensors
---
operator:
  name: onnx.SequenceMap
  versions: [17]
  types:
    S: [seq(basic)]
    V: [basic, seq(basic)]
  inputs:
    - {name: input_sequence, dtype: S}
    - {name: additional_inputs, dtype: V, variadic: mixed, optional: true}
  outputs:
    - {name: out_sequence, dtype: S, variadic: mixed}
  attributes:
    - {name: body, type: graph, required: true}
  semantic:
    formula: the body applied to each tensor of a sequence
---
operator:
  name: onnx.SplitToSequence
  versions: [11, 24]
  types:
    T: [basic, bfloat16 since 24]
    I: [indices]
    S: [seq(basic), seq(bfloat16) since 24]
  inputs:
    - {name: input, dtype: T}
    - {name: split, dtype: I, optional: true}
  outputs:
    - {name: output_sequence, dtype: S}
  attributes:
    - {name: axis, type: int, default: 0, validator: "is_axis(value, input)"}
    - {name: keepdims, type: bool, default: true}
  semantic:
    formula: consecutive parts along an axis, as a sequence
---
operator:
  name: onnx.ConcatFromSequence
  versions: [11]
  types:
    S: [seq(basic)]
    T: [basic]
  inputs:
    - {name: input_sequence, dtype: S}
  outputs:
    - {name: concat_result, dtype: T}
  attributes:
    - {name: axis, type: int, required: true}
    - {name: new_axis, type: bool, default: false}
  semantic:
    formula: the tensors joined along an axis, or stacked along a new one
---
operator:
  name: onnx.Optional
  versions: [15]
  types:
    V: [basic, seq(basic)]
    O: [optional(basic), optional(seq(basic))]
  inputs:
    - {name: input, dtype: V, optional: true}
  outputs:
    - {name: output, dtype: O}
  attributes:
    - {name: type, type: type}
  semantic:
    formula: an optional that holds the input, or an empty one of the given type
---
operator:
  name: onnx.OptionalHasElement
  versions: [15, 18]
  types:
    O: [optional(basic), optional(seq(basic)), basic since 18, seq(basic) since 18]
  inputs:
    - {name: input, dtype: O, optional: since 18}
  outputs:
    - {name: output, dtype: bool}
  semantic:
    formula: whether the input is present and holds something
---
operator:
  name: onnx.OptionalGetElement
  versions: [15, 18]
  types:
    O: [optional(basic), optional(seq(basic)), basic since 18, seq(basic) since 18]
    V: [basic, seq(basic)]
  inputs:
    - {name: input, dtype: O}
  outputs:
    - {name: output, dtype: V}
  semantic:
    formula: what an optional holds
