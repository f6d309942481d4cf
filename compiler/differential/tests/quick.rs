//! The share of the generated kernels that every change must pass. `make differential` runs the rest.

use std::process::Command;

fn compare(arguments: &str, summary: &str) {
    let mut tester = Command::new(env!("CARGO_BIN_EXE_epicl-differential"));
    tester.arg("--library").arg(epicl_tests::library()).args(arguments.split(' '));
    assert_eq!(epicl_tests::run(&mut tester).success().stdout.lines().last(), Some(summary));
}

#[test]
fn the_optimised_ir_agrees_with_the_reference() {
    compare("--on ir64,ir32 --each 1 --count 100", "100 kernels, 100 runs, 0 failures");
}

#[test]
fn the_devices_agree_with_the_reference() {
    compare("--each 1 --count 26", "26 kernels, 26 runs, 0 failures");
}
