"""What the end-to-end tests share: running the program, and making and running ONNX models."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import yaml

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "corpus"
ONNX_SUITE = Path(onnx.__file__).parent / "backend/test/data"
BINARY = Path(os.environ.get("MDCONVERT", ROOT / "build/mdconvert")).resolve()
# Under the sanitizers the program is several times slower, and cannot run with limited memory.
SANITIZED = "MDCONVERT_SANITIZED" in os.environ

# For the Python package, here and in the processes that the tests start.
os.environ["MDCONVERT_LIBRARY"] = str(BINARY.with_name("libmetadef.so"))
sys.path.insert(0, str(ROOT / "python"))

onnxruntime.set_default_logger_severity(4)


def mdconvert(*arguments, status=0, **options):
    """Runs the program, requires this exit status (None: any), and returns the finished process."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [BINARY, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        **options,
    )
    assert status in (None, done.returncode), f"exit status {done.returncode}\n{done.stderr}"
    return done


def refusal(*arguments, **options):
    """Requires a failure that leaves the current folder as it was, and returns its message."""
    before = folder_contents(Path())
    message = mdconvert(*arguments, status=1, **options).stderr
    assert folder_contents(Path()) == before
    assert message.strip()
    return message


def folder_contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def load_yaml(path):
    return yaml.load(Path(path).read_bytes(), Loader=yaml.CSafeLoader)


def parse_model(text, opset=21, ir_version=10, **initializers):
    """A model from a graph in ONNX's text syntax: `g (float[N] x) => (float[N] y) {y = Relu(x)}`"""
    model = onnx.helper.make_model(
        onnx.parser.parse_graph(text),
        opset_imports=[onnx.helper.make_opsetid("", opset)],
        ir_version=ir_version,
    )
    for name, values in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return model


def save_model(model, path="model.onnx"):
    """Writes the model as it is, valid or not, and returns its path."""
    Path(path).write_bytes(model.SerializeToString())
    return Path(path)


def run_onnxruntime(path, feeds):
    """The outputs of the model at `path`, with none of ONNX Runtime's own rewrites."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return session.run(None, feeds)
