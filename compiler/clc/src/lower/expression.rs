//! Expressions, for their values, their truth or their effects.

use super::place::{Memory, Place};
use super::{Lowering, Values, components};
use crate::ast::*;
use crate::types::{Scalar, Type};
use epicl_ir::{self as ir, BinaryOp, Block, Edge, NoWrap, Op, Predicate, Terminator, UnaryOp, Value};

/// How many operations are worth doing in vain to save a branch.
const SPECULATED: u32 = 8;

impl Lowering<'_, '_> {
    pub(super) fn scalar(&mut self, id: ExprId) -> Value {
        self.values(id)[0]
    }

    pub(super) fn discard(&mut self, id: ExprId) {
        let Expr { ty, pos, is_lvalue, .. } = self.program.exprs[id];
        let place = self.place(id);
        if is_lvalue && ty.is_volatile && (ty.ty.element().is_some() || ty.ty.is_pointer()) {
            self.locate(pos);
            self.load(&place, ty.ty);
        }
    }

    /// Of anything but an aggregate.
    pub(super) fn values(&mut self, id: ExprId) -> Values {
        let program = self.program;
        let Expr { ref kind, ty, pos, .. } = program.exprs[id];
        let (ty, one) = (ty.ty, |value| Values::from_elem(value, 1));
        match *kind {
            _ if self.is_past_limit() => self.zeros(ty),
            ExprKind::Constant(bits) if ty.is_128_bits() => self.constant_128(bits.0),
            ExprKind::Constant(Bits(bits)) => one(self.b.constant(program.types.ir(ty), bits as u64)),
            ExprKind::Load(place) => self.read(place),
            ExprKind::AddressOf(place) => one(self.address_of(place)),
            ExprKind::Convert(a) if ty == Type::Void => {
                self.discard(a);
                Values::new()
            }
            ExprKind::Convert(a) if ty == Type::BOOL => self.truth_value(a, ty),
            ExprKind::Convert(a) if ty.is_128_bits() || self.ty(a).is_128_bits() => {
                let values = self.values(a);
                self.convert_128(&values, self.ty(a), ty)
            }
            ExprKind::Convert(a) => {
                let (from, values) = (self.ty(a), self.values(a));
                let converted: Values = values.into_iter().map(|value| self.convert(value, from, ty)).collect();
                converted.into_iter().cycle().take(ty.lanes().into()).collect()
            }
            ExprKind::Reinterpret(a) => {
                let values = self.values(a);
                self.reinterpret(&values, self.ty(a).split(), ty.split())
            }
            ExprKind::Negate(a) if ty.is_128_bits() => {
                let (zero, a) = (self.constant_128(0), self.values(a));
                self.arithmetic_128(Operator::Sub, &zero, &a, Scalar::Int128)
            }
            ExprKind::Negate(a) => {
                self.values(a).into_iter().map(|value| self.negate(value, program.representation(ty))).collect()
            }
            ExprKind::Binary(operator, ..) if operator.gives_truth() && !ty.is_vector() => self.truth_value(id, ty),
            ExprKind::Binary(operator, a, b) => self.binary(id, operator, a, b),
            ExprKind::MulAdd([a, b, c]) => self.operation(id, Op::MulAdd, &[a, b, c]),
            ExprKind::Offset(pointer, index, scale) => {
                let (pointer, index) = self.operands(pointer, index);
                self.locate(pos);
                one(self.scaled(pointer[0], index[0], scale))
            }
            ExprKind::Assign(target, value) => {
                let (values, place) = (self.values(value), self.place(target));
                self.locate(pos);
                self.store(&place, ty, &values);
                values
            }
            ExprKind::Update { target, value, gives_old } => self.update(id, target, value, gives_old),
            ExprKind::Current => {
                let (place, _) = self.updates.pop().expect("inside an update");
                self.locate(pos);
                let values = self.load(&place, ty);
                self.updates.push((place, Some(values.clone())));
                values
            }
            ExprKind::Conditional([condition, a, b]) => self.conditional(condition, a, b),
            ExprKind::Comma(a, b) => {
                self.discard(a);
                self.values(b)
            }
            ExprKind::Vector(ref parts) => {
                let mut values: Values = parts.iter().flat_map(|&part| self.values(part)).collect();
                values.resize(ty.lanes().into(), self.b.constant(program.types.ir(ty), 0));
                values
            }
            ExprKind::Call(callee, ref arguments) => self.call(id, callee, arguments, None),
            ExprKind::Operation(op, ref arguments) => self.operation(id, op, arguments),
            ExprKind::Printf(ref arguments) => one(self.printf(id, arguments)),
            ExprKind::ToSpace(pointer) => {
                let (pointer, null) = (self.scalar(pointer), self.b.constant(ir::Type::Ptr, 0));
                let space = program.types.pointee(ty).expect("a pointer").space();
                let is_there = self.b.value(Op::InSpace(space), &[pointer], ir::Type::Bool);
                one(self.b.select(is_there, pointer, null))
            }
            ExprKind::Statements(ref statements, value) => {
                self.statements(statements);
                value.map_or(Values::new(), |value| self.values(value))
            }
            ExprKind::Unreachable => {
                self.leave_block(Terminator::Unreachable);
                Values::new()
            }
            ExprKind::Trap(cause) => {
                self.locate(pos);
                self.trap(cause);
                Values::new()
            }
            _ => self.read(id),
        }
    }

