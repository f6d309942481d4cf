//! Replaces branches around a little pure code by selects, and chained branches by one on `and` or `or`.

use super::straighten::absorb_successor;
use crate::edit::Replacements;
use epicl_ir::*;

/// In instructions that run although their result may not be needed, selects included.
const MAX_COST: usize = 12;
/// Longer blocks are left to `merge_blocks`, which joins a chain without copying it again and again.
const MAX_ABSORBED: usize = 32;

/// Gives whether it removed a branch.
pub fn speculate(function: &mut Function, pointer_bytes: u32) -> bool {
    let cfg = Cfg::of(function);
    let entries = cfg.predecessors.values().map(Vec::len).collect();
    let mut pass = Speculation { function, pointer_bytes, entries, replacements: Replacements::default() };
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        while pass.flatten_diamond(block).or_else(|| (0..2).find_map(|side| pass.join_branches(block, side))).is_some()
        {
            changed = true;
        }
    }
    pass.replacements.apply(function);
    changed
}

struct Speculation<'f> {
    function: &'f mut Function,
    pointer_bytes: u32,
    /// How many edges enter each block.
    entries: Table<Block, usize>,
    replacements: Replacements,
}

fn is_cheap(op: Op) -> bool {
    use BinaryOp::*;
    op.is_pure() && !matches!(op, Op::Binary(SDiv | UDiv | SRem | URem | FDiv, _) | Op::Unary(UnaryOp::Sqrt))
}

fn differences(a: &Edge, b: &Edge) -> usize {
    a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count()
}

impl Speculation<'_> {
    /// The target of `edge`, if its instructions may run before the branch.
    fn movable(&self, edge: &Edge) -> Option<&BlockData> {
        let data = &self.function.blocks[edge.target];
        let is_small = self.entries[edge.target] == 1 && data.params.is_empty() && data.insts.len() <= MAX_COST;
        (is_small && self.function.block_insts(edge.target).all(|inst| is_cheap(inst.op))).then_some(data)
    }

    fn hoist(&mut self, from: Block, into: Block) {
        let insts = std::mem::take(&mut self.function.blocks[from]).insts;
        self.function.blocks[into].insts.extend(insts);
    }

    fn builder(&mut self, block: Block) -> Builder<'_> {
        let location = self.function.blocks[block].location;
        Builder { function: self.function, block, location, pointer_bytes: self.pointer_bytes }
    }

    /// One edge in place of two to the same block.
    fn blend(&mut self, block: Block, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
        self.entries[if_true.target] -= 1;
        let mut builder = self.builder(block);
        let pairs = if_true.args.iter().zip(&if_false.args);
        let args = pairs.map(|(&a, &b)| if a == b { a } else { builder.select(condition, a, b) }).collect();
        Edge { target: if_true.target, args }
    }

    fn flatten_diamond(&mut self, block: Block) -> Option<()> {
        let Terminator::Branch(condition, edges) = &self.function.blocks[block].terminator else { return None };
        let [(a, a_arm), (b, b_arm)] = edges.each_ref().map(|edge| match self.movable(edge) {
            Some(BlockData { terminator: Terminator::Jump(onward), .. }) => (onward, Some(edge.target)),
            _ => (edge, None),
        });
        let arms = [a_arm, b_arm].into_iter().flatten();
        let moved: usize = arms.clone().map(|arm| self.function.blocks[arm].insts.len()).sum();
        if a.target != b.target || moved + differences(a, b) > MAX_COST {
            return None;
        }
        let (condition, a, b) = (*condition, a.clone(), b.clone());
        arms.for_each(|arm| self.hoist(arm, block));
        self.function.blocks[block].terminator = Terminator::Jump(self.blend(block, condition, &a, &b));
        if self.entries[a.target] == 1 && self.function.blocks[a.target].insts.len() <= MAX_ABSORBED {
            absorb_successor(self.function, block, &mut self.replacements);
        }
        Some(())
    }

    /// The successor on `side` branches too, and one of its ways is this block's other way.
    fn join_branches(&mut self, block: Block, side: usize) -> Option<()> {
        let Terminator::Branch(first, edges) = &self.function.blocks[block].terminator else { return None };
        let (middle, shared) = (edges[side].target, &edges[1 - side]);
        let data = self.movable(&edges[side])?;
        let Terminator::Branch(second, inner) = &data.terminator else { return None };
        let inner_side = usize::from(inner[0].target == shared.target);
        let (onward, inner_shared) = (&inner[inner_side], &inner[1 - inner_side]);
        if inner_shared.target != shared.target || data.insts.len() + differences(shared, inner_shared) > MAX_COST {
            return None;
        }
        let (first, second, onward) = (*first, *second, onward.clone());
        let (shared, inner_shared) = (shared.clone(), inner_shared.clone());
        self.hoist(middle, block);
        let mut builder = self.builder(block);
        // The joined condition keeps the sense of the first.
        let second = if inner_side == side { second } else { builder.unary(UnaryOp::Not, second) };
        let condition = builder.binary([BinaryOp::And, BinaryOp::Or][side], first, second);
        let edges = match side {
            0 => [onward, self.blend(block, first, &inner_shared, &shared)],
            _ => [self.blend(block, first, &shared, &inner_shared), onward],
        };
        self.function.blocks[block].terminator = Terminator::Branch(condition, edges);
        Some(())
    }
}
