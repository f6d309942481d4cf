//! What the lanes of a vector must not do to each other.

use crate::{before_guard_page, expect};
use epicl_tests::on_both;

#[test]
fn a_guard_holds_however_it_is_written() {
    let body = "out[gid] = (-1 * lid + n >= 0) + 2 * (n >= lid) + 4 * (n - get_local_id(0) < 64) + 8 * ((char)(lid + 120) > 0);
        if (-1 * lid + n >= 0) out[gid] += 16;";
    on_both(|device| expect(device, body, [64, 32], 11, |_, lid| 23 * i32::from(lid <= 11) + 8 * i32::from(lid < 8)));
}

#[test]
fn inactive_lanes_touch_no_memory() {
    let source = "kernel void test(global int *out, global int *in, int n) {
        int i = get_global_id(0);
        int sum = i < n ? in[i] : -1;
        sum += i * 3 < n ? in[i * 3] : 0;
        sum += n < 0 ? in[n + 1000] + in[1 << 28] : 0;
        if (i < n) in[i] = 7;
        out[i] = sum;
    }";
    on_both(|device| {
        let (input, out) = (before_guard_page(device, &[7; 37]), device.zeros::<i32>(64));
        device.kernel(source).args(&[&out, &input, &37]).run(&[64], &[64]);
        assert_eq!(out.read(), [vec![14; 13], vec![7; 24], vec![-1; 27]].concat());
    });
}

#[test]
fn division_never_traps_and_an_undefined_function_fails_the_build() {
    let body = "int zero = lid % 2 * n, minus_one = n - 4;
        volatile long any = gid / zero + gid % zero + (uint)gid / (uint)zero + (long)gid % zero + gid / 0;
        any = (INT_MIN + n - 3) / minus_one + (INT_MIN + lid) % minus_one + (LONG_MIN + lid) / minus_one;
        out[gid] = zero ? 100 / zero : -1;";
    on_both(|device| {
        expect(device, body, [32, 16], 3, |_, lid| if lid % 2 == 1 { 33 } else { -1 });
        let log = device.build_failure("int missing(int);\nkernel void test(global int *p) {\n*p = missing(1); }", "");
        assert!(log.contains(":3:") && log.contains("'missing'"), "{log}");
    });
}

#[test]
fn log_and_pown_keep_their_accuracy_across_work_items() {
    let source = "kernel void test(global float *x, global float2 *out) {
        int i = get_global_id(0);
        out[i] = (float2)(log(x[i]), pown(x[i], i % 41 - 20));
    }";
    let numbers: Vec<f32> =
        (0..1024).map(|i| if i % 2 == 0 { 1.0 + (i - 500) as f32 * 1e-6 } else { i as f32 / 29.0 }).collect();
    on_both(|device| {
        let (input, out) = (device.buffer(&numbers), device.zeros::<[f32; 2]>(numbers.len()));
        device.kernel(source).args(&[&input, &out]).run(&[numbers.len()], &[64]);
        for (i, (&x, [log, power])) in (0..).zip(numbers.iter().zip(out.read())) {
            for (found, exact, ulps) in [(log, f64::from(x).ln(), 3.0), (power, f64::from(x).powi(i % 41 - 20), 16.0)] {
                let ulp = (exact.abs().log2().floor() - 23.0).exp2();
                assert!((f64::from(found) - exact).abs() <= ulps * ulp, "at {x}: {found}, not {exact}");
            }
        }
    });
}

/// Fully inlined it would have tens of millions of operations.
#[test]
fn a_huge_kernel_builds() {
    let levels = (1..=7).map(|n| {
        format!("uint f{n}(uint x) {{ {} return x; }}\n", format!("if (x != 1) x = f{}(x);", n - 1).repeat(8))
    });
    let source = format!(
        "uint f0(uint x) {{ return (x * x ^ x >> 7) + 3; }}\n{}
         kernel void test(global uint *p) {{ uint x = p[get_global_id(0)]; p[get_global_id(0)] = x == 9 ? f7(x) : f2(x); }}",
        levels.collect::<String>()
    );
    let step = |x: u32, _| if x == 1 { x } else { (x.wrapping_mul(x) ^ x >> 7).wrapping_add(3) };
    on_both(|device| {
        let numbers = device.buffer(&[2u32, 3, 4, 5]);
        device.kernel(&source).args(&[&numbers]).run(&[4], &[]);
        assert_eq!(numbers.read(), [2, 3, 4, 5].map(|x| (0..64).fold(x, step)));
    });
}

/// ARMv7's vectors flush denormals, so its scalar code does too. The last work-items run as scalars.
#[test]
fn all_work_items_of_a_launch_treat_denormals_alike() {
    const ITEMS: usize = 1003;
    let (device, tiny) = (epicl_tests::cpu(), f32::MIN_POSITIVE / 8.0);
    let input = device.buffer(&[tiny; ITEMS]);
    for (factor, may_flush) in [("3.0f", cfg!(target_arch = "arm")), ("(float)sqrt(3.0 * n)", false)] {
        let kernel = device.kernel(format!(
            "kernel void k(global float *out, global const float *in, int n) {{
                 out[get_global_id(0)] = in[get_global_id(0)] * {factor} + in[get_global_id(0)];
             }}"
        ));
        let out = device.zeros::<f32>(ITEMS);
        kernel.args(&[&out, &input, &3]).run(&[ITEMS], &[]);
        let out = out.read();
        assert!(out[0] == 4.0 * tiny || (may_flush && out[0] == 0.0), "{:e} with {factor}", out[0]);
        assert_eq!(out, [out[0]; ITEMS], "with {factor}");
    }
}

/// With AVX-512, gcc 12 has crashed on a short load that is extended and then selected.
#[test]
fn a_few_bytes_are_extended_and_selected() {
    let source = "kernel void k(global const uchar4 *a, global const uchar4 *b, global uchar4 *out) {
        int i = get_global_id(0);
        uint4 chosen = convert_uint4(b[i]) != 100 ? convert_uint4(a[i]) : (uint4)100;
        out[i] = convert_uchar4_sat(abs_diff(chosen, abs(convert_uint4(out[i]) - (uint4)(5, 5, 5, 3))));
    }";
    epicl_tests::with_settings(&[("EPICL_CPU_BACKEND", "gcc"), ("EPICL_CPU_WIDTH", "4")], || {
        let device = epicl_tests::cpu();
        let (a, b) = (device.buffer(&[9_u8; 84]), device.buffer(&[100_u8, 1, 2, 3].repeat(21)));
        let out = device.buffer(&[6_u8; 84]);
        device.kernel(source).args(&[&a, &b, &out]).run(&[21], &[7]);
        assert_eq!(out.read(), [99, 8, 8, 6].repeat(21));
    });
}
