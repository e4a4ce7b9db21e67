"""quartet-bench's whole jobs in XLA and PyTorch, on the host's clock."""

from collections.abc import Callable
from typing import Any

import jax
import torch
from cuda_workloads import Function, Times, make_noise
from timing import measure_latency

jnp = jax.numpy


def time_xla(function: Function, *inputs: Any) -> float:
    torch.cuda.synchronize()
    compiled, arrays = jax.jit(function), [jnp.from_dlpack(x) for x in inputs]
    return measure_latency(lambda: jax.block_until_ready(compiled(*arrays)))


def time_torch(function: Function, *inputs: Any) -> float:
    return measure_latency(lambda: (function(*inputs), torch.cuda.synchronize()))


def time_statistics() -> Times:
    x = make_noise(1 << 22, 64) - 1
    return {
        "XLA": time_xla(lambda v: (v.mean(0), v.var(0), v.min(0), v.max(0)), x),
        "PyTorch": time_torch(lambda v: (torch.var_mean(v, 0, correction=0), torch.aminmax(v, dim=0)), x),
    }


def time_softmax() -> Times:
    x = 20 * (make_noise(65536, 4096) - 1)
    return {
        "XLA": time_xla(lambda v: jax.nn.softmax(v, 1), x),
        "PyTorch": time_torch(lambda v: torch.softmax(v, 1), x),
    }


def time_conjugate_gradient() -> Times:
    def apply_poisson(u: Any) -> Any:
        padded, inner = jnp.pad(u, 1), slice(1, -1)
        return 6 * u - sum(
            padded[tuple(side if other == axis else inner for other in range(3))]
            for axis in range(3)
            for side in (slice(None, -2), slice(2, None))
        )

    def run_step(_: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
        x, r, p, before = state
        ap = apply_poisson(p)
        alpha = before / jnp.sum(p * ap)
        r = r - alpha * ap
        after = jnp.sum(r * r)
        return x + alpha * p, r, r + after / before * p, after

    def solve(rhs: Any) -> Any:
        return jax.lax.fori_loop(0, 50, run_step, (jnp.zeros_like(rhs), rhs, rhs, jnp.sum(rhs * rhs)))[0]

    return {"XLA": time_xla(solve, make_noise(256, 256, 256) - 1.5)}


def time_similarity() -> Times:
    def sum_slices(v: Any) -> Any:
        for axis in (1, 2):
            v = sum(jax.lax.slice_in_dim(v, i, v.shape[axis] - 6 + i, axis=axis) for i in range(7))
        return v

    def sum_window(v: Any) -> Any:
        return jax.lax.reduce_window(v, 0.0, jax.lax.add, (1, 7, 7), (1, 1, 1), "VALID")

    def make_job(sum_box: Function) -> Function:
        def compute_similarity(x: Any, y: Any) -> Any:
            a, b, squares, product = (sum_box(v) / 49 for v in (x, y, x * x + y * y, x * y))
            variances, covariance = (squares - a * a - b * b) * (49 / 48), (product - a * b) * (49 / 48)
            ratio = (2 * a * b + 1e-4) * (2 * covariance + 9e-4) / ((a * a + b * b + 1e-4) * (variances + 9e-4))
            return ratio.mean((1, 2))

        return compute_similarity

    x = make_noise(16, 2048, 2048) - 1
    y = 0.8 * x + 0.2 * (make_noise(16, 2048, 2048) - 1)
    return {"XLA": time_xla(make_job(sum_slices), x, y), "XLA, windows": time_xla(make_job(sum_window), x, y)}


WORKLOADS: dict[str, Callable[[], Times]] = {
    "job/stats": time_statistics,
    "job/softmax": time_softmax,
    "job/cg": time_conjugate_gradient,
    "job/ssim": time_similarity,
}
