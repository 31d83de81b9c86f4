# Two parts of one value along its last axis: as slices, or as a split.
- pattern: first_part
  parameters: [v]
  match: Slice(v, low_start, low_end, low_axis, low_step?) | Split(v, _?, axis=low_axis, **_)[0]

- pattern: second_part
  parameters: [v]
  match: >-
    Slice(v, high_start, high_end, high_axis, high_step?)
    | Split(v, _?, axis=high_axis, outputs=2, **_)[1]

# Whether a part holds half of the last axis, from `start` in steps of `stride`.
- function: is_half_of
  parameters: [part, x, axis, given_start, given_step, start, stride]
  let:
    first: default(scalar(given_start), start)
  result: >-
    axes_of(x, axis) == [x.rank - 1] and is_constant(x.shape[-1])
    and 2 * part.shape[-1] == x.shape[-1]
    and first in [start, start - x.shape[-1]] and default(scalar(given_step), 1) == stride

- rule: lift.rotary.rotate_half
  why: x*cos + rotate_half(x)*sin is a rotary embedding.
  stage: blocks
  risk: exact
  match: Add(Mul(x, cos), Mul(turned, sin))
  with:
    turned: Concat(Neg(high) | Mul(high, -1), low, axis=a)
    low: first_part(x)
    high: second_part(x)
  where:
    - is_float(x) and axes_of(x, a) == [x.rank - 1]
    - is_half_of(low, x, low_axis, low_start, low_step, 0, 1)
    - is_half_of(high, x, high_axis, high_start, high_step, x.shape[-1] // 2, 1)
    - {check: result.shape == x.shape, else: the tables may enlarge the result}
  replace: nn.RotaryEmbedding(x, cos, sin)

- function: is_stack_of_pairs
  parameters: [stack, axis, x]
  result: stack.shape == x.shape[:-1] + [x.shape[-1] // 2, 2] and axes_of(stack, axis) == [x.rank]

- rule: lift.rotary.every_two
  why: x*cos + rotate_every_two(x)*sin is a rotary embedding of neighbours.
  stage: blocks
  risk: exact
  match: Add(Mul(x, cos), Mul(turned, sin))
  with:
    turned: new_shape_of(stack)
    stack: Concat(new_shape_of(Neg(high) | Mul(high, -1)), new_shape_of(low), axis=a)
    low: first_part(x)
    high: second_part(x)
  where:
    - is_float(x) and turned.shape == x.shape and is_stack_of_pairs(stack, a, x)
    - is_half_of(low, x, low_axis, low_start, low_step, 0, 2)
    - is_half_of(high, x, high_axis, high_start, high_step, 1, 2)
    - {check: result.shape == x.shape, else: the tables may enlarge the result}
  replace: nn.RotaryEmbedding(x, cos, sin, interleaved=true)

- rule: lift.rotary.pairs
  why: Two halves that are turned as pairs and joined again are a rotary embedding.
  stage: blocks
  match: >-
    Concat(Sub(Mul(low, cos), Mul(high, sin)), Add(Mul(high, cos), Mul(low, sin)), axis=a)
  with:
    low: first_part(x)
    high: second_part(x)
  where:
    - is_float(x) and axes_of(x, a) == [x.rank - 1] and result.shape == x.shape
    - is_half_of(low, x, low_axis, low_start, low_step, 0, 1)
    - is_half_of(high, x, high_axis, high_start, high_step, x.shape[-1] // 2, 1)
  replace: nn.RotaryEmbedding(x, cos, sin, tables='per_pair')

- rule: lift.rotary.onnx
  why: ONNX's own RotaryEmbedding.
  match: >-
    RotaryEmbedding(x, cos, sin, positions?, interleaved=interleaved, num_heads=_,
                    rotary_embedding_dim=width)
  where: x.rank == 4 and width in [0, x.shape[-1]] and 2 * cos.shape[-1] == x.shape[-1]
  replace: >-
    nn.RotaryEmbedding(x, cos, sin, positions, interleaved=interleaved or none, tables='per_token')
