#!/usr/bin/env python3
"""Writes icd/start.ld, which puts together the functions that run until a cached kernel's first result.

Linux maps a library's code in blocks of 64 KB, so scattered functions cost a process several times their size.
"""
import os
import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
# A short pattern outlives more changes to the code, so it may bring so many bytes of other functions along.
SLACK = 1000
# A line of lld's map.
SECTION = re.compile(
    r"(?P<size>\w+) +\d+ +\S+?[/(](?P<crate>\w+)(-\w+)?\.[^/(]+\.o\)?:\(\.text\.(?P<name>\S+)\)$", re.MULTILINE
)
# These parts of a symbol differ between versions of Rust.
HASH = re.compile(r"17h[0-9a-f]{16}E.*|Cs\w+?_")


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, cwd=REPOSITORY, env=env, stdout=subprocess.DEVNULL, check=True)


def executed(folder: Path) -> set[str]:
    run("cargo", "rustc", "--release", "-p", "epicl-icd", "--", "-Cstrip=none", f"-Clink-arg=-Wl,-Map={folder}/map")
    run("cc", "bench/overhead.c", "-o", folder / "program", "-lOpenCL")
    names: set[str] = set()
    for backend in "auto", "builtin", "gcc":
        env = dict(os.environ, EPICL_CPU_BACKEND=backend, EPICL_CPU_ISA="sse2", XDG_CACHE_HOME=f"{folder}/{backend}")
        env["OCL_ICD_VENDORS"] = str(REPOSITORY / "target/release/libepicl.so")
        run(folder / "program", env=env)
        # Valgrind's slow launches would soon make the tiers call for gcc.
        options, calls = (["--dump-after=clFinish"], "calls.1") if backend == "auto" else ([], "calls")
        options += ["--quiet", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={folder}/calls"]
        run("valgrind", *options, folder / "program", env=env)
        names.update(re.findall(r"fn=\(\d+\) ([^'\n]+)", (folder / calls).read_text()))
    return names


def pattern(name: str, others: dict[str, int]) -> str:
    """The shortest one for a function, among others of its crate with their sizes."""
    for end in range(len(name) + 1):
        found = name[:end].removesuffix("*") + "*"
        others = {other: size for other, size in others.items() if fnmatchcase(other, found)}
        if sum(others.values()) <= SLACK:
            break
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        names, sections = executed(Path(folder)), SECTION.finditer(Path(folder, "map").read_text())
    wanted: dict[str, set[str]] = defaultdict(set)
    others: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for section in sections:
        crate, name = section["crate"], HASH.sub("*", section["name"])
        if section["name"].removeprefix("unlikely.") in names:
            wanted[crate].add(name)
        else:
            others[crate][name] += int(section["size"], 16)
    lines = ["/* Made by scripts/order_start.py, which says why. */", "SECTIONS { .text.start : {"]
    for crate in sorted(wanted):
        patterns = sorted({f".text.{pattern(name, others[crate])}" for name in wanted[crate]})
        lines += textwrap.wrap(f"*{crate}.*({' '.join(patterns)})", 120, subsequent_indent="    ", break_long_words=False)
    (REPOSITORY / "icd/start.ld").write_text("\n".join([*lines, "} } INSERT BEFORE .text;\n"]))


if __name__ == "__main__":
    main()
