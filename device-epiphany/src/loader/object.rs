//! Reads a kernel's relocatable ELF, keeping the sections that its entry can reach.

use super::link::{self, Kind};
use super::{ObjectError, settle, stack};
use epicl_abi::launch::ENTRY_SYMBOL;
use epicl_chip::registers::BANK_BYTES;
use epicl_chip::{ELF_MACHINE, Instruction};
use epicl_lower_epiphany::Summary;
use epicl_lower_epiphany::protocol::{
    MAIN_SYMBOL, OLDEST_VERSION, RESIDENT_SECTION, SUMMARY_SECTION, VERSION, VERSION_ADDRESS,
};
use goblin::elf::section_header::{SHN_ABS, SHT_NOBITS};
use goblin::elf::{Elf, Sym, header};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// The sections' limit, which keeps sums of sizes far from overflow.
const MOST_BYTES: u64 = epicl_chip::DRAM_BYTES as u64;

/// An offset in a section, or an address where there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub section: Option<usize>,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: usize,
    pub kind: Kind,
    pub target: Symbol,
}

#[derive(Clone)]
pub struct Section {
    pub bytes: Vec<u8>,
    pub align: u32,
    pub is_code: bool,
    pub relocations: Vec<Relocation>,
    /// The targets of its branches into other sections, which a branch may be too short for.
    pub far_targets: Vec<Symbol>,
}

impl Section {
    /// `position` is the section's own.
    pub fn add(&mut self, position: usize, relocation @ Relocation { kind, target, .. }: Relocation) {
        if kind == Kind::Branch && target.section != Some(position) && !self.far_targets.contains(&target) {
            self.far_targets.push(target);
        }
        self.relocations.push(relocation);
    }

    /// Each instruction of a section of code, with its offset.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, Instruction)> {
        let at = |offset: usize| {
            let word = std::array::from_fn(|index| self.bytes.get(offset + index).copied().unwrap_or(0));
            (offset < self.bytes.len()).then(|| (offset, Instruction::decode(u32::from_le_bytes(word))))
        };
        std::iter::successors(at(0), move |&(offset, last)| at(offset + usize::from(last.length)))
    }

    pub fn veneers_offset(&self) -> u32 {
        (self.bytes.len() as u32).next_multiple_of(4)
    }

    /// With room for the veneers.
    pub fn size(&self) -> u32 {
        self.veneers_offset() + link::VENEER_BYTES * self.far_targets.len() as u32
    }
}

pub struct Relocatable {
    /// Differs from that of every other object in the process.
    pub id: u64,
    /// [`Self::RESIDENT`], [`Self::ENTRY`], then the others.
    pub sections: Vec<Section>,
    pub entry: Symbol,
    /// The dispatcher, linked for address 0.
    pub resident: Vec<u8>,
    /// At least what a call of the entry uses, where the code tells.
    pub stack_bytes: Option<u32>,
    pub summary: Summary,
    /// The addresses of the routines that [`settle`] calls.
    settle: Option<[u32; 2]>,
    settled: OnceLock<Box<Self>>,
}

impl Relocatable {
    pub const RESIDENT: usize = 0;
    pub const ENTRY: usize = 1;

