//! Programs that are huge or damaged.

use crate::{TARGET, isolated};
use epicl_abi::CodegenOptions;
use epicl_ir::*;

/// Fully inlined, it would have 2^60 copies of `leaf`.
fn doubling(leaf: &str) -> String {
    let levels = (1..=60).map(|n| format!("uint f{n}(uint x) {{ return f{0}(f{0}(x) ^ {n}); }}\n", n - 1));
    format!(
        "uint f0(uint x) {{ {leaf} }}\n{} kernel void k(global uint *p) {{ *p = f60(*p); }}",
        levels.collect::<String>()
    )
}

#[test]
fn inlining_keeps_to_its_budget() {
    let mut module = isolated(&doubling("return x * x + 1;"), false);
    epicl_passes::optimise(&mut module, TARGET, &CodegenOptions::default()).unwrap();
    assert!(module.functions.values().map(|function| function.insts.len()).sum::<usize>() < 60_000);
}

#[test]
fn a_kernel_that_cannot_fit_is_refused() {
    let mut module = isolated(&doubling("barrier(CLK_LOCAL_MEM_FENCE); return x;"), false);
    let refusal = epicl_passes::optimise(&mut module, TARGET, &CodegenOptions::default()).unwrap_err();
    assert!(refusal.to_string().contains("more than 2000000 instructions"), "{refusal}");
}

#[test]
fn long_chains_need_no_deep_stack() {
    let calls: String =
        (1..1000).map(|n| format!("void f{n}(global int *p) {{ if (p[{n}]) f{}(p); }}\n", n - 1)).collect();
    let source = format!("void f0(global int *p) {{ *p = 1; }}\n{calls} kernel void k(global int *p) {{ f999(p); }}");
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    let mut module = isolated(&source, false);
    let optimise = move || epicl_passes::optimise(&mut module, TARGET, &CodegenOptions::default()).map(|()| module);
    assert_eq!(small_stack.spawn(optimise).unwrap().join().unwrap().unwrap().functions.len(), 1);
}

/// A program binary may hold any module that the verifier accepts.
#[test]
fn whatever_passes_the_verifier_can_be_optimised() {
    let source = "typedef struct { int a[4]; long b; } S; constant int t[] = {1, 2, 3}; global int g;
        int f(S s, int *p) { switch (*p) { case 1: return s.a[*p]; case 2: goto in; } while (*p < 9) { *p += 2; in: ++*p; } return s.b; }
        kernel void k(global int *p, S s, local int *l) { int x = *p, a[4] = {x};
            for (int i = 0; i < 4; i++) { a[i] += t[i % 3] << x; if (x > 2 && p[i]) break; }
            barrier(CLK_LOCAL_MEM_FENCE); *l = f(s, &x) + a[2] / 4 + g; }";
    let text = isolated(source, false).to_string();
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split_inclusive([' ', '(', ')']).collect()).collect();
    let (words, mut rng, mut accepted) = (lines.concat(), fastrand::Rng::with_seed(1), 0);
    for round in 0..300 {
        let mut lines = lines.clone();
        let line = rng.choice(&mut lines).unwrap();
        let word = rng.choice(line).unwrap();
        *word = rng.choice(words.iter().filter(|other| other[..1] == word[..1]).collect::<Vec<_>>()).unwrap();
        let damaged: String = lines.iter().map(|line| line.concat() + "\n").collect();
        if let Ok(mut module) = damaged.parse::<Module>()
            && damaged != text
            && verify(&module).is_ok()
        {
            let options = CodegenOptions { check: round % 4 == 0, ..Default::default() };
            if options.check {
                epicl_passes::declare_check_runtime(&mut module);
                let _ = epicl_builtins::link(&mut module, TARGET);
            }
            if epicl_passes::optimise_verifying(&mut module, TARGET, &options).is_ok() {
                assert_eq!(verify(&module), Ok(()), "{damaged}");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 5, "{accepted}");
}
