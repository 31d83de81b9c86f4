# TensorFlow's reductions, and its products of matrices.

- rule: lower.tf.reduce_nothing
  why: A reduction over no axes changes nothing.
  risk: exact
  match: tf.Sum(x, axes) | tf.Mean(x, axes) | tf.Max(x, axes) | tf.Min(x, axes) | tf.Prod(x, axes)
  where: axes.size == 0
  replace: Identity(x)

- rule: lower.tf.sum
  why: ReduceSum, in which no axes mean no change.
  match: tf.Sum(x, axes, **a)
  replace: >-
    ReduceSum(x, reduced_axes(x, axes), keepdims=default(a.keep_dims, 0),
              noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tf.mean
  why: ReduceMean, in which no axes mean no change.
  match: tf.Mean(x, axes, **a)
  replace: >-
    ReduceMean(x, reduced_axes(x, axes), keepdims=default(a.keep_dims, 0),
               noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tf.max
  why: ReduceMax, in which no axes mean no change.
  risk: exact
  match: tf.Max(x, axes, **a)
  replace: >-
    ReduceMax(x, reduced_axes(x, axes), keepdims=default(a.keep_dims, 0),
              noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tf.min
  why: ReduceMin, in which no axes mean no change.
  risk: exact
  match: tf.Min(x, axes, **a)
  replace: >-
    ReduceMin(x, reduced_axes(x, axes), keepdims=default(a.keep_dims, 0),
              noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tf.prod
  why: ReduceProd, in which no axes mean no change.
  match: tf.Prod(x, axes, **a)
  replace: >-
    ReduceProd(x, reduced_axes(x, axes), keepdims=default(a.keep_dims, 0),
               noop_with_empty_axes=reduces_nothing(axes))

- rule: lower.tf.euclidean_norm
  why: ONNX calls it ReduceL2.
  match: tf.EuclideanNorm(x, axes, **a)
  where: axes.size > 0
  replace: ReduceL2(x, reduced_axes(x, axes), keepdims=default(a.keep_dims, 0))

- function: tf_any
  parameters: [x, axes, a]
  let:
    count: >-
      ReduceMax(Cast(x, to=int32), reduced_axes(x, axes), keepdims=default(a.keep_dims, 0),
                noop_with_empty_axes=reduces_nothing(axes))
  result: Greater(count, 0)

- rule: lower.tf.any
  why: The largest of the truth values, as numbers.
  risk: exact
  match: tf.Any(x, axes, **a)
  replace: tf_any(x, axes, a)

- rule: lower.tf.all
  why: None of the values is false.
  risk: exact
  match: tf.All(x, axes, **a)
  replace: Not(tf_any(Not(x), axes, a))

- rule: lower.tf.arg_max
  why: ArgMax without the reduced axis.
  risk: exact
  match: tf.ArgMax(x, axis, **a)
  replace: cast_to(ArgMax(x, axis=scalar(axis), keepdims=0), default(a.output_type, int64))

- rule: lower.tf.arg_min
  why: ArgMin without the reduced axis.
  risk: exact
  match: tf.ArgMin(x, axis, **a)
  replace: cast_to(ArgMin(x, axis=scalar(axis), keepdims=0), default(a.output_type, int64))

- rule: lower.tf.top_k
  why: TopK along the last axis.
  risk: exact
  match: tf.TopKV2(x, k, **a)
  let:
    best: TopK(x, as_vector(as_int64(k)), outputs=2)
  replace: "[best[0], cast_to(best[1], default(a.index_type, int32))]"

- rule: lower.tf.cumsum
  why: ONNX calls it CumSum.
  match: tf.Cumsum(x, axis, **a)
  replace: CumSum(x, axis, exclusive=a.exclusive, reverse=a.reverse)

- rule: lower.tf.l2_loss
  why: Half the sum of the squares.
  match: tf.L2Loss(x)
  replace: Mul(ReduceSumSquare(x, keepdims=0), 0.5)

- rule: lower.tf.softmax
  why: Softmax along the last axis.
  match: tf.Softmax(x)
  replace: Softmax(x, axis=-1)

- rule: lower.tf.log_softmax
  why: LogSoftmax along the last axis.
  match: tf.LogSoftmax(x)
  replace: LogSoftmax(x, axis=-1)

- rule: lower.tf.cross_entropy
  why: The loss, written with LogSoftmax. Its gradient must not be read.
  match: tf.SoftmaxCrossEntropyWithLogits(logits, labels)
  replace: Neg(ReduceSum(Mul(labels, LogSoftmax(logits, axis=-1)), [1], keepdims=0))

- rule: lower.tf.sparse_cross_entropy
  why: The loss, picked from LogSoftmax. Its gradient must not be read.
  match: tf.SparseSoftmaxCrossEntropyWithLogits(logits, labels)
  replace: >-
    Neg(Squeeze(GatherElements(LogSoftmax(logits, axis=-1), Unsqueeze(labels, [1]), axis=1), [1]))

- rule: lower.tf.mat_mul
  why: MatMul, after any transposes.
  match: tf.MatMul(x, y, **a)
  replace: >-
    MatMul(Transpose(x, perm=[1, 0]) if a.transpose_a else x,
           Transpose(y, perm=[1, 0]) if a.transpose_b else y)

- function: tf_adjoint
  parameters: [x]
  cases:
    - when: is_known(x.rank)
      result: Transpose(x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    - result: Einsum(x, equation="...ij->...ji")

- rule: lower.tf.batch_mat_mul
  why: MatMul, after any swap of the last two axes.
  match: tf.BatchMatMul(x, y, **a) | tf.BatchMatMulV2(x, y, **a) | tf.BatchMatMulV3(x, y, **a)
  let:
    left: cast_to(x, default(a.Tout, a.T))
    right: cast_to(y, default(a.Tout, a.T))
  replace: MatMul(tf_adjoint(left) if a.adj_x else left, tf_adjoint(right) if a.adj_y else right)

- rule: lower.tf.einsum
  why: ONNX calls it Einsum.
  match: tf.Einsum(*xs, **a)
  replace: Einsum(*xs, equation=a.equation)
