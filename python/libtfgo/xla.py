"""Compiles XLA's HLO modules, and runs them on virtual CPU devices."""

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from numpy.typing import DTypeLike

from . import _dtypes, _host, _interrupt, _scope, errors
from ._convert import Array
from ._library import Owned, c, c_integer, call, contents_of, new, pointers
from ._signature import TensorSpec
from ._tensor import dtype_of, to_host

__all__ = ["Buffer", "Executable", "MemoryStats", "Service", "Spec"]

# An array's dtype and shape, or a tuple of specs.
Spec = TensorSpec | tuple["Spec", ...]


def _spec_of(shape: int | None) -> Spec:
    code, sizes, elements = ctypes.c_int(), ctypes.POINTER(ctypes.c_int64)(), ctypes.POINTER(ctypes.c_void_p)()
    rank = c.TF_XlaShapeGetArray(shape, ctypes.byref(code), ctypes.byref(sizes), None)
    if rank >= 0:
        return TensorSpec(_dtypes.of_code(code.value).public, tuple(sizes[i] for i in range(rank)))
    return tuple(_spec_of(elements[i]) for i in range(c.TF_XlaShapeGetTuple(shape, ctypes.byref(elements))))


class Buffer:
    """An array, or a tuple of buffers, on one device. A tuple can be indexed and unpacked."""

    def __init__(self, address: int) -> None:
        self._buffer = Owned(address, c.TF_DeleteShapedBuffer)

    @property
    def spec(self) -> Spec:
        return _spec_of(c.TF_ShapedBufferShape(self._buffer.address))

    @property
    def device(self) -> int:
        return c.TF_ShapedBufferDeviceOrdinal(self._buffer.address)

    def _length(self) -> int:
        """Is -1 for an array."""
        return c.TF_XlaShapeGetTuple(c.TF_ShapedBufferShape(self._buffer.address), None)

    def __len__(self) -> int:
        if (length := self._length()) < 0:
            raise TypeError(f"the buffer is the array {self.spec}, and not a tuple; read it with .numpy()")
        return length

    def __getitem__(self, index: int) -> "Buffer":
        path = ctypes.c_int64(range(len(self))[index])
        return Buffer(call(c.TF_ShapedBufferSubBuffer, self._buffer.address, ctypes.byref(path), 1))

    def numpy(self) -> Any:
        """Copies the value to an array, or to a tuple of such values."""
        if (length := self._length()) >= 0:
            return tuple(self[i].numpy() for i in range(length))
        return _host.to_array(Owned(call(c.TF_ShapedBufferToTensor, self._buffer.address), c.TF_DeleteTensor))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False or self._length() >= 0:
            raise ValueError(
                f"a buffer becomes an array only by a copy, and only if it is no tuple; this is {self.spec}"
            )
        array = self.numpy()
        return array if dtype is None else array.astype(dtype, copy=False)

    def __repr__(self) -> str:
        return f"<libtfgo.xla.Buffer {self.spec} on device {self.device}>"


class MemoryStats(NamedTuple):
    live_bytes: int
    peak_live_bytes: int
    reserved_bytes: int
    program_bytes: int


