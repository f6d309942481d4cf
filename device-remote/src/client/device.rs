//! A device of another machine, as the runtime's [`Device`].

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use epicl_runtime::device::{Device, DeviceKernel, Executable, Failure, Properties, SeparateMemory};
use epicl_runtime::pipeline::{Completion, Pipeline, Ticket};

use super::channel::Channel;
use super::connection::{Connection, Expected};
use super::heap::{Heap, MAX_SMALL_BYTES, SLAB_BYTES};
use super::kernel::Programs;
use crate::error::CommandError;
use crate::lock;
use crate::protocol::{Answer, Command, Description, PIECE_BYTES, WINDOW_BYTES};

pub struct Remote {
    properties: Properties,
    channel: Arc<Channel>,
    programs: Arc<Programs>,
    heap: Mutex<Heap>,
    allocated_bytes: AtomicU64,
}

/// Has the server keep its own claim on the device.
struct Claim(Arc<Channel>);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.release(Command::ReleaseClaim);
    }
}

impl Remote {
    pub fn new(connection: Arc<Connection>, index: usize, description: Description) -> Self {
        let mut properties = Properties::from(description);
        properties.name = format!("{} on {}", properties.name, connection.destination);
        // Every buffer has its home in this process.
        properties.max_allocation_bytes = properties.max_allocation_bytes.min(isize::MAX as u64 / 2);
        let channel = Arc::new(Channel::new(connection, index));
        let programs = Programs::new(channel.clone(), properties.local_memory_bytes);
        Self { properties, channel, programs, heap: Mutex::default(), allocated_bytes: 0.into() }
    }

    fn allocate_there(&self, bytes: u64) -> Result<Option<u64>, Failure> {
        match self.channel.ask(Command::Allocate { bytes }, Expected::default())? {
            Answer::Address(address) => Ok(address),
            _ => Err(self.channel.unexpected()),
        }
    }

    fn allocate_small(&self, bytes: u64) -> Result<Option<u64>, Failure> {
        let mut heap = lock(&self.heap);
        if let Some(address) = heap.allocate(bytes) {
            return Ok(Some(address));
        }
        Ok(self.allocate_there(SLAB_BYTES)?.and_then(|slab| {
            heap.add_slab(slab);
            heap.allocate(bytes)
        }))
    }

    fn receive(&self, (ticket, piece): (Ticket, &mut [u8])) -> Result<(), Failure> {
        self.channel.connection.flush();
        match self.channel.wait(ticket)? {
            (Answer::Ran { .. }, data) if data.len() == piece.len() => piece.copy_from_slice(&data),
            (Answer::Failed(why), _) => return Err(CommandError::Remote(why).into()),
            _ => return Err(self.channel.unexpected()),
        }
        Ok(())
    }
}

impl Device for Remote {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn kernel(&self, program: &Arc<Executable>, name: &str) -> Arc<dyn DeviceKernel> {
        self.programs.kernel(program, name)
    }

    fn separate_memory(&self) -> Option<&dyn SeparateMemory> {
        Some(self)
    }

    fn pipeline(&self) -> Option<&dyn Pipeline> {
        Some(self)
    }

    fn claim(&self) -> Option<Box<dyn Send + Sync>> {
        self.channel.send(Command::Claim, &[]);
        Some(Box::new(Claim(self.channel.clone())))
    }
}

impl SeparateMemory for Remote {
    fn allocate(&self, bytes: u64) -> Result<Option<u64>, Failure> {
        // A CPU's server would promise more than it has, and be killed for it. The Epiphany has no room for slabs.
        let address = match self.properties.target.is_cpu() {
            true if bytes > self.free_bytes() => None,
            true if bytes <= MAX_SMALL_BYTES => self.allocate_small(bytes)?,
            _ => self.allocate_there(bytes)?,
        };
        Ok(address.inspect(|_| _ = self.allocated_bytes.fetch_add(bytes, Ordering::Relaxed)))
    }

    fn free(&self, address: u64, bytes: u64) {
        self.allocated_bytes.fetch_sub(bytes, Ordering::Relaxed);
        if let Some(address) = lock(&self.heap).free(address, bytes) {
            self.channel.release(Command::Free { address });
        }
    }

    fn write(&self, address: u64, data: &[u8]) -> Result<(), Failure> {
        for (piece, address) in data.chunks(PIECE_BYTES).zip((address..).step_by(PIECE_BYTES)) {
            self.channel.loss().map_or(Ok(()), Err)?;
            self.channel.send(Command::Write { address }, piece);
        }
        Ok(())
    }

    fn read(&self, address: u64, data: &mut [u8]) -> Result<(), Failure> {
        let (mut asked, mut outcome) = (VecDeque::new(), Ok(()));
        for (piece, address) in data.chunks_mut(PIECE_BYTES).zip((address..).step_by(PIECE_BYTES)) {
            if asked.len() == WINDOW_BYTES / PIECE_BYTES {
                outcome = asked.pop_front().map_or(Ok(()), |oldest| self.receive(oldest));
            }
            if outcome.is_err() {
                break;
            }
            let expected = Expected { max_payload_bytes: piece.len(), program: None };
            asked.push_back((self.channel.issue(Command::Read { address, bytes: piece.len() }, &[], expected), piece));
        }
        // Every ticket is waited for, also after a failure.
        for piece in asked {
            outcome = outcome.and(self.receive(piece));
        }
        outcome
    }

    fn free_bytes(&self) -> u64 {
        self.properties.global_memory_bytes.saturating_sub(self.allocated_bytes.load(Ordering::Relaxed))
    }
}

impl Pipeline for Remote {
    fn loss(&self) -> Option<Failure> {
        self.channel.loss()
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Ticket {
        self.channel.issue(Command::Copy { to, from, bytes }, &[], Expected::default())
    }

    fn fill(&self, to: u64, bytes: u64, pattern: &[u8]) -> Ticket {
        self.channel.issue(Command::Fill { to, bytes }, pattern, Expected::default())
    }

    fn fence(&self) -> Ticket {
        self.channel.issue(Command::Fence, &[], Expected::default())
    }

    fn flush(&self) {
        self.channel.connection.flush();
    }

    fn wait(&self, ticket: Ticket) -> Completion {
        self.channel.completion(ticket)
    }
}
