//! What a newcomer runs first.

use epicl_tests::*;

#[test]
fn a_kernel_runs_on_both_devices() {
    on_both(|device| {
        let kernel = device.kernel("kernel void scale(global int *p, int by) { p[get_global_id(0)] *= by; }");
        let numbers = device.buffer(&[1, 2, 3]);
        kernel.args(&[&numbers, &2]).run(&[3], &[]);
        assert_eq!(numbers.read(), [2, 4, 6]);
    });
}

#[test]
fn a_child_process_has_its_own_settings() {
    let widths = ["1", "8"].map(|width| {
        with_settings(&[("EPICL_CPU_WIDTH", width)], || print!("{}", std::env::var("EPICL_CPU_WIDTH").unwrap())).stdout
    });
    assert_eq!(widths, ["1", "8"]);
}
