//! `epicl run`.

mod child;
mod faults;
mod profile;
mod trace;

use crate::{Error, Outcome, installation};
use clap::Args;
use epicl_compiler_driver::cache::is_private;
use epicl_journal::Record;
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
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
    /// List at the end what each kernel took to run and to compile, and its dearest lines
    #[arg(long)]
    profile: bool,
    /// As --profile, and write the commands and builds to this file, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Trace the API calls to standard error
    #[arg(long)]
    log: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Arguments {
    fn profiles(&self) -> bool {
        self.profile || self.trace.is_some()
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let library = installation::library()?;
    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    match vendors_folder(&library) {
        Some(folder) => command.env("OCL_ICD_VENDORS", folder).env_remove("OCL_ICD_FILENAMES"),
        // ocl-icd takes a library in the first. The Khronos loader finds no folder there, and takes it from the second.
        None => command.env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library),
    };
    if let Some(folder) = &arguments.keep {
        // The program, or a script around it, may change its working directory.
        let absolute = std::fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        command.env("EPICL_KEEP_DIR", absolute.map_err(Error::file("make", folder))?);
    }
    command.envs(arguments.emulator.then_some(("EPICL_EPIPHANY", "emulator")));
    command.envs(arguments.log.then_some(("EPICL_LOG", "1")));
    if arguments.check {
        command.env("EPICL_CHECK", "1");
        // The summary shows the faults, and a program that goes on may show more.
        command.env("EPICL_CHECK_CONTINUE", std::env::var_os("EPICL_CHECK_CONTINUE").unwrap_or("1".into()));
    }
    command.envs(arguments.profiles().then_some(("EPICL_PROFILE", "1")));
    match arguments.check || arguments.profiles() {
        true => run_and_report(arguments, &mut command),
        false => Ok(refusal(&command.exec(), &command)),
    }
}

/// A folder that registers only this library, which every loader understands. Some read both variables, and would list
/// the platform twice. A 32-bit loader cannot list a folder whose entries have numbers of 64 bits.
fn vendors_folder(library: &Path) -> Option<PathBuf> {
    let (settings, mut hasher) = (epicl_config::settings(), DefaultHasher::new());
    cfg!(target_pointer_width = "64").then(|| library.hash(&mut hasher))?;
    let folder = settings.cache_folder().filter(|_| settings.cache)?.join(format!("vendors/{:016x}/", hasher.finish()));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    // The loader runs whatever the folder names.
    folder
        .ancestors()
        .take(3)
        .all(|folder| folder.metadata().is_ok_and(|metadata| is_private(&metadata)))
        .then_some(())?;
    let mut file = tempfile::NamedTempFile::new_in(&folder).ok()?;
    file.write_all(&[library.as_os_str().as_encoded_bytes(), b"\n"].concat()).ok()?;
    file.persist(folder.join("epicl.icd")).ok()?;
    std::path::absolute(folder).ok()
}

fn run_and_report(arguments: &Arguments, command: &mut Command) -> Outcome {
    let journal = tempfile::Builder::new().prefix("epicl-journal-").tempdir();
    let journal = journal.map_err(Error::io("make a temporary folder"))?;
    let cannot_trace = &Error::io("write the trace");
    let mut trace = arguments.trace.as_deref().map(trace::Trace::create).transpose().map_err(cannot_trace)?;
    let status = match child::run(command.env("EPICL_JOURNAL_DIR", journal.path())) {
        Ok(status) => status,
        Err(error) => return Ok(refusal(&error, command)),
    };
    let (mut faults, mut profile, mut traced) = (faults::Faults::default(), profile::Profile::default(), Ok(()));
    let read = epicl_journal::read(journal.path(), |process, record| match record {
        Record::Checked => faults.has_run = true,
        Record::Fault(fault) => faults.add(fault),
        Record::Code(kernel, estimate) => profile.describe(kernel, estimate),
        Record::Span(span) => {
            if let (Some(trace), Ok(())) = (&mut trace, &traced) {
                traced = trace.add(process, &span);
            }
            profile.add(span);
        }
    });
    read.map_err(Error::file("read the driver's reports in", journal.path()))?;
    let reports = [arguments.profiles().then(|| profile.to_string()), arguments.check.then(|| faults.to_string())];
    // With standard error closed, the status still tells.
    let _ = std::io::stderr().write_all(reports.into_iter().flatten().collect::<String>().as_bytes());
    traced.and_then(|()| trace.map_or(Ok(()), trace::Trace::finish)).map_err(cannot_trace)?;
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
