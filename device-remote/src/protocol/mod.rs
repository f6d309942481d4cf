//! What the two ends say to each other.
//!
//! After the greetings, the client sends [`Request::Open`] and then commands, without waiting for answers. Each device
//! runs its commands in the order of their arrival. A command with a ticket gets one [`Reply::Done`]; a command with
//! none ends the session if it fails. Both ends send heartbeats, and give up on silence.

pub mod frame;
#[cfg(test)]
mod tests;

use std::time::Duration;

use epicl_abi::{CodegenOptions, Footprint, Target, check};
use epicl_config::Settings;
use epicl_runtime::device::{self, Properties};
use epicl_runtime::pipeline::Ticket;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::require;

/// Changes when a message changes its meaning, or an object its calling convention.
pub const VERSION: u32 = 1;
/// The most of a buffer that one message carries.
pub const PIECE_BYTES: usize = 256 << 10;
/// The client waits while a device has more than this of its commands still to run.
pub const WINDOW_BYTES: usize = 16 << 20;
/// What a queued command counts for, besides its frame.
pub const COMMAND_BYTES: usize = 256;
/// How many heartbeats are sent within the timeout.
pub const HEARTBEATS: u32 = 8;
const MAX_DEVICES: usize = 64;

pub trait Message {
    fn check(&self, payload_bytes: usize) -> Result<(), Error>;
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Heartbeat,
    /// Answered with [`Answer::Devices`].
    Open {
        ticket: Ticket,
        settings: SessionSettings,
    },
    Command {
        device: usize,
        ticket: Option<Ticket>,
        command: Command,
    },
    /// Answers [`Reply::Compile`], with the ELF as payload. No footprint leaves the work to the server.
    Compiled {
        job: u64,
        footprint: Option<Footprint>,
    },
}

/// The client's settings that hold at the server too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionSettings {
    pub timeout: Duration,
    pub check: bool,
    pub check_same_value: bool,
    pub explain: bool,
    pub cpu_width: Option<u32>,
}

impl SessionSettings {
    pub fn of(settings: &Settings) -> Self {
        let Settings { remote_timeout: timeout, check, check_same_value, explain, cpu_width, .. } = *settings;
        Self { timeout, check, check_same_value, explain, cpu_width }
    }

    pub fn apply_to(&self, settings: &mut Settings) {
        (settings.check, settings.check_same_value) = (self.check, self.check_same_value);
        (settings.explain, settings.cpu_width) = (self.explain, self.cpu_width);
    }
}

/// Addresses are the device's own.
#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// The client has made a context with the device.
    Claim,
    ReleaseClaim,
    Allocate {
        bytes: u64,
    },
    Free {
        address: u64,
    },
    /// The payload is the data.
    Write {
        address: u64,
    },
    Read {
        address: u64,
        bytes: usize,
    },
    Copy {
        to: u64,
        from: u64,
        bytes: u64,
    },
    /// The payload is the pattern.
    Fill {
        to: u64,
        bytes: u64,
    },
    Fence,
    /// The payload is a program binary.
    LoadProgram {
        program: u64,
        client_compiles: bool,
    },
    ReleaseProgram {
        program: u64,
    },
    Limits {
        kernel: KernelId,
    },
    LocalSize {
        kernel: KernelId,
        shape: Shape,
    },
    /// The payload is the argument block. It is skipped if one of the commands `after` has failed.
    Launch {
        kernel: KernelId,
        shape: Shape,
        variables: u64,
        ranges: Vec<check::Range>,
        after: Vec<Ticket>,
        is_timed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelId {
    pub program: u64,
    pub index: usize,
}

/// A [`device::Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: Option<[u32; 3]>,
    pub local_argument_bytes: u64,
    pub buffers_apart: bool,
    #[serde(default, skip_serializing_if = "epicl_abi::KnownWords::is_empty")]
    pub known_words: epicl_abi::KnownWords,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Heartbeat,
    /// `log` is what the program's build log has gained. The payload is the data of a read, or the text of `printf`.
    Done {
        ticket: Ticket,
        answer: Answer,
        log: String,
    },
    /// Asks the client to run its cross-compiler.
    Compile {
        job: u64,
        kernel: KernelId,
        options: CodegenOptions,
    },
    /// The last message.
    Abort {
        reason: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Devices(Vec<Description>),
    Address(Option<u64>),
    Limits {
        max_work_group_size: u32,
        preferred_multiple: u32,
        local_bytes: u64,
        private_bytes: u64,
    },
    LocalSize([u32; 3]),
    Ran {
        nanoseconds: u64,
    },
    Fenced,
    Failed(String),
    /// What a checked kernel did wrong.
    Faulted(Vec<check::Fault>),
    Skipped,
    NoCode(String),
}

/// A device's [`Properties`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub target: Target,
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub local_memory_bytes: u64,
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    pub printf_buffer_bytes: u64,
}

