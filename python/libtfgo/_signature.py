"""A model's named ways to be called."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _dtypes, errors
from ._convert import Array
from ._dtypes import PublicDType
from ._library import this_thread
from ._session import Request, Session
from ._tensor import to_host
from ._wire import Shape


@dataclass(frozen=True, repr=False)
class TensorSpec:
    """What an input or an output is like. In `shape`, None is a size or a whole shape that may vary."""

    dtype: PublicDType
    shape: Shape | None
    name: str = ""  # Its tensor in the graph.
    optional: bool = False

    def __repr__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join(map(str, self.shape))
        return f"{self.dtype}[{sizes}]{' (optional)' if self.optional else ''}"


def _fits(shape: tuple[int, ...], wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(
        [size is None or size == got for size, got in zip(wanted, shape, strict=True)]
    )


def _listing(specs: Mapping[str, TensorSpec]) -> str:
    return ", ".join(f"{name if name.isidentifier() else repr(name)}: {spec}" for name, spec in specs.items())


class Signature:
    """A function of a model. `inputs` and `outputs` map names to TensorSpecs."""

    def __init__(
        self,
        session: Session,
        name: str,
        inputs: dict[str, TensorSpec],
        outputs: dict[str, TensorSpec],
        targets: tuple[str, ...],
        defaults: dict[str, Array],
    ) -> None:
        self.name = name
        self.inputs: Mapping[str, TensorSpec] = inputs
        self.outputs: Mapping[str, TensorSpec] = outputs
        self._session, self._defaults = session, defaults
        feeds, fetches = (tuple(spec.name for spec in side.values()) for side in (inputs, outputs))
        self._request = Request(feeds, fetches, targets)
        self._feeds = [
            (key, _dtypes.BY_NAME.get(str(spec.dtype)) or _dtypes.of_code(0), spec.shape, f"the input {key!r}")
            for key, spec in inputs.items()
        ]

    def __repr__(self) -> str:
        return f"{self.name}({_listing(self.inputs)}) -> {{{_listing(self.outputs)}}}"

    def _bind(self, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        if positional:
            required = [key for key, spec in self.inputs.items() if not spec.optional] or list(self.inputs)
            if len(positional) == 1 and isinstance(positional[0], Mapping):
                first = dict(positional[0])
            elif len(positional) == 1 and len(required) == 1:
                first = {required[0]: positional[0]}
            else:
                raise TypeError(f"give the inputs by name; the model takes {self}")
            if twice := first.keys() & named.keys():
                raise TypeError(f"the input {twice.pop()!r} is given twice; the model takes {self}")
            named = first | named
        problems = [f"there is no input {key!r}" for key in named if key not in self.inputs]
        problems += [
            f"the input {key!r} is missing" for key, spec in self.inputs.items() if not (key in named or spec.optional)
        ]
        if problems:
            raise TypeError(f"{', and '.join(problems)}; the model takes {self}")
        return self._defaults | named

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Array]:
        """Takes the inputs by name, as one dict, or alone if there is only one. Returns the outputs by name."""
        this_thread()
        if positional or named.keys() != self.inputs.keys():
            named = self._bind(positional, named)
        request, values = self._request, []
        if len(named) < len(self._feeds):
            request = request._replace(feeds=tuple(spec.name for key, spec in self.inputs.items() if key in named))
        try:
            for key, dtype, wanted, what in self._feeds:
                if key in named:
                    value, shape = to_host(named[key], dtype, what)
                    if wanted is not None and shape != wanted and not _fits(shape, wanted):
                        hint = " (for a batch of one, put it in a list)" if _fits((1, *shape), wanted) else ""
                        raise errors.InvalidArgumentError(f"{what} has the shape {list(shape)}{hint}")
                    values.append(value)
        except errors.InvalidArgumentError as error:
            raise errors.InvalidArgumentError(f"{error}; the model takes {self}") from None
        return dict(zip(self.outputs, self._session.run(request, values), strict=True))


class Signatures(dict[str, Signature]):
    def __missing__(self, name: str) -> Signature:
        raise KeyError(f"the model has no signature {name!r}; it has {list(self)}")

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values())) or "no signatures"
