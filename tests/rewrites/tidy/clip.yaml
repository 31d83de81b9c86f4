- test: two Clips are one
  given: &x {x: "float32[N, 8]"}
  graph: Clip(Clip(x, -1, 2), 0, 3)
  becomes: Clip(x, 0, 2)
- test: ranges that do not overlap leave the second one's nearer end
  given: *x
  graph: "[Clip(Clip(x, -2, -1), 1, 2), Clip(Clip(x, 3, 4), 1, 2)]"
  becomes: "[Clip(x, 1, 1), Clip(x, 2, 2)]"
- test: a bound that is known only at run time stays
  given: {x: "float32[N, 8]", high: "float32[]"}
  graph: "[Clip(Clip(x, 0, high), 1, 2), Relu(Clip(x, -1, high)), Min(Max(x, 0), high)]"
  becomes: unchanged
- test: a Relu on either side of a Clip
  given: *x
  graph: "[Clip(Relu(x), -1, 6), Relu(Clip(x, -3, -1)), Relu(Clip(x, 1, 2))]"
  becomes: "[Clip(x, 0, 6), Clip(x, 0, 0), Clip(x, 1, 2)]"
- test: a second Relu goes
  given: *x
  graph: Relu(Relu(x))
  becomes: Relu(x)
  risk: exact
- test: Max and Min are a Clip
  given: *x
  graph: "[Min(Max(x, -1), 1), Max(Min(x, 2), -1), Min(Relu(x), 6)]"
  becomes: "[Clip(x, -1, 1), Clip(x, -1, 2), Clip(x, 0, 6)]"
- test: bounds that cross are no Clip
  given: *x
  graph: Max(Min(x, -1), 1)
  becomes: unchanged
- test: the tighter of two bounds on one side stays
  given: *x
  graph: "[Min(Min(x, 1), 2), Max(3, Max(x, 1))]"
  becomes: "[Min(x, 1), Max(x, 3)]"
- test: bounds along different axes are not joined into a table
  given: {x: "float32[2, 2]"}
  graph: Min(Min(x, [1, 2]), [[3], [0]])
  becomes: unchanged
- test: float64 bounds stay apart where runtimes have no Clip for them
  given: {x: "float64[N]"}
  opset: 11
  graph: Min(Max(x, 0.1), 2)
  becomes: unchanged
