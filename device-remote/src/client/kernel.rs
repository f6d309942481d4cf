//! Programs and kernels. The server plans each launch, so a new range costs the client no round trip.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use epicl_abi::NdRange;
use epicl_runtime::device::{
    DeviceKernel, Excess, Executable, Failure, KernelLimits, Launch, Outcome, Plan, Refusal, Request,
};
use epicl_runtime::pipeline::{Completion, Ticket};

use super::channel::Channel;
use super::connection::Expected;
use crate::error::CommandError;
use crate::lock;
use crate::protocol::frame::MAX_PAYLOAD_BYTES;
use crate::protocol::{Answer, Command, KernelId, Shape};

/// Every device can run a work-group whose private variables take no more than this.
const MODEST_PRIVATE_BYTES: u64 = 64 << 10;

/// Those of one device.
pub struct Programs {
    channel: Arc<Channel>,
    local_memory_bytes: u64,
    /// By the executable's address.
    known: Mutex<HashMap<usize, Weak<Program>>>,
}

struct Program {
    owner: Arc<Programs>,
    executable: Arc<Executable>,
    /// Set once the program has been sent.
    id: OnceLock<Result<u64, Failure>>,
}

#[derive(Clone)]
struct Kernel {
    program: Arc<Program>,
    index: usize,
    limits: Arc<OnceLock<KernelLimits>>,
}

struct RemotePlan {
    kernel: Kernel,
    id: KernelId,
    shape: Shape,
}

impl Programs {
    pub fn new(channel: Arc<Channel>, local_memory_bytes: u64) -> Arc<Self> {
        Arc::new(Self { channel, local_memory_bytes, known: Mutex::default() })
    }

    pub fn kernel(self: &Arc<Self>, executable: &Arc<Executable>, name: &str) -> Arc<dyn DeviceKernel> {
        let index = executable.kernel_index(name).expect("the runtime has found the kernel");
        let mut known = lock(&self.known);
        let entry = known.entry(Arc::as_ptr(executable).addr()).or_default();
        let program = entry.upgrade().unwrap_or_else(|| {
            Arc::new(Program { owner: self.clone(), executable: executable.clone(), id: OnceLock::new() })
        });
        *entry = Arc::downgrade(&program);
        Arc::new(Kernel { program, index, limits: Arc::default() })
    }
}

impl Program {
    fn send(&self) -> Result<u64, Failure> {
        let (channel, binary) = (&self.owner.channel, Executable::joint_binary(&[&self.executable]));
        if binary.len() > MAX_PAYLOAD_BYTES {
            return Err(CommandError::LargeProgram(binary.len()).into());
        }
        let program = channel.connection.add_program(&self.executable);
        let client_compiles = self.executable.compiler().toolchain().is_ok();
        channel.send(Command::LoadProgram { program, client_compiles }, &binary);
        Ok(program)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let (key, mut known) = (Arc::as_ptr(&self.executable).addr(), lock(&self.owner.known));
        if known.get(&key).is_some_and(|program| program.strong_count() == 0) {
            known.remove(&key);
        }
        drop(known);
        if let Some(&Ok(program)) = self.id.get() {
            self.owner.channel.release(Command::ReleaseProgram { program });
        }
    }
}

impl Kernel {
    fn channel(&self) -> &Channel {
        &self.program.owner.channel
    }

    fn id(&self) -> Result<KernelId, Failure> {
        Ok(KernelId { program: self.program.id.get_or_init(|| self.program.send()).clone()?, index: self.index })
    }

    fn expected(&self, max_payload_bytes: usize) -> Expected {
        Expected { max_payload_bytes, program: Some(self.program.executable.clone()) }
    }

    /// What a local device would refuse while the launch is enqueued.
    fn check(&self, request: &Request) -> Result<(), Refusal> {
        let Program { executable, owner, .. } = &*self.program;
        let name = &executable.kernels()[self.index].name;
        let storage = executable.storage(self.index).map_err(|why| Refusal::Resources(why.into()))?;
        let (needed, room) =
            (storage.local_bytes.saturating_add(request.local_argument_bytes), owner.local_memory_bytes);
        if needed > room {
            return Err(
                Excess::Amount { kernel: name.clone(), what: "bytes of local memory", needed, limit: room }.into()
            );
        }
        let items: u32 = request.local_size.map_or(1, |size| size.iter().product());
        if storage.private_bytes.saturating_mul(items.into()) > MODEST_PRIVATE_BYTES {
            let most = self.limits().map_err(Refusal::Resources)?.max_work_group_size;
            if items > most {
                return Err(Excess::Group { kernel: name.clone(), most }.into());
            }
        }
        Ok(())
    }
}

impl DeviceKernel for Kernel {
    fn limits(&self) -> Result<KernelLimits, Failure> {
        if let Some(&limits) = self.limits.get() {
            return Ok(limits);
        }
        match self.channel().ask(Command::Limits { kernel: self.id()? }, self.expected(0))? {
            Answer::Limits { max_work_group_size, preferred_multiple, local_bytes, private_bytes } => Ok(*self
                .limits
                .get_or_init(|| KernelLimits { max_work_group_size, preferred_multiple, local_bytes, private_bytes })),
            _ => Err(self.channel().unexpected()),
        }
    }

    fn plan(&self, request: &Request) -> Result<Arc<dyn Plan>, Refusal> {
        self.check(request)?;
        let id = self.id().map_err(Refusal::Resources)?;
        Ok(Arc::new(RemotePlan { kernel: self.clone(), id, shape: (*request).into() }))
    }
}

impl RemotePlan {
    fn send(&self, launch: &Launch, after: &[Ticket], is_timed: bool) -> Ticket {
        let ranges = launch.ranges.to_vec();
        let (kernel, shape, variables) = (self.id, self.shape, launch.variables);
        let command = Command::Launch { kernel, shape, variables, ranges, after: after.to_vec(), is_timed };
        self.kernel.channel().issue(command, launch.arguments, self.kernel.expected(MAX_PAYLOAD_BYTES))
    }
}

impl Plan for RemotePlan {
    fn range(&self) -> NdRange {
        let Shape { dimensions, offset, global_size, local_size, .. } = self.shape;
        let command = Command::LocalSize { kernel: self.id, shape: self.shape };
        let local_size =
            local_size.unwrap_or_else(|| match self.kernel.channel().ask(command, self.kernel.expected(0)) {
                Ok(Answer::LocalSize(size)) => size,
                // Every range allows this one, and a launch will tell what is wrong.
                _ => [1; 3],
            });
        NdRange { dimensions, offset, global_size, local_size }
    }

    unsafe fn run(&self, launch: &Launch) -> Outcome {
        let (ticket, channel) = (self.send(launch, &[], false), self.kernel.channel());
        channel.connection.flush();
        let failure = match channel.completion(ticket) {
            Completion::Ran(outcome) => return outcome,
            Completion::NoCode(why) => why,
            Completion::Skipped => channel.unexpected(),
        };
        Outcome { failure: Some(failure), ..Outcome::default() }
    }

    fn issue(&self, launch: &Launch, after: &[Ticket], is_timed: bool) -> Option<Ticket> {
        Some(self.send(launch, after, is_timed))
    }
}
