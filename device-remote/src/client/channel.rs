//! The commands of one device, and the window that keeps the server's queue short.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use epicl_runtime::device::{Failure, Outcome};
use epicl_runtime::pipeline::{Completion, Ticket};

use super::connection::{Connection, Expected};
use crate::error::CommandError;
use crate::protocol::{Answer, COMMAND_BYTES, Command, Request, WINDOW_BYTES};
use crate::{Error, lock};

const FENCES_PER_WINDOW: usize = 8;

#[derive(Default)]
struct Window {
    /// Each ends a share of the window, of this many bytes.
    fences: VecDeque<(Ticket, usize)>,
    since_fence: usize,
}

pub struct Channel {
    pub connection: Arc<Connection>,
    device: usize,
    window: Mutex<Window>,
}

impl Channel {
    pub fn new(connection: Arc<Connection>, device: usize) -> Self {
        Self { connection, device, window: Mutex::default() }
    }

    pub fn lost(&self, error: &Error) -> Failure {
        CommandError::Lost { destination: self.connection.destination.to_string(), cause: error.clone() }.into()
    }

    pub fn loss(&self) -> Option<Failure> {
        self.connection.loss().map(|error| self.lost(error))
    }

    pub fn unexpected(&self) -> Failure {
        self.lost(&self.connection.unexpected())
    }

    fn post(&self, ticket: Option<Ticket>, command: Command, payload: &[u8]) -> usize {
        self.connection.post(&Request::Command { device: self.device, ticket, command }, payload) + COMMAND_BYTES
    }

    /// Waits while the device is more than a window behind.
    fn count(&self, bytes: usize) {
        let mut window = lock(&self.window);
        window.since_fence += bytes;
        if window.since_fence < WINDOW_BYTES / FENCES_PER_WINDOW {
            return;
        }
        let (ticket, bytes) = (self.connection.expect(Expected::default()), std::mem::take(&mut window.since_fence));
        window.fences.push_back((ticket, bytes + self.post(Some(ticket), Command::Fence, &[])));
        self.connection.flush();
        while window.fences.iter().map(|(_, bytes)| bytes).sum::<usize>() > WINDOW_BYTES {
            // A loss shows in the commands' own answers.
            window.fences.pop_front().map(|(oldest, _)| self.connection.wait(oldest));
        }
    }

    /// For a command that has no answer.
    pub fn send(&self, command: Command, payload: &[u8]) {
        self.count(self.post(None, command, payload));
    }

    /// For a command that undoes an earlier one, and so needs no share of the window. It does not wait for the device.
    pub fn release(&self, command: Command) {
        self.post(None, command, &[]);
        self.connection.flush();
    }

    pub fn issue(&self, command: Command, payload: &[u8], expected: Expected) -> Ticket {
        let ticket = self.connection.expect(expected);
        self.count(self.post(Some(ticket), command, payload));
        ticket
    }

    pub fn wait(&self, ticket: Ticket) -> Result<(Answer, Vec<u8>), Failure> {
        self.connection.wait(ticket).map_err(|error| self.lost(&error))
    }

    /// One round trip, behind all that has been issued.
    pub fn ask(&self, command: Command, expected: Expected) -> Result<Answer, Failure> {
        let ticket = self.issue(command, &[], expected);
        self.connection.flush();
        match self.wait(ticket)?.0 {
            Answer::Failed(why) => Err(CommandError::Remote(why).into()),
            answer => Ok(answer),
        }
    }

    pub fn completion(&self, ticket: Ticket) -> Completion {
        let (answer, printed) = match self.wait(ticket) {
            Ok(answered) => answered,
            Err(failure) => return Completion::Ran(Outcome { failure: Some(failure), ..Outcome::default() }),
        };
        let outcome = Outcome { printed, ..Outcome::default() };
        Completion::Ran(match answer {
            Answer::Ran { nanoseconds } => Outcome { emulated_nanoseconds: Some(nanoseconds), ..outcome },
            Answer::Faulted(faults) => Outcome { faults, ..outcome },
            Answer::Fenced => outcome,
            Answer::Skipped => return Completion::Skipped,
            Answer::NoCode(why) => return Completion::NoCode(CommandError::Remote(why).into()),
            Answer::Failed(why) => Outcome { failure: Some(CommandError::Remote(why).into()), ..outcome },
            _ => Outcome { failure: Some(self.unexpected()), ..outcome },
        })
    }
}
