# Operators that TFLite inherits from TensorFlow, as functions for the rules of both.

- function: has_bit
  parameters: [mask, at]
  result: mask // 2 ** at % 2 == 1

- function: floor_mod
  parameters: [a, b]
  let:
    rest: Mod(a, b, fmod=1)
    has_wrong_sign: And(Not(Equal(rest, 0)), Xor(Less(rest, 0), Less(b, 0)))
  result: Where(has_wrong_sign, Add(rest, b), rest) if is_float(a) else Mod(a, b)

- function: floor_divide
  parameters: [a, b]
  result: Floor(Div(a, b)) if is_float(a) else Div(Sub(a, Mod(a, b)), b)

- function: arc_tangent_2
  parameters: [y, x]
  let:
    # The reciprocal keeps the sign of a zero.
    half_turn: Where(Or(Less(y, 0), Less(Reciprocal(y), 0)), constant(-pi, y), constant(pi, y))
    angle: Atan(Where(Equal(y, 0), y, Div(y, x)))
  result: Where(Or(Less(x, 0), Less(Reciprocal(x), 0)), Add(angle, half_turn), angle)

# ONNX Runtime has no Where for truth values or for most small integers.
- function: select
  parameters: [test, a, b]
  cases:
    - when: a.dtype == bool
      result: Or(And(test, a), And(Not(test), b))
    - when: a.dtype in [int8, int16, uint16]
      result: Cast(Where(test, Cast(a, to=int32), Cast(b, to=int32)), to=a.dtype)
    - result: Where(test, a, b)

# In the first Select, a vector of tests runs along the first axis.
- function: select_rows
  parameters: [test, a, b]
  cases:
    - when: test.rank == 1 and a.rank > 1
      result: select(Unsqueeze(test, range(1, a.rank)), a, b)
    - when: is_known([test.rank, a.rank])
      result: select(test, a, b)

# The axes of a reduction, which TensorFlow may list twice. Pass `reduces_nothing` along with them.
- function: reduced_axes
  parameters: [x, axes]
  let:
    listed: positive_axis(list(axes), x.rank) if is_known(x.rank) else list(axes)
  cases:
    - when: is_constant(list(axes))
      result: "[listed[i] for i in range(len(listed)) if listed[i] not in listed[:i]]"
    - result: as_vector(as_int64(axes))

- function: reduces_nothing
  parameters: [axes]
  result: none if proven(axes.size > 0) else 1

# Each entry of a strided slice is a range, an index, a new axis or the ellipsis. Those after the
# ellipsis count their axes from the back, so the rank need not be known.
- function: strided_slice
  parameters:
    [x, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_mask]
  let:
    entries: range(strides.shape[0])
    ellipsis: "[*[i for i in entries if has_bit(ellipsis_mask, i)], len(entries)][0]"
    added: "[i for i in entries if i != ellipsis and has_bit(new_axis_mask, i)]"
    read: "[i for i in entries if i != ellipsis and i not in added]"
    dropped: "[i for i in read if has_bit(shrink_mask, i)]"
    written: "[i for i in entries if i != ellipsis and i not in dropped]"
    cut: >-
      [i for i in read if i in dropped or strides[i] != 1 or not has_bit(end_mask, i)
       or not (has_bit(begin_mask, i) or proven(begin[i] == 0))]
    starts: >-
      [item_of(begin, i) if i in dropped or not has_bit(begin_mask, i)
       else 0 if strides[i] > 0 else -1 for i in cut]
    given_ends: >-
      [item_of(end, i) if not has_bit(end_mask, i)
       else largest_int if strides[i] > 0 else -largest_int for i in cut]
    ends: >-
      [index_after(starts[k]) if cut[k] in dropped else given_ends[k] if strides[cut[k]] > 0
       else backward_end(x, axis_of_entry(cut[k], read, ellipsis), starts[k], given_ends[k])
       for k in range(len(cut))]
    sliced: >-
      Slice(x, starts, ends, [axis_of_entry(i, read, ellipsis) for i in cut],
            [1 if i in dropped else strides[i] for i in cut]) if cut else x
    squeezed: >-
      Squeeze(sliced, [axis_of_entry(i, read, ellipsis) for i in dropped]) if dropped else sliced
  cases:
    - when: not is_constant(list(strides))
      result: refuse("its strides are computed at run time")
    - when: added
      result: Unsqueeze(squeezed, [axis_of_entry(i, written, ellipsis) for i in added])
    - result: squeezed if cut else Identity(x)

- function: axis_of_entry
  parameters: [entry, entries, ellipsis]
  result: index(entries, entry) - (0 if entry < ellipsis else len(entries))

# A backward range that starts before the first element is empty. Slice would take that element,
# unless the range ends there too.
- function: backward_end
  parameters: [x, axis, start, end]
  let:
    from_front: size_plus(start, size_of(x, axis))
  cases:
    - when: is_constant(start) and start >= -1
      result: end
    - when: is_constant(from_front)
      result: 0 if scalar(from_front) < 0 else end
    - result: Where(Less(from_front, 0), 0, end)

- function: index_after
  parameters: [at]
  cases:
    - when: is_constant(at)
      result: largest_int if at == -1 else at + 1
    - result: Where(Equal(at, -1), largest_int, Add(at, 1))

