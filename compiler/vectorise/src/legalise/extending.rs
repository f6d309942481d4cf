//! Loads narrow elements in the pieces that are extended to one register each, so that one instruction does both.

use epicl_ir::*;
use epicl_target::Machine;
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, machine: &Machine) {
    let mut unextended = edit::use_counts(function, &Cfg::of(function).order);
    let mut piece_lanes = function.values.table(None);
    for Instruction { op, args, results, .. } in edit::instructions(function) {
        if let Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::HalfToFloat) = op {
            let (from, to) = (function.ty(args[0]), function.ty(results[0]));
            let lanes = machine.lanes(to);
            if from.lanes() > lanes && from.lanes().is_multiple_of(lanes) && machine.converts(*op, from, to) {
                unextended[args[0]] -= u32::from(*piece_lanes[args[0]].get_or_insert(lanes) == lanes);
            }
        }
    }
    let mut pieces: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    edit::rewrite(function, machine.pointer_bytes, |builder, Instruction { op, args, results, .. }| {
        let (result, ty) = (*results.first()?, builder.function.ty(results[0]));
        let parts: Vec<Value> = match *op {
            Op::Load(access) if !access.volatile && unextended[result] == 0 => {
                let piece = ty.with_lanes(piece_lanes[result]?);
                let load = |index: u32| {
                    let address = builder.offset(args[0], (index * piece.bytes(8)).into());
                    builder.load(piece, address, access)
                };
                pieces.entry(result).or_insert((0..ty.lanes() / piece.lanes()).map(load).collect()).clone()
            }
            Op::Convert(_) => {
                let extend = |&piece: &Value| builder.value(*op, &[piece], builder.function.ty(piece).with_element(ty));
                pieces.get(&args[0])?.iter().map(extend).collect()
            }
            _ => return None,
        };
        Some(builder.concat(&parts))
    });
}
