//! The `epicl` command.

mod build;
mod cache;
mod coprthr;
mod doctor;
mod error;
mod installation;
mod manual;
mod register;
mod report;
mod run;
mod selftest;
mod serve;

use clap::{Parser, Subcommand};
use error::Error;
use std::io::Write;
use std::process::ExitCode;

/// Build, run and inspect OpenCL programs on the epicl driver
#[derive(Parser)]
#[command(name = "epicl", version, after_help = "`epicl settings` lists what the environment and epicl.toml can set.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Build(build::Arguments),
    Run(run::Arguments),
    Register(register::Arguments),
    /// Find out why a device is missing, and say what to type
    Doctor,
    Selftest(selftest::Arguments),
    Cache(cache::Arguments),
    /// List the settings, and the values in force
    Settings,
    /// Offer this machine's devices on standard input and output, as EPICL_REMOTE has ssh do
    Serve,
    Clcc(coprthr::clcc::Arguments),
    Clld(coprthr::clld::Arguments),
    Clnm(coprthr::clnm::Arguments),
    #[command(hide = true)]
    Manual(manual::Arguments),
}

type Outcome = Result<ExitCode, Error>;

/// A reader that has gone, as `head` does, is no error.
fn print(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::io("write the output")(error)),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    let (words, build_options) =
        build::separate_options(coprthr::as_subcommand(std::env::args_os().collect()).into_iter());
    let command = Cli::parse_from(words).command;
    if !matches!(command, Command::Doctor | Command::Serve) {
        epicl_config::settings().problems.iter().for_each(|problem| eprintln!("epicl: warning: {problem}"));
    }
    let outcome = match command {
        Command::Build(arguments) => build::main(&arguments, &build_options),
        Command::Run(arguments) => run::main(&arguments),
        Command::Register(arguments) => register::main(&arguments),
        Command::Doctor => doctor::main(),
        Command::Selftest(arguments) => selftest::main(&arguments),
        Command::Cache(arguments) => cache::main(&arguments),
        Command::Settings => print(manual::settings_in_force()).map(|()| ExitCode::SUCCESS),
        Command::Clcc(arguments) => coprthr::finish("clcc", coprthr::clcc::main(&arguments)),
        Command::Clld(arguments) => coprthr::finish("clld", coprthr::clld::main(&arguments)),
        Command::Clnm(arguments) => coprthr::finish("clnm", coprthr::clnm::main(&arguments)),
        Command::Serve => serve::main(),
        Command::Manual(arguments) => manual::main(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("epicl: error: {error}");
        ExitCode::FAILURE
    })
}
