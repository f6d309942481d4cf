//! Declarations of types, enumerators and variables.

use super::{Checker, Entity, initial_data};
use crate::ast::*;
use crate::limits;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Qualified, Scalar, Type};
use crate::warning::Warning;
use epicl_abi::{AddressSpace, KernelInfo};
use epicl_ir::{Inlining, Linkage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub aligned: Option<u32>,
    pub is_packed: bool,
    pub inlining: Inlining,
    pub is_overloadable: bool,
    pub is_native: bool,
    pub is_weak: bool,
    pub is_internal: bool,
    /// Of `alias`, or of `__asm__` after the declarator.
    pub symbol: Option<Symbol>,
    pub mode: Option<Scalar>,
    pub space: Option<AddressSpace>,
    /// Of `ext_vector_type`, or with `true` the bytes of `vector_size`.
    pub vector: Option<(u32, bool)>,
    pub unroll: Option<u32>,
    pub kernel: Option<Box<KernelInfo>>,
}

pub struct Declaration {
    pub name: Symbol,
    pub pos: Pos,
    /// For a function, what it returns.
    pub ty: Qualified,
    pub storage: Storage,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub attributes: Attributes,
}

impl Checker<'_> {
    /// Gives `name` a meaning in the innermost scope. It may have that same meaning there already.
    pub fn bind(&mut self, name: Symbol, entity: Entity, pos: Pos) -> Result<()> {
        match self.names.in_innermost(name) {
            None | Some(Entity::Invalid) => self.names.bind(name, entity),
            Some(earlier) if earlier == entity && !matches!(entity, Entity::Enumerator(..)) => {}
            Some(earlier) => {
                let message = format!("redefinition of '{}'", self.session.name(name));
                return Err(match earlier {
                    Entity::Local(id) => self.session.conflict(pos, message, self.program.locals[id].pos),
                    Entity::Variable(id) => self.session.conflict(pos, message, self.program.variables[id].pos),
                    _ => self.error(pos, message),
                });
            }
        }
        Ok(())
    }

    /// `written` is the typedef that the declaration began with.
    pub fn declare_typedef(&mut self, declaration: &Declaration, written: Option<Symbol>) -> Result<()> {
        self.require_no_function_words(declaration)?;
        if self.function.is_none() && written.is_some_and(|name| self.size_names.contains(&name)) {
            self.size_names.insert(declaration.name);
        }
        let align = declaration.attributes.aligned.map(|bytes| bytes.ilog2() as u8).or(declaration.ty.align);
        self.bind(declaration.name, Entity::Typedef(Qualified { align, ..declaration.ty }), declaration.pos)
    }

    fn require_no_function_words(&mut self, declaration: &Declaration) -> Result<()> {
        if declaration.is_kernel || declaration.is_inline {
            return Err(self.error(declaration.pos, "only a function can be 'kernel' or 'inline'"));
        }
        if declaration.attributes.symbol.is_some() {
            return Err(self.error(declaration.pos, "only a function can have an alias or an assembler name"));
        }
        if declaration.attributes.kernel.is_some() {
            return Err(self.name_error(
                declaration.pos,
                declaration.name,
                "{} has an attribute that only a kernel can have",
            ));
        }
        Ok(())
    }

    /// The narrowest type that holds the range, from 32 bits unless it is `packed`.
    pub fn enum_type(
        &mut self,
        (lowest, highest): (i128, i128),
        prefers_signed: bool,
        packed: bool,
        pos: Pos,
    ) -> Result<Scalar> {
        let widths = [1, 2, 4, 8].into_iter().filter(|&bytes| packed || bytes >= 4);
        let mut types =
            widths.flat_map(|bytes| [prefers_signed, !prefers_signed].map(|signed| Scalar::integer(bytes, signed)));
        types
            .find(|ty| ty.holds(lowest) && ty.holds(highest))
            .ok_or_else(|| self.error(pos, "no integer type holds these enumerators"))
    }

    /// Lets another unit's definition replace this one's.
    pub fn make_weak(&mut self, name: Symbol) {
        self.weak.insert(name);
        let weaken =
            |linkage: &mut Linkage| *linkage = if *linkage == Linkage::Export { Linkage::Weak } else { *linkage };
        for &id in self.functions.get(&name).into_iter().flatten() {
            weaken(&mut self.program.functions[id].linkage);
        }
        self.linked.get(&name).into_iter().for_each(|&id| weaken(&mut self.program.variables[id].linkage));
    }

    pub(super) fn add_local(&mut self, name: Symbol, ty: Qualified, aligned: Option<u32>, pos: Pos) -> Result<LocalId> {
        self.require_value_type(ty.ty, pos)?;
        let local = self.program.locals.push(Local {
            name,
            ty: Qualified { space: Some(AddressSpace::Private), ..ty },
            align: self.types().align(ty).max(aligned.unwrap_or(1)),
            pos,
            is_assigned: false,
            is_addressed: false,
            may_be_skipped: false,
            constant: None,
        });
        self.count_private(ty.ty, pos)?;
        if let Some(function) = &mut self.function {
            function.in_scope.push(local);
        }
        Ok(local)
    }

    fn count_private(&mut self, ty: Type, pos: Pos) -> Result<()> {
        let Some(function) = &mut self.function else { return Ok(()) };
        function.private_bytes += self.program.types.size(ty);
        if function.private_bytes > limits::PRIVATE_BYTES {
            return Err(self.session.past_limit(
                pos,
                "the function's private memory",
                limits::Bytes(limits::PRIVATE_BYTES),
            ));
        }
        Ok(())
    }

    pub fn declare_variable(&mut self, declaration: &Declaration, has_initializer: bool) -> Result<Entity> {
        let Declaration { name, pos, mut ty, storage, .. } = *declaration;
        let is_extern = storage == Storage::Extern && !has_initializer;
        let may_be_open = is_extern || (has_initializer && matches!(ty.ty, Type::Array(_)));
        if !self.types().is_complete(ty.ty) && !may_be_open {
            return Err(self.name_error(pos, name, &format!("{{}} has the incomplete type {}", self.describe(ty.ty))));
        }
        self.require_no_function_words(declaration)?;
        self.require_value_type(ty.ty, pos)?;
        let space = self.variable_space(declaration)?;
        ty.space = Some(space);
        let is_atomic = matches!(ty.ty, Type::Atomic(_) | Type::AtomicFlag);
        let has_variable_rows = self.types().array(ty.ty).is_some_and(|array| self.has_variable_size(array.element));
        match space {
            _ if self.has_variable_size(ty.ty) && space != AddressSpace::Private => {
                return Err(self.name_error(pos, name, "{} has a variable length, so it must be private"));
            }
            _ if has_variable_rows && has_initializer => {
                return Err(self.name_error(
                    pos,
                    name,
                    "{} has rows of variable length, so it cannot have an initializer",
                ));
            }
            _ if has_initializer && storage == Storage::Extern && self.function.is_some() => {
                return Err(self.name_error(pos, name, "the extern variable {} cannot have an initializer here"));
            }
            AddressSpace::Private | AddressSpace::Constant if has_initializer && is_atomic => {
                return Err(self.name_error(pos, name, "{} is atomic and not global, so it needs atomic_init"));
            }
            AddressSpace::Private => {
                let entity = Entity::Local(self.add_local(name, ty, declaration.attributes.aligned, pos)?);
                return self.bind(name, entity, pos).map(|()| entity);
            }
            AddressSpace::Local if has_initializer => {
                return Err(self.name_error(pos, name, "the local variable {} cannot have an initializer"));
            }
            AddressSpace::Constant if !has_initializer && !is_extern => {
                return Err(self.name_error(pos, name, "the constant variable {} needs an initializer"));
            }
            _ => {}
        }
        let is_linked = self.function.is_none() || storage == Storage::Extern;
        let id = match self.linked.get(&name).filter(|_| is_linked && !self.in_library()) {
            Some(&id) if storage == Storage::Static && self.program.variables[id].linkage == Linkage::Export => {
                let message = format!("'{}' was first declared without 'static'", self.session.name(name));
                return Err(self.session.conflict(pos, message, self.program.variables[id].pos));
            }
            Some(&id) => self.redeclare_variable(id, ty, has_initializer, pos)?,
            None => self.program.variables.push(Variable {
                name: self.session.name(name),
                ty,
                align: self.types().align(ty).max(declaration.attributes.aligned.unwrap_or(1)),
                pos,
                linkage: if is_linked && storage != Storage::Static && !self.in_library() {
                    Linkage::Export
                } else {
                    Linkage::Internal
                },
                data: None,
                is_initialized: false,
                is_string: false,
            }),
        };
        if is_linked {
            self.linked.insert(name, id);
            // Units share the header that defines a sampler.
            if declaration.attributes.is_weak
                || self.weak.contains(&name)
                || (ty.ty == Type::Sampler && has_initializer)
            {
                self.make_weak(name);
            }
        }
        if !is_extern {
            self.program.variables[id].data.get_or_insert_default();
        }
        self.bind(name, Entity::Variable(id), pos).map(|()| Entity::Variable(id))
    }

    fn redeclare_variable(
        &mut self,
        id: VariableId,
        ty: Qualified,
        has_initializer: bool,
        pos: Pos,
    ) -> Result<VariableId> {
        let (earlier, types) = (&mut self.program.variables[id], &self.program.types);
        let arrays = types.array(earlier.ty.ty).zip(types.array(ty.ty));
        let completes =
            arrays.is_some_and(|(a, b)| a.element == b.element && (a.length.is_none() || b.length.is_none()));
        let qualifiers =
            |ty: Qualified| (ty.space, ty.is_volatile, ty.is_const || ty.space() == AddressSpace::Constant);
        if (earlier.ty.ty != ty.ty && !completes) || qualifiers(earlier.ty) != qualifiers(ty) {
            return Err(self.session.conflict(pos, format!("conflicting types for '{}'", earlier.name), earlier.pos));
        }
        if earlier.is_initialized && has_initializer {
            return Err(self.session.conflict(pos, format!("redefinition of '{}'", earlier.name), earlier.pos));
        }
        if !types.is_complete(earlier.ty.ty) {
            earlier.ty = ty;
        }
        earlier.align = earlier.align.max(types.align(ty));
        Ok(id)
    }

    fn variable_space(&mut self, declaration: &Declaration) -> Result<AddressSpace> {
        use AddressSpace::*;
        let Declaration { name, pos, ty, storage, .. } = *declaration;
        let is_static = self.function.is_none() || storage != Storage::None;
        let (in_kernel, is_outermost) = self.function.as_ref().map_or((false, false), |state| {
            (self.program.functions[state.id].kernel.is_some(), state.depth == self.names.depth())
        });
        let problem = match (self.types().innermost(ty.ty), ty.space) {
            (Type::Image(..), _) => "{} is an image, which only a parameter can be".into(),
            (Type::Sampler, None | Some(Constant)) if is_static && (ty.is_const || ty.space.is_some()) => {
                return Ok(Constant);
            }
            (Type::Sampler, None | Some(Private | Constant)) if !is_static => return Ok(Private),
            (Type::Sampler, _) => "the sampler {} must be const or in the constant address space".into(),
            (Type::Event, space) if is_static || space.is_some_and(|space| space != Private) => {
                "the event {} must be private".into()
            }
            (_, Some(space @ (Constant | Local))) if self.in_library() || (self.is_coprthr() && !is_static) => {
                return Ok(space);
            }
            (_, Some(Constant)) if is_static => return Ok(Constant),
            (_, None | Some(Global)) if is_static => {
                let what = format!("the global variable '{}' (is 'constant' missing?)", self.session.name(name));
                return self.require(pos, &what, 200, "__opencl_c_program_scope_global_variables").map(|()| Global);
            }
            (_, None | Some(Private)) if !is_static => return Ok(Private),
            (_, Some(space @ (Constant | Local))) if !is_static && in_kernel && is_outermost => return Ok(space),
            (_, Some(space @ (Constant | Local))) if !is_static => {
                format!("the {} variable {{}} must be declared in the outermost block of a kernel", space.name())
            }
            (_, space) => format!("{{}} cannot be in the {} address space here", space.unwrap_or(Private).name()),
        };
        Err(self.name_error(pos, name, &problem))
    }

    pub fn declared_type(&self, entity: Entity) -> Type {
        match entity {
            Entity::Local(id) => self.program.locals[id].ty.ty,
            Entity::Variable(id) => self.program.variables[id].ty.ty,
            _ => Type::Void,
        }
    }

    /// `ty` is the declared type, with the length of an array filled in.
    pub fn initialize(&mut self, entity: Entity, ty: Type, values: Initializer, pos: Pos) -> Result<Option<Stmt>> {
        match entity {
            Entity::Local(id) => {
                if self.declared_type(entity) != ty {
                    self.count_private(ty, pos)?;
                }
                let declared = self.program.locals[id].ty;
                let is_fixed = (declared.is_const && !declared.is_volatile) || ty == Type::Sampler;
                let is_plain = |&value: &ExprId| match self.expr(value).kind {
                    ExprKind::Constant(_) => true,
                    ExprKind::Convert(part) => self.program.as_constant(part).is_some(),
                    ExprKind::Vector(ref parts) => parts.iter().all(|&part| self.program.as_constant(part).is_some()),
                    _ => false,
                };
                let constant =
                    values.last().map(|last| last.1).filter(|_| is_fixed && !ty.is_aggregate()).filter(is_plain);
                let local = &mut self.program.locals[id];
                (local.ty.ty, local.constant) = (ty, constant);
                return Ok(Some(Stmt::Initialize(id, values)));
            }
            Entity::Variable(id) => {
                let end = values.iter().map(|&(offset, value)| offset + self.types().size(self.ty(value))).max();
                self.count_data(end.unwrap_or(0), pos)?;
                let data = initial_data(&self.program, &values)
                    .map_err(|value| self.error(self.pos(value), "the initializer is not a constant"))?;
                let variable = &mut self.program.variables[id];
                (variable.ty.ty, variable.data, variable.is_initialized) = (ty, Some(data), true);
            }
            _ => {}
        }
        Ok(None)
    }

    /// A string literal as the initial value of an array of characters, and the array's length.
    pub fn string_initializer(&mut self, id: ExprId, ty: Type) -> Result<Option<(ExprId, u64)>> {
        let array =
            self.types().array(ty).filter(|array| matches!(array.element, Type::Scalar(Scalar::Char | Scalar::UChar)));
        let (Some(array), &ExprKind::Variable(string)) = (array, &self.expr(id).kind) else { return Ok(None) };
        if !self.program.variables[string].is_string {
            return Ok(None);
        }
        let (bytes, pos) = (self.types().size(self.ty(id)), self.pos(id));
        let length = array.length.unwrap_or(bytes);
        if bytes - 1 > length {
            self.session.warn(Warning::ExcessInitializer, pos, "the string is longer than the array");
        }
        let used = self.program.types.array_of(array.element, Some(bytes.min(length)));
        Ok(Some((self.value(ExprKind::Load(id), used, pos)?, length)))
    }
}
