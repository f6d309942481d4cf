//! One translation of a module: its declarations in order, then each function that is needed.

use crate::binary::{Id, Instruction};
use crate::constants::Constant;
use crate::types::Ty;
use crate::{Binary, Fault, INSTRUCTION_SETS, Request, Result, body};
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
    untranslated: Vec<Id>,
}

pub fn translate(binary: &Binary, request: Request) -> Result<Module> {
    let mut translator = Translator {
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
    };
    for instruction in binary.declarations() {
        translator.declare(instruction).map_err(|why| Fault(format!("SPIR-V {}: {why}", instruction.name())))?;
    }
    let is_wanted = |name: &str| request.kernels.is_none_or(|names| names.contains(&name));
    translator.declare_kernels(|name| is_wanted(name) || request.kernels == Some(&[]))?;
    let entry_points = binary.annotations.entry_points.iter();
    let mut roots: Vec<_> = entry_points.filter(|entry| is_wanted(&entry.name)).map(|entry| entry.function).collect();
    if request.kernels.is_none() {
        let exports = binary.annotations.linkages.iter().filter(|(_, (_, linkage))| *linkage != Linkage::Import);
        roots.extend(exports.map(|(&id, _)| id).filter(|id| binary.functions.contains_key(id)));
    }
    roots.sort_unstable();
    roots.into_iter().for_each(|id| translator.need(id));
    while let Some(id) = translator.untranslated.pop() {
        translator.define(id)?;
    }
    Ok(translator.module)
}

impl Translator<'_> {
    fn declare(&mut self, instruction: Instruction) -> Result<()> {
        use Op::*;
        match instruction.op() {
            ExtInstImport => {
                let set = match instruction.skip(1).string()?.0.as_str() {
                    name if name == INSTRUCTION_SETS[0] => InstructionSet::OpenCl,
                    name if INSTRUCTION_SETS.contains(&name) || name.starts_with("NonSemantic.") => {
                        InstructionSet::Ignored
                    }
                    name => bail!("the instruction set {name} is not supported"),
                };
                self.instruction_sets.insert(instruction.first::<1>()?[0], set);
            }
            // These have been read already, or say nothing that changes a result.
            Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId | Name | String => {}
            Decorate | DecorateId | DecorateString | DecorationGroup | GroupDecorate => {}
            MemberName | MemberDecorate | MemberDecorateString | GroupMemberDecorate => {}
            Source | SourceContinued | SourceExtension | ModuleProcessed | Line | NoLine | ExtInst => {}
            AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => {}
            Nop if instruction.opcode == 0 => {}
            _ if self.declare_type(instruction)? || self.declare_constant(instruction)? => {}
            _ => bail!("the instruction is not supported outside a function"),
        }
        Ok(())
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

    fn define(&mut self, id: Id) -> Result<()> {
        let (function, signature) = self.function(id)?;
        let (name, linkage) = self.binary.annotations.symbol(id);
        match (self.binary.functions[&id].blocks.is_empty(), linkage == Linkage::Import) {
            (true, true) => return Ok(()),
            (true, false) => bail!("the SPIR-V function '{name}' has no body and is not imported"),
            (false, true) => bail!("the SPIR-V function '{name}' is imported and has a body"),
            (false, false) => {}
        }
        let declared = &self.module.functions[function];
        let mut defined = Function::define(&name, linkage, declared.params.clone(), declared.returns.clone());
        defined.inlining = declared.inlining;
        body::translate(self, id, &signature, &mut defined)
            .map_err(|why| Fault(format!("in the SPIR-V function '{name}': {why}")))?;
        self.module.functions[function] = defined;
        Ok(())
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
