//! Private variables with run-time indices, and accesses that synchronise.

use crate::{expect, optimised};
use epicl_ir::*;

const HEAD: &str = "kernel void k(global uint *p, global int *q, uint n, int m)";

/// The sizes of the slots that are left, and of all accesses to them. A copy or a fill counts as 0.
fn private_memory(types: &str, body: &str) -> (Vec<u32>, Vec<u32>) {
    let module = optimised(&format!("{types}\n{HEAD} {{ {body} }}"));
    let entry = &module.functions[module.kernels[0].function];
    let size = |inst: &Instruction| match inst.op {
        Op::Load(access) if access.space == AddressSpace::Private => Some(entry.ty(inst.results[0]).bytes(8)),
        Op::Store(access) if access.space == AddressSpace::Private => Some(entry.ty(inst.args[1]).bytes(8)),
        Op::Copy { .. } | Op::Fill(_) => Some(0),
        _ => None,
    };
    let sizes: std::collections::BTreeSet<_> = entry.insts.values().filter_map(size).collect();
    (entry.slots.values().map(|slot| slot.size).collect(), sizes.into_iter().collect())
}

#[test]
fn only_what_an_index_reaches_stays_in_memory() {
    let types = "typedef struct { uint before[8], table[16], after[8]; } S;";
    let body = |index| format!("S s = *(global S *)p; s.table[{index}] = n; *(global S *)q = s;");
    assert_eq!(private_memory(types, &body("m & 15")).0, [64]);
    assert_eq!(private_memory(types, &body("clamp(m, 0, 7)")).0, [32]);
    assert_eq!(private_memory(types, &body("n")).0, [96]);
    assert_eq!(private_memory(types, &body("m")).0, [128]);
    // The product may wrap, so its top bit may be set.
    assert_eq!(private_memory(types, &body("(uint)((m & 0xffff) * 0x7654321) >> 28")).0, [64]);
    let counted = "S s = *(global S *)p; for (int i = 0; i < min(m, 16); i++) s.table[i] = n; *(global S *)q = s;";
    assert_eq!(private_memory(types, counted).0, [64]);
}

#[test]
fn what_stays_in_memory_has_one_granule() {
    let bytes_in_words =
        "union { uint w[80]; uchar b[320]; } u = {0}; u.b[n] = m; for (int i = 0; i < m; i++) p[i] = u.w[i];";
    assert_eq!(private_memory("", bytes_in_words).1, [4]);
    let with_length = "struct { ulong block[16]; uint length; } s = {0}; s.length = m; s.block[n] = m;
                       for (int i = 0; i < m; i++) s.block[i] *= s.block[m]; *p = s.length + s.block[1];";
    assert_eq!(private_memory("", with_length).1, [8]);
}

#[test]
fn a_small_choice_needs_no_memory() {
    expect("", "uint v[3] = {p[0], p[1], p[2]}; v[m] += n; *p = v[n];", &[("slot", 0)]);
    expect("", "uint a = p[0], b = p[1], *r = m ? &a : &b; *r += n; *p = a * b;", &[("slot", 0)]);
    expect("", "uint a[6], s = 0; for (uint *r = a; r < a + 6; r++) *r = p[s++]; *q = a[1] + a[5];", &[("slot", 0)]);
}

#[test]
fn an_overwritten_store_goes() {
    expect("", "uint a[9]; a[1] = 5; a[n] = 6; a[1] = 7; *p = a[m];", &[("store.private", 2)]);
    expect("", "uint a[9]; a[1] = 5; *q = a[n]; a[1] = 7; *p = a[m];", &[("store.private", 2)]);
}

#[test]
fn a_buffer_is_aligned_no_better_than_by_malloc() {
    let module = optimised("typedef struct { float8 v[9]; } S; kernel void k(global S *p, constant S *q) { *p = *q; }");
    assert!(module.to_string().contains("copy.global.16.constant.16"), "{module}");
}

