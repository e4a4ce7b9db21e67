"""quartet-bench's small jobs in NumPy and SciPy. Transforms and matrix products have all cores."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
from cpu_workloads import Times, make_noise, measure_best_time
from scipy import fft, ndimage, signal, special
from scipy.spatial.distance import cdist


def make_uniform(*shape: int) -> Any:
    return make_noise(*shape) - 1


def sum_ring(u: Any, weights: list[float], mode: str) -> Any:
    return sum(ndimage.correlate1d(u, weights, axis, mode=mode) for axis in range(u.ndim))


def solve_poisson(rhs: Any) -> None:
    x, r, p, before = 0 * rhs, rhs.copy(), rhs.copy(), numpy.vdot(rhs, rhs)
    for _ in range(50):
        ap = -ndimage.laplace(p, mode="constant")
        alpha = before / numpy.vdot(p, ap)
        x += alpha * p
        r -= alpha * ap
        after = numpy.vdot(r, r)
        p, before = r + after / before * p, after


def compute_similarity(x: Any, y: Any) -> Any:
    a, b, squares, product = (ndimage.uniform_filter(v, (1, 7, 7))[:, 3:-3, 3:-3] for v in (x, y, x * x + y * y, x * y))
    variances, covariance = (squares - a * a - b * b) * (49 / 48), (product - a * b) * (49 / 48)
    return ((2 * a * b + 1e-4) * (2 * covariance + 9e-4) / ((a * a + b * b + 1e-4) * (variances + 9e-4))).mean((1, 2))


def find_nearest(x: Any, centres: Any) -> Any:
    half_norms = (centres * centres).sum(1) / 2
    return numpy.concatenate([(half_norms - block @ centres.T).argmin(1) for block in numpy.array_split(x, 100)])


def cluster(x: Any) -> None:
    centres = x[:256]
    for _ in range(10):
        labels = find_nearest(x, centres)
        sums = numpy.stack([numpy.bincount(labels, column, 256) for column in x.T], 1)
        centres = (sums / numpy.maximum(numpy.bincount(labels, minlength=256), 1)[:, None]).astype("float32")


def accelerate(x: Any, masses: Any) -> None:
    for block in numpy.array_split(x, 512, 1):
        d = x[:, None] - block[:, :, None]
        squares = (d * d).sum(0) + 1e-4
        (d * (masses / (squares * numpy.sqrt(squares)))).sum(2)


def solve_transport(x: Any, y: Any) -> None:
    costs, g = (100 * cdist(x, y, "sqeuclidean")).astype("float32"), numpy.zeros(len(y), "float32")
    for _ in range(10):
        g = -special.logsumexp(-special.logsumexp(g - costs, 1)[:, None] - costs, 0)


def project_back(views: Any) -> None:
    z, y, x = numpy.indices((64, 64, 64), "float32", sparse=True)
    total = numpy.zeros((64, 64, 64), "float32")
    for k, view in enumerate(views):
        c, s = numpy.cos(k * numpy.pi / 45), numpy.sin(k * numpy.pi / 45)
        w = 256 / (256 + (x - 31.5) * c + (y - 31.5) * s)
        rays = numpy.broadcast_arrays(w * (z - 31.5) + 63.5, w * ((y - 31.5) * c - (x - 31.5) * s) + 63.5)
        total += w * w * ndimage.map_coordinates(view, rays, order=1)


def find_shifts(a: Any, b: Any) -> Any:
    cross = fft.rfft2(a) * fft.rfft2(b).conj()
    return fft.irfft2(cross / (abs(cross) + 1e-12)).reshape(len(a), -1).argmax(1)


def deconvolve(image: Any, kernel: Any) -> None:
    estimate, response = numpy.full_like(image, 0.5), fft.rfftn(kernel / kernel.sum(), image.shape)
    for _ in range(20):
        estimate *= fft.irfftn(
            fft.rfftn(image / (fft.irfftn(fft.rfftn(estimate) * response) + 1e-12)) * response.conj()
        )


def diffuse(u: Any) -> None:
    for _ in range(100):
        u = u + 0.1 * ndimage.laplace(u, mode="constant")


def propagate(u: Any, speeds: Any) -> None:
    side, old = [-1 / 560, 8 / 315, -0.2, 1.6], u
    for _ in range(100):
        u, old = 2 * u - old + 0.05 * speeds * sum_ring(u, [*side, -205 / 72, *side[::-1]], "constant"), u


def react(v: Any) -> None:
    u, v = 1 - v / 2, v / 4
    for _ in range(1000):
        rate = u * v * v
        u = u + 0.16 * ndimage.laplace(u, mode="wrap") - rate + 0.035 * (1 - u)
        v = v + 0.08 * ndimage.laplace(v, mode="wrap") + rate - 0.095 * v


def find_spots(x: Any) -> Any:
    difference = ndimage.gaussian_filter(x, 1.5) - ndimage.gaussian_filter(x, 3)
    return numpy.argwhere((difference == ndimage.maximum_filter(difference, 3)) & (difference > 100))


def measure_cells(x: Any) -> Any:
    smooth = ndimage.gaussian_filter(x, 2)
    counts, edges = numpy.histogram(smooth, 256)
    weights, moments = counts.cumsum(dtype=float), (counts * edges[:-1]).cumsum()
    rest = weights[-1] - weights[:-1]
    spread = weights[:-1] * rest * (moments[:-1] / weights[:-1] - (moments[-1] - moments[:-1]) / rest) ** 2
    labels = ndimage.label(ndimage.grey_opening(smooth > edges[spread.argmax()], 3))[0].ravel()
    return numpy.bincount(labels, x.ravel()) / numpy.bincount(labels)


def make_cells() -> Any:
    return ndimage.maximum_filter(make_uniform(2048, 2048) < 6e-4, 15) + make_uniform(2048, 2048)[::-1] / 2


def time_job(function: Callable[..., Any], *inputs: tuple[int, ...] | Callable[[], Any]) -> Times:
    """An input is a shape for noise, or a function that makes it."""
    arrays = [source() if callable(source) else make_uniform(*source) for source in inputs]
    with fft.set_workers(-1):
        return {"NumPy and SciPy": measure_best_time(lambda: function(*arrays))}


BALL = ((numpy.indices((11, 11, 11)) - 5) ** 2).sum(0) <= 25
JOBS: dict[str, tuple[Any, ...]] = {
    "stats": (lambda x: (x.mean(0), x.var(0), x.min(0), x.max(0)), (1 << 18, 64)),
    "softmax": (partial(special.softmax, axis=1), (4096, 4096)),
    "cg": (solve_poisson, (128, 128, 128)),
    "ssim": (compute_similarity, (4, 1024, 1024), (4, 1024, 1024)),
    "hist": (numpy.bincount, lambda: (256 * make_uniform(1 << 26)).astype("uint8")),
    "kmeans": (cluster, (200_000, 3)),
    "knn64": (find_nearest, (20_000, 64), (4096, 64)),
    "nbody": (accelerate, (3, 8192), (8192,)),
    "sinkhorn": (solve_transport, (2000, 3), (2000, 3)),
    "fdk": (project_back, (90, 128, 128)),
    "pulse": (
        lambda x, h: abs(fft.ifft(fft.fft(x) * h)).argmax(1),
        lambda: make_uniform(2048, 8192).view("complex64"),
        lambda: make_uniform(8192).view("complex64"),
    ),
    "welch": (
        lambda x, w: (abs(fft.rfft(numpy.lib.stride_tricks.sliding_window_view(x, 1024)[::512] * w)) ** 2).mean(0),
        (1 << 23,),
        (1024,),
    ),
    "phase": (find_shifts, (1024, 64, 64), (1024, 64, 64)),
    "rl": (deconvolve, (32, 128, 128), (5, 9, 9)),
    "fir": (partial(signal.oaconvolve, axes=1), (8, 1 << 20), (1, 255)),
    "corr15": (lambda x, w: fft.irfftn(fft.rfftn(x) * fft.rfftn(w, x.shape).conj()), (192, 192, 192), (15, 15, 15)),
    "heat": (diffuse, (160, 160, 160)),
    "wave": (propagate, (112, 112, 112), (112, 112, 112)),
    "gray": (react, (400, 400)),
    "sobel": (lambda x: ndimage.generic_gradient_magnitude(x, ndimage.sobel), (256, 256, 256)),
    "tophat": (partial(ndimage.white_tophat, footprint=BALL), (128, 128, 128)),
    "spots": (find_spots, (96, 256, 256)),
    "cells": (measure_cells, make_cells),
}
WORKLOADS: dict[str, Callable[[], Times]] = {f"small/job/{name}": partial(time_job, *job) for name, job in JOBS.items()}
