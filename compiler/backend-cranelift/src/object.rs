//! Lays out functions and constants, resolves the calls between them, and writes the ELF object.
//!
//! The object is one segment, which begins with its headers and has no sections and no symbols. The header names the
//! entry. Addresses in code and data are left to the loader, as relative relocations.

use crate::Error;
use crate::stubs::Stub;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Function, UserExternalName};
use cranelift_codegen::{Final, FinalizedRelocTarget, MachBufferFinalized};
use epicl_abi::Target;
use epicl_ir::{FuncId, Global, GlobalId};
use rustc_hash::FxHashMap;

const FILE_HEADER_BYTES: u16 = 64;
const SEGMENT_HEADER_BYTES: u16 = 56;
const RELOCATION_BYTES: u64 = 24;
const FUNCTION_ALIGNMENT: usize = 32;
/// A vector load may read this far past the end of a table.
const PADDING_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Function(FuncId),
    Global(GlobalId),
    Stub(Stub),
}

impl Symbol {
    pub fn name(self) -> UserExternalName {
        match self {
            Self::Function(id) => UserExternalName::new(0, id.0),
            Self::Global(id) => UserExternalName::new(1, id.0),
            Self::Stub(stub) => UserExternalName::new(2, stub as u32),
        }
    }

    fn from_name(name: &UserExternalName) -> Self {
        match name.namespace {
            0 => Self::Function(FuncId(name.index)),
            1 => Self::Global(GlobalId(name.index)),
            _ => Self::Stub(Stub::ALL[name.index as usize]),
        }
    }
}

struct Reference {
    place: usize,
    kind: Reloc,
    symbol: Symbol,
    addend: i64,
}

pub(crate) struct Linker {
    target: Target,
    bytes: Vec<u8>,
    offsets: FxHashMap<Symbol, usize>,
    references: Vec<Reference>,
}

impl Linker {
    pub fn new(target: Target) -> Self {
        let headers = vec![0; (FILE_HEADER_BYTES + 2 * SEGMENT_HEADER_BYTES).into()];
        Self { target, bytes: headers, offsets: FxHashMap::default(), references: Vec::new() }
    }

    fn append(&mut self, bytes: &[u8], alignment: usize) -> usize {
        let start = self.bytes.len().next_multiple_of(alignment);
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(bytes);
        start
    }

    fn define(&mut self, symbol: Symbol, bytes: &[u8], alignment: usize) -> usize {
        let start = self.append(bytes, alignment);
        self.offsets.insert(symbol, start);
        start
    }

    pub fn add_function(
        &mut self,
        symbol: Symbol,
        code: &MachBufferFinalized<Final>,
        function: &Function,
    ) -> Result<(), Error> {
        let start = self.define(symbol, code.data(), FUNCTION_ALIGNMENT.max(code.alignment as usize));
        for relocation in code.relocs() {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = relocation.target else {
                return Err(Error::Unresolved(relocation.target.display(None)));
            };
            let symbol = Symbol::from_name(&function.params.user_named_funcs()[name]);
            if let (Symbol::Stub(stub), false) = (symbol, self.offsets.contains_key(&symbol)) {
                self.define(symbol, stub.code(self.target), FUNCTION_ALIGNMENT);
            }
            let place = start + relocation.offset as usize;
            self.references.push(Reference { place, kind: relocation.kind, symbol, addend: relocation.addend });
        }
        Ok(())
    }

    pub fn add_global(&mut self, id: GlobalId, global: &Global) {
        let start = self.define(Symbol::Global(id), &global.bytes, global.align.max(1) as usize);
        self.bytes.resize(start + global.size as usize, 0);
        self.references.extend(global.relocations.iter().map(|pointer| Reference {
            place: start + pointer.offset as usize,
            kind: Reloc::Abs8,
            symbol: Symbol::Global(pointer.target),
            addend: pointer.addend,
        }));
    }

    /// Patches the calls, and gives the table of the loader's relocations.
    fn resolve(&mut self) -> Result<Vec<u64>, Error> {
        let (x86_64_relative, aarch64_relative) = (8, 1027);
        let mut table = Vec::new();
        for &Reference { place, kind, symbol, addend } in &self.references {
            let unresolved = || Error::Unresolved(format!("{symbol:?} by {kind}"));
            let address = *self.offsets.get(&symbol).ok_or_else(unresolved)? as i64 + addend;
            let distance = address - place as i64;
            let word = self.bytes[place..].first_chunk_mut().expect("a reference lies in its function or variable");
            match kind {
                Reloc::Abs8 => {
                    let kind = if self.target.is_x86() { x86_64_relative } else { aarch64_relative };
                    table.extend([place as u64, kind, address as u64]);
                }
                Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => {
                    *word = i32::try_from(distance).map_err(|_| unresolved())?.to_le_bytes()
                }
                Reloc::Arm64Call if distance.abs() < 1 << 27 => {
                    *word = (u32::from_le_bytes(*word) | (distance >> 2) as u32 & 0x03FF_FFFF).to_le_bytes();
                }
                _ => return Err(unresolved()),
            }
        }
        Ok(table)
    }

    pub fn finish(mut self, entry: Symbol) -> Result<Vec<u8>, Error> {
        let words = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let halves = |halves: &[u16]| halves.iter().flat_map(|half| half.to_le_bytes()).collect::<Vec<_>>();
        self.append(&[0; PADDING_BYTES], 1);
        let table = words(&self.resolve()?);
        let table_start = self.append(&table, 8) as u64;
        let (rela, rela_size, rela_entry, end) = (7, 8, 9, 0);
        let dynamic = words(&[rela, table_start, rela_size, table.len() as u64, rela_entry, RELOCATION_BYTES, end, 0]);
        let dynamic_start = self.append(&dynamic, 8) as u64;

        let (shared_object, x86_64, aarch64) = (3, 62, 183);
        let (load, dynamic_segment, read_and_run) = (1, 2, 5);
        let segment = |kind: u64, start, size| words(&[kind | read_and_run << 32, start, start, start, size, size, 8]);
        let headers = [
            b"\x7FELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec(),
            halves(&[shared_object, if self.target.is_x86() { x86_64 } else { aarch64 }, 1, 0]),
            words(&[self.offsets[&entry] as u64, FILE_HEADER_BYTES.into(), 0]),
            halves(&[0, 0, FILE_HEADER_BYTES, SEGMENT_HEADER_BYTES, 2, 0, 0, 0]),
            segment(load, 0, self.bytes.len() as u64),
            segment(dynamic_segment, dynamic_start, dynamic.len() as u64),
        ]
        .concat();
        self.bytes[..headers.len()].copy_from_slice(&headers);
        Ok(self.bytes)
    }
}
