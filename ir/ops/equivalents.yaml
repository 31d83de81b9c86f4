# Primitives that are a few commoner ones, for the devices that have no kernel of their own. Each
# reads its operator's inputs and attributes by name. The evaluator never uses these, so it checks them.
- equivalent: onnx.Selu
  result: Mul(Elu(X, alpha=alpha), gamma)

- equivalent: onnx.Celu
  cases:
    - {when: alpha > 0, result: "Mul(Elu(Div(X, alpha)), alpha)"}

- equivalent: onnx.Softsign
  result: Div(input, Add(Abs(input), 1))

- equivalent: onnx.Swish
  result: Mul(X, Sigmoid(Mul(X, alpha)))

- equivalent: onnx.ThresholdedRelu
  result: Where(Greater(X, alpha), X, 0)

- equivalent: onnx.IsInf
  cases:
    - {when: bits(X) < 16, result: "refuse('no device computes in its type')"}
    - {when: detect_negative and detect_positive, result: "Equal(Abs(X), inf)"}
    - {when: detect_negative or detect_positive, result: "Equal(X, inf if detect_positive else -inf)"}

- equivalent: onnx.Mean
  cases:
    - {when: "bits(data_0[0]) >= 32", result: "Div(Sum(*data_0), len(data_0))"}

- equivalent: onnx.Mod
  let:
    rest: Sub(A, Mul(Div(A, B), B))
  cases:
    - when: not (is_integer(A) and is_constant(B) and B.size == 1 and scalar(B) > 0)
      result: refuse('its divisor is not one positive integer')
    - {when: fmod, result: rest}
    - {result: "Where(Less(rest, 0), Add(rest, B), rest)"}

- equivalent: onnx.ReduceLogSumExp
  let:
    largest: ReduceMax(data, axes)
    shift: Where(Less(Abs(largest), inf), largest, 0)
    kept: Add(ReduceLogSum(Exp(Sub(data, shift)), axes), shift)
  cases:
    - when: not is_float(data) or noop_with_empty_axes
      result: refuse('it reduces integers, or perhaps nothing')
    - {when: keepdims, result: kept}
    - {result: "ReduceMax(kept, axes, keepdims=0)"}

- equivalent: onnx.MeanVarianceNormalization
  let:
    deviation: Sub(X, ReduceMean(X, axes))
  cases:
    - when: bits(X) >= 32
      result: Div(deviation, Add(Sqrt(ReduceMean(Mul(deviation, deviation), axes)), 1e-9))

- equivalent: onnx.GlobalLpPool
  cases:
    - {when: p == 1 and X.rank > 2, result: "ReduceL1(X, range(2, X.rank))"}
    - {when: p == 2 and X.rank > 2, result: "ReduceL2(X, range(2, X.rank))"}
