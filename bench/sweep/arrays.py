"""Recipes for the ops that move, count, group or draw elements."""

import numpy as np

from bench.sweep.values import (
    LARGE,
    MAPS,
    MATRIX,
    Recipes,
    Table,
    Values,
    Variable,
    floats,
    indexes,
    longs,
    splits,
    words,
)
from bench.workload import Array

ROWS = 10000
PADDING = [[0, 0], [2, 2], [2, 2], [0, 0]]
STEPPED = ([0, 0, 0, 0], list(MAPS), [1, 2, 2, 1])
SEED, KEY, COUNTER = [1, 2], np.array([1], np.uint64), np.array([2, 3], np.uint64)
SEEDED = {"seed": 1, "seed2": 2}
SPARSE_SHAPE = np.array([2000, 500])


def ids() -> Array:
    return indexes(500, ROWS)


def groups() -> Array:
    return np.sort(indexes(400, ROWS))


def coordinates(seed: int = 0) -> Array:
    places = np.sort(np.random.default_rng(seed).choice(SPARSE_SHAPE.prod(), 2 * ROWS, replace=False))
    return np.stack(np.unravel_index(places, SPARSE_SHAPE), 1)


def sparse(v: Values, seed: int = 0) -> tuple[Array, Array, Array]:
    return coordinates(seed), v(2 * ROWS), SPARSE_SHAPE


def crossed() -> tuple:
    return [coordinates()[:4000]] * 2, [words(4000)] * 2, [SPARSE_SHAPE] * 2, []


def each(prefix: str, suffixes: str) -> str:
    return " ".join(prefix + suffix for suffix in suffixes.split())


