import pytest

import libtfgo
from libtfgo import ops


def test_ops_run_on_workers_that_come_and_go():
    with (
        libtfgo.Server({"worker": ["localhost:0"]}) as first,
        libtfgo.Server({"worker": {1: "localhost:0"}}, task=1) as second,
    ):
        context = libtfgo.Context()
        context.connect({"worker": [first.address]})
        with context, libtfgo.device("/job:worker/task:0"):
            remote = ops.Neg([1, 2])
        context.connect({"worker": [first.address, second.address]})
        with context, libtfgo.device("/job:worker/task:1"):
            result = ops.Square(remote)
        assert (result.device, result.numpy().tolist()) == ("/job:worker/replica:0/task:1/device:CPU:0", [1, 4])
        assert result.device in context.devices and context.is_alive("/job:worker/replica:0/task:1")
        second.stop()
        second.join()
        assert not context.is_alive("/job:worker/replica:0/task:1")


def test_a_collective_op_spans_devices():
    with libtfgo.Context(cpus=2) as context:
        context.enable_collectives({"worker": ["localhost:0"]})
        sums = []
        for i in range(2):
            with libtfgo.Executor(), libtfgo.device(f"/cpu:{i}"):
                sums.append(ops.CollectiveReduceV2([i + 1.0], 2, 1, 1, [], merge_op="Add", final_op="Id"))
        assert [each[0] for each in sums] == [3, 3]


def test_a_bad_cluster_is_named():
    with pytest.raises(libtfgo.Error, match="chief"):
        libtfgo.Server({"worker": ["localhost:0"]}, "chief")
    with pytest.raises(TypeError, match="must be a dict"):
        libtfgo.Context().connect(["localhost:0"])
