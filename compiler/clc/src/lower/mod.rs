//! The checked program to IR. Only what the roots reach is lowered.
//!
//! Vectors become their components. A variable that never changes is its values; any other is a slot.

mod call;
mod convert;
mod debug;
mod expression;
mod int128;
mod kernel;
mod place;
mod statement;

use crate::ast::*;
use crate::limits;
use crate::session::{Result, Session};
use crate::source::Pos;
use crate::types::{Qualified, Type};
use epicl_abi::AddressSpace;
use epicl_ir::{self as ir, Block, Builder, FuncId, GlobalId, Linkage, Location, Module, Value};
use place::Place;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// The components of a value.
type Values = SmallVec<[Value; 4]>;

/// A module under construction.
pub struct Unit {
    pub module: Module,
    functions: FxHashMap<FunctionId, FuncId>,
    variables: FxHashMap<VariableId, GlobalId>,
    builtins: FxHashMap<String, FuncId>,
    files: FxHashMap<Rc<str>, u16>,
    /// Declared in the module, and still to be filled in.
    pending_functions: Vec<(FunctionId, FuncId)>,
    pending_pointers: Vec<(GlobalId, Vec<Pointer>)>,
    instructions: usize,
    /// Of the tables made from the initializers of private variables.
    table_bytes: u64,
}

/// Lowers one function.
struct Lowering<'l, 'a> {
    unit: &'l mut Unit,
    program: &'l Program,
    session: &'l Session<'a>,
    b: Builder<'l>,
    locals: FxHashMap<LocalId, Place>,
    labels: FxHashMap<Label, Block>,
    /// For each `Update` being lowered: its target, and its old value once that has been read.
    updates: Vec<(Place, Option<Values>)>,
    /// Where an aggregate is returned.
    result: Option<Place>,
    returns: Type,
    /// The position that `b.location` stands for.
    pos: Pos,
}

impl Unit {
    pub fn new(module: Module) -> Self {
        let declared = module.functions.iter().filter(|(_, function)| function.linkage == Linkage::Builtin);
        Self {
            builtins: declared.map(|(id, function)| (function.name.clone(), id)).collect(),
            module,
            functions: FxHashMap::default(),
            variables: FxHashMap::default(),
            files: FxHashMap::default(),
            pending_functions: Vec::new(),
            pending_pointers: Vec::new(),
            instructions: 0,
            table_bytes: 0,
        }
    }

    /// The kernels, the variables that the host can ask about, and what other modules may use.
    pub fn lower_program(&mut self, program: &Program, session: &mut Session) -> Result<()> {
        let is_open = !session.options.whole_program;
        for (id, function) in program.functions.iter().filter(|(_, function)| function.body.is_some()) {
            if function.kernel.is_some() {
                let ir_function = self.function(program, session, id, Location::default());
                self.module.kernels.push(kernel::describe(program, session, function, ir_function)?);
            } else if is_open && function.is_exported && function.linkage != Linkage::Internal {
                self.function(program, session, id, Location::default());
            }
        }
        for (id, variable) in program.variables.iter().filter(|(_, variable)| variable.data.is_some()) {
            if variable.ty.space() == AddressSpace::Global || (is_open && variable.linkage != Linkage::Internal) {
                self.variable(program, id);
            }
        }
        self.finish(program, session)
    }

    /// Fills in the declaration `into`.
    pub fn lower_builtin(
        &mut self,
        program: &Program,
        session: &mut Session,
        id: FunctionId,
        into: FuncId,
    ) -> Result<()> {
        let (function, declared) = (&program.functions[id], &mut self.module.functions[into]);
        let (params, returns) = signature(program, function);
        if (&params, &returns) != (&declared.params, &declared.returns) {
            return Err(session.error(function.pos, format!("'{}' is declared with other types", declared.name)));
        }
        declared.linkage = Linkage::Internal;
        self.pending_functions.push((id, into));
        self.finish(program, session)
    }

    fn finish(&mut self, program: &Program, session: &mut Session) -> Result<()> {
        while let Some((id, into)) = self.pending_functions.pop() {
            let (source, declared) = (&program.functions[id], std::mem::take(&mut self.module.functions[into]));
            let mut function = ir::Function::define(declared.name, declared.linkage, declared.params, declared.returns);
            (function.inlining, function.location) = (source.inlining, self.location(session, source.pos));
            let mut b = Builder::new(&mut function, ir::Function::ENTRY, program.types.pointer_bytes);
            b.location = b.function.location;
            let (locals, labels, updates) = Default::default();
            let (returns, pos) = (source.returns.ty, source.pos);
            Lowering { unit: self, program, session, b, locals, labels, updates, result: None, returns, pos }
                .body(source);
            self.instructions += operations(&function);
            if self.instructions > limits::INSTRUCTIONS {
                return Err(session.past_limit(
                    source.pos,
                    "the number of operations in the program",
                    limits::INSTRUCTIONS,
                ));
            }
            if function.slots.values().map(|slot| u64::from(slot.size)).sum::<u64>() > limits::PRIVATE_BYTES {
                return Err(session.past_limit(
                    source.pos,
                    "the function's private memory",
                    limits::Bytes(limits::PRIVATE_BYTES),
                ));
            }
            self.module.functions[into] = function;
        }
        while let Some((global, pointers)) = self.pending_pointers.pop() {
            let relocation =
                |(offset, target, addend)| ir::Relocation { offset, target: self.variable(program, target), addend };
            self.module.globals[global].relocations = pointers.into_iter().map(relocation).collect();
        }
        Ok(())
    }

