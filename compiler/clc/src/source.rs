//! Source text and places in it. All files share one range of positions.

use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pos(pub u32);

/// A file after translation phases 1 and 2: every line ends in `\n`, and trigraphs and splices are gone.
pub struct File {
    pub name: Rc<str>,
    pub text: Vec<u8>,
    pub start: u32,
    /// Where each physical line begins in `text`.
    lines: Vec<u32>,
    /// False for the library's text.
    pub is_users: bool,
}

/// A position as the user sees it, after `#line`.
pub struct Place<'a> {
    pub file: &'a Rc<str>,
    pub line: u32,
    /// In bytes, from 0.
    pub offset: usize,
    /// The physical line.
    pub text: &'a [u8],
}

#[derive(Default)]
pub struct Sources {
    files: Vec<Rc<File>>,
    /// From each `#line` on: the file's name, and what to add to the physical line.
    renumberings: BTreeMap<Pos, (Rc<str>, u32)>,
}

impl Sources {
    pub fn add(&mut self, name: Rc<str>, bytes: &[u8], is_users: bool) -> Rc<File> {
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() as u32 + 1);
        let (text, lines) = splice(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes));
        let file = Rc::new(File { name, text, start, lines, is_users });
        self.files.push(file.clone());
        file
    }

    pub fn file(&self, pos: Pos) -> &File {
        &self.files[self.files.partition_point(|file| file.start <= pos.0) - 1]
    }

    /// Gives the line after the one that holds `pos` the number `line`.
    pub fn renumber(&mut self, pos: Pos, line: u32, name: Option<Rc<str>>) {
        let name = name.unwrap_or_else(|| self.place(pos).file.clone());
        let file = self.file(pos);
        let next = file.line_index(pos) as u32 + 1;
        self.renumberings.insert(pos, (name, line.wrapping_sub(next + 1)));
    }

    pub fn place(&self, pos: Pos) -> Place<'_> {
        let file = self.file(pos);
        let index = file.line_index(pos);
        let begin = file.lines[index] as usize;
        let end = file.lines.get(index + 1).map_or(file.text.len(), |&end| end as usize);
        let (name, shift) = match self.renumberings.range(Pos(file.start)..pos).next_back() {
            Some((_, (name, shift))) => (name, *shift),
            None => (&file.name, 0),
        };
        let line = (index as u32 + 1).wrapping_add(shift);
        Place { file: name, line, offset: (pos.0 - file.start) as usize - begin, text: &file.text[begin..end] }
    }
}

impl File {
    fn line_index(&self, pos: Pos) -> usize {
        self.lines.partition_point(|&begin| begin <= pos.0 - self.start) - 1
    }
}

fn splice(mut rest: &[u8]) -> (Vec<u8>, Vec<u32>) {
    let mut text = Vec::with_capacity(rest.len() + 1);
    let mut lines = vec![0];
    while let Some(plain) = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r' | b'\\' | b'?')) {
        text.extend_from_slice(&rest[..plain]);
        let (byte, after) = match rest[plain..] {
            [b'?', b'?', last, ..] if let Some(byte) = trigraph(last) => (byte, &rest[plain + 3..]),
            [b'\r', b'\n', ..] => (b'\n', &rest[plain + 2..]),
            [b'\r', ..] => (b'\n', &rest[plain + 1..]),
            _ => (rest[plain], &rest[plain + 1..]),
        };
        rest = after;
        if byte == b'\\' {
            let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            if let [b'\r', b'\n', next @ ..] | [b'\n' | b'\r', next @ ..] = &rest[blanks..] {
                rest = next;
                lines.push(text.len() as u32);
                continue;
            }
        }
        text.push(byte);
        if byte == b'\n' {
            lines.push(text.len() as u32);
        }
    }
    text.extend_from_slice(rest);
    text.push(b'\n');
    (text, lines)
}

fn trigraph(last: u8) -> Option<u8> {
    b"=/'()!<>-".iter().position(|&byte| byte == last).map(|index| b"#\\^[]|{}~"[index])
}
