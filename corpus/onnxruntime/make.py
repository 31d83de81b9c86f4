"""Writes models of ONNX Runtime's own operators, beside the values that ONNX Runtime gives.

usage: make.py OUT_DIR

Needs onnx and onnxruntime 1.24.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
BATCH, LENGTH, WIDTH, HEADS = 2, 3, 8, 2


class Graph:
    """A graph in which every result of every node is an output."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.feeds: dict[str, Array] = {}
        self.proto = onnx.GraphProto(name="corpus")

    def normal(self, *shape: int) -> Array:
        return self.random.standard_normal(shape).astype(np.float32)

    def integers(self, dtype: Any, low: int, high: int, *shape: int) -> Array:
        return self.random.integers(low, high, shape).astype(dtype)

    def input(self, name: str, value: Array, *free_sizes: str | None) -> str:
        self.feeds[name] = value
        names = [*free_sizes, *[None] * (value.ndim - len(free_sizes))]
        shape = [free or size for free, size in zip(names, value.shape, strict=True)]
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.proto.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def operand(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name = f"constant_{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add(
        self, op: str, *inputs: Any, outputs: tuple[int, ...] = (0,), **attributes: Any
    ) -> None:
        stem = f"{op}_{len(self.proto.node)}"
        names = [f"{stem}_{index}" if index in outputs else "" for index in range(max(outputs) + 1)]
        domain = "" if op == "SimplifiedLayerNormalization" else "com.microsoft"
        operands = [self.operand(value) for value in inputs]
        self.proto.node.append(
            helper.make_node(op, operands, names, stem, domain=domain, **attributes)
        )
        self.proto.output.extend(onnx.ValueInfoProto(name=name) for name in names if name)


def fused(graph: Graph) -> None:
    add, normal = graph.add, graph.normal
    x = graph.input("x", normal(BATCH, LENGTH, WIDTH), "batch", "length")
    skip = graph.input("skip", normal(BATCH, LENGTH, WIDTH), "batch", "length")
    add("Gelu", x)
    add("FastGelu", x)
    add("FastGelu", x, normal(WIDTH))
    add("BiasGelu", x, normal(WIDTH))
    add("QuickGelu", x)
    add("SimplifiedLayerNormalization", x, normal(WIDTH), epsilon=1e-3)
    add("SkipLayerNormalization", x, skip, normal(WIDTH))
    add("SkipLayerNormalization", x, skip, *normal(3, WIDTH), outputs=(0, 3), epsilon=1e-3)
    add(
        "SkipSimplifiedLayerNormalization", x, skip, *normal(2, WIDTH), outputs=(0, 3), epsilon=1e-3
    )
    add("FusedMatMul", x, skip, transB=1, alpha=0.5)
    add("FusedMatMul", x, skip, transA=1)

    ids = graph.input("ids", graph.integers(np.int32, 0, 5, BATCH, LENGTH), "batch", "length")
    mask = graph.input("mask", np.array([[1, 1, 1], [1, 1, 0]], np.int32), "batch", "length")
    tables, norm = normal(3, 5, WIDTH), normal(2, WIDTH)
    add("EmbedLayerNormalization", ids, mask, *tables, *norm, mask, outputs=(0, 1, 2))
    add("EmbedLayerNormalization", ids, "", *tables[:2], "", *norm, "", ids, outputs=(0, 1))

    image = graph.input("image", normal(BATCH, 2, 3, 3), "batch")
    activations = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.1], "Clip": [0.0, 1.5]}
    for name, values in (activations | {"HardSigmoid": [0.2, 0.4]}).items():
        given: dict[str, Any] = {"activation_params": values} if values else {}
        add("FusedConv", image, normal(2, 2, 2, 2), normal(2), activation=name, **given)
    add("FusedConv", image, normal(2, 1, 3, 3), "", image, activation="Relu", pads=[1] * 4, group=2)
    rows = graph.input("rows", normal(BATCH, 4), "batch")
    add("FusedGemm", rows, normal(3, 4), normal(3), activation="Relu", transB=1)
    add("FusedGemm", rows, normal(4, 3), activation="LeakyRelu", activation_alpha=0.1, alpha=0.5)


