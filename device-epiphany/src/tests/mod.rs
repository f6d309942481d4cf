//! Tests that reach below the API: the board's code against files, and the memory order with its fence taken out.

mod board;
mod driver;
mod hazards;
mod ordering;
mod sdk;
mod stand;
