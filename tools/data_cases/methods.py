"""Pipelines as users write them, with the methods of tf.data.Dataset."""

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

# A name, the ops to run first, and the tensors to fetch. A case with nothing to run first is fetched once.
Case = tuple[str, list[Any], list[Any]]

data, count, slices = tf.data, tf.data.Dataset.range, tf.data.Dataset.from_tensor_slices
COLUMNS = [tf.int32, [9.0], ["?"]]


def write_files() -> None:
    lines = b"one\r\n\nthree\nlast"
    Path("lines.txt").write_bytes(lines)
    Path("lines.gz").write_bytes(gzip.compress(lines, mtime=0))
    Path("empty.txt").write_bytes(b"")
    Path("fixed.bin").write_bytes(b"<<abcdefghi>")
    Path("table.csv").write_bytes(b'n,x,s\r\n1,2.5,a\r\n2,,"b,""c""\nd"\r\nx,1,e\r\n4,1\r\n5,NA,\r\n')
    for compression in ("", "GZIP", "ZLIB"):
        with tf.io.TFRecordWriter(f"records{compression}", compression) as writer:
            for size in range(4):
                writer.write(b"r" * size)


def numbers_with_errors() -> Any:
    return slices(["1", "x", "3", "4", "y", "6", "7"]).map(lambda text: tf.strings.to_number(text, tf.int64))


def ramps(stop: int) -> Any:
    return count(1, stop).map(tf.range)


def sparse_parts(sparse: Any) -> tuple[Any, Any, Any]:
    return sparse.indices, sparse.values, sparse.dense_shape


PIPELINES: dict[str, Callable[[], Any]] = {
    "slices": lambda: slices((np.arange(14.0).reshape(7, 2), list("abcdefg"))).batch(3),
    "range_down": lambda: count(9, -3, -4, output_type=tf.float32),
    "range_empty": lambda: count(5, 0).repeat().batch(2),
    "skip_take": lambda: count(20).skip(2).take(5).concatenate(count(3).skip(-1)).concatenate(count(2).take(-1)),
    "repeat_drop": lambda: count(5).repeat(3).batch(4, drop_remainder=True),
    "endless": lambda: count(2).repeat().enumerate(5),
    "parallel": lambda: count(50).map(tf.square, data.AUTOTUNE).batch(6, num_parallel_calls=2).prefetch(data.AUTOTUNE),
    "zip": lambda: data.Dataset.zip(count(9), count(20).filter(lambda x: tf.equal(x % 3, 1))),
    "interleave": lambda: count(6).interleave(lambda n: count(n * 10, n * 11), 3, 2),
    "parallel_interleave": lambda: count(6).interleave(lambda n: count(n * 10, n * 11), 3, 2, num_parallel_calls=2),
    "same_shuffle": lambda: count(8).shuffle(5, seed=3, reshuffle_each_iteration=False).repeat(2),
    "new_shuffle": lambda: count(6).shuffle(6, seed=4).repeat(3),
    "shuffled_batches": lambda: count(6).shuffle(4, seed=5).batch(2).repeat(3),
    "padded": lambda: ramps(6).map(lambda r: r[:, None] + r).padded_batch(2, [None, 6], np.int64(-1)),
    "padded_too_small": lambda: ramps(6).padded_batch(2, [3]),
    "uneven_batch": lambda: ramps(4).batch(2),
    "window": lambda: count(11).window(3, 2, 2).flat_map(lambda window: window.batch(3)),
    "window_drop": lambda: count(11).window(2, 4, drop_remainder=True).flat_map(lambda window: window.batch(3)),
    "unbatch": lambda: count(12).batch(5).unbatch().shard(3, 1).cache().repeat(2),
    "file_cache": lambda: slices((list("abc"), [1, 2, 3])).cache("cache").repeat(2),
    "rebatch": lambda: count(11).batch(4).rebatch([2, 1]),
    "scan": lambda: count(99).scan(np.int64(0), lambda total, x: (total + x, total)).take_while(lambda x: x < 30),
    "buckets": lambda: ramps(12).bucket_by_sequence_length(tf.size, [4, 8], [2, 2, 3]),
    "unique": lambda: slices(list("abacbd")).unique(),
    "ragged": lambda: ramps(5).ragged_batch(3).map(lambda rows: (rows.values, rows.row_splits)),
    "sparse": lambda: ramps(5).sparse_batch(3, [6]).map(sparse_parts),
    "choose": lambda: data.Dataset.choose_from_datasets([count(2), count(5, 9)], count(2).repeat(5), False),
    "sample": lambda: data.Dataset.sample_from_datasets([count(4), count(5, 9)], [0.3, 0.7], seed=2),
    "random": lambda: data.Dataset.random(7, rerandomize_each_iteration=True).take(3).repeat(2),
    "too_few": lambda: count(3).apply(data.experimental.assert_cardinality(4)).take(3),
    "errors_in_map": numbers_with_errors,
    "errors_ahead": lambda: numbers_with_errors().prefetch(3),
    "errors_in_zip": lambda: data.Dataset.zip(numbers_with_errors(), count(9)),
    "errors_ignored": lambda: numbers_with_errors().ignore_errors().batch(2),
    "lines": lambda: data.TextLineDataset(["lines.txt", "empty.txt", "lines.txt"]),
    "packed_lines": lambda: data.TextLineDataset("lines.gz", "GZIP"),
    "gzip_records": lambda: data.TFRecordDataset(["recordsGZIP"] * 2, "GZIP", num_parallel_reads=2),
    "zlib_records": lambda: data.TFRecordDataset("recordsZLIB", "ZLIB"),
    "not_records": lambda: data.TFRecordDataset(["table.csv", "records"]),
    "csv": lambda: data.experimental.CsvDataset("table.csv", COLUMNS, header=True, na_value="NA"),
    "csv_selected": lambda: data.experimental.CsvDataset("table.csv", [tf.string], select_cols=[0]),
    "list_files": lambda: data.Dataset.list_files("*.txt", shuffle=False).flat_map(data.TextLineDataset),
}


def cases() -> Iterator[Case]:
    for name, pipeline in PIPELINES.items():
        dataset = pipeline()
        iterator = tf.compat.v1.data.make_initializable_iterator(dataset)
        yield name, [iterator.initializer], tf.nest.flatten(iterator.get_next())
        yield f"{name}_cardinality", [], [dataset.cardinality()]
    yield "reduce", [], [count(5).reduce(np.int64(1), lambda total, x: total * 2 + x)]
    yield "single", [], [count(5).batch(9).get_single_element()]
    yield "not_single", [], [count(5).get_single_element()]
    one_shot = tf.compat.v1.data.make_one_shot_iterator(count(3))
    yield "one_shot", [tf.no_op()], [one_shot.get_next()]
    table = data.experimental.table_from_dataset(slices((["a", "b"], [7, 8])), default_value=-1)
    with tf.control_dependencies([table.initializer]):
        found = table.lookup(tf.constant(["b", "c"]))
    yield "table", [], [found]
