//! The loads and stores that come of having more values than registers.

use epicl_ir::*;
use epicl_target::Machine;
use rustc_hash::FxHashSet;

/// What a back end keeps for the work-item loops and for its own use.
const RESERVED_SCALARS: u32 = 3;
const WORKING_VECTORS: u32 = 2;
/// A back end spills about so many values for each that has no register.
const SPREAD: f32 = 1.5;

/// Times their frequencies.
#[derive(Default)]
pub struct Spills {
    pub loads: f32,
    pub stores: f32,
}

pub fn is_in_vector_register(ty: Type) -> bool {
    (ty.is_vector() && !ty.is_bool()) || ty.is_float()
}

/// The number of a loop's own variables, if they leave too few registers for the work on them.
pub fn spilled_variables(function: &Function, machine: &Machine, header: Block) -> Option<u32> {
    let carried = function.blocks[header].params.iter().filter(|&&param| is_in_vector_register(function.ty(param)));
    Some(carried.count() as u32).filter(|count| count + WORKING_VECTORS > machine.vector_registers)
}

/// `blocks` are those of one loop, without its inner loops. `changes` says whether a value changes there; the others
/// are read from memory if no register is left.
pub fn spills(function: &Function, machine: &Machine, blocks: &[Block], changes: &dyn Fn(Value) -> bool) -> Spills {
    let mut spills = Spills::default();
    for is_vector in [true, false] {
        let registers =
            if is_vector { machine.vector_registers } else { machine.scalar_registers - RESERVED_SCALARS } as usize;
        let is_of_kind = |value: Value| {
            let ty = function.ty(value);
            is_in_vector_register(ty) == is_vector && !ty.is_bool() && (is_vector || function.as_const(value).is_none())
        };
        let (mut live, mut invariants) = (FxHashSet::default(), FxHashSet::default());
        let (mut most, mut invariant_uses) = (0, 0.0);
        for &block in blocks.iter().rev() {
            let BlockData { params, insts, terminator, frequency, .. } = &function.blocks[block];
            live.extend(terminator.uses().filter(|&value| is_of_kind(value) && changes(value)));
            for Instruction { op, args, results, .. } in insts.iter().rev().map(|&inst| &function.insts[inst]) {
                if results.first().is_some_and(|&result| !changes(result)) {
                    continue;
                }
                // Each value is in memory for the share of the live ones that find no register.
                let excess = SPREAD * live.len().saturating_sub(registers) as f32;
                let spilled = frequency * (excess / live.len().max(1) as f32).min(1.0);
                most = most.max(live.len());
                let is_loaded = op.reads().is_some();
                spills.stores +=
                    spilled * results.iter().filter(|result| live.remove(result) && !is_loaded).count() as f32;
                for &arg in args.iter().filter(|&&arg| is_of_kind(arg)) {
                    if changes(arg) {
                        live.insert(arg);
                        spills.loads += spilled;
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
