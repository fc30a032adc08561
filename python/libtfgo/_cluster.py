"""Clusters, and the server that makes a process one of their tasks."""

import socket
import threading
from collections.abc import Mapping, Sequence

from . import _wire
from ._library import Owned, c, c_integer, c_string, call

# For each job, the host:port of its tasks: as a list, or by index.
Cluster = Mapping[str, Sequence[str] | Mapping[int, str]]


def free_address() -> str:
    """A client cannot leave the choice to its server, since it tells the workers where to call back."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def server_def(cluster: Cluster, job: str, task: int, config: bytes) -> bytes:
    if not isinstance(cluster, Mapping):
        raise TypeError(f"cluster must be a dict such as {{'worker': ['localhost:2222']}}, and is {cluster!r}")
    jobs = []
    for name, given in cluster.items():
        addresses = (
            given if isinstance(given, Mapping) else dict(enumerate([given] if isinstance(given, str) else given))
        )
        tasks = [
            _wire.nested(
                2,
                _wire.integer(1, c_integer(index, "a task's index")),
                _wire.nested(2, c_string(address, "an address")),
            )
            for index, address in addresses.items()
        ]
        jobs.append(_wire.nested(1, _wire.nested(1, c_string(name, "a job's name")), *tasks))
    own_task = _wire.nested(2, c_string(job, "job")) + _wire.integer(3, c_integer(task, "task"))
    return _wire.nested(1, *jobs) + own_task + _wire.nested(4, config) + _wire.nested(5, b"grpc")


class Server:
    """Serves as one task of a cluster, until it is stopped or dropped. It runs whatever it is sent.

    It listens on the address that `cluster` gives that task. Port 0 picks a free one.
    """

    def __init__(
        self, cluster: Cluster, job: str = "worker", task: int = 0, *, cpus: int = 1, threads: int | None = None
    ) -> None:
        definition = server_def(cluster, job, task, _wire.config(cpus, threads))
        self._server = Owned(call(c.TF_NewServer, definition, len(definition)), c.TF_DeleteServer)
        self._stopped = threading.Event()
        call(c.TF_ServerStart, self._server.address)
        self.address: str = c.TF_ServerTarget(self._server.address).decode().removeprefix("grpc://")

    def stop(self) -> None:
        """Closes the port, and frees the tensors and variables of all clients."""
        call(c.TF_ServerStop, self._server.address)
        self._stopped.set()

    def join(self) -> None:
        """Waits until another thread calls `stop`, or Ctrl-C is pressed."""
        self._stopped.wait()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<libtfgo.Server at {self.address}>"
