//! The form that kernels have after the optimiser. `compiler/differential` tests that they keep their meaning.

mod memory;
mod robustness;

use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;

const TARGET: Target = Target::Avx2;

fn isolated(source: &str, debug: bool) -> Module {
    let options = epicl_clc::Options { version: 300, debug, ..Default::default() };
    let compile = || {
        let compiled =
            epicl_clc::compile(source.as_bytes(), &options, TARGET, &epicl_clc::NoFiles, &epicl_builtins::Library);
        let mut module = epicl_passes::isolate(&compiled.module.expect(&compiled.log), "k", TARGET);
        epicl_builtins::link(&mut module, TARGET).map(|()| module).unwrap()
    };
    let thread = std::thread::Builder::new().stack_size(epicl_clc::limits::STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, compile).unwrap().join().unwrap())
}

fn optimised_with(source: &str, options: &CodegenOptions) -> Module {
    let mut module = isolated(source, options.debug);
    epicl_passes::optimise_verifying(&mut module, TARGET, options).unwrap();
    verify(&module).map(|()| module).unwrap()
}

fn optimised(source: &str) -> Module {
    optimised_with(source, &CodegenOptions::default())
}

/// Each word of the text form must occur that often in the kernel, whose last lines are `body`.
#[track_caller]
fn expect(helpers: &str, body: &str, counts: &[(&str, usize)]) {
    let head = "kernel void k(global uint *p, global int *q, uint n, int m)";
    let module = optimised(&format!("{helpers}\n{head} {{\n{body}\n}}"));
    let text = module.functions[module.kernels[0].function].to_string();
    for &(word, count) in counts {
        assert_eq!(text.matches(word).count(), count, "`{word}` in\n{text}");
    }
}

#[test]
fn idioms_become_operations() {
    expect("", "*p = (n << 5) | (n >> 27); p[1] = (n << m) | (n >> (32 - m));", &[("rotl", 2), ("shl", 0)]);
    expect("", "*q = m < 3 ? m : 3; q[1] = m < 0 ? -m : m;", &[("smin", 1), ("abs", 1), ("branch", 0)]);
    expect("", "*p = n / 7 + n / 8 + n % 16;", &[("udiv", 1), ("urem", 0)]);
    expect("", "*q = m + get_global_size(0) * 2;", &[("narrow", 1), ("sext", 0), (":i32 = add", 1)]);
    expect("", "q[m] = q[m + 1] + q[m + 2];", &[("sext", 1), ("add.nsw", 1)]);
    expect("", "int2 v = (int2)(m, n); if (any((v > 1) & (v < 9))) *p = 1;", &[("ext", 0), ("branch", 1)]);
    expect("constant uint t[] = {1, 20, 300};", "*p = t[1] + t[2];", &[("i32:140", 1), ("load", 1)]);
}

#[test]
fn conditions_lose_their_branches() {
    expect("", "if (m > 0 && n < 9 || m == -5) *p = 1;", &[("branch", 1), ("ext", 0)]);
    expect("", "bool b = m > 0 && *q > 0; if (b) *p = 1;", &[("branch", 2), ("ext", 0), ("bool:0", 0)]);
    expect("", "int x = 0; if (m > 0) x = *q / m; *q = x;", &[("branch", 1), ("select", 0)]);
}

#[test]
fn aggregates_become_values() {
    let no_memory = [("slot", 0), ("copy", 0), ("branch", 0)];
    let swap = "typedef struct { float x; char c; double d[2]; } S; S id(S s) { S t = s; t.c++; return t; }";
    expect(swap, "S s = {m, n}; s = id(id(s)); *p = s.x + s.c + s.d[1];", &no_memory);
    expect(
        "",
        "union { ulong l; uint w[2]; uchar b[8]; } u; u.w[0] = n; u.w[1] = m; u.b[5] = 1; *p = u.l >> 30;",
        &no_memory,
    );
    let triangle = "uint a[24]; for (int i = 0; i < 24; i++) a[i] = p[i];
                    for (int i = 1; i < 24; i++) for (int j = 0; j < i; j++) a[i] ^= a[j] + n; *p = a[23];";
    expect("", triangle, &no_memory);
    expect("", "uint a[8]; for (int i = 0; i < 8; i++) a[i] = p[i]; *p = a[n];", &[("slot", 1)]);
    expect("", "uint unread[9]; unread[n] = 1;", &[("slot", 0), ("store", 0)]);
}

