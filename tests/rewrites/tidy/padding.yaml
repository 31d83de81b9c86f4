- test: zeros join a Conv's own padding
  given: &picture {x: "float32[N, 2, 5, 6]", w: "constant float32[3, 2, 3, 3]"}
  graph: Conv(Pad(x, [0, 0, 1, 2, 0, 0, 0, 1]), w, pads=[1, 0, 0, 1])
  becomes: Conv(x, w, pads=[2, 2, 0, 2])
  risk: exact
- test: a Pad may name its axes
  given: *picture
  graph: Conv(Pad(x, [1, 2, 3, 0], 0, [-1, 2]), w, auto_pad='VALID')
  becomes: Conv(x, w, pads=[2, 1, 0, 3])
- test: cropping, another value, another mode and automatic padding stay
  given: *picture
  graph: >-
    [Conv(Pad(x, [0, 0, -1, 0, 0, 0, 0, 0]), w, pads=[1, 0, 0, 0]),
     Conv(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], 1), w),
     Conv(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], mode='edge'), w),
     Conv(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1]), w, auto_pad='SAME_UPPER'),
     Conv(Pad(x, [1, 0, 0, 0, 0, 0, 0, 0]), w)]
  becomes: unchanged
- test: zeros before an average count in it
  given: *picture
  graph: AveragePool(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[3, 3])
  becomes: AveragePool(x, kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1)
- test: padding that counts does not join padding that does not
  given: *picture
  graph: AveragePool(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[3, 3], pads=[1, 1, 1, 1])
  becomes: unchanged
- test: neither zeros nor minus infinity win the maximum after a Relu
  given: *picture
  graph: >-
    [MaxPool(Pad(Relu(x), [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[3, 3]),
     MaxPool(Pad(Relu(x), [0, 0, 0, 0, 0, 0, 1, 1], -inf), kernel_shape=[2, 2])]
  lacks: [onnx.Pad]
- test: minus infinity stays where it may fill a whole window
  given: *picture
  graph: MaxPool(Pad(x, [0, 0, 0, 0, 0, 0, 1, 1], -inf), kernel_shape=[2, 2])
  becomes: unchanged
- test: zeros may win the maximum, and a window may hold nothing else
  given: *picture
  graph: >-
    [MaxPool(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[3, 3]),
     MaxPool(Pad(Relu(x), [0, 0, 2, 2, 0, 0, 2, 2]), kernel_shape=[2, 2])]
  becomes: unchanged
- test: a Pad follows a new axis to its convolution
  given: {x: "float32[N, 2, 6]", w: "constant float32[3, 2, 1, 3]"}
  graph: Conv(Unsqueeze(Pad(x, [0, 0, 2, 0, 0, 1]), [-2]), w)
  becomes: Conv(Unsqueeze(x, [-2]), w, pads=[0, 2, 0, 1])
- test: a reflection stays before a new axis
  given: {x: "float32[N, 2, 6]"}
  graph: Unsqueeze(Pad(x, [0, 0, 2, 0, 0, 1], mode='reflect'), [2])
  becomes: unchanged
