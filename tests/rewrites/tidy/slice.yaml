- test: a Slice of everything goes
  given: {x: "float32[N, 8]"}
  graph: Relu(Slice(x, [0, -8], [largest_int, 8]))
  becomes: Relu(x)
  risk: exact
- test: a Slice that reverses stays
  given: {x: "float32[N, 8]"}
  graph: Slice(x, [-1], [-9], [1], [-1])
  becomes: unchanged
- test: a Slice of the first rows of a dynamic axis stays
  given: {x: "float32[N, 8]"}
  graph: Slice(x, [0], [100], [0])
  becomes: unchanged
- test: Slices of different axes make one
  given: {x: "float32[N, 8]"}
  graph: Slice(Slice(x, [-1], [-9], [-1], [-2]), [-2], [-1], [0])
  becomes: Slice(x, [-2, -1], [-1, -9], [0, 1], [1, -2])
- test: Slices of one axis compose their offsets and steps
  given: {x: "float32[N, 20]"}
  graph: Slice(Slice(x, [1], [-2], [1], [2]), [2], [-1], [1], [3])
  becomes: Slice(x, [5], [17], [1], [6])
- test: Slices from the front of a dynamic axis make one
  given: {x: "float32[N, 2]"}
  graph: Slice(Slice(x, [0], [5], [0]), [0], [2], [0])
  becomes: Slice(x, [0], [2], [0])
- test: Slices from both ends of a dynamic axis stay
  given: {x: "float32[N, 2]"}
  graph: Slice(Slice(x, [-3], [largest_int], [0]), [1], [largest_int], [0])
  becomes: unchanged
- test: an end at the size need not be computed
  given: {x: "float32[N, 2]"}
  graph: Slice(x, [1], Shape(x, end=1), [0])
  becomes: Slice(x, [1], [largest_int], [0])
- test: an end at another size stays computed
  given: {x: "float32[N, M]"}
  graph: Slice(x, [1], Shape(x, start=1), [0])
  becomes: unchanged
- test: a Slice takes back a part of a Concat
  given: {x: "float32[N, 2]", y: "float32[N, 3]"}
  graph: Relu(Slice(Concat(x, y, axis=1), [-3], [99], [-1]))
  becomes: Relu(y)
- test: a Slice across two parts stays
  given: {x: "float32[N, 2]", y: "float32[N, 3]"}
  graph: Slice(Concat(x, y, axis=1), [1], [4], [1])
  becomes: unchanged
- test: a Split into one part goes
  given: {x: "float32[N, 2]"}
  graph: Relu(Split(x, [2], axis=1, outputs=1)[0])
  becomes: Relu(x)
- test: a Split into two parts stays
  given: {x: "float32[N, 2]"}
  graph: Split(x, [1, 1], axis=1, outputs=2)
  becomes: unchanged
- test: a Gather of every element in turn goes
  given: {x: "float32[N, 3]"}
  graph: Relu(Gather(x, [0, 1, 2], axis=1))
  becomes: Relu(x)
- test: a Gather in another order stays
  given: {x: "float32[N, 3]"}
  graph: Gather(x, [0, 2, 1], axis=1)
  becomes: unchanged
- test: a Pad of nothing goes
  given: {x: "float32[N, 3]"}
  graph: Relu(Pad(x, [0, 0, 0, 0], mode='edge'))
  becomes: Relu(x)
- test: a Pad that shifts stays
  given: {x: "float32[N, 3]"}
  graph: Pad(x, [0, 1, 0, -1])
  becomes: unchanged
- test: Slices that share out an axis are a Split
  given: {x: "float32[N, 8]"}
  graph: "[Slice(x, [-5], [largest_int], [-1]), Slice(x, [0], [3], [1])]"
  becomes: "[Split(x, [3, 5], axis=1)[1], Split(x, [3, 5], axis=1)[0]]"
  risk: exact
- test: Slices that overlap are no Split
  given: {x: "float32[N, 8]"}
  graph: "[Slice(x, [0], [5], [1]), Slice(x, [4], [7], [1])]"
  becomes: unchanged
- test: Slices that take turns are no Split
  given: {x: "float32[N, 2]"}
  graph: "[Slice(x, [0], [2], [1], [2]), Slice(x, [1], [2], [1], [2])]"
  becomes: unchanged
