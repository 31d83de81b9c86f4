"""Runs a model again and again, in mdconvert or in ONNX Runtime, each in a process of its own.

A case is a folder with model.onnx and test_data_set_0/input_N.pb. As a script, this is ONNX
Runtime's side: latency.py CASE THREADS REPEATS.
"""

import json
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from process_cost import PROGRAM, cost


@dataclass(frozen=True)
class Latency:
    median_ms: float
    fastest_ms: float
    megabytes: float


def latency_of(*command: object) -> Latency:
    spent = cost(*command)
    report = json.loads(spent.output)
    return Latency(report["median_ms"], report["fastest_ms"], spent.megabytes)


def ours(case: Path, threads: int, repeats: int, *flags: str, program: Path = PROGRAM) -> Latency:
    with tempfile.TemporaryDirectory() as folder:
        files = [case / "model.onnx", "--inputs", case / "test_data_set_0", "-o", folder]
        counts = ["--threads", threads, "--repeat", repeats]
        return latency_of(program, "run", *files, *counts, "--json", *flags)


def theirs(case: Path, threads: int, repeats: int) -> Latency:
    return latency_of(sys.executable, __file__, case, threads, repeats)


def time_onnxruntime(case: Path, threads: int, repeats: int) -> None:
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(case / "model.onnx", options, ["CPUExecutionProvider"])
    feeds = {}
    for index, wanted in enumerate(session.get_inputs()):
        tensor = onnx.load_tensor(case / f"test_data_set_0/input_{index}.pb")
        feeds[tensor.name or wanted.name] = onnx.numpy_helper.to_array(tensor)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        session.run(None, feeds)
        times.append(1000 * (time.perf_counter() - started))
    print(json.dumps({"median_ms": statistics.median(times), "fastest_ms": min(times)}))


if __name__ == "__main__":
    time_onnxruntime(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
