"""Reading .pt2 archives. Small programs are written here; test_corpus.py has PyTorch's own."""

import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import CORPUS, load_yaml, mdconvert, refusal, run_onnxruntime

FLOAT32 = 7


def tensor(name):
    return {"as_tensor": {"name": name}}


def tensor_meta(sizes, strides=None, offset=0):
    def encoded(size):
        return {"as_int": size} if isinstance(size, int) else {"as_expr": {"expr_str": size}}

    return {
        "dtype": FLOAT32,
        "layout": 7,
        "sizes": [encoded(size) for size in sizes],
        "strides": [encoded(stride) for stride in strides or []],
        "storage_offset": {"as_int": offset},
    }


def call(result, target, **arguments):
    def encoded(value):
        tags = {int: "as_int", float: "as_float", list: "as_ints"}
        return tensor(value) if isinstance(value, str) else {tags[type(value)]: value}

    inputs = [{"name": name, "arg": encoded(value)} for name, value in arguments.items()]
    return {"target": f"torch.ops.{target}", "inputs": inputs, "outputs": [tensor(result)]}


def members(nodes, outputs=("y",), sizes=(2, 2), **weight):
    """A program over the input x and the weight w, in which every value has the same sizes."""
    names = ["x", "p_w"] + [node["outputs"][0]["as_tensor"]["name"] for node in nodes]
    graph = {
        "inputs": [tensor("p_w"), tensor("x")],
        "outputs": [tensor(name) for name in outputs],
        "nodes": nodes,
        "tensor_values": {name: tensor_meta(sizes) for name in names},
    }
    specs = [{"parameter": {"parameter_name": "w"}}, {"user_input": {}}]
    entry = {"path_name": "weight_0", "tensor_meta": tensor_meta([2, 2], [2, 1])} | weight
    return {
        "archive_format": b"pt2",
        "models/model.json": {
            "graph_module": {"graph": graph, "signature": {"input_specs": specs}},
            "schema_version": {"major": 8},
        },
        "data/weights/model_weights_config.json": {"config": {"w": entry}},
        "data/weights/weight_0": np.arange(6, dtype=np.float32).tobytes(),
        "data/constants/model_constants_config.json": {"config": {}},
    }


