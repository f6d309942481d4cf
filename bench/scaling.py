#!/usr/bin/env python3
"""How epicl's time for the compute-bound cases changes with a second thread, and with ten times the work-items."""
import argparse
import os
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from case import Case
from compare import measure, sources, write_job

SUITE = Path(__file__).parent / "common"
CASES = ["black_scholes", "mandelbrot", "nbody", "gemm_naive", "arx_hash", "monte_carlo"]
# In the picture, the work per item depends on the place.
UNEVEN = ["mandelbrot"]


def tenth(case: Case) -> tuple[Case, float]:
    """About the first tenth of the range, and how many times as large the whole is."""
    *inner, outer = case.globals
    step = case.local[-1] if case.local else 1
    part = max(outer // 10 // step, 1) * step
    done = case.want.size * part // outer
    agrees = case.agrees
    return case._replace(globals=(*inner, part), agrees=lambda a, b: agrees(a.flat[:done], b.flat[:done])), outer / part


def seconds(library: str, name: str, case: Case, threads: int) -> float:
    os.environ["EPICL_CPU_THREADS"] = str(threads)
    with tempfile.TemporaryDirectory() as folder:
        write_job(Path(folder), name, sources(SUITE)[name], case, "cpu", seconds=0.25)
        result = measure(library, Path(folder), case)
    return sys.exit(f"{name}: {result}") if isinstance(result, str) else result[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    makers = runpy.run_path(str(SUITE / "cases.py"))
    for name in CASES:
        case = makers[name](np.random.default_rng(1), lambda full, _small: full)
        small, factor = tenth(case)
        runs = [(case, 1), (case, 2)] + [(small, 2)] * (name not in UNEVEN)
        rounds = [[seconds(options.library, name, *run) for run in runs] for _ in range(options.rounds)]
        one, two, *less = map(min, zip(*rounds))
        growth = "".join(f", {factor:.1f} times the work takes {two / time:.1f} times as long" for time in less)
        print(f"{name:15} two threads are {one / two:.2f} times as fast as one{growth}", flush=True)


if __name__ == "__main__":
    main()
