"""Models in other formats give the values that their own frameworks recorded."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import CORPUS, ROOT, folder_contents, load_yaml, mdconvert, run_onnxruntime

# For each folder under corpus/ and rules/lower/, the names that a model's entry may have.
FORMATS = {
    "tflite": ["model.tflite"],
    "caffe": ["model.prototxt"],
    "tensorflow": ["model.pb", "model.pbtxt", "model", "model.ckpt.meta"],
    "pytorch": ["model.pt2"],
    "onnxruntime": ["model.onnx"],
}


def models_of(format_name):
    folder = CORPUS / format_name
    return sorted(path for name in FORMATS[format_name] for path in folder.glob(f"*/{name}"))


each_model = pytest.mark.parametrize(
    "model",
    [model for name in FORMATS for model in models_of(name)],
    ids=lambda model: f"{model.parent.parent.name}/{model.parent.name}",
)


def read_tensors(folder, stem):
    tensors = [onnx.load_tensor(path) for path in Path(folder).glob(f"{stem}_*.pb")]
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def data_sets(model):
    found = sorted(model.parent.glob("test_data_set_*"))
    assert found
    return found


def assert_recorded(outputs, data_set):
    tolerance = data_set.parent / "tolerance.txt"
    relative, absolute = tolerance.read_text().split() if tolerance.exists() else (1e-4, 1e-5)
    recorded = read_tensors(data_set, "output")
    assert outputs.keys() == recorded.keys()
    for name, expected in recorded.items():
        got = outputs[name]
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), name
        np.testing.assert_allclose(
            got.astype(float),
            expected.astype(float),
            float(relative),
            float(absolute),
            err_msg=name,
        )


@each_model
def test_the_export_gives_the_recorded_values(model):
    mdconvert(model, "-o", "model.yaml")
    mdconvert("model.yaml", "-o", "model.onnx")
    exported = onnx.load("model.onnx")
    for port in (*exported.graph.input, *exported.graph.output):
        port.type.tensor_type.shape.SetInParent()  # The checker wants a rank, and a source may not.
    onnx.checker.check_model(exported)
    names = [output.name for output in exported.graph.output]
    for data_set in data_sets(model):
        outputs = run_onnxruntime("model.onnx", read_tensors(data_set, "input"))
        assert_recorded(dict(zip(names, outputs)), data_set)


@each_model
def test_a_run_gives_the_recorded_values(model):
    mdconvert(model, "-o", "model.yaml")
    for data_set in data_sets(model):
        options = ["--inputs", data_set, "-o", data_set.name, "--device", "reference"]
        mdconvert("run", "model.yaml", *options)
        assert_recorded(read_tensors(data_set.name, "output"), data_set)


@pytest.mark.release_only
@each_model
def test_revert_gives_back_the_source(model):
    others = shutil.ignore_patterns("test_data_set_*", "tolerance.txt", "expect.txt")
    source = shutil.copytree(model.parent, Path("source"), ignore=others)
    before = folder_contents(source)
    mdconvert(source / model.name, "-o", "model.yaml")
    shutil.rmtree(source)
    mdconvert("revert", "model.yaml", "-o", source)
    assert folder_contents(source) == before


@pytest.mark.release_only
@pytest.mark.parametrize(
    "model",
    [
        model
        for name in FORMATS
        for model in models_of(name)
        if model.with_name("expect.txt").exists()
    ],
    ids=lambda model: model.parent.name,
)
def test_the_graph_holds_the_expected_operators(model):
    mdconvert(model, "-o", "model.yaml")
    counts = Counter(node["op"] for node in load_yaml("model.yaml")["graph"]["nodes"])
    expected = dict(map(str.split, model.with_name("expect.txt").read_text().splitlines()))
    assert {operator: str(counts[operator]) for operator in expected} == expected


@pytest.mark.release_only
@pytest.mark.parametrize("format_name", FORMATS)
def test_every_lowering_rule_is_used(format_name):
    files = (ROOT / "rules/lower" / format_name).glob("*.yaml")
    unused = {item["rule"] for path in files for item in load_yaml(path) if "rule" in item}
    assert unused
    for model in models_of(format_name):
        mdconvert(model, "-o", "model.yaml")
        unused -= {rewrite["rule"] for rewrite in load_yaml("model.yaml")["rewrites"]}
    assert not unused