# A size of -1 takes the rest of its axis.
- function: slice_by_size
  parameters: [x, begin, size]
  let:
    starts: as_int64(begin)
    sizes: as_int64(size)
  cases:
    - when: is_constant(list(size))
      result: >-
        Slice(x, starts, [largest_int if size[i] == -1 else size_plus(item_of(starts, i), size[i])
                          for i in range(len(size))])
    - result: Slice(x, starts, Where(Equal(sizes, -1), largest_int, Add(starts, sizes)))

# From a row of [before, after] for each axis to ONNX's order.
- function: pads_of_pairs
  parameters: [pairs]
  result: fold(Reshape(Transpose(as_int64(pairs), perm=[1, 0]), [-1]))

# Unlike "reflect", a symmetric pad repeats the edge. This pads the axes from `axis` on.
- function: symmetric_pad
  parameters: [x, pairs, axis]
  let:
    before: pairs[2 * axis]
    after: pairs[2 * axis + 1]
    head: "[Slice(x, [before - 1], [-largest_int], [axis], [-1])] if before > 0 else []"
    tail: "[Slice(x, [-1], [-1 - after], [axis], [-1])] if after > 0 else []"
  cases:
    - when: not is_constant(list(pairs))
      result: refuse("its pads are computed at run time")
    - when: 2 * axis == len(pairs)
      result: x
    - result: >-
        symmetric_pad(Concat(*head, x, *tail, axis=axis) if before + after > 0 else x,
                      pairs, axis + 1)

- function: reverse_axes
  parameters: [x, axes]
  let:
    count: axes.size
  result: >-
    Slice(x, [-1] * count, [-largest_int] * count, as_vector(as_int64(axes)), [-1] * count)

- function: gather_in_batches
  parameters: [x, indices, given_axis, given_batch_dims]
  let:
    batch: given_batch_dims + (indices.rank if given_batch_dims < 0 else 0)
    axis: positive_axis(given_axis, x.rank)
    picked: indices.rank - batch
    moved: Transpose(x, perm=[*range(batch), axis, *range(batch, axis), *range(axis + 1, x.rank)])
    gathered: >-
      GatherND(x if axis == batch else moved, Unsqueeze(as_int64(indices), [-1]), batch_dims=batch)
  cases:
    - when: given_batch_dims == 0
      result: >-
        Gather(x, indices if indices.dtype in [int32, int64] else as_int64(indices),
               axis=given_axis)
    - when: axis == batch
      result: gathered
    - result: >-
        Transpose(gathered, perm=[*range(batch), *range(batch + picked, axis + picked),
                                  *range(batch, batch + picked),
                                  *range(axis + picked, gathered.rank)])

# ONNX's OneHot counts a negative index from the end, where this leaves its row off.
- function: one_hot
  parameters: [indices, depth, hot, cold, axis]
  let:
    classes: Range(0, as_scalar(as_int64(depth)), 1)
    placed: classes if axis == -1 else Reshape(classes, [-1] + [1] * (indices.rank - axis))
  result: select(Equal(Unsqueeze(as_int64(indices), [axis]), placed), hot, cold)

- function: zeros_of_shape
  parameters: [shape, type]
  result: ConstantOfShape(shape, value=constant([0], type))

# Rows with a negative segment go to a spare row at the end, which is then cut off.
- function: segment_sum
  parameters: [x, segments, count]
  let:
    rows: Unsqueeze(Max(as_int64(segments), -1), [-1])
    zeros: zeros_of_shape([size_plus(count, 1), *sizes_of(x)[segments.rank:]], x)
  result: Slice(ScatterND(zeros, rows, x, reduction="add"), [0], [-1], [0])

- function: space_to_batch
  parameters: [x, block, pairs]
  let:
    count: len(block)
    axes: range(count)
    others: "[0] * (x.rank - 1 - count)"
    padded: >-
      Pad(x, [0, *[item_of(pairs, 2 * i) for i in axes], *others,
              0, *[item_of(pairs, 2 * i + 1) for i in axes], *others])
    sizes: sizes_of(padded)
    small: "[size_over(sizes[1 + i], block[i]) for i in axes]"
    split: Reshape(padded, [-1, *[*[small[i], block[i]] for i in axes], *sizes[1 + count:]])
    order: >-
      [*[2 + 2 * i for i in axes], 0, *[1 + 2 * i for i in axes],
       *range(1 + 2 * count, x.rank + count)]
  result: Reshape(Transpose(split, perm=order), [-1, *small, *sizes[1 + count:]])

- function: batch_to_space
  parameters: [x, block, crops]
  let:
    count: len(block)
    axes: range(count)
    sizes: sizes_of(x)
    large: "[size_times(sizes[1 + i], block[i]) for i in axes]"
    order: "[count, *[*[count + 1 + i, i] for i in axes], *range(1 + 2 * count, x.rank + count)]"
    woven: Transpose(Reshape(x, [*block, -1, *sizes[1:]]), perm=order)
  result: >-
    Slice(Reshape(woven, [-1, *large, *sizes[1 + count:]]), [item_of(crops, 2 * i) for i in axes],
          [size_minus(large[i], item_of(crops, 2 * i + 1)) for i in axes], [1 + i for i in axes])

# The range is moved so that zero is one of its levels. Halves round up.
- function: fake_quantize
  parameters: [x, low, high, bit_count, narrow_range]
  let:
    steps: 2 ** bit_count - 1 - narrow_range
    step: (high - low) / steps
    bottom: -min(max(round(-low / step), 0), steps) * step
    levels: Div(Sub(Clip(x, bottom, bottom + steps * step), bottom), step)
  result: Add(Mul(Floor(Add(levels, 0.5)), step), bottom)
