//! `return f(...)` and `return x * f(...)` inside `f` become jumps to its start.

use epicl_ir::*;

/// A block that ends in a call of its own function.
struct TailCall {
    block: Block,
    call: Inst,
    /// The instruction that combines the call's result with another value, its operation, and that value.
    combination: Option<(Inst, BinaryOp, Value)>,
}

/// The function is compact before and afterwards.
pub fn turn_calls_into_loop(function: &mut Function, id: FuncId) {
    // A callee may be given the address of its caller's variable, which has to stay apart from its own.
    if !function.slots.is_empty() {
        return;
    }
    let blocks = Cfg::of(function).order;
    let mut calls: Vec<_> = blocks.iter().filter_map(|&block| tail_call(function, block, id)).collect();
    let operation = calls.iter().find_map(|call| call.combination).map(|(_, op, _)| op);
    calls.retain(|call| call.combination.is_none_or(|(_, op, _)| Some(op) == operation));
    if calls.is_empty() {
        return;
    }
    let header = move_entry(function);
    let moved = |block| if block == Function::ENTRY { header } else { block };
    let accumulator = operation.map(|op| {
        let ty = function.returns[0];
        let neutral = function.constant(ty, neutral(op).unwrap_or(0));
        function.blocks[Function::ENTRY].terminator.edges_mut()[0].args.push(neutral);
        (op, function.add_param(header, ty))
    });
    let accumulate = |function: &mut Function, block: Block, value: Option<Value>| {
        let (op, sum) = accumulator?;
        let mut b = Builder::new(function, block, 0);
        Some(value.map_or(sum, |value| b.binary(op, sum, value)))
    };
    for TailCall { block, call, combination } in calls {
        let block = moved(block);
        function.blocks[block].insts.retain(|&inst| inst != call && Some(inst) != combination.map(|found| found.0));
        let mut args = function.insts[call].args.to_vec();
        args.extend(accumulate(function, block, combination.map(|(_, _, other)| other)));
        function.blocks[block].terminator = Terminator::Jump(Edge { target: header, args });
    }
    for block in blocks.into_iter().map(moved) {
        if let Terminator::Return(values) = &function.blocks[block].terminator
            && let Some(total) = values.first().copied().and_then(|value| accumulate(function, block, Some(value)))
        {
            function.blocks[block].terminator = Terminator::Return(vec![total]);
        }
    }
    crate::compact(function);
}

/// Of an operation that is associative and commutative.
fn neutral(op: BinaryOp) -> Option<u64> {
    match op {
        BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => Some(0),
        BinaryOp::Mul => Some(1),
        BinaryOp::And => Some(u64::MAX),
        _ => None,
    }
}

fn tail_call(function: &Function, block: Block, id: FuncId) -> Option<TailCall> {
    let insts = &function.blocks[block].insts;
    let index = insts.iter().rposition(|&inst| !function.insts[inst].op.is_pure())?;
    let (call, returned) = (insts[index], returned_values(function, block)?);
    let results = Some(&function.insts[call]).filter(|call| call.op == Op::Call(id)).map(|call| &call.results)?;
    let uses_result = |&&inst: &&Inst| function.insts[inst].args.iter().any(|arg| results.contains(arg));
    let combination = match insts[index + 1..].iter().filter(uses_result).collect::<Vec<_>>()[..] {
        [] if returned[..] == results[..] => None,
        [&only] => {
            let Instruction { op: Op::Binary(op, _), ref args, results: ref combined, .. } = function.insts[only]
            else {
                return None;
            };
            let is_used = insts.iter().any(|&inst| function.insts[inst].args.contains(&combined[0]));
            let other = *args.iter().find(|arg| !results.contains(arg))?;
            Some((neutral(op).is_some() && returned[..] == combined[..] && !is_used).then_some((only, op, other))?)
        }
        _ => return None,
    };
    Some(TailCall { block, call, combination })
}

/// What the function returns after this block, if nothing else happens on the way.
fn returned_values(function: &Function, block: Block) -> Option<Vec<Value>> {
    match &function.blocks[block].terminator {
        Terminator::Return(values) => Some(values.clone()),
        Terminator::Jump(Edge { target, args }) => {
            let BlockData { params, insts, terminator: Terminator::Return(values), .. } = &function.blocks[*target]
            else {
                return None;
            };
            let passed = |value: &Value| params.iter().position(|param| param == value).map_or(*value, |at| args[at]);
            insts.is_empty().then(|| values.iter().map(passed).collect())
        }
        _ => None,
    }
}

/// Moves all that the entry has to a new block, since nothing may jump to the entry.
fn move_entry(function: &mut Function) -> Block {
    let header = function.add_block();
    function.blocks[header] = std::mem::take(&mut function.blocks[Function::ENTRY]);
    let mut args = Vec::new();
    for param in function.blocks[header].params.clone() {
        function.values[param].def = Def::Param(header);
        args.push(function.add_param(Function::ENTRY, function.ty(param)));
    }
    function.blocks[Function::ENTRY].terminator = Terminator::Jump(Edge { target: header, args });
    header
}
