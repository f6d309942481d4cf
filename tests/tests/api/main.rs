//! The API as a C program meets it. The checks themselves are the cases of the clients in `clients/`.

mod loader;

use std::process::Command;

use epicl_tests::{CProgram, Finished, library, run, target_command};

const CPU: &[&str] = &["cpu"];
const EPIPHANY: &[&str] = &["epiphany"];
const BOTH: &[&str] = &["cpu", "epiphany"];

/// Runs one case of a client on each device.
fn run_case(source: &str, case: &str, devices: &[&str], settings: &[(&str, &str)]) -> Vec<Finished> {
    let client = CProgram::compile(source);
    let on = |device: &&str| {
        eprintln!("on {device}");
        let mut command = client.command();
        let remote = device.strip_prefix("remote ").map(|device| (device, remote::connect(&mut command, "one,two")));
        let device = remote.as_ref().map_or(*device, |(device, _)| device);
        run(command.args([case, device]).envs(settings.iter().copied())).success()
    };
    devices.iter().map(on).collect()
}

macro_rules! client {
    ($name:ident) => {
        concat!(
            include_str!("clients/common.h"),
            "#line 1 \"",
            stringify!($name),
            ".c\"\n",
            include_str!(concat!("clients/", stringify!($name), ".c"))
        )
    };
}

/// Each case passes, and prints only what it says here.
macro_rules! cases {
    ($($client:ident { $($case:ident on $devices:ident $(with $setting:expr)? $(=> $printed:literal)?,)* })*) => {$(
        mod $client {$(
            #[test]
            fn $case() {
                for finished in super::run_case(client!($client), stringify!($case), super::$devices, &[$($setting)?]) {
                    assert_eq!([finished.stdout, finished.stderr], [concat!($($printed)?), ""]);
                }
            }
        )*}
    )*};
}

mod remote;

cases! {
    errors {
        platforms_devices_and_contexts on BOTH,
        buffers on BOTH,
        programs_and_kernels on BOTH,
        separate_compilation on BOTH,
        each_launch_sees_its_own_local_size on BOTH,
        the_suggested_local_size_is_one_that_a_launch_accepts on BOTH,
    }
    events {
        work_ends_without_a_waiter on BOTH,
        failure_passes_along_wait_lists_only on BOTH,
        callbacks_may_enqueue_wait_and_release on BOTH,
        out_of_order_queues_and_profiling on BOTH,
        pending_launches_keep_their_own_arguments_and_range on BOTH,
        many_threads_share_a_context on BOTH,
        release_with_work_in_flight on BOTH,
    }
    memory {
        sub_buffers_follow_between_devices on CPU,
        many_mappings_are_open_at_once on CPU,
        buffers_may_exceed_separate_memory on EPIPHANY,
        host_pointers_are_current_when_mapped on BOTH,
        native_kernels_see_what_epiphany_wrote on CPU,
        sub_devices_run_kernels on CPU with ("EPICL_CPU_THREADS", "4"),
        each_affinity_domain_that_is_listed_divides_the_device on CPU,
        images_keep_their_pitches on CPU,
        shared_memory_holds_pointers on CPU,
    }
    recording {
        a_replay_repeats_what_was_recorded on BOTH,
        updates_take_effect_whole_and_later on BOTH,
        device_addresses_lead_to_their_buffers on BOTH,
    }
    guest {
        process_state_is_untouched on BOTH,
        our_threads_take_no_signals on BOTH,
        children_ignored_and_streams_closed on BOTH,
        a_small_stack_is_enough on BOTH,
        a_child_gets_errors_and_can_start_anew on BOTH,
        a_fork_and_an_exit_may_come_while_another_thread_builds on BOTH,
        calls_work_during_exit_with_work_in_flight on BOTH => "done\n",
        printf_keeps_its_place on BOTH => "before\nkernel 1\nafter\n",
    }
}

/// `make soak` sets the variables, for the long form.
fn soak(case: &str, device: &str, variable: &str, rounds: &str) {
    let rounds = std::env::var(variable).unwrap_or(rounds.into());
    let kind = if case == "soak_builds" { "SOAK_BUILDS" } else { "SOAK_LAUNCHES" };
    let finished = run_case(client!(soak), case, &[device], &[(kind, &rounds)]);
    print!("{case} on {device}, {rounds} rounds\n{}", finished[0].stdout);
}

#[test]
fn soak_of_launches_is_flat() {
    soak("soak_launches", "cpu", "SOAK_LAUNCHES", "100000");
    soak("soak_launches", "epiphany", "SOAK_EPIPHANY_LAUNCHES", "1000");
}

#[test]
fn soak_of_builds_is_flat() {
    soak("soak_builds", "cpu", "SOAK_BUILDS", "40");
}

#[test]
fn the_log_traces_calls_and_says_why_one_failed() {
    let log = run_case(client!(errors), "buffers", CPU, &[("EPICL_LOG", "1")]).remove(0).stderr;
    assert!(log.contains("epicl: clCreateBuffer(context=0x"), "{log}");
    let sentence =
        "epicl: clCreateSubBuffer gives CL_MISALIGNED_SUB_BUFFER_OFFSET (-13): the origin 4 is not a multiple of 128\n";
    assert!(log.contains(sentence), "{log}");
}

#[test]
fn failures_reach_the_callback_and_standard_error() {
    for finished in run_case(client!(errors), "failures_reach_the_callback", BOTH, &[("EPICL_CHECK", "1")]) {
        // Both launches fail at one place, which is printed once.
        assert_eq!(finished.stderr.matches("epicl: a command failed: ").count(), 1, "{}", finished.stderr);
    }
}

#[test]
fn clinfo_lists_both_devices_and_no_error() {
    // A cross build needs the one for its own processor.
    let listing = run(&mut target_command(std::env::var_os("TEST_CLINFO").unwrap_or("clinfo".into()))).success().stdout;
    assert!(listing.contains("(emulated)") && listing.contains("FULL_PROFILE"), "{listing}");
    assert!(!listing.contains(": error") && !listing.contains("<error"), "{listing}");
}

#[test]
fn the_library_exports_only_the_icd_and_needs_only_the_c_runtime() {
    let read = |option| run(Command::new("readelf").args(["--wide", option]).arg(library())).success().stdout;
    let symbols = read("--dyn-syms");
    let defined = symbols
        .lines()
        .filter(|line| (line.contains(" GLOBAL ") || line.contains(" WEAK ")) && !line.contains(" UND "));
    let mut exported: Vec<_> = defined.filter_map(|line| line.split(' ').next_back()).collect();
    exported.sort();
    assert_eq!(exported, ["clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"]);

    let dynamic = read("--dynamic");
    assert!(dynamic.contains("NODELETE"), "{dynamic}");
    let runtime = ["[libc.", "[libm.", "[libdl.", "[libpthread.", "[librt.", "[libgcc_s.", "[ld-linux"];
    for needed in dynamic.lines().filter(|line| line.contains("(NEEDED)")) {
        assert!(runtime.iter().any(|name| needed.contains(name)), "{needed}");
    }
}
