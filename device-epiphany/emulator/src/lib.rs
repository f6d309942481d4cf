//! An instruction-level emulator of the Epiphany chip.
#![forbid(unsafe_code)]
