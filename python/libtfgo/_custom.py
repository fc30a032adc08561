"""Loads libraries of custom ops."""

import ctypes
import os

from . import _paths, _wire
from ._library import Owned, c, call


def load_ops(path: str | os.PathLike[str]) -> list[str]:
    """Loads a shared library that registers ops in C, for good, and returns the names of those that it defines.

    They are then in `libtfgo.ops`, and models that use them can be loaded. The library's code runs in this process.
    """
    library = Owned(call(c.TF_LoadLibrary, os.fsencode(_paths.local(path))), c.TF_DeleteLibraryHandle)
    listed = c.TF_GetOpList(library.address)
    serialized = ctypes.string_at(listed.data, listed.length) if listed.length else b""
    return [op.text(1) for op in _wire.Message(serialized).messages(1)]
