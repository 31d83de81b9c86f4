# Operators that move an image's elements between its channels and its plane.
defaults:
  category: movement
  semantic:
    precision_profile: {fp32: max_abs_error <= 0, fp16: max_abs_error <= 0}
  backend:
    cpu: {memory_layout: NCHW}
    gpu: {memory_layout: NHWC}
    npu: {memory_layout: NC1HWC0}
  fusion: low
---
operator:
  name: nn.ChannelShuffle
  inputs:
    - {name: x, min_ndim: 2}
  outputs:
    - {name: y, dtype: same_as_input, shape_inference: same_as_input}
  attributes:
    - {name: groups, type: int, required: true, validator: "value > 0 and x.shape[1] % value == 0"}
  semantic:
    formula: the channels, read as [groups, n], in the order [n, groups]
    reference:
      let:
        each: x.shape[1] // groups
      cases:
        # Toolchains know this spelling. With free sizes it would need shape arithmetic.
        - when: is_constant(x.shape[1:])
          result: >-
            Reshape(Transpose(Reshape(x, [0, groups, each] + x.shape[2:]),
                              perm=[0, 2, 1] + range(3, x.rank + 1)),
                    [0] + x.shape[1:])
        - result: Gather(x, [c % groups * each + c // groups for c in range(x.shape[1])], axis=1)
  cost: {flops: 0}
---
operator:
  name: nn.DepthToSpace
  inputs:
    - {name: x, symbolic_shape: [N, C, H, W]}
  outputs:
    - name: y
      dtype: same_as_input
      shape_inference: [N, C // block_size**2, H*block_size, W*block_size]
  attributes:
    - {name: block_size, type: int, required: true, validator: value > 0 and C % value**2 == 0}
    - {name: mode, type: enum, values: [DCR, CRD]}
  semantic:
    formula: >-
      channels spread over blocks of pixels, read as [row, column, channel] (DCR) or as
      [channel, row, column] (CRD)
    reference:
      cases:
        - when: mode == 'DCR' or opset() >= 11
          result: DepthToSpace(x, blocksize=block_size, mode=none if mode == 'DCR' else mode)
        - result: >-
            DepthToSpace(nn.ChannelShuffle(x, groups=C // block_size**2), blocksize=block_size)
  cost: {flops: 0}
---
operator:
  name: nn.SpaceToDepth
  inputs:
    - {name: x, symbolic_shape: [N, C, H, W]}
  outputs:
    - name: y
      dtype: same_as_input
      shape_inference: [N, C*block_size**2, H // block_size, W // block_size]
  attributes:
    - name: block_size
      type: int
      required: true
      validator: value > 0 and H % value == 0 and W % value == 0
    - {name: mode, type: enum, values: [DCR, CRD]}
  semantic:
    formula: the inverse of nn.DepthToSpace
    reference:
      let:
        area: block_size**2
        stacked: SpaceToDepth(x, blocksize=block_size)
      cases:
        - when: mode == 'DCR' or C == 1
          result: stacked
        - result: Gather(stacked, [c % area * C + c // area for c in range(C * area)], axis=1)
  cost: {flops: 0}
