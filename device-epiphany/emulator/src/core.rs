//! One core's state: its registers, interrupts and timers.

use crate::dma::Channel;
use epicl_chip::Instruction;
use epicl_chip::registers::{self as reg, SRAM_BYTES, config, interrupt, status};

/// Bounds that the program promises to keep, and that silicon would let it break.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Guard {
    /// The core stores nothing in its SRAM below this address.
    pub code_end: u32,
    /// The stack pointer is 0 or at least this.
    pub stack_floor: u32,
}

/// Why a core is halted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Trap(u32),
    Breakpoint,
    Debugger,
}

/// The earliest cycles at which things can happen.
#[derive(Clone)]
pub(crate) struct Pipeline {
    /// The next instruction for the integer unit, loads and stores included. This is the core's clock.
    pub integer: u64,
    pub fpu: u64,
    /// A register's use by the integer unit, and by the FPU.
    pub ready: [[u64; 2]; 64],
    pub float_flags: u64,
}

/// What a timer can count besides cycles, by its code in CONFIG.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Event {
    Clock = 1,
    Idle = 2,
    IntegerInstruction = 4,
    FpuInstruction = 5,
    DualIssue = 6,
    LoadStall = 7,
    RegisterStall = 8,
    ExternalFetchStall = 12,
    ExternalLoadStall = 13,
}

/// Room to fetch a word at the last halfword.
const SRAM_WITH_SLACK: usize = SRAM_BYTES as usize + 8;

pub(crate) struct Core {
    pub id: u32,
    pub r: [u32; 64],
    pub pc: u32,
    /// AZ, AN, AC and AV, from bit 0.
    pub integer_flags: u32,
    /// BZ and BN, from bit 0.
    pub float_flags: u32,
    /// The rest of STATUS.
    pub status: u32,
    pub halt: Option<Halt>,
    pub guard: Guard,
    pub pipeline: Pipeline,
    pub dma: [Channel; 2],
    /// The 8-byte line that was last fetched from outside.
    pub fetched_line: u32,
    /// When it last stored into another core's SRAM, and such a store that is still to be made.
    pub wrote_to_core: Option<u64>,
    pub postponed: Option<(Instruction, u32, u64)>,
    /// The cycle up to which the timers have counted.
    timed_until: u64,
    special: [u32; (reg::END - reg::LINKCFG) as usize / 4],
    pub sram: [u8; SRAM_WITH_SLACK],
}

impl std::ops::Index<u32> for Core {
    type Output = u32;
    /// The stored value of a special register.
    #[inline]
    fn index(&self, offset: u32) -> &u32 {
        &self.special[(offset - reg::LINKCFG) as usize / 4]
    }
}

impl std::ops::IndexMut<u32> for Core {
    #[inline]
    fn index_mut(&mut self, offset: u32) -> &mut u32 {
        &mut self.special[(offset - reg::LINKCFG) as usize / 4]
    }
}

impl Core {
    pub fn new(id: u32, clock: u64) -> Self {
        Self {
            id,
            // Silicon starts with anything here, so nothing may rely on zeros.
            r: [0xDEAD_BEEF; 64],
            sram: [0xA5; SRAM_WITH_SLACK],
            pc: 0,
            integer_flags: 0,
            float_flags: 0,
            status: 0,
            halt: None,
            guard: Guard::default(),
            pipeline: Pipeline { integer: clock, fpu: clock, ready: [[0; 2]; 64], float_flags: 0 },
            dma: Default::default(),
            fetched_line: 0,
            wrote_to_core: None,
            postponed: None,
            timed_until: clock,
            special: [0; _],
        }
    }

    #[inline]
    pub fn clock(&self) -> u64 {
        self.pipeline.integer
    }

    #[inline]
    pub fn stall_until(&mut self, time: u64) {
        self.pipeline.integer = self.pipeline.integer.max(time);
        self.pipeline.fpu = self.pipeline.fpu.max(time);
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.status & status::ACTIVE != 0 && self.halt.is_none()
    }

    pub fn read_register(&mut self, offset: u32) -> u32 {
        match offset {
            ..0x100 => self.r[offset as usize / 4],
            0x100..reg::LINKCFG => 0,
            reg::STATUS | reg::FSTATUS => self.status | self.integer_flags << 4 | self.float_flags << 8,
            reg::PC => self.pc,
            reg::DEBUGSTATUS => self.halt.is_some().into(),
            reg::COREID => self.id,
            reg::CTIMER0 | reg::CTIMER1 => {
                self.update_timers();
                self[offset]
            }
            _ => self[offset],
        }
    }

