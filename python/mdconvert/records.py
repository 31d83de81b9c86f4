"""What a model tells of itself. Each is a copy, which later decisions do not change."""

from collections.abc import Callable, Iterator
from ctypes import c_void_p
from dataclasses import dataclass
from itertools import count
from typing import Any

from ._library import decode, library


@dataclass(frozen=True)
class Value:
    name: str
    type: str
    """As in "float32[N, 3]"."""
    shape: tuple[int | None, ...] | None
    """None for a dynamic size, or for all of it where the rank is not known."""
    has_default: bool


@dataclass(frozen=True)
class Node:
    id: str
    op: str
    inputs: tuple[str | None, ...]
    outputs: tuple[str | None, ...]
    rewrite: str | None
    """The id of the one that made it."""


@dataclass(frozen=True)
class Rewrite:
    id: str
    rule: str
    risk: str
    """One of exact, low and high."""
    status: str
    """One of applied, pending, accepted and rejected."""
    reason: str
    replaced: tuple[str, ...]
    max_abs_error: float | None
    cosine: float | None
    reviewer: str
    comment: str


def _each(item_at: Callable[[c_void_p, int], Any], handle: c_void_p) -> Iterator[Any]:
    for index in count():
        item = item_at(handle, index)
        if not item:
            return
        yield item.contents


def _name(text: bytes | None) -> str | None:
    return None if text is None else decode(text)


def _value(value: Any) -> Value:
    shape = tuple(None if size < 0 else size for size in value.dims[: max(value.rank, 0)])
    known = shape if value.rank >= 0 else None
    return Value(decode(value.name), decode(value.type), known, value.has_default)


def _node(node: Any) -> Node:
    inputs = tuple(map(_name, node.inputs[: node.input_count]))
    outputs = tuple(map(_name, node.outputs[: node.output_count]))
    return Node(decode(node.id), decode(node.op), inputs, outputs, _name(node.rewrite))


def _rewrite(record: Any) -> Rewrite:
    return Rewrite(
        id=decode(record.id),
        rule=decode(record.rule),
        risk=decode(record.risk),
        status=decode(record.status),
        reason=decode(record.reason),
        replaced=tuple(map(decode, record.replaced[: record.replaced_count])),
        max_abs_error=record.max_abs_error if record.has_evidence else None,
        cosine=record.cosine if record.has_evidence else None,
        reviewer=decode(record.reviewer),
        comment=decode(record.comment),
    )


@dataclass(frozen=True)
class Report:
    """A model's main graph and its rewrites."""

    format: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    nodes: tuple[Node, ...]
    rewrites: tuple[Rewrite, ...]

    @property
    def pending(self) -> tuple[Rewrite, ...]:
        """The high-risk rewrites that nobody has decided on."""
        return tuple(rewrite for rewrite in self.rewrites if rewrite.status == "pending")

    def __repr__(self) -> str:
        counts = f"{len(self.nodes)} nodes, {len(self.rewrites)} rewrites"
        return f"<from {self.format}: {counts}, {len(self.pending)} pending>"


def read_report(handle: c_void_p) -> Report:
    return Report(
        decode(library.metadef_source_format(handle)),
        tuple(map(_value, _each(library.metadef_input_at, handle))),
        tuple(map(_value, _each(library.metadef_output_at, handle))),
        tuple(map(_node, _each(library.metadef_node_at, handle))),
        tuple(map(_rewrite, _each(library.metadef_record_at, handle))),
    )
