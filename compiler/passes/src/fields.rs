//! Turns a `local` array of structs into a struct of arrays, so that one field of neighbouring elements is contiguous.

use crate::pipeline;
use crate::slots::accessed_type;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Smaller elements, and those whose size is a power of two, are taken apart by shuffles or are vectors.
const SMALLEST_STRUCT: i64 = 20;

/// A load or a store at `offset` plus its terms, in bytes from the variable's start.
struct Use {
    inst: Inst,
    base: Value,
    terms: Vec<Term>,
    offset: i64,
    bytes: i64,
}

/// Only the entry uses `local` variables.
pub fn separate_fields(module: &mut Module, entry: FuncId) {
    let (pointer_bytes, function) = (module.pointer_bytes, &mut module.functions[entry]);
    let mut moved: FxHashMap<Inst, Use> = FxHashMap::default();
    for (variable, uses) in uses(function, &module.globals, pointer_bytes) {
        let size = module.globals[variable].size as i64;
        let Some(stride) = stride(&uses, size) else { continue };
        for mut one in uses {
            one.terms.iter_mut().for_each(|term| term.factor = term.factor / stride * one.bytes);
            let (element, field) = (one.offset.div_euclid(stride), one.offset.rem_euclid(stride));
            one.offset = element * one.bytes + field * (size / stride);
            moved.insert(one.inst, one);
        }
    }
    if moved.is_empty() {
        return;
    }
    for block in Cfg::of(function).order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(Use { base, terms, offset, bytes, .. }) = moved.get(&inst) {
                let terms = [&[Term { value: *base, extension: None, factor: 1 }], &terms[..]].concat();
                let address = Builder::new(function, block, pointer_bytes).address(&terms, *offset);
                let Instruction { op: Op::Load(access) | Op::Store(access), args, .. } = &mut function.insts[inst]
                else {
                    unreachable!("a use is a load or a store")
                };
                (args[0], access.align) = (address, access.align.min(*bytes as u32));
            }
            function.blocks[block].insts.push(inst);
        }
    }
    pipeline::tidy(module, entry);
}

/// Of the variables whose addresses go nowhere else.
fn uses(function: &Function, globals: &Arena<GlobalId, Global>, pointer_bytes: u32) -> Vec<(GlobalId, Vec<Use>)> {
    let variable = |value: Value| match function.def(value) {
        Def::Global(id) if globals[id].space == AddressSpace::Local => Some(id),
        _ => None,
    };
    let mut roots: Table<Value, Option<GlobalId>> = function.values.ids().map(variable).collect();
    let mut found: Table<GlobalId, Option<Vec<Use>>> = globals.ids().map(|_| Some(Vec::new())).collect();
    for block in Cfg::of(function).order {
        for &inst in &function.blocks[block].insts {
            let instruction @ Instruction { op, args, results, .. } = &function.insts[inst];
            let followed = match (*op, args.first().and_then(|&address| roots[address])) {
                (Op::PtrAdd, root) => {
                    roots[results[0]] = root;
                    true
                }
                (_, Some(root)) if let Some(ty) = accessed_type(function, instruction) => {
                    let Linear { mut terms, offset, .. } = Linear::of(function, args[0], Extensions::Keep);
                    let base = terms.iter().position(|term| variable(term.value) == Some(root) && term.factor == 1);
                    base.zip(found[root].as_mut()).is_some_and(|(base, uses)| {
                        let (base, bytes) = (terms.remove(base).value, ty.bytes(pointer_bytes).into());
                        uses.push(Use { inst, base, terms, offset, bytes });
                        true
                    })
                }
                _ => false,
            };
            args[usize::from(followed)..].iter().filter_map(|&arg| roots[arg]).for_each(|root| found[root] = None);
        }
        function.blocks[block].terminator.uses().filter_map(|value| roots[value]).for_each(|root| found[root] = None);
    }
    globals.ids().zip(found.into_values()).filter_map(|(id, uses)| Some((id, uses?))).collect()
}

/// The size of the elements, if every use is a whole field of one.
fn stride(uses: &[Use], size: i64) -> Option<i64> {
    let divisor = |mut a: u64, mut b: u64| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let factors = uses.iter().flat_map(|one| &one.terms).map(|term| term.factor.unsigned_abs());
    let stride = i64::try_from(factors.reduce(divisor)?).ok()?;
    (stride >= SMALLEST_STRUCT && stride.count_ones() > 1 && size % stride == 0).then_some(())?;
    let mut fields: Vec<(i64, i64)> = uses.iter().map(|one| (one.offset.rem_euclid(stride), one.bytes)).collect();
    fields.sort_unstable();
    fields.dedup();
    let is_whole = fields.iter().all(|&(start, bytes)| start % bytes == 0 && start + bytes <= stride);
    let are_apart = fields.windows(2).all(|two| two[0].0 + two[0].1 <= two[1].0);
    (is_whole && are_apart && uses.iter().all(|one| one.offset.abs() <= size)).then_some(stride)
}
