//! Statements in which work-items talk: across barriers, under a lock, or through collective functions.

use super::Generator;
use super::indices::Ownership;
use super::statements::{Context, combined};
use crate::ast::Operator::*;
use crate::ast::*;

/// Views of single words in global memory.
#[derive(Clone, Copy)]
pub struct Lock {
    pub flag: usize,
    pub next_ticket: usize,
    pub sum: usize,
}

impl Generator {
    /// Each work-item draws a ticket under the lock. The sum of their squares shows whether all differ.
    pub(super) fn ticket(&mut self, lock: Lock, may_wait: bool) -> Vec<Stmt> {
        let (ticket, means) = (self.variable(UINT), self.among([Means::Lock, Means::LockInCalls]));
        let ticket = self.whole(ticket);
        let mut body =
            vec![Action::Ticket(means).of([ticket.clone(), self.whole(lock.next_ticket), self.whole(lock.flag)])];
        body.extend(may_wait.then(|| Action::Barrier.of([])));
        body.push(
            Action::Atomic(Atomic::Add, Means::Builtin).of([self.whole(lock.sum), ticket.clone().binary(Mul, ticket)]),
        );
        body
    }

    pub(super) fn collective(&mut self) -> Vec<Stmt> {
        use Collective::*;
        let op = self.among([Atomic::Add, Atomic::Add, Atomic::Min, Atomic::Max]);
        let combining = self.among([Reduce(op), ScanInclusive(op), ScanExclusive(op)]);
        let sub_group_size = self.case.sub_group_size;
        let (among, collective, takes_part) = match sub_group_size {
            None => (Among::WorkGroup, combining, Expr::constant(INT, 1)),
            Some(_) if self.one_in(3) => (Among::SubGroupNonUniform, self.among([combining, Ballot]), self.test(false)),
            Some(size) => {
                let every_other = self.scope.ids[1].clone().by(Div, size as i64).by(And, 1);
                let takes_part = if self.one_in(3) { every_other } else { Expr::constant(INT, 1) };
                (Among::SubGroup, self.among([combining, combining, Shuffle, Ballot]), takes_part)
            }
        };
        let ty = self.among([UINT, UINT, Scalar::Ulong.times(1)]);
        let (result, is_broadcast) = (self.variable(ty), self.one_in(3));
        let (value, member) = (self.expr(ty, 1, false), self.index(32, 0, is_broadcast).to(Scalar::Uint));
        let call = Action::Collective(among, collective).of([self.whole(result), value, member, takes_part]);
        vec![call, self.note(self.whole(result))]
    }

    /// Adds a value to a variable that ends up in the results.
    pub(super) fn note(&mut self, value: Expr) -> Stmt {
        let variable = self.whole(self.scope.private[0]);
        let sum = combined(variable.clone(), self.adapt(value, variable.ty));
        variable.assign(sum)
    }

    /// Reads what a neighbour in the group wrote to global memory, without asking anything about the group.
    fn global_exchange(&mut self, mailboxes: usize, width: usize) -> Vec<Stmt> {
        let (id, width) = (self.scope.ids[0].clone(), self.whole(width));
        let mailbox = |index: Expr| Form::View(mailboxes).of(UINT, [index]);
        let place = id.clone().binary(Rem, width.clone());
        let other_place = match self.rng.bool() {
            true => width.by(Sub, 1).binary(Sub, place.clone()),
            false => place.clone().by(Add, self.rng.i64(1..20)).binary(Rem, width),
        };
        let write = mailbox(id.clone()).assign(combined(self.expr(UINT, 1, false), id.clone().to(Scalar::Uint)));
        let read = self.note(mailbox(id.binary(Sub, place).binary(Add, other_place)));
        vec![Action::Barrier.of([]), write, Action::Barrier.of([]), read]
    }

