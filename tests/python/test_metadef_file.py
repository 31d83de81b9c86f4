"""The metadef file that a conversion writes: its text, its weights, edits to it, and revert."""

import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from onnx import TensorProto, helper, numpy_helper
from onnx_fields import assert_same_model
from safetensors import safe_open
from safetensors.numpy import load_file
from support import CORPUS, load_yaml, mdconvert, parse_model, refusal, save_model
from test_onnx_round_trip import RandomModel

CLASSIFIER = CORPUS / "onnx/classifier.onnx"
YAML, WEIGHTS = Path("model.yaml"), Path("model.weights.safetensors")


def convert(source, *flags):
    mdconvert(source, "-o", YAML, "--no-rewrite", *flags)
    return YAML.read_text()


def export():
    mdconvert(YAML, "-o", "out.onnx", "--no-rewrite")
    return onnx.load("out.onnx")


def edit(old, new):
    text = YAML.read_text()
    assert old in text
    YAML.write_text(text.replace(old, new))


def dense_layer(seed=0):
    rng = np.random.default_rng(seed)
    model = parse_model(
        "layer (float[N, 40] x) => (float[N, 40] y) "
        "{[product] p = MatMul(x, w) [scale] s = Mul(p, k) [act] y = Elu<alpha=0.5>(s)}",
        w=rng.normal(size=(40, 40)).astype(np.float32),
        k=np.float32(0.1 + seed),
    )
    model.graph.node[0].doc_string = 'File "/home/someone/train.py", line 7'
    return save_model(model)


def test_the_text_is_what_the_manual_shows():
    source = save_model(onnx.shape_inference.infer_shapes(onnx.load(dense_layer())))
    assert re.sub(r'"?\b[0-9a-f]{16}\b"?', "HASH", convert(source)) == (
        "metadef: 1\n"
        "source: {file: model.onnx, format: onnx}\n"
        "weights: model.weights.safetensors\n"
        "weights_xxh3: HASH\n"
        "graph_xxh3: HASH\n"
        "summary: {source_nodes: 3, nodes: 3, pending: 0}\n"
        "rewritten: false\n"
        "ir_version: 10\n"
        "opset: 21\n"
        "\n"
        "graph:\n"
        "  name: layer\n"
        "  inputs:\n"
        "    - {name: x, dtype: float32, shape: [N, 40]}\n"
        "  nodes:\n"
        "    - id: product\n"
        "      op: onnx.MatMul\n"
        "      inputs: [x, w]\n"
        "      outputs: [{name: p, dtype: float32, shape: [N, 40]}]\n"
        "    - id: scale\n"
        "      op: onnx.Mul\n"
        "      inputs: [p, k]\n"
        "      outputs: [{name: s, dtype: float32, shape: [N, 40]}]\n"
        "    - id: act\n"
        "      op: onnx.Elu\n"
        "      inputs: [s]\n"
        "      outputs: [{name: y, dtype: float32, shape: [N, 40]}]\n"
        "      attrs: {alpha: 0.5}\n"
        "  outputs: [y]\n"
        "  constants:\n"
        "    - {name: w, dtype: float32, shape: [40, 40], xxh3: HASH}\n"
        "    - {name: k, dtype: float32, shape: [], value: 0.1}\n"
        "\n"
        "rewrites: []\n"
    )


def test_retraining_changes_only_hashes_and_values():
    before, after = convert(dense_layer(0)).splitlines(), convert(dense_layer(1)).splitlines()
    changed = [old for old, new in zip(before, after, strict=True) if old != new]
    assert [re.search("xxh3|value", line)[0] for line in changed] == ["xxh3"] * 3 + ["value"]


