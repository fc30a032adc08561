"""TensorFlow's dtypes, and how NumPy holds each."""

from typing import Any, NamedTuple

import numpy as np

from . import errors

# What users see: NumPy's dtype where it has the same one, and else TensorFlow's name.
PublicDType = np.dtype[Any] | str


class DType(NamedTuple):
    code: int
    name: str
    storage: np.dtype[Any] | None  # How the elements lie in memory, if NumPy can read them.
    native: bool  # Whether NumPy has this very type.

    @property
    def public(self) -> PublicDType:
        return self.storage if self.native and self.storage is not None else self.name


_NATIVE = {
    1: "float32", 2: "float64", 3: "int32", 4: "uint8", 5: "int16", 6: "int8", 8: "complex64", 9: "int64", 10: "bool",
    17: "uint16", 18: "complex128", 19: "float16", 22: "uint32", 23: "uint64",
}  # fmt: skip
_STORED_AS = {
    7: ("string", "O"), 11: ("qint8", "i1"), 12: ("quint8", "u1"), 13: ("qint32", "i4"), 14: ("bfloat16", "u2"),
    15: ("qint16", "i2"), 16: ("quint16", "u2"),
}  # fmt: skip
_OPAQUE = {
    20: "resource", 21: "variant", 24: "float8_e5m2", 25: "float8_e4m3fn", 26: "float8_e4m3fnuz",
    27: "float8_e4m3b11fnuz",
    28: "float8_e5m2fnuz", 29: "int4", 30: "uint4",
}  # fmt: skip

BY_CODE = {
    **{code: DType(code, name, np.dtype(name), True) for code, name in _NATIVE.items()},
    **{code: DType(code, name, np.dtype(storage), False) for code, (name, storage) in _STORED_AS.items()},
    **{code: DType(code, name, None, False) for code, name in _OPAQUE.items()},
}
BY_NAME = {dtype.name: dtype for dtype in BY_CODE.values()}
STRING, BFLOAT16, FLOAT32, INT32, INT64 = (
    BY_NAME[name] for name in ("string", "bfloat16", "float32", "int32", "int64")
)

BY_NUMPY = {dtype.storage: dtype for dtype in BY_CODE.values() if dtype.native}
_REFERENCE_OFFSET = 100


def of_code(code: int) -> DType:
    """Takes the dtype of a reference variable as that of its value."""
    return BY_CODE.get(code % _REFERENCE_OFFSET) or DType(code, f"dtype {code}", None, False)


def parse(given: Any) -> DType:
    """Takes a name of TensorFlow's, or whatever NumPy takes for a dtype."""
    if isinstance(given, str) and given in BY_NAME:
        return BY_NAME[given]
    try:
        dtype = np.dtype(given)
    except TypeError:
        dtype = None
    if dtype is not None and given is not None:
        found = BY_NUMPY.get(dtype) or (STRING if dtype.kind in "OSUT" else BY_NAME.get(dtype.name))
        if found:
            return found
    raise errors.InvalidArgumentError(
        f"{given!r} is not a dtype of TensorFlow's; those are {', '.join(sorted(BY_NAME))}"
    )
