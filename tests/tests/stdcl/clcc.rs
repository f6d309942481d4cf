//! Objects of kernels, and the programs that they are linked into.

use crate::{DEVICES, Project};
use epicl_tests::run;
use std::fs;

#[test]
fn linked_kernels_run_on_both_devices_without_their_files_or_a_compiler() {
    let project = Project::new();
    project.write("fill.cl", "kernel void fill(global int *p) { p[get_global_id(0)] = VALUE; }");
    project.write(
        "image.cl",
        "kernel void width(read_only image2d_t image, global int *p) { *p = get_image_width(image); }",
    );
    assert_eq!(project.tool("clcc -b -k -c -o kernels.o kernels.cl").success().stderr, "");
    let warned = project.tool("clcc -D VALUE=3 fill.cl image.cl").success().stderr;
    assert!(warned.contains("image.cl will not run on the Epiphany") && !warned.contains("fill.cl"), "{warned}");
    project.tool("clld kernels.o out_clcc.o -o all.o").success();
    project.compile("-s -Wl,--gc-sections linked.c all.o");

    let listing = project.tool("clnm program").success().stdout;
    for line in ["'kernels.cl' bin [epicl:epiphany]", "'kernels.cl' ksym scale", "'fill.cl' src [<generic>]"] {
        assert!(listing.contains(&format!("clnm: {line}\n")), "{listing}");
    }
    assert!(!listing.contains("'kernels.cl' src") && !listing.contains("'image.cl' bin [epicl:epiphany]"), "{listing}");

    for file in ["kernels.cl", "fill.cl", "image.cl"] {
        fs::remove_file(project.0.path().join(file)).unwrap();
    }
    for devices in DEVICES {
        let mut program = project.program();
        program.envs([("EPICL_GCC", "/absent"), ("EPICL_E_GCC", "/absent"), ("EPICL_CACHE", "0")]);
        assert_eq!(run(program.env("STDGPU_DEVICES", devices)).success().stderr, "");
    }
}

#[test]
fn a_shared_librarys_source_is_built_at_run_time_with_its_options() {
    let project = Project::new();
    project.write("fill.cl", "kernel void fill(global int *p) { p[get_global_id(0)] = VALUE; }");
    project.tool("clcc -s -k -DVALUE=3 fill.cl kernels.cl").success();
    assert!(!project.tool("clnm out_clcc.o").success().stdout.contains(" bin "));
    project.compile("-shared out_clcc.o -o libkernels.so");
    project.compile("linked.c ./libkernels.so");
    DEVICES.into_iter().for_each(|devices| project.runs_silently_on(devices));
}

#[test]
fn clcc_and_clopen_take_coprthrs_dialect_unless_told_not_to() {
    let project = Project::new();
    assert!(!project.tool("clcc -fopencl dialect.cl").status.success());
    project.tool("clcc -b dialect.cl").success();
    project.compile("dialect.c dialect.o");
    DEVICES.into_iter().for_each(|devices| project.runs_silently_on(devices));
}

#[test]
fn a_mistake_is_named_and_leaves_no_object() {
    let project = Project::new();
    project.write("bad.cl", "kernel void k() { absent(); }");
    for (line, cause) in [
        ("clcc bad.cl", "bad.cl:1:19: error"),
        ("clcc missing.cl", "cannot read missing.cl"),
        ("clcc -c", "no input files"),
        ("clcc bad.cl -o", "`-o` needs a value"),
        ("clcc -b -s bad.cl", "exclude each other"),
        ("clcc -mdevice=amdapp:cayman bad.cl", "leaves no device"),
        ("clcc -frobnicate bad.cl", "-frobnicate"),
        ("clcc kernels.cl -o ./kernels.cl", "would overwrite the input"),
        ("clnm bad.cl", "not an ELF file"),
    ] {
        let refused = project.tool(line);
        assert!(!refused.status.success() && refused.stderr.contains(cause), "{line}: {}", refused.stderr);
    }
    assert!(!project.0.path().join("bad.o").exists());
}
