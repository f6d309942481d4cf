//! Private arrays on either side of the places where the compiler cuts a kernel: barriers, and the uniform branches,
//! joins and loops around them.

use super::Generator;
use super::statements::{Context, combined};
use crate::ast::Operator::*;
use crate::ast::*;

impl Generator {
    /// A construct with a barrier, and an array that lives only in a part of it. An array that the results need at the
    /// kernel's end would cross the barrier too, and so hide what happens at the other cuts.
    pub(super) fn straddle(&mut self, context: &Context) -> Vec<Stmt> {
        let (array, inner) = (self.unset_array(), context.inner(true, &[]));
        let mut waits = if self.rng.bool() { self.exchange(&inner) } else { vec![Action::Barrier.of([])] };
        if self.one_in(4) {
            waits.extend(self.nested_statement(&inner));
        }
        let (before, with_barrier, without, after) = match self.rng.u32(..4) {
            // Into the branch.
            0 | 1 => {
                let first_read = if self.rng.bool() { self.read(array) } else { Vec::new() };
                (self.fill(array), [first_read, waits].concat(), self.read(array), Vec::new())
            }
            // Through the join.
            2 => (Vec::new(), [waits, self.fill(array)].concat(), self.fill(array), self.read(array)),
            // Across everything, and changed on the way.
            _ => (self.fill(array), [self.change(array), waits].concat(), self.change(array), self.read(array)),
        };
        [before, self.either(with_barrier, without), after].concat()
    }

    /// A uniform construct that runs one of the two, or in a loop each in turn.
    fn either(&mut self, first: Vec<Stmt>, second: Vec<Stmt>) -> Vec<Stmt> {
        let test = self.test(true);
        match self.rng.u32(..6) {
            0 => vec![Action::Switch(vec![0]).with([test], [[first, vec![Action::Break.of([])]].concat(), second])],
            1 => {
                self.labels += 1;
                let leave = [second, vec![Action::Goto(self.labels).of([])]].concat();
                [vec![Action::If.with([test], [leave, Vec::new()])], first, vec![Action::Label(self.labels).of([])]]
                    .concat()
            }
            2 => {
                let turns = self.arguments[1].expr.clone().by(Rem, 3).by(Add, 1);
                self.repeat(turns, |_, turn| Action::If.with([turn.by(And, 1).binary(Eq, test)], [first, second]))
            }
            _ => vec![Action::If.with([test], [first, second])],
        }
    }

    fn repeat(&mut self, turns: Expr, body: impl FnOnce(&mut Self, Expr) -> Stmt) -> Vec<Stmt> {
        let counter = self.variable(INT);
        let counter = self.whole(counter);
        let bodies = [vec![body(self, counter.clone())], vec![counter.clone().assign(counter.clone().by(Add, 1))]];
        let start = counter.clone().assign(Expr::constant(INT, 0));
        vec![start, Action::For { pragma: None }.with([counter.binary(Lt, turns)], bodies)]
    }

    fn fill(&mut self, array: usize) -> Vec<Stmt> {
        let View { ty, count, .. } = self.case.views[array];
        self.repeat(Expr::constant(INT, count as i64), |this, index| {
            let own = this.scope.ids[0].clone().by(Mul, this.rng.i64(1..9));
            let value = combined(own, index.clone());
            Form::View(array).of(ty, [index]).assign(this.adapt(value, ty))
        })
    }

    /// By an index that the compiler cannot know, which keeps the array in memory.
    fn some_element(&mut self, array: usize) -> Expr {
        let (View { ty, count, .. }, term) = (self.case.views[array].clone(), self.rng.usize(..3));
        let base = self.arguments.get(term).map_or(&self.scope.ids[0], |argument| &argument.expr).clone();
        Form::View(array).of(ty, [base.by(Add, self.rng.i64(0..4)).by(Rem, count as i64)])
    }

    fn read(&mut self, array: usize) -> Vec<Stmt> {
        let element = self.some_element(array);
        vec![self.note(element)]
    }

    fn change(&mut self, array: usize) -> Vec<Stmt> {
        let element = self.some_element(array);
        let value = combined(element.clone(), self.expr(element.ty, 0, false));
        vec![element.assign(value)]
    }
}
