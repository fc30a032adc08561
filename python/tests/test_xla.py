import numpy as np
import pytest
from numpy.testing import assert_allclose

import libtfgo
from libtfgo import xla
from support import ROOT

STEP = (ROOT / "examples/replicas/step.pb").read_bytes()
INPUTS = np.random.default_rng(0).normal(size=(2, 16, 3))
TARGETS = INPUTS @ [1, 2, 3]


def test_a_program_takes_arrays_and_gives_a_tuple():
    step = xla.Service().compile(STEP)
    assert repr(step) == "<libtfgo.xla.Executable (float32[3], float32[16, 3], float32[16]) -> (float32[3], float32[])>"
    weights, loss = step([0, 0, 0], INPUTS[0], TARGETS[0])
    assert_allclose(weights, 0.04 * TARGETS[0] @ INPUTS[0], rtol=1e-4)
    assert_allclose(loss.numpy(), TARGETS[0] @ TARGETS[0], rtol=1e-4)


def test_a_stored_program_runs_on_replicas_and_takes_donations():
    service = xla.Service(devices=2)
    step = service.load(xla.Service(devices=2).compile_aot(STEP, replicas=2))
    weights = [service.put(np.zeros(3, np.float32), device) for device in range(2)]
    results = step.run_replicated(list(zip(weights, INPUTS, TARGETS, strict=True)), donate=[0])
    assert [each.device for each in results] == [0, 1]
    assert_allclose(results[1].numpy()[0], 0.04 * TARGETS.ravel() @ INPUTS.reshape(-1, 3), rtol=1e-4)
    with pytest.raises(libtfgo.Error, match="donated"):
        weights[0].numpy()


def test_buffers_free_themselves():
    service = xla.Service()
    nested = service.put((np.ones(1000), (1, 2.0)))
    assert nested[-1].numpy() == (1, 2) and service.memory_stats().live_bytes >= 8000
    del nested
    assert service.memory_stats().live_bytes == 0


def test_mistakes_are_named():
    service, cancellation = xla.Service(memory_limit=1 << 20), libtfgo.Cancellation()
    step = service.compile(STEP)
    with pytest.raises(TypeError, match=r"takes \(float32\[3\]"):
        step(1)
    with pytest.raises(ValueError, match=r"argument 0.*f32\[2\]"):
        step([0, 0], INPUTS[0], TARGETS[0])
    with pytest.raises(libtfgo.ResourceExhaustedError):
        service.put(np.ones(1 << 20))
    with pytest.raises(ValueError):
        service.load(STEP)
    cancellation.cancel()
    with cancellation, pytest.raises(libtfgo.CancelledError):
        step([0, 0, 0], INPUTS[0], TARGETS[0])
