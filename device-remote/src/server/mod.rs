//! `epicl serve`: this machine's devices, for one client.
//!
//! One thread reads, and never waits for a device, so it sees at once when the client goes. Each device has a worker.
//! One more thread sends heartbeats, and the caller's watches for silence.

mod link;
mod memory;
mod programs;
mod worker;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use epicl_runtime::device::{Device, Failure, HostMemory};

use crate::Error;
use crate::error::require;
use crate::protocol::frame::{self, Frame, MAX_PAYLOAD_BYTES};
use crate::protocol::{Answer, COMMAND_BYTES, HEARTBEATS, Reply, Request, SessionSettings, WINDOW_BYTES};
use link::Link;
use worker::{Job, Worker};

/// Until the client has named its own.
const FIRST_TIMEOUT: Duration = Duration::from_secs(30);
/// More than a client that keeps to its window can have queued for one device.
const MAX_QUEUED_BYTES: usize = 2 * WINDOW_BYTES + MAX_PAYLOAD_BYTES;
const STACK_BYTES: usize = 8 << 20;

/// An inner error is the device's, and fails one command. An outer one is the client's, and ends the session.
type Checked<T> = Result<Result<T, Failure>, Error>;

/// What a server offers.
pub struct Machine {
    pub devices: Vec<Arc<dyn Device>>,
    pub host_memory: Arc<dyn HostMemory>,
}

#[derive(Clone)]
struct Session {
    link: Arc<Link>,
    timeout: Arc<OnceLock<Duration>>,
    /// The first error ends the session.
    errors: Sender<Error>,
}

/// A worker's jobs with their sizes, and the sum of those.
struct Queue {
    jobs: Sender<(Job, usize)>,
    queued: Arc<AtomicUsize>,
}

/// Resets a count whenever bytes come.
struct Watched<R>(R, Arc<AtomicU32>);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|_| self.1.store(0, Ordering::Relaxed))
    }
}

/// Returns when the client has gone, which is no error, or is given up. A kernel may still be running then, so the
/// caller must end the process.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    open: impl FnOnce(&SessionSettings) -> Machine + Send + 'static,
) -> Result<(), Error> {
    let (errors, first_error) = mpsc::channel();
    let session = Session { link: Arc::new(Link::open(Box::new(output))?), timeout: Arc::default(), errors };
    // Ticks are counted, not the clock read, so that a pause of this process is not held against the client.
    let silent_ticks = Arc::new(AtomicU32::new(0));
    let input = BufReader::new(Watched(input, silent_ticks.clone()));
    session.spawn("epicl-reader", move |session| session.read(input, open))?;
    loop {
        let timeout = session.timeout.get().copied();
        let tick = timeout.map_or(Duration::from_millis(100), |timeout| timeout / HEARTBEATS);
        let timeout = timeout.unwrap_or(FIRST_TIMEOUT);
        match first_error.recv_timeout(tick) {
            Ok(Error::Closed) => return Ok(()),
            Ok(error) => {
                // On a thread of its own, since the link may be blocked.
                let reason = error.to_string();
                session.spawn("epicl-abort", |session| {
                    session.link.send(&Reply::Abort { reason }, &[]).and(Err(Error::Closed))
                })?;
                let _ = first_error.recv_timeout(tick);
                return Err(error);
            }
            Err(RecvTimeoutError::Timeout)
                if tick.saturating_mul(silent_ticks.fetch_add(1, Ordering::Relaxed)) < timeout => {}
            Err(_) => return Err(Error::Silence(timeout)),
        }
    }
}

impl Session {
    fn spawn(&self, name: &str, work: impl FnOnce(&Self) -> Result<(), Error> + Send + 'static) -> Result<(), Error> {
        let session = self.clone();
        let run = move || {
            let panicked = |_| Err(Error::Server("internal error in `epicl serve`".into()));
            if let Err(error) = catch_unwind(AssertUnwindSafe(|| work(&session))).unwrap_or_else(panicked) {
                let _ = session.errors.send(error);
            }
        };
        let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(run);
        thread.map(drop).map_err(|error| Error::Thread(error.into()))
    }

    fn read(&self, mut input: impl BufRead, open: impl FnOnce(&SessionSettings) -> Machine) -> Result<(), Error> {
        frame::read_greeting(&mut input)?;
        let Request::Open { ticket, settings } = frame::read(&mut input)?.message else {
            return Err(Error::Violation("a command before it opened the session"));
        };
        let interval = *self.timeout.get_or_init(|| settings.timeout) / HEARTBEATS;
        self.spawn("epicl-heartbeat", move |session| {
            loop {
                std::thread::sleep(interval);
                session.link.send(&Reply::Heartbeat, &[])?;
            }
        })?;
        let Machine { devices, host_memory } = open(&settings);
        let answer = Answer::Devices(devices.iter().map(|device| device.properties().clone().into()).collect());
        let start = |device| self.start_worker(Worker::new(device, host_memory.clone(), self.link.clone()));
        let queues = devices.into_iter().map(start).collect::<Result<Vec<_>, _>>()?;
        self.link.send(&Reply::Done { ticket, answer, log: String::new() }, &[])?;
        loop {
            let Frame { message, payload, bytes } = frame::read(&mut input)?;
            match message {
                Request::Heartbeat => {}
                Request::Open { .. } => return Err(Error::Violation("a second opening")),
                Request::Compiled { job, footprint } => {
                    self.link.end_job(job, footprint.map(|footprint| (footprint, payload)))?;
                }
                Request::Command { device, ticket, command } => {
                    let Queue { jobs, queued } =
                        queues.get(device).ok_or(Error::Violation("a command for no device"))?;
                    let bytes = bytes + COMMAND_BYTES;
                    let before = queued.fetch_add(bytes, Ordering::Relaxed);
                    require(before <= MAX_QUEUED_BYTES, "more than its window allows")?;
                    // A worker that has ended has told why.
                    let _ = jobs.send((Job { ticket, command, payload }, bytes));
                }
            }
        }
    }

    fn start_worker(&self, mut worker: Worker) -> Result<Queue, Error> {
        let ((sender, jobs), queued) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
        let queue = Queue { jobs: sender, queued: queued.clone() };
        self.spawn("epicl-device", move |_| {
            jobs.into_iter().try_for_each(|(job, bytes)| {
                queued.fetch_sub(bytes, Ordering::Relaxed);
                worker.run(job)
            })
        })?;
        Ok(queue)
    }
}
