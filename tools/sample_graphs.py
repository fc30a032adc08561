"""Writes the graphs that FuzzGraphDef starts from. It needs TensorFlow 2.19.

Usage: sample_graphs.py runtime/graph/testdata/samples
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

v1 = tf.compat.v1


def fed(*shape: int | None, dtype: Any = tf.float32) -> Any:
    return v1.placeholder(dtype, shape)


def weights(*shape: int) -> Any:
    count = tf.TensorShape(shape).num_elements()
    return tf.constant([i % 7 / 4 - 0.5 for i in range(count)], shape=shape)


def convolutions() -> None:
    x = tf.pad(fed(None, 6, 6, 3), [[0, 0], [0, 1], [0, 1], [0, 0]])
    x = tf.nn.conv2d(x, weights(3, 3, 3, 4), 2, "VALID")
    x = tf.nn.relu6(v1.nn.fused_batch_norm(x, weights(4), weights(4), weights(4), tf.ones(4), is_training=False)[0])
    x += tf.nn.bias_add(tf.nn.depthwise_conv2d(x, weights(3, 3, 4, 1), [1] * 4, "SAME"), weights(4))
    x = tf.nn.max_pool2d(x * tf.sigmoid(x), 2, 1, "SAME")
    tf.argmax(tf.nn.softmax(tf.reduce_mean(x, [1, 2]) @ weights(4, 3) + weights(3)), 1)


def attention() -> None:
    x = tf.gather(weights(5, 4), fed(None, 3, dtype=tf.int32))
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    x = tf.nn.batch_normalization(x, mean, variance, weights(4), weights(4), 1e-5)
    heads = tf.transpose(
        tf.reshape(tf.einsum("abc,cd->abd", x, weights(4, 4)), [tf.shape(x)[0], 3, 2, 2]), [0, 2, 1, 3]
    )
    tf.nn.gelu(tf.nn.softmax(tf.matmul(heads, heads, transpose_b=True) * 0.5) @ heads)


def sizes() -> None:
    x = fed(None, 4)
    left, right = tf.split(x, 2, 1)
    joined = tf.concat([tf.tile(left, [1, 2]), right[:, ::-1], tf.fill(tf.shape(x), 2.0)], 1)
    tf.reshape(joined, tf.stack([tf.size(joined) // 5, -1]))
    tf.one_hot(tf.range(tf.rank(x)), 3)
    tf.where(x > 0, x, tf.cast(tf.unstack(tf.shape(x))[0], tf.float32))


def loops() -> None:
    x = fed(3)

    def step(i: Any, total: Any, steps: Any) -> tuple[Any, Any, Any]:
        inner = tf.while_loop(lambda j, _: j < i, lambda j, y: (j + 1, y * 0.5 + x), (0, total))[1]
        total = tf.cond(i > 1, lambda: inner - x, lambda: tf.tanh(inner))
        return i + 1, total, steps.write(i, total)

    tf.while_loop(lambda i, *_: i < 3, step, (0, x, tf.TensorArray(tf.float32, 3)))[2].stack()
    tf.switch_case(fed(dtype=tf.int32), [lambda: x, lambda: -x, lambda: x * x])


def calls() -> None:
    variable = tf.Variable(weights(2, 2))

    @tf.function
    def dense(x: Any) -> Any:
        return tf.nn.relu(x @ variable)

    @tf.function
    def update(x: Any) -> Any:
        variable.assign_add(dense(x))
        return dense(dense(x))

    v1.global_variables_initializer()
    update(fed(2, 2))
    dense(fed(None, 2))


def references() -> None:
    variable = v1.Variable(weights(3, 2), use_resource=False)
    v1.global_variables_initializer()
    with tf.control_dependencies([v1.scatter_add(variable, [1], fed(1, 2))]):
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(variable * variable))


def resources() -> None:
    table = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)
    queue = tf.queue.FIFOQueue(2, tf.int32)
    with tf.control_dependencies([table.initializer]):
        found = table.lookup(tf.raw_ops.StringSplitV2(input=fed(None, dtype=tf.string), sep=" ").values)
    with tf.control_dependencies([queue.enqueue(found)]):
        tf.raw_ops.OptionalFromValue(components=[queue.dequeue(), tf.random.uniform([2], seed=1)])


def write(path: Path, build: Callable[[], None]) -> None:
    with tf.Graph().as_default() as graph:
        build()
    path.write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))


def main() -> None:
    folder = Path(sys.argv[1])
    for build in (convolutions, attention, sizes, loops, calls, references, resources):
        write(folder / f"{build.__name__}.pb", build)
    v1.disable_control_flow_v2()
    write(folder / "frames.pb", loops)


if __name__ == "__main__":
    main()
