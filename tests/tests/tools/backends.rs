//! The built-in back end, and the change from its code to gcc's.

use crate::sandbox::*;
use epicl_tests::*;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::process::Command;

const AUTO: (&str, &str) = ("EPICL_CPU_BACKEND", "auto");
/// A kernel that stores the first number stores the second if [`marking_gcc`] compiled it.
const BUILTIN: i32 = 1_234_567;
const FROM_GCC: i32 = 7_654_321;
const MARKS: &str = "kernel void k(global int *p) { p[get_global_id(0)] = 1234567 + get_local_id(0); }";
/// Its one launch by the client takes tens of milliseconds.
const SLOW_MARKS: &str = "kernel void k(global uint *p) {
    for (volatile int i = 0; i < 200000; i++);
    p[get_global_id(0)] = 1234567 + get_local_id(0);
}";

fn marking_gcc(sandbox: &Sandbox) -> String {
    sandbox.script("gcc", &format!("sed s/{BUILTIN}/{FROM_GCC}/g | exec {GCC} \"$@\"")).to_str().unwrap().into()
}

/// What the first four work-items store, each in a group of its own.
fn marks(sandbox: &Sandbox, gcc: &str, settings: &[(&str, &str)]) -> Vec<i32> {
    let mut client = sandbox.client(&["cpu", "k.cl", "", "k:1"]);
    let printed = output(client.env("EPICL_GCC", gcc).envs([AUTO]).envs(settings.iter().copied()));
    printed.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

#[test]
fn kernels_run_with_no_compiler_and_no_folder_and_the_log_and_the_doctor_say_so() {
    let sandbox = Sandbox::new();
    for options in ["", "-g"] {
        let finished =
            run(sandbox.bare_client(&["cpu", "k.cl", options]).envs([AUTO, ("TMPDIR", "/absent")])).success();
        assert_eq!(finished.stdout, PRINTED);
        assert_has(&finished.stderr, &["`k` stays on", "gcc was not found"]);
    }
    let doctor = sandbox.epicl("doctor");
    let mut without_path = sandbox.enter(Command::new("sh"));
    without_path
        .args(["-c", "program=$(command -v \"$0\"); PATH=/absent; exec \"$program\" \"$@\""])
        .args(words(&doctor));
    assert_has(&output(without_path.envs([AUTO, ("EPICL_EPIPHANY", "off")])), &["note  gcc", "built-in back end"]);
}

#[test]
fn a_short_kernel_starts_on_built_in_code_unless_the_cache_or_a_binary_has_better() {
    let sandbox = Sandbox::new();
    let gcc = marking_gcc(&sandbox);
    sandbox.write("k.cl", MARKS);
    assert_eq!(marks(&sandbox, &gcc, &[("EPICL_CACHE", "0")]), [BUILTIN; 4]);
    assert_eq!(marks(&sandbox, &gcc, &[("EPICL_CPU_BACKEND", "gcc")]), [FROM_GCC; 4]);
    assert_eq!(marks(&sandbox, &gcc, &[]), [FROM_GCC; 4]);
    assert_eq!(marks(&sandbox, &gcc, &[("EPICL_CPU_BACKEND", "builtin")]), [BUILTIN; 4]);
    output(sandbox.epicl("build k.cl").env("EPICL_GCC", &gcc));
    assert_has(&output(sandbox.bare_client(&["cpu", "k.bin", "", "k:1"]).envs([AUTO])), &[&FROM_GCC.to_string()]);
}

#[test]
fn a_change_over_can_be_forced() {
    let sandbox = Sandbox::new();
    let ends = "kernel void k(global int *p) { int i = get_global_id(0); if (i % 63 == 0) p[i % 2] = 1234567; }";
    sandbox.write("k.cl", ends);
    assert_eq!(marks(&sandbox, &marking_gcc(&sandbox), &[("EPICL_CPU_CHANGEOVER", "1")]), [BUILTIN, FROM_GCC, 0, 0]);
}

#[test]
fn a_long_launch_changes_over_between_its_groups() {
    let sandbox = Sandbox::new();
    let gcc = marking_gcc(&sandbox);
    for threads in ["1", "2"] {
        with_settings(&[AUTO, ("EPICL_GCC", &gcc), ("EPICL_CACHE", "0"), ("EPICL_CPU_THREADS", threads)], || {
            // The groups are slow until one has run on gcc's code.
            let source = "kernel void k(volatile global int *seen, int from_gcc) {
                for (int i = 0; i < 1000000 && !seen[1]; i++);
                seen[1234567 == from_gcc + get_local_id(0)] = 1;
            }";
            let device = cpu();
            let seen = device.zeros::<i32>(2);
            device.kernel(source).args(&[&seen, &FROM_GCC]).run(&[500_000], &[1]);
            assert_eq!(seen.read(), [1, 1]);
        });
    }
}

#[test]
fn a_launch_that_the_application_times_waits_for_gcc() {
    let sandbox = Sandbox::new();
    with_settings(&[AUTO, ("EPICL_GCC", &marking_gcc(&sandbox)), ("EPICL_CACHE", "0")], || {
        let device = cpu();
        let (kernel, out) = (device.kernel(MARKS), device.zeros::<i32>(1));
        kernel.args(&[&out]).run(&[1], &[1]);
        assert_eq!(out.read(), [BUILTIN]);
        let (none, mut event) = (std::ptr::null(), std::ptr::null_mut());
        let properties = [cl::CL_QUEUE_PROPERTIES.into(), cl::CL_QUEUE_PROFILING_ENABLE, 0];
        // SAFETY: the handles are good, the list ends with 0, and there is one size and no wait list.
        unsafe {
            let queue = cl::clCreateCommandQueueWithProperties(device.context, device.id, properties.as_ptr(), &mut 0);
            check(cl::clEnqueueNDRangeKernel(queue, kernel.id, 1, none, &1, &1, 0, none.cast(), &mut event));
            check(cl::clFinish(queue));
        }
        assert_eq!(out.read(), [FROM_GCC]);
    });
}

