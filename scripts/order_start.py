"""Writes icd/start.ld, which puts together the functions that run until a cached kernel's first result.

Linux maps a library's code in blocks of 64 KB, so scattered functions cost a process several times their size. Run it on
x86-64, in the repository's root, as `gdb -batch -x scripts/order_start.py`.
"""
import os
import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

import gdb

LIBRARY = Path("target/release/libepicl.so").absolute()
TRAP = b"\xcc"
# A short pattern outlives more changes to the code, so it may bring so many bytes of other functions along.
SLACK = 1000
# A line of lld's map.
SECTION = re.compile(
    r"(?P<size>\w+) +\d+ +\S+?[/(](?P<crate>\w+)(-\w+)?\.[^/(]+\.o\)?:\(\.text\.(?P<name>\S+)\)$", re.MULTILINE
)
# These parts of a symbol differ between versions of Rust.
HASH = re.compile(r"17h[0-9a-f]{16}E.*|Cs\w+?_")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def executed(program: Path) -> set[str]:
    """Runs the program with a trap at the start of each function. gdb's own breakpoints are too slow for so many."""
    gdb.execute(f"file {program}")
    gdb.execute(f"tcatch load {LIBRARY.name}")
    gdb.execute("run", to_string=True)
    process, mappings = gdb.selected_inferior(), gdb.execute("info proc mappings", to_string=True).splitlines()
    base = min(int(line.split()[0], 16) for line in mappings if LIBRARY.name in line)
    symbols = defaultdict(list)
    for address, name in re.findall(r"^(\w+) [tT] (.+)", output("nm", LIBRARY), re.MULTILINE):
        symbols[base + int(address, 16)].append(name)
    covered = {address: bytes(process.read_memory(address, 1)) for address in symbols}
    for address in covered:
        process.write_memory(address, TRAP)
    names: set[str] = set()
    gdb.execute("tcatch syscall exit_group")
    while True:
        gdb.execute("continue", to_string=True)
        address = int(gdb.parse_and_eval("$pc")) - len(TRAP)
        if address not in covered:
            gdb.execute("kill")
            return names
        process.write_memory(address, covered[address])
        gdb.execute(f"set $pc = {address}")
        names.update(symbols[address])


def warm_starts(folder: Path) -> set[str]:
    output("cargo", "rustc", "--release", "-p", "epicl-icd", "--", "-Cstrip=none", f"-Clink-arg=-Wl,-Map={folder}/map")
    output("cc", "bench/overhead.c", "-o", folder / "program", "-lOpenCL")
    names: set[str] = set()
    for backend in "auto", "gcc":
        settings = {"OCL_ICD_VENDORS": LIBRARY, "EPICL_CPU_BACKEND": backend, "XDG_CACHE_HOME": folder / backend}
        for name, value in settings.items():
            os.environ[name] = str(value)
            gdb.execute(f"set environment {name} {value}")
        output(folder / "program")
        names |= executed(folder / "program")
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
        names, sections = warm_starts(Path(folder)), SECTION.finditer(Path(folder, "map").read_text())
    wanted: dict[str, set[str]] = defaultdict(set)
    others: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    executed_bytes: dict[str, int] = defaultdict(int)
    for section in sections:
        crate, name, size = section["crate"], HASH.sub("*", section["name"]), int(section["size"], 16)
        if section["name"].removeprefix("unlikely.") in names:
            wanted[crate].add(name)
            executed_bytes[crate] += size
        else:
            others[crate][name] += size
    lines = ["/* Made by scripts/order_start.py, which says why. */", "SECTIONS { .text.start : {"]
    for crate in sorted(wanted):
        patterns = sorted({f".text.{pattern(name, others[crate])}" for name in wanted[crate]})
        lines += textwrap.wrap(f"*{crate}.*({' '.join(patterns)})", 120, subsequent_indent="    ", break_long_words=False)
    lines += ["} } INSERT BEFORE .text;", "SECTIONS { .rodata.start : {"]
    lines += [f"*{crate}.*(.rodata .rodata.*)" for crate in sorted(wanted) if executed_bytes[crate] > SLACK]
    Path("icd/start.ld").write_text("\n".join([*lines, "} } INSERT BEFORE .rodata;\n"]))


if __name__ == "__main__":
    main()
