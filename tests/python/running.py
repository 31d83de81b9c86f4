"""Running a model with `mdconvert run`, and comparing what it gives."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from support import mdconvert, run_onnxruntime, save_model


def read_value(path, declared=None):
    """A tensor as an array, a sequence as a list, a map as a dict, an empty optional as None."""
    kind = declared.WhichOneof("value") if declared else None
    if kind == "sequence_type":
        return numpy_helper.to_list(onnx.SequenceProto.FromString(Path(path).read_bytes()))
    if kind == "optional_type":
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(Path(path).read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(path))


def read_outputs(model, folder):
    outputs = enumerate(model.graph.output)
    return [read_value(Path(folder, f"output_{i}.pb"), output.type) for i, output in outputs]


def assert_close(got, expected, relative=1e-4, absolute=1e-5):
    if isinstance(expected, list):
        assert len(got) == len(expected)
        for got_item, expected_item in zip(got, expected, strict=True):
            assert_close(got_item, expected_item, relative, absolute)
    elif expected is None:
        assert got is None
    else:
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "OUSbiu":
            np.testing.assert_array_equal(got, expected)
        else:
            wide = np.complex128 if expected.dtype.kind == "c" else np.float64
            relative = max(relative, 2**-6) if expected.dtype.name == "bfloat16" else relative
            np.testing.assert_allclose(got.astype(wide), expected.astype(wide), relative, absolute)


def save_inputs(feeds, folder="inputs"):
    Path(folder).mkdir(exist_ok=True)
    for i, (name, values) in enumerate(feeds.items()):
        onnx.save_tensor(
            numpy_helper.from_array(np.asarray(values), name), f"{folder}/input_{i}.pb"
        )
    return folder


def run_model(model, feeds):
    mdconvert("run", save_model(model), "--inputs", save_inputs(feeds), "-o", "out", "--no-rewrite")
    return read_outputs(model, "out")


def assert_agrees_with_onnxruntime(model, feeds, **tolerance):
    assert_close(run_model(model, feeds), run_onnxruntime(save_model(model), feeds), **tolerance)


def single_node(op, opset, inputs, outputs=1, **attributes):
    """A model of one node and its feeds. An input that is None is left out."""
    domain, _, op_type = op.rpartition(".")
    names = ["" if values is None else f"x{i}" for i, values in enumerate(inputs)]
    feeds = {name: np.asarray(values) for name, values in zip(names, inputs, strict=True) if name}
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, names, results, "only", domain=domain, **attributes)],
        "single",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in results],
    )
    opsets = {"": 21, domain: opset}
    imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds
