"""Recipes for arithmetic. Elementwise ops and optimisers need none."""

import numpy as np

from bench.sweep.values import LARGE, MAPS, MATRIX, Recipes, Values, Variable, floats, indexes
from bench.workload import Array

SMALL_MAPS, POOLED = (2, 28, 28, 32), (2, 28, 28, 48)
VOLUME, POOLED_VOLUME = (1, 16, 16, 16, 16), (1, 8, 8, 8, 16)
FILTER, DEPTHWISE, CUBE = (3, 3, 32, 32), (3, 3, 48, 1), (3, 3, 3, 16, 16)
SAME, SAME_3D = {"strides": [1] * 4, "padding": "SAME"}, {"strides": [1] * 5, "padding": "SAME"}
POOL = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
POOL_3D = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 2, 2, 2, 1], "padding": "VALID"}
REDUCTIONS = "Sum Mean Prod Max EuclideanNorm ArgMax Cumsum Cumprod CumulativeLogsumexp"


def labelled(names: str, label: str) -> str:
    return " ".join(f"{name}:{label}" for name in names.split())


def definite(v: Values, *shape: int) -> Array:
    """Hermitian matrices that are positive definite."""
    x = v(*shape, shape[-1])
    return (x + x.conj().swapaxes(-1, -2) + shape[-1] * np.eye(shape[-1])).astype(v.dtype)


def max_pool_gradient(v: Values) -> tuple:
    maps = v(*MAPS)
    return maps, maps.reshape(2, 28, 2, 28, 2, 48).max((2, 4)), v(*POOLED), POOL


def lstm(v: Values, *steps: int) -> tuple:
    return v(*steps, 16, 128), v(16, 128), v(16, 128), v(256, 512) / 256, v(128), v(128), v(128), v(512)


