//! One core's quantum: the fast loop, and all that it leaves to the chip around it.

use crate::core::{Event, Halt};
use crate::execute::{Exit, STACK_POINTER};
use crate::mesh::Place;
use crate::{Cause, Emulator, SHORTEST_QUANTUM};
use epicl_chip::registers::{self as reg, SRAM_BYTES, interrupt, status};
use epicl_chip::{DRAM_BASE, Exception, Instruction, Op, prices};

/// Whether the core goes on, or lets those that lag behind it catch up first.
#[derive(PartialEq)]
enum Turn {
    Keep,
    Yield,
}

const SLOWEST_REFUSAL: u64 = 8192;
const FPU_EXCEPTIONS: u32 = status::INVALID | status::OVERFLOW | status::UNDERFLOW;

impl Emulator {
    pub(crate) fn run_quantum(&mut self, index: usize, start: u64, end: u64) -> Result<(), Cause> {
        self.cores[index].stall_until(start);
        self.turn_is_fresh = true;
        if let Some((instruction, address, value)) = self.cores[index].postponed.take() {
            self.access(index, &instruction, address, value)?;
            self.cores[index].pc += u32::from(instruction.length);
            return Ok(());
        }
        loop {
            let core = &mut self.cores[index];
            if core.next_event() <= core.clock() {
                core.update_timers();
                self.finish_dma(index)?;
            }
            let core = &mut self.cores[index];
            core.take_interrupt();
            if !core.is_running() || core.clock() >= end && !self.turn_is_fresh {
                return Ok(());
            }
            let limit = end.min(core.next_event());
            let turn = if core.needs_stepping() { self.step(index)? } else { self.run_until(index, limit)? };
            self.turn_is_fresh = false;
            if turn == Turn::Yield {
                return Ok(());
            }
        }
    }

    #[inline]
    fn run_until(&mut self, index: usize, limit: u64) -> Result<Turn, Cause> {
        let core = &mut self.cores[index];
        if core.pc >> 20 == core.id {
            core.pc &= 0xF_FFFF;
        }
        let pc = core.pc;
        let exit = match pc {
            _ if pc & 1 != 0 => return Err(Cause::WildJump(pc)),
            ..SRAM_BYTES => core.execute::<false>(&mut self.decoded, &[], limit),
            _ if pc.wrapping_sub(DRAM_BASE) as usize <= self.dram.len() - 4 => {
                core.execute::<true>(&mut self.decoded, &self.dram, limit)
            }
            _ => return Err(Cause::WildJump(pc)),
        };
        match exit {
            Exit::TimeUp | Exit::Fetch => Ok(Turn::Keep),
            Exit::Line => {
                let now = core.clock();
                let arrival = self.load_from_dram(now);
                self.wait_until(index, arrival);
                self.cores[index].fetched_line = self.cores[index].pc / 8;
                // The instruction itself is still to come, and a single step has to make it.
                if limit == 0 { self.run_until(index, 0) } else { Ok(Turn::Keep) }
            }
            Exit::Access { instruction, address, value } => {
                let is_for_core = instruction.is_store() && self.index_of(address >> 20).is_some();
                let core = &mut self.cores[index];
                let is_ahead = core.clock() > self.past + SHORTEST_QUANTUM;
                if is_for_core && self.weak.is_none() && !core.needs_stepping() {
                    core.wrote_to_core = Some(core.clock());
                    if is_ahead {
                        core.postponed = Some((instruction, address, value));
                        return Ok(Turn::Yield);
                    }
                }
                self.access(index, &instruction, address, value)?;
                self.cores[index].pc += u32::from(instruction.length);
                Ok(if is_for_core && self.weak.is_none() { Turn::Yield } else { Turn::Keep })
            }
            Exit::Control(instruction) => {
                self.turn_is_fresh &= self.cores[index].pc == pc;
                self.control(index, &instruction)
            }
        }
    }

    /// One instruction, with hardware loops, FPU exceptions and the events that timers count.
    fn step(&mut self, index: usize) -> Result<Turn, Cause> {
        let core = &mut self.cores[index];
        let (pc, before, sticky) = (core.pc, core.pipeline.clone(), core.status & FPU_EXCEPTIONS);
        core.status &= !FPU_EXCEPTIONS;
        let halfword = |offset| self.place(index, pc.wrapping_add(offset), 2).map(|place| self.peek(place, 2) as u32);
        let instruction = Instruction::decode(halfword(0).unwrap_or(0) | halfword(2).unwrap_or(0) << 16);
        let stalls_before = self.external_load_stalls;
        let turn = self.run_until(index, 0)?;
        let external = self.external_load_stalls - stalls_before;
        let fpu_cause = self.model.cause(Exception::Fpu);
        let core = &mut self.cores[index];
        if instruction.uses_fpu() && (core.status & FPU_EXCEPTIONS) >> 12 & core[reg::CONFIG] != 0 {
            core.raise_exception(fpu_cause);
        }
        if instruction.op != Op::MovToSpecial || instruction.imm != reg::STATUS {
            core.status |= sticky;
        }
        let (event, own, other, issued) = if instruction.uses_fpu() {
            (Event::FpuInstruction, before.fpu, before.integer, core.pipeline.fpu)
        } else {
            (Event::IntegerInstruction, before.integer, before.fpu, core.pipeline.integer)
        };
        core.count(event, 1);
        core.count(Event::DualIssue, (issued == other && own < other).into());
        core.count(Event::ExternalLoadStall, external);
        let stalled = issued.saturating_sub(own + 1 + external);
        let fetch = if pc >= SRAM_BYTES && stalled >= prices::DRAM_LOAD { prices::DRAM_LOAD } else { 0 };
        core.count(Event::ExternalFetchStall, fetch);
        if core.pc == pc + u32::from(instruction.length) {
            core.count(
                if instruction.is_load() && instruction.size < 4 { Event::LoadStall } else { Event::RegisterStall },
                stalled - fetch,
            );
            if core[reg::LC] != 0 && pc == core[reg::LE] {
                core[reg::LC] -= 1;
                if core[reg::LC] != 0 {
                    core.pc = core[reg::LS];
                }
            }
        }
        Ok(turn)
    }

