"""A workload on disk: requests, the reference's answers to them and, unless it is a single op, the model."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Arrays: TypeAlias = dict[str, Array]


class WrongAnswerError(Exception):
    pass


@dataclass
class Manifest:
    # The error allowed, as a share of the largest value in the answer.
    tolerance: float
    # From the signature's names to the graph's tensors.
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    # The converted model that serves each request.
    litert_files: list[str] = field(default_factory=list)
    requests: int = 0


@dataclass
class Request:
    inputs: Arrays
    answer: Arrays


class Workload:
    """Reads one request at a time, so that the others do not count as a runtime's memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.saved_model = folder / "saved_model"
        self.manifest = Manifest(**json.loads((folder / "manifest.json").read_text()))

    def request(self, index: int) -> Request:
        parts: dict[str, Arrays] = {"inputs": {}, "answer": {}}
        with np.load(self.folder / f"requests/{index}.npz") as arrays:
            for key, array in arrays.items():
                part, name = key.split(".", 1)
                parts[part][name] = array
        return Request(**parts)

    def check(self, request: Request, results: Mapping[str, Array]) -> None:
        for name, want in request.answer.items():
            got = results[name]
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                raise WrongAnswerError(f"{name} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}")
            error, allowed = np.abs(got - want).max(), self.manifest.tolerance * np.abs(want).max()
            if not error <= allowed:  # NaN fails too.
                raise WrongAnswerError(
                    f"{name} is {error:.3g} from the reference's answer, and {allowed:.3g} is allowed"
                )


def add_request(folder: Path, manifest: Manifest, request: Request) -> None:
    arrays = {f"{part}.{name}": array for part, named in vars(request).items() for name, array in named.items()}
    (folder / "requests").mkdir(exist_ok=True)
    np.savez(folder / f"requests/{manifest.requests}.npz", **arrays)
    manifest.requests += 1


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / "manifest.json").write_text(json.dumps(asdict(manifest)))
