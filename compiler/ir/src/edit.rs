//! Small changes to a function that several stages make.

use crate::*;
use rustc_hash::FxHashMap;

/// Every instruction in a reachable block.
pub fn instructions(function: &Function) -> impl Iterator<Item = &Instruction> {
    Cfg::of(function).order.into_iter().flat_map(|block| function.block_insts(block))
}

/// Puts what `build` appends before the first instruction of the function.
pub fn at_entry<T>(function: &mut Function, pointer_bytes: u32, build: impl FnOnce(&mut Builder) -> T) -> T {
    insert(function, Function::ENTRY, 0, pointer_bytes, build)
}

/// Builds instructions before the one at index `at` of a block.
pub fn insert<T>(
    function: &mut Function,
    block: Block,
    at: usize,
    pointer_bytes: u32,
    build: impl FnOnce(&mut Builder) -> T,
) -> T {
    let later = function.blocks[block].insts.split_off(at);
    let built = build(&mut Builder::new(function, block, pointer_bytes));
    function.blocks[block].insts.extend(later);
    built
}

pub fn replace_uses(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    if replacements.is_empty() {
        return;
    }
    for block in function.blocks.ids() {
        function.map_uses(block, |mut value| {
            while let Some(&next) = replacements.get(&value).filter(|&&next| next != value) {
                value = next;
            }
            value
        });
    }
}

/// Offers each instruction to `rewrite`, which may append others and name the value that takes its place.
pub fn rewrite(
    function: &mut Function,
    pointer_bytes: u32,
    mut rewrite: impl FnMut(&mut Builder, &Instruction) -> Option<Value>,
) {
    let mut replacements = FxHashMap::default();
    for block in Cfg::of(function).order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let instruction = function.insts[inst].clone();
            let mut builder = Builder::new(function, block, pointer_bytes);
            builder.location = instruction.location;
            match rewrite(&mut builder, &instruction) {
                Some(value) => drop(replacements.insert(instruction.results[0], value)),
                None => function.blocks[block].insts.push(inst),
            }
        }
    }
    replace_uses(function, &replacements);
}

/// Leads the edges from `sources` to `target` through one new block.
pub fn funnel(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let edges = sources.iter().flat_map(|&source| function.blocks[source].terminator.edges());
    let incoming: Vec<Vec<Value>> = edges.filter(|edge| edge.target == target).map(|edge| edge.args.clone()).collect();
    let differs: Vec<bool> =
        (0..incoming[0].len()).map(|index| incoming.iter().any(|args| args[index] != incoming[0][index])).collect();
    let block = function.add_block();
    let args = (incoming[0].iter().zip(&differs))
        .map(|(&value, &differs)| if differs { function.add_param(block, function.ty(value)) } else { value })
        .collect();
    for &source in sources {
        for edge in function.blocks[source].terminator.edges_mut().iter_mut().filter(|edge| edge.target == target) {
            let mut differs = differs.iter();
            edge.args.retain(|_| differs.next() == Some(&true));
            edge.target = block;
        }
    }
    function.blocks[block].terminator = Terminator::Jump(Edge { target, args });
    block
}

/// The block that defines each instruction's results and each parameter.
pub fn homes(function: &Function, cfg: &Cfg) -> Table<Value, Option<Block>> {
    let mut homes = function.values.table(None);
    for &block in &cfg.order {
        let results = function.block_insts(block).flat_map(|instruction| &instruction.results);
        function.blocks[block].params.iter().chain(results).for_each(|&value| homes[value] = Some(block));
    }
    homes
}

/// The offset in the argument block that the instruction loads from, which it may do anywhere.
pub fn argument_offset(function: &Function, instruction: &Instruction) -> Option<u64> {
    let is_constant_load = matches!(instruction.op, Op::Load(access) if access.space == AddressSpace::Constant);
    let mut address = function.producer(*instruction.args.first().filter(|_| is_constant_load)?)?;
    let mut offset = 0u64;
    while address.op == Op::PtrAdd {
        offset = offset.checked_add(function.as_const(address.args[1])?)?;
        address = function.producer(address.args[0])?;
    }
    /// Beyond any argument block, and so code that cannot run.
    const LIMIT: u64 = 1 << 16;
    (address.op == Op::Query(Query::Arguments, 0) && offset < LIMIT).then_some(offset)
}

/// Removes the instructions that `keep` rejects. Nothing may use their results.
pub fn retain_insts(function: &mut Function, mut keep: impl FnMut(Inst, &Instruction) -> bool) {
    let Function { blocks, insts, .. } = function;
    blocks.values_mut().for_each(|block| block.insts.retain(|&inst| keep(inst, &insts[inst])));
}

