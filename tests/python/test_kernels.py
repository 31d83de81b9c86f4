"""Versions, attributes and sizes that ONNX's suite leaves out, against ONNX Runtime."""

from itertools import product

import numpy as np
import onnx
import pytest
from running import assert_agrees_with_onnxruntime, run_model, save_inputs, single_node
from support import refusal, save_model

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def positives(*shape):
    return np.abs(floats(*shape)) + 0.5


def integers(dtype, *shape, low=0, high=100):
    return RANDOM.integers(low, high, shape).astype(dtype)


def f32(values):
    return np.array(values, np.float32)


def texts(*values):
    return np.array(values, object)


def case(op, opset, *inputs, **attributes):
    return pytest.param(op, opset, inputs, attributes, id=f"{op.rpartition('.')[2]}-{opset}")


def products():
    shapes = [
        ((70, 131), (131, 67)),
        ((5,), (2, 5, 3)),
        ((2, 1, 4, 5), (3, 5, 2)),
        ((2, 4, 5), (5,)),
    ]
    for a, b in [*shapes, ((3, 0), (0, 4))]:
        yield case("MatMul", 13, floats(*a), floats(*b))
    yield case(
        "MatMul", 13, integers(np.int64, 2, 3, high=2**31), integers(np.int64, 3, 2, high=2**30)
    )
    yield case("Gemm", 7, floats(66, 3), floats(9, 66), floats(3, 1), transA=1, transB=1, beta=0.5)
    yield case("Einsum", 12, floats(2, 3, 4), floats(1, 4, 5), floats(5), equation="...ij, ...jk,k")
    yield case("Einsum", 12, floats(3, 3, 2), floats(2), equation="iib,a")
    yield case("Det", 11, floats(2, 5, 5))


def convolutions():
    for pad, stride in product(["SAME_UPPER", "SAME_LOWER", "VALID"], [1, 2, 3]):
        window = {"auto_pad": pad, "strides": [stride, 2]}
        yield case(
            "Conv", 11, floats(2, 4, 17, 19), floats(6, 2, 4, 3), floats(6), group=2, **window
        )
        yield case(
            "ConvTranspose",
            11,
            floats(2, 4, 12, 13),
            floats(4, 3, 4, 3),
            floats(6),
            group=2,
            **window,
        )
        for op in ["MaxPool", "AveragePool", "LpPool"]:
            yield case(op, 11, floats(1, 2, 7, 8), kernel_shape=[4, 3], **window)
    yield case(
        "Conv",
        1,
        floats(1, 2, 5, 6, 7),
        floats(3, 2, 2, 3, 2),
        dilations=[2, 1, 3],
        pads=[1, 0, 2, 0, 3, 1],
    )
    yield case(
        "ConvTranspose",
        1,
        floats(1, 2, 5),
        floats(2, 3, 3),
        strides=[3],
        dilations=[2],
        pads=[1, 2],
        output_padding=[1],
    )
    yield case(
        "ConvTranspose",
        11,
        floats(1, 1, 4, 4),
        floats(1, 2, 3, 3),
        strides=[2, 2],
        output_shape=[8, 6],
    )
    for size, counts in product([5, 6, 7], [0, 1]):
        window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 1, 1, 1], "ceil_mode": 1}
        yield case("AveragePool", 22, floats(1, 2, size, size), count_include_pad=counts, **window)
        yield case(
            "MaxPool",
            22,
            floats(2, 2, size, 9),
            outputs=2,
            storage_order=counts,
            dilations=[2, 1],
            **window,
        )
    yield case("MaxPool", 12, integers(np.int8, 1, 2, 9, low=-100), kernel_shape=[3], pads=[2, 1])
    yield case("GlobalLpPool", 2, floats(2, 3, 4, 5), p=3)


def norms():
    for op in ["Softmax", "LogSoftmax", "Hardmax"]:
        yield case(op, 11, floats(2, 3, 4))
        yield case(op, 13, floats(2, 3, 4), axis=1)
    yield case(
        "BatchNormalization", 7, floats(2, 3, 4), *[positives(3, 4) for _ in range(4)], spatial=0
    )
    yield case("BatchNormalization", 15, floats(5, 3), *[positives(3) for _ in range(4)])
    yield case("GroupNormalization", 21, floats(2, 6, 5), floats(6), floats(6), num_groups=2)
    yield case("LayerNormalization", 17, floats(2, 3, 4), floats(3, 4), axis=1, outputs=3)
    yield case("LpNormalization", 1, f32([[0, 0], [3, -4]]), p=1)
    yield case("LRN", 13, floats(2, 7, 2, 2), size=5, alpha=0.5)
    for across in [0, 1]:
        yield case("MeanVarianceNormalization", 8, floats(2, 3, 4, 5), across_channels=across)


