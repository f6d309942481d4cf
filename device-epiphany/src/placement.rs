//! One compiled form of a kernel, with its parts' places in SRAM and DRAM and its work-groups' on the cores.

use crate::connection::Connection;
use crate::device::LOCAL_BYTES;
use crate::error::Error;
use crate::loader::{Demand, Layout, Relocatable};
use epicl_abi::launch::{ALIGNMENT, field};
use epicl_abi::{ArgKind, KernelInfo, NdRange};
use epicl_compiler_driver::Object;
use std::sync::Arc;

/// The dispatcher's counter runs past the last group, and must not wrap.
const MOST_GROUPS: u64 = 1 << 31;

pub fn relocatable(object: &Object) -> Result<&Relocatable, Error> {
    Ok(object.attachment(|| Relocatable::parse(&object.elf))?)
}

/// What all the forms of a launch have in common.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub connection: &'a Connection,
    pub info: &'a KernelInfo,
    pub local_argument_bytes: u64,
}

#[derive(Clone)]
pub struct Placement {
    pub object: Arc<Object>,
    pub layout: Layout,
    /// The range as the cores take it: in other groups, where the kernel cannot tell.
    pub cut: NdRange,
    pub groups: u32,
    pub cores: u32,
}

impl Site<'_> {
    /// With `staging` bytes of SRAM set aside.
    pub fn layout(&self, object: &Object, scratch: u64, staging: u32) -> Result<Layout, Error> {
        let (footprint, code) = (&object.footprint, relocatable(object)?);
        let local = self.local_argument_bytes.saturating_add(footprint.local_bytes.into());
        // The padding of each argument does not count against the application.
        let padding = self.info.args.iter().filter(|argument| argument.kind == ArgKind::Local).count() as u64 + 1;
        if local >= u64::from(LOCAL_BYTES) + padding * u64::from(ALIGNMENT) {
            return Err(Error::LocalMemory(local));
        }
        let arguments =
            code.summary.staged().map_or(self.info.args_bytes(), |it| it.parameters_offset + 4 * it.parameters);
        let (block, stack_estimate) = (field::ARGUMENTS + arguments, footprint.stack_bytes);
        let demand = Demand { block, local: local as u32, scratch, stack_estimate, staging };
        Layout::new(code, &demand, self.connection.map.buffers.len() as u32)
    }

    pub fn place(&self, object: Arc<Object>, cut: NdRange, staging: u32) -> Result<Placement, Error> {
        let groups = cut.groups().into_iter().fold(1, u64::saturating_mul);
        if groups > MOST_GROUPS {
            return Err(Error::TooManyGroups(MOST_GROUPS));
        }
        let layout = self.layout(&object, object.footprint.scratch_bytes(cut.local_size), staging)?;
        // Cores stay idle rather than take room from buffers, unless even one needs more than the workspace.
        let room = (self.connection.map.workspace.len() as u32).saturating_sub(layout.spill_start);
        let fitting = room.checked_div(layout.spill_bytes).map_or(u32::MAX, |fitting| fitting.max(1));
        let (groups, cores) = (groups as u32, self.connection.geometry.cores());
        Ok(Placement { object, layout, cut, groups, cores: cores.min(groups).min(fitting) })
    }
}