def test_edits_take_effect_and_bookkeeping_stays():
    convert(dense_layer())
    edit("alpha: 0.5", "alpha: 2")
    edit("value: 0.1", "value: 3")
    edit("[x, w]", "[x, kernel]")
    edit("name: w,", "name: kernel,")
    edit("[N, 40]", "[batch, 40]")
    graph = export().graph
    assert graph.node[2].attribute[0] == helper.make_attribute("alpha", 2.0)
    assert [tensor.name for tensor in graph.initializer] == ["kernel", "k"]
    assert graph.initializer[0].raw_data == onnx.load("model.onnx").graph.initializer[0].raw_data
    assert numpy_helper.to_array(graph.initializer[1]) == 3
    assert graph.output[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    assert "train.py" in graph.node[0].doc_string
    assert not graph.value_info


@pytest.mark.parametrize("seed", [*range(12), "every_field", "every_type"])
def test_a_file_that_pyyaml_saved_again_exports_the_same(seed):
    is_random = isinstance(seed, int)
    source = (
        save_model(RandomModel(seed).model()) if is_random else CORPUS / f"onnx/format/{seed}.onnx"
    )
    convert(source, "--edges")
    document = yaml.safe_load(YAML.read_bytes())
    for flow_style in (False, True):
        YAML.write_text(yaml.safe_dump(document, default_flow_style=flow_style))
        export()
        assert_same_model("out.onnx", source)


def test_awkward_names_are_strings_to_other_parsers():
    names = [*RandomModel.NAMES, "On", "1.5", ".5", "1:30", "2001-01-01", "0o7", "a #b", "a:", "a?"]
    nodes = [helper.make_node("Relu", ["x"], [name], name=name) for name in names]
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1])]
    text = convert(save_model(helper.make_model(helper.make_graph(nodes, "g", inputs, []))))
    for loader in (yaml.SafeLoader, yaml.CSafeLoader):
        read = yaml.load(text, loader)["graph"]["nodes"]
        assert [node["id"] for node in read] == names
    assert 'id: "1e3"' in text and 'id: "0o7"' in text  # Numbers only in YAML 1.2.


def test_small_numbers_have_their_shortest_exact_digits():
    payload = np.array([0x7FC00001, 0xFFC00000], np.uint32).view(np.float32)
    model = parse_model(
        "g () => () {}",
        single=np.array([0.1, 1e-5, -0.0, 3, np.inf, np.nan], np.float32),
        half=np.array([0.1, 65504], np.float16),
        payload=payload,
    )
    text = convert(save_model(model))
    assert '[0.1, 1.0e-05, "-0.0", 3.0, .inf, .nan]' in text
    assert "[0.1, 65504.0]" in text
    assert "[nan(0x7fc00001), nan(0xffc00000)]" in text
    export()
    assert_same_model("out.onnx", "model.onnx")


def test_a_data_type_is_written_by_its_name():
    convert(save_model(parse_model("g (float[2] x) => (int64[2] y) {y = Cast<to=7>(x)}")))
    edit("{to: int64}", "{to: int32}")
    edit("dtype: int64", "dtype: int32")
    assert export().graph.node[0].attribute[0].i == TensorProto.INT32


def test_edges_are_listed_on_request_and_must_agree_with_the_inputs():
    convert(dense_layer(), "--edges")
    assert load_yaml(YAML)["graph"]["edges"] == [
        {"from": "product:0", "to": "scale:0"},
        {"from": "scale:0", "to": "act:0"},
    ]
    edit("from: scale:0", "from: product:0")
    assert "already reads 's'" in refusal(YAML, "-o", "out.onnx")


def test_the_weights_open_with_the_safetensors_library():
    convert(dense_layer())
    expected = numpy_helper.to_array(onnx.load("model.onnx").graph.initializer[0])
    np.testing.assert_array_equal(load_file(WEIGHTS)["w"], expected)


def test_overlapping_varint_and_foreign_tensors_make_a_valid_file():
    model = parse_model("g () => () {}")
    data = np.arange(6000, dtype=np.float32)
    Path("data.bin").write_bytes(data.tobytes())
    for name, offset in [("first", 0), ("twin", 0), ("__metadata__", 4000), ('a"\n', 16000)]:
        tensor = model.graph.initializer.add(name=name, data_type=TensorProto.FLOAT, dims=[2000])
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": "data.bin", "offset": offset, "length": 8000}.items():
            tensor.external_data.add(key=key, value=str(value))
    model.graph.initializer.extend(
        [
            helper.make_tensor("varints", TensorProto.INT64, [2000], range(-1000, 1000)),
            helper.make_tensor("nibbles", TensorProto.INT4, [4000], bytes(2000), raw=True),
        ]
    )
    convert(save_model(model))
    tensors = load_file(WEIGHTS)
    np.testing.assert_array_equal(tensors["first"], data[:2000])
    assert tensors["varints"].dtype == tensors["nibbles"].dtype == np.uint8
    export()
    assert_same_model("out.onnx", "model.onnx")


OTHER_FORMATS = [
    CORPUS / "caffe/convolutions/model.prototxt",
    CORPUS / "tensorflow/checkpoint/model.ckpt.meta",
    CORPUS / "tensorflow/binary/model.pb",
    *sorted(CORPUS.rglob("*.tflite"))[::6],
    *sorted(CORPUS.rglob("*.pt2"))[::6],
]


