//! Expressions. A `uniform` one has the same value for all work-items of a group.

use super::Generator;
use super::indices::{Ownership, POINTER_REACH};
use super::launches::{SIGN_BIT, crosses_sign_bit};
use super::style::Theme;
use crate::ast::Operator::*;
use crate::ast::*;

impl Generator {
    pub(super) fn element(&mut self, view: usize, depth: u32, uniform: bool) -> Expr {
        let View { ty, count, ref text, .. } = self.case.views[view];
        let index = text.contains('@').then(|| self.index(count, depth, uniform));
        Form::View(view).of(ty, Vec::from_iter(index))
    }

    pub(super) fn pointee(&mut self, pointer: usize) -> Expr {
        Form::Pointee(pointer).of(UINT, [self.index(POINTER_REACH, 0, false)])
    }

    pub(super) fn expr(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        let depth = depth.min(self.size.depth + u32::from(self.theme == Theme::Arithmetic));
        if depth == 0 || self.one_in(6) {
            let leaf = self.leaf(ty, depth, uniform);
            return self.adapt(leaf, ty);
        }
        let depth = depth - 1;
        match self.rng.u32(..20) {
            0 | 1 => {
                let mask = self.scalar_of_size(ty.scalar).times(ty.lanes);
                let is_mask = ty.lanes > 1 && self.rng.bool();
                let test = if is_mask { self.comparison(mask, depth, uniform) } else { self.condition(depth, uniform) };
                Form::Choice.of(ty, [test, self.expr(ty, depth, uniform), self.expr(ty, depth, uniform)])
            }
            2 => {
                let (a, b) = (self.expr(ty, depth / 2, uniform), self.expr(ty, 0, uniform));
                let test = a.clone().binary(self.relation(), b.clone());
                Form::Choice.of(ty, if self.rng.bool() { [test, a, b] } else { [test, b, a] })
            }
            3 | 4 => {
                let other = if self.rng.bool() { self.ty() } else { self.scalar().times(ty.lanes) };
                let value = self.expr(other, depth, uniform);
                self.adapt(value, ty)
            }
            5 => self.guarded_load(ty, depth, uniform),
            6 if ty.lanes == 1 => self.condition(depth, uniform).to(ty.scalar),
            6 => {
                let compared = self.scalar().times(ty.lanes);
                self.comparison(compared, depth, uniform).to(ty.scalar)
            }
            7 if ty.lanes > 1 => {
                Form::Compose.of(ty, Vec::from_iter((0..ty.lanes).map(|_| self.expr(ty.scalar.times(1), 0, uniform))))
            }
            7 => Form::Invert.of(ty, [self.expr(ty, depth, uniform)]),
            _ if ty.scalar.is_float() => self.float_expr(ty, depth, uniform),
            _ => self.integer_expr(ty, depth, uniform),
        }
    }

    fn scalar_of_size(&mut self, like: Scalar) -> Scalar {
        Some(self.scalar()).filter(|scalar| scalar.bytes() == like.bytes()).unwrap_or(like)
    }

    /// Of any type, with a liking for `wanted`.
    fn leaf(&mut self, wanted: Type, depth: u32, uniform: bool) -> Expr {
        let views = match self.rng.u32(..16) {
            0 | 1 => return Form::Constant(self.bits(wanted.scalar)).of(wanted, []),
            2 | 3 => return self.affine(uniform).expr,
            4 if !uniform && let Some(&output) = self.rng.choice(&self.outputs) => return self.any_own_element(output),
            5 if !uniform && let Some(&pointer) = self.rng.choice(&self.scope.pointers) => {
                return self.pointee(pointer);
            }
            6 | 7 if let Some(&local) = self.rng.choice(&self.locals) => {
                return self.local_element(local, depth, uniform);
            }
            8 => &self.scope.uniform,
            9..12 => &self.inputs,
            _ if uniform => &self.scope.uniform,
            _ => &self.scope.private,
        };
        let views = if views.is_empty() { &self.inputs } else { views };
        let [first, second] = [(); 2].map(|()| views[self.rng.usize(..views.len())]);
        self.element(if self.case.views[first].ty == wanted { first } else { second }, depth, uniform)
    }

