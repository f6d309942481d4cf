//! The configurations under test, each in a process of its own, which may crash or hang.

use crate::fault::Fault;
use crate::job::{Answer, Job};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(600);
/// A kernel that spins is ended long before that: after this much processor time of the worker itself, without gcc's.
/// `/proc` counts in hundredths of a second.
const MAX_TICKS: u64 = 1500;

fn ticks(process: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", process.id())).unwrap_or_default();
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    fields.skip(11).take(2).filter_map(|field| field.parse::<u64>().ok()).sum()
}

/// The interpreter of the IR, for each pointer width.
pub const INTERPRETERS: [&str; 2] = ["ir64", "ir32"];
pub const EMULATOR: &str = "emulator";

/// `auto`, widths and instruction sets, run-time checks, the back ends and the emulator.
pub fn device_configurations() -> Vec<String> {
    let mut names = Vec::from(["auto", "1", "4", "8", "16", "32", "64", "check", EMULATOR].map(String::from));
    names.extend(["builtin", "builtin+4", "changeover"].map(String::from));
    for isa in epicl_tests::cpu_isas().into_iter().rev().skip(1) {
        names.extend([isa.to_string(), format!("{isa}+16"), format!("{isa}+builtin")]);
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

    pub fn is_cpu(&self) -> bool {
        !self.name.starts_with(EMULATOR) && !INTERPRETERS.contains(&self.name.as_str())
    }

    fn start(&self) -> std::io::Result<(Child, Receiver<String>)> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--serve", &self.name]).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.env(epicl_tests::PREPARED, "1").env("OCL_ICD_VENDORS", &self.library).env("EPICL_CACHE", "0");
        command.env("EPICL_EPIPHANY", if self.name.starts_with(EMULATOR) { EMULATOR } else { "off" });
        command.env("EPICL_CPU_BACKEND", "gcc");
        for part in self.name.split('+') {
            if part.parse::<u32>().is_ok() {
                command.env("EPICL_CPU_WIDTH", part);
            } else if part == "builtin" {
                command.env("EPICL_CPU_BACKEND", part);
            } else if part == "changeover" {
                command.env("EPICL_CPU_BACKEND", "auto").env("EPICL_CPU_CHANGEOVER", "1");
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
        let (start, first_ticks) = (Instant::now(), ticks(&child));
        let answer = loop {
            let answer = answers.recv_timeout(Duration::from_secs(1));
            let is_late = || start.elapsed() > PATIENCE || ticks(&child).saturating_sub(first_ticks) > MAX_TICKS;
            if answer != Err(RecvTimeoutError::Timeout) || is_late() {
                break answer;
            }
        };
        match answer {
            Ok(line) => {
                self.process = Some((child, answers));
                Ok(serde_json::from_str(&line)?)
            }
            Err(RecvTimeoutError::Timeout) => {
                child.kill()?;
                child.wait().map(|_| Err(Fault::Late))
            }
            Err(RecvTimeoutError::Disconnected) => Ok(Err(Fault::Ended(child.wait()?.to_string()))),
        }
    }
}
