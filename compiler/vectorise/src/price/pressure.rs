//! The loads and stores that come of having more values than registers.

use epicl_ir::*;
use epicl_target::Machine;
use rustc_hash::{FxHashMap, FxHashSet};

/// What a back end keeps for the work-item loops and for its own use.
const RESERVED_SCALARS: u32 = 3;
const WORKING_VECTORS: u32 = 2;
/// A back end spills about so many values for each that has no register.
const SPREAD: f32 = 1.5;
const VARIABLES_SPREAD: u32 = 3;
/// A value stays in its register if it is used again within so many instructions.
const SOON: usize = 6;

/// Times their frequencies.
#[derive(Default)]
pub struct Spills {
    pub loads: f32,
    pub stores: f32,
}

pub fn is_in_vector_register(ty: Type) -> bool {
    (ty.is_vector() && !ty.is_bool()) || ty.is_float()
}

#[derive(Clone, Copy, PartialEq)]
enum File {
    Vector,
    Scalar,
    Mask,
}

impl File {
    /// A condition is in the flags, and a constant integer in its instruction.
    fn of(function: &Function, value: Value) -> Option<Self> {
        match function.ty(value) {
            ty if is_in_vector_register(ty) => Some(Self::Vector),
            ty if ty == Type::Bool || function.as_const(value).is_some() => None,
            ty => Some(if ty.is_bool() { Self::Mask } else { Self::Scalar }),
        }
    }
}

/// How many of a loop's own variables live in memory, if they leave too few registers for the work on them.
pub fn spilled_variables(function: &Function, machine: &Machine, header: Block) -> Option<u32> {
    let carried = function.blocks[header].params.iter().filter(|&&param| is_in_vector_register(function.ty(param)));
    let count = carried.count() as u32;
    let excess = (count + WORKING_VECTORS).checked_sub(machine.vector_registers).filter(|&excess| excess > 0)?;
    Some(count.min(VARIABLES_SPREAD * excess))
}

/// `blocks` are those of one loop, without its inner loops. `changes` says whether a value changes there; the others
/// are read from memory if no register is left.
pub fn spills(function: &Function, machine: &Machine, blocks: &[Block], changes: &dyn Fn(Value) -> bool) -> Spills {
    let mut spills = Spills::default();
    let files = [
        (File::Vector, machine.vector_registers),
        (File::Scalar, machine.scalar_registers - RESERVED_SCALARS),
        (File::Mask, machine.mask_registers),
    ];
    for (file, registers) in files.into_iter().filter(|&(_, registers)| registers > 0) {
        let (registers, is_of_kind) = (registers as usize, |value: Value| File::of(function, value) == Some(file));
        // Each live value with the place of its next use, counted from the end, and whether it has to wait for any.
        let (mut live, mut invariants) = (FxHashMap::default(), FxHashSet::default());
        let (mut most, mut invariant_uses, mut place) = (0, 0.0, SOON);
        for &block in blocks.iter().rev() {
            let BlockData { params, insts, terminator, frequency, .. } = &function.blocks[block];
            let passed = terminator.uses().filter(|&value| is_of_kind(value) && changes(value));
            live.extend(passed.map(|value| (value, (0, true))));
            for Instruction { op, args, results, .. } in insts.iter().rev().map(|&inst| &function.insts[inst]) {
                if results.first().is_some_and(|&result| !changes(result)) {
                    continue;
                }
                // Each value is in memory for the share of the live ones that find no register.
                let excess = SPREAD * live.len().saturating_sub(registers) as f32;
                let spilled = frequency * (excess / live.len().max(1) as f32).min(1.0);
                most = most.max(live.len());
                place += 1;
                let waits = |(next, waits): (usize, bool)| waits || place - next > SOON;
                let stored =
                    results.iter().filter(|result| live.remove(result).is_some_and(waits) && op.reads().is_none());
                spills.stores += spilled * stored.count() as f32;
                for &arg in args.iter().filter(|&&arg| is_of_kind(arg)) {
                    if changes(arg) {
                        let later = live.get(&arg).copied();
                        live.insert(arg, (place, later.is_some_and(waits)));
                        spills.loads += if later.is_some_and(|(next, _)| place - next <= SOON) { 0.0 } else { spilled };
                    } else {
                        invariants.insert(arg);
                        invariant_uses += frequency;
                    }
                }
            }
            params.iter().for_each(|param| _ = live.remove(param));
        }
        let homeless = invariants.len().saturating_sub(registers.saturating_sub(most));
        // These are mostly operands that an instruction reads from memory itself.
        spills.loads += 0.5 * invariant_uses * homeless as f32 / invariants.len().max(1) as f32;
    }
    spills
}
