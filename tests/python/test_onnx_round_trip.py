"""ONNX comes back as it went in, directly and by way of YAML."""

import os
import random
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_fields import assert_same_model
from support import CORPUS, ONNX_SUITE, mdconvert, parse_model, run_onnxruntime, save_model

RUNNABLE = sorted((CORPUS / "onnx").glob("*.onnx"))
ROUTES = [["out.onnx"], ["between.yaml", "out.onnx"]]
by_each_route = pytest.mark.parametrize("route", ROUTES, ids=lambda route: route[0])


def assert_survives(source, route):
    current = source
    for step in route:
        mdconvert(current, "-o", step, "--no-rewrite")
        current = step
    assert_same_model(current, source)


@by_each_route
@pytest.mark.parametrize("model", sorted((CORPUS / "onnx").rglob("*.onnx")), ids=lambda p: p.stem)
def test_every_field_survives(model, route):
    assert_survives(model, route)


def test_a_sample_of_the_onnx_test_suite_survives():
    models = sorted(ONNX_SUITE.rglob("model.onnx"))[::23]
    assert len(models) > 70
    for model in models:
        assert_survives(model, ROUTES[-1])


@by_each_route
def test_fields_of_a_later_onnx_survive(route):
    later = b"\xc2\x3e\x05later" + b"\xc8\x3e\x2a"  # Field 1000, of bytes, and 1001, a number.
    model = parse_model("g (float[N] x) => (float[N] y) {y = Elu<alpha=2.0>(x)}", w=[1.0, 2.0])
    graph = model.graph
    for message in (model, graph, graph.node[0], graph.node[0].attribute[0], graph.input[0]):
        message.MergeFromString(later)
    graph.initializer[0].MergeFromString(later)
    assert_survives(save_model(model), route)
    assert Path("out.onnx").read_bytes().count(later) == 6


@pytest.mark.parametrize("model", RUNNABLE, ids=lambda path: path.stem)
def test_a_rewritten_export_is_valid_and_gives_the_same_results(model):
    mdconvert(model, "-o", "out.onnx")
    onnx.checker.check_model("out.onnx")
    feeds, rng = {}, np.random.default_rng(0)
    for value in onnx.load(model).graph.input:
        tensor = value.type.tensor_type
        samples = rng.uniform(2, 4, [size.dim_value or 2 for size in tensor.shape.dim])
        feeds[value.name] = np.asarray(samples, helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    for got, expected in zip(run_onnxruntime("out.onnx", feeds), run_onnxruntime(model, feeds)):
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)


def test_nodes_are_sorted_stably_unless_nothing_is_rewritten():
    text = "g (float[2] x) => (float[2] y) {y = Add(a, b) b = Sin(x) a = Cos(x)}"
    source = save_model(parse_model(text))
    assert_survives(source, ROUTES[0])
    mdconvert(source, "-o", "sorted.onnx")
    onnx.checker.check_model("sorted.onnx")
    assert onnx.load("sorted.onnx").graph.node[-1].op_type == "Add"


def save_with_external_data(path, location):
    model = onnx.load(CORPUS / "onnx/classifier.onnx")
    (Path(path).parent / location).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)


@by_each_route
def test_external_data_is_read(route):
    save_with_external_data("source/model.onnx", "weights/all of them.bin")
    assert_survives("source/model.onnx", route)


def test_a_linked_model_may_link_to_data_beside_its_target():
    """As in Hugging Face's cache: a snapshot of links into one folder of blobs."""
    save_with_external_data("blobs/abc", "model.data")
    Path("blobs/model.data").rename("blobs/def")
    Path("snapshot").mkdir()
    os.symlink("../blobs/abc", "snapshot/model.onnx")
    os.symlink("../blobs/def", "snapshot/model.data")
    mdconvert("snapshot/model.onnx", "-o", "out.onnx", "--no-rewrite")
    assert_same_model("out.onnx", CORPUS / "onnx/classifier.onnx")


