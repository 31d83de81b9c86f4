"""Saves the programs of operators.py with torch.export, beside the values that PyTorch gives.

usage: make.py OUT_DIR [--all]

Needs torch 2.10 and onnx. With --all, every program is also saved after decomposition into the core
ATen operators; the corpus keeps that form only where it brings operators of its own.
"""

import sys
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from operators import PROGRAMS
from torch import Tensor, nn

ALSO_DECOMPOSED = {"network"}


class Stacked(nn.Module):
    """Stacks results of one type and shape, so that a program has few outputs to record."""

    def __init__(self, program: nn.Module) -> None:
        super().__init__()
        self.program = program

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        groups: dict[str, list[Tensor]] = {}
        for result in self.program(*inputs):
            groups.setdefault(f"{result.dtype}{result.shape}", []).append(result)
        return [torch.stack(group) if len(group) > 1 else group[0] for group in groups.values()]


def sample(shapes: Any, batch: int, length: int) -> tuple[Tensor, ...]:
    return tuple(torch.randn(batch, *(size or length for size in shape)) for shape in shapes)


def save(exported: torch.export.ExportedProgram, inputs: tuple[Tensor, ...], folder: Path) -> None:
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    signature = exported.graph_signature
    outputs = exported.module()(*inputs)
    for stem, names, values in (
        ("input", signature.user_inputs, inputs),
        ("output", signature.user_outputs, outputs),
    ):
        for index, (name, value) in enumerate(zip(names, values, strict=True)):
            tensor = numpy_helper.from_array(value.detach().numpy(), name)
            onnx.save_tensor(tensor, data / f"{stem}_{index}.pb")
    # Traces are most of a small file, and name this machine's folders.
    for module in exported.graph_module.modules():
        for node in module.graph.nodes:
            node.meta = {
                key: value
                for key, value in node.meta.items()
                if key in ("val", "unbacked_bindings")
            }
    exported.example_inputs = None
    torch.export.save(exported, folder / "model.pt2")


def main(out: Path, decompose_all: bool) -> None:
    for program in PROGRAMS:
        torch.manual_seed(0)
        name, model, shapes = program.__name__.lower(), Stacked(program()).eval(), program.shapes
        for tensor in model.state_dict().values():
            if tensor.is_floating_point():
                tensor.add_(torch.rand_like(tensor) * 0.3)
        free = [[0] + [axis + 1 for axis, size in enumerate(shape) if not size] for shape in shapes]
        dynamic = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free)
        exported = torch.export.export(model, sample(shapes, 7, 10), dynamic_shapes=(dynamic,))
        # The values are recorded at other sizes than the program was traced with.
        inputs = sample(shapes, 3, 7)
        forms = {name: exported}
        if decompose_all or name in ALSO_DECOMPOSED:
            forms[f"{name}_decomposed"] = exported.run_decompositions()
        for folder, form in forms.items():
            save(form, inputs, out / folder)
            if hasattr(program, "expect"):
                (out / folder / "expect.txt").write_text(program.expect)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--all" in sys.argv)
