"""Frozen graphs that between them hold each operator, in the forms that lower differently."""

import numpy as np
import tensorflow as tf
from graph_case import Graph, Tensor, v1
from tensorflow.python.framework.test_util import set_producer_version

raw = tf.raw_ops


def apply_each(names: str, **arguments: Tensor) -> Tensor:
    """Stacks the results of the named operators, which keeps the number of files down."""
    return tf.stack([getattr(raw, name)(**arguments) for name in names.split()])


def flat(*tensors: Tensor) -> Tensor:
    return tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], 0)


def unary(g: Graph) -> None:
    x = g.given("x", [8], [-7.5, -2.5, -0.5, -1e-3, 0, 0.5, 1.5, 6.25])
    unit = g.given("unit", [4], [1e-3, 0.25, 0.5, 0.9])
    odd = g.given("odd", [5], [np.nan, np.inf, -np.inf, 0, 1])
    whole = g.given("whole", [4], [-3, 0, 2, 7], dtype="int32")
    stored = tf.constant(np.array([0, 3, 200, 255], tf.quint8.as_numpy_dtype), tf.quint8)
    modes = ("MIN_FIRST", "MIN_COMBINED")
    tiny = unit * 1e-6
    g.output(
        any_value=apply_each(
            "Abs Neg Exp Expm1 Square Floor Ceil Round Rint Sign Sin Cos Tan Atan Sinh Cosh Tanh "
            "Asinh Erf Erfc Sigmoid",
            x=x,
        ),
        activations=apply_each("Relu Relu6 Elu Selu LeakyRelu Softplus Softsign", features=x),
        leaky=raw.LeakyRelu(features=x, alpha=0.05),
        positive=apply_each("Log Log1p Sqrt Rsqrt Reciprocal Inv Asin Acos Atanh", x=unit),
        near_zero=apply_each("Log1p Expm1", x=tiny) * 1e9,
        gelu=tf.nn.gelu(x),
        dequantized=unit
        + tf.stack(
            [raw.Dequantize(input=stored, min_range=-0.7, max_range=1.9, mode=m) for m in modes]
        ),
        acosh=tf.acosh(unit + 1),
        classes=apply_each("IsNan IsInf IsFinite", x=odd),
        integers=apply_each("Abs Neg Square Sign Invert Round", x=whole),
        casts=flat(tf.cast(x, tf.int32), tf.cast(tf.logical_not(tf.cast(x, tf.bool)), tf.int32)),
        half=tf.cast(tf.cast(x, tf.float16), tf.float64),
    )


def binary(g: Graph) -> None:
    x = g.given("x", [2, 4], [[-7.5, -2, 0, 3], [5.5, 2, -1, 9]])
    y = g.given("y", [4], [2, -2, 0.75, -4])
    i = g.given("i", [6], [-7, 7, -7, 7, 6, 0], dtype="int32")
    j = g.given("j", [6], [2, -2, -2, 2, -3, 5], dtype="int32")
    rows = g.given("rows", [2], [True, False], dtype="bool")
    g.output(
        floats=apply_each(
            "Add AddV2 Sub Mul Div RealDiv FloorDiv FloorMod Mod TruncateMod Maximum Minimum "
            "SquaredDifference Atan2",
            x=x,
            y=y,
        ),
        by_zero=apply_each("DivNoNan MulNoNan", x=1 / x + y, y=x),
        entropy=raw.Xlogy(x=x, y=tf.abs(x)),
        power=tf.pow(tf.abs(x) + 1, y),
        integers=apply_each(
            "AddV2 Sub Mul Div FloorDiv TruncateDiv FloorMod Mod TruncateMod Maximum Minimum "
            "BitwiseAnd BitwiseOr BitwiseXor",
            x=i,
            y=j,
        ),
        comparisons=apply_each("Equal NotEqual Less LessEqual Greater GreaterEqual", x=x, y=y),
        logic=apply_each("LogicalAnd LogicalOr", x=x > 0, y=y > 0),
        sums=flat(tf.add_n([x, x * y, x]), tf.cast(tf.add_n([i, j, i]), tf.float32)),
        selects=tf.stack(
            [
                raw.Select(condition=rows, x=x, y=-x),
                raw.Select(condition=x > 0, x=x, y=-x),
                raw.SelectV2(condition=y > 0, t=x, e=1.0),
            ]
        ),
        select_flags=raw.SelectV2(condition=y > 0, t=x > 0, e=x < 3),
        clips=tf.stack(
            [
                raw.ClipByValue(t=x, clip_value_min=-1.0, clip_value_max=2.5),
                raw.ClipByValue(t=x, clip_value_min=-tf.abs(x) / 2, clip_value_max=tf.abs(x) / 4),
            ]
        ),
    )


