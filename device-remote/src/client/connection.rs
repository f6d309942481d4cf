//! A session with one machine.
//!
//! Any thread sends. One thread reads: it files each reply under its ticket, runs none of the application's code, and
//! never waits to send. Another sends heartbeats, and a third compiles for the server. Whoever meets an error closes
//! the socket, and the reader then ends the shell and fails all that waits.

use std::collections::HashMap;
use std::io::{BufReader, BufWriter, ErrorKind, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, Weak, mpsc};
use std::time::Duration;

use epicl_abi::CodegenOptions;
use epicl_config::Settings;
use epicl_runtime::device::Executable;
use epicl_runtime::pipeline::Ticket;
use epicl_runtime::process;

use super::shell::Shell;
use super::spawn;
use crate::error::require;
use crate::protocol::frame::{self, Frame};
use crate::protocol::{Answer, Description, HEARTBEATS, KernelId, Reply, Request, SessionSettings};
use crate::{Error, lock};

/// How many kernels the server may ask for at once.
const MAX_COMPILE_JOBS: usize = 64;

/// What a ticket's reply may hold.
#[derive(Default)]
pub struct Expected {
    pub max_payload_bytes: usize,
    /// Gets the reply's log, and stays alive for the server's requests to compile it.
    pub program: Option<Arc<Executable>>,
}

struct Slot {
    expected: Expected,
    reply: Option<(Answer, Vec<u8>)>,
}

#[derive(Default)]
struct Replies {
    slots: HashMap<Ticket, Slot>,
    is_over: bool,
}

type CompileJob = (u64, KernelId, CodegenOptions);

pub struct Connection {
    pub destination: String,
    settings: &'static Settings,
    socket: UnixStream,
    output: Mutex<BufWriter<UnixStream>>,
    next_id: AtomicU64,
    replies: Mutex<Replies>,
    replied: Condvar,
    /// The first error, which [`Connection::loss`] then gives with the shell's words.
    cause: OnceLock<Error>,
    loss: OnceLock<Error>,
    /// By their ids at the server.
    programs: Mutex<HashMap<u64, Weak<Executable>>>,
}

impl Connection {
    /// Returns within the timeout, or little more.
    pub fn open(destination: &str, settings: &'static Settings) -> Result<(Arc<Self>, Vec<Description>), Error> {
        let (shell, socket) = Shell::start(destination, settings)?;
        let timeout = settings.remote_timeout;
        socket.set_read_timeout(Some(timeout))?;
        let connection = Arc::new(Self {
            destination: destination.into(),
            settings,
            output: BufWriter::with_capacity(64 << 10, socket.try_clone()?).into(),
            socket,
            next_id: 0.into(),
            replies: Mutex::default(),
            replied: Condvar::new(),
            cause: OnceLock::new(),
            loss: OnceLock::new(),
            programs: Mutex::default(),
        });
        let (reader, (jobs, compile_queue)) = (connection.clone(), mpsc::sync_channel(MAX_COMPILE_JOBS));
        let ticket = connection.expect(Expected::default());
        spawn("epicl-remote", move || {
            let Err(error) = reader.read(&jobs);
            reader.close(error);
            reader.end(shell);
        })?;
        let _ = frame::write_greeting(&mut *lock(&connection.output));
        connection.post(&Request::Open { ticket, settings: SessionSettings::of(settings) }, &[]);
        connection.flush();
        let (beater, compiler) = (connection.clone(), connection.clone());
        let started = spawn("epicl-heartbeat", move || beater.beat(timeout / HEARTBEATS))
            .and_then(|()| spawn("epicl-cross", move || compile_queue.iter().for_each(|job| compiler.compile(job))));
        // The socket's timeout would not notice a shell that keeps printing something else.
        let is_awaited = |replies: &mut Replies| !replies.is_over && replies.slots[&ticket].reply.is_none();
        let is_late = started.is_ok()
            && connection
                .replied
                .wait_timeout_while(lock(&connection.replies), timeout, is_awaited)
                .is_ok_and(|(_, wait)| wait.timed_out());
        if let Some(error) = started.err().or(is_late.then_some(Error::Silence(timeout))) {
            connection.close(error);
        }
        match connection.wait(ticket)? {
            (Answer::Devices(devices), _) => Ok((connection, devices)),
            _ => Err(connection.unexpected()),
        }
    }

    pub fn loss(&self) -> Option<&Error> {
        self.loss.get()
    }

