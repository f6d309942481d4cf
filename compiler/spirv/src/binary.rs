//! The words of a module, cut into instructions and functions.

use crate::annotations::Annotations;
use crate::instruction::{Id, Instruction, split_instruction};
use crate::{Error, Fault, Result, SpecConstant};
use epicl_ir::Linkage;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use std::ops::Range;

const HEADER_WORDS: usize = 5;

/// A module whose form has been checked.
#[derive(Clone, Debug)]
pub struct Binary {
    words: Vec<u32>,
    /// Where the first function begins.
    declarations_end: usize,
    pub(crate) functions: FxHashMap<Id, FunctionText>,
    pub(crate) annotations: Annotations,
    spec_constants: Vec<SpecConstant>,
}

/// Ranges of words.
#[derive(Clone, Debug, Default)]
pub struct FunctionText {
    /// `OpFunction` and the parameters.
    pub head: Range<usize>,
    /// Each label with its instructions, the last of which is a terminator. None in an import.
    pub blocks: Vec<(Id, Range<usize>)>,
}

fn is_bitcode(bytes: &[u8]) -> bool {
    matches!(bytes, [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..])
}

/// How to read the words, if the bytes begin with SPIR-V's magic number.
fn byte_order(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let magic = *bytes.first_chunk()?;
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(|read| read(magic) == spirv::MAGIC_NUMBER)
}

/// Whether the bytes begin as a SPIR-V module does, or as the LLVM bitcode that [`Binary::parse`] refuses by name.
pub fn is_intermediate_language(bytes: &[u8]) -> bool {
    byte_order(bytes).is_some() || is_bitcode(bytes)
}

impl Binary {
    /// An error here is `CL_INVALID_VALUE`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let read = byte_order(bytes).ok_or(if is_bitcode(bytes) { Error::Bitcode } else { Error::NotSpirv })?;
        Self::from_bytes(bytes, read).map_err(Error::Malformed)
    }

    pub fn spec_constants(&self) -> &[SpecConstant] {
        &self.spec_constants
    }

    /// Whether a function or a variable, other than a built-in one, is to come from another module.
    pub fn has_imports(&self) -> bool {
        let mut imports = self.annotations.linkages.iter().filter(|(_, (_, linkage))| *linkage == Linkage::Import);
        imports.any(|(&id, _)| self.annotations.of(id).built_in.is_none())
    }

    fn from_bytes(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        if !rest.is_empty() || words.len() < HEADER_WORDS {
            bail!("it is cut short at {} bytes", bytes.len());
        }
        let mut binary = Self {
            words: words.iter().copied().map(read).collect(),
            declarations_end: words.len(),
            functions: FxHashMap::default(),
            annotations: Annotations::default(),
            spec_constants: Vec::new(),
        };
        binary.find_functions()?;
        binary.annotations = Annotations::read(binary.declarations())?;
        binary.check_references()?;
        binary.spec_constants = binary.find_spec_constants()?;
        Ok(binary)
    }

    pub(crate) fn version(&self) -> (u32, u32) {
        (self.words[1] >> 16, self.words[1] >> 8 & 0xFF)
    }

    /// `range` must be one that [`Binary::parse`] found.
    pub(crate) fn instructions(&self, range: Range<usize>) -> impl Iterator<Item = Instruction<'_>> {
        let mut words = &self.words[range];
        std::iter::from_fn(move || {
            let (instruction, length) = split_instruction(words)?;
            words = &words[length..];
            Some(instruction)
        })
    }

    /// All that comes before the functions.
    pub(crate) fn declarations(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.instructions(HEADER_WORDS..self.declarations_end)
    }

    fn find_functions(&mut self) -> Result<()> {
        let mut function = None::<(Id, FunctionText)>;
        let mut block = None::<(Id, usize)>;
        let mut ids = FxHashSet::default();
        let mut define = |id| {
            if !(1..self.words[3]).contains(&id) || !ids.insert(id) {
                bail!("%{id} is out of bounds or defined twice");
            }
            Ok(id)
        };
        let mut start = HEADER_WORDS;
        while start < self.words.len() {
            let Some((instruction, length)) = split_instruction(&self.words[start..]) else {
                bail!("the instruction at word {start} is empty or cut short");
            };
            let end = start + length;
            let misplaced = || Fault(format!("{} at word {start} is out of place", instruction.name()));
            match (instruction.op(), &mut function, block) {
                (Op::Function, None, _) => {
                    let [_, id, _, _] = instruction.first()?;
                    self.declarations_end = self.declarations_end.min(start);
                    function = Some((define(id)?, FunctionText { head: start..end, blocks: Vec::new() }));
                }
                (Op::FunctionParameter, Some((_, text)), None) if text.blocks.is_empty() => text.head.end = end,
                (Op::Label, Some(_), None) => block = Some((define(instruction.first::<1>()?[0])?, end)),
                (Op::FunctionEnd, Some(_), None) => self.functions.extend(function.take()),
                (Op::Function | Op::FunctionParameter | Op::Label | Op::FunctionEnd, ..) => return Err(misplaced()),
                (_, Some((_, text)), Some((label, first))) if instruction.is_terminator() => {
                    text.blocks.push((label, first..end));
                    block = None;
                }
                (Op::Line | Op::NoLine | Op::ExtInst, ..) | (_, _, Some(_)) => {}
                _ if start < self.declarations_end => {}
                _ => return Err(misplaced()),
            }
            start = end;
        }
        if function.is_some() {
            bail!("it ends inside a function");
        }
        Ok(())
    }

    /// Catches a module that was cut between two instructions.
    fn check_references(&self) -> Result<()> {
        if self.declarations().filter(|instruction| instruction.op() == Op::MemoryModel).count() != 1 {
            bail!("it must have one OpMemoryModel");
        }
        let mut has_content = !self.functions.is_empty();
        for instruction in self.instructions(HEADER_WORDS..self.words.len()) {
            let function = match instruction.op() {
                Op::EntryPoint => instruction.first::<2>()?[1],
                Op::FunctionCall => instruction.first::<3>()?[2],
                op => {
                    has_content |= op == Op::Capability && instruction.operands == [spirv::Capability::Linkage as u32];
                    continue;
                }
            };
            if !self.functions.contains_key(&function) {
                bail!("{} names the function %{function}, which is missing", instruction.name());
            }
        }
        if !has_content {
            bail!("it has no entry point and is no library");
        }
        Ok(())
    }

    fn find_spec_constants(&self) -> Result<Vec<SpecConstant>> {
        let mut widths = FxHashMap::default();
        let mut constants = Vec::new();
        for instruction in self.declarations() {
            match instruction.op() {
                Op::TypeInt | Op::TypeFloat => {
                    let [ty, bits] = instruction.first()?;
                    widths.insert(ty, bits as usize / 8);
                }
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                    let [ty, result] = instruction.first()?;
                    let bytes = widths.get(&ty).copied().unwrap_or(1);
                    constants.extend(self.annotations.of(result).spec_id.map(|id| SpecConstant { id, bytes }));
                }
                _ => {}
            }
        }
        Ok(constants)
    }
}
