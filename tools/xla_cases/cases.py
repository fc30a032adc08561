"""Collects runs of ops as the nodes of a GraphDef.

A node has its inputs in the attribute _inputs, and what it must give in _outputs. One that must fail has a part of the
message in _says.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

GRAPH = tf.compat.v1.GraphDef()
RANDOM = np.random.default_rng(1)


def floats(*shape: int, dtype: Any = np.float32) -> Any:
    values = RANDOM.normal(size=(2, *shape))
    return np.asarray(values[0] + 1j * values[1] if np.issubdtype(dtype, np.complexfloating) else values[0], dtype)


def ints(*values: Any) -> Any:
    return np.array(values, np.int32)


def add(name: str, node: Any, inputs: Sequence[Any], outputs: Sequence[Any], says: str = "") -> None:
    case = GRAPH.node.add(name=name, op=node.op, attr=node.attr)
    for attr, arrays in (("_inputs", inputs), ("_outputs", outputs)):
        case.attr[attr].list.tensor.extend(tf.make_tensor_proto(np.asarray(array)) for array in arrays)
    case.attr["_says"].s = says.encode()


def add_module(
    name: str,
    module: bytes,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    says: str = "",
    version: int = 9,
    platforms: Sequence[str] = ("cpu",),
) -> None:
    node = tf.compat.v1.NodeDef(op="XlaCallModule")
    node.attr["module"].s = module
    node.attr["version"].i = version
    node.attr["platforms"].list.s.extend(platform.upper().encode() for platform in platforms)
    for attr, arrays in (("Tin", inputs), ("Tout", outputs)):
        node.attr[attr].list.type.extend(tf.as_dtype(np.asarray(array).dtype).as_datatype_enum for array in arrays)
    node.attr["Sout"].list.shape.extend(tf.TensorShape([None] * np.ndim(array)).as_proto() for array in outputs)
    if version >= 10:
        node.attr["use_shardy_partitioner"].b = True
    add(name, node, inputs, outputs, says)
