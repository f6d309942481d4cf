//! What fails a launch from inside a kernel.

use epicl_tests::{cpu, on_both};

#[test]
fn a_trap_fails_the_launch_and_ends_the_work_item() {
    let source = "
        __attribute__((noinline)) int checked(int i, int n) { if (i >= n) __builtin_trap(); return i; }
        kernel void k(global int *p, int n) { p[checked(get_global_id(0), n)] += 1; }";
    on_both(|device| {
        let (kernel, counts) = (device.kernel(source), device.zeros::<i32>(40));
        assert_eq!(kernel.args(&[&counts, &40]).try_run(&[40], &[]), Ok(()));
        assert!(kernel.args(&[&counts, &37]).try_run(&[40], &[]).is_err());
        assert_eq!(counts.read(), [vec![2; 37], vec![1; 3]].concat());
    });
}

#[test]
fn an_array_of_variable_length_traps_past_its_limit() {
    let source = "kernel void k(int *p, int n) { int a[n]; a[n - 1] = 7; *p = a[*p]; }";
    let device = cpu();
    let (kernel, word) = (device.kernel_with(source, "-epicl-coprthr"), device.buffer(&[8191]));
    kernel.args(&[&word, &8192]).run(&[1], &[]);
    assert_eq!(word.read(), [7]);
    for length in [8193, -1] {
        assert!(kernel.args(&[&word, &length]).try_run(&[1], &[]).is_err());
    }
}