    /// Any work-item's.
    pub(super) fn local_element(&mut self, local: Ownership, depth: u32, uniform: bool) -> Expr {
        let (index, filled) = (self.index(local.length(), depth, uniform), self.group_size());
        let index = match self.case.launch.has_whole_groups() && self.other_launches == 0 {
            true => index,
            false => index.to(Scalar::Int).binary(Rem, filled.by(Mul, local.each as i64)),
        };
        Form::View(local.view).of(self.case.views[local.view].ty, [index])
    }

    pub(super) fn lane_of(&mut self, value: Expr) -> Expr {
        let Type { scalar, lanes } = value.ty;
        if lanes == 1 { value } else { Form::Swizzle(vec![self.rng.usize(..lanes)]).of(scalar.times(1), [value]) }
    }

    pub(super) fn adapt(&mut self, value: Expr, ty: Type) -> Expr {
        let from = value.ty;
        let value = match from.lanes {
            lanes if lanes == ty.lanes => value,
            1 => Form::Compose.of(from.scalar.times(ty.lanes), vec![value; ty.lanes]),
            lanes => {
                let chosen = (0..ty.lanes).map(|_| self.rng.usize(..lanes)).collect();
                Form::Swizzle(chosen).of(from.scalar.times(ty.lanes), [value])
            }
        };
        if from.scalar.is_float() && !ty.scalar.is_float() && self.rng.bool() {
            return Form::Reinterpret.of(value.ty.integer(false), [value]).to(ty.scalar);
        }
        // Products of huge floats would soon overflow.
        let is_huge = ty.scalar.is_float() && !from.scalar.is_float() && from.scalar.bytes() > 2;
        let are_integers = !from.scalar.is_float() && !ty.scalar.is_float();
        match () {
            _ if ty.scalar == Scalar::Half && from.scalar.is_float() => value.clamp(-999, 999).to(ty.scalar),
            _ if ty.scalar == Scalar::Half => value.by(And, 127).to(ty.scalar),
            _ if is_huge => value.to(ty.scalar).clamp(-99_999_999, 99_999_999),
            _ if are_integers && self.one_in(12) => Form::Saturate.of(ty, [value]),
            _ => value.to(ty.scalar),
        }
    }

    fn guarded_load(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        let view = self.inputs[self.rng.usize(..self.inputs.len())];
        let View { ty: stored, count, ref text, .. } = self.case.views[view];
        if !text.contains('@') {
            return self.expr(ty, depth, uniform);
        }
        let index = match self.rng.u32(..3) {
            _ if !uniform && crosses_sign_bit(&self.case.launch) => {
                let first = self.among([self.case.launch.offset[0] as i64, -(SIGN_BIT as i64)]);
                Form::Query(Query::GlobalId, 0).of(INT, []).to(Scalar::Long).by(Sub, first)
            }
            0 => self.expr(INT, 0, uniform),
            1 => self.affine(uniform).expr.by(Sub, self.rng.i64(0..20)),
            _ => self.affine(uniform).expr.to(Scalar::Long).by(Mul, 1 << 24),
        };
        let is_inside = match self.rng.bool() {
            true => index.clone().by(Ge, 0).binary(AndThen, index.clone().by(Lt, count as i64)),
            false => index.clone().to(index.ty.scalar.integer(false)).by(Lt, count as i64),
        };
        let loaded = self.adapt(Form::View(view).of(stored, [index]), ty);
        Form::Choice.of(ty, [is_inside, loaded, self.expr(ty, depth, uniform)])
    }

    fn float_expr(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        let a = self.expr(ty, depth, uniform);
        match self.rng.u32(..10) {
            0 => Form::Builtin(self.among([Builtin::Fabs, Builtin::Floor])).of(ty, [a]),
            1 if ty.scalar != Scalar::Half => {
                Form::Builtin(Builtin::Fma).of(ty, [a, self.expr(ty, 0, uniform), self.expr(ty, depth, uniform)])
            }
            // Single-precision division need not be exact.
            2 if ty.scalar == Scalar::Double => {
                a.binary(Div, Form::Builtin(Builtin::Fabs).of(ty, [self.expr(ty, depth, uniform)]).by(Add, 1))
            }
            3 | 4 => a.binary(Mul, self.expr(ty, 0, uniform)).clamp(-9999, 9999),
            _ => a.binary(self.among([Add, Sub]), self.expr(ty, depth, uniform)),
        }
    }

