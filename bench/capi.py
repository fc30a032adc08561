"""The part of TensorFlow's C API that the benchmark calls, through ctypes.

A process that uses it must not import tensorflow, which defines the same symbols.
"""

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_ubyte, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from bench.workload import Array

TYPE_NAMES = {1: "f4", 2: "f8", 3: "i4", 4: "u1", 5: "i2", 7: "O", 8: "c8", 9: "i8", 10: "?", 18: "c16", 19: "f2"}
DATA_TYPES = {code: np.dtype(name) for code, name in (TYPE_NAMES | {22: "u4", 23: "u8"}).items()}
TYPE_CODES = {dtype: code for code, dtype in DATA_TYPES.items()}
STRING_BYTES = 24

P = c_void_p
# The result, then the parameters.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "TF_NewStatus": (P,),
    "TF_GetCode": (c_int, P),
    "TF_Message": (c_char_p, P),
    "TF_AllocateTensor": (P, c_int, P, c_int, c_size_t),
    "TF_DeleteTensor": (None, P),
    "TF_TensorData": (P, P),
    "TF_TensorType": (c_int, P),
    "TF_NumDims": (c_int, P),
    "TF_Dim": (c_int64, P, c_int),
    "TF_TensorElementCount": (c_int64, P),
    "TF_StringCopy": (None, P, c_char_p, c_size_t),
    "TF_StringGetDataPointer": (P, P),
    "TF_StringGetSize": (c_size_t, P),
    "TF_GetAllRegisteredKernels": (P, P),
    "TF_NewGraph": (P,),
    "TF_DeleteGraph": (None, P),
    "TF_NewImportGraphDefOptions": (P,),
    "TF_GraphImportGraphDef": (None, P, P, P, P),
    "TF_NewSession": (P, P, P, P),
    "TF_DeleteSession": (None, P, P),
    "TF_GraphOperationByName": (P, P, c_char_p),
    "TF_NewSessionOptions": (P,),
    "TF_LoadSessionFromSavedModel": (P, P, P, c_char_p, P, c_int, P, P, P),
    "TF_SessionRun": (None, P, P, P, P, c_int, P, P, c_int, P, c_int, P, P),
    "TFE_NewContextOptions": (P,),
    "TFE_NewContext": (P, P, P),
    "TFE_NewTensorHandle": (P, P, P),
    "TFE_DeleteTensorHandle": (None, P),
    "TFE_TensorHandleResolve": (P, P, P),
    "TFE_NewOp": (P, P, c_char_p, P),
    "TFE_DeleteOp": (None, P),
    "TFE_OpAddInput": (None, P, P, P),
    "TFE_OpSetAttrBool": (None, P, c_char_p, c_ubyte),
    "TFE_OpSetAttrString": (None, P, c_char_p, c_char_p, c_size_t),
    "TFE_OpSetAttrIntList": (None, P, c_char_p, P, c_int),
    "TFE_Execute": (None, P, P, P, P),
}


class Output(ctypes.Structure):
    _fields_ = (("operation", P), ("index", c_int))


class Buffer(ctypes.Structure):
    _fields_ = (("data", P), ("length", c_size_t), ("deallocator", P))


class StatusError(Exception):
    pass


def int64s(values: tuple[int, ...] | list[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(values))(*values)


class Library:
    def __init__(self, path: Path) -> None:
        self.api = ctypes.CDLL(str(path))
        for name, (result, *parameters) in SIGNATURES.items():
            function = getattr(self.api, name)
            function.restype, function.argtypes = result, parameters
        self._status = self.api.TF_NewStatus()

    def checked(self, function: Any, *arguments: object) -> Any:
        """Calls a function whose last parameter is a status, and raises what it reports."""
        result = function(*arguments, self._status)
        if self.api.TF_GetCode(self._status):
            raise StatusError(f"{function.__name__}: {self.api.TF_Message(self._status).decode(errors='replace')}")
        return result

    def new_tensor(self, array: Array) -> int:
        """An array of objects holds bytes, and becomes a tensor of strings."""
        data = bytes(array.size * STRING_BYTES) if array.dtype == object else array.tobytes()
        tensor = self.api.TF_AllocateTensor(TYPE_CODES[array.dtype], int64s(array.shape), array.ndim, len(data))
        address = self.api.TF_TensorData(tensor)
        ctypes.memmove(address, data, len(data))
        if array.dtype == object:
            for index, text in enumerate(array.flat):
                self.api.TF_StringCopy(address + index * STRING_BYTES, text, len(text))
        return tensor

    def sample(self, tensor: int, most: int) -> Array:
        """Returns some evenly spaced elements of a tensor."""
        api, count = self.api, self.api.TF_TensorElementCount(tensor)
        step = count // most + 1
        if DATA_TYPES[api.TF_TensorType(tensor)].kind != "O":
            return self.to_array(tensor).ravel()[::step].copy()
        places = [api.TF_TensorData(tensor) + index * STRING_BYTES for index in range(0, count, step)]
        texts = [ctypes.string_at(api.TF_StringGetDataPointer(at), api.TF_StringGetSize(at)) for at in places]
        return np.array(texts, object)

    def kernels(self) -> bytes:
        """Returns a serialized KernelList."""
        found = Buffer.from_address(self.checked(self.api.TF_GetAllRegisteredKernels))
        return ctypes.string_at(found.data, found.length)

    def to_array(self, tensor: int) -> Array:
        shape = [self.api.TF_Dim(tensor, axis) for axis in range(self.api.TF_NumDims(tensor))]
        array = np.empty(shape, DATA_TYPES[self.api.TF_TensorType(tensor)])
        ctypes.memmove(array.ctypes.data, self.api.TF_TensorData(tensor), array.nbytes)
        return array
