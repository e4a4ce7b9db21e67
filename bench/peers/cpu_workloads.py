"""quartet-bench's filters in scipy.ndimage, and its transforms in FFTW with one thread and FFTW_MEASURE."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
import pyfftw
from scipy import ndimage

Times = dict[str, float]


def measure_best_time(run: Callable[[], object]) -> float:
    """Microseconds: the least of as many calls as fit two seconds."""
    samples: list[float] = []
    while sum(samples) < 2:
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
    return 1e6 * min(samples)


def make_noise(*shape: int) -> Any:
    return 1 + numpy.random.default_rng(0).random(shape, dtype=numpy.float32)


def time_fftw(shape: tuple[int, ...], dtype: str) -> Times:
    x = pyfftw.empty_aligned(shape, dtype)
    real = x.dtype.kind == "f"
    out = pyfftw.empty_aligned((*shape[:-1], shape[-1] // 2 + 1) if real else shape, numpy.result_type(x, 1j))
    plan = pyfftw.FFTW(x, out, axes=range(1, len(shape)), flags=["FFTW_MEASURE"], threads=1)
    x[...] = make_noise(*shape)
    return {"FFTW": measure_best_time(plan.execute)}


def time_volume(function: Callable[..., Any], argument: Any) -> Times:
    x = make_noise(512, 512, 512)
    out = x.copy()
    return {"SciPy": measure_best_time(lambda: function(x, argument, output=out))}


def time_channels() -> Times:
    x, weights = make_noise(31, 1029, 1029), make_noise(31, 6, 6)
    out = x.copy()
    return {
        "SciPy": measure_best_time(
            lambda: [ndimage.correlate(*channel) for channel in zip(x, weights, out, strict=True)]
        )
    }


WORKLOADS: dict[str, Callable[[], Times]] = {
    "fft/images-128": partial(time_fftw, (128, 128, 128), "float64"),
    "fft/images-4096": partial(time_fftw, (4096, 128, 128), "float64"),
    "fft/images-4096-float": partial(time_fftw, (4096, 128, 128), "float32"),
    "fft/tiles-64": partial(time_fftw, (16384, 64, 64), "float32"),
    "fft/tiles-32": partial(time_fftw, (65536, 32, 32), "float32"),
    "fft/frames-1024": partial(time_fftw, (64, 1024, 1024), "float32"),
    **{f"fft/lines-{n}": partial(time_fftw, (65536, n), "complex64") for n in (1024, 1000, 1009)},
    "fft/lines-1m": partial(time_fftw, (64, 1 << 20), "complex64"),
    **{f"stencil/min-{w}": partial(time_volume, ndimage.minimum_filter, w) for w in (3, 6, 15)},
    **{f"stencil/correlate-{w}": partial(time_volume, ndimage.correlate, make_noise(w, w, w)) for w in (3, 5, 7)},
    "stencil/gaussian-2": partial(time_volume, ndimage.gaussian_filter, 2),
    "stencil/median-3": partial(time_volume, ndimage.median_filter, 3),
    "stencil/channels-1024": time_channels,
}