ARRAY: Recipes = {
    "BatchToSpaceND": lambda v: (v(8, 28, 28, 48), [2, 2], [[0, 0], [0, 0]]),
    "SpaceToBatchND": lambda v: (v(*MAPS), [2, 2], [[0, 0], [0, 0]]),
    "DepthToSpace SpaceToDepth": lambda v: (v(*MAPS), {"block_size": 2}),
    "BroadcastTo": lambda v: (v(500, 1), MATRIX),
    "ConcatV2": lambda v: ([v(*MAPS), v(*MAPS)], -1),
    "Pack": lambda v: ([v(LARGE), v(LARGE)], {"axis": 1}),
    "Unpack": lambda v: (v(LARGE // 4, 4), {"num": 4, "axis": 1}),
    "Split": lambda v: (3, v(*MAPS), {"num_split": 3}),
    "SplitV": lambda v: (v(*MAPS), [8, 40], 3, {"num_split": 2}),
    "Slice": lambda v: (v(*MAPS), [0, 1, 1, 8], [2, 50, 50, 32]),
    "StridedSlice": lambda v: (v(*MAPS), *STEPPED),
    "StridedSliceGrad": lambda v: (MAPS, *STEPPED, v(2, 28, 28, 48)),
    "TensorStridedSliceUpdate": lambda v: (v(*MAPS), *STEPPED, v(2, 28, 28, 48)),
    "Tile": lambda v: (v(128, 128), [4, 4]),
    "Pad": lambda v: (v(*MAPS), PADDING),
    "MirrorPad MirrorPadGrad": lambda v: (v(*MAPS), PADDING, {"mode": "REFLECT"}),
    "ReverseV2": lambda v: (v(*MATRIX), [1]),
    "ReverseSequence": lambda v: (v(64, 100, 40), indexes(100, 64), {"seq_dim": 1}),
    "Roll": lambda v: (v(*MAPS), [3, 3], [1, 2]),
    "Transpose ConjugateTranspose": lambda v: (v(*MAPS), [0, 3, 1, 2]),
    "Fill": lambda v: (np.array(MATRIX, np.int32), v.scalar(1)),
    "Range": lambda: (np.array(0, np.int32), LARGE, 1),
    "LinSpace": lambda: (np.array(0, np.float32), 1.0, LARGE),
    "OneHot": lambda v: (indexes(100, 3000), 100, v.scalar(1), v.scalar(0)),
    "Diag": lambda v: (v(500),),
    "MatrixDiagV3": lambda v: (v(64, 64), 0, -1, -1, v.scalar(0)),
    "MatrixDiagPartV3": lambda v: (v(4000, 8, 8), 0, v.scalar(0)),
    "MatrixSetDiagV3": lambda v: (v(64, 64, 64), v(64, 64), 0),
    "MatrixBandPart": lambda v: (v(4, 256, 256), -1, 0),
    "GatherV2:rows": lambda v: (v(500, 32), ids(), 0),
    "GatherV2:scalars": lambda v: (v(500), indexes(500, LARGE), 0),
    "GatherV2:strings": lambda: (words(500), ids(), 0),
    "GatherNd": lambda v: (v(*MATRIX), indexes(500, 50000, 2)),
    "ResourceGather": lambda v: (Variable(v(500, 32)), ids(), {"dtype": v.dtype}),
    "ScatterNd": lambda v: (ids()[:, None], v(ROWS, 32), [500, 32]),
    each("TensorScatter", "Add Max Update"): lambda v: (v(*MATRIX), indexes(500, 50000, 2), v(50000)),
    each("ResourceScatter", "Add Max Update"): lambda v: (Variable(v(500, 32)), ids(), v(ROWS, 32)),
    "InplaceAdd": lambda v: (v(*MATRIX), np.arange(400, dtype=np.int32), v(400, MATRIX[1])),
    "DynamicPartition": lambda v: (v(ROWS, 16), indexes(4, ROWS), {"num_partitions": 4}),
    "DynamicPartition:scalars": lambda: (floats(LARGE), indexes(2, LARGE), {"num_partitions": 2}),
    "DynamicStitch": lambda v: (list(np.int32(floats(ROWS).argsort()).reshape(2, -1)), [v(ROWS // 2, 16)] * 2),
    "Where": lambda v: (v(*MATRIX) * (floats(*MATRIX) > 0.7),),
    "Where:bool": lambda: (floats(*MATRIX) > 0.5,),
    "InvertPermutation": lambda: (np.int32(floats(LARGE).argsort()),),
    "UnravelIndex": lambda: (indexes(LARGE, 50000), [64, 64, 64]),
    "CheckNumerics": lambda v: (v(LARGE), {"message": ""}),
    "ZerosLike OnesLike DeepCopy": lambda v: (v(LARGE),),
    "LookupTableFindV2:strings": lambda: (Table(words(5000), longs(99, 5000)), words(), np.int64(-1)),
    "LookupTableFindV2": lambda: (Table(longs(9999, 5000), floats(5000)), longs(9999, 50000), -1.0),
    "LookupTableInsertV2": lambda: (Table(longs(9, 1), floats(1)), longs(1 << 30, 50000), floats(50000)),
}

COUNT: Recipes = {
    "TopKV2": lambda v: (v(8, 30000), 10),
    "TopKV2:short": lambda v: (v(4000, 32), 2),
    "TopKV2:one": lambda v: (v(*MATRIX), 1),
    "TopKV2:sort": lambda v: (v(16, 2000), 2000),
    "TopKV2:long": lambda: (floats(LARGE), 1000),
    "NthElement": lambda v: (v(16, 4000), 2000),
    "InTopKV2": lambda: (floats(*MATRIX), indexes(500, 500), 5),
    "Unique UniqueWithCounts": lambda v: (v(500)[ids()],),
    "Unique:distinct": lambda: (floats(50000),),
    "Unique:strings": lambda: (words(),),
    "ListDiff": lambda v: (v(ROWS), v(50)),
    "LowerBound UpperBound": lambda v: (np.sort(v(1, 5000)), v(1, 30000)),
    "Bucketize": lambda v: (v(LARGE // 4), {"boundaries": [*np.linspace(0, 1, 30), *range(2, 32)]}),
    "Bincount DenseBincount": lambda v: (indexes(256, LARGE), 256, v(0)),
    "Bincount:weights": lambda v: (indexes(256, LARGE), 256, v(LARGE)),
    "DenseBincount:rows": lambda v: (indexes(256, *MATRIX), 256, v(0)),
    "RaggedBincount": lambda v: (splits(LARGE, 500), indexes(256, LARGE), 256, v(0)),
    "SparseBincount": lambda v: (coordinates(), indexes(50, 2 * ROWS), SPARSE_SHAPE, 50, v(0)),
    "DenseCountSparseOutput": lambda: (indexes(256, 100, 200), floats(0), {"binary_output": False}),
    "HistogramFixedWidth": lambda v: (v(LARGE), np.array([0, 100], v.dtype), 200),
}

SEGMENT: Recipes = {
    each("Segment", "Sum Mean Max Prod"): lambda v: (v(ROWS, 32), groups()),
    "SegmentSum:scalars": lambda v: (v(LARGE), np.sort(indexes(5000, LARGE))),
    each("UnsortedSegment", "Sum Max Prod"): lambda v: (v(ROWS, 32), ids(), 500),
    "UnsortedSegmentSum:scalars": lambda v: (v(LARGE), indexes(500, LARGE), 500),
    each("SparseSegment", "Sum Mean SqrtN"): lambda v: (v(500, 64), ids(), groups()),
    each("SparseSegment", "SumGrad MeanGrad SumGradV2"): lambda v: (v(400, 64), ids(), groups(), 500),
}

SPARSE: Recipes = {
    "SparseAdd": lambda v: (*sparse(v), *sparse(v, 1), np.abs(v.scalar(0))),
    "SparseSparseMaximum": lambda v: (*sparse(v), *sparse(v, 1)),
    "SparseConcat": lambda v: (*([part] * 2 for part in sparse(v)), {"concat_dim": 1}),
    "SparseDenseCwiseMul SparseDenseCwiseAdd": lambda v: (*sparse(v), v(500)),
    "SparseFillEmptyRows": lambda v: (*sparse(v)[:2], 2 * SPARSE_SHAPE, v.scalar()),
    "SparseReduceSum SparseReduceMax SparseReduceSumSparse": lambda v: (*sparse(v), [1]),
    "SparseReorder": lambda v: (coordinates()[floats(2 * ROWS).argsort()], *sparse(v)[1:]),
    "SparseReshape": lambda: (coordinates(), SPARSE_SHAPE, [100, 100, 100]),
    "SparseSlice": lambda v: (*sparse(v), [100, 100], [1500, 300]),
    "SparseSoftmax": lambda v: sparse(v),
    "SparseSplit": lambda v: (1, *sparse(v), {"num_split": 4}),
    "SparseTensorDenseAdd": lambda v: (*sparse(v), v(2000, 500)),
    "SparseTensorDenseMatMul": lambda v: (*sparse(v), v(500, 64)),
    "SparseTensorDenseMatMul:vector": lambda v: (*sparse(v), v(500, 1)),
    "SparseToDense": lambda v: (coordinates(), SPARSE_SHAPE, v(2 * ROWS), v.scalar(0)),
    "SerializeManySparse": lambda: (coordinates(), floats(2 * ROWS), SPARSE_SHAPE),
    "SparseCrossV2": lambda: (*crossed(), "_X_"),
    "SparseCrossHashed": lambda: (*crossed(), 1000, False, [1, 2]),
    "DenseToDenseSetOperation": lambda: (indexes(99, 500, 40), indexes(98, 500, 40), {"set_operation": "intersection"}),
    "SetSize": lambda: (coordinates(), indexes(99, 2 * ROWS), SPARSE_SHAPE),
    "EditDistance": lambda: (*sparse(Values(np.int32)), *sparse(Values(np.int32), 1)),
    "RaggedGather": lambda v: ([splits(ROWS, 500)], v(ROWS), ids(), {"OUTPUT_RAGGED_RANK": 1}),
    "RaggedRange": lambda v: (v.scalar(0), indexes(50, ROWS, dtype=v.dtype), v.scalar(1)),
    "RaggedTensorToSparse": lambda v: ([splits(LARGE // 4, 5000)], v(LARGE // 4)),
    "RaggedTensorToTensor": lambda v: (
        np.array([-1, -1]),
        v(LARGE // 4),
        v.scalar(0),
        [splits(LARGE // 4, 2000)],
        {"row_partition_types": ["ROW_SPLITS"]},
    ),
    "RaggedFillEmptyRows": lambda v: (np.sort(longs(9000, ROWS)), v(ROWS), 9000, v.scalar()),
}

RANDOM: Recipes = {
    "RandomUniform RandomStandardNormal TruncatedNormal": lambda v: ([LARGE], SEEDED | {"dtype": v.dtype}),
    "RandomUniformInt": lambda: ([LARGE], 0, 1000, SEEDED),
    each("Stateless", "RandomUniformV2 RandomNormalV2 TruncatedNormalV2 RandomUniformFullIntV2"): lambda v: (
        [LARGE],
        KEY,
        COUNTER,
        1,
        {"dtype": v.dtype},
    ),
    "StatelessRandomUniformIntV2": lambda v: ([LARGE], KEY, COUNTER, 1, v.scalar(0), v.scalar(1000)),
    "StatelessParameterizedTruncatedNormal": lambda v: (
        [30000],
        np.array(SEED, np.int32),
        *map(v.scalar, (0, 1, -1, 2)),
    ),
    "StatelessRandomGammaV3": lambda v: ([30000], KEY, COUNTER, 1, v.scalar(2.5)),
    "StatelessRandomPoisson": lambda: ([30000], SEED, 20 * floats(30000), {"dtype": np.int32}),
    "StatelessRandomBinomial": lambda: ([30000], SEED, 100.0, floats(30000), {"dtype": np.int32}),
    "StatelessMultinomial": lambda v: (v(8, 30000), 1, SEED),
    "StatelessMultinomial:many": lambda: (floats(8, 100), 5000, SEED),
    "RandomShuffle": lambda v: (v(LARGE // 4), SEEDED),
    "UniformCandidateSampler LogUniformCandidateSampler": lambda: (
        longs(99999, 500, 1),
        SEEDED | {"num_true": 1, "num_sampled": 5000, "unique": True, "range_max": 99999},
    ),
}
