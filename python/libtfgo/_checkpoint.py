"""Reads the tensors of a checkpoint by name."""

import ctypes
import os
from collections.abc import Iterator, Mapping

from . import _dtypes, _host, _paths
from ._convert import Array
from ._library import Owned, c, c_string, call
from ._signature import TensorSpec


class Checkpoint(Mapping[str, Array]):
    """Maps the names in a checkpoint to arrays, each of which is read from the files when it is asked for.

    `path` is a checkpoint's prefix or one of its files, a folder with a file "checkpoint", or a SavedModel.
    `specs` has the dtype and the shape of each tensor.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = _paths.local(path)
        self._reader = Owned(call(c.TF_NewCheckpointReader, os.fsencode(self.path)), c.TF_DeleteCheckpointReader)
        count = c.TF_CheckpointReaderSize(self._reader.address)
        names = [c.TF_CheckpointReaderGetVariable(self._reader.address, i) for i in range(count)]
        self.specs: Mapping[str, TensorSpec] = {
            name.decode(errors="surrogateescape"): self._spec(name) for name in names
        }

    def _spec(self, name: bytes) -> TensorSpec:
        reader = self._reader.address
        dims = (ctypes.c_int64 * c.TF_CheckpointReaderGetVariableNumDims(reader, name))()
        call(c.TF_CheckpointReaderGetVariableShape, reader, name, dims, len(dims))
        return TensorSpec(_dtypes.of_code(c.TF_CheckpointReaderGetVariableDataType(reader, name)).public, tuple(dims))

    def __getitem__(self, name: str) -> Array:
        if name not in self.specs:
            raise KeyError(name)
        tensor = call(c.TF_CheckpointReaderGetTensor, self._reader.address, c_string(name, "a tensor's name"))
        return _host.to_array(Owned(tensor, c.TF_DeleteTensor))

    def __contains__(self, name: object) -> bool:
        return name in self.specs

    def __iter__(self) -> Iterator[str]:
        return iter(self.specs)

    def __len__(self) -> int:
        return len(self.specs)

    # A Mapping would read every tensor in order to compare.
    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"<libtfgo.Checkpoint {str(self.path)!r} with {len(self)} tensors>"
