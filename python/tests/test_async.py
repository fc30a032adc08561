import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import libtfgo
from libtfgo import ops
from support import PATIENCE


@pytest.fixture
def queue():
    with libtfgo.Context():
        yield ops.FIFOQueueV2(component_types=["int32"])


def take(queue):
    return ops.QueueDequeueV2(queue, component_types=["int32"])[0]


def test_an_executor_returns_before_its_ops_run(queue):
    array = np.array([1, 2], np.int32)
    with libtfgo.Executor() as executor:
        total = ops.AddV2(take(queue), array)
    array[:] = 0
    ops.QueueEnqueueV2(queue, [10])
    executor.wait()
    assert total.numpy().tolist() == [11, 12]


def test_waiting_raises_and_clears_an_error():
    with libtfgo.Executor() as executor:
        failed = ops.Reshape([1, 2], [3])
        with pytest.raises(libtfgo.InvalidArgumentError, match="Reshape"):
            executor.wait()
        assert int(ops.Neg(1)) == -1
    with pytest.raises(libtfgo.InvalidArgumentError, match="Reshape"):
        failed.numpy()


@pytest.mark.parametrize("kind", ["op", "queued op", "model"])
def test_another_thread_cancels(kind, queue, model):
    cancellation = libtfgo.Cancellation()
    threading.Timer(0.05, cancellation.cancel).start()
    with cancellation, pytest.raises(libtfgo.CancelledError):
        if kind == "model":
            model.signatures["take"]()
        elif kind == "op":
            take(queue)
        else:
            with libtfgo.Executor():
                take(queue).numpy()
    assert model.signatures["negate"](1)["y"] == int(ops.Neg(1)) == -1


def test_one_cancellation_serves_many_threads(model):
    cancellation = libtfgo.Cancellation()

    def wait():
        with cancellation:
            model.signatures["take"]()

    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(wait) for _ in range(2)]
        assert not cancellation.cancelled
        cancellation.cancel()
        assert cancellation.cancelled
        assert all(isinstance(each.exception(PATIENCE), libtfgo.CancelledError) for each in waiting)
