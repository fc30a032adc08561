"""A process that times graphs on one library. Libraries define the same symbols, so each needs a process."""

import ctypes
import os
import pickle
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.capi import Buffer, Library, Output, P, StatusError
from bench.processes import module_command, settings
from bench.workload import Array

LEAST_RUNS = 3
# A run that takes longer than this is timed only once.
SLOW_SECONDS = 0.02
SAMPLE_SIZE = 200
TOLERANCE = 0.02


@dataclass
class Job:
    graph: bytes
    feeds: dict[str, Array]
    # The op to time, how many outputs it has, and the ops to run once before.
    op: str
    outputs: int
    setup: list[str]
    seconds: float


@dataclass
class Timing:
    seconds: float
    # Some elements of each output.
    samples: list[Array]

    def agrees(self, other: "Timing") -> bool:
        return all(map(are_close, self.samples, other.samples))


def are_close(got: Array, want: Array) -> bool:
    if got.shape != want.shape or got.dtype.kind not in "fc":
        return np.array_equal(got, want)
    scale = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    return np.allclose(got, want, rtol=0, atol=TOLERANCE * scale, equal_nan=True)


class Session:
    def __init__(self, library: Library, job: Job) -> None:
        api, self.library = library.api, library
        self.graph, options = api.TF_NewGraph(), api.TF_NewImportGraphDefOptions()
        message = Buffer(ctypes.cast(ctypes.c_char_p(job.graph), P), len(job.graph))
        library.checked(api.TF_GraphImportGraphDef, self.graph, ctypes.byref(message), options)
        self.session = library.checked(api.TF_NewSession, self.graph, api.TF_NewSessionOptions())
        self.feeds = (Output * len(job.feeds))(*(Output(self.find(name), 0) for name in job.feeds))
        self.fed = (P * len(job.feeds))(*map(library.new_tensor, job.feeds.values()))

    def find(self, name: str) -> int:
        return self.library.api.TF_GraphOperationByName(self.graph, name.encode())

    def time(self, name: str, outputs: int, samples: list[Array] | None = None) -> float:
        """Runs an op, and adds samples of its outputs to the list if there is one."""
        api, op = self.library.api, self.find(name)
        fetches, fetched = (Output * outputs)(*(Output(op, index) for index in range(outputs))), (P * outputs)()
        inputs, targets = (self.feeds, self.fed, len(self.fed)), ((P * 1)(op), int(outputs == 0))
        start = time.perf_counter()
        self.library.checked(api.TF_SessionRun, self.session, None, *inputs, fetches, fetched, outputs, *targets, None)
        for tensor in fetched:
            if samples is not None:
                samples.append(self.library.sample(tensor or 0, SAMPLE_SIZE))
            api.TF_DeleteTensor(tensor)
        return time.perf_counter() - start

    def close(self) -> None:
        for tensor in self.fed:
            self.library.api.TF_DeleteTensor(tensor)
        self.library.checked(self.library.api.TF_DeleteSession, self.session)
        self.library.api.TF_DeleteGraph(self.graph)


def time_job(library: Library, job: Job) -> Timing:
    session, samples = Session(library, job), list[Array]()
    try:
        for name in job.setup:
            session.time(name, 0)
        session.time(job.op, job.outputs, samples)
        times = [session.time(job.op, job.outputs)]
        while sum(times) < job.seconds or (len(times) < LEAST_RUNS and min(times) < SLOW_SECONDS):
            times.append(session.time(job.op, job.outputs))
        return Timing(min(times), samples)
    finally:
        session.close()


def serve(path: str) -> None:
    """Answers each job on the standard input with a timing or an error, and None with the library's kernels."""
    library, answers = Library(Path(path)), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What an op prints must not mix with the answers.
    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        job = pickle.load(jobs)
        try:
            answer: object = library.kernels() if job is None else time_job(library, job)
        except StatusError as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


class Worker:
    """Starts the process when it is needed, and again after it has crashed."""

    def __init__(self, library: Path, onednn: bool = False) -> None:
        self.library, self.onednn = library, onednn
        self.process: subprocess.Popen[bytes] | None = None

    def _ask(self, job: Job | None) -> Any:
        if self.process is None:
            command, pipe = module_command("bench.sweep.serve", [self.library]), subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=settings(self.onednn))
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(job, self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            self.close()
            raise StatusError(f"{self.library.name} crashed") from None
        if isinstance(answer, StatusError):
            raise answer
        return answer

    def kernels(self) -> bytes:
        """A serialized KernelList."""
        return self._ask(None)

    def time(self, job: Job) -> Timing:
        return self._ask(job)

    def close(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None
