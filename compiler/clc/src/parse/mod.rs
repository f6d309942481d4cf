//! The parser: recursive descent over the preprocessor's tokens, handing each construct to the checker.
//!
//! After an error it skips to the end of the statement or declaration, and goes on.

mod assembly;
mod attribute;
mod builtin;
mod coprthr;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod specifier;
mod statement;
mod tag;

use crate::ast::FunctionId;
use crate::check::{Checker, Entity};
use crate::lexer::{Kind, Token};
use crate::library::Overload;
use crate::limits;
use crate::options::Files;
use crate::preprocess::{self, Pragma, Tokens};
use crate::session::{Failed, Result, Session};
use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Parser<'a> {
    pub check: Checker<'a>,
    pub preprocessor: preprocess::State,
    files: &'a dyn Files,
    input: Input,
    overloads: FxHashMap<FunctionId, Overload>,
    /// The names that the library was asked about as variables.
    sought: FxHashSet<Symbol>,
    /// The built-in whose definition is being read.
    defining: Option<FunctionId>,
    jumps: statement::Jumps,
    /// Of `#pragma pack`, or 0.
    packing: u32,
    /// A pragma has made the functions from here on overloadable.
    overloadable: bool,
    /// In COPRTHR's dialect, where the text marks no kernel: the functions that are none.
    called: Option<FxHashSet<Symbol>>,
    /// The tokens that ranges in designators have had read again.
    repeated_tokens: usize,
    nesting: usize,
    /// Assignments and `?:` that wait for their right sides.
    chain: usize,
}

#[derive(Default)]
struct Input {
    tokens: Tokens,
    at: usize,
    /// How many pragmas have been obeyed.
    obeyed: usize,
}

impl<'a> Parser<'a> {
    pub fn new(session: Session<'a>, files: &'a dyn Files) -> Self {
        Self {
            check: Checker::new(session),
            preprocessor: preprocess::State::default(),
            files,
            input: Input::default(),
            overloads: FxHashMap::default(),
            sought: FxHashSet::default(),
            defining: None,
            jumps: statement::Jumps::default(),
            packing: 0,
            overloadable: false,
            called: None,
            repeated_tokens: 0,
            nesting: 0,
            chain: 0,
        }
    }

    /// The predefined macros and the library's prelude, in the outermost scope.
    pub fn read_prelude(&mut self) -> Result<()> {
        let Session { options, dialect, .. } = self.check.session;
        self.read("<built-in>", preprocess::predefined_text(options, dialect).as_bytes(), false)?;
        self.read("<prelude>", self.check.session.library.prelude(dialect).as_bytes(), false)?;
        if options.coprthr { self.read("<COPRTHR>", crate::coprthr::PRELUDE.as_bytes(), false) } else { Ok(()) }
    }

    pub fn read_program(&mut self, source: &[u8]) -> Result<()> {
        let options = self.check.session.options;
        self.check.enter_scope();
        self.read("<options>", preprocess::option_text(options).as_bytes(), true)?;
        self.preprocessor.includes.bytes = source.len();
        let tokens = self.preprocess(&options.file_name, source, true)?;
        self.parse(tokens, |this| {
            this.called = options.coprthr.then(|| this.names_in_bodies()).flatten();
            this.translation_unit()
        })
    }

    fn read(&mut self, name: &str, text: &[u8], is_users: bool) -> Result<()> {
        let tokens = self.preprocess(name, text, is_users)?;
        self.parse(tokens, Self::translation_unit)
    }

    fn preprocess(&mut self, name: &str, text: &[u8], is_users: bool) -> Result<Tokens> {
        let file = self.check.session.sources.add(name.into(), text, is_users);
        preprocess::preprocess(&mut self.check.session, &mut self.preprocessor, self.files, file)
    }