    fn read(&mut self, id: ExprId) -> Values {
        let (place, ty) = (self.place(id), self.ty(id));
        self.locate(self.program.exprs[id].pos);
        if ty == Type::Void { Values::new() } else { self.load(&place, ty) }
    }

    /// An rvalue that is a struct, a union or a string.
    pub(super) fn aggregate(&mut self, id: ExprId) -> Memory {
        let Expr { ref kind, ty, pos, .. } = self.program.exprs[id];
        match *kind {
            ExprKind::Load(place) => self.memory(place),
            ExprKind::Bytes(ref bytes) => {
                self.constant_table(".values".into(), ty.ty, 1, Data { bytes: bytes.to_vec(), pointers: Vec::new() })
            }
            ExprKind::Assign(target, value) => {
                let (from, to) = (self.memory(value), self.memory(target));
                self.locate(pos);
                self.copy(to, from, ty.ty);
                to
            }
            ExprKind::Comma(a, b) => {
                self.discard(a);
                self.memory(b)
            }
            ExprKind::Statements(ref statements, Some(value)) => {
                self.statements(statements);
                self.memory(value)
            }
            ExprKind::Call(callee, ref arguments) => {
                let result = self.temporary(ty.ty);
                self.call(id, callee, arguments, Some(result));
                result
            }
            ExprKind::Conditional([condition, a, b]) => {
                let result = self.temporary(ty.ty);
                self.either(condition, [a, b], Type::Void, |this, arm| {
                    this.evaluate_into(result, arm);
                    Values::new()
                });
                result
            }
            _ => unreachable!("no other expression gives an aggregate"),
        }
    }

    fn update(&mut self, id: ExprId, target: ExprId, value: ExprId, gives_old: bool) -> Values {
        let place = self.place(target);
        self.updates.push((place, None));
        let new = self.values(value);
        let (place, old) = self.updates.pop().unwrap_or((Place::Values(Values::new()), None));
        self.locate(self.program.exprs[id].pos);
        self.store(&place, self.ty(id), &new);
        old.filter(|_| gives_old).unwrap_or(new)
    }

    /// The target of `x += f()` is read after the call, which may change it.
    fn operands(&mut self, a: ExprId, b: ExprId) -> (Values, Values) {
        let inner = if let ExprKind::Convert(inner) = self.program.exprs[a].kind { inner } else { a };
        if matches!(self.program.exprs[inner].kind, ExprKind::Current) {
            let b = self.values(b);
            return (self.values(a), b);
        }
        (self.values(a), self.values(b))
    }

    fn negate(&mut self, value: Value, ty: Scalar) -> Value {
        match ty {
            Scalar::Half => {
                let sign = self.b.constant(ir::Type::I16, 0x8000);
                self.b.binary(BinaryOp::Xor, value, sign)
            }
            _ if ty.is_float() => self.b.unary(UnaryOp::FNeg, value),
            _ => {
                let zero = self.b.constant(ty.ir(), 0);
                self.arithmetic(Operator::Sub, zero, value, ty)
            }
        }
    }

