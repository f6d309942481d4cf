//! `cl_khr_gl_sharing` and STDCL's calls for it, on Mesa's llvmpipe.
#![cfg(target_arch = "x86_64")]

use epicl_tests::{CProgram, library, repository, run};
use std::process::Command;

fn compile(source: &str) -> CProgram {
    let (folder, root) = (library().parent().unwrap().display().to_string(), repository().display());
    let paths = [
        format!("-I{root}/tests/tests/gl"),
        format!("-I{root}/stdcl/include"),
        format!("-L{folder}"),
        format!("-Wl,-rpath,{folder}"),
    ];
    let libraries = ["-Wall", "-Werror", "-Wl,--as-needed", "-lstdcl", "-lGL", "-lEGL", "-lX11"];
    CProgram::compile_with(source, &paths.iter().map(String::as_str).chain(libraries).collect::<Vec<_>>())
}

/// `binding` is `egl`, `gles` or `glx`.
fn runs_with(program: &CProgram, binding: &str, settings: &[(&str, &str)]) {
    let mut command = program.command();
    if binding == "glx" {
        let client = command.get_program().to_owned();
        command = Command::new("xvfb-run");
        command.arg("--auto-servernum").arg(client);
    }
    command.arg(binding).env("LIBGL_ALWAYS_SOFTWARE", "1").envs(settings.iter().copied());
    assert_eq!(run(&mut command).success().stdout, "done\n", "{binding}");
}

#[test]
fn buffers_textures_and_renderbuffers_go_both_ways_with_each_binding() {
    let program = compile(include_str!("sharing.c"));
    ["egl", "gles", "glx"].into_iter().for_each(|binding| runs_with(&program, binding, &[]));
}

#[test]
fn stdcl_shares_with_an_opengl_context_that_came_after_its_own() {
    let program = compile(include_str!("stdcl.c"));
    runs_with(&program, "egl", &[("STDGPU_DEVICES", "acc")]);
    runs_with(&program, "glx", &[("STDGPU_DEVICES", "cpu")]);
}