def reductions(g: Graph) -> None:
    x = g.batch("x", 3, 4)
    names = "Sum Mean Max Min Prod EuclideanNorm"
    whole = tf.cast(x * 4, tf.int32)
    values, indices = raw.TopKV2(input=x, k=2)
    g.output(
        last=apply_each(names, input=x, axis=-1),
        kept=apply_each(names, input=x, axis=[0, 2], keep_dims=True),
        no_axes=apply_each("Sum Max", input=x, axis=tf.constant([], tf.int32)),
        integers=apply_each("Sum Mean Max", input=whole, axis=[1]),
        logic=apply_each("All Any", input=x > -0.5, axis=[1]),
        positions=apply_each("ArgMax ArgMin", input=x, dimension=1),
        narrow=tf.argmax(x, -1, output_type=tf.int32),
        running=tf.stack([tf.cumsum(x, 1), tf.cumsum(x, -1, exclusive=True, reverse=True)]),
        loss=tf.nn.l2_loss(x),
        softmax=apply_each("Softmax LogSoftmax", logits=x),
        dense_loss=raw.SoftmaxCrossEntropyWithLogits(features=x[0], labels=tf.sigmoid(-x[0]))[0],
        sparse_loss=raw.SparseSoftmaxCrossEntropyWithLogits(features=x[0], labels=[3, 0, 1])[0],
        top_values=values,
        top_indices=indices,
    )


def products(g: Graph) -> None:
    a, b = g.input("a", 3, 4), g.batch("b", 3, 4)
    g.output(
        plain=tf.nn.bias_add(tf.matmul(a, g.normal(4, 2)), g.normal(2)),
        transposed=tf.matmul(a, g.normal(2, 3), transpose_a=True, transpose_b=True),
        batched=apply_each("BatchMatMul BatchMatMulV2", x=b, y=b, adj_y=True),
        broadcast=raw.BatchMatMulV3(x=b, y=a, Tout=tf.float32, adj_x=True),
        einsum=tf.einsum("bij,jk->bki", b, g.normal(4, 2)),
        old_bias=raw.BiasAddV1(value=b, bias=g.normal(4)),
    )


def shapes(g: Graph) -> None:
    x = g.batch("x", 1, 6)
    size = tf.shape(x)[0]
    passed = raw.PreventGradient(input=raw.Snapshot(input=tf.stop_gradient(x)))
    passed = raw.CheckNumerics(tensor=tf.ensure_shape(passed, [None, 1, 6]), message="x")
    first, second = tf.identity_n([passed, -x])
    g.output(
        sizes=flat(tf.shape(x), raw.Size(input=x), raw.Rank(input=x), *tf.shape_n([x, x[0]])),
        wide=tf.shape(x, tf.int64),
        reshaped=tf.reshape(x, [size, -1, 2]),
        empty=tf.reshape(x[:, :, :0], [3, 0]),
        expanded=tf.expand_dims(tf.expand_dims(x, -1), 1),
        squeezed=tf.squeeze(x, [1]),
        all_squeezed=tf.squeeze(x[:1]),
        transposed=tf.transpose(x, [2, 0, 1]),
        filled=tf.fill([size, 2], x[0, 0, 0]),
        like=tf.stack([raw.ZerosLike(x=x), raw.OnesLike(x=x)]),
        spaced=raw.LinSpace(start=x[0, 0, 0], stop=2.0, num=size * 2 - 1),
        rolled=tf.roll(x, [size, -8], [0, -1]),
        counted=tf.range(1, size * 4, 2),
        broadcast=tf.broadcast_to(x, [size, 2, 6]),
        tiled=tf.tile(x, [1, 2, 2]),
        passed=first + second * v1.placeholder_with_default(0.5, []),
        large=tf.reduce_sum(raw.Mul(x=x[0, 0, 0], y=tf.constant(0.5, shape=[300, 100])), 1)[:2],
        splat=x + tf.constant([1.0, 2.0], shape=[2, 1]) + tf.constant(3.0, shape=[2, 6]),
    )


