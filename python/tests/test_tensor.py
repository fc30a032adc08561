import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import libtfgo
from libtfgo import from_dlpack, ops, tensor
from support import memory_in_use

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"


@pytest.mark.parametrize("dtype", DTYPES.split())
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3), (300, 100)])
def test_arrays_come_back_whatever_their_layout(dtype, shape):
    array = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    for given in (array, array.T.copy().T, array.astype(array.dtype.newbyteorder())):
        made = tensor(given)
        assert (made.dtype, made.shape) == (array.dtype, shape)
        assert_array_equal(np.asarray(made), array, strict=True)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1, "int32"), (2**40, "int64"), ([1, 2**31], "int64"), (1.5, "float32"), ([1, 2.5], "float32"), (True, "bool"),
        (1j, "complex128"), ([], "float32"), (np.float64(1), "float64"),
        ([np.ones(2, np.int8)], "int8"), ("é", "string"),
        ([b"a"], "string"), (np.array(["a", "bc"]), "string"), (np.array([1, 2], object), "int64"), (range(3), "int32"),
    ],
)  # fmt: skip
def test_values_have_a_natural_dtype(value, dtype):
    assert tensor(value).dtype == dtype


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1.5, "int32"), (float("nan"), "int32"), (2**31, "int32"),
        (-1, "uint8"), (np.int64(-1), "uint64"), (2**64, "uint64"),
        (2, "bool"), (1e39, "float32"), (70000, "float16"), (1 + 1j, "float32"), (10**400, "float64"), ("1", "float32"),
        ([1, "2"], "int32"), (1, "string"), (["a", 1], "string"),
        ([["a"], []], "string"), ("\ud800", "string"), (1, "resource"),
        ({1, 2}, "int32"), (np.datetime64("2020"), "int64"),
        (np.ma.array([1, 2], mask=[0, 1]), "int64"), (1, "float31"),
        (3.4e38, "bfloat16"), ([2**63, 1.5], "uint64"),
    ],
)  # fmt: skip
def test_a_conversion_that_loses_meaning_is_refused(value, dtype):
    with pytest.raises(libtfgo.InvalidArgumentError):
        tensor(value, dtype)


@pytest.mark.parametrize(
    ("value", "dtype", "want"),
    [
        ([1.0, -2.0], "int8", [1, -2]), ([0, 1], bool, [False, True]), ([2**64 - 1, 1], "uint64", [2**64 - 1, 1]),
        (2 + 0j, float, 2), (float("inf"), "float16", float("inf")), (0.1, "float32", float(np.float32(0.1))),
        ([1.00390625, 1.01171875, -3], "bfloat16", [1, 1.015625, -3]), (2, "bfloat16", 2), ([-1], "qint8", [-1]),
        (bytearray(b"a\0"), str, b"a\0"), ([2**53 + 1, 1.0], "int64", [2**53 + 1, 1]), ([], bytes, []),
    ],
)  # fmt: skip
def test_other_conversions_are_made(value, dtype, want):
    assert tensor(value, dtype).numpy().tolist() == want


