//! Text to preprocessing tokens, a line at a time.

use crate::source::Pos;
use crate::symbol::{Symbol, Symbols, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A byte that begins no token, or a quote that is not closed.
    Stray,
    UnclosedComment,
    /// Of the line, of a list or of the input.
    End,
    /// In a macro's body. `index` counts its parameters.
    Parameter,
    /// Follows a macro's replacement. `index` is the macro's name.
    EndOfMacro,
    /// `index` counts the pragmas.
    Pragma,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub after_space: bool,
    /// A macro's name inside its own replacement, which never expands.
    pub painted: bool,
    pub symbol: Symbol,
    pub index: u32,
    pub pos: Pos,
}

impl Token {
    pub fn new(kind: Kind, symbol: Symbol, pos: Pos) -> Self {
        Self { kind, after_space: false, painted: false, symbol, index: 0, pos }
    }

    /// A token without a spelling.
    pub fn marker(kind: Kind, index: u32, pos: Pos) -> Self {
        Self { index, ..Self::new(kind, sym::EMPTY, pos) }
    }
}

/// `text` ends in a newline.
pub struct Lexer<'t> {
    pub text: &'t [u8],
    pub at: usize,
    pub start: u32,
}

fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

/// The length of a no-break space or a byte order mark, which editors leave where nobody sees them.
fn wide_space(text: &[u8]) -> Option<usize> {
    match text {
        [0xC2, 0xA0, ..] => Some(2),
        [0xEF, 0xBB, 0xBF, ..] => Some(3),
        _ => None,
    }
}

impl Lexer<'_> {
    /// Gives `Kind::End` at a newline, and stays there.
    pub fn next(&mut self, symbols: &mut Symbols) -> Token {
        let before = self.at;
        let closed = self.skip_space();
        let (begin, rest) = (self.at, &self.text[self.at..]);
        let pos = Pos(self.start + begin as u32);
        if !closed {
            return Token::marker(Kind::UnclosedComment, 0, pos);
        }
        let (kind, length) = match rest {
            [] | [b'\n', ..] => return Token::marker(Kind::End, 0, pos),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [b'"', ..] => quoted_length(rest).map_or((Kind::Stray, 1), |length| (Kind::String, length)),
            [b'\'', ..] => quoted_length(rest).map_or((Kind::Stray, 1), |length| (Kind::Character, length)),
            [b'L', b'\'', ..] if let Some(length) = quoted_length(&rest[1..]) => (Kind::Character, length + 1),
            [first, ..] if continues_word(*first) => (Kind::Word, word_length(rest)),
            _ if let Some((symbol, length)) = punctuator(rest) => {
                self.at += length;
                return Token { after_space: begin > before, ..Token::new(Kind::Punctuator, symbol, pos) };
            }
            _ => (Kind::Stray, 1),
        };
        self.at += length;
        Token { after_space: begin > before, ..Token::new(kind, symbols.intern(&rest[..length]), pos) }
    }

    /// False, at the comment's start, if one is not closed.
    pub fn skip_space(&mut self) -> bool {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [b' ' | b'\t' | 0x0B | 0x0C | 0, ..] => 1,
                [b'/', b'/', ..] => rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()),
                [b'/', b'*', body @ ..] => match body.windows(2).position(|pair| matches!(pair, [b'*', b'/'])) {
                    Some(length) => length + 4,
                    None => return false,
                },
                _ if let Some(length) = wide_space(rest) => length,
                _ => return true,
            }
        }
    }

    /// Moves to the newline without making tokens. False, at the comment's start, if one is not closed.
    pub fn skip_line(&mut self) -> bool {
        loop {
            let rest = &self.text[self.at..];
            self.at += rest.iter().position(|byte| matches!(byte, b'\n' | b'/' | b'"' | b'\'')).unwrap_or(rest.len());
            match &self.text[self.at..] {
                [] | [b'\n', ..] => return true,
                [b'/', b'/' | b'*', ..] if self.skip_space() => {}
                [b'/', b'/' | b'*', ..] => return false,
                [b'/', ..] => self.at += 1,
                rest => {
                    let line = || rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
                    self.at += quoted_length(rest).unwrap_or_else(line);
                }
            }
        }
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 1;
    while length < text.len() && continues_word(text[length]) && wide_space(&text[length..]).is_none() {
        length += 1;
    }
    length
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match text[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [byte, ..] if byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_' => 1,
            _ => return length,
        }
    }
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        length += match *text.get(length)? {
            b'\n' => return None,
            b'\\' if text.get(length + 1) != Some(&b'\n') => 2,
            byte if byte == text[0] => return Some(length + 1),
            _ => 1,
        }
    }
}

