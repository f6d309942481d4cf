//! Cuts slots into pieces that each hold one scalar.
//!
//! The widest accesses choose the pieces. Any other access is put together from the pieces that it overlaps, by shifts
//! and masks, which serves unions and casts of pointers.

use super::uses::{SlotUses, accessed_type};
use crate::edit::Replacements;
use crate::fold::evaluate::ones;
use epicl_ir::*;
use std::collections::BTreeMap;

const PRIVATE: Access = Access { space: AddressSpace::Private, align: 1, volatile: false };

#[derive(Clone, Copy)]
struct Piece {
    start: i64,
    end: i64,
    ty: Type,
    address: Value,
}

/// Gives the addresses of slots that are now only loaded and stored whole, each with its one type.
pub fn split(function: &mut Function, cfg: &Cfg, uses: &SlotUses, pointer_bytes: u32) -> Vec<(Value, Type)> {
    let place = |function: &Function, inst: Inst| {
        let inst = &function.insts[inst];
        let ty = accessed_type(function, inst)?;
        uses.splittable(inst.args[0]).map(|(slot, offset)| (slot, offset, ty))
    };
    let mut accesses = function.slots.table(Vec::new());
    for &inst in cfg.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        if let Some((slot, offset, ty)) = place(function, inst) {
            accesses[slot].push((offset, ty));
        }
    }
    let pieces: Table<Slot, Vec<Piece>> =
        accesses.into_values().map(|accesses| choose_pieces(function, accesses, pointer_bytes)).collect();
    let whole: Vec<_> = pieces.values().flatten().map(|piece| (piece.address, piece.ty)).collect();
    if whole.is_empty() {
        return whole;
    }
    let mut replacements = Replacements::default();
    for &block in &cfg.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let Some((slot, start, ty)) = place(function, inst) else {
                function.blocks[block].insts.push(inst);
                continue;
            };
            let end = start + i64::from(ty.bytes(pointer_bytes));
            let touched = &pieces[slot][pieces[slot].partition_point(|piece| piece.end <= start)..];
            let touched = &touched[..touched.partition_point(|piece| piece.start < end)];
            if (touched[0].start, touched[0].ty) == (start, ty) {
                function.insts[inst].args[0] = touched[0].address;
                function.blocks[block].insts.push(inst);
                continue;
            }
            let Instruction { args, results, location, .. } = function.insts[inst].clone();
            let builder = &mut Builder { function, block, location, pointer_bytes };
            match results.first() {
                Some(&result) => replacements.insert(result, assemble(builder, touched, start, ty)),
                None => touched.iter().for_each(|piece| overwrite(builder, piece, start..end, args[1])),
            }
        }
    }
    replacements.apply(function);
    whole
}

/// In the order of their offsets. They cover every byte that is accessed.
fn choose_pieces(function: &mut Function, mut accesses: Vec<(i64, Type)>, pointer_bytes: u32) -> Vec<Piece> {
    // Of one width, the last types come first: a pointer or a float says more about the value than an integer.
    accesses.sort_unstable_by_key(|&(offset, ty)| (std::cmp::Reverse((ty.bytes(pointer_bytes), ty)), offset));
    accesses.dedup();
    let mut pieces = BTreeMap::<i64, Piece>::new();
    for (start, ty) in accesses {
        let end = start + i64::from(ty.bytes(pointer_bytes));
        let is_free = |pieces: &BTreeMap<i64, Piece>, start, end| {
            pieces.range(..end).next_back().is_none_or(|(_, piece)| piece.end <= start)
        };
        let wanted: Vec<_> = match is_free(&pieces, start, end) {
            true => vec![(start, end, ty)],
            false => (start..end).filter(|&at| is_free(&pieces, at, at + 1)).map(|at| (at, at + 1, Type::I8)).collect(),
        };
        for (start, end, ty) in wanted {
            let bytes = ty.bytes(pointer_bytes);
            pieces.insert(start, Piece { start, end, ty, address: function.add_slot(bytes, bytes) });
        }
    }
    pieces.into_values().collect()
}

pub fn reinterpret(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder.function.ty(value) == ty { value } else { builder.convert(Conversion::Bitcast, value, ty) }
}

/// The bytes of `value` in an integer of type `to`, `distance` bytes further up. The other bytes are zero.
pub fn align_bytes(builder: &mut Builder, value: Value, distance: i64, to: Type) -> Value {
    let shift = |builder: &mut Builder, op, bits: Value, bytes: i64| {
        let count = builder.constant(builder.function.ty(bits), 8 * bytes.unsigned_abs());
        if bytes > 0 { builder.binary(op, bits, count) } else { bits }
    };
    let bits = reinterpret(builder, value, Type::int(builder.function.ty(value).bytes(builder.pointer_bytes)));
    let bits = shift(builder, BinaryOp::LShr, bits, -distance);
    let bits = builder.resize(bits, false, to);
    shift(builder, BinaryOp::Shl, bits, distance)
}

fn assemble(builder: &mut Builder, pieces: &[Piece], start: i64, ty: Type) -> Value {
    let int = Type::int(ty.bytes(builder.pointer_bytes));
    let mut bits = None;
    for piece in pieces {
        let value = builder.load(piece.ty, piece.address, PRIVATE);
        let part = align_bytes(builder, value, piece.start - start, int);
        bits = Some(bits.map_or(part, |bits| builder.binary(BinaryOp::Or, bits, part)));
    }
    let bits = bits.unwrap_or_else(|| builder.constant(int, 0));
    reinterpret(builder, bits, ty)
}

fn overwrite(builder: &mut Builder, piece: &Piece, written: std::ops::Range<i64>, value: Value) {
    let int = Type::int(piece.ty.bytes(builder.pointer_bytes));
    let mut bits = align_bytes(builder, value, written.start - piece.start, int);
    let kept = (piece.start..piece.end).filter(|at| !written.contains(at));
    let mask = kept.fold(0, |mask, at| mask | ones(Type::I8) << (8 * (at - piece.start)));
    if mask != 0 {
        let old = builder.load(piece.ty, piece.address, PRIVATE);
        let (old, mask) = (reinterpret(builder, old, int), builder.constant(int, mask));
        let old = builder.binary(BinaryOp::And, old, mask);
        bits = builder.binary(BinaryOp::Or, old, bits);
    }
    let value = reinterpret(builder, bits, piece.ty);
    builder.store(piece.address, value, PRIVATE);
}
