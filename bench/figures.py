"""Measurements, and the best of each over several runs."""

from dataclasses import dataclass, field

from bench.cases import OURS, REFERENCE, Case

SECONDS, BYTES = "seconds", "bytes"


@dataclass
class Figure:
    """One measurement, in which less is better."""

    label: str
    unit: str
    value: float
    # The value after each request, where there is a series of them.
    history: list[float] = field(default_factory=list)


@dataclass
class Row:
    case: Case
    label: str
    by_runtime: dict[str, Figure] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.case.title}, {self.label}" if self.label else self.case.title

    def lead(self, runtime: str, over: str = REFERENCE) -> float:
        """How many times better the runtime is than the other."""
        return self.by_runtime[over].value / self.by_runtime[runtime].value

    @property
    def best_peer(self) -> str:
        return min((name for name in self.by_runtime if name != OURS), key=lambda name: self.by_runtime[name].value)

    @property
    def lead_over_best(self) -> float:
        return self.lead(OURS, self.best_peer)


class Results:
    def __init__(self) -> None:
        self._rows: dict[tuple[Case, str], Row] = {}

    def add(self, case: Case, runtime: str, figure: Figure) -> None:
        best = self._rows.setdefault((case, figure.label), Row(case, figure.label)).by_runtime
        if runtime not in best or figure.value < best[runtime].value:
            best[runtime] = figure

    def drop(self, case: Case) -> None:
        self._rows = {key: row for key, row in self._rows.items() if row.case != case}

    def rows(self, group: str) -> list[Row]:
        return [row for row in self._rows.values() if row.case.group == group]