def resizes():
    image = floats(1, 2, 7, 10)
    mappings = [
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
    ]
    roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    for mapping, sizes in product(mappings, [[1, 2, 14, 5], [1, 2, 3, 23]]):
        common = {"coordinate_transformation_mode": mapping}
        for mode in ["linear", "cubic"]:
            yield case("Resize", 19, image, None, None, sizes, mode=mode, **common)
        for rounding in roundings:
            yield case("Resize", 19, image, None, None, sizes, nearest_mode=rounding, **common)
    for mode in ["nearest", "linear"]:
        yield case("Resize", 10, image, f32([1, 1, 1.5, 0.7]), mode=mode)
        yield case("Resize", 10, image, f32([1, 1, 0.6, 0.7]), mode=mode)
        yield case("Upsample", 9, image, f32([1, 1, 1.5, 3]), mode=mode)
        yield case("Upsample", 7, image, scales=[1.0, 1.0, 2.0, 2.5], mode=mode)
    yield case(
        "Resize",
        11,
        image,
        f32([]),
        f32([]),
        [1, 2, 5, 13],
        coordinate_transformation_mode="tf_half_pixel_for_nn",
        nearest_mode="floor",
    )
    for mode, padding, aligns in product(
        ["bilinear", "nearest", "bicubic"], ["zeros", "border", "reflection"], [0, 1]
    ):
        yield case(
            "GridSample",
            16,
            image,
            floats(1, 4, 5, 2),
            mode=mode,
            padding_mode=padding,
            align_corners=aligns,
        )


def recurrences():
    for (op, gates), direction in product(
        [("RNN", 1), ("GRU", 3), ("LSTM", 4)], ["reverse", "bidirectional"]
    ):
        count, rows = 1 + (direction == "bidirectional"), gates * 4
        inputs = [
            floats(5, 3, 2),
            floats(count, rows, 2),
            floats(count, rows, 4),
            floats(count, 2 * rows),
        ]
        inputs += [np.array([5, 1, 3], np.int32), floats(count, 3, 4)]
        common = {"hidden_size": 4, "direction": direction, "outputs": 2}
        yield case(op, 14, *inputs, clip=0.8, **common)
        if op == "GRU":
            yield case(op, 7, *inputs, linear_before_reset=1, **common)
        if op == "LSTM":
            inputs += [floats(count, 3, 4), floats(count, 12)]
            common["outputs"] = 3
            yield case(op, 7, *inputs, input_forget=1, **common)
            names = ["HardSigmoid", "Softsign", "LeakyRelu"] * count
            parameters = {"activation_alpha": [0.3, 0.1] * count, "activation_beta": [0.4] * count}
            yield case(op, 14, *inputs, activations=names, **parameters, **common)


def quantized():
    zero, scale = np.uint8(7), np.float32(0.02)
    x, w = integers(np.uint8, 2, 4, 6, 6), integers(np.uint8, 6, 2, 3, 3)
    bias = integers(np.int32, 6, low=-999)
    yield case(
        "QLinearConv",
        10,
        x,
        scale,
        zero,
        w,
        positives(6) / 90,
        zero,
        scale * 9,
        zero,
        bias,
        group=2,
        pads=[1] * 4,
    )
    yield case("ConvInteger", 10, x, w, zero, zero, group=2, strides=[2, 1])
    b = integers(np.uint8, 6, 5)
    yield case("MatMulInteger", 10, x, b, zero, integers(np.uint8, 5))
    yield case(
        "QLinearMatMul",
        10,
        x,
        scale,
        zero,
        b,
        positives(5) / 90,
        integers(np.uint8, 5),
        scale,
        zero,
    )
    yield case(
        "QuantizeLinear",
        21,
        floats(2, 7, 3) * 99,
        positives(2, 3, 3),
        integers(np.int8, 2, 3, 3),
        block_size=3,
    )
    yield case("DynamicQuantizeLinear", 11, np.zeros(3, np.float32), outputs=3)


