"""Functions that JAX exports, with JAX's answers."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.linalg as scipy
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from .cases import add_module, floats, ints
from .written import in_version

FLOAT_TYPES = (np.float32, np.complex128)


def export(function: Callable[..., Any], inputs: Sequence[Any], sizes: str = "", **options: Any) -> Any:
    """Sizes has the symbolic shape of each input, with semicolons between."""
    shapes = jax.export.symbolic_args_specs(list(inputs), sizes.split(";")) if sizes else inputs
    return jax.export.export(jax.jit(function, keep_unused=True), **options)(*shapes)


def case(
    name: str, function: Callable[..., Any], *inputs: Any, sizes: str = "", old: Sequence[str] = (), **options: Any
) -> None:
    exported, outputs = export(function, inputs, sizes, **options), jax.tree.leaves(jax.jit(function)(*inputs))
    module = exported.mlir_module_serialized
    add_module(name, module, inputs, outputs, version=10, platforms=exported.platforms)
    for version in old:
        add_module(f"{name} in {version}", in_version(module, version), inputs, outputs, version=7)


def arithmetic() -> None:
    def mixed(x: Any, n: Any) -> Any:
        rounded = lax.reduce_precision(x, 5, 4), x.astype(jnp.bfloat16).astype(x.dtype), (3 * x).astype(jnp.int8)
        masked = jnp.where(np.arange(11) % 3 == 0, x, jnp.full(11, True) & (x > 0))
        return jnp.tanh(x) * jnp.exp(x), lax.erf(x), jnp.arcsinh(x), jnp.cosh(x), n << 2 ^ n // 3, masked, *rounded

    def layers(x: Any, kernel: Any, weights: Any) -> Any:
        maps = lax.conv_general_dilated(x, kernel, (2, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        pooled = lax.reduce_window(jax.nn.relu(maps), -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
        return jax.nn.softmax(pooled.mean((1, 2)) @ weights)

    def indexing(x: Any, at: Any) -> Any:
        picked = jnp.take_along_axis(x, at[:, None], 1)
        return x[at], x.at[at].add(1.5), picked, lax.dynamic_slice_in_dim(x, at[0], 2), x[::-1, 1::2].T

    def ordering(x: Any) -> Any:
        return jnp.sort(x), jnp.argsort(x, 0), x.argmax(1), lax.top_k(x, 2), lax.approx_min_k(x, 3), jnp.cumsum(x, 1)

    def control(x: Any, n: Any) -> Any:
        last, steps = lax.scan(lambda total, row: (total * x[0] + row, total.sum()), x[0], x)
        grown = lax.while_loop(lambda y: jnp.abs(y).sum() < 50, lambda y: y * 2, x)
        return last, steps, grown, lax.switch(n[0], [jnp.sin, jnp.cos, lambda y: y + x], x)

    def random(x: Any) -> Any:
        keys = jax.random.key(3), jax.random.key(3, impl="rbg")
        return [x + jax.random.uniform(key, x.shape, x.dtype) for key in keys]

    def transforms(x: Any) -> Any:
        spectrum = jnp.fft.rfft2(x)
        return spectrum, jnp.fft.irfft(spectrum), jnp.fft.fft(x), jnp.fft.ifftn(spectrum, axes=(1, 2))

    network, every = (floats(2, 6, 5, 3), floats(3, 3, 3, 8), floats(8, 6)), ("0.9.0", "0.14.0", "0.19.0", "1.5.0")
    case("mixed", mixed, floats(11), ints(-7, 2, 40), old=every[:1])
    case("layers", layers, *network, old=every)
    case("layers of any size", layers, *network, sizes="b, h, w, 3; ...; ...", old=every[2:])
    case("gradient", jax.grad(lambda *all: layers(*all)[:, 0].sum(), (0, 1)), *network)
    case("indexing", indexing, floats(4, 5), ints(1, 3, 1, 0))
    case("indexing of any size", indexing, floats(4, 5), ints(1, 3, 1, 0), sizes="b + 2, n + 2; b + 2")
    case("ordering", ordering, floats(3, 7), old=every[:1])
    case("ordering of any size", ordering, floats(3, 7), sizes="b, n + 3")
    case("control", control, floats(4, 3), ints(2), old=every[:1])
    case("control of any size", control, floats(4, 3), ints(7), sizes="t, n; 1")
    case("random of any size", random, floats(2, 6), sizes="b, 2 * n")
    case("transforms", transforms, floats(2, 5, 8), old=every[:1])
    case("transforms of any size", transforms, floats(2, 3, 6, dtype=np.float64), sizes="b, 3, 6")


def sizes() -> None:
    def arranged(x: Any) -> Any:
        rows, width = x.shape
        padded = lax.pad(x, np.float32(2), [(rows, 0, 0), (1, width, 1)])
        window = lax.reduce_window(x, np.float32(0), lax.add, (1, width // 2), (1, 1), "VALID")
        counted = jnp.arange(rows * width).reshape(-1, 2), jnp.eye(rows), x.mean()
        return padded, window, jnp.concatenate([x, x[1:]]), lax.top_k(x, width // 2), *counted

    case("computed sizes", arranged, floats(3, 4), sizes="b + 1, 2 * n")
    case("product", jnp.matmul, floats(2, 48), floats(48, 40), sizes="b, 48; 48, n")
    case("empty", lambda x: (x * 2, x.sum(0)), floats(0, 3))
    weights = floats(48, 40)
    case("built-in weights", lambda x: x @ weights, floats(3, 48), sizes="b, 48")
    even = export(lambda x: x.reshape(2, -1), [floats(4)], "2 * n").mlir_module_serialized
    add_module("even size", even, [np.arange(4, dtype=np.float32)], [np.arange(4, dtype=np.float32).reshape(2, 2)])
    add_module(
        "odd size", even, [floats(5)], [floats(2, 2)], "Division had remainder 1 when computing the value of 'n'"
    )


def algebra() -> None:
    """Results that are unique only up to signs or order are multiplied out."""

    def adjoint(a: Any) -> Any:
        return a.conj().swapaxes(-1, -2)

    def solvers(a: Any, b: Any) -> Any:
        positive = a @ adjoint(a) + jnp.eye(a.shape[-1], dtype=a.dtype)
        left = lax.linalg.triangular_solve(positive, b, left_side=True, lower=True, transpose_a=True, conjugate_a=True)
        right = lax.linalg.triangular_solve(positive, adjoint(b), unit_diagonal=True)
        factors = lax.linalg.cholesky_p.bind(positive), jnp.linalg.cholesky(-positive)
        return jnp.linalg.solve(a, b), jnp.linalg.det(a), left, right, *factors

    def oblong(a: Any) -> Any:
        u, s, v = jnp.linalg.svd(a, full_matrices=False)
        full = jnp.linalg.svd(a)[0]
        bases = jnp.linalg.qr(a), jnp.linalg.qr(a, mode="complete")[1], full @ adjoint(full)
        return lax.linalg.lu(a), s, u * s[..., None, :] @ v, jnp.linalg.svd(a, compute_uv=False), bases

    def spectra(a: Any) -> Any:
        values, vectors = jnp.linalg.eigh(a + adjoint(a))
        roots, left, right = lax.linalg.eig(a)
        residues = a @ right - right * roots[..., None, :], adjoint(left) @ a - roots[..., None] * adjoint(left)
        lengths = jnp.linalg.norm(left, axis=-2), jnp.linalg.norm(right, axis=-2), jnp.sort(jnp.abs(roots))
        triangle, basis = lax.linalg.schur(a)
        products = vectors * values[..., None, :] @ adjoint(vectors), basis @ triangle @ adjoint(basis)
        return values, residues, lengths, products, jnp.tril(triangle, -2)

    def bands(a: Any) -> Any:
        below, above = a[..., 0].at[..., 0].set(0), a[..., 2].at[..., -1].set(0)
        reduced = [lax.linalg.tridiagonal(a + adjoint(a), lower=lower) for lower in (True, False)]
        return lax.linalg.hessenberg(a), reduced, lax.linalg.tridiagonal_solve(below, a[..., 1] + 5, above, a)

    pivoting = [jax.export.DisabledSafetyCheck.custom_call(f"lapack_{letter}geqp3_ffi") for letter in "sz"]
    for dtype in FLOAT_TYPES:
        name, squares = np.dtype(dtype).name, floats(2, 4, 4, dtype=dtype)
        case(f"solvers of {name}", solvers, squares, floats(2, 4, 3, dtype=dtype), sizes="b, 4, 4; b, 4, k")
        case(f"tall {name}", oblong, floats(2, 5, 3, dtype=dtype))
        case(f"wide {name}", oblong, floats(3, 5, dtype=dtype))
        case(f"spectra of {name}", spectra, squares)
        case(f"bands of {name}", bands, squares)
        case(f"pivots of {name}", lambda a: scipy.qr(a, pivoting=True), squares[0], disabled_checks=pivoting)


def devices() -> None:
    mesh, rows = Mesh(jax.devices()[:1], "rows"), PartitionSpec("rows")

    def together(x: Any) -> Any:
        moved = lax.ppermute(x, "rows", [(0, 0)]), lax.all_to_all(x, "rows", 0, 1, tiled=True)
        return lax.psum(x, "rows") + lax.all_gather(x, "rows")[0] + lax.psum_scatter(x, "rows", tiled=True), *moved

    def sharded(x: Any) -> Any:
        x = lax.with_sharding_constraint(x * 2, NamedSharding(mesh, rows))
        return jax.shard_map(together, mesh=mesh, in_specs=rows, out_specs=rows)(x)

    for uses_shardy in (False, True):
        jax.config.update("jax_use_shardy_partitioner", uses_shardy)
        case("sharded by Shardy" if uses_shardy else "sharded", sharded, floats(4, 3))
    jax.config.update("jax_use_shardy_partitioner", False)
    scaled = lax.composite(lambda x, factor: x * factor, "example.scaled")
    case("composite", lambda x: scaled(x, factor=2.5), floats(3))
    case("platforms", jnp.linalg.inv, floats(3, 3), platforms=("tpu", "cpu"))
    module = export(jnp.sin, [floats(2)], platforms=("tpu",)).mlir_module_serialized
    add_module("other platform", module, [floats(2)], [floats(2)], 'the platforms ["TPU"]', platforms=("tpu",))


def add_all() -> None:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_use_shardy_partitioner", False)
    jax.config.update("jax_traceback_in_locations_limit", 0)  # A module would otherwise hold the paths of files.
    for family in (arithmetic, sizes, algebra, devices):
        family()