    fn close(&self, error: Error) {
        let _ = self.cause.set(error);
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    /// Ends the session over an answer that does not fit its command.
    pub fn unexpected(&self) -> Error {
        let error = Error::Violation("an answer of the wrong kind");
        self.close(error.clone());
        error
    }

    fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// Gives its id at the server. It stays known for as long as a launch of it is under way.
    pub fn add_program(&self, program: &Arc<Executable>) -> u64 {
        let (id, mut programs) = (self.new_id(), lock(&self.programs));
        if programs.len() == programs.capacity() {
            programs.retain(|_, program| program.strong_count() > 0);
            let live = programs.len();
            programs.reserve(live);
        }
        programs.insert(id, Arc::downgrade(program));
        id
    }

    /// A ticket for one request, which must be given to [`Connection::wait`] once.
    pub fn expect(&self, expected: Expected) -> Ticket {
        let ticket = self.new_id();
        lock(&self.replies).slots.insert(ticket, Slot { expected, reply: None });
        ticket
    }

    /// Gives the frame's size. It leaves by the next [`Connection::flush`], and a failure shows in the replies.
    pub fn post(&self, request: &Request, payload: &[u8]) -> usize {
        let written = frame::write(&mut *lock(&self.output), request, payload);
        written.map_err(|error| self.stop_sending(error)).unwrap_or(0)
    }

    pub fn flush(&self) {
        let flushed = lock(&self.output).flush();
        flushed.unwrap_or_else(|error| self.stop_sending(error.into()));
    }

    fn stop_sending(&self, error: Error) {
        // The reader will meet the same end, but first the server's last words.
        if !matches!(error, Error::Closed) {
            self.close(error);
        }
    }

    /// The request must have been flushed.
    pub fn wait(&self, ticket: Ticket) -> Result<(Answer, Vec<u8>), Error> {
        let is_awaited = |replies: &mut Replies| !replies.is_over && replies.slots[&ticket].reply.is_none();
        let mut replies =
            self.replied.wait_while(lock(&self.replies), is_awaited).unwrap_or_else(PoisonError::into_inner);
        let slot = replies.slots.remove(&ticket);
        drop(replies);
        slot.and_then(|slot| slot.reply).ok_or_else(|| self.loss().cloned().unwrap_or(Error::Closed))
    }

    fn read(&self, jobs: &mpsc::SyncSender<CompileJob>) -> Result<std::convert::Infallible, Error> {
        let name_timeout = |error| match error {
            Error::Io(cause) if cause.kind() == ErrorKind::WouldBlock => Error::Silence(self.settings.remote_timeout),
            other => other,
        };
        let mut input = BufReader::with_capacity(64 << 10, &self.socket);
        frame::read_greeting(&mut input).map_err(name_timeout)?;
        loop {
            let Frame { message, payload, .. } = frame::read(&mut input).map_err(name_timeout)?;
            match message {
                Reply::Heartbeat => {}
                Reply::Abort { reason } => return Err(Error::Server(format!("`epicl serve` gave up: {reason}"))),
                Reply::Compile { job, kernel, options } => {
                    require(jobs.try_send((job, kernel, options)).is_ok(), "too many kernels to compile")?;
                }
                Reply::Done { ticket, answer, log } => {
                    let mut replies = lock(&self.replies);
                    let slot = replies.slots.get_mut(&ticket).filter(|slot| slot.reply.is_none());
                    let slot = slot.ok_or(Error::Violation("an answer that nobody asked for"))?;
                    require(payload.len() <= slot.expected.max_payload_bytes, "more data than was asked for")?;
                    if let Some(program) = slot.expected.program.as_ref().filter(|_| !log.is_empty()) {
                        program.add_to_log(&log);
                    }
                    slot.reply = Some((answer, payload));
                    drop(replies);
                    self.replied.notify_all();
                }
            }
        }
    }

    fn end(&self, shell: Shell) {
        let loss = self.loss.get_or_init(|| shell.end(self.cause.get().cloned().unwrap_or(Error::Closed)));
        if self.settings.log {
            process::log(format_args!("the session with {} has ended: {loss}", self.destination));
        }
        lock(&self.replies).is_over = true;
        self.replied.notify_all();
    }

    fn beat(&self, interval: Duration) {
        while self.cause.get().is_none() {
            std::thread::sleep(interval);
            self.post(&Request::Heartbeat, &[]);
            self.flush();
        }
    }

    /// What fails here is left to the server, whose own compiler may do better.
    fn compile(&self, (job, kernel, options): CompileJob) {
        let program = lock(&self.programs).get(&kernel.program).and_then(Weak::upgrade);
        let program = program.filter(|program| kernel.index < program.kernels().len());
        let object = program.and_then(|program| program.object(kernel.index, &options).ok());
        let footprint = object.as_ref().map(|object| object.footprint.clone());
        self.post(&Request::Compiled { job, footprint }, object.as_ref().map_or(&[], |object| &object.elf));
        self.flush();
    }
}
