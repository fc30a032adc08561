"""The capsules in which Python passes DLPack's tensors.

Arrays cross in both directions through NumPy's own capsules. Their deleters are C, so any thread may run them, even
while the interpreter exits.
"""

import ctypes
from typing import Any

from . import errors
from ._library import c, error_in, this_thread


def _python_function(name: str, result: type | None, *parameters: type) -> Any:
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, *parameters)((name, ctypes.pythonapi))


_is_valid = _python_function("PyCapsule_IsValid", ctypes.c_int, ctypes.c_char_p)
_get_pointer = _python_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.c_char_p)
_set_name = _python_function("PyCapsule_SetName", ctypes.c_int, ctypes.c_char_p)

_FRESH, _USED = _NAMES = b"dltensor", b"used_dltensor"
_python_function("Py_IncRef", None)(_NAMES)  # A capsule does not keep its name alive.

CPU = (1, 0)
_TYPE_CODE_OFFSET, _BFLOAT = 20, 4


def take(capsule: object, context: int) -> int:
    """Returns a TFE_TensorHandle that has taken over the capsule's tensor."""
    if not _is_valid(capsule, _FRESH):
        raise errors.InvalidArgumentError(f"{capsule!r} has no __dlpack__, and is not an unused DLPack capsule")
    status, managed = this_thread().status, _get_pointer(capsule, _FRESH)
    _set_name(capsule, _USED)  # First, so that an interrupt cannot leave the tensor with two owners.
    handle = c.TFE_HandleFromDLPack(managed, status, context)
    if not handle:
        _set_name(capsule, _FRESH)
        raise error_in(status)
    return handle


def as_bfloat16(capsule: object) -> object:
    """Relabels a capsule of uint16."""
    ctypes.c_uint8.from_address(_get_pointer(capsule, _FRESH) + _TYPE_CODE_OFFSET).value = _BFLOAT
    return capsule
