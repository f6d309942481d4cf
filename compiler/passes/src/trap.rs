//! Makes a work-item that traps end, however deep in calls it is.
//!
//! A function that can trap gains a last result that says whether it has, and its callers then return too.

use epicl_abi::trap;
use epicl_ir::*;

/// Takes a module of one kernel, without recursion.
pub fn propagate_traps(module: &mut Module) {
    let Some((trap, _)) = module.functions.iter().find(|(_, function)| function.name == trap::BUILTIN) else { return };
    let entry = module.kernels[0].function;
    let reach = Reach::of(module, [entry]);
    let mut can_trap = module.functions.table(false);
    can_trap[trap] = true;
    for &id in &reach.functions {
        if reach.references[id].callees.iter().any(|&(callee, _)| can_trap[callee]) {
            can_trap[id] = true;
            leave_after_traps(&mut module.functions[id], trap, &can_trap, id != entry);
        }
    }
}

fn leave_after_traps(function: &mut Function, trap: FuncId, can_trap: &Table<FuncId, bool>, has_callers: bool) {
    let mut work = Cfg::of(function).order;
    let mut results: Vec<_> = function.returns.clone().into_iter().map(|ty| function.constant(ty, 0)).collect();
    if has_callers {
        let (no, yes) = (function.constant(Type::Bool, 0), function.constant(Type::Bool, 1));
        function.returns.push(Type::Bool);
        results.push(yes);
        for &block in &work {
            if let Terminator::Return(values) = &mut function.blocks[block].terminator {
                values.push(no);
            }
        }
    }
    let exit = function.add_block();
    function.blocks[exit].terminator = Terminator::Return(results);
    while let Some(block) = work.pop() {
        let may_trap = |inst: &Instruction| matches!(inst.op, Op::Call(callee) if can_trap[callee]);
        let Some(index) = function.block_insts(block).position(may_trap) else { continue };
        let after = function.blocks[block].insts.split_off(index + 1);
        let call = function.blocks[block].insts[index];
        let terminator = if function.insts[call].op == Op::Call(trap) {
            Terminator::Jump(exit.into())
        } else {
            let has_trapped = function.values.push(ValueData { ty: Type::Bool, def: Def::Inst(call) });
            function.insts[call].results.push(has_trapped);
            let rest = function.add_block();
            let data = &mut function.blocks[block];
            let (terminator, location) = (std::mem::take(&mut data.terminator), data.location);
            let data = &mut function.blocks[rest];
            (data.insts, data.terminator, data.location) = (after, terminator, location);
            work.push(rest);
            Terminator::Branch(has_trapped, [exit.into(), rest.into()])
        };
        function.blocks[block].terminator = terminator;
    }
    crate::compact(function);
}
