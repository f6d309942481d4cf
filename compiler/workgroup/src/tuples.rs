//! Finds the components of OpenCL's vectors again in the scalar IR. The front ends treat all components alike, so the
//! users of each come in the same order.

use crate::estimate::TURNS;
use crate::linear::Linear;
use epicl_ir::*;

#[derive(Clone, Copy)]
pub enum User {
    Operand(Inst),
    Param(Value),
    Terminator,
}

/// Where each instruction stands, and what uses each value.
pub struct Layout {
    pub order: Vec<Block>,
    pub places: Table<Inst, (Block, usize)>,
    /// How often each block runs, roughly.
    pub weights: Table<Block, f64>,
    pub users: Table<Value, Vec<User>>,
    /// For each parameter, where each edge comes from and its argument.
    pub incoming: Table<Value, Vec<(Block, Value)>>,
}

impl Layout {
    pub fn of(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        let weights =
            function.blocks.ids().map(|block| TURNS.powi(loops.around(block).take(4).count() as i32)).collect();
        let mut places = function.insts.table((Function::ENTRY, 0));
        let (mut users, mut incoming) = (function.values.table(Vec::new()), function.values.table(Vec::new()));
        for &block in &cfg.order {
            let BlockData { insts, terminator, .. } = &function.blocks[block];
            for (position, &inst) in insts.iter().enumerate() {
                places[inst] = (block, position);
                function.insts[inst].args.iter().for_each(|&arg| users[arg].push(User::Operand(inst)));
            }
            terminator.operands().iter().for_each(|&value| users[value].push(User::Terminator));
            for edge in terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    users[arg].push(User::Param(param));
                    incoming[param].push((block, arg));
                }
            }
        }
        Self { order: cfg.order, places, weights, users, incoming }
    }

    /// What each edge passes to these parameters of one block, and where it comes from.
    pub fn arguments(&self, params: &[Value]) -> impl Iterator<Item = (Block, Vec<Value>)> {
        let passed = move |edge: usize| params.iter().map(|&param| self.incoming[param][edge].1).collect();
        self.incoming[params[0]].iter().enumerate().map(move |(edge, &(from, _))| (from, passed(edge)))
    }

    /// The instructions from the first of these to the last, if they are in one block.
    pub fn span<'f>(&self, function: &'f Function, insts: &[Inst]) -> Option<&'f [Inst]> {
        let block = self.places[insts[0]].0;
        insts.iter().all(|&inst| self.places[inst].0 == block).then_some(())?;
        let positions = insts.iter().map(|&inst| self.places[inst].1);
        Some(&function.blocks[block].insts[positions.clone().min()?..=positions.max()?])
    }
}

/// An instruction's result, or what it stores.
pub fn moved(instruction: &Instruction) -> Value {
    instruction.results.first().copied().unwrap_or_else(|| instruction.args[1])
}

pub fn producers(function: &Function, values: &[Value]) -> Option<Vec<Inst>> {
    values.iter().map(|&value| if let Def::Inst(inst) = function.def(value) { Some(inst) } else { None }).collect()
}

/// Whether accesses are neighbours in this order, and can all run at any one place of their `span`.
pub fn can_move_as_one(function: &Function, accesses: &[Inst], span: &[Inst]) -> bool {
    const MAX_SPAN: usize = 512;
    let first = &function.insts[accesses[0]];
    let (start, ty) = (Linear::of(function, first.args[0], false), function.ty(moved(first)));
    let follows = |(index, &inst): (usize, &Inst)| {
        let address = Linear::of(function, function.insts[inst].args[0], false);
        address.parts == start.parts
            && address.offset.wrapping_sub(start.offset) == index as i64 * i64::from(ty.bytes(8))
    };
    let is_constant = |op| matches!(op, Op::Load(Access { space: AddressSpace::Constant, volatile: false, .. }));
    let is_passed = |inst: &Inst| match function.insts[*inst].op {
        Op::Load(access) if !first.results.is_empty() => !access.volatile,
        op => op.is_pure() || is_constant(op) || is_constant(first.op) || accesses.contains(inst),
    };
    // A pointer's size is not known here.
    ty != Type::Ptr && span.len() <= MAX_SPAN && accesses.iter().enumerate().all(follows) && span.iter().all(is_passed)
}

/// The runs of a block's loads, or of its stores, that are neighbours. `count` says how many an access wants in its run.
pub fn neighbours(function: &Function, block: Block, count: impl Fn(&Instruction) -> Option<usize>) -> Vec<Vec<Inst>> {
    let mut accesses = Vec::new();
    for &inst in &function.blocks[block].insts {
        let instruction = &function.insts[inst];
        if let Some(count) = matches!(instruction.op, Op::Load(_) | Op::Store(_)).then(|| count(instruction)).flatten()
        {
            let Linear { parts, offset, .. } = Linear::of(function, instruction.args[0], false);
            accesses.push(((count, function.ty(moved(instruction)), instruction.results.len(), parts), offset, inst));
        }
    }
    accesses.sort();
    let (mut found, mut rest) = (Vec::new(), &accesses[..]);
    while let Some(&((count, ty, ..), ..)) = rest.first() {
        let follows =
            |two: &[(_, i64, _)]| two[0].0 == two[1].0 && two[1].1.wrapping_sub(two[0].1) == i64::from(ty.bytes(8));
        let run = rest.get(..count).filter(|run| run.windows(2).all(follows));
        found.extend(run.map(|run| run.iter().map(|access| access.2).collect()));
        rest = &rest[run.map_or(1, <[_]>::len)..];
    }
    found
}
