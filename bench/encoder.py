"""Hugging Face's BERT in the size of MiniLM, with seeded random weights, and texts of varied lengths."""

import os
from typing import Any

import numpy as np
import tensorflow as tf

from bench.workload import Arrays

VOCABULARY = 8192
INPUTS = ("input_ids", "attention_mask")
REQUESTS = 40
LENGTHS = range(4, 257)


def text(random: np.random.Generator, length: int) -> Arrays:
    ids = random.integers(1, VOCABULARY, (1, length), np.int32)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids)}


def texts(random: np.random.Generator) -> list[Arrays]:
    """No two have the same length."""
    return [text(random, length) for length in random.permutation(LENGTHS)[:REQUESTS]]


class Encoder:
    def __init__(self, random: np.random.Generator) -> None:
        # Importing Transformers switches the process to Keras 2, so only the process that makes this model does.
        os.environ["HF_HUB_OFFLINE"] = "1"
        import tf_keras
        import transformers

        tf_keras.utils.set_random_seed(int(random.integers(2**31)))
        config = transformers.BertConfig(
            vocab_size=VOCABULARY, hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
        )
        self.bert = transformers.TFBertModel(config)
        self.bert(**{name: tf.constant(x) for name, x in text(random, LENGTHS[0]).items()})
        for weight in self.bert.weights:
            if weight.shape.rank == 1:  # Biases and norms start as zeros and ones, which an optimiser could drop.
                weight.assign_add(random.normal(0, 0.1, weight.shape).astype(np.float32))

    def export(self, filepath: str, **_options: Any) -> None:
        """Writes a SavedModel for any batch and length."""

        def serve(input_ids: Any, attention_mask: Any) -> dict[str, Any]:
            return {"sequence": self.bert(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state}

        root = tf.Module()
        root.weights = list(self.bert.weights)
        specs = [tf.TensorSpec([None, None], tf.int32, name) for name in INPUTS]
        tf.saved_model.save(root, filepath, tf.function(serve, specs).get_concrete_function())