    fn integer_expr(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        use Builtin::*;
        let (a, b) = (self.expr(ty, depth, uniform), self.expr(ty, depth / 2, uniform));
        let (unsigned, width) = (ty.scalar.integer(false), i64::from(ty.scalar.bits()));
        let count = self.rng.i64(0..width);
        match self.rng.u32(..20) {
            0..6 => a.to(unsigned).binary(self.among([Add, Add, Sub, Mul]), b.to(unsigned)).to(ty.scalar),
            6..9 => a.binary(self.among([Operator::And, Or, Xor, Xor]), b),
            9 => a.by(Shr, count),
            10 => a.to(unsigned).by(Shl, count).to(ty.scalar),
            11 if self.rng.bool() => a.binary(Shr, b),
            11 => a.to(unsigned).binary(Shl, b.to(unsigned)).to(ty.scalar),
            12 => a.by(self.among([Div, Rem]), self.among([2, 3, 4, 7, 10, 16, 100])),
            13 if ty.lanes == 1 => {
                let quotient = a.clone().binary(self.among([Div, Rem]), b.clone());
                Form::Choice.of(ty, [b.by(Gt, 0), quotient, a])
            }
            13 => a.binary(self.among([Div, Rem]), b.by(Operator::And, 63).by(Add, 1)),
            14 if depth < 2 => {
                let a = a.to(unsigned);
                a.clone().by(Shl, count).binary(self.among([Or, Xor, Add]), a.by(Shr, width - count)).to(ty.scalar)
            }
            15 if self.rng.bool() => Form::Builtin(AbsDiff).of(ty.integer(false), [a, b]).to(ty.scalar),
            15 => Form::Builtin(Abs).of(ty.integer(false), [a]).to(ty.scalar),
            16 if self.rng.bool() => Form::Builtin(self.among([Clz, Popcount])).of(ty, [a]),
            16 => Form::Builtin(Bitselect).of(ty, [a, b, self.expr(ty, 0, uniform)]),
            _ => Form::Builtin(self.among([Min, Max, Min, Max, Rotate, MulHi, AddSat, SubSat, Hadd, Rhadd]))
                .of(ty, [a, b]),
        }
    }

    pub(super) fn relation(&mut self) -> Operator {
        self.among([Lt, Lt, Le, Gt, Ge, Eq, Ne])
    }

    fn comparison(&mut self, ty: Type, depth: u32, uniform: bool) -> Expr {
        self.expr(ty, depth, uniform).binary(self.relation(), self.expr(ty, depth / 2, uniform))
    }

    /// An `int` that is 0 or 1.
    pub(super) fn condition(&mut self, depth: u32, uniform: bool) -> Expr {
        let (term, depth) = (self.affine(uniform), depth.min(self.size.depth));
        match self.rng.u32(..14) {
            0..3 if depth > 0 => {
                let first = self.condition(depth - 1, uniform);
                first.binary(self.among([AndThen, AndThen, OrElse, And, Or]), self.condition(depth - 1, uniform))
            }
            3 if depth > 0 => Form::Not.of(INT, [self.condition(depth - 1, uniform)]),
            0..6 => {
                let scalar = self.among([Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Long, Scalar::Ulong]);
                term.expr.to(scalar).by(self.relation(), self.rng.i64(term.low..=term.high + 1))
            }
            6 => term.expr.binary(self.relation(), self.affine(uniform).expr),
            7 => term.expr.by(Mul, -1).binary(Add, self.affine(true).expr).by(self.relation(), 0),
            8 => term.expr.by(self.among([Rem, And]), self.rng.i64(1..9)).by(self.among([Eq, Ne]), 0),
            9 => self.expr(UINT, depth, uniform).by(And, 1 << self.rng.u32(..4)).by(Ne, 0),
            _ => {
                let ty = self.ty();
                let truths = self.comparison(ty, depth.min(1), uniform);
                if ty.lanes == 1 {
                    truths
                } else {
                    Form::Builtin(self.among([Builtin::Any, Builtin::All])).of(INT, [truths])
                }
            }
        }
    }
}
