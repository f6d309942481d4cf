//! Declarations and function definitions.

use super::Parser;
use super::specifier::Specifiers;
use crate::ast::Stmt;
use crate::check::{Declaration, Entity, Parameter, Storage};
use crate::session::Result;
use crate::symbol::{Symbol, sym};
use crate::types::{Qualified, Type};

impl Parser<'_> {
    /// Adds the initialisations of private variables to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        if self.eat(sym::SEMICOLON) || self.eat(sym::EXTENSION) {
            return Ok(());
        }
        if self.at(sym::STATIC_ASSERT) {
            return self.static_assertion();
        }
        if self.at_linkage_specification() {
            return self.nested(|this| this.linkage_specification(statements));
        }
        let specifiers = self.specifiers().inspect_err(|_| self.poison_next_name())?;
        self.declarators(&specifiers, statements)
    }

    /// The first clause of a `for`.
    pub(super) fn loop_declaration(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        let (pos, specifiers) = (self.peek().pos, self.specifiers().inspect_err(|_| self.poison_next_name())?);
        self.require_plain(&specifiers, "a declaration in 'for'", pos)?;
        self.declarators(&specifiers, statements)
    }

    fn declarators(&mut self, specifiers: &Specifiers, statements: &mut Vec<Stmt>) -> Result<()> {
        if self.eat(sym::SEMICOLON) {
            return Ok(());
        }
        loop {
            let (mut declaration, mut parameters) = self.named_declarator(specifiers)?;
            statements.append(&mut self.check.array_sizes);
            if let Some(parameters) = &mut parameters {
                declaration.is_kernel |= self.is_unmarked_kernel(&declaration);
                declaration.attributes.is_overloadable |= self.overloadable && !declaration.is_kernel;
                self.check.adjust_parameters(&declaration, parameters);
            }
            let result = match parameters {
                Some(_) if declaration.storage == Storage::Typedef => {
                    Err(self.check.error(declaration.pos, "OpenCL C has no function types"))
                }
                Some(parameters) if self.at(sym::LBRACE) => return self.definition(&declaration, &parameters),
                Some(_) if declaration.name == sym::PRINTF => Ok(()),
                Some(parameters) => self
                    .load_builtin(declaration.name)
                    .and_then(|()| self.check.declare_function(&declaration, &parameters).map(drop)),
                None if declaration.storage == Storage::Typedef => self.typedef(&declaration, specifiers.written),
                None if specifiers.is_inferred => self.inferred_variable(&mut declaration, statements),
                None => self.variable(&declaration, statements),
            };
            if result.is_err() && self.check.names.in_innermost(declaration.name).is_none() {
                self.check.names.bind(declaration.name, Entity::Invalid);
            }
            result?;
            if !self.eat(sym::COMMA) {
                return self.expect(sym::SEMICOLON).map(drop);
            }
        }
    }

    /// After an unknown type, so that the uses of what it declared are not errors too.
    fn poison_next_name(&mut self) {
        let name = (1..).map(|count| self.ahead(count)).find(|token| token.symbol != sym::STAR);
        if let Some(name) = name.filter(|name| self.at_identifier() && name.kind == self.peek().kind) {
            self.check.names.bind(name.symbol, Entity::Invalid);
        }
    }

    fn typedef(&mut self, declaration: &Declaration, written: Option<Symbol>) -> Result<()> {
        if let Type::Record(id) = declaration.ty.ty {
            let record = &mut self.check.program.types.records[id];
            if record.name.ends_with(super::tag::UNNAMED) {
                record.name = self.check.session.name(declaration.name);
            }
        }
        self.check.declare_typedef(declaration, written)
    }

    fn variable(&mut self, declaration: &Declaration, statements: &mut Vec<Stmt>) -> Result<()> {
        let has_initializer = self.eat(sym::ASSIGN);
        let entity = self.check.declare_variable(declaration, has_initializer)?;
        if has_initializer {
            let (ty, values) = self.initializer(self.check.declared_type(entity))?;
            statements.extend(self.check.initialize(entity, ty, values, declaration.pos)?);
        }
        Ok(())
    }

    /// `__auto_type name = value`.
    fn inferred_variable(&mut self, declaration: &mut Declaration, statements: &mut Vec<Stmt>) -> Result<()> {
        if declaration.ty.ty != Type::Void {
            return Err(self.check.error(declaration.pos, "__auto_type takes a plain name"));
        }
        self.expect(sym::ASSIGN)?;
        let value = self.assignment().and_then(|value| self.check.rvalue(value))?;
        let Qualified { ty, identity, .. } = self.check.expr(value).ty;
        declaration.ty = Qualified { ty, identity, ..declaration.ty };
        let entity = self.check.declare_variable(declaration, true)?;
        statements.extend(self.check.initialize(entity, ty, vec![(0, value)], declaration.pos)?);
        Ok(())
    }

    fn definition(&mut self, declaration: &Declaration, parameters: &[Parameter]) -> Result<()> {
        if self.check.function.is_some() {
            return Err(self
                .check
                .error(declaration.pos, "a function cannot be defined inside another; is a '}' missing?"));
        }
        let id = match self.defining.filter(|&id| self.check.program.functions[id].name == declaration.name) {
            Some(id) if self.check.has_parameters(id, parameters) => id,
            _ => self.check.declare_function(declaration, parameters)?,
        };
        let result = self.scoped(|this| {
            let mut body = this.check.begin_body(id, declaration, parameters)?;
            body.end = this.block(&mut body.statements)?;
            Ok(body)
        });
        let result = result.map(|body| self.check.end_body(body));
        self.check.function = None;
        result
    }

    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let pos = self.next().pos;
        let (value, message) = self.parenthesised(|this| {
            let value = this.integer_constant("the assertion")?;
            Ok((value, if this.eat(sym::COMMA) { this.string_bytes()? } else { Vec::new() }))
        })?;
        if value == 0 {
            return Err(self
                .check
                .error(pos, format!("static assertion failed: {}", String::from_utf8_lossy(&message))));
        }
        self.expect(sym::SEMICOLON).map(drop)
    }
}
