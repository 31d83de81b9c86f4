"""Writes TFLite models operator by operator, and records what LiteRT computes for them."""

import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Quantization = tuple[ArrayLike, ArrayLike] | tuple[ArrayLike, ArrayLike, int]
ABSENT = -1
FOLDER = Path(__file__).parent


def tensor_type(dtype: DTypeLike) -> int:
    return int(getattr(schema.TensorType, np.dtype(dtype).name.upper()))


def options(table: str, **fields: object) -> Any:
    """An options table, such as options("Conv2D", strideW=1)."""
    made = getattr(schema, f"{table}OptionsT")()
    for name, value in fields.items():
        if not hasattr(made, name):
            raise ValueError(f"{table}Options has no field {name}")
        setattr(made, name, value)
    return made


class Graph:
    """One subgraph. A tensor is its index, and an operand may also be an array or a list."""

    def __init__(self, model: "Model", name: str) -> None:
        self.model = model
        self.index = len(model.table.subgraphs)
        self.table = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[], name=name)
        self.feeds: dict[str, Array] = {}
        model.table.subgraphs.append(self.table)

    def tensor(
        self, name: str, dtype: DTypeLike, shape: Sequence[int], quant: Quantization | None = None
    ) -> int:
        made = schema.TensorT(shape=list(shape), type=tensor_type(dtype), hasRank=True)
        made.name = f"{name}_{len(self.table.tensors)}"
        if quant:
            made.quantization = schema.QuantizationParametersT(
                scale=np.atleast_1d(np.asarray(quant[0], np.float32)),
                zeroPoint=np.atleast_1d(np.asarray(quant[1], np.int64)),
                quantizedDimension=quant[2] if len(quant) == 3 else 0,
            )
        self.table.tensors.append(made)
        return len(self.table.tensors) - 1

    def input(self, value: Array, quant: Quantization | None = None) -> int:
        index = self.tensor("input", value.dtype, value.shape, quant)
        self.table.inputs.append(index)
        self.feeds[self.table.tensors[index].name] = value
        return index

    def constant(self, value: Array, quant: Quantization | None = None) -> int:
        index = self.tensor("constant", value.dtype, value.shape, quant)
        self.table.tensors[index].buffer = len(self.model.table.buffers)
        self.model.table.buffers.append(schema.BufferT(np.frombuffer(value.tobytes(), np.uint8)))
        return index

    def state(self, *shape: int) -> int:
        index = self.tensor("state", np.float32, shape)
        self.table.tensors[index].isVariable = True
        return index

    def operand(self, value: object) -> int:
        if isinstance(value, int):
            return value
        return self.constant(np.asarray(value, np.int32 if isinstance(value, list) else None))

    def many(
        self,
        code: str,
        operands: Sequence[object],
        table: Any,
        dtypes: Sequence[DTypeLike],
        quant: Quantization | None = None,
    ) -> list[int]:
        """Adds an operator with one result for each of `dtypes`."""
        made = schema.OperatorT(opcodeIndex=self.model.operator_code(code))
        made.inputs = [self.operand(value) for value in operands]
        made.outputs = [self.tensor(code.lower(), dtype, [], quant) for dtype in dtypes]
        if table:
            made.builtinOptionsType = getattr(schema.BuiltinOptions, type(table).__name__[:-1])
            made.builtinOptions = table
        self.table.operators.append(made)
        return list(made.outputs)

    def op(
        self,
        code: str,
        operands: Sequence[object],
        table: Any = None,
        dtype: DTypeLike = np.float32,
        quant: Quantization | None = None,
    ) -> int:
        return self.many(code, operands, table, [dtype], quant)[0]

    def returns(self, *tensors: int) -> None:
        self.table.outputs = list(tensors)

    def join(self, *tensors: int, dtype: DTypeLike = np.float32) -> int:
        """Flattens and concatenates results, so that many share one recorded file."""
        flat = [self.op("RESHAPE", [tensor, [-1]], dtype=dtype) for tensor in tensors]
        return self.op("CONCATENATION", flat, options("Concatenation"), dtype)


class Model:
    """A model whose outputs are the results in its first subgraph that nothing reads."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.random = np.random.default_rng(zlib.crc32(name.encode()))
        self.table = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()]
        )
        self.codes: dict[str, int] = {}
        self.main = Graph(self, name)

    def floats(self, *shape: int, low: float = -2, high: float = 2) -> Array:
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def integers(self, *shape: int, low: int, high: int, dtype: DTypeLike = np.int32) -> Array:
        return np.asarray(self.random.integers(low, high, shape, endpoint=True), dtype)

    def operator_code(self, name: str) -> int:
        if name not in self.codes:
            self.codes[name] = len(self.codes)
            code = getattr(schema.BuiltinOperator, name)
            entry = schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code)
            entry.version = 2 if name == "BROADCAST_TO" else 1  # It never had a version 1.
            self.table.operatorCodes.append(entry)
        return self.codes[name]

    def encode(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def encode_with_trailing_buffers(self) -> bytes:
        """The form of models over 2 GB: each buffer is an offset past the flatbuffer."""
        filled = [(each, each.data.tobytes()) for each in self.table.buffers[1:]]
        for buffer, data in filled:
            buffer.data, buffer.offset, buffer.size = None, 1, len(data)
        start, tail = len(self.encode()), b""
        for buffer, data in filled:
            tail += bytes(-(start + len(tail)) % 16)
            buffer.offset = start + len(tail)
            tail += data
        return self.encode() + tail

    def save(self, tolerance: str = "", trailing_buffers: bool = False) -> None:
        graph = self.main.table
        read = {index for operator in graph.operators for index in operator.inputs}
        results = [index for operator in graph.operators for index in operator.outputs]
        # A first run, with every result as an output, tells the shapes to declare.
        kept = graph.outputs or [index for index in results if index not in read]
        graph.outputs = results
        for index, value in zip(results, run(self.encode(), self.main.feeds).values(), strict=True):
            graph.tensors[index].shape = list(value.shape)
        for operator in graph.operators:
            if operator.opcodeIndex in (self.codes.get("WHERE"), self.codes.get("UNIQUE")):
                counted = graph.tensors[operator.outputs[0]]
                counted.shapeSignature = [-1, *counted.shape[1:]]
        graph.outputs = kept
        data = self.encode_with_trailing_buffers() if trailing_buffers else self.encode()
        record(self.name, data, self.main.feeds, tolerance)


def run(data: bytes, feeds: dict[str, Array]) -> dict[str, Array]:
    # The default kernels: the reference one for LRN leaves out the last channel of each window.
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=kernels)
    for detail in interpreter.get_input_details():
        interpreter.resize_tensor_input(detail["index"], feeds[detail["name"]].shape)
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], feeds[detail["name"]])
    interpreter.invoke()
    details = interpreter.get_output_details()
    return {detail["name"]: interpreter.get_tensor(detail["index"]) for detail in details}


def record(name: str, data: bytes, feeds: dict[str, Array], tolerance: str = "") -> None:
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    data_set = FOLDER / name / "test_data_set_0"
    data_set.mkdir(parents=True)
    (FOLDER / name / "model.tflite").write_bytes(data)
    if tolerance:
        (FOLDER / name / "tolerance.txt").write_text(f"{tolerance}\n")
    for stem, values in (("input", feeds), ("output", run(data, feeds))):
        for index, (key, value) in enumerate(values.items()):
            tensor = onnx.numpy_helper.from_array(value, key)
            onnx.save_tensor(tensor, data_set / f"{stem}_{index}.pb")
