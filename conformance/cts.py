"""Runs a folder of Khronos CTS programs. That takes hours, so each finished run is noted, and none is made twice."""

import dataclasses
import fnmatch
import hashlib
import json
import pathlib
import re

from suites import Results, Setting


@dataclasses.dataclass(frozen=True)
class Program:
    """`test_NAME`. Its arguments choose a reduced mode where the full one takes days."""

    name: str
    arguments: str = ""
    # The pattern of the tests that each get a process, because they are long or do not report together.
    one_by_one: str = ""
    needs_display: bool = False


WHOLE = """api compiler basic buffers events profiling mem_host_flags multiples device_partition device_timer computeinfo
    svm atomics workgroups geometrics generic_address_space printf commonfns subgroups contractions relationals vectors
    cl_khr_command_buffer cl_khr_mutable_dispatch cl_ext_buffer_device_address cl_khr_kernel_clock"""
IMAGES = """cl_get_info cl_copy_images cl_fill_images cl_read_write_images samplerless_reads kernel_image_methods
    image_streams"""
PROGRAMS = [
    *(Program(name) for name in WHOLE.split()),
    *(Program(name, "small_images") for name in IMAGES.split()),
    Program("spirv_new", "--spirv-binaries-path {spirv}"),
    Program("select", "-w"),
    Program("half", "-w -[4096]"),
    Program("non_uniform_work_group", one_by_one="*"),
    Program("allocations", "single 5% all"),
    Program("allocations", "multiple 5% all"),
    Program("thread_dimensions", one_by_one="quick_*"),
    Program("c11_atomics", "-internalIterations 100"),
    Program("integer_ops", "-w"),
    Program("conversions", "-w -[4096]"),
    Program("bruteforce", "-w -[1024]", one_by_one="*"),
    Program("gl", one_by_one="*", needs_display=True),
]

# Each suite's programs, and its variables.
SUITES: dict[str, tuple[set[str], dict[str, str]]] = {
    "cts": ({program.name for program in PROGRAMS}, {}),
    "cts-builtin": ({"basic", "api", "compiler", "bruteforce"}, {"EPICL_CPU_BACKEND": "builtin"}),
    "cts-emulator": (
        {"basic", "api", "compiler"},
        {"EPICL_EPIPHANY": "emulator", "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_ACCELERATOR"},
    ),
}


def digest(file: pathlib.Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]


class Runner:
    def __init__(self, suite: str, setting: Setting, folder: pathlib.Path, library: pathlib.Path) -> None:
        self.setting, self.folder = setting, folder
        self.names, self.variables = SUITES[suite]
        self.notes = setting.output / f"finished-{digest(library)}"
        self.notes.mkdir(exist_ok=True)

    def results(self, chosen: list[str]) -> Results:
        results: Results = {}
        for program in PROGRAMS:
            if program.name in self.names and (not chosen or program.name in chosen):
                label = f"{program.name} {program.arguments}".strip()
                results |= {f"{label}/{test}": status for test, status in self.run_program(program).items()}
        return results

    def run_program(self, program: Program) -> Results:
        path = next((path for path in sorted(self.folder.rglob(f"test_{program.name}")) if path.is_file()), None)
        if path is None:
            return {"program": "missing"}
        spirv = next(self.folder.rglob("spirv_bin"), self.folder) if "{spirv}" in program.arguments else None
        arguments = [word.format(spirv=spirv) for word in program.arguments.split()]
        runs: list[list[str]] = [[]]
        if program.one_by_one:
            listed = re.findall(r"^\t(\S+)$", self.setting.run(path, "--list").stdout, re.MULTILINE)
            runs = [[test] for test in fnmatch.filter(listed, program.one_by_one)]
        results: Results = {}
        for test in runs:
            results |= self.run_once(program, path, arguments + test, "".join(test) or "program")
        # A program whose extension the driver lacks skips everything, and succeeds.
        return results if set(results.values()) - {"skip"} else results | {"program": "idle"}

    def run_once(self, program: Program, path: pathlib.Path, arguments: list[str], name: str) -> Results:
        settings = sorted(item for item in (self.setting.environment | self.variables).items() if "CL_" in item[0])
        key = hashlib.sha256(repr((digest(path), arguments, settings)).encode()).hexdigest()[:16]
        note = self.notes / f"{program.name}-{key}.json"
        if not note.exists():
            print(f"  {path.name} {' '.join(arguments)}", flush=True)
            report = self.setting.output / "report.json"
            report.unlink(missing_ok=True)
            display = ["xvfb-run", "--auto-servernum"] if program.needs_display else []
            variables = self.variables | {"CL_CONFORMANCE_RESULTS_FILENAME": str(report)}
            # Some programs read files that lie beside them.
            finished = self.setting.run("env", "--chdir", path.parent, *display, path, *arguments, **variables)
            results = json.loads(report.read_text())["results"] if report.exists() else {}
            if "fail" not in results.values() and (finished.returncode != 0 or not results):
                results[name] = "crash" if finished.returncode != 0 else "idle"
            report.write_text(json.dumps(results))
            report.rename(note)
        noted: Results = json.loads(note.read_text())
        return noted
