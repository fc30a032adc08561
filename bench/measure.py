"""Measures one case on one runtime, and prints its figures as JSON."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TypeAlias

from bench.capi import Library, StatusError
from bench.cases import KERNELS, OPEN_SHAPE_GROUPS
from bench.figures import BYTES, SECONDS, Figure
from bench.openvino import OpenVINORunner, common_shapes
from bench.runners import LiteRTRunner, OpRunner, Runner, SessionRunner
from bench.workload import Request, Workload, WrongAnswerError

WARM_UP_RUNS = 3
LEAST_RUNS = 5
LEAST_SECONDS = 0.5

Start: TypeAlias = Callable[[], Runner]


def memory(field: str) -> int:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def typical_seconds(run: Callable[[], None]) -> float:
    """The lower quartile: steadier than the mean on a shared machine, and not one lucky run."""
    times: list[float] = []
    end = time.perf_counter() + LEAST_SECONDS
    while len(times) < LEAST_RUNS or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.quantiles(times, n=4, method="inclusive")[0]


def steady_seconds(runner: Runner, workload: Workload, index: int, request: Request) -> float:
    runner.bind(index, request.inputs)
    for _ in range(WARM_UP_RUNS):
        runner.run()
        workload.check(request, runner.results())
    seconds = typical_seconds(runner.run)
    workload.check(request, runner.results())
    return seconds


def measure_kernel(start: Start, workload: Workload) -> list[Figure]:
    return [Figure("", SECONDS, steady_seconds(start(), workload, 0, workload.request(0)))]


def measure_model(start: Start, workload: Workload) -> list[Figure]:
    runner, figures = start(), []
    for index in range(workload.manifest.requests):
        request = workload.request(index)
        batch = len(next(iter(request.inputs.values())))
        figures.append(Figure(f"batch {batch}", SECONDS, steady_seconds(runner, workload, index, request)))
    return figures


def measure_start(start: Start, workload: Workload) -> list[Figure]:
    request = workload.request(0)
    before, began = memory("VmRSS"), time.perf_counter()
    runner = start()
    runner.bind(0, request.inputs)
    runner.run()
    results = runner.results()
    seconds, peak = time.perf_counter() - began, memory("VmHWM") - before
    workload.check(request, results)
    return [Figure("load to first result", SECONDS, seconds), Figure("peak memory", BYTES, peak)]


def request_seconds(runner: Runner, workload: Workload, index: int) -> float:
    request = workload.request(index)
    began = time.perf_counter()
    runner.bind(index, request.inputs)
    runner.run()
    results = runner.results()
    seconds = time.perf_counter() - began
    workload.check(request, results)
    return seconds


def measure_lengths(start: Start, workload: Workload) -> list[Figure]:
    runner, rest = start(), range(1, workload.manifest.requests)
    request_seconds(runner, workload, 0)  # The first belongs to loading.
    return [
        Figure(label, SECONDS, statistics.fmean(request_seconds(runner, workload, index) for index in rest))
        for label in ("new lengths", "the same lengths again")
    ]


def measure_server(start: Start, workload: Workload) -> list[Figure]:
    before = memory("VmRSS")
    runner = start()
    times: list[float] = []
    resident: list[float] = []
    for index in range(workload.manifest.requests):
        times.append(request_seconds(runner, workload, index))
        resident.append(memory("VmRSS") - before)
    early = len(resident) // 10
    return [
        Figure("mean time of a request", SECONDS, statistics.fmean(times[1:])),  # The first belongs to loading.
        Figure(f"memory after {early} requests", BYTES, resident[early - 1]),
        Figure(f"memory after {len(resident)} requests", BYTES, resident[-1], resident),
    ]


GROUPS = {
    "models": measure_model,
    "lengths": measure_lengths,
    "start": measure_start,
    "kernels": measure_kernel,
    "server": measure_server,
}


def library_starter(workload: Workload, library: Path) -> Start:
    if kernel := KERNELS.get(workload.folder.name):
        return lambda: OpRunner(Library(library), kernel)
    return lambda: SessionRunner(Library(library), workload)


def litert_starter(workload: Workload, threads: int) -> Start:
    import tensorflow as tf  # Never beside a C library: see bench.capi.

    return lambda: LiteRTRunner(tf.lite.Interpreter, workload, threads)


def openvino_starter(workload: Workload, library: Path, group: str) -> Start:
    shapes = common_shapes(workload) if group in OPEN_SHAPE_GROUPS else None
    return lambda: OpenVINORunner(library, workload, shapes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("folder", type=Path)
    runtime = parser.add_mutually_exclusive_group(required=True)
    runtime.add_argument("--library", type=Path)
    runtime.add_argument("--litert-threads", type=int)
    runtime.add_argument("--openvino", type=Path)
    options = parser.parse_args()
    workload = Workload(options.folder)
    if options.library:
        start = library_starter(workload, options.library)
    elif options.openvino:
        start = openvino_starter(workload, options.openvino, options.group)
    else:
        start = litert_starter(workload, options.litert_threads)
    try:
        figures = GROUPS[options.group](start, workload)
    except WrongAnswerError as error:
        if options.library:
            sys.exit(f"wrong answer: {error}")
        figures = []  # Another peer's mistake only empties its cell.
    except StatusError as error:
        sys.exit(str(error))
    if options.litert_threads:  # What Python frees after importing TensorFlow outweighs what LiteRT takes.
        figures = [figure for figure in figures if figure.unit != BYTES]
    print(json.dumps([asdict(figure) for figure in figures]))


if __name__ == "__main__":
    main()
