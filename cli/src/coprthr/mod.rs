//! COPRTHR's commands. Each is also reached by a link of its name to `epicl`.

pub mod clcc;
pub mod clld;
pub mod clnm;

use epicl_compiler_driver::Toolchain;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no input files")]
    NoInput,
    #[error("`{0}` needs a value")]
    NoValue(String),
    #[error("-b and -s exclude each other")]
    NothingKept,
    #[error("`{0}` leaves no device. There are cpu and epiphany")]
    NoDevice(String),
    #[error("{0}")]
    Options(String),
    #[error("the output would overwrite the input {}; name another with -o", .0.display())]
    Overwrite(PathBuf),
    #[error("cannot read {}: {}", .0.display(), .1)]
    Read(PathBuf, std::io::Error),
    #[error("{}: {}", .0.display(), .1)]
    Object(PathBuf, epicl_stdcl_object::Error),
    #[error("{} does not build for any device", .0.display())]
    Build(PathBuf),
    #[error("{0}")]
    NoGcc(String),
    #[error("cannot write the object: {0}")]
    Write(#[from] std::io::Error),
    #[error("gcc could not make the object")]
    Gcc,
}

/// Makes `clcc a.cl` into `epicl clcc a.cl`.
pub fn as_subcommand(mut words: Vec<OsString>) -> Vec<OsString> {
    let name = words.first().and_then(|program| Path::new(program).file_name()).map(OsString::from);
    if let Some(name) = name.filter(|name| matches!(name.to_str(), Some("clcc" | "clld" | "clnm"))) {
        words.splice(..1, ["epicl".into(), name]);
    }
    words
}

pub fn finish(name: &str, outcome: Result<(), Error>) -> crate::Outcome {
    Ok(outcome
        .inspect_err(|error| eprintln!("{name}: error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::Read(path.into(), error))
}

/// The host's gcc makes the objects, so they have the marks that its linker looks for.
fn run_gcc(prepare: impl FnOnce(&mut Command) -> &mut Command, output: &Path) -> Result<(), Error> {
    let gcc = Toolchain::find(epicl_device_cpu::target(epicl_config::settings()));
    let mut gcc = Command::new(gcc.map_err(|error| Error::NoGcc(error.to_string()))?.path());
    let status = prepare(&mut gcc).arg("-o").arg(std::path::absolute(output)?).status()?;
    status.success().then_some(()).ok_or(Error::Gcc)
}