def slices(g: Graph) -> None:
    x = g.batch("x", 4, 6)
    at = g.given("at", [], 1, -1, dtype="int32")
    g.output(
        strided=x[:, 1:-1, ::2],
        backwards=x[::-1, 2::-1, -2:0:-2],
        before_start=flat(x[:, -5::-1], x[-2::-1, 0, 0], x[0, 0, at * 7 :: -1]),
        shrunk=x[0, :, -1],
        ellipsis=x[..., tf.newaxis, 1:3],
        new_and_shrunk=x[tf.newaxis, :, 2, tf.newaxis],
        computed=flat(x[:, at], x[:, at:, :at]),
        sliced=tf.slice(x, [0, 1, 2], [-1, 2, -1]),
        computed_slice=tf.slice(x, [0, at + 1, 0], [-1, 2, at]),
        joined=tf.concat(tf.split(x, 3, -1)[::-1], 1),
        uneven=raw.Concat(concat_dim=2, values=tf.split(x, [1, -1, 2], 2)[::-1]),
        restacked=tf.stack(tf.unstack(x, axis=1)[1:], -1),
        reversed=tf.reverse(x, [1, -1]),
        sequences=tf.reverse_sequence(x[0], [1, 6, 3, 2], seq_axis=1, batch_axis=0),
        deep_sequences=tf.reverse_sequence(x, [1, 6, 3, 2], seq_axis=2, batch_axis=1),
        padded=tf.pad(x, [[0, 0], [1, 0], [0, 2]]),
        pads=tf.stack(
            [
                tf.pad(x, [[0, 0], [2, 1], [0, 3]], constant_values=1.5),
                tf.pad(x, [[0, 0], [2, 1], [0, 3]], "REFLECT"),
                tf.pad(x, [[0, 0], [2, 1], [0, 3]], "SYMMETRIC"),
            ]
        ),
    )


