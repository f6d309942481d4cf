//! The preprocessor: files in, the parser's tokens out.
//!
//! A macro's replacement goes on a stack of pending tokens, above a marker that enables the macro again. Files are
//! read, and directives obeyed, only while that stack is empty.

mod computed;
mod condition;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;

use crate::lexer::{Kind, Lexer, Token};
use crate::limits;
use crate::options::Files;
use crate::session::{Result, Session};
use crate::source::{File, Pos};
use crate::symbol::{Symbol, SymbolMap, sym};
use expand::Macro;
pub use include::Includes;
pub use pragma::Pragma;
pub use predefined::{option_text, predefined_text};
use std::rc::Rc;

/// What lasts from one text of a program to the next.
#[derive(Default)]
pub struct State {
    macros: SymbolMap<Option<Rc<Macro>>>,
    counter: usize,
    stacks: pragma::Stacks,
    pub includes: Includes,
}

/// What the parser needs of a token. A long table has millions.
#[derive(Clone, Copy)]
#[repr(Rust, packed)]
struct PackedToken(Kind, Symbol, Pos);

#[derive(Default)]
pub struct Tokens {
    /// The last is `Kind::End`.
    tokens: Vec<PackedToken>,
    /// Each with the index of the token that follows it.
    pub pragmas: Vec<(usize, Pragma)>,
}

impl Tokens {
    /// Past the end it gives the last.
    pub fn get(&self, index: usize) -> Token {
        let PackedToken(kind, symbol, pos) = self.tokens[index.min(self.tokens.len() - 1)];
        Token::new(kind, symbol, pos)
    }

    pub fn iter(&self) -> impl Iterator<Item = Token> {
        (0..self.tokens.len()).map(|index| self.get(index))
    }
}

struct OpenFile {
    file: Rc<File>,
    at: usize,
    at_line_start: bool,
    conditionals: Vec<directive::Conditional>,
}

struct Preprocessor<'p, 'a> {
    session: &'p mut Session<'a>,
    state: &'p mut State,
    files: &'p dyn Files,
    current: OpenFile,
    includers: Vec<OpenFile>,
    /// The next token is the last.
    pending: Vec<Token>,
    expanding: SymbolMap<bool>,
    pragmas: Vec<Pragma>,
    nesting: usize,
    work: usize,
    in_condition: bool,
}

impl OpenFile {
    fn new(file: Rc<File>) -> Self {
        Self { file, at: 0, at_line_start: true, conditionals: Vec::new() }
    }

    fn scan<T>(&mut self, read: impl FnOnce(&mut Lexer) -> T) -> T {
        let mut lexer = Lexer { text: &self.file.text, at: self.at, start: self.file.start };
        let result = read(&mut lexer);
        self.at = lexer.at;
        result
    }

    fn pos(&self) -> Pos {
        Pos(self.file.start + self.at as u32)
    }

    /// Steps over the newline, unless it is the last.
    fn next_line(&mut self) -> bool {
        let more = self.at + 1 < self.file.text.len();
        self.at += usize::from(more);
        self.at_line_start = true;
        more
    }
}

pub fn preprocess(session: &mut Session, state: &mut State, files: &dyn Files, file: Rc<File>) -> Result<Tokens> {
    let mut preprocessor = Preprocessor {
        session,
        state,
        files,
        current: OpenFile::new(file),
        includers: Vec::new(),
        pending: Vec::new(),
        expanding: SymbolMap::default(),
        pragmas: Vec::new(),
        nesting: 0,
        work: 0,
        in_condition: false,
    };
    preprocessor.check_encoding()?;
    // The parser goes through the same pragmas again.
    let ignored = preprocessor.session.ignored;
    let tokens = preprocessor.run();
    session.ignored = ignored;
    tokens
}