def others():
    image = floats(2, 2, 9, 11)
    boxes = f32([[1.2, 0.4, 8.7, 6.1], [-3, -2, 14, 12], [4, 4, 4.2, 4.1]])
    for opset in [10, 16]:
        yield case(
            "RoiAlign",
            opset,
            image,
            boxes,
            [1, 0, 1],
            output_height=2,
            output_width=3,
            spatial_scale=0.9,
        )
    yield case(
        "MaxRoiPool", 1, image, np.hstack([f32([[1], [0], [1]]), boxes]), pooled_shape=[2, 3]
    )
    yield case(
        "NonMaxSuppression", 11, floats(2, 30, 4), floats(2, 3, 30), [9], f32([0.2]), f32([-0.5])
    )
    yield case("DFT", 17, floats(2, 12, 3, 2), np.int64(16))
    yield case("DFT", 20, floats(2, 3, 12, 1), np.int64(9), onesided=1)
    yield case("STFT", 17, floats(2, 40, 1), np.int64(5), floats(12), onesided=0)
    yield case(
        "Attention",
        23,
        floats(2, 3, 16),
        floats(2, 5, 8),
        floats(2, 5, 6),
        floats(2, 1, 3, 5),
        q_num_heads=4,
        kv_num_heads=2,
    )
    yield case("StringSplit", 20, texts("a,b,,c", "d"), delimiter=",", maxsplit=2, outputs=2)
    yield case("RegexFullMatch", 20, texts("ab", "a", "ab\n", "éb"), pattern="a|.b$")
    pool = {
        "pool_strings": ["a", "b", "a", "b", "b", "b"],
        "ngram_counts": [0, 2],
        "ngram_indexes": [0, 1, 2, 3],
    }
    lengths = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 1}
    yield case(
        "TfIdfVectorizer",
        9,
        texts(*"abbcab"),
        mode="TFIDF",
        weights=[0.5, 2.0, 3.0, 4.0],
        **pool,
        **lengths,
    )


def trees(prefix, targets):
    """Two stumps."""
    return {
        "nodes_treeids": [0, 0, 0, 1, 1, 1],
        "nodes_nodeids": [0, 1, 2] * 2,
        "nodes_featureids": [0, 0, 0, 2, 0, 0],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_GT", "LEAF", "LEAF"],
        "nodes_values": [0.1, 0.0, 0.0, -0.2, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0] * 2,
        "nodes_falsenodeids": [2, 0, 0] * 2,
        "nodes_missing_value_tracks_true": [1, 0, 0, 0, 0, 0],
        f"{prefix}_treeids": [0, 0, 1, 1],
        f"{prefix}_nodeids": [1, 2, 1, 2],
        f"{prefix}_ids": targets,
    }


def classical():
    def ml(op, *inputs, **attributes):
        return case(f"ai.onnx.ml.{op}", 3, *inputs, **attributes)

    def numbers(count):
        return floats(count).tolist()

    x = floats(12, 3)
    gaps = np.where(x > 1, np.float32("nan"), x)
    for aggregate in ["SUM", "AVERAGE", "MIN", "MAX"]:
        forest = trees("target", [0] * 4) | {
            "target_weights": numbers(4),
            "base_values": numbers(1),
        }
        yield ml("TreeEnsembleRegressor", gaps, n_targets=1, aggregate_function=aggregate, **forest)
    for targets, weights, transform in [
        ([0, 1, 2, 1], [0.3, 0.4, 0.35, 0.2], "SOFTMAX_ZERO"),
        ([0] * 4, [0.1, 0.4, 0.35, 0.2], "NONE"),
        ([0] * 4, [-0.6, 0.4, 0.35, -0.2], "LOGISTIC"),
    ]:
        labels = ["a", "b", "c"] if any(targets) else ["no", "yes"]
        forest = trees("class", targets) | {"class_weights": weights, "post_transform": transform}
        yield ml("TreeEnsembleClassifier", gaps, classlabels_strings=labels, outputs=2, **forest)
    yield ml("LinearRegressor", x, coefficients=numbers(6), intercepts=numbers(2), targets=2)
    yield ml(
        "LinearClassifier",
        x,
        coefficients=numbers(9),
        intercepts=numbers(3),
        classlabels_ints=[5, 6, 7],
        post_transform="SOFTMAX",
        outputs=2,
    )
    for kernel in ["LINEAR", "POLY", "RBF", "SIGMOID"]:
        machine = {
            "kernel_type": kernel,
            "kernel_params": [0.3, 0.5, 2.0],
            "support_vectors": numbers(12),
        }
        yield ml("SVMRegressor", x, n_supports=4, coefficients=numbers(4), rho=[0.2], **machine)
    for sizes, has_probabilities in product([[1, 2, 1], [3, 1]], [False, True]):
        pairs = len(sizes) * (len(sizes) - 1) // 2
        fitted = {"coefficients": numbers(4 * (len(sizes) - 1)), "rho": numbers(pairs), **machine}
        fitted |= {"prob_a": numbers(pairs), "prob_b": numbers(pairs)} if has_probabilities else {}
        yield ml(
            "SVMClassifier",
            x,
            vectors_per_class=sizes,
            classlabels_ints=list(range(len(sizes))),
            outputs=2,
            **fitted,
        )
    for norm in ["MAX", "L1", "L2"]:
        yield ml("Normalizer", x, norm=norm)
    yield ml("Scaler", x, offset=numbers(3), scale=numbers(3))
    yield ml("Imputer", gaps, imputed_value_floats=numbers(3), replaced_value_float=float("nan"))
    yield ml("FeatureVectorizer", x, x, inputdimensions=[2, 5])
    yield ml("OneHotEncoder", f32([[1, 9], [4, 1]]), cats_int64s=[4, 1])
    yield ml("CategoryMapper", [3, 4], cats_int64s=[4, 1], cats_strings=["x", "y"])
    yield ml("LabelEncoder", f32([1.5, 2]), keys_floats=[1.5], values_strings=["x"])
    yield case("ai.onnx.ml.LabelEncoder", 1, texts("y", "z"), classes_strings=["x", "y"])