fn punctuator(text: &[u8]) -> Option<(Symbol, usize)> {
    use sym::*;
    Some(match text {
        [b'%', b':', b'%', b':', ..] => (PASTE, 4),
        [b'.', b'.', b'.', ..] => (ELLIPSIS, 3),
        [b'<', b'<', b'=', ..] => (SHL_ASSIGN, 3),
        [b'>', b'>', b'=', ..] => (SHR_ASSIGN, 3),
        [b'-', b'>', ..] => (ARROW, 2),
        [b'+', b'+', ..] => (INCREMENT, 2),
        [b'-', b'-', ..] => (DECREMENT, 2),
        [b'<', b'<', ..] => (SHL, 2),
        [b'>', b'>', ..] => (SHR, 2),
        [b'&', b'&', ..] => (AND, 2),
        [b'|', b'|', ..] => (OR, 2),
        [b'#', b'#', ..] => (PASTE, 2),
        [b'<', b'=', ..] => (LE, 2),
        [b'>', b'=', ..] => (GE, 2),
        [b'=', b'=', ..] => (EQ, 2),
        [b'!', b'=', ..] => (NE, 2),
        [b'*', b'=', ..] => (STAR_ASSIGN, 2),
        [b'/', b'=', ..] => (SLASH_ASSIGN, 2),
        [b'%', b'=', ..] => (PERCENT_ASSIGN, 2),
        [b'+', b'=', ..] => (PLUS_ASSIGN, 2),
        [b'-', b'=', ..] => (MINUS_ASSIGN, 2),
        [b'&', b'=', ..] => (AMPERSAND_ASSIGN, 2),
        [b'^', b'=', ..] => (CARET_ASSIGN, 2),
        [b'|', b'=', ..] => (BAR_ASSIGN, 2),
        [b'<', b':', ..] => (LBRACKET, 2),
        [b':', b'>', ..] => (RBRACKET, 2),
        [b'<', b'%', ..] => (LBRACE, 2),
        [b'%', b'>', ..] => (RBRACE, 2),
        [b'%', b':', ..] => (HASH, 2),
        _ => (single_punctuator(*text.first()?)?, 1),
    })
}

fn single_punctuator(byte: u8) -> Option<Symbol> {
    use sym::*;
    Some(match byte {
        b'(' => LPAREN,
        b')' => RPAREN,
        b'[' => LBRACKET,
        b']' => RBRACKET,
        b'{' => LBRACE,
        b'}' => RBRACE,
        b'.' => DOT,
        b'&' => AMPERSAND,
        b'*' => STAR,
        b'+' => PLUS,
        b'-' => MINUS,
        b'~' => TILDE,
        b'!' => BANG,
        b'/' => SLASH,
        b'%' => PERCENT,
        b'<' => LT,
        b'>' => GT,
        b'^' => CARET,
        b'|' => BAR,
        b'?' => QUESTION,
        b':' => COLON,
        b';' => SEMICOLON,
        b',' => COMMA,
        b'#' => HASH,
        b'=' => ASSIGN,
        _ => return None,
    })
}