impl Preprocessor<'_, '_> {
    fn run(&mut self) -> Result<Tokens> {
        let mut output = Tokens::default();
        loop {
            let mut token = self.expanded()?;
            if token.symbol == sym::PRAGMA_OPERATOR {
                let Some(pragma) = self.pragma_operator(token.pos)? else { continue };
                token = pragma;
            }
            match token.kind {
                Kind::Pragma => output.pragmas.push((output.tokens.len(), self.pragmas[token.index as usize])),
                Kind::End => {
                    let pos = output.tokens.last().map_or(token.pos, |last| last.2);
                    output.tokens.push(PackedToken(Kind::End, token.symbol, pos));
                    output.tokens.shrink_to_fit();
                    return Ok(output);
                }
                _ if output.tokens.len() == limits::TOKENS => {
                    return Err(self.session.past_limit(token.pos, "the number of tokens", limits::TOKENS));
                }
                _ => {
                    let symbol = token.symbol.canonical(self.session.dialect.version);
                    output.tokens.push(PackedToken(token.kind, symbol, token.pos))
                }
            }
        }
    }

    /// Counts tokens against the limit on macro expansion.
    fn spend(&mut self, tokens: usize, pos: Pos) -> Result<()> {
        self.work += tokens;
        if self.work > limits::EXPANSION_TOKENS {
            let limit = format_args!("{} tokens", limits::EXPANSION_TOKENS);
            return Err(self.session.past_limit(pos, "macro expansion and inclusion", limit));
        }
        Ok(())
    }

    fn nested<T>(&mut self, pos: Pos, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            return Err(self.session.past_limit(pos, "nesting", limits::NESTING));
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    fn definition(&self, name: Symbol) -> Option<&Rc<Macro>> {
        self.state.macros.get(name)?.as_ref()
    }

    /// The next token, unexpanded.
    fn raw(&mut self) -> Result<Token> {
        while let Some(mut token) = self.pending.pop() {
            if token.kind == Kind::EndOfMacro {
                *self.expanding.entry(Symbol(token.index)) = false;
                continue;
            }
            token.painted |= self.expanding.get(token.symbol) == Some(&true);
            return Ok(token);
        }
        loop {
            let mut token = self.lex()?;
            let first = std::mem::take(&mut self.current.at_line_start);
            if token.kind == Kind::End {
                if !self.current.next_line() && !self.leave_file()? {
                    return Ok(token);
                }
            } else if first && token.symbol == sym::HASH {
                if let Some(pragma) = self.directive()? {
                    return Ok(pragma);
                }
            } else {
                token.after_space |= first;
                return Ok(token);
            }
        }
    }

    /// The next token of the current line.
    fn lex(&mut self) -> Result<Token> {
        let token = self.current.scan(|lexer| lexer.next(&mut self.session.symbols));
        if token.kind == Kind::UnclosedComment {
            return Err(self.session.error(token.pos, "unterminated comment"));
        }
        // Looking for the end of an unclosed quote reads the rest of the line.
        let rest = || self.current.file.text[self.current.at..].iter().take_while(|&&byte| byte != b'\n').count();
        self.spend(if token.kind == Kind::Stray { 1 + rest() / 8 } else { 1 }, token.pos)?;
        Ok(token)
    }

    fn rest_of_line(&mut self) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        loop {
            match self.lex()? {
                Token { kind: Kind::End, .. } => return Ok(tokens),
                token => tokens.push(token),
            }
        }
    }

    /// The tokens of a text that the preprocessor made, all placed at `pos`.
    fn tokenise(&mut self, text: &[u8], pos: Pos) -> Result<Vec<Token>> {
        self.spend(text.len(), pos)?;
        let mut lexer = Lexer { text, at: 0, start: 0 };
        let mut tokens = Vec::new();
        loop {
            match lexer.next(&mut self.session.symbols) {
                Token { kind: Kind::End | Kind::UnclosedComment, .. } => return Ok(tokens),
                token => tokens.push(Token { pos, ..token }),
            }
        }
    }

    /// The tokens as text, with one space wherever they had any.
    fn spell(&mut self, tokens: &[Token]) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for token in tokens {
            self.spend(self.session.symbols.bytes(token.symbol).len(), token.pos)?;
            if token.after_space && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(self.session.symbols.bytes(token.symbol));
        }
        Ok(text)
    }
}
