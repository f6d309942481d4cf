"""How to run each suite, and how to read its results."""

import bz2
import dataclasses
import json
import pathlib
import re
import subprocess
import sys
from collections.abc import Callable
from xml.etree import ElementTree

# Each test's status: `pass`, `fail`, `skip`, or a word of the suite's own.
Results = dict[str, str]

# MD5, SHA-1, MD4, NTLM, SHA-256, SHA-512, SHA3-256, md5crypt, bcrypt and WPA.
HASHCAT_MODES = [0, 100, 900, 1000, 1400, 1700, 17400, 500, 3200, 22000]

FFT_SHAPES = ["-x 1024", "-x 1000", "-x 343", "-x 16384", "-x 64 -y 48", "-x 16 -y 16 -z 8", "-x 512 --double"]

# Each OpenCL filter, and what does the same in software.
FFMPEG_FILTERS = {
    "avgblur_opencl=2": "avgblur=2",
    "boxblur_opencl=2:1:2:1": "boxblur=2:1:2:1",
    "convolution_opencl=0 -1 0 -1 5 -1 0 -1 0": "convolution=0 -1 0 -1 5 -1 0 -1 0",
    "dilation_opencl": "dilation",
    "erosion_opencl": "erosion",
    "prewitt_opencl": "prewitt",
    "sobel_opencl": "sobel",
    "transpose_opencl": "transpose",
    "unsharp_opencl": "unsharp",
    "pad_opencl=192:160:16:8": "pad=192:160:16:8",
}
# In decibels. The two versions of a filter round differently.
FFMPEG_LEAST_PSNR = 45


@dataclasses.dataclass
class Setting:
    judges: pathlib.Path
    output: pathlib.Path
    environment: dict[str, str]

    def run(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        """Gives both outputs as one, and adds them to the log."""
        words = [str(word) for word in command]
        finished = subprocess.run(
            words,
            cwd=self.output,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        with (self.output / "log").open("a") as log:
            log.write(f"$ {' '.join(words)}\n{finished.stdout}\n")
        return finished


def verdict(passed: object) -> str:
    return "pass" if passed else "fail"


def piglit(setting: Setting, **variables: str) -> Results:
    setting.run("piglit", "run", "cl", "-1", "--overwrite", "--timeout", 600, "piglit", **variables)
    with bz2.open(setting.output / "piglit" / "results.json.bz2") as file:
        return {name: test["result"] for name, test in json.load(file)["tests"].items()}


def piglit_on_emulator(setting: Setting) -> Results:
    return piglit(setting, EPICL_EPIPHANY="emulator", PIGLIT_CL_DEVICE="Epiphany")


def pytest(setting: Setting, tests: pathlib.Path, **variables: str) -> Results:
    report = setting.output / "report.xml"
    report.unlink(missing_ok=True)
    setting.run(
        sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}", tests, **variables
    )
    if not report.exists():
        return {"pytest": "crash"}
    statuses = {"failure": "fail", "error": "fail", "skipped": "skip"}
    results = {}
    for case in ElementTree.parse(report).iter("testcase"):
        # PyOpenCL's test names hold the device's, with its address.
        name = re.sub(
            r"<context factory for <.*?>>-?", "", f"{case.get('classname', '').split('.')[-1]}::{case.get('name')}"
        )
        results[name.removesuffix("[]")] = next((statuses[part.tag] for part in case if part.tag in statuses), "pass")
    return results


def pyopencl(setting: Setting) -> Results:
    return pytest(setting, setting.judges / "pyopencl" / "test", PYOPENCL_TEST="epicl")


def tinygrad(setting: Setting) -> Results:
    return pytest(setting, setting.judges / "tinygrad" / "test" / "test_tiny.py", DEV="CL", CACHELEVEL="0")


def opencv(setting: Setting) -> Results:
    tests = pathlib.Path(__file__).resolve().with_name("opencv_operations.py")
    return pytest(
        setting, tests, OPENCV_OPENCL_DEVICE=":CPU:", OPENCV_OPENCL_RAISE_ERROR="1", OPENCV_OPENCL_CACHE_ENABLE="0"
    )


def clblast_routines(output: str) -> Results:
    """A program tests its routine in each precision. One that is cut short has no count, and fails."""
    plain = re.sub(r"\x1b\[[0-9;]*m", "", output)
    _, *routines = plain.split("* Starting tests for the '")
    return {text.split("'")[0]: verdict(" 0 test(s) failed" in text) for text in routines}


def clblast(setting: Setting) -> Results:
    results: Results = {}
    for path in sorted(pathlib.Path("/usr/bin").glob("clblast_test_x*")):
        finished = setting.run(path, "-platform", 0, "-device", 0)
        results |= clblast_routines(finished.stdout)
        if finished.returncode not in (0, 1):
            results[path.name] = "crash"
    return results


def clfft(setting: Setting) -> Results:
    return {
        shape: verdict("*PASS*" in setting.run("clFFT-client", "-c", "-p", 1, *shape.split()).stdout)
        for shape in FFT_SHAPES
    }


def hashcat(setting: Setting) -> Results:
    """A benchmark begins with the mode's self-test, and gives no speed if that fails."""
    results = {}
    for mode in HASHCAT_MODES:
        finished = setting.run("hashcat", "--benchmark", "-m", mode, "-D", 1, XDG_DATA_HOME=str(setting.output))
        results[f"mode {mode}"] = verdict("Speed.#1" in finished.stdout and "self-test failed" not in finished.stdout)
    return results


def ffmpeg(setting: Setting) -> Results:
    results = {}
    for opencl, software in FFMPEG_FILTERS.items():
        # The two versions of a filter treat the picture's edge differently.
        graph = (
            "testsrc2=size=160x128:duration=0.2,format=yuv420p,split[a][b];"
            f"[a]hwupload,{opencl},hwdownload,format=yuv420p,crop=iw-16:ih-16[x];[b]{software},crop=iw-16:ih-16[y];[x][y]psnr"
        )
        device = ["-init_hw_device", "opencl=device:0.0", "-filter_hw_device", "device"]
        finished = setting.run("ffmpeg", "-hide_banner", *device, "-filter_complex", graph, "-f", "null", "-")
        psnr = re.search(r"PSNR.* min:(\S+)", finished.stdout)
        results[opencl.split("=")[0]] = verdict(
            finished.returncode == 0 and psnr and float(psnr[1]) >= FFMPEG_LEAST_PSNR
        )
    return results


SUITES: dict[str, Callable[[Setting], Results]] = {
    "piglit": piglit,
    "piglit-emulator": piglit_on_emulator,
    "pyopencl": pyopencl,
    "clblast": clblast,
    "clfft": clfft,
    "hashcat": hashcat,
    "opencv": opencv,
    "ffmpeg": ffmpeg,
    "tinygrad": tinygrad,
}
