//! `epicl serve`, which the driver of another machine starts through ssh.

use std::fs::File;
use std::io::{IsTerminal, stdin, stdout};
use std::os::fd::AsFd;
use std::process::ExitCode;

use epicl_device_remote::Machine;
use epicl_device_remote::protocol::SessionSettings;

use crate::{Error, Outcome};

/// Only this machine's own devices: two machines may share their settings, and name each other.
fn open(client: &SessionSettings) -> Machine {
    let settings = epicl_config::settings_with(|settings| client.apply_to(settings));
    settings.problems.iter().for_each(|problem| eprintln!("epicl: warning: {problem}"));
    let (cpu, host_memory) = epicl_device_cpu::open(settings);
    Machine { devices: [Some(cpu), epicl_device_epiphany::open(settings)].into_iter().flatten().collect(), host_memory }
}

pub fn main() -> Outcome {
    if stdin().is_terminal() {
        return Err(Error::ServingTerminal);
    }
    // Standard output itself would look for line ends in the data.
    let output = stdout().as_fd().try_clone_to_owned().map_err(Error::io("write the output"))?;
    epicl_device_remote::serve(stdin(), File::from(output), open)?;
    Ok(ExitCode::SUCCESS)
}
