"""Eager tensors."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from . import _dlpack, _dtypes, _host, _interrupt, _scope, errors
from ._context import Context, default_context
from ._convert import Array, convert, natural_dtype, widen_bfloat16
from ._dtypes import BFLOAT16, STRING, DType, PublicDType
from ._library import Owned, c, call, this_thread

_T = TypeVar("_T")


class Tensor(Owned, NDArrayOperatorsMixin):
    """A constant array that the library holds. `libtfgo.tensor`, `libtfgo.from_dlpack` and ops make them.

    NumPy's functions, operators and indexing work on it, and give arrays.
    """

    __slots__ = ("_context", "_pending")
    _context: Context  # Its variables, and its tensors in other tasks, go when it does.
    _pending: Owned | None  # The cancellation manager of an op that may not have run yet.

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a Tensor with libtfgo.tensor(value)")

    @property
    def _dtype(self) -> DType:
        this_thread()
        return _dtypes.of_code(c.TFE_TensorHandleDataType(self.address))

    def _once_computed(self, work: Callable[[], _T]) -> _T:
        return work() if self._pending is None else _interrupt.wait(self._pending, work, self._context._connected)

    def _resolve(self) -> Owned:
        return self._once_computed(lambda: Owned(call(c.TFE_TensorHandleResolve, self.address), c.TF_DeleteTensor))

    @property
    def dtype(self) -> PublicDType:
        """NumPy's dtype, or a name such as "string" or "bfloat16" if NumPy lacks it."""
        return self._dtype.public

    @property
    def ndim(self) -> int:
        return self._once_computed(lambda: call(c.TFE_TensorHandleNumDims, self.address))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([call(c.TFE_TensorHandleDim, self.address, i) for i in range(self.ndim)])

    @property
    def device(self) -> str:
        return call(c.TFE_TensorHandleBackingDeviceName, self.address).decode()

    def numpy(self) -> Array:
        """Returns a read-only view. Strings are copied as bytes, and bfloat16 as float32."""
        array = _host.stored_elements(self._resolve(), writable=False)
        return widen_bfloat16(array) if self._dtype is BFLOAT16 else array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        array = self.numpy()
        if copy is False and (self._dtype in (STRING, BFLOAT16) or (dtype is not None and array.dtype != dtype)):
            raise ValueError(f"a tensor of {self.dtype} cannot become this array without a copy")
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, Tensor) for each in options.get("out", ())):
            del options["out"]  # As for any constant, `t += 1` makes a new value.
        if isinstance(options.get("where"), Tensor):
            options["where"] = options["where"].numpy()
        return getattr(ufunc, method)(
            *[each.numpy() if isinstance(each, Tensor) else each for each in inputs], **options
        )

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        dtype = self._dtype
        if not dtype.native and dtype is not BFLOAT16:
            raise BufferError(f"DLPack has no type for {dtype.name}")
        array: Any = _host.stored_elements(self._resolve(), writable=False)
        if max_version is None or max_version[0] < 1:
            # Before version 1, DLPack cannot say that memory is read-only, so the consumer gets its own.
            if copy is False:
                raise BufferError("a tensor is read-only, so sharing it takes a max_version of (1, 0) or later")
            array, max_version, copy = array.copy(), None, None
        options = {"stream": stream, "max_version": max_version, "dl_device": dl_device, "copy": copy}
        capsule = array.__dlpack__(**{name: value for name, value in options.items() if value is not None})
        return _dlpack.as_bfloat16(capsule) if dtype is BFLOAT16 else capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CPU

    def __len__(self) -> int:
        shape = self.shape
        if not shape:
            raise TypeError("a scalar tensor has no length")
        return shape[0]

    def __getitem__(self, index: Any) -> Any:
        return self.numpy()[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.numpy())

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __index__(self) -> int:
        return self.numpy().__index__()

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if spec else str(self)

    def __reduce__(self) -> Any:
        return _unpickle, (self.numpy(), self._dtype.name)

    def __repr__(self) -> str:
        try:
            if self._dtype.storage is None:
                return f"<libtfgo.Tensor of {self.dtype} and shape {self.shape}>"
            return f"Tensor({np.array2string(self.numpy(), separator=', ', prefix='Tensor(')}, dtype={self.dtype})"
        except errors.Error as error:
            return f"<libtfgo.Tensor that failed: {error}>"


def adopt(handle: int, context: Context, pending: Owned | None = None) -> Tensor:
    made = object.__new__(Tensor)
    made.__del__ = partial(c.TFE_DeleteTensorHandle, handle)
    made.address, made._context, made._pending = handle, context, pending
    return made


def from_value(value: Any, dtype: DType, context: Context, share: bool, what: str) -> Tensor:
    """With `share`, a row-major array of the right dtype is read in place."""
    array = convert(value, dtype, what)
    if array.ndim == 0 and dtype is not STRING:
        return adopt(call(c.TFE_NewTensorHandleFromScalar, dtype.code, array.tobytes(), array.itemsize), context)
    flags = array.flags
    if share and dtype.native and flags.c_contiguous and flags.aligned and array.size:
        if not flags.writeable:  # NumPy would not export it. The library never writes to it.
            array = _host.view(array.ctypes.data, array.shape, array.dtype, array, writable=True)
        return adopt(_dlpack.take(array.__dlpack__(), context._context.address), context)
    copied = _host.from_array(array, dtype)
    return adopt(call(c.TFE_NewTensorHandle, copied.address), context)


def to_host(value: Any, dtype: DType, what: str) -> Owned:
    """Returns a TF_Tensor. A Tensor of the right dtype is shared, and anything else is copied."""
    if type(value) is Tensor and value._dtype.code == dtype.code:
        return value._resolve()
    return _host.from_array(convert(value, dtype, what), dtype)


def dtype_of(value: Any, what: str) -> DType:
    return value._dtype if type(value) is Tensor else natural_dtype(value, what)


def _current_context() -> Context:
    this_thread()
    return _scope.current().context or default_context()


def tensor(value: Any, dtype: DTypeLike | None = None, *, copy: bool = False) -> Tensor:
    """Makes a tensor of an array, a nested list, a number or a string.

    Like `numpy.asarray`, it shares the memory of a row-major array that has the dtype, unless `copy` is set.
    """
    wanted = dtype_of(value, "the value") if dtype is None else _dtypes.parse(dtype)
    if type(value) is Tensor and value._dtype is wanted and not copy:
        return value
    return from_value(value, wanted, _current_context(), not copy, "the value")


def from_dlpack(source: Any) -> Tensor:
    """Makes a tensor that shares the memory of an object with `__dlpack__`, or of a DLPack capsule.

    An object that is not row-major is copied.
    """
    if isinstance(source, np.ndarray | Tensor):
        return tensor(source)
    context = _current_context()
    if not hasattr(source, "__dlpack__"):
        return adopt(_dlpack.take(source, context._context.address), context)
    try:
        return adopt(_dlpack.take(_dlpack.capsule_of(source), context._context.address), context)
    except (BufferError, errors.InvalidArgumentError):  # It has other strides.
        return tensor(np.from_dlpack(source))


def _unpickle(array: Array, dtype: str) -> Tensor | Array:
    try:
        return tensor(array, dtype)
    except errors.FailedPreconditionError:
        # A pool loses a task that it cannot unpickle, and hangs. After a fork, let the first op say what is wrong.
        return array
