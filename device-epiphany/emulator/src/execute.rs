//! The fast loop: the instructions that touch nothing but the core itself, with their place in the pipeline.

use crate::core::Core;
use crate::decoded::DecodeCache;
use crate::fpu;
use epicl_chip::prices::{FPU_LATENCY, LOAD_LATENCY, NARROW_LOAD_STALL, TAKEN_BRANCH};
use epicl_chip::registers::{self as reg, BANK_BYTES, SRAM_BYTES, config, status};
use epicl_chip::{ALWAYS, DRAM_BASE, Instruction, Op};

const LINK_REGISTER: usize = epicl_chip::LINK_REGISTER as usize;
pub(crate) const STACK_POINTER: usize = epicl_chip::STACK_POINTER as usize;

/// Why the loop ended. The core's PC is that of the instruction in question, whose operands are ready.
pub(crate) enum Exit {
    TimeUp,
    /// The PC left the memory that the loop was fetching from.
    Fetch,
    /// The next instruction is in a line of DRAM that has yet to cross the link.
    Line,
    /// A load or a store that is not plainly local. Its base register is already updated.
    Access {
        instruction: Instruction,
        address: u32,
        value: u64,
    },
    Control(Instruction),
}

/// For each value of the six flags, a bit for each condition that holds.
const CONDITIONS: [u16; 64] = {
    let mut table = [0; 64];
    let mut flags = 0;
    while flags < 64 {
        let (z, n, c, v) = (flags & 1 != 0, flags & 2 != 0, flags & 4 != 0, flags & 8 != 0);
        let (bz, bn) = (flags & 16 != 0, flags & 32 != 0);
        let holds = [
            z,
            !z,
            c && !z,
            c,
            !c || z,
            !c,
            !z && v == n,
            v == n,
            v != n,
            z || v != n,
            bz,
            !bz,
            bn && !bz,
            bn || bz,
            true,
        ];
        let mut condition = 0;
        while condition < holds.len() {
            table[flags] |= (holds[condition] as u16) << condition;
            condition += 1;
        }
        flags += 1;
    }
    table
};

#[inline(always)]
fn bytes_at<const N: usize>(memory: &[u8], offset: u32) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(&memory[offset as usize..offset as usize + N]);
    bytes
}

