#!/usr/bin/env bash
# Seeds one fuzz target and runs it: run.sh EPICL TARGET SECONDS
set -euo pipefail
epicl=$1 target=$2 seconds=$3
cd "$(dirname "$0")/.."
corpus=fuzz/corpus/$target
mkdir -p "$corpus"

kernel='constant int t[] = {1, 2}; kernel void k(global float4 *p, local int *q, int n) {
    for (int i = 0; i < n; i++) { q[i] = t[i & 1]; barrier(CLK_LOCAL_MEM_FENCE); p[i] = sqrt(p[q[0]]); } }'
case $target in
preprocessor | front_end)
    cp tests/tests/language/programs/*.cl "$corpus"
    ;;
build_options)
    echo '-D A(x,y)=#x -DB="1 2" -I"a b" -cl-std=CL3.0 -cl-fast-relaxed-math -w -Werror -g' >"$corpus/compile"
    echo '-create-library -enable-link-options -cl-denorms-are-zero' >"$corpus/link"
    ;;
binary)
    "$epicl" build <(echo "$kernel") --device sse2 --output "$corpus/binary"
    "$epicl" build <(echo "$kernel") --device sse2 --emit ir >"$corpus/ir"
    ;;
spirv)
    clang-15 -x cl -target spir64 -O1 -emit-llvm -c - -o - <<<"$kernel" | llvm-spirv-15 -o "$corpus/kernel"
    ;;
esac

# The crates under test have no unsafe code, so no sanitizer is needed, and a stable Rust will do.
ulimit -s 65536
cargo fuzz run --sanitizer none "$target" -- -max_total_time="$seconds" -timeout=60 -rss_limit_mb=1024
