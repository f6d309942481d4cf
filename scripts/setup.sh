#!/usr/bin/env bash
# Installs what the named groups of packages.txt lack. Two groups mean more:
#   epiphany  builds e-gcc, unless an eSDK or an earlier build has one
#   lint      also puts the Python linters into a virtual environment
set -euo pipefail

scripts=$(dirname "$(realpath "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}/epicl

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_group() {
    local packages package missing=()
    read -ra packages <<<"$(awk -v group="$1" '$1 == group { $1 = ""; printf "%s", $0 }' "$scripts/packages.txt")"
    if ((${#packages[@]} == 0)); then
        echo "setup: $scripts/packages.txt has no group '$1'." >&2
        exit 2
    fi
    if ! command -v apt-get >/dev/null; then
        echo "setup: this system has no apt-get. Going on, in the hope that it has the like of: ${packages[*]}"
        return
    fi
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "setup: installing with apt-get$( ((EUID == 0)) || echo ', which needs sudo'): ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# The places where the driver looks.
has_e_gcc() {
    local folder search=$PATH
    for folder in ${EPIPHANY_HOME:+"$EPIPHANY_HOME"} /opt/adapteva/esdk; do
        search+=:$folder/tools/e-gnu/bin
    done
    search+=:$data/toolchain/bin
    PATH=$search type -P e-gcc >/dev/null || PATH=$search type -P epiphany-elf-gcc >/dev/null
}

install_python_linters() {
    [[ -x $data/linters/bin/ruff && -x $data/linters/bin/mypy ]] && return
    echo "setup: installing ruff and mypy into $data/linters"
    /usr/bin/python3 -m venv "$data/linters"
    "$data/linters/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0
}

if (($# == 0)); then
    echo "usage: $0 GROUP...   (epiphany, or a group of $scripts/packages.txt)" >&2
    exit 2
fi
for group; do
    case $group in
    epiphany)
        has_e_gcc && continue
        install_group e-gcc
        "$scripts/build-e-gcc.sh"
        ;;
    lint)
        install_group lint
        install_python_linters
        ;;
    *) install_group "$group" ;;
    esac
done
