#!/usr/bin/env bash
# Seeds one fuzz target and runs it: run.sh EPICL TARGET SECONDS
set -euo pipefail
epicl=$1 target=$2 seconds=$3
cd "$(dirname "$0")/.."
corpus=fuzz/corpus/$target
mkdir -p "$corpus"
options=(-max_total_time="$seconds" -timeout=60 -rss_limit_mb=1024 -print_final_stats=1)

kernel='constant int t[] = {1, 2}; kernel void k(global float4 *p, local int *q, int n) {
    for (int i = 0; i < n; i++) { q[i] = t[i & 1]; barrier(CLK_LOCAL_MEM_FENCE); p[i] = sqrt(p[q[0]]); } }'
case $target in
preprocessor)
    grep '^#' tests/tests/language/programs/macros.cl >"$corpus/macros"
    printf '#include "h"\n#if F(1, 2) > 3\nconstant int a = F(F(4,), 5);\n#endif\0#define F(x, ...) x ## __VA_ARGS__' \
        >"$corpus/include"
    options+=(-dict=fuzz/dictionaries/preprocessor)
    ;;
front_end)
    cp tests/tests/language/programs/*.cl "$corpus"
    echo "$kernel" >"$corpus/kernel"
    options+=(-dict=fuzz/dictionaries/front_end)
    ;;
build_options)
    echo '-D A(x,y)=#x -DB="1 2" -I"a b" -cl-std=CL3.0 -cl-fast-relaxed-math -w -Werror -g' >"$corpus/compile"
    echo '-create-library -enable-link-options -cl-denorms-are-zero' >"$corpus/link"
    ;;
binary)
    "$epicl" build <(echo "$kernel") --device sse2 --output "$corpus/binary"
    "$epicl" build <(echo "$kernel") --device sse2 -c --output "$corpus/object"
    "$epicl" build <(echo "$kernel") --device sse2 --emit ir >"$corpus/ir"
    ;;
remote_messages)
    shape='"kernel":{"program":1,"index":0},"shape":{"dimensions":1,"offset":[0,0,0],"global_size":[8,1,1],
        "local_size":[4,1,1],"local_argument_bytes":0,"buffers_apart":true}'
    for command in '"Fill":{"to":128,"bytes":8}' '"Copy":{"to":128,"from":256,"bytes":8}' '"Read":{"address":1,"bytes":8}' \
        '"Launch":{'"$shape"',"variables":0,"ranges":[],"after":[3],"is_timed":true}'; do
        echo '{"Command":{"device":0,"ticket":1,"command":{'"$command"'}}}' >"$corpus/${command:1:4}"
    done
    for answer in '"Address":128' '"LocalSize":[1,2,3]' '"Ran":{"nanoseconds":5}' '"Devices":[{"target":"armv7"}]'; do
        echo '{"Done":{"ticket":1,"log":"","answer":{'"$answer"'}}}' >"$corpus/${answer:1:3}"
    done
    ;;
spirv)
    clang-15 -x cl -target spir64 -O1 -emit-llvm -c - -o - <<<"$kernel" | llvm-spirv-15 -o "$corpus/kernel"
    clang-15 -cl-std=CL2.0 -target spir -O0 -emit-llvm -c tests/tests/spirv/kernels/language.cl -o - |
        llvm-spirv-15 -o "$corpus/language"
    ;;
esac

# The crates under test have no unsafe code, so no sanitizer is needed, and a stable Rust will do.
ulimit -s 65536
cargo fuzz run --sanitizer none "$target" -- "${options[@]}"
