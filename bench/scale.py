"""Shows how the cost of each command grows with the graph, on graphs of several forms.

Each line gives the processor time and the peak memory at the larger size, and how many times the
smaller size's those are. The two sizes run in turn, and each figure is the median of the rounds:
the fastest of them would favour the short run, which can fit into a quiet moment.
"""

import argparse
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import onnx
from onnx import helper, numpy_helper
from process_cost import PROGRAM, Cost, cost

WIDTH = 8


class Graph:
    """Values are named by number. Every form reads `x` and ends in its last node."""

    def __init__(self) -> None:
        self.model = helper.make_model(
            helper.make_graph([], "scale", [self.port("x", ["N", WIDTH])], []),
            ir_version=8,
            opset_imports=[helper.make_opsetid("", 14)],
        )
        self.random = np.random.default_rng(0)

    @staticmethod
    def port(name: str, shape: list[str | int | None]) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    def node(self, op: str, *inputs: str, **attributes: int | list[int]) -> str:
        name = f"v{len(self.model.graph.node)}"
        node = self.model.graph.node.add(op_type=op, input=inputs, output=[name])
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        return name

    def constant(self, value: float | np.ndarray) -> str:
        name = f"c{len(self.model.graph.initializer)}"
        array = np.asarray(value, np.float32)
        self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, *shape: int) -> str:
        return self.constant(self.random.normal(0, 0.3, shape))

    def save(self, path: Path) -> None:
        self.model.graph.output.append(self.port(self.model.graph.node[-1].output[0], [None, None]))
        onnx.save(self.model, path)


def blocks(graph: Graph, count: int) -> None:
    """Residual blocks of LayerNorm, a dense layer and GELU, each written out in 17 nodes."""
    node, x = graph.node, "x"
    two, epsilon, root, one, half = map(graph.constant, (2, 1e-5, 2**0.5, 1, 0.5))
    for _ in range(count // 17):
        centred = node("Sub", x, node("ReduceMean", x, axes=[-1]))
        variance = node("ReduceMean", node("Pow", centred, two), axes=[-1])
        unit = node("Div", centred, node("Sqrt", node("Add", variance, epsilon)))
        normed = node("Add", node("Mul", unit, graph.weight(WIDTH)), graph.weight(WIDTH))
        dense = node("Add", node("MatMul", normed, graph.weight(WIDTH, WIDTH)), graph.weight(WIDTH))
        gate = node("Add", node("Erf", node("Div", dense, root)), one)
        x = node("Add", x, node("Mul", node("Mul", dense, gate), half))


def chain(graph: Graph, count: int) -> None:
    """One long line of nodes that mostly stay."""
    x = "x"
    for index in range(count):
        x = graph.node(("Sin", "Tanh", "Identity", "Erf", "Relu")[index % 5], x)


def readers(graph: Graph, count: int) -> None:
    """A value that every other node reads."""
    shared = x = graph.node("Identity", graph.node("Tanh", "x"))
    for index in range(count):
        x = graph.node(("Add", "Mul", "Max", "Sub")[index % 4], x, shared)


def concat(graph: Graph, count: int) -> None:
    """A Concat of as many inputs, which all come from one value."""
    shared = graph.node("Identity", graph.node("Tanh", "x"))
    parts = [graph.node("Mul", shared, graph.constant(index + 2)) for index in range(count)]
    graph.node("Concat", *parts, axis=1)


def twins(graph: Graph, count: int) -> None:
    """A Concat whose inputs are rewritten one by one, since they all compute the same."""
    graph.node("Concat", *[graph.node("Tanh", "x") for _ in range(count)], axis=1)


def outputs(graph: Graph, count: int) -> None:
    """As many outputs, which all become readers of one value."""
    for _ in range(count):
        graph.model.graph.output.append(graph.port(graph.node("Relu", "x"), [None, None]))
    graph.node("Sin", "x")


def cascade(graph: Graph, count: int) -> None:
    """A line of factors, each of which goes into the weight only after the one before it."""
    x = graph.node("MatMul", "x", graph.weight(WIDTH, WIDTH))
    factors = [graph.constant(value) for value in (0.8, 1.25)]
    for index in range(count):
        x = graph.node("Mul", x, factors[index % 2])


FORMS = {form.__name__: form for form in (blocks, chain, readers, concat, twins, outputs, cascade)}


class Subject:
    """One graph, with the files that the commands start from."""

    def __init__(self, form: Callable[[Graph, int], None], count: int, folder: Path) -> None:
        folder.mkdir()
        self.source, self.kept, self.work = folder / "model.onnx", folder / "kept", folder / "work"
        graph = Graph()
        form(graph, count)
        graph.save(self.source)
        self.kept.mkdir()
        first, second = self.kept / "first.yaml", self.kept / "second.yaml"
        for path in (first, second):
            cost(PROGRAM, self.source, "-o", path)
        ids = re.findall(r"id: (\w+-[0-9a-f]{12})", first.read_text())
        self.rejected = ids[len(ids) // 2]
        cost(PROGRAM, "review", second, "--reject", self.rejected)

    def run(self, command: str) -> Cost:
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(self.kept, self.work)
        first, second = self.work / "first.yaml", self.work / "second.yaml"
        arguments: dict[str, list[object]] = {
            "convert": [self.source, "-o", self.work / "third.yaml"],
            "read YAML": ["check", first],
            "export": [first, "-o", self.work / "exported.onnx"],
            "reject": ["review", first, "--reject", self.rejected],
            "diff": ["diff", first, second],
        }
        return cost(PROGRAM, *arguments[command])


def report(name: str, subjects: list[Subject], rounds: int) -> None:
    for command in ("convert", "read YAML", "export", "reject", "diff"):
        runs = [[subject.run(command) for subject in subjects] for _ in range(rounds)]
        seconds = median(large.processor_seconds for _, large in runs)
        megabytes = median(large.megabytes for _, large in runs)
        time = median(large.processor_seconds / small.processor_seconds for small, large in runs)
        memory = median(large.megabytes / small.megabytes for small, large in runs)
        print(
            f"{name:9}{command:10}{seconds:7.2f} s {time:5.1f}x{megabytes:8.0f} MB {memory:5.1f}x",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--form", action="append", choices=FORMS, help="default: all")
    parser.add_argument("--nodes", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--save", type=Path, metavar="DIR", help="only write the graphs, to DIR")
    arguments = parser.parse_args()
    for name in arguments.form or FORMS:
        if arguments.save:
            for count in arguments.nodes:
                graph = Graph()
                FORMS[name](graph, count)
                graph.save(arguments.save / f"{name}-{count}.onnx")
            continue
        with tempfile.TemporaryDirectory() as folder:
            subjects = [Subject(FORMS[name], n, Path(folder, str(n))) for n in arguments.nodes]
            report(name, subjects, arguments.rounds)


if __name__ == "__main__":
    main()
