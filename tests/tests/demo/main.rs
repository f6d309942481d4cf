//! What a newcomer runs first.

use epicl_tests::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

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

#[test]
fn the_demo_draws_on_both_devices() {
    let demo = CProgram::compile_with(
        include_str!("../../../demo/mandelbrot.c"),
        &["-UCL_TARGET_OPENCL_VERSION", "-Werror", "-lpng"],
    );
    let picture = tempfile::NamedTempFile::new().unwrap();
    for device in ["cpu", "accelerator"] {
        let report = run(demo.command().args([device, "32", "18"]).arg(picture.path())).success().stdout;
        assert!(report.contains("32 x 18 pixels") && report.contains(" ms\n"), "{report}");
        let png = fs::read(picture.path()).unwrap();
        // A picture of one colour would shrink to about a hundred bytes.
        assert!(png.starts_with(b"\x89PNG") && png.len() > 400, "{} bytes", png.len());
    }
    assert_eq!(run(demo.command().args(["cpu", "0", "18", "x.png"])).status.code(), Some(2));
}

#[test]
fn setup_installs_only_what_is_missing_and_says_so_first() {
    let mocks = tempfile::tempdir().unwrap();
    let scripts = [
        ("dpkg-query", r#"[ "$4" = libpng-dev ] || echo installed"#),
        ("apt-get", r#"echo "apt-get $*""#),
        ("sudo", r#""$@""#),
    ];
    for (name, script) in scripts {
        let path = mocks.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", mocks.path().display(), std::env::var("PATH").unwrap());
    let setup = |group| run(Command::new(repository().join("scripts/setup.sh")).arg(group).env("PATH", &path));
    assert_eq!(setup("build").success().stdout, "");
    let output = setup("demo").success().stdout;
    let lines: Vec<_> = output.lines().collect();
    assert!(lines[0].starts_with("setup: installing") && lines[0].ends_with(": libpng-dev"), "{output}");
    assert!(lines[2].starts_with("apt-get install") && lines[2].ends_with("recommends libpng-dev"), "{output}");
    assert_eq!(setup("nonsense").status.code(), Some(2));
}
