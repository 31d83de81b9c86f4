# Products of matrices, norms, attention, recurrent layers and branches.

# A gain or a bias that was left out.
- function: torch_or_filled
  parameters: [given, value, shape, x]
  result: default(given, fold(torch_filled(constant(shape, int64), value, x.dtype)))

- function: torch_channel_norm
  parameters: [x, gain, bias, mean, variance, a, measures]
  let:
    scale: torch_or_filled(gain, 1, [size_of(x, 1)], x)
    shift: torch_or_filled(bias, 0, [size_of(x, 1)], x)
  cases:
    - when: measures
      result: InstanceNormalization(x, scale, shift, epsilon=a.eps)
    - result: BatchNormalization(x, scale, shift, mean, variance, epsilon=a.eps)

# Weights or biases, with their gates in ONNX's order, for each direction.
- function: torch_gates
  parameters: [tensors, order]
  let:
    size: tensors[0].shape[0] // len(order)
    sorted_gates: >-
      [Concat(*[Slice(tensor, [gate * size], [(gate + 1) * size], [0]) for gate in order], axis=0)
        for tensor in tensors]
  result: fold(Concat(*[Unsqueeze(tensor, [0]) for tensor in sorted_gates], axis=0))

# The layers from `layer` on, over x of shape [length, batch, features]. `states` has two tensors
# for an LSTM and one for a GRU. The result is the sequence, and then the last states.
- function: torch_recurrent
  parameters: [x, states, weights, a, layer]
  let:
    is_lstm: len(states) == 2
    directions: 2 if a.bidirectional else 1
    per_cell: 4 if a.has_biases else 2
    packed: >-
      [torch_gates([weights[(layer * directions + way) * per_cell + at]
        for way in range(directions)], [0, 3, 1, 2] if is_lstm else [1, 0, 2])
        for at in range(per_cell)]
    first_states: >-
      [Slice(state, [layer * directions], [(layer + 1) * directions], [0]) for state in states]
    inputs: >-
      [x, *packed[:2], fold(Concat(*packed[2:], axis=1)) if a.has_biases else none, none,
        *first_states]
    way: '"bidirectional" if a.bidirectional else "forward"'
    size: weights[1].shape[1]
    results: >-
      LSTM(*inputs, hidden_size=size, direction=way, outputs=3) if is_lstm
      else GRU(*inputs, hidden_size=size, direction=way, linear_before_reset=1, outputs=2)
    sequence: Reshape(Transpose(results[0], perm=[0, 2, 1, 3]), [0, 0, directions * size])
    later: torch_recurrent(sequence, states, weights, a, layer + 1)
  cases:
    - when: len(weights) != a.num_layers * directions * per_cell
      result: refuse("it has projections")
    - when: a.train and a.dropout != 0
      result: refuse("it was exported in training mode")
    - when: layer + 1 == a.num_layers
      result: "[sequence] + results[1:]"
    - result: >-
        [later[0]] + [Concat(results[at], later[at], axis=0) for at in range(1, len(results))]

- function: torch_recurrent_layers
  parameters: [x, states, weights, a]
  let:
    results: >-
      torch_recurrent(torch_swap_axes(x, 0, 1) if a.batch_first else x, states, weights, a, 0)
  result: "[torch_swap_axes(results[0], 0, 1) if a.batch_first else results[0]] + results[1:]"

- rule: lower.pytorch.matmul
  why: ONNX calls it MatMul.
  risk: exact
  match: aten.matmul(x, y) | aten.mm(x, y) | aten.bmm(x, y) | aten.mv(x, y) | aten.dot(x, y)
  replace: MatMul(x, y)

- rule: lower.pytorch.outer
  why: Each element of one vector, times each of the other.
  risk: exact
  match: aten.outer(x, y)
  replace: Mul(Unsqueeze(x, [1]), y)

- rule: lower.pytorch.linear
  why: A product with the transposed weights, and then the bias.
  risk: exact
  match: aten.linear(x, w, bias?)
  let:
    weighted: MatMul(x, torch_transpose(w, reversed(range(w.rank))))
  cases:
    - when: x.rank == 2 and w.rank == 2
      replace: Gemm(x, w, bias, transB=1)
    - replace: weighted if bias == none else Add(weighted, bias)

- rule: lower.pytorch.addmm
  why: A scaled product, plus a scaled bias. A bias that is scaled by 0 is not read.
  risk: low
  match: aten.addmm(bias, x, y, **a) | aten.baddbmm(bias, x, y, **a)
  let:
    weighted: torch_scaled(MatMul(x, y), a.alpha)
  cases:
    - when: a.beta == 0
      replace: weighted
    - when: x.rank == 2
      replace: Gemm(x, y, bias, alpha=a.alpha, beta=a.beta)
    - replace: Add(weighted, torch_scaled(bias, a.beta))

- rule: lower.pytorch.einsum
  why: ONNX calls it Einsum.
  risk: low
  match: aten.einsum(*operands, **a)
  replace: Einsum(*operands, equation=a.equation)

