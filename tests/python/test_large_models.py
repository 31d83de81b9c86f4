"""Large models: the streaming paths, memory, progress on a terminal, and long chains."""

import fcntl
import os
import pty
import re
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from safetensors.numpy import load_file
from support import BINARY, SANITIZED, mdconvert, refusal, run_onnxruntime, save_model

WIDTH = 1024
LAYER_BYTES = WIDTH * WIDTH * 4


def model_of(nodes, weights, functions=()):
    ends = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, WIDTH])
        for name in ("x0", nodes[-1].output[0])
    ]
    graph = helper.make_graph(nodes, "large", ends[:1], ends[1:], weights)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
    return helper.make_model(graph, ir_version=8, opset_imports=opsets, functions=functions)


def dense_layers(count):
    return [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(count)]


def random_weights(count):
    random = np.random.default_rng(0)
    return {f"w{i}": random.random((WIDTH, WIDTH), np.float32) for i in range(count)}


def initializers(weights):
    return [numpy_helper.from_array(array, name) for name, array in weights.items()]


def function_of_many_tensors(count):
    """The header's room is guessed from the main graph, which does not show these."""
    nodes = []
    for i in range(count):
        tensor = numpy_helper.from_array(np.full(WIDTH, i, np.float32))
        nodes.append(helper.make_node("Constant", [], [f"c{i}"], value=tensor))
        nodes.append(helper.make_node("Add", [f"v{i}", f"c{i}"], [f"v{i + 1}"]))
    opsets = [helper.make_opsetid("", 17)]
    return helper.make_function("local", "Shift", ["v0"], [f"v{count}"], nodes, opsets)


@pytest.mark.parametrize("hidden_tensors", [1, 200], ids=["header fits", "header outgrows"])
def test_a_source_that_is_copied_ahead_of_the_header_comes_back(hidden_tensors):
    weights = random_weights(2)
    nodes = [*dense_layers(2), helper.make_node("Shift", ["x2"], ["y"], domain="local")]
    save_model(model_of(nodes, initializers(weights), [function_of_many_tensors(hidden_tensors)]))
    mdconvert("model.onnx", "-o", "model.yaml", "--no-rewrite")
    stored = load_file("model.weights.safetensors")
    assert all(np.array_equal(stored[name], array) for name, array in weights.items())
    mdconvert("revert", "model.yaml", "-o", "back")
    assert Path("back/model.onnx").read_bytes() == Path("model.onnx").read_bytes()


def test_a_write_that_fails_on_the_copying_thread_leaves_nothing():
    save_model(model_of(dense_layers(2), initializers(random_weights(2))))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (LAYER_BYTES, LAYER_BYTES))

    message = refusal("model.onnx", "-o", "model.yaml", preexec_fn=limit_files)
    assert "model.weights.safetensors" in message and "too large" in message


