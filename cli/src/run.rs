//! `epicl run`.

use crate::{Outcome, installation};
use clap::Args;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Run a program with epicl as its only OpenCL platform, installed or not
#[derive(Args)]
pub struct Arguments {
    /// Keep each program's source, and each kernel's IR, C and ELF, in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Offer the emulated Epiphany
    #[arg(long)]
    emulator: bool,
    /// Report out-of-bounds accesses and divergent barriers
    #[arg(long)]
    check: bool,
    /// Trace the API calls to standard error
    #[arg(long)]
    log: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let library = installation::library()?;
    let mut command = Command::new(&arguments.command[0]);
    // ocl-icd takes a library in the first. The Khronos loader finds no folder there, and takes it from the second.
    command.args(&arguments.command[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    if let Some(folder) = &arguments.keep {
        // The program, or a script around it, may change its working directory.
        let absolute = std::fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        command.env("EPICL_KEEP_DIR", absolute.map_err(|error| format!("cannot make {}: {error}", folder.display()))?);
    }
    command.envs(arguments.emulator.then_some(("EPICL_EPIPHANY", "emulator")));
    command.envs(arguments.check.then_some(("EPICL_CHECK", "1")));
    command.envs(arguments.log.then_some(("EPICL_LOG", "1")));
    let error = command.exec();
    let program = Path::new(&arguments.command[0]);
    eprintln!("epicl: error: cannot run {}: {}", program.display(), why_not(program, &error));
    // As a shell does.
    Ok(ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 }))
}

fn why_not(program: &Path, error: &std::io::Error) -> String {
    match program.extension().and_then(|extension| extension.to_str()) {
        _ if !program.is_file() => error.to_string(),
        Some("cl" | "spv" | "bin") => "kernels need a host program to launch them; run that instead".into(),
        _ if program.components().count() == 1 => format!("it is not on PATH; type ./{}", program.display()),
        _ => error.to_string(),
    }
}