/// How often each value is used.
pub fn use_counts(function: &Function, order: &[Block]) -> Table<Value, u32> {
    let mut counts = function.values.table(0);
    for &block in order {
        let args = function.block_insts(block).flat_map(|instruction| instruction.args.iter().copied());
        args.chain(function.blocks[block].terminator.uses()).for_each(|value| counts[value] += 1);
    }
    counts
}

/// As [`rewrite`], but what `expand` appends may branch, and it names a value for each result.
pub fn expand(
    function: &mut Function,
    pointer_bytes: u32,
    mut expand: impl FnMut(&mut Builder, &Instruction) -> Option<Values>,
) {
    let mut replacements = FxHashMap::default();
    for block in Cfg::of(function).order {
        let (terminator, location) = (function.blocks[block].terminator.clone(), function.blocks[block].location);
        let mut builder = Builder::new(function, block, pointer_bytes);
        for inst in std::mem::take(&mut builder.function.blocks[block].insts) {
            let args = &mut builder.function.insts[inst].args;
            args.iter_mut().for_each(|arg| *arg = replacements.get(arg).copied().unwrap_or(*arg));
            let instruction = builder.function.insts[inst].clone();
            builder.location = instruction.location;
            match expand(&mut builder, &instruction) {
                Some(values) => replacements.extend(instruction.results.into_iter().zip(values)),
                None => builder.function.blocks[builder.block].insts.push(inst),
            }
        }
        builder.location = location;
        builder.terminate(terminator);
    }
    replace_uses(function, &replacements);
}

/// Appends a copy of `callee`'s body and gives what it returns. `replace` may name a value for an instruction of
/// `callee` that has one result, which is then left out.
pub fn splice(
    builder: &mut Builder,
    callee: &Function,
    args: &[Value],
    mut replace: impl FnMut(&mut Builder, &Instruction) -> Option<Value>,
) -> Vec<Value> {
    let order = Cfg::of(callee).order;
    let mut blocks = callee.blocks.table(builder.block);
    let mut values = callee.values.table(None);
    for &block in &order {
        let BlockData { ref params, frequency, is_cold, .. } = callee.blocks[block];
        blocks[block] = builder.function.blocks.push(BlockData { frequency, is_cold, ..BlockData::default() });
        params.iter().for_each(|&old| values[old] = Some(builder.function.add_param(blocks[block], callee.ty(old))));
    }
    let after = builder.function.add_block();
    let results = callee.returns.iter().map(|&ty| builder.function.add_param(after, ty)).collect();
    builder.terminate(Terminator::Jump(Edge { target: blocks[Function::ENTRY], args: args.to_vec() }));
    let copy = |function: &mut Function, values: &mut Table<Value, Option<Value>>, old: Value| {
        *values[old].get_or_insert_with(|| match callee.def(old) {
            Def::Slot(slot) => {
                let slot = function.slots.push(callee.slots[slot].clone());
                function.intern(Type::Ptr, Def::Slot(slot))
            }
            def => function.intern(callee.ty(old), def),
        })
    };
    for &block in &order {
        builder.block = blocks[block];
        for instruction in callee.block_insts(block) {
            builder.location = instruction.location;
            let results = replace(builder, instruction).map(|value| [value][..].into()).unwrap_or_else(|| {
                let args: Values = instruction.args.iter().map(|&a| copy(builder.function, &mut values, a)).collect();
                let types: Vec<Type> = instruction.results.iter().map(|&result| callee.ty(result)).collect();
                builder.push(instruction.op, &args, &types)
            });
            instruction.results.iter().zip(results).for_each(|(&old, new)| values[old] = Some(new));
        }
        let mut terminator = callee.blocks[block].terminator.clone();
        terminator.map_uses(|value| copy(builder.function, &mut values, value));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
        builder.location = callee.blocks[block].location;
        let terminator = match terminator {
            Terminator::Return(args) => Terminator::Jump(Edge { target: after, args }),
            Terminator::Unreachable => {
                let args = callee.returns.iter().map(|&ty| builder.constant(ty, 0)).collect();
                Terminator::Jump(Edge { target: after, args })
            }
            other => other,
        };
        builder.terminate(terminator);
    }
    builder.block = after;
    results
}

/// Makes a function without results do nothing unless the condition that `build` computes holds.
pub fn return_unless(function: &mut Function, pointer_bytes: u32, build: impl FnOnce(&mut Builder) -> Value) {
    let params = std::mem::take(&mut function.blocks[Function::ENTRY].params);
    let body = std::mem::replace(&mut function.blocks[Function::ENTRY], BlockData { params, ..BlockData::default() });
    let body = function.blocks.push(body);
    let skip = function.blocks.push(BlockData { terminator: Terminator::Return(Vec::new()), ..BlockData::default() });
    let mut builder = Builder::new(function, Function::ENTRY, pointer_bytes);
    let condition = build(&mut builder);
    builder.branch(condition, body, skip);
}
