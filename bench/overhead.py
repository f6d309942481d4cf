#!/usr/bin/env python3
"""Runs the program built from overhead.c on each driver, and prints the median of each figure."""
import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

ROWS = [
    ("first result, cold cache (ms)", 0, "first_result_ms"),
    ("first result, warm cache (ms)", 1, "first_result_ms"),
    ("launch and clFinish (us)", 1, "round_trip_us"),
    ("one launch among many queued (us)", 1, "queued_launch_us"),
    ("peak memory, warm (MiB)", 1, "peak_mib"),
]


def cold_then_warm(program: Path, driver: str) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as cache:
        env = dict(os.environ, OCL_ICD_VENDORS=os.path.abspath(driver), XDG_CACHE_HOME=cache)
        # A direct child would count this interpreter's memory in its peak.
        command = ["timeout", "120", str(program)]
        runs = [subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True) for _ in range(2)]
    return [{name: float(value) for name, value in map(str.split, run.stdout.splitlines())} for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("drivers", nargs="+", metavar="LABEL=ICD")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    drivers = dict(pair.split("=", 1) for pair in options.drivers)
    program = options.program.resolve()
    rounds = [{label: cold_then_warm(program, icd) for label, icd in drivers.items()} for _ in range(options.rounds)]
    print(f"{'':34}", *(f"{label:>10}" for label in drivers))
    for title, run, figure in ROWS:
        print(f"{title:34}", *(f"{median(each[label][run][figure] for each in rounds):10.2f}" for label in drivers))


if __name__ == "__main__":
    main()
