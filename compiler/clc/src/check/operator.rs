//! Unary, binary and conditional operators.

use super::Checker;
use super::constant::{fold_binary, fold_negation};
use crate::ast::*;
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::types::{Qualified, Scalar, Type};
use crate::warning::Warning;

/// What comparing two values of this type gives.
fn truth_type(ty: Type) -> Type {
    if let Type::Vector(element, lanes) = ty {
        Type::Vector(Scalar::integer(element.bytes(), true), lanes)
    } else {
        Type::INT
    }
}

fn has_integers(ty: Type) -> bool {
    ty.element().is_some_and(|element| !element.is_float())
}

impl Checker<'_> {
    /// Unary `+`, with which the other unary operators begin.
    pub fn arithmetic_operand(&mut self, id: ExprId) -> Result<ExprId> {
        let id = self.rvalue(id)?;
        if self.ty(id).element().is_none() {
            return Err(self.type_error(id, "the operand must be a number, not {}"));
        }
        self.promote(id)
    }

    pub fn negate(&mut self, id: ExprId, pos: Pos) -> Result<ExprId> {
        let id = self.arithmetic_operand(id)?;
        let ty = self.ty(id);
        match self.program.as_constant(id) {
            Some(bits) => Ok(self.constant(fold_negation(bits, self.program.representation(ty)), ty, pos)),
            None => self.value(ExprKind::Negate(id), ty, pos),
        }
    }

    pub fn complement(&mut self, id: ExprId, pos: Pos) -> Result<ExprId> {
        let id = self.arithmetic_operand(id)?;
        if !has_integers(self.ty(id)) {
            return Err(self.type_error(id, "the operand of '~' must be an integer, not {}"));
        }
        self.with_number(Operator::Xor, id, -1, pos)
    }

    pub fn not(&mut self, id: ExprId, pos: Pos) -> Result<ExprId> {
        let id = self.rvalue(id)?;
        let id = if self.ty(id).is_vector() { id } else { self.condition(id)? };
        self.with_number(Operator::Eq, id, 0, pos)
    }

    fn with_number(&mut self, operator: Operator, id: ExprId, number: i64, pos: Pos) -> Result<ExprId> {
        let number = self.constant(number as u128, Type::INT, pos);
        let number = self.convert(number, self.ty(id))?;
        self.operation(operator, id, number, pos)
    }

    pub fn binary(&mut self, operator: Operator, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        use Operator::*;
        let (a, b) = (self.rvalue(a)?, self.rvalue(b)?);
        let (left, right) = (self.ty(a), self.ty(b));
        if operator.is_logical() && !left.is_vector() && !right.is_vector() {
            return self.short_circuit(operator, a, b, pos);
        }
        if left.is_pointer() || right.is_pointer() {
            return self.pointer_operation(operator, a, b, pos);
        }
        if matches!(operator, Rem | Shl | Shr | And | Xor | Or) && !(has_integers(left) && has_integers(right)) {
            return Err(self.invalid_operands(a, b, pos));
        }
        let ty = match left {
            _ if !operator.is_shift() => self.common_type(a, b, pos)?,
            _ if right.is_vector() && right.lanes() != left.lanes() => return Err(self.invalid_operands(a, b, pos)),
            Type::Scalar(scalar) => Type::Scalar(scalar.promoted()),
            _ => left,
        };
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        if operator.is_logical() {
            let (a, b) = (self.with_number(Ne, a, 0, pos)?, self.with_number(Ne, b, 0, pos)?);
            return self.operation(if operator == LogicalAnd { And } else { Or }, a, b, pos);
        }
        let fuses = matches!(ty.element(), Some(Scalar::Float | Scalar::Double));
        if matches!(operator, Add | Sub) && fuses && (self.contract || self.session.options.mad_enable) {
            if let ExprKind::Binary(Mul, x, y) = self.expr(a).kind {
                let b = if operator == Sub { self.negate(b, pos)? } else { b };
                return self.value(ExprKind::MulAdd([x, y, b]), ty, pos);
            }
            if let ExprKind::Binary(Mul, x, y) = self.expr(b).kind {
                let x = if operator == Sub { self.negate(x, pos)? } else { x };
                return self.value(ExprKind::MulAdd([x, y, a]), ty, pos);
            }
        }
        self.operation(operator, a, b, pos)
    }

    /// The operands have one type.
    fn operation(&mut self, operator: Operator, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        let operands = self.ty(a);
        let ty = if operator.is_comparison() { truth_type(operands) } else { operands };
        let constants = self.program.as_constant(a).zip(self.program.as_constant(b));
        match constants.and_then(|(a, b)| fold_binary(operator, a, b, self.program.representation(operands))) {
            Some(bits) => Ok(self.constant(bits, ty, pos)),
            None => self.value(ExprKind::Binary(operator, a, b), ty, pos),
        }
    }

    fn invalid_operands(&mut self, a: ExprId, b: ExprId, pos: Pos) -> Failed {
        self.error(pos, format!("invalid operands: {} and {}", self.describe(self.ty(a)), self.describe(self.ty(b))))
    }

    /// The usual arithmetic conversions.
    fn common_type(&mut self, a: ExprId, b: ExprId, pos: Pos) -> Result<Type> {
        let (vector, element, scalar) = match (self.ty(a), self.ty(b)) {
            (Type::Scalar(a), Type::Scalar(b)) => return Ok(Type::Scalar(a.max(b).promoted())),
            (vector @ Type::Vector(..), other) if vector == other => return Ok(vector),
            (vector @ Type::Vector(element, _), Type::Scalar(_)) => (vector, element, b),
            (Type::Scalar(_), vector @ Type::Vector(element, _)) => (vector, element, a),
            _ => return Err(self.invalid_operands(a, b, pos)),
        };
        let scalar = self.program.representation(self.plain_type(scalar));
        if scalar <= element || (self.is_coprthr() && (element.is_float() || !scalar.is_float())) {
            return Ok(vector);
        }
        let (scalar, vector, element) = (scalar.name(), self.describe(vector), element.name());
        let message =
            format!("the scalar '{scalar}' has a greater rank than the elements of {vector}; cast it to '{element}'");
        Err(self.error(pos, message))
    }

    fn short_circuit(&mut self, operator: Operator, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        let (a, b) = (self.condition(a)?, self.condition(b)?);
        match (self.program.truth(a), self.program.truth(b)) {
            (Some(first), _) if first == (operator == Operator::LogicalOr) => {
                Ok(self.constant(first.into(), Type::INT, pos))
            }
            (Some(_), Some(second)) => Ok(self.constant(second.into(), Type::INT, pos)),
            _ => self.value(ExprKind::Binary(operator, a, b), Type::INT, pos),
        }
    }

    fn pointer_operation(&mut self, operator: Operator, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        let difference = self.types().size_type(true);
        match (operator, self.types().pointee(self.ty(a)), self.types().pointee(self.ty(b))) {
            _ if operator.is_comparison() => {
                let ty = self.common_pointer(a, b, pos)?;
                let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
                self.operation(operator, a, b, pos)
            }
            (Operator::Add, None, Some(_)) if self.ty(a).is_integer() => self.pointer_operation(operator, b, a, pos),
            (Operator::Add | Operator::Sub, Some(pointee), None) if self.ty(b).is_integer() => {
                let (mut index, mut size) = (self.convert(b, difference)?, self.size_of(pointee.ty, pos)? as i64);
                if let Some(bytes) = self.variable_size(pointee.ty, pos) {
                    let bytes = self.convert(bytes?, difference)?;
                    (index, size) = (self.operation(Operator::Mul, index, bytes, pos)?, 1);
                }
                let scale = if operator == Operator::Sub { -size } else { size };
                self.value(ExprKind::Offset(a, index, scale), self.ty(a), pos)
            }
            (Operator::Sub, Some(left), Some(right)) if left.ty == right.ty && !self.has_variable_size(left.ty) => {
                self.common_pointer(a, b, pos)?;
                let size = self.size_of(left.ty, pos)?.max(1);
                let (a, b) = (self.convert(a, difference)?, self.convert(b, difference)?);
                let bytes = self.operation(Operator::Sub, a, b, pos)?;
                match size.is_power_of_two() {
                    true => self.with_number(Operator::Shr, bytes, size.ilog2().into(), pos),
                    false => self.with_number(Operator::Div, bytes, size as i64, pos),
                }
            }
            _ => Err(self.invalid_operands(a, b, pos)),
        }
    }

    /// The type in which two operands meet, of which at least one is a pointer.
    fn common_pointer(&mut self, a: ExprId, b: ExprId, pos: Pos) -> Result<Type> {
        let (left, right) = (self.ty(a), self.ty(b));
        let (ty, warning) = match (self.types().pointee(left), self.types().pointee(right)) {
            (Some(_), _) if self.is_null(b) => (left, None),
            (_, Some(_)) if self.is_null(a) => (right, None),
            (Some(_), None) if right.is_integer() => (left, Some("a pointer and an integer")),
            (None, Some(_)) if left.is_integer() => (right, Some("an integer and a pointer")),
            (Some(x), Some(y)) if self.space_holds(x.space(), y.space()) || self.space_holds(y.space(), x.space()) => {
                let pointee = Qualified {
                    ty: if x.ty == y.ty { x.ty } else { Type::Void },
                    space: if self.space_holds(x.space(), y.space()) { x.space } else { y.space },
                    is_const: x.is_const || y.is_const,
                    is_volatile: x.is_volatile || y.is_volatile,
                    ..x
                };
                let unrelated = x.ty != y.ty && x.ty != Type::Void && y.ty != Type::Void;
                (self.program.types.pointer_to(pointee), unrelated.then_some("unrelated pointers"))
            }
            _ => return Err(self.invalid_operands(a, b, pos)),
        };
        if let Some(what) = warning {
            self.session.warn(
                Warning::MixedOperands,
                pos,
                format!("the operands are {what}: {} and {}", self.describe(left), self.describe(right)),
            );
        }
        Ok(ty)
    }

    pub fn conditional(&mut self, condition: ExprId, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        let (condition, a, b) = (self.rvalue(condition)?, self.rvalue(a)?, self.rvalue(b)?);
        let ty = match (self.ty(condition), self.ty(a), self.ty(b)) {
            (Type::Vector(mask, lanes), ..) => {
                let ty = match (self.plain_type(a), self.plain_type(b)) {
                    (Type::Scalar(left), Type::Scalar(right)) => Type::Vector(left.max(right), lanes),
                    _ => self.common_type(a, b, pos)?,
                };
                if mask.is_float() || truth_type(ty) != truth_type(self.ty(condition)) {
                    let message =
                        format!("a condition of type {{}} cannot choose between values of type {}", self.describe(ty));
                    return Err(self.type_error(condition, &message));
                }
                ty
            }
            (Type::Scalar(scalar), ..) if scalar.is_float() && !self.is_coprthr() => {
                return Err(self.type_error(condition, "the condition of '?:' cannot be {}; compare it with 0"));
            }
            (_, left, right) => {
                self.condition(condition)?;
                match (left, right) {
                    (Type::Image(..), _) => return Err(self.invalid_operands(a, b, pos)),
                    (Type::Void, _) | (_, Type::Void) => Type::Void,
                    (Type::Pointer(_), _) | (_, Type::Pointer(_)) => self.common_pointer(a, b, pos)?,
                    _ if left == right && left.element().is_none() => left,
                    _ => self.common_type(a, b, pos)?,
                }
            }
        };
        let (a, b) = (self.convert(a, ty)?, self.convert(b, ty)?);
        match self.program.truth(condition) {
            Some(holds) => Ok(if holds { a } else { b }),
            None => self.value(ExprKind::Conditional([condition, a, b]), ty, pos),
        }
    }

    /// `a ?: b`, which evaluates `a` once.
    pub fn value_or(&mut self, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        let a = self.condition(a)?;
        if self.program.as_constant(a).is_some() {
            return self.conditional(a, a, b, pos);
        }
        let local = self.hidden_local(self.ty(a), pos)?;
        let saved = self.local(local, pos)?;
        let condition = self.assign(saved, a, pos)?;
        self.conditional(condition, saved, b, pos)
    }

    pub fn comma(&mut self, a: ExprId, b: ExprId, pos: Pos) -> Result<ExprId> {
        let b = self.rvalue(b)?;
        self.value(ExprKind::Comma(a, b), self.ty(b), pos)
    }
}