- rule: lower.pytorch.batch_norm
  why: ONNX calls it BatchNormalization.
  risk: low
  match: >-
    aten.batch_norm(x, gain?, bias?, mean?, variance?, **a)
    | aten._native_batch_norm_legit_no_training(x, gain?, bias?, mean?, variance?, **a)
  cases:
    - when: a.training
      replace: refuse("it was exported in training mode")
    - replace: torch_channel_norm(x, gain, bias, mean, variance, a, false)

- rule: lower.pytorch.instance_norm
  why: InstanceNormalization, or BatchNormalization where it uses running statistics.
  risk: low
  match: aten.instance_norm(x, gain?, bias?, mean?, variance?, **a)
  replace: torch_channel_norm(x, gain, bias, mean, variance, a, a.use_input_stats)

- rule: lower.pytorch.batch_statistics
  why: A norm by the statistics of a batch of one, which is how instance_norm decomposes.
  risk: low
  match: aten._native_batch_norm_legit(x, gain?, bias?, **a)
  where: a.training and x.shape[0] == 1
  replace: torch_channel_norm(x, gain, bias, none, none, a, true)

- rule: lower.pytorch.layer_norm
  why: ONNX calls it LayerNormalization.
  risk: low
  match: aten.layer_norm(x, gain?, bias?, **a) | aten.native_layer_norm(x, gain?, bias?, **a)
  where: a.normalized_shape != none
  replace: >-
    LayerNormalization(x, torch_or_filled(gain, 1, a.normalized_shape, x), bias,
      axis=-len(a.normalized_shape), epsilon=default(a.eps, 1e-5))

- rule: lower.pytorch.group_norm
  why: ONNX calls it GroupNormalization.
  risk: low
  match: >-
    aten.group_norm(x, gain?, bias?, **a)
    | aten.native_group_norm(x, gain?, bias?, batch?, area?, **a)
  let:
    channels: "[size_of(x, 1)]"
  replace: >-
    GroupNormalization(x, torch_or_filled(gain, 1, channels, x),
      torch_or_filled(bias, 0, channels, x), num_groups=default(a.num_groups, a.group),
      epsilon=default(a.eps, 1e-5))

- rule: lower.pytorch.weight_norm
  why: A direction of length one, times a length.
  risk: low
  match: aten._weight_norm(direction, length, **a)
  let:
    kept: default(a.dim, 0)
    axes: "[axis for axis in range(direction.rank) if axis != kept]"
  where: kept >= 0 and axes != []
  replace: Mul(direction, Div(length, ReduceL2(direction, axes)))

- rule: lower.pytorch.rms_norm
  why: A division by the root of the mean square, in float32 or wider.
  risk: low
  match: aten.rms_norm(x, gain?, **a)
  let:
    wide: cast_to(x, float64 if x.dtype == float64 else float32)
    epsilon: default(a.eps, 2.0 ** (-52 if x.dtype == float64 else -23))
    mean_square: ReduceMean(Mul(wide, wide), range(-len(a.normalized_shape), 0))
    normed: cast_to(Div(wide, Sqrt(Add(mean_square, epsilon))), x.dtype)
  replace: normed if gain == none else Mul(normed, gain)

- rule: lower.pytorch.scaled_dot_product_attention
  why: Attention written out. A query that may see no key gives zeros, as in PyTorch.
  risk: low
  match: aten.scaled_dot_product_attention(query, given_key, given_value, mask?, **a)
  where: default(a.dropout_p, 0) == 0
  let:
    key: shared_heads(given_key, query) if a.enable_gqa else given_key
    value: shared_heads(given_value, query) if a.enable_gqa else given_value
    width: size_of(query, -1)
    scale: >-
      default(a.scale, 1 / sqrt(width) if is_constant(width)
        else Reciprocal(Sqrt(Cast(width, to=query.dtype))))
    scores: Mul(MatMul(query, torch_swap_axes(key, -2, -1)), scale)
    places: "[constant(torch_count_to(size_of(side, -2)), int64) for side in [query, key]]"
    seen: LessOrEqual(places[1], Unsqueeze(places[0], [1])) if a.is_causal else mask
    bias: >-
      Where(seen, constant(0, query), -inf) if seen.dtype == bool else cast_to(seen, query.dtype)
    weights: Softmax(scores if seen == none else Add(scores, bias), axis=-1)
  replace: MatMul(weights if mask == none else Where(IsNaN(weights), 0, weights), value)

- rule: lower.pytorch.lstm
  why: An LSTM for each layer.
  risk: low
  match: aten.lstm(x, hidden, cell, *weights, **a)
  where: a.batch_first != none
  let:
    lowered: torch_recurrent_layers(x, [hidden, cell], weights, a)
    # PyTorch 2.10 may record the last states with an axis too many: harmless, if unread.
    wanted: "[at == 0 or readers(results[at]) > 0 for at in range(3)]"
  replace: "[lowered[at] if wanted[at] else none for at in range(3)]"

- rule: lower.pytorch.gru
  why: A GRU for each layer.
  risk: low
  match: aten.gru(x, hidden, *weights, **a)
  where: a.batch_first != none
  replace: torch_recurrent_layers(x, [hidden], weights, a)

- rule: lower.pytorch.cond
  why: ONNX calls it If.
  risk: exact
  match: torch.higher_order.cond(test, **a)
  replace: >-
    If(cast_to(test, bool), then_branch=a.true_graph, else_branch=a.false_graph,
      outputs=output_count)
