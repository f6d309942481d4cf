//! Expressions, from the loosest rule to the tightest.

use super::Parser;
use crate::ast::{ExprId, ExprKind, Operator, Stmt};
use crate::check::Entity;
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::types::{Qualified, Scalar, Type};
use crate::{limits, literal};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.at(sym::COMMA) {
            let (pos, right) = (self.next().pos, self.assignment()?);
            left = self.check.comma(left, right, pos)?;
        }
        Ok(left)
    }

    /// The right side of an operator that groups to the right.
    fn chained(&mut self, rule: fn(&mut Self) -> Result<ExprId>) -> Result<ExprId> {
        if self.chain == limits::EXPRESSION_DEPTH {
            let pos = self.peek().pos;
            return Err(self.check.session.past_limit(pos, "the depth of the expression", limits::EXPRESSION_DEPTH));
        }
        self.chain += 1;
        let result = rule(self);
        self.chain -= 1;
        result
    }

    pub(super) fn assignment(&mut self) -> Result<ExprId> {
        let target = self.conditional()?;
        let operator = Operator::assigning(self.peek().symbol);
        if operator.is_none() && !self.at(sym::ASSIGN) {
            return Ok(target);
        }
        let (pos, value) = (self.next().pos, self.chained(Self::assignment)?);
        match operator {
            Some(operator) => self.check.update(operator, target, value, false, pos),
            None => self.check.assign(target, value, pos),
        }
    }

    pub(super) fn conditional(&mut self) -> Result<ExprId> {
        let condition = self.binary(1)?;
        if !self.at(sym::QUESTION) {
            return Ok(condition);
        }
        let pos = self.next().pos;
        let first = if self.at(sym::COLON) { None } else { Some(self.chained(Self::expression)?) };
        self.expect(sym::COLON)?;
        let second = self.chained(Self::conditional)?;
        match first {
            Some(first) => self.check.conditional(condition, first, second, pos),
            None => self.check.value_or(condition, second, pos),
        }
    }

    fn binary(&mut self, lowest: u8) -> Result<ExprId> {
        let mut left = self.unary()?;
        while let Some(operator) = Operator::infix(self.peek().symbol).filter(|found| found.precedence() >= lowest) {
            let (pos, right) = (self.next().pos, self.binary(operator.precedence() + 1)?);
            left = self.check.binary(operator, left, right, pos)?;
        }
        Ok(left)
    }

    fn at_parenthesised_type(&self) -> bool {
        self.at(sym::LPAREN) && self.begins_type(self.ahead(1)) && !self.at_function_style_cast(1)
    }

    fn unary(&mut self) -> Result<ExprId> {
        use sym::*;
        let Token { symbol, pos, .. } = self.peek();
        match symbol {
            LPAREN if self.at_parenthesised_type() => {
                let ty = self.parenthesised(Self::type_name)?;
                self.nested(|this| this.after_type(ty, pos))
            }
            SIZEOF | ALIGNOF | VEC_STEP => self.nested(Self::type_property),
            INCREMENT | DECREMENT | AMPERSAND | STAR | PLUS | MINUS | TILDE | BANG | EXTENSION => {
                self.next();
                let operand = self.nested(Self::unary)?;
                match symbol {
                    INCREMENT => self.check.step(Operator::Add, operand, false, pos),
                    DECREMENT => self.check.step(Operator::Sub, operand, false, pos),
                    AMPERSAND => self.check.address_of(operand, pos),
                    STAR => self.check.dereference(operand, pos),
                    PLUS => self.check.arithmetic_operand(operand),
                    MINUS => self.check.negate(operand, pos),
                    TILDE => self.check.complement(operand, pos),
                    BANG => self.check.not(operand, pos),
                    _ => Ok(operand),
                }
            }
            _ => self.primary().and_then(|operand| self.postfix(operand)),
        }
    }

    /// What follows `(type)`: a compound literal, a vector literal or the operand of a cast.
    fn after_type(&mut self, ty: Qualified, pos: Pos) -> Result<ExprId> {
        if self.at(sym::LBRACE) {
            self.check.size_of(self.check.types().innermost(ty.ty), pos)?;
            let (complete, values) = self.initializer(ty.ty)?;
            let literal = self.check.compound_literal(Qualified { ty: complete, ..ty }, values, pos)?;
            return self.postfix(literal);
        }
        let is_list = self.at(sym::LPAREN)
            && !self.at_parenthesised_type()
            && !matches!(self.ahead(1).symbol, sym::LBRACE | sym::RPAREN);
        if !ty.ty.is_vector() || !is_list {
            let operand = self.unary()?;
            return self.check.cast(operand, ty, pos);
        }
        let parts = self.arguments()?;
        let literal = match parts[..] {
            // In `(float4)(p)[i]` and `(float4)(x)++` the parentheses only group.
            [only]
                if self.check.ty(only).element().is_none()
                    || (self.check.ty(only).is_vector() && self.check.ty(only) != ty.ty)
                    || matches!(self.peek().symbol, sym::INCREMENT | sym::DECREMENT) =>
            {
                let operand = self.postfix(only)?;
                return self.check.cast(operand, ty, pos);
            }
            [only] if self.check.ty(only) == Type::BOOL => {
                let number = self.check.coerce(only, Type::INT)?;
                self.check.cast(number, ty, pos)?
            }
            [only] => self.check.cast(only, ty, pos)?,
            _ => self.check.vector_literal(ty.ty, parts, pos)?,
        };
        self.postfix(literal)
    }

    /// `sizeof`, `_Alignof` and `vec_step`.
    fn type_property(&mut self) -> Result<ExprId> {
        let Token { symbol, pos, .. } = self.next();
        let ty = if self.at_parenthesised_type() {
            let ty = self.parenthesised(Self::type_name)?;
            if self.at(sym::LBRACE) { self.after_type(ty, pos).map(|operand| self.check.expr(operand).ty)? } else { ty }
        } else {
            self.unary().map(|operand| self.check.with_own_alignment(operand))?
        };
        let size = self.check.size_of(ty.ty, pos)?;
        match symbol {
            sym::SIZEOF if ty.ty == Type::Void => Err(self.check.error(pos, "the type 'void' has no size")),
            sym::SIZEOF => {
                self.check.variable_size(ty.ty, pos).unwrap_or_else(|| Ok(self.check.size_constant(size, pos)))
            }
            sym::ALIGNOF => Ok(self.check.size_constant(self.check.types().align(ty).into(), pos)),
            _ if ty.ty.element().is_none() && ty.ty != Type::Void => Err(self
                .check
                .error(pos, format!("vec_step needs a scalar or a vector, not {}", self.check.describe(ty.ty)))),
            _ => Ok(self.check.constant(ty.ty.stored_lanes().into(), Type::INT, pos)),
        }
    }

    fn postfix(&mut self, mut operand: ExprId) -> Result<ExprId> {
        loop {
            let Token { symbol, pos, .. } = self.peek();
            operand = match symbol {
                sym::LBRACKET => {
                    self.next();
                    let index = self.nested(Self::expression)?;
                    self.expect(sym::RBRACKET)?;
                    self.check.subscript(operand, index, pos)?
                }
                sym::DOT | sym::ARROW => {
                    self.next();
                    let whole = if symbol == sym::ARROW { self.check.dereference(operand, pos)? } else { operand };
                    let name = self.identifier()?;
                    self.check.member(whole, name.symbol, name.pos)?
                }
                sym::INCREMENT | sym::DECREMENT => {
                    self.next();
                    self.check.step(
                        if symbol == sym::INCREMENT { Operator::Add } else { Operator::Sub },
                        operand,
                        true,
                        pos,
                    )?
                }
                sym::LPAREN => {
                    let message =
                        format!("a value of type {} cannot be called", self.check.describe(self.check.ty(operand)));
                    return Err(self.check.error(pos, message));
                }
                _ => return Ok(operand),
            };
        }
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<ExprId>> {
        self.parenthesised(|this| {
            let mut arguments = Vec::new();
            while if arguments.is_empty() { !this.at(sym::RPAREN) } else { this.eat(sym::COMMA) } {
                arguments.push(this.assignment()?);
            }
            Ok(arguments)
        })
    }

    fn names_function(&self, token: Token) -> bool {
        token.kind == Kind::Word
            && !token.symbol.is_keyword()
            && matches!(self.check.names.get(token.symbol), None | Some(Entity::Function))
    }

    fn primary(&mut self) -> Result<ExprId> {
        let token @ Token { kind, symbol, pos, .. } = self.peek();
        match (kind, symbol) {
            (Kind::String, _) => self.string_bytes().and_then(|bytes| self.check.string(bytes, pos)),
            (_, sym::LPAREN) if self.ahead(1).symbol == sym::LBRACE => {
                self.parenthesised(|this| this.statement_expression(pos))
            }
            (_, sym::LPAREN)
                if self.ahead(2).symbol == sym::RPAREN
                    && self.ahead(3).symbol == sym::LPAREN
                    && self.names_function(self.ahead(1)) =>
            {
                let name = self.parenthesised(Self::identifier)?;
                self.call(name.symbol, name.pos)
            }
            (_, sym::LPAREN) => self.parenthesised(Self::expression),
            (_, sym::CARET) => Err(self
                .check
                .require(pos, "a block", 200, "__opencl_c_device_enqueue")
                .err()
                .unwrap_or_else(|| self.expected("an expression"))),
            (Kind::Number | Kind::Character, _) | (_, sym::TRUE | sym::FALSE | sym::GENERIC_SELECTION) => {
                self.operand(token)
            }
            _ if self.at_function_style_cast(0) => self.function_style_cast(),
            _ if self.at_identifier() => self.operand(token),
            _ => Err(self.expected("an expression")),
        }
    }

    /// A primary expression that begins with a word or a constant.
    fn operand(&mut self, token: Token) -> Result<ExprId> {
        let Token { kind, symbol, pos, .. } = self.next();
        match (kind, symbol) {
            (Kind::Number, _) => self.check.number(symbol, pos),
            (Kind::Character, _) => match literal::character(self.check.session.symbols.bytes(symbol)) {
                Ok(value) => Ok(self.check.constant(value as u128, Type::INT, pos)),
                Err(message) => Err(self.check.error(pos, message)),
            },
            (_, sym::TRUE | sym::FALSE) => Ok(self.check.constant((symbol == sym::TRUE).into(), Type::BOOL, pos)),
            (_, sym::GENERIC_SELECTION) => self.parenthesised(|this| this.generic_selection(pos)),
            _ if self.is_named_cast(token) => self.named_cast(),
            _ if self.at(sym::LPAREN) && self.names_function(token) => self.call(symbol, pos),
            _ => self.check.identifier(symbol, pos),
        }
    }

    /// Adjacent string literals, joined.
    pub(super) fn string_bytes(&mut self) -> Result<Vec<u8>> {
        if self.peek().kind != Kind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            let token = self.next();
            let piece = literal::unescape(self.check.session.symbols.bytes(token.symbol));
            bytes.extend(piece.map_err(|message| self.check.error(token.pos, message))?);
            if bytes.len() > limits::SOURCE_BYTES {
                return Err(self.check.session.past_limit(
                    token.pos,
                    "the string",
                    limits::Bytes(limits::SOURCE_BYTES as u64),
                ));
            }
        }
        Ok(bytes)
    }

    fn call(&mut self, mut name: Symbol, pos: Pos) -> Result<ExprId> {
        if self.check.session.symbols.bytes(name).starts_with(b"__builtin_") {
            let text = self.check.session.name(name);
            if let Some(result) = self.special_call(&text, pos) {
                return result;
            }
            if let Some(stem) = text.strip_suffix("ll").filter(|_| self.check.session.long_long() == Scalar::Long) {
                name = self.check.session.symbols.intern(format!("{stem}l").as_bytes());
            }
        }
        let arguments = self.arguments()?;
        name = self.check.relaxed_name(name, &arguments);
        self.load_builtin(name)?;
        if self.check.is_coprthr() && self.check.builtins[&name].is_empty() && self.check.names.get(name).is_none() {
            name = self.c_library_name(name)?;
        }
        self.check.call(name, arguments, pos)
    }

    /// The `__builtin_` functions whose arguments are not all values.
    fn special_call(&mut self, name: &str, pos: Pos) -> Option<Result<ExprId>> {
        let rule: fn(&mut Self, Pos) -> Result<ExprId> = match name {
            "__builtin_offsetof" => Self::offset_of,
            "__builtin_astype" => {
                |this, pos| this.value_and_type().and_then(|(value, ty)| this.check.reinterpret(value, ty, pos))
            }
            "__builtin_convertvector" => {
                |this, _| this.value_and_type().and_then(|(value, ty)| this.check.convert_vector(value, ty))
            }
            "__builtin_types_compatible_p" => |this, pos| {
                let (a, _, b) = (this.type_name()?, this.expect(sym::COMMA)?, this.type_name()?);
                Ok(this.check.constant(a.is_compatible_with(b).into(), Type::INT, pos))
            },
            "__builtin_addressof" => |this, pos| this.assignment().and_then(|place| this.check.address_of(place, pos)),
            "__builtin_choose_expr" => |this, _| {
                let (choice, _) = (this.integer_constant("the choice")?, this.expect(sym::COMMA)?);
                let (a, _, b) = (this.assignment()?, this.expect(sym::COMMA)?, this.assignment()?);
                Ok(if choice != 0 { a } else { b })
            },
            _ => return None,
        };
        Some(self.parenthesised(|this| rule(this, pos)))
    }

    fn value_and_type(&mut self) -> Result<(ExprId, Type)> {
        let (value, _, ty) = (self.assignment()?, self.expect(sym::COMMA)?, self.type_name()?);
        Ok((value, ty.ty))
    }

    fn offset_of(&mut self, pos: Pos) -> Result<ExprId> {
        let (ty, _, name) = (self.type_name()?, self.expect(sym::COMMA)?, self.identifier()?);
        let pointer = self.check.pointer_to(ty, pos)?;
        let null = self.check.constant(0, pointer, pos);
        let whole = self.check.dereference(null, pos)?;
        let member = self.check.member(whole, name.symbol, name.pos)?;
        let member = self.postfix(member)?;
        let address = self.check.address_of(member, pos)?;
        self.check.convert(address, self.check.types().size_type(false))
    }

    fn generic_selection(&mut self, pos: Pos) -> Result<ExprId> {
        let control = self.assignment().and_then(|control| self.check.rvalue(control))?;
        let (mut chosen, mut default) = (None, None);
        while self.eat(sym::COMMA) {
            let ty = if self.eat(sym::DEFAULT) { None } else { Some(self.type_name()?) };
            let (_, value) = (self.expect(sym::COLON)?, self.assignment()?);
            match ty {
                None => default = Some(value),
                Some(ty) if ty.is_compatible_with(self.check.expr(control).ty) && !ty.is_const && !ty.is_volatile => {
                    chosen = Some(value)
                }
                Some(_) => {}
            }
        }
        let ty = self.check.ty(control);
        chosen
            .or(default)
            .ok_or_else(|| self.check.error(pos, format!("_Generic has no case for {}", self.check.describe(ty))))
    }

    /// `({ ...; value; })`.
    fn statement_expression(&mut self, pos: Pos) -> Result<ExprId> {
        if self.check.function.is_none() {
            return Err(self.check.error(pos, "a statement expression is allowed only inside a function"));
        }
        let (outer, mut statements) = (std::mem::take(&mut self.check.deepest), Vec::new());
        self.jumps.expressions.push(self.input.at);
        let result = self.scoped(|this| this.block(&mut statements));
        self.jumps.expressions.pop();
        result?;
        // A block that ends in another block has no value.
        let ends_plainly = self.input.tokens.get(self.input.at - 2).symbol == sym::SEMICOLON;
        let value = match statements.pop_if(|last| ends_plainly && matches!(last, Stmt::Expr(_))) {
            Some(Stmt::Expr(value)) => Some(self.check.rvalue(value)?),
            _ => None,
        };
        let ty = value.map_or(Type::Void, |value| self.check.ty(value));
        let result = self.check.value(ExprKind::Statements(statements.into(), value), ty, pos);
        self.check.deepest = self.check.deepest.max(outer);
        result
    }
}
