"""quartet-bench's jobs of time steps and of microscopy, and its calls on images, in XLA, CuPy and CUDA."""

import itertools
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import cupy
import jax
import numpy
import torch
from cuda_fft_jobs import time_cupy
from cuda_jobs import time_torch, time_xla
from cuda_workloads import Function, Times, make_noise
from cupyx.scipy import ndimage
from timing import measure_device_time

jnp = jax.numpy

WAVE_KERNEL = """
extern "C" __global__ void step(const float* __restrict__ u, float* old, const float* __restrict__ c) {
  const int n = 384, x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, z = blockIdx.z;
  const int i = (z * n + y) * n + x;
  const float weights[] = {1.6f, -0.2f, 8.f / 315, -1.f / 560};
  float sum = -205.f / 24 * u[i];
#pragma unroll
  for (int r = 1; r <= 4; ++r)
    sum += weights[r - 1] * ((x >= r ? u[i - r] : 0) + (x + r < n ? u[i + r] : 0) + (y >= r ? u[i - r * n] : 0) +
        (y + r < n ? u[i + r * n] : 0) + (z >= r ? u[i - r * n * n] : 0) + (z + r < n ? u[i + r * n * n] : 0));
  old[i] = 2 * u[i] - old[i] + c[i] * sum;
}"""


def make_shifter(x: Any, radius: int, mode: str) -> Function:
    """Returns a function that gives `x` at some offsets."""
    padded = jnp.pad(x, radius, mode)
    return lambda *offsets: padded[
        tuple(slice(radius + d, radius + d + n) for d, n in zip(offsets, x.shape, strict=True))
    ]


def sum_neighbours(x: Any, mode: str) -> Any:
    shift = make_shifter(x, 1, mode)
    return sum(shift(*(sign * row)) for row in numpy.eye(x.ndim, dtype=int) for sign in (-1, 1))


def make_ball(rank: int, radius: int) -> Any:
    return ((numpy.indices((2 * radius + 1,) * rank) - radius) ** 2).sum(0) <= radius**2


def time_heat() -> Times:
    def run_step(_: int, u: Any) -> Any:
        return 0.4 * u + 0.1 * sum_neighbours(u, "constant")

    return {"XLA": time_xla(lambda u: jax.lax.fori_loop(0, 100, run_step, u, unroll=2), make_noise(512, 512, 512))}


def time_wave() -> Times:
    kernel = cupy.RawKernel(WAVE_KERNEL, "step")

    def simulate(start: Any, speeds: Any) -> None:
        u, old = start.copy(), start.copy()
        for _ in range(100):
            kernel((6, 96, 384), (64, 4), (u, old, speeds))
            u, old = old, u

    return {"CUDA kernel": time_cupy(simulate, make_noise(384, 384, 384), 0.05 * make_noise(384, 384, 384))}


def time_gray_scott() -> Times:
    def run_step(_: int, fields: tuple[Any, Any]) -> tuple[Any, Any]:
        u, v = fields
        return (
            u + 0.16 * (sum_neighbours(u, "wrap") - 4 * u) - u * v * v + 0.035 * (1 - u),
            v + 0.08 * (sum_neighbours(v, "wrap") - 4 * v) + u * v * v - 0.095 * v,
        )

    def simulate(unroll: int, v: Any) -> Any:
        return jax.lax.fori_loop(0, 1000, run_step, (1 - 2 * v, v), unroll=unroll)

    start = (make_noise(512, 512) - 1) / 4
    return {f"XLA, unrolled by {n}": time_xla(partial(simulate, n), start) for n in (2, 20)}


def time_sobel() -> Times:
    def compute_magnitude(x: Any) -> Any:
        shift = make_shifter(x, 1, "edge")
        taps = list(itertools.product((-1, 0, 1), repeat=3))
        sums = [
            sum(d[axis] * 8 / 2 ** numpy.count_nonzero(d) * shift(*d) for d in taps if d[axis]) for axis in range(3)
        ]
        return jnp.sqrt(sum(part**2 for part in sums))

    return {"XLA": time_xla(compute_magnitude, make_noise(512, 512, 512))}


