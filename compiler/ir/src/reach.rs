//! What kernels reach through calls and addresses.

use crate::*;

/// What the reachable blocks of one function name, each with the place of its first use.
#[derive(Clone, Default)]
pub struct References {
    pub callees: Vec<(FuncId, Location)>,
    pub globals: Vec<(GlobalId, Location)>,
}

impl References {
    pub fn of(function: &Function) -> Self {
        let mut found = Self::default();
        if function.is_declaration() {
            return found;
        }
        let mut note_global = |value, location| {
            if let Def::Global(global) = function.def(value) {
                found.globals.push((global, location));
            }
        };
        for block in Cfg::of(function).order {
            for inst in function.block_insts(block) {
                inst.args.iter().for_each(|&arg| note_global(arg, inst.location));
                if let Op::Call(callee) = inst.op {
                    found.callees.push((callee, inst.location));
                }
            }
            let data = &function.blocks[block];
            data.terminator.uses().for_each(|value| note_global(value, data.location));
        }
        found.callees.sort_by_key(|&(id, _)| id);
        found.callees.dedup_by_key(|&mut (id, _)| id);
        found.globals.sort_by_key(|&(id, _)| id);
        found.globals.dedup_by_key(|&mut (id, _)| id);
        found
    }
}

pub struct Reach {
    /// Callees before their callers.
    pub functions: Vec<FuncId>,
    /// With those that their initial values point to, each with a place that leads to it.
    pub globals: Vec<(GlobalId, Location)>,
    /// Empty for the functions that are not reached.
    pub references: Table<FuncId, References>,
    /// The calls that close a cycle.
    pub recursive_calls: Vec<(FuncId, Location)>,
}

impl Reach {
    pub fn of(module: &Module, roots: impl IntoIterator<Item = FuncId>) -> Self {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            Unseen,
            Open,
            Done,
        }
        let mut references = module.functions.table(References::default());
        let mut states = module.functions.table(State::Unseen);
        let (mut functions, mut recursive_calls) = (Vec::new(), Vec::new());
        let mut stack: Vec<_> = roots.into_iter().map(|root| (root, 0)).collect();
        while let Some((id, visited)) = stack.pop() {
            if visited == 0 {
                if states[id] != State::Unseen {
                    continue;
                }
                states[id] = State::Open;
                references[id] = References::of(&module.functions[id]);
            }
            let Some(&(callee, location)) = references[id].callees.get(visited) else {
                states[id] = State::Done;
                functions.push(id);
                continue;
            };
            if states[callee] == State::Open {
                recursive_calls.push((callee, location));
            }
            stack.extend([(id, visited + 1), (callee, 0)]);
        }
        let mut seen = module.globals.table(false);
        let mut work: Vec<_> = functions.iter().flat_map(|&id| &references[id].globals).copied().collect();
        let mut globals = Vec::new();
        while let Some((id, location)) = work.pop() {
            if !std::mem::replace(&mut seen[id], true) {
                globals.push((id, location));
                work.extend(module.globals[id].relocations.iter().map(|relocation| (relocation.target, location)));
            }
        }
        globals.sort_by_key(|&(id, _)| id);
        Self { functions, globals, references, recursive_calls }
    }
}

/// Reports the undefined symbols and the recursion that a kernel reaches.
pub fn check_resolved(module: &Module) -> Result<(), LinkError> {
    let reach = Reach::of(module, module.kernels.iter().map(|kernel| kernel.function));
    let mut errors = Vec::new();
    let mut reported = module.functions.table(false);
    let calls = reach.functions.iter().flat_map(|&id| &reach.references[id].callees).copied();
    let entries = module.kernels.iter().map(|kernel| (kernel.function, module.functions[kernel.function].location));
    for (id, location) in calls.chain(entries) {
        let function = &module.functions[id];
        let is_supplied = matches!(function.linkage, Linkage::Builtin | Linkage::Native);
        if function.is_declaration() && !is_supplied && !std::mem::replace(&mut reported[id], true) {
            errors.push((location, LinkFault::UndefinedFunction(function.name.clone())));
        }
    }
    for &(id, location) in &reach.globals {
        if module.globals[id].linkage == Linkage::Import {
            errors.push((location, LinkFault::UndefinedVariable(module.globals[id].name.clone())));
        }
    }
    for &(id, location) in &reach.recursive_calls {
        errors.push((location, LinkFault::Recursion(module.functions[id].name.clone())));
    }
    errors.sort_by_key(|(location, _)| (location.file, location.line, location.column));
    if errors.is_empty() { Ok(()) } else { Err(LinkError::at(module, errors)) }
}
