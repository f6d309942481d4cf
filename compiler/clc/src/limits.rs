//! What the front end refuses to go past. `docs/language.md` lists these.

/// A source with everything that it includes, each file counted once.
pub const SOURCE_BYTES: usize = 32 << 20;
pub const INCLUDE_DEPTH: usize = 200;
/// Tokens that reach the parser.
pub const TOKENS: usize = 4_000_000;
/// Tokens that the preprocessor reads or makes on the way.
pub const EXPANSION_TOKENS: usize = 16_000_000;
/// Brackets, statements, declarators and macro calls inside one another.
pub const NESTING: usize = 256;
/// Operators above one operand, as in `a + b + c + ...`.
pub const EXPRESSION_DEPTH: usize = 10_000;
/// Variables, operators and conversions in all expressions. With [`INSTRUCTIONS`], it keeps a build within 1 GB.
pub const TERMS: usize = 3_000_000;
/// The private variables of one function.
pub const PRIVATE_BYTES: u64 = 64 << 20;
/// An array of variable length, which always takes this much: all the memory of an Epiphany core.
pub const VARIABLE_ARRAY_BYTES: u64 = 32 << 10;
/// Any other object, and all initial values together.
pub const OBJECT_BYTES: u64 = 128 << 20;
/// IR instructions in one program.
pub const INSTRUCTIONS: usize = 2_000_000;
/// Errors, and warnings, in one log.
pub const DIAGNOSTICS: usize = 20;
/// The stack on which any input within these limits compiles.
pub const STACK_BYTES: usize = 64 << 20;

/// A limit in bytes, for a message.
pub(crate) struct Bytes(pub u64);

impl std::fmt::Display for Bytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} MiB", self.0 >> 20)
    }
}
