//! Block parameters that are not needed as they are.

use crate::edit::{self, Replacements};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// A sweep sees through one more level of loops, so few are ever needed.
const MAX_SWEEPS: usize = 16;

/// Removes parameters that always get one value, or the same as another. Gives whether it found any.
pub fn remove_trivial_params(function: &mut Function) -> bool {
    let cfg = Cfg::of(function);
    let incoming = edit::incoming_edges(function, &cfg);
    let mut replacements = Replacements::default();
    let mut found = false;
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for &block in &cfg.order[1..] {
            let mut by_args = FxHashMap::default();
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                if replacements.contains(param) {
                    continue;
                }
                let args: smallvec::SmallVec<[Option<Value>; 4]> = (incoming[block].iter())
                    .map(|&edge| Some(replacements.resolve(edit::edge(function, edge).args[index])))
                    .map(|arg| arg.filter(|&arg| arg != param))
                    .collect();
                let mut others = args.iter().flatten().copied();
                let only = others.next().filter(|&first| others.all(|other| other == first));
                let same = only.unwrap_or_else(|| *by_args.entry(args).or_insert(param));
                if same != param {
                    replacements.insert(param, same);
                    changed = true;
                }
            }
        }
        found |= changed;
        if !changed {
            break;
        }
    }
    if found {
        edit::retain_params(function, &cfg.order, |param| !replacements.contains(param));
        replacements.apply(function);
    }
    found
}

/// Makes a `Bool` of each integer parameter that only gets 0 and 1, so that branches on it can be seen through.
pub fn narrow_truth_params(function: &mut Function) -> bool {
    let cfg = Cfg::of(function);
    let mut is_truth = function.values.table(false);
    for &param in cfg.order[1..].iter().flat_map(|&block| &function.blocks[block].params) {
        is_truth[param] = function.ty(param).is_int();
    }
    let extended = |function: &Function, value: Value| {
        let inst = function.producer(value).filter(|inst| inst.op == Op::Convert(Conversion::ZExt))?;
        Some(inst.args[0]).filter(|&truth| function.ty(truth) == Type::Bool)
    };
    let (mut feeds, mut rejected) = (FxHashMap::<Value, Vec<Value>>::default(), Vec::new());
    for edge in cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.edges()) {
        for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
            if is_truth[arg] {
                feeds.entry(arg).or_default().push(param);
            } else if !matches!(function.as_const(arg), Some(0 | 1)) && extended(function, arg).is_none() {
                rejected.push(param);
            }
        }
    }
    while let Some(param) = rejected.pop() {
        is_truth[param] = false;
        rejected.extend(feeds.remove(&param).unwrap_or_default());
    }
    if !is_truth.values().any(|&truth| truth) {
        return false;
    }
    // The old parameter becomes the result of an extension of the new one, so its uses stay as they are.
    let first_new = function.values.len();
    for &block in &cfg.order[1..] {
        let mut insts = Vec::new();
        for index in 0..function.blocks[block].params.len() {
            let old = function.blocks[block].params[index];
            if is_truth[old] {
                let new = function.values.push(ValueData { ty: Type::Bool, def: Def::Param(block) });
                let inst =
                    function.add_inst(Op::Convert(Conversion::ZExt), &[new], &[], function.blocks[block].location);
                function.insts[inst].results.push(old);
                function.values[old].def = Def::Inst(inst);
                function.blocks[block].params[index] = new;
                insts.push(inst);
            }
        }
        function.blocks[block].insts.splice(..0, insts);
    }
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                if function.blocks[edge.target].params[index].index() >= first_new {
                    let bits = function.as_const(*arg).unwrap_or(0);
                    *arg = extended(function, *arg).unwrap_or_else(|| function.constant(Type::Bool, bits));
                }
            }
        }
        function.blocks[block].terminator = terminator;
    }
    true
}
