//! Pragmas. Unknown ones, and known ones in an unknown form, are ignored.

use super::Preprocessor;
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::sym;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pragma {
    /// As `BlockData::unroll`.
    Unroll(u32),
    /// `None` is the default.
    Contract(Option<bool>),
    /// Saves or restores the packing first if asked, then sets it. 0 is natural alignment.
    Pack { push: bool, pop: bool, bytes: Option<u32> },
}

impl Preprocessor<'_, '_> {
    pub(super) fn pragma_operator(&mut self, pos: Pos) -> Result<Option<Token>> {
        let (open, string, close) = (self.expanded()?, self.expanded()?, self.expanded()?);
        if (open.symbol, string.kind, close.symbol) != (sym::LPAREN, Kind::String, sym::RPAREN) {
            return Err(self.session.error(pos, "_Pragma takes a string in parentheses"));
        }
        let text = crate::literal::unescape(self.session.symbols.bytes(string.symbol)).unwrap_or_default();
        let tokens = self.tokenise(&text, pos)?;
        self.pragma(&tokens, pos)
    }

    pub(super) fn pragma(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<Token>> {
        let words: Vec<String> = tokens.iter().take(6).map(|token| self.session.name(token.symbol)).collect();
        let pragma = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["once"] => {
                self.include_once();
                None
            }
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")"] => Some(Pragma::Unroll(1)),
            ["unroll"] | ["clang", "loop", "unroll", "(", "full" | "enable", ")"] => Some(Pragma::Unroll(u32::MAX)),
            ["unroll", ..] => {
                let count = self.expand_list(&tokens[1..], pos)?;
                self.count(&count, pos)?.map(|count| Pragma::Unroll(count.max(1)))
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON"] => Some(Pragma::Contract(Some(true))),
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => Some(Pragma::Contract(Some(false))),
            ["OPENCL" | "STDC", "FP_CONTRACT", "DEFAULT"] => Some(Pragma::Contract(None)),
            ["OPENCL", "EXTENSION", name, ":", "enable"] if name != "all" && !self.session.supports(name) => {
                self.session.warn(tokens[2].pos, format!("this device does not have the extension '{name}'"));
                None
            }
            ["pack", "(", ..] => self.pack(&tokens[2..], pos)?,
            _ => None,
        };
        Ok(pragma.map(|pragma| {
            self.pragmas.push(pragma);
            Token::marker(Kind::Pragma, self.pragmas.len() as u32 - 1, pos)
        }))
    }

    /// The value of an expression of numbers alone.
    fn count(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<u32>> {
        if tokens.is_empty() || tokens.iter().any(|token| token.kind == Kind::Word) {
            return Ok(None);
        }
        Ok(self.evaluate(tokens, pos)?.try_into().ok())
    }

    fn pack(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<Pragma>> {
        let tokens = self.expand_list(tokens, pos)?;
        let has = |word: &str| tokens.iter().any(|token| self.session.symbols.bytes(token.symbol) == word.as_bytes());
        let (push, pop) = (has("push"), has("pop"));
        let bytes = match tokens.iter().find(|token| token.kind == Kind::Number) {
            Some(&number) => self.count(&[number], pos)?,
            None => (!push && !pop).then_some(0),
        };
        if bytes.is_some_and(|bytes| bytes != 0 && !bytes.is_power_of_two()) {
            self.session.warn(pos, "#pragma pack is ignored: its alignment is not a power of two");
            return Ok(None);
        }
        Ok(Some(Pragma::Pack { push, pop, bytes }))
    }
}
