- test: a channel shuffle
  given: &x {x: "float32[N, 12, 2, 4]"}
  graph: Reshape(Transpose(Reshape(x, [0, 3, 4, 2, 4]), perm=[0, 2, 1, 3, 4]), [0, 12, 2, 4])
  becomes: nn.ChannelShuffle(x, groups=3)
  risk: exact
- test: a channel shuffle of a flattened plane of free size
  given: {x: "float32[N, 12, H, W]"}
  graph: Reshape(Transpose(Reshape(x, [0, 3, 4, -1]), perm=[0, 2, 1, 3]), Shape(x))
  becomes: nn.ChannelShuffle(x, groups=3)
- test: a shuffle that takes in the rows
  given: *x
  graph: Reshape(Transpose(Reshape(x, [0, 3, 8, 4]), perm=[0, 2, 1, 3]), [0, 12, 2, 4])
  lacks: nn.ChannelShuffle
- test: PyTorch's pixel shuffle, at an opset without its mode
  given: *x
  opset: 9
  graph: Reshape(Transpose(Reshape(x, [0, 3, 2, 2, 2, 4]), perm=[0, 1, 4, 2, 5, 3]), [0, 3, 4, 8])
  becomes: nn.DepthToSpace(x, block_size=2, mode='CRD')
- test: TensorFlow's depth to space
  given: *x
  graph: Reshape(Transpose(Reshape(x, [0, 2, 2, 3, 2, 4]), perm=[0, 3, 4, 1, 5, 2]), [0, 3, 4, 8])
  becomes: nn.DepthToSpace(x, block_size=2)
- test: blocks whose rows and columns are swapped
  given: *x
  graph: Reshape(Transpose(Reshape(x, [0, 3, 2, 2, 2, 4]), perm=[0, 1, 4, 3, 5, 2]), [0, 3, 4, 8])
  lacks: nn.DepthToSpace
- test: PyTorch's pixel unshuffle
  given: *x
  graph: Reshape(Transpose(Reshape(x, [0, 12, 1, 2, 2, 2]), perm=[0, 1, 3, 5, 2, 4]), [0, 48, 1, 2])
  becomes: nn.SpaceToDepth(x, block_size=2, mode='CRD')
- test: quadrants are no blocks
  given: {x: "float32[N, 3, 4, 4]"}
  graph: Reshape(Transpose(Reshape(x, [0, 3, 2, 2, 2, 2]), perm=[0, 2, 4, 1, 3, 5]), [0, 12, 2, 2])
  lacks: nn.SpaceToDepth
- test: ONNX's own two
  given: *x
  graph: SpaceToDepth(Neg(DepthToSpace(x, blocksize=2, mode='CRD')), blocksize=2)
  becomes: nn.SpaceToDepth(Neg(nn.DepthToSpace(x, block_size=2, mode='CRD')), block_size=2)