- test: Gathers that share out an axis are a Split
  given: {x: "float32[N, 3]"}
  graph: "[Gather(x, [0], axis=1), Gather(x, [1, 2], axis=1)]"
  becomes: "[Split(x, [1, 2], axis=1)[0], Split(x, [1, 2], axis=1)[1]]"
- test: a Gather that runs backward is no part of a Split
  given: {x: "float32[N, 3]"}
  graph: "[Gather(x, [0], axis=1), Gather(x, [1, 0], axis=1)]"
  becomes: unchanged
- test: two Pads of zeros make one
  given: {x: "float32[N, 3]"}
  graph: Pad(Pad(x, [0, 1, 0, 2]), [1, 1, 0, 0])
  becomes: Pad(x, [1, 2, 0, 2])
- test: Pads of different values stay
  given: {x: "float32[N, 3]"}
  graph: Pad(Pad(x, [0, 1, 0, 2], 1.0), [1, 1, 0, 0])
  becomes: unchanged
- test: Pads of the two zeros stay
  given: {x: "float32[N, 3]"}
  graph: Pad(Pad(x, [0, 1, 0, 2], -0.0), [1, 1, 0, 0], 0.0)
  becomes: unchanged
- test: a Pad does not bring back what was cropped
  given: {x: "float32[N, 3]"}
  graph: Pad(Pad(x, [0, -1, 0, 0]), [0, 1, 0, 0])
  becomes: unchanged
- test: two Gathers along one axis make one
  given: {x: "float32[N, 4]"}
  graph: Gather(Gather(x, [3, 0, 2], axis=1), [-1, 0], axis=-1)
  becomes: Gather(x, [2, 3], axis=-1)
- test: Gathers along different axes stay
  given: {x: "float32[3, 4]"}
  graph: Gather(Gather(x, [3, 0, 2], axis=1), [2, 0])
  becomes: unchanged
- test: a squeezed Slice of one element is a Gather
  given: {x: "float32[N, 4]"}
  graph: Squeeze(Slice(x, [-1], [99], [1]), [1])
  becomes: Gather(x, 3, axis=1)
- test: a Slice of one element that loses another axis is no Gather
  given: {x: "float32[1, 3, 4]"}
  graph: Squeeze(Slice(x, [1], [2], [2]), [0])
  becomes: unchanged
- test: the parts of a sequence of cuts are a Split
  given: {x: "float32[N, 5]"}
  let: {parts: "SplitToSequence(x, constant(3, int64), axis=1)"}
  graph: "[SequenceAt(parts, constant(0, int64)), SequenceAt(parts, constant(1, int64))]"
  becomes: "[Split(x, [3, 2], axis=1)[0], Split(x, [3, 2], axis=1)[1]]"
- test: the last of listed parts is a Slice
  given: {x: "float32[N, 5]"}
  graph: SequenceAt(SplitToSequence(x, [1, 4], axis=1), constant(-1, int64))
  becomes: Slice(x, [1], [5], [1])
- test: the last of an unknown number of parts stays
  given: {x: "float32[N, 5]"}
  graph: SequenceAt(SplitToSequence(x, constant(2, int64)), constant(-1, int64))
  becomes: unchanged
- test: overwriting every row in turn gives the updates
  given: {x: "float32[2, N]", y: "float32[2, N]"}
  graph: Relu(ScatterND(x, [[0], [1]], y))
  becomes: Relu(y)
- test: overwriting rows in another order stays
  given: {x: "float32[2, N]", y: "float32[2, N]"}
  graph: ScatterND(x, [[1], [0]], y)
  becomes: unchanged
- test: channels that are dealt out and picked are a slice with a step
  given: {x: "float32[2, 6, 4, 5]"}
  let:
    dealt: Reshape(Transpose(Reshape(x, [6, 2, 20]), perm=[1, 0, 2]), [2, -1, 3, 4, 5])
  graph: Gather(dealt, 1)
  becomes: Slice(x, [1], _, [1], [2])
- test: rows that are dealt out are no slice of the channels
  given: {x: "float32[2, 6, 4, 5]"}
  let:
    dealt: Reshape(Transpose(Reshape(x, [12, 2, 10]), perm=[1, 0, 2]), [2, -1, 3, 4, 5])
  graph: Gather(dealt, 1)
  lacks: onnx.Slice
