//! Sizes, alignments and the passing of arguments, which must be OpenCL's and not the host's.

use crate::{before_guard_page, expect};
use epicl_tests::{on_both, with_settings};

#[test]
fn a_struct_of_two_doubles_is_one_argument() {
    let source = "typedef struct { double re, im; } complex;
        kernel void test(char before, complex z, short after, global double *out) { *out = before + z.re * 10 + z.im * 100 + after; }";
    on_both(|device| {
        let out = device.zeros::<f64>(1);
        device.kernel(source).args(&[&1i8, &[2.0f64, 3.0], &4000i16, &out]).run(&[1], &[]);
        assert_eq!(out.read(), [4321.0]);
    });
}

#[test]
fn wide_vectors_and_odd_arrays_are_aligned_for_every_work_item() {
    let body = "typedef struct { char c; long16 wide; } Padded;
        local char one; local float16 shared[2];
        uchar odd[255] __attribute__((aligned(32)));
        double8 wide[2];
        ((uint8 *)odd)[n] = gid;
        wide[n] = one = 5;
        barrier(CLK_LOCAL_MEM_FENCE);
        volatile size_t addresses[] = {(size_t)odd, (size_t)wide, (size_t)shared};
        int misaligned = addresses[0] % 32 + addresses[1] % 64 + addresses[2] % 64;
        out[gid] = misaligned ? -1 : sizeof(Padded) + odd[32 * n] + wide[n].s7;";
    on_both(|device| expect(device, body, [26, 13], 1, |gid, _| 261 + gid));
}

#[test]
fn vload3_and_vstore3_touch_three_elements() {
    let source = "kernel void test(global int *p) { vstore3(vload3(get_global_id(0), p).zyx, get_global_id(0), p); }";
    on_both(|device| {
        let numbers = before_guard_page(device, &Vec::from_iter(0..96));
        device.kernel(source).args(&[&numbers]).run(&[32], &[32]);
        assert_eq!(numbers.read(), Vec::from_iter((0..96).map(|i| i + 2 - i % 3 * 2)));
    });
}

#[test]
fn printf_takes_vectors_wider_than_a_register() {
    let source = r#"kernel void test(long n) {
        printf("%v16ld %.1v8lf %d\n", (long16)(n, (long8)1, (long4)2, (long2)3, 4), (double8)((double4)n, (double4)0.5), 7);
    }"#;
    let finished = with_settings(&[], || on_both(|device| device.kernel(source).args(&[&-9i64]).run(&[1], &[])));
    assert_eq!(finished.stdout, "-9,1,1,1,1,1,1,1,1,2,2,2,2,3,3,4 -9.0,-9.0,-9.0,-9.0,0.5,0.5,0.5,0.5 7\n".repeat(2));
}
