//! The table that says which operations a machine has, and their prices.

use epicl_ir::{BinaryOp, Conversion, Op, Predicate, Type, VectorOp};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    /// How many simple instructions it is worth.
    pub instructions: f32,
    /// In cycles.
    pub latency: f32,
}

/// Operations by their names in the IR's text, their elements (`i32`, or `i8>i32` for a conversion), then their
/// instructions and latency. A later row replaces an earlier one.
pub(crate) type Row = (&'static str, &'static str, f32, f32);

type Key = (&'static str, Type, Type);

pub(crate) struct Operations {
    /// Scalars have every operation, and those without a row are one quick instruction.
    scalar: FxHashMap<Key, Price>,
    /// Vectors have only those with a row.
    vector: FxHashMap<Key, Price>,
}

impl Operations {
    pub fn new(scalar: &[&[Row]], vector: &[&[Row]]) -> Self {
        Self { scalar: table(scalar), vector: table(vector) }
    }

    pub fn price(&self, op: Op, args: &[Type], result: Option<Type>) -> Option<Price> {
        const SIMPLE: Price = Price { instructions: 1.0, latency: 1.0 };
        let is_vector = args.iter().chain(&result).any(|ty| ty.is_vector());
        let moved = match op {
            Op::Store(_) | Op::MaskedStore(_) => args.get(1),
            Op::Scatter(..) => args.get(2),
            Op::Compare(_) | Op::Convert(_) | Op::Vector(VectorOp::MaskBits | VectorOp::Any | VectorOp::All) => {
                args.first()
            }
            _ => result.as_ref(),
        };
        let from = moved.map_or(Type::Bool, |ty| ty.element());
        let key = match op {
            Op::Convert(Conversion::Bitcast) if is_vector => return Some(Price { instructions: 0.0, latency: 0.0 }),
            Op::Call(_) => return Some(SIMPLE),
            Op::Convert(_) => (name(op, args), from, result?.element()),
            _ => (name(op, args), from, from),
        };
        if is_vector { self.vector.get(&key).copied() } else { Some(*self.scalar.get(&key).unwrap_or(&SIMPLE)) }
    }
}

fn table(groups: &[&[Row]]) -> FxHashMap<Key, Price> {
    let mut table = FxHashMap::default();
    for &(names, elements, instructions, latency) in groups.iter().copied().flatten() {
        for pair in elements.split(' ') {
            let (from, to) = pair.split_once('>').unwrap_or((pair, pair));
            let [from, to] = [from, to].map(|name| Type::from_name(name).expect("the name of a type"));
            table.extend(names.split(' ').map(|name| ((name, from, to), Price { instructions, latency })));
        }
    }
    table
}

/// Comparisons go by their kind, and a shift with a count for each lane has a name of its own.
fn name(op: Op, args: &[Type]) -> &'static str {
    use Predicate::*;
    match op {
        Op::Binary(BinaryOp::Shl | BinaryOp::LShr, _) if args[1].is_vector() => "shift_each",
        Op::Binary(BinaryOp::AShr, _) if args[1].is_vector() => "ashr_each",
        Op::Binary(BinaryOp::RotateLeft, _) if args[1].is_vector() => "rotl_each",
        Op::Compare(Eq | Ne) => "equal",
        Op::Compare(ULt | ULe | UGt | UGe) => "compare_unsigned",
        Op::Compare(_) => "compare",
        op => op.name(),
    }
}