FAMILIES = [products, convolutions, norms, resizes, recurrences, quantized, others, classical]


@pytest.mark.parametrize(
    ("op", "opset", "inputs", "attributes"), [c for family in FAMILIES for c in family()]
)
def test_agrees_with_onnxruntime(op, opset, inputs, attributes):
    assert_agrees_with_onnxruntime(*single_node(op, opset, inputs, **attributes))


def test_group_normalization_18_scales_whole_groups():
    x = f32([[[1], [3], [5], [9]]])
    model, feeds = single_node(
        "GroupNormalization", 18, [x, f32([2, 3]), f32([0, 1])], num_groups=2
    )
    np.testing.assert_allclose(run_model(model, feeds)[0].ravel(), [-2, 2, -2, 4], atol=1e-4)


def test_a_product_accumulates_in_double():
    model, feeds = single_node("MatMul", 13, [f32([1e8, 1, -1e8]), f32([1, 1, 1])])
    assert run_model(model, feeds)[0] == 1


def test_a_huge_pooling_window_costs_no_more_than_its_image():
    window = {"kernel_shape": [10**9] * 2, "pads": [10**9 - 2, 10**9 - 2, 0, 0]}
    model, feeds = single_node("MaxPool", 12, [f32([[[[1, 4], [3, 2]]]])], **window)
    assert run_model(model, feeds)[0].tolist() == [[[[4]]]]


CYCLE = trees("target", [0] * 4) | {"nodes_truenodeids": [0] * 6, "target_weights": [1.0] * 4}
FAULTS = [
    (case("MatMul", 13, floats(2, 3), floats(4, 2)), "inner sizes differ: 3 and 4"),
    (case("Conv", 11, floats(1, 3, 5), floats(2, 2, 3)), "channels differ: 3 and 2"),
    (case("Conv", 11, floats(1, 2, 5), floats(2, 2, 3), strides=[0]), "strides"),
    (case("Conv", 11, floats(1, 2, 5), floats(2, 2, 3), stride=[2]), "stride"),
    (case("MaxPool", 12, floats(1, 1, 2), kernel_shape=[9]), "output size"),
    (case("Resize", 19, floats(4), None, f32([2]), mode="lanczos"), "lanczos"),
    (case("Einsum", 12, floats(2), equation="ij"), "does not fit rank 1"),
    (
        case("RNN", 14, floats(1, 1, 1), floats(1, 1, 1), floats(1, 1, 1), activations=["Gelu"]),
        "Gelu",
    ),
    (case("RNN", 14, *[floats(1, 1, 1)] * 3, None, np.array([2], np.int32)), "length 2"),
    (case("NegativeLogLikelihoodLoss", 13, floats(1, 2), [2]), "label 2"),
    (case("RegexFullMatch", 20, texts("a"), pattern="("), "regular expression"),
    (case("ai.onnx.ml.TreeEnsembleRegressor", 3, f32([[0, 0, 0]]), n_targets=1, **CYCLE), "cycle"),
    (case("Relu", 14, floats(1), body=onnx.GraphProto(name="stray")), "body"),
    (case("com.example.Novel", 1, floats(1)), "unknown"),
]


@pytest.mark.parametrize(("fault", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_a_fault_is_refused_with_its_node_and_cause(fault, cause):
    op, opset, inputs, attributes = fault.values
    model, feeds = single_node(op, opset, inputs, **attributes)
    arguments = ["run", save_model(model), "--inputs", save_inputs(feeds), "--no-rewrite"]
    message = refusal(*arguments, "-o", "out").splitlines()[-1]
    assert "node 'only'" in message
    assert cause in message
