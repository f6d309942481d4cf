//! What a call does, through all the functions that it leads to.

use crate::{Access, AddressSpace, FuncId, Module, Op, Reach, Table, Type, edit};

#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    /// Its results follow from its arguments, and it changes nothing.
    pub is_pure: bool,
    /// It may wait for another work-item, or learn what one has written.
    pub synchronises: bool,
    /// Its instructions, and those of its calls.
    pub size: usize,
}

#[derive(Clone, Default)]
pub struct Summaries(pub Table<FuncId, Summary>);

impl Summaries {
    pub fn of(module: &Module) -> Self {
        /// Keeps sums far from overflow.
        const LARGEST: usize = 1 << 24;
        // What the device's support code does is unknown.
        let mut summaries = Self(module.functions.table(Summary { is_pure: false, synchronises: true, size: 1 }));
        for id in Reach::of(module, module.functions.ids()).functions {
            let function = &module.functions[id];
            if function.is_declaration() {
                continue;
            }
            let mut summary = Summary { is_pure: !function.params.contains(&Type::Ptr), ..Summary::default() };
            for op in edit::instructions(function).map(|instruction| instruction.op) {
                summary.is_pure &= match op {
                    Op::Load(access) => matches!(access.space, AddressSpace::Private | AddressSpace::Constant),
                    Op::Store(to) | Op::Fill(to) | Op::Copy { to, .. } => to.space == AddressSpace::Private,
                    Op::Call(callee) => summaries.0[callee].is_pure,
                    _ => op.is_pure(),
                };
                summary.synchronises |= summaries.synchronises(op);
                summary.size += if let Op::Call(callee) = op { summaries.0[callee].size } else { 1 };
            }
            summaries.0[id] = Summary { size: summary.size.min(LARGEST), ..summary };
        }
        summaries
    }

    pub fn synchronises(&self, op: Op) -> bool {
        match op {
            Op::Load(Access { volatile, space, .. }) => volatile && space != AddressSpace::Private,
            Op::Call(callee) => self.0[callee].synchronises,
            op => matches!(op, Op::Atomic(..)),
        }
    }

    /// As [`Op::has_effect`], but sees into calls.
    pub fn has_effect(&self, op: Op) -> bool {
        if let Op::Call(callee) = op { !self.0[callee].is_pure } else { op.has_effect() }
    }
}
