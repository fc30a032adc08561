"""Modules with the ops that today's JAX does not export for a CPU, with NumPy's answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jax._src.interpreters import mlir
from jaxlib.mlir.dialects import stablehlo

from .cases import add_module, floats

MATRIX, VECTOR, SCALAR = "tensor<3x3xf32>", "tensor<3xf32>", "tensor<f32>"


def in_version(module: bytes, version: str) -> bytes:
    parsed = stablehlo.deserialize_portable_artifact(mlir.make_ir_context(), module)
    return stablehlo.serialize_portable_artifact(parsed, version)


def case(name: str, main: str, inputs: Sequence[Any], outputs: Sequence[Any], says: str = "") -> None:
    """In the text, $M, $V and $S stand for a matrix, a vector and a scalar."""
    text = "func.func @main" + main.replace("$M", MATRIX).replace("$V", VECTOR).replace("$S", SCALAR)
    module = stablehlo.serialize_portable_artifact_str(text, stablehlo.get_current_version())
    add_module(name, module, inputs, outputs, says)


def add_all() -> None:
    a, v = floats(3, 3), floats(3)
    positive = a @ a.T + np.eye(3, dtype=np.float32)
    factor = np.linalg.cholesky(positive)
    factored = """(%a: $M) -> ($M, $M, $M) {
        %lower = stablehlo.cholesky %a, lower = true : $M
        %upper = stablehlo.cholesky %a, lower = false : $M
        %x = "stablehlo.triangular_solve"(%lower, %a) {left_side = true, lower = true, unit_diagonal = false,
            transpose_a = #stablehlo<transpose TRANSPOSE>} : ($M, $M) -> $M
        return %lower, %upper, %x : $M, $M, $M }"""
    case("cholesky", factored, [positive], [factor, factor.T, np.linalg.solve(factor.T, positive)])
    older = """(%a: $M) -> ($M, tensor<i32>) {
        %one = stablehlo.constant dense<1> : tensor<i32>
        %n = stablehlo.constant dense<3> : tensor<i32>
        %both = stablehlo.custom_call @lapack_spotrf(%one, %one, %n, %a)
            : (tensor<i32>, tensor<i32>, tensor<i32>, $M) -> tuple<$M, tensor<i32>>
        %factor = stablehlo.get_tuple_element %both[0] : (tuple<$M, tensor<i32>>) -> $M
        %info = stablehlo.get_tuple_element %both[1] : (tuple<$M, tensor<i32>>) -> tensor<i32>
        return %factor, %info : $M, tensor<i32> }"""
    case("older LAPACK", older, [np.tril(positive)], [factor, np.int32(0)])
    tokens = """(%token: !stablehlo.token, %v: $V) -> (!stablehlo.token, $V) {
        %after = stablehlo.after_all %token : !stablehlo.token
        %twice = stablehlo.add %v, %v : $V
        return %after, %twice : !stablehlo.token, $V }"""
    case("tokens", tokens, [v], [2 * v])
    seldom = """(%a: $M, %v: $V, %test: tensor<i1>) -> ($V, $M, $V, $M) {
        %product = stablehlo.dot %a, %v : ($M, $V) -> $V
        %rows = stablehlo.broadcast %v, sizes = [3] : ($V) -> $M
        %chosen = "stablehlo.if"(%test) ({ stablehlo.return %product : $V }, {
            %squares = "stablehlo.map"(%v) ({ ^bb0(%x: $S):
                %square = stablehlo.multiply %x, %x : $S
                stablehlo.return %square : $S }) {dimensions = array<i64: 0>} : ($V) -> $V
            stablehlo.return %squares : $V }) : (tensor<i1>) -> $V
        %normed = "stablehlo.batch_norm_inference"(%a, %v, %v, %v, %chosen)
            {epsilon = 0.5 : f32, feature_index = 1 : i64} : ($M, $V, $V, $V, $V) -> $M
        return %product, %rows, %chosen, %normed : $V, $M, $V, $M }"""
    normed = (a - v) / np.sqrt(v * v + np.float32(0.5)) * v + v
    case("seldom used", seldom, [a, v, np.False_], [a @ v, np.tile(v, (3, 1)), v * v, normed])
    unknown = """(%v: $V) -> $V {
        %called = stablehlo.custom_call @my_kernel(%v) : ($V) -> $V
        %narrow = stablehlo.convert %called : ($V) -> tensor<3xi4>
        %wide = stablehlo.convert %narrow : (tensor<3xi4>) -> $V
        %token = stablehlo.after_all : !stablehlo.token
        %sent = "stablehlo.outfeed"(%wide, %token) : ($V, !stablehlo.token) -> !stablehlo.token
        return %wide : $V }"""
    case("unknown custom call", unknown, [v], [v], 'the custom call "my_kernel" is not implemented')