    fn binary(&mut self, id: ExprId, operator: Operator, a: ExprId, b: ExprId) -> Values {
        let (scalar, (a, b)) = (self.program.representation(self.ty(a)), self.operands(a, b));
        self.locate(self.program.exprs[id].pos);
        if scalar.is_128_bits() {
            return self.arithmetic_128(operator, &a, &b, scalar);
        }
        let lane = |(a, b)| {
            if !operator.is_comparison() {
                return self.arithmetic(operator, a, b, scalar);
            }
            let holds = self.compare(operator, a, b, scalar);
            self.b.resize(holds, true, ir::Type::int(scalar.bytes()))
        };
        a.into_iter().zip(b).map(lane).collect()
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, a: Value, b: Value, ty: Scalar) -> Value {
        use BinaryOp::*;
        let [float, signed, unsigned] = match operator {
            Operator::Mul => [FMul, Mul, Mul],
            Operator::Div => [FDiv, SDiv, UDiv],
            Operator::Rem => [SRem, SRem, URem],
            Operator::Add => [FAdd, Add, Add],
            Operator::Sub => [FSub, Sub, Sub],
            Operator::Shl => [Shl; 3],
            Operator::Shr => [AShr, AShr, LShr],
            Operator::And => [And; 3],
            Operator::Xor => [Xor; 3],
            _ => [Or; 3],
        };
        let op = if ty.is_float() {
            float
        } else if ty.is_signed() {
            signed
        } else {
            unsigned
        };
        // Programs rely on the narrow elements of vectors to wrap.
        let promise = if matches!(op, Add | Sub | Mul) && matches!(ty, Scalar::Int | Scalar::Long) {
            NoWrap::SIGNED
        } else {
            NoWrap::NONE
        };
        let (a, b) = (self.widened(a, ty), self.widened(b, ty));
        let result = self.b.value(Op::Binary(op, promise), &[a, b], self.b.function.ty(a));
        self.narrowed(result, ty)
    }

    pub(super) fn compare(&mut self, operator: Operator, a: Value, b: Value, ty: Scalar) -> Value {
        use Predicate::*;
        let [float, signed, unsigned] = match operator {
            Operator::Lt => [FLt, SLt, ULt],
            Operator::Gt => [FGt, SGt, UGt],
            Operator::Le => [FLe, SLe, ULe],
            Operator::Ge => [FGe, SGe, UGe],
            Operator::Eq => [FEq, Eq, Eq],
            _ => [FNe, Ne, Ne],
        };
        let (a, b) = (self.widened(a, ty), self.widened(b, ty));
        self.b.compare(
            if ty.is_float() {
                float
            } else if ty.is_signed() {
                signed
            } else {
                unsigned
            },
            a,
            b,
        )
    }

    fn truth_value(&mut self, id: ExprId, ty: Type) -> Values {
        let holds = self.condition(id);
        Values::from_elem(self.b.resize(holds, false, self.program.types.ir(ty)), 1)
    }

    /// The operand of a conversion that keeps its truth.
    fn without_widening(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert(inner) = self.program.exprs[id].kind
            && let (Type::Scalar(from), Type::Scalar(to)) = (self.ty(inner), self.ty(id))
            && (to == Scalar::Bool || (!to.is_float() && from <= to))
        {
            id = inner;
        }
        id
    }

    /// Whether a scalar is not zero, as a `Bool`.
    pub(super) fn condition(&mut self, id: ExprId) -> Value {
        let (program, id) = (self.program, self.without_widening(id));
        match program.exprs[id].kind {
            _ if let Some(holds) = program.truth(id) => self.b.constant(ir::Type::Bool, holds.into()),
            ExprKind::Binary(operator, a, b) if operator.is_logical() && self.is_cheap(b, &mut { SPECULATED }) => {
                let (a, b) = (self.condition(a), self.condition(b));
                self.b.binary(if operator == Operator::LogicalAnd { BinaryOp::And } else { BinaryOp::Or }, a, b)
            }
            ExprKind::Binary(operator, a, b) if operator.is_logical() => {
                let (first, second, join) =
                    (self.condition(a), self.b.function.add_block(), self.b.function.add_block());
                let is_or = operator == Operator::LogicalOr;
                let decided = Edge { target: join, args: vec![self.b.constant(ir::Type::Bool, is_or.into())] };
                self.b.terminate(Terminator::Branch(
                    first,
                    if is_or { [decided, second.into()] } else { [second.into(), decided] },
                ));
                self.b.block = second;
                let args = vec![self.condition(b)];
                self.b.terminate(Terminator::Jump(Edge { target: join, args }));
                self.b.block = join;
                self.b.function.add_param(join, ir::Type::Bool)
            }
            ExprKind::Binary(operator @ (Operator::Eq | Operator::Ne), a, b)
                if program.as_constant(b) == Some(0) && self.ty(a).is_integer() =>
            {
                let holds = self.condition(a);
                if operator == Operator::Eq { self.b.unary(UnaryOp::Not, holds) } else { holds }
            }
            ExprKind::Binary(operator, a, b) if operator.is_comparison() => {
                let (scalar, a, b) = (program.representation(self.ty(a)), self.values(a), self.values(b));
                self.locate(program.exprs[id].pos);
                match scalar.is_128_bits() {
                    true => self.compare_128(operator, &a, &b, scalar),
                    false => self.compare(operator, a[0], b[0], scalar),
                }
            }
            _ if self.ty(id).is_128_bits() => {
                let halves = self.values(id);
                let either = self.b.binary(BinaryOp::Or, halves[0], halves[1]);
                self.is_nonzero(either, Scalar::ULong)
            }
            _ => {
                let value = self.scalar(id);
                self.is_nonzero(value, program.representation(self.ty(id)))
            }
        }
    }

