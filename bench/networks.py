"""The models, with seeded random weights, and the inputs that each is timed on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from bench.encoder import Encoder, texts
from bench.workload import Array, Arrays

Random: TypeAlias = np.random.Generator

SERVER_REQUESTS = 1000
SERVER_SIDES = range(48, 113)


@dataclass
class Network:
    model: keras.Model | Encoder
    requests: list[Arrays]
    # LiteRT converts a loop only when its shapes are known.
    has_loop: bool = False


def normal(random: Random, *shape: int) -> Array:
    return np.asarray(random.standard_normal(shape), np.float32)


def images(random: Random, count: int, height: int, width: int) -> Array:
    """Noise at several scales, in [-1, 1]. Pooling would average white noise away, and every answer would be alike."""
    octaves = (
        tf.image.resize(normal(random, count, cells, cells, 3), (height, width)).numpy() for cells in (2, 7, 28, height)
    )
    return np.tanh(0.45 * sum(octaves))


def randomise(model: keras.Model, random: Random) -> keras.Model:
    """Replaces the zeros and ones of a new model, which an optimiser could drop and a wrong kernel could ignore."""
    for weight in model.weights:
        if weight.name == "bias":
            weight.assign(weight + 0.1 * normal(random, *weight.shape))
        elif weight.name == "gamma":
            weight.assign(random.uniform(0.6, 1.4, weight.shape))
        elif weight.name == "beta":  # A positive mean keeps a deep network from amplifying rounding errors.
            weight.assign(random.normal(0.6, 0.4, weight.shape))
        elif weight.name == "embeddings":
            weight.assign(normal(random, *weight.shape))
    return model


def fit_batch_norms(model: keras.Model, sample: Array) -> None:
    """Takes the statistics from the sample, so that activations neither vanish nor grow with depth."""
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
        elif isinstance(layer, layers.Dropout):
            layer.rate = 0.0
    model(sample, training=True)


def mlp(random: Random) -> Network:
    x = features = keras.Input((64,), name="features")
    for width in (256, 256, 128):
        x = layers.Dense(width, "relu")(x)
    model = randomise(keras.Model(features, layers.Dense(10)(x)), random)
    return Network(model, [{"features": normal(random, batch, 64)} for batch in (1, 256)])


def lstm(random: Random) -> Network:
    series = keras.Input((100, 64), name="series")
    x = layers.LSTM(128)(layers.LSTM(128, return_sequences=True)(series))
    model = randomise(keras.Model(series, layers.Dense(10)(x)), random)
    return Network(model, [{"series": normal(random, batch, 100, 64)} for batch in (1, 32)], has_loop=True)


def classifier(random: Random, application: Callable[..., keras.Model], takes_pixels: bool = False) -> Network:
    def batch_of(count: int) -> Array:
        batch = images(random, count, 224, 224)
        return (batch + 1) * 127.5 if takes_pixels else batch

    image = keras.Input((224, 224, 3), name="image")
    model = randomise(application(weights=None, input_tensor=image, classifier_activation=None), random)
    fit_batch_norms(model, batch_of(8))
    return Network(model, [{"image": batch_of(batch)} for batch in (1, 8)])


class Positions(layers.Layer):
    def build(self, shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape=shape[1:], name="embeddings")

    def call(self, x: Any) -> Any:
        return x + self.table


def bert_small(random: Random) -> Network:
    length, width, heads, vocabulary = 128, 256, 4, 8192

    def norm(x: Any) -> Any:
        return layers.LayerNormalization(epsilon=1e-12)(x)

    def padded(count: int) -> Arrays:
        used = np.arange(length) < random.integers(length // 4, length + 1, (count, 1))
        return {
            "ids": (random.integers(1, vocabulary, used.shape) * used).astype(np.int32),
            "mask": used.astype(np.int32),
        }

    inputs = {name: keras.Input((length,), dtype="int32", name=name) for name in ("ids", "mask")}
    visible = keras.ops.cast(inputs["mask"][:, None, :], "bool")
    x = norm(Positions()(layers.Embedding(vocabulary, width)(inputs["ids"])))
    for _ in range(4):
        initializer = keras.initializers.RandomNormal(stddev=width**-0.5)
        attention = layers.MultiHeadAttention(heads, width // heads, kernel_initializer=initializer)
        x = norm(x + attention(x, x, attention_mask=visible))
        x = norm(x + layers.Dense(width)(layers.Dense(4 * width, "gelu")(x)))
    model = keras.Model(inputs, {"sequence": x, "pooled": layers.Dense(width, "tanh")(x[:, 0])})
    return Network(randomise(model, random), [padded(batch) for batch in (1, 8)])


def any_size(random: Random) -> Network:
    """A small classifier for images of any size, and requests of which no two have the same."""
    x = image = keras.Input((None, None, 3), name="image")
    for channels, stride in ((16, 2), (32, 2), (32, 1), (64, 2), (64, 1), (128, 2)):
        x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(channels, 3, stride, "same", use_bias=False)(x)))
    model = randomise(keras.Model(image, layers.Dense(10)(layers.GlobalAveragePooling2D()(x))), random)
    fit_batch_norms(model, images(random, 8, 80, 80))
    sizes = random.permutation([(height, width) for height in SERVER_SIDES for width in SERVER_SIDES])[:SERVER_REQUESTS]
    return Network(model, [{"image": images(random, 1, height, width)} for height, width in sizes])


NETWORKS: dict[str, Callable[[Random], Network]] = {
    "mlp": mlp,
    "lstm": lstm,
    "mobilenet_v2": lambda random: classifier(random, keras.applications.MobileNetV2),
    "efficientnet_b0": lambda random: classifier(random, keras.applications.EfficientNetB0, takes_pixels=True),
    "bert_small": bert_small,
    "resnet50": lambda random: classifier(random, keras.applications.ResNet50),
    "any_size": any_size,
    "minilm": lambda random: Network(Encoder(random), texts(random)),
}
