//! This process's hold on the chip, which lasts from the first command that needs it until the last context goes.
//! Listing devices thus neither resets a board nor takes its lock.

use crate::buffers::Buffers;
use crate::chip::{Chip, Geometry};
use crate::dispatcher::Dispatcher;
use crate::dram::DramMap;
use crate::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How often a launch starts, if other programs reset the chip under it.
const ATTEMPTS: u32 = 3;

pub type Connect = Box<dyn Fn() -> Result<Box<dyn Chip>, Error> + Send + Sync>;

pub struct Connection {
    pub geometry: Geometry,
    pub map: DramMap,
    connect: Connect,
    watchdog: Option<Duration>,
    /// Apart from the state, so that making a context does not wait for a launch.
    claims: Mutex<usize>,
    state: Mutex<State>,
}

struct State {
    dispatcher: Option<Dispatcher>,
    buffers: Buffers,
    /// The thermal daemon resets the chip when it has cooled, and nobody can touch the DRAM until then.
    was_overheated: bool,
}

/// A context's share of the connection.
pub struct Claim {
    connection: Arc<Connection>,
    process: u32,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A child has neither the mappings nor the threads that may hold the locks.
        if self.process != std::process::id() {
            return;
        }
        let mut claims = lock(&self.connection.claims);
        *claims -= 1;
        if *claims == 0 {
            let mut state = lock(&self.connection.state);
            state.dispatcher = None;
            state.buffers.distrust_device();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Connection {
    pub fn new(geometry: Geometry, watchdog: Option<Duration>, connect: Connect) -> Self {
        let map = DramMap::of(&geometry);
        let state = State { dispatcher: None, buffers: Buffers::new(&map), was_overheated: false };
        Self { geometry, map, connect, watchdog, claims: Mutex::new(0), state: Mutex::new(state) }
    }

    pub fn claim(self: &Arc<Self>) -> Claim {
        *lock(&self.claims) += 1;
        Claim { connection: self.clone(), process: std::process::id() }
    }

    /// For what does not need the chip.
    pub fn buffers<T>(&self, work: impl FnOnce(&mut Buffers) -> T) -> T {
        work(&mut lock(&self.state).buffers)
    }

    /// A failure to open is not remembered: the process that held the chip may have ended by the next call.
    pub fn with<T>(&self, work: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        let State { dispatcher, buffers, was_overheated } = &mut *lock(&self.state);
        let dispatcher = match dispatcher {
            Some(dispatcher) => dispatcher,
            none => none.insert(Dispatcher::new((self.connect)()?, self.geometry, self.watchdog)?),
        };
        let mut session = Session { dispatcher, buffers };
        let result = session.begin(was_overheated).and_then(|()| work(&mut session));
        *was_overheated |= matches!(result, Err(Error::Overheated));
        result
    }
}

/// A buffer that a launch takes, by any address in it.
pub struct Use {
    pub address: u32,
    pub is_written: bool,
}

/// The chip and its buffers, for one command.
pub struct Session<'a> {
    pub dispatcher: &'a mut Dispatcher,
    pub buffers: &'a mut Buffers,
}

impl Session<'_> {
    fn begin(&mut self, was_overheated: &mut bool) -> Result<(), Error> {
        if let Err(error) = self.dispatcher.chip.check_power() {
            if matches!(error, Error::TurnedOff) {
                self.take_back()?;
            }
            return Err(error);
        }
        if *was_overheated {
            self.dispatcher.reset()?;
            *was_overheated = false;
        }
        self.was_disturbed().map(drop)
    }

    /// Takes the chip back, if another program has been at it.
    fn was_disturbed(&mut self) -> Result<bool, Error> {
        let was = self.buffers.were_cleared(&mut *self.dispatcher.chip)? || self.dispatcher.was_reset()?;
        if was {
            self.take_back()?;
        }
        Ok(was)
    }

    fn take_back(&mut self) -> Result<(), Error> {
        self.buffers.distrust_device();
        self.dispatcher.reset()?;
        self.buffers.were_cleared(&mut *self.dispatcher.chip).map(drop)
    }

    pub fn write(&mut self, address: u32, data: &[u8]) -> Result<(), Error> {
        self.buffers.write(&mut *self.dispatcher.chip, address, data)?;
        self.was_disturbed().map(drop)
    }

    pub fn read(&mut self, address: u32, data: &mut [u8]) -> Result<(), Error> {
        if self.buffers.read(&mut *self.dispatcher.chip, address, data)? {
            if self.was_disturbed()? {
                return Err(Error::Lost);
            }
            self.buffers.keep(address, data);
        }
        Ok(())
    }

    /// A launch that another program disturbs starts again from the host's copies, if they are all up to date.
    pub fn launch(&mut self, uses: &[Use], mut run: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let extents: Vec<_> =
            uses.iter().filter_map(|it| Some((self.buffers.extent(it.address)?, it.is_written))).collect();
        let written = || extents.iter().filter(|(_, is_written)| *is_written).map(|(extent, _)| extent.clone());
        for _ in 0..ATTEMPTS {
            for (extent, _) in &extents {
                self.buffers.restore(&mut *self.dispatcher.chip, extent.clone())?;
            }
            if self.buffers.were_cleared(&mut *self.dispatcher.chip)? {
                self.take_back()?;
                continue;
            }
            written().for_each(|extent| self.buffers.note_write(extent));
            let result = run(self);
            let is_disturbed = match result {
                Err(Error::TurnedOff) => return self.take_back().and(result),
                Err(Error::Disturbed) => true,
                Ok(()) => self.buffers.were_cleared(&mut *self.dispatcher.chip)?,
                // The kernel's own stray stores may have changed anything.
                Err(_) => {
                    self.buffers.note_write(0..u32::MAX);
                    false
                }
            };
            if is_disturbed {
                self.take_back()?;
                continue;
            }
            written().for_each(|extent| self.buffers.outdate_copy(extent.start));
            result?;
            for extent in written() {
                if self.buffers.is_exposed(&extent) {
                    self.read(extent.start, &mut vec![0; extent.len()])?;
                }
            }
            return Ok(());
        }
        Err(Error::Disturbed)
    }
}
