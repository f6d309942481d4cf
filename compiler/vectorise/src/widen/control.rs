//! Control flow: jumps where the lanes stay together, and masks where they part.
//!
//! In a divergent hammock each member has a mask, to which the edges that lead there add their lanes. The members nest
//! as they dominate each other, each inside a test that some lane has come.

use super::variables::Variable;
use super::widener::Widener;
use epicl_ir::*;

impl<'a> Widener<'a> {
    pub fn hammock(&mut self, id: HammockId) {
        let structure = self.source.structure;
        let Hammock { entry, exit, .. } = structure.hammocks[id];
        if structure.owner[entry] == id {
            self.block(entry);
        }
        let after = self.block_like(exit);
        if !self.source.shapes.divergent[id] {
            self.with_jumps(id, after, None);
        } else {
            if !self.together_then_masked(id, after) {
                self.clear_params(exit);
                self.masked_edges(id, entry);
            }
            self.builder.jump(after, &[]);
        }
        self.builder.block = after;
    }

    /// A new block that runs as often as one of the source does.
    pub fn block_like(&mut self, block: Block) -> Block {
        let BlockData { frequency, is_cold, .. } = self.source.function.blocks[block];
        self.builder.function.blocks.push(BlockData {
            frequency: frequency * self.share,
            is_cold,
            ..BlockData::default()
        })
    }

    fn label(&mut self, block: Block) -> Block {
        self.labels.get(&block).copied().unwrap_or_else(|| {
            let label = self.block_like(block);
            self.labels.insert(block, label);
            label
        })
    }

    /// From the entry's branch on. Where lanes disagree about one of the hammock's own branches, they go to `parted`.
    pub fn with_jumps(&mut self, id: HammockId, after: Block, parted: Option<Block>) {
        let (function, structure) = (self.source.function, self.source.structure);
        let hammock = &structure.hammocks[id];
        let take = |this: &mut Self, edge: &Edge| {
            this.pass(edge, None);
            let target =
                if edge.target == hammock.exit && id != Structure::ROOT { after } else { this.label(edge.target) };
            this.builder.jump(target, &[]);
        };
        for &member in &hammock.members {
            if member != hammock.entry {
                self.builder.block = self.label(member);
            }
            if structure.owner[member] != id {
                self.hammock(structure.owner[member]);
                let next = self.label(structure.hammocks[structure.owner[member]].exit);
                self.builder.jump(next, &[]);
                continue;
            }
            if member != hammock.entry {
                self.block(member);
            }
            match (&function.blocks[member].terminator, parted) {
                (Terminator::Branch(condition, edges), Some(parted)) if !self.shape(*condition).is_uniform() => {
                    let (agree, truth) = self.agreement(*condition);
                    let agreed = self.builder.new_block(1.0);
                    self.builder.branch(agree, agreed, parted);
                    self.builder.block = agreed;
                    self.branch(Terminator::Branch(truth, edges.clone()), take);
                }
                _ => self.uniform_branch(member, take),
            }
        }
    }

    /// `take` goes on from the start of each edge.
    fn uniform_branch(&mut self, block: Block, mut take: impl FnMut(&mut Self, &Edge)) {
        match &self.source.function.blocks[block].terminator {
            Terminator::Jump(edge) => take(self, edge),
            Terminator::Return(_) if self.give_up.is_some() => {
                let yes = self.builder.constant(Type::Bool, 1);
                self.builder.terminate(Terminator::Return(vec![yes]));
            }
            Terminator::Return(values) => {
                let vectors = values.iter().map(|&value| self.vector(value)).collect();
                self.builder.terminate(Terminator::Return(vectors));
            }
            other => {
                let mut terminator = other.clone();
                if let Terminator::Branch(value, _) | Terminator::Switch { value, .. } = &mut terminator {
                    *value = self.scalar(*value);
                }
                self.branch(terminator, take);
            }
        }
    }

    /// The terminator's operand is the result's, and its edges are the source's.
    fn branch(&mut self, mut terminator: Terminator, mut take: impl FnMut(&mut Self, &Edge)) {
        let (from, location) = (self.builder.block, self.builder.location);
        for edge in terminator.edges_mut() {
            // It may be merged with its target, and then speaks for both.
            let start = self.block_like(edge.target);
            let blocks = &mut self.builder.function.blocks;
            blocks[start].frequency = blocks[start].frequency.min(blocks[from].frequency);
            self.builder.block = start;
            take(self, edge);
            *edge = start.into();
        }
        (self.builder.block, self.builder.location) = (from, location);
        self.builder.terminate(terminator);
    }

    pub fn pass(&mut self, edge: &Edge, mask: Option<Value>) {
        let pairs = self.source.function.blocks[edge.target].params.iter().copied().zip(edge.args.iter().copied());
        self.assign(&pairs.collect::<Vec<_>>(), mask);
    }

    pub fn clear_params(&mut self, block: Block) {
        self.source.function.blocks[block].params.iter().for_each(|&param| self.clear(param));
        self.unset.insert(block);
    }

    fn mask_type(&self) -> Type {
        Type::Bool.with_lanes(self.source.lanes)
    }

