//! What the device has to know of a kernel's code. It travels in a section of the object.

use crate::origins::Arguments;
use crate::staging::Traffic;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    /// The buffers that it may change.
    pub written: Arguments,
    /// It uses the core's timers or interrupts through the eSDK, so the dispatcher must not.
    pub uses_registers: bool,
    #[serde(default)]
    pub uses_sdk: bool,
    /// It has a form with [`epicl_abi::ChipForm::slices`].
    #[serde(default)]
    pub can_spread: bool,
    #[serde(default)]
    pub traffic: Option<Traffic>,
}

impl Summary {
    pub const UNKNOWN: Self =
        Self { written: Arguments::ALL, uses_registers: true, uses_sdk: false, can_spread: false, traffic: None };

    /// If the code takes parameters, which every launch must then set.
    pub fn staged(&self) -> Option<&Traffic> {
        self.traffic.as_ref().filter(|traffic| !traffic.streams.is_empty())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it has no map")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}
