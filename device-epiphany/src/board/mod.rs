//! The board's side of [`Chip`]: the kernel driver's node, mapped.

mod hdf;
mod reset;
mod window;

use crate::chip::{Chip, Geometry};
use crate::error::Error;
use epicl_chip::registers::{self, SRAM_BYTES};
use epicl_config::Settings;
use hdf::Description;
pub use hdf::HdfError;
use reset::Sequence;
pub use reset::Step;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use window::{Part, Window};

/// A folder of nodes since eSDK 2016.3, and the node itself before.
const NODE: &str = "/dev/epiphany";
const RESET_IOCTL: u16 = 0x4500;
/// Changes nothing, and is refused while the thermal daemon keeps the chip off.
const MAILBOX_COUNT_IOCTL: u16 = 0x4505;
const PAGE: u32 = 4096;
const LONGEST_HDF: u64 = 1 << 16;
/// The host spins for short kernels. Then it sleeps for a part of the time so far, which bounds the delay that adds.
const SPIN_TIME: Duration = Duration::from_micros(200);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

/// Where the board is, and what it is like. Finding that out opens no node.
#[derive(Clone)]
pub struct Site {
    pub node: PathBuf,
    pub hdf: Option<PathBuf>,
    pub description: Result<Description, Error>,
}

impl Site {
    pub fn find(settings: &Settings) -> Self {
        let node = settings.epiphany_node.clone().unwrap_or_else(|| NODE.into());
        let node = if node.is_dir() { node.join("mesh0") } else { node };
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let sdks = variable("EPIPHANY_HOME").into_iter().chain(["/opt/adapteva/esdk".into()]);
        let in_sdk = || sdks.map(|sdk| sdk.join("bsps/current/platform.hdf")).find(|path| path.exists());
        let hdf = settings.epiphany_hdf.clone().or_else(|| variable("EPIPHANY_HDF")).or_else(in_sdk);
        let description = hdf.as_deref().map_or(Ok(Description::default()), read_hdf);
        Self { node, hdf, description }
    }

    /// That of a plain Parallella where the HDF is faulty, so that the device can be listed and say so when used.
    pub fn geometry(&self) -> Geometry {
        self.description.clone().unwrap_or_default().geometry
    }

    /// The new driver has the same requests on both its kinds of node.
    fn has_reset_ioctl(&self) -> bool {
        let node = self.node.canonicalize().unwrap_or_else(|_| self.node.clone());
        let name = node.file_name().unwrap_or_default().as_encoded_bytes();
        name.starts_with(b"mesh") || name.starts_with(b"elink")
    }

    fn open_node(&self) -> Result<File, Error> {
        let opened = File::options().read(true).write(true).custom_flags(libc::O_SYNC).open(&self.node);
        opened.map_err(|error| Error::Open(self.node.clone(), error.into()))
    }

    /// The driver lets anyone reset the chip at any time, so processes keep out of each other's way with a lock.
    pub fn lock_node(&self) -> Result<File, Error> {
        let file = self.open_node()?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Held(self.node.clone()),
            TryLockError::Error(error) => Error::Lock(self.node.clone(), error.into()),
        })?;
        Ok(file)
    }

    /// `None` where the driver does it.
    pub fn reset_sequence(&self) -> Result<Option<Sequence>, Error> {
        let description = self.description.clone()?;
        if self.has_reset_ioctl() {
            return Ok(None);
        }
        let known = description.fpga_base.and_then(|base| reset::sequence(base, &description.geometry));
        known.map(Some).ok_or_else(|| Error::NeedsOldHdf(self.node.clone()))
    }
}

fn read_hdf(path: &Path) -> Result<Description, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LONGEST_HDF).read_to_end(&mut bytes));
    let read = read.map_err(|error| HdfError::Unreadable(error.into()));
    read.and_then(|_| hdf::parse(&String::from_utf8_lossy(&bytes))).map_err(|error| Error::Hdf(path.into(), error))
}

