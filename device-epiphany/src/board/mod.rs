//! The board's side of [`Chip`]: the kernel driver's node, mapped.

mod hdf;
mod reset;
mod window;

use crate::chip::{Chip, Geometry};
use epicl_config::Settings;
use epicl_emulator::registers::{self, SRAM_BYTES};
use epicl_runtime::device::Failure;
use hdf::Description;
use reset::Sequence;
pub use reset::Step;
use std::fs::{File, TryLockError};
use std::io::{Error, ErrorKind, Read};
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
const OVERHEATED: &str = "the thermal daemon has turned the Epiphany off. Let the board cool.";
const TURNED_OFF: &str = "the thermal daemon, or a program built on e-hal, turned the Epiphany off. Let the board cool \
                          if it is hot, and try again.";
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
    pub description: Result<Description, Failure>,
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

    /// The driver lets anyone reset the chip at any time, so processes keep out of each other's way with a lock.
    pub fn open_node(&self) -> Result<File, Failure> {
        let node = self.node.display();
        let opened = File::options().read(true).write(true).custom_flags(libc::O_SYNC).open(&self.node);
        let file = opened.map_err(|error| {
            let cure = match error.kind() {
                ErrorKind::NotFound => "Load the kernel's `epiphany` driver, or set EPICL_EPIPHANY=emulator.".into(),
                ErrorKind::PermissionDenied => {
                    format!("Run `sudo chmod a+rw {node}`, or add a udev rule with mode 0666.")
                }
                _ => "See `dmesg` for the driver's reason.".into(),
            };
            format!("cannot open {node}: {error}. {cure}")
        })?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => format!("another process holds the Epiphany. End it; `fuser {node}` names it."),
            TryLockError::Error(error) => format!("cannot lock {node}: {error}"),
        })?;
        Ok(file)
    }

    /// `None` where the driver does it.
    pub fn reset_sequence(&self) -> Result<Option<Sequence>, Failure> {
        let description = self.description.clone()?;
        if self.has_reset_ioctl() {
            return Ok(None);
        }
        let known = description.fpga_base.and_then(|base| reset::sequence(base, &description.geometry));
        known.map(Some).ok_or_else(|| {
            format!(
                "{} is the old driver's node, which needs the HDF of eSDK 2014.11 or 2015.1 for its ESYS_REGS_BASE. \
                 Set EPIPHANY_HDF to the one that came with this image.",
                self.node.display()
            )
        })
    }
}

fn read_hdf(path: &Path) -> Result<Description, Failure> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LONGEST_HDF).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string()).and_then(|_| hdf::parse(&String::from_utf8_lossy(&bytes))).map_err(
        |problem| {
            format!("cannot use the HDF {}: {problem}. Mend it, or set EPIPHANY_HDF to the eSDK's.", path.display())
        },
    )
}

pub struct Board {
    /// Open for as long as the device is in use, since the new driver turns the chip off at the last close.
    node: File,
    windows: Vec<Window>,
    reset_sequence: Option<Sequence>,
    /// The driver then answers any access, even to DRAM, with SIGBUS.
    is_overheated: bool,
}

impl Board {
    pub fn open(site: &Site) -> Result<Self, Failure> {
        let Description { geometry, dram_offset, .. } = site.description.clone()?;
        let by_hand = site.reset_sequence()?;
        let node = site.open_node()?;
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
            Window::new(&node, start, offset, bytes).map_err(|error| {
                format!(
                    "cannot map {} at {offset:#x}: {error}. Check that the HDF is this board's.",
                    site.node.display()
                )
            })
        };
        let windows = parts.into_iter().map(map).collect::<Result<_, _>>()?;
        let mut board = Self { node, windows, reset_sequence: by_hand, is_overheated: false };
        // A process that was killed may have left cores writing to DRAM.
        board.reset()?;
        Ok(board)
    }

    fn part(&self, address: u32, bytes: usize) -> Result<Part<'_>, Failure> {
        if self.is_overheated {
            return Err(OVERHEATED.into());
        }
        let part = self.windows.iter().find_map(|window| window.part(address, bytes));
        part.ok_or_else(|| format!("the Epiphany has no {bytes} bytes at {address:#x}"))
    }

    fn request(&mut self, request: u16) -> std::io::Result<()> {
        let result = loop {
            // SAFETY: the descriptor is open, and our requests take no argument.
            let failed = unsafe { libc::ioctl(self.node.as_raw_fd(), request.into(), 0) } < 0;
            match failed.then(Error::last_os_error) {
                Some(error) if error.kind() == ErrorKind::Interrupted => {}
                error => break error.map_or(Ok(()), Err),
            }
        };
        self.is_overheated = result.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EACCES));
        result
    }
}

impl Chip for Board {
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Failure> {
        self.part(address, bytes.len())?.read(bytes);
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Failure> {
        self.part(address, bytes.len())?.write(bytes);
        Ok(())
    }

    fn reset(&mut self) -> Result<(), Failure> {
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
            true => OVERHEATED.into(),
            false => format!(
                "the driver did not reset the Epiphany: {error}. Check that the node is the `epiphany` driver's, and \
                 see `dmesg`."
            ),
        })
    }

    fn check_power(&mut self) -> Result<(), Failure> {
        // Any other refusal is that of a driver from before the request, which has no thermal switch either.
        if self.reset_sequence.is_none() && self.request(MAILBOX_COUNT_IOCTL).is_err() && self.is_overheated {
            return Err(OVERHEATED.into());
        }
        // A link that is off answers no read. The command fails, lest a loop of launches undo the daemon's work unseen.
        if let Some(Sequence { link_switch: Some(switch), .. }) = self.reset_sequence
            && self.read_word(switch)? & 1 == 0
        {
            self.reset()?;
            return Err(TURNED_OFF.into());
        }
        Ok(())
    }

    fn pause(&mut self, waited: Duration) -> Result<(), Failure> {
        if waited > SPIN_TIME {
            std::thread::sleep((waited / 16).min(LONGEST_SLEEP));
            self.check_power()?;
        }
        Ok(())
    }
}
