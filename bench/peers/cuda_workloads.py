"""quartet-bench's workloads in PyTorch, Inductor, XLA and CuPy: for each id, the tools that contend for fastest."""

import itertools
import os
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

# Otherwise JAX takes most of the GPU's memory when it starts.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import jax
import numpy
import torch
from cupyx.scipy import ndimage
from timing import measure_device_time, measure_wall_time

Times = dict[str, float]
Function = Callable[..., Any]


def make_noise(*shape: int, dtype: Any = torch.float32) -> Any:
    return 1 + torch.rand(*shape, device="cuda", dtype=dtype)


def time_eager(function: Function, *inputs: Any) -> float:
    return measure_device_time(lambda: function(*inputs))


def time_in_cupy(function: Function, *inputs: Any) -> float:
    return time_eager(function, *map(cupy.from_dlpack, inputs))


def time_inductor(function: Function, *inputs: Any) -> float:
    torch.compiler.reset()
    return time_eager(torch.compile(function, dynamic=False), *inputs)


def time_xla(function: Function, *inputs: Any) -> float:
    torch.cuda.synchronize()
    compiled = partial(jax.jit(function), *map(jax.numpy.from_dlpack, inputs))
    return measure_wall_time(compiled, jax.block_until_ready)


def time_broadcast_sum(side: int) -> Times:
    inputs = make_noise(side, side), make_noise(101, 1, 1), make_noise(101, 1, 1)
    return {"Inductor": time_inductor(lambda im, a, b: ((im + a) / b).sum(0), *inputs)}


def time_argmin(rows: int, columns: int, axis: int) -> Times:
    x = make_noise(rows, columns)
    times = {
        "PyTorch": time_eager(lambda v: v.min(axis), x),
        "Inductor": time_inductor(lambda v: v.min(axis), x),
    }
    if min(rows, columns) > 8:
        # The indices alone, which is little less to write where the outputs are few.
        times["XLA"] = time_xla(lambda v: v.argmin(axis), x)
        times["PyTorch, indices"] = time_eager(lambda v: v.argmin(axis), x)
    return times


def time_images(count: int, side: int, dtype: Any = torch.float32) -> Times:
    return {"cuFFT": time_in_cupy(cupy.fft.rfft2, make_noise(count, side, side, dtype=dtype))}


def time_real_transform(rank: int, *shape: int) -> Times:
    return {"cuFFT": time_in_cupy(partial(cupy.fft.rfftn, axes=tuple(range(-rank, 0))), make_noise(*shape))}


def time_lines(count: int, length: int) -> Times:
    return {"cuFFT": time_in_cupy(cupy.fft.fft, make_noise(count, length, dtype=torch.complex64))}


def make_shifted_views(x: Any, window: tuple[int, ...]) -> list[Any]:
    """One view of `x` for each offset in the window, with a valid boundary."""
    return [
        x[tuple(slice(i, n - w + 1 + i) for i, n, w in zip(offset, x.shape, window, strict=True))]
        for offset in itertools.product(*map(range, window))
    ]


def time_minimum(shape: tuple[int, int, int], width: int) -> Times:
    def separable(x: Any) -> Any:
        for window in (width, 1, 1), (1, width, 1), (1, 1, width):
            x = reduce(torch.minimum, make_shifted_views(x, window))
        return x

    x = make_noise(*shape)
    return {
        "CuPy": time_in_cupy(partial(ndimage.minimum_filter, size=width), x),
        "Inductor": time_inductor(separable, x),
    }


def time_correlate(width: int) -> Times:
    def weighted(x: Any, weights: Any) -> Any:
        return sum(view * weights.ravel()[i] for i, view in enumerate(make_shifted_views(x, weights.shape)))

    x, weights = make_noise(512, 512, 512), make_noise(width, width, width)
    spectrum = torch.fft.rfftn(weights, x.shape)
    circular = time_eager(lambda v: torch.fft.irfftn(torch.fft.rfftn(v).mul_(spectrum), v.shape, norm="forward"), x)
    times = {"XLA": time_xla(weighted, x, weights), "cuFFT, circular": circular}
    return times | ({"Inductor": time_inductor(weighted, x, weights)} if width == 3 else {})


def time_gaussian() -> Times:
    bell = numpy.exp(-0.5 * (numpy.arange(-8, 9) / 2) ** 2)

    def separable(x: Any) -> Any:
        for window in (17, 1, 1), (1, 17, 1), (1, 1, 17):
            terms = zip(bell / bell.sum(), make_shifted_views(x, window), strict=True)
            x = jax.lax.optimization_barrier(sum(float(weight) * view for weight, view in terms))
        return x

    return {"XLA": time_xla(separable, make_noise(*VOLUME))}


def time_median() -> Times:
    return {"CuPy": time_in_cupy(partial(ndimage.median_filter, size=3), make_noise(*VOLUME))}


