//! The order of the passes.

use crate::budget::Budget;
use crate::error::OptimiseError;
use crate::inline::{self, Plan};
use crate::propagate::Propagation;
use crate::{check, commoning, compact, dead, float_sums, flow, fold, hoist, params, slots, spaces, unroll};
use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;
use std::time::{Duration, Instant};

/// The names that a [`Watch`] may be told.
pub const PASSES: &[&str] = &[
    "specialise",
    "propagate",
    "compact",
    "merge",
    "slots",
    "fold",
    "dead",
    "params",
    "bypass",
    "truths",
    "speculate",
    "thread",
    "spaces",
    "inline",
    "rebase",
    "separate",
    "unroll",
    "choose",
    "granule",
    "float-sums",
    "guesses",
    "overwritten",
    "commoning",
    "hoist",
    "reducible",
];

/// Is told a pass's name and time, and the function that it ran on.
pub type Watch<'a> = &'a dyn Fn(&'static str, Duration, &Module, &Function);

/// Passes that feed each other are repeated at most this often, which keeps the time linear.
const MAX_ROUNDS: usize = 8;

/// Takes the result of `isolate` with the built-ins linked in. Afterwards the module has only what its kernel reaches,
/// callees first, and the entry is reducible. Only the entry has convergent operations, `local` variables, `InSpace`
/// and the queries that differ within a launch. No `MulAdd` is left.
pub fn optimise(module: &mut Module, target: Target, options: &CodegenOptions) -> Result<(), OptimiseError> {
    run(module, target, options, None)
}

/// As [`optimise`], but panics with the name of a pass that breaks a rule of the IR.
pub fn optimise_verifying(module: &mut Module, target: Target, options: &CodegenOptions) -> Result<(), OptimiseError> {
    optimise_watched(module, target, options, &|name, _, module, function| {
        if let Err(why) = verify_function(module, function) {
            panic!("after the pass `{name}`: {why}\n{function}");
        }
    })
}

/// As [`optimise`], and calls `watch` after each pass.
pub fn optimise_watched(
    module: &mut Module,
    target: Target,
    options: &CodegenOptions,
    watch: Watch,
) -> Result<(), OptimiseError> {
    run(module, target, options, Some(watch))
}

/// Every pass that works within one function. The function ends up compact and reducible.
pub fn simplify(module: &mut Module, function: FuncId) {
    on_function(module, function, None, |passes| passes.simplify(false));
}

/// As [`simplify`], without unrolling.
pub(crate) fn tidy(module: &mut Module, function: FuncId) {
    on_function(module, function, None, |passes| {
        passes.clean();
        passes.finish();
    });
}

/// Folding, value numbering, promotion of slots and the removal of dead code and needless jumps.
pub fn clean(function: &mut Function, pointer_bytes: u32) {
    if !function.is_declaration() {
        Passes { function, module: None, pointer_bytes, watch: None, before_inlining: false }.clean();
    }
}

fn run(
    module: &mut Module,
    target: Target,
    options: &CodegenOptions,
    watch: Option<Watch>,
) -> Result<(), OptimiseError> {
    let kernel = module.kernels.first().ok_or(OptimiseError::NoKernel)?;
    let (entry, sub_group_size) = (kernel.function, kernel.info.sub_group_size(target));
    check_resolved(module)?;
    if options.debug && target.is_cpu() {
        keep_frames(module, entry);
    }
    let markers = options.check.then(|| check::mark(module));
    let mut is_helper = module.functions.table(false);
    for id in Reach::of(module, [entry]).functions {
        on_function(module, id, watch, |passes| {
            passes.step("specialise", |function| {
                crate::specialise::specialise(function, target, options, sub_group_size)
            });
            // A built-in must see what its helpers give, for its constant arguments to fold.
            let is_builtin = inline::is_builtin(passes.function) && !options.check;
            if !(is_builtin && passes.inline(|_, callee| is_helper[callee])) {
                passes.clean();
                passes.step("compact", compact);
            }
            is_helper[id] = is_builtin && inline::is_never_kept(passes.function);
        });
    }
    // The checks add calls later.
    if !options.check {
        propagate(module, options, watch);
    }
    let budget = Budget::of(module.pointer_bytes).inlined;
    let order = Reach::of(module, [entry]).functions;
    let plan = Plan::of(module, &order, budget, options.check)?;
    // A function with one call is inlined as it is, so that a long chain of them is copied only once.
    for &id in order.iter().filter(|&&id| plan.is_kept[id] || plan.sites[id] > 1) {
        on_function(module, id, watch, |passes| {
            passes.inline(|_, callee| !plan.is_kept[callee]);
        });
    }
    if let Some(markers) = markers {
        check::resolve(module, &markers)?;
        // The runtime's functions are new to the kernel.
        let is_wanted: Table<FuncId, _> = module.functions.values().map(check::is_inlined).collect();
        for id in Reach::of(module, [entry]).functions {
            on_function(module, id, watch, |passes| {
                passes.inline(|_, callee| is_wanted[callee]);
                passes.step("specialise", |function| {
                    crate::specialise::specialise(function, target, options, sub_group_size)
                });
                passes.clean();
                passes.step("compact", compact);
            });
        }
    }
    on_function(module, entry, watch, |passes| passes.inline_affordable(budget));
    let may_have_lanes = target.lanes() > 1 && options.width != Some(1) && !options.check;
    for id in Reach::of(module, [entry]).functions {
        on_function(module, id, watch, |passes| passes.simplify(may_have_lanes));
    }
    crate::isolate::drop_unreached(module);
    Ok(())
}

fn propagate(module: &mut Module, options: &CodegenOptions, watch: Option<Watch>) {
    let reach = Reach::of(module, [module.kernels[0].function]);
    let mut propagation = Propagation::new(module, &reach, &options.known_words);
    for &original in reach.functions.iter().rev() {
        for id in [original].into_iter().chain(propagation.copies_of(original)) {
            on_function(module, id, watch, |passes| {
                if passes.step("propagate", |function| {
                    propagation.replace_params(id, function) | propagation.replace_known_words(id, function)
                }) {
                    passes.clean();
                    passes.step("compact", compact);
                }
            });
            propagation.note_calls(id, module);
        }
    }
}

/// The user's functions stay calls where they can, so that a backtrace shows them with their own variables.
fn keep_frames(module: &mut Module, entry: FuncId) {
    let kernel = References::of(&module.functions[entry]).callees;
    for id in Reach::of(module, [entry]).functions {
        let function = &mut module.functions[id];
        if !function.is_declaration() && !inline::is_builtin(function) && kernel.iter().all(|&(body, _)| body != id) {
            function.inlining = Inlining::Never;
        }
    }
}

fn on_function(module: &mut Module, id: FuncId, watch: Option<Watch>, run: impl FnOnce(&mut Passes)) {
    if !module.functions[id].is_declaration() {
        let mut function = std::mem::take(&mut module.functions[id]);
        let pointer_bytes = module.pointer_bytes;
        run(&mut Passes { function: &mut function, module: Some(module), pointer_bytes, watch, before_inlining: true });
        module.functions[id] = function;
    }
}

struct Passes<'a> {
    function: &'a mut Function,
    module: Option<&'a Module>,
    pointer_bytes: u32,
    watch: Option<Watch<'a>>,
    before_inlining: bool,
}