#[test]
fn a_program_that_runs_often_and_briefly_gets_gccs_code_in_the_end() {
    let sandbox = Sandbox::new();
    let gcc = marking_gcc(&sandbox);
    sandbox.write("k.cl", SLOW_MARKS);
    let mut runs = std::iter::repeat_with(|| marks(&sandbox, &gcc, &[])[0]).take(200);
    assert_eq!(runs.next(), Some(BUILTIN));
    assert!(runs.any(|mark| mark == FROM_GCC));
}

#[test]
fn a_gcc_that_fails_leaves_the_built_in_code_running() {
    let sandbox = Sandbox::new();
    let gcc = sandbox.script("gcc", "echo out of cheese >&2; exit 1");
    with_settings(&[AUTO, ("EPICL_GCC", gcc.to_str().unwrap()), ("EPICL_CACHE", "0")], || {
        let device = cpu();
        let (kernel, out) = (device.kernel(SLOW_MARKS), device.zeros::<i32>(8));
        let mut logs = std::iter::repeat_with(|| {
            kernel.args(&[&out]).run(&[8], &[1]);
            kernel.program.log()
        });
        assert!(logs.by_ref().take(10_000).any(|log| log.contains("out of cheese")));
        logs.next();
        assert_eq!(out.read(), [BUILTIN; 8]);
    });
}

#[test]
fn gcc_in_the_background_ends_with_its_kernel_or_its_process() {
    for ending in ["release", "exit", "_exit"] {
        let sandbox = Sandbox::new();
        sandbox.write("tmp/notes", "");
        // This gcc and its child hold a pipe open for as long as they live. It has started once its tether, which is
        // descriptor 3, has `O_ASYNC`.
        let script = r#"exec 5>"$0.pipe"; sleep 600 &
            until grep -q '^flags:.*2....$' /proc/$$/fdinfo/3; do :; done
            touch "$0.started"; wait"#;
        let gcc = sandbox.script("gcc", script);
        let (pipe, tmp) = (sandbox.path("gcc.pipe"), sandbox.path("tmp"));
        output(Command::new("mkfifo").arg(&pipe));
        let ended = gcc.with_extension("ended");
        let watcher = std::thread::spawn(move || {
            std::fs::File::open(pipe).unwrap().read_to_end(&mut Vec::new()).unwrap();
            std::fs::write(ended, "").unwrap();
        });
        let settings =
            [AUTO, ("EPICL_GCC", gcc.to_str().unwrap()), ("EPICL_CACHE", "0"), ("TMPDIR", tmp.to_str().unwrap())];
        let finished = with_settings(&settings, || {
            let (device, gcc) = (cpu(), std::env::var("EPICL_GCC").unwrap());
            let (kernel, out) = (device.kernel(SLOW_MARKS), device.zeros::<i32>(8));
            while !std::fs::exists(format!("{gcc}.started")).unwrap() {
                kernel.args(&[&out]).run(&[8], &[1]);
            }
            println!("started");
            if ending == "_exit" {
                // SAFETY: nothing is left to write.
                unsafe { libc::_exit(0) };
            } else if ending == "exit" {
                std::process::exit(0);
            }
            drop(kernel);
            while !std::fs::exists(format!("{gcc}.ended")).unwrap() {
                std::thread::sleep(std::time::Duration::from_millis(5));
            }
        });
        // A child passes the earlier rounds by.
        if finished.stdout.contains("started") {
            watcher.join().unwrap();
            let has_files = sandbox.list("tmp").iter().any(|name| name.starts_with("epicl-scratch"));
            assert_eq!(has_files, ending == "_exit", "after {ending}");
        }
    }
}

#[test]
fn both_back_ends_give_the_same_bits() {
    let print_digests = || {
        let (device, mut random) = (cpu(), fastrand::Rng::with_seed(7));
        let input = device.buffer(&(0..16 * 256).map(|_| random.u32(..)).collect::<Vec<_>>());
        let program = device.program(include_str!("../vectoriser/patterns.cl"), "");
        for name in program.info_string(cl::CL_PROGRAM_KERNEL_NAMES).split(';') {
            let (output, mut hasher) = (device.zeros::<u32>(16 * 256), DefaultHasher::new());
            program.kernel(name).args(&[&output, &input, &234]).run(&[256], &[64]);
            output.read().hash(&mut hasher);
            println!("{name} {:x}", hasher.finish());
        }
    };
    let digests = |isa, backend, width| {
        let settings = [
            ("EPICL_CPU_ISA", isa),
            ("EPICL_CPU_BACKEND", backend),
            ("EPICL_CPU_WIDTH", width),
            ("EPICL_CPU_THREADS", "1"),
        ];
        with_settings(&settings, print_digests).stdout
    };
    let all: Vec<_> = cpu_isas()
        .into_iter()
        .map(|isa| [("gcc", "1"), ("builtin", "4")].map(|(backend, width)| digests(isa, backend, width)))
        .collect();
    for [expected, builtin] in all {
        assert!(expected.lines().count() > 20);
        assert_eq!(builtin, expected);
    }
}
