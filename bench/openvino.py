"""Runs a SavedModel in OpenVINO, through its C API and ctypes."""

import ctypes
from ctypes import c_char_p, c_int64, c_size_t
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bench.capi import P, StatusError, int64s
from bench.workload import Array, Arrays, Workload

Shapes: TypeAlias = dict[str, tuple[int, ...]]

ANY_SIZE = -1
# Where the CPU has bfloat16, OpenVINO would compute in that.
PROPERTIES = (b"INFERENCE_PRECISION_HINT", b"f32")
SAMPLED_REQUESTS = 8


class Shape(ctypes.Structure):
    _fields_ = (("rank", c_int64), ("dims", ctypes.POINTER(c_int64)))


class Bounds(ctypes.Structure):
    _fields_ = (("least", c_int64), ("most", c_int64))


class PartialShape(ctypes.Structure):
    _fields_ = (("rank", Bounds), ("dims", ctypes.POINTER(Bounds)))


def partial_shape(sizes: tuple[int, ...]) -> PartialShape:
    return PartialShape(Bounds(len(sizes), len(sizes)), (Bounds * len(sizes))(*(Bounds(size, size) for size in sizes)))


def common_shapes(workload: Workload) -> Shapes:
    """The shapes of the inputs, with ANY_SIZE where the first few requests differ."""
    samples = [workload.request(index).inputs for index in range(min(SAMPLED_REQUESTS, workload.manifest.requests))]
    return {
        name: tuple(
            sizes[0] if len(set(sizes)) == 1 else ANY_SIZE
            for sizes in zip(*(sample[name].shape for sample in samples), strict=True)
        )
        for name in workload.manifest.inputs
    }


class OpenVINORunner:
    """Compiles the model once for open_shapes if they are given, and otherwise for the shapes of each request."""

    def __init__(self, library: Path, workload: Workload, open_shapes: Shapes | None) -> None:
        self.api, self.workload = ctypes.CDLL(str(library)), workload
        self.api.ov_get_last_err_msg.restype = c_char_p
        self.core = self._get(P, "ov_core_create")
        self.has_open_shapes = open_shapes is not None
        if open_shapes is not None:
            self._compile(open_shapes)

    def _call(self, function: str, *arguments: object) -> None:
        if getattr(self.api, function)(*arguments):
            raise StatusError(f"{function}: {(self.api.ov_get_last_err_msg() or b'').decode(errors='replace')}")

    def _get(self, kind: Any, function: str, *arguments: object) -> Any:
        """Calls a function whose last parameter receives its result."""
        result = kind()
        self._call(function, *arguments, ctypes.byref(result))
        return result

    def _compile(self, shapes: Shapes) -> None:
        model = self._get(P, "ov_core_read_model", self.core, bytes(self.workload.saved_model), None)
        for name, sizes in shapes.items():
            self._call("ov_model_reshape_input_by_name", model, name.encode(), partial_shape(sizes))
        compiled, count = P(), c_size_t(len(PROPERTIES))
        self._call("ov_core_compile_model", self.core, model, b"CPU", count, ctypes.byref(compiled), *PROPERTIES)
        self.api.ov_model_free(model)
        self.request = self._get(P, "ov_compiled_model_create_infer_request", compiled)

    def bind(self, index: int, inputs: Arrays) -> None:
        if not self.has_open_shapes:
            self._compile({name: x.shape for name, x in inputs.items()})
        for name, x in inputs.items():
            tensor = self._get(P, "ov_infer_request_get_tensor", self.request, name.encode())
            self._call("ov_tensor_set_shape", tensor, Shape(x.ndim, int64s(x.shape)))
            ctypes.memmove(self._data(tensor, x), x.tobytes(), x.nbytes)
            self.api.ov_tensor_free(tensor)

    def _data(self, tensor: P, like: Array) -> P:
        if (size := self._get(c_size_t, "ov_tensor_get_byte_size", tensor).value) != like.nbytes:
            raise StatusError(f"a tensor has {size} bytes, and {like.dtype}{list(like.shape)} has {like.nbytes}")
        return self._get(P, "ov_tensor_data", tensor)

    def run(self) -> None:
        self._call("ov_infer_request_infer", self.request)

    def _result(self, name: str) -> Array:
        tensor = self._get(P, "ov_infer_request_get_tensor", self.request, name.encode())
        shape = self._get(Shape, "ov_tensor_get_shape", tensor)
        array = np.empty(shape.dims[: shape.rank], np.float32)
        ctypes.memmove(array.ctypes.data, self._data(tensor, array), array.nbytes)
        self.api.ov_shape_free(ctypes.byref(shape))
        self.api.ov_tensor_free(tensor)
        return array

    def results(self) -> Arrays:
        return {name: self._result(name) for name in self.workload.manifest.outputs}
