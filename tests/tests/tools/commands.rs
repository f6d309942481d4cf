//! `epicl run`, `doctor`, `selftest` and `settings`, and the manual.

use crate::sandbox::*;
use epicl_tests::*;

#[test]
fn run_needs_no_installation_and_keeps_files_in_a_relative_folder_though_the_program_moves() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/k.cl", SQUARES);
    for device in DEVICES {
        let mut command = sandbox.epicl("run --emulator --keep kept/files -- sh -c");
        command.args(["cd elsewhere && exec \"$@\"", "sh"]).args(words(&sandbox.client(&[device, "k.cl"])));
        assert_eq!(output(command.env_remove("OCL_ICD_VENDORS").env_remove("EPICL_EPIPHANY")), PRINTED);
    }
    let kept = sandbox.list("kept/files").join(" ") + " ";
    assert_has(&kept, &[".cl ", ".ir ", ".c ", ".flags ", ".elf ", "-k-epiphany"]);
    assert_eq!(run(sandbox.epicl("run sh -c").arg("exit 7")).status.code(), Some(7));
    assert_eq!(run(&mut sandbox.epicl("run -- ./absent")).status.code(), Some(127));
    assert_has(&run(&mut sandbox.epicl("run k.cl")).stderr, &["need a host program"]);
    sandbox.script("mine", "");
    assert_has(&run(&mut sandbox.epicl("run mine")).stderr, &["type ./mine"]);
}

#[test]
fn run_with_checks_fails_where_the_program_hides_the_fault() {
    let sandbox = Sandbox::new();
    sandbox.write("race.cl", "kernel void k(global int *p) { p[0] = get_global_id(0); }");
    let twice = r#""$@" >/dev/null 2>&1; "$@" >/dev/null 2>&1; exit $STATUS"#;
    let run_twice = |file, status| {
        let mut command = sandbox.epicl("run --check -- sh -c");
        run(command.args([twice, "sh"]).args(words(&sandbox.client(&["cpu", file]))).env("STATUS", status))
    };
    let (racy, sound) = (run_twice("race.cl", "0"), run_twice("k.cl", "0"));
    assert_has(&racy.stderr, &["the checks found 1 fault:\n./race.cl:1: kernel 'k'", "data race"]);
    assert_has(&sound.stderr, &["the checks found no fault"]);
    let statuses = [racy, sound, run_twice("race.cl", "7")].map(|finished| finished.status.code());
    assert_eq!(statuses, [1, 0, 7].map(Some));
    assert_has(&run(&mut sandbox.epicl("run --check true")).stderr, &["nothing was checked"]);
}

#[test]
fn a_fault_names_its_file_though_the_binary_was_built_without_checks() {
    let sandbox = Sandbox::new();
    let source = "kernel void k(global int *p) {\n p[0] = get_global_id(0); }";
    sandbox.write("kernels/race.cl", source);
    sandbox.write("text", source);
    let _ = run(sandbox.client(&["cpu", "text"]).env("SAVE_BINARY", "cached.bin")).success();
    let check = |file| failure(sandbox.epicl("run --check --").args(words(&sandbox.client(&["cpu", file]))));
    // The race changes no result, so the program goes on to print them.
    assert_has(&check("cached.bin"), &["./kernels/race.cl:2: kernel 'k'", " 0 0 0\n"]);
    sandbox.write("kernels/race.cl", "");
    assert_has(&check("text"), &["<source>:2: kernel 'k'", "2 | p[0] = get_global_id(0); }"]);
}

