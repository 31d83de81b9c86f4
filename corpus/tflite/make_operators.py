"""Makes the TFLite models that are written operator by operator. Needs ai-edge-litert and onnx.

Each function fills one model. Sizes are odd and unequal on purpose, so that a swapped axis or a
pad on the wrong side changes the result.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from writer import ABSENT, FOLDER, Array, Graph, Model, options, tensor_type

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
INT32, INT64 = tensor_type(np.int32), tensor_type(np.int64)


def scalar(value: int) -> Array:
    return np.array(value, np.int32)


def window(table: str, padding: int, stride: tuple[int, int], act: int = NONE, **more: int) -> Any:
    height, width = stride
    return options(
        table, padding=padding, strideH=height, strideW=width, fusedActivationFunction=act, **more
    )


def unary(m: Model, g: Graph) -> None:
    x = g.input(np.array([-7, -2.5, -1.5, -0.3, 0, 0.5, 1.5, 2.5, 3.2, 6.5], np.float32))
    positive = g.input(m.floats(10, low=0.1, high=4))
    plain = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1"
    more = "ROUND SIGN SIN SQUARE TANH ZEROS_LIKE"
    g.join(*(g.op(code, [x]) for code in f"{plain} {more}".split()))
    g.join(*(g.op(code, [positive]) for code in ("LOG", "SQRT", "RSQRT")))
    g.op("LEAKY_RELU", [x], options("LeakyRelu", alpha=0.3))
    g.join(*(g.op("GELU", [x], options("Gelu", approximate=flag)) for flag in (False, True)))
    g.op("CAST", [x], dtype=np.int32)
    g.op("CAST", [g.op("CAST", [x], dtype=bool)])


def binary(m: Model, g: Graph) -> None:
    a, b = g.input(m.floats(2, 3, 4, low=-5, high=5)), g.input(m.floats(3, 1))
    fused = [("Add", RELU6), ("Sub", RELU), ("Mul", RELU_N1_TO_1), ("Div", NONE)]
    g.join(*(g.op(t.upper(), [a, b], options(t, fusedActivationFunction=f)) for t, f in fused))
    plain = "MAXIMUM MINIMUM FLOOR_DIV FLOOR_MOD SQUARED_DIFFERENCE".split()
    g.join(*(g.op(code, [a, b]) for code in plain))
    g.op("POW", [g.op("ABS", [a]), b])
    g.op("PRELU", [a, m.floats(1, 4)])
    g.op("ADD_N", [a, a, m.floats(2, 3, 4)])
    rise = np.array([1, 1, -1, -1, 0, 0, 2, -2, 0], np.float32)
    g.op("ATAN2", [g.input(rise), np.array([2, -2, 2, -2, 1, -1, 0, 0, 0], np.float32)])


def integers(m: Model, g: Graph) -> None:
    a = g.input(np.array([[7, -7, 7, -7], [6, 0, -6, 2]], np.int32))
    b = g.input(np.array([2, 2, -2, -2], np.int32))
    codes = "FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM BITWISE_XOR".split()
    results = [g.op(code, [a, b], dtype=np.int32) for code in codes]
    results.append(g.op("DIV", [a, b], options("Div"), np.int32))
    results.append(g.op("ADD", [a, b], options("Add", fusedActivationFunction=RELU6), np.int32))
    results.append(g.op("ADD_N", [a, a, a], dtype=np.int32))
    g.join(*results, dtype=np.int32)
    codes = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL".split()
    tests = [g.op(code, [a, b], dtype=bool) for code in codes]
    logic = [g.op(code, tests[3::2], dtype=bool) for code in ("LOGICAL_AND", "LOGICAL_OR")]
    g.join(*tests, *logic, g.op("LOGICAL_NOT", tests[:1], dtype=bool), dtype=bool)
    x = g.input(m.floats(2, 4))
    g.op("SELECT_V2", [tests[2], x, m.floats(4)])
    g.op("SELECT", [tests[2], x, m.floats(2, 4)])
    g.op("SELECT", [g.input(np.array([True, False])), x, m.floats(2, 4)])
    g.op("WHERE", [tests[2]], dtype=np.int64)
    g.op("REDUCE_ANY", [tests[0], [0]], options("Reducer"), bool)
    g.op("REDUCE_ALL", [tests[1], [1]], options("Reducer", keepDims=True), bool)


def convolutions(m: Model, g: Graph) -> None:
    x = g.input(m.floats(1, 7, 6, 4))
    bias = g.constant(m.floats(2))
    g.op("CONV_2D", [x, m.floats(2, 3, 3, 4), bias], window("Conv2D", SAME, (2, 2), RELU))
    g.op("CONV_2D", [x, m.floats(2, 2, 3, 4), bias], window("Conv2D", VALID, (2, 1), RELU6))
    g.op("CONV_2D", [x, m.floats(2, 1, 1, 2), bias], window("Conv2D", SAME, (3, 4)))
    dilated = window("Conv2D", SAME, (1, 1), dilationHFactor=3, dilationWFactor=2)
    g.op("CONV_2D", [x, m.floats(2, 2, 3, 4), bias], dilated)
    dilated = window("Conv2D", SAME, (2, 2), dilationHFactor=2, dilationWFactor=2)
    g.op("CONV_2D", [x, m.floats(2, 3, 3, 4), bias], dilated)
    doubled = window("DepthwiseConv2D", SAME, (2, 3), RELU_N1_TO_1, depthMultiplier=2)
    g.op("DEPTHWISE_CONV_2D", [x, m.floats(1, 3, 2, 8), m.floats(8)], doubled)
    # Runtimes take the multiplier from the shapes, and some converters leave the option at 0.
    dilated = window("DepthwiseConv2D", VALID, (1, 1), dilationHFactor=2)
    g.op("DEPTHWISE_CONV_2D", [x, m.floats(1, 3, 3, 4), m.floats(4)], dilated)
    small = g.input(m.floats(1, 3, 2, 3))
    for padding, kernel, size in (
        (SAME, 3, [6, 4]),
        (SAME, 3, [5, 3]),
        (SAME, 1, [6, 4]),
        (VALID, 3, [7, 5]),
        (VALID, 2, [7, 4]),
    ):
        operands = [[1, *size, 2], m.floats(2, kernel, kernel, 3), small]
        g.op("TRANSPOSE_CONV", operands, window("TransposeConv", padding, (2, 2)))
    operands = [[1, 3, 6, 2], m.floats(2, 2, 4, 3), small, bias]
    g.op("TRANSPOSE_CONV", operands, window("TransposeConv", SAME, (1, 3), RELU))
    volume = g.input(m.floats(1, 4, 3, 5, 2))
    cube = window("Conv3D", SAME, (1, 2), RELU, strideD=3)
    g.op("CONV_3D", [volume, m.floats(3, 2, 2, 2, 2), bias], cube)
    g.op("CONV_3D_TRANSPOSE", [[1, 11, 3, 10, 2], m.floats(3, 2, 3, 2, 2), volume, bias], cube)


def pools(m: Model, g: Graph) -> None:
    x = g.input(m.floats(1, 7, 6, 2))
    for code in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
        g.op(code, [x], window("Pool2D", SAME, (2, 2), filterHeight=3, filterWidth=3))
        g.op(code, [x], window("Pool2D", VALID, (3, 1), RELU, filterHeight=2, filterWidth=4))
    g.op("AVERAGE_POOL_2D", [x], window("Pool2D", VALID, (7, 6), filterHeight=7, filterWidth=6))
    g.op("MAX_POOL_2D", [x], window("Pool2D", SAME, (4, 4), filterHeight=1, filterWidth=1))
    small = g.input(m.floats(1, 3, 4, 2))
    for code, table in (
        ("RESIZE_BILINEAR", "ResizeBilinear"),
        ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
    ):
        for flags in ({}, {"alignCorners": True}, {"halfPixelCenters": True}):
            sizes = ([5, 7], [2, 2], [6, 8])
            g.join(*(g.op(code, [small, size], options(table, **flags)) for size in sizes))
    deep = g.input(m.floats(1, 2, 4, 8))
    g.op("SPACE_TO_DEPTH", [deep], options("SpaceToDepth", blockSize=2))
    g.op("DEPTH_TO_SPACE", [deep], options("DepthToSpace", blockSize=2))
    response = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.2, beta=0.6)
    g.op("LOCAL_RESPONSE_NORMALIZATION", [deep], response)
    batches = g.op("SPACE_TO_BATCH_ND", [x, [2, 3], [[1, 0], [1, 2]]])
    g.op("BATCH_TO_SPACE_ND", [batches, [3, 2], [[0, 2], [1, 0]]])
    line = g.op("SPACE_TO_BATCH_ND", [g.input(m.floats(2, 5, 2)), [2], [[2, 1]]])
    g.op("BATCH_TO_SPACE_ND", [line, [2], [[1, 0]]])


def dense(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 3, 4))
    weights, bias = g.constant(m.floats(5, 4)), g.constant(m.floats(5))
    rectified = options("FullyConnected", fusedActivationFunction=RELU)
    rows = g.op("FULLY_CONNECTED", [x, weights, bias], rectified)
    g.op("FULLY_CONNECTED", [rows, m.floats(2, 5), ABSENT], options("FullyConnected"))
    g.op("FULLY_CONNECTED", [x, m.floats(2, 12)], options("FullyConnected"))
    g.op("FULLY_CONNECTED", [x, weights, bias], options("FullyConnected", keepNumDims=True))
    g.op("BATCH_MATMUL", [x, m.floats(4, 2)], options("BatchMatMul"))
    g.op("BATCH_MATMUL", [x, x], options("BatchMatMul", adjX=True))
    g.op("BATCH_MATMUL", [x, x], options("BatchMatMul", adjY=True))
    g.join(*(g.op("SOFTMAX", [x], options("Softmax", beta=beta)) for beta in (1, 0.4)))
    g.op("LOG_SOFTMAX", [x])
    tiny = g.input(np.array([[3, 4], [0, 0], [3e-8, 4e-8]], np.float32))
    g.op("L2_NORMALIZATION", [tiny], options("L2Norm"))
    g.op("EMBEDDING_LOOKUP", [g.input(np.array([4, 0, 4], np.int32)), weights])
    g.op("FAKE_QUANT", [x], options("FakeQuant", min=-1.1, max=1.5, numBits=8))


def reductions(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 3, 4, 2))
    for code in ("SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"):
        g.op(code, [x, [1, 2]], options("Reducer", keepDims=code == "MEAN"))
    g.op("MEAN", [x, scalar(-1)], options("Reducer"))
    g.op("SUM", [x, [1, -3, 0]], options("Reducer"))
    g.op("SUM", [x, np.zeros(0, np.int32)], options("Reducer"))
    tied = g.input(np.array([[1, 3, 3, 0], [2, -1, -1, 2]], np.float32))
    g.op("ARG_MAX", [tied, scalar(1)], options("ArgMax", outputType=INT32), np.int32)
    g.op("ARG_MIN", [tied, [-1]], options("ArgMin", outputType=INT64), np.int64)
    g.many("TOPK_V2", [tied, scalar(3)], None, [np.float32, np.int32])
    g.op("CUMSUM", [x, scalar(2)], options("Cumsum"))
    g.op("CUMSUM", [tied, scalar(-1)], options("Cumsum", exclusive=True, reverse=True))
    g.op("BUCKETIZE", [tied], options("Bucketize", boundaries=[-1, 0.5, 2]), np.int32)
    repeats = g.input(np.array([5, 2, 5, 9, 2], np.float32))
    g.many("UNIQUE", [repeats], options("Unique"), [np.float32, np.int32])
    rows = g.input(m.floats(4, 3))
    g.op("SEGMENT_SUM", [rows, [0, 0, 1, 2]])
    g.op("UNSORTED_SEGMENT_SUM", [rows, g.input(np.array([2, -1, 0, 2], np.int32)), scalar(4)])


def shapes(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 1, 3, 4))
    g.op("RESHAPE", [x, [4, -1]])
    g.op("RESHAPE", [x], options("Reshape", newShape=[3, 8]))
    g.op("SQUEEZE", [x], options("Squeeze", squeezeDims=[-3]))
    matrix = g.op("SQUEEZE", [g.input(m.floats(1, 2, 1, 3))], options("Squeeze"))
    g.op("EXPAND_DIMS", [matrix, scalar(-2)])
    g.op("TRANSPOSE", [x, [2, 0, -1, 1]])
    joined = options("Concatenation", axis=-1)
    g.op("CONCATENATION", [matrix, m.floats(2, 1), matrix], joined)
    g.op("PACK", [matrix, m.floats(2, 3)], options("Pack", valuesCount=2, axis=-1))
    g.many("UNPACK", [matrix], options("Unpack", num=3, axis=1), [np.float32] * 3)
    g.many("SPLIT", [scalar(-1), x], options("Split", numSplits=2), [np.float32] * 2)
    g.many("SPLIT_V", [x, [1, -1], scalar(3)], options("SplitV", numSplits=2), [np.float32] * 2)
    g.op("TILE", [matrix, [2, 3]])
    g.op("BROADCAST_TO", [matrix, [2, 2, 3]])
    shape = g.op("SHAPE", [x], options("Shape", outType=INT32), np.int32)
    g.op("SHAPE", [x], options("Shape", outType=INT64), np.int64)
    g.op("BROADCAST_ARGS", [shape, [5, 1, 1]], dtype=np.int32)
    g.op("RANK", [x], dtype=np.int32)
    g.op("FILL", [shape, g.input(m.floats())])
    g.op("RANGE", [scalar(9), g.input(scalar(1)), scalar(-3)], dtype=np.int32)
    labels = g.input(np.array([[0, 3], [-1, 4]], np.int32))
    hot = [labels, scalar(4), np.float32(2), np.float32(-1)]
    g.op("ONE_HOT", hot, options("OneHot", axis=-1))
    g.op("ONE_HOT", hot, options("OneHot", axis=1))


def slices(m: Model, g: Graph) -> None:
    x = g.input(m.floats(3, 4, 5))
    g.op("SLICE", [x, [1, 0, 2], [1, -1, 2]])
    start = g.input(np.array([1, 2, 0], np.int32))
    g.op("SLICE", [x, start, [-1, 1, 2]])
    for begin, end, stride, masks in (
        ([0, 1, -4], [2, 9, -1], [1, 2, 1], {}),
        ([1, 2, 3], [0, 0, 0], [-1, -1, -2], {"beginMask": 1, "endMask": 6}),
        ([-1, 1], [0, 3], [1, 1], {"shrinkAxisMask": 1}),
        ([0, 2], [0, 3], [1, 1], {"ellipsisMask": 1, "shrinkAxisMask": 2}),
        ([1, 0, 0, 1], [2, 0, 0, 3], [1, 1, 1, 1], {"newAxisMask": 2, "ellipsisMask": 4}),
    ):
        g.op("STRIDED_SLICE", [x, begin, end, stride], options("StridedSlice", **masks))
    moving = options("StridedSlice", shrinkAxisMask=1, endMask=4)
    g.op("STRIDED_SLICE", [x, start, [2, 4, 0], [1, 1, 1]], moving)
    matrix = g.input(m.floats(3, 4))
    g.op("PAD", [matrix, [[1, 0], [2, 1]]])
    g.op("PADV2", [matrix, [[0, 1], [1, 0]], np.array([1.5], np.float32)])
    for mode in (0, 1):
        g.op("MIRROR_PAD", [matrix, [[2, 1], [0, 3]]], options("MirrorPad", mode=mode))
    picks = g.input(np.array([[2, 0], [1, 1], [0, 2]], np.int32))
    g.op("GATHER", [matrix, picks], options("Gather", axis=-1))
    g.op("GATHER", [x, picks], options("Gather", axis=1, batchDims=1))
    g.op("GATHER", [x, picks], options("Gather", axis=2, batchDims=1))
    g.op("GATHER_ND", [x, picks])
    g.op("SCATTER_ND", [[[1], [3], [1]], matrix, [4, 4]])
    g.op("SPARSE_TO_DENSE", [picks, [3, 3], m.floats(3), m.floats()], options("SparseToDense"))
    g.op("REVERSE_V2", [matrix, [1]])
    lengths = [2, 5, 1]
    g.op("REVERSE_SEQUENCE", [x, lengths], options("ReverseSequence", seqDim=2, batchDim=0))
    g.op("DYNAMIC_UPDATE_SLICE", [x, m.floats(1, 3, 2), start])


def lstm_weights(m: Model, width: int, cells: int, peepholes: bool = False) -> list[int | Array]:
    """Input, recurrent and peephole weights, biases, and no projection."""
    weights: list[int | Array] = [m.floats(cells, size) / 2 for size in [width] * 4 + [cells] * 4]
    weights += [m.floats(cells) if peepholes else ABSENT for _ in range(3)]
    return [*weights, *(m.floats(cells) for _ in range(4)), ABSENT, ABSENT]


def recurrent(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 5, 3))
    code, table = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"
    for batch, peepholes, fields in (
        (2, False, {"cellClip": 10}),
        (5, True, {"timeMajor": True}),
        (2, True, {"cellClip": 0.3}),
    ):
        operands = [x, *lstm_weights(m, 3, 2, peepholes), g.state(batch, 2), g.state(batch, 2)]
        g.op(code, operands, options(table, fusedActivationFunction=TANH, **fields))
    projected = lstm_weights(m, 3, 2)
    projected[4:8] = [m.floats(2, 3) for _ in range(4)]
    projected[15:] = m.floats(3, 2), m.floats(3)
    clipped = options(table, fusedActivationFunction=TANH, projClip=1.2)
    g.op(code, [x, *projected, g.state(2, 3), g.state(2, 2)], clipped)
    coupled = lstm_weights(m, 3, 2)
    coupled[0] = coupled[4] = coupled[11] = ABSENT
    operands = [x, *coupled, g.state(2, 2), g.state(2, 2)]
    g.op(code, operands, options(table, fusedActivationFunction=TANH))
    # LiteRT mixes up the states of a batch when it merges results that are not time-major.
    for merge, batch in ((False, 2), (True, 5)):
        operands = [x, *lstm_weights(m, 3, 2), *lstm_weights(m, 3, 2)]
        operands += [g.state(batch, 2) for _ in range(4)] + [ABSENT] * 9
        both = options("BidirectionalSequenceLSTM", fusedActivationFunction=TANH, timeMajor=merge)
        both.mergeOutputs = merge
        g.many("BIDIRECTIONAL_SEQUENCE_LSTM", operands, both, [np.float32] * (1 if merge else 2))
    for act, batch in ((TANH, 2), (RELU, 5)):
        simple = options("SequenceRNN", fusedActivationFunction=act, timeMajor=batch == 5)
        operands = [x, m.floats(2, 3), m.floats(2, 2), m.floats(2), g.state(batch, 2)]
        g.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, simple)


def control(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 3))
    then, otherwise, test, body = (Graph(m, name) for name in ("then", "else", "test", "body"))
    for branch, code in ((then, "Add"), (otherwise, "Mul")):
        result = branch.op(code.upper(), [branch.input(m.floats(2, 3)), m.floats(3)], options(code))
        branch.table.tensors[result].shape = [2, 3]
        branch.returns(result)
    choice = options("If", thenSubgraphIndex=then.index, elseSubgraphIndex=otherwise.index)
    for flag in (np.array(True), np.array([False])):
        g.op("IF", [g.input(flag), x], choice)

    count, limit, _ = (test.input(value) for value in (scalar(0), scalar(0), m.floats(2, 3)))
    test.returns(test.op("LESS", [count, limit], dtype=bool))
    count, limit, value = (body.input(value) for value in (scalar(0), scalar(0), m.floats(2, 3)))
    following = body.op("ADD", [count, scalar(1)], options("Add"), np.int32)
    value = body.op("TANH", [body.op("MUL", [value, m.floats(3)], options("Mul"))])
    body.table.tensors[value].shape = body.table.tensors[value - 1].shape = [2, 3]
    body.returns(following, limit, value)
    loop = options("While", condSubgraphIndex=test.index, bodySubgraphIndex=body.index)
    for trips in (3, 0):
        operands = [scalar(0), g.input(scalar(trips)), x]
        g.many("WHILE", operands, loop, [np.int32, np.int32, np.float32])


def composite(m: Model, g: Graph) -> None:
    parts = Graph(m, "parts")
    x = parts.input(m.floats(2, 3))
    parts.returns(parts.op("MUL", [parts.op("TANH", [x]), m.floats(3)], options("Mul")))
    for tensor in parts.table.tensors:
        tensor.shape = tensor.shape or [2, 3]
    x = g.input(m.floats(2, 3))
    for _ in range(2):
        x = g.op("STABLEHLO_COMPOSITE", [x])
        call = g.table.operators[-1]
        call.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
        call.builtinOptions2 = schema.StableHLOCompositeOptionsT("demo.gate", parts.index, [0])


def spectrum(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 3, 6))
    frames = g.op("EXPAND_DIMS", [x, scalar(-2)])
    bins = g.op("RFFT2D", [frames, [1, 8]], dtype=np.complex64)
    g.op("COMPLEX_ABS", [g.op("RESHAPE", [bins, [2, 3, 5]], dtype=np.complex64)])
    bins = g.op("RFFT2D", [x, [4, 4]], dtype=np.complex64)
    g.op("REAL", [bins])
    g.op("IMAG", [bins])


def suppression(m: Model, g: Graph) -> None:
    corners = m.floats(8, 2, low=0, high=1)
    boxes = g.input(np.hstack([corners, corners + 1]))
    operands = [boxes, g.input(m.floats(8, low=0, high=1)), scalar(6), np.float32(0.4)]
    operands.append(np.float32(0.1))
    g.many("NON_MAX_SUPPRESSION_V4", operands, None, [np.int32, np.int32])
    g.many("NON_MAX_SUPPRESSION_V5", [*operands, np.float32(0)], None, ["i4", "f4", "i4"])


def compressed(m: Model, g: Graph) -> None:
    """Half-precision, integer and sparse weights that are widened before use."""
    x = g.input(m.floats(1, 3, 3, 4))
    half = g.op("DEQUANTIZE", [m.floats(2, 2, 2, 4).astype(np.float16)])
    g.op("CONV_2D", [x, half, m.floats(2)], window("Conv2D", VALID, (1, 1)))
    bytes_ = m.integers(3, 4, low=-127, high=127, dtype=np.int8)
    by_row = g.op("DEQUANTIZE", [g.constant(bytes_, ([0.01, 0.02, 0.03], [0, 0, 0], 0))])
    g.op("FULLY_CONNECTED", [x, by_row], options("FullyConnected"))
    g.op("EMBEDDING_LOOKUP", [g.input(np.array([2, 0], np.int32)), g.constant(bytes_, (0.02, 0))])
    # Rows of a 4x4 matrix in compressed form, whose elements are blocks of 1x2.
    sparse = g.constant(m.floats(8))
    rows = schema.DimensionMetadataT(format=1, arraySegmentsType=3, arrayIndicesType=2)
    rows.arraySegments = schema.Uint8VectorT([0, 2, 2, 3, 4])
    rows.arrayIndices = schema.Uint16VectorT([0, 1, 1, 0])
    whole, block = schema.DimensionMetadataT(denseSize=4), schema.DimensionMetadataT(denseSize=2)
    g.table.tensors[sparse].shape = [4, 4]
    g.table.tensors[sparse].sparsity = schema.SparsityParametersT(
        [0, 1, 2], [1], [whole, rows, block]
    )
    g.op("FULLY_CONNECTED", [x, g.op("DENSIFY", [sparse])], options("FullyConnected"))


def quantized_uint8(m: Model, g: Graph) -> None:
    """The older scheme: unsigned, with one scale a tensor."""

    def weights(*shape: int) -> int:
        return g.constant(m.integers(*shape, low=0, high=255, dtype=np.uint8), (0.01, 120))

    def bias(scale: float) -> int:
        return g.constant(m.integers(4, low=-999, high=999), (scale * 0.01, 0))

    u8, wide, narrow = np.uint8, (0.08, 130), (6 / 255, 0)
    x = g.input(m.integers(1, 5, 6, 3, low=0, high=255, dtype=u8), (0.02, 128))
    padded = g.op("PAD", [x, [[0, 0], [1, 0], [0, 1], [0, 0]]], None, u8, (0.02, 128))
    table = window("Conv2D", SAME, (2, 2), RELU6)
    a = g.op("CONV_2D", [padded, weights(4, 3, 3, 3), bias(0.02)], table, u8, narrow)
    table = window("DepthwiseConv2D", SAME, (1, 1), depthMultiplier=1)
    b = g.op("DEPTHWISE_CONV_2D", [a, weights(1, 2, 2, 4), bias(narrow[0])], table, u8, wide)
    total = g.op("ADD", [a, b], options("Add"), u8, wide)
    joined = g.op("CONCATENATION", [a, total], options("Concatenation", axis=3), u8, wide)
    table = window("Pool2D", VALID, (1, 1), filterHeight=2, filterWidth=2)
    g.op("AVERAGE_POOL_2D", [joined], table, u8, wide)
    signed = g.op("QUANTIZE", [g.op("MAX_POOL_2D", [b], table, u8, wide)], None, "i1", (0.1, 3))
    g.op("LOGISTIC", [signed], None, np.int8, (1 / 256, -128))


def trailing_buffers(m: Model, g: Graph) -> None:
    x = g.input(m.floats(2, 3))
    g.op("FULLY_CONNECTED", [x, m.floats(4, 3), m.floats(4)], options("FullyConnected"))


def save_custom() -> None:
    """No runtime has this operator, so nothing is recorded."""
    m = Model("custom")
    g = m.main
    sharp = g.op("CUSTOM", [g.op("TANH", [g.input(m.floats(2, 3))])])
    m.table.operatorCodes[-1].customCode = "Sharpen"
    g.table.operators[-1].customOptions = [1, 2, 3]
    g.returns(g.op("SOFTMAX", [sharp], options("Softmax", beta=1)))
    for tensor in g.table.tensors:
        tensor.shape = [2, 3]
    (FOLDER / "custom.tflite").write_bytes(m.encode())


MAKERS: list[Callable[[Model, Graph], None]] = [
    unary,
    binary,
    integers,
    convolutions,
    pools,
    dense,
    reductions,
    shapes,
    slices,
    recurrent,
    control,
    composite,
    spectrum,
    suppression,
    compressed,
    quantized_uint8,
    trailing_buffers,
]

if __name__ == "__main__":
    save_custom()
    for maker in MAKERS:
        if maker.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            model = Model(maker.__name__)
            maker(model, model.main)
            # Integer kernels round in fixed point, and a step of difference carries on.
            model.save("0 2" if maker is quantized_uint8 else "", maker is trailing_buffers)
