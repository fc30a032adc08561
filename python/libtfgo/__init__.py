"""Runs TensorFlow models and ops on the CPU, without TensorFlow.

    model = libtfgo.load("path/to/saved_model")
    print(model.signatures)
    outputs = model(x=[[1.0, 2.0]])

Importing starts no thread, so a process may fork until its first call.
"""

from . import errors, metrics, ops, xla
from ._checkpoint import Checkpoint
from ._cluster import Server
from ._context import Cancellation, Context, Executor, device
from ._custom import load_ops
from ._library import VERSION as __version__
from ._model import Model, load
from ._profile import profile
from ._signature import Signature, TensorSpec
from ._tensor import Tensor, from_dlpack, tensor
from .errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
    UnknownError,
)

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "Cancellation",
    "CancelledError",
    "Checkpoint",
    "Context",
    "DataLossError",
    "DeadlineExceededError",
    "Error",
    "Executor",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "Model",
    "NotFoundError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "Server",
    "Signature",
    "Tensor",
    "TensorSpec",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "UnknownError",
    "__version__",
    "device",
    "errors",
    "from_dlpack",
    "load",
    "load_ops",
    "metrics",
    "ops",
    "profile",
    "tensor",
    "xla",
]
