//! Records of four words, in registers of several pieces of that size, within which shuffles are cheapest.
//!
//! A register gets one record in each piece, four records apart. Eight shuffles within the pieces then transpose four such
//! registers, in either direction.

use epicl_ir::*;
use epicl_target::{Machine, SMALLEST_REGISTER};

const WORDS: u32 = 4;

/// The lanes of a register, if this is the way for records with a member of this type. Where shuffles can cross the
/// pieces, it is so only if each record is loaded by itself.
pub fn lanes(machine: &Machine, member: Type, are_apart: bool) -> Option<u32> {
    let suits = machine.shuffles_in_halves() || (are_apart && machine.vector_bytes > SMALLEST_REGISTER);
    let is_word = matches!(member.element(), Type::I32 | Type::F32);
    Some(machine.vector_bytes / 4).filter(|&lanes| suits && is_word && member.lanes().is_multiple_of(lanes))
}

/// Whether a vector was put together from single records.
pub fn are_apart(function: &Function, records: Value) -> bool {
    let join = function.producer(records).filter(|join| join.op == Op::Vector(VectorOp::Concat));
    join.is_some_and(|join| function.ty(join.args[0]).lanes() == WORDS || are_apart(function, join.args[0]))
}

/// The member with this index, of each record.
pub fn member(builder: &mut Builder, records: Value, index: u32, lanes: u32) -> Value {
    let firsts = (0..builder.function.ty(records).lanes() / WORDS).step_by(lanes as usize);
    let part = |first: u32| {
        let rows = [0, 1, 2, 3].map(|row| {
            let record = |piece| builder.slice(records, WORDS * (first + piece + row), WORDS);
            let pieces: Vec<Value> = pieces(lanes).map(record).collect();
            builder.concat(&pieces)
        });
        column(builder, rows, index)
    };
    let parts: Vec<Value> = firsts.map(part).collect();
    builder.concat(&parts)
}

pub fn records(builder: &mut Builder, members: [Value; 4], lanes: u32) -> Value {
    let mut records = Vec::new();
    for first in (0..builder.function.ty(members[0]).lanes()).step_by(lanes as usize) {
        let rows = members.map(|member| builder.slice(member, first, lanes));
        let columns = [0, 1, 2, 3].map(|index| column(builder, rows, index));
        for piece in pieces(lanes) {
            records.extend(columns.map(|column| builder.slice(column, piece, WORDS)));
        }
    }
    builder.concat(&records)
}

/// The first lane of each.
fn pieces(lanes: u32) -> impl Iterator<Item = u32> {
    (0..lanes).step_by(WORDS as usize)
}

/// In each piece, that word of each row. Neighbouring columns share their first shuffles.
fn column(builder: &mut Builder, [a, b, c, d]: [Value; 4], index: u32) -> Value {
    let lanes = builder.function.ty(a).lanes();
    let mut in_pieces = |a, b, places: [u32; 4]| {
        builder.shuffle(a, b, pieces(lanes).flat_map(|piece| places.map(|place| piece + place)))
    };
    let (pair, odd) = (index & 2, 2 * (index & 1));
    let [low, high] = [(a, b), (c, d)].map(|(a, b)| in_pieces(a, b, [pair, lanes + pair, pair + 1, lanes + pair + 1]));
    in_pieces(low, high, [odd, odd + 1, lanes + odd, lanes + odd + 1])
}
