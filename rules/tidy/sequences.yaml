- rule: tidy.sequence.rejoin
  why: Stacking a tensor's rows gives the tensor back.
  risk: exact
  match: ConcatFromSequence(SplitToSequence(x, axis=axis, keepdims=0), axis=axis, new_axis=1)
  replace: x

- rule: tidy.sequence.length
  why: A tensor's rows are as many as its size on that axis.
  risk: exact
  match: SequenceLength(SplitToSequence(x, axis=axis, keepdims=_))
  replace: Gather(Shape(x), constant(axis, int64))
