//! A user's folder, with a cache and settings of its own, in which commands and an OpenCL client run.

use epicl_tests::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use tempfile::TempDir;

/// With [`SQUARES`], what the client prints.
pub const PRINTED: &str = "0 1 4 9\n";
pub const SQUARES: &str = "kernel void k(global int *p) { int i = get_global_id(0); p[i] = i * i; }\n";
pub const DEVICES: [&str; 2] = ["cpu", "accelerator"];
/// The real compiler, for a script that stands in for it.
pub const GCC: &str = match () {
    () if cfg!(target_arch = "arm") => "arm-linux-gnueabihf-gcc",
    () if cfg!(target_arch = "aarch64") => "aarch64-linux-gnu-gcc",
    () => "gcc",
};

pub struct Sandbox(TempDir);

/// client.c, built once.
pub fn client_path() -> &'static Path {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    PATH.get_or_init(|| {
        let program = CProgram::compile(include_str!("client.c"));
        let command = program.command();
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools-client");
        // A copy made by this process could be held open by a child that another test forks, and then not be run.
        let built = command.get_args().last().unwrap_or(command.get_program());
        run(Command::new("cp").arg("--remove-destination").arg(built).arg(&path)).success();
        path
    })
}

/// The words that start `command`, for another program to start it with.
pub fn words(command: &Command) -> Vec<&std::ffi::OsStr> {
    std::iter::once(command.get_program()).chain(command.get_args()).collect()
}

impl Sandbox {
    /// It holds `k.cl`, which is [`SQUARES`].
    pub fn new() -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("épicl test (").tempdir().unwrap());
        sandbox.write("k.cl", SQUARES);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        self.write("script", format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path("script"), fs::Permissions::from_mode(0o755)).unwrap();
        // For the same reason as in `client_path`.
        run(Command::new("cp").arg("--remove-destination").arg(self.path("script")).arg(self.path(name))).success();
        self.path(name)
    }

    /// Makes a gcc that counts its runs for [`Sandbox::gcc_runs`] the user's choice.
    pub fn count_gcc(&self) {
        let path = self.script("gcc", &format!("echo \"$@\" >>\"$0.runs\"\nexec {GCC} \"$@\""));
        self.write("config/epicl.toml", format!("gcc = '{}'\n", path.display()));
    }

    /// The arguments of each run since the last call.
    pub fn gcc_runs(&self) -> Vec<String> {
        let runs = fs::read_to_string(self.path("gcc.runs")).unwrap_or_default();
        self.write("gcc.runs", "");
        runs.lines().map(str::to_owned).collect()
    }

    pub fn enter(&self, mut command: Command) -> Command {
        command
            .current_dir(&self.0)
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("XDG_CONFIG_HOME", self.path("config"));
        command
    }

    /// `arguments` are split at spaces.
    pub fn epicl(&self, arguments: &str) -> Command {
        let mut command = self.enter(epicl());
        command.args(arguments.split(' '));
        command
    }

    pub fn client(&self, arguments: &[&str]) -> Command {
        let mut command = self.enter(target_command(client_path()));
        command.args(arguments);
        command
    }

    /// The client, on a machine that has no compiler and an empty cache.
    pub fn bare_client(&self, arguments: &[&str]) -> Command {
        let mut command = self.client(arguments);
        command.env("EPICL_GCC", "/absent/gcc").env("EPICL_E_GCC", "/absent/e-gcc").env("EPICL_CACHE", "0");
        command
    }
}

/// What a command that must succeed prints.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    run(command).success().stdout
}

/// Runs a command that must exit with status 1, and gives all that it prints.
#[track_caller]
pub fn failure(command: &mut Command) -> String {
    let finished = run(command);
    assert_eq!(finished.status.code(), Some(1), "{finished:?}");
    finished.stdout + &finished.stderr
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
