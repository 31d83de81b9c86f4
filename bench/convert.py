"""Times `mdconvert MODEL -o model.yaml` beside `cp` and other optimisers of ONNX.

Each ratio is the peer's cost over ours, so above 1 means that mdconvert is ahead. They are medians
of interleaved runs of whole processes. onnxsim and onnxslim are in bench/requirements.txt.
"""

import argparse
import importlib.util
import statistics
import sys
import tempfile
from pathlib import Path

from process_cost import PROGRAM, Cost, Failure, cost

OPTIMISE_OFFLINE = """
import sys, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
options.optimized_model_filepath = sys.argv[2]
onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
"""
# Each takes the model and then the output.
PEERS = {
    "cp": ["cp"],
    "onnxruntime": [sys.executable, "-c", OPTIMISE_OFFLINE],
    "onnxsim": [sys.executable, "-m", "onnxsim"],
    "onnxslim": [sys.executable, "-m", "onnxslim"],
}


def cost_of_writing(command: list[str], output_name: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return cost(*command, Path(folder, output_name))


def print_row(name: str, theirs: list[Cost], ours: list[Cost]) -> None:
    seconds = statistics.median(run.seconds for run in theirs)
    megabytes = statistics.median(run.megabytes for run in theirs)
    time = statistics.median(a.seconds / b.seconds for a, b in zip(theirs, ours))
    processor = statistics.median(
        a.processor_seconds / b.processor_seconds for a, b in zip(theirs, ours)
    )
    memory = statistics.median(a.megabytes / b.megabytes for a, b in zip(theirs, ours))
    ratios = f"{time:8.2f}{processor:11.2f}{memory:8.2f}"
    print(f"  {name:12}{seconds:9.3f}{megabytes:8.0f}{ratios}", flush=True)


def compare(model: str, peers: list[str], rounds: int) -> None:
    ours = []
    theirs: dict[str, list[Cost]] = {peer: [] for peer in peers}
    for _ in range(rounds):
        ours.append(cost_of_writing([str(PROGRAM), model, "-o"], "model.yaml"))
        for peer in list(theirs):
            try:
                theirs[peer].append(cost_of_writing([*PEERS[peer], model], "model.onnx"))
            except Failure as failure:
                print(f"{peer} fails on {model}: {str(failure).splitlines()[-1]}", file=sys.stderr)
                del theirs[peer]
    print(f"{model}\n  {'':12}{'seconds':>9}{'MB':>8}{'time':>8}{'processor':>11}{'memory':>8}")
    for name, costs in {"mdconvert": ours, **theirs}.items():
        print_row(name, costs, ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL.onnx")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", action="append", choices=PEERS, help="default: all installed")
    arguments = parser.parse_args()
    installed = [peer for peer in PEERS if peer == "cp" or importlib.util.find_spec(peer)]
    for model in arguments.models:
        compare(model, arguments.peer or installed, arguments.rounds)


if __name__ == "__main__":
    main()
