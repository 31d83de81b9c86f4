# A Transpose between Reshapes moves elements by a map of axes. This is that map in its simplest
# form, [sizes, order]: axes of size 1 are dropped, and those that move together are merged. Two
# spellings of one movement have the same form.
- function: map_of_axes
  parameters: [shape, perm]
  let:
    moved: "[axis for axis in perm if not proven(shape[axis] == 1)]"
    sizes: "[shape[axis] for axis in sorted(moved)]"
    order: "[index(sorted(moved), axis) for axis in moved]"
    starts: "[order[i] for i in range(len(order)) if i == 0 or order[i] != order[i - 1] + 1]"
    bounds: sorted(starts) + [len(order)]
  result: >-
    [[product(sizes[bounds[i]:bounds[i + 1]]) for i in range(len(starts))],
     [index(bounds, start) for start in starts]]

- rule: lift.channel_shuffle.reshaped
  why: Channels that are split into groups, transposed and joined again are shuffled.
  risk: exact
  match: new_shape_of(Transpose(split, perm=perm))
  with:
    split: new_shape_of(x)
  let:
    channels: x.shape[1]
    groups: >-
      [g for g in split.shape
       if is_constant(g) and g > 1 and g < channels and channels % g == 0
       and proven(map_of_axes(split.shape, perm)
                  == map_of_axes([x.shape[0], g, channels // g, product(x.shape[2:])],
                                 [0, 2, 1, 3]))]
  where: x.rank >= 3 and result.shape == x.shape and is_constant(channels) and len(groups) > 0
  replace: nn.ChannelShuffle(x, groups=groups[0])
  reason: "{channels} channels are shuffled across {groups[0]} groups."

- rule: lift.depth_to_space.reshaped
  why: Channels that are spread over blocks of pixels.
  risk: exact
  match: new_shape_of(Transpose(split, perm=perm))
  with:
    split: new_shape_of(x)
  let:
    n: x.shape[0]
    c: result.shape[1]
    h: x.shape[2]
    w: x.shape[3]
    b: round(sqrt(x.shape[1] / c))
    found: map_of_axes(split.shape, perm)
  where:
    - is_float(x) and x.rank == 4 and result.rank == 4 and is_constant([c, x.shape[1]]) and c > 0
    - b > 1 and x.shape[1] == c * b * b and result.shape == [n, c, h * b, w * b]
  cases:
    - when: found == map_of_axes([n, b, b, c, h, w], [0, 3, 4, 1, 5, 2])
      replace: nn.DepthToSpace(x, block_size=b, mode='DCR')
    - when: found == map_of_axes([n, c, b, b, h, w], [0, 1, 4, 2, 5, 3])
      replace: nn.DepthToSpace(x, block_size=b, mode='CRD')

- rule: lift.depth_to_space.onnx
  why: ONNX's own DepthToSpace.
  risk: exact
  match: DepthToSpace(x, blocksize=b, mode=mode)
  replace: nn.DepthToSpace(x, block_size=b, mode=mode)

- rule: lift.space_to_depth.reshaped
  why: Blocks of pixels that are stacked as channels.
  risk: exact
  match: new_shape_of(Transpose(split, perm=perm))
  with:
    split: new_shape_of(x)
  let:
    n: x.shape[0]
    c: x.shape[1]
    h: result.shape[2]
    w: result.shape[3]
    b: round(sqrt(result.shape[1] / c))
    found: map_of_axes(split.shape, perm)
  where:
    - is_float(x) and x.rank == 4 and result.rank == 4
    - is_constant([c, result.shape[1]]) and c > 0
    - b > 1 and result.shape[:2] == [n, c * b * b]
    - x.shape[2:] == [h * b, w * b] or [h, w] == [x.shape[2] // b, x.shape[3] // b]
  cases:
    - when: found == map_of_axes([n, c, h, b, w, b], [0, 3, 5, 1, 2, 4])
      replace: nn.SpaceToDepth(x, block_size=b, mode='DCR')
    - when: found == map_of_axes([n, c, h, b, w, b], [0, 1, 3, 5, 2, 4])
      replace: nn.SpaceToDepth(x, block_size=b, mode='CRD')

- rule: lift.space_to_depth.onnx
  why: ONNX's own SpaceToDepth.
  risk: exact
  match: SpaceToDepth(x, blocksize=b)
  replace: nn.SpaceToDepth(x, block_size=b, mode='DCR')
