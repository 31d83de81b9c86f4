"""TFLite: what import keeps, what lowering leaves, and files whose offsets or counts are wrong."""

import struct
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import CORPUS, load_yaml, mdconvert, refusal

# Slots of the schema's tables.
CODES, SUBGRAPHS, BUFFERS = 1, 2, 4
TENSORS, OPERATORS = 0, 3
INPUTS, OUTPUTS, OPTIONS = 1, 2, 4


class Editor:
    """Finds places in a corpus model by a path of slots and indices, and overwrites them."""

    def __init__(self, name):
        self.data = bytearray((CORPUS / "tflite" / name / "model.tflite").read_bytes())

    def number(self, form, at):
        return struct.unpack_from(form, self.data, at)[0]

    def place(self, *path):
        """A number in the path is a table's slot, and a list of one is a vector's index."""
        at = 0
        for step in path:
            at += self.number("<I", at)
            if isinstance(step, list):
                at += 4 + 4 * step[0]
            else:
                distance = self.number("<H", at - self.number("<i", at) + 4 + 2 * step)
                assert distance, "the field is absent"
                at += distance
        return at

    def put(self, path, value, form="<i"):
        struct.pack_into(form, self.data, self.place(*path), value)
        Path("model.tflite").write_bytes(self.data)
        return "model.tflite"


def converted(name, *options):
    mdconvert(CORPUS / "tflite" / name / "model.tflite", "-o", "out.yaml", *options)
    return load_yaml("out.yaml")["graph"]


def test_import_keeps_the_operators_and_their_options():
    node = converted("convolutions", "--no-rewrite")["nodes"][1]
    assert node["op"] == "tflite.CONV_2D"
    assert node["attrs"] == {
        "padding": "VALID",
        "stride_w": 1,
        "stride_h": 2,
        "fused_activation_function": "RELU6",
        "dilation_w_factor": 1,
        "dilation_h_factor": 1,
    }


@pytest.mark.parametrize("name", ["int8", "control"])
def test_an_unrewritten_yaml_lowers_to_the_same_graph(name):
    direct = Counter(node["op"] for node in converted(name)["nodes"])
    converted(name, "--no-rewrite")
    mdconvert("out.yaml", "-o", "later.yaml")
    assert Counter(node["op"] for node in load_yaml("later.yaml")["graph"]["nodes"]) == direct


@pytest.mark.parametrize("name", ["int8", "dynamic_range"])
def test_quantised_weights_stay_quantised(name):
    filters = [each for each in converted(name)["constants"] if len(each["shape"]) == 4]
    assert {each["dtype"] for each in filters if each["shape"][0] > 1} == {"int8"}


def test_the_ports_keep_their_layout_and_type():
    mdconvert(CORPUS / "tflite/quantized_uint8/model.tflite", "-o", "out.onnx")
    (port,) = onnx.load("out.onnx").graph.input
    assert port.type.tensor_type.elem_type == onnx.TensorProto.UINT8
    assert [dim.dim_value for dim in port.type.tensor_type.shape.dim] == [1, 5, 6, 3]


def test_a_model_with_state_says_that_it_is_reset():
    done = mdconvert(CORPUS / "tflite/recurrent/model.tflite", "-o", "out.yaml")
    assert "reset state" in done.stderr


def test_a_custom_operator_is_kept_and_its_neighbours_are_lowered():
    model = CORPUS / "tflite/custom.tflite"
    mdconvert(model, "-o", "out.yaml")
    operators = [node["op"] for node in load_yaml("out.yaml")["graph"]["nodes"]]
    assert operators == ["onnx.Tanh", "tflite.Sharpen", "nn.Softmax"]
    assert "tflite.Sharpen" in refusal("out.yaml", "-o", "out.onnx")


def test_an_operator_newer_than_the_table_is_kept():
    model = Editor("trailing_buffers").put([CODES, [0], 3], 9999)
    mdconvert(model, "-o", "out.yaml")
    assert load_yaml("out.yaml")["graph"]["nodes"][0]["op"] == "tflite.BUILTIN_9999"


FIRST = [SUBGRAPHS, [0], OPERATORS, [0]]
WEIGHTS = [SUBGRAPHS, [0], TENSORS, [1]]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ([0], 2, "version 2"),
        ([SUBGRAPHS], 1 << 30, "cut short or damaged"),
        ([SUBGRAPHS, [-1]], 1 << 30, "cut short or damaged"),
        ([SUBGRAPHS, [-1]], 0, "no subgraph 0"),
        ([*FIRST, INPUTS, [0]], 77, "tensor 77 of 4"),
        ([*FIRST, INPUTS, [0]], -2, "tensor -2 of 4"),
        ([*FIRST, INPUTS, [0]], 3, "nothing computes it"),
        ([*FIRST, OUTPUTS, [0]], 0, "already has a value"),
        ([*WEIGHTS, 0, [0]], 5, "constant_1"),
        ([*WEIGHTS, 0, [0]], -5, "constant_1"),
        ([*WEIGHTS, 2], 9, "buffer 9 of 3"),
        ([BUFFERS, [1], 1], 1 << 20, "past the end"),
        ([BUFFERS, [1], 2], -1, "past the end"),
    ],
)
def test_a_wrong_offset_or_count_is_refused(path, value, cause):
    assert cause in refusal(Editor("trailing_buffers").put(path, value), "-o", "out.yaml")


def test_a_subgraph_that_calls_itself_is_refused():
    model = Editor("control").put([*FIRST, OPTIONS, 0], 0)
    assert "contains itself" in refusal(model, "-o", "out.yaml")


def test_a_huge_state_is_refused_before_it_is_made():
    editor = Editor("recurrent")
    state = editor.number("<i", editor.place(*FIRST, INPUTS, [18]))
    model = editor.put([SUBGRAPHS, [0], TENSORS, [state], 0, [0]], 1 << 30)
    assert "out of proportion" in refusal(model, "-o", "out.yaml")


@pytest.mark.parametrize("name", ["compressed", "control", "quantized_uint8", "slices"])
def test_damaged_files_are_converted_or_refused(name):
    whole, random = bytes(Editor(name).data), np.random.default_rng(0)
    for attempt in range(25):
        data = bytearray(whole[: random.integers(8, len(whole))] if attempt < 3 else whole)
        for at in random.integers(len(data), size=3):
            data[at] = random.choice([0, 1, 2, 7, 127, 255])
        Path("model.tflite").write_bytes(data)
        done = mdconvert("model.tflite", "-o", "out.yaml", status=None)
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr)