    /// Writes to a local array between two barriers.
    pub(super) fn exchange(&mut self, context: &Context) -> Vec<Stmt> {
        if let Some((mailboxes, width)) = self.mailboxes
            && (self.locals.is_empty() || self.one_in(4))
        {
            return self.global_exchange(mailboxes, width);
        }
        let index = self.rng.usize(..self.locals.len());
        let barrier = || Action::Barrier.of([]);
        let local = self.locals[index];
        let ty = self.case.views[local.view].ty;
        if self.one_in(4) {
            return [vec![barrier()], self.reduction(local)].concat();
        }
        let (carried, value) = (self.variable(ty), self.expr(ty, self.size.depth - 1, false));
        let mut body = vec![self.whole(carried).assign(value), barrier()];
        self.locals.remove(index);
        let write = self.any_own_element(local).assign(self.whole(carried));
        body.push(if self.one_in(3) { Action::If.with([self.test(false)], [vec![write], Vec::new()]) } else { write });
        body.extend(self.one_in(3).then(|| self.assignment(context)));
        self.locals.insert(index, local);
        let read = self.local_element(local, 0, false);
        body.extend([barrier(), self.note(read)]);
        body
    }

    /// A barrier that a variable's old and new value both cross.
    pub(super) fn overlap(&mut self) -> Vec<Stmt> {
        let uniform = self.rng.choice(&self.scope.uniform).copied();
        let variable = self.whole(uniform.unwrap_or(self.scope.private[0]));
        let (old, step) = (self.variable(variable.ty), self.expr(variable.ty, 0, uniform.is_some()));
        let (old, output) = (self.whole(old), self.any_own_element(self.outputs[0]));
        let sum = combined(output.clone(), self.adapt(old.clone(), output.ty));
        let update = variable.clone().assign(combined(variable.clone(), step));
        vec![old.assign(variable), update, Action::Barrier.of([]), output.assign(sum)]
    }

    fn reduction(&mut self, local: Ownership) -> Vec<Stmt> {
        let (step, id) = (self.variable(INT), self.scope.ids[1].clone());
        let (step, ty) = (self.whole(step), self.case.views[local.view].ty);
        let element = |index: Expr| Form::View(local.view).of(ty, [index]);
        let sum =
            element(id.clone()).assign(combined(element(id.clone()), element(id.clone().binary(Add, step.clone()))));
        let body =
            vec![Action::If.with([id.binary(Lt, step.clone())], [vec![sum], Vec::new()]), Action::Barrier.of([])];
        let halve = vec![step.clone().assign(step.clone().by(Shr, 1))];
        let repeated = Action::For { pragma: None }.with([step.clone().by(Gt, 0)], [body, halve]);
        vec![step.assign(self.group_size().by(Div, 2)), repeated]
    }

    fn local_counters(&self) -> Vec<Expr> {
        let views = self.counters.iter().map(|&(view, _)| (view, &self.case.views[view]));
        let local = views.filter(|(_, data)| self.case.objects[data.object].home == Home::LocalVariable);
        let elements = local.flat_map(|(view, data)| (0..data.count as i64).map(move |index| (view, index)));
        elements.map(|(view, index)| Form::View(view).of(UINT, [Expr::constant(INT, index)])).collect()
    }

    pub(super) fn fill_local_memory(&mut self, locals: Vec<Ownership>) -> Vec<Stmt> {
        let mut body = Vec::new();
        for &local in &locals {
            for which in 0..local.each as i64 {
                let element = self.own_element(local, Expr::constant(INT, which));
                let value = self.expr(element.ty, 0, false);
                body.push(element.assign(value));
            }
        }
        self.locals = locals;
        let resets: Vec<_> =
            self.local_counters().into_iter().map(|c| c.assign(Expr::constant(UINT, 0x5a5a))).collect();
        if !resets.is_empty() {
            body.push(Action::If.with([self.scope.ids[1].clone().by(Eq, 0)], [resets, Vec::new()]));
        }
        if self.has_barriers {
            body.push(Action::Barrier.of([]));
        }
        body
    }

    /// Copies the local counters to variables, once all work-items are done with them.
    pub(super) fn read_local_counters(&mut self) -> Vec<Stmt> {
        let counters = self.local_counters();
        self.counters.retain(|&(view, _)| counters.iter().all(|counter| counter.form != Form::View(view)));
        let Some(sum) = counters.into_iter().reduce(combined) else { return Vec::new() };
        let variable = self.variable(UINT);
        self.scope.private.push(variable);
        vec![Action::Barrier.of([]), self.whole(variable).assign(sum)]
    }
}
