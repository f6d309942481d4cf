//! Programs that arrive as SPIR-V, from Debian's clang and from assembly.

mod assembled;
mod compiled;
mod damage;
mod library;
mod refusals;
mod tools;
