#!/usr/bin/env python3
"""Times CLBlast and PyOpenCL's algorithms on the one driver that the loader shows, and checks their results."""
import ctypes
import sys
import warnings
from collections.abc import Callable

import numpy as np
import pyopencl as cl
import timing
from pyopencl import array
from pyopencl.algorithm import RadixSort
from pyopencl.scan import InclusiveScanKernel

ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112

warnings.simplefilter("ignore")
context = cl.Context([cl.get_platforms()[0].get_devices(cl.device_type.CPU)[0]])
queue = cl.CommandQueue(context)
rng = np.random.default_rng(1)


def report(name: str, action: Callable[[], object], is_right: Callable[[], object]) -> None:
    timing.report(name, lambda: (action(), queue.finish()), is_right)


def call_clblast(routine: str, layout: list[int], *arguments: float | array.Array) -> None:
    """An array stands for its buffer and an offset of 0, and an `int` for a size."""
    words: list[object] = [*layout]
    for value in arguments:
        if isinstance(value, array.Array):
            words += [ctypes.c_void_p(value.data.int_ptr), ctypes.c_size_t(0)]
        else:
            words.append(ctypes.c_float(value) if isinstance(value, float) else ctypes.c_size_t(value))
    function = getattr(ctypes.CDLL("libclblast.so.1"), routine)
    if status := function(*words, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None):
        sys.exit(f"{routine} gave {status}")


def gemm(n: int) -> None:
    a, b, c = (array.to_device(queue, rng.random((n, n), np.float32)) for _ in range(3))
    report(
        f"CLBlast GEMM, {n}",
        lambda: call_clblast("CLBlastSgemm", [ROW_MAJOR, PLAIN, PLAIN], n, n, n, 1.0, a, n, b, n, 0.0, c, n),
        lambda: np.allclose(c.get(), a.get() @ b.get(), rtol=1e-3),
    )


def gemv(n: int, form: int) -> None:
    a, x, y = (array.to_device(queue, rng.random(shape, np.float32)) for shape in [(n, n), n, n])
    report(
        f"CLBlast GEMV, {n}{', transposed' * (form == TRANSPOSED)}",
        lambda: call_clblast("CLBlastSgemv", [ROW_MAJOR, form], n, n, 1.0, a, n, x, 1, 0.0, y, 1),
        lambda: np.allclose(y.get(), (a.get().T if form == TRANSPOSED else a.get()) @ x.get(), rtol=1e-3),
    )


def algorithms() -> None:
    host = rng.integers(0, 1000, 1 << 22, np.int32)
    numbers = array.to_device(queue, host)
    sums, few = array.empty_like(numbers), numbers[: 1 << 20]
    scan = InclusiveScanKernel(context, np.int32, "a+b", neutral="0")
    sort = RadixSort(context, "int *a", key_expr="a[i]", sort_arg_names=["a"])

    def sorted_few() -> array.Array:
        return sort(few, key_bits=10, queue=queue)[0][0]

    report("PyOpenCL scan", lambda: scan(numbers, sums, queue=queue), lambda: (sums.get() == host.cumsum()).all())
    report("PyOpenCL reduction", lambda: array.sum(numbers), lambda: array.sum(numbers).get() == host.sum())
    report("PyOpenCL sort", sorted_few, lambda: (sorted_few().get() == np.sort(few.get())).all())


gemm(256)
gemm(1024)
gemv(2048, PLAIN)
gemv(2048, TRANSPOSED)
algorithms()
