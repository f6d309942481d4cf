//! Cuts a kernel at its barriers into regions, each a function of its own.
//!
//! Uniform control flow around barriers is cut too, at every branch and join. It then runs once, outside the
//! work-item loops, and no code is repeated. Where a barrier stands under a branch that may diverge, each work-item
//! records the region that it waits at, so that those that left early disturb nothing.

mod accumulators;
mod bound;
mod cuts;
mod extract;
mod induction;
mod live;
mod shared;
mod watch;

use crate::area::Area;
use crate::inputs::Input;
use crate::launch::Launch;
use crate::plan::{Group, Plan, Region};
use crate::private::{Copies, Usage};
use epicl_ir::*;

/// Larger private variables leave the stack.
const STACK_VARIABLE_LIMIT: u32 = 16 << 10;

pub fn split(module: &Module, group: Group, launch: &Launch) -> Plan {
    let mut function = module.functions[module.kernels[0].function].clone();
    let (pointer_bytes, is_debugged) = (module.pointer_bytes, launch.is_debugged());
    let (item_area, serial_area) = Default::default();
    let mut plan = Plan { group, regions: Vec::new(), state: Vec::new(), waiting: None, item_area, serial_area };
    let barriers = cuts::end_blocks_at_barriers(&mut function);
    let pieces = match barriers.is_empty() {
        true => vec![((function, Input::COMMON.into(), vec![1]), 0)],
        false => cut(function, &barriers, &mut plan, module, is_debugged),
    };
    for (number, ((mut function, inputs, successors), depth)) in pieces.into_iter().enumerate() {
        let clean = |function: &mut Function| {
            if is_debugged {
                epicl_passes::promote_slots(function, pointer_bytes);
            } else {
                epicl_passes::clean(function, pointer_bytes);
            }
            epicl_passes::make_reducible(function);
            epicl_passes::compact(function);
        };
        if !barriers.is_empty() {
            clean(&mut function);
        }
        let is_serial = !is_debugged && move_large_variables(&mut function, &mut plan.serial_area, pointer_bytes);
        // Before the first region no work-item waits anywhere.
        let selective = plan.waiting.filter(|_| number > 0).map(|offset| {
            let mut selective = only_for_waiting(function.clone(), &plan.group, offset, number as u64, pointer_bytes);
            clean(&mut selective);
            selective
        });
        let runs_once = plan.waiting.is_none() && is_same_for_all(&function);
        let is_bounded = plan.waiting.is_none() && !is_debugged;
        let bound = is_bounded.then(|| bound::working_items(&function, &inputs, pointer_bytes)).flatten();
        plan.regions.push(Region { function, selective, bound, inputs, successors, depth, runs_once, is_serial });
    }
    plan
}

/// Gives each piece with the number of loops around it.
fn cut(
    mut function: Function,
    barriers: &[Block],
    plan: &mut Plan,
    module: &Module,
    is_debugged: bool,
) -> Vec<(extract::Piece, usize)> {
    let (function, pointer_bytes, summaries) = (&mut function, module.pointer_bytes, Summaries::of(module));
    let structure = canonicalise(function);
    let extent = plan.group.extent();
    let analyse = |function: &Function| shared::analyse(function, &structure, barriers, &summaries, extent);
    let mut shared = analyse(function);
    if induction::share_counters(function, &structure, &shared.of, barriers, pointer_bytes) {
        shared = analyse(function);
    }
    let cuts::Cuts { starts, may_part } = cuts::choose(function, &structure, &shared.divergent, barriers);
    plan.waiting = may_part.then(|| plan.item_area.place(4, 4));
    if !function.slots.is_empty() {
        if is_debugged {
            watch::shadow_variables(function, &starts, pointer_bytes);
        }
        keep_private_variables(function, &structure.cfg, &starts, plan, pointer_bytes);
        shared = analyse(function);
    }
    let accumulators =
        if plan.group.has_vectors { accumulators::find(function, &structure.cfg, pointer_bytes) } else { Vec::new() };
    let live =
        live::analyse(function, &structure, &shared.of, (&starts, &accumulators), (&mut plan.item_area, pointer_bytes));
    let whole = extract::Whole {
        function,
        group: &plan.group,
        homes: edit::homes(function, &structure.cfg),
        numbers: starts.iter().copied().zip(1..).collect(),
        live: &live,
        waiting: plan.waiting,
        pointer_bytes,
    };
    let pieces = std::iter::once(Function::ENTRY)
        .chain(starts)
        .map(|start| (whole.extract(start), structure.loops.around(start).count()))
        .collect();
    plan.state = live.state;
    pieces
}

/// Moves the private variables that may hold something across a cut to the item area.
fn keep_private_variables(function: &mut Function, cfg: &Cfg, cuts: &[Block], plan: &mut Plan, pointer_bytes: u32) {
    let is_watched: Table<Slot, bool> = function.slots.values().map(|slot| slot.variable.is_some()).collect();
    let before: Vec<Table<Block, bool>> =
        cuts.iter().map(|&start| reaching(cfg, cfg.predecessors[start].iter().copied())).collect();
    let crosses = |slot: Slot, usage: &Usage| {
        let leads_to_use = reaching(cfg, usage.blocks.iter().copied());
        let spans = |(&start, before): (&Block, &Table<Block, bool>)| {
            leads_to_use[start] && usage.blocks.iter().any(|&block| before[block])
        };
        usage.escapes || (!is_watched[slot] && cuts.iter().zip(&before).any(spans))
    };
    Copies::relocate(function, |builder| plan.group.item_copies(builder), &crosses, &mut plan.item_area, pointer_bytes);
}

/// Gives whether there were any. The regions share the area, since no such variable outlives its region.
fn move_large_variables(function: &mut Function, shared: &mut Area, pointer_bytes: u32) -> bool {
    let is_large: Table<Slot, bool> = function.slots.values().map(|slot| slot.size > STACK_VARIABLE_LIMIT).collect();
    if !is_large.values().any(|&is_large| is_large) {
        return false;
    }
    let only_copy = |builder: &mut Builder| Copies {
        base: Input::SerialArea.of(builder.function),
        index: builder.size(0),
        count: builder.size(1),
    };
    let mut area = Area::default();
    Copies::relocate(function, only_copy, &|slot, _| is_large[slot], &mut area, pointer_bytes);
    epicl_passes::compact(function);
    *shared = Area { bytes: shared.bytes.max(area.bytes), align: shared.align.max(area.align) };
    area.bytes > 0
}

fn only_for_waiting(mut function: Function, group: &Group, waiting: u64, number: u64, pointer_bytes: u32) -> Function {
    edit::return_unless(&mut function, pointer_bytes, |builder| {
        let address = group.item_copies(builder).address(builder, waiting, 4);
        let region = builder.load(Type::I32, address, Access::new(AddressSpace::Private, 4));
        builder.compare_with(Predicate::Eq, region, number)
    });
    function
}

fn is_same_for_all(function: &Function) -> bool {
    edit::instructions(function).all(|instruction| match instruction.op {
        Op::Query(query, _) => !matches!(query, Query::LocalId | Query::GlobalId),
        Op::Load(access) | Op::Store(access) => !access.volatile,
        op => op.is_pure() || op == Op::Fence,
    })
}
