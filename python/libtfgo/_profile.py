"""Records when each op runs."""

import contextlib
import os
from collections.abc import Iterator

from . import _paths, errors
from ._library import c, call, call_for_bytes, new


@contextlib.contextmanager
def profile(path: str | os.PathLike[str]) -> Iterator[None]:
    """Records the ops and model runs of every thread during the block, and saves them even if it raises.

    A path that ends in .json gets a trace for Perfetto. Any other is a log directory for TensorBoard.
    """
    location = _paths.local(path)
    is_trace = location.suffix.lower() == ".json"
    profiler = new("TFE_Profiler")
    try:
        if not c.TFE_ProfilerIsOk(profiler.address):
            raise errors.UnavailableError("another profile is being recorded, and there can be only one at a time")
        # A path that cannot be written fails now, and not after the work.
        (location.parent if is_trace else location).mkdir(parents=True, exist_ok=True)
        if is_trace:
            location.open("ab").close()
        try:
            yield
        finally:
            if is_trace:
                location.write_bytes(call_for_bytes(c.TFE_ProfilerSerializeToChromeTrace, profiler.address))
            else:
                call(c.TFE_ProfilerSaveToLogdir, profiler.address, os.fsencode(location))
    finally:
        del profiler  # A traceback would keep it recording.
