"""Cutting a model with --from and --outputs."""

import numpy as np
import onnx
import pytest
from support import CORPUS, load_yaml, mdconvert, parse_model, refusal, run_onnxruntime, save_model

X = np.float32([[1, -2, 3, -4]])
WEIGHT = np.float32([2, 3, 4, 5])


@pytest.fixture
def path():
    model = parse_model(
        """g (float[N, 4] x, float[N, 4] extra) => (float[N, 4] y) {
            scaled = Mul(x, weight)
            left, right = Split<axis=1, num_outputs=2>(scaled)
            sum = Add(left, right)
            y = acme.Head(sum, extra)
        }""",
        weight=WEIGHT,
    )
    model.graph.node[2].name = "adder"
    model.opset_import.add(domain="acme", version=1)
    return save_model(model)


def name_of(value):
    return value["name"] if isinstance(value, dict) else value


def interface(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    return [[port.name for port in side] for side in (model.graph.input, model.graph.output)]


@pytest.mark.parametrize("flags", [[], ["--no-rewrite"]])
def test_an_unknown_head_is_cut_off(path, flags):
    mdconvert(path, "-o", "cut.onnx", "--outputs", "adder,scaled", *flags)
    assert interface("cut.onnx") == [["x"], ["sum", "scaled"]]
    total, scaled = run_onnxruntime("cut.onnx", {"x": X})
    np.testing.assert_array_equal(scaled, X * WEIGHT)
    np.testing.assert_array_equal(total, [[14, -26]])


def test_a_value_becomes_an_input_of_its_type(path):
    mdconvert(path, "-o", "cut.yaml", "--from", "scaled", "--outputs", "sum", "--verify")
    document = load_yaml("cut.yaml")
    assert document["graph"]["inputs"] == [
        {"name": "scaled", "dtype": "float32", "shape": ["N", 4]}
    ]
    assert document["verified"]["against"] == "the source"
    mdconvert("revert", "cut.yaml", "-o", "back")
    assert (path.parent / "back" / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", ["left", "weight"])
def test_a_weight_or_one_of_several_outputs_becomes_an_input(path, name):
    mdconvert(path, "-o", "cut.onnx", "--from", name, "--outputs", "sum")
    assert interface("cut.onnx") == [["x", name], ["sum"]]
    fed, expected = {"left": ([[0, 0]], [[12, -20]]), "weight": ([1, 1, 1, 1], [[4, -6]])}[name]
    (total,) = run_onnxruntime("cut.onnx", {"x": X, name: np.float32(fed)})
    np.testing.assert_array_equal(total, expected)


def test_a_new_input_takes_a_shape(path):
    mdconvert(
        path, "-o", "cut.yaml", "--from", "scaled", "--outputs", "sum", "--shape", "scaled=7,4"
    )
    assert load_yaml("cut.yaml")["graph"]["nodes"][-1]["outputs"][0]["shape"] == [7, 2]


def test_run_writes_any_value(path):
    np.save("x.npy", X)
    mdconvert("run", path, "--input", "x=x.npy", "--outputs", "right", "-o", "right.npy")
    np.testing.assert_array_equal(np.load("right.npy"), [[12, -20]])


def test_a_yaml_is_cut(path):
    mdconvert(path, "-o", "whole.yaml")
    mdconvert("whole.yaml", "-o", "cut.onnx", "--outputs", "sum", "--verify")
    assert interface("cut.onnx") == [["x"], ["sum"]]


@pytest.mark.parametrize(
    "model", ["caffe/legacy/model.prototxt", "tensorflow/channels_first/model.pb"]
)
def test_the_halves_of_another_format_give_the_whole(model):
    source = CORPUS / model
    data = source.parent / "test_data_set_0"
    mdconvert(source, "-o", "plain.yaml", "--no-rewrite")
    graph = load_yaml("plain.yaml")["graph"]
    nodes = {name_of(output): node for node in graph["nodes"] for output in node["outputs"]}
    last = middle = name_of(graph["outputs"][0])
    for _ in range(2):
        middle = nodes[middle]["inputs"][0]
    mdconvert("run", source, "--inputs", data, "--outputs", middle, "-o", "middle.npy")
    mdconvert(source, "-o", "rest.onnx", "--from", middle, "--outputs", last)
    assert interface("rest.onnx") == [[middle], [last]]
    (actual,) = run_onnxruntime("rest.onnx", {middle: np.load("middle.npy")})
    expected = onnx.numpy_helper.to_array(onnx.load_tensor(data / "output_0.pb"))
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--outputs", "scalde"], "unknown value 'scalde'; did you mean 'scaled'?"),
        (["--from", "sum", "--outputs", "scaled"], "no output depends on 'sum'"),
    ],
)
def test_a_wrong_cut_is_refused(path, flags, message):
    assert message in refusal(path, "-o", "cut.onnx", *flags)
