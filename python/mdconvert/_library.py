"""libmetadef through ctypes, which releases the GIL for each call. It mirrors metadef.h."""

import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from . import errors

StrPath = str | os.PathLike[str]
Scalar = StrPath | int | float
Option = bool | Scalar | Sequence[Scalar] | Mapping[str, Scalar | Sequence[Scalar]] | None

TENSOR, SEQUENCE, OPTIONAL, MAP = range(4)
ACCEPT, REJECT = range(2)


class Value(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_char_p),
        ("has_default", c_bool),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("dims", POINTER(c_int64)),
    ]


class Node(ctypes.Structure):
    _fields_ = [
        ("id", c_char_p),
        ("op", c_char_p),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("inputs", POINTER(c_char_p)),
        ("outputs", POINTER(c_char_p)),
        ("rewrite", c_char_p),
    ]


class Record(ctypes.Structure):
    _fields_ = [
        ("id", c_char_p),
        ("rule", c_char_p),
        ("risk", c_char_p),
        ("status", c_char_p),
        ("reason", c_char_p),
        ("reviewer", c_char_p),
        ("comment", c_char_p),
        ("replaced_count", c_size_t),
        ("replaced", POINTER(c_char_p)),
        ("has_evidence", c_bool),
        ("max_abs_error", c_double),
        ("cosine", c_double),
    ]


class String(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size_bytes", c_size_t)]


class Data(ctypes.Structure):
    pass


Data._fields_ = [
    ("kind", c_int),
    ("dtype", c_int32),
    ("rank", c_int32),
    ("dims", POINTER(c_int64)),
    ("elements", c_void_p),
    ("size_bytes", c_size_t),
    ("item_count", c_size_t),
    ("items", POINTER(Data)),
]


class Input(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("data", Data)]


# By metadef_code.
EXCEPTIONS: list[type[Exception]] = [
    errors.Error,
    MemoryError,
    errors.FileError,
    errors.NotFoundError,
    errors.InvalidError,
    errors.UnsupportedError,
    errors.LimitError,
    errors.MismatchError,
    errors.UsageError,
]

HANDLE = c_void_p
OUT = POINTER(HANDLE)
# These give an error or NULL.
CALLS: dict[str, list[Any]] = {
    "options_create": [OUT],
    "options_set": [HANDLE, c_char_p, c_char_p],
    "load": [c_char_p, HANDLE, OUT],
    "rewrite": [HANDLE, HANDLE],
    "save": [HANDLE, c_char_p, HANDLE],
    "convert": [c_char_p, c_char_p, HANDLE, OUT],
    "decide": [HANDLE, POINTER(c_char_p), c_size_t, c_int, c_char_p, c_char_p],
    "session_create": [HANDLE, HANDLE, OUT],
    "session_run": [HANDLE, POINTER(Input), c_size_t, POINTER(POINTER(Data)), POINTER(c_size_t)],
}
# The result's type, and then the parameters'.
FUNCTIONS: dict[str, list[Any]] = {
    "version": [c_char_p],
    "error_code": [c_int, HANDLE],
    "error_message": [c_char_p, HANDLE],
    "error_free": [None, HANDLE],
    "options_destroy": [None, HANDLE],
    "destroy": [None, HANDLE],
    "source_format": [c_char_p, HANDLE],
    "input_at": [POINTER(Value), HANDLE, c_size_t],
    "output_at": [POINTER(Value), HANDLE, c_size_t],
    "node_at": [POINTER(Node), HANDLE, c_size_t],
    "record_at": [POINTER(Record), HANDLE, c_size_t],
    "warning_at": [c_char_p, HANDLE, c_size_t],
    "session_destroy": [None, HANDLE],
    "session_device": [c_char_p, HANDLE],
}


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def encode(text: StrPath) -> bytes:
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise errors.UsageError(f"{text!r} holds a NUL")
    return encoded


def _raise_error(error: int | None, *_: object) -> None:
    if not error:
        return
    code = library.metadef_error_code(error)
    message = library.metadef_error_message(error).decode(errors="backslashreplace")
    library.metadef_error_free(error)
    raise (EXCEPTIONS[code] if code < len(EXCEPTIONS) else errors.Error)(message)


def _open() -> ctypes.CDLL:
    beside = Path(__file__).with_name("libmetadef.so")
    usual = str(beside) if beside.exists() else "libmetadef.so.0"
    opened = ctypes.CDLL(os.environ.get("MDCONVERT_LIBRARY", usual))
    for name, parameters in CALLS.items():
        call = getattr(opened, f"metadef_{name}")
        call.restype, call.argtypes, call.errcheck = HANDLE, parameters, _raise_error
    for name, (result, *parameters) in FUNCTIONS.items():
        function = getattr(opened, f"metadef_{name}")
        function.restype, function.argtypes = result, parameters
    return opened


library = _open()


def version() -> str:
    return decode(library.metadef_version())


def _spell(value: Scalar) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _spell_setting(option: str, name: str, value: Scalar | Sequence[Scalar]) -> str:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return f"{name}={_spell(value)}"
    return f"{name}={(':' if option == 'range' else ',').join(map(_spell, value))}"


def spell_options(given: Mapping[str, Option]) -> Iterator[tuple[str, str | None]]:
    """Each as the command line has it: {"shape": {"x": [1, "N"]}} is ("shape", "x=1,N")."""
    for keyword, value in given.items():
        option = keyword.rstrip("_").replace("_", "-")
        if value is None or isinstance(value, bool):
            if value:
                yield option, None
        elif isinstance(value, Mapping):
            yield from ((option, _spell_setting(option, *item)) for item in value.items())
        elif isinstance(value, Sequence) and not isinstance(value, str):
            yield from ((option, _spell(item)) for item in value)
        else:
            yield option, _spell(value)


@contextmanager
def options(given: Mapping[str, Option]) -> Iterator[c_void_p]:
    handle = c_void_p()
    library.metadef_options_create(handle)
    try:
        for name, value in spell_options(given):
            library.metadef_options_set(
                handle, encode(name), None if value is None else encode(value)
            )
        yield handle
    finally:
        library.metadef_options_destroy(handle)
