//! Moves a launch's data for it: chooses tiles, works out their boxes, and writes each core's script of transfers.
//!
//! The compiler has described every address as a function of the launch, so all of this is arithmetic on the host, with
//! the launch's own arguments. Whatever does not fit or cannot be proved stays in DRAM, tile by tile.

mod boxes;
mod estimate;
mod record;
mod script;
mod tiles;
mod transfer;

pub use estimate::{Choice, Service, Shape};
pub use script::Script;

use epicl_abi::{KernelInfo, NdRange};
use epicl_lower_epiphany::Arguments;
use epicl_lower_epiphany::protocol as p;
use epicl_lower_epiphany::staging::{Stream, Traffic};
use std::ops::Range;

/// A kernel's argument that is a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub address: u32,
    /// Of the allocation, which for a sub-buffer holds more. It is empty for a null pointer.
    pub extent: Range<u32>,
}

/// A launch as staging sees it.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub traffic: &'a Traffic,
    /// With the work-groups that the kernel sees.
    pub range: &'a NdRange,
    /// Tiles may be any boxes of work-items.
    pub is_free: bool,
    /// Each work-group needs a core of its own.
    pub is_spread: bool,
    pub arguments: &'a [u8],
    /// By the argument's index.
    pub buffers: &'a [Buffer],
    /// No buffer that is written shares a byte with another.
    pub are_apart: bool,
    pub cores: u32,
}

pub fn buffers(info: &KernelInfo, arguments: &[u8], extent: impl Fn(u32) -> Option<Range<u32>>) -> Vec<Buffer> {
    let buffer = |argument: &epicl_abi::ArgInfo| {
        let bytes = arguments.get(argument.offset as usize..).and_then(<[u8]>::first_chunk);
        let is_buffer = matches!(argument.kind, epicl_abi::ArgKind::Global | epicl_abi::ArgKind::Constant);
        let address = bytes.filter(|_| is_buffer).map_or(0, |&bytes| u32::from_le_bytes(bytes));
        Buffer { address, extent: extent(address).unwrap_or_default() }
    };
    info.args.iter().map(buffer).collect()
}

impl Setting<'_> {
    /// Whether an argument's buffer may share bytes with one of `others`.
    pub fn may_overlap(&self, argument: usize, others: Arguments) -> bool {
        let shares = |(index, other): (usize, &Buffer)| {
            others.contains(index)
                && (index == argument || !self.are_apart && other.extent == self.buffers[argument].extent)
        };
        self.buffers.iter().enumerate().any(shares)
    }

    fn allows(&self, stream: &Stream) -> bool {
        !self.buffers[stream.argument].extent.is_empty() && !self.may_overlap(stream.argument, stream.conflicts)
    }

    /// The parameters with which every access goes to DRAM.
    pub fn plain_parameters(&self) -> Vec<u32> {
        let (mut parameters, scope) = (vec![0; self.traffic.parameters as usize], tiles::whole_scope(self));
        parameters[p::STRIP_SPAN_PARAMETER as usize] = u32::MAX;
        for stream in &self.traffic.streams {
            let address = self.buffers[stream.argument].address;
            for place in &stream.places {
                parameters[place.parameter as usize] = address.wrapping_add(place.offset.over(&scope).low as u32);
            }
            for (stride, parameter) in &stream.strides {
                parameters[*parameter as usize] = stride.over(&scope).low as u32;
            }
        }
        parameters
    }
}
