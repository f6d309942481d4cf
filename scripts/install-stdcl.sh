# shellcheck shell=bash disable=SC2154
# STDCL's part of install.sh, which sources it. Nothing here replaces or removes a file of COPRTHR's.

stdcl_library=$PREFIX/lib/epicl/libstdcl.so
headers=$PREFIX/include/epicl
pkg_config_file=$PREFIX/lib/pkgconfig/stdcl.pc
# A tree in the shape of COPRTHR's /usr/local/browndeer.
layout=$PREFIX/lib/epicl/browndeer
commands=(clcc clld clnm)

is_link_to() {
    [[ -L $1 && $(readlink "$1") == "$2" ]]
}

write_file() {
    install -D -m 644 /dev/stdin "$DESTDIR$1"
}

linker_script() {
    printf '/* GNU ld script */\n%s\n' "$2" | write_file "$layout/lib/lib$1.so"
}

install_stdcl() {
    local name link
    install -vD -m 644 "$BUILT/libstdcl.so" "$DESTDIR$stdcl_library"
    install -vD -m 644 -t "$DESTDIR$headers" "$repository"/stdcl/include/*.{h,f90}
    # The module's format is that of one gfortran on one architecture, so it is made where it will be used.
    if [[ -z $DESTDIR ]] && command -v gfortran >/dev/null; then
        (umask 022 && gfortran -fsyntax-only -J "$headers" "$headers/stdcl.f90")
    fi

    install -d "$DESTDIR$layout/bin"
    ln -sfn ../../../include/epicl "$DESTDIR$layout/include"
    # The program then names the library by its path: it needs no LD_LIBRARY_PATH, and never loads COPRTHR's.
    linker_script stdcl "INPUT(\"$stdcl_library\" AS_NEEDED(libOpenCL.so.1))"
    linker_script ocl 'INPUT(libOpenCL.so.1)'
    linker_script coprthr_opencl 'INPUT(libOpenCL.so.1)'
    linker_script clelf '/* libstdcl reads the objects of clcc itself. */'
    for name in "${commands[@]}"; do
        ln -sfn ../../../../bin/epicl "$DESTDIR$layout/bin/$name"
        link=$DESTDIR$PREFIX/bin/$name
        if [[ ! -e $link && ! -L $link ]]; then
            ln -sv epicl "$link"
        elif ! is_link_to "$link" epicl; then
            echo "kept '$link', which is not epicl's. Ours is 'epicl $name'."
        fi
    done

    write_file "$pkg_config_file" <<PC
prefix=$(printf '%q' "$PREFIX")

Name: stdcl
Description: STDCL, COPRTHR's interface to OpenCL devices, from epicl
Version: $(sed -n 's/^version = "\(.*\)"$/\1/p' "$repository/Cargo.toml")
Cflags: -I\${prefix}/include/epicl
Libs: -L\${prefix}/lib/epicl/browndeer/lib -lstdcl
PC
}

uninstall_stdcl() {
    local name
    for name in "${commands[@]}"; do
        if is_link_to "$DESTDIR$PREFIX/bin/$name" epicl; then rm -v "$DESTDIR$PREFIX/bin/$name"; fi
    done
    if is_link_to "$DESTDIR$BROWNDEER" "$layout"; then rm -v "$DESTDIR$BROWNDEER"; fi
    rm -rfv "${DESTDIR}${layout:?}" "${DESTDIR}${headers:?}" "$DESTDIR$stdcl_library" "$DESTDIR$pkg_config_file"
}

check_browndeer() {
    local link=$DESTDIR$BROWNDEER
    [[ -f $BUILT/libstdcl.so ]] || fail "$BUILT/libstdcl.so is missing. Run 'make build' first, without sudo."
    if [[ -e $link || -L $link ]] && ! is_link_to "$link" "$layout"; then
        fail "$link exists, and may be COPRTHR's. Move it away, or set BROWNDEER to another path."
    fi
    check_writable "$link"
}

link_browndeer() {
    mkdir -p "$(dirname "$DESTDIR$BROWNDEER")"
    ln -sfnv "$layout" "$DESTDIR$BROWNDEER"
}
