//! Pragmas. Those that could change what a program means are obeyed or refused, and the rest are ignored.

use super::Preprocessor;
use super::expand::Macro;
use crate::extensions;
use crate::lexer::{Kind, Token};
use crate::session::Result;
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::warning::{Warning, WarningSet};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// What the parser has to know.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pragma {
    /// As `BlockData::unroll`.
    Unroll(u32),
    /// `None` is the default.
    Contract(Option<bool>),
    /// The greatest alignment of a member from here on, or 0 for any.
    Pack(u32),
    /// Whether the functions from here on are overloadable.
    Overloadable(bool),
    Weak(Symbol),
    Ignore(WarningSet),
}

/// What the pragmas that push have saved.
#[derive(Default)]
pub struct Stacks {
    macros: FxHashMap<Symbol, Vec<Option<Rc<Macro>>>>,
    packing: u32,
    /// Each with its label.
    packings: Vec<(Option<Symbol>, u32)>,
    warnings: Vec<WarningSet>,
    /// For each open `clang attribute`, whether it or one around it is `overloadable`.
    overloadable: Vec<bool>,
}

/// The most that `#pragma pack` takes.
const LOOSEST_PACKING: u32 = 16;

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
        let words: Vec<String> = tokens.iter().map(|token| self.session.name(token.symbol)).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let pragma = self.for_parser(&words, tokens, pos)?;
        if pragma.is_none() {
            self.for_preprocessor(&words, tokens, pos)?;
        }
        Ok(pragma.map(|pragma| {
            self.pragmas.push(pragma);
            Token::marker(Kind::Pragma, self.pragmas.len() as u32 - 1, pos)
        }))
    }

    fn for_parser(&mut self, words: &[&str], tokens: &[Token], pos: Pos) -> Result<Option<Pragma>> {
        Ok(match *words {
            ["nounroll"] | ["GCC", "nounroll"] => Some(Pragma::Unroll(1)),
            ["unroll"] | ["GCC", "unroll"] => Some(Pragma::Unroll(u32::MAX)),
            ["unroll", ref count @ ..] | ["GCC", "unroll", ref count @ ..] => {
                self.unroll(&tokens[tokens.len() - count.len()..], pos)?
            }
            ["clang", "loop", ..] => match (option(words, "unroll"), option(words, "unroll_count")) {
                (Some(at), _) => Some(Pragma::Unroll(if words[at] == "disable" { 1 } else { u32::MAX })),
                (_, Some(at)) => self.unroll(&tokens[at..=at], pos)?,
                _ => None,
            },
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON"] => Some(Pragma::Contract(Some(true))),
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => Some(Pragma::Contract(Some(false))),
            ["OPENCL" | "STDC", "FP_CONTRACT", "DEFAULT"] => Some(Pragma::Contract(None)),
            ["clang", "fp", ..] if option(words, "eval_method").is_some_and(|at| words[at] != "source") => {
                return self.refuse("another evaluation method", pos);
            }
            ["clang", "fp", ..] => option(words, "contract").map(|at| Pragma::Contract(Some(words[at] != "off"))),
            ["STDC", "FENV_ROUND", mode] if !matches!(mode, "FE_TONEAREST" | "FE_DYNAMIC") => {
                return self.refuse("another rounding mode", pos);
            }
            ["pack", "(", .., ")"] => self.pack(&tokens[2..tokens.len() - 1], pos)?,
            ["options", "align", "=", kind] | ["align", "=", kind] => match kind {
                "packed" => Some(self.change_packing("push", None, Some(1))),
                "natural" | "native" | "power" => Some(self.change_packing("push", None, Some(0))),
                "reset" => Some(self.change_packing("pop", None, None)),
                _ => return self.refuse("this alignment", pos),
            },
            ["weak", _] => Some(Pragma::Weak(tokens[1].symbol)),
            ["weak", _, "=", _] | ["redefine_extname", _, _] => return self.refuse("a second name for a symbol", pos),
            ["clang", "attribute", ref rest @ ..] => Some(self.attribute_pragma(rest, pos)?),
            ["clang" | "GCC", "diagnostic", ref rest @ ..] => Some(self.diagnostic(rest)),
            _ => None,
        })
    }

    fn for_preprocessor(&mut self, words: &[&str], tokens: &[Token], pos: Pos) -> Result<()> {
        match *words {
            ["once"] => self.include_once(),
            [verb @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let name = self.session.symbols.intern(name.trim_matches('"').as_bytes());
                let (saved, current) =
                    (self.state.stacks.macros.entry(name).or_default(), self.state.macros.entry(name));
                if verb == "push_macro" {
                    saved.push(current.clone());
                } else if let Some(definition) = saved.pop() {
                    *current = definition;
                }
            }
            ["GCC", "error", ref text @ ..] => return Err(self.session.error(pos, text.join(" "))),
            ["OPENCL", "EXTENSION", name, ":", "enable"] if name != "all" && !self.session.supports(name) => {
                let message = format!("this device does not have the extension '{name}'");
                self.session.warn(Warning::IgnoredPragma, tokens[2].pos, message);
            }
            _ => {}
        }
        Ok(())
    }

    fn refuse<T>(&mut self, what: &str, pos: Pos) -> Result<T> {
        Err(self.session.error(pos, format!("the pragma asks for {what}, which is not supported")))
    }

    fn unroll(&mut self, count: &[Token], pos: Pos) -> Result<Option<Pragma>> {
        let count = self.expand_list(count, pos)?;
        Ok(self.count(&count, pos)?.map(|count| Pragma::Unroll(count.max(1))))
    }

    /// The value of an expression of numbers alone.
    fn count(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<u32>> {
        if tokens.is_empty() || tokens.iter().any(|token| token.kind == Kind::Word) {
            return Ok(None);
        }
        Ok(self.evaluate(tokens, pos)?.try_into().ok())
    }

    /// `tokens` are those between the parentheses.
    fn pack(&mut self, tokens: &[Token], pos: Pos) -> Result<Option<Pragma>> {
        let tokens = self.expand_list(tokens, pos)?;
        let mut words = tokens.iter().filter(|token| token.kind == Kind::Word).map(|token| token.symbol);
        let verb = words.next().map_or(String::new(), |verb| self.session.name(verb));
        let bytes = match tokens.iter().find(|token| token.kind == Kind::Number) {
            Some(&number) => Some(self.count(&[number], pos)?.unwrap_or(u32::MAX)),
            None => tokens.is_empty().then_some(0),
        };
        if bytes.is_some_and(|bytes| bytes != 0 && !bytes.is_power_of_two()) {
            self.session.warn(
                Warning::IgnoredPragma,
                pos,
                "#pragma pack is ignored: its alignment is not a power of two",
            );
            return Ok(None);
        }
        let is_ignored = bytes > Some(LOOSEST_PACKING) || !matches!(&*verb, "" | "push" | "pop");
        Ok((!is_ignored).then(|| self.change_packing(&verb, words.next(), bytes)))
    }

    fn change_packing(&mut self, verb: &str, label: Option<Symbol>, bytes: Option<u32>) -> Pragma {
        let Stacks { packing, packings, .. } = &mut self.state.stacks;
        if verb == "push" {
            packings.push((label, *packing));
        } else if verb == "pop"
            && let Some(index) = packings.iter().rposition(|&(saved, _)| label.is_none() || saved == label)
        {
            *packing = packings[index].1;
            packings.truncate(index);
        }
        *packing = bytes.unwrap_or(*packing);
        Pragma::Pack(*packing)
    }

    /// `#pragma clang attribute`, which gives every declaration in a region an attribute.
    fn attribute_pragma(&mut self, words: &[&str], pos: Pos) -> Result<Pragma> {
        let has = |name: &str| words.iter().any(|word| extensions::plain(word) == name);
        if words.iter().any(|word| extensions::is_refused_attribute(word)) || has("weak") || has("internal_linkage") {
            return self.refuse("an attribute on every declaration", pos);
        }
        let open = &mut self.state.stacks.overloadable;
        if has("push") {
            open.push(open.last() == Some(&true));
        } else if has("pop") {
            open.pop();
        }
        if let Some(innermost) = open.last_mut() {
            *innermost |= has("overloadable");
        }
        Ok(Pragma::Overloadable(open.last() == Some(&true)))
    }

    fn diagnostic(&mut self, words: &[&str]) -> Pragma {
        let (saved, ignored) = (&mut self.state.stacks.warnings, &mut self.session.ignored);
        match *words {
            ["push"] => saved.push(*ignored),
            ["pop"] => *ignored = saved.pop().unwrap_or(*ignored),
            [level, group] => {
                ignored.set(WarningSet::named(group.trim_matches('"').trim_start_matches("-W")), level == "ignored")
            }
            _ => {}
        }
        Pragma::Ignore(*ignored)
    }
}

/// Where the value of `name(value)` is among the words.
fn option(words: &[&str], name: &str) -> Option<usize> {
    words.windows(4).position(|part| matches!(*part, [found, "(", _, ")"] if found == name)).map(|at| at + 2)
}
