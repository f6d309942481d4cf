#!/usr/bin/env bash
# Puts the suites that come from PyPI into a folder: setup.sh FOLDER
set -euo pipefail
folder=$1
# Their tests are only in the source distributions.
with_tests=(pyopencl==2026.1.5 tinygrad==0.14.0)

[[ -x $folder/python/bin/pip ]] || /usr/bin/python3 -m venv "$folder/python"
"$folder/python/bin/pip" install --quiet "${with_tests[@]}" opencv-python-headless==5.1.0.95 mako numpy scipy pytest pytest-timeout

for package in "${with_tests[@]}"; do
    name=${package%==*}
    archive=$folder/${package/==/-}.tar.gz
    [[ -f $archive ]] && [[ -d $folder/$name ]] && continue
    "$folder/python/bin/pip" download --quiet --no-deps --no-binary "$name" --dest "$folder" "$package"
    rm -rf "${folder:?}/$name"
    mkdir "$folder/$name"
    tar --extract --file "$archive" --directory "$folder/$name" --strip-components 1 "${package/==/-}/test"
done
