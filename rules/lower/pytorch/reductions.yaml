# Reductions, running sums and sorting.

# None, and an empty list, both mean every axis.
- function: torch_axes
  parameters: [dim]
  result: (dim or none) if dim == none or is_list(dim) else [dim]

- function: torch_keeps
  parameters: [a]
  result: default(a.keepdim, 0)

- function: torch_variance
  parameters: [x, a, mean]
  let:
    axes: torch_axes(a.dim)
    count: ReduceProd(Gather(Shape(x), default(axes, range(x.rank))), keepdims=0)
    fixed_count: product([x.shape[axis] for axis in default(axes, range(x.rank))])
    correction: default(a.correction, a.unbiased, 1)
    squares: ReduceSumSquare(Sub(x, mean), axes, keepdims=torch_keeps(a))
  cases:
    - when: is_constant(fixed_count)
      result: Div(squares, max(fixed_count - correction, 0))
    - result: Div(squares, Max(Sub(Cast(count, to=x.dtype), correction), 0))

# The position of the largest or smallest element. Without an axis, it counts through them all.
- function: torch_position
  parameters: [x, a, is_largest]
  let:
    numbers: cast_to(x, int32) if x.dtype == bool else x
    source: Reshape(numbers, [-1]) if a.dim == none else numbers
    axis: default(a.dim, 0)
    keeps: 0 if a.dim == none else torch_keeps(a)
    found: >-
      ArgMax(source, axis=axis, keepdims=keeps) if is_largest
      else ArgMin(source, axis=axis, keepdims=keeps)
  result: Reshape(found, [1] * x.rank) if a.dim == none and a.keepdim else found

- function: torch_sorted
  parameters: [x, a]
  let:
    axis: default(a.dim, -1)
  result: TopK(x, [size_of(x, axis)], axis=axis, largest=default(a.descending, 0), outputs=2)

- rule: lower.pytorch.sum
  why: ReduceSum, in the type of the result.
  risk: low
  match: aten.sum(x, **a)
  replace: ReduceSum(cast_to(x, result.dtype), torch_axes(a.dim), keepdims=torch_keeps(a))

- rule: lower.pytorch.mean
  why: ReduceMean, in the type of the result.
  risk: low
  match: aten.mean(x, **a)
  replace: ReduceMean(cast_to(x, result.dtype), torch_axes(a.dim), keepdims=torch_keeps(a))

- rule: lower.pytorch.prod
  why: ReduceProd, in the type of the result.
  risk: low
  match: aten.prod(x, **a)
  replace: ReduceProd(cast_to(x, result.dtype), torch_axes(a.dim), keepdims=torch_keeps(a))

- rule: lower.pytorch.amax
  why: ONNX calls it ReduceMax.
  risk: exact
  match: aten.amax(x, **a)
  replace: ReduceMax(x, torch_axes(a.dim), keepdims=torch_keeps(a))

- rule: lower.pytorch.amin
  why: ONNX calls it ReduceMin.
  risk: exact
  match: aten.amin(x, **a)
  replace: ReduceMin(x, torch_axes(a.dim), keepdims=torch_keeps(a))

- rule: lower.pytorch.max
  why: ReduceMax, and along one axis ArgMax too.
  risk: exact
  match: aten.max(x, **a)
  let:
    largest: ReduceMax(x, torch_axes(a.dim), keepdims=torch_keeps(a))
  replace: largest if a.dim == none else [largest, torch_position(x, a, true)]

- rule: lower.pytorch.min
  why: ReduceMin, and along one axis ArgMin too.
  risk: exact
  match: aten.min(x, **a)
  let:
    smallest: ReduceMin(x, torch_axes(a.dim), keepdims=torch_keeps(a))
  replace: smallest if a.dim == none else [smallest, torch_position(x, a, false)]

- rule: lower.pytorch.argmax
  why: ONNX calls it ArgMax.
  risk: exact
  match: aten.argmax(x, **a)
  replace: torch_position(x, a, true)

