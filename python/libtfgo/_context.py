"""Where and how eager ops run: contexts, devices, executors and cancellation."""

import contextlib
import functools
import math
import threading
import weakref
from collections.abc import Iterator, Mapping

from . import _interrupt, _scope, _wire, errors
from ._cluster import Cluster, free_address, server_def
from ._library import Owned, ThreadState, c, c_integer, c_string, call, check, new, this_thread


class Context:
    """Holds devices and variables. Ops inside `with context:` use it, and others use a default one.

    `cpus` is the number of virtual devices. `threads` limits the cores that one op uses.
    """

    def __init__(self, *, cpus: int = 1, threads: int | None = None) -> None:
        self._config = _wire.config(cpus, threads)
        options = new("TFE_ContextOptions")
        call(c.TFE_ContextOptionsSetConfig, options.address, self._config, len(self._config))
        self._context = Owned(call(c.TFE_NewContext, options.address), c.TFE_DeleteContext)
        self._connected, self._own_address = False, ""

    @property
    def devices(self) -> list[str]:
        """The full names of the devices, those of other tasks included."""
        found = Owned(call(c.TFE_ContextListDevices, self._context.address), c.TF_DeleteDeviceList)
        return [
            call(c.TF_DeviceListName, found.address, i).decode() for i in range(c.TF_DeviceListCount(found.address))
        ]

    def connect(
        self, cluster: Cluster, job: str = "client", task: int = 0, *, timeout: float = 60, keep_alive: int = 600
    ) -> None:
        """Joins a cluster as one of its tasks, and waits up to `timeout` seconds for the others.

        If `cluster` lacks the job, the context takes a free port of localhost. A later call adds, removes and replaces
        workers. They drop the context's tensors once it has been silent for `keep_alive` seconds.
        """
        if isinstance(cluster, Mapping) and job not in cluster:
            self._own_address = self._own_address if self._connected and self._own_address else free_address()
            cluster = {**cluster, job: {task: self._own_address}}
        if not timeout > 0:
            raise errors.InvalidArgumentError(f"timeout must be above 0, and is {timeout}")
        definition = server_def(cluster, job, task, self._config)
        arguments = (
            c_integer(keep_alive, "keep_alive"),
            definition,
            len(definition),
            math.ceil(min(timeout, 1e9) * 1000),
        )

        def join() -> None:
            thread = this_thread()
            if self._connected:
                c.TFE_ContextUpdateServerDefWithTimeout(self._context.address, *arguments, thread.status)
            else:
                c.TFE_ContextSetServerDefWithTimeout(self._context.address, *arguments, thread.status, False)
            check(thread.status)
            self._connected = True
            _in_clusters.add(self)

        _interrupt.in_background(join)

    def is_alive(self, task: str) -> bool:
        """Asks whether a task, such as "/job:worker/replica:0/task:0", answers."""
        return _interrupt.in_background(
            lambda: call(c.TFE_ContextCheckAlive, self._context.address, c_string(task, "task"))
        )

    def enable_collectives(self, cluster: Cluster, job: str = "worker", task: int = 0) -> None:
        """Serves as one task of a cluster. Ops stay local, and collective ops can have members in the other tasks."""
        definition = server_def(cluster, job, task, self._config)
        call(c.TFE_EnableCollectiveOps, self._context.address, definition, len(definition))

    def __enter__(self) -> "Context":
        _scope.enter(context=self)
        return self

    def __exit__(self, *_: object) -> None:
        _scope.leave()


_in_clusters = weakref.WeakSet[Context]()
_default: Context | None = None
_making_default = threading.RLock()


def default_context() -> Context:
    global _default
    if _default is None:
        with _making_default:
            _default = _default or Context()
    return _default


@functools.cache
def _synchronous_executor() -> Owned:
    return new("TFE_Executor", False, False, 0)


def choose_executor(thread: ThreadState, scope: _scope.Scope, context: Context) -> None:
    """Tells the library, which keeps the choice by thread and not by scope."""
    executor = scope.executor or _synchronous_executor()
    thread.scope_key = None
    c.TFE_ContextSetExecutorForThread(context._context.address, executor.address)
    thread.scope_key = scope.key


@contextlib.contextmanager
def device(name: str) -> Iterator[None]:
    """Runs the ops inside the block on a device, such as "/cpu:1" or "/job:worker/task:0"."""
    _scope.enter(device=c_string(name, "a device's name"))
    try:
        yield
    finally:
        _scope.leave()


class Executor:
    """A queue of ops. Inside `with executor:` an op returns at once, and reading its result waits for it.

    Leaving the block does not wait. After an op has failed, the executor refuses others until `wait` is called.
    """

    def __init__(self) -> None:
        self._executor = new("TFE_Executor", True, True, 0)

    def wait(self) -> None:
        """Waits for the queued ops. It raises their first error, and lets the executor take ops again."""
        drain = functools.partial(call, c.TFE_ExecutorWaitForAllPendingNodes, self._executor.address)
        try:
            _interrupt.wait(_scope.current().manager, drain, bool(_in_clusters))
        except (errors.Error, KeyboardInterrupt):
            c.TFE_ExecutorClearError(self._executor.address)
            raise

    def __enter__(self) -> "Executor":
        _scope.enter(executor=self._executor)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _scope.leave()
        if kind is KeyboardInterrupt:
            _interrupt.watcher_of(this_thread()).cancel()


class Cancellation:
    """Stops the ops, models and XLA programs that are called inside `with cancellation:`, on any thread."""

    def __init__(self) -> None:
        self._manager = new("TFE_CancellationManager")

    def cancel(self) -> None:
        """Makes those calls raise CancelledError, now and from now on."""
        c.TFE_CancellationManagerStartCancel(self._manager.address)

    @property
    def cancelled(self) -> bool:
        return c.TFE_CancellationManagerIsCancelled(self._manager.address)

    def __enter__(self) -> "Cancellation":
        _scope.enter(manager=self._manager)
        return self

    def __exit__(self, *_: object) -> None:
        _scope.leave()
