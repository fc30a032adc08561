"""The settings that `with` blocks give to the calls inside them."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, NamedTuple

from ._library import Owned


class Scope(NamedTuple):
    context: Any = None  # A Context, or None for the default one.
    executor: Owned | None = None
    manager: Owned | None = None  # A TFE_CancellationManager.
    device: bytes = b""
    outer: Scope | None = None
    key: object = object()  # Tells scopes apart, and keeps nothing alive.


_OUTERMOST = Scope()
_current = ContextVar("libtfgo.scope", default=_OUTERMOST)
current = _current.get


def enter(**settings: Any) -> None:
    outer = current()
    _current.set(outer._replace(**settings, outer=outer, key=object()))


def leave() -> None:
    _current.set(current().outer or _OUTERMOST)
