"""Writes one workload for each folder named, with TensorFlow's Python package: python -m bench.generate FOLDER..."""

import sys
import tempfile
import zlib
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from bench.cases import KERNELS, Kernel
from bench.networks import NETWORKS, Network, Random, normal
from bench.workload import Arrays, Manifest, Request, add_request, write_manifest

KERNEL_TOLERANCE = 1e-4
MODEL_TOLERANCE = 1e-3


def write_kernel(folder: Path, kernel: Kernel, random: Random) -> Manifest:
    inputs = {
        name: normal(random, *x) if isinstance(x, tuple) else np.array(x, np.int32) for name, x in kernel.inputs.items()
    }
    answer = getattr(tf.raw_ops, kernel.op)(**inputs, **kernel.attributes).numpy()
    manifest = Manifest(KERNEL_TOLERANCE)
    add_request(folder, manifest, Request(inputs, {"result": answer}))
    return manifest


def convert(saved_model: Path) -> bytes:
    return tf.lite.TFLiteConverter.from_saved_model(str(saved_model), ["serving_default"]).convert()


def convert_for_shapes(model: keras.Model, inputs: Arrays) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        model.export(
            scratch, verbose=False, input_signature=[tf.TensorSpec(x.shape, x.dtype, n) for n, x in inputs.items()]
        )
        return convert(Path(scratch))


def write_network(folder: Path, network: Network) -> Manifest:
    saved_model = folder / "saved_model"
    network.model.export(str(saved_model), verbose=False)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(saved_model)).signature_def["serving_default"]
        manifest = Manifest(
            MODEL_TOLERANCE,
            inputs={name: tensor.name for name, tensor in signature.inputs.items()},
            outputs={name: tensor.name for name, tensor in signature.outputs.items()},
        )
        requests = [
            Request(inputs, session.run(manifest.outputs, {manifest.inputs[name]: x for name, x in inputs.items()}))
            for inputs in network.requests
        ]
    for index, request in enumerate(requests):
        converted = folder / (f"model_{index}.tflite" if network.has_loop else "model.tflite")
        if not converted.exists():
            converted.write_bytes(
                convert_for_shapes(network.model, request.inputs) if network.has_loop else convert(saved_model)
            )
        manifest.litert_files.append(converted.name)
        add_request(folder, manifest, request)
    return manifest


def write(folder: Path) -> None:
    seed = zlib.crc32(folder.name.encode())
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    if folder.name in KERNELS:
        write_manifest(folder, write_kernel(folder, KERNELS[folder.name], random))
        return
    keras.backend.clear_session()
    keras.utils.set_random_seed(seed)
    write_manifest(folder, write_network(folder, NETWORKS[folder.name](random)))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        write(Path(argument))
