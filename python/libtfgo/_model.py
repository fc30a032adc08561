"""Models."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _paths, _wire
from ._convert import Array
from ._session import Request, Session
from ._signature import Signature
from ._signature_defs import DEFAULT, signatures_of
from ._tensor import to_host


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


class Model:
    """What `libtfgo.load` returns. Any number of threads may call it at once.

    A pickled model holds its path, and loads from there again.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.signatures: Mapping[str, Signature] = signatures_of(session)
        only = next(iter(self.signatures.values())) if len(self.signatures) == 1 else None
        self._default = self.signatures.get(DEFAULT, only)

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Array]:
        """Calls the signature "serving_default", or the only one."""
        if self._default is not None:
            return self._default(*positional, **named)
        if not self.signatures:
            raise TypeError("the model has no signatures; name its tensors with model.run(outputs, inputs)")
        raise TypeError(
            f"the model has no default signature; call one of these as model.signatures[name]:\n{self.signatures}"
        )

    def run(
        self,
        outputs: str | Iterable[str] = (),
        inputs: Mapping[str, Any] | None = None,
        *,
        targets: str | Iterable[str] = (),
    ) -> dict[str, Array]:
        """Computes tensors of the graph, named as in "dense/Relu:0", and runs the operations in `targets`."""
        graph, inputs = self._session.open().graph, inputs or {}
        request = Request(tuple(inputs), _names(outputs), _names(targets))
        values = [to_host(value, graph.dtype(name), f"the input {name!r}")[0] for name, value in inputs.items()]
        return dict(zip(request.fetches, self._session.run(request, values), strict=True))

    def close(self) -> None:
        """Cancels the runs under way and frees the model, without waiting for it to be dropped."""
        self._session.close()

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<libtfgo.Model {str(self._session.path)!r}: {'; '.join(repr(self.signatures).splitlines())}>"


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
    location = _paths.local(path)
    if location.name in ("saved_model.pb", "saved_model.pbtxt") and not os.path.isdir(location):
        location = location.parent
    config = _wire.config(threads=threads, soft_placement=True)
    return Model(Session(location, None if tags is None else _names(tags), config, precision))
