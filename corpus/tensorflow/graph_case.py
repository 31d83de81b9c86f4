"""Builds a TensorFlow graph, runs it, and writes it with its inputs and outputs as a case."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike, NDArray
from onnx import numpy_helper
from tensorflow.python.eager.wrap_function import function_from_graph_def
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1
Tensor = Any
Arrays = Mapping[str, NDArray[Any]]


def fresh_folder(name: str) -> Path:
    folder = Path(__file__).parent / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def write_data_set(folder: Path, index: int, inputs: Arrays, outputs: Arrays) -> None:
    data_set = folder / f"test_data_set_{index}"
    data_set.mkdir()
    for stem, arrays in (("input", inputs), ("output", outputs)):
        for position, (name, array) in enumerate(arrays.items()):
            tensor = numpy_helper.from_array(np.asarray(array), name)
            (data_set / f"{stem}_{position}.pb").write_bytes(tensor.SerializeToString())


class Graph:
    """The inputs and outputs of the graph being built, and the values to feed it."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.feeds: dict[str, list[NDArray[Any]]] = {}
        self.outputs: dict[str, Tensor] = {}
        self.as_text = False
        self.strip_defaults = False
        self.is_lowered = False
        self.expected: dict[str, int] = {}  # How many of some operators the converted graph has.

    def normal(self, *shape: int) -> NDArray[np.float32]:
        return self.random.standard_normal(shape).astype(np.float32)

    def given(
        self,
        name: str,
        shape: Sequence[int | None] | None,
        *values: ArrayLike,
        dtype: str = "float32",
    ) -> Tensor:
        """An input with one of `values` for each data set. A shape of None states no rank."""
        self.feeds[name] = [np.asarray(value, dtype) for value in values]
        return v1.placeholder(dtype, shape, name)

    def input(self, name: str, *shape: int) -> Tensor:
        return self.given(name, shape, self.normal(*shape))

    def batch(self, name: str, *shape: int) -> Tensor:
        """An input whose first size is open, and differs between the data sets."""
        return self.given(name, (None, *shape), self.normal(2, *shape), self.normal(1, *shape))

    def output(self, **tensors: Tensor) -> None:
        for name, tensor in tensors.items():
            self.outputs[name] = tf.identity(tensor, f"out/{name}")

    def record(self, session: Any, folder: Path) -> None:
        fetches = {tensor.op.name: tensor for tensor in self.outputs.values()}
        for index in range(max(map(len, self.feeds.values()))):
            inputs = {name: values[index % len(values)] for name, values in self.feeds.items()}
            outputs = session.run(fetches, {f"{name}:0": value for name, value in inputs.items()})
            write_data_set(folder, index, inputs, outputs)


def freeze_as_function(definition: Any, graph: Graph) -> Any:
    """The graph as TensorFlow 2 freezes it."""
    function = function_from_graph_def(
        definition,
        [f"{name}:0" for name in graph.feeds],
        [tensor.name for tensor in graph.outputs.values()],
    )
    return convert_variables_to_constants_v2(function).graph.as_graph_def()


def write_frozen(build: Callable[[Graph], None]) -> None:
    folder, graph = fresh_folder(build.__name__), Graph()
    with tf.Graph().as_default(), v1.Session() as session:
        build(graph)
        graph.record(session, folder)
        meta = v1.train.export_meta_graph(strip_default_attrs=graph.strip_defaults)
        definition = meta.graph_def if graph.strip_defaults else session.graph.as_graph_def()
    if graph.is_lowered:
        definition = freeze_as_function(definition, graph)
    if graph.expected:
        lines = (f"{operator} {count}\n" for operator, count in graph.expected.items())
        (folder / "expect.txt").write_text("".join(lines))
    if graph.as_text:
        (folder / "model.pbtxt").write_text(str(definition))
    else:
        (folder / "model.pb").write_bytes(definition.SerializeToString(deterministic=True))
