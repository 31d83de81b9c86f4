- test: recurrent layers
  devices: [cpu]
  draw:
    gates: [4, 3, 3, 1]
    T: [float32, float32, float16]
    direction: [forward, reverse, bidirectional]
    D: 2 if direction == 'bidirectional' else 1
    layout: 0..1
    L: 1..6
    B: [1..3, 4..26]
    W: 1..20
    H: 1..36
    flag: 0..1
    clip: [none, 0.7]
    has: [[0..1, 0..1, 0..1, 0..1]]
    state: "[B, D, H] if layout else [D, B, H]"
  given:
    x: "T[*([B, L] if layout else [L, B]), W]"
    w: "either T[D, gates * H, W] in -0.4..0.4"
    r: "either T[D, gates * H, H] in -0.3..0.3"
    b: "either T[D, 2 * gates * H]"
    lengths: "int32[B] in 0..L"
    h: "T[*state]"
    c: "T[*state]"
    p: "either T[D, 3 * H]"
  let:
    bias: b if has[0] else none
    steps: lengths if has[1] else none
    start: h if has[2] else none
  special: [nan]
  graph: >-
    LSTM(x, w, r, bias, steps, start, c if has[2] else none, p if has[3] else none, hidden_size=H,
         direction=direction, layout=layout, clip=clip, input_forget=flag, outputs=3) if gates == 4
    else GRU(x, w, r, bias, steps, start, hidden_size=H, direction=direction, layout=layout,
             clip=clip, linear_before_reset=flag, outputs=2) if gates == 3
    else RNN(x, w, r, bias, steps, start, hidden_size=H, direction=direction, layout=layout,
             clip=clip, outputs=2)
- test: a recurrent layer with other activations
  given: {x: "float32[3, 2, 4]", w: "constant float32[1, 15, 4]", r: "constant float32[1, 15, 5]"}
  graph: GRU(x, w, r, hidden_size=5, activations=['HardSigmoid', 'Softsign'])
