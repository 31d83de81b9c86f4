"""Loading, converting, reviewing, saving and running a model."""

import ctypes
import os
import tempfile
import threading
import warnings
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self, Union

from . import _library as c
from ._library import Option, StrPath, library
from .errors import ModelWarning, UsageError
from .records import Node, Report, Rewrite, Value, read_report

if TYPE_CHECKING:
    import onnx

Source = Union[StrPath, "onnx.ModelProto"]

LARGEST_MESSAGE_BYTES = 2**31 - 1
SESSION_OPTIONS = {"device", "threads", "strict", "max_error", "accumulator", "no_fusion"}


def split_options(options: Mapping[str, Option]) -> tuple[dict[str, Option], dict[str, Option]]:
    """Those for loading or writing a model, and those for running it. Plugins serve both."""
    running = {name: options[name] for name in options if name in SESSION_OPTIONS | {"plugins"}}
    return {name: options[name] for name in options if name not in SESSION_OPTIONS}, running


def _refuse_unread(options: Mapping[str, Option], read: Mapping[str, Option], owner: str) -> None:
    """The library passes over the options of other calls, and the caller would never know."""
    for name in options:
        if name not in read:
            raise UsageError(f"the option '{name}' belongs to {owner}")


@contextmanager
def _model_options(options: Mapping[str, Option]) -> Iterator[ctypes.c_void_p]:
    with c.options(options) as settings:
        _refuse_unread(options, split_options(options)[0], "run() and session()")
        yield settings


def _write_proto(proto: "onnx.ModelProto", path: Path) -> None:
    """Above protobuf's limit, onnx moves the weights out of the message, so it gets a copy."""
    import onnx

    if proto.ByteSize() <= LARGEST_MESSAGE_BYTES:
        path.write_bytes(proto.SerializeToString())
        return
    copy = onnx.ModelProto()
    copy.CopyFrom(proto)
    onnx.save(copy, path, save_as_external_data=True, location="model.data")


@contextmanager
def _as_file(source: Source) -> Iterator[bytes]:
    """The library keeps a file mapped, so a temporary one may go as soon as it has been read."""
    if isinstance(source, str | os.PathLike):
        yield c.encode(source)
        return
    if type(source).__name__ != "ModelProto":
        raise TypeError(f"expected a path or an onnx.ModelProto, not {type(source).__name__}")
    with tempfile.TemporaryDirectory(prefix="mdconvert-") as folder:
        path = Path(folder, "model.onnx")
        _write_proto(source, path)
        yield c.encode(path)


class _Handle:
    """Owns a metadef_model and its sessions, and lets one thread at a time use them."""

    def __init__(self) -> None:
        self.pointer = ctypes.c_void_p()
        self.sessions: dict[int, ctypes.c_void_p] = {}
        self._lock = threading.RLock()
        self._warned_count = 0

    @contextmanager
    def used(self) -> Iterator[ctypes.c_void_p]:
        with self._lock:
            if not self.pointer:
                raise UsageError("the model is closed")
            yield self.pointer
            while message := library.metadef_warning_at(self.pointer, self._warned_count):
                self._warned_count += 1
                warnings.warn(message.decode(errors="backslashreplace"), ModelWarning, stacklevel=4)

    def close_session(self, session: ctypes.c_void_p) -> None:
        with self._lock:
            self.sessions.pop(id(session), None)
            library.metadef_session_destroy(session)
            session.value = None

    def close(self) -> None:
        with self._lock:
            for session in list(self.sessions.values()):
                self.close_session(session)
            library.metadef_destroy(self.pointer)
            self.pointer.value = None


class Session:
    """A model on its devices. Plans and packed weights are kept from one run to the next."""

    def __init__(self, model: "Model", **options: Option) -> None:
        self._model = model
        self._handle = model._handle
        self._pointer = ctypes.c_void_p()
        self._outputs = [output.name for output in model.outputs]
        with self._handle.used() as pointer, c.options(options) as settings:
            _refuse_unread(options, split_options(options)[1], "load() or save()")
            library.metadef_session_create(pointer, settings, self._pointer)
            self._handle.sessions[id(self._pointer)] = self._pointer
            self.device = c.decode(library.metadef_session_device(self._pointer))
        weakref.finalize(self, self._handle.close_session, self._pointer)

    def run(self, inputs: Mapping[str, object]) -> dict[str, Any]:
        """Gives each output by name. A sequence is a list, a map a dict, and no value is None."""
        return dict(zip(self._outputs, self.run_in_order(inputs)))

    def run_in_order(self, inputs: Mapping[str, object]) -> list[Any]:
        """The same as a list, in the order of the model's outputs."""
        from . import _data  # NumPy takes longer to import than most conversions take.

        if not isinstance(inputs, Mapping):
            raise TypeError(f"expected a dict of inputs by name, not {type(inputs).__name__}")
        keep: list[object] = []
        fed = [c.Input(c.encode(name), _data.to_c(value, keep)) for name, value in inputs.items()]
        results, count = ctypes.POINTER(c.Data)(), ctypes.c_size_t()
        with self._handle.used():
            array = (c.Input * len(fed))(*fed)
            library.metadef_session_run(self._pointer, array, len(fed), results, count)
            return [_data.from_c(results[i]) for i in range(count.value)]