def indexing(g: Graph) -> None:
    x = g.input("x", 3, 4, 2)
    ids = g.given("ids", [3, 2], [[0, 2], [1, 1], [2, 0]], dtype="int32")
    rows = tf.constant([[2], [0]])
    g.output(
        gathered=raw.Gather(params=x, indices=ids),
        along=tf.gather(x, ids, axis=1),
        batched=tf.gather(x, ids, axis=1, batch_dims=1),
        points=tf.gather_nd(x, ids),
        scattered=tf.scatter_nd(ids[:, :1] // 2, x, [4, 4, 2]),
        updated=apply_each(
            "TensorScatterUpdate TensorScatterAdd", tensor=x, indices=rows, updates=x[:2] * 2
        ),
        one_hot=tf.one_hot(ids * 2 - 1, 3, on_value=5.0, off_value=-1.0),
        one_hot_first=tf.one_hot(ids, 4, axis=0, dtype=tf.int32),
        inverted=tf.math.invert_permutation(ids[:, 1]),
        unique=flat(*tf.unique(tf.reshape(ids, [-1]))),
        found=tf.where(x > 0.5),
        bands=tf.stack([tf.linalg.band_part(x, *band) for band in ((-1, 0), (0, -1), (1, 0))]),
        segments=tf.math.unsorted_segment_sum(x, ids[:, 1] // 2 - ids[:, 0] % 2 * 2, 3),
    )


def convolutions(g: Graph) -> None:
    x, volume = g.batch("x", 6, 5, 2), g.input("volume", 1, 3, 4, 3, 2)
    w, w3 = tf.constant(g.normal(3, 2, 2, 4)), tf.constant(g.normal(2, 2, 2, 2, 2))
    up = tf.constant(g.normal(3, 3, 1, 2))
    size = tf.shape(x)[0]
    g.output(
        same=tf.nn.conv2d(x, w, 2, "SAME"),
        valid=tf.nn.conv2d(x, w, [1, 2], "VALID"),
        dilated=tf.nn.conv2d(x, w, 1, "SAME", dilations=2),
        explicit=tf.nn.conv2d(x, w, 2, [[0, 0], [2, 0], [1, 1], [0, 0]]),
        grouped=tf.nn.conv2d(x, g.normal(2, 2, 1, 4), 2, "VALID"),
        depthwise=tf.nn.depthwise_conv2d(x, g.normal(3, 3, 2, 2), [1, 2, 2, 1], "SAME"),
        atrous=tf.nn.atrous_conv2d(x, w, 2, "SAME"),
        line=tf.nn.conv1d(x[:, 0], g.normal(2, 2, 3), 1, "SAME"),
        up_same=tf.nn.conv2d_transpose(x, up, [size, 12, 9, 1], 2, "SAME"),
        up_valid=tf.nn.conv2d_transpose(x, up, [size, 14, 11, 1], 2, "VALID"),
        up_sparse=tf.nn.conv2d_transpose(x, g.normal(1, 1, 1, 2), [size, 12, 10, 1], 2, "SAME"),
        conv3d=tf.nn.conv3d(volume, w3, [1, 1, 2, 1, 1], "SAME"),
        up3d=tf.nn.conv3d_transpose(volume, w3, [1, 6, 4, 3, 2], [1, 2, 1, 1, 1], "SAME"),
    )


def causal_lines(g: Graph) -> None:
    g.expected = {"onnx.Conv": 3, "onnx.Transpose": 2, "onnx.Pad": 0}
    x = g.batch("x", 7, 2)
    for rate in (1, 2, 1):
        x = tf.pad(x, [[0, 0], [2 * rate, 0], [0, 0]])
        x = tf.nn.relu(tf.nn.convolution(x, g.normal(3, 2, 2), dilations=rate) + g.normal(2))
    g.output(y=x)


def pools(g: Graph) -> None:
    x, volume = g.batch("x", 5, 4, 3), g.input("volume", 1, 3, 4, 3, 2)
    window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1]}
    g.output(
        max_same=raw.MaxPool(input=x, padding="SAME", **window),
        max_valid=raw.MaxPoolV2(input=x, padding="VALID", **window),
        max_explicit=tf.nn.max_pool2d(x, 3, 2, [[0, 0], [1, 1], [2, 0], [0, 0]]),
        max_sparse=tf.nn.max_pool2d(x, 1, 2, "SAME"),
        average_same=raw.AvgPool(value=x, padding="SAME", **window),
        average_valid=raw.AvgPool(value=x, padding="VALID", **window),
        volumes=apply_each(
            "MaxPool3D AvgPool3D",
            input=volume,
            ksize=[1, 2, 3, 2, 1],
            strides=[1, 2, 2, 1, 1],
            padding="SAME",
        ),
    )


def normalizations(g: Graph) -> None:
    x = g.batch("x", 2, 2, 3)
    scale, offset, mean = (tf.constant(g.normal(3)) for _ in range(3))
    given = {"x": x, "scale": scale, "offset": offset, "epsilon": 0.01}
    stored = given | {"mean": mean, "variance": np.abs(g.normal(3)), "is_training": False}
    versions = (raw.FusedBatchNorm, raw.FusedBatchNormV2, raw.FusedBatchNormV3)
    g.output(
        inference=tf.stack([version(**stored)[0] for version in versions]),
        training=raw.FusedBatchNormV3(**given, mean=[], variance=[], is_training=True)[0],
        local=tf.nn.lrn(x, depth_radius=1, bias=2.0, alpha=0.3, beta=0.75),
        quantized=tf.stack(
            [
                raw.FakeQuantWithMinMaxArgs(inputs=x, min=-1.0, max=1.5),
                raw.FakeQuantWithMinMaxArgs(
                    inputs=x, min=0.1, max=2.0, num_bits=4, narrow_range=True
                ),
                raw.FakeQuantWithMinMaxVars(inputs=x, min=-0.7, max=1.0),
                raw.FakeQuantWithMinMaxVarsPerChannel(inputs=x, min=[-1, -2, 0], max=[1, 0.5, 3]),
            ]
        ),
    )