def attention(graph: Graph) -> None:
    add, normal = graph.add, graph.normal
    x = graph.input("x", normal(BATCH, LENGTH, WIDTH), "batch", "length")
    memory = graph.input("memory", normal(BATCH, 4, WIDTH), "batch", "memory_length")
    mask = graph.input("mask", np.array([[1, 1, 1], [1, 0, 1]], np.int32), "batch", "length")
    lengths = graph.input("lengths", np.array([3, 2], np.int32), "batch")
    past = graph.input("past", normal(2, BATCH, HEADS, 2, 4), None, "batch", None, "past_length")
    key, value = (
        graph.input(name, normal(BATCH, HEADS, 2, 4), "batch", None, "past_length") for name in "kv"
    )
    weights, bias = graph.operand(normal(WIDTH, 3 * WIDTH) * 0.4), graph.operand(normal(3 * WIDTH))
    score_bias = graph.input("score_bias", normal(1, HEADS, 3, 3), None, None, "length", "length")

    add("Attention", x, weights, bias, num_heads=HEADS)
    add("Attention", x, weights, bias, mask, "", score_bias, num_heads=HEADS, scale=0.3)
    add("Attention", x, weights, bias, lengths, num_heads=HEADS, mask_filter_value=-2.0)
    add(
        "Attention",
        x,
        weights,
        bias,
        mask,
        num_heads=HEADS,
        unidirectional=1,
        mask_filter_value=-2.0,
    )
    add("Attention", x, weights, bias, "", past, outputs=(0, 1), num_heads=HEADS, unidirectional=1)
    add("Attention", x, normal(WIDTH, 14), normal(14), num_heads=HEADS, qkv_hidden_sizes=[4, 4, 6])
    bounds = graph.input("bounds", np.array([3, 2, 1, 0], np.int32), "bound_count")
    add("Attention", x, weights, bias, bounds, num_heads=HEADS)
    levels = graph.input(
        "levels", graph.integers(np.uint8, 0, 256, BATCH, LENGTH, WIDTH), "batch", "length"
    )
    small = graph.integers(np.int8, -60, 60, WIDTH, 3 * WIDTH)
    add(
        "QAttention",
        levels,
        small,
        bias,
        np.float32(0.01),
        np.float32(0.01),
        mask,
        np.uint8(120),
        num_heads=HEADS,
    )
    add("MultiHeadAttention", x, memory, memory, bias, num_heads=HEADS)
    add("MultiHeadAttention", x, x, x, "", mask, score_bias, num_heads=HEADS)
    add("MultiHeadAttention", x, key, value, num_heads=HEADS)
    cached = (x, x, x, "", "", "", key, value)
    add("MultiHeadAttention", *cached, outputs=(0, 1, 2), num_heads=HEADS, unidirectional=1)

    positions = graph.input(
        "positions", graph.integers(np.int64, 0, 6, BATCH, LENGTH), "batch", "length"
    )
    add("RotaryEmbedding", x, positions, *normal(2, 6, 2))
    add("RotaryEmbedding", x, positions, *normal(2, 6, 2), interleaved=1)
    add("RotaryEmbedding", x, positions, *normal(2, 6, 1), num_heads=HEADS, rotary_embedding_dim=2)
    add("RotaryEmbedding", key, np.array([1]), *normal(2, 6, 2))


def grouped_attention(graph: Graph) -> None:
    """One step of decoding, in which the samples have pasts of different lengths, and a prompt."""
    add, normal = graph.add, graph.normal
    heads: dict[str, Any] = {"num_heads": 4, "kv_num_heads": 2, "outputs": (0, 1, 2)}
    step = [
        graph.input(name, normal(BATCH, 1, width), "batch", "step")
        for name, width in (("q", 64), ("k", 32), ("v", 32))
    ]
    past = [
        graph.input(name, normal(BATCH, 2, 3, 16), "batch", None, "past_length")
        for name in ("past_k", "past_v")
    ]
    last = graph.input("last", np.array([3, 1], np.int32), "batch")
    total = graph.input("total", np.array(4, np.int32))
    add("GroupQueryAttention", *step, *past, last, total, *normal(2, 4, 8), do_rotary=1, **heads)
    add("GroupQueryAttention", *step, *past, last, total, local_window_size=2, scale=0.4, **heads)
    packed = graph.input("packed", normal(1, 3, 64), None, "length")
    add(
        "GroupQueryAttention", packed, "", "", "", "", np.array([2], np.int32), np.int32(3), **heads
    )


