//! The share of the generated kernels that every change must pass. `make differential` runs the rest.

use std::process::Command;

fn compare(arguments: &str, summary: &str) {
    let mut tester = Command::new(env!("CARGO_BIN_EXE_epicl-differential"));
    tester.arg("--library").arg(epicl_tests::library()).args(arguments.split(' '));
    assert_eq!(epicl_tests::run(&mut tester).success().stdout.lines().last(), Some(summary));
}

/// Kernels with images or sub-groups are not interpreted.
#[test]
fn the_optimised_ir_agrees_with_the_reference() {
    compare("--on ir64,ir32 --count 300", "300 kernels, 269 runs, 0 failures");
}

#[test]
fn the_devices_agree_with_the_reference() {
    compare("--count 110", "110 kernels, 110 runs, 0 failures");
}
