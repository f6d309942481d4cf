//! Expressions that name objects or their parts, and those that change them.

use super::{Checker, Entity};
use crate::ast::*;
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Qualified, Type, VECTOR_LENGTHS};
use epicl_abi::AddressSpace;

impl Program {
    /// The private variable that an lvalue is part of.
    pub fn root(&self, mut id: ExprId) -> Option<LocalId> {
        loop {
            id = match self.exprs[id].kind {
                ExprKind::Local(local) | ExprKind::Temporary(local, _) => return Some(local),
                ExprKind::Member(whole, _) | ExprKind::Element(whole, _) => whole,
                ExprKind::Swizzle(whole, _) | ExprKind::Lane(whole, _) => whole,
                _ => return None,
            }
        }
    }
}

impl Checker<'_> {
    pub fn identifier(&mut self, name: Symbol, pos: Pos) -> Result<ExprId> {
        match self.names.get(name) {
            Some(Entity::Local(id)) => self.local(id, pos),
            Some(Entity::Variable(id)) => self.node(ExprKind::Variable(id), self.program.variables[id].ty, true, pos),
            Some(Entity::Enumerator(bits, ty)) => Ok(self.constant(bits.into(), Type::Scalar(ty), pos)),
            Some(Entity::Function) => {
                Err(self.name_error(pos, name, "{} must be called: there are no pointers to functions"))
            }
            Some(Entity::Typedef(_)) => Err(self.name_error(pos, name, "expected an expression, but {} is a type")),
            Some(Entity::Invalid) => Err(Failed),
            None if matches!(
                self.session.symbols.bytes(name),
                b"__func__" | b"__FUNCTION__" | b"__PRETTY_FUNCTION__"
            ) =>
            {
                self.function_name(pos)
            }
            None => Err(self.undeclared(name, pos, "use of undeclared identifier {}")),
        }
    }

    pub(super) fn function_name(&mut self, pos: Pos) -> Result<ExprId> {
        let function = self.function.as_ref().map(|state| self.program.functions[state.id].name);
        self.string(function.map_or(Vec::new(), |name| self.session.symbols.bytes(name).to_vec()), pos)
    }

    pub(super) fn local(&mut self, id: LocalId, pos: Pos) -> Result<ExprId> {
        self.node(ExprKind::Local(id), self.program.locals[id].ty, true, pos)
    }

    pub fn compound_literal(&mut self, ty: Qualified, values: Initializer, pos: Pos) -> Result<ExprId> {
        if self.function.is_some() && ty.space() != AddressSpace::Private {
            return Err(self.error(pos, "a compound literal in a function is always in the private address space"));
        }
        let local = self.add_local(crate::symbol::sym::EMPTY, ty, None, pos)?;
        self.node(ExprKind::Temporary(local, Box::new(values)), self.program.locals[local].ty, true, pos)
    }

    pub fn dereference(&mut self, id: ExprId, pos: Pos) -> Result<ExprId> {
        let id = self.rvalue(id)?;
        match self.types().pointee(self.ty(id)) {
            Some(pointee) => self.node(ExprKind::Deref(id), pointee, true, pos),
            None => Err(self.type_error(id, "cannot dereference {}, which is not a pointer")),
        }
    }

    pub fn address_of(&mut self, id: ExprId, pos: Pos) -> Result<ExprId> {
        let expr = self.expr(id);
        match expr.kind {
            ExprKind::Swizzle(..) | ExprKind::Lane(..) => {
                Err(self.error(pos, "cannot take the address of a vector's component"))
            }
            _ if !expr.is_lvalue => Err(self.error(pos, "cannot take the address of a value that is not an object")),
            _ if matches!(expr.ty.ty, Type::Image(..) | Type::Sampler) => {
                Err(self.type_error(id, "cannot take the address of {}"))
            }
            _ => self.address_as(id, expr.ty, pos),
        }
    }

    pub(super) fn address_as(&mut self, id: ExprId, pointee: Qualified, pos: Pos) -> Result<ExprId> {
        let ty = self.pointer_to(pointee, pos)?;
        if let Some(local) = self.program.root(id) {
            self.program.locals[local].is_addressed = true;
        }
        match self.program.place_address(id) {
            Some((None, offset)) => Ok(self.constant(offset as u128, ty, pos)),
            _ => self.value(ExprKind::AddressOf(id), ty, pos),
        }
    }

    /// The type of an operand of `_Alignof`, which for a variable has what its declaration asked for.
    pub fn with_own_alignment(&self, id: ExprId) -> Qualified {
        let Expr { ref kind, ty, .. } = *self.expr(id);
        let bytes = match *kind {
            ExprKind::Local(local) => self.program.locals[local].align,
            ExprKind::Variable(variable) => self.program.variables[variable].align,
            _ => return ty,
        };
        Qualified { align: Some(bytes.ilog2() as u8), ..ty }
    }

    /// A part of `whole`, which has its qualifiers.
    fn part(&mut self, kind: ExprKind, whole: ExprId, ty: Qualified, pos: Pos) -> Result<ExprId> {
        let Expr { ty: outer, is_lvalue, .. } = *self.expr(whole);
        let (is_const, is_volatile) = (ty.is_const || outer.is_const, ty.is_volatile || outer.is_volatile);
        self.node(kind, Qualified { space: outer.space, is_const, is_volatile, ..ty }, is_lvalue, pos)
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, pos: Pos) -> Result<ExprId> {
        let (base, index) = if self.ty(base).is_integer() { (index, base) } else { (base, index) };
        let ty = self.ty(base);
        if !matches!(ty, Type::Array(_) | Type::Pointer(_) | Type::Vector(..)) {
            let message = "only an array, a pointer or a vector can have a subscript";
            return Err(self.error(pos, message));
        }
        let index = self.rvalue(index)?;
        if !self.ty(index).is_integer() {
            return Err(self.type_error(index, "a subscript must be an integer, not {}"));
        }
        if let Some(array) = self.types().array(ty).filter(|array| !self.has_variable_size(array.element)) {
            let element = Qualified { identity: self.expr(base).ty.identity, ..array.element.into() };
            let index = self.convert(index, self.types().size_type(true))?;
            return self.part(ExprKind::Element(base, index), base, element, pos);
        }
        let Type::Vector(element, lanes) = ty else {
            let pointer = self.binary(Operator::Add, base, index, pos)?;
            return self.dereference(pointer, pos);
        };
        let kind = match self.program.as_constant(index) {
            Some(lane) if lane < lanes.into() => ExprKind::Swizzle(base, Lanes { indices: [lane as u8; 16], count: 1 }),
            _ => ExprKind::Lane(base, self.convert(index, Type::UINT)?),
        };
        self.part(kind, base, Type::Scalar(element).into(), pos)
    }

    pub fn member(&mut self, base: ExprId, name: Symbol, pos: Pos) -> Result<ExprId> {
        let ty = self.ty(base);
        match ty {
            Type::Record(record) => {
                self.size_of(ty, pos)?;
                let Some(field) = self.types().field(record, name) else {
                    return Err(self.name_error(pos, name, &format!("{} has no member {{}}", self.describe(ty))));
                };
                self.part(ExprKind::Member(base, field.offset), base, field.ty, pos)
            }
            // COPRTHR's vectors are unions with these members.
            Type::Vector(..) if self.is_coprthr() && matches!(self.session.symbols.bytes(name), b"s" | b"vec") => {
                Ok(base)
            }
            Type::Vector(element, count) => {
                let Some(lanes) = components(self.session.symbols.bytes(name), count) else {
                    return Err(self.name_error(pos, name, &format!("{} has no component {{}}", self.describe(ty))));
                };
                self.part(ExprKind::Swizzle(base, lanes), base, Type::number(element, lanes.count).into(), pos)
            }
            Type::Pointer(_) => Err(self.error(pos, format!("{} is a pointer; use '->'", self.describe(ty)))),
            _ => Err(self.error(pos, format!("{} is not a struct, a union or a vector", self.describe(ty)))),
        }
    }

    fn make_target(&mut self, id: ExprId, pos: Pos) -> Result<Type> {
        let Expr { ty, is_lvalue, .. } = *self.expr(id);
        let mut selections = std::iter::successors(Some(id), |&id| match self.expr(id).kind {
            ExprKind::Swizzle(whole, _) | ExprKind::Lane(whole, _) => Some(whole),
            _ => None,
        });
        let repeats = selections.any(|id| match &self.expr(id).kind {
            ExprKind::Swizzle(_, lanes) => {
                (1..lanes.get().len()).any(|end| lanes.get()[..end].contains(&lanes.get()[end]))
            }
            _ => false,
        });
        let problem = match ty.ty {
            _ if !is_lvalue => "a value that is not an object",
            _ if ty.space() == AddressSpace::Constant => "an object in the constant address space",
            _ if ty.is_const => "a const object",
            _ if repeats => "a selection that repeats a component",
            Type::Record(record) if self.types().records[record].has_const => "an object with a const member",
            Type::Array(_) => "an array",
            Type::Void => "'void'",
            Type::Image(..) | Type::Sampler => "an image or a sampler",
            Type::Atomic(_) | Type::AtomicFlag => "an atomic object; use atomic_store",
            _ => {
                self.require_value_type(ty.ty, pos)?;
                if let Some(local) = self.program.root(id) {
                    self.program.locals[local].is_assigned = true;
                }
                return Ok(ty.ty);
            }
        };
        Err(self.error(pos, format!("cannot assign to {problem}")))
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, pos: Pos) -> Result<ExprId> {
        let ty = self.make_target(target, pos)?;
        let value = self.coerce(value, ty)?;
        self.value(ExprKind::Assign(target, value), ty, pos)
    }

    pub fn update(
        &mut self,
        operator: Operator,
        target: ExprId,
        operand: ExprId,
        gives_old: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        let ty = self.make_target(target, pos)?;
        let current = self.value(ExprKind::Current, ty, pos)?;
        let value = self.binary(operator, current, operand, pos)?;
        let value = self.coerce(value, ty)?;
        self.value(ExprKind::Update { target, value, gives_old }, ty, pos)
    }

    /// `++` and `--`.
    pub fn step(&mut self, operator: Operator, target: ExprId, gives_old: bool, pos: Pos) -> Result<ExprId> {
        if matches!(self.ty(target), Type::Vector(element, _) if element.is_float()) {
            return Err(self.type_error(target, "'++' and '--' do not take {}"));
        }
        let one = self.constant(1, Type::CHAR, pos);
        self.update(operator, target, one, gives_old, pos)
    }
}

