"""Compares ONNX models by what they say, whichever way it is encoded."""

import onnx
from onnx import numpy_helper

TENSOR_STORAGE = [f"{kind}_data" for kind in ("raw", "float", "int32", "int64", "uint64", "double")]


def normalize(message):
    """Rewrites a message in place: one encoding for tensors, and no field set to its default."""
    if isinstance(message, onnx.TensorProto) and message.data_type != onnx.TensorProto.STRING:
        raw = numpy_helper.from_array(numpy_helper.to_array(message)).raw_data
        for name in (*TENSOR_STORAGE, "external_data", "data_location"):
            message.ClearField(name)
        message.raw_data = raw
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                normalize(child)
        elif not value and not field.containing_oneof and repr(value) != "-0.0":
            message.ClearField(field.name)
    if isinstance(message, onnx.NodeProto):
        message.attribute.sort(key=lambda attribute: attribute.name)
    return message


def assert_same_model(got_path, expected_path):
    got, expected = (normalize(onnx.load(path)) for path in (got_path, expected_path))
    if got.SerializeToString() != expected.SerializeToString():
        assert str(got).splitlines() == str(expected).splitlines()
        raise AssertionError("the models differ in a way that their text does not show")
