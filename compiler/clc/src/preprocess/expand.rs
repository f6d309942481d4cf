//! Macro replacement.

use super::Preprocessor;
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use std::borrow::Cow;

pub struct Macro {
    /// `None` for an object-like macro.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    pub body: Vec<Token>,
    pub pos: Pos,
}

impl Preprocessor<'_, '_> {
    /// The next token that is no macro.
    pub(super) fn expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.raw()?;
            if token.kind != Kind::Word || token.painted {
                return Ok(token);
            }
            if self.in_condition && token.symbol == sym::DEFINED {
                return self.defined_operator(token.pos);
            }
            let Some(definition) = self.definition(token.symbol).cloned() else {
                return if token.symbol.is_computed_macro() { self.computed(token) } else { Ok(token) };
            };
            let mut arguments = Vec::new();
            if let Some(count) = definition.parameters {
                let next = self.raw()?;
                if next.symbol != sym::LPAREN {
                    self.pending.push(next);
                    return Ok(token);
                }
                arguments = self.arguments(token, count, definition.is_variadic)?;
            }
            let mut replacement = self.substitute(&definition, &arguments, token.pos)?;
            if let Some(first) = replacement.first_mut() {
                first.after_space = token.after_space;
            }
            *self.expanding.entry(token.symbol) = true;
            self.pending.push(Token::marker(Kind::EndOfMacro, token.symbol.0, token.pos));
            self.pending.extend(replacement.iter().rev());
        }
    }

    pub(super) fn expand_list(&mut self, tokens: &[Token], pos: Pos) -> Result<Vec<Token>> {
        self.spend(tokens.len(), pos)?;
        self.pending.push(Token::marker(Kind::End, 0, pos));
        self.pending.extend(tokens.iter().rev());
        self.nested(pos, |this| {
            let mut output = Vec::with_capacity(tokens.len());
            loop {
                match this.expanded()? {
                    Token { kind: Kind::End, .. } => return Ok(output),
                    token => output.push(token),
                }
            }
        })
    }

    /// Reads from after the opening parenthesis.
    pub(super) fn arguments(&mut self, name: Token, count: usize, is_variadic: bool) -> Result<Vec<Vec<Token>>> {
        let (mut arguments, mut current, mut depth) = (Vec::with_capacity(count), Vec::new(), 0usize);
        loop {
            let token = self.raw()?;
            match token.symbol {
                _ if token.kind == Kind::End => {
                    let message = format!("unterminated call of the macro '{}'", self.session.name(name.symbol));
                    return Err(self.session.error(name.pos, message));
                }
                sym::RPAREN if depth == 0 => break,
                sym::COMMA if depth == 0 && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                sym::LPAREN => depth += 1,
                sym::RPAREN => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        if count > 0 || !current.is_empty() || !arguments.is_empty() {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        if arguments.len() != count {
            let (text, given) = (self.session.name(name.symbol), arguments.len());
            return Err(self
                .session
                .error(name.pos, format!("the macro '{text}' takes {count} arguments, not {given}")));
        }
        Ok(arguments)
    }

    /// The body's own tokens take the place of the macro's name, `pos`; arguments keep theirs.
    fn substitute(&mut self, definition: &Macro, arguments: &[Vec<Token>], pos: Pos) -> Result<Vec<Token>> {
        self.spend(definition.body.len() + 1, pos)?;
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut body = Cow::from(&definition.body);
        if definition.is_variadic && body.iter().any(|token| token.symbol == sym::VA_OPT) {
            let last = arguments.len() - 1;
            let is_given = !expanded[last].insert(self.expand_list(&arguments[last], pos)?).is_empty();
            body = self.optional_parts(&body, is_given, last)?.into();
        }
        let mut output: Vec<Token> = Vec::with_capacity(body.len());
        // Where the operand before a `##` begins in the output.
        let mut operand = 0;
        let mut pasting = false;
        let mut rest = body.iter().peekable();
        while let Some(&token) = rest.next() {
            if token.symbol == sym::PASTE {
                pasting = true;
                continue;
            }
            let (begin, index) = (output.len(), token.index as usize);
            if token.symbol == sym::HASH && definition.parameters.is_some() {
                let parameter = rest.next().expect("checked at the definition");
                output.push(self.stringify(&arguments[parameter.index as usize], pos)?);
            } else if token.kind != Kind::Parameter {
                output.push(Token { pos, ..token });
            } else if pasting || rest.peek().is_some_and(|next| next.symbol == sym::PASTE) {
                self.spend(arguments[index].len(), pos)?;
                output.extend(&arguments[index]);
                // `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
                let is_rest = definition.is_variadic && index + 1 == arguments.len();
                if pasting && is_rest && begin > operand && output[begin - 1].symbol == sym::COMMA {
                    output.truncate(output.len() - usize::from(arguments[index].is_empty()));
                    pasting = false;
                }
            } else {
                if expanded[index].is_none() {
                    expanded[index] = Some(self.expand_list(&arguments[index], pos)?);
                }
                let tokens = expanded[index].as_deref().unwrap_or_default();
                self.spend(tokens.len(), pos)?;
                output.extend(tokens);
            }
            if let Some(first) = output.get_mut(begin) {
                first.after_space = token.after_space;
            }
            if !std::mem::take(&mut pasting) {
                operand = begin;
            } else if begin > operand && output.len() > begin {
                let right = output.remove(begin);
                output[begin - 1] = self.paste(output[begin - 1], right, pos)?;
            }
        }
        Ok(output)
    }

    /// The body with each `__VA_OPT__(...)` replaced by its contents, or by the parameter `rest`, which is empty.
    fn optional_parts(&mut self, body: &[Token], is_given: bool, rest: usize) -> Result<Vec<Token>> {
        let (mut output, mut tokens) = (Vec::new(), body.iter().copied());
        while let Some(token) = tokens.next() {
            if token.symbol != sym::VA_OPT {
                output.push(token);
                continue;
            }
            let mut depth = usize::from(tokens.next().is_some_and(|open| open.symbol == sym::LPAREN));
            let is_open = depth == 1;
            let is_inside = |inner: &Token| {
                depth = (depth + usize::from(inner.symbol == sym::LPAREN))
                    .saturating_sub(usize::from(inner.symbol == sym::RPAREN));
                depth > 0
            };
            let contents: Vec<_> = tokens.by_ref().take_while(is_inside).collect();
            if !is_open || depth > 0 || contents.last().is_some_and(|last| last.symbol == sym::HASH) {
                return Err(self.session.error(token.pos, "__VA_OPT__ takes tokens in parentheses"));
            }
            match is_given {
                true => output.extend(contents),
                false => output.push(Token { kind: Kind::Parameter, index: rest as u32, ..token }),
            }
        }
        Ok(output)
    }

    fn paste(&mut self, left: Token, right: Token, pos: Pos) -> Result<Token> {
        let text = [self.session.symbols.bytes(left.symbol), self.session.symbols.bytes(right.symbol)].concat();
        match self.tokenise(&text, pos)?[..] {
            [token] => Ok(Token { after_space: left.after_space, ..token }),
            _ => {
                let text = String::from_utf8_lossy(&text);
                Err(self.session.error(pos, format!("pasting gives '{text}', which is not one token")))
            }
        }
    }

    fn stringify(&mut self, tokens: &[Token], pos: Pos) -> Result<Token> {
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            if token.after_space && index > 0 {
                text.push(b' ');
            }
            let spelling = self.spell(&[*token])?;
            if matches!(token.kind, Kind::String | Kind::Character) {
                text.extend(escaped(&spelling));
            } else {
                text.extend(spelling);
            }
        }
        text.push(b'"');
        Ok(Token::new(Kind::String, self.session.symbols.intern(&text), pos))
    }

    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.definition(name).is_some() || name.is_computed_macro()
    }

    fn defined_operator(&mut self, pos: Pos) -> Result<Token> {
        let first = self.raw()?;
        let name = if first.symbol == sym::LPAREN { self.raw()? } else { first };
        if name.kind != Kind::Word || (first.symbol == sym::LPAREN && self.raw()?.symbol != sym::RPAREN) {
            return Err(self.session.error(pos, "'defined' needs the name of a macro"));
        }
        Ok(truth(self.is_defined(name.symbol), pos))
    }
}

pub(super) fn truth(holds: bool, pos: Pos) -> Token {
    Token::new(Kind::Number, if holds { sym::ONE } else { sym::ZERO }, pos)
}

pub(super) fn escaped(text: &[u8]) -> Vec<u8> {
    text.iter().flat_map(|&byte| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte])).collect()
}
