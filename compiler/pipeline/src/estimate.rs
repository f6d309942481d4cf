//! What a kernel's time will be: a bound on it, and each line's share by the prices of the code that was chosen.

use epicl_abi::source::{DearLine, Estimate, Place};
use epicl_ir::*;
use epicl_target::Machine;
use epicl_workgroup::{Plan, Schedule};
use std::collections::BTreeMap;

/// How many lines are named, and the least share that one needs.
const LINES: usize = 3;
const LEAST_PERCENT: u8 = 3;
/// The work-items of a group whose size is not known.
const ITEMS: u32 = 64;

/// What a line's instructions are for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    Arithmetic,
    Division,
    Memory,
    Atomic,
    Call(FuncId),
}

impl Work {
    fn of(op: Op) -> Self {
        use BinaryOp::*;
        match op {
            Op::Call(callee) => Self::Call(callee),
            Op::Atomic(..) => Self::Atomic,
            Op::Binary(FDiv | SDiv | UDiv | SRem | URem, _) | Op::Unary(UnaryOp::Sqrt) => Self::Division,
            _ if op.reads().is_some() || op.writes().is_some() => Self::Memory,
            _ => Self::Arithmetic,
        }
    }

    fn describe(self, module: &Module) -> String {
        match self {
            Self::Arithmetic => "arithmetic".into(),
            Self::Division => "divisions or square roots".into(),
            Self::Memory => "loads and stores".into(),
            Self::Atomic => "atomic operations".into(),
            Self::Call(callee) => {
                format!("a call of {}", module.functions[callee].name.split(['(', '.']).next().unwrap_or_default())
            }
        }
    }
}

struct Pricer<'a> {
    module: &'a Module,
    machine: &'a Machine,
    /// Of one call of each function that comes earlier among the callees.
    callees: Table<FuncId, f32>,
}

impl Pricer<'_> {
    /// Each instruction with its price for one run of the function.
    fn each<'f>(&self, function: &'f Function) -> impl Iterator<Item = (&'f Instruction, f32)> {
        let cfg = Cfg::of(function);
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        // Only widened code keeps its frequencies.
        let is_weighed = function.blocks[Function::ENTRY].frequency > 0.0;
        cfg.order.into_iter().flat_map(move |block| {
            let by_depth = epicl_vectorise::frequency_at_depth(loops.around(block).count());
            let frequency = if is_weighed { function.blocks[block].frequency } else { by_depth };
            function
                .block_insts(block)
                .map(move |instruction| (instruction, frequency * self.price(function, instruction)))
        })
    }

    fn price(&self, function: &Function, Instruction { op, args, results, .. }: &Instruction) -> f32 {
        let types: Vec<Type> = args.iter().take(4).map(|&arg| function.ty(arg)).collect();
        let price = self.machine.price(*op, &types, results.first().map(|&result| function.ty(result)));
        let each = price.map_or(1.0, |price| price.instructions);
        match *op {
            Op::Call(callee) => each + self.callees[callee],
            Op::Gather(..) | Op::Scatter(..) => each * function.ty(args[args.len() - 1]).lanes() as f32,
            // Nothing overlaps with it.
            Op::Atomic(..) => price.map_or(each, |price| price.latency.max(each)),
            _ => each,
        }
    }
}

/// For one work-item. `None` if the kernel has a loop or calls unknown code.
pub fn most_instructions(module: &Module) -> Option<u32> {
    let (entry, mut counts) = (module.kernels[0].function, module.functions.table(0_u32));
    for id in Reach::of(module, [entry]).functions {
        let function = Some(&module.functions[id]).filter(|function| !function.is_declaration())?;
        let cfg = Cfg::of(function);
        let goes_forward = |&block: &Block| function.successors(block).all(|to| cfg.position(to) > cfg.position(block));
        cfg.order.iter().all(goes_forward).then_some(())?;
        counts[id] = edit::instructions(function).try_fold(0_u32, |sum, instruction| match instruction.op {
            Op::Call(callee) => sum.checked_add(counts[callee]),
            Op::Copy { .. } | Op::Fill(_) => None,
            _ => sum.checked_add(1),
        })?;
    }
    Some(counts[entry])
}

/// `explanation` is the vectoriser's, whose remarks on a line become part of its reason.
pub fn estimate(
    module: &Module,
    machine: &Machine,
    plan: &Plan,
    schedules: &[Schedule],
    explanation: &str,
) -> Estimate {
    let mut pricer = Pricer { module, machine, callees: module.functions.table(0.0) };
    let called = schedules.iter().flat_map(|schedule| References::of(&schedule.first.function).callees);
    for id in Reach::of(module, called.map(|(callee, _)| callee)).functions {
        if !module.functions[id].is_declaration() {
            pricer.callees[id] = pricer.each(&module.functions[id]).map(|(_, price)| price).sum();
        }
    }
    let (mut lines, mut dearest) = (BTreeMap::<_, BTreeMap<Work, f32>>::new(), (0.0, 1));
    let items = plan.group.size.map_or(ITEMS, |size| size.iter().product());
    for (region, Schedule { first, .. }) in plan.regions.iter().zip(schedules) {
        let served = if region.runs_once { items } else { first.geometry.lanes() };
        let (weight, mut total) = (epicl_vectorise::frequency_at_depth(region.depth) / served as f32, 0.0);
        for (&Instruction { op, location, .. }, price) in pricer.each(&first.function) {
            total += weight * price;
            if location.line > 0 {
                *lines.entry((location.file, location.line)).or_default().entry(Work::of(op)).or_default() +=
                    weight * price;
            }
        }
        if total > dearest.0 {
            dearest = (total, first.geometry.lanes().min(machine.width()));
        }
    }
    let all: f32 = lines.values().flat_map(BTreeMap::values).sum();
    let describe = |((file, line), works): ((u16, u32), BTreeMap<Work, f32>)| {
        let percent = (100.0 * works.values().sum::<f32>() / all).round() as u8;
        let (work, _) = works.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| percent >= LEAST_PERCENT)?;
        let place = Place { file: pricer.module.files.get(usize::from(file))?.clone(), line: line.into(), text: None };
        let (prefix, mut reasons) = (format!("  {place}: "), vec![work.describe(module)]);
        for remark in explanation.lines().filter_map(|text| text.strip_prefix(&prefix)) {
            reasons.extend((!reasons.iter().any(|known| known == remark)).then(|| remark.into()));
        }
        Some(DearLine { place, percent, reason: reasons.join("; ") })
    };
    let mut lines: Vec<_> = lines.into_iter().filter_map(describe).collect();
    lines.sort_by_key(|line| std::cmp::Reverse(line.percent));
    lines.truncate(LINES);
    Estimate { width: dearest.1, lines }
}