def time_streamed_images(count: int) -> Times:
    host = numpy.random.default_rng(0).random((count, 128, 128))
    spectra = numpy.ones((count, 128, 65), complex)
    return {"CuPy": measure_wall_time(lambda: cupy.fft.rfft2(cupy.asarray(host)).get(out=spectra), id, calls=5)}


def time_channels(side: int) -> Times:
    def weighted(x: Any, weights: Any) -> Any:
        return sum(
            view * weights[:, i // 6, i % 6, None, None] for i, view in enumerate(make_shifted_views(x, (1, 6, 6)))
        )

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    x, weights = make_noise(31, side + 5, side + 5), make_noise(31, 6, 6)
    cudnn = time_eager(partial(torch.nn.functional.conv2d, groups=31), x[None], weights[:, None])
    return {"cuDNN": cudnn, "XLA": time_xla(weighted, x, weights)}


def time_in_torch(function: Function, *shape: int) -> Times:
    return {"PyTorch": time_eager(function, make_noise(*shape))}


def time_label_sums(label_count: int, is_deterministic: bool) -> Times:
    x, sums = make_noise(1 << 27), torch.zeros(label_count, device="cuda")
    labels = torch.randint(label_count, x.shape, device="cuda", dtype=torch.int32)
    torch.use_deterministic_algorithms(is_deterministic)
    times = {"index_add_": time_eager(sums.index_add_, 0, labels, x)}
    torch.use_deterministic_algorithms(False)
    if not is_deterministic:
        times["bincount"] = time_eager(torch.bincount, labels, x, label_count)
    return {f"PyTorch {name}, {'' if is_deterministic else 'non'}deterministic": time for name, time in times.items()}


VOLUME = (512, 512, 512)

WORKLOADS: dict[str, Callable[[], Times]] = {
    "reduce/broadcast-500": partial(time_broadcast_sum, 500),
    "reduce/broadcast-4096": partial(time_broadcast_sum, 4096),
    "argmin/columns-2000": partial(time_argmin, 2000, 2000, 0),
    "argmin/columns-16384": partial(time_argmin, 16384, 16384, 0),
    "argmin/few-vectors": partial(time_argmin, 8, 1 << 24, 0),
    "argmin/rows-of-8": partial(time_argmin, 1 << 24, 8, 1),
    "argmin/rows-of-31": partial(time_argmin, 1 << 22, 31, 1),
    "argmin/min-k-16": partial(time_in_torch, lambda x: x.topk(16, 1, largest=False), 65536, 4096),
    "scatter/sum-256": partial(time_label_sums, 256, False),
    "scatter/sum-1m": partial(time_label_sums, 1 << 20, True),
    "scan/rows": partial(time_in_torch, lambda x: x.cumsum(1), 65536, 4096),
    "scan/columns": partial(time_in_torch, lambda x: x.cumsum(0), 65536, 4096),
    "fft/images-128": partial(time_images, 128, 128, torch.float64),
    "fft/images-4096": partial(time_images, 4096, 128, torch.float64),
    "fft/images-4096-float": partial(time_images, 4096, 128),
    "fft/tiles-64": partial(time_images, 16384, 64),
    "fft/tiles-32": partial(time_images, 65536, 32),
    "fft/frames-1024": partial(time_images, 64, 1024),
    **{f"fft/lines-{n}": partial(time_lines, 65536, n) for n in (1024, 1000, 1009)},
    "fft/frames-256": partial(time_images, 1024, 256),
    "fft/frames-hd": partial(time_real_transform, 2, 32, 1080, 1920),
    "fft/frame-8192": partial(time_real_transform, 2, 8192, 8192),
    "fft/tiles-96": partial(time_images, 8192, 96),
    "fft/cubes-32": partial(time_real_transform, 3, 2048, 32, 32, 32),
    "fft/volume-512": partial(time_real_transform, 3, 256, 512, 512),
    "fft/lines-1m": partial(time_lines, 64, 1 << 20),
    **{f"stream/images-{n}": partial(time_streamed_images, n) for n in (128, 4096)},
    "stencil/gaussian-2": time_gaussian,
    "stencil/median-3": time_median,
    "stencil/min-small": partial(time_minimum, (25, 105, 105), 6),
    **{f"stencil/min-{w}": partial(time_minimum, VOLUME, w) for w in (3, 6, 15)},
    **{f"stencil/correlate-{w}": partial(time_correlate, w) for w in (3, 5, 7)},
    **{f"stencil/channels-{n}": partial(time_channels, n) for n in (128, 1024)},
}


def time_shape(workload: str) -> Times:
    """The id of a random transform ends with its shape."""
    if not workload.startswith("shapes/"):
        return {}
    shape = [int(extent) for extent in workload.rpartition("-")[2].split("x")]
    return time_lines(*shape) if len(shape) == 2 else time_real_transform(2, *shape)