class Foreign:
    """Another library's array, known only through DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_memory_is_shared_both_ways():
    array = np.arange(12.0)[1:]
    read_only = array.view()
    read_only.flags.writeable = False
    for made in (tensor(array), tensor(read_only), from_dlpack(Foreign(array)), from_dlpack(array.__dlpack__())):
        for back in (made.numpy(), np.asarray(made)):
            assert np.shares_memory(back, array)
    assert not np.shares_memory(tensor(array, copy=True), array)
    assert not np.shares_memory(np.array(tensor(array)), array)
    assert not tensor(array).numpy().flags.writeable
    assert_array_equal(from_dlpack(Foreign(array[::2])), array[::2])
    assert_array_equal(ops.Neg(Foreign(array)), -array)


needs_versioned_dlpack = pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy 2.1")


@needs_versioned_dlpack
def test_versioned_capsules_share_read_only_memory():
    array = np.frombuffer(bytes(range(48)), np.int32).reshape(3, 4)
    for source in (array, tensor(array)):
        for made in (from_dlpack(source.__dlpack__(max_version=(1, 0))), from_dlpack(Foreign(source))):
            back = np.from_dlpack(made)
            assert_array_equal(back, array)
            assert np.shares_memory(back, array)
            assert not back.flags.writeable
    half = from_dlpack(tensor([1.5], "bfloat16").__dlpack__(max_version=(1, 0)))
    assert (half.dtype, half[0]) == ("bfloat16", 1.5)


@needs_versioned_dlpack
def test_a_versioned_capsule_is_used_once_and_then_freed():
    array = np.ones(10)
    alive, capsule = weakref.ref(array), array.__dlpack__(max_version=(1, 0))
    refused = array[::2].__dlpack__(max_version=(1, 0))
    for _ in range(2):
        with pytest.raises(libtfgo.InvalidArgumentError, match="strides"):
            from_dlpack(refused)
    made = from_dlpack(capsule)
    with pytest.raises(libtfgo.InvalidArgumentError, match="not an unused DLPack capsule"):
        from_dlpack(capsule)
    del array, capsule, refused
    assert alive() is not None
    del made
    gc.collect()
    assert alive() is None


def test_a_capsule_that_cannot_be_marked_read_only_holds_a_copy():
    array = np.frombuffer(bytes(range(48)), np.int32)
    exported = from_dlpack(tensor(array).__dlpack__()).numpy()
    assert_array_equal(exported, array)
    assert not np.shares_memory(exported, array)
    with pytest.raises(BufferError, match="read-only"):
        tensor(array).__dlpack__(copy=False)


def test_what_dlpack_can_and_cannot_carry():
    capsule = tensor([1.5], "bfloat16").__dlpack__()
    back = from_dlpack(capsule)
    assert (back.dtype, back[0]) == ("bfloat16", 1.5)
    with pytest.raises(libtfgo.InvalidArgumentError, match="not an unused DLPack capsule"):
        from_dlpack(capsule)
    with pytest.raises(libtfgo.InvalidArgumentError, match="strides"):
        from_dlpack(np.arange(4)[::2].__dlpack__())
    with pytest.raises(BufferError, match="string"):
        tensor("a").__dlpack__()


def test_a_shared_array_lives_as_long_as_its_last_user():
    array = np.ones(10)
    alive, view = weakref.ref(array), tensor(array).numpy()
    del array
    assert alive() is not None
    del view
    assert alive() is None


def test_objects_in_a_cycle_free_their_memory(folder):
    gc.collect()
    before = memory_in_use()
    cycle = [ops.Fill([1 << 20], 1.0), libtfgo.load(folder), libtfgo.Context()]
    cycle[1].signatures["put"](cycle[0])
    with cycle[2]:
        ops.AssignVariableOp(ops.VarHandleOp(dtype="float32", shape=None, shared_name="v"), cycle[0])
    cycle.append(cycle)
    assert memory_in_use() >= before + (4 << 20)
    del cycle
    gc.collect()
    assert memory_in_use() < before + (1 << 20)


def test_a_tensor_acts_as_a_constant_array():
    pair = original = tensor([1, 2])
    assert (len(pair), list(pair), pair[1]) == (2, [1, 2], 2)
    assert ((pair + 1).tolist(), (pair == 2).tolist()) == ([2, 3], [False, True])
    pair += 1
    assert (pair.tolist(), np.sum(original), repr(original)) == ([2, 3], 3, "Tensor([1, 2], dtype=int32)")
    assert (float(tensor(1.5)), "ab"[tensor(1)], bool(tensor(0)), f"{tensor(0.5):.2f}") == (1.5, "b", False, "0.50")
    assert pickle.loads(pickle.dumps(tensor([1.5], "bfloat16"))).dtype == "bfloat16"
    with pytest.raises(TypeError, match=r"libtfgo\.tensor"):
        libtfgo.Tensor([1])
