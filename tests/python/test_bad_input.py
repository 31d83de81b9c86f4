"""Bad input gets one message that names the cause, exit status 1, and no file."""

import os
import random
import resource
import shutil
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from support import CORPUS, mdconvert, parse_model, refusal, save_model

CLASSIFIER = CORPUS / "onnx/classifier.onnx"
ADD = "g (float[4] x) => (float[4] y) {y = Add(x, w)}"


def assert_refused(source, *words):
    message = refusal(source, "-o", "out.onnx")
    assert message.count("\n") == 1
    for word in (str(source), *words):
        assert word in message


def test_a_missing_file():
    assert_refused("absent.onnx", "No such file")


def test_a_folder():
    Path("folder.onnx").mkdir()
    assert_refused("folder.onnx", "folder")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"),
        (b"<!DOCTYPE html>\n<html><title>Not found</title></html>", "web page"),
        (b"\x1f\x8b\x08\0\0\0\0\0", "gzip"),
        (b"\x7fELF\2\1\1" + bytes(64), "not a model"),
        (bytes(4096), "not a model"),
        (CLASSIFIER.read_bytes()[:1000], "cut short"),
    ],
    ids=["empty", "lfs", "html", "gzip", "foreign", "zeros", "cut"],
)
def test_a_file_that_is_no_model(content, cause):
    Path("model.onnx").write_bytes(content)
    assert_refused("model.onnx", cause)


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ("[first] a = Add(x, y) [second] y = Relu(a)", ["cycle"]),
        ("y = Add(x, y)", ["cycle"]),
        ("y = Relu(x) [again] y = Neg(x)", ["'y'", "twice"]),
        ("x = Relu(x) y = Neg(x)", ["'x'", "twice"]),
        ("[sum] y = Add(x, ghost)", ["'sum'", "'ghost'", "never defined"]),
        ("a = Relu(x)", ["'y'", "never defined"]),
    ],
)
def test_a_graph_that_is_wired_wrongly(nodes, words):
    model = parse_model(f"g (float[4] x) => (float[4] y) {{{nodes}}}")
    assert_refused(save_model(model), *words)


def test_a_cycle_through_a_subgraph():
    branch = "b () => (float[4] r) {r = Neg(y)}"
    text = f"g (bool c) => (float[4] y) {{y = If(c) <then_branch={branch}, else_branch={branch}>}}"
    assert_refused(save_model(parse_model(text)), "cycle")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dims": [4], "raw_data": bytes(12)}, "holds 12"),
        ({"dims": [4], "float_data": [1, 2, 3, 4, 5]}, "holds 20"),
        ({"dims": [4], "data_type": TensorProto.INT64, "int64_data": [1]}, "holds 1"),
        ({"dims": [4], "data_type": TensorProto.STRING, "string_data": [b"a"]}, "holds 1"),
        ({"dims": [2**40]}, "holds 0"),
        ({"dims": [2**62, 2**62]}, "too"),
        ({"dims": [-4], "raw_data": bytes(16)}, "-4"),
        ({"dims": [4], "data_type": 99}, "99"),
    ],
)
def test_a_tensor_that_disagrees_with_itself(fields, cause):
    model = parse_model(ADD)
    model.graph.initializer.add(**{"name": "w", "data_type": TensorProto.FLOAT} | fields)
    assert_refused(save_model(model), "'w'", cause)


def with_external_data(**entries):
    model = parse_model(ADD)
    tensor = model.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[4])
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    Path("home").mkdir()
    Path("home/w.bin").write_bytes(np.ones(4, np.float32).tobytes())
    return save_model(model, "home/model.onnx")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "absent.bin"}, "absent.bin"),
        ({}, "location"),
        ({"location": "w.bin", "offset": 4, "length": 16}, "w.bin"),
        ({"location": "w.bin", "offset": 2**64 - 1, "length": 16}, "offset"),
        ({"location": "w.bin", "length": "many"}, "many"),
        ({"location": "w.bin", "length": 8}, "holds 8"),
    ],
)
def test_external_data_that_is_missing_or_short(entries, cause):
    assert_refused(with_external_data(**entries), "'w'", cause)


@pytest.mark.parametrize("location", ["../outside.bin", "{cwd}/outside.bin", "link.bin"])
def test_external_data_may_not_leave_the_folder(location):
    source = with_external_data(location=location.format(cwd=Path.cwd()))
    shutil.copy("home/w.bin", "outside.bin")
    os.symlink("../outside.bin", "home/link.bin")
    assert_refused(source, "'w'", "folder")


def length_prefixed(field, payload):
    size, digits = len(payload), bytearray()
    while size >= 128:
        digits.append(size & 127 | 128)
        size >>= 7
    return bytes([field << 3 | 2, *digits, size]) + payload


def test_thousands_of_nested_subgraphs():
    graph = b""
    for _ in range(3000):  # graph.node.attribute.g, by hand: protobuf itself would refuse.
        graph = length_prefixed(1, length_prefixed(5, length_prefixed(6, graph)))
    Path("model.onnx").write_bytes(b"\x08\x08" + length_prefixed(7, graph))
    assert_refused("model.onnx", "nested")


def test_an_attribute_given_twice():
    model = parse_model("g (float[4] x) => (float[4] y) {y = Elu<alpha=1.0>(x)}")
    model.graph.node[0].attribute.append(helper.make_attribute("alpha", 2.0))
    assert_refused(save_model(model), "'alpha'", "twice")


def test_altered_bytes_are_converted_or_refused():
    rng, original = random.Random(0), (CORPUS / "onnx/format/every_field.onnx").read_bytes()
    statuses = set()
    for _ in range(150):
        altered = bytearray(original)
        altered[rng.randrange(len(altered))] = rng.randrange(256)
        Path("model.onnx").write_bytes(altered)
        statuses.add(mdconvert("model.onnx", "-o", "out.onnx", status=None).returncode)
    assert statuses == {0, 1}


def test_an_existing_output_survives_a_failure():
    Path("out.onnx").write_text("earlier work")
    Path("model.onnx").write_bytes(CLASSIFIER.read_bytes()[:1000])
    assert_refused("model.onnx", "cut short")


@pytest.mark.parametrize("output", ["out.onnx", "out.yaml"])
def test_a_full_disk(output):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    Path(output).write_text("earlier work")
    message = refusal(CLASSIFIER, "-o", output, "--force", preexec_fn=limit_file_size)
    assert "File too large" in message


def test_an_output_folder_that_does_not_exist():
    assert "absent/out.onnx" in refusal(CLASSIFIER, "-o", "absent/out.onnx")


@pytest.mark.parametrize("output", ["model.onnx", "./model.onnx", "link.onnx", "weights.onnx"])
def test_the_output_may_not_be_a_source_file(output):
    model = onnx.load(CLASSIFIER)
    onnx.save(
        model, "model.onnx", save_as_external_data=True, location="weights.onnx", size_threshold=0
    )
    os.symlink("model.onnx", "link.onnx")
    assert "overwrite" in refusal("model.onnx", "-o", output)
