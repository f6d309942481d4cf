//! What one translation of a module knows so far.

use crate::constants::Constant;
use crate::instruction::Id;
use crate::types::Ty;
use crate::{Binary, Request, Result};
use epicl_abi::Target;
use epicl_ir::{FuncId, Function, GlobalId, Inlining, Linkage, Module, Relocation, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{FunctionControl, Op};
use std::cell::Cell;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    /// Debug information and other sets without meaning.
    Ignored,
}

pub struct Signature {
    pub result: Ty,
    pub params: Vec<(Id, Ty)>,
}

pub struct Translator<'b> {
    pub binary: &'b Binary,
    pub target: Target,
    pub module: Module,
    pub specialisations: FxHashMap<u32, u64>,
    pub instruction_sets: FxHashMap<Id, InstructionSet>,
    pub types: FxHashMap<Id, Ty>,
    /// For each struct: its members' types and offsets.
    pub members: FxHashMap<Id, Vec<(Id, u64)>>,
    pub constants: FxHashMap<Id, Constant>,
    pub constants_in_memory: FxHashMap<Id, (GlobalId, Vec<Relocation>)>,
    pub initialised_bytes: Cell<u64>,
    functions: FxHashMap<Id, (FuncId, Rc<Signature>)>,
    built_ins: FxHashMap<String, FuncId>,
    files: FxHashMap<Id, u16>,
    needed: FxHashSet<Id>,
    pub untranslated: Vec<Id>,
}

impl<'b> Translator<'b> {
    pub fn new(binary: &'b Binary, request: Request) -> Self {
        Self {
            binary,
            target: request.target,
            module: Module::new(request.target.pointer_bytes()),
            specialisations: request.constants.iter().copied().collect(),
            instruction_sets: FxHashMap::default(),
            types: FxHashMap::default(),
            members: FxHashMap::default(),
            constants: FxHashMap::default(),
            constants_in_memory: FxHashMap::default(),
            initialised_bytes: Cell::new(0),
            functions: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            files: FxHashMap::default(),
            needed: FxHashSet::default(),
            untranslated: Vec::new(),
        }
    }

    /// Has the function `id` translated, sooner or later.
    pub fn need(&mut self, id: Id) {
        if self.needed.insert(id) {
            self.untranslated.push(id);
        }
    }

    /// The function `id`, which is an import until it is translated.
    pub fn function(&mut self, id: Id) -> Result<(FuncId, Rc<Signature>)> {
        if let Some(known) = self.functions.get(&id) {
            return Ok(known.clone());
        }
        let mut signature = Signature { result: Ty::VOID, params: Vec::new() };
        let mut control = FunctionControl::NONE;
        for instruction in self.binary.instructions(self.binary.functions[&id].head.clone()) {
            match instruction.op() {
                Op::Function => {
                    let [result, _, bits] = instruction.first()?;
                    signature.result = self.ty(result)?;
                    control = FunctionControl::from_bits_truncate(bits);
                }
                Op::FunctionParameter => {
                    let [ty, param] = instruction.first()?;
                    signature.params.push((param, self.ty(ty)?));
                }
                _ => {}
            }
        }
        let mut params: Vec<_> = signature.params.iter().flat_map(|(_, ty)| ty.parts()).collect();
        let mut returns: Vec<_> = signature.result.parts().collect();
        if signature.result.is_aggregate() {
            params.splice(..0, returns.drain(..));
        }
        let mut function = Function::declare(self.binary.annotations.symbol(id).0, Linkage::Import, params, returns);
        // `DontInline` is not followed: clang marks every function so at -O0, and a call cannot be vectorised.
        if control.contains(FunctionControl::INLINE) {
            function.inlining = Inlining::Always;
        }
        let declared = (self.module.functions.push(function), Rc::new(signature));
        self.functions.insert(id, declared.clone());
        Ok(declared)
    }

    /// The library's function with this signature.
    pub fn built_in(&mut self, signature: String, params: Vec<Type>, returns: Vec<Type>) -> FuncId {
        *self.built_ins.entry(signature).or_insert_with_key(|signature| {
            self.module.functions.push(Function::declare(signature, Linkage::Builtin, params, returns))
        })
    }

    /// The number of the source file that the `OpString` `id` names.
    pub fn file(&mut self, id: Id) -> Option<u16> {
        if !self.files.contains_key(&id) {
            let name = self.binary.annotations.strings.get(&id)?;
            self.files.insert(id, self.module.files.len().try_into().ok()?);
            self.module.files.push(name.clone());
        }
        Some(self.files[&id])
    }
}
