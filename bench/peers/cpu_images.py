"""quartet-bench's calls on images in OpenCV, and its element-wise functions in PyTorch, on all cores."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy
import torch
from cpu_workloads import Times, make_noise, measure_best_time

SHAPE = (4096, 4096)


def time_opencv(function: Callable[..., Any], dtype: str, *arguments: Any) -> Times:
    x = (128 * (make_noise(*SHAPE) - 1)).astype(dtype)
    out = x.copy()
    return {"OpenCV": measure_best_time(lambda: function(x, *arguments, dst=out))}


def time_function(name: str, arity: int) -> Times:
    arguments = [torch.rand(SHAPE) + 1 for _ in range(arity)]
    options = {} if name == "sum" else {"out": arguments[0].clone()}
    return {"PyTorch": measure_best_time(lambda: getattr(torch, name)(*arguments, **options))}


DISK = (((numpy.indices((31, 31)) - 15) ** 2).sum(0) <= 225).astype("uint8")
IMAGE_CALLS: dict[str, tuple[Any, ...]] = {
    **{f"erode-{n}": (cv2.erode, "uint8", numpy.ones((n, n), "uint8")) for n in (3, 15)},
    "disk-15": (cv2.erode, "uint8", DISK),
    **{f"gaussian-{s}": (cv2.GaussianBlur, "float32", (8 * s + 1,) * 2, s) for s in (2, 10)},
    "mean-15": (cv2.blur, "float32", (15, 15)),
    **{f"median-{n}": (cv2.medianBlur, "float32" if n == 5 else "uint8", n) for n in (3, 5, 15)},
    **{f"weights-{n}": (cv2.filter2D, "float32", -1, make_noise(n, n)) for n in (5, 15, 63)},
}
WORKLOADS: dict[str, Callable[[], Times]] = {
    **{f"small/image/{name}": partial(time_opencv, *call) for name, call in IMAGE_CALLS.items()},
    **{f"math/{name}": partial(time_function, name, 1) for name in ("sum", "exp", "log", "sin", "tanh", "erf")},
    **{f"math/{name}": partial(time_function, name, 2) for name in ("pow", "hypot", "atan2")},
}
