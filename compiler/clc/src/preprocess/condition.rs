//! The expressions of `#if`, which have the width of `long long`.

use super::Preprocessor;
use crate::ast::Operator;
use crate::check::fold_integers;
use crate::lexer::{Kind, Token};
use crate::literal::{self, Number};
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::types::Scalar;

#[derive(Clone, Copy)]
struct Value {
    bits: u128,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self { bits: holds.into(), unsigned: false }
    }
}

struct Input<'t> {
    rest: &'t [Token],
    pos: Pos,
}

impl Input<'_> {
    fn peek(&self) -> Token {
        self.rest.first().copied().unwrap_or(Token::marker(Kind::End, 0, self.pos))
    }

    fn next(&mut self) -> Token {
        let token = self.peek();
        (self.rest, self.pos) = (self.rest.get(1..).unwrap_or_default(), token.pos);
        token
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        self.peek().symbol == symbol && self.next().symbol == symbol
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, pos: Pos) -> Result<bool> {
        let tokens = self.rest_of_line()?;
        self.in_condition = true;
        let tokens = self.expand_list(&tokens, pos);
        self.in_condition = false;
        Ok(self.evaluate(&tokens?, pos)? != 0)
    }

    pub(super) fn evaluate(&mut self, tokens: &[Token], pos: Pos) -> Result<u128> {
        let mut input = Input { rest: tokens, pos };
        let value = self.sequence(&mut input, true)?;
        if input.rest.is_empty() { Ok(value.bits) } else { Err(self.malformed(input.peek(), "an operator")) }
    }

    fn malformed(&mut self, token: Token, wanted: &str) -> Failed {
        self.session.error(token.pos, format!("expected {wanted} in the preprocessor expression"))
    }

    fn type_of(&self, unsigned: bool) -> Scalar {
        Scalar::integer(self.session.long_long().bytes(), !unsigned)
    }

    fn wrapped(&self, bits: u128, unsigned: bool) -> Value {
        Value { bits: self.type_of(unsigned).wrap(bits), unsigned }
    }

    /// `live` is false in an operand whose value does not matter.
    fn sequence(&mut self, input: &mut Input, live: bool) -> Result<Value> {
        loop {
            let value = self.conditional(input, live)?;
            if !input.eat(sym::COMMA) {
                return Ok(value);
            }
        }
    }

    fn conditional(&mut self, input: &mut Input, live: bool) -> Result<Value> {
        let condition = self.binary(input, 1, live)?;
        if !input.eat(sym::QUESTION) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        self.nested(input.pos, |this| {
            let first = this.conditional(input, live && holds)?;
            if !input.eat(sym::COLON) {
                return Err(this.malformed(input.peek(), "':'"));
            }
            let second = this.conditional(input, live && !holds)?;
            Ok(this.wrapped(if holds { first.bits } else { second.bits }, first.unsigned || second.unsigned))
        })
    }

    fn binary(&mut self, input: &mut Input, lowest: u8, live: bool) -> Result<Value> {
        let mut left = self.operand(input, live)?;
        while let Some(operator) = Operator::infix(input.peek().symbol).filter(|found| found.precedence() >= lowest) {
            let pos = input.next().pos;
            let decided = matches!((operator, left.bits), (Operator::LogicalAnd, 0) | (Operator::LogicalOr, 1..));
            let right = self.binary(input, operator.precedence() + 1, live && !decided)?;
            let unsigned = left.unsigned || (right.unsigned && !operator.is_shift());
            let ty = self.type_of(unsigned);
            let bits = match fold_integers(operator, ty.wrap(left.bits), ty.wrap(right.bits), ty) {
                None if live => return Err(self.session.error(pos, "division by zero in the preprocessor expression")),
                bits => bits.unwrap_or(0),
            };
            left = self.wrapped(bits, unsigned && !operator.gives_truth());
        }
        Ok(left)
    }

    fn operand(&mut self, input: &mut Input, live: bool) -> Result<Value> {
        let token = input.next();
        let (text, widest) = (self.session.symbols.bytes(token.symbol), self.session.long_long());
        let value = match (token.kind, token.symbol) {
            (Kind::Word, name) => Ok((name == sym::TRUE).into()),
            (Kind::Character, _) => {
                literal::character(text).map(|value| Value { bits: value as u128, unsigned: false })
            }
            (Kind::Number, _) => match literal::number(text, Scalar::Double, widest) {
                Ok(Number::Int(bits, _)) => {
                    let unsigned = bits > literal::greatest(widest) || text.iter().any(|byte| b"uU".contains(byte));
                    Ok(Value { bits, unsigned })
                }
                Ok(Number::Float(..)) => {
                    return Err(self
                        .session
                        .error(token.pos, "a floating constant is not allowed in a preprocessor expression"));
                }
                Err(error) => Err(error),
            },
            (_, sym::LPAREN) => {
                let value = self.nested(token.pos, |this| this.sequence(input, live))?;
                return if input.eat(sym::RPAREN) { Ok(value) } else { Err(self.malformed(input.peek(), "')'")) };
            }
            (_, sym::PLUS | sym::MINUS | sym::TILDE | sym::BANG) => {
                let value = self.nested(token.pos, |this| this.operand(input, live))?;
                Ok(match token.symbol {
                    sym::PLUS => value,
                    sym::MINUS => self.wrapped(value.bits.wrapping_neg(), value.unsigned),
                    sym::TILDE => self.wrapped(!value.bits, value.unsigned),
                    _ => (value.bits == 0).into(),
                })
            }
            _ => return Err(self.malformed(token, "a value")),
        };
        value.map_err(|message| self.session.error(token.pos, message))
    }
}
