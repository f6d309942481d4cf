//! Makes one atomic addition of the compare-and-exchange loop by which kernels add floats, and the loop of it again once
//! they are vectorised. A loop that may wait for another work-item would keep the whole kernel scalar.

use crate::edit::{self, Replacements};
use epicl_ir::*;

/// A loop that tries to replace `expected` by `expected + term` until it succeeds.
struct Retry {
    header: Block,
    exchange: Inst,
    term: Value,
    subtracts: bool,
    /// Without their bitcasts.
    expected: Value,
    desired: Value,
}

fn uncast(function: &Function, value: Value) -> Value {
    function
        .producer(value)
        .filter(|inst| inst.op == Op::Convert(Conversion::Bitcast))
        .map_or(value, |inst| inst.args[0])
}

/// Gives whether it found any. Folding then finds that the first try succeeds, and drops the loop.
pub fn recognise(function: &mut Function, pointer_bytes: u32) -> bool {
    if !function.insts.values().any(|inst| matches!(inst.op, Op::Atomic(AtomicOp::CompareExchange, _))) {
        return false;
    }
    let (cfg, _, loops) = edit::analyse(function);
    let incoming = edit::incoming_edges(function, &cfg);
    let found: Vec<_> = loops.all.values().filter_map(|data| retry(function, data, &incoming[data.header])).collect();
    let mut replacements = Replacements::default();
    for retry in &found {
        let body = std::mem::take(&mut function.blocks[retry.header].insts);
        let mut builder = Builder::new(function, retry.header, pointer_bytes);
        let (mut stale, mut is_before) = (builder.function.blocks[retry.header].params.clone(), true);
        for inst in body {
            if inst == retry.exchange {
                add_atomically(&mut builder, retry, &stale, &mut replacements);
                is_before = false;
                continue;
            }
            let results = &builder.function.insts[inst].results;
            match results.first().filter(|&&result| is_before && retry.involves(builder.function, result)) {
                Some(&result) => stale.push(result),
                None => builder.function.blocks[retry.header].insts.push(inst),
            }
        }
    }
    replacements.apply(function);
    !found.is_empty()
}

impl Retry {
    fn involves(&self, function: &Function, value: Value) -> bool {
        [self.expected, self.desired].contains(&uncast(function, value))
    }
}

fn retry(function: &Function, data: &Loop, incoming: &[(Block, usize)]) -> Option<Retry> {
    let BlockData { params, insts, terminator: Terminator::Branch(test, edges), .. } = &function.blocks[data.header]
    else {
        return None;
    };
    let is_exchange = |&inst: &Inst| matches!(function.insts[inst].op, Op::Atomic(AtomicOp::CompareExchange, _));
    let position = insts.iter().position(is_exchange).filter(|_| data.blocks.len() <= 2)?;
    let exchange = &function.insts[insts[position]];
    let (address, expected, desired) =
        (exchange.args[0], uncast(function, exchange.args[1]), uncast(function, exchange.args[2]));

    let Instruction { op: Op::Compare(predicate @ (Predicate::Eq | Predicate::Ne)), args: compared, .. } =
        function.producer(*test)?
    else {
        return None;
    };
    let on_success = edges[usize::from(*predicate == Predicate::Ne)].target;
    let tests_success = compared.contains(&exchange.results[0]) && compared.contains(&exchange.args[1]);
    let only_reads = |inst: &Instruction| match inst.op {
        Op::Load(access) => !access.volatile || inst.args[0] == address,
        Op::Atomic(AtomicOp::Load, _) => inst.args[0] == address,
        op => op.is_pure() || std::ptr::eq(inst, exchange),
    };
    let has_other_exit =
        data.blocks[1..].iter().any(|&block| !matches!(function.blocks[block].terminator, Terminator::Jump(_)));
    let is_quiet = data.blocks.iter().flat_map(|&block| function.block_insts(block)).all(only_reads);
    (tests_success && !data.blocks.contains(&on_success) && !has_other_exit && is_quiet).then_some(())?;

    let place = |value: Value| params.iter().position(|&param| param == value);
    let (term, subtracts) = match place(expected).zip(place(desired)) {
        Some((old, new)) => {
            let arriving = |&edge: &(Block, usize)| {
                let args = &edit::edge(function, edge).args;
                addend(function, uncast(function, args[old]), uncast(function, args[new]))
            };
            arriving(&incoming[0]).filter(|&first| incoming.iter().all(|edge| arriving(edge) == Some(first)))?
        }
        None => addend(function, expected, desired)?,
    };
    let retry = Retry { header: data.header, exchange: insts[position], term, subtracts, expected, desired };

    // Each try must guess afresh, and nothing else before the exchange may depend on the guess.
    let before = || insts[..position].iter().map(|&inst| &function.insts[inst]);
    let is_involved = |value: &Value| retry.involves(function, *value);
    let is_read_here =
        before().any(|inst| inst.results[0] == expected && !inst.op.is_pure() && inst.args[0] == address);
    let is_made_here = place(desired).is_some() || before().any(|inst| inst.results[0] == desired);
    let is_apart = before().all(|inst| is_involved(&inst.results[0]) || !inst.args.iter().any(is_involved));
    let is_fresh = (is_read_here || place(expected).is_some()) && is_made_here;
    (is_fresh && is_apart && params.iter().all(is_involved) && !is_involved(&term) && !is_involved(&address))
        .then_some(retry)
}

