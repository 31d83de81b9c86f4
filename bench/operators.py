"""Times single operators on the CPU beside ONNX Runtime, at sizes that real models have.

Each side gives its fastest run. Inputs and outputs are row-major, so a kernel that works in NHWC
pays here for two conversions that it would not need between convolutions.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from process_cost import PROGRAM

# Name, inputs, and a body in ONNX's text form that gives `y`.
CASES = [
    ("add", "float[1,64,56,56] x, float[1,64,56,56] z", "y = Add(x, z)"),
    ("scale channels", "float[1,64,56,56] x, float[1,64,1,1] z", "y = Mul(x, z)"),
    ("broadcast pairs", "float[50000,2] x, float[2] z", "y = Mul(x, z)"),
    ("chain", "float[128,768] x, float[768] z", "a = Add(x, z) b = Mul(a, x) y = Sub(b, z)"),
    ("where", "bool[128,768] m, float[128,768] x, float[1] z", "y = Where(m, x, z)"),
    ("cast bytes", "uint8[224,224,3] x", "y = Cast<to=1>(x)"),
    ("exp", "float[128,768] x", "y = Exp(x)"),
    ("log", "float[128,768] x", "y = Log(x)"),
    ("tanh", "float[128,768] x", "y = Tanh(x)"),
    ("sigmoid", "float[128,768] x", "y = Sigmoid(x)"),
    ("gelu", "float[128,3072] x", "y = Gelu(x)"),
    ("softmax", "float[12,128,128] x", "y = Softmax(x)"),
    ("softmax of channels", "float[1,21,64,64] x", "y = Softmax<axis=1>(x)"),
    ("layer norm", "float[128,768] x, float[768] g", "y = LayerNormalization(x, g, g)"),
    ("instance norm", "float[1,32,128,128] x, float[32] g", "y = InstanceNormalization(x, g, g)"),
    ("attention", "float[1,12,128,64] x", "y = Attention(x, x, x)"),
    ("causal attention", "float[1,4,1024,64] x", "y = Attention<is_causal=1>(x, x, x)"),
    ("one query", "float[1,12,1,64] q, float[1,12,512,64] x", "y = Attention(q, x, x)"),
    ("transpose", "float[512,512] x", "y = Transpose(x)"),
    ("transpose heads", "float[1,128,12,64] x", "y = Transpose<perm=[0,2,1,3]>(x)"),
    ("to NHWC", "float[1,64,56,56] x", "y = Transpose<perm=[0,2,3,1]>(x)"),
    ("to NCHW", "float[1,56,56,64] x", "a = Transpose<perm=[0,3,1,2]>(x) y = Neg(a)"),
    ("picture to NCHW", "float[1,224,224,3] x", "y = Transpose<perm=[0,3,1,2]>(x)"),
    ("concat", "float[1,64,56,56] x", "y = Concat<axis=3>(x, x)"),
    (
        "pad",
        "float[1,64,56,56] x",
        'p = Constant<value_ints=[0,0,1,1,0,0,1,1]>() y = Pad<mode="reflect">(x, p)',
    ),
    ("depth to space", "float[1,16,128,128] x", 'y = DepthToSpace<blocksize=2, mode="CRD">(x)'),
    ("max pool", "float[1,64,112,112] x", "y = MaxPool<kernel_shape=[3,3], strides=[2,2]>(x)"),
    ("max pool of one", "float[1,1,256,256] x", "y = MaxPool<kernel_shape=[3,3]>(x)"),
    ("average pool", "float[1,128,28,28] x", "y = AveragePool<kernel_shape=[3,3]>(x)"),
    ("global pool", "float[1,1024,7,7] x", "y = GlobalAveragePool(x)"),
    ("mean of rows", "float[128,768] x", "a = Constant<value_ints=[1]>() y = ReduceMean(x, a)"),
    ("sum of pairs", "float[50000,2] x", "a = Constant<value_ints=[1]>() y = ReduceSum(x, a)"),
    ("arg max", "float[16,32000] x", "y = ArgMax<axis=1>(x)"),
    ("arg max of channels", "float[1,21,128,128] x", "y = ArgMax<axis=1>(x)"),
    ("top 100", "float[1,50000] x", "k = Constant<value_ints=[100]>() y, i = TopK(x, k)"),
    (
        "nearest",
        "float[1,64,40,40] x",
        "s = Constant<value_floats=[1.0,1.0,2.0,2.0]>() y = Resize(x, , s)",
    ),
    (
        "bilinear",
        "float[1,64,40,40] x",
        's = Constant<value_floats=[1.0,1.0,2.0,2.0]>() y = Resize<mode="linear">(x, , s)',
    ),
    ("dynamic quantize", "float[128,768] x", "y, s, z = DynamicQuantizeLinear(x)"),
    (
        "LSTM",
        "float[50,1,128] x, float[1,512,128] weight",
        "y = LSTM<hidden_size=128>(x, weight, weight)",
    ),
    (
        "GRU of a batch",
        "float[20,32,64] x, float[1,192,64] weight",
        "y = GRU<hidden_size=64>(x, weight, weight)",
    ),
]


def build(inputs: str, body: str) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """An input that is called `weight` becomes a constant."""
    header = '<ir_version: 10, opset_import: ["": 23]>'
    model = onnx.parser.parse_model(f"{header} case ({inputs}) => (y) {{ {body} }}")
    random = np.random.default_rng(0)
    feeds = {}
    for value in list(model.graph.input):
        tensor = value.type.tensor_type
        array = random.random([dim.dim_value for dim in tensor.shape.dim]).round(2)
        array = array.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        if value.name == "weight":
            model.graph.initializer.append(onnx.numpy_helper.from_array(array / 50, value.name))
            model.graph.input.remove(value)
        else:
            feeds[value.name] = array
    return onnx.shape_inference.infer_shapes(model), feeds


def peer_seconds(path: Path, feeds: dict[str, Any], threads: int, repeats: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        session.run(None, feeds)
        times.append(time.perf_counter() - started)
    return min(times)


def our_seconds(path: Path, feeds: dict[str, Any], threads: int, repeats: int) -> float:
    command = [str(PROGRAM), "run", str(path), "-o", str(path.parent / "out")]
    for name, array in feeds.items():
        np.save(path.parent / f"{name}.npy", array)
        command += ["--input", f"{name}={path.parent / name}.npy"]
    command += ["--threads", str(threads), "--repeat", str(repeats)]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"fastest ([\d.]+) ms", told)[0]) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="RE")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=30)
    options = parser.parse_args()
    print(f"{'':22}{'theirs, us':>12}{'ours, us':>12}{'ratio':>8}")
    for name, inputs, body in CASES:
        if not re.search(options.only, name):
            continue
        model, feeds = build(inputs, body)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            onnx.save(model, path)
            theirs = peer_seconds(path, feeds, options.threads, options.repeats)
            ours = our_seconds(path, feeds, options.threads, options.repeats)
        print(f"{name:22}{theirs * 1e6:12.0f}{ours * 1e6:12.0f}{theirs / ours:8.2f}", flush=True)


if __name__ == "__main__":
    main()
