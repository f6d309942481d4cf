#!/usr/bin/env bash
# Unpacks Debian's builds of what the tests load and run, for another architecture and without installing it:
# arm-libraries.sh ARCHITECTURE FOLDER
set -euo pipefail

architecture=${1:?usage: $0 ARCHITECTURE FOLDER}
folder=$(realpath -m "${2:?usage: $0 ARCHITECTURE FOLDER}")
[[ -x $folder/clinfo ]] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial
touch status
apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status"
    -o "Dir::Cache=$work")
"${apt[@]}" update
"${apt[@]}" download clinfo ocl-icd-libopencl1 ocl-icd-opencl-dev libmpfr6 libgmp10 libpng16-16 libpng-dev zlib1g
for package in *.deb; do dpkg-deb --extract "$package" root; done
mkdir -p "$folder"
find root -path '*/lib/*' -name 'lib*.so*' -exec cp -a -t "$folder" {} +
cp root/usr/bin/clinfo "$folder"
