//! Removes instructions and block parameters that no effect depends on.

use crate::edit;
use epicl_ir::*;

pub fn remove_dead_code(function: &mut Function) {
    let cfg = Cfg::of(function);
    let incoming = edit::incoming_edges(function, &cfg);
    let mut param_index = function.values.table(0u32);
    let mut work: Vec<Value> = Vec::new();
    for &block in &cfg.order {
        function.blocks[block].params.iter().zip(0..).for_each(|(&param, index)| param_index[param] = index);
        function.block_insts(block).filter(|inst| inst.op.has_effect()).for_each(|inst| work.extend(&inst.args));
        work.extend(function.blocks[block].terminator.operands());
    }
    let mut live = function.values.table(false);
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        match function.def(value) {
            Def::Inst(inst) => work.extend(&function.insts[inst].args),
            Def::Param(block) => {
                let index = param_index[value] as usize;
                work.extend(incoming[block].iter().map(|&edge| edit::edge(function, edge).args[index]));
            }
            _ => {}
        }
    }
    for &block in &cfg.order {
        let insts = &function.insts;
        function.blocks[block].insts.retain(|&inst| insts[inst].op.has_effect() || live[insts[inst].results[0]]);
    }
    edit::retain_params(function, &cfg.order, |param| live[param]);
}
