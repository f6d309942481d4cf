//! What `clcc` and `libstdcl` agree on: how kernels are compiled, and how they lie in an object file.
//!
//! Each source file becomes one ELF note with the owner `STDCL`, whose type is the format's version. A linker joins the
//! notes of any number of objects and maps them with the program, so nothing has to register them. A note is a series
//! of fields, each a tag and a length of 4 little-endian bytes and then the content. Unknown tags are passed over.
#![forbid(unsafe_code)]

use goblin::elf::Elf;
use goblin::elf::section_header::SHT_NOTE;

/// What `#include <stdcl.h>` gives a kernel.
pub const KERNEL_HEADER: (&str, &str) = ("stdcl.h", include_str!("../../include/stdcl_kernel.h"));
/// The options of every kernel, on any driver.
pub const OPTIONS: [&str; 2] = ["-D__STDCL__", "-cl-kernel-arg-info"];
/// Those that only epicl's platform gets.
pub const EPICL_OPTIONS: [&str; 2] = ["-D__coprthr__", "-epicl-coprthr"];
pub const CPU_OPTION: &str = "-D__CPU__";
/// A `cl_kernel` that `clcc -k` defines points to these bytes, and the kernel's name follows them.
pub const SYMBOL_MAGIC: &str = "STDCLSYM";

const OWNER: &[u8] = b"STDCL\0";
const VERSION: u32 = 1;
/// Of the notes that `clcc` writes. Other owners' may have 8.
pub const NOTE_ALIGNMENT: usize = 4;

mod tag {
    pub const FILE: u32 = 1;
    pub const OPTION: u32 = 2;
    pub const KERNEL: u32 = 3;
    pub const TARGET: u32 = 4;
    pub const SOURCE: u32 = 5;
    pub const BINARY: u32 = 6;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not an ELF file: {0}")]
    NotElf(#[from] goblin::error::Error),
    #[error("its kernels are damaged")]
    Damaged,
    #[error("its kernels have format version {0}, and this epicl reads only {VERSION}")]
    Version(u32),
}

/// One source file, as `clcc` left it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unit<'a> {
    pub file: &'a str,
    /// The user's, for building the source again.
    pub options: Vec<&'a str>,
    pub kernels: Vec<&'a str>,
    /// What the binary has code for.
    pub targets: Vec<&'a str>,
    pub source: Option<&'a [u8]>,
    /// A program binary of epicl's.
    pub binary: Option<&'a [u8]>,
}

fn take_word(bytes: &mut &[u8]) -> Result<u32, Error> {
    let (word, rest) = bytes.split_first_chunk().ok_or(Error::Damaged)?;
    *bytes = rest;
    Ok(u32::from_le_bytes(*word))
}

fn take_padded<'a>(bytes: &mut &'a [u8], length: u32, alignment: usize) -> Result<&'a [u8], Error> {
    let taken = bytes.get(..length as usize).ok_or(Error::Damaged)?;
    *bytes = bytes.get(taken.len().next_multiple_of(alignment)..).unwrap_or_default();
    Ok(taken)
}

impl<'a> Unit<'a> {
    /// The whole note, with its header.
    pub fn note(&self) -> Vec<u8> {
        let texts = |tag, texts: &[&'a str]| texts.iter().map(|text| (tag, text.as_bytes())).collect::<Vec<_>>();
        let mut fields = texts(tag::FILE, &[self.file]);
        fields.extend(texts(tag::OPTION, &self.options));
        fields.extend(texts(tag::KERNEL, &self.kernels));
        fields.extend(texts(tag::TARGET, &self.targets));
        fields.extend(self.source.map(|source| (tag::SOURCE, source)));
        fields.extend(self.binary.map(|binary| (tag::BINARY, binary)));

        let length: usize = fields.iter().map(|(_, content)| 8 + content.len()).sum();
        let mut note = [OWNER.len() as u32, length as u32, VERSION].map(u32::to_le_bytes).concat();
        note.extend(OWNER);
        note.resize(note.len().next_multiple_of(NOTE_ALIGNMENT), 0);
        for (tag, content) in fields {
            note.extend([tag, content.len() as u32].map(u32::to_le_bytes).concat());
            note.extend(content);
        }
        note.resize(note.len().next_multiple_of(NOTE_ALIGNMENT), 0);
        note
    }

    fn parse(mut fields: &'a [u8]) -> Result<Self, Error> {
        let mut unit = Self::default();
        while !fields.is_empty() {
            let (tag, length) = (take_word(&mut fields)?, take_word(&mut fields)?);
            let content = take_padded(&mut fields, length, 1)?;
            let text = || str::from_utf8(content).map_err(|_| Error::Damaged);
            match tag {
                tag::FILE => unit.file = text()?,
                tag::OPTION => unit.options.push(text()?),
                tag::KERNEL => unit.kernels.push(text()?),
                tag::TARGET => unit.targets.push(text()?),
                tag::SOURCE => unit.source = Some(content),
                tag::BINARY => unit.binary = Some(content),
                _ => {}
            }
        }
        Ok(unit)
    }
}

/// The units in a section or a segment of notes.
pub fn in_notes(mut notes: &[u8]) -> Result<Vec<Unit<'_>>, Error> {
    let mut units = Vec::new();
    while !notes.is_empty() {
        let [owner, length, version] = [take_word(&mut notes)?, take_word(&mut notes)?, take_word(&mut notes)?];
        let owner = take_padded(&mut notes, owner, NOTE_ALIGNMENT)?;
        let fields = take_padded(&mut notes, length, NOTE_ALIGNMENT)?;
        match (owner, version) {
            (OWNER, VERSION) => units.push(Unit::parse(fields)?),
            (OWNER, _) => return Err(Error::Version(version)),
            _ => {}
        }
    }
    Ok(units)
}

pub fn is_elf(file: &[u8]) -> bool {
    file.starts_with(goblin::elf::header::ELFMAG)
}

/// The units in an object, a program or a shared library.
pub fn in_file(file: &[u8]) -> Result<Vec<Unit<'_>>, Error> {
    let mut units = Vec::new();
    for section in Elf::parse(file)?.section_headers {
        if section.sh_type == SHT_NOTE && section.sh_addralign == NOTE_ALIGNMENT as u64 {
            units.extend(in_notes(section.file_range().and_then(|range| file.get(range)).ok_or(Error::Damaged)?)?);
        }
    }
    Ok(units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read_among_other_notes_and_a_cut_is_noticed() {
        let stored = b"\x06\0\0\0\x26\0\0\0\x01\0\0\0STDCL\0\0\0\
            \x01\0\0\0\x04\0\0\0a.cl\x03\0\0\0\x01\0\0\0k\x06\0\0\0\x09\0\0\0EPICLBIN!\0\0";
        let unit = Unit { file: "a.cl", kernels: vec!["k"], binary: Some(b"EPICLBIN!"), ..Unit::default() };
        assert_eq!(unit.note(), stored);
        let other = b"\x04\0\0\0\x01\0\0\0\x03\0\0\0GNU\0x\0\0\0";
        assert_eq!(in_notes(&[stored, &other[..], stored].concat()).unwrap(), [unit.clone(), unit]);
        assert!((1..stored.len() - 2).all(|length| in_notes(&stored[..length]).is_err()));
    }
}
