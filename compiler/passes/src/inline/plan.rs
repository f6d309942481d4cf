//! Chooses the functions that stay functions.
//!
//! A kernel within the budget keeps none. A larger one keeps those whose copies would add the most code, and then
//! spends what is left of the budget on single calls, those in loops first. Large built-ins have a budget of their
//! own, since a short source can ask for very many copies of them.

use crate::budget::Budget;
use crate::edit;
use crate::error::OptimiseError;
use epicl_ir::*;
use rustc_hash::FxHashSet;

/// A kernel that cannot be inlined whole spends only this fraction of the budget on code outside loops.
const COLD_SHARE: usize = 8;
/// A call costs about as much as a smaller function.
const SMALLEST_KEPT: usize = 40;
const SMALLEST_KEPT_BUILTIN: usize = 100;
const LARGE: usize = 2000;

pub struct Plan {
    pub is_kept: Table<FuncId, bool>,
    /// How many calls name each function.
    pub sites: Table<FuncId, usize>,
}

#[derive(Clone, Default)]
struct Facts {
    size: usize,
    calls: Vec<FuncId>,
    /// With every call inlined.
    copies: usize,
    /// It or a callee does what only the entry may.
    needs_entry: bool,
}

impl Plan {
    /// `order` has callees first and ends with the entry. Its functions are compact.
    pub fn of(module: &Module, order: &[FuncId], budget: usize, is_checked: bool) -> Result<Self, OptimiseError> {
        let (mut facts, mut sites) = (module.functions.table(Facts::default()), module.functions.table(0));
        for &id in order {
            let function = &module.functions[id];
            let callee = |inst: &Instruction| if let Op::Call(callee) = inst.op { Some(callee) } else { None };
            let calls: Vec<_> = function.insts.values().filter_map(callee).collect();
            calls.iter().for_each(|&callee| sites[callee] += 1);
            let is_marker = is_checked && function.is_declaration();
            let needs_entry =
                is_marker || needs_entry(module, function) || calls.iter().any(|&callee| facts[callee].needs_entry);
            facts[id] = Facts { size: edit::function_size(function), calls, copies: 0, needs_entry };
        }
        for &id in order.iter().rev() {
            let copies = facts[id].copies.max(1);
            for callee in facts[id].calls.clone() {
                facts[callee].copies = facts[callee].copies.saturating_add(copies);
            }
        }
        let mut plan = Self { is_kept: module.functions.table(false), sites };
        let mut tolerated = usize::MAX;
        loop {
            let size = plan.keep_above(tolerated, module, order, &facts);
            match size {
                _ if size <= if tolerated == usize::MAX { budget } else { budget / COLD_SHARE } => return Ok(plan),
                _ if tolerated > SMALLEST_KEPT => tolerated = tolerated.min(budget) / 2,
                _ if size <= Budget::LIMIT => return Ok(plan),
                _ => return Err(OptimiseError::TooLarge),
            }
        }
    }

    /// Keeps the functions whose copies would add more than `tolerated`. Gives the size of the whole.
    fn keep_above(
        &mut self,
        tolerated: usize,
        module: &Module,
        order: &[FuncId],
        facts: &Table<FuncId, Facts>,
    ) -> usize {
        let (mut inlined_sizes, mut total) = (module.functions.table(0), 0usize);
        for &id in order {
            let function = &module.functions[id];
            let size = facts[id].calls.iter().fold(facts[id].size, |size, &f| size.saturating_add(inlined_sizes[f]));
            let is_costly = |smallest| size >= smallest && size.saturating_mul(self.sites[id] - 1) > tolerated;
            self.is_kept[id] = match function.inlining {
                _ if function.is_declaration() || self.sites[id] == 0 => true,
                _ if facts[id].needs_entry => false,
                Inlining::Never => true,
                // Even one copy adds to its caller, and gcc's memory grows faster than a function does.
                _ if size >= LARGE && tolerated <= SMALLEST_KEPT => true,
                Inlining::Always => is_costly(LARGE),
                Inlining::Auto if is_builtin(function) && size >= SMALLEST_KEPT_BUILTIN => {
                    is_costly(0) || size.saturating_mul(facts[id].copies - 1) > Budget::REPEATED_BUILTIN
                }
                Inlining::Auto => is_costly(SMALLEST_KEPT),
            };
            if self.is_kept[id] {
                total = total.saturating_add(size);
            } else {
                inlined_sizes[id] = size;
            }
        }
        total
    }
}

/// Its name is a signature, and its code has no place in the user's source.
pub fn is_builtin(function: &Function) -> bool {
    function.name.ends_with(')') && function.blocks[Function::ENTRY].location.line == 0
}

pub fn is_never_kept(function: &Function) -> bool {
    function.inlining != Inlining::Never && edit::function_size(function) < SMALLEST_KEPT
}

fn needs_entry(module: &Module, function: &Function) -> bool {
    use Query::*;
    let is_local =
        |data: &ValueData| matches!(data.def, Def::Global(id) if module.globals[id].space == AddressSpace::Local);
    let is_bound = |op: Op| {
        op.is_convergent()
            || matches!(op, Op::InSpace(_) | Op::Query(GlobalId | LocalId | GroupId | LocalSize | LocalArguments, _))
    };
    function.values.values().any(is_local) || function.insts.values().any(|inst| is_bound(inst.op))
}

/// The calls in `entry` that still fit the budget. Built-ins are inlined only in
/// loops, and take from `builtin_allowance`.
pub fn affordable_calls(
    entry: &Function,
    module: &Module,
    budget: usize,
    builtin_allowance: &mut usize,
) -> FxHashSet<Inst> {
    let mut calls = Vec::new();
    let (cfg, _, loops) = edit::analyse(entry);
    for &block in &cfg.order {
        for &inst in &entry.blocks[block].insts {
            let Op::Call(callee) = entry.insts[inst].op else { continue };
            let callee = &module.functions[callee];
            let depth = loops.around(block).count();
            // Outside loops, trading one call for others gains nothing.
            let gains = || depth > 0 || callee.insts.values().all(|inst| !matches!(inst.op, Op::Call(_)));
            // A long run of table look-ups is no faster in lanes.
            let look_ups = || callee.insts.values().filter(|inst| matches!(inst.op, Op::Load(_))).count();
            let is_table_driven = || callee.insts.len() >= LARGE && look_ups() * 8 > callee.insts.len();
            if !callee.is_declaration() && callee.inlining != Inlining::Never && gains() && !is_table_driven() {
                let added = callee.insts.len() + callee.blocks.len();
                calls.push((std::cmp::Reverse(depth), added, is_builtin(callee), inst));
            }
        }
    }
    calls.sort_unstable();
    let mut size = edit::size_of(entry, &cfg.order);
    let fitting = |(std::cmp::Reverse(depth), added, is_builtin, inst)| {
        (size + added <= if depth > 0 { budget } else { budget / COLD_SHARE }).then_some(())?;
        if is_builtin {
            *builtin_allowance = builtin_allowance.checked_sub(added).filter(|_| depth > 0)?;
        }
        size += added;
        Some(inst)
    };
    calls.into_iter().filter_map(fitting).collect()
}
