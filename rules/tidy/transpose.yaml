# Transposes and their neighbours. Those that stand further apart meet in the pass tidy.layout.

- function: permutation_of
  parameters: [x, perm]
  result: reversed(range(x.rank)) if perm == none else perm

- function: permuted
  parameters: [x, perm]
  result: x if perm == range(len(perm)) else Transpose(x, perm=perm)

- function: joined
  parameters: [lists]
  result: "[] if len(lists) == 0 else lists[0] + joined(lists[1:])"

- rule: tidy.transpose.same
  why: The Transpose moves no element, and keeps the shape.
  risk: exact
  match: Transpose(x, perm=perm)
  where: >-
    permutation_of(x, perm) == range(len(permutation_of(x, perm)))
    or (x.shape == result.shape and keeps_order(x, perm))
  replace: x

- rule: tidy.transpose.chain
  why: Two permutations of the axes make one.
  risk: exact
  match: Transpose(Transpose(x, perm=first), perm=second)
  replace: permuted(x, [permutation_of(x, first)[axis] for axis in permutation_of(x, second)])

- rule: tidy.transpose.merged_axes
  why: The axes can be merged after both Transposes, which then make one.
  risk: exact
  stage: late
  match: Transpose(merged, perm=second)
  with:
    merged: reshaping(moved)
    moved: Transpose(x, perm=first)
  let:
    runs: merged_axes(moved.shape, merged.shape)
    order: joined([runs[axis] for axis in permutation_of(merged, second)])
  where: readers(merged) == 1 and readers(moved) == 1 and is_list(runs)
  replace: >-
    reshaped_to(permuted(x, [permutation_of(x, first)[axis] for axis in order]), result.shape, none)

- rule: tidy.transpose.split_axes
  why: The axes can be split before both Transposes, which then make one.
  risk: exact
  stage: late
  match: Transpose(split, perm=second)
  with:
    split: reshaping(moved)
    moved: Transpose(x, perm=first)
  let:
    runs: merged_axes(split.shape, moved.shape)
    order: joined([runs[index(permutation_of(x, first), axis)] for axis in range(x.rank)])
  where: readers(split) == 1 and readers(moved) == 1 and is_list(runs)
  replace: >-
    permuted(reshaped_to(x, [split.shape[axis] for axis in order], none),
             [index(order, axis) for axis in permutation_of(split, second)])

- rule: tidy.transpose.shape
  why: The sizes can be read before the Transpose.
  risk: exact
  match: Shape(moved, start=start, end=end)
  with:
    moved: Transpose(x, perm=perm)
  let:
    axes: permutation_of(x, perm)[start:end]
  cases:
    - when: axes == range(axes[0], axes[0] + len(axes))
      replace: Shape(x, start=axes[0], end=axes[0] + len(axes))
    - when: readers(moved) == 1
      replace: Gather(Shape(x), axes)

# Large weights are not worth a copy, and in 16 bits the order of a sum matters.
- rule: tidy.transpose.linear
  why: A dense layer can take its features in the order that they had before the Transpose.
  stage: late
  match: nn.Linear(flat, weight, bias?, transposed=transposed)
  with:
    flat: reshaping(moved)
    moved: Transpose(x, perm=perm)
  let:
    order: permutation_of(x, perm)
    features: flat.shape[1]
    places: Reshape(Range(constant(0, int64), features, 1), moved.shape[1:])
    sources: fold(Transpose(places, perm=[index(order, axis) - 1 for axis in range(1, x.rank)]))
  where:
    - order[0] == 0 and flat.rank == 2 and features == product(x.shape[1:])
    - readers(flat) == 1 and readers(moved) == 1 and readers(weight) == 1
    - is_constant(weight) and weight.size <= 2 ** 22 and bits(weight) >= 32 and may_copy(weight)
  replace: >-
    nn.Linear(reshaped_to(x, flat.shape, none),
              fold(Gather(weight, Reshape(sources, [-1]), axis=1 if transposed else 0)),
              bias, transposed=transposed or none)

- rule: tidy.transpose.gemm_left
  why: Gemm can read its first matrix transposed.
  risk: exact
  match: Gemm(Transpose(a, perm=perm), b, c?, transA=flag, **rest)
  where: permutation_of(a, perm) == [1, 0]
  replace: Gemm(a, b, c, transA=0 if flag else 1, **rest)

- rule: tidy.transpose.gemm_right
  why: Gemm can read its second matrix transposed.
  risk: exact
  match: Gemm(a, Transpose(b, perm=perm), c?, transB=flag, **rest)
  where: permutation_of(b, perm) == [1, 0]
  replace: Gemm(a, b, c, transB=0 if flag else 1, **rest)

- rule: tidy.transpose.matmul_left
  why: Gemm can read its first matrix transposed.
  risk: exact
  stage: late
  match: MatMul(Transpose(a, perm=perm), b)
  where: is_float(a) and permutation_of(a, perm) == [1, 0] and b.rank == 2
  replace: Gemm(a, b, transA=1)

- rule: tidy.transpose.matmul_right
  why: Gemm can read its second matrix transposed.
  risk: exact
  stage: late
  match: MatMul(a, Transpose(b, perm=perm))
  where: is_float(a) and permutation_of(b, perm) == [1, 0] and a.rank == 2
  replace: Gemm(a, b, transB=1)
