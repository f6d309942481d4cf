//! Hands down the calls what is constant in all of them, before inlining judges the functions by their size.
//!
//! That includes the formats of the launch's images and its samplers. Each image gets its own copy of the functions that
//! take it, so that the library's code for all other formats folds away. A built-in likewise gets a copy for each set of
//! constant arguments, since `pow(x, 2)` is far smaller than `pow`.

use crate::address;
use crate::edit::Replacements;
use crate::inline::is_builtin;
use epicl_abi::{ArgKind, KnownWords};
use epicl_ir::*;

/// Further images and constants share the original.
const MAX_COPIES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Known {
    Constant(u64),
    /// The address of an image's descriptor, by its offset in the argument block.
    Image(i64),
    Nothing,
}

pub struct Propagation {
    /// Each word after its offset.
    words: Vec<(u32, u32)>,
    images: Vec<i64>,
    /// For each parameter. `None` before the first call.
    params: Table<FuncId, Option<Vec<Known>>>,
    copies: Table<FuncId, Vec<FuncId>>,
}

impl Propagation {
    /// The functions are then to be visited in the reverse of `reach`'s order, each followed by its copies.
    pub fn new(module: &Module, reach: &Reach, words: &KnownWords) -> Self {
        let is_image = |kind| matches!(kind, ArgKind::Image(..)) && !words.is_empty();
        let images = module.kernels[0].info.args.iter().filter(|arg| is_image(arg.kind)).map(|arg| arg.offset.into());
        let (mut params, mut is_below) = (module.functions.table(None), module.functions.table(false));
        for &id in &reach.functions {
            // A function on a cycle is visited before one of its calls.
            for &(callee, _) in reach.references[id].callees.iter().filter(|(callee, _)| !is_below[*callee]) {
                params[callee] = Some(vec![Known::Nothing; module.functions[callee].params.len()]);
            }
            is_below[id] = true;
        }
        let copies = module.functions.table(Vec::new());
        Self { words: words.in_block_of(&module.kernels[0].info).collect(), images: images.collect(), params, copies }
    }

    /// Complete once every caller has been visited.
    pub fn copies_of(&self, id: FuncId) -> Vec<FuncId> {
        self.copies[id].clone()
    }

    /// Gives whether there were any.
    pub fn replace_params(&self, id: FuncId, function: &mut Function) -> bool {
        let mut replacements = Replacements::default();
        for (index, &known) in self.params[id].iter().flatten().enumerate() {
            let param = function.blocks[Function::ENTRY].params[index];
            if let Known::Constant(bits) = known {
                replacements.insert(param, function.constant(function.ty(param), bits));
            }
        }
        replacements.apply(function);
        self.params[id].iter().flatten().any(|known| matches!(known, Known::Constant(_)))
    }

    /// Of a folded function. Gives whether there were any.
    pub fn replace_known_words(&self, id: FuncId, function: &mut Function) -> bool {
        let word = |inst: &Instruction| {
            let is_word = matches!(inst.op, Op::Load(_)) && function.ty(inst.results[0]) == Type::I32;
            let offset = is_word.then(|| self.argument_offset(id, function, inst.args[0]))??;
            self.words.iter().find(|word| i64::from(word.0) == offset).map(|word| (inst.results[0], word.1))
        };
        let blocks = if self.words.is_empty() { Vec::new() } else { Cfg::of(function).order };
        let found: Vec<_> = blocks.iter().flat_map(|&block| function.block_insts(block)).filter_map(word).collect();
        let mut replacements = Replacements::default();
        found.iter().for_each(|&(load, bits)| replacements.insert(load, function.constant(Type::I32, bits.into())));
        replacements.apply(function);
        !found.is_empty()
    }

    /// Of a compact function.
    pub fn note_calls(&mut self, id: FuncId, module: &mut Module) {
        for inst in module.functions[id].insts.ids() {
            let function = &module.functions[id];
            let Instruction { op: Op::Call(callee), args, .. } = &function.insts[inst] else { continue };
            let known = |&arg: &Value| match self.argument_offset(id, function, arg) {
                Some(offset) if self.images.contains(&offset) => Known::Image(offset),
                _ => function.as_const(arg).map_or(Known::Nothing, Known::Constant),
            };
            let args: Vec<_> = args.iter().map(known).collect();
            let callee = self.copy_for(*callee, &args, module);
            module.functions[id].insts[inst].op = Op::Call(callee);
            let params = self.params[callee].get_or_insert_with(|| args.clone());
            params
                .iter_mut()
                .zip(args)
                .filter(|(param, arg)| **param != *arg)
                .for_each(|(param, _)| *param = Known::Nothing);
        }
    }

    fn copy_for(&mut self, callee: FuncId, args: &[Known], module: &mut Module) -> FuncId {
        let is_image = |known: &Known| matches!(known, Known::Image(_));
        let function = &module.functions[callee];
        let minds_constants = !function.is_declaration() && is_builtin(function) && !args.iter().any(is_image);
        let matters = |known: &Known| is_image(known) || minds_constants;
        let fits = |id: &FuncId| {
            self.params[*id].iter().flatten().zip(args).all(|(a, b)| a == b || !(matters(a) || matters(b)))
        };
        let copies = &self.copies[callee];
        match [callee].into_iter().chain(copies.iter().copied()).find(fits) {
            Some(fitting) => fitting,
            None if copies.len() == MAX_COPIES || module.functions[callee].is_declaration() => callee,
            None => {
                let mut copy = module.functions[callee].clone();
                copy.name = format!("{}.{}", copies.len() + 1, copy.name);
                self.params.push(None);
                self.copies.push(Vec::new());
                let id = module.functions.push(copy);
                self.copies[callee].push(id);
                id
            }
        }
    }

    fn argument_offset(&self, id: FuncId, function: &Function, pointer: Value) -> Option<i64> {
        let (base, offset) = address::split_constant(function, pointer);
        if function.def(base) != Def::Param(Function::ENTRY) {
            return address::is_arguments(function, base).then_some(offset);
        }
        let index = function.blocks[Function::ENTRY].params.iter().position(|&param| param == base)?;
        if let Known::Image(start) = self.params[id].as_ref()?[index] { start.checked_add(offset) } else { None }
    }
}
