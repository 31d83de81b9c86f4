"""NumPy arrays, lists, dicts and None, to and from metadef_data."""

import ctypes
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from .errors import UnsupportedError, UsageError

# NumPy's name for each of ONNX's numbers. From bfloat16 on, they are those of ml_dtypes.
DTYPES = [
    *("", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "object", "bool"),
    *("float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "uint4", "int4"),
    *("float4_e2m1fn", "float8_e8m0fnu", "uint2", "int2"),
]
STRING = DTYPES.index("object")
PACKED_BITS = {"uint4": 4, "int4": 4, "float4_e2m1fn": 4, "uint2": 2, "int2": 2}


def _numpy_dtype(code: int) -> np.dtype[Any]:
    if code < DTYPES.index("bfloat16"):
        return np.dtype(DTYPES[code])
    try:
        import ml_dtypes
    except ImportError:
        raise UnsupportedError(f"a result of type {DTYPES[code]} needs ml_dtypes") from None
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, DTYPES[code]))
    return dtype


def _pack(array: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    digits = np.unpackbits(array.view(np.uint8).reshape(-1, 1), 1, bits, bitorder="little")
    return np.packbits(digits, bitorder="little")


def _unpack(packed: NDArray[np.uint8], bits: int, count: int) -> NDArray[np.uint8]:
    digits = np.unpackbits(packed, count=count * bits, bitorder="little").reshape(count, bits)
    return np.packbits(digits, axis=1, bitorder="little")


def _strings(array: NDArray[Any], keep: list[object]) -> ctypes.Array[c.String]:
    strings = (c.String * array.size)()
    for string, item in zip(strings, array.flat):
        if not isinstance(item, str | bytes):
            raise UsageError(f"an array of objects may hold only text, and this has {type(item)}")
        text = item if isinstance(item, bytes) else item.encode(errors="surrogateescape")
        keep.append(text)
        string.data, string.size_bytes = (
            ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p),
            len(text),
        )
    return strings


def _tensor(value: object, keep: list[object]) -> c.Data:
    array = np.asarray(value, order="C")
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    dims = (ctypes.c_int64 * array.ndim)(*array.shape)
    keep.append(dims)
    if array.dtype.kind in "OSUT":
        strings = _strings(array, keep)
        keep.append(strings)
        address = ctypes.addressof(strings)
        return c.Data(c.TENSOR, STRING, array.ndim, dims, address, ctypes.sizeof(strings))
    name = array.dtype.name
    if name not in DTYPES:
        raise UsageError(f"no tensor has the type {name}")
    stored = _pack(array.ravel(), PACKED_BITS[name]) if name in PACKED_BITS else array
    keep.append(stored)
    return c.Data(c.TENSOR, DTYPES.index(name), array.ndim, dims, stored.ctypes.data, stored.nbytes)


def to_c(value: object, keep: list[object]) -> c.Data:
    """It borrows from what is added to `keep`."""
    if value is None:
        return c.Data(c.OPTIONAL)
    if isinstance(value, Mapping):
        data, values = _tensor(list(value), keep), list(value.values())
        data.kind = c.MAP
    elif isinstance(value, list):
        data, values = c.Data(c.SEQUENCE), value
    else:
        return _tensor(value, keep)
    items = (c.Data * len(values))(*(to_c(item, keep) for item in values))
    keep.append(items)
    data.item_count, data.items = len(values), items
    return data


def _array(data: c.Data) -> NDArray[Any]:
    shape = tuple(data.dims[: data.rank])
    count = math.prod(shape)
    if data.dtype == STRING:
        strings = ctypes.cast(data.elements, ctypes.POINTER(c.String))[:count]
        texts = [c.decode(ctypes.string_at(text.data, text.size_bytes)) for text in strings]
        return np.array(texts, object).reshape(shape)
    stored = np.empty(data.size_bytes, np.uint8)
    ctypes.memmove(stored.ctypes.data, data.elements, data.size_bytes)
    if bits := PACKED_BITS.get(DTYPES[data.dtype]):
        stored = _unpack(stored, bits, count)
    return stored.view(_numpy_dtype(data.dtype)).reshape(shape)


def from_c(data: c.Data) -> Any:
    """A copy."""
    if data.kind == c.TENSOR:
        return _array(data)
    items = [from_c(data.items[i]) for i in range(data.item_count)]
    if data.kind == c.MAP:
        return dict(zip(_array(data).tolist(), (item[()] for item in items)))
    if data.kind == c.OPTIONAL:
        return items[0] if items else None
    return items
