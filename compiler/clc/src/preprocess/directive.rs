//! Directives: definitions, conditionals and `#line`.

use super::{Macro, Preprocessor};
use crate::lexer::{Kind, Token};
use crate::literal;
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::warning::Warning;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Conditional {
    pub pos: Pos,
    taken: bool,
    after_else: bool,
}

impl Preprocessor<'_, '_> {
    /// Obeys the line after a `#`. Gives a token for a pragma that the parser needs.
    pub(super) fn directive(&mut self) -> Result<Option<Token>> {
        let name = self.lex()?;
        match name.symbol {
            _ if name.kind == Kind::End => {}
            sym::DEFINE => self.define()?,
            sym::UNDEF => {
                let name = self.macro_name()?;
                *self.state.macros.entry(name.symbol) = None;
                self.skip_line()?;
            }
            sym::INCLUDE | sym::INCLUDE_NEXT | sym::IMPORT => self.include(name)?,
            sym::IDENT | sym::SCCS => self.skip_line()?,
            sym::IF | sym::IFDEF | sym::IFNDEF => {
                let taken = self.test(name)?;
                self.current.conditionals.push(Conditional { pos: name.pos, taken, after_else: false });
                if taken { self.skip_line()? } else { self.skip_groups()? }
            }
            sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE | sym::ENDIF => {
                if !self.next_group(name)? {
                    self.skip_groups()?;
                }
            }
            sym::LINE => self.line(Vec::new(), name.pos)?,
            _ if name.kind == Kind::Number => self.line(vec![name], name.pos)?,
            sym::ERROR | sym::WARNING => {
                let begin = (name.pos.0 - self.current.file.start) as usize;
                self.skip_line()?;
                let text = String::from_utf8_lossy(&self.current.file.text[begin..self.current.at]);
                let message = format!("#{}", text.trim_end());
                if name.symbol == sym::ERROR {
                    return Err(self.session.error(name.pos, message));
                }
                self.session.warn(Warning::Requested, name.pos, message);
            }
            sym::PRAGMA => {
                let tokens = self.rest_of_line()?;
                return self.pragma(&tokens, name.pos);
            }
            _ => {
                return Err(self
                    .session
                    .error(name.pos, format!("unknown directive '#{}'", self.session.name(name.symbol))));
            }
        }
        Ok(None)
    }

    /// Whether the condition of `#if` or one of its kin holds.
    fn test(&mut self, directive: Token) -> Result<bool> {
        if matches!(directive.symbol, sym::IF | sym::ELIF) {
            return self.condition(directive.pos);
        }
        let name = self.macro_name()?;
        Ok(self.is_defined(name.symbol) == matches!(directive.symbol, sym::IFDEF | sym::ELIFDEF))
    }

    fn skip_line(&mut self) -> Result<()> {
        if self.current.scan(|lexer| lexer.skip_line()) {
            return Ok(());
        }
        Err(self.session.error(self.current.pos(), "unterminated comment"))
    }

    /// Obeys `#elif`, `#else` or `#endif`, and tells whether the lines after it count.
    fn next_group(&mut self, directive: Token) -> Result<bool> {
        let Some(mut conditional) = self.current.conditionals.pop() else {
            let message = format!("#{} without #if", self.session.name(directive.symbol));
            return Err(self.session.error(directive.pos, message));
        };
        if directive.symbol == sym::ENDIF {
            return self.skip_line().map(|()| true);
        }
        if conditional.after_else {
            return Err(self
                .session
                .error(directive.pos, format!("#{} after #else", self.session.name(directive.symbol))));
        }
        conditional.after_else = directive.symbol == sym::ELSE;
        let active = !conditional.taken && (conditional.after_else || self.test(directive)?);
        conditional.taken |= active;
        self.current.conditionals.push(conditional);
        self.skip_line().map(|()| active)
    }

