"""Signals, forks, exits and TensorFlow, each in a process of its own."""

import importlib.util
import subprocess
import sys

import pytest

from support import BAG, DEMO, PATIENCE, ROOT, run_script

PRESS = """
    import asyncio, os, signal, sys, threading, time
    from queue import SimpleQueue
    import libtfgo
    from libtfgo import ops

    signal.signal(signal.SIGINT, signal.default_int_handler)
    model, queue = libtfgo.load(sys.argv[1]), ops.FIFOQueueV2(component_types=["int32"])

    def press_when_asked():
        while True:
            time.sleep(delays.get())
            os.kill(os.getpid(), signal.SIGINT)

    # Starting a thread for each would not do: Python's own locks do not survive a KeyboardInterrupt.
    delays = SimpleQueue()
    threading.Thread(target=press_when_asked, daemon=True).start()
"""


def test_ctrl_c_stops_what_would_never_end(tmp_path, folder):
    script = """
    def take():
        return ops.QueueDequeueV2(queue, component_types=["int32"])[0]

    def multiply():
        square = ops.Fill([4096, 4096], 1.0)
        while True:
            ops.MatMul(square, square)

    def take_later(finish):
        with libtfgo.Executor() as executor:
            value = take()
        finish(executor, value)

    def take_with_cancellation():
        with libtfgo.Cancellation():
            take()

    def on_a_worker(finish):
        with libtfgo.Server({"worker": ["localhost:0"]}) as worker, libtfgo.Context() as context:
            context.connect({"worker": [worker.address]})
            with libtfgo.device("/job:worker/task:0"), libtfgo.Executor() as executor:
                queue = ops.FIFOQueueV2(component_types=["int32"])
                finish(executor, ops.QueueDequeueV2(queue, component_types=["int32"])[0])

    for work in (
        lambda: on_a_worker(lambda executor, _: executor.wait()), lambda: on_a_worker(lambda _, value: value.numpy()),
        model.signatures["take"], take, multiply, take_with_cancellation,
        lambda: take_later(lambda executor, _: executor.wait()), lambda: take_later(lambda _, value: value.numpy()),
    ):
        try:
            delays.put(0.1)
            work()
        except KeyboardInterrupt:
            print(model.signatures["negate"](1)["y"] + int(ops.Neg(1)), signal.set_wakeup_fd(-1))
    """
    assert run_script(tmp_path, PRESS + script, folder) == "-2.0 -1\n" * 8


def test_no_ctrl_c_is_lost_among_short_calls(tmp_path, folder):
    script = """
    ops.Neg([1.0]), model([[1, 2]])
    for i in range(40):
        try:
            delays.put(0.0001 * i)
            while True:
                ops.Neg([1.0]).numpy(), model([[1, 2]])
        except KeyboardInterrupt:
            assert signal.set_wakeup_fd(-1) == -1
    print(i)
    """
    assert run_script(tmp_path, PRESS + script, folder) == "39\n"


def test_the_programs_own_handlers_keep_working(tmp_path, folder):
    script = """
    def take_after(number):
        def signal_then_put():
            os.kill(os.getpid(), number)
            time.sleep(0.1)
            model.signatures["put"](1)

        threading.Timer(0.1, signal_then_put).start()
        return model.signatures["take"]()["value"]

    seen = []
    signal.signal(signal.SIGINT, lambda *_: seen.append("handled"))
    print(take_after(signal.SIGINT), *seen)

    async def main():
        arrived = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, arrived.set)
        print(take_after(signal.SIGUSR1), await arrived.wait())

    asyncio.run(main())

    def keep_pressing():
        while not stopped.wait(0.05):
            os.kill(os.getpid(), signal.SIGINT)

    stopped = threading.Event()
    threading.Thread(target=keep_pressing).start()
    try:
        model.signatures["take"]()
    except libtfgo.CancelledError:
        stopped.set()
        print("cancelled")
    """
    assert run_script(tmp_path, PRESS + script, folder) == "1.0 handled\n1.0 True\ncancelled\n"


def test_multiprocessing_works_or_says_why_not(tmp_path, folder):
    script = """
    import multiprocessing, os, sys, warnings
    import libtfgo
    from libtfgo import ops

    def load_and_run(x):
        return libtfgo.load(sys.argv[1])(x)

    def attempt(method, function, x):
        with multiprocessing.get_context(method).Pool(1) as pool:
            try:
                print(pool.apply(function, (x,))["y"])
            except libtfgo.Error as error:
                print(type(error).__name__, 'get_context("spawn")' in str(error))

    if __name__ == "__main__":
        warnings.simplefilter("ignore", DeprecationWarning)
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"  # A refused child would say why on stderr too.
        attempt("fork", load_and_run, [[1, 2]])
        model = libtfgo.load(sys.argv[1])
        attempt("spawn", model, libtfgo.tensor([[3, 4]]))
        attempt("forkserver", model, [[1.0]])
        attempt("fork", model, libtfgo.tensor([[1, 2]]))
        attempt("fork", ops.Neg, 1)
        attempt("fork", load_and_run, [[1, 2]])
    """
    lines = ["[[2. 4.]]", "[[6. 8.]]", "InvalidArgumentError False", *["FailedPreconditionError True"] * 3]
    assert run_script(tmp_path, script, folder).splitlines() == lines


def test_the_interpreter_exits_quietly_with_work_under_way(tmp_path, folder):
    script = """
    import atexit, sys, threading
    import numpy as np
    import libtfgo
    from libtfgo import ops

    model, shared = libtfgo.load(sys.argv[1]), libtfgo.tensor(np.ones(10))
    kept = [libtfgo.Server({"worker": ["localhost:0"]}), libtfgo.metrics.Server(0), shared.numpy(), shared.__dlpack__()]
    kept += [libtfgo.xla.Service().put([1]), libtfgo.metrics.Counter("exits"), kept]
    threading.Thread(target=model.signatures["take"], daemon=True).start()
    queue = ops.FIFOQueueV2(component_types=["float64"])
    with libtfgo.Executor():
        blocked = ops.AddV2(ops.QueueDequeueV2(queue, component_types=["float64"])[0], shared)
    atexit.register(lambda: print(libtfgo.load(sys.argv[1])([[1, 2]])["y"]))
    """
    assert run_script(tmp_path, script, folder) == "[[2. 4.]]\n"


@pytest.mark.skipif(not importlib.util.find_spec("tensorflow"), reason="TensorFlow is not installed")
@pytest.mark.parametrize("first", ["import tensorflow", "libtfgo.ops.Neg(1)"])
def test_tensorflow_shares_the_process(first):
    script = f"""
import sys; sys.path.insert(0, {str(ROOT / "python")!r})
import libtfgo
{first}
import tensorflow as tf
image = open({str(BAG)!r}, "rb").read()
theirs = tf.saved_model.load({str(DEMO)!r}).signatures["serving_default"](file=tf.constant(image))
assert abs(libtfgo.load({str(DEMO)!r})(tf.constant(image))["probability"] - theirs["probability"].numpy()) < 1e-5
negated = libtfgo.ops.Neg(libtfgo.from_dlpack(tf.experimental.dlpack.to_dlpack(tf.constant([1.5], tf.bfloat16))))
print(float(tf.experimental.dlpack.from_dlpack(negated.__dlpack__())[0] * 2))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=3 * PATIENCE)
    assert (done.returncode, done.stdout) == (0, "-3.0\n"), done.stderr
