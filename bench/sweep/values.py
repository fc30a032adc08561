"""The inputs that recipes are made of. They are seeded, and the large ones are made once."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from bench.workload import Array

# A key names ops, with spaces between; a name may end in ":label". A recipe returns the inputs in order and then,
# if there are any, a dict of attributes. One that takes Values is run for each class of dtype.
Recipes: TypeAlias = dict[str, Callable[..., tuple]]

LARGE = 1 << 18
MATRIX = (500, 520)
MAPS = (2, 56, 56, 48)


@dataclass
class Variable:
    initial: Array


@dataclass
class Table:
    keys: Array
    values: Array


@functools.cache
def draw(dtype: Any, shape: tuple[int, ...], seed: int) -> Array:
    uniform = np.random.default_rng(seed).uniform
    if np.dtype(dtype).kind == "c":
        return (uniform(0.05, 0.95, shape) + 1j * uniform(0.05, 0.95, shape)).astype(dtype)
    low, high = {"f": (0.05, 0.95), "b": (-1, 1)}.get(np.dtype(dtype).kind, (1, 100))
    return uniform(low, high, shape) > 0 if dtype == np.bool_ else uniform(low, high, shape).astype(dtype)


class Values:
    """Makes arrays of one dtype, with values that every function accepts. No two of them are equal."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 0

    def __call__(self, *shape: int) -> Array:
        self.count += 1
        return draw(self.dtype, shape, self.count)

    def scalar(self, value: float = 0.5) -> Any:
        return self.dtype(value)


def floats(*shape: int) -> Array:
    return draw(np.float32, shape, 0)


def indexes(limit: int, *shape: int, dtype: Any = np.int32) -> Array:
    return np.random.default_rng(limit).integers(0, limit, shape).astype(dtype)


def longs(limit: int, *shape: int) -> Array:
    return indexes(limit, *shape, dtype=np.int64)


def splits(count: int, rows: int) -> Array:
    """Cuts count values into rows of uneven lengths."""
    return np.concatenate([[0], np.sort(longs(count, rows - 1)), [count]])


def strings(texts: Any) -> Array:
    return np.array([text.encode() if isinstance(text, str) else text for text in texts], object)


@functools.cache
def words(count: int = 20000) -> Array:
    return strings(f"Word{number}" for number in indexes(5000, count))


@functools.cache
def lines(word: str = "Wörd") -> Array:
    return strings(" ".join(f"{word}{number}," for number in row) for row in indexes(5000, 2000, 12))
