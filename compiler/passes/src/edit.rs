//! Small tools that the passes share.

use epicl_ir::*;

/// Values that stand for others from now on.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        if self.0.len() <= old.index() {
            self.0.resize(old.index() + 1, None);
        }
        self.0[old.index()] = Some(new);
    }

    pub fn contains(&self, value: Value) -> bool {
        matches!(self.0.get(value.index()), Some(Some(_)))
    }

    pub fn resolve(&mut self, mut value: Value) -> Value {
        let mut last = value;
        while let Some(&Some(next)) = self.0.get(last.index()) {
            last = next;
        }
        while value != last {
            value = self.0[value.index()].replace(last).unwrap_or(last);
        }
        last
    }

    pub fn apply(&mut self, function: &mut Function) {
        if !self.0.is_empty() {
            function.blocks.ids().for_each(|block| function.map_uses(block, |value| self.resolve(value)));
        }
    }
}

/// The reachable blocks' shape, dominators and loops.
pub fn analyse(function: &Function) -> (Cfg, Dominators, Loops) {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let loops = Loops::of(&cfg, &dominators);
    (cfg, dominators, loops)
}

/// The dominator tree in preorder. A block comes after its predecessors, but for those that close a cycle.
pub fn dominator_preorder(dominators: &Dominators) -> Vec<Block> {
    let (mut order, mut stack) = (Vec::new(), vec![Function::ENTRY]);
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(dominators.children[block].iter().rev());
    }
    order
}

/// The edges into each block, as their source and their index there.
pub fn incoming_edges(function: &Function, cfg: &Cfg) -> Table<Block, Vec<(Block, usize)>> {
    let mut incoming = function.blocks.table(Vec::new());
    for &block in &cfg.order {
        function.successors(block).enumerate().for_each(|(index, target)| incoming[target].push((block, index)));
    }
    incoming
}

pub fn edge(function: &Function, (source, index): (Block, usize)) -> &Edge {
    &function.blocks[source].terminator.edges()[index]
}

/// The measure of code that budgets use.
pub fn size_of(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| function.blocks[block].insts.len() + 1).sum()
}

pub fn function_size(function: &Function) -> usize {
    if function.is_declaration() { 0 } else { size_of(function, &Cfg::of(function).order) }
}

/// Drops the parameters that `keep` rejects, and their arguments.
pub fn retain_params(function: &mut Function, order: &[Block], keep: impl Fn(Value) -> bool) {
    for &block in order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    order[1..].iter().for_each(|&block| function.blocks[block].params.retain(|&param| keep(param)));
}

/// Sends edges that entered `target` through a new block, which has the same parameters.
pub fn add_forwarder(function: &mut Function, target: Block, edges: &[(Block, usize)]) -> Block {
    let block = function.add_block();
    let params = function.blocks[target].params.clone();
    let args = params.into_iter().map(|param| function.add_param(block, function.ty(param))).collect();
    function.blocks[block].terminator = Terminator::Jump(Edge { target, args });
    function.blocks[block].location = function.blocks[target].location;
    edges.iter().for_each(|&(source, index)| function.blocks[source].terminator.edges_mut()[index].target = block);
    block
}

/// Runs `body` if `condition` holds. Gives what it gives, or else `otherwise`.
pub fn when(
    builder: &mut Builder,
    condition: Value,
    otherwise: Vec<Value>,
    body: impl FnOnce(&mut Builder) -> Vec<Value>,
) -> Vec<Value> {
    let (taken, after) = (builder.function.add_block(), builder.function.add_block());
    let results =
        otherwise.iter().map(|&value| builder.function.add_param(after, builder.function.ty(value))).collect();
    builder.terminate(Terminator::Branch(condition, [taken.into(), Edge { target: after, args: otherwise }]));
    builder.block = taken;
    let args = body(builder);
    builder.terminate(Terminator::Jump(Edge { target: after, args }));
    builder.block = after;
    results
}
