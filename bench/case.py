"""What a benchmark case is, and how its result is judged."""
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# Picks between a full problem size and a small one.
Size = Callable[[Any, Any], Any]
Judge = Callable[[np.ndarray, np.ndarray], bool]


class Local(NamedTuple):
    """A `local` pointer argument of this many bytes."""

    size: int


class Case(NamedTuple):
    """One launch. The kernel's first argument is a zeroed buffer shaped like `want`; `args` follow."""

    args: list
    globals: tuple
    local: tuple | None
    want: np.ndarray
    agrees: Judge


def padded(n: int, step: int) -> int:
    return -(-n // step) * step


def exact(got: np.ndarray, want: np.ndarray) -> bool:
    return bool((got == want).all())


def close(tolerance: float = 1e-4) -> Judge:
    """Within `tolerance` of the largest expected magnitude."""
    return lambda got, want: bool((abs(got - want) <= tolerance * abs(want).max()).all())


def mostly(share: float) -> Judge:
    """For results that rounding may tip: this share of the elements is equal."""
    return lambda got, want: bool((got == want).mean() >= share)
