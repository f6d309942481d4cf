//! Small changes to a function that several steps make.

use crate::Input;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Every instruction in a reachable block.
pub fn instructions(function: &Function) -> impl Iterator<Item = &Instruction> {
    Cfg::of(function).order.into_iter().flat_map(|block| function.block_insts(block))
}

pub fn input(function: &Function, input: Input) -> Value {
    let index = Input::COMMON.iter().position(|&common| common == input).expect("one of the common inputs");
    function.blocks[Function::ENTRY].params[index]
}

/// Puts what `build` appends before the first instruction of the function.
pub fn at_entry<T>(function: &mut Function, pointer_bytes: u32, build: impl FnOnce(&mut Builder) -> T) -> T {
    let old = std::mem::take(&mut function.blocks[Function::ENTRY].insts);
    let built = build(&mut Builder::new(function, Function::ENTRY, pointer_bytes));
    function.blocks[Function::ENTRY].insts.extend(old);
    built
}

pub fn replace_uses(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    if replacements.is_empty() {
        return;
    }
    for block in function.blocks.ids() {
        function.map_uses(block, |value| replacements.get(&value).copied().unwrap_or(value));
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
    let mut address =
        function.producer(*instruction.args.first().filter(|_| matches!(instruction.op, Op::Load(_)))?)?;
    let mut offset = 0u64;
    while address.op == Op::PtrAdd {
        offset = offset.checked_add(function.as_const(address.args[1])?)?;
        address = function.producer(address.args[0])?;
    }
    /// Beyond any argument block, and so code that cannot run.
    const LIMIT: u64 = 1 << 16;
    (address.op == Op::Query(Query::Arguments, 0) && offset < LIMIT).then_some(offset)
}
