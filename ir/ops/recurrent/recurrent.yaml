# Recurrent layers.
defaults:
  category: recurrent
  semantic:
    precision_profile: {fp32: max_rel_error <= 1e-4, fp16: max_rel_error <= 2e-2}
  backend:
    cpu: {memory_layout: row_major}
    gpu: {memory_layout: row_major}
  fusion: none
---
operator:
  name: onnx.RNN
  versions: [1, 7, 14, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, ndim: 3}
    - {name: W, dtype: T, ndim: 3}
    - {name: R, dtype: T, ndim: 3}
    - {name: B, dtype: T, ndim: 2, optional: true}
    - {name: sequence_lens, dtype: int32, ndim: 1, optional: true}
    - {name: initial_h, dtype: T, ndim: 3, optional: true}
  outputs:
    - {name: Y, dtype: T, optional: true}
    - {name: Y_h, dtype: T, optional: true}
  attributes:
    - {name: activation_alpha, type: floats}
    - {name: activation_beta, type: floats}
    - {name: activations, type: strings, default: [Tanh, Tanh]}
    - {name: clip, type: float, validator: value > 0}
    - {name: direction, type: enum, values: [forward, reverse, bidirectional], default: forward}
    - {name: hidden_size, type: int, validator: value > 0}
    - {name: layout, type: int, default: 0, since: 14, values: [0, 1]}
    - {name: output_sequence, type: bool, default: false, until: 7, ignored: true}
  semantic:
    formula: H = f(X W' + H R' + biases) at each step
  cost: {flops: "2 * X.shape[0] * X.shape[1] * (size(W) + size(R))"}
---
operator:
  name: onnx.GRU
  versions: [1, 3, 7, 14, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, ndim: 3}
    - {name: W, dtype: T, ndim: 3}
    - {name: R, dtype: T, ndim: 3}
    - {name: B, dtype: T, ndim: 2, optional: true}
    - {name: sequence_lens, dtype: int32, ndim: 1, optional: true}
    - {name: initial_h, dtype: T, ndim: 3, optional: true}
  outputs:
    - {name: Y, dtype: T, optional: true}
    - {name: Y_h, dtype: T, optional: since 3}
  attributes:
    - {name: activation_alpha, type: floats}
    - {name: activation_beta, type: floats}
    - {name: activations, type: strings}
    - {name: clip, type: float, validator: value > 0}
    # The first schema misspells its default.
    - {name: direction, type: enum, values: [forward, foward, reverse, bidirectional],
       default: foward, until: 3, renamed: {foward: forward}}
    - {name: direction, type: enum, values: [forward, reverse, bidirectional], default: forward,
       since: 3}
    - {name: hidden_size, type: int, validator: value > 0}
    - {name: layout, type: int, default: 0, since: 14, values: [0, 1]}
    - {name: linear_before_reset, type: bool, default: false, since: 3}
    - {name: output_sequence, type: bool, default: false, until: 7, ignored: true}
  semantic:
    formula: a gated recurrent unit at each step, with the gates stored as update, reset, hidden
  cost: {flops: "2 * X.shape[0] * X.shape[1] * (size(W) + size(R))"}
---
operator:
  name: onnx.LSTM
  versions: [1, 7, 14, 22]
  types:
    T: [floats, bfloat16 since 22]
  inputs:
    - {name: X, dtype: T, ndim: 3}
    - {name: W, dtype: T, ndim: 3}
    - {name: R, dtype: T, ndim: 3}
    - {name: B, dtype: T, ndim: 2, optional: true}
    - {name: sequence_lens, dtype: int32, ndim: 1, optional: true}
    - {name: initial_h, dtype: T, ndim: 3, optional: true}
    - {name: initial_c, dtype: T, ndim: 3, optional: true}
    - {name: P, dtype: T, ndim: 2, optional: true}
  outputs:
    - {name: Y, dtype: T, optional: true}
    - {name: Y_h, dtype: T, optional: true}
    - {name: Y_c, dtype: T, optional: true}
  attributes:
    - {name: activation_alpha, type: floats}
    - {name: activation_beta, type: floats}
    - {name: activations, type: strings}
    - {name: clip, type: float, validator: value > 0}
    - {name: direction, type: enum, values: [forward, reverse, bidirectional], default: forward}
    - {name: hidden_size, type: int, validator: value > 0}
    - {name: input_forget, type: bool, default: false}
    - {name: layout, type: int, default: 0, since: 14, values: [0, 1]}
    - {name: output_sequence, type: bool, default: false, until: 7, ignored: true}
  semantic:
    formula: a long short-term memory cell at each step, with the gates stored as input, output,
      forget, cell
  cost: {flops: "2 * X.shape[0] * X.shape[1] * (size(W) + size(R))"}
