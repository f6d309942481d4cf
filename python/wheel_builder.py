"""Makes epicl's wheel.

pip calls `build_wheel`, which builds for this machine. As a script, it packs a finished build as a manylinux wheel:
wheel_builder.py BUILD_FOLDER NEWEST_GLIBC OUTPUT_FOLDER
"""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
# By the machine's number in an ELF header.
ARCHITECTURES = {40: "armv7l", 62: "x86_64", 183: "aarch64"}


def version() -> str:
    return re.findall(r'^version = "(.*)"$', (REPOSITORY / "Cargo.toml").read_text(encoding="utf-8"), re.MULTILINE)[0]


def metadata() -> bytes:
    fields = f"""Metadata-Version: 2.1
Name: epicl
Version: {version()}
Summary: OpenCL driver for CPUs and the Epiphany coprocessor
License: MIT OR Apache-2.0
Requires-Python: >=3.7
Description-Content-Type: text/markdown

"""
    return fields.encode() + (REPOSITORY / "README.md").read_bytes()


def pack(built: Path, system: str, output: Path) -> str:
    """Gives the wheel's name. `system` is its platform tag without the architecture."""
    library = (built / "libepicl.so").read_bytes()
    tag = f"py3-none-{system}_{ARCHITECTURES[int.from_bytes(library[18:20], 'little')]}"
    info = f"epicl-{version()}.dist-info"
    files = {f"epicl/{path.name}": path.read_bytes() for path in sorted((REPOSITORY / "python/epicl").glob("*.py"))}
    files.update(
        {
            "epicl/epicl": (built / "epicl").read_bytes(),
            # The loader in PyOpenCL's wheel reads this folder's ICD files, and has it on its library path.
            "pyopencl/.libs/libepicl.so": library,
            "pyopencl/.libs/epicl.icd": b"libepicl.so\n",
            f"{info}/METADATA": metadata(),
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: epicl\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
            f"{info}/entry_points.txt": b"[console_scripts]\nepicl = epicl.__main__:main\n",
        }
    )
    files.update({f"{info}/{path.name}": path.read_bytes() for path in sorted(REPOSITORY.glob("LICENSE-*"))})
    record = ""
    for name, contents in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(contents)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    output.mkdir(parents=True, exist_ok=True)
    path = output / f"epicl-{version()}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if contents.startswith(b"\x7fELF") else 0o100644) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return path.name


def pack_manylinux(built: Path, glibc: str, output: Path) -> str:
    command = ["readelf", "--version-info", str(built / "libepicl.so"), str(built / "epicl")]
    minors = re.findall(r"GLIBC_2\.(\d+)", subprocess.check_output(command, text=True))
    needed = max(map(int, minors))
    if needed > int(glibc.split(".")[1]):
        sys.exit(f"wheel: the build in {built} needs glibc 2.{needed}, which is newer than {glibc}.")
    return pack(built, f"manylinux_{glibc.replace('.', '_')}", output)


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    if not shutil.which("cargo"):
        sys.exit("epicl is built from source with Rust 1.95 or later, and cargo is not on PATH. Install Rust, or a wheel.")
    target = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
    packages = ["--package", "epicl-icd", "--package", "epicl-cli"]
    subprocess.check_call(["cargo", "build", "--release", "--target-dir", str(target), *packages], cwd=REPOSITORY)
    return pack(target / "release", "linux", Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"epicl-{version()}"
    path = Path(sdist_directory).resolve() / f"{name}.tar.gz"
    description = f"--add-virtual-file={name}/PKG-INFO:{metadata().decode()}"
    subprocess.check_call(["git", "archive", f"--prefix={name}/", description, "-o", str(path), "HEAD"], cwd=REPOSITORY)
    return path.name


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(Path(sys.argv[3]) / pack_manylinux(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