/// The messages have types of their own, so that a change in the runtime cannot change the protocol unseen.
macro_rules! convertible {
    ($wire:ty, $own:ty: $($field:ident)*) => {
        impl From<$own> for $wire {
            fn from(value: $own) -> Self {
                Self { $($field: value.$field),* }
            }
        }

        impl From<$wire> for $own {
            fn from(value: $wire) -> Self {
                Self { $($field: value.$field),* }
            }
        }
    };
}

convertible!(Shape, device::Request: dimensions offset global_size local_size local_argument_bytes buffers_apart known_words);
convertible!(Description, Properties: target name vendor vendor_id compute_units clock_mhz global_memory_bytes
    max_allocation_bytes local_memory_bytes cache_bytes cache_line_bytes printf_buffer_bytes);

/// Whether some device could have work-groups of this size.
fn is_local_size(size: [u32; 3]) -> bool {
    let items = size.into_iter().fold(1, u32::saturating_mul);
    items > 0 && Target::ALL.iter().any(|target| items <= target.max_work_group_size())
}

fn is_width(width: u32) -> bool {
    width.is_power_of_two() && width <= 64
}

impl Shape {
    fn check(&self) -> Result<(), Error> {
        let items = self.global_size.into_iter().try_fold(1, u64::checked_mul);
        let is_valid = (1..=3).contains(&self.dimensions)
            && items.is_some_and(|items| items > 0)
            && (0..3).all(|d| self.offset[d].checked_add(self.global_size[d]).is_some())
            && self.local_size.is_none_or(is_local_size);
        require(is_valid, "an impossible range")
    }
}

impl Message for Request {
    fn check(&self, payload_bytes: usize) -> Result<(), Error> {
        match self {
            Self::Heartbeat | Self::Compiled { .. } => Ok(()),
            Self::Open { settings, .. } => {
                require(!settings.timeout.is_zero() && settings.cpu_width.is_none_or(is_width), "an impossible setting")
            }
            Self::Command { command, .. } => match *command {
                Command::Allocate { bytes } => require(bytes > 0, "an empty allocation"),
                Command::Write { .. } => require(payload_bytes <= PIECE_BYTES, "too large a write"),
                Command::Read { bytes, .. } => require(bytes <= PIECE_BYTES, "too large a read"),
                Command::Copy { to, from, bytes } => require(to.abs_diff(from) >= bytes, "a copy that overlaps"),
                Command::Fill { bytes, .. } => require(
                    epicl_runtime::Command::check_pattern(payload_bytes, 0, bytes as usize).is_ok(),
                    "an impossible pattern",
                ),
                Command::LocalSize { shape, .. } | Command::Launch { shape, .. } => shape.check(),
                _ => Ok(()),
            },
        }
    }
}

impl Description {
    fn is_possible(&self) -> bool {
        let is_name = |text: &str| text.len() <= 256 && !text.contains(char::is_control);
        is_name(&self.name)
            && is_name(&self.vendor)
            && self.compute_units > 0
            && (1..=self.global_memory_bytes).contains(&self.max_allocation_bytes)
    }
}

impl Message for Reply {
    fn check(&self, _: usize) -> Result<(), Error> {
        match self {
            Self::Heartbeat | Self::Abort { .. } => Ok(()),
            Self::Compile { options, .. } => require(
                options.local_size.is_none_or(is_local_size) && options.width.is_none_or(is_width),
                "impossible options for the compiler",
            ),
            Self::Done { answer, .. } => match *answer {
                Answer::Devices(ref devices) => require(
                    devices.len() <= MAX_DEVICES && devices.iter().all(Description::is_possible),
                    "an impossible device",
                ),
                Answer::Address(Some(address)) => require(
                    (1..1 << 63).contains(&address) && address.is_multiple_of(epicl_abi::launch::ALIGNMENT.into()),
                    "an impossible address",
                ),
                Answer::Limits { max_work_group_size, preferred_multiple, .. } => {
                    require(is_local_size([max_work_group_size, 1, 1]) && preferred_multiple > 0, "impossible limits")
                }
                Answer::LocalSize(size) => require(is_local_size(size), "an impossible local size"),
                Answer::Faulted(ref faults) => require(!faults.is_empty(), "an empty list of faults"),
                Answer::Ran { nanoseconds } => require(nanoseconds < 1 << 60, "an impossible time"),
                _ => Ok(()),
            },
        }
    }
}
