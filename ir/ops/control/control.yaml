# Operators that run graphs. Their cost and precision are those of the nodes inside.
defaults:
  category: control
  backend:
    cpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.If
  versions: [1, 11, 13, 16, 19, 21, 23, 24, 25]
  types:
    V: [basic, seq(basic) since 13, optional(basic) since 16, optional(seq(basic)) since 16,
        optional(seq(bfloat16)) since 16, narrow since 16, seq(narrow) since 16,
        optional(narrow) since 16]
  inputs:
    - {name: cond, dtype: bool}
  outputs:
    - {name: outputs, dtype: V, variadic: mixed}
  attributes:
    - {name: else_branch, type: graph, required: true}
    - {name: then_branch, type: graph, required: true}
  semantic:
    formula: the outputs of one of two graphs, chosen by the condition
---
operator:
  name: onnx.Loop
  versions: [1, 11, 13, 16, 19, 21, 23, 24, 25]
  types:
    V: [basic, seq(basic) since 13, optional(basic) since 16, optional(seq(basic)) since 16,
        optional(seq(bfloat16)) since 16, narrow since 16, seq(narrow) since 16,
        optional(narrow) since 16]
  inputs:
    - {name: M, dtype: int64, optional: true}
    - {name: cond, dtype: bool, optional: true}
    - {name: v_initial, dtype: V, variadic: mixed, optional: since 11}
  outputs:
    - {name: v_final_and_scan_outputs, dtype: V, variadic: mixed}
  attributes:
    - {name: body, type: graph, required: true}
  semantic:
    formula: the body run while its condition holds, at most M times; carried values come first,
      then stacked ones
---
operator:
  name: onnx.Scan
  versions: [8, 9, 11, 16, 19, 21, 23, 24, 25]
  types:
    V: [basic, narrow]
  inputs:
    - {name: sequence_lens, dtype: int64, optional: true, until: 9}
    - {name: initial_state_and_scan_inputs, dtype: V, variadic: mixed}
  outputs:
    - {name: final_state_and_scan_outputs, dtype: V, variadic: mixed}
  attributes:
    - {name: body, type: graph, required: true}
    - {name: num_scan_inputs, type: int, required: true, validator: value > 0}
    - {name: scan_input_axes, type: ints, since: 9}
    - {name: scan_input_directions, type: ints, since: 9}
    - {name: scan_output_axes, type: ints, since: 9}
    - {name: scan_output_directions, type: ints, since: 9}
    - {name: directions, type: ints, until: 9}
  semantic:
    formula: the body run on each slice of the scanned inputs; states come first, then stacked
      outputs
