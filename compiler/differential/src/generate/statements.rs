//! Statements.

use super::Generator;
use super::indices::{Bounded, Ownership, POINTER_REACH};
use super::style::{ANY_KIND, Kind};
use crate::ast::Operator::*;

use crate::ast::*;
use std::collections::BTreeSet;

const MAX_NESTING: u32 = 4;

/// Where a statement stands.
#[derive(Clone)]
pub struct Context {
    /// All work-items of the group get here together, or none.
    pub together: bool,
    nesting: u32,
    result: Option<Type>,
    /// Each with whether the work-items must take it together.
    jumps: Vec<(Action, bool)>,
}

impl Context {
    pub fn function(result: Option<Type>, together: bool) -> Self {
        Self { together, nesting: 0, result, jumps: vec![(Action::Return, together)] }
    }

    pub fn inner(&self, together: bool, jumps: &[Action]) -> Self {
        let kept = self.jumps.iter().filter(|(jump, _)| !jumps.contains(jump)).cloned();
        let jumps = kept.chain(jumps.iter().map(|jump| (jump.clone(), together))).collect();
        Self { together, nesting: self.nesting + 1, result: self.result, jumps }
    }
}

impl Generator {
    /// As many as are left.
    pub(super) fn statements(&mut self, context: &Context) -> Vec<Stmt> {
        let mut body = Vec::new();
        while self.statements_left > 0 {
            let kinds = if body.is_empty() || self.rng.bool() { self.theme.favourites() } else { ANY_KIND };
            body.extend(self.statement(context, kinds));
        }
        body
    }

    fn block(&mut self, context: &Context) -> Vec<Stmt> {
        (0..self.few()).flat_map(|_| self.nested_statement(context)).collect()
    }

    pub(super) fn nested_statement(&mut self, context: &Context) -> Vec<Stmt> {
        let kinds = if self.one_in(3) { ANY_KIND } else { self.theme.nested_favourites() };
        self.statement(context, kinds)
    }

    fn statement(&mut self, context: &Context, kinds: &[(usize, Kind)]) -> Vec<Stmt> {
        let nests = context.nesting < MAX_NESTING && self.statements_left > 0;
        self.statements_left = self.statements_left.saturating_sub(1);
        let synchronises = context.together && self.has_barriers;
        // A uniform construct may also stand where the work-items have parted.
        let uniform = if synchronises { !self.one_in(3) } else { self.one_in(4) };
        let together = context.together && uniform;
        match self.weighted(kinds) {
            Kind::If if nests => {
                let (test, inner) = (self.test(uniform), context.inner(together, &[]));
                let bodies = [self.block(&inner), if self.rng.bool() { self.block(&inner) } else { Vec::new() }];
                vec![Action::If.with([test], bodies)]
            }
            Kind::Loop if nests => self.counted_loop(context, uniform),
            Kind::Switch if nests => vec![self.switch(context, uniform)],
            Kind::Gotos if nests && self.has_gotos => self.gotos(context, uniform),
            Kind::Jump => self.jump(context),
            Kind::Exchange if synchronises => self.exchange(context),
            Kind::Barrier if synchronises => self.overlap(),
            Kind::Straddle if synchronises && nests => self.straddle(context),
            Kind::Collective if context.together && self.sees_groups && self.case.is_version_3 => self.collective(),
            Kind::Ticket if let Some(lock) = self.lock => self.ticket(lock, synchronises),
            Kind::Call => vec![self.call(context).unwrap_or_else(|| self.assignment(context))],
            Kind::Memory => vec![self.memory_statement().unwrap_or_else(|| self.assignment(context))],
            _ => vec![self.assignment(context)],
        }
    }

    /// A uniform one may look as if it varied.
    pub(super) fn test(&mut self, uniform: bool) -> Expr {
        let test = self.condition(2, uniform);
        let is_item = self.scope.ids[0].clone().binary(Lt, self.arguments[0].expr.clone().by(Add, self.items as i64));
        if uniform && self.one_in(5) { is_item.binary(And, test) } else { test }
    }

