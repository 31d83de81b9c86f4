# Quantised operators, as ONNX's own between DequantizeLinear and QuantizeLinear.

# QuantizeLinear gives the type of its zero point, which these operators may leave out.
- function: ort_quantize
  parameters: [y, scale, zero, like]
  result: QuantizeLinear(y, scale, default(zero, constant(0, like)))

- function: ort_channels_first
  parameters: [x, a]
  result: channels_first(x, x.rank) if a.channels_last else x

- function: ort_channels_restored
  parameters: [x, a]
  result: channels_last(x, x.rank) if a.channels_last else x

# Rows of packed bytes as rows of `count` numbers of `width` bits, lowest bits first.
- function: ort_unpack
  parameters: [packed, rows, width, count]
  let:
    bytes: Cast(Reshape(packed, [rows, -1, 1]), to=int32)
    fields: >-
      bytes if width == 8 else Mod(Div(bytes, [2 ** shift for shift in range(0, 8, width)]),
        2 ** width)
  result: Slice(Reshape(fields, [rows, -1]), [0], [count], [1])

- function: ort_scaled_product
  parameters: [x, w, x_scale, w_scale, x_zero, w_zero, bias]
  result: >-
    ort_plus(Mul(Cast(MatMulInteger(x, w, x_zero, w_zero), to=w_scale.dtype),
      Mul(x_scale, w_scale)), bias)

- rule: lower.onnxruntime.quantize_linear
  why: ONNX's own operator of this name.
  risk: exact
  match: com.microsoft.QuantizeLinear(x, scale, zero?, **a)
  replace: QuantizeLinear(x, scale, zero, axis=a.axis)

- rule: lower.onnxruntime.dequantize_linear
  why: ONNX's own operator of this name.
  risk: exact
  match: com.microsoft.DequantizeLinear(x, scale, zero?, **a)
  replace: DequantizeLinear(x, scale, zero, axis=a.axis)

- rule: lower.onnxruntime.qlinear_add
  why: Add, of the real values.
  risk: low
  match: com.microsoft.QLinearAdd(x, x_scale, x_zero?, y, y_scale, y_zero?, scale, zero?)
  replace: >-
    ort_quantize(Add(DequantizeLinear(x, x_scale, x_zero), DequantizeLinear(y, y_scale, y_zero)),
      scale, zero, x)

- rule: lower.onnxruntime.qlinear_mul
  why: Mul, of the real values.
  risk: low
  match: com.microsoft.QLinearMul(x, x_scale, x_zero?, y, y_scale, y_zero?, scale, zero?)
  replace: >-
    ort_quantize(Mul(DequantizeLinear(x, x_scale, x_zero), DequantizeLinear(y, y_scale, y_zero)),
      scale, zero, x)

- rule: lower.onnxruntime.qlinear_where
  why: Where, of the real values.
  risk: low
  match: com.microsoft.QLinearWhere(test, x, x_scale, x_zero, y, y_scale, y_zero, scale, zero)
  replace: >-
    QuantizeLinear(Where(test, DequantizeLinear(x, x_scale, x_zero),
      DequantizeLinear(y, y_scale, y_zero)), scale, zero)

- rule: lower.onnxruntime.qlinear_concat
  why: Concat, of the real values. Each part comes with its scale and zero point.
  risk: low
  match: com.microsoft.QLinearConcat(scale, zero, *parts, **a)
  let:
    reals: "[DequantizeLinear(*parts[at:at + 3]) for at in range(0, len(parts), 3)]"
  replace: QuantizeLinear(Concat(*reals, axis=a.axis), scale, zero)

- rule: lower.onnxruntime.qlinear_leaky_relu
  why: LeakyRelu, of the real values.
  risk: low
  match: com.microsoft.QLinearLeakyRelu(x, x_scale, x_zero?, scale, zero?, **a)
  replace: >-
    ort_quantize(LeakyRelu(DequantizeLinear(x, x_scale, x_zero), alpha=a.alpha), scale, zero, x)

- rule: lower.onnxruntime.qlinear_sigmoid
  why: Sigmoid, of the real values.
  risk: low
  match: com.microsoft.QLinearSigmoid(x, x_scale, x_zero?, scale, zero?)
  replace: ort_quantize(Sigmoid(DequantizeLinear(x, x_scale, x_zero)), scale, zero, x)

- rule: lower.onnxruntime.qlinear_softmax
  why: Softmax, of the real values. Before opset 13 it spans every axis from the given one on.
  risk: low
  match: com.microsoft.QLinearSoftmax(x, x_scale, x_zero?, scale, zero?, **a)
  let:
    real: DequantizeLinear(x, x_scale, x_zero)
    axis: default(a.axis, -1)
    y: >-
      Softmax(real, axis=axis) if a.opset >= 13
      else Reshape(Softmax(Flatten(real, axis=axis), axis=1), Shape(x))
  replace: ort_quantize(y, scale, zero, x)

