//! `epicl run`.

mod child;
mod faults;

use crate::{Outcome, installation};
use clap::Args;
use epicl_journal::Record;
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
    /// Find kernels' bad accesses, races and uninitialised values, list them at the end, and fail if there are any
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
    if arguments.check { run_and_report(&mut command) } else { Ok(refusal(&command.exec(), &command)) }
}

fn run_and_report(command: &mut Command) -> Outcome {
    let journal = tempfile::Builder::new().prefix("epicl-journal-").tempdir();
    let journal = journal.map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let status = match child::run(command.env("EPICL_JOURNAL_DIR", journal.path())) {
        Ok(status) => status,
        Err(error) => return Ok(refusal(&error, command)),
    };
    let mut faults = faults::Faults::default();
    let read = epicl_journal::read(journal.path(), |_, record| match record {
        Record::Checked => faults.has_run = true,
        Record::Fault(fault) => faults.add(fault),
    });
    read.map_err(|error| format!("cannot read the driver's reports in {}: {error}", journal.path().display()))?;
    eprint!("{faults}");
    Ok(ExitCode::from(if status == 0 && !faults.is_empty() { 1 } else { status }))
}

fn refusal(error: &std::io::Error, command: &Command) -> ExitCode {
    let program = Path::new(command.get_program());
    eprintln!("epicl: error: cannot run {}: {}", program.display(), why_not(program, error));
    // As a shell does.
    ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
}

fn why_not(program: &Path, error: &std::io::Error) -> String {
    match program.extension().and_then(|extension| extension.to_str()) {
        _ if !program.is_file() => error.to_string(),
        Some("cl" | "spv" | "bin") => "kernels need a host program to launch them; run that instead".into(),
        _ if program.components().count() == 1 => format!("it is not on PATH; type ./{}", program.display()),
        _ => error.to_string(),
    }
}