    pub(super) fn assignment(&mut self, context: &Context) -> Stmt {
        let (mut target, uniform) = match self.rng.u32(..10) {
            0..3 if let Some(&output) = self.rng.choice(&self.outputs) => (self.any_own_element(output), false),
            3 if context.together
                && let Some(&view) = self.rng.choice(&self.scope.uniform) =>
            {
                (self.whole(view), true)
            }
            4 if let Some(&pointer) = self.rng.choice(&self.scope.pointers) => (self.pointee(pointer), false),
            _ => {
                let view = self.scope.private[self.rng.usize(..self.scope.private.len())];
                (self.element(view, 1, false), false)
            }
        };
        let is_call = matches!(target.form, Form::View(view) if self.case.views[view].store_text.is_some());
        if target.ty.lanes > 1 && !is_call && self.one_in(4) {
            target = Form::Swizzle(vec![self.rng.usize(..target.ty.lanes)]).of(target.ty.scalar.times(1), [target]);
        }
        let depth = self.among([0, 1, 2, 2, 3]);
        let value = self.expr(target.ty, depth, uniform);
        let value = if self.one_in(3) { value } else { combined(target.clone(), value) };
        target.assign(value)
    }

    fn memory_statement(&mut self) -> Option<Stmt> {
        if let Some(&(view, op)) = self.rng.choice(&self.counters)
            && !self.one_in(3)
        {
            let uniform = self.one_in(3);
            let mut exprs = vec![self.element(view, 1, uniform), self.expr(UINT, 1, false)];
            exprs.extend(self.lock.map(|lock| self.whole(lock.flag)));
            let means = match self.lock {
                Some(_) => self.among([Means::Lock, Means::LockInCalls]),
                None => self.among([Means::Builtin, Means::Builtin, Means::CompareExchange]),
            };
            return Some(Action::Atomic(op, means).of(exprs));
        }
        if let Some(&to) = self.rng.choice(&self.scope.records) {
            let from = *self.rng.choice(if self.scope.records[0] == to {
                &self.record_inputs
            } else {
                &self.scope.records
            })?;
            let exprs = [self.element(to, 0, false), self.element(from, 0, false)];
            return Some(Action::Copy(self.case.views[to].stride).of(exprs));
        }
        let is_word = |output: &&Ownership| {
            let view = &self.case.views[output.view];
            view.ty == UINT && view.stride == 4 && view.store_text.is_none()
        };
        let word = self.outputs.iter().find(is_word).copied();
        let Some(&pointer) = self.rng.choice(&self.scope.pointers) else {
            let exprs = [self.whole(self.scope.private[0]), self.any_own_element(word?), self.expr(UINT, 1, false)];
            return (exprs[0].ty == UINT).then(|| Action::Fetch(self.among([Atomic::Add, Atomic::Max])).of(exprs));
        };
        let place = match word.filter(|word| word.is_blocked && word.each >= POINTER_REACH) {
            Some(word) if self.case.pointers[pointer].space.is_empty() => {
                self.own_element(word, Expr::constant(INT, 0))
            }
            _ if self.one_in(8) => return Some(Action::Advance(pointer).of([self.index(2, 0, false)])),
            _ => self.target(),
        };
        Some(Action::Point(pointer).of([place]))
    }

    fn target(&mut self) -> Expr {
        let view = self.scope.targets[0];
        Form::View(view).of(UINT, [self.index(self.case.views[view].count - POINTER_REACH, 0, false)])
    }

    fn call(&mut self, context: &Context) -> Option<Stmt> {
        let callee =
            self.rng.choice(0..self.is_collective.len()).filter(|&f| context.together || !self.is_collective[f])?;
        let Function { params, result, .. } = self.case.functions[callee].clone();
        let result = self.variable(result?);
        let mut exprs = vec![self.whole(result), self.target()];
        exprs.extend(self.scope.ids.clone());
        exprs.extend(params[2..].iter().map(|&param| self.expr(self.case.views[param].ty, 1, false)));
        self.scope.private.push(result);
        Some(Action::Call(callee).of(exprs))
    }

