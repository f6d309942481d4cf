"""How the scripts that programs.py runs measure: a name and the best time in seconds on each line."""
import sys
import time
from collections.abc import Callable

SECONDS = 0.3


def report(name: str, action: Callable[[], object], is_right: Callable[[], object]) -> None:
    """`action` returns when its work is done. Its first call, which may compile, does not count."""

    def timed() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    timed()
    times, until = [timed(), timed()], time.perf_counter() + SECONDS
    while time.perf_counter() < until:
        times.append(timed())
    if not is_right():
        sys.exit(f"{name}: wrong result")
    print(name, min(times), sep="\t", flush=True)
