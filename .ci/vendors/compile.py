#!/usr/bin/env python3
"""Compiles the kernels of the bench's workloads for AMD's and Intel's GPUs, without those devices.

It fails if a kernel doesn't compile, or uses over 64 bytes of scratch memory.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

MAX_SCRATCH_BYTES = 64


class Limits(NamedTuple):
    vendor_id: int
    compute_units: int
    group_size: int
    has_double: int
    local_bytes: int = 65536
    argument_bytes: int = 1024


AMD = Limits(0x1002, 60, 256, 1)
TARGETS = {
    "gfx900": AMD,
    "gfx90a": AMD,
    "gfx1030": AMD,
    "tgllp": Limits(0x8086, 96, 512, 0),
    "dg2": Limits(0x8086, 512, 1024, 0),
}


def capture_kernels(build: Path, limits: Limits, workload: str, directory: Path) -> list[Path]:
    """No kernel runs, so the bench reports a wrong result, which is ignored."""
    directory.mkdir(parents=True)
    variables = {f"CAPTURE_{name.upper()}": str(value) for name, value in limits._asdict().items()}
    variables |= {
        "CAPTURE_DIRECTORY": str(directory),
        "QUARTET_CACHE_DIR": "",
        "LD_PRELOAD": str(build / "test/libquartet-capture.so"),
    }
    command = [str(build / "bench/quartet-bench"), "--platform", "pocl", "--brief", "--filter", f"^{workload}$"]
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
    return sorted(directory.iterdir())


def count_scratch_bytes(root: Path, target: str, source: Path) -> int:
    libraries = root / "usr/lib/x86_64-linux-gnu"
    output = source.with_suffix(f".{target}")
    if TARGETS[target] == AMD:
        command = ["clang-15", "-cl-std=CL1.2", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-O3", "-S"]
        command += [f"--rocm-device-lib-path={libraries}/amdgcn/bitcode", str(source), "-o", str(output)]
        pattern = r"\.private_segment_fixed_size: (\d+)"
    else:
        command = [
            str(root / "usr/bin/ocloc"),
            "compile",
            "-device",
            target,
            "-options",
            "-cl-std=CL1.2",
            "--format",
            "zebin",
        ]
        command += ["-file", str(source), "-output_no_suffix", "-output", output.name]
        pattern = r"usage: +\w+\s+size: +(\d+)"
    variables = os.environ | {"LD_LIBRARY_PATH": f"{libraries}:{libraries.parent}"}
    subprocess.run(command, cwd=source.parent, env=variables, capture_output=True, text=True, check=True, timeout=600)
    return sum(map(int, re.findall(pattern, output.read_text(encoding="latin1"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--build", type=Path, default=Path("build"), help="its subdirectory vendors has the compilers")
    parser.add_argument("--filter", default="^(reduce|argmin|scatter|scan|fft|stencil|image|job)/", metavar="REGEX")
    parser.add_argument("--keep", type=Path, help="a new directory for the sources and the compilers' output")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    listing = subprocess.check_output([build / "bench/quartet-bench", "list", "--filter", arguments.filter], text=True)
    workloads = [line.split()[0] for line in listing.splitlines()]

    def find_problem(target: str, workload: str, source: Path) -> str:
        try:
            scratch_bytes = count_scratch_bytes(build / "vendors", target, source)
        except subprocess.SubprocessError as error:
            log = f"{getattr(error, 'stdout', '')}{getattr(error, 'stderr', '')}"
            return f"{target}, {workload}, {source.name}: {error}\n{log[:2000]}"
        is_excessive = scratch_bytes > MAX_SCRATCH_BYTES
        return f"{target}, {workload}, {source.name}: {scratch_bytes} bytes of scratch memory" if is_excessive else ""

    has_problem = False
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(os.cpu_count()) as pool:
        root = (arguments.keep or Path(temporary)).resolve()
        kernels: dict[Limits, dict[str, tuple[str, Path]]] = {}
        for target in arguments.targets:
            limits = TARGETS[target]
            if limits not in kernels:
                captures = {w: pool.submit(capture_kernels, build, limits, w, root / target / w) for w in workloads}
                kernels[limits] = {path.name: (w, path) for w, paths in captures.items() for path in paths.result()}
            checks = [pool.submit(find_problem, target, *entry) for entry in kernels[limits].values()]
            problems = [problem for check in checks if (problem := check.result())]
            print(
                *problems,
                f"{target}: {len(checks) - len(problems)} of {len(checks)} kernels pass",
                sep="\n",
                flush=True,
            )
            has_problem |= bool(problems) or not checks
    sys.exit(has_problem)


if __name__ == "__main__":
    main()
