"""Starts the processes that generate workloads and that measure."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bench.cases import KERNELS, LITERT, LITERT_GROUPS, OPENVINO, OURS, REFERENCE, SMALL_WORKLOADS, Case
from bench.figures import Figure

SOURCES = Path(__file__).resolve().parent
WORKLOADS = SOURCES.parent / "build/bench/workloads"
REFERENCE_LIBRARY = Path(sys.prefix, "lib/libtensorflow.so.2")
TIME_LIMIT = 900
GENERATORS = ("encoder.py", "generate.py", "networks.py", "workload.py")


class ProcessError(Exception):
    pass


def module_command(module: str, arguments: list[str | Path]) -> list[str | Path]:
    return [sys.executable, "-s", "-P", "-m", module, *arguments]


def settings(onednn: bool) -> dict[str, str]:
    # NumPy's idle BLAS threads would spin beside the runtime's.
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "OPENBLAS_NUM_THREADS": "1"}
    return os.environ | quiet | {"TF_ENABLE_ONEDNN_OPTS": str(int(onednn))}


def run_module(module: str, arguments: list[str | Path], onednn: bool = False) -> str:
    command = module_command(module, arguments)
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT, env=settings(onednn)
        )
    except subprocess.TimeoutExpired:
        raise ProcessError(f"no answer in {TIME_LIMIT} s") from None
    if done.returncode:
        raise ProcessError("\n".join([f"exit status {done.returncode}", *done.stderr.strip().splitlines()[-10:]]))
    return done.stdout


def openvino_library() -> Path:
    """The file's name ends in OpenVINO's version."""
    folder = Path(os.environ["TFGO_BENCH_OPENVINO"], "lib")
    return next(folder.glob("libopenvino_c.so.*")).resolve()


def stamp(workload: str) -> str:
    """Changes with whatever decides a workload's contents."""
    sources = b"".join((SOURCES / name).read_bytes() for name in GENERATORS)
    return hashlib.sha256(sources + repr(KERNELS.get(workload)).encode()).hexdigest()


def is_current(workload: str) -> bool:
    file = WORKLOADS / workload / "stamp"
    return file.exists() and file.read_text() == stamp(workload)


def generate(workloads: list[str]) -> None:
    """Generates those that are missing or stale."""
    stale = [workload for workload in dict.fromkeys(workloads) if not is_current(workload)]
    # Importing TensorFlow takes longer than all the kernels do, so they share a process.
    batches = [
        [workload for workload in stale if workload in KERNELS],
        *([workload] for workload in stale if workload not in KERNELS),
    ]
    for batch in filter(None, batches):
        print(f"generating {', '.join(batch)}", file=sys.stderr)
        for workload in batch:
            shutil.rmtree(WORKLOADS / workload, ignore_errors=True)
        run_module("bench.generate", [WORKLOADS / workload for workload in batch])
        for workload in batch:
            (WORKLOADS / workload / "stamp").write_text(stamp(workload))


def measure(case: Case, library: Path) -> list[tuple[str, Figure]]:
    """Runs a case once on each runtime, and on the reference both with oneDNN and without."""
    turns = [(OURS, f"--library={library}", False)]
    turns += [(REFERENCE, f"--library={REFERENCE_LIBRARY}", onednn) for onednn in (False, True)]
    if case.group in LITERT_GROUPS:
        cores = len(os.sched_getaffinity(0))
        thread_counts = {1, cores} if case.workload in SMALL_WORKLOADS else {cores}
        turns += [(LITERT, f"--litert-threads={threads}", False) for threads in thread_counts]
    if case.workload not in KERNELS:
        turns.append((OPENVINO, f"--openvino={openvino_library()}", False))
    figures = []
    for runtime, option, onednn in turns:
        try:
            output = run_module("bench.measure", [case.group, WORKLOADS / case.workload, option], onednn)
        except ProcessError as error:
            if runtime != OPENVINO:
                raise ProcessError(f"{runtime}: {error}") from None
            # It cannot read every SavedModel.
            print(f"warning: {case.name} has no figure for {runtime}: {error}", file=sys.stderr)
            continue
        figures += [(runtime, Figure(**fields)) for fields in json.loads(output.splitlines()[-1])]
    return figures
