"""Recipes for the ops on strings, and for those that parse them."""

import base64
import zlib

import numpy as np
import tensorflow as tf

from bench.sweep.images import photo
from bench.sweep.values import LARGE, Recipes, floats, indexes, lines, longs, splits, strings, words
from bench.workload import Array

UTF8 = {"input_encoding": "UTF-8"}
BUCKETS = {"num_buckets": 1000}
GRAMS = {"separator": " ", "ngram_widths": [2, 3], "left_pad": "<", "right_pad": ">", "pad_width": 1}


def characters() -> Array:
    return 32 + indexes(400, LARGE // 2)


def examples() -> Array:
    features = {
        "a": {"float_list": {"value": floats(32)}},
        "b": {"int64_list": {"value": longs(9999, 16)}},
        "c": {"bytes_list": {"value": words(4)}},
    }
    return strings([tf.train.Example(features={"feature": features}).SerializeToString()] * 1000)


def parsing(sparse: list, dense: list, ragged: list) -> tuple:
    """Each list holds the keys of the features that are wanted in that form."""
    dtypes, sizes = {"a": tf.float32, "b": tf.int64, "c": tf.string}, {"a": [32], "b": [16], "c": [4]}
    attributes = {
        "num_sparse": len(sparse),
        "sparse_types": [dtypes[key] for key in sparse],
        "dense_shapes": [sizes[key] for key in dense],
        "ragged_value_types": [dtypes[key] for key in ragged],
        "ragged_split_types": [tf.int64] * len(ragged),
    }
    defaults = [np.empty(0, dtypes[key].as_numpy_dtype) for key in dense]
    return examples(), [], sparse, dense, ragged, defaults, attributes


TEXT: Recipes = {
    "StringToHashBucket StringToHashBucketFast": lambda: (words(), BUCKETS),
    "StringToHashBucketFast:lines": lambda: (lines(), BUCKETS),
    "StringToHashBucketStrong": lambda: (words(), BUCKETS | {"key": [1, 2]}),
    "Fingerprint": lambda: (words(), "farmhash64"),
    "StringJoin": lambda: ([words(), words()], {"separator": "_"}),
    "Add:strings Equal:strings": lambda: (words(), words()),
    "ReduceJoin": lambda: (words().reshape(-1, 10), 1, {"separator": " "}),
    "UnsortedSegmentJoin": lambda: (words(), indexes(2000, 20000), 2000),
    "StringSplit StringSplitV2": lambda: (lines(), " "),
    "StringSplitV2:spaces StringSplit:bytes": lambda: (lines(), ""),
    "StringNGrams": lambda: (words(), splits(20000, 2000), GRAMS | {"preserve_short_sequences": False}),
    "StringLength StringLower StringUpper StringStrip EncodeBase64": lambda: (lines(),),
    "StringLength:words StringLower:words StringStrip:words": lambda: (words(),),
    "StringLength:utf8": lambda: (lines(), {"unit": "UTF8_CHAR"}),
    "StringLower:utf8 StringUpper:utf8": lambda: (lines(), {"encoding": "utf-8"}),
    "Substr": lambda: (words(), 1, 3),
    "Substr:utf8": lambda: (lines(), 20, 50, {"unit": "UTF8_CHAR"}),
    "EncodeBase64:long": lambda: (strings([photo().tobytes()]),),
    "DecodeBase64": lambda: (strings([base64.urlsafe_b64encode(photo().tobytes())]),),
    "DecodeBase64:lines": lambda: (strings(map(base64.urlsafe_b64encode, lines())),),
    "RegexReplace": lambda: (lines(), "[!-/:-@]", ""),
    "RegexReplace:spaces": lambda: (lines(), r"\s+", " "),
    "RegexReplace:groups": lambda: (lines(), r"(\d)(\d+),", r"\2\1"),
    "RegexReplace:absent": lambda: (lines(), r"<[^>]+>|https?://\S+", " "),
    "RegexReplace:words": lambda: (lines("Word"), r"\b(Word1\d*|the|and)\b", ""),
    "RegexFullMatch": lambda: (words(), r"[A-Z]\w+[05]"),
    "RegexFullMatch:lines": lambda: (lines(), r".*12\d,.*"),
    "UnicodeDecode UnicodeDecodeWithOffsets": lambda: (lines(), UTF8),
    "UnicodeTranscode": lambda: (lines(), UTF8 | {"output_encoding": "UTF-16-BE"}),
    "UnicodeEncode": lambda: (characters(), splits(LARGE // 2, 2000), {"output_encoding": "UTF-8"}),
    "UnicodeScript": lambda: (characters(),),
    "AsString": lambda v: (v(20000),),
    "StringToNumber": lambda: (strings(f"{x:.5f}" for x in floats(20000)),),
    "StringToNumber:int32": lambda: (strings(map(str, indexes(99999, 20000))), {"out_type": tf.int32}),
}

PARSE: Recipes = {
    "DecodeCSV": lambda: (strings(",".join(f"{x:.4f}" for x in row) for row in floats(2000, 10)), [[0.0]] * 10),
    "DecodeCSV:strings": lambda: (lines(), [[""]] * 13),
    "ParseExampleV2": lambda: parsing([], ["a", "b", "c"], []),
    "ParseExampleV2:sparse": lambda: parsing(["a", "b", "c"], [], []),
    "ParseExampleV2:ragged": lambda: parsing([], [], ["a", "b", "c"]),
    "DecodeRaw": lambda: (strings(row.tobytes() for row in photo()), {"out_type": tf.float32}),
    "DecodeRaw:swapped": lambda: (strings([photo().tobytes()]), {"out_type": tf.int16, "little_endian": False}),
    "DecodePaddedRaw": lambda: (lines(), 128, {"out_type": tf.uint8}),
    "DecodeCompressed": lambda: (strings([zlib.compress(b"".join(lines()))]), {"compression_type": "ZLIB"}),
    "SerializeTensor": lambda v: (v(LARGE),),
    "ParseTensor": lambda: (np.array(tf.io.serialize_tensor(floats(LARGE)).numpy(), object), {"out_type": tf.float32}),
    "EncodeWav": lambda: (floats(LARGE, 1), 16000),
    "DecodeWav": lambda: (np.array(tf.audio.encode_wav(floats(LARGE, 1), 16000).numpy(), object),),
}
