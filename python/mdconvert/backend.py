"""mdconvert as an `onnx.backend`. This module is one too: `mdconvert.backend.prepare(model)`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import onnx.backend.base

from ._library import Option
from .errors import NotFoundError, UsageError
from .model import Model, load, split_options


class BackendRep(onnx.backend.base.BackendRep):
    def __init__(self, model: Model, **options: Option) -> None:
        self._needed = [value.name for value in model.inputs if not value.has_default]
        self._optional = [value.name for value in model.inputs if value.has_default]
        self._session = model.session(**options)

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Takes a dict by name, a list in order with the defaults last, or one array."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            names = self._needed + self._optional
            if len(values) > len(names):
                raise UsageError(f"the model has {len(names)} inputs, and got {len(values)}")
            inputs = dict(zip(names, values))
        return tuple(self._session.run_in_order(inputs))


def _device_name(device: str) -> str:
    """ONNX writes CPU and CUDA. Any other name is one of mdconvert's."""
    return {"CPU": "cpu", "CUDA": "cuda", "CUDA:0": "cuda"}.get(device, device)


def _single_node(node: onnx.NodeProto, inputs: Mapping[str, Any], opset: int) -> onnx.ModelProto:
    helper = onnx.helper
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
    opsets = {"": opset, "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
    imports = [helper.make_opsetid(*item) for item in ({node.domain: 1} | opsets).items()]
    graph = helper.make_graph([node], "node", declared, results)
    return helper.make_model(graph, opset_imports=imports)


class Backend(onnx.backend.base.Backend):
    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **options: Any) -> BackendRep:
        # ONNX's test runner passes its own tolerances along.
        options = {name: value for name, value in options.items() if name not in ("atol", "rtol")}
        loading, running = split_options(options)
        return BackendRep(load(model, **loading), device=_device_name(device), **running)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **options: Any,
    ) -> tuple[Any, ...]:
        opset = options.pop("opset_version", onnx.defs.onnx_opset_version())
        fed = {name: np.asarray(x) for name, x in zip(filter(None, node.input), inputs)}
        return cls.prepare(_single_node(node, fed, opset), device, **options).run(fed)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        copy = onnx.helper.make_node("Identity", ["x"], ["y"])
        try:
            cls.run_node(copy, [np.float32(0)], device)
        except NotFoundError:
            return False
        return True


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