impl Core {
    /// Runs at least one instruction, and stops once the clock reaches `limit`. Code comes from `dram` if `EXTERNAL`.
    #[inline(never)]
    pub fn execute<const EXTERNAL: bool>(&mut self, cache: &mut DecodeCache, dram: &[u8], limit: u64) -> Exit {
        let mut pc = self.pc;
        let (mut integer, mut float) = (self.pipeline.integer, self.pipeline.fpu);
        let store_floor = if self[reg::MEMPROTECT] == 0 { self.guard.code_end } else { SRAM_BYTES };
        let stack_limit = self.guard.stack_floor.saturating_sub(1);
        let exit = loop {
            let word = if EXTERNAL {
                let offset = pc.wrapping_sub(DRAM_BASE);
                if offset as usize > dram.len() - 4 || pc & 1 != 0 {
                    break Exit::Fetch;
                }
                if self.fetched_line != pc / 8 {
                    break Exit::Line;
                }
                u32::from_le_bytes(bytes_at(dram, offset))
            } else {
                if pc & !(SRAM_BYTES - 2) != 0 {
                    break Exit::Fetch;
                }
                u32::from_le_bytes(bytes_at(&self.sram, pc & (SRAM_BYTES - 2)))
            };
            let i = cache.get(pc, word);
            let (d, n, m) = (usize::from(i.rd & 63), usize::from(i.rn & 63), usize::from(i.rm & 63));
            let mut next = pc.wrapping_add(i.length.into());

            // An integer instruction and an FPU instruction may share a cycle, and none passes an earlier one.
            macro_rules! issue {
                ($($source:expr),*) => {{
                    let time = integer$(.max(self.pipeline.ready[$source][0]))*;
                    (integer, float) = (time + 1, float.max(time));
                    time
                }};
            }
            macro_rules! issue_alone {
                ($($earliest:expr),*) => {{
                    integer = integer.max(float)$(.max($earliest))* + 1;
                    float = integer;
                }};
            }
            macro_rules! set {
                ($value:expr $(, $source:expr)*) => {{
                    let value = $value;
                    let time = issue!($($source),*);
                    self.r[d] = value;
                    self.pipeline.ready[d] = [time + 1, time + 2];
                    value
                }};
            }
            macro_rules! logic {
                ($value:expr $(, $source:expr)*) => {{
                    let value = set!($value $(, $source)*);
                    self.integer_flags = u32::from(value == 0) | value >> 31 << 1;
                }};
            }
            // Subtraction adds the complement and 1, so a carry means no borrow.
            macro_rules! add {
                ($b:expr, $carry:expr $(, $source:expr)*) => {{
                    let (a, b) = (self.r[n], $b);
                    let sum = u64::from(a) + u64::from(b) + $carry;
                    let value = set!(sum as u32 $(, $source)*);
                    let overflow = ((a ^ value) & (b ^ value)) >> 31;
                    self.integer_flags = u32::from(value == 0) | value >> 31 << 1 | ((sum >> 32) as u32) << 2 | overflow << 3;
                    if overflow != 0 {
                        self.status |= status::INTEGER_OVERFLOW;
                    }
                }};
            }
            macro_rules! fpu {
                ($value:expr $(, $source:expr)*) => {{
                    let value: u32 = $value;
                    let time = float$(.max(self.pipeline.ready[$source][1]))*;
                    (float, integer) = (time + 1, integer.max(time));
                    self.r[d] = value;
                    self.pipeline.ready[d] = [time + FPU_LATENCY; 2];
                    self.pipeline.float_flags = time + FPU_LATENCY;
                    self.float_flags = u32::from(value << 1 == 0) | value >> 31 << 1;
                }};
            }
            macro_rules! arithmetic {
                ($integer:expr, [$a:expr, $b:expr, $c:expr] $(, $source:expr)*) => {{
                    let mode = self[reg::CONFIG];
                    let value = if mode & config::INTEGER_MODE != 0 {
                        $integer
                    } else {
                        fpu::multiply_add($a, $b, $c, mode & config::TRUNCATE != 0, &mut self.status)
                    };
                    fpu!(value $(, $source)*)
                }};
            }
            // A bank serves one access in a cycle, and the fetch of the next line waits for the data.
            macro_rules! share_bank {
                ($address:expr) => {
                    integer += u64::from(($address ^ pc) < BANK_BYTES && (next ^ pc) >= 8);
                };
            }
            macro_rules! load {
                ($address:expr, $base:expr $(, $source:expr)*) => {{
                    let address: u32 = $address;
                    let time = issue!($($source),*);
                    self.r[n] = $base;
                    if address & (!(SRAM_BYTES - 1) | u32::from(i.size - 1)) != 0 {
                        break Exit::Access { instruction: *i, address, value: 0 };
                    }
                    let bytes = u64::from_le_bytes(bytes_at(&self.sram, address & (SRAM_BYTES - 1)));
                    let ready = [time + LOAD_LATENCY, time + LOAD_LATENCY + 1];
                    self.r[d] = bytes as u32;
                    self.pipeline.ready[d] = ready;
                    if i.size == 8 {
                        self.r[d | 1] = (bytes >> 32) as u32;
                        self.pipeline.ready[d | 1] = ready;
                    } else if i.size < 4 {
                        self.r[d] &= (1 << (8 * i.size)) - 1;
                        integer += NARROW_LOAD_STALL;
                    }
                    share_bank!(address);
                }};
            }
            macro_rules! store {
                ($address:expr, $base:expr $(, $source:expr)*) => {{
                    let (address, value) = ($address, u64::from(self.r[d]) | u64::from(self.r[d | 1]) << 32);
                    // The data is needed a cycle after the address.
                    integer = integer.max(self.pipeline.ready[d][0].saturating_sub(1));
                    issue!($($source),*);
                    self.r[n] = $base;
                    let local = address & (!(SRAM_BYTES - 1) | u32::from(i.size - 1)) == 0;
                    if !local || address < store_floor || self.r[STACK_POINTER].wrapping_sub(1) < stack_limit {
                        break Exit::Access { instruction: *i, address, value };
                    }
                    let place = &mut self.sram[(address & (SRAM_BYTES - 1)) as usize..];
                    match i.size {
                        4 => place[..4].copy_from_slice(&(value as u32).to_le_bytes()),
                        8 => place[..8].copy_from_slice(&value.to_le_bytes()),
                        2 => place[..2].copy_from_slice(&(value as u16).to_le_bytes()),
                        _ => place[0] = value as u8,
                    }
                    share_bank!(address);
                }};
            }
            macro_rules! jump {
                ($target:expr) => {{
                    next = $target;
                    let straddles = !EXTERNAL && next & 7 == 6 && {
                        let low = self.sram[(next & (SRAM_BYTES - 1)) as usize];
                        low & 8 != 0 && low & 3 != 2
                    };
                    float += TAKEN_BRANCH + u64::from(straddles);
                    integer = float;
                }};
            }
            macro_rules! holds {
                () => {{
                    if (10..ALWAYS).contains(&i.rm) {
                        integer = integer.max(self.pipeline.float_flags);
                    }
                    CONDITIONS[(self.integer_flags | self.float_flags << 4) as usize & 63] >> (i.rm & 15) & 1 != 0
                }};
            }
            macro_rules! index {
                () => {
                    self.r[n].wrapping_add(self.r[m].wrapping_mul(i.imm))
                };
            }

            match i.op {
                Op::Branch => {
                    let taken = holds!();
                    issue_alone!();
                    if taken {
                        jump!(pc.wrapping_add(i.imm));
                    }
                }
                Op::BranchAndLink => {
                    issue_alone!();
                    self.r[LINK_REGISTER] = next;
                    jump!(pc.wrapping_add(i.imm));
                }
                Op::Jr => {
                    issue_alone!(self.pipeline.ready[n][0]);
                    jump!(self.r[n]);
                }
                Op::Jalr => {
                    issue_alone!(self.pipeline.ready[n][0]);
                    let target = self.r[n];
                    self.r[LINK_REGISTER] = next;
                    jump!(target);
                }
                Op::Load => load!(self.r[n].wrapping_add(i.imm), self.r[n], n),
                Op::Store => store!(self.r[n].wrapping_add(i.imm), self.r[n], n),
                Op::LoadPost => load!(self.r[n], self.r[n].wrapping_add(i.imm), n),
                Op::StorePost => store!(self.r[n], self.r[n].wrapping_add(i.imm), n),
                Op::LoadIndexed => load!(index!(), self.r[n], n, m),
                Op::StoreIndexed => store!(index!(), self.r[n], n, m),
                Op::LoadPostIndexed => load!(self.r[n], index!(), n, m),
                Op::StorePostIndexed => store!(self.r[n], index!(), n, m),
                Op::MovImm => _ = set!(i.imm),
                Op::MovTop => _ = set!(self.r[d] & 0xFFFF | i.imm << 16),
                Op::Mov => _ = set!(self.r[n], n),
                Op::MovIf => _ = set!(self.r[if holds!() { n } else { d }], n),
                Op::AddImm => add!(i.imm, 0, n),
                Op::SubImm => add!(!i.imm, 1, n),
                Op::Add => add!(self.r[m], 0, n, m),
                Op::Sub => add!(!self.r[m], 1, n, m),
                Op::And => logic!(self.r[n] & self.r[m], n, m),
                Op::Orr => logic!(self.r[n] | self.r[m], n, m),
                Op::Eor => logic!(self.r[n] ^ self.r[m], n, m),
                Op::Lsl => logic!(self.r[n].wrapping_shl(self.r[m]), n, m),
                Op::Lsr => logic!(self.r[n].wrapping_shr(self.r[m]), n, m),
                Op::Asr => logic!((self.r[n] as i32).wrapping_shr(self.r[m]) as u32, n, m),
                Op::LslImm => logic!(self.r[n].wrapping_shl(i.imm), n),
                Op::LsrImm => logic!(self.r[n].wrapping_shr(i.imm), n),
                Op::AsrImm => logic!((self.r[n] as i32).wrapping_shr(i.imm) as u32, n),
                Op::Bitr => logic!(self.r[n].reverse_bits(), n),
                Op::Fadd => arithmetic!(self.r[n].wrapping_add(self.r[m]), [self.r[n], fpu::ONE, self.r[m]], n, m),
                Op::Fsub => {
                    arithmetic!(self.r[n].wrapping_sub(self.r[m]), [self.r[n], fpu::ONE, fpu::negate(self.r[m])], n, m)
                }
                Op::Fmul => {
                    arithmetic!(self.r[n].wrapping_mul(self.r[m]), [self.r[n], self.r[m], fpu::MINUS_ZERO], n, m)
                }
                Op::Fmadd => {
                    let (a, b, c) = (self.r[n], self.r[m], self.r[d]);
                    arithmetic!(c.wrapping_add(a.wrapping_mul(b)), [a, b, c], n, m, d)
                }
                Op::Fmsub => {
                    let (a, b, c) = (self.r[n], self.r[m], self.r[d]);
                    arithmetic!(c.wrapping_sub(a.wrapping_mul(b)), [fpu::negate(a), b, c], n, m, d)
                }
                Op::Float => fpu!(fpu::from_integer(self.r[n], self[reg::CONFIG] & config::TRUNCATE != 0), n),
                Op::Fix => {
                    fpu!(fpu::to_integer(self.r[n], self[reg::CONFIG] & config::TRUNCATE != 0, &mut self.status), n);
                    // The top bit of an integer is more than a sign.
                    self.float_flags &= !(self.r[d] >> 31);
                }
                Op::Fabs => fpu!(fpu::absolute(self.r[n]), n),
                Op::Nop => _ = issue!(),
                // Compiled code switches the FPU's mode all the time, with these four.
                Op::Gid => {
                    issue_alone!();
                    self.status |= status::INTERRUPTS_OFF;
                }
                Op::Gie if self[reg::ILAT] == 0 => {
                    issue_alone!();
                    self.status &= !status::INTERRUPTS_OFF;
                }
                Op::MovFromSpecial if i.imm == reg::CONFIG => {
                    issue_alone!();
                    self.r[d] = self[reg::CONFIG];
                    self.pipeline.ready[d] = [integer, integer + 1];
                }
                Op::MovToSpecial if i.imm == reg::CONFIG && (self.r[d] ^ self[reg::CONFIG]) & 0xFFFE == 0 => {
                    issue_alone!(self.pipeline.ready[d][0]);
                    self[reg::CONFIG] = self.r[d];
                }
                Op::TestSet
                | Op::MovToSpecial
                | Op::MovFromSpecial
                | Op::Wand
                | Op::Gie
                | Op::Idle
                | Op::Bkpt
                | Op::Mbkpt
                | Op::Rti
                | Op::Swi
                | Op::Sync
                | Op::Trap => {
                    issue_alone!();
                    break Exit::Control(*i);
                }
                Op::Illegal => break Exit::Control(Instruction { imm: word, ..*i }),
            }
            pc = next;
            if integer >= limit {
                break Exit::TimeUp;
            }
        };
        (self.pc, self.pipeline.integer, self.pipeline.fpu) = (pc, integer, float);
        exit
    }
}