/// What `new` adds to `old`, and whether it subtracts that instead.
fn addend(function: &Function, old: Value, new: Value) -> Option<(Value, bool)> {
    let Instruction { op: Op::Binary(op, _), args, .. } = function.producer(new)? else { return None };
    match op {
        BinaryOp::FAdd | BinaryOp::FSub if uncast(function, args[0]) == old => Some((args[1], *op == BinaryOp::FSub)),
        BinaryOp::FAdd if uncast(function, args[1]) == old => Some((args[0], false)),
        _ => None,
    }
}

/// `stale` are the guess and the sum, in any type.
fn add_atomically(builder: &mut Builder, retry: &Retry, stale: &[Value], replacements: &mut Replacements) {
    let Instruction { op, args, results, location } = builder.function.insts[retry.exchange].clone();
    let Op::Atomic(_, space) = op else { return };
    builder.location = location;
    let term = if retry.subtracts { builder.unary(UnaryOp::FNeg, retry.term) } else { retry.term };
    let old = builder.value(Op::Atomic(AtomicOp::FAdd, space), &[args[0], term], builder.function.ty(term));
    let new = builder.binary(BinaryOp::FAdd, old, term);
    for &value in stale.iter().chain(&results) {
        let fresh = if uncast(builder.function, value) == retry.desired { new } else { old };
        replacements.insert(value, crate::slots::reinterpret(builder, fresh, builder.function.ty(value)));
    }
}

/// Drops the reads that only gave the first guess to a loop that is gone.
pub fn drop_guesses(function: &mut Function) {
    let order = Cfg::of(function).order;
    let (mut is_used, mut is_summed) = (function.values.table(false), function.values.table(false));
    for &block in &order {
        for inst in function.block_insts(block) {
            inst.args.iter().for_each(|&arg| is_used[arg] = true);
            if let Op::Atomic(AtomicOp::FAdd, _) = inst.op {
                is_summed[inst.args[0]] = true;
            }
        }
        function.blocks[block].terminator.uses().for_each(|value| is_used[value] = true);
    }
    for block in order {
        function.blocks[block].insts.retain(|&inst| {
            let Instruction { op, args, results, .. } = &function.insts[inst];
            !matches!(op, Op::Load(_) | Op::Atomic(AtomicOp::Load, _)) || !is_summed[args[0]] || is_used[results[0]]
        });
    }
}

/// No processor has the instruction.
pub fn expand_float_sums(function: &mut Function, pointer_bytes: u32) {
    if function.insts.values().any(|inst| matches!(inst.op, Op::Atomic(AtomicOp::FAdd, _))) {
        epicl_ir::edit::expand(function, pointer_bytes, |builder, Instruction { op, args, .. }| {
            let Op::Atomic(AtomicOp::FAdd, space) = *op else { return None };
            let add = |builder: &mut Builder, old| builder.binary(BinaryOp::FAdd, old, args[1]);
            Some([update_float(builder, (args[0], space), builder.function.ty(args[1]), add)][..].into())
        });
    }
}

/// Replaces a float atomically by what `update` makes of it, which may run several times. Gives the old value.
pub fn update_float(
    builder: &mut Builder,
    (address, space): (Value, AddressSpace),
    ty: Type,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let (again, after) = (builder.function.add_block(), builder.function.add_block());
    let bits = Type::int(ty.bytes(builder.pointer_bytes));
    let first = builder.value(Op::Atomic(AtomicOp::Load, space), &[address], bits);
    builder.terminate(Terminator::Jump(Edge { target: again, args: vec![first] }));
    builder.block = again;
    let guess = builder.function.add_param(again, bits);
    let old = builder.convert(Conversion::Bitcast, guess, ty);
    let new = update(builder, old);
    let new = builder.convert(Conversion::Bitcast, new, bits);
    let found = builder.value(Op::Atomic(AtomicOp::CompareExchange, space), &[address, guess, new], bits);
    let has_failed = builder.compare(Predicate::Ne, found, guess);
    builder.terminate(Terminator::Branch(has_failed, [Edge { target: again, args: vec![found] }, after.into()]));
    builder.block = after;
    old
}
