//! A function's parameters and variables. A debugger sees those of the source, under their names and types.

use crate::debug::{self, Names, OWN_LINE};
use crate::names::{list, type_name};
use epicl_abi::Target;
use epicl_ir::*;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Variables {
    is_debugged: bool,
    /// Each with whether it is the source's.
    params: Vec<(String, bool)>,
    own: String,
    sources: String,
    /// Statements that come before the function's own.
    setup: String,
}

/// The slot that a parameter is first stored to, if it is a variable that holds just that.
fn home(function: &Function, param: Value, pointer_bytes: u32) -> Option<Slot> {
    let store =
        function.block_insts(Function::ENTRY).find(|inst| matches!(inst.op, Op::Store(_)) && inst.args[1] == param)?;
    let Def::Slot(slot) = function.def(store.args[0]) else { return None };
    let SlotData { size, variable, .. } = &function.slots[slot];
    let is_scalar =
        matches!(variable.as_ref()?.ty, SourceType::Int { .. } | SourceType::Float { .. } | SourceType::Pointer(_));
    let ty = function.ty(param);
    let is_float = matches!(variable.as_ref()?.ty, SourceType::Float { bytes: 4.. });
    (is_scalar && is_float == ty.is_float() && *size == ty.bytes(pointer_bytes)).then_some(slot)
}

impl Variables {
    /// `names` has those that are taken.
    pub fn new(
        function: &Function,
        order: &[Block],
        mut names: Names,
        target: Target,
        pointer_bytes: u32,
        is_debugged: bool,
    ) -> Self {
        let is_cpu = target.is_cpu();
        let mut variables = Self { is_debugged, ..Self::default() };
        let mut by_type = BTreeMap::<Type, Vec<Value>>::new();
        let mut is_used = function.slots.table(false);
        for &block in order {
            let params = function.blocks[block].params.iter().filter(|_| block != Function::ENTRY);
            for &value in params.chain(function.block_insts(block).flat_map(|instruction| &instruction.results)) {
                by_type.entry(function.ty(value)).or_default().push(value);
            }
            let args = function.block_insts(block).flat_map(|instruction| instruction.args.iter().copied());
            for value in args.chain(function.blocks[block].terminator.uses()) {
                if let Def::Slot(slot) = function.def(value) {
                    is_used[slot] = true;
                }
            }
        }
        let watched = |slot: Slot| {
            let SlotData { size, variable, .. } = &function.slots[slot];
            variable
                .as_deref()
                .filter(|variable| is_debugged && debug::bytes(&variable.ty, pointer_bytes) == u64::from(*size))
        };
        for &param in &function.blocks[Function::ENTRY].params {
            let ty = function.ty(param);
            let home =
                is_debugged.then(|| home(function, param, pointer_bytes)).flatten().filter(|&slot| is_used[slot]);
            let Some((slot, variable)) = home.and_then(|slot| Some((slot, watched(slot)?))) else {
                variables.params.push((format!("{} {param}", type_name(ty)), false));
                continue;
            };
            let name = names.unused(&variable.name);
            variables.params.push((debug::declare(&variable.ty, &name, pointer_bytes), true));
            variables.address(slot, &name);
            put!(variables.setup, "{param} = ({}){name};", type_name(ty));
            by_type.entry(ty).or_default().push(param);
            is_used[slot] = false;
        }
        for (ty, values) in by_type {
            put!(variables.own, "{} {};", type_name(ty), list(values, ", ", |value| value.to_string()));
        }
        for (slot, SlotData { size, align, .. }) in function.slots.iter().filter(|&(slot, _)| is_used[slot]) {
            let name = watched(slot).map_or(format!("epicl_{slot}_bytes"), |variable| names.unused(&variable.name));
            let aligned = format!("__attribute__((aligned({align})))");
            match watched(slot).map(|variable| &variable.ty) {
                None => put!(variables.own, "u8 {name}[{}] {aligned};", size.max(&1)),
                // The address goes into the first bytes of a variable that is never used otherwise.
                Some(SourceType::Reference(target, bytes)) if *bytes >= pointer_bytes && is_cpu => {
                    put!(
                        variables.own,
                        "typedef {};",
                        debug::declare(target, &format!("epicl_{slot}_type"), pointer_bytes)
                    );
                    put!(variables.sources, "epicl_{slot}_type {name} {aligned};");
                }
                Some(ty) => put!(variables.sources, "{} {aligned};", debug::declare(ty, &name, pointer_bytes)),
            }
            variables.address(slot, &name);
        }
        variables
    }

    fn address(&mut self, slot: Slot, name: &str) {
        put!(self.own, "ptr epicl_{slot};");
        put!(self.setup, "epicl_{slot} = (ptr)&{name};");
        if self.is_debugged {
            put!(self.setup, "__asm__ volatile(\"\" : : \"r\"(epicl_{slot}) : \"memory\");");
        }
    }

    /// `here` is the directive for the function's own line.
    pub fn params(&self, here: &str) -> String {
        list(&self.params, ", ", |(param, is_source)| match self.is_debugged && !is_source {
            true => format!("\n{OWN_LINE}\n{param}\n{here}"),
            false => param.clone(),
        })
    }

    pub fn declarations(&self, here: &str) -> String {
        let Self { own, sources, setup, .. } = self;
        match self.is_debugged {
            true => format!("{OWN_LINE}\n{own}#line 1\n{sources}{here}{setup}"),
            false => format!("{own}{setup}"),
        }
    }
}
