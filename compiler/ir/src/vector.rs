//! The operations that only vectors have. Those of scalars work on vectors too, lane by lane.
//!
//! Legal code, which is what a back end gets, may also use these forms:
//!
//! - Where the machine has no mask registers, a mask is a vector of integers that are 0 or -1, as wide as the lanes
//!   that it was compared from or selects between.
//! - A shift's count may be a scalar.
//! - A conversion's operand and result may differ in their number of lanes. It converts those that both have, and
//!   further lanes of the result hold anything. A gather's or scatter's further offsets are ignored.

use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// The operand, a scalar or a vector, repeated to fill the result.
    Splat,
    /// The operands, which have one type, one after another. Lanes that are left over hold 0.
    Concat,
    /// Lane 0 of each operand, then lane 1 of each, and so on.
    Interleave,
    /// Every `step`th lane of the operand from `first` on. With a scalar result, it extracts a lane.
    Slice { first: u16, step: u16 },
    /// Two vectors of one type, then a constant `I32` for each lane of the result: its place in the two together.
    Shuffle,
    /// One or two vectors of one type, then a vector of indices into them, which count modulo the number of lanes.
    Permute,
    /// A mask to an integer, with a bit for each lane.
    MaskBits,
    /// Whether a mask has any lane on.
    Any,
    /// Whether a mask has all lanes on.
    All,
    /// The products of the low 32 bits of `I64` lanes.
    MulWords { signed: bool },
}

/// How a gather or scatter gets from a lane's offset to its address: `base + extend(offset) * scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indexing {
    pub scale: u16,
    pub signed: bool,
}

impl Indexing {
    pub const BYTES: Self = Self { scale: 1, signed: true };
}

impl VectorOp {
    /// Those whose name is all of their text.
    pub(crate) const PLAIN: [Self; 10] = [
        Self::Splat,
        Self::Concat,
        Self::Interleave,
        Self::Shuffle,
        Self::Permute,
        Self::MaskBits,
        Self::Any,
        Self::All,
        Self::MulWords { signed: false },
        Self::MulWords { signed: true },
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Splat => "splat",
            Self::Concat => "concat",
            Self::Interleave => "interleave",
            Self::Slice { .. } => "slice",
            Self::Shuffle => "shuffle",
            Self::Permute => "permute",
            Self::MaskBits => "mask_bits",
            Self::Any => "any",
            Self::All => "all",
            Self::MulWords { signed: false } => "mul_words",
            Self::MulWords { signed: true } => "mul_signed_words",
        }
    }

    /// Whether it only moves lanes, by a pattern that is known now.
    pub fn rearranges(self) -> bool {
        matches!(self, Self::Splat | Self::Concat | Self::Interleave | Self::Slice { .. } | Self::Shuffle)
    }

    pub(crate) fn is_well_typed(self, args: &[Type], result: Type) -> bool {
        let Some(&first) = args.first() else { return false };
        let keeps_element = first.element() == result.element();
        let are_alike = |args: &[Type]| args.iter().all(|&arg| arg == first);
        let (lanes, count) = (result.lanes(), args.len() as u32);
        match self {
            Self::Splat => count == 1 && keeps_element && lanes.is_multiple_of(first.lanes()),
            Self::Concat => keeps_element && are_alike(args) && count * first.lanes() <= lanes,
            Self::Interleave => keeps_element && are_alike(args) && count * first.lanes() == lanes,
            Self::Slice { first: start, step } => {
                count == 1 && keeps_element && u32::from(start) + (lanes - 1) * u32::from(step) < first.lanes()
            }
            Self::Shuffle => {
                keeps_element
                    && count == lanes + 2
                    && are_alike(&args[..2])
                    && args[2..].iter().all(|&a| a == Type::I32)
            }
            Self::Permute => {
                let (indices, sources) = (args[args.len() - 1], &args[..args.len() - 1]);
                keeps_element
                    && matches!(count, 2 | 3)
                    && are_alike(sources)
                    && indices.is_int()
                    && indices.lanes() == lanes
            }
            Self::MaskBits => count == 1 && result.is_int() && !result.is_vector() && first.lanes() <= result.bits(8),
            Self::Any | Self::All => count == 1 && result == Type::Bool,
            Self::MulWords { .. } => count == 2 && are_alike(args) && first == result && result.element() == Type::I64,
        }
    }
}
