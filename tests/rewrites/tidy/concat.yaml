- test: a Concat of one part goes
  given: {x: "float32[N, 8]"}
  graph: Relu(Concat(x, axis=0))
  becomes: Relu(x)
  risk: exact
- test: Concats along one axis make one, without the empty part
  given: {x: "float32[N, 2]", y: "float32[N, 3]", z: "float32[N, 0]"}
  graph: Concat(y, Concat(x, y, axis=-1), z, axis=1)
  becomes: Concat(y, x, y, axis=1)
- test: Concats along different axes stay
  given: {x: "float32[2, 2]", y: "float32[4, 3]"}
  graph: Concat(y, Concat(x, x, axis=0), axis=1)
  becomes: unchanged
- test: a Concat undoes a Split
  given: {x: "float32[N, 5]"}
  let: {parts: "Split(x, [2, 3], axis=1, outputs=2)"}
  graph: Relu(Concat(parts[0], parts[1], axis=1))
  becomes: Relu(x)
- test: a Concat that swaps the parts of a Split stays
  given: {x: "float32[N, 5]"}
  let: {parts: "Split(x, [2, 3], axis=1, outputs=2)"}
  graph: Concat(parts[1], parts[0], axis=1)
  becomes: unchanged
