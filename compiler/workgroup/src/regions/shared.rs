//! The values that all work-items of a group share, although they run one after another.

use epicl_ir::uniformity::{self, Domain, Uniformity};
use epicl_ir::*;

/// `barriers` are the blocks that follow one.
pub fn analyse(
    function: &Function,
    structure: &Structure,
    barriers: &[Block],
    summaries: &Summaries,
    extent: Option<[u32; 3]>,
) -> Uniformity<bool> {
    let is_ordered = after_synchronisation(function, &structure.cfg, barriers, summaries);
    uniformity::analyse(function, structure, &mut Shared { function, summaries, is_ordered, extent })
}

/// The instructions that may follow an atomic or the like with no barrier between. Work-items can take turns there,
/// and find different values at one address without a race.
fn after_synchronisation(
    function: &Function,
    cfg: &Cfg,
    barriers: &[Block],
    summaries: &Summaries,
) -> Table<Inst, bool> {
    let mut follows = function.insts.table(false);
    let mut is_entered = function.blocks.table(false);
    barriers.iter().for_each(|&barrier| is_entered[barrier] = true);
    let mut work = Vec::new();
    for &block in &cfg.order {
        let insts = &function.blocks[block].insts;
        if let Some(first) = insts.iter().position(|&inst| summaries.synchronises(function.insts[inst].op)) {
            insts[first..].iter().for_each(|&inst| follows[inst] = true);
            work.extend(function.successors(block));
        }
    }
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut is_entered[block], true) {
            function.blocks[block].insts.iter().for_each(|&inst| follows[inst] = true);
            work.extend(function.successors(block));
        }
    }
    follows
}

struct Shared<'a> {
    function: &'a Function,
    summaries: &'a Summaries,
    is_ordered: Table<Inst, bool>,
    extent: Option<[u32; 3]>,
}

impl Domain for Shared<'_> {
    type Fact = bool;

    fn given(&self, value: Value) -> bool {
        !matches!(self.function.def(value), Def::Slot(_))
    }

    fn computed(&mut self, _: Block, inst: Inst, is_shared: &Table<Value, bool>) -> bool {
        let Instruction { op, args, .. } = &self.function.insts[inst];
        let follows_operands = match *op {
            Op::Query(Query::LocalId | Query::GlobalId, d) => {
                self.extent.is_some_and(|extent| extent[usize::from(d)] == 1)
            }
            Op::Load(access) => !access.volatile && (access.space == AddressSpace::Constant || !self.is_ordered[inst]),
            op => !self.summaries.has_effect(op),
        };
        follows_operands && args.iter().all(|&arg| is_shared[arg])
    }

    fn join(&self, _: Value, &a: &bool, &b: &bool) -> bool {
        a && b
    }

    fn varying(&self) -> bool {
        false
    }

    fn is_uniform(&is_shared: &bool) -> bool {
        is_shared
    }
}
