"""Seeded random graphs of operators that move data give the same values once they are tidied.

MD_MOVEMENT_GRAPHS sets how many graphs are tried.
"""

import os
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import load_yaml, mdconvert, parse_model, run_onnxruntime, save_model

BATCHES = (7, 1, 2)
STEP_COUNT = 14


class RandomGraph:
    """The batch is the only dynamic size. In `shapes` it is 7, which divides no fixed size."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([11, 13, 18])
        self.nodes, self.constants, self.read = [], [], set()
        shape = [7, *(self.random.choice([1, 2, 3, 4]) for _ in range(self.random.randint(1, 3)))]
        self.random.shuffle(shape)
        self.shapes = {"x": shape}
        steps = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        steps += [self.add_transpose] * 6 + [self.add_unary, self.add_reshape] * 2
        for _ in range(STEP_COUNT):
            names = list(self.shapes)
            name = names[-1] if self.random.random() < 0.8 else self.random.choice(names)
            if np.prod(self.shapes[name]) < 20000:
                self.random.choice(steps)(name, list(self.shapes[name]))

    def constant(self, values, dtype=np.int64):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def node(self, op, inputs, *shapes, **attributes):
        outputs = [f"v{len(self.nodes)}_{i}" for i in range(max(len(shapes), 1))]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        self.shapes.update(zip(outputs, shapes, strict=False))
        self.read.update(inputs)
        return outputs[0]

    def node_with_list(self, op, name, key, values, *shapes, since=13, **attributes):
        if self.opset < since:
            return self.node(op, [name], *shapes, **{key: values}, **attributes)
        return self.node(op, [name, self.constant(values)], *shapes, **attributes)

    def spelled(self, axis, shape):
        return axis - self.random.choice([0, len(shape)])

    def fixed_axis(self, shape):
        axes = [axis for axis, size in enumerate(shape) if size % 7]
        return self.random.choice(axes) if axes else None

    def add_transpose(self, name, shape):
        perm = self.random.sample(range(len(shape)), len(shape))
        earlier = [n.attribute[0].ints for n in self.nodes if n.op_type == "Transpose"]
        if earlier and len(earlier[-1]) == len(shape) and self.random.random() < 0.7:
            perm = np.argsort(earlier[-1]).tolist()
        self.node("Transpose", [name], [shape[axis] for axis in perm], perm=perm)

    def add_unary(self, name, shape):
        self.node(self.random.choice(["Abs", "Neg", "Floor"]), [name], shape)

    def add_broadcast_constant(self, name, shape):
        sizes = [size if size % 7 and self.random.random() < 0.6 else 1 for size in shape]
        sizes = sizes[self.random.randint(0, len(sizes)) :]
        values = np.arange(np.prod(sizes)).reshape(sizes) + 0.5
        self.node("Max", [name, self.constant(values, np.float32)], shape)

    def add_binary(self, name, shape):
        others = [
            other
            for other, sizes in self.shapes.items()
            if len(sizes) <= len(shape)
            and all(a in (1, b) for a, b in zip(sizes[::-1], shape[::-1], strict=False))
        ]
        self.node("Min", [self.random.choice(others), name], shape)

    def add_expand(self, name, shape):
        target = [self.random.choice([1, 3]) if size == 1 else 1 for size in shape]
        after = [max(sizes) for sizes in zip(shape, target, strict=True)]
        self.node("Expand", [name, self.constant(target)], after)

    def add_reshape(self, name, shape):
        axis = self.random.randrange(len(shape))
        if shape[axis] % 2 == 0 and len(shape) < 5 and self.random.random() < 0.5:
            shape[axis : axis + 1] = self.random.sample([2, shape[axis] // 2], 2)
        else:
            shape[axis : axis + 2] = [int(np.prod(shape[axis : axis + 2]))]
        source = self.shapes[name]
        target = [size if size % 7 else -1 for size in shape]
        dynamic = [axis for axis, size in enumerate(source) if size % 7 == 0]
        if source[dynamic[0]] in shape and self.random.random() < 0.6:
            size = self.node("Gather", [self.node("Shape", [name]), self.constant(dynamic)])
            parts = [size if item < 0 else self.constant([item]) for item in target]
            self.node("Reshape", [name, self.node("Concat", parts, axis=0)], shape)
        else:
            self.node("Reshape", [name, self.constant(target)], shape)

    def add_unsqueeze(self, name, shape):
        axis = self.random.randint(0, len(shape))
        shape.insert(axis, 1)
        if len(shape) < 6:
            self.node_with_list("Unsqueeze", name, "axes", [self.spelled(axis, shape)], shape)

    def add_squeeze(self, name, shape):
        if 1 in shape:
            axis = self.random.choice([axis for axis, size in enumerate(shape) if size == 1])
            after = shape[:axis] + shape[axis + 1 :]
            self.node_with_list("Squeeze", name, "axes", [self.spelled(axis, shape)], after)

    def resized(self, shape, axis, size):
        """None where the size would be empty, or be taken for the batch's."""
        return [*shape[:axis], size, *shape[axis + 1 :]] if size % 7 else None

    def add_slice(self, name, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return
        start, end = self.random.choice([0, 0, 1, -1, -2, -9]), self.random.choice([1, 2, -1, 99])
        step = self.random.choice([1, 1, 1, 2])
        if after := self.resized(shape, axis, len(range(shape[axis])[start:end:step])):
            items = (start, end, self.spelled(axis, shape), step)
            self.node("Slice", [name, *(self.constant([item]) for item in items)], after)

    def add_gather(self, name, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return
        sizes = self.random.choice([[], [1], [2]])
        indices = [self.random.randrange(-shape[axis], shape[axis]) for _ in range(sum(sizes) or 1)]
        inputs = [name, self.constant(np.reshape(indices, sizes))]
        after = shape[:axis] + sizes + shape[axis + 1 :]
        self.node("Gather", inputs, after, axis=self.spelled(axis, shape))

    def add_concat(self, name, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return
        like = self.resized(shape, axis, 1)
        others = [n for n, s in self.shapes.items() if self.resized(s, axis, 1) == like]
        other = self.random.choice([n for n in others if len(self.shapes[n]) == len(shape)])
        if after := self.resized(shape, axis, shape[axis] + self.shapes[other][axis]):
            self.node("Concat", [other, name], after, axis=self.spelled(axis, shape))

    def add_split(self, name, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return
        sizes = [1, shape[axis] - 1]
        parts = [self.resized(shape, axis, size) for size in sizes]
        if all(parts):
            self.node_with_list("Split", name, "split", sizes, *parts, axis=axis)

    def add_pad(self, name, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return
        pads = [0] * 2 * len(shape)
        pads[axis], pads[axis + len(shape)] = self.random.randint(0, 1), self.random.randint(0, 2)
        if after := self.resized(shape, axis, shape[axis] + sum(pads)):
            mode = self.random.choice(["constant", "edge"])
            self.node("Pad", [name, self.constant(pads)], after, mode=mode)

    def add_reduction(self, name, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return
        keeps = self.random.randint(0, 1)
        after = shape[:axis] + [1] * keeps + shape[axis + 1 :]
        axes = [self.spelled(axis, shape)]
        self.node_with_list("ReduceMax", name, "axes", axes, after, since=18, keepdims=keeps)

    def model(self):
        def declared(name):
            sizes = [
                size if size % 7 else "N" if name == "x" else None for size in self.shapes[name]
            ]
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)

        outputs = [declared(name) for name in self.shapes if name not in self.read]
        graph = helper.make_graph(self.nodes, "random", [declared("x")], outputs, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MD_MOVEMENT_GRAPHS", "100"))))
def test_tidying_keeps_every_value_and_adds_no_node(seed):
    graph = RandomGraph(seed)
    onnx.save(graph.model(), "model.onnx")
    mdconvert("model.onnx", "-o", "out.onnx")
    onnx.checker.check_model("out.onnx", full_check=True)
    assert len(onnx.load("out.onnx").graph.node) <= len(graph.nodes)
    for batch in BATCHES:
        shape = [size if size % 7 else batch for size in graph.shapes["x"]]
        feed = {"x": np.random.default_rng(seed).normal(0, 9, shape).astype(np.float32)}
        expected = run_onnxruntime("model.onnx", feed)
        for actual, wanted in zip(run_onnxruntime("out.onnx", feed), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted, strict=True)


def test_a_rejected_change_of_layout_is_not_made_again_from_its_other_transpose():
    model = parse_model(
        """g (float[N, 3, 4] x) => (float[N, 3, 4] y) {
            a = Transpose<perm = [0, 2, 1]>(x)
            b = Sin(a)
            y = Transpose<perm = [0, 2, 1]>(b)
        }"""
    )
    mdconvert(save_model(model), "-o", "out.yaml")
    (rewrite,) = load_yaml("out.yaml")["rewrites"]
    assert [node["id"] for node in load_yaml("out.yaml")["graph"]["nodes"]] == ["b"]
    mdconvert("review", "out.yaml", "--reject", rewrite["id"])
    assert [node["id"] for node in load_yaml("out.yaml")["graph"]["nodes"]] == ["a", "b", "y"]