    /// Reads other tokens, then goes on where it was.
    fn parse<T>(&mut self, tokens: Tokens, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.input, Input { tokens, at: 0, obeyed: 0 });
        let result = rule(self);
        self.input = outer;
        result
    }

    fn translation_unit(&mut self) -> Result<()> {
        while self.peek().kind != Kind::End && !self.check.session.stopped {
            let start = self.input.at;
            self.obey_pragmas();
            if self.declaration(&mut Vec::new()).is_err() {
                self.recover(start);
                self.input.at += usize::from(self.input.at == start);
            }
        }
        self.obey_pragmas();
        if self.check.session.errors == 0 { Ok(()) } else { Err(Failed) }
    }

    /// Obeys the pragmas before the next token, and gives the unroll count among them.
    fn obey_pragmas(&mut self) -> Option<u32> {
        let mut unroll = None;
        while let Some(&(before, pragma)) = self.input.tokens.pragmas.get(self.input.obeyed)
            && before <= self.input.at
        {
            self.input.obeyed += 1;
            match pragma {
                Pragma::Unroll(count) => unroll = (before == self.input.at).then_some(count),
                Pragma::Contract(on) => self.check.contract = on.unwrap_or(!self.check.in_library()),
                Pragma::Pack(bytes) => self.packing = bytes,
                Pragma::Overloadable(on) => self.overloadable = on,
                Pragma::Weak(name) => self.check.make_weak(name),
                Pragma::Ignore(warnings) => self.check.session.ignored = warnings,
            }
        }
        unroll
    }

    /// Moves past the statement or declaration that began at `start` and had an error.
    fn recover(&mut self, start: usize) {
        let (failed_at, mut braces, mut parentheses) = (self.input.at, 0usize, 0usize);
        self.input.at = start;
        while self.peek().kind != Kind::End && !self.check.session.stopped {
            let symbol = self.peek().symbol;
            match symbol {
                sym::RBRACE if braces == 0 && self.input.at >= failed_at => return,
                sym::LBRACE => braces += 1,
                sym::RBRACE => braces = braces.saturating_sub(1),
                sym::LPAREN => parentheses += 1,
                sym::RPAREN => parentheses = parentheses.saturating_sub(1),
                _ => {}
            }
            self.next();
            let ends = matches!(symbol, sym::RBRACE | sym::SEMICOLON) && braces == 0 && parentheses == 0;
            if ends && self.input.at >= failed_at && !matches!(self.peek().symbol, sym::ELSE | sym::COMMA) {
                return;
            }
        }
    }

    fn ahead(&self, count: usize) -> Token {
        self.input.tokens.get(self.input.at + count)
    }

    fn peek(&self) -> Token {
        self.ahead(0)
    }

    fn at(&self, symbol: Symbol) -> bool {
        self.peek().symbol == symbol
    }

    fn next(&mut self) -> Token {
        let token = self.peek();
        self.input.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        let found = self.at(symbol);
        self.input.at += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: Symbol) -> Result<Pos> {
        if self.at(symbol) {
            return Ok(self.next().pos);
        }
        let wanted = format!("'{}'", self.check.session.name(symbol));
        // What is missing at the end of a line is reported there, not at the next line's first token.
        let (next, previous) = (self.peek(), self.input.tokens.get(self.input.at.saturating_sub(1)));
        let (session, sources) = (&self.check.session, &self.check.session.sources);
        let (place, spelling) = (sources.place(previous.pos), session.symbols.bytes(previous.symbol));
        if next.kind != Kind::Stray && place.line != sources.place(next.pos).line {
            let is_literal = place.text[place.offset..].starts_with(spelling);
            let end = Pos(previous.pos.0 + if is_literal { spelling.len() as u32 } else { 0 });
            return Err(self.check.error(end, format!("expected {wanted}")));
        }
        Err(self.expected(&wanted))
    }

    fn expected(&mut self, what: &str) -> Failed {
        let token = self.peek();
        let found = self.check.session.name(token.symbol);
        let message = match token.kind {
            Kind::End => format!("expected {what} at the end of the input"),
            Kind::Stray if found == "\"" || found == "'" => format!("missing the closing {found}"),
            Kind::Stray => format!("stray '{}' in the program", found.escape_debug()),
            _ => format!("expected {what} before '{found:.40}'"),
        };
        self.check.error(token.pos, message)
    }

    fn at_identifier(&self) -> bool {
        self.peek().kind == Kind::Word && !self.peek().symbol.is_keyword()
    }

    fn identifier(&mut self) -> Result<Token> {
        if self.at_identifier() { Ok(self.next()) } else { Err(self.expected("a name")) }
    }

    /// Whether a declaration or a type name begins with this token.
    fn begins_type(&self, token: Token) -> bool {
        token.symbol.begins_declaration()
            || match self.check.names.get(token.symbol) {
                Some(entity) => matches!(entity, Entity::Typedef(_)),
                None => token.symbol == sym::PLAIN_TYPEOF || self.tag_as_type(token.symbol).is_some(),
            }
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            let pos = self.peek().pos;
            return Err(self.check.session.past_limit(pos, "nesting", limits::NESTING));
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(sym::LPAREN)?;
        let result = self.nested(rule)?;
        self.expect(sym::RPAREN)?;
        Ok(result)
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let first_local = self.check.program.locals.len() as u32;
        self.check.enter_scope();
        let result = rule(self);
        self.check.leave_scope();
        if let Some(function) = &mut self.check.function {
            function.in_scope.truncate(function.in_scope.partition_point(|local| local.0 < first_local));
        }
        result
    }

    fn integer_constant(&mut self, what: &str) -> Result<i128> {
        let value = self.conditional()?;
        self.check.integer_constant(value, what)
    }
}