pub struct Board {
    /// For the driver's requests. It holds no lock.
    node: File,
    windows: Vec<Window>,
    reset_sequence: Option<Sequence>,
    /// The driver then answers any access, even to DRAM, with SIGBUS.
    is_overheated: bool,
}

impl Board {
    pub fn open(site: &Site) -> Result<Self, Error> {
        let Description { geometry, dram_offset, .. } = site.description.clone()?;
        let by_hand = site.reset_sequence()?;
        // This is closed below. The lock then lasts as long as the mappings, which a child process does not inherit.
        let locked = site.lock_node()?;
        // The new driver goes by mesh addresses, whatever an HDF left from an older eSDK says.
        let dram_offset = if by_hand.is_some() { dram_offset } else { geometry.dram_base };
        let mut parts = vec![(geometry.dram_base, dram_offset, geometry.dram_bytes)];
        parts.extend(by_hand.iter().map(|sequence| (sequence.fpga_base, sequence.fpga_base, reset::FPGA_BYTES)));
        for core in 0..geometry.cores() {
            let both = [(0, SRAM_BYTES), (registers::BASE, PAGE)];
            parts.extend(
                both.map(|(local, bytes)| (geometry.address(core, local), geometry.address(core, local), bytes)),
            );
        }
        let map = |(start, offset, bytes)| {
            Window::new(&locked, start, offset, bytes)
                .map_err(|error| Error::Map(site.node.clone(), offset, error.into()))
        };
        let windows = parts.into_iter().map(map).collect::<Result<_, _>>()?;
        Ok(Self { node: site.open_node()?, windows, reset_sequence: by_hand, is_overheated: false })
    }

    fn part(&self, address: u32, bytes: usize) -> Result<Part<'_>, Error> {
        if self.is_overheated {
            return Err(Error::Overheated);
        }
        let part = self.windows.iter().find_map(|window| window.part(address, bytes));
        part.ok_or(Error::NoMemory { address, bytes })
    }

    fn request(&mut self, request: u16) -> io::Result<()> {
        let result = loop {
            // SAFETY: the descriptor is open, and our requests take no argument.
            let failed = unsafe { libc::ioctl(self.node.as_raw_fd(), request.into(), 0) } < 0;
            match failed.then(io::Error::last_os_error) {
                Some(error) if error.kind() == ErrorKind::Interrupted => {}
                error => break error.map_or(Ok(()), Err),
            }
        };
        self.is_overheated = result.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EACCES));
        result
    }
}

impl Chip for Board {
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.part(address, bytes.len())?.read(bytes);
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        self.part(address, bytes.len())?.write(bytes);
        Ok(())
    }

    fn reset(&mut self) -> Result<(), Error> {
        if let Some(Sequence { steps, .. }) = &self.reset_sequence {
            for &step in steps {
                match step {
                    Step::Write(address, word) => self.part(address, 4)?.write(&word.to_le_bytes()),
                    Step::Sleep(time) => std::thread::sleep(time),
                }
            }
            return Ok(());
        }
        self.request(RESET_IOCTL).map_err(|error| match self.is_overheated {
            true => Error::Overheated,
            false => Error::ResetRefused(error.into()),
        })
    }

    fn check_power(&mut self) -> Result<(), Error> {
        // Any other refusal is that of a driver from before the request, which has no thermal switch either.
        if self.reset_sequence.is_none() && self.request(MAILBOX_COUNT_IOCTL).is_err() && self.is_overheated {
            return Err(Error::Overheated);
        }
        // A link that is off answers no read. The command fails, lest a loop of launches undo the daemon's work unseen.
        if let Some(Sequence { link_switch: Some(switch), .. }) = self.reset_sequence
            && self.read_word(switch)? & 1 == 0
        {
            self.reset()?;
            return Err(Error::TurnedOff);
        }
        Ok(())
    }

    fn may_misroute(&self) -> bool {
        self.reset_sequence.is_none()
    }

    fn pause(&mut self, waited: Duration) -> Result<(), Error> {
        if waited > SPIN_TIME {
            std::thread::sleep((waited / 16).min(LONGEST_SLEEP));
            self.check_power()?;
        }
        Ok(())
    }
}
