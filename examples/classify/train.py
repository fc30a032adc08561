"""Trains the demo's model on Fashion-MNIST, and writes it and the sample images beside this script.

    python train.py [FOLDER]

It needs TensorFlow 2.19. FOLDER holds the data set's four .gz files; the default is where Debian's package
dataset-fashion-mnist puts them.
"""

import argparse
import gzip
from pathlib import Path
from typing import TypeAlias

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf

HERE = Path(__file__).resolve().parent
CLASSES = ["t-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle-boot"]
SIDE = 28
EPOCHS = 6
BATCH = 128

Bytes: TypeAlias = npt.NDArray[np.uint8]


def read_split(folder: Path, split: str) -> tuple[Bytes, Bytes]:
    """The images and labels of "train" or "t10k"."""

    def read(name: str, header_size: int) -> Bytes:
        return np.frombuffer(
            gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header_size
        )

    return read("images-idx3", 16).reshape(-1, SIDE, SIDE, 1), read("labels-idx1", 8)


def train(images: Bytes, labels: Bytes) -> keras.Model:
    layers = keras.layers
    network = keras.Sequential([keras.Input((SIDE, SIDE, 1)), layers.Rescaling(1 / 255)])
    for channels in (16, 32, 64):
        network.add(layers.Conv2D(channels, 3, padding="same", use_bias=False))
        network.add(layers.BatchNormalization(momentum=0.9))
        network.add(layers.ReLU())
        network.add(layers.MaxPooling2D())
    network.add(layers.Flatten())
    network.add(layers.Dense(64, activation="relu"))
    network.add(layers.Dense(len(CLASSES), activation="softmax"))
    rate = keras.optimizers.schedules.CosineDecay(3e-3, EPOCHS * len(images) // BATCH)
    network.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    network.fit(images, labels, batch_size=BATCH, epochs=EPOCHS, verbose=2)
    return network


def export(network: keras.Model, folder: Path) -> None:
    """Saves a model that takes the bytes of an image file, so that its caller needs no image library."""

    def classify(file: tf.Tensor) -> dict[str, tf.Tensor]:
        colours = tf.io.decode_image(file, channels=3, expand_animations=False)
        grey = tf.reduce_mean(tf.image.resize(colours[tf.newaxis], (SIDE, SIDE), "area"), axis=-1, keepdims=True)
        probabilities = network(grey, training=False)[0]
        return {"label": tf.gather(CLASSES, tf.argmax(probabilities)), "probability": tf.reduce_max(probabilities)}

    module = tf.Module()
    module.weights = [weight.value for weight in network.weights]
    signature = tf.function(classify).get_concrete_function(tf.TensorSpec((), tf.string, "file"))
    tf.saved_model.save(module, str(folder), signatures=signature)


def write_samples(images: Bytes, labels: Bytes, folder: Path) -> None:
    """Writes the first image of each class, named after its label."""
    folder.mkdir(exist_ok=True)
    for label, name in enumerate(CLASSES):
        (folder / f"{name}.png").write_bytes(tf.io.encode_png(images[labels == label][0]).numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    folder = parser.parse_args().folder
    keras.utils.set_random_seed(1)
    network = train(*read_split(folder, "train"))
    images, labels = read_split(folder, "t10k")
    _, accuracy = network.evaluate(images, labels, batch_size=BATCH, verbose=0)
    print(f"accuracy on the {len(images)} test images: {accuracy:.2%}")
    export(network, HERE / "model")
    write_samples(images, labels, HERE / "samples")


if __name__ == "__main__":
    main()
