"""Recipes for the ops on images."""

import functools

import numpy as np
import tensorflow as tf

from bench.sweep.values import MAPS, Recipes, Values, floats, indexes
from bench.workload import Array

PICTURE = (1, 300, 320, 3)
CROPS = (50, 14, 14, 48)
TURN = np.array([[0.9, 0.1, 5, -0.1, 0.9, 9, 0, 0]], np.float32)


@functools.cache
def photo(channels: int = 3) -> Array:
    """Noise at several scales, which compresses about as a photograph does."""
    noise = np.random.default_rng(0).standard_normal
    octaves = [tf.image.resize(noise((cells, cells, channels)), (480, 640)) / cells**0.4 for cells in (2, 7, 28, 400)]
    return np.array(127 * (1 + np.tanh(sum(octaves))), np.uint8)


def drawing() -> Array:
    """An image of flat colours, as masks and screenshots are."""
    return photo() & 0xC0


def file(encoded: tf.Tensor) -> Array:
    return np.array(encoded.numpy(), object)


def boxes(*shape: int) -> Array:
    corners = floats(*shape, 4)
    return np.concatenate([0.7 * corners[..., :2], 0.7 * corners[..., :2] + 0.3 * corners[..., 2:]], -1)


def scores(*shape: int) -> Array:
    return Values(np.float32)(*shape)


IMAGE: Recipes = {
    "DecodeJpeg": lambda: (file(tf.io.encode_jpeg(photo())),),
    "DecodeJpeg:small": lambda: (file(tf.io.encode_jpeg(photo()[:96, :96], quality=75)),),
    "DecodeJpeg:grey": lambda: (file(tf.io.encode_jpeg(photo(1))),),
    "DecodeJpeg:accurate": lambda: (file(tf.io.encode_jpeg(photo(), quality=75)), {"dct_method": "INTEGER_ACCURATE"}),
    "DecodeJpeg:half": lambda: (file(tf.io.encode_jpeg(photo(), quality=75)), {"ratio": 2}),
    "DecodeJpeg:progressive": lambda: (file(tf.io.encode_jpeg(photo(), quality=85, progressive=True)),),
    "DecodeAndCropJpeg": lambda: (file(tf.io.encode_jpeg(photo())), [100, 100, 224, 224]),
    "DecodePng": lambda: (file(tf.io.encode_png(photo())),),
    "DecodePng:drawing": lambda: (file(tf.io.encode_png(drawing())),),
    "DecodePng:grey": lambda: (file(tf.io.encode_png(photo(1))),),
    "DecodePng:alpha": lambda: (file(tf.io.encode_png(photo(4))), {"channels": 3}),
    "EncodeJpeg EncodePng": lambda: (photo(),),
    "EncodePng:drawing": lambda: (drawing(),),
    "AdjustContrastv2 AdjustHue AdjustSaturation": lambda v: (v(*PICTURE), 0.3),
    "RGBToHSV HSVToRGB": lambda v: (v(*PICTURE),),
    "ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor": lambda v: (v(*PICTURE), [224, 224]),
    "ResizeBilinear:maps ResizeNearestNeighbor:maps": lambda v: (v(2, 28, 28, 48), [56, 56]),
    "ResizeBilinearGrad ResizeBicubicGrad": lambda v: (floats(*MAPS), v(2, 28, 28, 48)),
    "ResizeNearestNeighborGrad": lambda v: (v(*MAPS), [28, 28]),
    "ScaleAndTranslate": lambda v: (v(*PICTURE), [150, 160], [0.5, 0.5], [0.0, 0.0]),
    "CropAndResize": lambda v: (v(*MAPS), boxes(50), indexes(2, 50), [14, 14]),
    "CropAndResize:rgb": lambda v: (v(*PICTURE), boxes(4), indexes(1, 4), [128, 128]),
    "CropAndResizeGradImage": lambda v: (floats(*CROPS), boxes(50), indexes(2, 50), MAPS, {"T": v.dtype}),
    "CropAndResizeGradBoxes": lambda v: (floats(*CROPS), v(*MAPS), boxes(50), indexes(2, 50)),
    "ImageProjectiveTransformV3": lambda v: (v(*PICTURE), TURN, [224, 224], 0.0, {"interpolation": "BILINEAR"}),
    "ImageProjectiveTransformV3:nearest": lambda v: (v(*PICTURE), TURN, [224, 224], 0.0, {"interpolation": "NEAREST"}),
    "ExtractGlimpseV2": lambda: (floats(16, 100, 100, 3), [64, 64], floats(16, 2) / 4),
    "ExtractImagePatches": lambda v: (
        v(*MAPS),
        {"ksizes": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "rates": [1] * 4, "padding": "SAME"},
    ),
    "ExtractImagePatches:rgb": lambda v: (
        v(2, 224, 224, 3),
        {"ksizes": [1, 16, 16, 1], "strides": [1, 16, 16, 1], "rates": [1] * 4, "padding": "VALID"},
    ),
    "DrawBoundingBoxesV2": lambda v: (v(*PICTURE), boxes(1, 50), floats(4, 3)),
    "NonMaxSuppressionV3": lambda: (boxes(5000), scores(5000), 100, 0.5, 0.0),
    "NonMaxSuppressionV3:many": lambda: (boxes(3000), scores(3000), 1000, 0.3, 0.0),
    "NonMaxSuppressionV5": lambda: (boxes(2000), scores(2000), 100, 0.5, 0.1, 0.5),
    "CombinedNonMaxSuppression": lambda: (boxes(1, 2000, 1), scores(1, 2000, 20), 50, 100, 0.5, 0.5),
}