def images(g: Graph) -> None:
    x = g.batch("x", 2, 4, 4)
    modes: tuple[dict[str, bool], ...] = ({}, {"align_corners": True}, {"half_pixel_centers": True})
    resizers = (raw.ResizeBilinear, raw.ResizeNearestNeighbor)
    boxes = [[0.1, 0.2, 0.9, 0.7], [1.2, -0.1, 0.3, 0.8]]
    narrow = x[..., :1]
    blocks = tf.space_to_batch(x, [2, 3], [[1, 1], [0, 2]])
    g.output(
        larger=tf.stack(
            [f(images=narrow, size=[5, 7], **mode) for f in resizers for mode in modes]
        ),
        smaller=tf.stack(
            [f(images=narrow, size=[1, 3], **mode) for f in resizers for mode in modes]
        ),
        doubled=raw.ResizeBilinear(images=tf.cast(narrow * 9, tf.int32), size=tf.shape(x)[1:3] * 2),
        cubic=tf.stack(
            [raw.ResizeBicubic(images=narrow, size=[4, 8], **mode) for mode in modes[::2]]
        ),
        crops=tf.image.crop_and_resize(narrow, boxes, [0, 0], [3, 4], extrapolation_value=7),
        to_space=tf.nn.depth_to_space(x, 2),
        to_depth=tf.nn.space_to_depth(x, 2),
        to_batch=blocks,
        from_batch=tf.batch_to_space(blocks, [2, 3], [[0, 1], [1, 0]]),
    )


def old_operators(g: Graph) -> None:
    """What early versions and their tools wrote."""
    set_producer_version(v1.get_default_graph(), 8)
    x, bias = g.batch("x", 4, 4, 2), g.normal(2)
    norm = {"t": x, "m": bias, "v": bias**2, "beta": -bias, "gamma": bias, "variance_epsilon": 0.01}
    pads = [[0, 0], [1, 2], [1, 0], [0, 0]]
    conv = {
        "paddings": pads,
        "filter": g.normal(3, 3, 2, 1),
        "strides": [1] * 4,
        "padding": "VALID",
    }
    blocks = raw.SpaceToBatch(input=x, paddings=[[1, 1], [0, 2]], block_size=2)
    g.output(
        scaled=raw.BatchNormWithGlobalNormalization(**norm, scale_after_normalization=True),
        unscaled=raw.BatchNormWithGlobalNormalization(**norm, scale_after_normalization=False),
        # After the first picture of a batch, these two differ from the operators that they join.
        padded=raw.FusedPadConv2D(input=x[:1], mode="SYMMETRIC", **conv),
        resized=raw.FusedResizeAndPadConv2D(input=x[:1], size=[6, 5], mode="REFLECT", **conv),
        blocks=raw.BatchToSpace(input=blocks, crops=[[0, 1], [1, 0]], block_size=2),
    )


def channels_first(g: Graph) -> None:
    """TensorFlow runs most of these only with oneDNN or on a GPU, so XLA computes the record."""
    x = g.input("x", 2, 4, 6, 4)
    layout = {"data_format": "NCHW"}
    w, bias = g.normal(3, 2, 4, 2), g.normal(2)

    def layers(x: Tensor) -> dict[str, Tensor]:
        y = tf.nn.bias_add(tf.nn.conv2d(x, w, [1, 1, 2, 1], "SAME", **layout), bias, **layout)
        y, _, _ = v1.nn.fused_batch_norm(y, bias, bias, bias, bias**2, is_training=False, **layout)
        return {
            "pooled": tf.nn.max_pool2d(y, 2, 2, "SAME", **layout),
            "up": tf.nn.conv2d_transpose(y, w[:, :, :1], [2, 1, 6, 4], [2, 1], "SAME", **layout),
            "blocks": tf.nn.depth_to_space(x[:1, :, :2, :2], 2, **layout),
        }

    g.output(**tf.function(layers, jit_compile=True)(x))


