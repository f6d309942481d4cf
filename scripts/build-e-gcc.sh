#!/usr/bin/env bash
# Builds epiphany-elf binutils and gcc from the distribution's source packages, once, outside the checkout.
set -euo pipefail

prefix=${XDG_DATA_HOME:-$HOME/.local/share}/epicl/toolchain
mkdir -p "$(dirname "$prefix")"
exec 9>"$prefix.lock"
flock 9
[ ! -x "$prefix/bin/epiphany-elf-gcc" ] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
log=$prefix.log
: >"$log"
jobs=$(nproc)
# Installed under another name and renamed last, so that an interrupted build is never found. gcc relocates itself.
staging=$work/toolchain
export PATH=$staging/bin:$PATH

step() {
    local title=$1
    shift
    printf 'e-gcc: %s ' "$title"
    "$@" >>"$log" 2>&1 &
    local child=$! seconds=0
    while kill -0 "$child" 2>/dev/null; do
        sleep 1
        ((++seconds % 10)) || printf .
    done
    wait "$child" || {
        printf ' failed. The end of %s:\n' "$log"
        tail -n 20 "$log"
        exit 1
    }
    printf ' %d s\n' "$seconds"
}

unpack() {
    mkdir "$work/binutils" "$work/gcc" "$work/binutils-build" "$work/gcc-build"
    tar -xf /usr/src/binutils/binutils-*.tar.xz -C "$work/binutils" --strip-components=1
    tar -xf /usr/src/gcc-12/gcc-12*.tar.xz -C "$work/gcc" --strip-components=1 --exclude="*/gcc/testsuite/g*"
}

build_binutils() {
    cd "$work/binutils-build"
    ../binutils/configure --target=epiphany-elf --prefix="$staging" --disable-nls --disable-werror CFLAGS=-O0
    make -j"$jobs" MAKEINFO=true all-binutils all-gas all-ld
    make MAKEINFO=true install-strip-binutils install-strip-gas install-strip-ld
}

build_gcc() {
    cd "$work/gcc-build"
    ../gcc/configure --target=epiphany-elf --prefix="$staging" --enable-languages=c --with-newlib --without-headers \
        --disable-nls --disable-shared --disable-threads --disable-libssp --disable-libquadmath --disable-lto \
        CFLAGS=-O1 CXXFLAGS=-O1
    make -j"$jobs" MAKEINFO=true all-gcc
}

install_gcc() {
    cd "$work/gcc-build"
    make -j"$jobs" MAKEINFO=true all-target-libgcc
    # Debian strips gcc's manual, which this stamp would otherwise be checked against.
    touch gcc/s-tm-texi
    make MAKEINFO=true install-strip-gcc install-target-libgcc
    rm -rf "$prefix" "$prefix.new"
    mv "$staging" "$prefix.new"
    mv "$prefix.new" "$prefix"
}

echo "e-gcc: building into $prefix; about ten minutes on two cores, once."
step "1/4 unpacking" unpack
step "2/4 binutils" build_binutils
step "3/4 gcc" build_gcc
step "4/4 libgcc" install_gcc
