//! How the lanes of a result follow from those of its operands.

#[derive(Clone, Copy)]
pub enum Rule {
    /// The first operand's offset, and so many times the second's.
    Sum(i64),
    /// The operand with this index is a constant in each lane, and the other is multiplied or shifted by it.
    Scale(usize),
    /// The lowest so many bits of the operands are known and do not reach the others. Lanes whose other bits agree
    /// differ by what the operation makes of those. With none, only equal operands give equal results.
    Blocks(u32),
    /// The class of the first operand keeps together, and all of it gives one result.
    Collapse,
    /// The operand with this index is the result, but for what its class shares.
    Keep(usize),
}