def save_sparse_model(layers, nodes=None, spare_bytes=0):
    """Its weights differ only in their middles, so telling them apart reads them all."""
    weights = []
    with open("model.data", "wb") as data:
        for i in range(layers):
            weight = onnx.TensorProto(name=f"w{i}", dims=[WIDTH, WIDTH])
            weight.data_type = onnx.TensorProto.FLOAT
            weight.data_location = onnx.TensorProto.EXTERNAL
            place = {"location": "model.data", "offset": i * LAYER_BYTES, "length": LAYER_BYTES}
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            data.seek(i * LAYER_BYTES + LAYER_BYTES // 2)
            data.write(np.full(WIDTH, 1 / (i + 1), np.float32).tobytes())
        data.truncate(layers * LAYER_BYTES + spare_bytes)
    save_model(model_of(nodes or dense_layers(layers), weights))


def peak_bytes(*arguments):
    timed = ["/usr/bin/time", "-f", "%M", "-o", "peak", BINARY, *arguments]
    subprocess.run(timed, check=True, capture_output=True)
    return int(Path("peak").read_text()) * 1024


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's own memory hides the program's")
def test_weights_do_not_stay_in_memory():
    layers = 32
    save_sparse_model(layers)
    most = layers * LAYER_BYTES // 2
    assert peak_bytes("model.onnx", "-o", "model.yaml", "--verify") < most
    assert peak_bytes("model.yaml", "-o", "out.onnx") < most
    assert peak_bytes("revert", "model.yaml", "-o", "back") < most


@pytest.mark.parametrize(("spare_bytes", "stays"), [(0, False), (2**31, True)])
def test_the_weights_of_a_huge_model_are_not_copied_to_be_changed(spare_bytes, stays):
    nodes = [
        helper.make_node("Neg", ["w0"], ["negated"]),
        helper.make_node("MatMul", ["x0", "negated"], ["x1"]),
        helper.make_node("MatMul", ["x1", "w1"], ["x2"]),
        helper.make_node("Constant", [], ["factor"], value_float=0.3),
        helper.make_node("Mul", ["x2", "factor"], ["y"]),
    ]
    save_sparse_model(2, nodes, spare_bytes)
    mdconvert("model.onnx", "-o", "model.dot")
    operators = set(re.findall(r"onnx\.(\w+)", Path("model.dot").read_text()))
    assert operators & {"Neg", "Mul"} == ({"Neg", "Mul"} if stays else set())


@pytest.mark.parametrize("attributes", [{}, {"perm": [1, 0]}])
def test_a_huge_models_transposed_weight_is_read_in_place(attributes):
    nodes = [
        helper.make_node("Transpose", ["w0"], ["turned"], **attributes),
        helper.make_node("MatMul", ["x0", "turned"], ["y"]),
    ]
    save_sparse_model(1, nodes, 2**31)
    mdconvert("model.onnx", "-o", "out.onnx")
    assert onnx.load("out.onnx").graph.initializer[0].name == "w0"
    feeds = {"x0": np.random.default_rng(0).random((1, WIDTH), np.float32)}
    expected = feeds["x0"] @ np.fromfile("model.data", np.float32, WIDTH**2).reshape(WIDTH, -1).T
    np.testing.assert_allclose(run_onnxruntime("out.onnx", feeds)[0], expected, rtol=1e-4)
    mdconvert("model.onnx", "-o", "model.dot")
    assert "nn.Linear" in Path("model.dot").read_text()


def convert_after_a_wait(stderr, terminal_name):
    """Makes the conversion a long one, by holding the lock on its output."""
    with open("model.yaml", "w") as output:
        fcntl.flock(output, fcntl.LOCK_EX)
        command = [BINARY, "model.onnx", "-o", "model.yaml"]
        process = subprocess.Popen(command, stderr=stderr, env=os.environ | {"TERM": terminal_name})
        while process.poll() is None and not has_opened(process, "model.yaml"):
            time.sleep(0.01)
        time.sleep(0.55)
    assert process.wait() == 0


def has_opened(process, name):
    try:
        return any(
            link.readlink().name == name for link in Path(f"/proc/{process.pid}/fd").iterdir()
        )
    except FileNotFoundError:  # It closed a file meanwhile.
        return False


@pytest.mark.parametrize("target", ["terminal", "dumb terminal", "pipe"])
def test_long_work_shows_progress_only_on_a_terminal(target):
    save_model(model_of(dense_layers(2), initializers(random_weights(2))))
    reader, writer = os.pipe() if target == "pipe" else pty.openpty()
    convert_after_a_wait(writer, "dumb" if target == "dumb terminal" else "xterm")
    shown = b""
    while b"Wrote" not in shown:
        shown += os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    if target == "terminal":
        assert re.match(rb"\r[a-z ]+: \d+%\x1b\[K", shown)
        assert b"\r\x1b[KWrote model.yaml" in shown
    else:
        assert shown.startswith(b"Wrote model.yaml")


def test_a_long_cascade_of_rewrites_is_followed_to_its_end():
    """Each factor goes into the weight only after the one before it has."""
    random = np.random.default_rng(0)
    weights = {"w0": random.random((WIDTH, 2), np.float32), "factor": np.float32(1.01)}
    nodes = dense_layers(1)
    nodes += [helper.make_node("Mul", [f"x{i}", "factor"], [f"x{i + 1}"]) for i in range(1, 101)]
    model = model_of(nodes, initializers(weights))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 2
    save_model(model)
    assert "101 nodes before, 1 after" in mdconvert("model.onnx", "-o", "out.onnx").stderr
    x = random.random((1, WIDTH), np.float32)
    actual = run_onnxruntime("out.onnx", {"x0": x})[0]
    np.testing.assert_allclose(actual, x @ weights["w0"] * 1.01**100, rtol=1e-4)
