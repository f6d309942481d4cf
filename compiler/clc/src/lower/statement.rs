//! Statements to blocks. What follows a jump goes into a block that nothing reaches.

use super::Lowering;
use super::place::Place;
use crate::ast::*;
use crate::types::Type;
use epicl_ir::{Block, Terminator};

impl Lowering<'_, '_> {
    pub(super) fn body(mut self, function: &Function) {
        let Some(body) = &function.body else { return };
        self.receive(body);
        self.statements(&body.statements);
        self.locate(body.end);
        let values = self.zeros(if self.result.is_some() { Type::Void } else { self.returns });
        self.b.terminate(Terminator::Return(values.into_vec()));
    }

    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.b.function.add_block())
    }

    pub(super) fn leave_block(&mut self, terminator: Terminator) {
        self.b.terminate(terminator);
        self.b.block = self.b.function.add_block();
    }

    /// Falls through into `block`.
    fn enter(&mut self, block: Block) {
        self.b.terminate(Terminator::Jump(block.into()));
        self.b.block = block;
    }

    fn statement(&mut self, statement: &Stmt) {
        match *statement {
            _ if self.is_past_limit() => {}
            Stmt::Expr(id) => self.discard(id),
            Stmt::Initialize(local, ref values) => self.initialize(local, values),
            Stmt::If(ref arms, ref otherwise) => self.selection(arms, otherwise),
            Stmt::Loop(ref iteration) => self.iteration(iteration),
            Stmt::Switch { value, ref cases, default } if self.ty(value).is_128_bits() => {
                let value = self.values(value);
                self.switch_128(&value, cases);
                let default = self.label(default);
                self.leave_block(Terminator::Jump(default.into()));
            }
            Stmt::Switch { value, ref cases, default } => {
                let edges =
                    cases.iter().map(|case| case.1).chain([default]).map(|label| self.label(label).into()).collect();
                let (pos, value) = (self.program.exprs[value].pos, self.scalar(value));
                self.locate(pos);
                self.leave_block(Terminator::Switch {
                    value,
                    cases: cases.iter().map(|case| case.0 as u64).collect(),
                    edges,
                });
            }
            Stmt::Label(label) => {
                let block = self.label(label);
                self.enter(block);
            }
            Stmt::Goto(label, pos) => {
                let block = self.label(label);
                self.locate(pos);
                self.leave_block(Terminator::Jump(block.into()));
            }
            Stmt::Return(value, pos) => {
                let values = match (value, &self.result) {
                    (Some(value), &Some(Place::Memory(result))) => {
                        self.evaluate_into(result, value);
                        Vec::new()
                    }
                    _ => value.map_or(Vec::new(), |value| self.values(value).into_vec()),
                };
                self.locate(pos);
                self.leave_block(Terminator::Return(values));
            }
        }
    }

    fn selection(&mut self, arms: &[(ExprId, Vec<Stmt>)], otherwise: &[Stmt]) {
        if arms.is_empty() {
            return self.statements(otherwise);
        }
        let join = self.b.function.add_block();
        for (index, (condition, body)) in arms.iter().enumerate() {
            let yes = self.b.function.add_block();
            let no = if index + 1 == arms.len() && otherwise.is_empty() { join } else { self.b.function.add_block() };
            self.branch(*condition, yes, no);
            self.b.block = yes;
            self.statements(body);
            self.enter(join);
            self.b.block = no;
        }
        if !otherwise.is_empty() {
            self.statements(otherwise);
            self.enter(join);
        }
    }

    fn iteration(&mut self, iteration: &Loop) {
        let (header, next, exit) =
            (self.b.function.add_block(), self.label(iteration.next), self.label(iteration.exit));
        self.b.function.blocks[header].unroll = iteration.unroll;
        self.locate(iteration.pos);
        self.enter(header);
        if let Some(condition) = iteration.condition.filter(|_| iteration.tests_first) {
            let body = self.b.function.add_block();
            self.branch(condition, body, exit);
            self.b.block = body;
        }
        self.statements(&iteration.body);
        self.enter(next);
        iteration.step.into_iter().for_each(|step| self.discard(step));
        match iteration.condition.filter(|_| !iteration.tests_first) {
            Some(condition) => self.branch(condition, header, exit),
            None => self.enter(header),
        }
        self.b.block = exit;
    }
}
