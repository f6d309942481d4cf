//! Turns `if (c) p[i] = a; else p[i] = b;` into one store after the branches, which needs no mask.

use crate::edit;
use epicl_ir::*;

/// How deep two addresses are compared.
const MAX_DEPTH: u32 = 8;
/// Blocks with more edges into them, and stores beyond this many, are left alone.
const MAX_EDGES: usize = 32;
const MAX_STORES: usize = 16;

/// Gives whether it moved any.
pub fn sink_stores(function: &mut Function, pointer_bytes: u32) -> bool {
    let cfg = Cfg::of(function);
    let mut incoming = edit::incoming_edges(function, &cfg);
    let mut changed = false;
    for &join in &cfg.order {
        let mut edges = std::mem::take(&mut incoming[join]);
        if !(2..=MAX_EDGES).contains(&edges.len()) {
            continue;
        }
        let closes_cycle = cfg.predecessors[join].iter().any(|&from| cfg.position(from) >= cfg.position(join));
        edges.retain(|&(from, _)| !closes_cycle && matches!(function.blocks[from].terminator, Terminator::Jump(_)));
        let Some(&(first, _)) = edges.iter().find(|&&(from, _)| last_store(function, from).is_some()) else { continue };
        edges.retain(|&(from, _)| end_alike(function, first, from));
        if edges.len() < 2 {
            continue;
        }
        let target = if edges.len() == cfg.predecessors[join].len() {
            join
        } else {
            edit::add_forwarder(function, join, &edges)
        };
        let arms: Vec<Block> = edges.into_iter().map(|(from, _)| from).collect();
        for _ in 0..MAX_STORES {
            if !arms.iter().all(|&arm| end_alike(function, first, arm)) {
                break;
            }
            sink(&mut Builder::new(function, target, pointer_bytes), &arms);
            changed = true;
        }
    }
    changed
}

/// The position of a plain store after which the block only computes.
fn last_store(function: &Function, block: Block) -> Option<usize> {
    let insts = &function.blocks[block].insts;
    let position = insts.iter().rposition(|&inst| !function.insts[inst].op.is_pure())?;
    matches!(function.insts[insts[position]].op, Op::Store(access) if !access.volatile).then_some(position)
}

fn end_alike(function: &Function, a: Block, b: Block) -> bool {
    let store = |block: Block| Some(&function.insts[function.blocks[block].insts[last_store(function, block)?]]);
    store(a).zip(store(b)).is_some_and(|(a, b)| {
        a.op == b.op
            && function.ty(a.args[1]) == function.ty(b.args[1])
            && are_equal(function, a.args[0], b.args[0], MAX_DEPTH)
    })
}

fn are_equal(function: &Function, a: Value, b: Value, depth: u32) -> bool {
    let computed_alike = |(x, y): (&Instruction, &Instruction)| {
        (x.op, function.ty(a)) == (y.op, function.ty(b))
            && x.op.is_pure()
            && x.args.iter().zip(&y.args).all(|(&a, &b)| are_equal(function, a, b, depth - 1))
    };
    a == b || (depth > 0 && function.producer(a).zip(function.producer(b)).is_some_and(computed_alike))
}

/// Moves the last store of each arm to the start of the builder's block, which only they lead to.
fn sink(builder: &mut Builder, arms: &[Block]) {
    let mut stores = Vec::new();
    for &arm in arms {
        let position = last_store(builder.function, arm).expect("the arms end in stores");
        let inst = builder.function.blocks[arm].insts.remove(position);
        let store = builder.function.insts[inst].clone();
        builder.function.blocks[arm].terminator.edges_mut()[0].args.push(store.args[1]);
        stores.push(store);
    }
    let value = builder.function.add_param(builder.block, builder.function.ty(stores[0].args[1]));
    let body = std::mem::take(&mut builder.function.blocks[builder.block].insts);
    builder.location = stores[0].location;
    let address = compute_again(builder, stores.iter().map(|store| store.args[0]).collect());
    builder.push(stores[0].op, &[address, value], &[]);
    builder.function.blocks[builder.block].insts.extend(body);
}

/// Of values that are equal, one for each arm. A value that all arms use is available after them.
fn compute_again(builder: &mut Builder, values: Vec<Value>) -> Value {
    if values.iter().all(|&value| value == values[0]) {
        return values[0];
    }
    let producers: Vec<Instruction> =
        values.iter().filter_map(|&value| builder.function.producer(value)).cloned().collect();
    let operand = |index: usize| producers.iter().map(|producer| producer.args[index]).collect();
    let args: Values = (0..producers[0].args.len()).map(|index| compute_again(builder, operand(index))).collect();
    builder.value(producers[0].op, &args, builder.function.ty(values[0]))
}
