//! Conversions: implicit ones, casts, vector literals and `as_type`.

use super::Checker;
use super::constant::fold_conversion;
use crate::ast::*;
use crate::session::Result;
use crate::source::Pos;
use crate::types::{Identity, Qualified, Record, Scalar, Type};
use crate::warning::Warning;
use epicl_abi::AddressSpace;

/// How well a value suits a type, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    Promotion,
    Conversion,
    /// A scalar that has the vector's element type.
    Widening,
    ConvertedWidening,
    // These two deserve a warning.
    DropsQualifier,
    UnrelatedPointer,
}

impl Checker<'_> {
    pub(super) fn space_holds(&self, outer: AddressSpace, inner: AddressSpace) -> bool {
        outer == inner || (outer == AddressSpace::Generic && (inner != AddressSpace::Constant || self.is_coprthr()))
    }

    /// What an expression gives when it is used for its value.
    pub fn rvalue(&mut self, id: ExprId) -> Result<ExprId> {
        let Expr { ty, pos, is_lvalue, .. } = *self.expr(id);
        if let Some(array) = self.types().array(ty.ty) {
            return self.address_as(id, Qualified { ty: array.element, space: Some(ty.space()), ..ty }, pos);
        }
        if !is_lvalue || ty.ty == Type::Void {
            return Ok(id);
        }
        self.size_of(ty.ty, pos)?;
        self.require_value_type(ty.ty, pos)?;
        let known = match self.expr(id).kind {
            ExprKind::Local(local) => {
                self.program.locals[local].constant.and_then(|value| self.program.as_constant(value))
            }
            _ if matches!(ty.ty, Type::Scalar(_) | Type::Sampler) => self.program.read(id).map(|bits| bits[0]),
            _ => None,
        };
        match known {
            Some(bits) => {
                let constant = self.constant(bits, ty.ty, pos);
                self.with_identity(constant, ty.identity)
            }
            None => self.node(ExprKind::Load(id), ty.unqualified(), false, pos),
        }
    }

    fn with_identity(&mut self, id: ExprId, identity: Identity) -> Result<ExprId> {
        let Expr { ref kind, ty, pos, .. } = *self.expr(id);
        if ty.identity == identity {
            return Ok(id);
        }
        let kind = if let &ExprKind::Constant(bits) = kind { ExprKind::Constant(bits) } else { ExprKind::Convert(id) };
        self.node(kind, Qualified { identity, ..ty }, false, pos)
    }

    /// The type that an rvalue has where `long long` is `long`, enums are `int` and `signed char` is `char`. A program
    /// that has a meaning only with those types gets that meaning.
    pub(super) fn plain_type(&self, id: ExprId) -> Type {
        match self.expr(id).ty {
            Qualified { ty: Type::Scalar(scalar), .. } if scalar.is_128_bits() => {
                Type::Scalar(Scalar::integer(8, scalar.is_signed()))
            }
            Qualified { ty: Type::UINT, identity, .. } if identity.is_enum() => Type::INT,
            Qualified { ty, .. } => ty,
        }
    }

    pub(super) fn make_plain(&mut self, id: ExprId) -> Result<ExprId> {
        let converted = self.convert(id, self.plain_type(id))?;
        self.with_identity(converted, Identity::PLAIN)
    }

    /// Converts an rvalue without asking whether the language allows it.
    pub fn convert(&mut self, id: ExprId, to: Type) -> Result<ExprId> {
        let (from, pos) = (self.ty(id), self.pos(id));
        match (to, self.program.as_constant(id)) {
            _ if from == to => Ok(id),
            (Type::Vector(element, _), _) if !from.is_vector() => {
                let scalar = self.convert(id, Type::Scalar(element))?;
                self.value(ExprKind::Convert(scalar), to, pos)
            }
            (_, Some(bits)) if to != Type::Void => {
                let bits = fold_conversion(bits, self.program.representation(from), self.program.representation(to));
                Ok(self.constant(bits, to, pos))
            }
            _ => self.value(ExprKind::Convert(id), to, pos),
        }
    }

    pub fn is_null(&self, id: ExprId) -> bool {
        let ty = self.ty(id);
        let is_void_pointer = self.types().pointee(ty).is_some_and(|pointee| pointee.ty == Type::Void);
        (ty.is_integer() || is_void_pointer) && self.program.as_constant(id) == Some(0)
    }

    /// `None` if the rvalue does not convert implicitly.
    pub fn fit(&self, id: ExprId, to: Type) -> Option<Fit> {
        let from = self.ty(id);
        Some(match (from, to) {
            _ if from == to && to != Type::Void => Fit::Exact,
            (Type::Scalar(from), Type::Scalar(Scalar::Int)) if from < Scalar::Int => Fit::Promotion,
            (Type::Scalar(from), Type::Scalar(to)) if from.is_float() && to as u8 == from as u8 + 1 => Fit::Promotion,
            (Type::Scalar(_), Type::Scalar(_)) | (Type::Pointer(_), Type::BOOL) => Fit::Conversion,
            (Type::Scalar(from), Type::Vector(to, _)) if from == to => Fit::Widening,
            (Type::Scalar(_), Type::Vector(..)) => Fit::ConvertedWidening,
            (_, Type::Pointer(_) | Type::Event) if self.is_null(id) => Fit::Conversion,
            (Type::INT | Type::UINT, Type::Sampler) => Fit::Conversion,
            (Type::Pointer(_), Type::Pointer(_)) => {
                return self.pointer_fit(self.types().pointee(from)?, self.types().pointee(to)?);
            }
            _ => return None,
        })
    }

    /// As [`Self::fit`], for the choice among overloads.
    pub(super) fn argument_fit(&self, id: ExprId, to: Qualified) -> Option<Fit> {
        let from = self.expr(id).ty.identity;
        Some(match self.fit(id, to.ty)? {
            Fit::Exact if from.is_enum() && to.identity == Identity::PLAIN => Fit::Promotion,
            Fit::Exact | Fit::Promotion if to.identity != Identity::PLAIN && to.identity != from => Fit::Conversion,
            Fit::Exact if to.identity != from => Fit::Conversion,
            fit => fit,
        })
    }

    fn pointer_fit(&self, from: Qualified, to: Qualified) -> Option<Fit> {
        let types = self.types();
        let same_elements = types
            .array(from.ty)
            .zip(types.array(to.ty))
            .is_some_and(|(from, to)| from.element == to.element && (from.length.is_none() || to.length.is_none()));
        let drops_const = from.is_const && !to.is_const && to.space() != AddressSpace::Constant;
        // COPRTHR had no address spaces, so its kernels are trusted where they name one.
        let is_trusted = self.is_coprthr() && from.space() == AddressSpace::Generic && from.space != to.space;
        Some(match () {
            _ if !(self.space_holds(to.space(), from.space()) || is_trusted) => return None,
            _ if self.spaces_differ(from.ty, to.ty) => return None,
            _ if from.ty != to.ty && from.ty != Type::Void && to.ty != Type::Void && !same_elements => {
                Fit::UnrelatedPointer
            }
            _ if drops_const || (from.is_volatile && !to.is_volatile) => Fit::DropsQualifier,
            _ if is_trusted && to.space() != AddressSpace::Global => Fit::Widening,
            _ if from.ty != to.ty || from.identity != to.identity || is_trusted => Fit::Conversion,
            _ if from.space != to.space => Fit::Promotion,
            _ => Fit::Exact,
        })
    }

    /// Whether both are pointers, and lead to different address spaces at some depth.
    fn spaces_differ(&self, a: Type, b: Type) -> bool {
        let pointees = self.types().pointee(a).zip(self.types().pointee(b));
        pointees.is_some_and(|(a, b)| a.space() != b.space() || self.spaces_differ(a.ty, b.ty))
    }

    /// Converts as assignment does.
    pub fn coerce(&mut self, id: ExprId, to: Type) -> Result<ExprId> {
        let id = self.rvalue(id)?;
        let (from, pos) = (self.ty(id), self.pos(id));
        let (kind, warning) = match self.fit(id, to) {
            Some(Fit::DropsQualifier) => (Warning::DiscardedQualifier, "discards a qualifier"),
            Some(Fit::UnrelatedPointer) => (Warning::UnrelatedPointers, "mixes unrelated pointer types"),
            Some(_) => return self.convert_whole(id, to),
            None => return Err(self.not_convertible(from, to, pos)),
        };
        if !self.in_library() {
            self.session.warn(
                kind,
                pos,
                format!("converting {} to {} {warning}", self.describe(from), self.describe(to)),
            );
        }
        self.convert(id, to)
    }

    /// As [`Self::convert`], but `true` becomes -1 in a vector. It stays 1 as an operand and in a literal.
    fn convert_whole(&mut self, mut id: ExprId, to: Type) -> Result<ExprId> {
        if self.ty(id) == Type::BOOL && to.is_vector() {
            id = self.negate(id, self.pos(id))?;
        }
        self.convert(id, to)
    }

    fn not_convertible(&mut self, from: Type, to: Type, pos: Pos) -> crate::session::Failed {
        let hint = match (from, to) {
            (Type::Pointer(_), Type::Pointer(_)) => ": the address spaces differ".into(),
            (Type::Pointer(_), other) | (other, Type::Pointer(_)) if other.is_integer() => " without a cast".into(),
            (Type::Vector(_, a), Type::Vector(_, b)) if a == b => format!("; use convert_{}", self.types().spell(to)),
            _ => String::new(),
        };
        let failed = self.error(pos, format!("cannot convert {} to {}{hint}", self.describe(from), self.describe(to)));
        let is_unqualified = self.types().pointee(to).is_some_and(|to| to.space() == self.default_space());
        if from.is_pointer() && is_unqualified { self.session.suggest_coprthr() } else { failed }
    }

    /// Converts the value that an object of type `to` starts with.
    pub fn initial_value(&mut self, id: ExprId, to: Type) -> Result<ExprId> {
        let plain = match to {
            Type::Atomic(scalar) => Type::Scalar(scalar),
            Type::AtomicFlag => Type::INT,
            _ => to,
        };
        let id = self.coerce(id, plain)?;
        self.convert(id, to)
    }

    pub fn cast(&mut self, id: ExprId, to: Qualified, pos: Pos) -> Result<ExprId> {
        let Qualified { ty: to, identity, .. } = to;
        if to == Type::Void {
            return self.value(ExprKind::Convert(id), to, pos);
        }
        let id = self.rvalue(id)?;
        let from = self.ty(id);
        self.require_value_type(to, pos)?;
        if let Type::Record(record) = to
            && let Record { is_union: true, fields, .. } = &self.types().records[record]
            && fields.iter().any(|field| field.ty.ty == from)
            && self.function.is_some()
        {
            return self.compound_literal(to.into(), vec![(0, id)], pos).and_then(|union| self.rvalue(union));
        }
        let is_word = |ty: Type| ty.is_pointer() || ty.is_integer() || ty.is_opaque();
        let is_allowed = match (self.types().pointee(from), self.types().pointee(to)) {
            _ if self.in_library() && is_word(from) && is_word(to) => true,
            (Some(a), Some(b)) if self.space_holds(a.space(), b.space()) || self.space_holds(b.space(), a.space()) => {
                true
            }
            (Some(_), None) if to.is_integer() => true,
            (None, Some(_)) if from.is_integer() => true,
            _ => self.fit(id, to).is_some() && (to != Type::Sampler || from == to),
        };
        if !is_allowed {
            return Err(self.not_convertible(from, to, pos));
        }
        // The cast keeps a product from being contracted with a sum.
        let converted = match self.expr(id).kind {
            ExprKind::Binary(Operator::Mul, ..) if from == to => self.value(ExprKind::Convert(id), to, pos)?,
            _ => self.convert_whole(id, to)?,
        };
        self.with_identity(converted, identity)
    }

    /// `(float4)(a, b)` and `{a, b}`.
    pub fn vector_literal(&mut self, ty: Type, mut parts: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        let element = self.program.representation(ty);
        self.require_value_type(ty, pos)?;
        for part in &mut parts {
            *part = self.rvalue(*part)?;
            *part = self.coerce(*part, Type::number(element, self.ty(*part).lanes()))?;
        }
        let lanes: usize = parts.iter().map(|&part| usize::from(self.ty(part).lanes())).sum();
        let is_zero = parts.len() <= 1 && parts.iter().all(|&part| self.program.as_constant(part) == Some(0));
        let is_padded = is_zero || (self.is_coprthr() && lanes < usize::from(ty.lanes()));
        if lanes != usize::from(ty.lanes()) && !is_padded {
            return Err(self.error(pos, format!("{} needs {} components, not {lanes}", self.describe(ty), ty.lanes())));
        }
        self.value(ExprKind::Vector(parts.into()), ty, pos)
    }

    pub fn reinterpret(&mut self, id: ExprId, to: Type, pos: Pos) -> Result<ExprId> {
        let mut id = self.rvalue(id)?;
        if self.types().size(self.ty(id)) != self.types().size(to) {
            id = self.make_plain(id)?;
        }
        let from = self.ty(id);
        let has_bits = |ty: Type| (ty.element().is_some() && ty != Type::BOOL) || ty.is_pointer();
        self.require_value_type(to, pos)?;
        if !has_bits(from) || !has_bits(to) || self.types().size(from) != self.types().size(to) {
            let (from, to) = (self.describe(from), self.describe(to));
            return Err(self.error(pos, format!("cannot reinterpret {from} as {to}: they must be numbers of one size")));
        }
        match self.program.as_constant(id) {
            Some(bits) if !to.is_vector() => Ok(self.constant(bits, to, pos)),
            _ => self.value(ExprKind::Reinterpret(id), to, pos),
        }
    }

    /// The controlling expression of a statement.
    pub fn condition(&mut self, id: ExprId) -> Result<ExprId> {
        let id = self.rvalue(id)?;
        match self.ty(id) {
            Type::Scalar(_) | Type::Pointer(_) => Ok(id),
            Type::Vector(..) => Err(self.type_error(id, "a condition must be a scalar, not {}; use any() or all()")),
            _ => Err(self.type_error(id, "a condition must be a scalar, not {}")),
        }
    }

    /// The integer promotions, on an rvalue.
    pub fn promote(&mut self, id: ExprId) -> Result<ExprId> {
        if let Type::Scalar(scalar) = self.ty(id) { self.convert(id, Type::Scalar(scalar.promoted())) } else { Ok(id) }
    }
}