#[test]
fn loads_are_reused_until_memory_may_change() {
    expect("", "p[1] = n; p[2] = 7; p[3] = p[1] + p[0] * p[0];", &[("load.global", 1)]);
    expect("", "uint a = *p; *q = 1; p[1] = a + *p;", &[("load.global", 2)]);
    expect("", "uint a = *p; barrier(CLK_GLOBAL_MEM_FENCE); p[1] = a + *p;", &[("load.global", 2)]);
    expect("", "volatile global uint *v = p; *v; *v;", &[("load.global", 2)]);
    expect("uint get(uint *g) { return *g; }", "*p = get(m ? p + 1 : p + n);", &[("generic", 0)]);
}

#[test]
fn loops_unroll_unless_they_may_not() {
    let body = "for (int i = 0; i < 100; i++) p[i] = n;";
    expect("", body, &[("store", 1)]);
    expect("", &format!("#pragma unroll\n{body}"), &[("store", 100)]);
    expect("", "for (int i = 0; i < 4; i++) p[i] = n;", &[("store", 4)]);
    expect("", "#pragma unroll 1\nfor (int i = 0; i < 4; i++) p[i] = n;", &[("store", 1)]);
    expect("", "#pragma unroll\nfor (int i = 0; i < 4; i++) barrier(CLK_LOCAL_MEM_FENCE);", &[("barrier", 1)]);
}

#[test]
fn invariant_code_leaves_loops() {
    let source =
        "kernel void k(global int *p, int n) { int s = 0; for (int i = 0; i < p[1]; i++) s ^= i + n * n; *p = s; }";
    let module = optimised(source);
    let entry = &module.functions[module.kernels[0].function];
    let is_invariant = |inst: &&Instruction| matches!(inst.op, Op::Load(_) | Op::Binary(BinaryOp::Mul, _));
    assert_eq!(entry.block_insts(Function::ENTRY).filter(is_invariant).count(), 4, "{entry}");
}

#[test]
fn an_invariant_load_leaves_a_loop_under_its_first_test() {
    let loads_in_loops = |body: &str| {
        let module = optimised(&format!(
            "kernel void k(global int *p, local int *l, int n) {{ for (int i = 0; i < n; i++) {{ {body} }} }}"
        ));
        let entry = &module.functions[module.kernels[0].function];
        let cfg = Cfg::of(entry);
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        assert!(!entry.block_insts(Function::ENTRY).any(|inst| inst.op.to_string().starts_with("load.global")));
        let insts = loops.all.values().flat_map(|data| &data.blocks).flat_map(|&block| entry.block_insts(block));
        insts.filter(|inst| matches!(inst.op, Op::Load(_))).count()
    };
    assert_eq!(loads_in_loops("l[i] = p[n];"), 0);
    assert_eq!(loads_in_loops("p[i] = p[n];"), 1);
    assert_eq!(loads_in_loops("if (i > 5) l[i] = p[n];"), 1);
    assert_eq!(loads_in_loops("l[0] = i; if (n / (i + 1) == 7) break; l[i] = p[n];"), 1);
}

#[test]
fn a_cycle_gets_one_entry() {
    let module = optimised("kernel void k(global int *p) { if (*p) goto b; a: p[1]++; b: if (p[2]--) goto a; }");
    let cfg = Cfg::of(&module.functions[module.kernels[0].function]);
    assert!(Loops::of(&cfg, &Dominators::of(&cfg)).reducible);
}

#[test]
fn calls_stay_on_request_unless_they_need_the_work_item() {
    let never = "__attribute__((noinline))";
    expect(&format!("{never} int f(int x) {{ return x + 1; }}"), "*q = f(m);", &[("call", 1)]);
    expect(&format!("{never} int f(int x) {{ return x + get_local_id(0); }}"), "*q = f(m);", &[("call", 0)]);
}

#[test]
fn a_large_built_in_is_not_copied_without_end() {
    let powers = |count| format!("float x = m; {} *q = x;", "x = pow(x, n);".repeat(count));
    expect("", &powers(2), &[("call", 0)]);
    expect("", &powers(100), &[("call", 100)]);
}

#[test]
fn a_small_constant_exponent_leaves_only_products() {
    let body = format!("float x = m; {} *q = x;", "x = pow(x, 2.0f) + pown(x, 6) + pow(x, 1.5f);".repeat(40));
    expect("", &body, &[("call", 0), ("branch", 0), ("fdiv", 0), ("sqrt", 40)]);
}

#[test]
fn variables_stay_in_memory_for_the_debugger() {
    let source = "kernel void k(global int *p) { int unused = 3, x = *p; *p = x + 1; }";
    let module = optimised_with(source, &CodegenOptions { debug: true, ..Default::default() });
    let slots = module.functions[module.kernels[0].function].slots.values();
    assert_eq!(slots.map(|slot| &slot.variable.as_ref().unwrap().name[..]).collect::<Vec<_>>(), ["p", "unused", "x"]);
}
