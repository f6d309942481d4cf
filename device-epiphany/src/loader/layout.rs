//! What goes into a core's SRAM for one launch, and what overflows to DRAM.
//!
//! From address 0: the dispatcher, code and constants, the launch block, scratch, the stack, staged data, `local` memory and
//! the dispatcher's state. Code is thus in other banks than the hottest data wherever it is small.

use super::object::Relocatable;
use crate::error::Error;
use epicl_abi::launch::ALIGNMENT;
use epicl_lower_epiphany::protocol::TOP;

/// The 8 bytes that a callee owns, and the entry's fifth argument.
const ABOVE_STACK: u32 = 16;
/// A stack up to this size is mostly spilled registers, and matters more than any one function.
const HOT_STACK_BYTES: u64 = 4096;
/// Constants up to this size are jump tables and coefficients, and matter as much as code.
const HOT_CONSTANT_BYTES: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Sram(u32),
    /// An offset from the start of the launch's workspace.
    Dram(u32),
}

impl Place {
    pub fn address(self, workspace: u32) -> u32 {
        match self {
            Self::Sram(address) => address,
            Self::Dram(offset) => workspace + offset,
        }
    }
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub block: u32,
    pub local: u32,
    pub scratch: u64,
    /// Serves where the code does not tell its own.
    pub stack_estimate: u64,
    pub staging: u32,
}

/// The workspace holds a copy of the SRAM up to `image_end`, then the sections that overflow, then each core's spill.
#[derive(Clone, Debug)]
pub struct Layout {
    pub sections: Vec<Place>,
    pub image_start: u32,
    pub image_end: u32,
    pub block: u32,
    pub local: u32,
    pub staging: u32,
    /// The bytes of SRAM that nothing needs.
    pub spare: u32,
    /// These three are the first core's. In DRAM, each later core's is `spill_bytes` further on.
    pub scratch: Place,
    pub stack_floor: Place,
    pub stack_top: Place,
    pub spill_start: u32,
    pub spill_bytes: u32,
    is_settled: bool,
}

fn aligned(bytes: u32) -> u32 {
    bytes.next_multiple_of(ALIGNMENT)
}

impl Layout {
    /// `most_bytes` limits the workspace of one core.
    pub fn new(object: &Relocatable, demand: &Demand, most_bytes: u32) -> Result<Self, Error> {
        let layout = Self::place(object, demand, most_bytes)?;
        if layout.spill_bytes == 0 {
            return Ok(layout);
        }
        Ok(Self { is_settled: true, ..Self::place(object.settled(), demand, most_bytes)? })
    }

    /// The form of `object` that this is the layout of.
    pub fn code<'a>(&self, object: &'a Relocatable) -> &'a Relocatable {
        if self.is_settled { object.settled() } else { object }
    }

    fn place(object: &Relocatable, demand: &Demand, most_bytes: u32) -> Result<Self, Error> {
        let stack = object.stack_bytes.map_or(demand.stack_estimate, u64::from).saturating_add(ABOVE_STACK.into());
        let code: u32 = object.sections.iter().map(|section| section.size() + section.align).sum();
        let private = stack.saturating_add(demand.scratch);
        if private.saturating_add((code + TOP).into()) > most_bytes.into() {
            return Err(Error::PrivateMemory { private, code, most: most_bytes });
        }
        let (stack, scratch) = (aligned(stack as u32), aligned(demand.scratch as u32));
        let image_start = (object.resident.len() as u32).next_multiple_of(8);
        let fixed = aligned(demand.local) + aligned(demand.staging) + aligned(demand.block) + image_start + ALIGNMENT;
        let mut room = TOP.checked_sub(fixed).ok_or(Error::CoreFull)?;
        let mut take = |bytes: u32| room.checked_sub(bytes).map(|left| room = left).is_some();

        let mut by_size: Vec<_> = (Relocatable::ENTRY..object.sections.len()).collect();
        by_size[1..].sort_by_key(|&index| object.sections[index].size());
        let is_hot =
            |&index: &usize| object.sections[index].is_code || object.sections[index].size() <= HOT_CONSTANT_BYTES;
        let (hot, cold): (Vec<_>, Vec<_>) = by_size.into_iter().partition(is_hot);
        let padded = |index: usize| object.sections[index].size() + object.sections[index].align - 4;
        let mut stack_fits = u64::from(stack) <= HOT_STACK_BYTES && take(stack);
        let mut in_sram: Vec<_> = hot.into_iter().filter(|&index| take(padded(index))).collect();
        let scratch_fits = take(scratch);
        stack_fits = stack_fits || take(stack);
        in_sram.extend(cold.into_iter().filter(|&index| take(padded(index))));

        let append = |end: &mut u32, index: usize| {
            let start = end.next_multiple_of(object.sections[index].align);
            *end = start + object.sections[index].size();
            start
        };
        let mut sections = vec![Place::Sram(0); object.sections.len()];
        let mut end = image_start;
        in_sram.iter().for_each(|&index| sections[index] = Place::Sram(append(&mut end, index)));
        let image_end = (end + 1).next_multiple_of(8);
        for index in (Relocatable::ENTRY..sections.len()).filter(|index| !in_sram.contains(index)) {
            end = end.max(image_end);
            sections[index] = Place::Dram(append(&mut end, index));
        }

        let (block, local, spill_start) =
            (aligned(image_end), TOP - aligned(demand.local), aligned(end.max(image_end)));
        let staging = local - aligned(demand.staging);
        let after_block = block + aligned(demand.block);
        let spilled_stack = if stack_fits { 0 } else { stack };
        let (stack_floor, stack_top) = match stack_fits {
            true => {
                (Place::Sram(after_block + if scratch_fits { scratch } else { 0 }), Place::Sram(staging - ABOVE_STACK))
            }
            false => (Place::Dram(spill_start), Place::Dram(spill_start + stack - ABOVE_STACK)),
        };
        let spill_bytes = spilled_stack + if scratch_fits { 0 } else { scratch };
        let scratch = if scratch_fits { Place::Sram(after_block) } else { Place::Dram(spill_start + spilled_stack) };
        Ok(Self {
            sections,
            image_start,
            image_end,
            block,
            local,
            staging,
            spare: room,
            scratch,
            stack_floor,
            stack_top,
            spill_start,
            spill_bytes,
            is_settled: false,
        })
    }

    pub fn workspace_bytes(&self, cores: u32) -> u32 {
        self.spill_start + cores * self.spill_bytes
    }

    /// How far apart the cores' copies of something at `place` are.
    pub fn stride(&self, place: Place) -> u32 {
        if matches!(place, Place::Dram(_)) { self.spill_bytes } else { 0 }
    }
}
