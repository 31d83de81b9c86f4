# Transposes that stand side by side. Those that stand apart meet in the pass tidy.layout.

- function: permutation_of
  parameters: [x, perm]
  result: reversed(range(x.rank)) if perm == none else perm

- function: permuted
  parameters: [x, perm]
  result: x if perm == range(len(perm)) else Transpose(x, perm=perm)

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

- rule: tidy.transpose.measured
  why: Only its shape is read, and the sizes can be put in order without moving the elements.
  risk: exact
  match: Shape(turned, start=start, end=end)
  with:
    turned: Transpose(x, perm=perm)
  where: readers(turned) == 1
  replace: Gather(Shape(x), permutation_of(x, perm)[start:end])