    fn jump(&mut self, context: &Context) -> Vec<Stmt> {
        let allowed: Vec<_> = context.jumps.iter().filter(|(_, together)| context.together || !together).collect();
        let later = self.rng.usize(..=allowed.len()).max(self.rng.usize(..=allowed.len()));
        let Some((jump, together)) = allowed.get(later.saturating_sub(1)) else {
            return vec![self.assignment(context)];
        };
        let uniform = *together || self.one_in(4);
        let test = self.test(uniform);
        let mut body = Vec::from_iter(self.one_in(3).then(|| self.assignment(&context.inner(*together, &[]))));
        let result = context.result.filter(|_| *jump == Action::Return).map(|ty| self.expr(ty, 1, false));
        body.push(jump.clone().of(Vec::from_iter(result)));
        // What follows shows who took the jump.
        vec![Action::If.with([test], [body, Vec::new()]), self.assignment(context)]
    }

    /// Gives the statement that starts a new counter, and makes it a term for the rest of the caller's construct.
    fn counter_term(&mut self, start: Expr, high: i64, uniform: bool) -> (Expr, Stmt) {
        let counter = self.variable(start.ty);
        let counter = self.whole(counter);
        self.scope.loops.push(Bounded { expr: counter.clone().to(Scalar::Int), low: 0, high, uniform });
        (counter.clone(), counter.assign(start))
    }

    fn counted_loop(&mut self, context: &Context, uniform: bool) -> Vec<Stmt> {
        let (most, ty) =
            (self.among([2, 3, 4, 4, 5, 8, 20]), self.among([INT, INT, INT, UINT, Scalar::Ulong.times(1)]));
        let bound = |this: &mut Self, most: i64| this.index(most as usize + 1, 1, uniform).to(ty.scalar);
        let start = if self.one_in(4) { bound(self, 2) } else { Expr::constant(ty, 0) };
        // A loop of a constant length is unrolled, which multiplies its code.
        let is_constant = most <= 2 * self.size.most.pow(2) as i64 && self.rng.bool();
        let end = if is_constant { Expr::constant(ty, most) } else { bound(self, most) };
        let (counter, first) = self.counter_term(start, most.max(3) - 1, uniform);
        if let Form::View(view) = counter.form {
            self.scope.counters.push(view);
        }
        let step = counter.clone().assign(counter.clone().by(Add, self.among([1, 1, 1, 2, 3])));
        let mut test = counter.binary(Lt, end);
        if self.one_in(6) {
            test = test.binary(AndThen, self.condition(1, uniform));
        }
        let inner = context.inner(context.together && uniform, &[Action::Continue, Action::Break]);
        let repeated = if self.one_in(5) {
            self.scope.loops.last_mut().into_iter().for_each(|term| term.high += 3);
            Action::DoWhile.with([test], [[vec![step], self.block(&inner)].concat()])
        } else {
            let pragma = self.weighted(&[(8, None), (1, Some(0)), (1, Some(1)), (1, Some(2 * self.size.most as u32))]);
            Action::For { pragma }.with([test], [self.block(&inner), vec![step]])
        };
        // After a loop that work-items may leave at different times, its counter is a value like any other.
        if let Some(Bounded { expr, high, .. }) = self.scope.loops.pop().filter(|_| self.rng.u32(..3) == 0) {
            self.scope.terms.push(Bounded { expr, low: 0, high: high + 3, uniform: false });
        }
        vec![first, repeated]
    }

