#!/usr/bin/env python3
"""Times the common built-in functions on several drivers by processor time, in nanoseconds for each call.

"wide" is a launch of many work-items, which a driver can put in the lanes of its vectors. "scalar" is one work-item whose
calls wait for each other, so it shows their latency. A ratio above 1 means that the first driver is faster than the best
of the others. The accuracy test checks the results; here the drivers only have to agree roughly.
"""
import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from statistics import geometric_mean

import drivers
import numpy as np

# x lies between 0.25 and 0.75, y between 1 and 2, and n between 13 and 20.
REAL = [
    "exp(x)", "exp2(x)", "expm1(x)", "log(x)", "log2(x)", "log10(x)", "log1p(x)", "pow(x,y)", "pow(x,(T)2.2f)",
    "pow(x,(T)3)", "pow(x,(T)-1.5f)", "pown(x,n)", "pown(x,6)", "sqrt(x)", "rsqrt(x)", "cbrt(x)", "hypot(x,y)", "y/x",
    "sin(9*x)", "cos(9*x)", "tan(x)", "sinpi(9*x)", "asin(x)", "acos(x)", "atan(9*x)", "atan2(x,y)", "sinh(x)",
    "tanh(9*x)", "erf(3*x)", "erfc(3*x)", "lgamma(9*x)", "fmod(9*x,y)", "floor(9*x)", "round(9*x)", "fmin(x,y-1)",
    "ldexp(x,n-16)", "length((T3)(x,y,x))", "normalize((T3)(x,y,x)).y",
]
SINGLE = [
    "native_exp(x)", "native_log(x)", "native_sin(9*x)", "native_powr(x,y)", "native_rsqrt(x)", "native_recip(x)",
]
CALLS = [("float", call) for call in REAL + SINGLE] + [("double", call) for call in REAL]
ITEMS, TURNS = 4096, 256

# Idle threads that spin would count as processor time. epicl is kept from its interim code.
ONE_THREAD = {"EPICL_CPU_THREADS": "1", "DPCPP_CPU_NUM_CUS": "1", "POCL_CPU_MAX_CU_COUNT": "1", "EPICL_CPU_BACKEND": "gcc"}

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef {type} T;
typedef {type}3 T3;
kernel void calls(global T *out, global const T *xs, global const T *ys, global const int *ns, int turns, T feedback) {{
    const int i = get_global_id(0);
    T sum = 0, result = 0;
    for (int turn = 0; turn < turns; turn++) {{
        const int at = i + (turn & 255);
        const T x = {argument}, y = ys[at];
        const int n = ns[at];
        result = {call};
        sum += result;
    }}
    out[i] = sum;
}}"""


def measure(only: list[str]) -> None:
    """Child process: prints, for each call and form, its nanoseconds and the mean of its results."""
    import pyopencl as cl

    warnings.simplefilter("ignore")
    context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU)[:1])
    queue, rng = cl.CommandQueue(context), np.random.default_rng(1)
    x, y, n = rng.uniform(0.25, 0.75, ITEMS + 256), rng.uniform(1, 2, ITEMS + 256), rng.integers(13, 21, ITEMS + 256, np.int32)
    for name, call in CALLS:
        if only and not any(call.startswith(start) for start in only):
            continue
        real = np.float32 if name == "float" else np.float64
        out = np.zeros(ITEMS, real)
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for data in [out, real(x), real(y), n]]
        for form, argument, items, turns in [("wide", "xs[at]", ITEMS, TURNS), ("scalar", "xs[at] + feedback * result", 1, 256 * TURNS)]:
            kernel = cl.Program(context, SOURCE.format(type=name, call=call, argument=argument)).build().calls
            kernel.set_args(*buffers, np.int32(turns), real(0))
            times = []
            for _ in range(6):
                start = time.process_time()
                cl.enqueue_nd_range_kernel(queue, kernel, (items,), (min(items, 256),)).wait()
                times.append(time.process_time() - start)
            cl.enqueue_copy(queue, out, buffers[0])
            print(json.dumps([f"{name} {call}", form, min(times) / items / turns * 1e9, float(out[:items].mean()) / turns]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drivers", nargs="*", metavar="LABEL=ICD")
    parser.add_argument("--only", default="", help="the starts of some calls, with spaces between")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(options.only.split())
    icds = drivers.parse(options.drivers)
    if len(icds) < 2:
        parser.error("name at least two drivers")
    rows: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for driver in icds.values():
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-B", __file__, "--measure", "--only", options.only]
            lines = subprocess.check_output(command, env=drivers.environment(driver, cache) | ONE_THREAD, text=True).splitlines()
        for call, form, nanoseconds, mean in map(json.loads, lines):
            rows.setdefault(call, {}).setdefault(form, []).append((nanoseconds, mean))
    ratios: dict[str, list[float]] = {"wide": [], "scalar": []}
    print(f"{'':34}", *(f"{word:>8}" for form in ratios for word in [*icds, form]))
    for call, row in rows.items():
        cells: list[float] = []
        for form, results in row.items():
            (ours, *theirs), means = zip(*results)
            if not np.allclose(means, means[0], rtol=1e-2, atol=1e-3):
                sys.exit(f"{call}: the drivers' results differ: {means}")
            ratios[form].append(min(theirs) / ours)
            cells += [ours, *theirs, ratios[form][-1]]
        print(f"{call:34}", *(f"{cell:8.2f}" for cell in cells))
    for form, all_ratios in ratios.items():
        print(f"{form}: geometric mean {geometric_mean(all_ratios):.2f}x, worst case {min(all_ratios):.2f}x")


if __name__ == "__main__":
    main()
