//! What the server's threads share: the way to the client.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, mpsc};

use epicl_abi::{CodegenOptions, Footprint};

use crate::protocol::{KernelId, Reply, frame};
use crate::{Error, lock};

/// A footprint and an ELF.
pub type Compiled = Option<(Footprint, Vec<u8>)>;

pub struct Link {
    output: Mutex<BufWriter<Box<dyn Write + Send>>>,
    jobs: Mutex<HashMap<u64, mpsc::Sender<Compiled>>>,
    next_job: AtomicU64,
}

impl Link {
    pub fn open(output: Box<dyn Write + Send>) -> Result<Self, Error> {
        let mut output = BufWriter::new(output);
        frame::write_greeting(&mut output)?;
        output.flush()?;
        Ok(Self { output: output.into(), jobs: Mutex::default(), next_job: 0.into() })
    }

    pub fn send(&self, reply: &Reply, payload: &[u8]) -> Result<(), Error> {
        let mut output = lock(&self.output);
        frame::write(&mut *output, reply, payload)?;
        Ok(output.flush()?)
    }

    /// Has the client compile a kernel, and waits.
    pub fn compile(&self, kernel: KernelId, options: &CodegenOptions) -> Compiled {
        let (job, (sender, receiver)) = (self.next_job.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        lock(&self.jobs).insert(job, sender);
        self.send(&Reply::Compile { job, kernel, options: options.clone() }, &[]).ok()?;
        receiver.recv().ok()?
    }

    pub fn end_job(&self, job: u64, compiled: Compiled) -> Result<(), Error> {
        let waiter = lock(&self.jobs).remove(&job).ok_or(Error::Violation("an object that nobody asked for"))?;
        let _ = waiter.send(compiled);
        Ok(())
    }
}
