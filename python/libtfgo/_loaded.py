"""Holds a TF_Model, and moves the values of a run into and out of it."""

import ctypes
import os
import struct
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _host, _interrupt, _scope, errors
from ._convert import Array, convert
from ._dtypes import STRING, DType
from ._library import Owned, c, c_string, call, this_thread
from ._prototypes import ModelOptions
from ._tensor import Tensor, to_host

_MAX_DIMS = 8
# A TF_ModelInput for each rank, and a TF_ModelOutput.
_INPUTS = [struct.Struct(f"Pii{rank}q{8 * (_MAX_DIMS - rank)}xPNP") for rank in range(_MAX_DIMS + 1)]
_OUTPUT = struct.Struct(f"PPNii{_MAX_DIMS}qNP")
# A result up to this size comes in a buffer, which saves the calls that read and delete a tensor.
_BUFFER_BYTES = 1024


class Port:
    """An input or an output. `dtype` is None if the model has no such input."""

    def __init__(self, name: str, dtype: DType | None = None) -> None:
        self.name, self.dtype, self.what = name, dtype, f'the input "{name}"'
        self._text = ctypes.create_string_buffer(c_string(name, "a name"))
        self.address = ctypes.addressof(self._text)

    def __reduce__(self) -> tuple[Any, ...]:
        return Port, (self.name, self.dtype)

    def pack(self, value: Any, held: list[object]) -> bytes:
        """Returns a TF_ModelInput, and adds to `held` what that points to. An array is read in place."""
        dtype = self.dtype
        if dtype is None:
            return _INPUTS[0].pack(self.address, 0, 0, 0, 0, 0)
        if type(value) is Tensor or dtype.code == STRING.code:
            return self._pack_tensor(to_host(value, dtype, self.what), held)
        array: Any = convert(value, dtype, self.what)
        if array.ndim > _MAX_DIMS:
            return self._pack_tensor(_host.from_array(array, dtype), held)
        try:
            memory: Any = ctypes.c_char.from_buffer(array)
            data = ctypes.addressof(memory)
        except (TypeError, ValueError):  # It is read-only, empty or not row-major.
            memory = np.ascontiguousarray(array)
            data = memory.ctypes.data
        held.append(memory)
        return _INPUTS[array.ndim].pack(self.address, dtype.code, array.ndim, *array.shape, data, array.nbytes, 0)

    def _pack_tensor(self, tensor: Owned, held: list[object]) -> bytes:
        held.append(tensor)
        return _INPUTS[0].pack(self.address, 0, 0, 0, 0, tensor.address)


class _Room:
    """The TF_ModelOutputs of one run, with their buffers."""

    def __init__(self, ports: list[Port]) -> None:
        self.buffers = bytearray(_BUFFER_BYTES * len(ports) + 1)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.buffers))
        self.empty = b"".join(
            _OUTPUT.pack(port.address, start + i * _BUFFER_BYTES, _BUFFER_BYTES, *[0] * (_MAX_DIMS + 4))
            for i, port in enumerate(ports)
        )
        self.structs = bytearray(self.empty)
        self.pointer = (ctypes.c_char * len(self.structs)).from_buffer(self.structs)


class Outputs:
    """What a run is to return."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.ports = [Port(name) for name in self.names]
        self.spare_rooms: list[_Room] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Outputs, (self.names,)


class Loaded:
    """Loads on first use, so that unpickling cannot fail: a pool would lose the task, and hang."""

    def __init__(self, path: Path, tags: tuple[str, ...] | None, threads: int, precision: str | None) -> None:
        self.path, self._options = path, (tags, threads, precision)
        self._lock = threading.Lock()
        self._model: Owned | None = None
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Loaded, (self.path, *self._options)

    def _load(self) -> Owned:
        tags, threads, precision = self._options
        options = ModelOptions(threads=threads)
        if tags is not None:
            options.tags = (ctypes.c_char_p * (len(tags) + 1))(*[c_string(tag, "a tag") for tag in tags])
            options.num_tags = len(tags)
        if precision is not None:
            options.precision = c_string(precision, "precision")
        return Owned(call(c.TF_LoadModel, os.fsencode(self.path), ctypes.byref(options)), c.TF_DeleteModel)

    @property
    def address(self) -> int:
        if self._model is None:
            this_thread()  # A forked child is refused before it can meet a lock that is held.
            with self._lock:
                if self._closed and self._model is None:
                    raise errors.FailedPreconditionError(f'the model "{self.path}" has been closed')
                self._model = self._model or _interrupt.in_background(self._load)
        return self._model.address

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._model is not None:
            c.TF_CloseModel(self._model.address)

    def run(
        self, function: Callable[..., Any], part: Sequence[object], inputs: list[bytes], outputs: Outputs
    ) -> dict[str, Array]:
        """Calls one of the TF_ModelRun functions. `part` is its arguments that say what to run."""
        try:
            room = outputs.spare_rooms.pop()
            room.structs[:] = room.empty
        except IndexError:
            room = _Room(outputs.ports)
        try:
            _interrupt.call_cancellable(
                _scope.current().manager, function, self.address, *part,
                b"".join(inputs), len(inputs), room.pointer, len(outputs.names),
            )  # fmt: skip
        finally:
            results = [
                (each, each[-1] and Owned(each[-1], c.TF_DeleteTensor)) for each in _OUTPUT.iter_unpack(room.structs)
            ]
        arrays, start = {}, 0
        for name, (fields, tensor) in zip(outputs.names, results):  # noqa: B905 - there is a result for each name.
            code, rank = fields[3], fields[4]
            shape = fields[5 : 5 + rank] if rank <= _MAX_DIMS else _host.shape_of(tensor)
            if tensor:
                arrays[name] = _host.to_array_of(tensor, code, shape)
            else:
                arrays[name] = _host.array_in(room.buffers[start : start + fields[-2]], code, shape)
            start += _BUFFER_BYTES
        outputs.spare_rooms.append(room)
        return arrays
