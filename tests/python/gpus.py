"""What the tests of the two GPU back ends share."""

import functools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import assert_close, read_outputs, save_inputs
from support import BINARY, ROOT, mdconvert, parse_model, run_onnxruntime, save_model

CHECK_KERNELS = BINARY.parent / "tests/check_kernels"
needs_check_kernels = pytest.mark.skipif(not CHECK_KERNELS.exists(), reason="it is not built here")


def environment(**settings):
    """Kernels are kept in the test's own folder. PoCL compiles each once, not once more to suit its
    group. OpenCL's compilers are not ours to check, and watching their heap would treble the time:
    it is the runs on CUDA's double that show our own faults of memory."""
    unwatched = ":detect_leaks=0:malloc_context_size=0:quarantine_size_mb=0:poison_heap=0"
    sanitizer = "" if "CUDA_DOUBLE_LOG" in settings else unwatched
    usual = {
        "MDCONVERT_KERNEL_CACHE": str(Path("kernels").resolve()),
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + sanitizer,
    }
    return os.environ | usual | settings


def check_kernels(device, *arguments, env):
    """Returns what it wrote to standard error."""
    done = subprocess.run(
        [CHECK_KERNELS, device, *arguments], cwd=ROOT, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout + done.stderr
    return done.stderr


def kept_sources():
    """The source of each kernel in the cache, which follows a checksum and a line."""
    sources = {}
    for path in sorted(Path("kernels").iterdir()):
        text = path.read_bytes()[8:].partition(b"\n")[2]
        sources[path.stem] = text[: text.index(b"\n}\n", text.index(b"\nKERNEL void ")) + 3]
    return sources


def assert_every_kernel_was_compiled():
    sources = b"".join(kept_sources().values())
    files = list((ROOT / "backends/gpu/kernels").glob("*.cl"))
    assert files
    assert [path.name for path in files if path.read_bytes() not in sources] == []


class Trial:
    """A model, its inputs, and what ONNX Runtime makes of them."""

    def __init__(self, text, feeds, **weights):
        self.model = parse_model(text, **weights)
        self.arguments = [
            "run",
            save_model(self.model),
            "--inputs",
            save_inputs(feeds),
            "-o",
            "out",
        ]
        self.feeds = feeds

    @functools.cached_property
    def expected(self):
        return run_onnxruntime("model.onnx", self.feeds)

    def run(self, device, *options, status=0, env):
        """Requires the right results, or after a failure none. Returns the finished process."""
        for old in Path("out").glob("*"):
            old.unlink()
        done = mdconvert(*self.arguments, "--device", device, *options, status=status, env=env)
        if done.returncode == 0:
            assert_close(read_outputs(self.model, "out"), self.expected, absolute=1e-4)
        else:
            assert done.returncode == 1 and not list(Path("out").glob("*")), done.stderr
        return done

    def planned_streams(self, device, *, env):
        done = mdconvert("plan", "model.onnx", "--device", device, "--json", env=env)
        return [step["stream"] for step in json.loads(done.stdout)["steps"] if step["launch"]]


def normal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def two_branches():
    """A few launches, on two streams."""
    return Trial(
        """g (float[4, 9] x) => (float[4, 18] y) {
            across = Softmax <axis = 1> (x)
            down = Softmax <axis = 0> (x)
            y = Concat <axis = 1> (across, down)
        }""",
        {"x": normal(4, 9)},
    )


def lookup(indices):
    return Trial(
        "g (int64[N] at) => (float[N, 3] y) { y = Gather(table, at) }",
        {"at": np.array(indices)},
        table=normal(5, 3),
    )
