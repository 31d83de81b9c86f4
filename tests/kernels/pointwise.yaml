- test: arithmetic with broadcasts
  devices: [cpu]
  draw:
    T: [float32, float16]
    N: 0..3
    C: 1..19
    W: 1..70
    shape: [[N, C, W], [W], [C, 1], [N, 1, 1], [N, 1, W], []]
  given: {x: "T[N, C, W]", y: "either T[*shape]"}
  graph: ["Add(x, y)", "Sub(y, x)", "Mul(x, y)", "Div(x, y)", "Min(x, y)", "Max(y, x)"]
- test: a slice, a sum and a product are one launch
  devices: [cpu]
  draw: {H: 2..9, W: 4..300, step: [1, 2, 3]}
  given: {x: "float32[H, W]", b: "constant float32[H - 1, 1]"}
  graph: Mul(Add(Slice(x, [1, 1], [H, W], [0, 1], [1, step]), b), 0.5)
  launches: 1