class Service:
    """Virtual devices, each of which can run one replica. `memory_limit` is in bytes for each device."""

    def __init__(self, *, devices: int = 1, threads: int | None = None, memory_limit: int | None = None) -> None:
        options = new("TF_LocalServiceOptions")
        c.TF_LocalServiceOptionsSetDeviceCount(options.address, c_integer(devices, "devices", 1))
        c.TF_LocalServiceOptionsSetNumberOfReplicas(options.address, devices)
        if threads is not None:
            c.TF_LocalServiceOptionsSetIntraOpParallelismThreads(options.address, c_integer(threads, "threads", 1))
        if memory_limit is not None:
            c.TF_LocalServiceOptionsSetMemoryLimit(
                options.address, c_integer(memory_limit, "memory_limit", 1, 2**63 - 1)
            )
        self._service = Owned(call(c.TF_NewLocalService, options.address), c.TF_DeleteLocalService)

    def _compile(self, function: Any, delete: Any, module: bytes, replicas: int) -> Owned:
        serialized, options, result = _as_bytes(module, "module"), new("TF_XlaBuildOptions"), ctypes.c_void_p()
        c.TF_XlaBuildOptionsSetNumReplicas(options.address, c_integer(replicas, "replicas", 1))

        def work() -> Owned:
            source = (serialized, len(serialized), None, -1)
            call(function, self._service.address, *source, options.address, ctypes.byref(result), 1)
            return Owned(result.value or 0, delete)

        return _interrupt.in_background(work)

    def compile(self, module: bytes, *, replicas: int = 1) -> "Executable":
        """Compiles a serialized HloModuleProto."""
        return Executable(
            self, self._compile(c.TF_LocalServiceCompileExecutables, c.TF_DeleteXlaExecutable, module, replicas)
        )

    def compile_aot(self, module: bytes, *, replicas: int = 1) -> bytes:
        """Compiles to bytes that `load` takes, in any process."""
        return contents_of(self._compile(c.TF_LocalServiceCompileAotResults, c.TF_DeleteBuffer, module, replicas))

    def load(self, program: bytes) -> "Executable":
        """Loads the result of `compile_aot` or `tfgo compile`. Load only bytes that you trust."""
        stored = _as_bytes(program, "program")
        address = call(c.TF_LocalServiceLoadAotResult, self._service.address, stored, len(stored), None)
        return Executable(self, Owned(address, c.TF_DeleteXlaExecutable))

    def put(self, value: Any, device: int = 0) -> Buffer:
        """Copies an array to a device. A tuple becomes a tuple of buffers."""
        return self._put(value, None, c_integer(device, "device"), "the value")

    def _put(self, value: Any, spec: Spec | None, device: int, what: str) -> Buffer:
        if isinstance(value, Buffer):
            return value
        if isinstance(spec, tuple) and not (isinstance(value, tuple | list) and len(value) == len(spec)):
            raise errors.InvalidArgumentError(f"{what} must be a tuple of {spec}")
        if isinstance(spec, tuple) or (spec is None and isinstance(value, tuple)):
            parts = [self._put(each, spec[i] if spec else None, device, f"{what}[{i}]") for i, each in enumerate(value)]
            addresses = pointers([part._buffer for part in parts])
            return Buffer(call(c.TF_NewTupleShapedBuffer, self._service.address, device, addresses, len(parts)))
        host = to_host(value, _dtypes.parse(spec.dtype) if spec else dtype_of(value, what), what)
        return Buffer(call(c.TF_NewShapedBufferFromTensor, self._service.address, device, host.address, None))

    def memory_stats(self, device: int = 0) -> MemoryStats:
        fields = (ctypes.c_int64 * (1 + len(MemoryStats._fields)))()
        fields[0] = ctypes.sizeof(fields)
        call(c.TF_LocalServiceGetMemoryStats, self._service.address, c_integer(device, "device"), fields)
        return MemoryStats(*fields[1:])


def _as_bytes(given: Any, what: str) -> bytes:
    if not isinstance(given, bytes | bytearray | memoryview):
        raise TypeError(f"{what} must be bytes, and is a {type(given).__name__}")
    return bytes(given)


class Executable:
    """A compiled program, from `Service.compile` or `Service.load`.

    Its arguments are Buffers, or values that convert to the `parameters`. `donate` lists the positions of Buffers
    whose memory the result may take; they are empty afterwards.
    """

    def __init__(self, service: Service, executable: Owned) -> None:
        self._service, self._executable = service, executable
        parameters, result = ctypes.c_void_p(), ctypes.c_void_p()
        self.replicas: int = c.TF_XlaExecutableGetSignature(
            executable.address, ctypes.byref(parameters), ctypes.byref(result)
        )
        self.parameters: tuple[Spec, ...] = _spec_of(parameters.value)  # type: ignore[assignment]
        self.result = _spec_of(result.value)

    def _arguments(self, values: Sequence[Any], device: int) -> list[Owned]:
        if len(values) != len(self.parameters):
            raise TypeError(f"the program takes {self.parameters}, and was given {len(values)} arguments")
        return [
            self._service._put(value, self.parameters[i], device, f"argument {i}")._buffer
            for i, value in enumerate(values)
        ]

    def _flags(self, donate: Iterable[int]) -> bytes:
        positions = {c_integer(each, "a position in donate", 0, len(self.parameters) - 1) for each in donate}
        return bytes(i in positions for i in range(len(self.parameters)))

    def __call__(self, *arguments: Any, device: int = 0, donate: Iterable[int] = ()) -> Buffer:
        """Runs a program of one replica."""
        buffers = self._arguments(arguments, c_integer(device, "device"))
        run = (self._executable.address, device, pointers(buffers), self._flags(donate), len(buffers))
        return Buffer(_interrupt.call_cancellable(_scope.current().manager, c.TF_XlaExecutableRunCancellable, *run))

    def run_replicated(self, arguments: Sequence[Sequence[Any]], *, donate: Iterable[int] = ()) -> list[Buffer]:
        """Runs replica r on device r with `arguments[r]`, and returns the result of each."""
        if len(arguments) != self.replicas:
            raise TypeError(f"the program has {self.replicas} replicas, and was given arguments for {len(arguments)}")
        buffers = [buffer for replica, values in enumerate(arguments) for buffer in self._arguments(values, replica)]
        results = (ctypes.c_void_p * self.replicas)()
        given = (pointers(buffers), self._flags(donate), len(self.parameters))
        run = (self._executable.address, *given, results, self.replicas)
        _interrupt.call_cancellable(_scope.current().manager, c.TF_XlaExecutableRunReplicatedCancellable, *run)
        return [Buffer(result) for result in results if result]

    def __repr__(self) -> str:
        return f"<libtfgo.xla.Executable {self.parameters} -> {self.result}>"
