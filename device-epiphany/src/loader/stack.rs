//! How much stack machine code can use. A guess would have to be generous, and SRAM has no room for that.

use super::object::Section;
use epicl_chip::{Instruction, Op, STACK_POINTER};

/// Compilers have used both.
const FRAME_POINTERS: [u8; 2] = [11, 15];

/// The deepest chain of frames that starts in a section. OpenCL C has no recursion, so a section that calls itself
/// holds several functions, whose frames are all counted.
pub fn deepest(sections: &[Section], start: usize) -> Option<u32> {
    visit(sections, start, &mut vec![None; sections.len()])
}

fn visit(sections: &[Section], index: usize, depths: &mut [Option<u32>]) -> Option<u32> {
    if depths[index].is_none() {
        depths[index] = Some(0);
        let section = &sections[index];
        let own = if section.is_code { frames(section)? } else { 0 };
        let mut callees = section.relocations.iter().filter_map(|relocation| relocation.target.section);
        let below = callees.try_fold(0, |most, callee| Some(visit(sections, callee, depths)?.max(most)))?;
        depths[index] = Some(own.checked_add(below)?);
    }
    depths[index]
}

/// The sum of all that the code takes from the stack pointer, or `None` if some amount is not a constant.
fn frames(code: &Section) -> Option<u32> {
    let mut constants = [None::<u32>; 64];
    let mut total = 0u32;
    for (_, instruction @ Instruction { op, rd, rn, rm, imm, .. }) in code.instructions() {
        let step = constants[usize::from(rm)];
        let change = match op {
            Op::LoadPost | Op::StorePost if rn == STACK_POINTER => imm,
            Op::LoadPostIndexed | Op::StorePostIndexed if rn == STACK_POINTER => step?.wrapping_mul(imm),
            Op::AddImm if rd == STACK_POINTER => imm,
            Op::SubImm if rd == STACK_POINTER => imm.wrapping_neg(),
            Op::Add if rd == STACK_POINTER => step?,
            Op::Sub if rd == STACK_POINTER => step?.wrapping_neg(),
            Op::Mov if rd == STACK_POINTER && FRAME_POINTERS.contains(&rn) => 0,
            Op::Mov | Op::And if rd == STACK_POINTER => return None,
            _ => 0,
        };
        total = total.checked_add((change as i32).min(0).unsigned_abs())?;
        let source = constants[usize::from(rn)];
        let known = &mut constants[usize::from(rd)];
        *known = match op {
            Op::MovImm => Some(imm),
            Op::MovTop => known.map(|low| low & 0xFFFF | imm << 16),
            Op::AddImm => source.map(|source| source.wrapping_add(imm)),
            Op::Branch | Op::BranchAndLink | Op::Jr | Op::Jalr | Op::Nop | Op::Gid | Op::Gie | Op::MovToSpecial => {
                *known
            }
            _ if instruction.is_store() => *known,
            _ => None,
        };
    }
    Some(total)
}
