//! Small integers with known bounds, and indices made of them in the ways that kernels do.

use super::Generator;
use super::launches::crosses_sign_bit;
use crate::ast::Operator::*;
use crate::ast::*;

/// A pointer may reach this many elements from where it points, and may be moved by as many.
pub const POINTER_REACH: usize = 2;

/// An `int`.
#[derive(Clone)]
pub struct Bounded {
    pub expr: Expr,
    pub low: i64,
    pub high: i64,
    /// All work-items of a group have the same.
    pub uniform: bool,
}

/// How an array's elements are dealt out to the work-items, so that no two write the same.
#[derive(Clone, Copy)]
pub struct Ownership {
    pub view: usize,
    pub is_local: bool,
    pub items: usize,
    pub each: usize,
    /// A work-item's elements are neighbours.
    pub is_blocked: bool,
    pub order: Order,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Plain,
    Reversed,
    Rotated(i64),
    Flipped(i64),
}

impl Ownership {
    fn owners(self) -> usize {
        if let Order::Flipped(_) = self.order { self.items.next_multiple_of(16) } else { self.items }
    }

    pub fn length(self) -> usize {
        self.owners() * self.each
    }
}

impl Generator {
    pub(super) fn ownership(&mut self, items: usize, is_local: bool) -> Ownership {
        let by = self.rng.i64(1..16);
        let order = self.among([Order::Plain, Order::Plain, Order::Reversed, Order::Rotated(by), Order::Flipped(by)]);
        let (each, is_blocked) = (self.among([1, 1, 2, 3, 4]).min(self.size.most + 1), is_local || self.rng.bool());
        Ownership { view: 0, is_local, items, each, is_blocked, order: if is_local { Order::Plain } else { order } }
    }

    pub(super) fn own_element(&self, ownership: Ownership, which: Expr) -> Expr {
        let (id, owners) = (self.scope.ids[usize::from(ownership.is_local)].clone(), ownership.owners() as i64);
        let owner = match ownership.order {
            Order::Plain => id,
            Order::Reversed => Expr::constant(INT, owners - 1).binary(Sub, id),
            Order::Rotated(by) => id.by(Add, by).by(Rem, owners),
            Order::Flipped(bits) => id.by(Xor, bits),
        };
        let (owner, each) = (owner.to(which.ty.scalar), ownership.each as i64);
        let index = match ownership.is_blocked {
            _ if each == 1 => owner,
            true => owner.by(Mul, each).binary(Add, which),
            false => which.by(Mul, owners).binary(Add, owner),
        };
        Form::View(ownership.view).of(self.case.views[ownership.view].ty, [index])
    }

    pub(super) fn any_own_element(&mut self, ownership: Ownership) -> Expr {
        let (which, scalar) = (self.index(ownership.each, 0, false), self.index_scalar());
        self.own_element(ownership, which.to(scalar))
    }

    pub(super) fn index_scalar(&mut self) -> Scalar {
        self.among([Scalar::Int, Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Uint, Scalar::Ulong, Scalar::Long])
    }

    pub(super) fn linear_id(&self, id: Query, size: Query) -> Expr {
        let query = |query, dimension| Form::Query(query, dimension).of(INT, []);
        let coordinate = |d: usize| match self.case.launch.offset[d] {
            1.. if id == Query::GlobalId && d == 0 && crosses_sign_bit(&self.case.launch) => {
                let unsigned = |asked| query(asked, d).to(Scalar::Uint);
                unsigned(id).binary(Sub, unsigned(Query::GlobalOffset)).to(Scalar::Int)
            }
            1.. if id == Query::GlobalId => query(id, d).binary(Sub, query(Query::GlobalOffset, d)),
            _ => query(id, d),
        };
        let last = self.case.launch.global.len() - 1;
        (0..last).rev().fold(coordinate(last), |outer, d| outer.binary(Mul, query(size, d)).binary(Add, coordinate(d)))
    }

    /// How many work-items this group has.
    pub(super) fn group_size(&self) -> Expr {
        let size = |dimension| Form::Query(Query::LocalSize, dimension).of(INT, []);
        (1..self.case.launch.global.len()).fold(size(0), |product, dimension| product.binary(Mul, size(dimension)))
    }

