//! Saves decoding an instruction each time that it runs.

use epicl_chip::{Instruction, Op};

/// Decoded instructions by address. An entry counts only while memory holds the word that it was made from, so no
/// write has to invalidate anything, and cores that run the same code share it.
pub(crate) struct DecodeCache(Box<[(u32, Instruction); Self::ENTRIES]>);

impl DecodeCache {
    const ENTRIES: usize = 1 << 15;

    pub fn new() -> Self {
        let entries = vec![(0, Instruction::decode(0)); Self::ENTRIES];
        Self(entries.try_into().unwrap_or_else(|_| unreachable!("the length is the array's")))
    }

    #[inline(always)]
    pub fn get(&mut self, address: u32, word: u32) -> &Instruction {
        let entry = &mut self.0[(address as usize >> 1) % Self::ENTRIES];
        if entry.0 != word {
            Self::refill(entry, word);
        }
        &entry.1
    }

    #[cold]
    #[inline(never)]
    fn refill(entry: &mut (u32, Instruction), word: u32) {
        let mut instruction = Instruction::decode(word);
        // A doubleword needs an even register, though the assembler takes any.
        if (instruction.is_load() || instruction.is_store()) && instruction.size == 8 && instruction.rd % 2 == 1 {
            instruction.op = Op::Illegal;
        }
        *entry = (word, instruction);
    }
}
