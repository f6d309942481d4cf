#!/usr/bin/env bash
# Installs the two peers from conda-forge, and numpy and PyOpenCL, into the given folder. Further arguments name
# more Python packages. What is there stays.
set -euo pipefail

folder=${1:?usage: $0 FOLDER [PACKAGE...]}
shift

install_peer() {
    [[ -d $folder/$1/etc/OpenCL/vendors ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "bench: the peers are installed with micromamba, which is not on PATH." >&2
        echo "bench: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
        exit 1
    fi
    echo "bench: installing $2 into $folder/$1"
    micromamba create --yes --quiet --prefix "$folder/$1" --override-channels --channel conda-forge "$2"
}

install_peer pocl pocl-cpu=7.1
install_peer intel intel-opencl-rt=2026.2
if ! "$folder/python/bin/python" -c 'import mako, numpy, pyopencl' 2>/dev/null; then
    echo "bench: installing numpy and PyOpenCL into $folder/python"
    /usr/bin/python3 -m venv "$folder/python"
    "$folder/python/bin/pip" install --quiet mako numpy pyopencl
fi
if (($# > 0)); then
    "$folder/python/bin/pip" install --quiet "$@"
fi