class Model:
    """What `load` gives. Threads may share one, and then take turns."""

    def __init__(self, handle: _Handle) -> None:
        self._handle = handle
        self._report: Report | None = None
        self._sessions: dict[tuple[object, ...], Session] = {}
        weakref.finalize(self, handle.close)

    def __repr__(self) -> str:
        return f"<Model {repr(self.report)[1:]}" if self._handle.pointer else "<Model, closed>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Model cannot be copied or pickled: save it, and load that")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees it now, with its sessions."""
        self._handle.close()

    @property
    def report(self) -> Report:
        with self._handle.used() as pointer:
            self._report = self._report or read_report(pointer)
            return self._report

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self.report.inputs

    @property
    def outputs(self) -> tuple[Value, ...]:
        return self.report.outputs

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.report.nodes

    @property
    def rewrites(self) -> tuple[Rewrite, ...]:
        return self.report.rewrites

    @property
    def pending(self) -> tuple[Rewrite, ...]:
        """The high-risk rewrites that nobody has decided on."""
        return self.report.pending

    def _decide(self, rewrites: tuple[Rewrite | str, ...], verdict: int, *notes: str) -> None:
        ids = [c.encode(item if isinstance(item, str) else item.id) for item in rewrites]
        with self._handle.used() as pointer:
            array = (ctypes.c_char_p * len(ids))(*ids)
            library.metadef_decide(pointer, array, len(ids), verdict, *map(c.encode, notes))
            self._report = None
            self._sessions.clear()

    def accept(self, *rewrites: Rewrite | str, reviewer: str = "", comment: str = "") -> None:
        """Signs off these rewrites, or those with these ids. It also reverses a rejection."""
        self._decide(rewrites, c.ACCEPT, reviewer, comment)

    def reject(self, *rewrites: Rewrite | str, reviewer: str = "", comment: str = "") -> None:
        """Undoes these rewrites, and those built on them."""
        self._decide(rewrites, c.REJECT, reviewer, comment)

    def save(self, path: StrPath, **options: Option) -> None:
        """Writes .yaml, .onnx or .dot, whole or not at all."""
        with self._handle.used() as pointer, _model_options(options) as settings:
            library.metadef_save(pointer, c.encode(path), settings)

    def to_onnx(self, **options: Option) -> "onnx.ModelProto":
        import onnx

        with tempfile.TemporaryDirectory(prefix="mdconvert-") as folder:
            self.save(Path(folder, "model.onnx"), **options)
            return onnx.load(Path(folder, "model.onnx"))

    def session(self, **options: Option) -> Session:
        """Takes `device`, `threads`, `strict` and so on. It keeps the model as it is now."""
        return Session(self, **options)

    def run(self, inputs: Mapping[str, object], **options: Option) -> dict[str, Any]:
        """As Session.run, on a session that is kept for these options."""
        key = tuple(c.spell_options(options))
        with self._handle.used():
            if key not in self._sessions:
                # A cycle would keep the weights until the next full collection.
                self._sessions[key] = Session(weakref.proxy(self), **options)
            return self._sessions[key].run(inputs)


def load(source: Source, **options: Option) -> Model:
    """Reads a model in any format, and rewrites it unless `no_rewrite` is set."""
    model = Model(_Handle())
    with _as_file(source) as path, _model_options(options) as settings:
        library.metadef_load(path, settings, model._handle.pointer)
        with model._handle.used() as pointer:
            library.metadef_rewrite(pointer, settings)
    return model


def convert(source: Source, output: StrPath, **options: Option) -> Report:
    """Does what `mdconvert SOURCE -o OUTPUT` does."""
    with Model(_Handle()) as model:
        with _as_file(source) as path, _model_options(options) as settings:
            library.metadef_convert(path, c.encode(output), settings, model._handle.pointer)
        return model.report