#[test]
fn run_with_a_profile_counts_each_kernels_launches_and_writes_a_trace() {
    let sandbox = Sandbox::new();
    sandbox.write("two.cl", format!("{SQUARES}kernel void other(global int *p) {{ *p = 1; }}"));
    let client = sandbox.client(&["cpu", "two.cl", "", "k", "other", "k", "k"]);
    let table = run(sandbox.epicl("run --trace trace.json --").args(words(&client))).success().stderr;
    let launches = |name| table.lines().find(|line| line.ends_with(name)).unwrap().split_whitespace().nth(3).unwrap();
    assert_eq!(["  k", "  other"].map(launches), ["3", "1"], "{table}");
    assert_has(&table, &["% of it at ./two.cl:"]);
    let trace = std::fs::read_to_string(sandbox.path("trace.json")).unwrap();
    let count = |name: &str| trace.matches(&format!(r#""name":"{name}""#)).count();
    assert_eq!(["k", "other", "copy", "build a program", "compile other"].map(count), [3, 1, 4, 1, 1], "{trace}");
    assert!(trace.starts_with("{\"traceEvents\":[\n{") && trace.ends_with("}\n]}\n"), "{trace}");
}

#[test]
fn run_with_checks_names_the_users_file_and_with_a_log_the_calls() {
    let sandbox = Sandbox::new();
    let source = "// A mistake.\nkernel void k(global int *p) { p[get_global_id(0) + 1] = 1; }";
    sandbox.write("wrong.cl", source.replace('\n', "\r\n"));
    sandbox.write("header.cl", "// A mistake.\n");
    sandbox.write("as passed", format!("{source}\nconstant int added = 0;"));
    for device in DEVICES {
        let mut command = sandbox.epicl("run --emulator --check --log --");
        let printed = failure(command.args(words(&sandbox.client(&[device, "as passed"]))));
        assert_has(&printed, &["wrong.cl:2: kernel 'k', work-item (63, 0, 0)", "('p')", "clBuildProgram("]);
    }
}

#[test]
fn doctor_passes_a_sound_machine_and_says_what_to_type_on_a_broken_one() {
    let sandbox = Sandbox::new();
    let sound = output(&mut sandbox.epicl("doctor"));
    assert_has(&sound, &["ok    loader", "ok    gcc", "ok    e-gcc", "ok    devices", "emulated", "All checks passed"]);

    let library = library().display().to_string();
    let with_vendors = |folder: &str| {
        let mut doctor = sandbox.epicl("doctor");
        doctor
            .env_remove("OCL_ICD_VENDORS")
            .env("OPENCL_VENDOR_PATH", sandbox.path(folder))
            .env("EPICL_EPIPHANY", "off");
        doctor
    };
    assert_has(&failure(&mut with_vendors("none")), &["FAIL  ICD file", "sudo mkdir -p", &library]);
    sandbox.write("moved/epicl.icd", "/absent/libepicl.so\n");
    assert_has(&failure(&mut with_vendors("moved")), &["/absent/libepicl.so", "cannot be loaded", "sudo tee"]);
    sandbox.write("windows/epicl.icd", format!("{library}\r\n"));
    assert_has(&failure(&mut with_vendors("windows")), &["libepicl.so\\r"]);

    let mut broken = sandbox.epicl("doctor");
    broken
        .env("OCL_ICD_VENDORS", sandbox.path("none"))
        .env("EPICL_GCC", sandbox.script("gcc", "echo no as >&2; exit 1"));
    broken
        .env("EPICL_EPIPHANY", "board")
        .env("EPICL_EPIPHANY_NODE", sandbox.path("mesh0"))
        .env("EPICL_CPU_THREAD", "1");
    let parts = ["unset OCL_ICD_VENDORS", "FAIL  gcc", "no as", "FAIL  Epiphany", "mesh0", "EPICL_CPU_THREAD is not"];
    assert_has(&failure(&mut broken), &parts);
}

#[test]
fn selftest_checks_the_cpu_and_fails_for_a_device_that_is_missing() {
    let sandbox = Sandbox::new();
    let report = output(sandbox.epicl("selftest").env("EPICL_EPIPHANY", "off"));
    assert_has(&report, &["ok    CPU barriers", "ok    CPU floating point", "All checks passed"]);
    assert_has(&failure(sandbox.epicl("selftest --device epiphany").env("EPICL_EPIPHANY", "off")), &["FAIL  Epiphany"]);
    assert_has(&failure(sandbox.epicl("selftest --device cpu").env("EPICL_GCC", "/absent")), &["FAIL  CPU build"]);
}

#[test]
fn the_environment_overrides_a_settings_file_as_people_save_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "config/epicl.toml",
        b"\xef\xbb\xbf# r\xc3\xa9glages, r\xe9glages\r\ncpu_threads = 3\r\ncpu_width = 4\r\nplatform_name = \"coprthr\"",
    );
    let shown = output(sandbox.epicl("settings").env("EPICL_CPU_WIDTH", "1"));
    assert_has(&shown, &["Now: 3 (from /", "Now: 1 (from EPICL_CPU_WIDTH)", "Now: coprthr"]);
}

#[test]
fn a_wrong_setting_is_named_in_the_build_log_and_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("config/epicl.toml", "cache = true\nepiphany = emulator\n");
    let finished = run(sandbox.client(&["cpu", "k.cl"]).env("EPICL_CPU_THREADS", "many")).success();
    assert_eq!(finished.stdout, PRINTED);
    assert_has(&finished.stderr, &["epicl.toml is ignored: line 2", "EPICL_CPU_THREADS: `many` is ignored"]);
}

#[test]
fn the_checked_in_manual_is_what_the_declarations_give() {
    for (page, file) in [("man", "docs/epicl.1"), ("settings", "docs/settings.md")] {
        let written = std::fs::read_to_string(repository().join(file)).unwrap();
        assert!(output(epicl().args(["manual", page])) == written, "{file} is stale: run `make manual`");
    }
    assert_has(&output(epicl().arg("--help")), &["build", "run", "doctor", "selftest", "cache", "settings"]);
}
