//! Puts markers in the place of accesses and annotations, and before branches.

use super::{Marker, Step, accesses, constant_length, keep, prepend, rewrite};
use crate::address;
use crate::edit::{self, Replacements};
use crate::slots::SlotUses;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A built-in of one result and this many instructions stays a call, whose result is uninitialised if an operand is.
/// Smaller ones are followed bit by bit, since `select` and its like may ignore an operand.
const OPAQUE_BUILTIN: usize = 120;

type Signature = (Marker, Vec<Type>, Vec<Type>);

pub struct Markers {
    /// Markers are the module's last functions.
    first: usize,
    signatures: Vec<Signature>,
    numbers: FxHashMap<Signature, usize>,
    /// The `local` variables of built-ins, which order their accesses without the flags that a user must give.
    pub(super) library_variables: FxHashSet<GlobalId>,
}

impl Markers {
    pub(super) fn of(&self, op: Op) -> Option<Marker> {
        let Op::Call(callee) = op else { return None };
        self.signatures.get(callee.index().checked_sub(self.first)?).map(|signature| signature.0)
    }

    fn call(&mut self, function: &Function, marker: Marker, args: &[Value], results: Vec<Type>) -> Op {
        let signature = (marker, args.iter().map(|&arg| function.ty(arg)).collect(), results);
        let number = *self.numbers.entry(signature).or_insert_with_key(|signature| {
            self.signatures.push(signature.clone());
            self.signatures.len() - 1
        });
        Op::Call(FuncId::new(self.first + number))
    }

    /// Makes `inst` a marker's call.
    fn replace(&mut self, function: &mut Function, inst: Inst, marker: Marker) {
        let Instruction { args, results, .. } = &function.insts[inst];
        let results = results.iter().map(|&result| function.ty(result)).collect();
        function.insts[inst].op = self.call(function, marker, args, results);
    }
}

pub fn mark(module: &mut Module) -> Markers {
    let (signatures, numbers, library_variables) = Default::default();
    let mut markers = Markers { first: module.functions.len(), signatures, numbers, library_variables };
    let reach = Reach::of(module, [module.kernels[0].function]);
    // The table does not list printf's buffer.
    let prints =
        |id: FuncId| module.functions[id].insts.values().any(|inst| inst.op == Op::Query(Query::PrintfBuffer, 0));
    let printf = reach.functions.iter().copied().filter(|&id| prints(id));
    let unchecked = Reach::of(module, printf).functions;
    for &id in reach.functions.iter().filter(|id| !unchecked.contains(id)) {
        let function = &mut module.functions[id];
        if function.is_declaration() {
            continue;
        }
        let is_builtin = crate::inline::is_builtin(function);
        if is_builtin {
            markers.library_variables.extend(reach.references[id].globals.iter().map(|&(global, _)| global));
            let takes_numbers = !function.params.is_empty() && !function.params.contains(&Type::Ptr);
            if takes_numbers && function.returns.len() == 1 && edit::function_size(function) >= OPAQUE_BUILTIN {
                function.inlining = Inlining::Never;
            }
        }
        // The debugger's variables stay in memory, where a pointer would lose its origin.
        for slot in function.slots.values_mut() {
            slot.variable.take_if(|variable| matches!(variable.ty, SourceType::Pointer(_) | SourceType::Reference(..)));
        }
        let uses = SlotUses::of(function, &Cfg::of(function));
        let (globals, placed) = (&module.globals, &module.placed_variables[..]);
        Marking { markers: &mut markers, uses, globals, placed, is_builtin }.function(function, module.pointer_bytes);
    }
    for (number, (_, params, results)) in markers.signatures.iter().cloned().enumerate() {
        module.functions.push(Function::declare(format!("check_marker{number}"), Linkage::Native, params, results));
    }
    markers
}

struct Marking<'a> {
    markers: &'a mut Markers,
    uses: SlotUses,
    globals: &'a Arena<GlobalId, Global>,
    placed: &'a [PlacedVariable],
    is_builtin: bool,
}