- rule: lower.onnxruntime.qlinear_global_average_pool
  why: GlobalAveragePool, of the real values.
  risk: low
  match: com.microsoft.QLinearGlobalAveragePool(x, x_scale, x_zero?, scale, zero?, **a)
  let:
    y: GlobalAveragePool(ort_channels_first(DequantizeLinear(x, x_scale, x_zero), a))
  replace: ort_quantize(ort_channels_restored(y, a), scale, zero, x)

- rule: lower.onnxruntime.qlinear_average_pool
  why: AveragePool, of the real values.
  risk: low
  match: com.microsoft.QLinearAveragePool(x, x_scale, x_zero?, scale, zero?, **a)
  let:
    y: >-
      AveragePool(ort_channels_first(DequantizeLinear(x, x_scale, x_zero), a), auto_pad=a.auto_pad,
        ceil_mode=a.ceil_mode, count_include_pad=a.count_include_pad, kernel_shape=a.kernel_shape,
        pads=a.pads, strides=a.strides)
  replace: ort_quantize(ort_channels_restored(y, a), scale, zero, x)

- rule: lower.onnxruntime.qlinear_conv
  why: ONNX's own operator of this name, with the channels first.
  risk: exact
  match: com.microsoft.QLinearConv(x, *others, **a)
  let:
    y: >-
      QLinearConv(ort_channels_first(x, a), *others, auto_pad=a.auto_pad, dilations=a.dilations,
        group=a.group, kernel_shape=a.kernel_shape, pads=a.pads, strides=a.strides)
  replace: ort_channels_restored(y, a)

- rule: lower.onnxruntime.nhwc_max_pool
  why: MaxPool, with the channels first.
  risk: exact
  match: com.microsoft.NhwcMaxPool(x, **a)
  replace: channels_last(MaxPool(channels_first(x, x.rank), **a), x.rank)

- rule: lower.onnxruntime.qgemm
  why: Gemm, of the real values. The bias is in units of the product, so alpha scales it too.
  risk: low
  match: com.microsoft.QGemm(x, x_scale, x_zero, w, w_scale, w_zero, bias?, scale?, zero?, **a)
  let:
    real_bias: none if bias == none else fold(Mul(Cast(bias, to=float32), Mul(x_scale, w_scale)))
    y: >-
      Gemm(DequantizeLinear(x, x_scale, x_zero),
        DequantizeLinear(w, w_scale, w_zero, axis=0 if a.transB else 1), real_bias, alpha=a.alpha,
        beta=a.alpha, transA=a.transA, transB=a.transB)
  replace: y if scale == none else ort_quantize(y, scale, zero, x)

- rule: lower.onnxruntime.matmul_integer_to_float
  why: MatMulInteger, scaled to real values.
  risk: low
  match: com.microsoft.MatMulIntegerToFloat(x, w, x_scale, w_scale, x_zero?, w_zero?, bias?)
  replace: ort_scaled_product(x, w, x_scale, w_scale, x_zero, w_zero, bias)

- rule: lower.onnxruntime.dynamic_quantize_matmul
  why: DynamicQuantizeLinear, and then MatMulInteger, scaled to real values.
  risk: low
  match: com.microsoft.DynamicQuantizeMatMul(x, w, w_scale, w_zero?, bias?)
  let:
    quantized: DynamicQuantizeLinear(x, outputs=3)
  replace: ort_scaled_product(quantized[0], w, quantized[1], w_scale, quantized[2], w_zero, bias)

- rule: lower.onnxruntime.matmul_nbits
  why: >-
    MatMul, with weights that are unpacked and scaled block by block. The input keeps its own type,
    whatever lower accuracy the node allows.
  risk: low
  match: com.microsoft.MatMulNBits(x, packed, scales, zeros?, groups?, bias?, **a)
  let:
    width: default(a.bits, 4)
    blocks: (a.K + a.block_size - 1) // a.block_size
    levels: Cast(ort_unpack(packed, a.N, width, blocks * a.block_size), to=x.dtype)
    given_zeros: >-
      Cast(ort_unpack(zeros, a.N, width, blocks), to=x.dtype) if zeros.dtype == uint8 else zeros
    centre: 2 ** (width - 1) if zeros == none else Reshape(given_zeros, [a.N, blocks, 1])
    real: >-
      Mul(Sub(Reshape(levels, [a.N, blocks, a.block_size]), centre),
        Reshape(scales, [a.N, blocks, 1]))
    weights: Slice(Reshape(real, [a.N, blocks * a.block_size]), [0], [a.K], [1])
  where: groups == none and width in [2, 4, 8]
  replace: ort_plus(MatMul(x, Transpose(weights, perm=[1, 0])), bias)
