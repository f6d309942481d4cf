//! Runs one device's commands, one after the other.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use epicl_runtime::device::{Device, Failure, HostMemory, KernelLimits, Launch};
use epicl_runtime::pipeline::Ticket;

use super::Checked;
use super::link::Link;
use super::memory::Memory;
use super::programs::Programs;
use crate::Error;
use crate::error::require;
use crate::protocol::frame::MAX_PAYLOAD_BYTES;
use crate::protocol::{Answer, Command, KernelId, Reply, Shape};

const MAX_FAILURE_BYTES: usize = 16 << 10;

pub struct Job {
    pub ticket: Option<Ticket>,
    pub command: Command,
    pub payload: Vec<u8>,
}

pub struct Worker {
    device: Arc<dyn Device>,
    link: Arc<Link>,
    memory: Memory,
    programs: Programs,
    /// One for each of the client's contexts.
    claims: Vec<Option<Box<dyn Send + Sync>>>,
    /// The commands that failed or were skipped.
    failed: HashSet<Ticket>,
}

fn ran_since(start: Instant) -> Answer {
    Answer::Ran { nanoseconds: start.elapsed().as_nanos() as u64 }
}

fn shortened(failure: Failure) -> String {
    let mut why = failure.to_string();
    why.truncate(why.floor_char_boundary(MAX_FAILURE_BYTES));
    why
}

impl Worker {
    pub fn new(device: Arc<dyn Device>, host: Arc<dyn HostMemory>, link: Arc<Link>) -> Self {
        let (memory, programs) = (Memory::new(device.clone(), host), Programs::new(device.clone(), link.clone()));
        Self { device, link, memory, programs, claims: Vec::new(), failed: HashSet::new() }
    }

    pub fn run(&mut self, Job { ticket, command, payload }: Job) -> Result<(), Error> {
        let program = match command {
            Command::Limits { kernel } | Command::LocalSize { kernel, .. } | Command::Launch { kernel, .. } => {
                Some(kernel.program)
            }
            _ => None,
        };
        // The client takes such bytes to be here from now on, so it must not go on without them.
        let is_vital = ticket.is_none() || matches!(command, Command::Copy { .. } | Command::Fill { .. });
        let mut output = Vec::new();
        let answer = match self.execute(command, &payload, &mut output)? {
            Ok(answer) => answer,
            Err(why) if is_vital => return Err(Error::Server(why.to_string())),
            Err(why) => Answer::Failed(shortened(why)),
        };
        let Some(ticket) = ticket else { return Ok(()) };
        if matches!(answer, Answer::Failed(_) | Answer::Faulted(_) | Answer::Skipped | Answer::NoCode(_)) {
            self.failed.insert(ticket);
        }
        let log = program.map(|program| self.programs.take_log(program)).unwrap_or_default();
        output.truncate(MAX_PAYLOAD_BYTES);
        self.link.send(&Reply::Done { ticket, answer, log }, &output)
    }

    fn execute(&mut self, command: Command, payload: &[u8], output: &mut Vec<u8>) -> Checked<Answer> {
        let start = Instant::now();
        let done = |()| ran_since(start);
        Ok(match command {
            Command::Claim => {
                self.claims.push(self.device.claim());
                Ok(done(()))
            }
            Command::ReleaseClaim => Ok(done(require(self.claims.pop().is_some(), "a release too many")?)),
            Command::Allocate { bytes } => self.memory.allocate(bytes).map(Answer::Address),
            Command::Free { address } => Ok(done(self.memory.free(address)?)),
            Command::Write { address } => self.memory.write(address, payload)?.map(done),
            Command::Read { address, bytes } => self.memory.read(address, bytes)?.map(|data| *output = data).map(done),
            Command::Copy { to, from, bytes } => self.memory.copy(to, from, bytes)?.map(done),
            Command::Fill { to, bytes } => self.memory.fill(to, bytes, payload)?.map(done),
            Command::Fence => Ok(Answer::Fenced),
            Command::LoadProgram { program, client_compiles } => {
                Ok(done(self.programs.load(program, payload, client_compiles)?))
            }
            Command::ReleaseProgram { program } => Ok(done(self.programs.release(program)?)),
            Command::Limits { kernel } => {
                self.programs.kernel(kernel)?.and_then(|kernel| kernel.code.limits()).map(
                    |KernelLimits { max_work_group_size, preferred_multiple, local_bytes, private_bytes }| {
                        Answer::Limits { max_work_group_size, preferred_multiple, local_bytes, private_bytes }
                    },
                )
            }
            Command::LocalSize { kernel, shape } => {
                let plan = self.programs.kernel(kernel)?.and_then(|kernel| kernel.plan(shape));
                plan.map(|plan| Answer::LocalSize(plan.range().local_size))
            }
            Command::Launch { after, .. } if after.iter().any(|ticket| self.failed.contains(ticket)) => {
                Ok(Answer::Skipped)
            }
            Command::Launch { kernel, shape, variables, ranges, is_timed, .. } => self.launch(
                kernel,
                shape,
                is_timed,
                &Launch { arguments: payload, variables, ranges: &ranges },
                output,
            )?,
        })
    }

    fn launch(
        &mut self,
        id: KernelId,
        shape: Shape,
        is_timed: bool,
        launch: &Launch,
        printed: &mut Vec<u8>,
    ) -> Checked<Answer> {
        let kernel = match self.programs.kernel(id)? {
            Ok(kernel) => kernel,
            Err(why) => return Ok(Ok(Answer::NoCode(shortened(why)))),
        };
        let (info, variables) = (&kernel.executable.kernels()[id.index], kernel.executable.variables().size);
        require(launch.arguments.len() == info.args_bytes() as usize, "arguments of the wrong size")?;
        let has_ranges = launch.ranges.len() >= info.args.len();
        require(has_ranges || !epicl_config::settings().check, "a checked launch without its buffers' sizes")?;
        if variables > 0 {
            self.memory.check(launch.variables, variables)?;
        }
        let plan = match kernel.plan(shape).and_then(|plan| plan.prepare(is_timed).map(|()| plan)) {
            Ok(plan) => plan,
            Err(why) => return Ok(Ok(Answer::NoCode(shortened(why)))),
        };
        let start = Instant::now();
        // SAFETY: the client answers for its kernels and their arguments, as an application does for its own. It has a
        // shell on this machine, and the process is its alone.
        let outcome = unsafe { plan.run(launch) };
        let answer = outcome.emulated_nanoseconds.map_or(ran_since(start), |nanoseconds| Answer::Ran { nanoseconds });
        *printed = outcome.printed;
        if !outcome.faults.is_empty() {
            return Ok(Ok(Answer::Faulted(outcome.faults)));
        }
        Ok(outcome.failure.map_or(Ok(answer), Err))
    }
}
