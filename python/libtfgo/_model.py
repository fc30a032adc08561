"""Models."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from . import _dtypes, _host, _interrupt, _paths, errors
from ._convert import Array
from ._library import Owned, c, c_integer, c_string, call
from ._loaded import Loaded, Outputs, Port
from ._prototypes import ModelSpec
from ._signature import Signature, Signatures, listing, specs_of


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


class Variables(Mapping[str, Array]):
    """A model's variables by name. Looking one up gives a copy of its present value."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded, self._specs = loaded, specs_of(c.TF_ModelVariables, loaded.address)

    def __getitem__(self, name: str) -> Array:
        try:
            value = call(c.TF_ModelReadVariable, self._loaded.address, c_string(name, "a variable's name"))
        except errors.NotFoundError as error:
            raise KeyError(str(error)) from None
        return _host.to_array(Owned(value, c.TF_DeleteTensor))

    def __contains__(self, name: object) -> bool:
        return name in self._specs

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    def __repr__(self) -> str:
        return f"{{{listing(self._specs)}}}"


class Model:
    """What `libtfgo.load` returns. Any number of threads may call it at once.

    A pickled model holds its path, and loads from there again.
    """

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self.signatures: Mapping[str, Signature] = Signatures(loaded)
        self.variables: Mapping[str, Array] = Variables(loaded)
        only = next(iter(self.signatures.values())) if len(self.signatures) == 1 else None
        self._default = self.signatures.get("serving_default", only)

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Array]:
        """Calls the signature "serving_default", or the only one."""
        try:
            signature = self._default or self.signatures[""]
        except KeyError as error:
            raise TypeError(f"{error.args[0]}; call one as model.signatures[name](...)") from None
        return signature._call(positional, named)

    def run(
        self,
        outputs: str | Iterable[str] = (),
        inputs: Mapping[str, Any] | None = None,
        *,
        targets: str | Iterable[str] = (),
    ) -> dict[str, Array]:
        """Computes tensors of the graph, named as in "dense/Relu:0", and runs the operations in `targets`."""
        held: list[object] = []
        feeds = []
        for name, value in (inputs or {}).items():
            spec = ModelSpec.from_address(call(c.TF_ModelGraphTensor, self._loaded.address, c_string(name, "a name")))
            port = Port(name, _dtypes.of_code(spec.dtype))
            held.append(port)
            feeds.append(port.pack(value, held))
        operations = [c_string(name, "a target") for name in _names(targets)]
        part = ((ctypes.c_char_p * len(operations))(*operations), len(operations))
        return self._loaded.run(c.TF_ModelRunGraph, part, feeds, Outputs(_names(outputs)))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a SavedModel with the present variables and the assets, whole or not at all. TensorFlow loads it."""
        loaded, path = self._loaded, os.fsencode(_paths.local(folder))
        _interrupt.in_background(lambda: call(c.TF_ModelSave, loaded.address, path))

    def close(self) -> None:
        """Cancels the runs under way and frees the model, without waiting for it to be dropped."""
        self._loaded.close()

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<libtfgo.Model {str(self._loaded.path)!r}: {'; '.join(repr(self.signatures).splitlines())}>"


def load(
    path: str | os.PathLike[str],
    tags: str | Iterable[str] | None = None,
    *,
    threads: int | None = None,
    precision: Literal["float32", "bfloat16", "int8"] | None = None,
) -> Model:
    """Loads the folder of a SavedModel, or a file that holds a frozen GraphDef.

    `tags` chooses among a SavedModel's graphs, if not "serve" or the only one.
    `threads` limits the cores that one run uses.
    `precision` is the narrowest type in which float32 layers may multiply, if not that of TFGO_PRECISION or float32.
    """
    most_threads = 0 if threads is None else c_integer(threads, "threads", 1)
    return Model(Loaded(_paths.local(path), None if tags is None else _names(tags), most_threads, precision))
