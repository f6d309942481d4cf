//! Other processes: this test again, C clients and the `epicl` command. All inherit the prepared environment.

use crate::environment::{HOST, TARGET, prepare, profile_folder};
use std::cell::Cell;
use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, ExitStatus};
use std::{env, fs};
use tempfile::TempDir;

/// In a child of [`with_settings`]: which of the test's calls it stands for.
const CALL: &str = "TEST_CHILD_OF_CALL";
/// Parts what libtest prints from what the child's body does.
const BODY_BEGINS: &str = "\n-- the body begins --\n";

#[derive(Debug, Default)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Panics with the output unless the process succeeded.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status.success(), "{}\n{}\n{}", self.status, self.stdout, self.stderr);
        self
    }
}

#[track_caller]
pub fn run(command: &mut Command) -> Finished {
    prepare();
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Finished { status: output.status, stdout, stderr }
}

/// A program for the tests' own processor, started through `CARGO_TARGET_<TRIPLE>_RUNNER` if that is set.
pub fn target_command(program: impl AsRef<OsStr>) -> Command {
    prepare();
    let runner = env::var(format!("CARGO_TARGET_{}_RUNNER", TARGET.to_uppercase().replace('-', "_")));
    let runner = runner.unwrap_or_default();
    let mut words = runner.split_whitespace().map(OsStr::new).chain([program.as_ref()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// The `epicl` command: `run(epicl().args(["build", "a.cl"])).success()`.
pub fn epicl() -> Command {
    target_command(profile_folder().join("epicl"))
}

/// Runs `body` in a fresh process with these environment variables, and gives what it printed. Panics if it fails.
///
/// The child runs the test from its start, skips the test's earlier calls of this function, which give an empty
/// result there, and exits after `body`. So assert on the results only after the last call, and do not nest calls.
#[track_caller]
pub fn with_settings(settings: &[(&str, &str)], body: impl FnOnce()) -> Finished {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    if let Ok(wanted) = env::var(CALL) {
        if wanted != call {
            return Finished::default();
        }
        print!("{BODY_BEGINS}");
        body();
        std::io::stdout().flush().unwrap();
        std::process::exit(0);
    }
    eprintln!("with {settings:?}");
    let thread = std::thread::current();
    let test = thread.name().expect("libtest names a thread after its test");
    let mut child = target_command(env::current_exe().unwrap());
    child.args([test, "--exact", "--nocapture"]).env(CALL, call).envs(settings.iter().copied());
    let finished = run(&mut child).success();
    let (_, printed) = finished.stdout.split_once(BODY_BEGINS).expect("the child never reached the body");
    Finished { stdout: printed.into(), ..finished }
}

/// The values of `EPICL_CPU_ISA` that this processor can run.
pub fn cpu_isas() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("sse2", true),
        ("avx2", is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
        ("avx512", is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("neon", true)];
    levels.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
}

/// An OpenCL client written in C, linked against the loader.
pub struct CProgram {
    folder: TempDir,
}

impl CProgram {
    #[track_caller]
    pub fn compile(source: &str) -> Self {
        Self::compile_with(source, &[])
    }

    /// With more options, such as libraries.
    #[track_caller]
    pub fn compile_with(source: &str, options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("client.c"), source).unwrap();
        let mut build = cc::Build::new();
        build.target(TARGET).host(HOST).opt_level(0).debug(false).cargo_metadata(false);
        let mut compiler = build.get_compiler().to_command();
        compiler.current_dir(&folder).args(["-DCL_TARGET_OPENCL_VERSION=300", "-pthread", "client.c", "-o", "client"]);
        run(compiler.args(["-l:libOpenCL.so.1", "-lm", "-ldl"]).args(options)).success();
        Self { folder }
    }

    pub fn command(&self) -> Command {
        target_command(self.folder.path().join("client"))
    }
}
