"""quartet-bench's jobs over pairs in XLA, PyTorch and plain CUDA kernels, on the host's clock."""

import math
from collections.abc import Callable
from typing import Any

import cupy
import jax
import torch
from cuda_jobs import time_torch, time_xla
from cuda_workloads import Times, make_noise

jnp = jax.numpy

KERNELS = """
extern "C" __global__ void accelerate(const float* x, const float* masses, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sums[3] = {};
  for (int j = 0; j < count; ++j) {
    float d[3], square = 1e-4f;
    for (int k = 0; k < 3; ++k) d[k] = x[k * count + j] - x[k * count + i], square += d[k] * d[k];
    const float r = rsqrtf(square), weight = masses[j] * r * r * r;
    for (int k = 0; k < 3; ++k) sums[k] += d[k] * weight;
  }
  for (int k = 0; k < 3; ++k) out[k * count + i] = sums[k];
}

extern "C" __global__ void project_back(const float* views, const float2* directions, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = i % 256 - 127.5f, y = i / 256 % 256 - 127.5f, z = i / 65536 - 127.5f;
  float sum = 0;
  for (int view = 0; view < count; ++view) {
    const float c = directions[view].x, s = directions[view].y, w = 1024 / (1024 + x * c + y * s);
    const float u = w * (y * c - x * s) + 255.5f, v = w * z + 255.5f, across = u - floorf(u);
    const float* p = views + (view * 512 + (int)v) * 512 + (int)u;
    const float top = p[0] + across * (p[1] - p[0]), bottom = p[512] + across * (p[513] - p[512]);
    sum += w * w * (top + (v - floorf(v)) * (bottom - top));
  }
  out[i] = sum;
}
"""


def time_kernel(name: str, thread_count: int, count: int, *arrays: Any) -> Times:
    kernel, arguments = cupy.RawKernel(KERNELS, name), (*map(cupy.from_dlpack, arrays), cupy.int32(count))
    return {"CUDA kernel": time_torch(kernel, (thread_count // 128,), (128,), arguments)}


def compute_squared_distances(rows: Any, columns: Any) -> Any:
    """XLA fuses the terms only if they are written out."""
    return sum((rows[:, k, None] - columns[:, k]) ** 2 for k in range(3))


def time_kmeans() -> Times:
    def cluster(x: Any) -> Any:
        def run_step(_: int, centres: Any) -> Any:
            # Replicas of the bins lessen the contention of XLA's atomics.
            bins = compute_squared_distances(x, centres).argmin(1) + jnp.arange(len(x)) % 64 * 256
            weighted = jnp.concatenate([x, jnp.ones_like(x[:, :1])], 1)
            sums, counts = jnp.split(jax.ops.segment_sum(weighted, bins, 64 * 256).reshape(64, 256, 4).sum(0), [3], 1)
            return jnp.where(counts > 0, sums / counts, centres)

        return jax.lax.fori_loop(0, 10, run_step, x[:256])

    return {"XLA": time_xla(cluster, make_noise(10_000_000, 3) - 1)}


def time_nearest() -> Times:
    def find_nearest(x: Any, centres: Any) -> Any:
        half_norms = (centres * centres).sum(1) / 2
        return torch.cat([torch.addmm(half_norms, block, centres.T, alpha=-1).argmin(1) for block in x.chunk(20)])

    return {"PyTorch": time_torch(find_nearest, make_noise(1_000_000, 64) - 1, make_noise(4096, 64) - 1)}


def time_bodies() -> Times:
    x = make_noise(3, 65536) - 1
    return time_kernel("accelerate", 65536, 65536, x, make_noise(65536) - 1, torch.empty_like(x))


def time_sinkhorn() -> Times:
    def solve(x: Any, y: Any) -> Any:
        def update(rows: Any, columns: Any, potential: Any) -> Any:
            return math.log(len(x)) - jax.nn.logsumexp(potential - 100 * compute_squared_distances(rows, columns), 1)

        return jax.lax.fori_loop(0, 10, lambda _, g: update(y, x, update(x, y, g)), jnp.zeros(len(y)))

    return {"XLA": time_xla(solve, make_noise(20_000, 3) - 1, make_noise(20_000, 3) - 1)}


def time_backprojection() -> Times:
    angles = torch.arange(360, device="cuda") * (math.pi / 180)
    directions = torch.stack([angles.cos(), angles.sin()], 1)
    return time_kernel("project_back", 256**3, 360, make_noise(360, 512, 512) - 1, directions, make_noise(256**3))


WORKLOADS: dict[str, Callable[[], Times]] = {
    "job/kmeans": time_kmeans,
    "job/knn64": time_nearest,
    "job/nbody": time_bodies,
    "job/sinkhorn": time_sinkhorn,
    "job/fdk": time_backprojection,
}
