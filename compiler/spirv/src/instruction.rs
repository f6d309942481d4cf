//! One instruction's words.

use crate::{Fault, Result};
use spirv::Op;

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'b> {
    pub opcode: u32,
    pub operands: &'b [u32],
}

impl<'b> Instruction<'b> {
    /// `OpNop` stands for an opcode that has no name.
    pub fn op(self) -> Op {
        Op::from_u32(self.opcode).unwrap_or(Op::Nop)
    }

    pub fn name(self) -> String {
        Op::from_u32(self.opcode).map_or_else(|| format!("opcode {}", self.opcode), |op| format!("Op{op:?}"))
    }

    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| Fault(format!("{} has too few operands", self.name())))
    }

    /// The same instruction without its first operands.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.operands.get(count..).unwrap_or_default(), ..self }
    }

    /// The string that the operands begin with, and what follows it.
    pub fn string(self) -> Result<(String, Self)> {
        let bytes: Vec<_> = self.operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&b| b != 0).collect();
        if bytes.len() == 4 * self.operands.len() {
            bail!("a string of {} has no end", self.name());
        }
        Ok((String::from_utf8_lossy(&bytes).into_owned(), self.skip(bytes.len() / 4 + 1)))
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self.op(),
            Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable | Kill | TerminateInvocation
        )
    }
}

/// A number of one or two words, the low one first.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &word| high << 32 | u64::from(word))
}

/// The first instruction and its length in words.
pub fn split_instruction(words: &[u32]) -> Option<(Instruction<'_>, usize)> {
    let (opcode, length) = words.first().map(|word| (word & 0xFFFF, (word >> 16) as usize))?;
    Some((Instruction { opcode, operands: words.get(1..length)? }, length))
}

pub fn name_or_number(enumerant: Option<impl std::fmt::Debug>, number: u32) -> String {
    enumerant.map_or_else(|| number.to_string(), |known| format!("{known:?}"))
}