    /// Moves on to the first line that counts again.
    fn skip_groups(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            self.skip_line()?;
            if !self.current.next_line() {
                return Ok(());
            }
            let may_be_directive =
                self.current.scan(|lexer| lexer.skip_space() && matches!(lexer.text[lexer.at], b'#' | b'%'));
            if !may_be_directive || self.lex()?.symbol != sym::HASH {
                continue;
            }
            let name = self.lex()?;
            match name.symbol {
                sym::IF | sym::IFDEF | sym::IFNDEF => depth += 1,
                sym::ENDIF if depth > 0 => depth -= 1,
                sym::ELIF | sym::ELIFDEF | sym::ELIFNDEF | sym::ELSE | sym::ENDIF
                    if depth == 0 && self.next_group(name)? =>
                {
                    return Ok(());
                }
                _ => {}
            }
        }
    }

    fn macro_name(&mut self) -> Result<Token> {
        let name = self.lex()?;
        if name.kind != Kind::Word || name.symbol == sym::DEFINED {
            return Err(self.session.error(name.pos, "expected the name of a macro"));
        }
        Ok(name)
    }

    fn define(&mut self) -> Result<()> {
        let name = self.macro_name()?;
        let mut definition = Macro { parameters: None, is_variadic: false, body: Vec::new(), pos: name.pos };
        let mut parameters = FxHashMap::default();
        if self.current.file.text[self.current.at] == b'(' {
            self.lex()?;
            definition.is_variadic = self.parameters(&mut parameters)?;
            definition.parameters = Some(parameters.len());
        }
        definition.body = self.rest_of_line()?;
        for token in &mut definition.body {
            if let Some(&index) = parameters.get(&token.symbol) {
                (token.kind, token.index) = (Kind::Parameter, index);
            }
        }
        let body = &definition.body;
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|end| end.symbol == sym::PASTE) {
            return Err(self.session.error(paste.pos, "'##' cannot be at either end of a macro"));
        }
        for (index, token) in body.iter().enumerate() {
            let before_parameter = || body.get(index + 1).is_some_and(|next| next.kind == Kind::Parameter);
            if definition.parameters.is_some() && token.symbol == sym::HASH && !before_parameter() {
                return Err(self.session.error(token.pos, "'#' is not followed by a parameter of the macro"));
            }
        }
        if let Some(earlier) = self.definition(name.symbol)
            && self.session.sources.file(earlier.pos).is_users
            && !earlier.body.iter().map(|token| token.symbol).eq(body.iter().map(|token| token.symbol))
        {
            self.session.warn(
                Warning::MacroRedefined,
                name.pos,
                format!("the macro '{}' is redefined", self.session.name(name.symbol)),
            );
        }
        *self.state.macros.entry(name.symbol) = Some(Rc::new(definition));
        Ok(())
    }

    /// Tells whether the macro is variadic.
    fn parameters(&mut self, parameters: &mut FxHashMap<Symbol, u32>) -> Result<bool> {
        loop {
            let token = self.lex()?;
            let name = match token.symbol {
                sym::RPAREN if parameters.is_empty() => return Ok(false),
                sym::ELLIPSIS => sym::VA_ARGS,
                name if token.kind == Kind::Word => name,
                _ => return Err(self.session.error(token.pos, "expected the name of a macro parameter")),
            };
            if parameters.insert(name, parameters.len() as u32).is_some() {
                return Err(self
                    .session
                    .error(token.pos, format!("duplicate macro parameter '{}'", self.session.name(name))));
            }
            let mut next = self.lex()?;
            let is_variadic = token.symbol == sym::ELLIPSIS || next.symbol == sym::ELLIPSIS;
            if token.kind == Kind::Word && is_variadic {
                next = self.lex()?;
            }
            match next.symbol {
                sym::RPAREN => return Ok(is_variadic),
                sym::COMMA if !is_variadic => {}
                _ => return Err(self.session.error(next.pos, "expected ')' after the macro's parameters")),
            }
        }
    }

    fn line(&mut self, mut tokens: Vec<Token>, pos: Pos) -> Result<()> {
        tokens.extend(self.rest_of_line()?);
        let tokens = self.expand_list(&tokens, pos)?;
        let symbols = &self.session.symbols;
        let line = tokens.first().and_then(|number| symbols.text(number.symbol).parse().ok());
        let name = tokens.get(1).map(|name| match name.kind {
            Kind::String => literal::unescape(symbols.bytes(name.symbol)).ok(),
            _ => None,
        });
        let (Some(line), None | Some(Some(_))) = (line, &name) else {
            return Err(self.session.error(pos, "#line needs a line number, then perhaps a file name in quotes"));
        };
        let name = name.flatten().map(|name| String::from_utf8_lossy(&name).into());
        self.session.sources.renumber(self.current.pos(), line, name);
        Ok(())
    }
}