impl Passes<'_> {
    fn step<T>(&mut self, name: &'static str, pass: impl FnOnce(&mut Function) -> T) -> T {
        let start = self.watch.map(|_| Instant::now());
        let outcome = pass(self.function);
        if let (Some(watch), Some(module), Some(start)) = (self.watch, self.module, start) {
            watch(name, start.elapsed(), module, self.function);
        }
        outcome
    }

    fn clean(&mut self) {
        let (globals, pointer_bytes) = (self.module.map(|module| &module.globals), self.pointer_bytes);
        let before_inlining = self.before_inlining;
        self.step("merge", flow::merge_blocks);
        self.step("slots", |function| slots::promote_once(function, before_inlining, pointer_bytes));
        for round in 1..=MAX_ROUNDS {
            self.step("fold", |function| fold::fold(function, globals, pointer_bytes));
            self.step("dead", dead::remove_dead_code);
            let mut again = false;
            if self.function.blocks.len() > 1 {
                again |= self.step("params", params::remove_trivial_params);
                self.step("bypass", |function| flow::bypass_empty_blocks(function, false));
                self.step("merge", flow::merge_blocks);
                again |= self.step("truths", params::narrow_truth_params);
                again |= self.step("speculate", |function| flow::speculate(function, pointer_bytes));
                // A condition that folding has yet to uncover may allow a select, which threading would prevent.
                if !again || round > MAX_ROUNDS / 2 {
                    again |= self.step("thread", |function| flow::bypass_empty_blocks(function, true));
                }
            }
            if let Some(globals) = globals {
                again |= self.step("spaces", |function| spaces::refine_spaces(function, globals));
            }
            again |= self.step("slots", |function| slots::promote_once(function, before_inlining, pointer_bytes));
            if !again {
                break;
            }
            if self.module.is_some() {
                self.step("compact", compact);
            }
        }
    }

    fn inline(&mut self, wanted: impl Fn(Inst, FuncId) -> bool) -> bool {
        let Some(module) = self.module else { return false };
        let changed = self.step("inline", |function| inline::inline_calls(function, module, wanted));
        if changed {
            self.clean();
            self.step("compact", compact);
        }
        changed
    }

    fn inline_affordable(&mut self, budget: usize) {
        let Some(module) = self.module else { return };
        let mut builtin_allowance = Budget::BUILTINS_IN_LOOPS;
        for _ in 0..MAX_ROUNDS {
            let calls = inline::affordable_calls(self.function, module, budget, &mut builtin_allowance);
            if calls.is_empty() || !self.inline(|call, _| calls.contains(&call)) {
                break;
            }
        }
    }

    fn simplify(&mut self, may_have_lanes: bool) {
        let (budget, pointer_bytes) = (Budget::of(self.pointer_bytes), self.pointer_bytes);
        let mut allowance = budget.unrolling;
        self.before_inlining = false;
        self.clean();
        for _ in 0..2 * MAX_ROUNDS {
            let changed = self.step("rebase", |function| slots::pointers_to_offsets(function, pointer_bytes))
                || self.step("separate", |function| slots::separate(function, pointer_bytes))
                || self.step("unroll", |function| unroll::unroll(function, budget, &mut allowance, pointer_bytes))
                || self.step("choose", |function| slots::index_by_selects(function, pointer_bytes));
            if !changed {
                break;
            }
            self.clean();
        }
        if may_have_lanes && self.step("float-sums", |function| float_sums::recognise(function, pointer_bytes)) {
            self.clean();
            self.step("guesses", float_sums::drop_guesses);
        }
        if may_have_lanes && self.step("granule", |function| slots::unify_granules(function, pointer_bytes)) {
            self.clean();
        }
        if self.step("overwritten", |function| slots::remove_overwritten(function, pointer_bytes)) {
            self.step("dead", dead::remove_dead_code);
        }
        self.finish();
    }

    fn finish(&mut self) {
        let pointer_bytes = self.pointer_bytes;
        if self.step("commoning", |function| commoning::carry_stored_values(function, pointer_bytes)) {
            self.clean();
        }
        if self.step("hoist", |function| hoist::hoist(function, pointer_bytes)) {
            self.clean();
        }
        self.step("reducible", flow::make_reducible);
        self.step("compact", compact);
    }
}