impl Marking<'_> {
    fn function(&mut self, function: &mut Function, pointer_bytes: u32) {
        let (mut replacements, mut loaded) = (Replacements::default(), BTreeSet::new());
        rewrite(function, pointer_bytes, |builder, step| match step {
            Step::Inst(inst) => {
                let data = builder.function.insts[inst].clone();
                match data.op {
                    // The runtime moves the elements, and leaves none.
                    Op::Annotate(Annotation::Transfer) => {
                        replacements.insert(data.results[0], builder.size(0));
                        self.markers.replace(builder.function, inst, Marker::Op(data.op));
                    }
                    Op::Annotate(_) => self.markers.replace(builder.function, inst, Marker::Op(data.op)),
                    Op::PtrAdd if let Some(index) = self.addressed_variable(builder.function, &data) => {
                        builder.function.insts[inst].args = [builder.ptr_add(data.args[0], data.args[1])][..].into();
                        self.markers.replace(builder.function, inst, Marker::Variable(index));
                    }
                    _ if !self.is_safe(builder, &data) => {
                        self.markers.replace(builder.function, inst, Marker::Op(data.op))
                    }
                    Op::Load(_) if !self.is_builtin => {
                        let ty = builder.function.ty(data.results[0]);
                        loaded.extend(self.uses.constant_place(data.args[0]).map(|(slot, offset)| (slot, offset, ty)));
                    }
                    _ => {}
                }
                keep(builder, inst);
            }
            Step::End(&mut (Terminator::Branch(value, _) | Terminator::Switch { value, .. })) if !self.is_builtin => {
                let call = self.markers.call(builder.function, Marker::Condition, &[value], Vec::new());
                builder.push(call, &[value], &[]);
            }
            Step::End(_) => {}
        });
        replacements.apply(function);
        // A variable that becomes values would otherwise start as a plain 0.
        prepend(function, pointer_bytes, function.location, |builder| {
            for (slot, offset, ty) in loaded {
                let call = self.markers.call(builder.function, Marker::Undefined, &[], vec![ty]);
                let (value, start) =
                    (builder.value(call, &[], ty), builder.function.intern(Type::Ptr, Def::Slot(slot)));
                let address = builder.offset(start, offset as u64);
                builder.store(address, value, Access::new(AddressSpace::Private, 1));
            }
        });
    }

    /// `isolate` writes a variable's address as one step from `Query::Variables`.
    fn addressed_variable(&self, function: &Function, inst: &Instruction) -> Option<usize> {
        (function.producer(inst.args[0])?.op == Op::Query(Query::Variables, 0)).then_some(())?;
        self.placed.binary_search_by_key(&function.as_const(inst.args[1])?, |variable| variable.offset).ok()
    }

    /// Whether `inst` makes no access that could be at fault.
    fn is_safe(&self, builder: &Builder, inst: &Instruction) -> bool {
        let function = &*builder.function;
        accesses(inst.op).into_iter().all(|(index, access, _)| {
            let (address, length) = (inst.args[index], constant_length(function, inst.op, inst, builder.pointer_bytes));
            let fits = |offset: i64, size: u64| {
                let is_aligned = offset % i64::from(access.align) == 0;
                offset >= 0 && is_aligned && length.is_some_and(|length| length.saturating_add(offset as u64) <= size)
            };
            let (root, (base, offset)) = (address::root(function, address), address::split_constant(function, address));
            match function.def(root) {
                _ if matches!(inst.op, Op::Atomic(..)) => false,
                Def::Global(id) if self.globals[id].space == AddressSpace::Constant => {
                    self.is_builtin || (base == root && fits(offset, self.globals[id].size))
                }
                _ if let Some((slot, offset)) = self.uses.constant_place(address) => {
                    fits(offset, function.slots[slot].size.into())
                }
                _ => address::is_arguments(function, root),
            }
        })
    }
}
