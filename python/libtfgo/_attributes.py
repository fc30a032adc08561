"""Gives an op the values of its attributes."""

import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _dtypes, _wire, errors
from ._dtypes import DType
from ._library import c, call
from ._tensor import dtype_of, to_host


def _int64(value: Any) -> int:
    number = operator.index(value)
    if not -(2**63) <= number < 2**63:
        raise OverflowError("it does not fit in 64 bits")
    return number


def _string(value: Any) -> bytes:
    return _wire.nested(2, value.encode() if isinstance(value, str) else bytes(memoryview(value)))


def _float(value: Any) -> bytes:
    if not isinstance(value, numbers.Real):
        raise TypeError("it is not a real number")
    return _wire.float32(4, float(value))


def _bool(value: Any) -> bytes:
    if value not in (False, True):
        raise TypeError("it is neither True nor False")
    return _wire.integer(5, bool(value))


def _shape(value: Any) -> bytes:
    if value is None:
        return _wire.nested(7, _wire.integer(3, True))
    return _wire.nested(7, *[_wire.nested(2, _wire.integer(1, -1 if size is None else _int64(size))) for size in value])


# An AttrValue and its list give each type the same field.
_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "string": _string,
    "int": lambda value: _wire.integer(3, _int64(value)),
    "float": _float,
    "bool": _bool,
    "type": lambda value: _wire.integer(6, _dtypes.parse(value).code),
    "shape": _shape,
}


class Attribute(NamedTuple):
    name: str
    type: str  # Such as "int" or "list(shape)".
    required: bool
    default_dtype: DType | None
    allowed_dtypes: tuple[DType, ...]  # Empty if any will do.

    @classmethod
    def parse(cls, definition: _wire.Message) -> "Attribute":
        default = _dtypes.BY_CODE.get(definition.message(3).integer(6))
        allowed = tuple(map(_dtypes.of_code, definition.message(7).message(1).packed_integers(6)))
        return cls(definition.text(1), definition.text(2), not definition.has(3), default, allowed)

    def set(self, op: int, op_name: str, value: Any) -> None:
        what = f"{op_name}: attribute {self.name!r}"
        if self.type == "tensor":
            host = to_host(value, dtype_of(value, what), what)
            call(c.TFE_OpSetAttrTensor, op, self.name.encode(), host.address)
        else:
            encoded = self._encode(value, what)
            call(c.TFE_OpSetAttrValueProto, op, self.name.encode(), encoded, len(encoded))

    def _encode(self, value: Any, what: str) -> bytes:
        element = self.type.removeprefix("list(").removesuffix(")")
        if element not in _ENCODERS:
            raise errors.UnimplementedError(f"{what} is of type {self.type}, which cannot be given from Python")
        try:
            if element == self.type:
                return _ENCODERS[element](value)
            if isinstance(value, str | bytes) or not isinstance(value, Iterable | np.ndarray):
                raise TypeError("it is not a list")
            return _wire.nested(1, *map(_ENCODERS[element], value))
        except (TypeError, ValueError, OverflowError) as error:
            raise errors.InvalidArgumentError(
                f"{what} must be of type {self.type}, and is {value!r}: {error}"
            ) from None
