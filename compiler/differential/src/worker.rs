//! The configurations under test, each in a process of its own, which may crash or hang.

use crate::job::{Answer, Job};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(180);

/// The interpreter of the IR, for each pointer width.
pub const INTERPRETERS: [&str; 2] = ["ir64", "ir32"];
pub const EMULATOR: &str = "emulator";

/// `auto`, widths and instruction sets, run-time checks and the emulator.
pub fn device_configurations() -> Vec<String> {
    let mut names = Vec::from(["auto", "1", "4", "8", "16", "32", "64", "check", EMULATOR].map(String::from));
    for isa in epicl_tests::cpu_isas().into_iter().rev().skip(1) {
        names.extend([isa.to_string(), format!("{isa}+16")]);
    }
    names
}

pub struct Worker {
    pub name: String,
    library: PathBuf,
    process: Option<(Child, Receiver<String>)>,
}

impl Drop for Worker {
    /// Waiting closes the process's input, which ends it.
    fn drop(&mut self) {
        let _ = self.process.take().map(|(mut child, _)| child.wait());
    }
}

impl Worker {
    pub fn new(name: &str, library: PathBuf) -> Self {
        Self { name: name.into(), library, process: None }
    }

    fn start(&self) -> std::io::Result<(Child, Receiver<String>)> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--serve", &self.name]).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.env(epicl_tests::PREPARED, "1").env("OCL_ICD_VENDORS", &self.library).env("EPICL_CACHE", "0");
        command.env("EPICL_EPIPHANY", if self.name.starts_with(EMULATOR) { EMULATOR } else { "off" });
        for part in self.name.split('+') {
            if part.parse::<u32>().is_ok() {
                command.env("EPICL_CPU_WIDTH", part);
            } else if part == "check" {
                command.env("EPICL_CHECK", "1");
            } else if epicl_tests::cpu_isas().contains(&part) {
                command.env("EPICL_CPU_ISA", part);
            }
        }
        let mut child = command.spawn()?;
        let (lines, (sender, receiver)) = (child.stdout.take().map(|output| BufReader::new(output).lines()), channel());
        std::thread::spawn(move || lines.into_iter().flatten().map_while(Result::ok).try_for_each(|l| sender.send(l)));
        Ok((child, receiver))
    }

    pub fn run(&mut self, job: &Job) -> std::io::Result<Answer> {
        let (mut child, answers) = self.process.take().map_or_else(|| self.start(), Ok)?;
        if let Some(input) = &mut child.stdin {
            input.write_all(format!("{}\n", serde_json::to_string(job)?).as_bytes())?;
        }
        match answers.recv_timeout(PATIENCE) {
            Ok(line) => {
                self.process = Some((child, answers));
                Ok(serde_json::from_str(&line)?)
            }
            Err(RecvTimeoutError::Timeout) => {
                child.kill()?;
                child.wait().map(|_| Err("no answer in time".into()))
            }
            Err(RecvTimeoutError::Disconnected) => Ok(Err(format!("the process ended: {}", child.wait()?))),
        }
    }
}
