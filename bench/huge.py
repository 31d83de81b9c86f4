"""Takes a model with gigabytes of external weights through convert, revert, export and --verify.

It needs three times the model's size free under $TMPDIR. The source is a sparse file: its weights
are zero but for their middle rows, so they all look alike at both ends.
"""

import argparse
import filecmp
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from process_cost import PROGRAM, cost

WIDTH = 4096
LAYER_BYTES = WIDTH * WIDTH * 4


def write_model(folder: Path, layers: int) -> None:
    nodes, weights = [], []
    random = np.random.default_rng(0)
    with open(folder / "model.data", "wb") as data:
        for layer in range(layers):
            weight = onnx.TensorProto(name=f"w{layer}", dims=[WIDTH, WIDTH])
            weight.data_type = onnx.TensorProto.FLOAT
            weight.data_location = onnx.TensorProto.EXTERNAL
            place = {"location": "model.data", "offset": layer * LAYER_BYTES, "length": LAYER_BYTES}
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            data.seek(layer * LAYER_BYTES + LAYER_BYTES // 2)
            data.write(random.normal(0, 0.5, (8, WIDTH)).astype(np.float32).tobytes())
            nodes.append(helper.make_node("MatMul", [f"x{layer}", weight.name], [f"p{layer}"]))
            nodes.append(helper.make_node("Tanh", [f"p{layer}"], [f"x{layer + 1}"]))
        data.truncate(layers * LAYER_BYTES)
    ends = [
        helper.make_tensor_value_info(f"x{layer}", onnx.TensorProto.FLOAT, [1, WIDTH])
        for layer in (0, layers)
    ]
    graph = helper.make_graph(nodes, "huge", ends[:1], ends[1:], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")


def step(name: str, *arguments: object) -> None:
    run = cost(PROGRAM, *arguments)
    print(
        f"{name:18}{run.seconds:7.1f} s{run.processor_seconds:7.1f} s of processor"
        f"{run.megabytes:8.0f} MB",
        flush=True,
    )


def run_steps(folder: Path) -> None:
    source, converted, out = folder / "model.onnx", folder / "model.yaml", folder / "out"
    step("convert", source, "-o", converted)
    step("revert", "revert", converted, "-o", out)
    for name in ("model.onnx", "model.data"):
        if not filecmp.cmp(folder / name, out / name, shallow=False):
            sys.exit(f"the reverted {name} differs from the source")
        (out / name).unlink()
    step("export", converted, "-o", out / "exported.onnx")
    onnx.checker.check_model(out / "exported.onnx")
    shutil.rmtree(out)
    step("convert --verify", source, "-o", converted, "--verify")
    if "against: the source" not in converted.read_text():
        sys.exit("the model was not verified")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_model(Path(folder), round(arguments.gigabytes * 1e9 / LAYER_BYTES))
        run_steps(Path(folder))


if __name__ == "__main__":
    main()
