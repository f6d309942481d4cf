//! How values differ between work-items, and so which branches part them.
//!
//! The analysis starts from the best case and iterates to a fixed point. What it says of a value is a [`Domain`]'s
//! fact, which speaks only of the work-items that compute the value together.

use crate::{Block, Def, Function, HammockId, Inst, Structure, Table, Value};

pub trait Domain {
    type Fact: Clone + PartialEq;

    /// Of a constant, a variable's address or a parameter of the function.
    fn given(&self, value: Value) -> Self::Fact;
    /// Of all the results of an instruction.
    fn computed(&mut self, block: Block, inst: Inst, facts: &Table<Value, Self::Fact>) -> Self::Fact;
    /// Of a value that is one of two, where all work-items make the same choice.
    fn join(&self, value: Value, a: &Self::Fact, b: &Self::Fact) -> Self::Fact;
    /// Of a value that each work-item came by in its own way.
    fn varying(&self) -> Self::Fact;
    fn is_uniform(fact: &Self::Fact) -> bool;
}

pub struct Uniformity<Fact> {
    pub of: Table<Value, Fact>,
    /// Whether the work-items may part at one of a hammock's own branches.
    pub divergent: Table<HammockId, bool>,
}

pub fn analyse<D: Domain>(function: &Function, structure: &Structure, domain: &mut D) -> Uniformity<D::Fact> {
    let mut facts: Table<Value, D::Fact> = (function.values.iter())
        .map(|(value, data)| match data.def {
            Def::Inst(_) => domain.varying(),
            Def::Param(block) if block != Function::ENTRY => domain.varying(),
            _ => domain.given(value),
        })
        .collect();
    let mut is_reached = function.values.table(false);
    let mut divergent = structure.hammocks.table(false);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &structure.cfg.order {
            for &inst in &function.blocks[block].insts {
                let instruction = &function.insts[inst];
                let fact = match structure.captures.get(&inst) {
                    Some(&left) if structure.parts_lanes(block, left, &divergent) => domain.varying(),
                    Some(_) => facts[instruction.args[1]].clone(),
                    None => domain.computed(block, inst, &facts),
                };
                instruction.results.iter().for_each(|&result| facts[result] = fact.clone());
            }
            let (terminator, owner) = (&function.blocks[block].terminator, structure.owner[block]);
            let chooses = !terminator.edges().is_empty();
            if chooses && !divergent[owner] && terminator.operands().iter().any(|&v| !D::is_uniform(&facts[v])) {
                (divergent[owner], changed) = (true, true);
            }
            for edge in terminator.edges() {
                let is_mixed = divergent[owner] && structure.is_join(edge.target);
                let goes_back = structure.cfg.position(edge.target) <= structure.cfg.position(block);
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    let fact = match std::mem::replace(&mut is_reached[param], true) {
                        _ if is_mixed => domain.varying(),
                        true => domain.join(param, &facts[param], &facts[arg]),
                        false => domain.join(param, &facts[arg], &facts[arg]),
                    };
                    changed |= goes_back && fact != facts[param];
                    facts[param] = fact;
                }
            }
        }
    }
    Uniformity { of: facts, divergent }
}
