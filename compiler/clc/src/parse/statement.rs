//! Statements. Blocks leave no trace in the tree, and `break` and `continue` become jumps to labels.

use super::Parser;
use crate::ast::{ExprId, Label, Loop, Stmt};
use crate::check::Attributes;
use crate::lexer::{Kind, Token};
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::sym;
use crate::types::Scalar;
use rustc_hash::FxHashSet;

/// Where the statements that jump would go from here.
#[derive(Default)]
pub struct Jumps {
    exit: Option<Label>,
    next: Option<Label>,
    switch: Option<Switch>,
    /// The open statement expressions, by their first tokens. Nothing may jump into one.
    pub expressions: Vec<usize>,
    /// The `goto`s and the named labels of this function, with the statement expressions that they are in.
    gotos: Vec<(Label, Vec<usize>, Pos)>,
    enclosed_labels: rustc_hash::FxHashMap<Label, usize>,
    /// How many labels have been read that a jump from outside their statement may reach.
    entries: usize,
}

struct Switch {
    ty: Scalar,
    cases: Vec<(u128, Label)>,
    seen: FxHashSet<u128>,
    default: Option<Label>,
    expressions: usize,
}

/// The most cases that one `case low ... high` stands for.
const CASE_RANGE: i128 = 256;

impl Parser<'_> {
    /// `{ ... }` in the current scope. Gives the place of the closing brace.
    pub(super) fn block(&mut self, statements: &mut Vec<Stmt>) -> Result<Pos> {
        self.expect(sym::LBRACE)?;
        let contract = self.check.contract;
        while !self.at(sym::RBRACE) && self.peek().kind != Kind::End {
            let start = self.input.at;
            if self.statement(statements, true).is_err() {
                self.recover(start);
            }
            if self.check.session.stopped {
                return Err(Failed);
            }
        }
        self.obey_pragmas();
        self.check.contract = contract;
        if self.check.state().depth == self.check.names.depth() {
            self.check_gotos();
        }
        self.expect(sym::RBRACE)
    }

    fn check_gotos(&mut self) {
        let labels = std::mem::take(&mut self.jumps.enclosed_labels);
        for (label, open, pos) in std::mem::take(&mut self.jumps.gotos) {
            if labels.get(&label).is_some_and(|expression| !open.contains(expression)) {
                self.check.error(pos, "cannot jump into a statement expression");
            }
        }
    }

    fn substatement(&mut self) -> Result<Vec<Stmt>> {
        let mut statements = Vec::new();
        self.statement(&mut statements, false).map(|()| statements)
    }

    fn statement(&mut self, statements: &mut Vec<Stmt>, may_declare: bool) -> Result<()> {
        if self.labels(statements)? && self.at(sym::RBRACE) {
            return Ok(());
        }
        let mut unroll = self.obey_pragmas();
        if self.at_attribute() {
            let (start, mut attributes) = (self.input.at, Attributes::default());
            self.attributes(&mut attributes)?;
            unroll = attributes.unroll.or(unroll);
            if attributes.unroll.is_some() && !matches!(self.peek().symbol, sym::FOR | sym::WHILE | sym::DO) {
                return Err(self.expected("a loop after opencl_unroll_hint,"));
            }
            if self.at_declaration() {
                self.input.at = start;
            }
        }
        let statement = match self.peek().symbol {
            sym::LBRACE => return self.nested(|this| this.scoped(|this| this.block(statements))).map(drop),
            sym::IF => return self.nested(|this| this.selection(statements)),
            sym::SWITCH => return self.nested(|this| this.switch(statements)),
            sym::FOR | sym::WHILE | sym::DO => {
                return self.nested(|this| this.scoped(|this| this.iteration(statements, unroll)));
            }
            sym::BREAK | sym::CONTINUE | sym::GOTO | sym::RETURN => Some(self.jump()?),
            sym::ASM => self.empty_assembly(statements).map(|()| None)?,
            sym::LABEL => {
                while self.eat(sym::LABEL) || self.eat(sym::COMMA) {
                    let name = self.identifier()?;
                    self.check.declare_local_label(name.symbol);
                }
                None
            }
            sym::SEMICOLON => None,
            sym::EXTENSION if may_declare && self.begins_type(self.ahead(1)) => return self.declaration(statements),
            _ if may_declare && self.at_declaration() => return self.declaration(statements),
            _ => Some(Stmt::Expr(self.expression()?)),
        };
        statements.extend(statement);
        self.end_of_statement()
    }

    /// A `;` that is missing before a new line costs only its own error.
    fn end_of_statement(&mut self) -> Result<()> {
        let sources = &self.check.session.sources;
        let line = |index: usize| sources.place(self.input.tokens.get(index).pos).line;
        let is_forgotten = !self.at(sym::SEMICOLON) && line(self.input.at) != line(self.input.at - 1);
        self.expect(sym::SEMICOLON).map(drop).or_else(|failed| if is_forgotten { Ok(()) } else { Err(failed) })
    }

    fn at_declaration(&self) -> bool {
        let is_unknown_type = self.at_identifier()
            && self.ahead(1).kind == Kind::Word
            && self.check.names.get(self.peek().symbol).is_none();
        self.begins_type(self.peek()) || self.at(sym::STATIC_ASSERT) || is_unknown_type
    }

    /// Tells whether there were any.
    fn labels(&mut self, statements: &mut Vec<Stmt>) -> Result<bool> {
        let before = statements.len();
        loop {
            let label = if self.at(sym::CASE) || self.at(sym::DEFAULT) {
                self.case()?
            } else if self.at_identifier() && self.ahead(1).symbol == sym::COLON {
                let name = self.next();
                let label = self.check.define_label(name.symbol, name.pos)?;
                self.jumps.enclosed_labels.extend(self.jumps.expressions.last().map(|&open| (label, open)));
                label
            } else {
                return Ok(statements.len() > before);
            };
            self.expect(sym::COLON)?;
            self.jumps.entries += 1;
            statements.push(Stmt::Label(label));
        }
    }

    fn case(&mut self) -> Result<Label> {
        let Token { symbol, pos, .. } = self.next();
        let mut range = None;
        if symbol == sym::CASE {
            let low = self.integer_constant("the value of a case")?;
            range =
                Some((low, if self.eat(sym::ELLIPSIS) { self.integer_constant("the value of a case")? } else { low }));
        }
        let label = self.check.state().new_label();
        let Some(switch) =
            self.jumps.switch.as_mut().filter(|switch| switch.expressions == self.jumps.expressions.len())
        else {
            return Err(self.check.name_error(pos, symbol, "{} is not inside a switch"));
        };
        self.check.mark_entry();
        let Some((low, high)) = range else {
            return if switch.default.replace(label).is_some() {
                Err(self.check.error(pos, "more than one default"))
            } else {
                Ok(label)
            };
        };
        if high.saturating_sub(low) >= CASE_RANGE {
            return Err(self.check.session.past_limit(pos, "the range of the case", CASE_RANGE));
        }
        for value in low..=high {
            let bits = Scalar::integer(switch.ty.bytes(), false).wrap(value as u128);
            if !switch.seen.insert(bits) {
                return Err(self.check.error(pos, format!("duplicate case value {value}")));
            }
            switch.cases.push((bits, label));
        }
        Ok(label)
    }

    fn condition(&mut self) -> Result<ExprId> {
        self.expression().and_then(|condition| self.check.condition(condition))
    }

    /// `if` with all its `else if`s. Arms that constants rule out are dropped, unless a label is in them.
    fn selection(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        let (mut arms, mut otherwise, entries) = (Vec::new(), Vec::new(), self.jumps.entries);
        while self.eat(sym::IF) {
            arms.push((self.parenthesised(Self::condition)?, self.substatement()?));
            if !self.eat(sym::ELSE) {
                break;
            }
            if !self.at(sym::IF) {
                otherwise = self.substatement()?;
                break;
            }
        }
        if self.jumps.entries == entries {
            let program = &self.check.program;
            arms.retain(|&(condition, _)| program.truth(condition) != Some(false));
            if let Some(certain) = arms.iter().position(|&(condition, _)| program.truth(condition) == Some(true)) {
                otherwise = arms.drain(certain..).next().map(|(_, body)| body).unwrap_or_default();
            }
        }
        arms.iter_mut().for_each(|(_, body)| body.shrink_to_fit());
        arms.shrink_to_fit();
        statements.push(Stmt::If(arms, otherwise));
        Ok(())
    }

    fn switch(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        let pos = self.next().pos;
        let value = self.parenthesised(Self::expression).and_then(|value| self.check.rvalue(value))?;
        let value = self.check.promote(value)?;
        let ty = self.check.ty(value);
        let Some(ty) = ty.element().filter(|_| ty.is_integer()) else {
            return Err(self.check.error(pos, format!("a switch needs an integer, not {}", self.check.describe(ty))));
        };
        let exit = self.check.state().new_label();
        let inner = Switch {
            ty,
            cases: Vec::new(),
            seen: FxHashSet::default(),
            default: None,
            expressions: self.jumps.expressions.len(),
        };
        let (outer, outer_exit) = (self.jumps.switch.replace(inner), self.jumps.exit.replace(exit));
        let body = self.substatement();
        self.jumps.exit = outer_exit;
        let Switch { cases, default, .. } = std::mem::replace(&mut self.jumps.switch, outer).ok_or(Failed)?;
        statements.push(Stmt::Switch { value, cases, default: default.unwrap_or(exit) });
        statements.extend(body?);
        statements.push(Stmt::Label(exit));
        Ok(())
    }

    fn iteration(&mut self, statements: &mut Vec<Stmt>, unroll: Option<u32>) -> Result<()> {
        let Token { symbol, pos, .. } = self.next();
        let (mut condition, mut step) = (None, None);
        if symbol == sym::WHILE {
            condition = Some(self.parenthesised(Self::condition)?);
        } else if symbol == sym::FOR {
            self.expect(sym::LPAREN)?;
            if self.at_declaration() {
                self.loop_declaration(statements)?;
            } else if !self.eat(sym::SEMICOLON) {
                statements.push(Stmt::Expr(self.expression()?));
                self.expect(sym::SEMICOLON)?;
            }
            condition = if self.at(sym::SEMICOLON) { None } else { Some(self.condition()?) };
            self.expect(sym::SEMICOLON)?;
            step = if self.at(sym::RPAREN) { None } else { Some(self.expression()?) };
            self.expect(sym::RPAREN)?;
        }
        let (next, exit) = (self.check.state().new_label(), self.check.state().new_label());
        let outer = (self.jumps.next.replace(next), self.jumps.exit.replace(exit));
        let body = self.substatement();
        (self.jumps.next, self.jumps.exit) = outer;
        let body = body?;
        if symbol == sym::DO {
            self.expect(sym::WHILE)?;
            condition = Some(self.parenthesised(Self::condition)?);
            self.end_of_statement()?;
        }
        statements.push(Stmt::Loop(Box::new(Loop {
            condition,
            tests_first: symbol != sym::DO,
            body,
            step,
            next,
            exit,
            unroll,
            pos,
        })));
        Ok(())
    }

    fn jump(&mut self) -> Result<Stmt> {
        let Token { symbol, pos, .. } = self.next();
        let label = match symbol {
            sym::BREAK => {
                self.jumps.exit.ok_or_else(|| self.check.error(pos, "'break' is not inside a loop or a switch"))?
            }
            sym::CONTINUE => self.jumps.next.ok_or_else(|| self.check.error(pos, "'continue' is not inside a loop"))?,
            sym::GOTO => {
                let name = self.identifier()?;
                let label = self.check.named_label(name.symbol, name.pos);
                self.jumps.gotos.push((label, self.jumps.expressions.clone(), pos));
                label
            }
            _ => {
                let value = if self.at(sym::SEMICOLON) { None } else { Some(self.expression()?) };
                return self.check.return_statement(value, pos);
            }
        };
        Ok(Stmt::Goto(label, pos))
    }
}