MATH: Recipes = {
    "DataFormatDimMap": lambda: (indexes(4, LARGE),),
    labelled(REDUCTIONS, "rows"): lambda v: (v(*MATRIX), 1),
    labelled(REDUCTIONS, "columns"): lambda v: (v(*MATRIX), 0),
    labelled("Sum Max ArgMax", "short"): lambda v: (v(LARGE // 4, 4), 1),
    labelled("Sum Max ArgMax", "all"): lambda v: (v(LARGE), 0),
    "All Any": lambda: (floats(*MATRIX) > 0.01, 1),
    "Cast": lambda v: (v(LARGE), {"DstT": np.int32 if v.dtype == np.float32 else np.float32}),
    "ClipByValue": lambda v: (v(LARGE), v.scalar(0.3), v.scalar(50)),
    "Mul:row": lambda v: (v(LARGE // 4, 4), v(4)),
    "Mul:column": lambda v: (v(LARGE // 8, 8), v(LARGE // 8, 1)),
    "Complex": lambda: (floats(LARGE), floats(LARGE)),
    "Cross": lambda v: (v(LARGE // 4, 3), v(LARGE // 4, 3)),
    "Betainc": lambda v: (v(20000), v(20000), v(20000)),
    "Igamma Igammac IgammaGradA RandomGammaGrad": lambda v: (v(20000), v(20000)),
    "Zeta Polygamma": lambda v: (np.full(20000, 2, v.dtype), v(20000)),
    "IsotonicRegression": lambda: (floats(100, 200),),
    "FakeQuantWithMinMaxArgs": lambda: (floats(LARGE),),
    "FakeQuantWithMinMaxVarsPerChannel": lambda: (floats(*MAPS), -floats(48), floats(48)),
    "QuantizeAndDequantizeV2": lambda v: (v(LARGE), v.scalar(0), v.scalar(1)),
    "FFT IFFT": lambda v: (v(100, 512),),
    "FFT:400": lambda v: (v(100, 400),),
    "FFT2D": lambda v: (v(2, 128, 128),),
    "FFT3D": lambda v: (v(32, 32, 32),),
    "RFFT": lambda: (floats(100, 512), [512]),
    "RFFT:400": lambda: (floats(100, 400), [400]),
    "RFFT2D": lambda: (floats(2, 128, 128), [128, 128]),
    "IRFFT": lambda: (np.complex64(floats(100, 257)), [512]),
    "IRFFT2D": lambda: (np.complex64(floats(2, 128, 65)), [128, 128]),
    "AudioSpectrogram": lambda: (floats(32000, 1), {"window_size": 400, "stride": 160}),
    "Mfcc": lambda: (floats(1, 200, 257), 16000),
}

NN: Recipes = {
    "BiasAdd": lambda v: (v(*MAPS), v(48)),
    "BiasAddGrad LRN": lambda v: (v(*MAPS),),
    "LRNGrad": lambda v: (v(*SMALL_MAPS), v(*SMALL_MAPS), v(*SMALL_MAPS)),
    "Softmax LogSoftmax": lambda v: (v(*MATRIX),),
    "SoftmaxCrossEntropyWithLogits": lambda v: (v(*MATRIX), v(*MATRIX)),
    "SparseSoftmaxCrossEntropyWithLogits": lambda v: (v(*MATRIX), indexes(500, 500)),
    "FusedBatchNormV3": lambda v: (v(*MAPS), *[floats(48)] * 4),
    "FusedBatchNormGradV3": lambda v: (v(*MAPS), v(*MAPS), *[floats(48)] * 3, floats(0)),
    "Conv2D": lambda v: (v(*SMALL_MAPS), v(*FILTER), SAME),
    "Conv2DBackpropInput": lambda v: (SMALL_MAPS, v(*FILTER), v(*SMALL_MAPS), SAME),
    "Conv2DBackpropFilter": lambda v: (v(*SMALL_MAPS), FILTER, v(*SMALL_MAPS), SAME),
    "Conv3D": lambda v: (v(*VOLUME), v(*CUBE), SAME_3D),
    "Conv3DBackpropInputV2": lambda v: (VOLUME, v(*CUBE), v(*VOLUME), SAME_3D),
    "Conv3DBackpropFilterV2": lambda v: (v(*VOLUME), CUBE, v(*VOLUME), SAME_3D),
    "DepthwiseConv2dNative": lambda v: (v(*MAPS), v(*DEPTHWISE), SAME),
    "DepthwiseConv2dNativeBackpropInput": lambda v: (MAPS, v(*DEPTHWISE), v(*MAPS), SAME),
    "DepthwiseConv2dNativeBackpropFilter": lambda v: (v(*MAPS), DEPTHWISE, v(*MAPS), SAME),
    "Dilation2D": lambda v: (v(*SMALL_MAPS), v(3, 3, 32), SAME | {"rates": [1] * 4}),
    "Dilation2DBackpropInput": lambda v: (v(*SMALL_MAPS), v(3, 3, 32), v(*SMALL_MAPS), SAME | {"rates": [1] * 4}),
    "AvgPool MaxPool MaxPoolWithArgmax": lambda v: (v(*MAPS), POOL),
    "AvgPoolGrad": lambda v: (MAPS, v(*POOLED), POOL),
    "MaxPoolGrad": max_pool_gradient,
    "AvgPool3D MaxPool3D": lambda v: (v(*VOLUME), POOL_3D),
    "AvgPool3DGrad": lambda v: (VOLUME, v(*POOLED_VOLUME), POOL_3D),
    "MaxPool3DGrad": lambda v: (v(*VOLUME), v(*POOLED_VOLUME), v(*POOLED_VOLUME), POOL_3D),
    "FractionalAvgPool FractionalMaxPool": lambda v: (v(*MAPS), {"pooling_ratio": [1, 1.5, 1.5, 1], "seed": 1}),
    "LSTMBlockCell": lambda v: lstm(v),
    "BlockLSTMV2": lambda v: (np.int64(10), *lstm(v, 10)),
    "GRUBlockCell": lambda v: (v(64, 128), v(64, 128), v(256, 256) / 256, v(256, 128) / 256, v(256), v(128)),
    "CTCGreedyDecoder": lambda v: (v(200, 16, 64), [200] * 16),
    "CTCBeamSearchDecoder": lambda v: (v(50, 4, 32), [50] * 4, {"beam_width": 10, "top_paths": 1}),
    "CTCLoss": lambda v: (v(100, 8, 32), np.argwhere(np.ones((8, 20))), indexes(31, 160), [100] * 8),
    "ResourceSparseApplyAdagrad": lambda v: (
        *(Variable(v(5000, 32)) for _ in range(2)),
        v.scalar(),
        v(4000, 32),
        indexes(5000, 4000),
    ),
}

SQUARE = "Cholesky Lu MatrixDeterminant MatrixInverse Qr SelfAdjointEigV2 Svd"

LINALG: Recipes = {
    "MatMul": lambda v: (v(200, 200), v(200, 200)),
    "MatMul:vector": lambda v: (v(1, 500), v(*MATRIX)),
    "BatchMatMulV2": lambda v: (v(4000, 4, 4), v(4000, 4, 4)),
    "Einsum": lambda v: ([v(2, 64, 8, 32), v(2, 64, 8, 32)], {"equation": "bqhd,bkhd->bhqk"}),
    SQUARE: lambda v: (definite(v, 128),),
    labelled(SQUARE, "small"): lambda v: (definite(v, 1000, 4),),
    "MatrixSquareRoot MatrixLogarithm": lambda v: (definite(v, 48),),
    "Eig": lambda: (floats(64, 64), {"Tout": np.complex64}),
    "MatrixSolve MatrixTriangularSolve": lambda v: (definite(v, 200), v(200, 20)),
    "MatrixSolve:small MatrixTriangularSolve:small": lambda v: (definite(v, 1000, 4), v(1000, 4, 1)),
    "MatrixSolveLs": lambda v: (v(300, 100), v(300, 4), 0.1),
    "TridiagonalSolve": lambda v: (v(100, 3, 200) + np.array([[0], [3], [0]], v.dtype), v(100, 200, 1)),
    "TridiagonalMatMul": lambda v: (v(8, 1, 200), v(8, 1, 200), v(8, 1, 200), v(8, 200, 100)),
    "BandedTriangularSolve": lambda v: (v(8, 3, 200) + np.array([[3], [0], [0]], v.dtype), v(8, 200, 20)),
}
