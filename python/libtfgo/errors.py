"""One exception class for each of TensorFlow's status codes."""

from typing import ClassVar


class Error(Exception):
    """The base of the classes below. `code` is the number of the TF_Code."""

    code: ClassVar[int]


class CancelledError(Error):
    """The work was cancelled, or its model was closed."""

    code = 1


class UnknownError(Error):
    """No other code fits."""

    code = 2


class InvalidArgumentError(Error, ValueError):
    """A value has the wrong shape, dtype or contents."""

    code = 3


class DeadlineExceededError(Error, TimeoutError):
    """The time ran out."""

    code = 4


class NotFoundError(Error):
    """A file, tensor, op or other named thing does not exist."""

    code = 5


class AlreadyExistsError(Error):
    """The name is taken."""

    code = 6


class PermissionDeniedError(Error):
    """The process may not do that."""

    code = 7


class ResourceExhaustedError(Error):
    """Memory ran out, or a size is beyond a limit."""

    code = 8


class FailedPreconditionError(Error):
    """The call is right, but not in the present state."""

    code = 9


class AbortedError(Error):
    """Another event, such as a worker's restart, ended the work."""

    code = 10


class OutOfRangeError(Error):
    """A read went past the end."""

    code = 11


class UnimplementedError(Error, NotImplementedError):
    """libtfgo lacks an op or a feature."""

    code = 12


class InternalError(Error):
    """Something that should hold does not."""

    code = 13


class UnavailableError(Error):
    """A peer, a port or the profiler cannot be had at present."""

    code = 14


class DataLossError(Error):
    """Stored data is damaged."""

    code = 15


class UnauthenticatedError(Error):
    """The credentials are missing or wrong."""

    code = 16
