- test: the Laplacian of four neighbours
  given: &grey {x: "float32[N, 1, 6, 6]"}
  graph: Conv(x, [[[[0, -1, 0], [-1, 4, -1], [0, -1, 0]]]], pads=[1, 1, 1, 1])
  becomes: filter.Laplacian(x)
- test: OpenCV's sign, behind a reflected border
  given: *grey
  graph: >-
    Conv(Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], mode='reflect'), [[[[0, 1, 0], [1, -4, 1], [0, 1, 0]]]])
  becomes: filter.Laplacian(x, border_mode='reflect', scale=-1)
- test: a sharpening kernel is no Laplacian
  given: *grey
  graph: Conv(x, [[[[0, -1, 0], [-1, 5, -1], [0, -1, 0]]]], pads=[1, 1, 1, 1])
  becomes: unchanged
- test: a stride makes no filter
  given: *grey
  graph: Conv(x, [[[[0, -1, 0], [-1, 4, -1], [0, -1, 0]]]], pads=[1, 1, 1, 1], strides=[2, 2])
  becomes: unchanged
- test: Sobel downward, without a border
  given: *grey
  graph: Conv(x, [[[[-1, -2, -1], [0, 0, 0], [1, 2, 1]]]])
  becomes: filter.Sobel(x, direction='y', border_mode='valid')
- test: Prewitt's is not Sobel's
  given: *grey
  graph: Conv(x, [[[[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]]]])
  becomes: unchanged
- test: a binomial blur of each channel
  given: &colour {x: "float32[N, 3, 6, 6]"}
  let: {bell: "[[[a * b / 16 for a in [1, 2, 1]] for b in [1, 2, 1]]]"}
  graph: Conv(x, [bell] * 3, group=3, auto_pad='SAME_UPPER')
  becomes: filter.GaussianBlur(x, border_mode='constant')
- test: a blur with a sigma
  given: *grey
  let: {row: "[exp(-i * i / 4.5) for i in range(-2, 3)]"}
  graph: Conv(x, [[[[a * b / sum(row)**2 for a in row] for b in row]]], pads=[2, 2, 2, 2])
  becomes: filter.GaussianBlur(x, kernel_size=5, sigma=1.5, border_mode='constant')
- test: a box is no bell
  given: *grey
  graph: Conv(x, [[[[1 / 9] * 3] * 3]], pads=[1, 1, 1, 1])
  becomes: unchanged
- test: grey by a convolution
  given: *colour
  graph: Conv(x, [[[[0.299]], [[0.587]], [[0.114]]]])
  becomes: color.RGB2Gray(x)
- test: grey by a sum, with TensorFlow's rounded red
  given: *colour
  graph: ReduceSum(Mul(x, [[[0.2989]], [[0.587]], [[0.114]]]), [1])
  becomes: color.RGB2Gray(x)
  risk: high
- test: blue first is not RGB
  given: *colour
  graph: Conv(x, [[[[0.114]], [[0.587]], [[0.299]]]])
  becomes: unchanged
- test: a float64 scale that an attribute would round stays in the weights
  given: {x: "float64[N, 1, 6, 6]"}
  graph: Conv(x, [[[[0, -0.1, 0], [-0.1, 0.4, -0.1], [0, -0.1, 0]]]])
  becomes: unchanged