def time_tophat() -> Times:
    lengths = make_ball(3, 5).sum(2)

    def apply_chords(x: Any, combine: Function) -> Any:
        padded, n = jnp.pad(x, 5, "symmetric"), len(x)
        tables = [padded[..., 5 : 5 + n]]
        for r in range(1, 6):
            tables.append(reduce(combine, (tables[-1], padded[..., 5 - r : 5 - r + n], padded[..., 5 + r : 5 + r + n])))
        tables = jax.lax.optimization_barrier(tables)
        chords = (tables[lengths[z, y] // 2][z : z + n, y : y + n] for z, y in numpy.argwhere(lengths).tolist())
        return jax.lax.optimization_barrier(reduce(combine, chords))

    return {
        "XLA": time_xla(
            lambda x: x - apply_chords(apply_chords(x, jnp.minimum), jnp.maximum), make_noise(256, 256, 256)
        )
    }


def time_spots() -> Times:
    def smooth(x: Any, sigma: float) -> Any:
        radius = round(4 * sigma)
        weights = [math.exp(-0.5 * (d / sigma) ** 2) for d in range(-radius, radius + 1)]
        for axis, n in enumerate(x.shape):
            padded = jnp.pad(x, [(radius, radius) if other == axis else (0, 0) for other in range(3)], "symmetric")
            terms = (
                w / sum(weights) * jax.lax.slice_in_dim(padded, k, k + n, axis=axis) for k, w in enumerate(weights)
            )
            x = jax.lax.optimization_barrier(sum(terms))
        return x

    def find_peaks(x: Any) -> Any:
        difference = smooth(x, 1.5) - smooth(x, 3)
        maxima = jax.lax.reduce_window(difference, -numpy.inf, jax.lax.max, (3, 3, 3), (1, 1, 1), "SAME")
        counts = jnp.cumsum(((difference == maxima) & (difference > 100)).ravel(), dtype=numpy.int32)
        # A compiled function needs a fixed capacity.
        return jnp.unravel_index(jnp.searchsorted(counts, jnp.arange(1, 32769)), x.shape)

    shape = (256, 512, 512)
    x = 200 * torch.rand(shape, device="cuda") + 30000 * (torch.rand(shape, device="cuda") < 3e-4)
    return {"XLA": time_xla(find_peaks, x.to(torch.int16))}


def make_blobs(shape: tuple[int, ...], density: float, side: int) -> Any:
    return ndimage.maximum_filter((cupy.random.random(shape, "float32") < density).astype("uint8"), side)


def time_cells() -> Times:
    def measure_cells(x: Any) -> Any:
        smooth = ndimage.gaussian_filter(x, 2)
        counts, edges = (part.get() for part in cupy.histogram(smooth, 256))
        weights, moments = counts.cumsum(dtype=float), (counts * edges[:-1]).cumsum()
        rest = weights[-1] - weights[:-1]
        spread = weights[:-1] * rest * (moments[:-1] / weights[:-1] - (moments[-1] - moments[:-1]) / rest) ** 2
        mask = (smooth > float(edges[spread.argmax()])).view("uint8")
        labels = ndimage.label(ndimage.maximum_filter(ndimage.minimum_filter(mask, 3), 3))[0]
        inside = labels > 0
        return cupy.bincount(labels[inside], x[inside])[1:] / cupy.bincount(labels.ravel())[1:]

    x = make_blobs((4096, 4096), 6e-4, 15) + cupy.random.random((4096, 4096), "float32") / 2
    return {"CuPy": time_torch(measure_cells, x)}


def time_image(function: Function, dtype: str, shape: tuple[int, ...] = (8192, 8192)) -> Times:
    x = (128 * cupy.random.random(shape, "float32")).astype(dtype)
    return {"CuPy": measure_device_time(lambda: function(x))}


def time_labelling() -> Times:
    mask = make_blobs((256, 512, 512), 3e-4, 7)
    return {"CuPy": measure_device_time(lambda: ndimage.label(mask))}


WORKLOADS: dict[str, Callable[[], Times]] = {
    "job/heat": time_heat,
    "job/wave": time_wave,
    "job/gray": time_gray_scott,
    "job/sobel": time_sobel,
    "job/tophat": time_tophat,
    "job/spots": time_spots,
    "job/cells": time_cells,
    "image/erode-3": partial(time_image, lambda x: ndimage.minimum_filter(x, 3), "uint8"),
    "image/gaussian-2": partial(time_image, lambda x: ndimage.gaussian_filter(x, 2), "float32"),
    "image/disk-15": partial(
        time_image, lambda x: ndimage.minimum_filter(x, footprint=cupy.asarray(make_ball(2, 15))), "uint8"
    ),
    "image/median-15": partial(time_image, lambda x: ndimage.median_filter(x, 15), "uint8"),
    "image/median-7x7x7": partial(time_image, lambda x: ndimage.median_filter(x, 7), "float32", (256, 256, 256)),
    "image/label": time_labelling,
}
