//! The parameters of a region.

use epicl_ir::*;

/// What the loops around a region hand to it. Each is the same for all work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The length of the work-item loop in this dimension.
    Extent(u8),
    /// The address of the kernel's own `local` variables.
    Local,
    /// The address of the arrays that have an element for each work-item of the group.
    ItemArea,
    /// The length of those arrays.
    Items,
    /// The address of the variables that are too large for the stack, and that one work-item uses at a time.
    SerialArea,
    /// The address for the number of the next region, or the lowest of them where work-items may differ.
    NextRegion,
    /// The address for the highest of them.
    LastRegion,
    /// A value that all work-items share across barriers.
    State(u32),
    /// The address for that value's successor.
    NextState(u32),
}

impl Input {
    /// Every region's first inputs.
    pub(crate) const COMMON: [Input; 9] = [
        Self::Extent(0),
        Self::Extent(1),
        Self::Extent(2),
        Self::Local,
        Self::ItemArea,
        Self::Items,
        Self::SerialArea,
        Self::NextRegion,
        Self::LastRegion,
    ];

    pub(crate) fn ty(self, state: &[Type], pointer_bytes: u32) -> Type {
        match self {
            Self::Extent(_) | Self::Items => Type::int(pointer_bytes),
            Self::State(index) => state[index as usize],
            _ => Type::Ptr,
        }
    }

    /// One of the inputs that every region has.
    pub fn of(self, function: &Function) -> Value {
        let index = Self::COMMON.iter().position(|&common| common == self).expect("one of the common inputs");
        function.blocks[Function::ENTRY].params[index]
    }
}
