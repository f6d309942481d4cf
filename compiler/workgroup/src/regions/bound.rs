//! Finds the regions where only the first work-items do anything, as under `if (id < half)` or `if (id == 0)`.
//!
//! The work-item loop then ends after them. The region keeps its own test, so a bound only has to be high enough.

use crate::inputs::Input;
use epicl_ir::*;

/// Beyond any work-group, and far from wrapping.
const HIGHEST: u64 = 1 << 20;

/// A function with the region's parameters that gives how many work-items along dimension 0 have to run: at least one,
/// which sets the state that all share.
pub fn working_items(region: &Function, inputs: &[Input], pointer_bytes: u32) -> Option<Function> {
    let Terminator::Branch(condition, ref edges) = region.blocks[Function::ENTRY].terminator else { return None };
    let varies = varying(region);
    let works_if =
        [true, false].into_iter().find(|&truth| is_idle(region, inputs, &varies, edges[usize::from(truth)].target))?;
    let (predicate, limit) = limit(region, &varies, condition, works_if)?;

    let mut function = region.clone();
    let builder = &mut Builder::new(&mut function, Function::ENTRY, pointer_bytes);
    let size = Type::int(pointer_bytes);
    let natural = if predicate.is_signed() { builder.with_constant(BinaryOp::SMax, limit, 0) } else { limit };
    let low = builder.with_constant(BinaryOp::UMin, natural, HIGHEST);
    let low = builder.resize(low, false, size);
    let is_strict = matches!(predicate, Predicate::SLt | Predicate::ULt);
    let count = builder.with_constant(if is_strict { BinaryOp::UMax } else { BinaryOp::Add }, low, 1);
    builder.terminate(Terminator::Return(vec![count]));
    function.returns = vec![size];
    edit::retain_insts(&mut function, |_, instruction| !instruction.op.has_effect());
    epicl_passes::clean(&mut function, pointer_bytes);
    epicl_passes::compact(&mut function);
    Some(function)
}

/// Whatever does not follow from the inputs and the arguments alone.
fn varying(region: &Function) -> Table<Value, bool> {
    let mut varies = region.values.table(false);
    for &block in &Cfg::of(region).order {
        region.blocks[block].params.iter().for_each(|&param| varies[param] = block != Function::ENTRY);
        for instruction @ Instruction { op, args, results, .. } in region.block_insts(block) {
            let is_fixed = match op {
                Op::Query(query, _) => !matches!(query, Query::LocalId | Query::GlobalId),
                _ => op.is_pure() || edit::argument_offset(region, instruction).is_some(),
            };
            let found = !is_fixed || args.iter().any(|&arg| varies[arg]);
            results.iter().for_each(|&result| varies[result] = found);
        }
    }
    varies
}

/// Whether a work-item that goes from the entry to `start` does nothing but set the state that all share.
fn is_idle(region: &Function, inputs: &[Input], varies: &Table<Value, bool>, start: Block) -> bool {
    let is_state = |address: Value| {
        let mut params = region.blocks[Function::ENTRY].params.iter().zip(inputs);
        params.any(|(&param, input)| param == address && matches!(input, Input::NextRegion | Input::NextState(_)))
    };
    let is_quiet = |block: Block| {
        region.block_insts(block).all(|Instruction { op, args, .. }| match op {
            Op::Store(_) => is_state(args[0]),
            _ => !op.has_effect(),
        })
    };
    let (mut work, mut seen) = (vec![start], region.blocks.table(false));
    while let Some(block) = work.pop() {
        if !is_quiet(block) || region.blocks[block].terminator.operands().iter().any(|&value| varies[value]) {
            return false;
        }
        work.extend(region.successors(block).filter(|&next| !std::mem::replace(&mut seen[next], true)));
    }
    is_quiet(Function::ENTRY)
}

/// A comparison of the local id with a fixed value that holds wherever `condition` is `truth`.
fn limit(region: &Function, varies: &Table<Value, bool>, condition: Value, truth: bool) -> Option<(Predicate, Value)> {
    use Predicate::*;
    let is_id = |value: Value| {
        let source = |&value: &Value| {
            let step = region.producer(value)?;
            let keeps = matches!(step.op, Op::Convert(Conversion::Narrow | Conversion::SExt | Conversion::ZExt));
            (keeps && region.ty(value).bits(8) >= 32).then(|| step.args[0])
        };
        let root = std::iter::successors(Some(value), source).last().and_then(|root| region.producer(root));
        root.is_some_and(|root| root.op == Op::Query(Query::LocalId, 0))
    };
    let Instruction { op, args, .. } = region.producer(condition)?;
    match (*op, truth) {
        (Op::Binary(BinaryOp::And, _), true) | (Op::Binary(BinaryOp::Or, _), false) => {
            let mut parts = args
                .iter()
                .filter(|&&part| region.producer(part).is_some_and(|part| matches!(part.op, Op::Compare(_))));
            parts.find_map(|&part| limit(region, varies, part, truth))
        }
        (Op::Compare(predicate), _) => {
            let side = (0..2).find(|&side| is_id(args[side]) && !varies[args[1 - side]])?;
            // Each row has the comparison as it is written with the id first, or second, and true or false.
            let rows = [
                [SLt, SGt, SGe, SLe],
                [SLe, SGe, SGt, SLt],
                [ULt, UGt, UGe, ULe],
                [ULe, UGe, UGt, ULt],
                [Eq, Eq, Ne, Ne],
            ];
            rows.into_iter()
                .find(|row| row[side + 2 * usize::from(!truth)] == predicate)
                .map(|row| (row[0], args[1 - side]))
        }
        _ => None,
    }
}
