# For --opset, where no single node of the other opset can say what a node means. These rules also
# see nodes that have no newest form, and `version` is the operator's version in the source.

- function: along_last_axis
  parameters: [x, axis]
  let:
    place: positive_axis(axis, x.rank)
  result: "[x.rank - 1 if a == place else place if a == x.rank - 1 else a for a in range(x.rank)]"

# Before opset 13 these three span every axis from theirs on.
- function: spread_for_softmax
  parameters: [x, axis, version]
  result: Flatten(x, axis=axis) if version < 13 else Transpose(x, perm=along_last_axis(x, axis))

- function: gathered_from_softmax
  parameters: [y, x, axis, version]
  result: Reshape(y, Shape(x)) if version < 13 else Transpose(y, perm=along_last_axis(x, axis))

- rule: lower.opset.softmax
  why: Softmax changed its idea of an axis at opset 13.
  stage: opset
  match: Softmax(x, axis=a)
  replace: gathered_from_softmax(Softmax(spread_for_softmax(x, a, version), axis=-1), x, a, version)

- rule: lower.opset.log_softmax
  why: LogSoftmax changed its idea of an axis at opset 13.
  stage: opset
  match: LogSoftmax(x, axis=a)
  replace: >-
    gathered_from_softmax(LogSoftmax(spread_for_softmax(x, a, version), axis=-1), x, a, version)

- rule: lower.opset.hardmax
  why: Hardmax changed its idea of an axis at opset 13.
  stage: opset
  match: Hardmax(x, axis=a)
  replace: gathered_from_softmax(Hardmax(spread_for_softmax(x, a, version), axis=-1), x, a, version)

- function: aligned_at
  parameters: [b, a, axis]
  result: fold(Unsqueeze(b, range(b.rank, a.rank - positive_axis(axis, a.rank))))

- rule: lower.opset.broadcast
  why: Before opset 7 an attribute said at which axis the second operand's shape began.
  stage: opset
  match: >-
    Add(a, b, **old) | Sub(a, b, **old) | Mul(a, b, **old) | Div(a, b, **old) | Pow(a, b, **old)
  let:
    op: producer(result)
    wide: aligned_at(b, a, old.axis)
  where: version < 7 and old.axis != none
  cases:
    - {when: op == 'onnx.Add', replace: "Add(a, wide)"}
    - {when: op == 'onnx.Sub', replace: "Sub(a, wide)"}
    - {when: op == 'onnx.Mul', replace: "Mul(a, wide)"}
    - {when: op == 'onnx.Div', replace: "Div(a, wide)"}
    - {replace: "Pow(a, wide)"}

- rule: lower.opset.prelu
  why: Before opset 7 a slope of one axis ran along the channels.
  stage: opset
  match: PRelu(x, slope, **_)
  where: version < 7 and slope.rank == 1 and x.rank > 2
  replace: PRelu(x, aligned_at(slope, x, 1))

- rule: lower.opset.shape
  why: Before opset 15 Shape gives every size.
  stage: opset
  match: Shape(x, start=start, end=end)
  replace: Slice(Shape(x), [start], [default(end, largest_int)], [0])

- rule: lower.opset.cast_like
  why: Before opset 15 a Cast must name its type.
  stage: opset
  match: CastLike(x, like)
  replace: Cast(x, to=like.dtype)

- rule: lower.opset.greater_or_equal
  why: Before opset 12 a comparison is strict.
  stage: opset
  match: GreaterOrEqual(a, b)
  replace: Or(Greater(a, b), Equal(a, b))

- rule: lower.opset.less_or_equal
  why: Before opset 12 a comparison is strict.
  stage: opset
  match: LessOrEqual(a, b)
  replace: Or(Less(a, b), Equal(a, b))

- rule: lower.opset.trilu
  why: Before opset 14 a triangle is chosen by comparing rows with columns.
  stage: opset
  match: Trilu(x, k?, upper=upper)
  let:
    columns: positions_along(x, -1)
    diagonal: plus_any(Unsqueeze(positions_along(x, -2), [1]), k)
    is_cut: Less(columns, diagonal) if upper else Greater(columns, diagonal)
  replace: And(Not(is_cut), x) if x.dtype == bool else Where(is_cut, 0, x)

- function: raised_to
  parameters: [x, floor]
  result: x if floor == none else Where(Less(x, floor), floor, x)

- function: lowered_to
  parameters: [x, ceiling]
  result: x if ceiling == none else Where(Greater(x, ceiling), ceiling, x)

- rule: lower.opset.integer_bounds
  why: In old opsets Clip, Max, Min and Relu take only floats.
  stage: opset
  match: Clip(x, floor?, ceiling?) | Max(x, floor) | Min(x, ceiling) | Relu(x)
  where: is_integer(x)
  replace: lowered_to(raised_to(x, 0 if producer(result) == 'onnx.Relu' else floor), ceiling)

- rule: lower.opset.pow
  why: Before opset 12 an exponent has its base's type.
  stage: opset
  match: Pow(x, exponent)
  where: is_float(x) and (is_integer(exponent) or bits(exponent) < bits(x))
  replace: Pow(x, fold(Cast(exponent, to=x.dtype)))
