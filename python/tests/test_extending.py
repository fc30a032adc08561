"""Custom ops and checkpoints. A library stays loaded, so the tests that need it absent have a process of their own."""

import json
import subprocess

import numpy as np
import pytest

import libtfgo
from libtfgo import ops
from support import DEMO, PATIENCE, ROOT, run_script

LIBRARY, GRAPH = ROOT / "build/moving_average.so", ROOT / "examples/custom_op/smooth.pbtxt"


def test_a_model_and_an_op_work_once_their_library_is_loaded(tmp_path):
    script = """
        import sys, libtfgo
        try:
            libtfgo.load(sys.argv[2])
        except libtfgo.NotFoundError as error:
            print("MovingAverage" in str(error), hasattr(libtfgo.ops, "MovingAverage"))
        print(libtfgo.load_ops(sys.argv[1]), "MovingAverage" in dir(libtfgo.ops))
        print(libtfgo.load(sys.argv[2])([3, 6, 9, 12])["means"].tolist())
        print(libtfgo.ops.MovingAverage([3, 6, 9], window=1).numpy().tolist())
    """
    assert run_script(tmp_path, script, LIBRARY, GRAPH).splitlines() == [
        "True False",
        "['MovingAverage'] True",
        "[3.0, 4.5, 6.0, 9.0]",
        "[3.0, 6.0, 9.0]",
    ]


def test_a_library_that_cannot_be_loaded_says_why(tmp_path):
    with pytest.raises(libtfgo.UnimplementedError, match="TensorFlow's C"):
        libtfgo.load_ops(ROOT / "build/unusual/cpp.so")
    with pytest.raises(libtfgo.NotFoundError, match=r"absent\.so"):
        libtfgo.load_ops(tmp_path / "absent.so")


def average_on_worker(*flags):
    command = [ROOT / "build/tfgo", "worker", "--listen", "localhost:0", "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as worker:
        try:
            with libtfgo.Context() as context:
                context.connect({"worker": [json.loads(worker.stdout.readline())["address"]]})
                with libtfgo.device("/job:worker/task:0"):
                    return ops.MovingAverage([2, 4, 8]).numpy().tolist()
        finally:
            worker.terminate()
            worker.wait(PATIENCE)


def test_a_worker_in_another_process_needs_the_library_too():
    libtfgo.load_ops(LIBRARY)
    assert average_on_worker("--load-ops", LIBRARY) == [2, 3, 6]
    with pytest.raises(libtfgo.NotFoundError, match="MovingAverage"):
        average_on_worker()


def test_a_checkpoint_is_a_mapping_of_arrays(tmp_path):
    large = np.arange(30_000, dtype=np.float32).reshape(3, -1)
    values = {"große": large, "step": np.int64(7), "words": [b"tea", b"x" * 100]}
    ops.SaveV2(str(tmp_path / "ckpt"), list(values), [""] * 3, list(values.values()))
    checkpoint = libtfgo.Checkpoint(tmp_path / "ckpt.index")
    assert repr(checkpoint.specs) == "{'große': float32[3, 10000], 'step': int64[], 'words': string[2]}"
    checkpoint["große"][:] = 0
    for name, array in checkpoint.items():
        assert np.array_equal(array, np.asarray(values[name], array.dtype))
    assert (len(checkpoint), "step" in checkpoint, checkpoint.get("other"), 1 in checkpoint) == (3, True, None, False)
    (tmp_path / "ckpt.data-00000-of-00001").write_bytes(bytes(200_000))
    with pytest.raises(libtfgo.DataLossError, match="step"):
        checkpoint["step"]


def test_a_checkpoint_is_found_in_a_saved_model(tmp_path):
    assert libtfgo.Checkpoint(DEMO).specs["_CHECKPOINTABLE_OBJECT_GRAPH"].dtype == "string"
    with pytest.raises(libtfgo.NotFoundError, match="neither variables nor"):
        libtfgo.Checkpoint(tmp_path)
