//! An unmasked copy of a divergent hammock, for as long as all lanes agree.
//!
//! A loop such as `for (i = id; i < n; i += step)` parts its lanes only at the very end, if at all. Where they part,
//! the masked copy takes over.

use crate::body::{Body, Mask};
use crate::lanes::Lane;
use crate::scalar;
use epicl_ir::*;
use epicl_workgroup::{Analysis, HammockId, Lanes};

/// The most statements that are worth writing twice.
const COPY_LIMIT: usize = 1_200;

/// Where the masked copy takes over.
pub enum Handover {
    /// At the branch that opens the hammock.
    AtEntry,
    /// By beginning the loop's turn again.
    SameTurn { header: Block },
    /// The lanes part at the loop's `last` branch, and those that stay begin the next turn.
    NextTurn { last: Block, latch: Block, header: Block },
}

impl<'a> Body<'a, '_> {
    /// `None` unless the hammock's lanes are likely to agree, and can be handed over where they do not.
    pub fn handover(&mut self, analysis: &'a Analysis, id: HammockId) -> Option<Handover> {
        let (function, structure) = (self.function, &analysis.structure);
        let hammock = &structure.hammocks[id];
        let inside = |block: Block| structure.around(block).any(|around| around == id);
        let size = || {
            structure.cfg.order.iter().filter(|&&block| inside(block)).map(|&block| function.blocks[block].insts.len())
        };
        if self.mask != Mask::All || size().sum::<usize>() * self.geometry.vectors as usize > COPY_LIMIT {
            return None;
        }
        let parts = |block: Block| {
            function.blocks[block].terminator.operands().iter().any(|&value| !analysis.shapes[value].is_shared())
        };
        let partings: Vec<Block> =
            hammock.members.iter().copied().filter(|&block| structure.owner[block] == id && parts(block)).collect();
        let is_foreseeable = |&block: &Block| match function.blocks[block].terminator {
            Terminator::Branch(condition, _) => self.agreement(condition, 4).is_some(),
            _ => false,
        };
        if !partings.iter().all(is_foreseeable) {
            return None;
        }
        let Some(turn) = hammock.members.get(1).and_then(|&header| structure.loops.headed_by(header)) else {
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
        let mut before = partings.clone();
        let mut next = 0;
        while let Some(&block) = before.get(next) {
            next += 1;
            let is_quiet = |instruction: &Instruction| {
                instruction.op.is_pure() || matches!(instruction.op, Op::Load(access) if !access.volatile)
            };
            if structure.loops.innermost[block] != Some(turn) || !function.block_insts(block).all(is_quiet) {
                return None;
            }
            for &earlier in structure.cfg.predecessors[block].iter().filter(|_| block != header) {
                before.extend((!before.contains(&earlier)).then_some(earlier));
            }
        }
        Some(Handover::SameTurn { header })
    }

    /// Two scalar tests for a condition on ids: that it holds in every lane, and that it holds in none.
    pub fn agreement(&mut self, condition: Value, depth: u32) -> Option<[String; 2]> {
        if self.shape(condition).is_shared() {
            let value = self.scalar(condition, 0);
            return Some([value.clone(), format!("!{value}")]);
        }
        let producer = self.function.producer(condition).filter(|_| depth > 0)?;
        let mut operand = |index: usize| self.agreement(producer.args[index], depth - 1);
        match producer.op {
            Op::Unary(UnaryOp::Not) => operand(0).map(|[all, none]| [none, all]),
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), _) => {
                let ([all_a, none_a], [all_b, none_b]) = (operand(0)?, operand(1)?);
                let [all, none] = if op == BinaryOp::And { ["&&", "||"] } else { ["||", "&&"] };
                Some([format!("({all_a} {all} {all_b})"), format!("({none_a} {none} {none_b})")])
            }
            Op::Compare(predicate) if !matches!(predicate, Predicate::Eq | Predicate::Ne) => {
                self.ordering(predicate, &producer.args)
            }
            _ => None,
        }
    }

    /// Lanes that run in order compare alike if the first and the last do.
    fn ordering(&mut self, predicate: Predicate, sides: &[Value]) -> Option<[String; 2]> {
        let is_affine = |body: &Self, value: Value| matches!(body.shape(value).lanes, Lanes::Affine { .. });
        let &counting = sides
            .iter()
            .find(|&&side| !self.shape(side).is_shared())
            .filter(|_| sides.iter().any(|&side| self.shape(side).is_shared()))?;
        let in_order = match self.function.producer(counting) {
            _ if is_affine(self, counting) => self.does_not_wrap(counting, 0, scalar::is_signed(predicate)),
            Some(Instruction { op: Op::Convert(Conversion::SExt | Conversion::ZExt), args, .. })
                if is_affine(self, args[0]) =>
            {
                format!("{} && {}", self.does_not_wrap(args[0], 0, true), self.does_not_wrap(args[0], 0, false))
            }
            _ => return None,
        };
        let [first, last] = [0, self.geometry.lanes() - 1].map(|lane| {
            let [a, b] = [sides[0], sides[1]].map(|side| self.lane(side, 0, Lane::Fixed(lane)));
            self.unit.compare(predicate, self.function.ty(counting), &a, &b)
        });
        Some([format!("({in_order} && {first} && {last})"), format!("({in_order} && !{first} && !{last})")])
    }
}