    fn location(&mut self, session: &Session, pos: Pos) -> Location {
        if session.dialect.in_library {
            return Location::default();
        }
        let place = session.sources.place(pos);
        let file = self.files.get(place.file).copied().unwrap_or_else(|| {
            let index = self.module.files.len().try_into().unwrap_or(u16::MAX);
            self.module.files.push(place.file.to_string());
            self.files.insert(place.file.clone(), index);
            index
        });
        Location { file, line: place.line, column: (place.offset + 1).try_into().unwrap_or(u16::MAX) }
    }

    /// `call` is the location that a function without a body gets.
    fn function(&mut self, program: &Program, session: &Session, id: FunctionId, call: Location) -> FuncId {
        if let Some(&known) = self.functions.get(&id) {
            return known;
        }
        let function = &program.functions[id];
        if let (Some(builtin), None) = (function.repeats, &function.body) {
            return self.function(program, session, builtin, call);
        }
        if let Some(definition) = aliased(program, function) {
            return self.function(program, session, definition, call);
        }
        let (name, (params, returns)) =
            (session.name(function.symbol.unwrap_or(function.name)), signature(program, function));
        let result = if function.linkage == Linkage::Builtin {
            self.builtin(&program.types.signature(&name, &function.parameters), params, returns, call)
        } else {
            let types = || function.parameters.iter().map(|&ty| program.types.mangle(ty)).collect::<Vec<_>>();
            let name = if function.is_overloadable && function.symbol.is_none() {
                format!("{name}<{}>", types().join(","))
            } else {
                name
            };
            let linkage = match function.linkage {
                Linkage::Native => Linkage::Native,
                _ if function.body.is_none() => Linkage::Import,
                // Other units may have other bodies for a function that is only ever declared `inline`.
                Linkage::Weak if !function.is_exported => Linkage::Internal,
                linkage => linkage,
            };
            let mut declaration = ir::Function::declare(name, linkage, params, returns);
            declaration.location = call;
            let result = self.module.functions.push(declaration);
            self.pending_functions.extend(function.body.as_ref().map(|_| (id, result)));
            result
        };
        self.functions.insert(id, result);
        result
    }

    fn builtin(&mut self, signature: &str, params: Vec<ir::Type>, returns: Vec<ir::Type>, call: Location) -> FuncId {
        *self.builtins.entry(signature.into()).or_insert_with(|| {
            let mut declaration = ir::Function::declare(signature, Linkage::Builtin, params, returns);
            declaration.location = call;
            self.module.functions.push(declaration)
        })
    }

    fn variable(&mut self, program: &Program, id: VariableId) -> GlobalId {
        if let Some(&known) = self.variables.get(&id) {
            return known;
        }
        let variable = &program.variables[id];
        let linkage = if variable.data.is_some() { variable.linkage } else { Linkage::Import };
        let data = variable.data.clone().unwrap_or_default();
        let global = self.global(program, variable.name.clone(), linkage, variable.ty, variable.align, data);
        self.variables.insert(id, global);
        global
    }

    fn global(
        &mut self,
        program: &Program,
        name: String,
        linkage: Linkage,
        ty: Qualified,
        align: u32,
        data: Data,
    ) -> GlobalId {
        let (space, size, mut bytes) = (ty.space(), program.types.size(ty.ty), data.bytes);
        bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        let global =
            self.module.globals.push(ir::Global { name, linkage, space, size, align, bytes, relocations: Vec::new() });
        self.pending_pointers.push((global, data.pointers));
        global
    }
}

fn components(program: &Program, ty: Type) -> impl Iterator<Item = ir::Type> {
    std::iter::repeat_n(program.types.ir(ty), if ty == Type::Void { 0 } else { ty.split().lanes().into() })
}

/// The function of this program that a declaration is another name for.
fn aliased(program: &Program, declaration: &Function) -> Option<FunctionId> {
    let symbol = declaration.symbol.filter(|_| declaration.body.is_none())?;
    let is_it = |other: &Function| {
        other.body.is_some()
            && other.symbol.unwrap_or(other.name) == symbol
            && signature(program, other) == signature(program, declaration)
    };
    program.functions.iter().find(|(_, other)| is_it(other)).map(|(id, _)| id)
}

/// The IR's parameters and results.
fn signature(program: &Program, function: &Function) -> (Vec<ir::Type>, Vec<ir::Type>) {
    let returns = function.returns.ty;
    let (in_memory, in_values) = if returns.is_aggregate() { (returns, Type::Void) } else { (Type::Void, returns) };
    let types = [in_memory].into_iter().chain(function.parameters.iter().map(|parameter| parameter.ty));
    let params = types.flat_map(|ty| components(program, ty)).collect();
    (params, components(program, in_values).collect())
}

impl Lowering<'_, '_> {
    fn ty(&self, id: ExprId) -> Type {
        self.program.exprs[id].ty.ty
    }

    fn locate(&mut self, pos: Pos) {
        if std::mem::replace(&mut self.pos, pos) != pos {
            self.b.location = self.unit.location(self.session, pos);
        }
    }

    /// Once it is, the rest is skipped: the build fails anyway.
    fn is_past_limit(&self) -> bool {
        self.unit.instructions + operations(self.b.function) > limits::INSTRUCTIONS
    }

    fn zeros(&mut self, ty: Type) -> Values {
        components(self.program, ty).map(|ty| self.b.constant(ty, 0)).collect()
    }
}

/// A block counts as its label and its jump.
fn operations(function: &ir::Function) -> usize {
    function.insts.len() + 2 * function.blocks.len()
}