/// The lanes that a name such as `xy`, `s0F` or `hi` selects. A 3-vector's halves are those of a 4-vector.
fn components(name: &[u8], count: u8) -> Option<Lanes> {
    let half = count.div_ceil(2);
    let within = |lane: usize| (lane < count.into()).then_some(lane as u8);
    let letters = |set: &[u8]| -> Option<Vec<u8>> {
        name.iter().map(|letter| within(set.iter().position(|x| x == letter)?)).collect()
    };
    let chosen: Vec<u8> = match name {
        b"lo" => (0..half).collect(),
        b"hi" => (half..2 * half).collect(),
        b"even" => (0..half).map(|lane| 2 * lane).collect(),
        b"odd" => (0..half).map(|lane| 2 * lane + 1).collect(),
        [b's' | b'S', digits @ ..] => {
            digits.iter().map(|&digit| within(char::from(digit).to_digit(16)? as usize)).collect::<Option<_>>()?
        }
        _ => letters(b"xyzw").or_else(|| letters(b"rgba"))?,
    };
    let count = u8::try_from(chosen.len()).ok().filter(|count| *count == 1 || VECTOR_LENGTHS.contains(count))?;
    Some(Lanes { indices: std::array::from_fn(|index| chosen.get(index).copied().unwrap_or(0)), count })
}
