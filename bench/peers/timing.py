"""Clocks for the CUDA peers, in microseconds."""

import statistics
import time
from collections.abc import Callable

import torch

Action = Callable[[], object]


def measure_device_time(run: Action) -> float:
    """Between two events, from a cold cache, the median of seven: quartet-bench's method."""
    filler = torch.zeros(64 << 20, device="cuda")
    run()
    run()
    samples = []
    for _ in range(7):
        before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        filler.sum()
        # Keeps the GPU busy while Python issues the call.
        torch.cuda._sleep(2_000_000)
        before.record()
        run()
        after.record()
        after.synchronize()
        samples.append(1e3 * float(before.elapsed_time(after)))
    return statistics.median(samples)


def measure_wall_time(run: Action, wait: Callable[[object], object], calls: int = 10) -> float:
    """The mean of back-to-back calls, for a tool that runs on a stream of its own."""
    wait(run())
    wait(run())
    start = time.perf_counter()
    for _ in range(calls):
        result = run()
    wait(result)
    return 1e6 * (time.perf_counter() - start) / calls


def measure_latency(run: Action) -> float:
    """The median of seven calls that each wait for their result: quartet-bench's method for a whole job."""
    samples = []
    for _ in range(9):
        start = time.perf_counter()
        run()
        samples.append(1e6 * (time.perf_counter() - start))
    return statistics.median(samples[2:])
