//! Reads a kernel's relocatable ELF, keeping the sections that its entry can reach.

use super::link::{self, Kind};
use super::stack;
use epicl_abi::launch::ENTRY_SYMBOL;
use epicl_emulator::registers::BANK_BYTES;
use epicl_lower_epiphany::protocol::{RESIDENT_SECTION, VERSION, VERSION_ADDRESS};
use epicl_runtime::device::Failure;
use goblin::elf::section_header::{SHN_ABS, SHT_NOBITS};
use goblin::elf::{Elf, Sym, header};
use std::sync::atomic::{AtomicU64, Ordering};

const EM_EPIPHANY: u16 = 0x1223;
/// The sections' limit, which keeps sums of sizes far from overflow.
const MOST_BYTES: u64 = epicl_emulator::DRAM_BYTES as u64;

/// An offset in a section, or an address where there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub section: Option<usize>,
    pub offset: u32,
}

pub struct Relocation {
    pub offset: usize,
    pub kind: Kind,
    pub target: Symbol,
}

pub struct Section {
    pub bytes: Vec<u8>,
    pub align: u32,
    pub is_code: bool,
    pub relocations: Vec<Relocation>,
    /// The targets of its branches into other sections, which a branch may be too short for.
    pub far_targets: Vec<Symbol>,
}

impl Section {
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
}

impl Relocatable {
    pub const RESIDENT: usize = 0;
    pub const ENTRY: usize = 1;

    pub fn parse(bytes: &[u8]) -> Result<Self, Failure> {
        Self::read(bytes).map_err(|problem| format!("the kernel's machine code cannot be loaded: {problem}"))
    }

    fn read(bytes: &[u8]) -> Result<Self, String> {
        let elf = Elf::parse(bytes).map_err(|error| error.to_string())?;
        if (elf.header.e_machine, elf.header.e_type) != (EM_EPIPHANY, header::ET_REL) {
            return Err("it is not a relocatable object for Epiphany".into());
        }
        let is_resident =
            |header: &goblin::elf::SectionHeader| elf.shdr_strtab.get_at(header.sh_name) == Some(RESIDENT_SECTION);
        let resident = elf.section_headers.iter().position(is_resident).ok_or("it has no dispatcher")?;
        let mut reader = Reader { elf: &elf, bytes, reached: vec![resident], total: 0 };
        // e-gcc of 2015 and before, and upstream's, put an underscore before each C name.
        let is_entry = |symbol: &Sym| reader.name(symbol).trim_start_matches('_') == ENTRY_SYMBOL;
        let entry = elf.syms.iter().find(is_entry).ok_or("it has no entry")?;
        let entry = reader.symbol(&entry, 0)?;
        let mut sections = Vec::new();
        while let Some(&index) = reader.reached.get(sections.len()) {
            sections.push(reader.section(index, sections.len())?);
        }
        let dispatcher = &sections[Self::RESIDENT];
        let version = dispatcher.bytes.get(VERSION_ADDRESS as usize..).and_then(<[u8]>::first_chunk);
        if version != Some(&VERSION.to_le_bytes())
            || dispatcher.size() > BANK_BYTES
            || entry.section != Some(Self::ENTRY)
        {
            return Err("it is another version's; build the program again".into());
        }
        let resident = link::relocate(dispatcher, 0, &vec![0; sections.len()])?;
        let stack_bytes = stack::deepest(&sections, Self::ENTRY);
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Ok(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), sections, entry, resident, stack_bytes })
    }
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

    fn symbol(&mut self, symbol: &Sym, addend: i64) -> Result<Symbol, String> {
        let offset = (symbol.st_value as u32).wrapping_add(addend as u32);
        if symbol.st_shndx == SHN_ABS as usize {
            return Ok(Symbol { section: None, offset });
        }
        if !(1..self.elf.section_headers.len()).contains(&symbol.st_shndx) {
            return Err(format!("it needs `{}`, which nothing defines", self.name(symbol)));
        }
        let known = self.reached.iter().position(|&index| index == symbol.st_shndx);
        let section = known.unwrap_or_else(|| {
            self.reached.push(symbol.st_shndx);
            self.reached.len() - 1
        });
        Ok(Symbol { section: Some(section), offset })
    }

    fn section(&mut self, index: usize, position: usize) -> Result<Section, String> {
        let header = &self.elf.section_headers[index];
        self.total += header.sh_size + header.sh_addralign;
        if self.total > MOST_BYTES {
            return Err("its code and constants are larger than the device's memory".into());
        }
        let bytes = match header.file_range() {
            Some(range) if header.sh_type != SHT_NOBITS => self.bytes.get(range).ok_or("it is cut short")?.to_vec(),
            _ => vec![0; header.sh_size as usize],
        };
        let (align, is_code) = (header.sh_addralign.max(4) as u32, header.is_executable());
        let mut section = Section { bytes, align, is_code, relocations: Vec::new(), far_targets: Vec::new() };
        let elf = self.elf;
        let tables = elf.shdr_relocs.iter().filter(|(table, _)| elf.section_headers[*table].sh_info as usize == index);
        for relocation in tables.flat_map(|(_, table)| table).filter(|relocation| relocation.r_type != 0) {
            let kind =
                Kind::of(relocation.r_type).ok_or(format!("it has a relocation of type {}", relocation.r_type))?;
            let symbol = elf.syms.get(relocation.r_sym).ok_or("a relocation has no symbol")?;
            let target = self.symbol(&symbol, relocation.r_addend.unwrap_or(0))?;
            if kind == Kind::Branch && target.section != Some(position) && !section.far_targets.contains(&target) {
                section.far_targets.push(target);
            }
            section.relocations.push(Relocation { offset: relocation.r_offset as usize, kind, target });
        }
        Ok(section)
    }
}
