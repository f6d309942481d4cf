//! What is particular to the Epiphany: its memory order, its small memories, its faults, the eSDK's calls, its speed.

mod arithmetic;
mod board;
mod faults;
mod memory;
mod ordering;
mod pipelining;
mod sdk;
mod speed;
mod spread;
mod staging;
