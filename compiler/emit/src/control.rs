//! Control flow: jumps where the lanes stay together, and masks where they part.
//!
//! In a divergent hammock each member has a mask, to which the edges that lead there add their lanes. The members nest
//! as they dominate each other, each inside a test that some lane has come.

use crate::body::{Body, Mask};
use crate::together::Handover;
use crate::{list, scalar};
use epicl_ir::*;
use epicl_workgroup::{Analysis, HammockId, Structure};

impl<'a> Body<'a, '_> {
    pub fn control_flow(&mut self) {
        match self.analysis {
            Some(analysis) => self.hammock(analysis, Structure::ROOT),
            None => Cfg::of(self.function).order.into_iter().for_each(|block| {
                put!(self.text, "{}:;", self.label(block));
                self.instructions(block);
                self.uniform_branch(block, |body, edge| body.jump(edge, &body.label(edge.target)));
            }),
        }
    }

    fn hammock(&mut self, analysis: &'a Analysis, id: HammockId) {
        let hammock = &analysis.structure.hammocks[id];
        let after = format!("after{}_{}", id.0, self.label(hammock.entry));
        let opens_itself = analysis.structure.owner[hammock.entry] == id;
        if opens_itself {
            self.instructions(hammock.entry);
            self.clear_captures(hammock.entry);
        }
        if !analysis.divergent[id] {
            self.with_jumps(analysis, id, &after, "");
        } else if let Some(handover) = self.handover(analysis, id) {
            let parted = format!("parted_{}", self.label(hammock.entry));
            self.as_copy(|body| body.with_jumps(analysis, id, &after, &parted));
            put!(self.text, "{parted}:;");
            self.clear_params(hammock.exit);
            match handover {
                Handover::AtEntry => self.masked_edges(analysis, id, hammock.entry),
                Handover::SameTurn { header } => self.masked_member(analysis, id, header),
                Handover::NextTurn { last, latch, header } => {
                    self.mask = self.finish_turn(last, latch);
                    put!(self.text, "if ({}) {{", self.any(&self.mask));
                    self.masked_member(analysis, id, header);
                    put!(self.text, "}}");
                    self.mask = Mask::All;
                }
            }
        } else {
            self.clear_params(hammock.exit);
            self.masked_edges(analysis, id, hammock.entry);
        }
        put!(self.text, "{after}:;");
    }

    /// From the entry's branch on. Where lanes disagree about one of the hammock's own branches, they go to `parted`.
    fn with_jumps(&mut self, analysis: &'a Analysis, id: HammockId, after: &str, parted: &str) {
        let structure = &analysis.structure;
        let hammock = &structure.hammocks[id];
        let take = |body: &mut Self, edge: &Edge| match edge.target == hammock.exit && id != Structure::ROOT {
            true => body.jump(edge, after),
            false => body.jump(edge, &body.label(edge.target)),
        };
        for &member in &hammock.members {
            if member != hammock.entry {
                put!(self.text, "{}:;", self.label(member));
            }
            if structure.owner[member] != id {
                self.hammock(analysis, structure.owner[member]);
                put!(self.text, "goto {};", self.label(structure.hammocks[structure.owner[member]].exit));
                continue;
            }
            if member != hammock.entry {
                self.instructions(member);
                self.clear_captures(member);
            }
            match &self.function.blocks[member].terminator {
                Terminator::Branch(condition, edges) if !self.shape(*condition).is_shared() => {
                    for (test, edge) in self.agreement(*condition, u32::MAX).into_iter().flatten().zip(edges) {
                        put!(self.text, "if (LIKELY({test})) {{");
                        take(self, edge);
                        put!(self.text, "}}");
                    }
                    put!(self.text, "goto {parted};");
                }
                _ => self.uniform_branch(member, take),
            }
        }
    }

    /// Takes both edges of a loop's last branch with all lanes, and gives those that really go on.
    fn finish_turn(&mut self, last: Block, latch: Block) -> Mask {
        let terminator = &self.function.blocks[last].terminator;
        let staying = self.new_mask(format!("staying_{last}"));
        let negation = if terminator.edges()[0].target == latch { "" } else { "~" };
        self.set_mask(&staying, "=", |body, part| {
            format!("{negation}{}", body.vector(terminator.operands()[0], 0, part))
        });
        terminator.edges().iter().for_each(|edge| self.pass(edge, &Mask::All));
        self.instructions(latch);
        self.function.blocks[latch].terminator.edges().iter().for_each(|edge| self.pass(edge, &Mask::All));
        staying
    }

    fn jump(&mut self, edge: &Edge, label: &str) {
        self.pass(edge, &Mask::All);
        put!(self.text, "goto {label};");
    }

    fn uniform_branch(&mut self, block: Block, mut take: impl FnMut(&mut Self, &'a Edge)) {
        match &self.function.blocks[block].terminator {
            Terminator::Jump(edge) => take(self, edge),
            Terminator::Branch(condition, [yes, no]) => {
                put!(self.text, "if ({}) {{", self.scalar(*condition, 0));
                take(self, yes);
                put!(self.text, "}} else {{");
                take(self, no);
                put!(self.text, "}}");
            }
            Terminator::Switch { value, cases, edges } => {
                put!(self.text, "switch ({}) {{", self.scalar(*value, 0));
                for (index, edge) in edges.iter().enumerate() {
                    put!(
                        self.text,
                        "{}: {{",
                        cases.get(index).map_or("default".into(), |case| format!("case {case}ull"))
                    );
                    take(self, edge);
                    put!(self.text, "}} break;");
                }
                put!(self.text, "}}");
            }
            Terminator::Return(values) if values.len() == 1 => put!(self.text, "return {};", self.scalar(values[0], 0)),
            Terminator::Return(values) if values.len() > 1 => {
                put!(self.text, "return {}{{{}}};", self.returned, list(values, ", ", |&value| self.scalar(value, 0)));
            }
            Terminator::Return(_) | Terminator::Unreachable => put!(self.text, "goto {};", self.end_label()),
        }
    }

    fn pass(&mut self, edge: &Edge, mask: &Mask) {
        let pairs = self.function.blocks[edge.target].params.iter().copied().zip(edge.args.iter().copied());
        let is_packed = |param: Value| self.packs().is_some_and(|packs| packs.of_value.contains_key(&param));
        let pairs: Vec<_> = pairs.filter(|&(param, arg)| param != arg && !is_packed(param)).collect();
        self.pass_packs(edge);
        self.copy_values(&pairs, mask);
    }

    /// Copies all at once, for the lanes of `mask`.
    pub fn copy_values(&mut self, pairs: &[(Value, Value)], mask: &Mask) {
        let targets: rustc_hash::FxHashSet<Value> = pairs.iter().map(|&(to, _)| to).collect();
        let overlaps = pairs.iter().any(|(_, from)| targets.contains(from));
        let mut copies = Vec::new();
        for &(to, from) in pairs.iter().filter(|&&(to, _)| self.demand.needs(to)) {
            let ty = self.function.ty(to);
            for (row, part) in self.pieces(to) {
                if let Some(narrow) = self.narrow(to) {
                    copies.push((
                        self.variable(to, row, part),
                        self.passed_narrow((to, from), narrow.bits, mask, (row, part)),
                    ));
                    continue;
                }
                let (variable, mut value) = (self.variable(to, row, part), self.piece_like(to, from, row, part));
                if *mask != Mask::All {
                    value = self.simd.select(
                        ty,
                        &self.mask_for(ty, part, |part| self.mask_part(mask, part)),
                        &value,
                        &variable,
                    );
                }
                copies.push((variable, value));
            }
        }
        if overlaps {
            let reads =
                list(&copies, " ", |(variable, value)| format!("__typeof__({variable}) next_{variable} = {value};"));
            put!(
                self.text,
                "{{ {reads} {} }}",
                list(&copies, " ", |(variable, _)| format!("{variable} = next_{variable};"))
            );
        } else {
            copies.iter().for_each(|(variable, value)| put!(self.text, "{variable} = {value};"));
        }
    }

    /// A variable that is blended into must start as something, or gcc keeps it alive around the enclosing loops.
    fn clear(&mut self, value: Value) {
        if self.demand.needs(value) && self.varies(value) {
            for (row, part) in self.pieces(value) {
                put!(self.text, "{0} = (__typeof__({0})){{0}};", self.variable(value, row, part));
            }
        }
    }

    fn clear_params(&mut self, block: Block) {
        self.function.blocks[block].params.iter().for_each(|&param| self.clear(param));
    }

    fn clear_captures(&mut self, preheader: Block) {
        let (Some(analysis), [edge]) = (self.analysis, self.function.blocks[preheader].terminator.edges()) else {
            return;
        };
        let structure = &analysis.structure;
        let Some(id) = structure.loops.headed_by(edge.target).filter(|&id| structure.preheader(id) == preheader) else {
            return;
        };
        let mut captured: Vec<Inst> =
            structure.captures.iter().filter(|&(_, &left)| left == id).map(|(&inst, _)| inst).collect();
        captured.sort_unstable();
        captured.into_iter().for_each(|inst| self.clear(self.function.insts[inst].results[0]));
    }

    fn mask_of(&self, block: Block) -> Mask {
        Mask::Named(format!("mask_{block}"))
    }

    fn set_mask(&mut self, to: &Mask, operator: &str, from: impl Fn(&Self, u32) -> String) {
        for part in 0..self.geometry.vectors {
            put!(self.text, "{} {operator} {};", self.mask_part(to, part), from(self, part));
        }
    }

    /// Readies members for the edges that will lead to them.
    fn expect(&mut self, members: &[Block]) {
        for &member in members {
            let mask = self.new_mask(format!("mask_{member}"));
            self.set_mask(&mask, "=", |body, _| body.simd.zero(Type::Bool));
            self.clear_params(member);
        }
    }

    fn run_if_reached(&mut self, analysis: &'a Analysis, id: HammockId, members: &[Block]) {
        for &member in members {
            let mask = self.mask_of(member);
            put!(self.text, "if ({}) {{", self.any(&mask));
            let outer = std::mem::replace(&mut self.mask, mask);
            self.masked_member(analysis, id, member);
            self.mask = outer;
            put!(self.text, "}}");
        }
    }

    fn masked_member(&mut self, analysis: &'a Analysis, id: HammockId, member: Block) {
        let Some(entered) = analysis.structure.loops.headed_by(member) else {
            return self.masked_node(analysis, id, member);
        };
        let exits = &analysis.structure.after_loop[entered];
        self.expect(exits);
        let turning = self.new_mask(format!("mask_{member}"));
        let outer = std::mem::replace(&mut self.mask, turning.clone());
        self.set_mask(&turning, "=", |body, part| body.mask_part(&outer, part));
        put!(self.text, "{}:;", self.label(member));
        self.masked_node(analysis, id, member);
        self.mask = outer;
        self.run_if_reached(analysis, id, exits);
    }

    fn masked_node(&mut self, analysis: &'a Analysis, id: HammockId, block: Block) {
        let structure = &analysis.structure;
        if structure.owner[block] != id {
            self.hammock(analysis, structure.owner[block]);
            return self.masked_member(analysis, id, structure.hammocks[structure.owner[block]].exit);
        }
        self.instructions(block);
        self.clear_captures(block);
        self.masked_edges(analysis, id, block);
    }

    /// The block's branch, and the members that it dominates.
    fn masked_edges(&mut self, analysis: &'a Analysis, id: HammockId, block: Block) {
        let structure = &analysis.structure;
        let exit = structure.hammocks[id].exit;
        let followers: Vec<Block> = structure.followers[block].iter().copied().filter(|&next| next != exit).collect();
        let mask = self.mask.clone();
        let terminator = &self.function.blocks[block].terminator;
        if let Terminator::Jump(edge) = terminator {
            if followers == [edge.target] {
                self.pass(edge, &Mask::All);
                return self.masked_member(analysis, id, edge.target);
            }
            if structure.loops.headed_by(edge.target).is_some() {
                // The latch: lanes that have left the loop no longer care what its variables hold.
                self.pass(edge, &Mask::All);
                self.set_mask(&self.mask_of(edge.target), "=", |body, part| body.mask_part(&mask, part));
                return put!(self.text, "goto {};", self.label(edge.target));
            }
        }
        self.expect(&followers);
        // A lane that takes another edge and arrives later is written again then, so the block's mask serves.
        let arrive = |body: &mut Self, edge: &Edge, lanes: &Mask, written: &Mask| {
            body.pass(edge, if structure.is_join(edge.target) { written } else { &Mask::All });
            if edge.target != exit {
                body.set_mask(&body.mask_of(edge.target), "|=", |body, part| body.mask_part(lanes, part));
            }
        };
        match terminator.operands().first().filter(|&&value| !self.shape(value).is_shared()) {
            None => self.uniform_branch(block, |body, edge| arrive(body, edge, &mask, &mask)),
            Some(&value) => {
                let (taken, left) = (self.new_mask(format!("taken_{block}")), self.new_mask(format!("left_{block}")));
                self.set_mask(&left, "=", |body, part| body.mask_part(&mask, part));
                let edges = terminator.edges();
                for (index, edge) in edges.iter().enumerate() {
                    let is_last = index + 1 == edges.len();
                    if !is_last {
                        self.set_mask(&taken, "=", |body, part| {
                            format!(
                                "{} & {}",
                                body.mask_part(&left, part),
                                body.takes_edge(terminator, value, index, part)
                            )
                        });
                        self.set_mask(&left, "^=", |body, part| body.mask_part(&taken, part));
                    }
                    let lanes = if is_last { &left } else { &taken };
                    let is_repeated = edges[..index].iter().any(|earlier| earlier.target == edge.target);
                    arrive(self, edge, lanes, if is_repeated { lanes } else { &mask });
                }
            }
        }
        self.run_if_reached(analysis, id, &followers);
    }

    fn takes_edge(&self, terminator: &Terminator, value: Value, index: usize, part: u32) -> String {
        let Terminator::Switch { cases, .. } = terminator else { return self.vector(value, 0, part) };
        let ty = self.function.ty(value);
        let case = self.simd.splat(ty, &scalar::constant(ty, cases[index]));
        self.compare_registers(Predicate::Eq, ty, part, |part| [self.extended(value, false, 0, part), case.clone()])
    }
}
