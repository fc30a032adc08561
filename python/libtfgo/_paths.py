"""Reads the paths that users give, by the library's rule."""

import os
import re
from pathlib import Path

from . import errors

_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9.]*)://[^/]*(.*)", re.DOTALL)


def local(path: str | os.PathLike[str]) -> Path:
    """Returns the absolute form of a path, which may start with ~ or file://."""
    text = os.fsdecode(path)
    if not text or "\0" in text:
        raise errors.InvalidArgumentError(f"{text!r} is not a path")
    url = _URL.fullmatch(text)
    if url is None:
        return Path(os.path.expanduser(text)).absolute()
    system, rest = url.groups()
    if system != "file":
        raise errors.UnimplementedError(f"the file system of {text!r} is not supported: only local files are")
    if not rest:
        raise errors.NotFoundError(f"{text!r} names no file: write file:// and then an absolute path")
    return Path(rest)