def detection(g: Graph) -> None:
    corners: list[list[float]] = [
        [0, 0, 1, 1],
        [0, 0.1, 1, 1.1],
        [0, 2, 1, 3],
        [1, 3.1, 0, 2.1],
        [5, 5, 6, 6],
    ]
    boxes = g.given("boxes", [None, 4], corners)
    scores = g.given("scores", [None], [0.5, 0.9, 0.7, 0.6, -0.2])
    common = {"boxes": boxes, "scores": scores, "max_output_size": 4, "iou_threshold": 0.5}
    padded, count = raw.NonMaxSuppressionV4(
        **common, score_threshold=0.0, pad_to_max_output_size=True
    )
    kept, kept_scores, _ = raw.NonMaxSuppressionV5(
        **common, score_threshold=0.0, soft_nms_sigma=0.0
    )
    g.output(
        second=raw.NonMaxSuppressionV2(**common),
        third=raw.NonMaxSuppressionV3(**common, score_threshold=0.8),
        fourth=flat(padded, count),
        fifth=kept,
        fifth_scores=kept_scores,
    )


def random_numbers(g: Graph) -> None:
    """Only what holds for every draw is recorded."""
    x = g.batch("x", 3)
    keep = g.given("keep", None, 1.0)
    g.output(
        dropout=x / keep * tf.floor(keep + tf.random.uniform(tf.shape(x))),
        normal=tf.abs(raw.RandomStandardNormal(shape=tf.shape(x), dtype=tf.float32)) < 100,
    )


def unknown_rank(g: Graph) -> None:
    """Old graphs often state nothing about their input."""
    x = g.given("x", None, g.normal(1, 5, 4, 2), g.normal(2, 4, 3, 2))
    y = tf.nn.bias_add(
        raw.Conv2D(input=x, filter=g.normal(3, 3, 2, 4), strides=[1, 2, 2, 1], padding="SAME"),
        g.normal(4),
    )
    g.output(
        pooled=tf.nn.max_pool2d(y, 2, 2, "SAME"),
        dilated=raw.Conv2D(
            input=x,
            filter=g.normal(2, 2, 2, 1),
            strides=[1] * 4,
            padding="SAME",
            dilations=[1, 2, 2, 1],
        ),
        rows=tf.reshape(x, [tf.shape(x)[0], -1]),
        softmax=raw.Softmax(logits=x)[..., 0],
        total=tf.reduce_sum(x),
        selected=raw.Select(condition=x[:, 0, 0, 0] > 0, x=x, y=-x)[..., 0],
        product=raw.BatchMatMulV2(x=x, y=x, adj_x=True),
    )


def small_network(g: Graph) -> None:
    """Written as text, and without the attributes that have their default value."""
    g.as_text = g.strip_defaults = True
    g.expected = {"onnx.Conv": 3, "onnx.Transpose": 1}
    x = g.batch("image", 6, 6, 2)
    y = tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(x, g.normal(3, 3, 2, 3), 1, "SAME"), g.normal(3)))
    z = tf.nn.depthwise_conv2d(y, g.normal(3, 3, 3, 1) / 4, [1] * 4, "SAME")
    z = v1.nn.fused_batch_norm(
        z, g.normal(3), g.normal(3), g.normal(3), [1.0, 2.0, 0.5], is_training=False
    )[0]
    y = tf.concat([tf.nn.leaky_relu(y + z), y * tf.sigmoid(y)], 3)
    y = tf.nn.max_pool2d(tf.pad(y, [[0, 0], [1, 1], [1, 1], [0, 0]]), 2, 2, "VALID")
    y = tf.reduce_mean(tf.nn.conv2d(y, g.normal(1, 1, 6, 4) / 4, 1, "VALID"), [1, 2])
    g.output(classes=tf.nn.softmax(tf.matmul(y, g.normal(4, 3) / 4)))


GRAPHS = (
    unary,
    binary,
    reductions,
    products,
    shapes,
    slices,
    indexing,
    convolutions,
    causal_lines,
    pools,
    normalizations,
    images,
    old_operators,
    channels_first,
    detection,
    random_numbers,
    unknown_rank,
    small_network,
)
