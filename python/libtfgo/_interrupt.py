"""Lets Ctrl-C stop a call into the library.

Python handles a signal only when the main thread runs Python again, but it writes the signal's number to its wakeup
descriptor at once. During a call that descriptor is a pipe, and a thread that reads it cancels the work.
"""

import _thread
import contextlib
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ._library import Owned, ThreadState, c, error_in, new, this_thread

T = TypeVar("T")


class _Unwatched:
    """Serves a thread that gets no signals."""

    def __init__(self) -> None:
        self.manager = new("TFE_CancellationManager")

    def run(self, manager: Owned, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        return function(*arguments)

    def cancel(self) -> None:
        """Cancels the work that the thread has begun outside a Cancellation."""
        spent, self.manager = self.manager, new("TFE_CancellationManager")
        c.TFE_CancellationManagerStartCancel(spent.address)


class _Watcher(_Unwatched):
    """Serves the main thread."""

    def __init__(self) -> None:
        super().__init__()
        self._reader, self._writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._lock = threading.RLock()
        self._running: Owned | None = None  # The manager of the call under way.
        self._signals = b""  # Those that have come during that call.
        _thread.start_new_thread(self._watch, ())

    def _watch(self) -> None:
        poll = select.poll()
        poll.register(self._reader, select.POLLIN)
        while poll.poll()[0][1] == select.POLLIN:
            with self._lock:
                self._receive()
                # A handler of the program's own may mean to let the work finish, so it gets the first Ctrl-C.
                needed = 1 if signal.getsignal(signal.SIGINT) is signal.default_int_handler else 2
                running = self._running
                if running and self._signals.count(signal.SIGINT) >= needed:
                    self.cancel()
                    c.TFE_CancellationManagerStartCancel(running.address)
                del running

    def _receive(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._signals += os.read(self._reader, 1 << 16)

    def _settle(self, previous: int) -> None:
        """Leaves no signal for the next call, and passes them to the descriptor's owner, such as asyncio."""
        signal.set_wakeup_fd(previous)
        with self._lock:
            self._receive()
            signals, self._signals = self._signals, b""
        if signals and previous != -1:
            with contextlib.suppress(OSError):
                os.write(previous, signals)

    def run(self, manager: Owned, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        previous: list[int] = []
        try:
            self._running, self._signals = manager, b""
            # With a plain assignment, a KeyboardInterrupt could come between the call and the storing of its result.
            previous += map(signal.set_wakeup_fd, (self._writer,))
            result = function(*arguments)
            if previous[0] == -1:
                signal.set_wakeup_fd(-1)
                previous.clear()
            return result
        finally:
            self._running = None
            if previous:
                self._settle(previous[0])


def watcher_of(thread: ThreadState) -> _Unwatched:
    if thread.watcher is None:
        try:
            signal.set_wakeup_fd(signal.set_wakeup_fd(-1))
            thread.watcher = _Watcher()
        except (ValueError, RuntimeError):  # This is not the main thread, or the interpreter is exiting.
            thread.watcher = _Unwatched()
    return thread.watcher


def call_cancellable(manager: Owned | None, function: Callable[..., Any], *arguments: object) -> Any:
    """Calls a function that ends with a cancellation manager and a status."""
    thread = this_thread()
    watcher = thread.watcher or watcher_of(thread)
    manager = manager or watcher.manager
    result = watcher.run(manager, function, (*arguments, manager.address, thread.status))
    if c.TF_GetCode(thread.status):
        raise error_in(thread.status)
    return result


def wait(manager: Owned | None, work: Callable[[], T], in_cluster: bool) -> T:
    """Runs work that waits for ops which heed `manager`, or the thread's own. Those sent to a worker heed none."""
    watcher = watcher_of(this_thread())
    if not in_cluster:
        return watcher.run(manager or watcher.manager, work, ())
    try:
        return in_background(work)
    except KeyboardInterrupt:
        watcher.cancel()
        raise


def in_background(work: Callable[[], T]) -> T:
    """Waits for work that cannot be cancelled. Ctrl-C ends the wait, and the work's result is then dropped."""
    this_thread()
    if threading.current_thread() is not threading.main_thread() or sys.is_finalizing():
        return work()
    results: list[T] = []
    failures: list[BaseException] = []
    busy = threading.Lock()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            failures.append(error)
        busy.release()

    busy.acquire()
    try:
        _thread.start_new_thread(run, ())  # The locks in threading.Thread do not survive a KeyboardInterrupt.
    except RuntimeError:  # The interpreter is exiting.
        return work()
    while not busy.acquire(timeout=0.05):  # A signal that went to another thread does not end the wait.
        pass
    if failures:
        raise failures.pop()
    return results.pop()
