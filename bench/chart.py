#!/usr/bin/env python3
"""Draws, from the files of `compare.py --json`, how much faster the first driver is than the better of the others."""
import argparse
import json
import math
import os
import platform
import re
from html import escape
from pathlib import Path
from statistics import geometric_mean
from typing import Any

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 150, 190, 78, 19
WIN, LOSS, INK, FAINT = "#2a6fb0", "#c8553d", "#222", "#666"


def processor() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} threads"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def compared(name: str, row: dict[str, Any]) -> tuple[float, str, str]:
    """The ratio, the case's name, and the times behind the ratio."""
    (_, ours), *peers = row.items()
    theirs = [(result["run"], label) for label, result in peers if isinstance(result, dict)]
    if not isinstance(ours, dict) or not theirs:
        raise SystemExit(f"{name} has no result to compare: {row}")
    best, label = min(theirs)
    return best / ours["run"], name, f"{ours['run'] * 1e3:.1f} ms, {label} {best * 1e3:.1f}"


def draw(tables: dict[str, dict[str, Any]]) -> str:
    suites = {suite: sorted((compared(*case) for case in table.items()), reverse=True) for suite, table in tables.items()}
    subject, *peers = next(iter(next(iter(tables.values())).values()))
    powers = [math.log2(ratio) for rows in suites.values() for ratio, _, _ in rows]
    low, high = min(0, math.floor(min(powers))), max(1, math.ceil(max(powers)))

    def place(power: float) -> float:
        return LEFT + (power - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    height = TOP + sum(len(rows) + 2 for rows in suites.values()) * ROW - ROW // 2
    parts = [
        text(16, 26, f"{subject}'s speed over the better of {' and '.join(peers)}", 'font-size="16" font-weight="bold"'),
        text(16, 45, f"{processor()}. Logarithmic scale; longer is faster.", f'fill="{FAINT}"'),
    ]
    for power in range(low, high + 1):
        colour = INK if power == 0 else "#ddd"
        parts.append(f'<path d="M{place(power):.0f} {TOP - 6}V{height - 12}" stroke="{colour}"/>')
        parts.append(text(place(power), TOP - 11, f"{2.0**power:g}×", f'text-anchor="middle" fill="{FAINT}"'))
    y = TOP
    for suite, rows in suites.items():
        mean = (geometric_mean(ratio for ratio, _, _ in rows), suite, "")
        for ratio, name, times in [mean, *rows]:
            start, end = sorted((place(0), place(math.log2(ratio))))
            weight = "" if times else 'font-weight="bold"'
            colour = INK if not times else WIN if ratio >= 1 else LOSS
            parts.append(f'<rect x="{start:.1f}" y="{y}" width="{end - start:.1f}" height="{ROW - 5}" fill="{colour}"/>')
            parts.append(text(16, y + 11, name, weight))
            parts.append(text(end + 5, y + 11, f"{ratio:.2f}×", weight))
            parts.append(text(WIDTH - 16, y + 11, times or "geometric mean", f'text-anchor="end" fill="{FAINT}"'))
            y += ROW
        y += ROW
    size = f'width="{WIDTH}" height="{height}"'
    style = f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="one file for each suite, named after it")
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    tables = {path.stem: json.loads(path.read_text())["table"] for path in options.results}
    options.output.write_text(draw(tables), encoding="utf-8")


if __name__ == "__main__":
    main()