def quantized_weights(graph: Graph) -> None:
    add, normal, integers = graph.add, graph.normal, graph.integers
    x = graph.input("x", normal(BATCH, LENGTH, 40), "batch", "length")
    sizes: dict[str, Any] = {"K": 40, "N": 3, "block_size": 16}
    scales = graph.operand(normal(3, 3) * 0.05)
    nibbles = graph.operand(integers(np.uint8, 0, 256, 3, 3, 8))
    add("MatMulNBits", x, nibbles, scales, bits=4, **sizes)
    add(
        "MatMulNBits",
        x,
        nibbles,
        scales,
        integers(np.uint8, 0, 256, 3, 2),
        "",
        normal(3),
        bits=4,
        **sizes,
    )
    add("MatMulNBits", x, nibbles, scales, normal(3, 3) + 8, bits=4, **sizes)
    weights, zeros = integers(np.int8, -60, 60, 40, 3), integers(np.int8, -3, 3, 3)
    add("DynamicQuantizeMatMul", x, weights, np.abs(normal(3)) * 0.01, zeros, normal(3))
    rows = graph.input("rows", integers(np.uint8, 0, 256, BATCH, 40), "batch")
    add(
        "MatMulIntegerToFloat",
        rows,
        weights,
        np.float32(0.02),
        np.abs(normal(3)) * 0.01,
        np.uint8(120),
    )


def quantized(graph: Graph) -> None:
    add, integers = graph.add, graph.integers
    a = (
        graph.input("a", integers(np.uint8, 0, 256, BATCH, 2, 3, 3), "batch"),
        np.float32(0.0213),
        np.uint8(120),
    )
    b = (
        graph.input("b", integers(np.uint8, 0, 256, BATCH, 2, 3, 3), "batch"),
        np.float32(0.0171),
        np.uint8(99),
    )
    result, unit = (np.float32(0.0307), np.uint8(128)), (np.float32(1 / 256), np.uint8(0))
    add("QLinearAdd", *a, *b, *result)
    add("QLinearMul", *a, *b, *result)
    add("QLinearLeakyRelu", *a, *result, alpha=0.1)
    add("QLinearSigmoid", *a, *unit)
    add("QLinearSoftmax", *a, *unit, axis=1, opset=13)
    add("QLinearConcat", *result, *a, *b, axis=1)
    add("QLinearWhere", np.array([True, False, True]), *a, *b, *result)
    add("QLinearGlobalAveragePool", *a, *result)
    add("QLinearGlobalAveragePool", *a, *result, channels_last=1)
    add("QLinearAveragePool", *a, *result, kernel_shape=[2, 2], pads=[1, 1, 0, 0])
    rows = graph.input("rows", integers(np.uint8, 0, 256, BATCH, 4), "batch"), *a[1:]
    weights = (
        integers(np.int8, -60, 60, 3, 4),
        np.array([0.011, 0.013, 0.02], np.float32),
        np.zeros(3, np.int8),
    )
    add("QGemm", *rows, *weights, integers(np.int32, -900, 900, 3), *result, transB=1)
    add("QGemm", *rows, *weights, transB=1, alpha=0.5)
    kernel = integers(np.int8, -60, 60, 2, 3, 2, 2), np.float32(0.011), np.int8(0)
    add("QLinearConv", *a, *kernel, *result, channels_last=1)
    add("NhwcMaxPool", a[0], kernel_shape=[2, 2])
    add("DequantizeLinear", *a)
    add("QuantizeLinear", graph.input("x", graph.normal(BATCH, 4), "batch"), *result)


def write(fill: Callable[[Graph], None], folder: Path) -> None:
    graph = Graph()
    fill(graph)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph.proto, opset_imports=opsets, ir_version=8)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(
        None, graph.feeds
    )
    outputs = dict(zip((output.name for output in model.graph.output), results, strict=True))
    for output in model.graph.output:
        element = helper.np_dtype_to_tensor_dtype(outputs[output.name].dtype)
        output.type.CopyFrom(
            helper.make_tensor_type_proto(element, [None] * outputs[output.name].ndim)
        )
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    for stem, values in (("input", graph.feeds), ("output", outputs)):
        for index, (name, value) in enumerate(values.items()):
            onnx.save_tensor(numpy_helper.from_array(value, name), data / f"{stem}_{index}.pb")


if __name__ == "__main__":
    for family in (fused, attention, grouped_attention, quantized_weights, quantized):
        write(family, Path(sys.argv[1]) / family.__name__)