    /// Ends the block.
    pub(super) fn branch(&mut self, id: ExprId, yes: Block, no: Block) {
        let holds = self.condition(id);
        self.locate(self.program.exprs[id].pos);
        self.b.terminate(match self.b.function.as_const(holds) {
            Some(holds) => Terminator::Jump(if holds == 1 { yes } else { no }.into()),
            None => Terminator::Branch(holds, [yes.into(), no.into()]),
        });
    }

    /// Whether the expression has no effect, reads only private variables, and fits the budget.
    fn is_cheap(&self, id: ExprId, budget: &mut u32) -> bool {
        let expr = &self.program.exprs[id];
        let mut spend =
            || std::mem::replace(budget, budget.saturating_sub(1)) > 0 && expr.ty.ty.element() != Some(Scalar::Half);
        match expr.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Local(_) => !expr.ty.is_volatile,
            ExprKind::Load(a) => self.is_cheap(a, budget),
            ExprKind::Swizzle(a, _) | ExprKind::Member(a, _) if expr.depth < 8 => {
                !expr.ty.is_volatile && self.is_cheap(a, budget)
            }
            ExprKind::Convert(a) | ExprKind::Reinterpret(a) | ExprKind::Negate(a) => {
                spend() && self.is_cheap(a, budget)
            }
            ExprKind::Binary(Operator::Div | Operator::Rem, ..) => false,
            ExprKind::Binary(_, a, b) | ExprKind::Offset(a, b, _) => {
                spend() && self.is_cheap(a, budget) && self.is_cheap(b, budget)
            }
            ExprKind::MulAdd(parts) | ExprKind::Conditional(parts) => {
                spend() && parts.iter().all(|&part| self.is_cheap(part, budget))
            }
            _ => false,
        }
    }

    fn conditional(&mut self, condition: ExprId, a: ExprId, b: ExprId) -> Values {
        let mut budget = SPECULATED;
        let masks = match self.ty(condition) {
            Type::Vector(element, _) => {
                let zero = self.b.constant(element.ir(), 0);
                self.values(condition).into_iter().map(|lane| self.b.compare(Predicate::SLt, lane, zero)).collect()
            }
            _ if self.is_cheap(a, &mut budget) && self.is_cheap(b, &mut budget) => {
                Values::from_elem(self.condition(condition), 1)
            }
            _ => return self.either(condition, [a, b], self.ty(a), Self::values),
        };
        let (a, b) = (self.values(a), self.values(b));
        masks.into_iter().cycle().zip(a).zip(b).map(|((mask, a), b)| self.b.select(mask, a, b)).collect()
    }

    /// Evaluates one of two arms, and gives its values, which have the type `ty`.
    fn either(
        &mut self,
        condition: ExprId,
        arms: [ExprId; 2],
        ty: Type,
        mut lower: impl FnMut(&mut Self, ExprId) -> Values,
    ) -> Values {
        let [yes, no, join] = [(); 3].map(|()| self.b.function.add_block());
        self.branch(condition, yes, no);
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.b.block = block;
            let args = lower(self, arm).into_vec();
            self.b.terminate(Terminator::Jump(Edge { target: join, args }));
        }
        self.b.block = join;
        components(self.program, ty).map(|ty| self.b.function.add_param(join, ty)).collect()
    }
}
