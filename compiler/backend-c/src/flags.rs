//! The options that gcc gets.

use crate::Symbols;
use epicl_abi::Target;

pub fn gcc_flags(target: Target, symbols: Symbols) -> Vec<&'static str> {
    let mut flags = vec!["-std=gnu99", "-w", "-fsigned-char", "-flax-vector-conversions"];
    // The IR's meaning: contraction is decided, integers and pointers wrap, and memory has no types.
    flags.extend(["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-overflow", "-fwrapv"]);
    flags.extend(["-fno-strict-aliasing", "-fno-delete-null-pointer-checks"]);
    // There is no C library.
    flags.extend(["-ffreestanding", "-fno-stack-protector", "-fno-tree-loop-distribute-patterns"]);
    // e-gcc 5 makes wrong code at -Og.
    let debug_level = if target.is_cpu() { "-Og" } else { "-O1" };
    let level = if target.is_x86() { "-O1" } else { "-O2" };
    match symbols {
        Symbols::None => flags.extend([level, "-fno-asynchronous-unwind-tables"]),
        Symbols::Lines => flags.extend([level, "-gdwarf-4", "-g1"]),
        // Variables stay in memory, and gdb finds a function's first statement by its frame pointer.
        Symbols::Variables => {
            flags.extend([debug_level, "-gdwarf-4", "-g", "-fno-var-tracking", "-fno-omit-frame-pointer"])
        }
    }
    // The vectoriser has done what is worth doing. e-gcc crashes on this pass.
    flags.push("-fno-tree-vectorize");
    if target.is_x86() {
        // The IR is optimised already, and the processor reorders. These passes take much time and find next to nothing.
        flags.extend(["-fno-tree-pta", "-fno-tree-dominator-opts", "-fno-tree-reassoc", "-fno-tree-bit-ccp"]);
        flags.extend(["-fno-dse", "-fno-tree-dse", "-fno-tree-copy-prop", "-fno-tree-phiprop", "-fno-ssa-backprop"]);
        flags.extend(["-fno-ipa-pure-const", "-fno-shrink-wrap", "-fno-tree-slsr", "-fno-thread-jumps"]);
        // These are what -O2 adds that does pay.
        flags.extend(["-freorder-blocks-algorithm=stc", "-falign-loops", "-fcaller-saves", "-fpeephole2"]);
        // It takes no account of the registers that the switch to a debugged work-item's stack overwrites.
        flags.extend((symbols != Symbols::Variables).then_some("-fipa-ra"));
        // This one would undo the order that was chosen for the registers' sake.
        flags.push("-fno-tree-ter");
        // This one takes scalar integers to vector registers and back.
        flags.push("-mno-stv");
    }
    const AVX2: &[&str] = &["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"];
    match target {
        Target::Sse2 => flags.push("-msse2"),
        Target::Avx2 => flags.extend(AVX2),
        Target::Avx512 => {
            flags.extend([AVX2, &["-mavx512f", "-mavx512bw", "-mavx512cd", "-mavx512dq", "-mavx512vl"]].concat())
        }
        Target::Armv7 => flags.extend(["-march=armv7-a", "-mfpu=neon", "-mfloat-abi=hard", "-marm"]),
        Target::Aarch64 => {}
        Target::Epiphany => {
            // Sinking a select's arm into a branch would undo the interleaving.
            flags.extend(["-falign-loops=8", "-fno-tree-sink"]);
            // e-gcc's divisions put the dividend in r0 before they read the divisor, which this pass may leave in r0.
            flags.push("-fdisable-rtl-postreload");
            // e-gcc crashes if the flags that it saves around a switch of the FPU's mode move to memory at a loop's edge.
            flags.push("-fira-region=one");
            // Between two of the FPU's instructions, one of these takes a product with n for a shift by n.
            flags.push("-fno-peephole2");
        }
    }
    if matches!(target, Target::Avx2 | Target::Avx512) {
        flags.extend(["-mno-avx256-split-unaligned-load", "-mno-avx256-split-unaligned-store"]);
    }
    flags
}
