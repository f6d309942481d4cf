//! STDCL programs in C, C++ and Fortran, and `clcc`. Each program checks its own results.

mod clcc;

use epicl_tests::{Finished, epicl, library, repository, run, target_command};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// The programs use `stdgpu` alone, as many real ones do.
const DEVICES: [&str; 2] = ["cpu", "acc"];

/// A folder to build and run in, with a copy of `programs/`.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        for entry in repository().join("tests/tests/stdcl/programs").read_dir().unwrap().flatten() {
            fs::copy(entry.path(), project.0.path().join(entry.file_name())).unwrap();
        }
        project
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Such as `clcc a.cl`.
    fn tool(&self, line: &str) -> Finished {
        run(epicl().current_dir(&self.0).args(line.split(' ')))
    }

    #[track_caller]
    fn link(&self, mut compiler: Command, line: &str) {
        let folder = library().parent().unwrap().display().to_string();
        compiler.current_dir(&self.0).arg("-I").arg(repository().join("stdcl/include"));
        compiler.args(["-Wall", "-Wextra", "-Werror", "-o", "program"]).args(line.split(' '));
        run(compiler.args(["-L", &folder, &format!("-Wl,-rpath,{folder}"), "-lstdcl"])).success();
    }

    #[track_caller]
    fn compile(&self, line: &str) {
        let mut build = cc::Build::new();
        build.target(env!("TARGET")).host(env!("HOST")).opt_level(0).debug(false).cargo_metadata(false);
        self.link(build.cpp(line.contains(".cpp")).get_compiler().to_command(), line);
    }

    fn program(&self) -> Command {
        let mut program = target_command(self.0.path().join("program"));
        program.current_dir(&self.0);
        program
    }

    #[track_caller]
    fn runs_silently_on(&self, devices: &str) {
        assert_eq!(run(self.program().env("STDGPU_DEVICES", devices)).success().stderr, "", "on {devices}");
    }
}

#[test]
fn a_c_program_loads_kernels_moves_memory_and_launches_on_each_device() {
    let project = Project::new();
    project.compile("-std=gnu89 calls.c -l:libOpenCL.so.1");
    for devices in ["cpu,cpu", "acc,acc", "cpu, ACC"] {
        project.runs_silently_on(devices);
    }
}

#[test]
fn a_wrong_call_sets_its_error_and_says_why() {
    let project = Project::new();
    project.compile("mistakes.c");
    let Finished { stdout, stderr, .. } = run(&mut project.program()).success();
    let mut rest = &*stderr;
    for cause in stdout.lines() {
        rest = rest.split_once(cause).unwrap_or_else(|| panic!("`{cause}` is missing from:\n{stderr}")).1;
    }
    assert_eq!(stdout.lines().count(), stderr.matches("stdcl: ").count(), "{stderr}");
}

#[test]
fn variables_choose_the_devices_of_the_default_contexts() {
    let project = Project::new();
    project.compile("contexts.c");
    let counts = |variables: &[(&str, &str)], command: &[&str]| {
        run(project.program().envs(variables.iter().copied()).args(command)).success()
    };
    assert_eq!(counts(&[], &[]).stdout, "dev 2 cpu 1 gpu 0 acc 1\n");
    let changed = [("STDCPU", "0"), ("STDDEV_MAX_NDEV", "1"), ("STDGPU_DEVICES", "all,Epiphany")];
    assert_eq!(counts(&changed, &[]).stdout, "dev 1 cpu 0 gpu 3 acc 1\n");
    let absent = counts(&[("STDGPU_DEVICES", "toaster"), ("STDACC_PLATFORM_NAME", "absent")], &[]);
    assert!(absent.stdout.ends_with("gpu 0 acc 1\n") && absent.stderr.contains("`toaster`"), "{absent:?}");

    // A shell stands in for ssh.
    let server = epicl();
    let server =
        [server.get_program()].into_iter().chain(server.get_args()).map(|word| format!("'{}'", word.display()));
    let (shell, server) = (r#"sh -c 'eval exec "$@"'"#, server.collect::<Vec<_>>().join(" "));
    let remote = [("EPICL_REMOTE", "node"), ("EPICL_REMOTE_SHELL", shell), ("EPICL_REMOTE_COMMAND", &server)];
    assert_eq!(counts(&remote, &[]).stdout, "dev 4 cpu 2 gpu 0 acc 2\nnpu 2\n");

    // Each process starts the next while it holds its device.
    let folder = project.0.path().to_str().unwrap();
    let locked = [("STDGPU_DEVICES", "cpu,acc"), ("STDGPU_MAX_NDEV", "1"), ("STDGPU_LOCK", "7"), ("TMPDIR", folder)];
    let again = project.program();
    let again: Vec<_> = [again.get_program()].into_iter().chain(again.get_args()).flat_map(|w| w.to_str()).collect();
    let lines = counts(&locked, &again.repeat(2)).stdout;
    assert_eq!(lines.lines().map(|line| &line[12..17]).collect::<Vec<_>>(), ["gpu 1", "gpu 1", "gpu 0"]);
}

#[test]
fn a_program_that_stays_on_the_cpu_never_opens_the_chip() {
    let project = Project::new();
    project.compile("calls.c -l:libOpenCL.so.1");
    let mut program = project.program();
    program.env("EPICL_EPIPHANY", "board").env("EPICL_EPIPHANY_NODE", project.0.path().join("absent"));
    assert_eq!(run(program.env("STDGPU_DEVICES", "cpu,cpu")).success().stderr, "");
    assert!(run(program.env("STDGPU_DEVICES", "acc,acc")).stderr.contains("absent"));
}

#[test]
fn containers_and_their_expressions_give_the_hosts_values_from_one_kernel_each() {
    let project = Project::new();
    // The first is the default of g++ 4.8.
    project.compile("-std=gnu++98 -fsyntax-only containers.cpp");
    project.compile("-std=gnu++20 containers.cpp");
    for devices in DEVICES {
        let finished = run(project.program().env("STDGPU_DEVICES", devices).env("EPICL_LOG", "1")).success();
        assert!(!finished.stderr.contains("stdcl: "), "{}", finished.stderr);
        assert_eq!(finished.stderr.matches("clEnqueueNDRangeKernel(").count(), 10);
    }
    let on_host = run(project.program().envs(["STDDEV", "STDCPU", "STDGPU"].map(|name| (name, "0"))).arg("host"));
    assert_eq!(on_host.success().stderr, "");
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "no cross compiler for Fortran is installed")]
fn a_fortran_program_needs_only_the_module_and_the_library() {
    let project = Project::new();
    let module = repository().join("stdcl/include/stdcl.f90");
    run(Command::new("gfortran").current_dir(&project.0).args(["-fsyntax-only", "-std=f2003"]).arg(&module)).success();
    project.link(Command::new("gfortran"), "scale.f90");
    DEVICES.into_iter().for_each(|devices| project.runs_silently_on(devices));

    let header = fs::read_to_string(module.with_extension("h")).unwrap();
    let module = fs::read_to_string(module).unwrap();
    for (name, bit) in header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(" (1 << ")) {
        assert!(module.contains(&format!(":: {name} = 2**{}\n", bit.trim_end_matches(')'))), "{name} differs");
    }
}
