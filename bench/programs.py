#!/usr/bin/env python3
"""Runs other people's programs on several OpenCL drivers in turn, and compares the first with the best of the rest.

A figure is the best of all rounds, and a ratio above 1 means that the first driver is better.
"""
import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import drivers


class Figure(NamedTuple):
    name: str
    value: float
    unit: str


RATES = {"MH/s", "GB/s", "GFLOPS", "GIOPS"}
HASHCAT = ["hashcat", "--benchmark", "--opencl-device-types", "1", "--force", "--machine-readable"]
HASHES = {0: "MD5", 1400: "SHA-256", 1700: "SHA-512"}
# The longest function of any mode, and the most code for one hash.
LARGEST_MODES = {1500: "descrypt", 6233: "TrueCrypt with Whirlpool and three ciphers"}


def output(env: dict[str, str], *command: object) -> str:
    return subprocess.run([str(word) for word in command], env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def script(name: str, *arguments: str) -> Callable[[dict[str, str]], list[Figure]]:
    def run(env: dict[str, str]) -> list[Figure]:
        lines = output(env, sys.executable, "-B", Path(__file__).with_name(name), *arguments).splitlines()
        # OpenMM prints a warning there too.
        rows = [line.split("\t") for line in lines if "\t" in line]
        return [Figure(label, float(seconds) * 1e3, "ms") for label, seconds in rows]

    return run


def first_result(program: str) -> Callable[[dict[str, str]], list[Figure]]:
    def run(env: dict[str, str]) -> list[Figure]:
        # LuxCore and silx keep caches of their own.
        with tempfile.TemporaryDirectory() as home:
            return script("first_results.py", program)(env | {"HOME": home, "XDG_CACHE_HOME": home})

    return run


def hashcat(env: dict[str, str]) -> list[Figure]:
    def speed(mode: int) -> float:
        return float(re.findall(rf"^\d+:{mode}:.*:(\d+)$", output(env, *HASHCAT, "-m", mode), re.MULTILINE)[0]) / 1e6

    return [Figure(f"hashcat {name}", speed(mode), "MH/s") for mode, name in HASHES.items()]


def hashcat_builds(env: dict[str, str]) -> list[Figure]:
    """With an empty cache and hardly any work, the time and the memory are the build's."""
    figures = []
    for mode, name in LARGEST_MODES.items():
        with tempfile.TemporaryDirectory() as cache:
            command, start = [*HASHCAT, "-m", str(mode), "-n", "1", "-T", "1"], time.perf_counter()
            child = subprocess.Popen(command, env=env | {"XDG_CACHE_HOME": cache}, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise subprocess.CalledProcessError(status, command)
        figures.append(Figure(f"building {name}", time.perf_counter() - start, "s"))
        figures.append(Figure("  its largest process", usage.ru_maxrss / 1024, f"MiB ({mode})"))
    return figures


def clpeak(option: str, name: str, unit: str) -> Callable[[dict[str, str]], list[Figure]]:
    def run(env: dict[str, str]) -> list[Figure]:
        found = re.findall(r"^\s+((?:float|double|int)\d*)\s*: ([\d.]+)", output(env, "clpeak", option), re.MULTILINE)
        return [Figure(f"clpeak {name}, {kind}", float(value), unit) for kind, value in found]

    return run


PROGRAMS = {
    "openmm": script("science.py", "openmm"),
    "pyfai": script("science.py", "pyfai"),
    "silx": script("science.py", "silx"),
    **{f"first-{program}": first_result(program) for program in ["openmm", "silx", "luxcore"]},
    "libraries": script("libraries.py"),
    "hashcat": hashcat,
    "hashcat-builds": hashcat_builds,
    "bandwidth": clpeak("--global-bandwidth", "bandwidth", "GB/s"),
    "compute": clpeak("--compute-sp", "compute", "GFLOPS"),
    "compute-double": clpeak("--compute-dp", "compute", "GFLOPS"),
    "compute-integer": clpeak("--compute-integer", "compute", "GIOPS"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drivers", nargs="+", metavar="LABEL=ICD")
    parser.add_argument("--only", default=",".join(PROGRAMS), help="any of %(default)s")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    icds = drivers.parse(options.drivers)
    subject = next(iter(icds))
    print(f"{'':58}", *(f"{label:>9}" for label in icds), "    ratio")
    for program in options.only.split(","):
        rows: dict[tuple[str, str], dict[str, list[float]]] = {}
        with tempfile.TemporaryDirectory() as caches:
            for label in list(icds) * options.rounds:
                try:
                    figures = PROGRAMS[program](drivers.environment(icds[label], f"{caches}/{label}"))
                except subprocess.CalledProcessError as error:
                    if label == subject:
                        raise
                    print(f"{program} fails on {label}, with status {error.returncode}", flush=True)
                    continue
                for name, value, unit in figures:
                    rows.setdefault((name, unit), {}).setdefault(label, []).append(value)
        for (name, unit), row in rows.items():
            best = max if unit in RATES else min
            ours, *theirs = (best(values) for values in row.values())
            ratio = (ours / best(theirs or [ours])) ** (1 if unit in RATES else -1)
            cells = [best(row.get(label, [math.nan])) for label in icds]
            print(f"{f'{name}, {unit}':58}", *(f"{value:9.2f}" for value in [*cells, ratio]), flush=True)


if __name__ == "__main__":
    main()
