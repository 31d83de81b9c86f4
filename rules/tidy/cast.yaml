# The bits of precision in a type. Below 16 bits, Cast saturates and floats lack special values.
- function: significant_bits
  parameters: [type]
  cases:
    - {when: type == bool, result: 1}
    - {when: is_integer(type), result: bits(type) if is_unsigned(type) else bits(type) - 1}
    - {when: type == bfloat16, result: 8}
    - {when: type == float16, result: 11}
    - {when: type == float32, result: 24}
    - {when: type == float64, result: 53}
    - {result: unknown}

- function: holds_every
  parameters: [wide, narrow]
  result: >-
    significant_bits(wide) >= significant_bits(narrow) and (is_float(wide) or not is_float(narrow))
    and lowest(wide) <= lowest(narrow) and highest(wide) >= highest(narrow)

- rule: tidy.cast.same
  why: A Cast to the type that the value has already changes nothing.
  risk: exact
  match: Cast(x, to=code, **rest)
  where: x.dtype == dtype_of_code(code) and not (is_float(x) and bits(x) < 16)
  replace: x

- rule: tidy.cast.like
  why: The type that CastLike copies is known.
  risk: exact
  match: CastLike(x, model, **rest)
  where: is_known(model.dtype)
  replace: Cast(x, to=model.dtype, **rest)

# An integer that is out of range wraps where a float would not, and text shows which of the two a
# number was. Runtimes round float64 to 16 bits in one step or in two, so that pair stays too.
- rule: tidy.cast.chain
  why: The first Cast loses nothing, so the second can do the work of both.
  risk: exact
  match: Cast(middle, to=code)
  with:
    middle: Cast(x, to=_)
  let:
    target: dtype_of_code(code)
  where:
    - check: holds_every(middle.dtype, x.dtype)
      else: "{middle.dtype} cannot hold every {x.dtype}"
    - is_known(significant_bits(target)) and (bits(target) >= 8 or target == bool)
    - >-
      is_float(x) == is_float(middle) or is_float(target) or target == bool
      or holds_every(target, x.dtype)
  replace: x if target == x.dtype else Cast(x, to=code)

# Folding the Cast would double the weight, and it keeps what follows from being folded.
- rule: tidy.cast.stored
  why: A narrow weight is rearranged as it is stored, and widened afterwards.
  risk: exact
  match: Transpose(wide, **layout) | Reshape(wide, _, **layout)
  with:
    wide: Cast(weight, to=code)
  where: is_constant(weight) and readers(wide) == 1 and is_constant(result.shape)
  cases:
    - when: producer(result) == 'onnx.Transpose'
      replace: Cast(Transpose(weight, **layout), to=code)
    - replace: Cast(Reshape(weight, result.shape), to=code)

- rule: tidy.cast.filled
  why: The value that fills a tensor can have the wanted type from the start.
  risk: exact
  match: Cast(filled, to=code)
  with:
    filled: ConstantOfShape(sizes, value=filler)
  where: readers(filled) == 1
  replace: >-
    ConstantOfShape(sizes, value=fold(Cast(default(filler, constant([0], float32)), to=code)))
