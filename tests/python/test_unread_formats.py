"""Formats that we recognise and do not read. Each sample has only what identifies its format."""

import io
import pickle
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import CORPUS, mdconvert, refusal


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, "contents")
    return buffer.getvalue()


def field(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


PADDLE_BLOCK = b"\x08\x00\x10" + b"\xff" * 9 + b"\x01"
CAFFE2_OPERATOR = field(1, b"data") + field(2, b"out") + field(4, b"Relu")
SAMPLES = [
    (b"ftrt" + bytes(32), "TensorRT engine", "--exportLayerInfo"),
    (b"ptrt" + bytes(32), "TensorRT engine", "--exportLayerInfo"),
    (b"\x02\0\0\0{}ftrt" + bytes(32), "TensorRT engine", "--exportLayerInfo"),
    (zipped("m/data.pkl", "m/constants.pkl"), "TorchScript", "torch.onnx.export"),
    (zipped("m/data.pkl", "m/data/0"), "pickled checkpoint", "torch.export.save"),
    (zipped("serialized_exported_program.json"), "pickled weights", "PyTorch 2.9"),
    (pickle.dumps({"weight": [1]}, 2), "pickled checkpoint", "torch.export.save"),
    (pickle.dumps({"weight": [1]}, 5), "pickled checkpoint", "torch.export.save"),
    (b"\x89HDF\r\n\x1a\n" + bytes(32), "Keras", "SavedModel"),
    (zipped("config.json", "model.weights.h5"), "Keras", "SavedModel"),
    (b"\x08\x04" + field(2, field(1, b"")) + b"\xa2\x1f\x00", "Core ML", "convert_coreml"),
    (field(1, b"0.1.0") + field(2, b"MindSpore"), "MindIR", "mindspore.export"),
    (field(1, PADDLE_BLOCK), "Paddle", "paddle2onnx"),
    (b'{"base_code": {"magic": "pir"}}', "Paddle", "paddle2onnx"),
    (b'<?xml version="1.0"?>\n<net name="m" version="11">\n<layers>', "OpenVINO IR", "made from"),
    (b"\xef\xbb\xbf# tiny\r\n\r\n[net]\r\nwidth=8\r\n", "Darknet", "darknet_onnx_export"),
    (b'{"nodes": [], "arg_nodes": []}', "MXNet", "export_model"),
    (struct.pack("<QQQ", 0x112, 0, 1), "MXNet", "export_model"),
    (field(1, b"net") + field(2, CAFFE2_OPERATOR), "Caffe2", "convert-caffe2-to-onnx"),
    (b"\x1c\0\0\0ET12", "ExecuTorch", "torch.export.save"),
    (b"\x14\0\0\0ORTM", ".ort format", ".onnx file"),
    (b"GGUF\x03\0\0\0", "GGUF", "ONNX"),
]


@pytest.mark.parametrize(("content", "name", "advice"), SAMPLES, ids=[row[1] for row in SAMPLES])
def test_the_format_is_named_whatever_the_file_is_called(content, name, advice):
    Path("model.onnx").write_bytes(content)
    message = refusal("model.onnx", "-o", "out.yaml")
    assert name in message
    assert advice in message


def test_a_core_ml_package_is_named():
    Path("net.mlpackage").mkdir()
    Path("net.mlpackage/Manifest.json").write_text("{}")
    assert "Core ML" in refusal("net.mlpackage", "-o", "out.yaml")


def test_darknet_weights_are_known_only_with_their_name():
    for name in ("net.weights", "net.bin"):
        Path(name).write_bytes(struct.pack("<iiiq", 0, 2, 5, 1000))
    assert "Darknet" in refusal("net.weights", "-o", "out.yaml")
    assert "Darknet" not in refusal("net.bin", "-o", "out.yaml")


def test_what_holds_models_is_pointed_at_migrate():
    Path("folder").mkdir()
    Path("a.zip").write_bytes(zipped("a.onnx"))
    for name, mode in (("a.tar", "w"), ("a.tar.gz", "w:gz")):
        with tarfile.open(name, mode) as archive:
            archive.add(CORPUS / "onnx/add_scale.onnx", "a.onnx")
    for name in ("folder", "a.zip", "a.tar", "a.tar.gz"):
        assert "`mdconvert migrate`" in refusal(name, "-o", "out.yaml")


def test_weights_without_a_graph_are_named():
    mdconvert(CORPUS / "onnx/add_scale.onnx", "-o", "a.yaml")
    assert "weights and no graph" in refusal("a.weights.safetensors", "-o", "out.onnx")
