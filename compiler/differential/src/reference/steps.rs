//! A case's statements as one list with jumps, so that a work-item's progress is a number.

use super::Outcome;
use crate::ast::*;
use std::collections::HashMap;

pub enum Step<'c> {
    Do(&'c Stmt),
    /// A condition, and the label to go to if it has this truth.
    JumpIf(&'c Expr, bool, Label),
    JumpIfEqual(&'c Expr, u64, Label),
    Jump(Label),
    /// The end of a function.
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label {
    Function(usize),
    Named(usize),
    Made(usize),
}

#[derive(Default)]
pub struct Steps<'c> {
    pub list: Vec<Step<'c>>,
    pub labels: HashMap<Label, usize>,
    made: usize,
}

/// Where `break` and `continue` lead.
type Exits = [Option<Label>; 2];

impl<'c> Steps<'c> {
    pub fn of(case: &'c Case) -> Outcome<Self> {
        let mut steps = Self::default();
        for (id, function) in case.functions.iter().enumerate() {
            steps.place(Label::Function(id));
            steps.block(&function.body, [None; 2])?;
            steps.list.push(Step::End);
        }
        let is_lost = |step: &Step| matches!(step, Step::Jump(label) if !steps.labels.contains_key(label));
        if steps.list.iter().any(is_lost) { Err("a goto has no label") } else { Ok(steps) }
    }

    fn label(&mut self) -> Label {
        self.made += 1;
        Label::Made(self.made)
    }

    fn place(&mut self, label: Label) {
        self.labels.insert(label, self.list.len());
    }

    fn block(&mut self, body: &'c [Stmt], exits: Exits) -> Outcome<()> {
        body.iter().try_for_each(|stmt| self.stmt(stmt, exits))
    }

    fn stmt(&mut self, stmt: &'c Stmt, exits: Exits) -> Outcome<()> {
        let Stmt { action, exprs, bodies } = stmt;
        let [start, middle, end] = [(); 3].map(|()| self.label());
        self.place(start);
        match action {
            Action::If => {
                self.list.push(Step::JumpIf(&exprs[0], false, middle));
                self.block(&bodies[0], exits)?;
                self.list.push(Step::Jump(end));
                self.place(middle);
                self.block(&bodies[1], exits)?;
            }
            Action::For { .. } => {
                self.list.push(Step::JumpIf(&exprs[0], false, end));
                self.block(&bodies[0], [Some(end), Some(middle)])?;
                self.place(middle);
                self.block(&bodies[1], [None; 2])?;
                self.list.push(Step::Jump(start));
            }
            Action::DoWhile => {
                self.block(&bodies[0], [Some(end), Some(middle)])?;
                self.place(middle);
                self.list.push(Step::JumpIf(&exprs[0], true, start));
            }
            Action::Switch(cases) => {
                let arms: Vec<_> = bodies.iter().map(|_| self.label()).collect();
                self.list.extend(cases.iter().zip(&arms).map(|(&case, &arm)| Step::JumpIfEqual(&exprs[0], case, arm)));
                self.list.push(Step::Jump(arms[cases.len()]));
                for (body, arm) in bodies.iter().zip(arms) {
                    self.place(arm);
                    self.block(body, [Some(end), exits[1]])?;
                }
            }
            Action::Break => self.list.push(Step::Jump(exits[0].ok_or("a break has no loop")?)),
            Action::Continue => self.list.push(Step::Jump(exits[1].ok_or("a continue has no loop")?)),
            &Action::Label(label) => self.place(Label::Named(label)),
            &Action::Goto(label) => self.list.push(Step::Jump(Label::Named(label))),
            _ => self.list.push(Step::Do(stmt)),
        }
        self.place(end);
        Ok(())
    }
}
