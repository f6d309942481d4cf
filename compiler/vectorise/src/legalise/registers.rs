//! How a vector of any length lies in registers.

use epicl_ir::*;
use epicl_target::{Machine, SMALLEST_REGISTER};

#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    /// A scalar where each lane has a register of its own. Addresses are integers.
    pub register: Type,
    /// The first lanes of each register, which are in use.
    pub lanes: u32,
    pub count: u32,
}

impl Layout {
    /// A mask lies as one for words does.
    pub fn of(machine: &Machine, ty: Type) -> Self {
        if !ty.is_vector() {
            return Self { register: ty, lanes: 1, count: 1 };
        } else if ty.is_bool() {
            return Self::of(machine, ty.with_element(Type::I32)).of_mask(machine);
        }
        let element = if ty.element() == Type::Ptr { Type::int(machine.pointer_bytes) } else { ty.element() };
        let lanes = machine.lanes(element).min(1 << ty.lanes().trailing_zeros());
        let room = if lanes == 1 { 1 } else { lanes.max(SMALLEST_REGISTER / element.bytes(8)) };
        Self { register: element.with_lanes(room), lanes, count: ty.lanes() / lanes }
    }

    /// Of a mask that selects between such registers. A mask register has just the lanes that are in use.
    pub fn of_mask(self, machine: &Machine) -> Self {
        let register = match self.lanes == 1 || machine.has_mask_registers() {
            true => Type::Bool.with_lanes(self.lanes),
            false => self.register.with_element(Type::int(self.register.bits(8) / 8)),
        };
        Self { register, ..self }
    }
}

/// A lane of a register, or a scalar and 0.
pub type Source = (Value, u32);

#[derive(Clone)]
pub struct Parts {
    pub registers: Values,
    /// As [`Layout::lanes`].
    pub lanes: u32,
}

impl Parts {
    pub fn source(&self, lane: u32) -> Source {
        (self.registers[(lane / self.lanes) as usize], lane % self.lanes)
    }

    pub fn layout(&self, function: &Function) -> Layout {
        Layout { register: function.ty(self.registers[0]), lanes: self.lanes, count: self.registers.len() as u32 }
    }
}
