"""quartet-bench's jobs of Fourier transforms in XLA, PyTorch and CuPy, on the host's clock."""

from collections.abc import Callable
from typing import Any

import cupy
import jax
import torch
from cuda_jobs import time_torch, time_xla
from cuda_workloads import Function, Times, make_noise

jnp = jax.numpy


def time_cupy(function: Function, *inputs: Any) -> float:
    return time_torch(function, *map(cupy.from_dlpack, inputs))


def time_pulse_compression() -> Times:
    x, response = make_noise(32768, 4096, dtype=torch.complex64), make_noise(4096, dtype=torch.complex64)
    return {"PyTorch": time_torch(lambda: torch.fft.ifft(torch.fft.fft(x) * response).abs().argmax(1))}


def time_welch() -> Times:
    def estimate(x: Any) -> Any:
        halves = x.reshape(-1, 512)
        spectra = jnp.fft.rfft(jnp.hstack([halves[:-1], halves[1:]]) * jnp.hanning(1025)[:-1])
        return (spectra.real**2 + spectra.imag**2).mean(0) * jnp.where(jnp.arange(513) % 512 == 0, 1, 2) / 384

    return {"XLA": time_xla(estimate, make_noise(1 << 27) - 1.5)}


def time_phase_correlation() -> Times:
    normalize = cupy.ElementwiseKernel("T a, T b", "T c", "c = a * conj(b); c /= abs(c) + 1e-12f", "normalize")

    def find_peaks(a: Any, b: Any) -> Any:
        return cupy.fft.irfft2(normalize(cupy.fft.rfft2(a), cupy.fft.rfft2(b))).reshape(len(a), -1).argmax(1)

    return {"CuPy": time_cupy(find_peaks, make_noise(16384, 64, 64), make_noise(16384, 64, 64))}


def time_deconvolution() -> Times:
    image = make_noise(128, 512, 512)
    response = torch.fft.rfftn(make_noise(5, 9, 9) / 600, image.shape).contiguous()

    def deconvolve(x: Any, forward: Any, backward: Any) -> Any:
        estimate = cupy.full_like(x, 0.5)
        for _ in range(20):
            ratio = x / (cupy.fft.irfftn(cupy.fft.rfftn(estimate) * forward) + 1e-12)
            estimate *= cupy.fft.irfftn(cupy.fft.rfftn(ratio) * backward)
        return estimate

    return {"CuPy": time_cupy(deconvolve, image, response, response.conj_physical())}


def time_long_filter() -> Times:
    def convolve(x: Any, taps: Any) -> Any:
        hop, length = 1792, x.shape[1]
        hops = jnp.pad(x, ((0, 0), (hop, -length % hop))).reshape(len(x), -1, hop)
        blocks = jnp.concatenate([hops[:, :-1, -256:], hops[:, 1:]], 2)
        results = jnp.fft.irfft(jnp.fft.rfft(blocks) * jnp.fft.rfft(taps, 2048))
        return results[..., 256:].reshape(len(x), -1)[:, :length]

    return {"XLA": time_xla(convolve, make_noise(64, 1 << 21), make_noise(255))}


def time_volume_correlation() -> Times:
    def correlate(x: Any, weights: Any) -> Any:
        centred = jnp.roll(jnp.pad(weights, (0, 512 - 15)), -7, (0, 1, 2))
        return jnp.fft.irfftn(jnp.fft.rfftn(x) * jnp.fft.rfftn(centred).conj())

    return {"XLA": time_xla(correlate, make_noise(512, 512, 512), make_noise(15, 15, 15))}


WORKLOADS: dict[str, Callable[[], Times]] = {
    "job/pulse": time_pulse_compression,
    "job/welch": time_welch,
    "job/phase": time_phase_correlation,
    "job/rl": time_deconvolution,
    "job/fir": time_long_filter,
    "job/corr15": time_volume_correlation,
}
