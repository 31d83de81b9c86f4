# Recurrent layers. An LSTM's 17 weights come as: four for the input (input, forget, cell and output
# gate), four for the state, three peepholes, four biases, and a projection with its bias.

- function: time_first
  parameters: [x, is_time_major]
  result: x if is_time_major else Transpose(x, perm=[1, 0, 2])

- function: tflite_cell_activation
  parameters: [x, name]
  result: Tanh(x) if name == "TANH" else tflite_activation(x, name)

# Four gates as one tensor, in ONNX's order. A missing input gate is one less the forget gate,
# and 1 - sigmoid(v) is sigmoid(-v).
- function: tflite_gates
  parameters: [gates]
  result: fold(Concat(default(gates[0], Neg(gates[1])), gates[3], gates[1], gates[2], axis=0))

- function: tflite_lstm_step
  parameters: [h, c, from_input, recurrent, w, a]
  let:
    activation: a.fused_activation_function
    gates: Split(Gemm(h, recurrent, from_input, transB=1), [c.shape[1]] * 4, axis=1, outputs=4)
    forget: Sigmoid(peeped(gates[2], c, w[9]))
    admit: Sub(1, forget) if w[0] == none else Sigmoid(peeped(gates[0], c, w[8]))
    grown: Add(Mul(forget, c), Mul(admit, tflite_cell_activation(gates[3], activation)))
    cell: clipped(grown, a.cell_clip)
    hidden: Mul(Sigmoid(peeped(gates[1], cell, w[10])), tflite_cell_activation(cell, activation))
    output: hidden if w[15] == none else clipped(Gemm(hidden, w[15], w[16], transB=1), a.proj_clip)
  result: "[output, cell, Identity(output)]"

- function: peeped
  parameters: [gate, cell, peephole]
  result: gate if peephole == none else Add(gate, Mul(cell, peephole))

- function: clipped
  parameters: [x, bound]
  result: Clip(x, -bound, bound) if bound > 0 else x

# Takes and gives [time, batch, features]. ONNX's LSTM has no projection and cannot clip its cell,
# so those become a Scan. A cell grows by at most 1 a step, so a short run never meets its clip.
- function: tflite_lstm
  parameters: [x, w, h, c, a]
  let:
    input_weights: tflite_gates(w[0:4])
    recurrent: tflite_gates(w[4:8])
    bias: tflite_gates(w[11:15])
    peepholes: >-
      none if w[9] == none
      else fold(Unsqueeze(Concat(default(w[8], Neg(w[9])), w[10], w[9], axis=0), [0]))
    is_unclipped: a.cell_clip <= 0 or proven(scalar(c) == 0 and x.shape[0] <= a.cell_clip)
    from_input: Add(MatMul(x, fold(Transpose(input_weights, perm=[1, 0]))), bias)
  cases:
    - when: is_unclipped and w[15] == none and a.fused_activation_function == "TANH"
      result: >-
        Squeeze(LSTM(x, fold(Unsqueeze(input_weights, [0])), fold(Unsqueeze(recurrent, [0])),
                     fold(Unsqueeze(Pad(bias, [0, bias.size]), [0])), none,
                     first_state(h), first_state(c), peepholes, hidden_size=w[1].shape[0]), [1])
    - result: >-
        scan(tflite_lstm_step(batch_state(h, x), batch_state(c, x), from_input, recurrent, w, a),
             2, 1)[2]

- function: first_state
  parameters: [state]
  result: none if proven(scalar(state) == 0) else Unsqueeze(state, [0])

# A state is stored for the batch that the model was converted with.
- function: batch_state
  parameters: [state, x]
  cases:
    - when: proven(scalar(state) == 0 and not proven(state.shape[0] == x.shape[1]))
      result: zeros_of_shape([size_of(x, 1), state.shape[-1]], state)
    - result: state

- rule: lower.tflite.unidirectional_sequence_lstm
  why: An LSTM over a whole sequence.
  risk: low
  match: tflite.UNIDIRECTIONAL_SEQUENCE_LSTM(x, *rest, **a)
  where:
    - is_unquantized(a)
    - not a.diagonal_recurrent_tensors
    - all([layer_norm == none for layer_norm in rest[19:]])
  let:
    y: tflite_lstm(time_first(x, a.time_major), rest[:17], rest[17], rest[18], a)
  replace: time_first(y, a.time_major)

- function: time_reversed
  parameters: [x]
  result: Slice(x, [-1], [-largest_int], [0], [-1])

- rule: lower.tflite.bidirectional_sequence_lstm
  why: One LSTM forwards and another backwards.
  risk: low
  match: tflite.BIDIRECTIONAL_SEQUENCE_LSTM(x, *rest, **a)
  where:
    - is_unquantized(a)
    - all([auxiliary == none for auxiliary in rest[38:]])
  let:
    steps: time_first(x, a.time_major)
    forwards: tflite_lstm(steps, rest[:17], rest[34], rest[35], a)
    backwards: time_reversed(tflite_lstm(time_reversed(steps), rest[17:34], rest[36], rest[37], a))
    results: "[Concat(forwards, backwards, axis=2)] if a.merge_outputs else [forwards, backwards]"
  replace: "[time_first(y, a.time_major) for y in results]"

- rule: lower.tflite.unidirectional_sequence_rnn
  why: ONNX calls it RNN.
  risk: low
  match: tflite.UNIDIRECTIONAL_SEQUENCE_RNN(x, w, recurrent, bias, h, **a)
  where: is_unquantized(a) and a.fused_activation_function in ["TANH", "RELU"]
  let:
    y: >-
      RNN(time_first(x, a.time_major), Unsqueeze(w, [0]), Unsqueeze(recurrent, [0]),
          fold(Unsqueeze(Pad(bias, [0, bias.size]), [0])), none, first_state(h),
          hidden_size=w.shape[0],
          activations=["Tanh" if a.fused_activation_function == "TANH" else "Relu"])
  replace: time_first(Squeeze(y, [1]), a.time_major)