- rule: lower.pytorch.argmin
  why: ONNX calls it ArgMin.
  risk: exact
  match: aten.argmin(x, **a)
  replace: torch_position(x, a, false)

- rule: lower.pytorch.any
  why: Whether the count of true elements is above zero.
  risk: exact
  match: aten.any(x, **a)
  where: a.dim != []
  let:
    marks: Cast(cast_to(x, bool), to=int64)
  replace: Greater(ReduceSum(marks, torch_axes(a.dim), keepdims=torch_keeps(a)), 0)

- rule: lower.pytorch.all
  why: Whether the count of false elements is zero.
  risk: exact
  match: aten.all(x, **a)
  where: a.dim != []
  let:
    marks: Cast(Not(cast_to(x, bool)), to=int64)
  replace: Equal(ReduceSum(marks, torch_axes(a.dim), keepdims=torch_keeps(a)), 0)

- rule: lower.pytorch.logsumexp
  why: ONNX calls it ReduceLogSumExp.
  risk: low
  match: aten.logsumexp(x, **a)
  replace: ReduceLogSumExp(torch_real(x), torch_axes(a.dim), keepdims=torch_keeps(a))

- rule: lower.pytorch.var
  why: The squared distances from the mean, over their corrected count.
  risk: low
  match: aten.var(x, **a)
  replace: torch_variance(x, a, ReduceMean(x, torch_axes(a.dim)))

- rule: lower.pytorch.std
  why: The root of the variance.
  risk: low
  match: aten.std(x, **a)
  replace: Sqrt(torch_variance(x, a, ReduceMean(x, torch_axes(a.dim))))

- rule: lower.pytorch.var_mean
  why: The variance, and the mean.
  risk: low
  match: aten.var_mean(x, **a)
  let:
    mean: ReduceMean(x, torch_axes(a.dim))
  replace: "[torch_variance(x, a, mean), mean if a.keepdim else Squeeze(mean, torch_axes(a.dim))]"

- rule: lower.pytorch.linalg_vector_norm
  why: The reduction that gives a norm of this order.
  risk: low
  match: aten.linalg_vector_norm(given, **a)
  let:
    x: cast_to(given, result.dtype)
    order: default(a.ord, 2)
    axes: torch_axes(a.dim)
    keeps: torch_keeps(a)
  where: order > 0
  cases:
    - when: order == 1
      replace: ReduceL1(x, axes, keepdims=keeps)
    - when: order == 2
      replace: ReduceL2(x, axes, keepdims=keeps)
    - when: order == inf
      replace: ReduceMax(Abs(x), axes, keepdims=keeps)
    - replace: >-
        Pow(ReduceSum(Pow(Abs(x), constant(order, x)), axes, keepdims=keeps),
          constant(1 / order, x))

- rule: lower.pytorch.cumsum
  why: CumSum, in the type of the result.
  risk: low
  match: aten.cumsum(x, **a)
  replace: CumSum(cast_to(x, result.dtype), a.dim)

- rule: lower.pytorch.diff
  why: Each element less the one before it.
  risk: exact
  match: aten.diff(given, before?, after?, **a)
  where: default(a.n, 1) == 1 and given.dtype != bool
  let:
    axis: default(a.dim, -1)
    x: >-
      Concat(*[cast_to(part, result.dtype) for part in [before, given, after] if part != none],
        axis=axis)
  replace: Sub(Slice(x, [1], [largest_int], [axis]), Slice(x, [0], [-1], [axis]))

- rule: lower.pytorch.topk
  why: ONNX calls it TopK.
  risk: exact
  match: aten.topk(x, k, **a)
  replace: TopK(x, [k], axis=default(a.dim, -1), largest=default(a.largest, 1), outputs=2)

- rule: lower.pytorch.sort
  why: TopK of a whole axis.
  risk: exact
  match: aten.sort(x, **a)
  replace: torch_sorted(x, a)

- rule: lower.pytorch.argsort
  why: The positions from TopK of a whole axis.
  risk: exact
  match: aten.argsort(x, **a)
  replace: torch_sorted(x, a)[1]