    /// Readies members for the edges that will lead to them.
    fn expect(&mut self, members: &[Block]) {
        for &member in members {
            let none = self.builder.constant(self.mask_type(), 0);
            self.variables.set(&self.builder, Variable::Mask(member), none);
            self.clear_params(member);
        }
    }

    fn run_if_reached(&mut self, id: HammockId, members: &[Block]) {
        for &member in members {
            let ty = self.mask_type();
            let mask = self.variables.get(&mut self.builder, Variable::Mask(member), ty);
            self.run_if_any(id, member, mask);
        }
    }

    pub fn run_if_any(&mut self, id: HammockId, member: Block, mask: Value) {
        let (has_any, body, after) = (self.builder.any(mask), self.block_like(member), self.builder.new_block(1.0));
        self.builder.branch(has_any, body, after);
        self.builder.block = body;
        let outer = self.mask.replace(mask);
        self.masked_member(id, member);
        self.mask = outer;
        self.builder.jump(after, &[]);
        self.builder.block = after;
    }

    pub fn masked_member(&mut self, id: HammockId, member: Block) {
        let structure = self.source.structure;
        let Some(entered) = structure.loops.headed_by(member) else { return self.masked_node(id, member) };
        let exits = &structure.after_loop[entered];
        self.expect(exits);
        let (entering, ty) = (self.current_mask(), self.mask_type());
        self.variables.set(&self.builder, Variable::Mask(member), entering);
        let (header, after) = (self.block_like(member), self.block_like(structure.preheader(entered)));
        self.labels.insert(member, header);
        self.builder.jump(header, &[]);
        self.builder.block = header;
        let turning = self.variables.get(&mut self.builder, Variable::Mask(member), ty);
        let outer = self.mask.replace(turning);
        self.masked_node(id, member);
        self.mask = outer;
        self.builder.jump(after, &[]);
        self.builder.block = after;
        self.run_if_reached(id, exits);
    }

    fn masked_node(&mut self, id: HammockId, block: Block) {
        let structure = self.source.structure;
        if structure.owner[block] != id {
            self.hammock(structure.owner[block]);
            return self.masked_member(id, structure.hammocks[structure.owner[block]].exit);
        }
        self.block(block);
        self.masked_edges(id, block);
    }

    /// The block's branch, and the members that it dominates.
    pub fn masked_edges(&mut self, id: HammockId, block: Block) {
        let structure = self.source.structure;
        let exit = structure.hammocks[id].exit;
        let followers: Vec<Block> = structure.followers[block].iter().copied().filter(|&next| next != exit).collect();
        let (mask, terminator) = (self.current_mask(), &self.source.function.blocks[block].terminator);
        if let Terminator::Jump(edge) = terminator {
            if followers == [edge.target] {
                self.pass(edge, None);
                return self.masked_member(id, edge.target);
            }
            if structure.loops.headed_by(edge.target).is_some() {
                // The latch: lanes that have left the loop no longer care what its variables hold.
                self.pass(edge, None);
                self.variables.set(&self.builder, Variable::Mask(edge.target), mask);
                self.builder.jump(self.labels[&edge.target], &[]);
                self.builder.block = self.builder.new_block(0.0);
                return;
            }
        }
        self.expect(&followers);
        match terminator.operands().first().filter(|&&value| !self.shape(value).is_uniform()) {
            None => {
                let after = self.builder.new_block(1.0);
                self.uniform_branch(block, |this, edge| {
                    this.arrive((block, edge), exit, mask, mask);
                    this.builder.jump(after, &[]);
                });
                self.builder.block = after;
            }
            Some(&value) => {
                self.context.note(self.builder.location, "a branch diverges and needs masks");
                let (edges, value, mut left) = (terminator.edges(), self.vector(value), mask);
                for (index, edge) in edges.iter().enumerate() {
                    let mut lanes = left;
                    if index + 1 < edges.len() {
                        let takes = match terminator {
                            Terminator::Switch { cases, .. } => {
                                self.builder.compare_with(Predicate::Eq, value, cases[index])
                            }
                            _ => value,
                        };
                        lanes = self.builder.binary(BinaryOp::And, left, takes);
                        left = self.builder.binary(BinaryOp::Xor, left, lanes);
                    }
                    // A lane that takes another edge and arrives later is written again then, so the block's mask serves.
                    let is_repeated = edges[..index].iter().any(|earlier| earlier.target == edge.target);
                    self.arrive((block, edge), exit, lanes, if is_repeated { lanes } else { mask });
                }
            }
        }
        self.run_if_reached(id, &followers);
    }

    /// `lanes` take the edge, and at least those of `written` get its arguments.
    fn arrive(&mut self, (from, edge): (Block, &Edge), exit: Block, lanes: Value, written: Value) {
        let structure = self.source.structure;
        let is_first = self.unset.remove(&edge.target)
            && structure.loops.innermost[from] == structure.loops.innermost[edge.target];
        self.pass(edge, (structure.is_join(edge.target) && !is_first).then_some(written));
        if edge.target != exit {
            let ty = self.mask_type();
            let earlier = self.variables.get(&mut self.builder, Variable::Mask(edge.target), ty);
            let all = self.builder.binary(BinaryOp::Or, earlier, lanes);
            self.variables.set(&self.builder, Variable::Mask(edge.target), all);
        }
    }
}
