- test: stacking a tensor's rows gives the tensor
  given: &rows {x: "float32[3, 4]"}
  graph: Neg(ConcatFromSequence(SplitToSequence(x, keepdims=0), axis=0, new_axis=1))
  becomes: Neg(x)
  risk: exact
- test: stacking on another axis is no round trip
  given: *rows
  graph: ConcatFromSequence(SplitToSequence(x, keepdims=0), axis=1, new_axis=1)
  becomes: unchanged
- test: an item of a tensor's columns is a column
  given: *rows
  graph: SequenceAt(SplitToSequence(x, axis=1, keepdims=0), constant(-1, int64))
  becomes: Gather(x, -1, axis=1)
- test: items that keep their axis stay in a sequence
  given: *rows
  graph: SequenceAt(SplitToSequence(x), constant(1, int64))
  becomes: unchanged
- test: a tensor's rows are as many as its size
  given: {x: "float32[N, 4]"}
  graph: SequenceLength(SplitToSequence(x))
  becomes: Gather(Shape(x), 0)
- test: parts of two rows are fewer
  given: {x: "float32[N, 4]"}
  graph: SequenceLength(SplitToSequence(x, constant(2, int64)))
  becomes: unchanged