    #[inline]
    fn access(&mut self, index: usize, instruction: &Instruction, address: u32, value: u64) -> Result<(), Cause> {
        let size = u32::from(instruction.size);
        let place = self.place(index, address, size)?;
        let core = &mut self.cores[index];
        if !instruction.is_store() {
            let issued = core.clock();
            let value = self.load(index, address, place, size);
            let core = &mut self.cores[index];
            self.external_load_stalls += core.clock() - issued;
            let rd = usize::from(instruction.rd);
            core.r[rd] = value as u32;
            if size == 8 {
                core.r[rd + 1] = (value >> 32) as u32;
            }
            return Ok(());
        }
        if (1..core.guard.stack_floor).contains(&core.r[STACK_POINTER]) {
            return Err(Cause::StackOverflow(core.r[STACK_POINTER]));
        }
        if matches!(place, Place::Sram(owner, offset) if offset < self.cores[owner].guard.code_end) {
            return Err(Cause::CodeOverwritten(address));
        }
        self.store(index, address, place, size, value)
    }

    fn control(&mut self, index: usize, instruction: &Instruction) -> Result<Turn, Cause> {
        let core = &mut self.cores[index];
        let rd = usize::from(instruction.rd);
        let here = core.pc;
        if instruction.op == Op::TestSet {
            return self.test_and_set(index, instruction);
        }
        if instruction.op == Op::Illegal {
            return Err(Cause::IllegalInstruction(instruction.imm));
        }
        core.pc += u32::from(instruction.length);
        match instruction.op {
            Op::MovFromSpecial if instruction.imm == reg::PC => core.r[rd] = here,
            Op::MovFromSpecial => self.cores[index].r[rd] = self.read_register(index, instruction.imm),
            Op::MovToSpecial => {
                let value = core.r[rd];
                self.write_register(index, instruction.imm, value)?;
            }
            Op::Gie => {
                core.status &= !status::INTERRUPTS_OFF;
                // No interrupt comes between GIE and an IDLE that shares its aligned word.
                let idle =
                    self.place(index, here + 2, 2).map(|place| Instruction::decode(self.peek(place, 2) as u32).op);
                if here.is_multiple_of(8) && idle == Ok(Op::Idle) {
                    return self.control(index, &Instruction { op: Op::Idle, ..*instruction });
                }
            }
            Op::Idle => {
                core.update_timers();
                core.status &= !status::ACTIVE;
            }
            Op::Rti => {
                core[reg::IPEND] &= core[reg::IPEND].wrapping_sub(1);
                core.status &= !status::INTERRUPTS_OFF;
                core.pc = core[reg::IRET];
                core.stall_until(core.clock() + prices::TAKEN_BRANCH);
            }
            Op::Swi => core.raise_exception(self.model.cause(Exception::Software)),
            Op::Trap => core.halt = Some(Halt::Trap(instruction.imm)),
            Op::Bkpt => core.halt = Some(Halt::Breakpoint),
            Op::Mbkpt => self.cores.iter_mut().for_each(|core| core.halt = Some(Halt::Breakpoint)),
            Op::Sync => self.interrupt_all(index, interrupt::SYNC),
            Op::Wand => {
                core.status |= status::WAND;
                if self.cores.iter().all(|core| core.status & status::WAND != 0) {
                    self.interrupt_all(index, interrupt::WAND);
                }
            }
            _ => unreachable!("the fast loop executes {:?}", instruction.op),
        }
        Ok(Turn::Keep)
    }

    fn interrupt_all(&mut self, sender: usize, bit: u32) {
        let now = self.cores[sender].clock();
        for core in &mut self.cores {
            core.stall_until(now);
            core[reg::ILAT] |= bit;
        }
    }

    fn test_and_set(&mut self, index: usize, instruction: &Instruction) -> Result<Turn, Cause> {
        // Cores get a lock in the order of their clocks, or one would take all the work in its quantum.
        if !self.turn_is_fresh {
            return Ok(Turn::Yield);
        }
        let r = |number: u8| self.cores[index].r[usize::from(number)];
        let address = r(instruction.rn).wrapping_add(r(instruction.rm).wrapping_mul(instruction.imm));
        let value = r(instruction.rd);
        let place = self.place(index, address, 4)?;
        if address >> 20 == 0 || !matches!(place, Place::Sram(..)) {
            return Err(Cause::TestSetTarget(address));
        }
        let old = self.load(index, address, place, 4) as u32;
        if old == 0 {
            self.poke(place, 4, value.into())?;
        }
        let core = &mut self.cores[index];
        if old != 0 {
            // A reply may take any time, and a slow refusal spares the host most of the spinning. Without a seed it
            // still varies a little, or cores could fall into a rhythm in which one never wins.
            let jitter = core.clock().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58;
            let delay = self.weak.as_mut().map_or(jitter, |weak| weak.random.u64(..SLOWEST_REFUSAL));
            core.stall_until(core.clock() + delay);
        }
        core.r[usize::from(instruction.rd)] = old;
        core.pc += u32::from(instruction.length);
        Ok(Turn::Keep)
    }
}
