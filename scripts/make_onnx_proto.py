"""Prints formats/onnx/onnx.proto, from the descriptors of the installed onnx package."""

from collections.abc import Iterator

import onnx
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

HEADER = f"""\
// The wire format of ONNX {onnx.__version__} (IR version {onnx.IR_VERSION}).
// Written by scripts/make_onnx_proto.py: do not edit.
// Strings are declared as bytes, since protobuf-c would cut a string at its first NUL.
syntax = "proto2";
package onnx;
"""


def block(head: str, lines: list[str]) -> Iterator[str]:
    yield head + " {"
    yield from ("  " + line for line in lines)
    yield "}"


def field_line(field: FieldDescriptorProto) -> str:
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    kind = field.type_name.removeprefix(".onnx.") or scalar.replace("string", "bytes")
    label = FieldDescriptorProto.Label.Name(field.label).removeprefix("LABEL_").lower() + " "
    if field.HasField("oneof_index"):
        label = ""
    packed = " [packed = true]" if field.options.packed else ""
    return f"{label}{kind} {field.name} = {field.number}{packed};"


def enum_lines(enum: EnumDescriptorProto) -> Iterator[str]:
    return block(f"enum {enum.name}", [f"{value.name} = {value.number};" for value in enum.value])


def message_lines(message: DescriptorProto) -> Iterator[str]:
    lines = [line for enum in message.enum_type for line in enum_lines(enum)]
    lines += [line for nested in message.nested_type for line in message_lines(nested)]
    lines += [field_line(field) for field in message.field if not field.HasField("oneof_index")]
    for index, oneof in enumerate(message.oneof_decl):
        members = [f for f in message.field if f.HasField("oneof_index") and f.oneof_index == index]
        lines += block(f"oneof {oneof.name}", [field_line(field) for field in members])
    return block(f"message {message.name}", lines)


def schema() -> str:
    parts = [HEADER]
    for example in (onnx.ModelProto, onnx.SequenceProto):  # One from each of the two schema files.
        file = FileDescriptorProto.FromString(example.DESCRIPTOR.file.serialized_pb)
        parts += ["\n".join(message_lines(message)) + "\n" for message in file.message_type]
    return "\n".join(parts)


if __name__ == "__main__":
    print(schema(), end="")
