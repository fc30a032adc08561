"""Times every op that can take a large input, in each class of dtype, beside TensorFlow. The worst come first."""

import argparse
import re
import statistics
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench.capi import StatusError
from bench.processes import REFERENCE_LIBRARY
from bench.sweep.worker import Timing, Worker

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Row:
    name: str
    ours: Timing
    reference: Timing

    @property
    def ratio(self) -> float:
        return self.reference.seconds / self.ours.seconds

    def __str__(self) -> str:
        times = f"{self.ours.seconds * 1e6:12.0f}{self.reference.seconds * 1e6:12.0f}"
        return f"{self.name:58}{times}{self.ratio:8.2f}{'' if self.ours.agrees(self.reference) else '  other values'}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run sweep", description=__doc__)
    parser.add_argument(
        "--only", metavar="REGEX", type=re.compile, default="", help="run the cases that match, such as 'text/|TopK'"
    )
    parser.add_argument("--seconds", type=float, default=0.005, help="how long to time each case (default: 0.005)")
    parser.add_argument("--untimed", action="store_true", help="also list the cases that gave no time, and why")
    parser.add_argument(
        "--library", type=Path, metavar="FILE", default=ROOT / "build/libtfgo.so", help="default: build/libtfgo.so"
    )
    options = parser.parse_args()
    if not options.library.is_file():
        parser.error(f"there is no library at {options.library}; `make` builds it")
    return options


def sweep(options: argparse.Namespace, untimed: list[str]) -> Iterator[Row]:
    from bench.sweep.cases import all_cases  # It imports TensorFlow, which --help should not wait for.

    with (
        closing(Worker(options.library.resolve())) as ours,
        closing(Worker(REFERENCE_LIBRARY)) as plain,
        closing(Worker(REFERENCE_LIBRARY, onednn=True)) as onednn,
    ):
        for case in all_cases(ours.kernels()):
            if not options.only.search(case.name):
                continue
            try:
                job = case.job(options.seconds)
                timings = [worker.time(job) for worker in ([plain, onednn] if case.has_onednn else [plain])]
            except (StatusError, NotImplementedError, TypeError, ValueError) as error:
                untimed.append(f"{case.name}: {' '.join(str(error).split())[:160]}")
                continue
            try:
                yield Row(case.name, ours.time(job), min(timings, key=lambda timing: timing.seconds))
            except StatusError as error:
                print(f"FAIL {case.name}: {error}")


def main() -> None:
    options, untimed = parse_arguments(), list[str]()
    rows = sorted(sweep(options, untimed), key=lambda row: row.ratio)
    if options.untimed:
        print(*untimed, sep="\n")
    if not rows:
        sys.exit(f"no case that matches {options.only.pattern!r} could be timed")
    print(f"{'case':58}{'libtfgo, µs':>12}{'TF, µs':>12}{'ratio':>8}", *rows, sep="\n")
    mean, slower = statistics.geometric_mean(row.ratio for row in rows), sum(row.ratio < 1 for row in rows)
    print(f"{len(rows)} timed, {len(untimed)} not; {slower} slower than TensorFlow; geometric mean {mean:.2f}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
