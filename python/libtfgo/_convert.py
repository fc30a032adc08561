"""Turns Python's values into arrays of a given dtype, and refuses to change what they mean."""

import contextlib
import numbers
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dtypes
from ._dtypes import BFLOAT16, STRING, DType
from .errors import InvalidArgumentError

Array = NDArray[Any]

_SEQUENCES, _TEXT = (list, tuple), (str, bytes, bytearray)
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def _first_element(value: Any) -> Any:
    for _ in range(64):  # No array has more dimensions, and a list may hold itself.
        if not (isinstance(value, _SEQUENCES) and value):
            break
        value = value[0]
    return value


def has_dtype(value: Any) -> bool:
    """Tells arrays, and lists of them, from plain Python values."""
    if type(value) is np.ndarray:
        return True
    first = _first_element(value)
    return hasattr(first, "__array__") or hasattr(first, "__dlpack__") or isinstance(first, memoryview)


def _as_array(value: Any, what: str, dtype: type | None = None) -> Array:
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(value)
    if isinstance(value, np.ndarray) and hasattr(value, "mask") and value.mask.any():
        raise InvalidArgumentError(f"{what} has masked elements; fill them first")
    try:
        return np.asarray(value, dtype)
    except ValueError as error:
        raise InvalidArgumentError(f"{what} is not a rectangular array: {error}") from None


def natural_dtype(value: Any, what: str) -> DType:
    """Returns an array's own dtype.

    As in TensorFlow, Python's floats are float32 and its integers int32 if they fit.
    """
    if type(value) is np.ndarray and value.dtype in _dtypes.BY_NUMPY:
        return _dtypes.BY_NUMPY[value.dtype]
    if type(value) is float:
        return _dtypes.FLOAT32
    if type(value) is int and -(2**31) <= value < 2**31:
        return _dtypes.INT32
    if isinstance(_first_element(value), _TEXT):
        return STRING
    array = _as_array(value, what)
    if array.dtype.kind == "O" and array.size and not isinstance(array.flat[0], _TEXT):
        array = _as_numbers(array, what)
    if not has_dtype(value):
        if array.dtype.kind == "f":
            return _dtypes.FLOAT32
        if array.dtype.kind == "i" and array.min() >= -(2**31) and array.max() < 2**31:
            return _dtypes.INT32
    return _dtypes.parse(array.dtype)


def convert(value: Any, dtype: DType, what: str) -> Array:
    """Returns `value` in the storage type of `dtype`, without a copy if it is that already."""
    if dtype.native and type(value) is np.ndarray and value.dtype == dtype.storage:
        return value
    if dtype.storage is None:
        raise InvalidArgumentError(
            f"{what} must be a libtfgo.Tensor of {dtype.name}, which cannot be made from an array"
        )
    if dtype.code == STRING.code:
        return _as_strings(value, what)
    if _is_plain_scalar(value, dtype):
        return np.array(value, dtype.storage)
    array = _as_numbers(value, what)
    if dtype.code == BFLOAT16.code:
        return _round_to_bfloat16(_cast(array, np.dtype(np.float32), what), what)
    if dtype.storage.kind in "iu" and array.dtype.kind == "f" and not has_dtype(value) and (abs(array) >= 2**53).any():
        return _large_integers(value, dtype.storage, what)
    return _cast(array, dtype.storage, what)


def _is_plain_scalar(value: Any, dtype: DType) -> bool:
    """Spares the commonest scalars the checks, which cost more than an op."""
    if type(value) is float:
        return dtype.name in ("float32", "float64") and abs(value) <= _FLOAT32_MAX
    return type(value) is int and dtype.name in ("float32", "float64", "int32", "int64") and abs(value) < 2**31


def _as_strings(value: Any, what: str) -> Array:
    # As objects, bytes keep their trailing NULs.
    given = _as_array(bytes(value) if isinstance(value, bytearray | memoryview) else value, what, object)
    strings = np.empty(given.size, object)
    for i, item in enumerate(given.ravel()):
        if not isinstance(item, _TEXT):
            raise InvalidArgumentError(
                f"{what} must be a rectangular array of str or bytes, and holds {reprlib.repr(item)}"
            )
        try:
            strings[i] = item.encode(errors="surrogateescape") if isinstance(item, str) else bytes(item)
        except UnicodeEncodeError as error:
            raise InvalidArgumentError(f"{what} holds {reprlib.repr(item)}: {error}") from None
    return strings.reshape(given.shape)


def _as_numbers(value: Any, what: str) -> Array:
    array = _as_array(value, what, object if isinstance(_first_element(value), str | bytes) else None)
    if array.dtype.kind in "biufc":
        return array
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.size == 0:
        return np.empty(array.shape)
    for item in array.flat:
        if array.dtype.kind != "O" or not isinstance(item, numbers.Number | np.bool_):
            raise InvalidArgumentError(f"{what} must be numbers, and holds {reprlib.repr(item)}")
    unboxed = np.array(array.tolist())
    try:
        return unboxed.astype(np.float64) if unboxed.dtype.kind == "O" else unboxed
    except (OverflowError, TypeError) as error:
        raise InvalidArgumentError(f"{what} holds a number that no dtype can: {error}") from None


def _cast(array: Array, target: np.dtype[Any], what: str) -> Array:
    """Floats may round. Any other change of a value is an error."""
    if np.can_cast(array.dtype, target) or (array.dtype.kind in "iu" and target == np.float32):
        return array.astype(target, copy=False)
    if array.dtype.kind == target.kind == "f":
        with contextlib.suppress(FloatingPointError), np.errstate(all="ignore", over="raise"):
            return array.astype(target)
    source = array.real if target.kind != "c" else array
    with np.errstate(all="ignore"):
        result = source.astype(target)
        lost = np.isfinite(source) & ~np.isfinite(result) if target.kind in "fc" else result != source
    if array.dtype.kind == "c" and target.kind != "c":
        lost = lost | (array.imag != 0)
    if lost.any():
        raise _cannot_hold(what, target, array[lost].flat[0])
    return result


def _large_integers(value: Any, target: np.dtype[Any], what: str) -> Array:
    """Converts a list in which NumPy, left alone, would round the integers to floats."""
    exact, limits = np.asarray(value, object), np.iinfo(target)
    for item in exact.flat:
        if not limits.min <= item <= limits.max or item != int(item):
            raise _cannot_hold(what, target, item)
    return exact.astype(target)


def _cannot_hold(what: str, target: object, item: object) -> InvalidArgumentError:
    return InvalidArgumentError(f"{what} must be {target}, which cannot hold its value {item!s}")


def _round_to_bfloat16(floats: Array, what: str) -> Array:
    bits = np.where(np.isnan(floats), np.float32("nan"), floats).view(np.uint32).astype(np.int64)
    rounded = np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)
    if (lost := np.isfinite(floats) & np.isinf(widen_bfloat16(rounded))).any():
        raise _cannot_hold(what, "bfloat16", floats[lost].flat[0])
    return rounded


def widen_bfloat16(bits: Array) -> Array:
    floats = bits.astype(np.uint32)
    floats <<= np.uint32(16)
    return floats.view(np.float32)
