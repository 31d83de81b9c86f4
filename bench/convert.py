"""Times `mdconvert MODEL -o model.yaml` beside ONNX Runtime's offline optimiser and `cp`.

usage: convert.py MODEL.onnx...

Each figure is the peer's over ours, so above 1 means that mdconvert is ahead. They are medians of
interleaved runs of whole processes. Needs GNU time.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 5
PROGRAM = Path(__file__).resolve().parents[1] / "build/mdconvert"
PEER = """
import sys, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
options.optimized_model_filepath = sys.argv[2]
onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
"""


def cost(command: list[str], output_name: str) -> tuple[float, int]:
    """Seconds and peak resident KiB of a command whose last argument is the file that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        peak = Path(folder, "peak")
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(peak), *command, f"{folder}/{output_name}"]
        started = time.perf_counter()
        subprocess.run(timed, check=True, capture_output=True)
        return time.perf_counter() - started, int(peak.read_text())


def ratios(model: str) -> list[float]:
    rounds = []
    for _ in range(ROUNDS):
        seconds, memory = cost([str(PROGRAM), model, "-o"], "model.yaml")
        peer_seconds, peer_memory = cost([sys.executable, "-c", PEER, model], "peer.onnx")
        copy_seconds, _ = cost(["cp", model], "copy.onnx")
        rounds.append((peer_seconds / seconds, peer_memory / memory, copy_seconds / seconds))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(f"{'time':>8}{'memory':>8}{'cp':>8}  model")
    for model in sys.argv[1:]:
        print("".join(f"{ratio:8.2f}" for ratio in ratios(model)), model, sep="  ")


if __name__ == "__main__":
    main()