    pub fn parse(bytes: &[u8]) -> Result<Self, ObjectError> {
        let elf = Elf::parse(bytes).map_err(|error| ObjectError::Elf(error.into()))?;
        if (elf.header.e_machine, elf.header.e_type) != (ELF_MACHINE, header::ET_REL) {
            return Err(ObjectError::Foreign);
        }
        let named = |name| elf.section_headers.iter().position(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(name));
        let resident = named(RESIDENT_SECTION).ok_or(ObjectError::Damaged)?;
        let mut reader = Reader { elf: &elf, bytes, reached: vec![resident], total: 0 };
        // e-gcc of 2015 and before, and upstream's, put an underscore before each C name.
        let find = |name| {
            elf.syms
                .iter()
                .find(|it| elf.strtab.get_at(it.st_name).is_some_and(|it| it.trim_start_matches('_') == name))
        };
        let entry = find(MAIN_SYMBOL).or(find(ENTRY_SYMBOL)).ok_or(ObjectError::Damaged)?;
        let entry = reader.symbol(&entry, 0)?;
        let mut sections = Vec::new();
        while let Some(&index) = reader.reached.get(sections.len()) {
            sections.push(reader.section(index, sections.len())?);
        }
        let dispatcher = &sections[Self::RESIDENT];
        let version = dispatcher.bytes.get(VERSION_ADDRESS as usize..).and_then(<[u8]>::first_chunk);
        if !version.is_some_and(|&word| (OLDEST_VERSION..=VERSION).contains(&u32::from_le_bytes(word)))
            || dispatcher.size() > BANK_BYTES
            || entry.section != Some(Self::ENTRY)
        {
            return Err(ObjectError::Version);
        }
        let summary = match named(SUMMARY_SECTION).filter(|_| version == Some(&VERSION.to_le_bytes())) {
            Some(index) => {
                let text = elf.section_headers[index].file_range().and_then(|range| bytes.get(range));
                text.and_then(Summary::from_bytes).ok_or(ObjectError::Damaged)?
            }
            None => Summary::UNKNOWN,
        };
        let settle = find("epicl_settle").zip(find("epicl_settle_sum"));
        Ok(Self {
            id: next_id(),
            resident: link::relocate(dispatcher, 0, &vec![0; sections.len()])?,
            stack_bytes: stack::deepest(&sections, Self::ENTRY),
            sections,
            entry,
            summary,
            settle: settle.map(|(plain, sum)| [plain.st_value as u32, sum.st_value as u32]),
            settled: OnceLock::new(),
        })
    }

    /// The form of the code that is right with its stack or scratch in DRAM. An object of the oldest version has none.
    pub fn settled(&self) -> &Self {
        let Some(routines) = self.settle else { return self };
        self.settled.get_or_init(|| {
            let (sections, entry) = settle::rewrite(&self.sections, self.entry, routines);
            let (resident, summary) = (self.resident.clone(), self.summary.clone());
            Self { id: next_id(), sections, entry, resident, summary, settle: None, settled: OnceLock::new(), ..*self }
                .into()
        })
    }
}

fn next_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

struct Reader<'a> {
    elf: &'a Elf<'a>,
    bytes: &'a [u8],
    /// The ELF's index of each section that is kept.
    reached: Vec<usize>,
    total: u64,
}

impl<'a> Reader<'a> {
    fn name(&self, symbol: &Sym) -> &'a str {
        self.elf.strtab.get_at(symbol.st_name).unwrap_or_default()
    }

    fn symbol(&mut self, symbol: &Sym, addend: i64) -> Result<Symbol, ObjectError> {
        let offset = (symbol.st_value as u32).wrapping_add(addend as u32);
        if symbol.st_shndx == SHN_ABS as usize {
            return Ok(Symbol { section: None, offset });
        }
        if !(1..self.elf.section_headers.len()).contains(&symbol.st_shndx) {
            return Err(ObjectError::Undefined(self.name(symbol).into()));
        }
        let known = self.reached.iter().position(|&index| index == symbol.st_shndx);
        let section = known.unwrap_or_else(|| {
            self.reached.push(symbol.st_shndx);
            self.reached.len() - 1
        });
        Ok(Symbol { section: Some(section), offset })
    }

    fn section(&mut self, index: usize, position: usize) -> Result<Section, ObjectError> {
        let header = &self.elf.section_headers[index];
        self.total += header.sh_size + header.sh_addralign;
        if self.total > MOST_BYTES {
            return Err(ObjectError::TooLarge);
        }
        let bytes = match header.file_range() {
            Some(range) if header.sh_type != SHT_NOBITS => self.bytes.get(range).ok_or(ObjectError::Damaged)?.to_vec(),
            _ => vec![0; header.sh_size as usize],
        };
        let (align, is_code) = (header.sh_addralign.max(4) as u32, header.is_executable());
        let mut section = Section { bytes, align, is_code, relocations: Vec::new(), far_targets: Vec::new() };
        let elf = self.elf;
        let tables = elf.shdr_relocs.iter().filter(|(table, _)| elf.section_headers[*table].sh_info as usize == index);
        for relocation in tables.flat_map(|(_, table)| table).filter(|relocation| relocation.r_type != 0) {
            let kind = Kind::of(relocation.r_type).ok_or(ObjectError::UnknownRelocation(relocation.r_type))?;
            let symbol = elf.syms.get(relocation.r_sym).ok_or(ObjectError::Damaged)?;
            let target = self.symbol(&symbol, relocation.r_addend.unwrap_or(0))?;
            section.add(position, Relocation { offset: relocation.r_offset as usize, kind, target });
        }
        Ok(section)
    }
}
