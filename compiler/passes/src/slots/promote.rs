//! SSA construction, with parameters on the iterated dominance frontier (Cytron et al.) for the variables that are
//! live into some block.

use crate::edit::{self, Replacements};
use epicl_ir::*;

/// `variables` are addresses that are only loaded and stored, each with its one type. One starts as 0.
pub fn promote(function: &mut Function, cfg: &Cfg, variables: &[(Value, Type)]) {
    if variables.is_empty() {
        return;
    }
    let mut numbers = function.values.table(None);
    variables.iter().zip(0u32..).for_each(|(&(address, _), number)| numbers[address] = Some(number));
    let variable_of = |inst: &Instruction| match inst.op {
        Op::Load(_) | Op::Store(_) => numbers[inst.args[0]].map(|number| number as usize),
        _ => None,
    };
    let dominators = Dominators::of(cfg);
    let added = add_params(function, cfg, &dominators, variables, variable_of);
    let mut current: Vec<Value> = variables.iter().map(|&(_, ty)| function.constant(ty, 0)).collect();
    let mut undo: Vec<(Block, usize, Value)> = Vec::new();
    let mut replacements = Replacements::default();
    for block in edit::dominator_preorder(&dominators) {
        while let Some((_, variable, value)) = undo.pop_if(|(home, ..)| !dominators.dominates(*home, block)) {
            current[variable] = value;
        }
        for &(variable, param) in &added[block] {
            undo.push((block, variable, std::mem::replace(&mut current[variable], param)));
        }
        let data = &mut function.blocks[block];
        data.insts.retain(|&inst| {
            let inst = &function.insts[inst];
            let Some(variable) = variable_of(inst) else { return true };
            match inst.results.first() {
                Some(&result) => replacements.insert(result, current[variable]),
                None => undo.push((block, variable, std::mem::replace(&mut current[variable], inst.args[1]))),
            }
            false
        });
        for edge in data.terminator.edges_mut() {
            edge.args.extend(added[edge.target].iter().map(|&(variable, _)| current[variable]));
        }
    }
    replacements.apply(function);
}

/// Gives each block's new parameters, with their variables.
fn add_params(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    variables: &[(Value, Type)],
    variable_of: impl Fn(&Instruction) -> Option<usize>,
) -> Table<Block, Vec<(usize, Value)>> {
    let mut writers = vec![Vec::new(); variables.len()];
    let mut crosses_blocks = vec![false; variables.len()];
    let mut frontiers = function.blocks.table(Vec::new());
    for &block in &cfg.order {
        for inst in function.block_insts(block) {
            match variable_of(inst) {
                Some(variable) if writers[variable].last() == Some(&block) => {}
                Some(variable) if inst.results.is_empty() => writers[variable].push(block),
                Some(variable) => crosses_blocks[variable] = true,
                None => {}
            }
        }
        for &source in &cfg.predecessors[block] {
            let mut runner = Some(source);
            while let Some(at) =
                runner.filter(|&at| runner != dominators.parent(block) && frontiers[at].last() != Some(&block))
            {
                frontiers[at].push(block);
                runner = dominators.parent(at);
            }
        }
    }
    let mut added = function.blocks.table(Vec::<(usize, Value)>::new());
    for (variable, mut work) in writers.into_iter().enumerate().filter(|&(variable, _)| crosses_blocks[variable]) {
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                let is_final = function.blocks[join].insts.is_empty() && function.successors(join).next().is_none();
                if !is_final && added[join].last().is_none_or(|last| last.0 != variable) {
                    added[join].push((variable, function.add_param(join, variables[variable].1)));
                    work.push(join);
                }
            }
        }
    }
    added
}
