- test: an Identity between nodes goes
  given: {x: "float32[N, 8]"}
  graph: Relu(Identity(Neg(x)))
  becomes: Relu(Neg(x))
  risk: exact
- test: an Identity stays where an output needs its name
  given: {x: "float32[N, 8]"}
  graph: Identity(x)
  becomes: unchanged
