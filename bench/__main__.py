"""Times libtfgo beside TensorFlow, LiteRT and OpenVINO, after checking its answers.

A run of every case updates docs/performance.md.
"""

import argparse
import os
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path

from bench import chart, processes, report
from bench.cases import CASES, Case
from bench.figures import Results

ROOT = Path(__file__).resolve().parent.parent
BUDGET_SECONDS = 5 * 60
MOST_ROUNDS = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/run", description=__doc__, epilog=f"cases: {' '.join(case.name for case in CASES)}"
    )
    parser.add_argument("--only", metavar="REGEX", help="run the cases whose names match")
    parser.add_argument(
        "--rounds", type=int, metavar="N", help=f"default: up to {MOST_ROUNDS}, as fit in {BUDGET_SECONDS} s"
    )
    parser.add_argument(
        "--library", type=Path, metavar="FILE", default=ROOT / "build/libtfgo.so", help="default: build/libtfgo.so"
    )
    parser.add_argument(
        "--page", type=Path, metavar="FILE", help="the Markdown page to write, with the chart beside it"
    )
    options = parser.parse_args()
    try:
        options.cases = [case for case in CASES if re.search(options.only or "", case.name)]
    except re.error as error:
        parser.error(f"--only {options.only!r} is no regular expression: {error}")
    if not options.cases:
        parser.error(f"--only {options.only!r} matches none of the {parser.epilog}")
    if options.rounds is not None and options.rounds < 1:
        parser.error(f"--rounds must be 1 or more, not {options.rounds}")
    if not options.library.is_file():
        parser.error(f"there is no library at {options.library}; `make` builds it")
    if options.page is None and options.cases == CASES:
        options.page = ROOT / "docs/performance.md"
    # A page that cannot be written should be known now, and not after minutes.
    if options.page and not options.page.parent.is_dir():
        parser.error(f"--page: there is no folder {options.page.parent}")
    if options.page and options.page.exists():
        try:
            report.split_page(options.page)
        except (OSError, ValueError) as error:
            parser.error(f"--page: {error}")
    return options


def run_round(number: int, cases: list[Case], library: Path, results: Results) -> list[Case]:
    """Returns the cases that ran well."""
    passed = []
    for case in cases:
        print(f"round {number}: {case.name}", file=sys.stderr)
        try:
            for runtime, figure in processes.measure(case, library):
                results.add(case, runtime, figure)
            passed.append(case)
        except processes.ProcessError as error:
            print(f"FAIL {case.name}: {error}", file=sys.stderr)
            results.drop(case)
    return passed


def main() -> None:
    deadline, options = time.monotonic() + BUDGET_SECONDS, parse_arguments()
    if (load := os.getloadavg()[0]) > len(os.sched_getaffinity(0)):
        print(f"warning: the load average is {load:.1f}, and timings need an idle machine", file=sys.stderr)
    try:
        processes.generate([case.workload for case in options.cases])
    except processes.ProcessError as error:
        sys.exit(f"generating failed: {error}")

    results, cases, rounds = Results(), options.cases, 0
    while cases and rounds < (options.rounds or MOST_ROUNDS):
        rounds, began = rounds + 1, time.monotonic()
        cases = run_round(rounds, cases, options.library.resolve(), results)
        round_seconds = time.monotonic() - began
        if not options.rounds and time.monotonic() + round_seconds > deadline:
            break

    machine, tables = report.describe_machine(), report.tables(results)
    openvino = processes.openvino_library().name.partition(".so.")[2]
    peers = f"TensorFlow and LiteRT {version('tensorflow')}, OpenVINO {openvino}"
    caption = f"{machine}. {peers}. Best of {report.counted(rounds, 'round')}."
    print(f"{caption}\n\n{tables}")
    if failed := [case.name for case in options.cases if case not in cases]:
        sys.exit(f"failed, so no page is written: {' '.join(failed)}")
    if options.page:
        report.write_page(options.page, caption, chart.draw(results, machine), tables)
        print(f"wrote {options.page}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
