"""The capsules in which Python passes DLPack's tensors.

Arrays cross in both directions through NumPy's own capsules. Their deleters are C, so any thread may run them, even
while the interpreter exits.
"""

import ctypes
from typing import Any

import numpy as np

from . import _host, errors
from ._library import Owned, c, error_in, this_thread


def _python_function(name: str, result: type | None, *parameters: type) -> Any:
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, *parameters)((name, ctypes.pythonapi))


_is_valid = _python_function("PyCapsule_IsValid", ctypes.c_int, ctypes.c_char_p)
_get_pointer = _python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.c_char_p)
_set_name = _python_function("PyCapsule_SetName", ctypes.c_int, ctypes.c_char_p)

_FRESH, _USED = b"dltensor", b"used_dltensor"
_FRESH_VERSIONED, _USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"
# A capsule does not keep its name alive.
_python_function("Py_IncRef", None)((_FRESH, _USED, _FRESH_VERSIONED, _USED_VERSIONED))

CPU = (1, 0)
_VERSION = (1, 0)
_TENSOR_SIZE, _TYPE_CODE_OFFSET, _BFLOAT = 48, 20, 4
_Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)


class _Versioned(ctypes.Structure):
    """DLManagedTensorVersioned. The older DLManagedTensor starts with the same DLTensor that this one ends with."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", ctypes.c_uint8 * _TENSOR_SIZE),
    )


def capsule_of(source: Any) -> object:
    """Asks for a versioned capsule, which can carry read-only memory, and settles for the older kind."""
    try:
        return source.__dlpack__(max_version=_VERSION)
    except TypeError:
        return source.__dlpack__()


def take(capsule: object, context: int) -> int:
    """Returns a TFE_TensorHandle that has taken over the capsule's tensor."""
    if _is_valid(capsule, _FRESH_VERSIONED):
        return _take_versioned(capsule, context)
    if not _is_valid(capsule, _FRESH):
        raise errors.InvalidArgumentError(f"{capsule!r} has no __dlpack__, and is not an unused DLPack capsule")
    status, managed = this_thread().status, _get_pointer(capsule, _FRESH)
    _set_name(capsule, _USED)  # First, so that an interrupt cannot leave the tensor with two owners.
    handle = c.TFE_HandleFromDLPack(managed, status, context)
    if not handle:
        _set_name(capsule, _FRESH)
        raise error_in(status)
    return handle


def _take_versioned(capsule: object, context: int) -> int:
    """The library reads only the older struct. So NumPy makes one for an array that owns the versioned tensor, and that
    tensor's description is copied over the array's. Read-only memory is welcome, as the library never writes to it.
    """
    address = _get_pointer(capsule, _FRESH_VERSIONED)
    managed = _Versioned.from_address(address)
    if managed.major != _VERSION[0]:
        version = f"{managed.major}.{managed.minor}"
        raise errors.InvalidArgumentError(f"the capsule is of DLPack {version}, and only {_VERSION[0]}.x can be read")
    owners: list[Owned] = []  # It stays empty, and the capsule unused, if the library refuses the tensor.
    carrier = _host.view(address, (1,), np.dtype(np.uint8), owners, writable=True).__dlpack__()
    ctypes.memmove(_get_pointer(carrier, _FRESH), managed.tensor, _TENSOR_SIZE)
    handle = take(carrier, context)
    _set_name(capsule, _USED_VERSIONED)
    if managed.deleter:
        owners.append(Owned(address, _Deleter(managed.deleter)))
    return handle


def as_bfloat16(capsule: object) -> object:
    """Relabels a capsule of uint16."""
    if _is_valid(capsule, _FRESH):
        tensor = _get_pointer(capsule, _FRESH)
    else:
        tensor = _get_pointer(capsule, _FRESH_VERSIONED) + _Versioned.tensor.offset
    ctypes.c_uint8.from_address(tensor + _TYPE_CODE_OFFSET).value = _BFLOAT
    return capsule