@pytest.mark.parametrize("source", [CLASSIFIER, *OTHER_FORMATS], ids=lambda path: path.parent.name)
def test_any_format_is_rewritten_in_place_unchanged_and_reverts(source):
    text = convert(source)
    tensor_names = set(safe_open(WEIGHTS, "numpy").keys())
    assert "metadef.notes" in tensor_names
    again = convert(YAML)
    assert re.sub("weights_xxh3.*", "", again) == re.sub("weights_xxh3.*", "", text)
    edit("  nodes:", "  broken:")
    mdconvert("revert", YAML, "-o", "back")
    assert Path("back", source.name).exists()
    for path in Path("back").iterdir():
        assert path.read_bytes() == (source.parent / path.name).read_bytes()


def test_revert_keeps_a_different_file_unless_forced():
    convert(dense_layer())
    original = Path("model.onnx").read_bytes()
    mdconvert("revert", YAML, "-o", ".")
    dense_layer(seed=1)
    assert "--force" in refusal("revert", YAML, "-o", ".")
    mdconvert("revert", YAML, "-o", ".", "--force")
    assert Path("model.onnx").read_bytes() == original


def flip_a_weight(data):
    return data[:4000] + bytes([data[4000] ^ 1]) + data[4001:]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda data: data[:100], "cut short"),
        (lambda data: data[:-10], "cut short"),
        (lambda data: b"\xff" * 8 + data[8:], "header is damaged"),
        (lambda data: data.replace(b'"dtype"', b"'dtype'"), "header is damaged"),
        (lambda data: data.replace(b'"metadef"', b'"someone"'), "not written by mdconvert"),
        (flip_a_weight, "damaged"),
    ],
)
def test_damaged_weights_are_refused(damage, cause):
    convert(dense_layer())
    WEIGHTS.write_bytes(damage(WEIGHTS.read_bytes()))
    for command in ([YAML, "-o", "out.onnx"], ["revert", YAML, "-o", "back"]):
        message = refusal(*command)
        assert cause in message and WEIGHTS.name in message


def test_missing_and_stale_weights_are_refused():
    text = convert(dense_layer(0))
    convert(dense_layer(1))
    YAML.write_text(text)
    assert "stale" in refusal(YAML, "-o", "out.onnx")
    WEIGHTS.unlink()
    assert "missing" in refusal(YAML, "-o", "out.onnx")


def test_weights_that_are_still_staged_are_found():
    """As after a kill between the renaming of the YAML and that of its weights."""
    convert(dense_layer(0))
    shutil.copy(WEIGHTS, "old")
    convert(dense_layer(1))
    WEIGHTS.rename(f"model.weights.{load_yaml(YAML)['weights_xxh3']}.safetensors")
    Path("old").rename(WEIGHTS)
    export()
    assert_same_model("out.onnx", "model.onnx")


def test_a_linked_yaml_keeps_its_weights_beside_its_target():
    Path("real").mkdir()
    mdconvert(dense_layer(0), "-o", "real/net.yaml")
    YAML.symlink_to("real/net.yaml")
    convert(dense_layer(1))
    assert YAML.is_symlink() and not WEIGHTS.exists()
    export()
    assert_same_model("out.onnx", "model.onnx")


def test_weights_never_overwrite_a_source_file():
    model = onnx.load(CLASSIFIER)
    onnx.save(model, "m.onnx", save_as_external_data=True, location=WEIGHTS.name, size_threshold=0)
    assert "overwrite" in refusal("m.onnx", "-o", YAML)


def test_a_renamed_node_keeps_its_notes_and_a_node_put_in_its_place_gets_none():
    model = parse_model("g (float[2] x) => (float[2] y) {y = Neg(x)}")
    model.graph.node[0].name, model.graph.node[0].doc_string = "first", "why"
    convert(save_model(model))
    edit("id: first", "id: better")
    assert [(node.name, node.doc_string) for node in export().graph.node] == [("better", "why")]
    edit("id: better", "id: first")
    edit("outputs: [{name: y,", "outputs: [{name: inner,")
    edit("  nodes:\n", "  nodes:\n    - {id: last, op: onnx.Abs, inputs: [inner], outputs: [y]}\n")
    notes = {node.name: node.doc_string for node in export().graph.node}
    assert notes == {"first": "why", "last": ""}
