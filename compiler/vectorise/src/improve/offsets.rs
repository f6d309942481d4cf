//! Splits the addresses of a gather or scatter into one base and a vector of offsets, of 32 bits where they fit.

use crate::access::{self, Scattered};
use crate::context::Context;
use epicl_ir::*;

pub fn run(function: &mut Function, context: &Context) {
    let ranges = context.ranges(function);
    edit::expand(function, context.pointer_bytes(), |builder, instruction| {
        let access =
            Scattered::of(builder.function, instruction).filter(|access| access.has_pointers(builder.function))?;
        Some(split(builder, access, &ranges)?.emit(builder))
    });
}

fn split(builder: &mut Builder, access: Scattered, ranges: &Ranges) -> Option<Scattered> {
    let Linear { terms, offset, .. } = Linear::of(builder.function, access.offsets, Extensions::Keep);
    let (mut uniform, mut varying, mut is_spread) = (Vec::new(), Vec::new(), true);
    for term in terms {
        let spread = access::spread(builder.function, term.value);
        is_spread &= spread.is_some();
        match spread.filter(|lanes| lanes.iter().all(|&lane| lane == lanes[0])) {
            Some(lanes) => uniform.push((term, lanes[0])),
            None => varying.push(term),
        }
    }
    let has_pointers = varying.iter().any(|term| builder.function.ty(term.value).element() == Type::Ptr);
    // Without a mask, lanes whose addresses are at hand as scalars need no vector of them.
    let is_at_hand =
        is_spread && !access.is_masked(builder.function) && varying.iter().all(|term| term.extension.is_none());
    if has_pointers || varying.is_empty() || (is_at_hand && access.record(builder.function) > 1) {
        return None;
    }
    let scalar = |(term, lane): (Term, _)| Term {
        value: access::spread_lane(builder, builder.function.ty(term.value).element(), lane),
        ..term
    };
    let uniform: Vec<Term> = uniform.into_iter().map(scalar).collect();
    let base = builder.address(&uniform, offset);

    let is_signed = |term: &Term| term.extension != Some(Conversion::ZExt);
    let bytes_of = |term: &Term| {
        let Range { low, high } = ranges.read(builder.function, term.value, is_signed(term))?;
        let (a, b) = (low.saturating_mul(term.factor.into()), high.saturating_mul(term.factor.into()));
        Some(Range { low: a.min(b), high: a.max(b) })
    };
    let total = varying.iter().map(bytes_of).reduce(|a, b| Some(a?.plus(b?))).flatten();
    let fits_words = access.is_own() || total.is_some_and(|total| total.fits(32, true));
    let (offsets, indexing) = match varying[..] {
        [term @ Term { value, extension: Some(_), factor: factor @ 1..=0xffff }] => {
            let is_word = builder.function.ty(value).element() == Type::I32;
            let signed = is_signed(&term) || !is_word || access.is_own() || ranges.is_natural(builder.function, value);
            (builder.resize(value, is_signed(&term), Type::I32), Indexing { scale: factor as u16, signed })
        }
        _ => {
            let ty = if fits_words { Type::I32 } else { Type::int(builder.pointer_bytes) };
            let scale = 1 << varying.iter().map(|term| term.factor.trailing_zeros()).min()?.min(3);
            let part = |term: &Term| {
                let resized = match access::spread(builder.function, term.value) {
                    Some(lanes) if term.extension.is_none() && lanes.iter().all(|lane| lane.0.is_none()) => {
                        builder.constants(ty, lanes.into_iter().map(|lane| lane.1))
                    }
                    _ => builder.resize(term.value, is_signed(term), ty),
                };
                builder.scaled(resized, term.factor / scale)
            };
            let parts: Vec<Value> = varying.iter().map(part).collect();
            (
                parts.into_iter().reduce(|a, b| builder.binary(BinaryOp::Add, a, b))?,
                Indexing { scale: scale as u16, signed: true },
            )
        }
    };
    Some(Scattered { base, offsets, indexing, ..access })
}
