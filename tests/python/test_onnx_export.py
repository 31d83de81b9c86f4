"""What the ONNX exporter decides for itself: where weights go, and the IR version."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx_fields import assert_same_model
from support import (
    BINARY,
    CORPUS,
    SANITIZED,
    mdconvert,
    parse_model,
    refusal,
    run_onnxruntime,
    save_model,
)

FEED_FORWARD = CORPUS / "onnx/feed_forward.onnx"


def test_weights_go_outside_on_request():
    mdconvert(FEED_FORWARD, "-o", "out.onnx", "--external-data", "--no-rewrite")
    tensors = onnx.load("out.onnx", load_external_data=False).graph.initializer
    assert [tensor.name for tensor in tensors if tensor.external_data] == [
        "up_weight",
        "down_weight",
    ]
    assert_same_model("out.onnx", FEED_FORWARD)
    feeds = {"x": np.ones((1, 2, 16), np.float32)}
    np.testing.assert_equal(
        run_onnxruntime("out.onnx", feeds), run_onnxruntime(FEED_FORWARD, feeds)
    )


def test_external_data_may_not_overwrite_that_of_the_source():
    mdconvert(FEED_FORWARD, "-o", "out.onnx", "--external-data")
    Path("out.onnx").rename("renamed.onnx")
    assert "overwrite" in refusal("renamed.onnx", "-o", "out.onnx", "--external-data")


def peak_memory_bytes(*arguments):
    """A child's peak starts from its parent's, so a small process stands between."""
    command = ["/usr/bin/time", "--format=%M", "--output=peak", BINARY, *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return int(Path("peak").read_text()) * 1024


def save_with_zeros_outside(size_bytes):
    model = parse_model("g (int64[1] i) => (uint8[1] y) {y = Gather(table, i)}")
    table = model.graph.initializer.add(
        name="table", data_type=TensorProto.UINT8, dims=[size_bytes]
    )
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="table.bin")
    with open("table.bin", "wb") as file:
        file.seek(size_bytes - 1)
        file.write(b"\7")
    return save_model(model)


@pytest.mark.skipif(SANITIZED, reason="measures memory")
@pytest.mark.parametrize("size_bytes", [2**28, 2**31 + 5], ids=["inside", "over 2 GB"])
def test_weights_stream_through_in_little_memory(size_bytes):
    if shutil.disk_usage(".").free < 2 * size_bytes:
        pytest.skip("too little disk space")
    source = save_with_zeros_outside(size_bytes)
    try:
        assert peak_memory_bytes(source, "-o", "out.onnx") < 100e6
        assert Path("out.onnx.data").exists() == (size_bytes > 2**31)
        with open("out.onnx.data" if size_bytes > 2**31 else "out.onnx", "rb") as file:
            file.seek(-200, 2)
            assert b"\0\0\0\7" in file.read()
        onnx.checker.check_model("out.onnx")
    finally:
        for path in Path().glob("out.onnx*"):
            path.unlink()


def test_a_domain_named_like_one_of_ours_is_not_taken_for_it():
    model = parse_model("g (float[2] x) => (float[2] y) {a = nn.Gelu(x) y = onnx.Identity(a)}")
    model.opset_import.add(domain="nn", version=1)
    model.opset_import.add(domain="onnx", version=1)
    mdconvert(save_model(model), "-o", "out.onnx")
    nodes = onnx.load("out.onnx").graph.node
    assert [(node.domain, node.op_type) for node in nodes] == [("nn", "Gelu"), ("onnx", "Identity")]


def test_a_model_with_training_steps_is_not_rewritten():
    text = "g (float[2] x) => (float[2] y) {copy = Identity(w) y = Add(x, copy)}"
    model = parse_model(text, w=np.ones(2, np.float32))
    step = parse_model("step () => (float[2] updated) {updated = Neg(copy)}").graph
    model.training_info.add(algorithm=step).update_binding.add(key="w", value="updated")
    assert "training" in mdconvert(save_model(model), "-o", "out.onnx").stderr
    assert_same_model("out.onnx", "model.onnx")
