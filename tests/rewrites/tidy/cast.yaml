- test: a Cast to the same type goes
  given: {x: "float32[N, 8]"}
  graph: Neg(Cast(x, to=float32))
  becomes: Neg(x)
  risk: exact
- test: CastLike needs only a type
  given: {x: "float32[N, 8]", y: "int32[N]"}
  graph: CastLike(x, Neg(y))
  becomes: Cast(x, to=6)
- test: a round trip through a wider type cancels
  given: {x: "float16[N]", n: "int32[N]", b: "bool[N]"}
  graph: >-
    [Abs(Cast(Cast(x, to=float32), to=float16)), Abs(Cast(Cast(n, to=float64), to=int32)),
     Not(Cast(Cast(b, to=int64), to=bool))]
  becomes: "[Abs(x), Abs(n), Not(b)]"
  risk: exact
- test: a wider type on the way is skipped
  given: {b: "bool[N]"}
  graph: Cast(Cast(b, to=int64), to=float32)
  becomes: Cast(b, to=1)
- test: a Cast that loses range, precision, sign or fraction stays
  given: {x: "float32[N]", h: "float16[N]", n: "int32[N]", s: "int8[N]"}
  graph: >-
    [Cast(Cast(x, to=float16), to=float32), Cast(Cast(x, to=int64), to=bool),
     Cast(Cast(h, to=bfloat16), to=float32), Cast(Cast(n, to=float32), to=int32),
     Cast(Cast(s, to=uint32), to=int64), Cast(Cast(n, to=float64), to=int8)]
  becomes: unchanged
- test: a narrow weight is transposed as it is stored
  given: {w: "constant float16[64, 80]"}
  graph: Transpose(Cast(w, to=float32), perm=[1, 0])
  becomes: Cast(_, to=1)
  lacks: [onnx.Transpose]
- test: a narrow weight is reshaped as it is stored
  given: {w: "constant float16[64, 80]"}
  graph: Reshape(Cast(w, to=float32), [-1, 8])
  becomes: Cast(_, to=1)
  lacks: [onnx.Reshape]
- test: a filled tensor is made in the wanted type
  given: {x: "float32[N]"}
  graph: >-
    [Cast(ConstantOfShape(Shape(x), value=[2.5]), to=int32),
     Cast(ConstantOfShape(Shape(x)), to=bool)]
  lacks: [onnx.Cast]
- test: a filled tensor that is also read as it is keeps its Cast
  given: {x: "float32[N]"}
  let:
    filled: ConstantOfShape(Shape(x))
  graph: "[Cast(filled, to=int32), filled]"
  becomes: unchanged
