import numpy as np
import pytest
from numpy.testing import assert_array_equal

import libtfgo
from libtfgo import ops, tensor

SQUARE = np.array([[1, 2], [3, 4]], np.float32)


@pytest.mark.parametrize(
    ("name", "inputs", "named", "want", "dtype"),
    [
        ("AddV2", (1, 2), {}, 3, "int32"),
        ("AddV2", (1, 2.5), {}, 3.5, "float32"),
        ("AddV2", (1, np.float64(2)), {}, 3, "float64"),
        ("AddV2", (np.int8(1), np.int32(200)), {}, 201, "int32"),
        ("AddV2", (1, 2), {"T": np.uint8}, 3, "uint8"),
        ("Add", ("a", b"b"), {}, b"ab", "string"),
        ("Sub", (), {"y": 1, "x": 3}, 2, "int32"),
        ("Sqrt", (4,), {}, 2, "float32"),
        ("MatMul", (SQUARE, [[1, 0]]), {"transpose_b": True}, [[1], [3]], "float32"),
        ("Sum", (SQUARE, []), {"keep_dims": None}, SQUARE, "float32"),
        ("ConcatV2", ([[1], np.array([2.0])], 0), {}, [1, 2], "float64"),
        ("Cast", ([1.5],), {"DstT": "int64"}, [1], "int64"),
        ("LeakyRelu", (-1.0,), {"alpha": 0.5}, -0.5, "float32"),
        ("Squeeze", ([[1]],), {"squeeze_dims": np.array([0])}, [1], "int32"),
        ("EnsureShape", (SQUARE,), {"shape": (None, 2)}, SQUARE, "float32"),
        ("Const", (), {"value": SQUARE, "dtype": np.float32}, SQUARE, "float32"),
        ("StringJoin", (["a", "b"],), {"separator": "é"}, "aéb".encode(), "string"),
    ],
)
def test_attributes_and_dtypes_are_inferred(name, inputs, named, want, dtype):
    result = getattr(ops, name)(*inputs, **named)
    assert result.dtype == dtype
    assert_array_equal(result.numpy(), want)


def test_a_tensor_decides_the_dtype():
    assert ops.Mul(np.float64(2), tensor(1, "float16")).dtype == np.float16


def test_results_take_the_form_of_the_outputs():
    assert ops.NoOp() is None
    assert [each.numpy().tolist() for each in ops.Split(0, [1, 2], num_split=2)] == [[1], [2]]
    assert [each.dtype for each in ops.IdentityN([1, "a"])] == ["int32", "string"]
    top = ops.TopKV2([1.0, 3.0], 1)
    assert (top.values[0], top.indices[0]) == (3, 1)


@pytest.mark.parametrize(
    ("name", "inputs", "named", "kind", "words"),
    [
        ("MatMull", (), {}, AttributeError, "no op named 'MatMull'; try MatMul"),
        ("matmul", (), {}, AttributeError, "no op named 'matmul'"),
        ("MatMul", (SQUARE,), {}, TypeError, r"'b' is missing for MatMul\(a, b, \*, transpose_a: bool = \.\.\."),
        ("Neg", (1, 2), {}, TypeError, r"too many for Neg\(x\) -> y"),
        ("Neg", (1,), {"x": 1}, TypeError, "'x' is given twice"),
        ("Neg", (1,), {"axis": 1}, TypeError, "'axis' is not an argument"),
        ("AddN", (SQUARE,), {}, TypeError, "'inputs' must be a list"),
        (
            "AddV2",
            (np.int32(1), 1.5),
            {},
            ValueError,
            "AddV2: input 'y' must be int32, which cannot hold its value 1.5",
        ),
        ("AddV2", (1, "a"), {}, ValueError, "must be numbers"),
        (
            "MatMul",
            (SQUARE, SQUARE),
            {"transpose_a": "no"},
            ValueError,
            "'transpose_a' must be of type bool, and is 'no'",
        ),
        ("Squeeze", (SQUARE,), {"squeeze_dims": [1.5]}, ValueError, r"must be of type list\(int\)"),
        ("Split", (0, [1]), {"num_split": 2**40}, ValueError, "Split"),
        ("Split", (0, [1]), {"num_split": -1}, ValueError, "Split"),
        ("Cast", (1,), {}, TypeError, "attribute 'DstT' is missing"),
        ("MatMul", (SQUARE, [[1.0]]), {}, libtfgo.InvalidArgumentError, r"^MatMul.*\[2,2\].*\[1,1\]"),
        ("DatasetFromGraph", (b"",), {}, NotImplementedError, "DatasetFromGraph"),
    ],
)
def test_mistakes_are_named(name, inputs, named, kind, words):
    with pytest.raises(kind, match=words):
        getattr(ops, name)(*inputs, **named)


def test_every_listed_op_can_be_looked_up():
    names = dir(ops)
    assert "Conv2D" in names and "DatasetFromGraph" not in names
    assert all(getattr(ops, name).__doc__.startswith(f"{name}(") for name in names)


def test_a_variable_does_not_keep_the_callers_array():
    variable, array = ops.VarHandleOp(dtype="float32", shape=[2, 2], shared_name="copied"), SQUARE.copy()
    ops.AssignVariableOp(variable, array)
    array[:] = 0
    assert_array_equal(ops.ReadVariableOp(variable, dtype="float32"), SQUARE)
    assert repr(variable) == "<libtfgo.Tensor of resource and shape ()>"


def test_contexts_have_their_own_devices():
    with libtfgo.Context(cpus=2) as context:
        with libtfgo.device("/cpu:1"):
            assert ops.Neg(1).device == context.devices[1]
        assert ops.Neg(1).device == context.devices[0]
    with libtfgo.device("/cpu:1"), pytest.raises(libtfgo.Error, match="CPU:1"):
        ops.Neg(1)
