- test: Dropout at inference goes
  given: &x {x: "float32[N, 8]", y: "float32[N, 8]", b: "bool[N, 8]"}
  graph: Abs(Dropout(Dropout(x), 0.5, false))
  becomes: Abs(x)
  risk: exact
- test: the mask of a Dropout at inference is all true
  given: *x
  graph: Dropout(x, outputs=2)
  lacks: [onnx.Dropout]
- test: a Dropout that may be training stays
  given: {x: "float32[N, 8]", training: "bool[]"}
  graph: Dropout(x, 0, training)
  becomes: unchanged
- test: ones go
  given: *x
  graph: Abs(Pow(Div(Mul([1] * 8, x), 1), 1))
  becomes: Abs(x)
  risk: exact
- test: ones that enlarge, and a one on the left of Div, stay
  given: {x: "float32[N, 1]"}
  graph: "[Mul(x, [1, 1]), Div(1, x), Mul(x, 1.0000001)]"
  becomes: unchanged
- test: adding zero to floats may change the sign of a zero
  given: *x
  graph: Abs(Sub(Add(0, x), 0))
  becomes: Abs(x)
  risk: low
- test: adding zero to integers is exact
  given: {n: "int64[N]"}
  graph: Abs(Add(n, 0))
  becomes: Abs(n)
  risk: exact
- test: a tiny addend, and a zero on the left of Sub, stay
  given: {x: "float32[N]", n: "int64[N]"}
  graph: "[Add(x, 1e-30), Sub(0, x), Sub(0, n)]"
  becomes: unchanged
- test: neutral logic and double negation go
  given: *x
  graph: Where(Not(Not(Xor(Or(false, And(b, true)), false))), Neg(Neg(x)), y)
  becomes: Where(b, x, y)
- test: logic that decides the result stays
  given: *x
  graph: "[And(b, false), Or(b, true), Xor(b, true)]"
  becomes: unchanged
- test: sums of one and two
  given: *x
  graph: Sum(Sum(x), Max(y))
  becomes: Add(x, y)
- test: a Sum of three stays
  given: *x
  graph: Sum(x, y, Abs(x))
  becomes: unchanged
- test: a Where with a fixed or negated condition, or one side
  given: *x
  graph: "[Abs(Where(false, x, y)), Abs(Where(b, x, x)), Where(Not(b), x, y)]"
  becomes: "[Abs(y), Abs(x), Where(b, y, x)]"
- test: a Where that broadcasts or mixes stays
  given: {x: "float32[N, 2]", y: "float32[2]", b: "bool[N, 2]"}
  graph: "[Where(false, x, y), Where(b, y, y), Where([true, false], x, y)]"
  becomes: unchanged
