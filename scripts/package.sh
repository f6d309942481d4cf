#!/usr/bin/env bash
# Makes a .deb of a finished build: package.sh ARCHITECTURE BUILD_FOLDER NEWEST_GLIBC OUTPUT_FOLDER
set -euo pipefail
umask 022

if (($# != 4)); then
    echo "usage: $0 ARCHITECTURE BUILD_FOLDER NEWEST_GLIBC OUTPUT_FOLDER" >&2
    exit 2
fi
architecture=$1 built=$2 glibc=$3 output=$4
repository=$(dirname "$(realpath "$0")")/..
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$repository/Cargo.toml")

needed=$(readelf --version-info "$built"/{libepicl.so,libstdcl.so,epicl} | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
if [[ $(printf '%s\n' "$needed" "$glibc" | sort -V | tail -n 1) != "$glibc" ]]; then
    echo "package: the build in $built needs glibc $needed, which is newer than $glibc." >&2
    exit 1
fi

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
DESTDIR=$root PREFIX=/usr ICD_DIR=/etc/OpenCL/vendors BUILT=$built "$repository/scripts/install.sh" install >/dev/null
gzip -9n "$root/usr/share/man/man1/epicl.1"
install -D -m 644 "$repository/LICENSE-MIT" "$root/usr/share/doc/epicl/copyright"
install -m 644 "$repository/LICENSE-APACHE" "$repository"/docs/*.md "$root/usr/share/doc/epicl"

# The ICD file is no conffile: left behind after a removal, it would name a library that is gone.
size=$(du -sk "$root" | cut -f 1)
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: epicl
Version: $version
Architecture: $architecture
Maintainer: The epicl developers
Installed-Size: $size
Depends: libc6 (>= $glibc)
Recommends: gcc, ocl-icd-libopencl1 | libopencl1
Suggests: ocl-icd-opencl-dev, libboost-dev, gfortran
Provides: opencl-icd
Section: libs
Priority: optional
Description: OpenCL driver for CPUs and the Epiphany coprocessor
 epicl compiles OpenCL C and SPIR-V with gcc, and runs them on the host's
 processor and on the Epiphany chip of a Parallella board.
 It includes STDCL and clcc, for programs that were written for COPRTHR.
CONTROL

# A Fortran module suits only the gfortran that made it.
install -m 755 /dev/stdin "$root/DEBIAN/postinst" <<'SCRIPT'
#!/bin/sh
if command -v gfortran >/dev/null; then
    gfortran -fsyntax-only -J /usr/include/epicl /usr/include/epicl/stdcl.f90 || true
fi
SCRIPT
install -m 755 /dev/stdin "$root/DEBIAN/prerm" <<'SCRIPT'
#!/bin/sh
rm -f /usr/include/epicl/stdcl.mod
SCRIPT

# Ubuntu 14.04's dpkg reads a control archive only in gzip.
mkdir -p "$output"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output/epicl_${version}_$architecture.deb"
