//! `#include`: finding files, each of which is read once.

use super::{OpenFile, Preprocessor};
use crate::lexer::Token;
use crate::session::Result;
use crate::source::{File, Pos};
use crate::symbol::sym;
use crate::{coprthr, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

#[derive(Default)]
pub struct Includes {
    /// Every question to `Files`, with its answer.
    pub reads: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The size of the user's files so far.
    pub bytes: usize,
    on_disk: FxHashMap<PathBuf, Option<Rc<File>>>,
    embedded: FxHashMap<usize, Rc<File>>,
    /// The files that said `#pragma once`.
    once: FxHashSet<PathBuf>,
    included: FxHashSet<PathBuf>,
}

/// Without `.`, and without `..` where a name precedes it.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}

impl Preprocessor<'_, '_> {
    pub(super) fn include(&mut self, directive: Token) -> Result<()> {
        let tokens = self.rest_of_line()?;
        let pos = tokens.first().map_or(directive.pos, |first| first.pos);
        let (name, quoted) = self.header_name(&tokens, pos)?;
        let is_of_coprthr = coprthr::is_header(&name);
        // Only a header in quotes may be the application's own; the search path leads to the host's.
        let is_skipped = is_of_coprthr && self.session.options.coprthr && (!quoted || name == "stdcl.h");
        let file = if is_skipped { None } else { self.find(&name, quoted, directive, pos)? };
        let Some(file) = file else {
            if is_of_coprthr && self.session.options.coprthr {
                return Ok(());
            }
            let failed = self.session.error(pos, format!("cannot find the include file '{name}'"));
            return Err(if is_of_coprthr { self.session.suggest_coprthr() } else { failed });
        };
        let (path, includes) = (normalised(Path::new(&*file.name)), &mut self.state.includes);
        let is_repeated = !includes.included.insert(path.clone());
        if directive.symbol == sym::IMPORT {
            includes.once.insert(path.clone());
        }
        if is_repeated && includes.once.contains(&path) {
            return Ok(());
        }
        if self.includers.len() == limits::INCLUDE_DEPTH {
            return Err(self.session.past_limit(pos, "the depth of #include", limits::INCLUDE_DEPTH));
        }
        // Lines that a conditional skips make no tokens, but take time.
        self.spend(16 + file.text.len() / 32, pos)?;
        self.includers.push(std::mem::replace(&mut self.current, OpenFile::new(file)));
        self.check_encoding()
    }

    pub(super) fn has_include(&mut self, operand: &[Token], operator: Token) -> Result<bool> {
        let (name, quoted) = self.header_name(operand, operator.pos)?;
        Ok(self.find(&name, quoted, operator, operator.pos)?.is_some())
    }

    pub(super) fn include_once(&mut self) {
        let path = normalised(Path::new(&*self.current.file.name));
        self.state.includes.included.insert(path.clone());
        self.state.includes.once.insert(path);
    }

    /// Tells whether there is an includer to go on with.
    pub(super) fn leave_file(&mut self) -> Result<bool> {
        if let Some(open) = self.current.conditionals.last() {
            return Err(self.session.error(open.pos, "this conditional has no #endif"));
        }
        Ok(self.includers.pop().map(|includer| self.current = includer).is_some())
    }

    pub(super) fn check_encoding(&mut self) -> Result<()> {
        if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] = self.current.file.text[..] {
            return Err(self.session.error(self.current.pos(), "the file is in UTF-16; save it as UTF-8"));
        }
        Ok(())
    }

    /// The name, and whether it was in quotes.
    fn header_name(&mut self, tokens: &[Token], pos: Pos) -> Result<(String, bool)> {
        let mut text = self.spell(tokens)?;
        if !matches!(text.first(), Some(b'"' | b'<')) {
            let expanded = self.expand_list(tokens, pos)?;
            text = self.spell(&expanded)?;
        }
        let text = String::from_utf8_lossy(&text);
        let between = |open, close| Some(text.strip_prefix(open)?.split_once(close)?.0.to_owned());
        let name = between('"', '"').map(|name| (name, true)).or_else(|| Some((between('<', '>')?, false)));
        name.ok_or_else(|| self.session.error(pos, "expected \"FILE\" or <FILE>"))
    }

    fn find(&mut self, name: &str, quoted: bool, directive: Token, pos: Pos) -> Result<Option<Rc<File>>> {
        let (options, current) = (self.session.options, Path::new(&*self.current.file.name).to_owned());
        let is_next = matches!(directive.symbol, sym::INCLUDE_NEXT | sym::HAS_INCLUDE_NEXT);
        let beside = current.parent().filter(|_| quoted && !is_next).map(|folder| folder.join(name));
        let embedded = beside.iter().map(PathBuf::as_path).chain([Path::new(name)]).filter(|_| !is_next);
        for path in embedded.map(normalised) {
            let Some(index) = options.headers.iter().position(|(name, _)| normalised(Path::new(name)) == path) else {
                continue;
            };
            if !self.state.includes.embedded.contains_key(&index) {
                let file = self.load(&options.headers[index].0, &options.headers[index].1, pos)?;
                self.state.includes.embedded.insert(index, file);
            }
            return Ok(self.state.includes.embedded.get(&index).cloned());
        }
        let folders = || options.include_dirs.iter();
        let own = || {
            folders()
                .position(|folder| folder.join(name) == current)
                .or_else(|| folders().position(|folder| current.starts_with(folder)))
        };
        let searched = if is_next { own().map_or(0, |index| index + 1) } else { 0 };
        let in_folders = folders().skip(searched).map(|folder| folder.join(name));
        for path in beside.into_iter().chain(in_folders).chain([name.into()]) {
            if !self.state.includes.on_disk.contains_key(&path) {
                self.spend(256, pos)?;
                let bytes = self.files.read(&path);
                let file = bytes.as_ref().map(|bytes| self.load(&path.to_string_lossy(), bytes, pos)).transpose()?;
                self.state.includes.reads.push((path.clone(), bytes));
                self.state.includes.on_disk.insert(path.clone(), file);
            }
            if let Some(file) = &self.state.includes.on_disk[&path] {
                return Ok(Some(file.clone()));
            }
        }
        Ok(None)
    }

    fn load(&mut self, name: &str, bytes: &[u8], pos: Pos) -> Result<Rc<File>> {
        self.state.includes.bytes += bytes.len();
        if self.state.includes.bytes > limits::SOURCE_BYTES {
            return Err(self.session.past_limit(
                pos,
                "the size of the source",
                limits::Bytes(limits::SOURCE_BYTES as u64),
            ));
        }
        Ok(self.session.sources.add(name.into(), bytes, self.current.file.is_users))
    }
}
