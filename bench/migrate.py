"""Times `mdconvert migrate` on many small models, beside a Python loop over onnxslim.

usage: migrate.py [COUNT]

It makes COUNT different models (10,000 by default) in a temporary folder, and migrates a tenth of
them, then all, then all again, on two cores. The peer loads, slims and saves a sample in one
process, whose start is not counted; it checks nothing. Needs GNU time and onnxslim.
"""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxslim

PROGRAM = Path(__file__).resolve().parents[1] / "build/mdconvert"
CORES = 2
SAMPLE = 90
PER_FOLDER = 100

# Each graph has something to rewrite. After it come the shapes of its weights.
GRAPHS: list[tuple[str, dict[str, tuple[int, ...]]]] = [
    (
        """gelu (float[N, 16] x) => (float[N, 4] y)
        <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
            p = MatMul(x, w)  q = Add(p, b)  d = Div(q, root)  e = Erf(d)  s = Add(e, one)
            m = Mul(q, s)  g = Mul(m, half)  r = MatMul(g, v)  y = Softmax(r) }""",
        {"w": (16, 32), "b": (32,), "v": (32, 4)},
    ),
    (
        """convolution (float[N, 3, 8, 8] x) => (float[N, 4] y) {
            c = Conv(x, w)  n = BatchNormalization(c, scale, b, mean, variance)  r = Relu(n)
            p = GlobalAveragePool(r)  f = Flatten(p)  y = Gemm(f, v) }""",
        {"w": (8, 3, 3, 3), "v": (8, 4)} | dict.fromkeys(["scale", "b", "mean", "variance"], (8,)),
    ),
    (
        """normalisation (float[N, 16] x) => (float[N, 16] y) <float epsilon = {1e-5}> {
            p = MatMul(x, w)  m = ReduceMean<axes = [-1]>(p)  c = Sub(p, m)  s = Mul(c, c)
            v = ReduceMean<axes = [-1]>(s)  e = Add(v, epsilon)  r = Sqrt(e)  n = Div(c, r)
            g = Mul(n, scale)  y = Add(g, b) }""",
        {"w": (16, 16), "scale": (16,), "b": (16,)},
    ),
]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_kib: int
    counts: dict[str, int]


def save_models(folder: Path, count: int) -> list[Path]:
    random = np.random.default_rng(0)
    header = '<ir_version: 8, opset_import: ["" : 17]>'
    paths = []
    for number in range(count):
        text, weights = GRAPHS[number % len(GRAPHS)]
        model = onnx.parser.parse_model(header + text)
        for name, shape in weights.items():
            values = random.uniform(0.1 if name == "variance" else -1, 1, shape).astype(np.float32)
            model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
        part = "tenth" if number < count // 10 else "rest"
        paths.append(folder / part / str(number // PER_FOLDER) / f"{number}.onnx")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_bytes(model.SerializeToString())
    return paths


def migrate(source: Path, output: Path) -> Run:
    usage = output.with_suffix(".usage")
    timer = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(usage)]
    command = [*timer, str(PROGRAM), "migrate", str(source), "-o", str(output), "--json"]
    started = time.perf_counter()
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    user, system, peak = usage.read_text().split()
    counts = json.loads(done.stdout)
    if counts["verified"] != counts["models"]:
        sys.exit(f"not every model was verified: {counts}")
    return Run(seconds, float(user) + float(system), int(peak), counts)


def peer_cost(paths: list[Path], output: Path) -> tuple[float, float]:
    """Seconds and CPU seconds for one model."""
    with contextlib.redirect_stdout(io.StringIO()):
        onnxslim.slim(str(paths[0]), str(output))
        started, cpu_started = time.perf_counter(), time.process_time()
        for path in paths:
            onnxslim.slim(str(path), str(output))
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    return seconds / len(paths), cpu_seconds / len(paths)


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = save_models(folder / "source", count)
        tenth = migrate(folder / "source/tenth", folder / "tenth")
        whole = migrate(folder / "source", folder / "whole")
        again = migrate(folder / "source", folder / "whole")
        peer_seconds, peer_cpu_seconds = peer_cost(paths[:SAMPLE], folder / "peer.onnx")
    if again.counts["reused"] != count:
        sys.exit(f"the second run redid some models: {again.counts}")
    print(f"{'':8}{'models':>8}{'seconds':>9}{'CPU':>8}{'a second':>10}{'peak KiB':>10}")
    for title, run in (("first", tenth), ("first", whole), ("again", again)):
        models = run.counts["models"]
        print(
            f"{title:8}{models:8}{run.seconds:9.2f}{run.cpu_seconds:8.2f}"
            f"{models / run.seconds:10.0f}{run.peak_kib:10}"
        )
    print(f"\n{'times as fast':28}{'by the clock':>14}{'in CPU time':>14}")
    for title, by_clock, in_cpu in (
        (
            "again, against the first",
            whole.seconds / again.seconds,
            whole.cpu_seconds / again.cpu_seconds,
        ),
        (
            "first, against onnxslim",
            count * peer_seconds / whole.seconds,
            count * peer_cpu_seconds / whole.cpu_seconds,
        ),
    ):
        print(f"{title:28}{by_clock:14.1f}{in_cpu:14.1f}")


if __name__ == "__main__":
    main()