    pub(super) fn begin_scope(&mut self, ids: [usize; 2], may_query: bool) {
        self.scope.ids = ids.map(|view| self.whole(view)).into();
        let mut terms = self.arguments.clone();
        let mut add = |expr: Expr, low: usize, high: usize, uniform| {
            terms.push(Bounded { expr, low: low as i64, high: high as i64, uniform });
        };
        (0..3).for_each(|_| add(self.scope.ids[0].clone(), 0, self.items - 1, false));
        let Launch { global, offset, local } = &self.case.launch;
        let least = |size: usize| if self.other_launches == 0 { size } else { 1 };
        for d in (0..global.len()).filter(|_| may_query) {
            let query = |query| Form::Query(query, d).of(INT, []);
            if d == 0 && crosses_sign_bit(&self.case.launch) {
                let top_bits = query(Query::GlobalId).to(Scalar::Long).by(Shr, 30).to(Scalar::Int);
                add(top_bits.by(Add, 2), 0, 3, false);
                add(query(Query::GlobalId).by(Lt, 0), 0, 1, false);
            } else {
                add(query(Query::GlobalId), offset[d], offset[d] + global[d] - 1, false);
            }
            add(query(Query::GlobalSize), least(global[d]), global[d], true);
            if let Some(&local) = local.get(d).filter(|_| self.sees_groups) {
                let groups = global[d].div_ceil(least(local));
                add(self.scope.ids[1].clone(), 0, self.group_items - 1, false);
                add(query(Query::LocalId), 0, local - 1, false);
                add(query(Query::GroupId), 0, groups - 1, true);
                match self.rng.bool() {
                    true => add(query(Query::LocalSize), 1, local, true),
                    false => add(query(Query::NumGroups), least(groups), groups, true),
                }
            }
        }
        self.scope.terms = terms;
    }

    fn term(&mut self, uniform: bool) -> Bounded {
        let terms = if self.scope.loops.is_empty() || !self.one_in(3) { &self.scope.terms } else { &self.scope.loops };
        let fitting: Vec<_> = terms.iter().filter(|term| term.uniform || !uniform).collect();
        self.rng.choice(fitting).unwrap_or(&self.arguments[0]).clone()
    }

    pub(super) fn affine(&mut self, uniform: bool) -> Bounded {
        let mut sum = self.term(uniform);
        if sum.uniform && !uniform {
            sum = self.term(uniform);
        }
        for _ in 0..self.among([0, 0, 1, 1, 2, 3]) {
            let (small, other) = (self.rng.i64(-3..9), self.term(uniform));
            let constant =
                |number| Bounded { expr: Expr::constant(INT, number), low: number, high: number, uniform: true };
            let (operator, other) = match self.rng.u32(..10) {
                0..3 => (Add, constant(small)),
                3..5 => (Mul, constant(self.among([2, 2, 3, 4, -1]))),
                5..7 => (Add, other),
                7 => (Sub, other),
                8 if sum.high.max(-sum.low) < 1000 => (Mul, other),
                _ if sum.low >= 0 => (self.among([Div, Shr]), constant(self.among([1, 2, 3, 4]))),
                _ => continue,
            };
            let apply = |a: i64, b: i64| match operator {
                Add => a + b,
                Sub => a - b,
                Mul => a * b,
                Div => a / b,
                _ => a >> b,
            };
            let corners = [sum.low, sum.high].map(|a| [other.low, other.high].map(|b| apply(a, b)));
            let (low, high) =
                corners.as_flattened().iter().fold((i64::MAX, i64::MIN), |(l, h), &n| (l.min(n), h.max(n)));
            sum = Bounded {
                expr: sum.expr.binary(operator, other.expr),
                low,
                high,
                uniform: sum.uniform && other.uniform,
            };
        }
        sum
    }

    /// An integer from 0 up to but without `count`.
    pub(super) fn index(&mut self, count: usize, depth: u32, uniform: bool) -> Expr {
        let (count, Bounded { expr, low, high, .. }) = (count as i64, self.affine(uniform));
        let mask = (1 << count.ilog2()) - 1;
        match self.rng.u32(..12) {
            _ if count == 1 => Expr::constant(INT, 0),
            0..7 if low >= 0 && high < count => {
                let scalar = self.index_scalar();
                if self.rng.bool() { expr } else { retyped(expr, scalar) }
            }
            0..4 if count <= 16 => Expr::constant(INT, self.rng.i64(0..count)),
            0..6 => expr.clamp(0, count - 1),
            6 => Form::Builtin(Builtin::Min).of(UINT, [expr.to(Scalar::Uint), Expr::constant(UINT, count - 1)]),
            7 => expr.by(Xor, self.rng.i64(0..18)).by(And, mask),
            // These wrap in the middle of a vector.
            8 if count >= 256 => expr.by(Add, self.rng.i64(200..256)).to(Scalar::Uchar),
            8 => expr.to(Scalar::Uint).by(Add, self.rng.i64(-20..0)).by(Rem, count),
            9 if depth > 0 => self.expr(UINT, depth - 1, uniform).by(Rem, count),
            _ => expr.by(And, mask),
        }
    }
}

/// The same sum of products, computed in another type, in which it may wrap on the way.
pub fn retyped(expr: Expr, scalar: Scalar) -> Expr {
    match expr.form {
        Form::Binary(Add | Sub | Mul) => {
            let args: Vec<_> = expr.args.into_iter().map(|arg| retyped(arg, scalar)).collect();
            expr.form.of(scalar.times(1), args)
        }
        Form::Query(..) => expr.form.of(scalar.times(1), []),
        _ => expr.to(scalar),
    }
}
