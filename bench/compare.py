#!/usr/bin/env python3
"""Runs the same kernels on several OpenCL drivers in turn, checks every result and compares speed.

    compare.py ours=path/to/libours.so intel=path/to/intel.icd pocl=path/to/pocl.icd
    compare.py --device accelerator --small ours=path/to/libours.so

The first driver is the subject; a ratio above 1 means that it is faster. A time is the best of all
rounds, from enqueue to the end of clFinish. "build" is clBuildProgram plus whatever the first launch
takes beyond a later one, with an empty cache. Needs numpy and pyopencl. Exit 1: the subject failed a case.
"""
import argparse
import json
import pickle
import re
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import drivers
import numpy as np
import timing
from case import Case, Local

# For each case and driver, the seconds of "run" and "build", or a line that says what went wrong.
Table = dict[str, dict[str, Any]]


def sources(suite: Path) -> dict[str, str]:
    parts = re.split(r"^//// (\w+)\n", (suite / "kernels.cl").read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def to_spirv(source: str, device: str) -> bytes:
    target = "spir64" if device == "cpu" else "spir"
    clang = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", target, "-O2", "-c", "-emit-llvm", "-o", "-", "-"]
    bitcode = subprocess.run(clang, input=source.encode(), stdout=subprocess.PIPE, check=True).stdout
    return subprocess.run(["llvm-spirv-15", "-o", "-", "-"], input=bitcode, stdout=subprocess.PIPE, check=True).stdout


def launch(folder: Path) -> None:
    """Child process: run the pickled job on the one driver that the loader shows."""
    import pyopencl as cl

    warnings.simplefilter("ignore")
    job = pickle.loads((folder / "job").read_bytes())
    device = cl.get_platforms()[0].get_devices(getattr(cl.device_type, job["device"].upper()))[0]
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    cl.Program(context, "kernel void warm_up(global int *p) { *p = 1; }").build()

    def argument(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(value))
        return cl.LocalMemory(value.size) if isinstance(value, Local) else value

    def timed(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        queue.finish()
        return time.perf_counter() - start

    def run() -> None:
        cl.enqueue_nd_range_kernel(queue, kernel, job["globals"], job["local"])

    out = job["out"]
    args = [argument(value) for value in [out, *job["args"]]]
    program = cl.Program(context, job["source"])
    build = timed(program.build)
    kernel = cl.Kernel(program, job["name"])
    kernel.set_args(*args)
    first = timed(run)
    cl.enqueue_copy(queue, out, args[0])
    # A driver works on a large kernel for a while before it starts a compiler that `repeat` can see.
    seconds = max(job["seconds"], min(10 * (build + first), 1.0))
    times = [first, *(timing.repeat(lambda: timed(run), seconds, 3) if job["seconds"] else [])]
    (folder / "result").write_bytes(pickle.dumps((out, min(times), build + first - min(times))))


def write_job(folder: Path, name: str, program: str | bytes, case: Case, device: str, seconds: float) -> None:
    job: dict[str, Any] = {"name": name, "source": program, "args": case.args, "out": np.zeros_like(case.want)}
    job.update(globals=case.globals, local=case.local, device=device, seconds=seconds)
    (folder / "job").write_bytes(pickle.dumps(job))


def measure(driver: str, folder: Path, case: Case) -> Any:
    """(run seconds, build seconds), or a line that says what went wrong."""
    with tempfile.TemporaryDirectory() as cache:
        env = drivers.environment(driver, cache)
        command = [sys.executable, "-B", __file__, "--launch", str(folder)]
        try:
            child = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)
        except subprocess.TimeoutExpired:
            return "no answer in 120 s"
    if child.returncode:
        return f"exit {child.returncode}: {' '.join(child.stderr.split())[-300:]}"
    got, run, build = pickle.loads((folder / "result").read_bytes())
    return (run, build) if case.agrees(got, case.want) else "wrong result"


def compare(options: argparse.Namespace, icds: dict[str, str]) -> Table:
    cases = runpy.run_path(str(options.suite / "cases.py"))
    table: Table = {}
    for name, source in sources(options.suite).items():
        if options.only and name not in options.only.split(","):
            continue
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        case = cases[name](rng, lambda full, small: small if options.small else full)
        program = to_spirv(source, options.device) if options.spirv else source
        rounds: dict[str, list] = {label: [] for label in icds}
        with tempfile.TemporaryDirectory() as folder:
            write_job(Path(folder), name, program, case, options.device, seconds=0 if options.small else 0.25)
            for _ in range(1 if options.small else options.rounds):
                for label, driver in icds.items():
                    rounds[label].append(measure(driver, Path(folder), case))
        row = table[name] = {}
        for label, results in rounds.items():
            errors = [result for result in results if isinstance(result, str)]
            row[label] = errors[0] if errors else dict(zip(("run", "build"), map(min, zip(*results))))
        print(f"{name:15}", *(cell(label, result) for label, result in row.items()), flush=True)
    return table


def cell(label: str, result: Any) -> str:
    if isinstance(result, str):
        return f" | {label} FAILED ({result})"
    return f" | {label} {result['run'] * 1e3:8.2f} ms, build {result['build'] * 1e3:5.0f} ms"


def summarise(table: Table, subject: str, peers: list[str]) -> dict[str, Any]:
    def ratios(key: str, against: list[str]) -> Iterator[float]:
        for row in table.values():
            theirs = [row[peer][key] for peer in against if isinstance(row[peer], dict)]
            if theirs and isinstance(row[subject], dict):
                yield min(theirs) / row[subject][key]

    right = sum(isinstance(row[subject], dict) for row in table.values())
    summary: dict[str, Any] = {"cases": len(table), "right": right}
    for label, against in [(peer, [peer]) for peer in peers] + [("best peer", peers)] * (len(peers) > 1):
        if runs := list(ratios("run", against)):
            build = median(ratios("build", against))
            summary[label] = {"mean": geometric_mean(runs), "worst": min(runs), "build": build}
            print("{} over {}: geometric mean {mean:.2f}x, worst case {worst:.2f}x, median build {build:.2f}x".format(
                subject, label, **summary[label]))
    print(f"{subject}: {summary['right']} of {summary['cases']} right")
    return summary


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drivers", nargs="*", metavar="LABEL=ICD", help="an .icd file or a driver library")
    parser.add_argument("--suite", type=Path, default=Path(__file__).parent / "common")
    parser.add_argument("--device", default="cpu", choices=["cpu", "accelerator"])
    parser.add_argument("--small", action="store_true", help="tiny inputs, one launch: correctness only")
    parser.add_argument("--spirv", action="store_true", help="hand over SPIR-V (Debian: clang-15, llvm-spirv-15)")
    parser.add_argument("--only", help="case names, with commas")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("--launch", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.launch:
        launch(options.launch)
        return 0
    if not options.drivers:
        parser.error("name at least one driver")
    icds = drivers.parse(options.drivers)
    table = compare(options, icds)
    if not table:
        parser.error("no case has that name")
    subject, *peers = icds
    summary = summarise(table, subject, peers)
    if options.json:
        options.json.write_text(json.dumps({"table": table, "summary": summary}, indent=1))
    return summary["right"] < summary["cases"]


if __name__ == "__main__":
    sys.exit(main())
