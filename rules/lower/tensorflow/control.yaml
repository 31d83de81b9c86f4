# Branches, and the lists that loops read and fill. For loops, see patterns/passes/loop.c.

- rule: lower.tf.if
  why: An If with the same branches.
  risk: exact
  match: tf.If(test, **a) | tf.StatelessIf(test, **a)
  where: output_count > 0
  replace: >-
    If(as_truth(test), then_branch=a.then_branch, else_branch=a.else_branch, outputs=output_count)

# A list is a sequence. An item that is not yet set is zeros, as in TensorFlow, or one zero where
# its shape is not known.
- function: tf_blank_list
  parameters: [count, item_shape, type]
  let:
    is_fixed: is_list(item_shape) and is_constant(item_shape) and -1 not in item_shape
  result: >-
    SplitToSequence(zeros_of_shape([count, *(item_shape if is_fixed else [])], type), keepdims=0)

# What a loop has stacked, as the list that it would have filled. The rest is zeros.
- function: tf_filled_list
  parameters: [rows, blank, trips]
  let:
    missing: Max(Sub(Shape(blank, end=1), Shape(rows, end=1)), 0)
    rest: zeros_of_shape(Concat(missing, Shape(rows, start=1), axis=0), blank)
    is_full: trips != none and proven(blank.shape[0] <= scalar(trips))
  result: SplitToSequence(rows if is_full else Concat(rows, rest, axis=0), keepdims=0)

- function: tf_set_item
  parameters: [items, at, item]
  result: SequenceInsert(SequenceErase(items, at), item, at)

- function: tf_grow_and_set_item
  parameters: [items, at, item]
  let:
    missing: Sub(Add(as_int64(at), 1), SequenceLength(items))
  result: tf_set_item(tf.GrowList(items, missing, zeros_of_shape(Shape(item), item)), at, item)

# A sequence forgets its items' rank. A size of 0 tells Reshape to keep the one that is there.
- function: tf_shaped
  parameters: [x, sizes]
  cases:
    - when: is_list(sizes) and is_constant(sizes) and not is_known(x.rank)
      result: Reshape(x, [max(size, 0) for size in sizes])
    - result: x

- function: tf_stack_list
  parameters: [items, item_shape]
  result: >-
    tf_shaped(ConcatFromSequence(items, axis=0, new_axis=1),
              [-1, *item_shape] if is_list(item_shape) else none)

- rule: lower.tf.tensor_list_reserve
  why: A sequence of items that are not yet set.
  risk: exact
  match: tf.TensorListReserve(item_shape, count, **a)
  replace: tf_blank_list(count, values(item_shape), a.element_dtype)

- rule: lower.tf.empty_tensor_list
  why: ONNX calls it SequenceEmpty.
  risk: exact
  match: tf.EmptyTensorList(_, _, **a)
  replace: SequenceEmpty(dtype=a.element_dtype)

- rule: lower.tf.tensor_list_from_tensor
  why: A sequence of the tensor's rows.
  risk: exact
  match: tf.TensorListFromTensor(x, _)
  replace: SplitToSequence(x, keepdims=0)

- rule: lower.tf.tensor_list_get_item
  why: ONNX calls it SequenceAt.
  risk: exact
  match: tf.TensorListGetItem(items, at, item_shape)
  replace: tf_shaped(SequenceAt(items, at), values(item_shape))

- rule: lower.tf.tensor_list_set_item
  why: Takes one item out of a sequence, and puts another in.
  risk: exact
  match: tf.TensorListSetItem(items, at, item, **a)
  cases:
    - when: a.resize_if_index_out_of_bounds
      replace: tf_grow_and_set_item(items, at, item)
    - replace: tf_set_item(items, at, item)

- rule: lower.tf.tensor_list_push_back
  why: A SequenceInsert at the end.
  risk: exact
  match: tf.TensorListPushBack(items, item)
  replace: SequenceInsert(items, item)

- rule: lower.tf.tensor_list_length
  why: ONNX calls it SequenceLength.
  risk: exact
  match: tf.TensorListLength(items) | tf.TensorArraySizeV3(_, items)
  replace: Cast(SequenceLength(items), to=int32)

- rule: lower.tf.tensor_list_stack
  why: Joins a sequence along a new axis.
  risk: exact
  match: tf.TensorListStack(items, item_shape)
  replace: tf_stack_list(items, values(item_shape))

- rule: lower.tf.tensor_list_gather
  why: Rows of the stacked sequence.
  risk: exact
  match: tf.TensorListGather(items, indices, item_shape)
  replace: Gather(tf_stack_list(items, values(item_shape)), indices)

- rule: lower.tf.tensor_list_concat
  why: Joins a sequence along its items' first axis.
  risk: exact
  match: tf.TensorListConcatV2(items, _, _) | tf.TensorArrayConcatV3(_, items)
  replace: ConcatFromSequence(items, axis=0)

# A TensorArray's `flow` passes through all that reads and writes it, so that becomes the list.
# Its handle is left to say whether it grows.
- rule: lower.tf.tensor_array
  why: A sequence of items that are not yet set.
  risk: exact
  match: tf.TensorArrayV3(count, **a)
  replace: >-
    [constant(default(a.dynamic_size, 0), bool), tf_blank_list(count, a.element_shape, a.dtype)]

- rule: lower.tf.tensor_array_read
  why: ONNX calls it SequenceAt.
  risk: exact
  match: tf.TensorArrayReadV3(_, at, items)
  replace: SequenceAt(items, at)

- rule: lower.tf.tensor_array_write
  why: Takes one item out of a sequence, and puts another in.
  risk: exact
  match: tf.TensorArrayWriteV3(grows, at, item, items)
  cases:
    - when: is_constant(grows) and not scalar(grows)
      replace: tf_set_item(items, at, item)
    - replace: tf_grow_and_set_item(items, at, item)

- rule: lower.tf.tensor_array_unstack
  why: A sequence of the tensor's rows.
  risk: exact
  match: tf.TensorArrayScatterV3(_, Range(0, _, 1) | indices, x, SplitToSequence(_, keepdims=0))
  where: indices == none or list(indices) == range(indices.size)
  replace: SplitToSequence(x, keepdims=0)

- rule: lower.tf.tensor_array_gather
  why: Rows of the stacked sequence.
  risk: exact
  match: tf.TensorArrayGatherV3(_, Range(0, count, 1) | indices, items, **a)
  let:
    rows: tf_stack_list(items, a.element_shape)
  replace: Gather(rows, indices) if count == none else Slice(rows, [0], [item_of(count, 0)], [0])
