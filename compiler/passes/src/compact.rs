//! Drops what a function no longer uses.

use epicl_ir::*;

/// Renumbers blocks, instructions, values and slots in reverse postorder, without the dead ones.
pub fn compact(function: &mut Function) {
    if function.is_declaration() {
        return;
    }
    let order = Cfg::of(function).order;
    let mut old = std::mem::take(function);
    *function = Function::declare(old.name, old.linkage, old.params, old.returns);
    function.inlining = old.inlining;
    function.location = old.location;
    let mut blocks = old.blocks.table(Function::ENTRY);
    order.iter().for_each(|&block| blocks[block] = function.add_block());
    let mut values = old.values.table(None);
    // A definition comes before its uses, so a value met first as an operand is a constant or an address.
    let mut map = |function: &mut Function, value: Value, def: Option<Def>| {
        *values[value].get_or_insert_with(|| {
            let ty = old.values[value].ty;
            match (def, old.values[value].def) {
                (Some(def), _) => function.values.push(ValueData { ty, def }),
                (None, Def::Slot(slot)) => {
                    let slot = function.slots.push(old.slots[slot].clone());
                    function.intern(ty, Def::Slot(slot))
                }
                (None, def) => function.intern(ty, def),
            }
        })
    };
    for block in order {
        let (mut data, id) = (std::mem::take(&mut old.blocks[block]), blocks[block]);
        data.params.iter_mut().for_each(|param| *param = map(function, *param, Some(Def::Param(id))));
        for inst in &mut data.insts {
            let (source, def) = (&mut old.insts[*inst], Def::Inst(Inst::new(function.insts.len())));
            let (mut args, mut results) = (std::mem::take(&mut source.args), std::mem::take(&mut source.results));
            args.iter_mut().for_each(|arg| *arg = map(function, *arg, None));
            results.iter_mut().for_each(|result| *result = map(function, *result, Some(def)));
            *inst = function.insts.push(Instruction { op: source.op, args, results, location: source.location });
        }
        data.terminator.map_uses(|value| map(function, value, None));
        data.terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
        function.blocks[id] = data;
    }
}
