//! Declarations of functions and kernels, and the jumps inside a body.

use super::{Checker, Declaration, Entity, Storage};
use crate::ast::*;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::types::{Qualified, Type};
use epicl_abi::{AddressSpace, ArgSource};
use epicl_ir::{Inlining, Linkage};
use rustc_hash::FxHashMap;

pub struct Parameter {
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub pos: Pos,
    /// The typedef or the enum that its declaration began with, and how many pointers were added to it.
    pub written: (Option<Symbol>, usize),
}

/// With a number of its own, if `__label__` has declared it.
type LabelName = (Symbol, Option<Label>);

pub struct FunctionState {
    pub id: FunctionId,
    /// Of the body's outermost scope.
    pub depth: usize,
    /// The private variables in scope that no label has followed yet.
    pub in_scope: Vec<LocalId>,
    pub(super) private_bytes: u64,
    label_count: u32,
    /// With where each is first used, until it is defined.
    labels: FxHashMap<LabelName, (Label, Option<Pos>)>,
}

impl FunctionState {
    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }
}

impl Checker<'_> {
    pub fn new_function(
        &mut self,
        declaration: &Declaration,
        parameters: &[Parameter],
        linkage: Linkage,
    ) -> FunctionId {
        self.program.functions.push(Function {
            name: declaration.name,
            pos: declaration.pos,
            parameters: parameters.iter().map(|parameter| parameter.ty.unqualified()).collect(),
            returns: declaration.ty.unqualified(),
            linkage,
            is_exported: false,
            inlining: Inlining::Auto,
            is_overloadable: declaration.attributes.is_overloadable,
            kernel: None,
            symbol: None,
            repeats: None,
            body: None,
        })
    }

    pub fn has_parameters(&self, id: FunctionId, parameters: &[Parameter]) -> bool {
        let is_overloaded = self.program.functions[id].is_overloadable || self.is_coprthr();
        let same = |a: Qualified, b: Qualified| match (self.types().pointee(a.ty), self.types().pointee(b.ty)) {
            (Some(a), Some(b)) if self.program.functions[id].linkage == Linkage::Builtin => {
                (a.ty, a.space) == (b.ty, b.space)
            }
            _ => a.ty == b.ty && (a.identity == b.identity || !is_overloaded),
        };
        let declared = &self.program.functions[id].parameters;
        declared.len() == parameters.len() && declared.iter().zip(parameters).all(|(&a, b)| same(a, b.ty))
    }

    /// In COPRTHR's dialect, a kernel's pointer that names no address space is to a buffer.
    pub fn adjust_parameters(&mut self, declaration: &Declaration, parameters: &mut [Parameter]) {
        if !declaration.is_kernel || !self.is_coprthr() {
            return;
        }
        for Parameter { ty, .. } in parameters {
            if let Some(pointee) = self.types().pointee(ty.ty).filter(|to| to.space() == AddressSpace::Generic) {
                ty.ty = self.program.types.pointer_to(Qualified { space: Some(AddressSpace::Global), ..pointee });
            }
        }
    }

    /// The library's overloads of the name must have been loaded.
    pub fn declare_function(&mut self, declaration: &Declaration, parameters: &[Parameter]) -> Result<FunctionId> {
        let Declaration { name, pos, storage, ref attributes, .. } = *declaration;
        self.check_signature(declaration, parameters)?;
        self.bind(name, Entity::Function, pos)?;
        let is_same = |&id: &FunctionId| self.has_parameters(id, parameters);
        let own = self.functions.get(&name).map_or(&[][..], Vec::as_slice);
        // In C++ every function is overloadable. The first of a name keeps that name, for other units to call.
        let is_overloadable =
            attributes.is_overloadable || (self.is_coprthr() && !own.is_empty() && !declaration.is_kernel);
        let is_plain = |&id: &FunctionId| !is_overloadable && !self.program.functions[id].is_overloadable;
        let id = match own.iter().copied().find(is_same).or_else(|| own.iter().copied().find(is_plain)) {
            Some(id) if storage == Storage::Static && self.program.functions[id].linkage == Linkage::Export => {
                let message = format!("'{}' was first declared without 'static'", self.session.name(name));
                return Err(self.session.conflict(pos, message, self.program.functions[id].pos));
            }
            Some(id) if is_same(&id) && self.program.functions[id].returns.ty == declaration.ty.ty => id,
            Some(id) => {
                let message = format!("conflicting types for '{}'", self.session.name(name));
                return Err(self.session.conflict(pos, message, self.program.functions[id].pos));
            }
            None => {
                let returns_same = |&id: &FunctionId| self.program.functions[id].returns.ty == declaration.ty.ty;
                let repeats =
                    self.builtins.get(&name).and_then(|all| all.iter().copied().find(is_same)).filter(returns_same);
                let id = self.new_function(declaration, parameters, Linkage::Export);
                let function = &mut self.program.functions[id];
                (function.repeats, function.is_overloadable) = (repeats, is_overloadable);
                self.functions.entry(name).or_default().push(id);
                id
            }
        };
        // Device code may call the support code's functions that are meant for it.
        let may_be_native = self.in_library()
            || (!self.session.dialect.target.is_cpu() && self.session.name(name).starts_with("epicl_"));
        let (in_library, is_weak) = (self.in_library(), attributes.is_weak || self.weak.contains(&name));
        let function = &mut self.program.functions[id];
        function.linkage = match function.linkage {
            _ if attributes.is_native && may_be_native => Linkage::Native,
            _ if storage == Storage::Static || in_library => Linkage::Internal,
            Linkage::Export if (declaration.is_inline && !declaration.is_kernel) || is_weak => Linkage::Weak,
            linkage => linkage,
        };
        function.symbol = attributes.symbol.or(function.symbol);
        function.is_exported |= !declaration.is_inline || storage == Storage::Extern;
        if attributes.inlining != Inlining::Auto {
            function.inlining = attributes.inlining;
        }
        if declaration.is_kernel || function.kernel.is_some() {
            function.kernel = attributes.kernel.clone().or(function.kernel.take()).or_else(|| Some(Box::default()));
        } else if attributes.kernel.is_some() {
            return Err(self.name_error(pos, name, "{} has an attribute that only a kernel can have"));
        }
        Ok(id)
    }

    fn check_signature(&mut self, declaration: &Declaration, parameters: &[Parameter]) -> Result<()> {
        let Declaration { name, pos, ty, is_kernel, .. } = *declaration;
        let problem = match ty.ty {
            _ if name == sym::MAIN => "a function cannot be called {}",
            Type::Array(_) | Type::Image(..) | Type::Sampler => "{} cannot return an array, an image or a sampler",
            _ if ty.space.is_some() => "the value that {} returns cannot have an address space",
            _ if declaration.storage == Storage::Static && self.function.is_some() && !self.in_library() => {
                "{} cannot be declared static inside a function"
            }
            _ if is_kernel && ty.ty != Type::Void => "the kernel {} must return void",
            _ if is_kernel && declaration.storage == Storage::Static => "the kernel {} cannot be static",
            _ if is_kernel && declaration.attributes.is_overloadable => "the kernel {} cannot be overloadable",
            _ => {
                self.require_value_type(ty.ty, pos)?;
                return parameters.iter().try_for_each(|parameter| self.check_parameter(parameter, is_kernel));
            }
        };
        Err(self.name_error(pos, name, problem))
    }

    fn check_parameter(&mut self, parameter: &Parameter, of_kernel: bool) -> Result<()> {
        let (ty, types) = (parameter.ty.ty, self.types());
        let problem = match (ty, types.pointee(ty)) {
            (Type::Void, _) => "a parameter cannot be void".into(),
            _ if parameter.ty.space() != AddressSpace::Private => {
                "a parameter itself is always in the private address space".into()
            }
            _ if !of_kernel => return self.require_value_type(ty, parameter.pos),
            (_, Some(pointee)) if matches!(pointee.space(), AddressSpace::Private | AddressSpace::Generic) => {
                let message = "a kernel's pointer parameter must point to the global, constant or local address space";
                self.error(parameter.pos, message);
                return Err(self.session.suggest_coprthr());
            }
            (_, Some(pointee)) if pointee.ty.is_pointer() && self.version() < 200 => {
                "a kernel's parameter cannot be a pointer to a pointer before OpenCL C 2.0".into()
            }
            (Type::Event, _) => "a kernel's parameter cannot have the type 'event_t'".into(),
            _ if let Some(name) = self.unpassable(ty, parameter.written.0).filter(|_| !self.is_coprthr()) => {
                let part = if ty.is_aggregate() { "a member of type" } else { "the type" };
                format!("a kernel's parameter cannot have {part} '{}'", self.session.name(name))
            }
            (Type::Sampler, _) => return self.require(parameter.pos, "a sampler", 100, "__opencl_c_images"),
            _ => return self.require_value_type(ty, parameter.pos),
        };
        Err(self.error(parameter.pos, problem))
    }

    fn arg_source(&self, parameter: &Parameter) -> ArgSource {
        let types = self.types();
        let (written, pointers) = parameter.written;
        let below =
            |ty: Type| types.pointee(ty).map(|pointee| pointee.ty).or(types.array(ty).map(|array| array.element));
        let base = (0..pointers).fold(parameter.ty.ty, |ty, _| below(ty).unwrap_or(ty));
        let pointee = types.pointee(parameter.ty.ty);
        ArgSource {
            name: parameter.name.map_or(String::new(), |name| self.session.name(name)),
            type_name: written.map_or_else(|| types.spell(base), |name| self.session.name(name))
                + &"*".repeat(pointers),
            is_const: pointee.is_some_and(|pointee| pointee.is_const || pointee.space() == AddressSpace::Constant),
            is_restrict: parameter.ty.is_restrict,
            is_volatile: pointee.is_some_and(|pointee| pointee.is_volatile),
        }
    }

    /// In the scope of the body. Gives it without statements.
    pub fn begin_body(&mut self, id: FunctionId, declaration: &Declaration, parameters: &[Parameter]) -> Result<Body> {
        let function = &mut self.program.functions[id];
        if function.body.is_some() {
            let message = format!("redefinition of '{}'", self.session.name(declaration.name));
            return Err(self.session.conflict(declaration.pos, message, function.pos));
        }
        function.pos = declaration.pos;
        if declaration.attributes.inlining != Inlining::Auto {
            function.inlining = declaration.attributes.inlining;
        }
        let of_kernel = function.kernel.is_some();
        let (depth, labels) = (self.names.depth(), FxHashMap::default());
        self.function =
            Some(FunctionState { id, depth, in_scope: Vec::new(), private_bytes: 0, label_count: 0, labels });
        self.size_of(declaration.ty.ty, declaration.pos)?;
        let mut body =
            Body { parameters: Vec::new(), sources: Vec::new(), statements: Vec::new(), end: declaration.pos };
        for parameter in parameters {
            self.size_of(parameter.ty.ty, parameter.pos)?;
            let local = self.add_local(parameter.name.unwrap_or(sym::EMPTY), parameter.ty, None, parameter.pos)?;
            if let Some(name) = parameter.name {
                self.bind(name, Entity::Local(local), parameter.pos)?;
            }
            body.parameters.push(local);
            if of_kernel {
                self.check_parameter(parameter, true)?;
                body.sources.push(self.arg_source(parameter));
            }
        }
        self.state().in_scope.clear();
        Ok(body)
    }

    pub fn end_body(&mut self, body: Body) {
        let Some(state) = self.function.take() else { return };
        let mut undefined: Vec<_> =
            state.labels.iter().filter_map(|(&(name, _), &(_, used))| Some((used?, name))).collect();
        undefined.sort();
        for (pos, name) in undefined {
            self.name_error(pos, name, "use of undeclared label {}");
        }
        if !self.in_library() && self.session.errors == 0 {
            self.warn_of_uninitialized_reads(&body);
        }
        self.program.functions[state.id].body = Some(body);
    }

    pub fn state(&mut self) -> &mut FunctionState {
        self.function.as_mut().expect("statements are read only in a body")
    }

    /// Notes a label here, which a jump may reach without initialising the variables in scope.
    pub fn mark_entry(&mut self) {
        for local in std::mem::take(&mut self.state().in_scope) {
            self.program.locals[local].may_be_skipped = true;
        }
    }

    /// Until its scope ends, the name is that of a new label.
    pub fn declare_local_label(&mut self, name: Symbol) {
        let number = self.state().new_label();
        self.local_labels.bind(name, number);
    }

    pub fn named_label(&mut self, name: Symbol, pos: Pos) -> Label {
        let (key, fresh) = ((name, self.local_labels.get(name)), self.state().new_label());
        self.state().labels.entry(key).or_insert((fresh, Some(pos))).0
    }

    pub fn define_label(&mut self, name: Symbol, pos: Pos) -> Result<Label> {
        let (key, label) = ((name, self.local_labels.get(name)), self.named_label(name, pos));
        self.mark_entry();
        match self.state().labels.insert(key, (label, None)) {
            Some((_, None)) => Err(self.name_error(pos, name, "redefinition of the label {}")),
            _ => Ok(label),
        }
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, pos: Pos) -> Result<Stmt> {
        let id = self.state().id;
        let Function { name, returns: Qualified { ty: returns, .. }, .. } = self.program.functions[id];
        match (value, returns) {
            (Some(value), Type::Void) if self.ty(value) != Type::Void => {
                Err(self.name_error(pos, name, "{} cannot return a value"))
            }
            (_, Type::Void) => Ok(Stmt::Return(value, pos)),
            (None, _) => Err(self.name_error(pos, name, "{} must return a value")),
            (Some(value), _) => Ok(Stmt::Return(Some(self.coerce(value, returns)?), pos)),
        }
    }
}
