//! Kernels with one case on each line. A case must be reported as its comment says, where `.*` stands for any text,
//! and one without a comment must not be reported.

use epicl_tests::cl::*;
use epicl_tests::{Buffer, Device, Local, check, cpu, with_settings};
use std::ptr::{null, null_mut};

const PREAMBLE: &str = "
    #define CASE break; case __LINE__:
    #define COPY async_work_group_copy
    #define LAST_SUMS(ticket) g[i] = 1; if ((ticket) == 31) for (int j = 0; j < 32; j++) g[40] += g[j]
    typedef struct { int a, b; } Pair;
    void set_if(int *p, bool condition) { if (condition) *p = 1; }
    #line 1
";

fn cases(source: &str) -> impl Iterator<Item = (i32, Option<&str>)> {
    let cases = (1..).zip(source.lines()).filter(|(_, line)| line.trim_start().starts_with("CASE"));
    cases.map(|(number, line)| (number, line.split_once("// ").map(|(_, report)| report)))
}

fn matches(mut text: &str, pattern: &str) -> bool {
    pattern.split(".*").all(|part| text.split_once(part).map(|(_, rest)| text = rest).is_some())
}

/// `second` gives the kernel's second argument from its first.
fn run(source: &str, second: impl for<'d> Fn(&'d Device, &Buffer<'d, i32>) -> Buffer<'d, i32>) {
    let finished = with_settings(&[("EPICL_CHECK", "1")], || {
        let device = cpu();
        let kernel = device.kernel_with(PREAMBLE.to_owned() + source, "-cl-std=CL3.0");
        for (line, report) in cases(source) {
            let first = device.zeros::<i32>(64);
            let outcome = kernel.args(&[&first, &second(&device, &first), &Local(64), &line, &1]).try_run(&[32], &[16]);
            assert_eq!(outcome.is_err(), report.is_some(), "line {line}");
        }
    });
    for (line, report) in cases(source) {
        let pattern = format!(":{line}: kernel 'test', work-item (.*{}", report.unwrap_or_default());
        let is_reported = finished.stderr.lines().any(|text| matches(text, &pattern));
        assert_eq!(is_reported, report.is_some(), "{pattern}\n{}", finished.stderr);
    }
}

#[test]
fn races_follow_flags_scopes_and_orders() {
    run(include_str!("races.cl"), |_, first| first.part(0..32));
}

#[test]
fn uninitialised_values_are_followed_to_their_use() {
    run(include_str!("values.cl"), |device, first| {
        let fresh = device.blank(CL_MEM_READ_WRITE, 32);
        // SAFETY: both buffers have the bytes.
        check(unsafe { clEnqueueCopyBuffer(device.queue, first.id, fresh.id, 0, 0, 32, 0, null(), null_mut()) });
        fresh
    });
}
