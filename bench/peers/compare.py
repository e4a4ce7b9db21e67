#!/usr/bin/env python3
"""Times quartet and its peers on the same workloads and the same device, and prints the ratios.

The CUDA peers need an NVIDIA GPU, nvcc, PyTorch, CuPy and JAX. Those of --cpu need SciPy, pyFFTW, OpenCV and PyTorch.
"""

import argparse
import importlib
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Times = dict[str, float]


def time_quartet(bench: Path, pattern: str, cpu: bool) -> dict[str, Any]:
    device = ["--platform", "pocl" if cpu else "nvidia", "--brief", "--baselines"]
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "results.json")
        subprocess.run([bench, *device, "--filter", pattern, "--json", file], check=False)
        results: dict[str, Any] = json.loads(file.read_text())
    return results


def time_cub(program: Path, ids: list[str]) -> dict[str, Times]:
    if not any(workload.startswith(("reduce/", "argmin/", "scatter/", "scan/", "job/hist")) for workload in ids):
        return {}
    source = HERE / "cub.cu"
    if not program.exists():
        subprocess.run(["nvcc", "-O3", "-std=c++17", "-arch=native", source, "-o", program], check=True)
    times: dict[str, Times] = {}
    for line in subprocess.check_output([program, *ids], text=True).splitlines():
        workload, peer, microseconds = line.split("\t")
        times.setdefault(workload, {})[peer] = float(microseconds)
    return times


def time_vkfft(bench: Path, ids: list[str]) -> dict[str, Times]:
    """VkFFT is a peer too, and the bench can run it."""
    listed = subprocess.check_output([bench, "list"], text=True).split()
    twins = [f"vk{workload}" for workload in ids if f"vk{workload}" in listed]
    rows = time_quartet(bench, f"^({'|'.join(twins)})$", cpu=False)["results"] if twins else []
    return {row["id"].removeprefix("vk"): {"VkFFT": row["device_us"]} for row in rows if not row["skipped"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=HERE.parent.parent / "build/bench/quartet-bench")
    parser.add_argument(
        "--filter",
        default="^(reduce/|argmin/|scatter/|scan/|fft/|shapes/|stencil/|image/|stream/images|job/)",
        metavar="REGEX",
    )
    parser.add_argument("--cpu", action="store_true", help="compare on PoCL")
    parser.add_argument("--json", type=Path, help="write the bench's results, with the peers as their baselines")
    arguments = parser.parse_args()
    bench = arguments.bench.resolve()
    if not bench.exists():
        parser.error(f"{bench} does not exist; bench/run builds it")
    cuda_modules = ["cuda_workloads", "cuda_jobs", "cuda_pair_jobs", "cuda_fft_jobs", "cuda_filter_jobs"]
    modules = ["cpu_workloads", "cpu_images", "cpu_jobs"] if arguments.cpu else cuda_modules
    workloads = {name: run for module in modules for name, run in importlib.import_module(module).WORKLOADS.items()}

    results = time_quartet(bench, arguments.filter, arguments.cpu)
    rows = [row for row in results["results"] if not row["skipped"] and not row["error"]]
    cub = {} if arguments.cpu else time_cub(bench.with_name("cub-peers"), [row["id"] for row in rows])
    vkfft = {} if arguments.cpu else time_vkfft(bench, [row["id"] for row in rows])
    print(f"\n{'workload':24}{'quartet us':>12}{'peer us':>12}{'ratio':>7}  fastest peer; the others")
    for row in rows:
        stock = {name: time for name, time in row["baselines"].items() if name in ("plain loop", "Boost.Compute")}
        if not arguments.cpu:
            stock.pop("plain loop", None)
        peers: Times = stock | cub.get(row["id"], {}) | vkfft.get(row["id"], {}) | workloads.get(row["id"], dict)()
        if not arguments.cpu:
            peers |= importlib.import_module("cuda_workloads").time_shape(row["id"])
        row["baselines"] = peers
        if not peers:
            continue
        own = row[row["judged_by"]]
        (fastest, best), *others = sorted(peers.items(), key=lambda peer: peer[1])
        rest = "".join(f"; {name} {microseconds:.1f}" for name, microseconds in others)
        print(f"{row['id']:24}{own:12.1f}{best:12.1f}{best / own:7.2f}  {fastest}{rest}", flush=True)
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