def save(contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile("model.pt2", "w", compression) as archive:
        for name, content in contents.items():
            archive.writestr(
                f"model/{name}", content if isinstance(content, bytes) else json.dumps(content)
            )
    return "model.pt2"


def imported(contents):
    mdconvert(save(contents), "-o", "model.yaml", "--no-rewrite")
    return load_yaml("model.yaml")["graph"]


def results(contents):
    mdconvert(save(contents), "-o", "model.onnx")
    x = np.array([[1, -2], [3, -4]], np.float32)
    return [output.tolist() for output in run_onnxruntime("model.onnx", {"x": x})]


ADD = [call("y", "aten.add.Tensor", self="x", other="p_w")]


def test_operators_and_weights_keep_their_names():
    (node,) = imported(members(ADD))["nodes"]
    assert (node["op"], node["inputs"]) == ("aten.add", ["x", "w"])


def test_a_weight_is_read_by_its_offset_and_strides():
    contents = members(ADD, tensor_meta=tensor_meta([2, 2], [1, 3], offset=1))
    assert results(contents) == [[[2, 2], [5, 1]]]


def test_zip64_is_read(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    assert results(members(ADD)) == [[[1, -1], [5, -1]]]
    assert b"PK\x06\x06" in Path("model.pt2").read_bytes()


def test_symbolic_sizes_become_formulas():
    symbol = "Symbol('s0', positive=True, integer=True)"
    sizes = [f"Add(Mul(Integer(2), {symbol}), Integer(1))", f"TruncToInt({symbol})"]
    graph = imported(members([call("y", "aten.relu.default", self="x")], sizes=sizes))
    assert graph["inputs"][0]["shape"] == ["2*s0+1", None]


def test_another_librarys_operator_cannot_pass_for_one_of_ours():
    path = save(members([call("y", "onnx.Relu.default", self="x")]))
    mdconvert(path, "-o", "model.yaml")
    assert load_yaml("model.yaml")["graph"]["nodes"][0]["op"] == "torch.onnx.Relu"
    assert "torch.onnx.Relu" in refusal("model.yaml", "-o", "model.onnx")


def write_through(view, **arguments):
    return [
        call("y", "aten.neg.default", self="x"),
        call("seen", view, self="y", **arguments),
        call("written", "aten.add_.Tensor", self="seen", other="p_w"),
    ]


def test_a_write_through_a_view_reaches_the_output():
    contents = members(write_through("aten.t.default"))
    assert results(contents) == [[[-1, 4], [-2, 7]]]
    assert imported(contents)["nodes"][-1]["outputs"][0]["name"] == "y"


def test_a_write_that_may_or_may_not_be_shared_is_not_lowered():
    path = save(members(write_through("aten.reshape.default", shape=[2, 2])))
    assert "run_decompositions" in mdconvert(path, "-o", "model.yaml").stderr
    assert "aten.add_" in refusal("model.yaml", "-o", "model.onnx")


def test_such_a_write_is_lowered_if_nothing_else_could_see_it():
    nodes = write_through("aten.reshape.default", shape=[2, 2])
    assert results(members(nodes, outputs=["written"])) == [[[-1, 3], [-1, 7]]]


def test_a_write_to_a_weight_is_seen_and_warned_of():
    contents = members([call("new", "aten.mul_.Tensor", self="p_w", other=2.0), *ADD])
    assert results(contents) == [[[1, 0], [7, 2]]]
    assert "writes to 'w'" in mdconvert("model.pt2", "-o", "model.yaml").stderr


def test_dropout_in_training_mode_is_not_lowered():
    path = save(members([call("y", "aten.dropout.default", input="x", p=0.5, train=1)]))
    assert "aten.dropout" in refusal(path, "-o", "model.onnx")


def without(name):
    return {key: value for key, value in members(ADD).items() if key != name}


FAULTS = {
    "pickled subclass of Tensor": members(ADD, use_pickle=True),
    "weights are pickled": without("data/weights/model_weights_config.json"),
    "no exported program": without("models/model.json"),
    "no 'model/data/weights/weight_0'": without("data/weights/weight_0"),
    "do not fit the 24 bytes": members(ADD, tensor_meta=tensor_meta([2, 2], [2, 1], offset=3)),
    "'w': its elements": members(ADD, tensor_meta=tensor_meta([3, 3], [2**62, 2**62])),
    "would expand to": members(ADD, tensor_meta=tensor_meta([2**20, 2**20], [0, 0])),
    "sizes, strides or offset": members(ADD, tensor_meta=tensor_meta([2, 2], [-1, 1])),
    "not little-endian": members(ADD) | {"byteorder": b"big"},
    "'z' is read before": members([call("y", "aten.relu.default", self="z")]),
    "'y' is defined twice": members(ADD + ADD),
    "schema version 9": members(ADD) | {"models/model.json": {"schema_version": {"major": 9}}},
    "models/model.json: line 1": members(ADD) | {"models/model.json": b"{]"},
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_archive_is_refused(message):
    assert message in refusal(save(FAULTS[message]), "-o", "model.yaml")


def test_an_archive_that_was_packed_again_is_refused():
    assert "zip -0" in refusal(save(members(ADD), zipfile.ZIP_DEFLATED), "-o", "model.yaml")


def test_an_archive_that_is_cut_short_is_refused():
    path = Path(save(members(ADD)))
    path.write_bytes(path.read_bytes()[:-30])
    assert "cut short" in refusal(path, "-o", "model.yaml")


def places(tree):
    """Every container in a JSON tree, with each of its keys."""
    if isinstance(tree, dict | list):
        for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from places(tree[key])


@pytest.mark.parametrize("name", ["writes", "sizes"])
def test_an_altered_program_is_converted_or_refused(name):
    with zipfile.ZipFile(CORPUS / "pytorch" / name / "model.pt2") as archive:
        contents = {path.split("/", 1)[1]: archive.read(path) for path in archive.namelist()}
    chance = random.Random(name)
    for _ in range(15):
        program = json.loads(contents["models/model.json"])
        holder, key = chance.choice(list(places(program["graph_module"]["graph"]["nodes"])))
        holder[key] = chance.choice([None, -1, 2**62, "", [], {}, {"as_none": True}])
        path = save(contents | {"models/model.json": program})
        done = mdconvert(path, "-o", "model.yaml", status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "model.pt2" in done.stderr)
