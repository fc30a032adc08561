"""Moves arrays into and out of TF_Tensors."""

import ctypes
import functools
import math
import struct
from typing import Any

import numpy as np

from . import _dtypes, errors
from ._convert import Array, widen_bfloat16
from ._dtypes import BFLOAT16, STRING, DType
from ._library import Owned, c

# Below this size a copy costs less than a view.
_SMALL_BYTES = 16 << 10
_STRING_SIZE, _SMALL_STRING, _VIEW_STRING = 24, 0, 3

# Unlike ctypes.memmove, it keeps the GIL.
_memmove = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(("memmove", ctypes.PyDLL(None)))
_bytearray_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyByteArray_FromStringAndSize", ctypes.pythonapi)
)


class _Memory:
    """The base of an array that looks at memory which `owner` keeps alive."""

    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self.owner = interface, owner


def view(address: int, shape: tuple[int, ...], storage: np.dtype[Any], owner: object, writable: bool) -> Array:
    return np.asarray(
        _Memory({"data": (address, not writable), "shape": shape, "typestr": storage.str, "version": 3}, owner)
    )


def allocate(dtype: DType, shape: tuple[int, ...], size: int) -> Owned:
    address = c.TF_AllocateTensor(dtype.code, struct.pack(f"{len(shape)}q", *shape), len(shape), size)
    if not address:
        raise errors.ResourceExhaustedError(
            f"cannot allocate {size} bytes for a tensor of {dtype.name} and shape {shape}"
        )
    return Owned(address, c.TF_DeleteTensor)


def from_array(array: Array, dtype: DType) -> Owned:
    """Copies the result of `convert`, whatever its strides."""
    if dtype.code == STRING.code:
        return _from_strings(array)
    size = array.nbytes
    tensor = allocate(dtype, array.shape, size)
    if size > _SMALL_BYTES:
        view(c.TF_TensorData(tensor.address), array.shape, array.dtype, tensor, True)[...] = array
    elif size:
        _memmove(c.TF_TensorData(tensor.address), array.tobytes(), size)
    return tensor


def _from_strings(array: Array) -> Owned:
    """Puts the bytes behind the TF_TStrings that point to them, so that the tensor frees both."""
    strings: list[bytes] = array.ravel().tolist()
    size = _STRING_SIZE * len(strings) + sum(map(len, strings))
    tensor = allocate(STRING, array.shape, size)
    if strings:
        data = c.TF_TensorData(tensor.address)
        words: list[int] = []
        position = data + _STRING_SIZE * len(strings)
        for string in strings:
            words += (len(string) << 2 | _VIEW_STRING, position, 0)
            position += len(string)
        _memmove(data, b"".join([struct.pack(f"{len(words)}Q", *words), *strings]), size)
    return tensor


def _read_strings(data: int, count: int) -> Array:
    strings, structs = np.empty(count, object), ctypes.string_at(data, count * _STRING_SIZE)
    for i, start in enumerate(range(0, len(structs), _STRING_SIZE)):
        if structs[start] & 3 == _SMALL_STRING:
            strings[i] = structs[start + 1 : start + 1 + (structs[start] >> 2)]
        else:
            strings[i] = ctypes.string_at(c.TF_StringGetDataPointer(data + start), c.TF_StringGetSize(data + start))
    return strings


def shape_of(tensor: Owned) -> tuple[int, ...]:
    return tuple([c.TF_Dim(tensor.address, i) for i in range(c.TF_NumDims(tensor.address))])


@functools.cache
def _readable(code: int) -> tuple[DType, np.dtype[Any]]:
    dtype = _dtypes.of_code(code)
    if dtype.storage is None:
        raise errors.InvalidArgumentError(f"NumPy cannot hold a tensor of {dtype.name}")
    return dtype, dtype.storage


def _elements(tensor: Owned, dtype: DType, storage: np.dtype[Any], shape: tuple[int, ...], writable: bool) -> Array:
    if 0 in shape:
        return np.empty(shape, storage)
    if dtype is STRING:
        return _read_strings(c.TF_TensorData(tensor.address), math.prod(shape)).reshape(shape)
    return view(c.TF_TensorData(tensor.address), shape, storage, tensor, writable)


def stored_elements(tensor: Owned, writable: bool) -> Array:
    """Returns the elements as they lie in the tensor's memory. Only strings are copied."""
    return _elements(tensor, *_readable(c.TF_TensorType(tensor.address)), shape_of(tensor), writable)


def to_array(tensor: Owned) -> Array:
    """Returns an array that the caller may change. It takes over the memory if that is large and has no other user."""
    return to_array_of(tensor, c.TF_TensorType(tensor.address), shape_of(tensor))


def to_array_of(tensor: Owned, code: int, shape: tuple[int, ...]) -> Array:
    """The same for a tensor whose dtype and shape are known."""
    dtype, storage = _readable(code)
    size = math.prod(shape) * storage.itemsize
    if dtype.native and 0 < size <= _SMALL_BYTES:
        return np.ndarray(shape, storage, _bytearray_at(c.TF_TensorData(tensor.address), size))
    array = _elements(tensor, dtype, storage, shape, True)
    if dtype is BFLOAT16:
        return widen_bfloat16(array)
    return array if dtype is STRING or c.TF_TensorMaybeMove(tensor.address) else array.copy()


def array_in(memory: bytearray, code: int, shape: tuple[int, ...]) -> Array:
    """Returns an array that takes over the bytes of some numbers."""
    dtype, storage = _readable(code)
    array: Array = np.ndarray(shape, storage, memory)
    return widen_bfloat16(array) if dtype is BFLOAT16 else array
