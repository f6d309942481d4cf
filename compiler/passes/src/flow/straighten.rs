//! Removes jumps that lead only to other jumps.

use crate::edit::Replacements;
use epicl_ir::*;

/// Joins each block with a successor that has no other predecessor.
pub fn merge_blocks(function: &mut Function) {
    let cfg = Cfg::of(function);
    let mut replacements = Replacements::default();
    for &block in &cfg.order {
        while matches!(&function.blocks[block].terminator, Terminator::Jump(e) if cfg.predecessors[e.target].len() == 1)
        {
            absorb_successor(function, block, &mut replacements);
        }
    }
    replacements.apply(function);
}

/// `block` ends in a jump, which is the only way into its target.
pub(super) fn absorb_successor(function: &mut Function, block: Block, replacements: &mut Replacements) {
    let Terminator::Jump(edge) = std::mem::take(&mut function.blocks[block].terminator) else { return };
    let successor = std::mem::take(&mut function.blocks[edge.target]);
    successor.params.iter().zip(edge.args).for_each(|(&param, arg)| replacements.insert(param, arg));
    let data = &mut function.blocks[block];
    data.insts.extend(successor.insts);
    data.terminator = successor.terminator;
    data.location = successor.location;
}

/// Sends edges past blocks that only jump and, if `threads`, past those that only branch on what the edge decides, as
/// after `&&` and `||`. Gives whether an edge went past a branch.
pub fn bypass_empty_blocks(function: &mut Function, threads: bool) -> bool {
    let cfg = Cfg::of(function);
    let mut can_bypass = function.blocks.table(false);
    for &block in &cfg.order {
        let is_header = cfg.predecessors[block].iter().any(|&from| cfg.position(from) >= cfg.position(block));
        let BlockData { insts, terminator, .. } = &function.blocks[block];
        can_bypass[block] = insts.is_empty() && !is_header && (threads || matches!(terminator, Terminator::Jump(_)));
    }
    for &block in &cfg.order {
        let operands = function.block_insts(block).flat_map(|inst| inst.args.iter().copied());
        for value in operands.chain(function.blocks[block].terminator.uses()) {
            match function.def(value) {
                Def::Param(home) if home != block => can_bypass[home] = false,
                _ => {}
            }
        }
    }
    let mut threaded = false;
    // Last block first, so that the edges of a block that is passed are final already.
    for &block in cfg.order.iter().rev() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let condition = if let Terminator::Branch(condition, _) = terminator { Some(condition) } else { None };
        for (index, edge) in terminator.edges_mut().iter_mut().enumerate() {
            while can_bypass[edge.target]
                && let Some(onward) = way_on(function, edge, condition.map(|condition| (condition, index == 0)))
            {
                threaded |= !matches!(function.blocks[edge.target].terminator, Terminator::Jump(_));
                *edge = onward;
            }
        }
        function.blocks[block].terminator = terminator;
    }
    threaded
}

/// The edge by which a work-item leaves the target of `edge`, on which the condition `known` has the given truth.
fn way_on(function: &Function, edge: &Edge, known: Option<(Value, bool)>) -> Option<Edge> {
    let target = &function.blocks[edge.target];
    let at_source = |value: Value| match function.def(value) {
        Def::Param(home) if home == edge.target => {
            target.params.iter().position(|&param| param == value).map_or(value, |index| edge.args[index])
        }
        _ => value,
    };
    let onward = match &target.terminator {
        Terminator::Jump(onward) => onward,
        Terminator::Branch(condition, edges) => {
            let condition = at_source(*condition);
            let truth = known.filter(|known| known.0 == condition).map(|known| known.1);
            &edges[usize::from(!truth.or(function.as_const(condition).map(|bits| bits != 0))?)]
        }
        _ => return None,
    };
    Some(Edge { target: onward.target, args: onward.args.iter().map(|&arg| at_source(arg)).collect() })
}
