"""Writes the pipelines that the tests of tf.data run, with what TensorFlow 2.19 gives for them.

Usage: python -m tools.data_cases runtime/kernels/data/testdata/cases.pb

The result is a GraphDef. For each case it has a NoOp whose name ends in /case. A test runs its control inputs once, and
then fetches the tensors in _fetches once for each status code in _codes. _outputs holds the results of all the runs
that succeed. The NoOp named files has an attribute with the contents of each file that the cases read.
"""

import contextlib
import sys
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

from . import methods, versions

MOST_STEPS = 30


def record(name: str, setup: list[Any], fetches: list[Any]) -> None:
    """Runs a case, and adds its NoOp to the graph."""
    want = tf.compat.v1.AttrValue.ListValue()
    with tf.compat.v1.Session() as session:
        session.run(setup)
        while len(want.i) < (MOST_STEPS if setup else 1) and tf.errors.OUT_OF_RANGE not in want.i:
            try:
                for value, fetch in zip(session.run(fetches), fetches, strict=True):
                    want.tensor.append(tf.make_tensor_proto(value, fetch.dtype))
                want.i.append(tf.errors.OK)
            except tf.errors.OpError as error:
                want.i.append(error.error_code)
    with tf.control_dependencies(setup):
        case = tf.no_op(f"{name}/case")
    names = [fetch.name.encode() for fetch in fetches]
    for attr, value in (("_fetches", {"s": names}), ("_codes", {"i": want.i}), ("_outputs", {"tensor": want.tensor})):
        case._set_attr(attr, tf.compat.v1.AttrValue(list=value))
    print(name, *want.i)


def main(destination: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), tf.Graph().as_default() as graph:
        methods.write_files()
        files = tf.no_op("files")
        for path in Path().iterdir():
            files._set_attr(f"_{path}", tf.compat.v1.AttrValue(s=path.read_bytes()))
        tf.compat.v1.set_random_seed(1)
        for name, setup, fetches in (*methods.cases(), *versions.cases()):
            record(name, setup, fetches)
    destination.write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))


main(Path(sys.argv[1]))
