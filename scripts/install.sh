#!/usr/bin/env bash
# Installs or removes epicl. The Makefile runs this with PREFIX, DESTDIR, ICD_DIR, BUILT and BROWNDEER in the
# environment.
set -euo pipefail

repository=$(dirname "$(realpath "$0")")/..
DESTDIR=${DESTDIR:-}
BROWNDEER=${BROWNDEER:-/usr/local/browndeer}

fail() {
    echo "$action: $1" >&2
    exit 1
}

# Refuses before anything is written, so that a failure leaves no half of an installation.
check_writable() {
    local folder
    folder=$(dirname "$1")
    until [[ -e $folder ]]; do folder=$(dirname "$folder"); done
    [[ -d $folder ]] || fail "$folder is not a folder."
    [[ -w $folder ]] || fail "cannot write to $folder. Use sudo, or set PREFIX and ICD_DIR to folders of your own."
}

action=${1:?usage: $0 install|install-browndeer|uninstall}
# The loader reads the library's path from any working directory.
for name in PREFIX ICD_DIR BROWNDEER; do
    [[ ${!name} == /* ]] || fail "$name must be an absolute path, not '${!name}'."
done

PREFIX=${PREFIX%/} BROWNDEER=${BROWNDEER%/}
library=$PREFIX/lib/epicl/libepicl.so
command=$PREFIX/bin/epicl
manual=$PREFIX/share/man/man1/epicl.1
icd_file=$ICD_DIR/epicl.icd
# shellcheck source=scripts/install-stdcl.sh
source "$repository/scripts/install-stdcl.sh"

case $action in
install | install-browndeer)
    for file in libepicl.so epicl; do
        [[ -f $BUILT/$file ]] || fail "$BUILT/$file is missing. Run 'make build' first, without sudo."
    done
    for file in "$library" "$command" "$manual" "$icd_file" "$headers" "$pkg_config_file"; do
        check_writable "$DESTDIR$file"
    done
    [[ $action == install ]] || check_browndeer
    # `install` replaces a file instead of overwriting it, so programs that have the old library loaded go on.
    install -vD -m 644 "$BUILT/libepicl.so" "$DESTDIR$library"
    install -vD -m 755 "$BUILT/epicl" "$DESTDIR$command"
    install -vD -m 644 "$repository/docs/epicl.1" "$DESTDIR$manual"
    printf '%s\n' "$library" | install -D -m 644 /dev/stdin "$DESTDIR$icd_file"
    echo "registered in '$DESTDIR$icd_file'"
    if [[ -f $BUILT/libstdcl.so ]]; then install_stdcl; else echo "left STDCL out: $BUILT has no libstdcl.so"; fi
    [[ $action == install ]] || link_browndeer
    ;;
uninstall)
    # The ICD file may be that of a package, or of another prefix.
    if [[ -f $DESTDIR$icd_file && $(<"$DESTDIR$icd_file") == "$library" ]]; then
        rm -v "$DESTDIR$icd_file"
    fi
    rm -fv "$DESTDIR$library" "$DESTDIR$command" "$DESTDIR$manual"
    uninstall_stdcl
    if [[ -d $DESTDIR$PREFIX/lib/epicl ]]; then
        rmdir --ignore-fail-on-non-empty "$DESTDIR$PREFIX/lib/epicl"
    fi
    ;;
*) fail "expected 'install', 'install-browndeer' or 'uninstall'." ;;
esac
