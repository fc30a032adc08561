"""Loads libtfgo.so, calls its functions, and owns what they return."""

import ctypes
import operator
import os
import re
import struct
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from . import _prototypes, errors


def _bundled(path_in_checkout: str) -> Path:
    """Finds a file that a wheel has inside the package."""
    package = Path(__file__).resolve().parent
    for path in (package / Path(path_in_checkout).name, package.parent.parent / path_in_checkout):
        if path.is_file():
            return path
    raise ImportError(f"libtfgo lacks {path_in_checkout}: install the package with pip, or run make in its checkout")


VERSION = _bundled("VERSION").read_text().strip()


class _Functions:
    """The library's functions, each bound when it is first used."""

    def __init__(self, path: Path) -> None:
        # Loaded locally, the library's names stay apart from those of a TensorFlow in the same process.
        self._quick, self._slow = (kind(str(path), ctypes.RTLD_LOCAL) for kind in (ctypes.PyDLL, ctypes.CDLL))

    def __getattr__(self, name: str) -> Any:
        for library, prototypes in ((self._quick, _prototypes.QUICK), (self._slow, _prototypes.SLOW)):
            if name in prototypes:
                function = getattr(library, name)
                function.restype, *function.argtypes = (
                    _prototypes.C_TYPES[code] for code in prototypes[name] if code != ":"
                )
                setattr(self, name, function)
                return function
        raise AttributeError(name)


c = _Functions(_bundled("build/libtfgo.so"))


class Owned:
    """A C object, which is deleted when this one is.

    `__del__` is a slot that holds a C callable. Python would swallow a Ctrl-C that came while it ran a method of that
    name, and a method's globals may be gone at exit.
    """

    __slots__ = ("__del__", "__weakref__", "address")

    def __init__(self, address: int, delete: Callable[..., object], *more: object) -> None:
        self.address = address
        self.__del__ = partial(delete, address, *more)

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "this object of libtfgo lives in one process, and cannot be pickled or copied; make another there"
        )


_ERRORS = {kind.code: kind for kind in errors.Error.__subclasses__()}


def error_in(status: int) -> errors.Error:
    message = c.TF_Message(status).decode(errors="replace")
    return _ERRORS.get(c.TF_GetCode(status), errors.UnknownError)(re.sub(r"^TFE?_\w+: ", "", message))


_AFTER_FORK = (
    "this process was forked from one that had used libtfgo, whose threads do not survive a fork. Start processes with "
    'multiprocessing.get_context("spawn") or "forkserver", or fork before the first use of libtfgo'
)


class ThreadState:
    """What the package keeps for one thread. Making the first one starts the library."""

    def __init__(self) -> None:
        self._status = Owned(c.TF_NewStatus(), c.TF_DeleteStatus)
        self.status = self._status.address
        self.scope_key: object = None  # The scope whose executor the library has for this thread.
        self.watcher: Any = None  # _interrupt's to fill.
        c.TF_OpIsStateful(b"NoOp", self.status)
        if c.TF_GetCode(self.status):
            error = error_in(self.status)
            raise errors.FailedPreconditionError(_AFTER_FORK) if "fork" in str(error) else error


_local = threading.local()
os.register_at_fork(after_in_child=lambda: vars(_local).clear())


def this_thread() -> ThreadState:
    try:
        return _local.state
    except AttributeError:
        pass
    _local.state = ThreadState()
    return _local.state


def check(status: int) -> None:
    if c.TF_GetCode(status):
        raise error_in(status)


def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function whose last parameter is a status, and raises its error."""
    thread = this_thread()  # Held here, the status outlives a call that is still under way at exit.
    result = function(*arguments, thread.status)
    if c.TF_GetCode(thread.status):
        raise error_in(thread.status)
    return result


def new(kind: str, *arguments: object) -> Owned:
    """Makes an object, such as a "TF_Graph", whose constructor takes no status."""
    this_thread()
    return Owned(getattr(c, kind.replace("_", "_New"))(*arguments), getattr(c, kind.replace("_", "_Delete")))


def contents_of(buffer: Owned) -> bytes:
    fields = _prototypes.Buffer.from_address(buffer.address)
    return ctypes.string_at(fields.data, fields.length) if fields.length else b""


def call_for_bytes(function: Callable[..., Any], *arguments: object) -> bytes:
    """Calls a function that ends with a buffer to fill and a status."""
    buffer = new("TF_Buffer")
    call(function, *arguments, buffer.address)
    return contents_of(buffer)


def pointers(objects: Sequence[Owned]) -> bytes:
    return struct.pack(f"{len(objects)}P", *[each.address for each in objects])


def c_string(text: str, what: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, and is {text!r}")
    if "\0" in text:
        raise errors.InvalidArgumentError(f"{what} must not hold a NUL character, and is {text!r}")
    return text.encode(errors="surrogateescape")


def c_integer(value: int, what: str, least: int = 0, most: int = 2**31 - 1) -> int:
    """Checks a number that ctypes would cut down to size without a word."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, and is {value!r}") from None
    if not least <= number <= most:
        raise errors.InvalidArgumentError(f"{what} must be from {least} to {most}, and is {number}")
    return number
