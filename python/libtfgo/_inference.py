"""Chooses the dtype of an op's inputs when several must have the same one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _dtypes
from ._attributes import Attribute
from ._convert import has_dtype, natural_dtype
from ._dtypes import FLOAT32, INT32, INT64, DType
from ._tensor import Tensor

_FLOATS = (FLOAT32, _dtypes.BY_NAME["float64"], _dtypes.BY_NAME["complex64"], _dtypes.BY_NAME["complex128"])


def _widest(dtypes: set[DType]) -> DType:
    if len(dtypes) == 1:
        return next(iter(dtypes))
    if not all(dtype.native for dtype in dtypes):
        return min(dtypes)  # The values of another kind will be refused by name.
    return _dtypes.parse(np.result_type(*[dtype.name for dtype in dtypes]))


def common_dtype(values: Sequence[Any], attribute: Attribute, what: str) -> DType:
    """A Tensor decides. Without one the arrays do, and without those the plain values."""
    for value in values:
        if type(value) is Tensor:
            return value._dtype
    arrays = [value for value in values if has_dtype(value)]
    found = {natural_dtype(value, what) for value in arrays or values}
    if not arrays and FLOAT32 in found:
        found -= {INT32, INT64}
    natural = _widest(found) if found else attribute.default_dtype or FLOAT32
    if not arrays and natural is INT32 and attribute.default_dtype is INT64:
        return INT64
    allowed = attribute.allowed_dtypes
    if not allowed or natural in allowed or not natural.native:
        return natural
    preferred = (*_FLOATS, INT32, INT64) if natural in _FLOATS else (INT64, INT32, *_FLOATS)
    return next((dtype for dtype in preferred if dtype in allowed), allowed[0])
