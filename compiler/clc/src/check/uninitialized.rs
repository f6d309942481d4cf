//! Warns of a variable that is read where nothing can have set it. Whatever is less plain than that, such as a
//! variable that only some paths set, is left to the run-time checks.

use super::Checker;
use crate::ast::*;
use crate::source::Pos;
use crate::symbol::sym;
use crate::warning::Warning;
use epicl_ir::Linkage;
use rustc_hash::{FxHashMap, FxHashSet};

/// Goes through a body in the order of its source.
struct Walk<'p> {
    program: &'p Program,
    /// The variables that something so far sets, in whole or in part.
    set: FxHashSet<LocalId>,
    /// The reads of the others. A jump back cancels those that it passes, if their variables are set by then.
    reads: Vec<(LocalId, Pos)>,
    /// How many reads came before each label.
    labels: FxHashMap<Label, usize>,
    is_read: FxHashSet<LocalId>,
}

impl Checker<'_> {
    pub(super) fn warn_of_uninitialized_reads(&mut self, body: &Body) {
        let (reads, labels, is_read) = Default::default();
        let mut walk =
            Walk { program: &self.program, set: body.parameters.iter().copied().collect(), reads, labels, is_read };
        walk.statements(&body.statements);
        for (local, pos) in walk.reads {
            let name = self.session.name(self.program.locals[local].name);
            self.session.warn(Warning::Uninitialized, pos, format!("'{name}' is used before it is set"));
        }
    }
}

impl Walk<'_> {
    fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            &Stmt::Expr(id) | &Stmt::Switch { value: id, .. } | &Stmt::Return(Some(id), _) => self.expression(id),
            Stmt::Initialize(local, values) => {
                // First, because `int x = x;` is how programs ask for no warning.
                self.set.insert(*local);
                values.iter().for_each(|&(_, value)| self.expression(value));
            }
            Stmt::If(arms, otherwise) => {
                for (condition, body) in arms {
                    self.expression(*condition);
                    self.statements(body);
                }
                self.statements(otherwise);
            }
            Stmt::Loop(iteration) => {
                let start = self.reads.len();
                iteration.condition.iter().filter(|_| iteration.tests_first).for_each(|&id| self.expression(id));
                self.statements(&iteration.body);
                let last = iteration.condition.filter(|_| !iteration.tests_first);
                iteration.step.iter().chain(&last).for_each(|&id| self.expression(id));
                self.jump_back(start);
            }
            Stmt::Label(label) => drop(self.labels.insert(*label, self.reads.len())),
            Stmt::Goto(label, _) => self.labels.get(label).copied().into_iter().for_each(|start| self.jump_back(start)),
            Stmt::Return(None, _) => {}
        }
    }

    fn jump_back(&mut self, start: usize) {
        let passed = self.reads.split_off(start.min(self.reads.len()));
        self.reads.extend(passed.into_iter().filter(|(local, _)| !self.set.contains(local)));
    }

    fn expression(&mut self, id: ExprId) {
        let program = self.program;
        match program.exprs[id].kind {
            ExprKind::Load(place) | ExprKind::Update { target: place, .. } => self.read(place),
            // Programs pass a variable that is never set for a parameter that their function will not use.
            ExprKind::Call(callee, ref arguments) if program.functions[callee].linkage != Linkage::Builtin => {
                let is_variable = |id: ExprId| matches!(program.exprs[id].kind, ExprKind::Load(place) if matches!(program.exprs[place].kind, ExprKind::Local(_)));
                return arguments.iter().filter(|&&id| !is_variable(id)).for_each(|&id| self.expression(id));
            }
            ExprKind::Statements(ref statements, value) => {
                self.statements(statements);
                value.into_iter().for_each(|value| self.expression(value));
            }
            _ => {}
        }
        program.exprs[id].kind.for_each_operand(|operand| self.expression(operand));
        if let ExprKind::Assign(target, _) = program.exprs[id].kind {
            self.set.extend(program.root(target));
        }
    }

    fn read(&mut self, place: ExprId) {
        let Expr { ty, pos, .. } = self.program.exprs[place];
        let Some(id) = self.program.root(place).filter(|id| !self.set.contains(id)) else { return };
        let local = &self.program.locals[id];
        let is_plain = !local.is_addressed && !ty.is_volatile && !ty.ty.is_aggregate() && local.name != sym::EMPTY;
        if is_plain && self.is_read.insert(id) {
            self.reads.push((id, pos));
        }
    }
}
