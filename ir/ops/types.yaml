# Named groups of types, for the `types` and `dtype` of any operator definition.
# `since N` inside a group refers to the version of the operator that uses the group.
type_groups:
  floats: [float16, float32, float64]
  signed: [int8, int16, int32, int64]
  unsigned: [uint8, uint16, uint32, uint64]
  integers: [signed, unsigned]
  indices: [int32, int64]
  wide_integers: [int32, int64, uint32, uint64]
  bytes: [int8, uint8]
  numbers: [floats, integers]
  complex: [complex64, complex128]
  basic: [numbers, complex, bool, string]
  float8s: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz]
  int4s: [int4, uint4]
  int2s: [int2, uint2]
  narrow: [bfloat16 since 13, float8s since 19, int4s since 21, float4e2m1 since 23,
           float8e8m0 since 24, int2s since 25]
  any: [basic, bfloat16, float8s, int4s, float4e2m1, float8e8m0, int2s]
