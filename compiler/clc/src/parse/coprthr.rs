//! The C++ syntax of COPRTHR's dialect.

use super::Parser;
use crate::ast::{ExprId, Stmt};
use crate::check::{Declaration, Storage};
use crate::extensions;
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::symbol::{Symbol, sym};
use crate::types::{Qualified, Type};
use rustc_hash::FxHashSet;

impl Parser<'_> {
    /// COPRTHR's manual writes kernels without the keyword. In a text that has it nowhere, this gives the names that
    /// stand inside braces, as those of the functions that are called do.
    pub(super) fn names_in_bodies(&self) -> Option<FxHashSet<Symbol>> {
        let (mut names, mut depth, mut previous) = (FxHashSet::default(), 0usize, Kind::End);
        for token in self.input.tokens.iter() {
            // The brace of `extern "C" {` opens no body.
            let follows_string = std::mem::replace(&mut previous, token.kind) == Kind::String;
            match token.symbol {
                sym::KERNEL => return None,
                sym::LBRACE if !follows_string => depth += 1,
                sym::RBRACE => depth = depth.saturating_sub(1),
                name if depth > 0 && token.kind == Kind::Word => drop(names.insert(name)),
                _ => {}
            }
        }
        Some(names)
    }

    pub(super) fn is_unmarked_kernel(&self, function: &Declaration) -> bool {
        let could_be = function.ty.ty == Type::Void && function.storage != Storage::Static && !function.is_inline;
        could_be && self.called.as_ref().is_some_and(|called| !called.contains(&function.name))
    }

    /// `point` for `struct point`.
    pub(super) fn tag_as_type(&self, name: Symbol) -> Option<Qualified> {
        self.check.is_coprthr().then(|| self.check.tags.get(name)).flatten().map(|(_, ty)| ty)
    }

    /// Whether the token this far ahead begins `float(x)`, as opposed to a type such as `float (*)[3]`.
    pub(super) fn at_function_style_cast(&self, ahead: usize) -> bool {
        let [name, open, first, second] = [0, 1, 2, 3].map(|further| self.ahead(ahead + further));
        let is_operator = name.symbol == sym::PLAIN_TYPEOF || (sym::TYPEOF..=sym::ATTRIBUTE).contains(&name.symbol);
        let is_declarator = first.symbol == sym::STAR && (second.symbol == sym::RPAREN || second.symbol.is_keyword());
        open.symbol == sym::LPAREN && self.begins_type(name) && !is_operator && !is_declarator
    }

    pub(super) fn function_style_cast(&mut self) -> Result<ExprId> {
        let pos = self.peek().pos;
        if !self.check.is_coprthr() {
            self.check.error(pos, "OpenCL C has no function-style casts; put the type in parentheses");
            return Err(self.check.session.suggest_coprthr());
        }
        let (ty, arguments) = (self.specifiers()?.ty, self.arguments()?);
        match arguments[..] {
            [] => {
                let zero = self.check.size_constant(0, pos);
                self.check.cast(zero, ty, pos)
            }
            [only] => self.check.cast(only, ty, pos),
            _ if ty.ty.is_vector() => self.check.vector_literal(ty.ty, arguments, pos),
            _ => Err(self.check.error(pos, "a cast takes one value")),
        }
    }

    pub(super) fn is_named_cast(&self, name: Token) -> bool {
        let text = self.check.session.symbols.bytes(name.symbol);
        self.check.is_coprthr() && matches!(text, b"static_cast" | b"reinterpret_cast" | b"const_cast")
    }

    /// What follows `static_cast`.
    pub(super) fn named_cast(&mut self) -> Result<ExprId> {
        let (pos, ty, _) = (self.expect(sym::LT)?, self.nested(Self::type_name)?, self.expect(sym::GT)?);
        let operand = self.parenthesised(Self::expression)?;
        self.check.cast(operand, ty, pos)
    }

    /// The `__builtin_` function that stands for one of C's library, such as `sinf`, or else `name`.
    pub(super) fn c_library_name(&mut self, name: Symbol) -> Result<Symbol> {
        let text = format!("__builtin_{}", self.check.session.name(name));
        let builtin = self.check.session.symbols.intern(text.as_bytes());
        self.load_builtin(builtin)?;
        let exists = !self.check.builtins[&builtin].is_empty() || extensions::is_compiler_function(&text);
        Ok(if exists { builtin } else { name })
    }

    pub(super) fn at_linkage_specification(&self) -> bool {
        self.check.is_coprthr() && self.at(sym::EXTERN) && self.ahead(1).kind == Kind::String
    }

    /// `extern "C"` and what it applies to.
    pub(super) fn linkage_specification(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        self.input.at += 2;
        if !self.eat(sym::LBRACE) {
            return self.declaration(statements);
        }
        while !self.eat(sym::RBRACE) {
            self.obey_pragmas();
            self.declaration(statements)?;
        }
        Ok(())
    }
}
