"""A model's named ways to be called."""

import ctypes
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _dtypes, errors
from ._convert import Array
from ._dtypes import PublicDType
from ._library import c, c_string, call, this_thread
from ._loaded import Loaded, Outputs, Port
from ._prototypes import ModelSpec


@dataclass(frozen=True, repr=False)
class TensorSpec:
    """What an input or an output is like. In `shape`, None is a size or a whole shape that may vary."""

    dtype: PublicDType
    shape: tuple[int | None, ...] | None
    name: str = ""  # Its tensor in the graph.
    optional: bool = False

    def __repr__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join(map(str, self.shape))
        return f"{self.dtype}[{sizes}]{' (optional)' if self.optional else ''}"


def _text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _listed(element: Any, function: Callable[..., int], *arguments: object) -> Any:
    """Calls a function that returns a list and sets its length."""
    count = ctypes.c_int()
    address = call(function, *arguments, ctypes.byref(count))
    return (element * count.value).from_address(address)


def specs_of(function: Callable[..., int], *arguments: object) -> dict[str, TensorSpec]:
    return {
        _text(ctypes.string_at(spec.name)): TensorSpec(
            _dtypes.of_code(spec.dtype).public,
            None if spec.num_dims < 0 else tuple(None if size < 0 else size for size in spec.dims[: spec.num_dims]),
            _text(spec.tensor_name),
            spec.optional,
        )
        for spec in _listed(ModelSpec, function, *arguments)
    }


def listing(specs: Mapping[str, TensorSpec]) -> str:
    return ", ".join(f"{name if name.isidentifier() else repr(name)}: {spec}" for name, spec in specs.items())


class Signature:
    """A function of a model. `inputs` and `outputs` map names to TensorSpecs."""

    def __init__(self, loaded: Loaded, name: str) -> None:
        self.name, self._loaded, self._c_name = name, loaded, (c_string(name, "a signature's name"),)
        self.inputs: Mapping[str, TensorSpec] = specs_of(c.TF_ModelInputs, loaded.address, *self._c_name)
        self.outputs: Mapping[str, TensorSpec] = specs_of(c.TF_ModelOutputs, loaded.address, *self._c_name)
        self._ports = {key: Port(key, _dtypes.BY_NAME.get(str(spec.dtype))) for key, spec in self.inputs.items()}
        self._required = [key for key, spec in self.inputs.items() if not spec.optional]
        self._outputs = Outputs(self.outputs)

    def __repr__(self) -> str:
        return f"{self.name}({listing(self.inputs)}) -> {{{listing(self.outputs)}}}"

    def _name(self, positional: tuple[Any, ...]) -> list[tuple[str, Any]]:
        """Finds the inputs in the one argument that has no name."""
        value, needed = positional[0], self._required or list(self.inputs)
        if len(positional) == 1:
            if isinstance(value, Mapping):
                return list(value.items())
            if hasattr(value, "columns"):
                return self._columns(value, needed)
            if len(needed) == 1:
                return [(needed[0], value)]
        raise TypeError(f"give the inputs by name; the model takes {self}")

    def _columns(self, frame: Any, needed: list[str]) -> list[tuple[str, Any]]:
        """Gives each input the column of its name. The only input takes all columns if it has none, or needs all."""
        names = list(frame.columns)
        if len(needed) == 1:
            row = (self.inputs[needed[0]].shape or ())[1:]
            if needed[0] not in names or (len(names) > 1 and math.prod(size or 0 for size in row) == len(names)):
                return [(needed[0], frame if row or len(names) > 1 else frame[names[0]])]
        return [
            (key, frame[[key]] if len(spec.shape or ()) > 1 else frame[key])
            for key, spec in self.inputs.items()
            if key in names
        ]

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Array]:
        """Takes the inputs by name, as one dict or data frame, or alone if there is only one. Returns a dict."""
        return self._call(positional, named)

    def _call(self, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Array]:
        this_thread()
        given: Iterable[tuple[str, Any]] = [*self._name(positional), *named.items()] if positional else named.items()
        held: list[object] = []
        inputs = []
        try:
            for key, value in given:
                port = self._ports.get(key)
                if port is None:  # The library says what the model has.
                    port = Port(str(key))
                    held.append(port)
                inputs.append(port.pack(value, held))
        except errors.InvalidArgumentError as error:
            raise errors.InvalidArgumentError(f"{error}; the model takes {self}") from None
        try:
            return self._loaded.run(c.TF_ModelRunCancellable, self._c_name, inputs, self._outputs)
        except errors.InvalidArgumentError as error:
            keys = [key for key, _ in given]
            if len(set(keys)) == len(keys) and set(self._required) <= set(keys) <= self.inputs.keys():
                raise
            raise TypeError(str(error)) from None


class Signatures(dict[str, Signature]):
    def __init__(self, loaded: Loaded) -> None:
        names = map(_text, _listed(ctypes.c_char_p, c.TF_ModelSignatures, loaded.address))
        super().__init__({name: Signature(loaded, name) for name in names})
        self._loaded = loaded

    def __missing__(self, name: str) -> Signature:
        try:
            return Signature(self._loaded, name)  # The empty name is the default one.
        except errors.NotFoundError as error:
            raise KeyError(str(error)) from None

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values()))