    fn switch(&mut self, context: &Context, uniform: bool) -> Stmt {
        let cases: Vec<u64> = (0..6).filter(|_| self.rng.usize(..6) <= self.size.most).collect();
        let (value, inner) = (self.index(7, 1, uniform), context.inner(context.together && uniform, &[Action::Break]));
        let arm = |_| {
            [self.nested_statement(&inner), Vec::from_iter((!self.one_in(4)).then(|| Action::Break.of([])))].concat()
        };
        let bodies: Vec<_> = (0..=cases.len()).map(arm).collect();
        Action::Switch(cases).with([value], bodies)
    }

    fn gotos(&mut self, context: &Context, uniform: bool) -> Vec<Stmt> {
        self.labels += 2;
        let (top, middle, together) = (self.labels - 1, self.labels, context.together && uniform);
        if self.rng.bool() {
            let body = self.block(&context.inner(together, &[Action::Goto(top)]));
            return [body, vec![Action::Label(top).of([])]].concat();
        }
        // A cycle with two entries.
        let goto_if = |test, label| Action::If.with([test], [vec![Action::Goto(label).of([])], Vec::new()]);
        let inner = context.inner(together, &[]);
        let (entry, most) = (self.test(uniform), self.index(4, 0, uniform).to(Scalar::Int));
        let (counter, first) = self.counter_term(Expr::constant(INT, 0), 3, uniform);
        let mut body = vec![first, goto_if(entry, middle), Action::Label(top).of([])];
        body.extend(self.block(&inner));
        body.push(Action::Label(middle).of([]));
        body.extend(self.block(&inner));
        body.extend([counter.clone().assign(counter.clone().by(Add, 1)), goto_if(counter.binary(Le, most), top)]);
        self.scope.loops.pop();
        body
    }

    /// Stores a hash of the variables that `body` may have written, and of some local memory.
    pub(super) fn publish(&mut self, hashes: usize, body: &[Stmt]) -> Vec<Stmt> {
        let mut written = BTreeSet::new();
        add_places(body, &mut written);
        let mut views = [self.scope.private.clone(), self.scope.uniform.clone(), self.scope.counters.clone()].concat();
        let object = |view: &usize| self.case.views[*view].object;
        views.retain(|view| written.iter().any(|place| object(place) == object(view)));
        views.extend(written.get(&self.scope.targets[0]).filter(|target| !views.contains(target)));
        let mut values: Vec<_> = views.into_iter().map(|view| self.element(view, 0, false)).collect();
        values.extend(self.locals.clone().into_iter().map(|local| self.local_element(local, 0, false)));
        let hash = self.variable(UINT);
        let (hash, mut body) = (self.whole(hash), Vec::new());
        for mut value in values {
            value = Form::Reinterpret.of(value.ty.integer(false), [value]);
            if value.ty.scalar.bytes() == 8 {
                value = value.clone().binary(Xor, value.by(Shr, 32));
            }
            for _ in 0..value.ty.lanes.min(2) {
                body.push(
                    hash.clone()
                        .assign(hash.clone().by(Mul, 3).binary(Add, self.lane_of(value.clone()).to(Scalar::Uint))),
                );
            }
        }
        body.push(Form::View(hashes).of(UINT, [self.scope.ids[0].clone()]).assign(hash));
        body
    }
}

/// Adds the views that are written or pointed at.
fn add_places(body: &[Stmt], views: &mut BTreeSet<usize>) {
    for stmt in body {
        for place in &stmt.exprs[..stmt.places()] {
            let whole = if let Form::Swizzle(_) = place.form { &place.args[0] } else { place };
            if let Form::View(view) = whole.form {
                views.insert(view);
            }
        }
        stmt.bodies.iter().for_each(|inner| add_places(inner, views));
    }
}

/// A value that depends on both, and cannot overflow.
pub fn combined(a: Expr, b: Expr) -> Expr {
    let (scalar, unsigned) = (a.ty.scalar, a.ty.scalar.integer(false));
    if scalar.is_float() { a.binary(Add, b) } else { a.to(unsigned).binary(Add, b.to(unsigned)).to(scalar) }
}
