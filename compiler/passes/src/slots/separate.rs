//! Moves each part of a variable that a run-time index can reach into a slot of its own, so that the rest can become
//! values.
//!
//! What an index can reach is proved from its arithmetic and the tests around it. The bounds of a struct's member are
//! not trusted: kernels do run from one member into the next, and other compilers let them.

use super::indexed::{Indexed, Touch, rewrite};
use crate::address::{self, common_alignment};
use epicl_ir::*;
use std::ops::Range;

struct Part {
    span: Range<u32>,
    /// The offset in the old slot at which the new one begins. It keeps every alignment.
    origin: u32,
    address: Value,
}

/// Gives whether it found any.
pub fn separate(function: &mut Function, pointer_bytes: u32) -> bool {
    let Some(indexed) = Indexed::of(function, pointer_bytes) else { return false };
    let mut parts_of = |(slot, touches): (Slot, &Vec<Touch>)| {
        let align = function.slots[slot].align;
        let part = |span: Range<u32>| {
            let origin = span.start - span.start % align;
            Part { origin, address: function.add_slot(span.end - origin, align), span }
        };
        indexed_spans(touches).into_iter().map(part).collect()
    };
    let parts: Table<Slot, Vec<Part>> = indexed.touches.iter().map(&mut parts_of).collect();
    if parts.values().all(Vec::is_empty) {
        return false;
    }
    let offsets = indexed.add_offsets(function, |slot| !parts[slot].is_empty(), pointer_bytes);
    let mut sides = function.insts.table([None; 2]);
    for (slot, touches) in indexed.touches.iter().filter(|&(slot, _)| !parts[slot].is_empty()) {
        touches.iter().for_each(|touch| sides[touch.inst][touch.operand] = Some((touch, &parts[slot][..])));
    }
    rewrite(function, &indexed.cfg, pointer_bytes, |builder, inst| {
        let sides = sides[inst];
        if sides.iter().all(Option::is_none) {
            return false;
        }
        let original = builder.function.insts[inst].clone();
        let address = |builder: &mut Builder, operand: usize, start: u32| {
            let pointer = original.args[operand];
            let part = sides[operand].and_then(|(touch, parts): (&Touch, &[Part])| {
                overlapping(parts, touch.span.start + start..touch.span.start + start + 1).first()
            });
            match part {
                Some(part) => {
                    offsets[pointer].plus(i64::from(start) - i64::from(part.origin)).from(builder, part.address)
                }
                None => builder.offset(pointer, start.into()),
            }
        };
        let cuts = cuts(sides.into_iter().flatten());
        if cuts.len() <= 2 {
            for operand in (0..2).filter(|&operand| sides[operand].is_some()) {
                builder.function.insts[inst].args[operand] = address(builder, operand, 0);
            }
            return false;
        }
        for piece in cuts.windows(2) {
            let (mut op, mut args) = (original.op, original.args.clone());
            for (operand, access, _) in address::accesses(&mut op) {
                access.align = common_alignment(access.align, piece[0].into());
                args[operand] = address(builder, operand, piece[0]);
            }
            args[2] = builder.size((piece[1] - piece[0]).into());
            builder.push(op, &args, &[]);
        }
        true
    });
    true
}

/// In order, and nothing if one of them would take every access.
fn indexed_spans(touches: &[Touch]) -> Vec<Range<u32>> {
    let mut whole: Vec<_> = touches.iter().filter(|touch| touch.is_scalar || touch.is_indexed).collect();
    whole.sort_by_key(|touch| touch.span.start);
    let mut spans: Vec<(Range<u32>, bool)> = Vec::new();
    for touch in whole {
        match spans.last_mut() {
            Some((span, is_indexed)) if touch.span.start < span.end => {
                (span.end, *is_indexed) = (span.end.max(touch.span.end), *is_indexed || touch.is_indexed);
            }
            _ => spans.push((touch.span.clone(), touch.is_indexed)),
        }
    }
    let takes_all = |span: &Range<u32>| touches.iter().all(|t| span.start <= t.span.start && t.span.end <= span.end);
    match &spans[..] {
        [(only, _)] if takes_all(only) => Vec::new(),
        _ if spans.iter().any(|(span, _)| span.is_empty()) => Vec::new(),
        _ => spans.into_iter().filter_map(|(span, is_indexed)| is_indexed.then_some(span)).collect(),
    }
}

fn overlapping(parts: &[Part], bytes: Range<u32>) -> &[Part] {
    let rest = &parts[parts.partition_point(|part| part.span.end <= bytes.start)..];
    &rest[..rest.partition_point(|part| part.span.start < bytes.end)]
}

/// Where a copy or a fill passes from one part into another, counted from its start. With both its ends.
fn cuts<'a>(sides: impl Iterator<Item = (&'a Touch, &'a [Part])>) -> Vec<u32> {
    let mut cuts = Vec::new();
    for (Touch { span, .. }, parts) in sides.filter(|(touch, _)| !touch.is_scalar && !touch.is_indexed) {
        let edges = overlapping(parts, span.clone()).iter().flat_map(|part| [part.span.start, part.span.end]);
        cuts.extend(edges.chain([span.start, span.end]).map(|edge| edge.clamp(span.start, span.end) - span.start));
    }
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}
