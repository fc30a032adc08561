"""One case for each version of each op, with arguments that follow from their names."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from .methods import Case, count

raw = tf.raw_ops
NUMBER, DATASET = tf.TensorSpec([], tf.int64), tf.data.DatasetSpec(tf.TensorSpec([], tf.int64))
NUMBERS = {"output_types": [tf.int64], "output_shapes": [None]}
TEXTS = {"output_types": [tf.string], "output_shapes": [None]}
INTEGERS = {
    "batch_size": 3, "block_length": 2, "buffer_output_elements": 2, "buffer_size": 4, "count": 2, "cycle_length": 2,
    "footer_bytes": 1, "header_bytes": 2, "max_intra_op_parallelism": 1, "num_parallel_calls": 2, "num_threads": 1,
    "prefetch_input_elements": 1, "record_bytes": 3, "seed": 3, "seed2": 4, "byte_offsets": [16], "row_shape": [],
    "select_cols": [0], "exclude_cols": [],
}  # fmt: skip
OTHERS = {
    "drop_remainder": False, "sloppy": False, "header": False, "reshuffle": True, "use_quote_delim": True,
    "compression_type": "", "field_delim": ",", "na_value": "", "filename": "", "serialized_options": "",
    "container": "", "shared_name": "", "record_defaults": [""],
}  # fmt: skip


def function(body: Any, *specs: Any) -> Any:
    return tf.function(body, autograph=False).get_concrete_function(*specs)


def call(name: str, **given: Any) -> Any:
    """Adds an op. It reads a short range, unless it is given another input."""
    arguments = {}
    for argument, parameter in inspect.signature(getattr(raw, name)).parameters.items():
        if argument in given:
            arguments[argument] = given[argument]
        elif argument in NUMBERS:
            arguments[argument] = NUMBERS[argument]
        elif parameter.default is not inspect.Parameter.empty:
            continue
        elif argument in INTEGERS:
            arguments[argument] = tf.constant(INTEGERS[argument], tf.int64)
        elif argument in ("input_dataset", "input_handle"):
            arguments[argument] = tf.data.experimental.to_variant(count(1, 6))
        elif argument.startswith("optimizations"):
            arguments[argument] = tf.constant([], tf.string)
        else:
            arguments[argument] = [] if argument.endswith("other_arguments") else OTHERS[argument]
    return getattr(raw, name)(**arguments)


def arguments_by_op() -> dict[str, dict[str, Any]]:
    """The keys list the ops that share some arguments. The word Dataset is a *."""
    variant = tf.data.experimental.to_variant
    parity, add = function(lambda x: x % 2, NUMBER), function(tf.add, NUMBER, NUMBER)
    square = function(tf.square, NUMBER)
    padding = {"padded_shapes": [tf.constant([], tf.int64)], "padding_values": [np.int64(0)]}
    return {
        "Batch* Cache* Finalize* Model* Optimize* Optimize*V2 Options* Shuffle* ShuffleAndRepeat* Random* "
        "ExperimentalRandom* ExperimentalUnique* ExperimentalIgnoreErrors* PrivateThreadPool* MaxIntraOpParallelism* "
        "ExperimentalPrivateThreadPool* ExperimentalMaxIntraOpParallelism*": {},
        "Unwrap*Variant": {"input_handle": call("WrapDatasetVariant")},
        "ExperimentalUnbatch*": {"input_dataset": variant(count(5).batch(2))},
        "List*": {"tensors": [np.int64(4), np.int64(2)], "output_shapes": [[]]},
        "Tensor*": {"components": [np.int64(4)]},
        "PaddedBatch* PaddedBatch*V2": padding,
        "Cache*V2": {"cache": call("DummyMemoryCache")},
        "Shuffle*V2": {"seed_generator": call("AnonymousSeedGenerator")[0]},
        "Shuffle*V3": {"seed_generator": call("AnonymousSeedGenerator")[0]},
        "ShuffleAndRepeat*V2 Random*V2": {"seed_generator": call("DummySeedGenerator")},
        "ParallelMap*V2 MapAndBatch* ExperimentalMapAndBatch*": {"f": square},
        "ParallelMap*": {"f": square, "num_parallel_calls": 2},
        "ExperimentalTakeWhile*": {"predicate": function(lambda x: x < 4, NUMBER)},
        "ExperimentalScan*": {
            "initial_state": [np.int64(0)],
            "f": function(lambda total, x: (total + x, total), NUMBER, NUMBER),
        },
        "ParallelInterleave* ExperimentalParallelInterleave* LegacyParallelInterleave*V2 ParallelInterleave*V2 "
        "ParallelInterleave*V3": {"f": function(lambda n: count(n * 10, n * 11), NUMBER)},
        "ExperimentalDirectedInterleave*": {
            "selector_input_dataset": variant(count(2).repeat(3)),
            "data_input_datasets": [variant(count(2)), variant(count(5, 9))],
        },
        "GroupByReducer* ExperimentalGroupByReducer*": {
            "key_func": parity,
            "init_func": square,
            "reduce_func": add,
            "finalize_func": square,
        },
        "ExperimentalGroupByWindow*": {
            "key_func": parity,
            "reduce_func": function(lambda _, window: window.batch(9), NUMBER, DATASET),
            "window_size_func": function(lambda key: key + 1, NUMBER),
        },
        "FixedLengthRecord* FixedLengthRecord*V2": {"filenames": "fixed.bin", **TEXTS},
        "TFRecord* TFRecord*V2": {"filenames": ["records"], **TEXTS},
        "CSV* ExperimentalCSV*": {"filenames": "table.csv", **TEXTS},
    }


def reading(name: str, dataset: Any, spec: dict[str, Any], maker: str = "IteratorV2") -> Case:
    iterator = tf.nest.flatten(call(maker, **spec))[0]
    options = tf.data.Options()  # TensorFlow's rewrites fail on the oldest ops.
    options.experimental_optimization.apply_default_optimizations = False
    plain = call(
        "OptionsDataset", input_dataset=dataset, serialized_options=options._to_proto().SerializeToString(), **spec
    )
    start = raw.MakeIterator(dataset=plain, iterator=iterator)
    return name, [start], call("IteratorGetNext", iterator=iterator, **spec)


def iterators() -> Iterator[Case]:
    numbers = tf.data.experimental.to_variant(count(4, 7))
    yield reading("Iterator", numbers, NUMBERS, "Iterator")
    for version in ("", "V2", "V3"):
        iterator = tf.nest.flatten(call(f"AnonymousIterator{version}"))[0]
        with tf.control_dependencies([raw.MakeIterator(dataset=numbers, iterator=iterator)]):
            first = call("IteratorGetNextSync", iterator=iterator)
        yield f"AnonymousIterator{version}", [], first
    for version in ("", "V2"):
        iterator = call("IteratorV2")
        handle = raw.IteratorToStringHandle(resource_handle=iterator)
        optional = call(
            "IteratorGetNextAsOptional", iterator=call(f"IteratorFromStringHandle{version}", string_handle=handle)
        )
        fetches = [raw.OptionalHasValue(optional=optional), raw.IteratorGetDevice(resource=iterator)]
        yield f"IteratorFromStringHandle{version}", [raw.MakeIterator(dataset=numbers, iterator=iterator)], fetches


def cases() -> Iterator[Case]:
    for names, given in arguments_by_op().items():
        for name in names.replace("*", "Dataset").split():
            yield reading(name, call(name, **given), TEXTS if "filenames" in given else NUMBERS)
    yield from iterators()
    yield reading("AnonymousMemoryCache", call("CacheDatasetV2", cache=call("AnonymousMemoryCache")[0]), NUMBERS)
    yield "ExperimentalDatasetCardinality", [], [call("ExperimentalDatasetCardinality")]
    batches = call("ExperimentalDenseToSparseBatchDataset", output_types=[tf.variant])
    sparse = tf.data.experimental.from_variant(batches, tf.SparseTensorSpec([None], tf.int64))
    yield "ExperimentalDenseToSparseBatchDataset", [], [sparse.take(1).get_single_element().values]
    texts = tf.data.experimental.to_variant(count(3).map(tf.as_string))
    for name, compression in (("DatasetToTFRecord", "GZIP"), ("ExperimentalDatasetToTFRecord", "")):
        with tf.control_dependencies([call(name, input_dataset=texts, filename=name, compression_type=compression)]):
            written = call("TFRecordDataset", filenames=tf.identity(name), compression_type=compression)
        yield reading(name, written, TEXTS)
