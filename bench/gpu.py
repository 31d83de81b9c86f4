"""Checks models on a GPU, and times three at batch 1 beside PyTorch's eager mode on the same card.

Both sides start from inputs in the host's memory and end with the result there. PyTorch keeps its
defaults, so its convolutions may use TF32. The ratio is its median time over ours.
Needs torch, torchvision, transformers and onnx. scripts/check-gpu runs it.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[1]
TOLERANCE = 1e-3  # Of the largest expected magnitude.


def read_tensor(path: Path) -> Any:
    return numpy_helper.to_array(onnx.load_tensor(str(path)))


def run_and_check(options: argparse.Namespace, case: Path, repeats: int) -> dict[str, Any]:
    """Runs a folder with a model and its record, and returns the program's report."""
    data = case / "test_data_set_0"
    with tempfile.TemporaryDirectory() as out:
        command = [options.program, "run", case / "model.onnx", "--inputs", data, "-o", out]
        command += ["--device", options.device, "--repeat", str(repeats), "--strict", "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip())
        # All but the last line, which has the time, are notices: of a missing cuBLAS, say.
        print(*done.stderr.splitlines(keepends=True)[:-1], sep="", end="")
        for path in sorted(data.glob("output_*.pb")):
            expected, got = read_tensor(path), read_tensor(Path(out, path.name))
            error = np.abs(got - expected).max() if got.shape == expected.shape else np.inf
            if not error <= TOLERANCE * np.abs(expected).max():
                raise RuntimeError(f"{path.name} is off by {error:.3g}")
    return json.loads(done.stdout)


def make_picture_model(name: str) -> tuple[Any, tuple[Any, ...]]:
    import torch
    import torchvision

    model = torchvision.models.get_model(name)
    # With the default statistics the signal fades, and a wrong result could pass.
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.randn(4, 3, 224, 224))
    return model.eval(), (torch.randn(1, 3, 224, 224),)


def make_bert(name: str) -> tuple[Any, tuple[Any, ...]]:
    import torch
    import transformers

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.bert = transformers.BertModel(transformers.BertConfig())

        def forward(self, tokens: Any, mask: Any) -> Any:
            return self.bert(input_ids=tokens, attention_mask=mask)[0]

    mask = (torch.arange(128) < 120).long()[None]
    return Encoder().eval(), (torch.randint(30000, (1, 128)), mask)


MODELS = {"resnet50": make_picture_model, "mobilenet_v2": make_picture_model, "bert": make_bert}


def export(model: Any, inputs: tuple[Any, ...], case: Path) -> None:
    """The record is PyTorch's result on the CPU."""
    import torch

    data = case / "test_data_set_0"
    data.mkdir()
    with torch.no_grad():
        result = model(*inputs)
    for name, tensor in [*((f"input_{i}", x) for i, x in enumerate(inputs)), ("output_0", result)]:
        onnx.save_tensor(numpy_helper.from_array(tensor.numpy()), str(data / f"{name}.pb"))
    try:
        torch.onnx.export(model, inputs, case / "model.onnx", dynamo=False, opset_version=17)
    except Exception:  # The older exporter is quicker, and is being retired.
        torch.onnx.export(model, inputs, case / "model.onnx", dynamo=True, verbose=False)


def time_pytorch(model: Any, inputs: tuple[Any, ...], where: str, repeats: int) -> float:
    import torch

    model = model.to(where)
    times = []
    with torch.inference_mode():
        for _ in range(2 * repeats):
            start = time.perf_counter()
            model(*(x.to(where) for x in inputs)).cpu()
            times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[repeats:])


def race(options: argparse.Namespace, name: str) -> str:
    import torch

    torch.manual_seed(0)
    model, inputs = MODELS[name](name)
    with tempfile.TemporaryDirectory() as case:
        export(model, inputs, Path(case))
        ours = run_and_check(options, Path(case), options.repeat)["median_ms"]
    theirs = time_pytorch(model, inputs, options.torch_device, options.repeat)
    return f"{ours:.3f} ms, PyTorch {theirs:.3f} ms, ratio {theirs / ours:.2f}"


def passes(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f"{name:28} ok    {check()}", flush=True)
    except Exception as error:  # One failure must not hide the other results.
        print(f"{name:28} FAIL  {type(error).__name__}: {error}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=ROOT / "build/mdconvert")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--torch-device", default="cuda")
    parser.add_argument("--repeat", type=int, default=200)
    parser.add_argument("--only", default="", help="only the models whose names hold this")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    def check_small(case: Path) -> str:
        return f"{run_and_check(options, case, 5)['median_ms']:.3f} ms"

    checks = {case.name: partial(check_small, case) for case in ROOT.glob("corpus/exports/*/")}
    checks = dict(sorted(checks.items())) | {name: partial(race, options, name) for name in MODELS}
    results = [passes(name, check) for name, check in checks.items() if options.only in name]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
