//! Remote devices, with a local stand-in for ssh. `make test-cluster` has the tests that need the real one.

use std::io::Write;
use std::process::{Command, Stdio};

use epicl_tests::{Finished, epicl, run};
use tempfile::TempDir;

use crate::run_case;

/// Like ssh, it has a shell run its last words. It notes the server's process id, and plays some broken hosts.
const SHELL: &str = r#"sh -c '
    echo $$ >"$TEST_FOLDER/$0"
    case $0 in
    down) echo "ssh: connect to host down port 22: No route to host" >&2; exit 255 ;;
    slow) exec sleep 600 ;;
    newer) echo "epicl protocol 1000 release 9.0"; exec cat >/dev/null ;;
    bare) unset EPICL_GCC EPICL_E_GCC ;;
    boardlike) export EPICL_GCC=/nowhere EPICL_E_GCC=/nowhere ;;
    esac
    echo "Welcome to $0"
    eval exec "$@"'"#;

/// Names these machines to a process. They last as long as the result.
pub fn connect(process: &mut Command, machines: &str) -> TempDir {
    let (folder, server) = (TempDir::new().unwrap(), epicl());
    let words = std::iter::once(server.get_program()).chain(server.get_args());
    let words: Vec<_> = words.map(|word| format!("'{}'", word.display())).collect();
    let settings =
        [("EPICL_REMOTE", machines), ("EPICL_REMOTE_SHELL", SHELL), ("EPICL_REMOTE_COMMAND", &words.join(" "))];
    process.envs(settings).env("EPICL_REMOTE_TIMEOUT", "120").env("TEST_FOLDER", folder.path());
    folder
}

const REMOTE: &[&str] = &["remote cpu", "remote epiphany"];
const CPU: &[&str] = &["remote cpu"];
const EPIPHANY: &[&str] = &["remote epiphany"];

cases! {
    remote {
        devices_are_listed_after_the_local_ones on CPU,
        commands_do_not_wait_for_each_other on REMOTE,
        large_buffers_travel_whole on REMOTE,
        a_killed_server_harms_no_other_device on CPU,
        a_silent_server_is_given_up on CPU with ("EPICL_REMOTE_TIMEOUT", "4"),
        programs_have_their_variables_and_images on CPU,
    }
    errors {
        programs_and_kernels on CPU,
        separate_compilation on CPU,
        each_launch_sees_its_own_local_size on CPU,
        the_suggested_local_size_is_one_that_a_launch_accepts on REMOTE,
    }
    events {
        work_ends_without_a_waiter on CPU,
        failure_passes_along_wait_lists_only on CPU,
        callbacks_may_enqueue_wait_and_release on CPU,
        out_of_order_queues_and_profiling on REMOTE,
        pending_launches_keep_their_own_arguments_and_range on CPU,
        many_threads_share_a_context on CPU,
        release_with_work_in_flight on CPU,
    }
    memory {
        sub_buffers_follow_between_devices on CPU,
        buffers_may_exceed_separate_memory on EPIPHANY,
        host_pointers_are_current_when_mapped on CPU,
        images_keep_their_pitches on CPU,
    }
    recording {
        a_replay_repeats_what_was_recorded on REMOTE,
        updates_take_effect_whole_and_later on CPU,
        device_addresses_lead_to_their_buffers on REMOTE,
    }
    guest {
        children_ignored_and_streams_closed on CPU,
        a_child_gets_errors_and_can_start_anew on CPU,
        printf_keeps_its_place on REMOTE => "before\nkernel 1\nafter\n",
    }
}

#[test]
fn either_end_may_have_the_only_compiler() {
    let compiles = [("EPICL_CACHE", "0"), ("EPICL_CPU_BACKEND", "gcc")];
    let none_here = [("EPICL_REMOTE", "bare"), ("EPICL_GCC", "/nowhere"), ("EPICL_E_GCC", "/nowhere")];
    for settings in [&none_here[..], &[("EPICL_REMOTE", "boardlike")]] {
        run_case(client!(guest), "printf_keeps_its_place", REMOTE, &[settings, &compiles].concat());
    }
}

#[test]
fn a_check_names_the_fault_here() {
    let case = "a_launch_is_skipped_where_its_event_fails";
    for Finished { stderr, .. } in run_case(client!(remote), case, REMOTE, &[("EPICL_CHECK", "1")]) {
        assert!(stderr.contains("out-of-bounds") && stderr.contains("work-item (1, 0, 0)"), "{stderr}");
    }
}

#[test]
fn doctor_says_why_each_host_is_left_out() {
    let mut doctor = epicl();
    let _machines = connect(&mut doctor, "down, slow,newer,-oBad,one");
    let report = run(doctor.arg("doctor").env("EPICL_REMOTE_TIMEOUT", "3")).stdout;
    for (subject, reason) in [
        ("FAIL  remote down", "No route to host"),
        ("FAIL  remote slow", "no answer for 3 seconds"),
        ("FAIL  remote newer", "Upgrade epicl on this machine"),
        ("FAIL  remote -oBad", "not a destination"),
        ("ok    remote one", "(emulated) on one"),
        ("ok    devices", "(emulated) on one"),
    ] {
        assert!(report.lines().any(|line| line.starts_with(subject) && line.contains(reason)), "{subject}\n{report}");
    }
}

/// The bytes are spelled out, since other releases depend on them.
#[test]
fn the_server_refuses_what_its_client_does_not_own() {
    let frame = |text: &str| [&(text.len() as u32).to_le_bytes(), &[0; 4], text.as_bytes()].concat();
    let settings = r#""timeout":{"secs":60,"nanos":0},"check":false,"check_same_value":false,"explain":false"#;
    let opening = frame(&format!(r#"{{"Open":{{"ticket":0,"settings":{{{settings}}}}}}}"#));
    for (device, command, complaint) in [
        (0, r#"{"Read":{"address":4096,"bytes":8}}"#, "an address outside its allocations"),
        (0, r#"{"Free":{"address":4096}}"#, "an address that it does not own"),
        (1, r#"{"Limits":{"kernel":{"program":5,"index":0}}}"#, "an unknown program"),
        (9, r#""Fence""#, "a command for no device"),
        (0, r#""Dance""#, "a message cannot be read"),
    ] {
        let mut server =
            epicl().arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let command = frame(&format!(r#"{{"Command":{{"device":{device},"ticket":1,"command":{command}}}}}"#));
        let mut input = server.stdin.take().unwrap();
        input.write_all(&[&b"epicl protocol 1 release 0\n"[..], &opening, &command].concat()).unwrap();
        let output = server.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.code() == Some(1) && said.contains("Abort") && said.contains(complaint), "{said}");
    }
}
