//! An unmasked copy of a divergent hammock, for as long as all lanes agree.
//!
//! A loop such as `for (i = id; i < n; i += step)` parts its lanes only at the very end, if at all. Where they part,
//! the masked copy takes over.

use super::widener::Widener;
use epicl_ir::*;

/// The most instructions, times the registers that each takes, that are worth writing twice.
const COPY_LIMIT: usize = 600;
/// How often the lanes part.
const PARTING: f32 = 0.1;
/// How deep a condition is taken apart.
const DEPTH: u32 = 7;

/// Where the masked copy takes over.
enum Handover {
    /// At the branch that opens the hammock.
    AtEntry,
    /// By beginning the loop's turn again.
    SameTurn { header: Block },
    /// The lanes part at the loop's `last` branch, and those that stay begin the next turn.
    NextTurn { last: Block, latch: Block, header: Block },
}

impl Widener<'_> {
    /// Does nothing, and gives false, unless the lanes are likely to agree and can be handed over where they do not.
    pub fn together_then_masked(&mut self, id: HammockId, after: Block) -> bool {
        let Some(handover) = self.handover(id) else { return false };
        let Hammock { entry, exit, .. } = self.source.structure.hammocks[id];
        let (labels, share, parted) = (std::mem::take(&mut self.labels), self.share, self.builder.new_block(PARTING));
        self.share = share * (1.0 - PARTING);
        self.with_jumps(id, after, Some(parted));
        (self.labels, self.share, self.builder.block) = (labels, share * PARTING, parted);
        self.clear_params(exit);
        match handover {
            Handover::AtEntry => self.masked_edges(id, entry),
            Handover::SameTurn { header } => self.masked_member(id, header),
            Handover::NextTurn { last, latch, header } => {
                let staying = self.finish_turn(last, latch);
                self.unset.remove(&exit);
                self.run_if_any(id, header, staying);
            }
        }
        self.share = share;
        true
    }

    /// Takes both edges of a loop's last branch with all lanes, and gives those that really go on.
    fn finish_turn(&mut self, last: Block, latch: Block) -> Value {
        let blocks = &self.source.function.blocks;
        let terminator = &blocks[last].terminator;
        let condition = self.vector(terminator.operands()[0]);
        terminator.edges().iter().for_each(|edge| self.pass(edge, None));
        self.block(latch);
        blocks[latch].terminator.edges().iter().for_each(|edge| self.pass(edge, None));
        if terminator.edges()[0].target == latch { condition } else { self.builder.unary(UnaryOp::Not, condition) }
    }

    fn handover(&self, id: HammockId) -> Option<Handover> {
        let (function, structure) = (self.source.function, self.source.structure);
        let hammock = &structure.hammocks[id];
        (self.mask.is_none() && self.source.copies_code).then_some(())?;
        let parts = |block: Block| {
            function.blocks[block].terminator.operands().iter().any(|&value| !self.shape(value).is_uniform())
        };
        let partings: Vec<Block> =
            hammock.members.iter().copied().filter(|&block| structure.owner[block] == id && parts(block)).collect();
        let is_foreseeable = |&block: &Block| matches!(function.blocks[block].terminator, Terminator::Branch(condition, _) if self.orders_ids(condition, DEPTH));
        partings.iter().all(is_foreseeable).then_some(())?;
        let inside = structure
            .cfg
            .order
            .iter()
            .filter(|&&block| block != hammock.entry && structure.around(block).any(|around| around == id));
        let registers = self.source.lanes.div_ceil(self.context.machine.width()) as usize;
        (inside.map(|&block| function.blocks[block].insts.len()).sum::<usize>() * registers <= COPY_LIMIT)
            .then_some(())?;

        let turn = hammock.members.get(1).and_then(|&header| structure.loops.headed_by(header));
        let Some(turn) = turn.filter(|&turn| structure.preheader(turn) == hammock.entry) else {
            return (partings == [hammock.entry]).then_some(Handover::AtEntry);
        };
        let Loop { header, ref latches, .. } = structure.loops.all[turn];
        if let [last] = partings[..]
            && function.successors(last).all(|next| next == latches[0] || next == hammock.exit)
            && function.successors(last).any(|next| next == hammock.exit)
            && structure.loops.innermost[last] == Some(turn)
        {
            return Some(Handover::NextTurn { last, latch: latches[0], header });
        }
        // Nothing that a turn has done before the lanes part may matter when it is done again.
        let mut before = partings;
        for next in 0.. {
            let Some(&block) = before.get(next) else { break };
            if structure.loops.innermost[block] != Some(turn)
                || function.block_insts(block).any(|inst| inst.op.has_effect())
            {
                return None;
            }
            for &earlier in structure.cfg.predecessors[block].iter().filter(|_| block != header) {
                before.extend((!before.contains(&earlier)).then_some(earlier));
            }
        }
        Some(Handover::SameTurn { header })
    }

    /// Whether a condition is made of comparisons that order ids, on which neighbours mostly agree.
    fn orders_ids(&self, condition: Value, depth: u32) -> bool {
        let function = self.source.function;
        let is_id = |&side: &Value| {
            let extended = function
                .producer(side)
                .filter(|inst| matches!(inst.op, Op::Convert(Conversion::SExt | Conversion::ZExt)));
            !self.shape(side).is_varying() || extended.is_some_and(|inst| !self.shape(inst.args[0]).is_varying())
        };
        match function.producer(condition).map(|inst| (inst.op, &inst.args)) {
            _ if self.shape(condition).is_uniform() => true,
            Some((Op::Unary(UnaryOp::Not) | Op::Binary(BinaryOp::And | BinaryOp::Or, _), args)) if depth > 0 => {
                args.iter().all(|&arg| self.orders_ids(arg, depth - 1))
            }
            Some((Op::Compare(predicate), args)) => {
                !matches!(predicate, Predicate::Eq | Predicate::Ne) && args.iter().all(is_id)
            }
            _ => false,
        }
    }
}
