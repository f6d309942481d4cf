//! The few instructions that the host writes itself, each in its form of 32 bits.

use crate::ALWAYS;

/// `trap 3`, and a `nop`.
pub const HALT: u32 = 0x01A2_0FE2;
/// The condition of a branch that is a call.
pub const AND_LINK: u8 = 15;

fn registers(rd: u8, rn: u8) -> u32 {
    let (rd, rn) = (u32::from(rd), u32::from(rn));
    (rd >> 3) << 29 | (rd & 7) << 13 | (rn >> 3) << 26 | (rn & 7) << 10
}

/// A MOV or a MOVT with the low 16 bits of `half`.
pub fn with_immediate(instruction: u32, half: u32) -> u32 {
    instruction & !0x0FF0_1FE0 | (half & 0xFF00) << 12 | (half & 0xFF) << 5
}

pub fn set(rd: u8, word: u32) -> [u32; 2] {
    [(0x0002_000B, word), (0x1002_000B, word >> 16)].map(|(op, half)| with_immediate(op | registers(rd, 0), half))
}

pub fn copy(rd: u8, rn: u8) -> u32 {
    0x0002_000F | u32::from(ALWAYS) << 4 | registers(rd, rn)
}

pub fn jump(rn: u8) -> u32 {
    0x0002_014F | registers(0, rn)
}

/// `bytes` counts from the branch itself.
pub fn branch(condition: u8, bytes: u32) -> u32 {
    8 | u32::from(condition) << 4 | bytes >> 1 << 8
}

pub fn load_word(rd: u8, rn: u8) -> u32 {
    0x4C | registers(rd, rn)
}

pub fn store_word(rd: u8, rn: u8) -> u32 {
    0x5C | registers(rd, rn)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Instruction, Op};

    #[test]
    fn each_decodes_to_what_was_meant() {
        let [low, high] = set(29, 0x8E12_3456);
        let cases = [
            (low, Op::MovImm, Some(29), None, 0x3456),
            (high, Op::MovTop, Some(29), None, 0x8E12),
            (copy(31, 14), Op::Mov, Some(31), Some(14), 0),
            (jump(28), Op::Jr, None, Some(28), 0),
            (branch(AND_LINK, -600i32 as u32), Op::BranchAndLink, None, None, -600i32 as u32),
            (load_word(9, 40), Op::Load, Some(9), Some(40), 0),
            (store_word(9, 40), Op::Store, Some(9), Some(40), 0),
            (HALT, Op::Trap, None, None, 3),
        ];
        for (word, op, rd, rn, imm) in cases {
            let found = Instruction::decode(word);
            assert_eq!((found.op, rd.and(Some(found.rd)), rn.and(Some(found.rn)), found.imm), (op, rd, rn, imm));
        }
    }
}