    /// For all but the registers that start a DMA.
    pub fn write_register(&mut self, offset: u32, value: u32) {
        self.update_timers();
        match offset {
            ..0x100 => self.r[offset as usize / 4] = value,
            0x100..reg::LINKCFG | reg::DEBUGSTATUS | reg::COREID => {}
            reg::STATUS | reg::FSTATUS => {
                let kept = if offset == reg::STATUS { 7 } else { 0 };
                self.status = self.status & kept | value & !kept & 0xF_F00F;
                (self.integer_flags, self.float_flags) = (value >> 4 & 15, value >> 8 & 3);
            }
            reg::PC => self.pc = value,
            reg::ILATST => self[reg::ILAT] |= value & interrupt::ALL,
            reg::ILATCL => self[reg::ILAT] &= !value,
            reg::ILAT | reg::IPEND => self[offset] = value & interrupt::ALL,
            reg::DEBUGCMD => self.halt = (value & 1 != 0).then_some(Halt::Debugger),
            reg::RESETCORE if value & 1 != 0 => *self = Self { sram: self.sram, ..Self::new(self.id, self.clock()) },
            _ => self[offset] = value,
        }
    }

    pub fn raise_exception(&mut self, cause: u32) {
        self.status = self.status & !(15 << status::CAUSE_SHIFT) | cause << status::CAUSE_SHIFT;
        self[reg::ILAT] |= interrupt::EXCEPTION;
    }

    /// The bit of the interrupt that the core would take now, or 0.
    #[inline]
    pub fn deliverable_interrupt(&self) -> u32 {
        let latched = self[reg::ILAT] & !self[reg::IMASK];
        let first = latched & latched.wrapping_neg();
        if first == 0 || self.status & status::INTERRUPTS_OFF != 0 || self.halt.is_some() {
            return 0;
        }
        if self[reg::IPEND] & (2 * first - 1) == 0 { first } else { 0 }
    }

    #[inline]
    pub fn take_interrupt(&mut self) {
        let bit = self.deliverable_interrupt();
        if bit != 0 {
            self.update_timers();
            self[reg::IRET] = std::mem::replace(&mut self.pc, 4 * bit.trailing_zeros());
            self[reg::ILAT] &= !bit;
            self[reg::IPEND] |= bit;
            self.status |= status::ACTIVE | status::INTERRUPTS_OFF;
            self.stall_until(self.clock() + epicl_chip::prices::TAKEN_BRANCH);
        }
    }

    #[inline]
    fn timer_event(&self, timer: u32) -> u32 {
        self[reg::CONFIG] >> (4 + 4 * timer) & 15
    }

    pub fn count(&mut self, event: Event, amount: u64) {
        for timer in 0..2 {
            let left = self[reg::CTIMER0 + 4 * timer];
            if self.timer_event(timer) == event as u32 && left != 0 {
                self[reg::CTIMER0 + 4 * timer] = u64::from(left).saturating_sub(amount) as u32;
                if amount >= left.into() {
                    self[reg::ILAT] |= interrupt::TIMER0 << timer;
                }
            }
        }
    }

    #[inline]
    pub fn update_timers(&mut self) {
        let elapsed = self.clock() - std::mem::replace(&mut self.timed_until, self.pipeline.integer);
        if self[reg::CONFIG] & 0xFF0 != 0 {
            self.count(Event::Clock, elapsed);
            if self.status & status::ACTIVE == 0 {
                self.count(Event::Idle, elapsed);
            }
        }
    }

    /// When a timer runs out or a DMA ends.
    #[inline]
    pub fn next_event(&self) -> u64 {
        let mut next = self.dma[0].end.min(self.dma[1].end);
        for timer in 0..2 {
            let event = self.timer_event(timer);
            let ticking =
                event == Event::Clock as u32 || event == Event::Idle as u32 && self.status & status::ACTIVE == 0;
            if ticking && self.halt.is_none() && self[reg::CTIMER0 + 4 * timer] != 0 {
                next = next.min(self.timed_until + u64::from(self[reg::CTIMER0 + 4 * timer]));
            }
        }
        next
    }

    /// Whether a feature is on that the fast loop leaves out, so that each instruction needs a look.
    #[inline]
    pub fn needs_stepping(&self) -> bool {
        let exceptions = config::INVALID_ENABLE | config::OVERFLOW_ENABLE | config::UNDERFLOW_ENABLE;
        self[reg::LC] != 0 || self[reg::CONFIG] & exceptions != 0 || (0..2).any(|timer| self.timer_event(timer) > 2)
    }
}
