"""Makes a case, which is a graph of one op, for each kernel of the library and each class of dtype."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import kernel_def_pb2
from tensorflow.python.framework import op_def_registry

from bench.sweep import arrays, images, numeric, text
from bench.sweep.values import LARGE, Recipes, Table, Values, Variable
from bench.sweep.worker import Job
from bench.workload import Array

# One dtype stands for each class that has loops of its own.
CLASSES = [tf.float32, tf.float64, tf.float16, tf.int32, tf.int64, tf.uint8, tf.complex64]
# The first of these attributes that an op has is the one whose dtype varies.
VARIED = ["Tparams", "Tvalues", "Treal", "Tcomplex", "SrcT", "dtype", "T"]
FAMILIES: dict[str, Recipes] = {
    "array": arrays.ARRAY,
    "count": arrays.COUNT,
    "segment": arrays.SEGMENT,
    "sparse": arrays.SPARSE,
    "random": arrays.RANDOM,
    "image": images.IMAGE,
    "text": text.TEXT,
    "parse": text.PARSE,
    "math": numeric.MATH,
    "nn": numeric.NN,
    "linalg": numeric.LINALG,
}
# An op without a recipe gets a long vector for each input but these.
SCALARS = {"lr", "lr_power", "l1", "l2", "l2_shrinkage", "rho", "momentum", "epsilon", "alpha", "beta", "logbase"}
SCALARS |= {"beta1", "beta2", "beta1_power", "beta2_power", "sign_decay", "global_step"}
# Python has other names for these inputs.
RENAMED = {("Select", "t"): "x", ("Select", "e"): "y", ("Where", "input"): "condition"}
RENAMED |= {("Split", "split_dim"): "axis", ("SplitV", "split_dim"): "axis"}
# These take any tensor, and do no work on its elements.
IDLE = re.compile("Debug|Exit|Guarantee|Identity|Loop|Merge|NextIt|Rank|Shape|Size|Squeeze|Switch|ToBool|.*Gradient$")


class Builder:
    """Turns the inputs of a recipe into nodes. Arrays are fed, and other values are constants."""

    def __init__(self) -> None:
        self.feeds: dict[str, Array] = {}
        self.setup: list[str] = []

    def node(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            placeholder = tf.compat.v1.placeholder(tf.as_dtype(value.dtype), value.shape)
            self.feeds[placeholder.op.name] = value
            return placeholder
        if isinstance(value, Variable):
            initial = self.node(value.initial)
            handle = tf.raw_ops.VarHandleOp(dtype=initial.dtype, shape=initial.shape, shared_name=initial.op.name)
            self.setup.append(tf.raw_ops.AssignVariableOp(resource=handle, value=initial).name)
            return handle
        if isinstance(value, Table):
            keys, values = self.node(value.keys), self.node(value.values)
            handle = tf.raw_ops.MutableHashTableV2(key_dtype=keys.dtype, value_dtype=values.dtype)
            self.setup.append(tf.raw_ops.LookupTableInsertV2(table_handle=handle, keys=keys, values=values).name)
            return handle
        return [self.node(item) for item in value] if isinstance(value, list) else value


@dataclass
class Case:
    name: str
    signature: Any
    recipe: Callable[..., tuple]
    dtype: Any = None

    @property
    def has_onednn(self) -> bool:
        exists = any(op_def_registry.get(prefix + self.signature.name) for prefix in ("_Mkl", "_MklNative"))
        return exists and self.dtype == tf.float32

    def job(self, seconds: float) -> Job:
        given = self.recipe(Values(self.dtype.as_numpy_dtype)) if self.dtype else self.recipe()
        attributes = given[-1] if isinstance(given[-1], dict) else {}
        builder, make = Builder(), getattr(tf.raw_ops, self.signature.name)
        names = [RENAMED.get((self.signature.name, arg.name), arg.name) for arg in self.signature.input_arg]
        with tf.Graph().as_default() as graph:
            make(**dict(zip(names, map(builder.node, given), strict=False)), **attributes, name="timed")
        outputs = len(graph.get_operation_by_name("timed").outputs)
        return Job(graph.as_graph_def().SerializeToString(), builder.feeds, "timed", outputs, builder.setup, seconds)


def on_vectors(signature: Any) -> Callable[[Values], tuple]:
    """The recipe for elementwise ops and for optimisers."""

    def value(argument: Any, values: Values) -> Any:
        if argument.type == tf.resource:
            return Variable(values(LARGE))
        if argument.type:
            values = Values(tf.as_dtype(argument.type).as_numpy_dtype)
        if argument.number_attr:
            return [values(LARGE) for _ in range(4)]
        return values.scalar() if argument.name in SCALARS else values(LARGE)

    return lambda values: tuple(value(argument, values) for argument in signature.input_arg)


def takes_vectors(signature: Any) -> bool:
    def suits(argument: Any) -> bool:
        return not argument.is_ref and (argument.type_attr == "T" or argument.type in (tf.bool, tf.resource))

    needs_attributes = any(not a.HasField("default_value") and a.name not in ("T", "N") for a in signature.attr)
    is_optimiser = signature.name.startswith("ResourceApply")
    inputs = signature.input_arg
    return is_optimiser or (
        bool(inputs) and all(map(suits, inputs)) and not (needs_attributes or signature.is_stateful)
    )


def classes_of(kernel: Any) -> list[Any]:
    """The classes of dtype that a kernel runs on, or only float32 if its dtypes are fixed."""
    attributes = {attribute.name for attribute in op_def_registry.get(kernel.op).attr}
    varied = next((name for name in VARIED if name in attributes), None)
    for constraint in kernel.constraint:
        if constraint.name == varied:
            return [dtype for dtype in CLASSES if dtype.as_datatype_enum in constraint.allowed_values.list.type]
    return CLASSES if varied else CLASSES[:1]


def all_cases(kernel_list: bytes) -> Iterator[Case]:
    recipes: dict[str, list[tuple[str, Callable[..., tuple]]]] = {}
    for family, table in FAMILIES.items():
        for names, recipe in table.items():
            for name in names.split():
                recipes.setdefault(name.partition(":")[0], []).append((f"{family}/{name}", recipe))
    for kernel in kernel_def_pb2.KernelList.FromString(kernel_list).kernel:
        signature = op_def_registry.get(kernel.op)
        if signature is None or not hasattr(tf.raw_ops, kernel.op):
            continue
        if kernel.op not in recipes and not IDLE.match(kernel.op) and takes_vectors(signature):
            recipes[kernel.op] = [(f"math/{kernel.op}", on_vectors(signature))]
        for name, recipe in recipes.get(kernel.op, []):
            if inspect.signature(recipe).parameters:
                yield from (Case(f"{name} {dtype.name}", signature, recipe, dtype) for dtype in classes_of(kernel))
            else:
                yield Case(name, signature, recipe)
