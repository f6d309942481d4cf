"""Runs other people's suites on the driver, and compares the results with `expected/SUITE.txt`.

Such a file has a line `STATUS PATTERN` for the tests that do not pass, each under a comment that says why. A pattern is
a shell's, the first that matches counts, and `A|B` allows either status. `passes N` says how many pass, where the
suite's version is fixed.
"""

import argparse
import collections
import fnmatch
import json
import os
import pathlib
import sys

import cts
from suites import SUITES, Results, Setting

EXPECTED = pathlib.Path(__file__).parent / "expected"


def differences(results: Results, expected: str) -> list[str]:
    lines = [line.split(maxsplit=1) for line in expected.splitlines() if line.strip() and not line.startswith("#")]
    exceptions = [line for line in lines if line[0] != "passes"]
    found = []
    for name, status in sorted(results.items()):
        wanted = next((status for status, pattern in exceptions if fnmatch.fnmatchcase(name, pattern)), "pass")
        if status not in wanted.split("|"):
            found.append(f"{name}: {status}, expected {wanted}")
    passed = list(results.values()).count("pass")
    for word, passes in lines:
        if word == "passes" and passed != int(passes):
            found.append(f"{passed} tests pass, expected {passes}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=pathlib.Path, required=True, help="libepicl.so")
    parser.add_argument("--judges", type=pathlib.Path, required=True, help="the folder that setup.sh filled")
    parser.add_argument("--output", type=pathlib.Path, required=True, help="a folder for the logs")
    parser.add_argument("--cts", type=pathlib.Path, help="a folder with built programs of the Khronos CTS")
    parser.add_argument("--programs", type=str.split, default=[], help="only these of the CTS, such as 'api gl'")
    known = [*SUITES, *cts.SUITES]
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(known)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"no suite is called {', '.join(sorted(unknown))}")
    if unknown := set(arguments.programs) - {program.name for program in cts.PROGRAMS}:
        parser.error(f"no program of the CTS is called {', '.join(sorted(unknown))}")
    names = arguments.suites or (known if arguments.cts else list(SUITES))
    if set(names) & set(cts.SUITES) and not (arguments.cts and arguments.cts.is_dir()):
        parser.error("the CTS needs the folder of its programs: make conformance CTS=FOLDER")

    failed = False
    for name in names:
        output = arguments.output.resolve() / name
        output.mkdir(parents=True, exist_ok=True)
        environment = os.environ | {
            "OCL_ICD_VENDORS": str(arguments.library.resolve()),
            "EPICL_EPIPHANY": "off",
            "XDG_CACHE_HOME": str(arguments.output.resolve() / "cache"),
        }
        setting = Setting(arguments.judges.resolve(), output, environment)
        if name in cts.SUITES:
            results = cts.Runner(name, setting, arguments.cts.resolve(), arguments.library).results(arguments.programs)
        else:
            (output / "log").write_text("")
            results = SUITES[name](setting)
        (output / "results.json").write_text(json.dumps(results, indent=1))
        counts = ", ".join(f"{count} {status}" for status, count in collections.Counter(results.values()).most_common())
        found = differences(results, (EXPECTED / f"{name}.txt").read_text())
        print(f"{name}: {counts}", *found, sep="\n  ", flush=True)
        failed |= bool(found)
    if failed:
        print(f"The results differ from {EXPECTED}. The logs are in {arguments.output}.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
