"""The ops that stand for one instruction each, with the answers of TensorFlow's XLA."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.compiler.tf2xla.python import xla
from tensorflow.compiler.xla import xla_data_pb2

from .cases import GRAPH, add, floats, ints


def case(name: str, function: Callable[..., Any], *arguments: Any) -> None:
    """The function adds one such op, whose other inputs are constants."""
    compiled = tf.function(function, jit_compile=True, autograph=False)
    graph = compiled.get_concrete_function(*arguments).graph
    given = {placeholder.name: argument for placeholder, argument in zip(graph.inputs, arguments, strict=True)}
    op = next(op for op in graph.get_operations() if op.type.startswith(("Xla", "Approx")))
    inputs = [given[x.name] if x.name in given else tf.get_static_value(x) for x in op.inputs]
    add(name, op.node_def, inputs, tf.nest.flatten(compiled(*arguments)))
    known = {function.signature.name for function in GRAPH.library.function}
    GRAPH.library.function.extend(f for f in graph.as_graph_def().library.function if f.signature.name not in known)


def on_scalars(function: Callable[..., Any], *dtypes: Any) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*(tf.TensorSpec([], dtype) for dtype in dtypes))


def products() -> None:
    dot = xla_data_pb2.DotDimensionNumbers(
        lhs_contracting_dimensions=[1],
        rhs_contracting_dimensions=[2],
        lhs_batch_dimensions=[0],
        rhs_batch_dimensions=[1],
    )
    a, b = floats(2, 4, 3), floats(5, 2, 4)
    case("dot", lambda a, b: xla.dot_general(a, b, dot), a, b)
    small = (50 * a).astype(np.int8), (50 * b).astype(np.int8)
    case("wider dot", lambda a, b: xla.dot_general(a, b, dot, preferred_element_type=tf.int32, use_v2=True), *small)
    conv = xla_data_pb2.ConvolutionDimensionNumbers(
        input_feature_dimension=1,
        input_spatial_dimensions=[2, 3],
        kernel_input_feature_dimension=1,
        kernel_spatial_dimensions=[2, 3],
        output_feature_dimension=3,
        output_spatial_dimensions=[1, 2],
    )
    image, window = floats(2, 4, 5, 6), ([2, 1], [[1, 0], [2, 1]], [1, 2], [2, 1], conv)
    case("grouped", lambda x, w: xla.conv(x, w, *window, feature_group_count=2), image, floats(6, 2, 2, 3))
    case("batches", lambda x, w: xla.conv(x, w, *window, batch_group_count=2, use_v2=True), image, floats(6, 4, 2, 3))


def movements() -> None:
    x, rows = floats(4, 5), ints([3], [1], [3])
    gather = xla_data_pb2.GatherDimensionNumbers(
        offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0], index_vector_dim=1
    )
    scatter = xla_data_pb2.ScatterDimensionNumbers(
        update_window_dims=[1], inserted_window_dims=[0], scatter_dims_to_operand_dims=[0], index_vector_dim=1
    )
    times = on_scalars(lambda a, b: a * b, tf.float32, tf.float32)
    case("gather", lambda x, at: xla.gather(x, at, gather, ints(1, 3)), x, rows)
    case("scatter", lambda x, at, new: xla.scatter(x, at, new, times, scatter), x, rows, floats(3, 5))
    case("pad", lambda x: xla.pad(x, 0.5, [1, -1], [0, 2], [1, 0]), x)
    case("slice", lambda x, at: xla.dynamic_slice(x, at, [2, 3]), x, ints(1, 9))
    case("update", xla.dynamic_update_slice, x, floats(2, 2), ints(-1, 2))
    case("sharding", lambda x: gen_xla_ops.xla_sharding(x, unspecified_dims=[0]), x)
    case("barrier", xla.optimization_barrier, x, rows)
    case("precision", lambda x: xla.reduce_precision(x, 4, 2), x)
    for algorithm in (tf.random.Algorithm.PHILOX, tf.random.Algorithm.THREEFRY):
        state = np.array([7, 9], np.uint64)
        case(algorithm.name, lambda state, kind=algorithm: xla.rng_bit_generator(kind, state, [2, 3], tf.uint32), state)


def reductions() -> None:
    def first_greatest(a: Any, i: Any, b: Any, j: Any) -> Any:
        wins = (a > b) | tf.math.is_nan(a)
        return tf.where(wins, a, b), tf.where(wins | tf.equal(a, b) & (i < j), i, j)

    def by_size(a: Any, b: Any, *_: Any) -> Any:
        size = [tf.bitwise.bitwise_and(tf.bitcast(tf.reshape(x, []), tf.int32), 0x7FFFFFFF) for x in (a, b)]
        return tf.stop_gradient(tf.cast(size[0], tf.int64)) < tf.cast(size[1], tf.int64)

    x, places, pair = floats(4, 6), np.arange(24, dtype=np.int32).reshape(4, 6), (tf.float32, tf.float32)
    plus, greater = on_scalars(lambda a, b: a + b, *pair), on_scalars(lambda a, b: a >= b, *pair)
    argmax, smaller = (
        on_scalars(first_greatest, *[tf.float32, tf.int32] * 2),
        on_scalars(by_size, *pair, tf.int32, tf.int32),
    )
    both = on_scalars(lambda a, b, c, d: (a + c, tf.maximum(b, d)), *pair, *pair)
    case("sum", lambda x: xla.reduce(x, 0.0, [1], plus), x)
    case("two", lambda x, y: gen_xla_ops.xla_variadic_reduce([x, y], [0.0, -9.0], [0], both), x, -x)
    case("argmax", lambda x, at: xla.variadic_reduce([x, at], [-np.inf, 0], [1], argmax), x, places)
    window = {"window_strides": [1, 2], "base_dilations": [2, 1], "padding": [[0, 1], [1, 0]]}
    case("window", lambda x: xla.reduce_window(x, 0.0, plus, [2, 3], **window), x)
    pooling = ([2, 2], [2, 2], [[0, 0], [1, 1]])
    case("unpool", lambda x, source: xla.select_and_scatter(x, *pooling, source, 0.0, greater, plus), x, floats(2, 4))
    case("sort", xla.sort, x)
    case("keys", xla.key_value_sort, x, places)
    case("by size", lambda x, at: xla.variadic_sort([x, at], 0, smaller, True), x, places)
    case("greatest", lambda x: tf.math.approx_max_k(x, 2), x)
    case("least of columns", lambda x: tf.math.approx_min_k(x, 3, 0), x)
    case("candidates", lambda x: tf.math.approx_max_k(x, 4, aggregate_to_topk=False), floats(1, 600))


def add_all() -> None:
    for family in (products, movements, reductions):
        family()
