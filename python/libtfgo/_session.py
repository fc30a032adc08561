"""Loads a model's files into a session, and runs it."""

import ctypes
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _host, _interrupt, _scope, _wire, errors
from ._convert import Array
from ._graph import Graph
from ._library import Owned, c, c_string, call, contents_of, new, pointers, this_thread

_SERVE = ("serve",)
_MAX_PLANS = 256
_MAX_GRAPH_BYTES = 2**31 - 1

_EXPORT_FROM_KERAS = (
    "is a Keras model. Write a SavedModel with keras.models.load_model(path).export(folder), and load that folder"
)
_OTHER_FORMATS = {
    ".keras": _EXPORT_FROM_KERAS,
    ".h5": _EXPORT_FROM_KERAS,
    ".hdf5": _EXPORT_FROM_KERAS,
    ".tflite": "is a LiteRT model. Load the SavedModel that it was converted from",
    ".onnx": "is an ONNX model. Load the SavedModel that it was converted from, or convert it to one",
    ".pbtxt": "is a graph in text form. Write it in binary form, or as a SavedModel",
}


class Request(NamedTuple):
    """The names of what one run is given, returns and only runs."""

    feeds: tuple[str, ...]
    fetches: tuple[str, ...]
    targets: tuple[str, ...]


def _only_tags(folder: Path) -> tuple[str, ...] | None:
    """Returns the tags of a SavedModel that the library has read, if it has just one graph."""
    file = folder / "saved_model.pb"
    graphs = _wire.Message(file.read_bytes()).messages(2) if file.is_file() else []
    return (
        tuple(str(tag, errors="surrogateescape") for tag in graphs[0].message(1).fields[4])
        if len(graphs) == 1
        else None
    )


class _Loaded:
    def __init__(self, path: Path, tags: tuple[str, ...], config: bytes, precision: str | None) -> None:
        self.graph, self.plans = Graph(), dict[Request, tuple[bytes, bytes, bytes]]()
        self.signature_defs: dict[str, bytes] | None = None  # A lone graph has none.
        options = new("TF_SessionOptions")
        call(c.TF_SetConfig, options.address, config, len(config))
        if precision is not None:
            call(c.TF_SessionOptionsSetPrecision, options.address, c_string(precision, "precision"))
        if path.is_file():
            self._import_graph(path)
            self.session = Owned(call(c.TF_NewSession, self.graph.address, options.address), c.TF_DeleteSession, None)
            return
        meta_graph, c_tags = new("TF_Buffer"), (ctypes.c_char_p * len(tags))(*[c_string(tag, "a tag") for tag in tags])
        source = (os.fsencode(path), c_tags, len(tags))
        arguments = (options.address, None, *source, self.graph.address, meta_graph.address)
        self.session = Owned(call(c.TF_LoadSessionFromSavedModel, *arguments), c.TF_DeleteSession, None)
        self.signature_defs = {
            name: bytes(each) for name, each in _wire.Message(contents_of(meta_graph)).map(5).items()
        }

    def _import_graph(self, path: Path) -> None:
        if problem := _OTHER_FORMATS.get(path.suffix.lower()):
            raise errors.InvalidArgumentError(f"{str(path)!r} {problem}")
        try:
            if not 0 < (size := path.stat().st_size) <= _MAX_GRAPH_BYTES:
                raise errors.InvalidArgumentError(f"it has {size} bytes")
            self.graph.add(path.read_bytes())
        except PermissionError as error:
            raise errors.PermissionDeniedError(str(error)) from None
        except errors.InvalidArgumentError as error:
            raise errors.InvalidArgumentError(
                f"{str(path)!r} is neither a SavedModel's folder nor a GraphDef: {error}"
            ) from None

    def plan(self, request: Request) -> tuple[bytes, bytes, bytes]:
        """Returns the C arrays for a request."""
        plan = (
            b"".join(bytes(self.graph.output(name)) for name in request.feeds),
            b"".join(bytes(self.graph.output(name)) for name in request.fetches),
            b"".join(bytes(ctypes.c_void_p(self.graph.operation(name))) for name in request.targets),
        )
        if len(self.plans) >= _MAX_PLANS:
            self.plans.clear()
        self.plans[request] = plan
        return plan


class Session:
    """Loads on first use, so that unpickling cannot fail: a pool would lose the task, and hang."""

    def __init__(self, path: Path, tags: tuple[str, ...] | None, config: bytes, precision: str | None = None) -> None:
        self.path, self._tags, self._config, self._precision = path, tags, config, precision
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self.path, self._tags, self._config, self._precision)

    def _load(self) -> _Loaded:
        try:
            return _Loaded(self.path, _SERVE if self._tags is None else self._tags, self._config, self._precision)
        except errors.NotFoundError:
            if self._tags is not None or (tags := _only_tags(self.path)) is None or tags == _SERVE:
                raise
        return _Loaded(self.path, tags, self._config, self._precision)

    def open(self) -> _Loaded:
        this_thread()
        if loaded := self._loaded:
            return loaded
        with self._lock:
            if self._closed:
                raise errors.FailedPreconditionError(f"the model {str(self.path)!r} has been closed")
            self._loaded = self._loaded or _interrupt.in_background(self._load)
            return self._loaded

    def close(self) -> None:
        with self._lock:
            loaded, self._loaded, self._closed = self._loaded, None, True
        if loaded:
            c.TF_CloseSession(loaded.session.address, None)

    def run(self, request: Request, values: Sequence[Owned]) -> list[Array]:
        loaded = self._loaded or self.open()
        feeds, fetches, targets = loaded.plans.get(request) or loaded.plan(request)
        fetched = (ctypes.c_void_p * len(request.fetches))()
        try:
            _interrupt.call_cancellable(
                _scope.current().manager, c.TF_SessionRunCancellable, loaded.session.address, None,
                feeds, pointers(values), len(values), fetches, fetched, len(fetched),
                targets, len(request.targets), None,
            )  # fmt: skip
        finally:
            results = [Owned(address, c.TF_DeleteTensor) for address in fetched if address]
        return [_host.to_array(result) for result in results]
