"""Runs a process on one OpenCL driver."""
import os
from pathlib import Path


def parse(pairs: list[str]) -> dict[str, str]:
    """Each pair is LABEL=ICD, with an .icd file or a driver's library."""
    return {label: os.path.abspath(path) for label, path in (pair.split("=", 1) for pair in pairs)}


def environment(driver: str, cache: str) -> dict[str, str]:
    env = dict(os.environ, OCL_ICD_VENDORS=driver, XDG_CACHE_HOME=cache, XDG_DATA_HOME=cache)
    env.update(PYOPENCL_NO_CACHE="1", OPENBLAS_NUM_THREADS="1")
    # A peer from a conda prefix needs that prefix's libstdc++, and the application would load the system's first.
    prefix, in_prefix, _ = driver.partition("/etc/OpenCL/vendors/")
    if in_prefix and Path(prefix + "/lib/libstdc++.so.6").exists():
        env["LD_PRELOAD"] = prefix + "/lib/libstdc++.so.6"
    return env
