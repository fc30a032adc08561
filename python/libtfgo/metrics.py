"""Counters, gauges and histograms, offered to Prometheus together with the library's own.

A metric lasts as long as its object. The values of its labels are keyword arguments:

    requests = Counter("/shop/requests", "Requests served.", labels=["result"])
    requests.increment(result="ok")
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from . import _wire, errors
from ._library import Owned, c, c_integer, c_string, call, call_for_bytes, check, contents_of, new, this_thread
from ._prototypes import MAX_LABELS

__all__ = ["Counter", "Distribution", "Gauge", "Histogram", "Server", "text"]

_INT64_MAX = 2**63 - 1
_MAX_BUCKETS = 65536


class _Metric:
    def __init__(self, kind: str, name: str, description: str, labels: Iterable[str], *buckets: int) -> None:
        self.name, self.labels = name, (labels,) if isinstance(labels, str) else tuple(labels)
        if len(set(self.labels)) != len(self.labels) or len(self.labels) > MAX_LABELS[kind]:
            raise errors.InvalidArgumentError(
                f"{name} can have {MAX_LABELS[kind]} different labels, and has {self.labels}"
            )
        make, self._get_cell, delete = (
            getattr(c, f"TFE_Monitoring{verb}{kind}{len(self.labels)}") for verb in ("New", "GetCell", "Delete")
        )
        status, names = this_thread().status, [c_string(label, "a label") for label in self.labels]
        address = make(
            c_string(name, "a metric's name"), *buckets, status, c_string(description, "description"), *names
        )
        check(status)
        self._metric = Owned(address, delete)

    def _cell(self, values: dict[str, object]) -> int:
        this_thread()
        if values.keys() != set(self.labels):
            raise TypeError(f"{self.name} has the labels {list(self.labels)}, and was given {list(values)}")
        return self._get_cell(self._metric.address, *[c_string(str(values[label]), label) for label in self.labels])


def _read_cell(function: object, cell: int) -> bytes:
    buffer = new("TF_Buffer")
    function(cell, buffer.address)  # type: ignore[operator]
    return contents_of(buffer)


class Counter(_Metric):
    """A count that only grows, with up to two labels."""

    def __init__(self, name: str, description: str = "", labels: Iterable[str] = ()) -> None:
        super().__init__("Counter", name, description, labels)

    def increment(self, amount: int = 1, /, **labels: object) -> None:
        c.TFE_MonitoringCounterCellIncrementBy(self._cell(labels), c_integer(amount, "the amount", 0, _INT64_MAX))

    def value(self, /, **labels: object) -> int:
        return c.TFE_MonitoringCounterCellValue(self._cell(labels))


class Gauge(_Metric):
    """The value last set. `type` is int or bool, with up to two labels, or str, with up to four."""

    def __init__(self, name: str, description: str = "", labels: Iterable[str] = (), *, type: type = int) -> None:
        kind = {int: "IntGauge", bool: "BoolGauge", str: "StringGauge"}.get(type)
        if kind is None:
            raise errors.InvalidArgumentError(f"a gauge holds an int, a bool or a str, and not {type!r}")
        super().__init__(kind, name, description, labels)
        self._type = type
        self._set, self._get = (getattr(c, f"TFE_Monitoring{kind}Cell{verb}") for verb in ("Set", "Value"))

    def set(self, value: int | bool | str, /, **labels: object) -> None:
        what = f"the value of {self.name}"
        if self._type is str:
            self._set(self._cell(labels), c_string(value, what))  # type: ignore[arg-type]
        else:
            least, most = (0, 1) if self._type is bool else (-_INT64_MAX - 1, _INT64_MAX)
            plain = bool(value) if isinstance(value, np.bool_) else value
            self._set(self._cell(labels), c_integer(plain, what, least, most))  # type: ignore[arg-type]

    def value(self, /, **labels: object) -> int | bool | str:
        cell = self._cell(labels)
        return _read_cell(self._get, cell).decode(errors="surrogateescape") if self._type is str else self._get(cell)


class Distribution(NamedTuple):
    """What a histogram has seen. `buckets` maps each limit to the number of samples below it and not below the last."""

    samples: int
    sum: float
    min: float
    max: float
    buckets: dict[float, int]


class Histogram(_Metric):
    """Counts samples in buckets whose limits are `start`, `start * factor` and so on. It has up to two labels."""

    def __init__(
        self,
        name: str,
        description: str = "",
        labels: Iterable[str] = (),
        *,
        start: float = 1e-6,
        factor: float = 2,
        buckets: int = 40,
    ) -> None:
        if not (0 < start < math.inf and 1 < factor < math.inf):
            raise errors.InvalidArgumentError(
                f"start must be above 0 and factor above 1, and they are {start} and {factor}"
            )
        this_thread()
        address = c.TFE_MonitoringNewExponentialBuckets(start, factor, c_integer(buckets, "buckets", 1, _MAX_BUCKETS))
        limits = Owned(address, c.TFE_MonitoringDeleteBuckets)
        super().__init__("Sampler", name, description, labels, limits.address)

    def observe(self, sample: float, /, **labels: object) -> None:
        if math.isnan(sample):
            raise errors.InvalidArgumentError(f"a sample of {self.name} must not be NaN")
        c.TFE_MonitoringSamplerCellAdd(self._cell(labels), float(sample))

    def value(self, /, **labels: object) -> Distribution:
        proto = _wire.Message(_read_cell(c.TFE_MonitoringSamplerCellValue, self._cell(labels)))
        least, most, samples, total = (sum(proto.doubles(field), 0.0) for field in (1, 2, 3, 4))
        return Distribution(
            int(samples), total, least, most, dict(zip(proto.doubles(6), map(int, proto.doubles(7)), strict=True))
        )


def text() -> str:
    """Returns every metric in Prometheus's text format."""
    return call_for_bytes(c.TF_MetricsToPrometheusText).decode()


class Server:
    """Answers GET /metrics until it is stopped or dropped.

    `address` is a port of 127.0.0.1, where 0 picks a free one, or "host:port".
    """

    def __init__(self, address: int | str) -> None:
        made = call(c.TF_NewMetricsServer, c_string(str(address), "address"))
        self._server: Owned | None = Owned(made, c.TF_DeleteMetricsServer)
        self.port: int = c.TF_MetricsServerPort(made)

    def stop(self) -> None:
        self._server = None

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