class RandomModel:
    """Graphs with awkward names and numbers, nested, shuffled, and of operators known or not."""

    NAMES = ["no", "1e3", "007", "a: b", "null", "~", "#", "- x", " pad ", "é\u2028", "a\nb", "x/y"]
    NAMES += ["[", "'\"", "\\", "\0", "*", "0x1F", "1_000", "y" * 200, "<<", "=", "a:0", "\ufeff"]
    FLOATS = [0.0, -0.0, 0.1, 1e-45, 3.4028235e38, 16777216.0, float("inf"), float("nan")]
    INTS = [0, -1, 7, 2**53 + 1, 2**63 - 1, -(2**63)]

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.unused_names = self.random.sample(self.NAMES, len(self.NAMES))
        self.count = 0

    def name(self):
        self.count += 1
        return self.unused_names.pop() if self.unused_names else f"v{self.count}"

    def some(self, make, most=3):
        return [make() for _ in range(self.random.randint(0, most))]

    def text(self):
        return self.random.choice(["", *self.NAMES])

    def tensor(self, name=None):
        dtype = np.dtype(self.random.choice("f2 f4 f8 i1 u2 i4 i8 u8 c8".split()))
        shape = self.some(lambda: self.random.choice([0, 1, 1, 2, 3, 9]))
        bits = self.random.randbytes(int(np.prod(shape)) * dtype.itemsize)
        return numpy_helper.from_array(np.frombuffer(bits, dtype).reshape(shape), name)

    def declaration(self, name):
        shape = self.some(lambda: self.random.choice([None, 0, 5, -1, "N", "N + 1", "7", "?"]))
        dtype = self.random.choice(TensorProto.DataType.values()[1:])
        return helper.make_tensor_value_info(name, dtype, self.random.choice([shape, shape, None]))

    def attribute(self, name, visible, depth):
        makers = [
            lambda: self.random.choice(self.FLOATS),
            lambda: self.random.choice(self.INTS),
            lambda: self.random.choice([self.text().encode(), b"\xff\xfe"]),
            lambda: self.tensor(self.text()),
        ]
        if depth < 2:
            makers.append(lambda: self.graph(visible, depth + 1))
        make = self.random.choice(makers)
        is_list = self.random.random() < 0.4
        return helper.make_attribute(name, [make(), *self.some(make, 1)] if is_list else make())

    def node(self, visible, depth):
        node = helper.make_node(
            self.random.choice(["Relu", "Add", "Concat", "Mystery", "a.b"]),
            self.some(lambda: self.random.choice(["", *visible])),
            [self.name(), *self.some(lambda: self.random.choice(["", self.name()]), 2)],
            name=self.text(),
            doc_string=self.text(),
            domain=self.random.choice(["", "", "com.example"]),
        )
        for name in self.random.sample([*self.NAMES, "axis", "body"], self.random.randint(0, 2)):
            node.attribute.append(self.attribute(name, visible, depth))
        return node

    def graph(self, outer, depth):
        inputs = [self.name(), *self.some(self.name, 2)]
        constants = self.some(self.name) + inputs[: self.random.randint(0, 1)]
        own, nodes = list(dict.fromkeys(inputs + constants)), []
        for _ in range(self.random.randint(0, 8 >> depth)):
            nodes.append(self.node(outer + own, depth))
            own += filter(None, nodes[-1].output)
        if self.random.random() < 0.3:
            self.random.shuffle(nodes)
        return helper.make_graph(
            nodes,
            self.text(),
            [self.declaration(name) for name in inputs],
            self.some(lambda: self.declaration(self.random.choice(outer + own))),
            [self.tensor(name) for name in constants],
            value_info=self.some(lambda: self.declaration(self.random.choice(own)), 5),
        )

    def model(self):
        opsets = [("", self.random.randint(7, 25)), ("com.example", 1)]
        model = helper.make_model(
            self.graph([], 0),
            ir_version=self.random.randint(3, 13),
            opset_imports=[helper.make_opsetid(*entry) for entry in opsets],
            producer_name=self.text(),
        )
        for key in self.some(self.text):
            model.metadata_props.add(key=key, value=self.text())
        return model


@by_each_route
@pytest.mark.parametrize("seed", range(int(os.environ.get("MDCONVERT_SEEDS", "60"))))
def test_random_graphs_survive(seed, route):
    assert_survives(save_model(RandomModel(seed).model()), route)