fn spared(body: &str) -> (epicl_passes::Spared, String) {
    let helper = "__attribute__((noinline)) void wait(volatile global int *q) { while (*q) {} }";
    let mut module = optimised(&format!("typedef struct {{ int a[99]; }} S; {helper}\n{HEAD} {{ {body} }}"));
    let entry = module.kernels[0].function;
    (epicl_passes::spare_memory_accesses(&mut module, entry, true), module.functions[entry].to_string())
}

#[test]
fn no_load_or_store_crosses_what_may_synchronise() {
    let loads = |between: &str| {
        let (_, text) = spared(&format!("for (int i = 0; i < m; i++) {{ p[0] += q[1] + i; {between}; }}"));
        (text.matches("load.global").count(), text.matches("store.global").count())
    };
    assert_eq!(loads(""), (1, 1));
    for between in ["wait(q)", "atomic_inc(q)", "S s = *(volatile global S *)q; p[1] = s.a[i]"] {
        assert!(loads(between).0 >= 2, "{between}");
    }
}

#[test]
fn a_sum_is_not_deferred_past_a_signal() {
    let defers = |after: &str| spared(&format!("atomic_add(p, n); {after};")).0.may_defer_sums;
    assert!(defers("*q = 1"));
    for after in ["mem_fence(CLK_GLOBAL_MEM_FENCE); *q = 1", "*(volatile global int *)q = 1", "wait(q)"] {
        assert!(!defers(after), "{after}");
    }
}

#[test]
fn a_loop_that_adds_a_float_becomes_one_atomic() {
    let sum = |body: &str, found: usize| {
        let body = format!("volatile global float *f = (global float *)p; float x = m; uint old, new, seen; {body}");
        let left = 1 - found;
        expect("", &body, &[("atomic.fadd", found), ("compare_exchange", left), ("branch", left)]);
    };
    let (add, exchange) = ("new = as_uint(as_float(old) + x)", "atomic_cmpxchg(p, old, new)");
    sum(&format!("do {{ old = as_uint(*f); {add}; }} while ({exchange} != old); *q = new;"), 1);
    sum(&format!("seen = *p; do {{ old = seen; {add}; seen = {exchange}; }} while (seen != old); *q = old;"), 1);
    sum(&format!("old = *p; {add}; while ({exchange} != old) {{ old = as_uint(*f); {add}; }}"), 1);
    sum("atomic_fetch_sub((global atomic_float *)p, x);", 1);
    sum(&format!("do {{ old = as_uint(*f); {add}; }} while ({exchange} == old);"), 0);
    sum(&format!("do {{ old = as_uint(*f); {add}; ++*q; }} while ({exchange} != old);"), 0);
    sum(&format!("do {{ old = *q; {add}; }} while ({exchange} != old);"), 0);
    sum(&format!("do {{ old = as_uint(*f); x = as_float(old) * 3; {add}; }} while ({exchange} != old);"), 0);
}

#[test]
fn each_image_gets_the_code_of_its_own_format() {
    use epicl_abi::image::{Descriptor, channel_type, order};
    let reads = "sum += read_imagef(a, s, (int2)(i++, 0)).x + read_imagef(b, s, (int2)(i++, 1)).y;".repeat(30);
    let head = "kernel void k(read_only image2d_t a, read_only image2d_t b, sampler_t s, global float *p, int i)";
    let source = format!("{head} {{ float sum = 0; {reads} *p = sum; }}");
    let image = |channel_order, channel_type, pixel_bytes, channels| {
        Descriptor { channel_order, channel_type, pixel_bytes, channels, ..Default::default() }.to_bytes()
    };
    let block = [
        image(order::LUMINANCE, channel_type::FLOAT, 4, 1),
        image(order::RG, channel_type::UNORM_INT8, 2, 2),
        vec![0; 4],
    ];
    let known_words = epicl_abi::KnownWords::of(&crate::isolated(&source, false).kernels[0].info, &block.concat());
    let text =
        crate::optimised_with(&source, &epicl_abi::CodegenOptions { known_words, ..Default::default() }).to_string();
    for (word, count) in [("call", 0), ("switch", 0), ("branch", 0), ("load.global.4", 30), ("load.global.2", 30)] {
        assert_eq!(text.matches(word).count(), count, "{word}");
    }
}
