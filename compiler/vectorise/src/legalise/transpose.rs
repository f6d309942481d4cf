//! Records of four words, on a machine whose registers have two halves that few shuffles can cross.
//!
//! A register gets one record in each half, four records apart. Eight shuffles within the halves then transpose four such
//! registers, in either direction.

use epicl_ir::*;
use epicl_target::{Machine, SMALLEST_REGISTER};

const WORDS: u32 = 4;
const LANES: u32 = 2 * WORDS;

/// `member` is the type of one member of all the records.
pub fn suits(machine: &Machine, member: Type) -> bool {
    machine.vector_bytes == 2 * SMALLEST_REGISTER
        && machine.permuted_registers < 2
        && matches!(member.element(), Type::I32 | Type::F32)
        && member.lanes().is_multiple_of(LANES)
}

/// The member with this index, of each record.
pub fn member(builder: &mut Builder, records: Value, index: u32) -> Value {
    let firsts = (0..builder.function.ty(records).lanes() / WORDS).step_by(LANES as usize);
    let part = |first: u32| {
        let rows = [0, 1, 2, 3].map(|row| {
            let halves = [0, WORDS].map(|half| builder.slice(records, WORDS * (first + half + row), WORDS));
            builder.concat(&halves)
        });
        column(builder, rows, index)
    };
    let parts: Vec<Value> = firsts.map(part).collect();
    builder.concat(&parts)
}

pub fn records(builder: &mut Builder, members: [Value; 4]) -> Value {
    let mut records = Vec::new();
    for first in (0..builder.function.ty(members[0]).lanes()).step_by(LANES as usize) {
        let rows = members.map(|member| builder.slice(member, first, LANES));
        let columns = [0, 1, 2, 3].map(|index| column(builder, rows, index));
        for half in [0, WORDS] {
            records.extend(columns.map(|column| builder.slice(column, half, WORDS)));
        }
    }
    builder.concat(&records)
}

/// In each half, that word of each row. Neighbouring columns share their first shuffles.
fn column(builder: &mut Builder, [a, b, c, d]: [Value; 4], index: u32) -> Value {
    let mut in_halves = |a, b, places: [u32; 4]| {
        builder.shuffle(a, b, [0, WORDS].into_iter().flat_map(|half| places.map(|place| half + place)))
    };
    let (pair, odd) = (index & 2, 2 * (index & 1));
    let [low, high] = [(a, b), (c, d)].map(|(a, b)| in_halves(a, b, [pair, LANES + pair, pair + 1, LANES + pair + 1]));
    in_halves(low, high, [odd, odd + 1, LANES + odd, LANES + odd + 1])
}
