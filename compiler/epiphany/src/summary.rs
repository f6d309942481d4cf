//! What the device has to know of a kernel's code. It travels in a section of the object.

use crate::natives;
use crate::origins::{Arguments, Origins};
use epicl_ir::{Cfg, Module};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// The buffers that it may change.
    pub written: Arguments,
    /// It uses the core's timers or interrupts through the eSDK, so the dispatcher must not.
    pub uses_registers: bool,
}

impl Summary {
    pub const UNKNOWN: Self = Self { written: Arguments::ALL, uses_registers: true };

    pub(crate) fn of(module: &Module) -> Self {
        let Some(kernel) = module.kernels.first() else { return Self::UNKNOWN };
        let (function, origins) = (&module.functions[kernel.function], Origins::of(module));
        let instructions = Cfg::of(function).order.into_iter().flat_map(|block| function.block_insts(block));
        let registers = ["epicl_sdk_read_register", "epicl_sdk_write_register", "epicl_sdk_latch"];
        Self {
            written: instructions.fold(Arguments::NONE, |written, inst| written | origins.touched(inst).written),
            uses_registers: registers.iter().any(|name| natives::uses(module, name)),
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it has no map")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}
