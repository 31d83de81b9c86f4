"""Times float32 matrix products on one core, as a share of its peak and beside ONNX Runtime.

The peak is that of bench/peak.c, which only multiplies and adds. Every figure is a fastest run.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from latency import ours, theirs
from onnx import helper, numpy_helper

# Rows, depth and columns.
SHAPES = [
    (1024, 1024, 1024),
    (128, 768, 768),
    (128, 768, 3072),
    (128, 3072, 768),
    (3136, 64, 256),
    (49, 2048, 512),
    (4, 768, 768),
    (1, 768, 768),
]
ROUNDS = 3
FLOPS_A_RUN = 2e10


def write_case(case: Path, rows: int, depth: int, columns: int) -> None:
    random = np.random.default_rng(0)
    x = numpy_helper.from_array(random.standard_normal((rows, depth), np.float32), "x")
    w = numpy_helper.from_array(random.standard_normal((depth, columns), np.float32), "w")
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", x.data_type, [rows, depth])],
        [helper.make_tensor_value_info("y", x.data_type, [rows, columns])],
        [w],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, case / "model.onnx")
    (case / "test_data_set_0").mkdir(exist_ok=True)
    onnx.save_tensor(x, case / "test_data_set_0/input_0.pb")


def measure_peak(folder: Path) -> float:
    source, program = Path(__file__).with_name("peak.c"), folder / "peak"
    subprocess.run(["cc", "-O2", "-march=native", source, "-o", program], check=True)
    return float(subprocess.check_output([program]))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peak = measure_peak(folder)
        print(f"peak: {peak} GFLOPS\n{'':20}{'GFLOPS':>8}{'of peak':>9}{'onnxruntime':>13}")
        for rows, depth, columns in SHAPES:
            write_case(folder, rows, depth, columns)
            flops = 2 * rows * depth * columns
            repeats = min(int(FLOPS_A_RUN / flops), 2000)
            rounds = [(ours(folder, 1, repeats), theirs(folder, 1, repeats)) for _ in range(ROUNDS)]
            own, other = (min(run.fastest_ms for run in side) for side in zip(*rounds))
            gflops = flops / own / 1e6
            shape = f"{rows} x {depth} x {columns}"
            print(f"{shape:20}{gflops:8.1f}{gflops / peak:9.0%}{other / own:13.2f}", flush=True)


if __name__ == "__main__":
    main()
