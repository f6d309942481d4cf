//! The emulator, judged by binutils and by small programs in assembly.

mod chip;
mod decoder;
mod timing;
mod tools;
