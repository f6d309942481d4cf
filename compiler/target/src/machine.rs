//! The description of a processor, as one back end sees it.

use crate::operations::{Operations, Price};
use epicl_ir::{Op, Type};

/// In bytes. A shorter vector sits in the first lanes of such a register.
pub const SMALLEST_REGISTER: u32 = 16;

#[derive(Clone, Copy)]
pub struct Machine {
    pub pointer_bytes: u32,
    /// Of the widest vector register, or 0 if there is none.
    pub vector_bytes: u32,
    pub vector_registers: u32,
    pub scalar_registers: u32,
    /// The registers that have a bit for each lane of a mask. Without any, masks are vectors.
    pub mask_registers: u32,
    /// The registers that one instruction can permute words from by run-time indices: 0, 1 or 2.
    pub permuted_registers: u32,
    /// Other threads share global memory, and instructions make atomics and fences on it.
    pub has_atomics: bool,
    /// In bytes, or 0 if there is no cache to prefetch into or to align arrays for.
    pub cache_line: u32,
    /// Vector instructions flush denormal floats, and scalar ones only if they are told to, and then doubles too.
    pub vectors_flush_denormals: bool,
    /// Legal vector code has floats.
    pub has_vector_floats: bool,
    /// The size of code, in instructions, that is worth having only if it doubles the speed. It stands for the back
    /// end's time and for the room in the processor's memory.
    pub costly_size: u32,
    pub core: Core,
    /// Only where the latencies are exact, since all processors of the kind have the same core.
    pub pipeline: Option<Pipeline>,
    pub(crate) operations: &'static Operations,
}

/// What one cycle can do.
#[derive(Clone, Copy)]
pub struct Core {
    pub instructions: f32,
    /// Floating-point and vector instructions.
    pub vector_instructions: f32,
    pub loads: f32,
    pub stores: f32,
    /// How many instructions can wait for their operands while later ones run.
    pub window: f32,
    /// In cycles.
    pub mispredicted_branch: f32,
}

/// An in-order core with one integer unit, one floating-point unit, and one set of registers for both.
#[derive(Clone, Copy)]
pub struct Pipeline {
    /// Those that the back end can allocate.
    pub registers: u32,
    /// The first and the last of those that may be asked for by number.
    pub numbered: (u8, u8),
    /// How many cycles later an integer unit's result reaches the floating-point unit.
    pub crossing: u32,
    /// The cycles of a taken branch, in which nothing else issues.
    pub branch: u32,
}

impl Machine {
    /// The lanes of this element that the widest register has. 1 means that there is none.
    pub fn lanes(&self, element: Type) -> u32 {
        (self.vector_bytes / element.element().bytes(self.pointer_bytes)).max(1)
    }

    pub fn has_mask_registers(&self) -> bool {
        self.mask_registers > 0
    }

    /// Whether a register has two halves that few shuffles can cross.
    pub fn shuffles_in_halves(&self) -> bool {
        self.vector_bytes == 2 * SMALLEST_REGISTER && self.permuted_registers < 2
    }

    /// The lanes of 32 bits, which is what users mean by a width.
    pub fn width(&self) -> u32 {
        self.lanes(Type::I32)
    }

    /// The same machine, with registers of at most so many lanes of 32 bits.
    pub fn with_width(self, width: u32) -> Self {
        let bytes = (4 << width.max(1).ilog2()).max(SMALLEST_REGISTER);
        Self { vector_bytes: self.vector_bytes.min(bytes), ..self }
    }

    /// What an instruction costs, from its operands' and its result's types. `None` means that it is not legal.
    pub fn price(&self, op: Op, args: &[Type], result: Option<Type>) -> Option<Price> {
        let computes =
            op.is_pure() && !matches!(op, Op::Vector(_) | Op::Select | Op::Convert(epicl_ir::Conversion::Bitcast));
        let has_floats = args.iter().chain(&result).any(|ty| ty.is_vector() && ty.is_float());
        self.operations.price(op, args, result).filter(|_| self.has_vector_floats || !(computes && has_floats))
    }

    /// Whether registers of this element have the operation, with operands and a result that are all alike.
    pub fn has(&self, op: Op, element: Type) -> bool {
        self.converts(op, element, element)
    }

    /// Whether registers have the operation from one element to another.
    pub fn converts(&self, op: Op, from: Type, to: Type) -> bool {
        let [from, to] = [from, to].map(|ty| ty.with_lanes(2));
        self.vector_bytes > 0 && self.price(op, &[from, from, from], Some(to)).is_some()
    }
}
