//! Machine code to instructions. Encodings that only later chips have, or that set reserved bits, are illegal.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Condition in `rm`, byte offset in `imm`.
    Branch,
    BranchAndLink,
    Jr,
    Jalr,
    /// At `rn + imm`.
    Load,
    Store,
    /// At `rn`, which then grows by `imm`.
    LoadPost,
    StorePost,
    /// At `rn + imm * rm`, where `imm` is 1 or -1.
    LoadIndexed,
    StoreIndexed,
    /// At `rn`, which then grows by `imm * rm`.
    LoadPostIndexed,
    StorePostIndexed,
    TestSet,
    MovImm,
    MovTop,
    Mov,
    /// Condition in `rm`.
    MovIf,
    /// The special register's offset in `imm`.
    MovToSpecial,
    MovFromSpecial,
    AddImm,
    SubImm,
    Add,
    Sub,
    And,
    Orr,
    Eor,
    Lsl,
    Lsr,
    Asr,
    LslImm,
    LsrImm,
    AsrImm,
    Bitr,
    Fadd,
    Fsub,
    Fmul,
    Fmadd,
    Fmsub,
    Float,
    Fix,
    Fabs,
    Nop,
    Wand,
    Gie,
    Gid,
    Idle,
    Bkpt,
    Mbkpt,
    Rti,
    Swi,
    Sync,
    Trap,
    Illegal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    pub rd: u8,
    pub rn: u8,
    pub rm: u8,
    /// 2 or 4.
    pub length: u8,
    /// The bytes that a load or a store moves.
    pub size: u8,
    pub imm: u32,
}

/// The condition that always holds.
pub const ALWAYS: u8 = 14;

impl Instruction {
    /// Decodes the instruction in the low end of `word`.
    pub fn decode(word: u32) -> Self {
        use Op::*;
        let wide = matches!(word & 15, 8 | 9 | 0xB | 0xC | 0xD | 0xF);
        let word = if wide { word } else { word & 0xFFFF };
        let bits = |high: u32, low: u32| (word >> low) & ((2 << (high - low)) - 1);
        let register = |high: u32, low: u32| (bits(high + 2, high) << 3 | bits(low + 2, low)) as u8;
        let base = Self {
            op: Illegal,
            rd: register(29, 13),
            rn: register(26, 10),
            rm: register(23, 7),
            length: if wide { 4 } else { 2 },
            size: 1 << bits(6, 5),
            imm: 0,
        };
        let plain = |op| Self { op, ..base };
        let with = |op, imm| Self { op, imm, ..base };
        let memory = |load, store, imm| with(if bits(4, 4) == 0 { load } else { store }, imm);
        let negate_if = |bit, value: u32| if bits(bit, bit) == 1 { value.wrapping_neg() } else { value };
        let magnitude = bits(23, 16) << 3 | bits(9, 7);
        let class = if word & 15 == 15 { bits(19, 16) | 16 } else { word & 15 };
        match class {
            0 | 8 => {
                let offset = if wide { word as i32 >> 8 } else { i32::from(word as i16) >> 8 };
                let op = if bits(7, 4) == 15 { BranchAndLink } else { Branch };
                Self { op, rm: bits(7, 4) as u8, imm: (offset * 2) as u32, ..base }
            }
            9 if bits(22, 21) == 1 && bits(19, 16) == 0 && bits(6, 4) == 4 => with(TestSet, negate_if(20, 1)),
            9 | 0xD if bits(22, 21) != 0 || bits(19, 16) != 0 => base,
            1 | 9 => memory(LoadIndexed, StoreIndexed, negate_if(20, 1)),
            5 | 0xD => memory(LoadPostIndexed, StorePostIndexed, negate_if(20, 1)),
            4 | 0xC if bits(25, 25) == 1 => memory(LoadPost, StorePost, negate_if(24, magnitude << bits(6, 5))),
            4 | 0xC => memory(Load, Store, negate_if(24, magnitude << bits(6, 5))),
            0xB if bits(4, 4) == 0 && bits(19, 16) != 2 || bits(4, 4) == 1 && bits(25, 24) != 0 => base,
            3 | 0xB if bits(4, 4) == 0 => {
                with(if bits(28, 28) == 1 { MovTop } else { MovImm }, bits(27, 20) << 8 | bits(12, 5))
            }
            3 | 0xB => {
                let spare = if wide { 21 } else { 29 };
                let imm = ((magnitude << spare) as i32 >> spare) as u32;
                with([AddImm, SubImm, Illegal, Illegal][bits(6, 5) as usize], imm)
            }
            0x1A | 0x17 if bits(22, 20) != 0 => base,
            0xA | 0x1A => plain([Eor, Add, Lsl, Sub, Lsr, And, Asr, Orr][bits(6, 4) as usize]),
            7 | 0x17 => plain([Fadd, Fsub, Fmul, Fmadd, Fmsub, Float, Fix, Fabs][bits(6, 4) as usize]),
            0x16 | 0x1E if bits(25, 20) != 0 => base,
            0xE | 0x1E if bits(4, 4) == 1 && bits(9, 5) != 0 => base,
            6 | 0x16 => with([LsrImm, LslImm][bits(4, 4) as usize], bits(9, 5)),
            0xE | 0x1E => with([AsrImm, Bitr][bits(4, 4) as usize], bits(9, 5)),
            0x12 if bits(25, 22) != 0 || bits(21, 20) != 0 && bits(9, 5) != 8 => base,
            2 | 0x12 => match bits(9, 4) as u8 {
                ALWAYS => plain(Mov),
                condition @ 0..ALWAYS => Self { op: MovIf, rm: condition, ..base },
                0x10 => with(MovToSpecial, 0x400 + 0x100 * bits(21, 20) + 4 * u32::from(base.rn)),
                0x11 => with(MovFromSpecial, 0x400 + 0x100 * bits(21, 20) + 4 * u32::from(base.rn)),
                0x14 | 0x15 if base.rd != 0 => base,
                0x14 => plain(Jr),
                0x15 => plain(Jalr),
                _ if wide => base,
                0x1E => with(Swi, bits(15, 10)),
                0x3E => with(Trap, bits(15, 10)),
                _ => plain(match word {
                    0x182 => Wand,
                    0x192 => Gie,
                    0x392 => Gid,
                    0x1A2 | 0x3A2 => Nop,
                    0x1B2 => Idle,
                    0x1C2 => Bkpt,
                    0x3C2 => Mbkpt,
                    0x1D2 => Rti,
                    0x1F2 => Sync,
                    _ => Illegal,
                }),
            },
            _ => base,
        }
    }

    pub fn is_load(&self) -> bool {
        matches!(self.op, Op::Load | Op::LoadPost | Op::LoadIndexed | Op::LoadPostIndexed)
    }

    pub fn is_store(&self) -> bool {
        matches!(self.op, Op::Store | Op::StorePost | Op::StoreIndexed | Op::StorePostIndexed)
    }

    pub fn uses_fpu(&self) -> bool {
        use Op::*;
        matches!(self.op, Fadd | Fsub | Fmul | Fmadd | Fmsub | Float | Fix | Fabs)
    }
}
