"""How the scripts that programs.py runs measure: a name and the best time in seconds on each line."""
import os
import sys
import time
from collections.abc import Callable

SECONDS = 0.3
LONGEST_WAIT = 60


def is_compiling() -> bool:
    """Whether this process has a child, as it does while a driver's compiler works in the background."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def repeat(timed: Callable[[], float], seconds: float, least: int) -> list[float]:
    """Goes on until `seconds` after the last compiler, so that the final code is timed too."""
    times: list[float] = []
    until = time.perf_counter() + seconds
    while len(times) < least or time.perf_counter() < until:
        times.append(timed())
        if is_compiling() and sum(times) < LONGEST_WAIT:
            until = time.perf_counter() + seconds
    return times


def report(name: str, action: Callable[[], object], is_right: Callable[[], object]) -> None:
    """`action` returns when its work is done. Its first call, which may compile, does not count."""

    def timed() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    timed()
    times = repeat(timed, SECONDS, 2)
    if not is_right():
        sys.exit(f"{name}: wrong result")
    print(name, min(times), sep="\t", flush=True)
