//! The program binary.
//!
//! | bytes | content |
//! |---|---|
//! | 8 | `EPICLBIN` |
//! | 4 | the format's version, little-endian |
//! | 32 | the BLAKE3 hash of all that follows |
//! | the rest | one section for each target |
//!
//! A section is its length as 8 little-endian bytes, then its content. A target's section holds sections in turn: the
//! manifest in JSON, the code as IR text or SPIR-V, the variables' first bytes, and an ELF for each of the manifest's
//! objects.
//!
//! A reader ignores manifest fields that it does not know, and a field that is added needs a default.

use crate::code::{Code, Form};
use crate::contents::{Contents, Facts};
use crate::error::BinaryError::{self, Malformed};
use crate::storage::Variables;
use epicl_abi::{CodegenOptions, Footprint, Target, launch};
use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 8] = b"EPICLBIN";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    facts: Facts,
    form: Form,
    variables_size: u64,
    variables_align: u32,
    variables_pointers: Vec<(u64, u64)>,
    objects: Vec<Label>,
}

/// What a stored ELF is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Label {
    /// An index into the program's kernels.
    pub kernel: usize,
    pub target: Target,
    /// The build of epicl that made it.
    pub builder: String,
    /// The [`launch::VERSION`] that it follows.
    #[serde(default = "first_abi")]
    pub abi: u32,
    pub options: CodegenOptions,
    pub footprint: Footprint,
}

fn first_abi() -> u32 {
    1
}

pub(crate) type Stored = (Label, Vec<u8>);

/// Whether the bytes begin as a program binary does.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub(crate) fn join_sections(bytes: &mut Vec<u8>, sections: &[&[u8]]) {
    bytes.reserve(sections.iter().map(|section| 8 + section.len()).sum());
    for section in sections {
        bytes.extend((section.len() as u64).to_le_bytes());
        bytes.extend_from_slice(section);
    }
}

pub(crate) fn split_sections(mut bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut sections = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let (section, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        sections.push(section);
        bytes = rest;
    }
    Some(sections)
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data with string keys")
}

/// One target's section.
pub(crate) fn write_part(contents: &Contents, objects: &[(Label, &[u8])]) -> Vec<u8> {
    let Contents { facts, code, variables } = contents;
    let manifest = to_json(&Manifest {
        facts: facts.clone(),
        form: code.form.clone(),
        variables_size: variables.size,
        variables_align: variables.align,
        variables_pointers: variables.pointers.clone(),
        objects: objects.iter().map(|(label, _)| label.clone()).collect(),
    });
    let mut bytes = Vec::new();
    join_sections(&mut bytes, &[&manifest, &code.bytes, &variables.bytes]);
    join_sections(&mut bytes, &objects.iter().map(|&(_, elf)| elf).collect::<Vec<_>>());
    bytes
}

pub(crate) fn write(parts: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 32]].concat();
    let body = bytes.len();
    join_sections(&mut bytes, &parts.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let checksum = blake3::hash(&bytes[body..]);
    bytes[body - 32..body].copy_from_slice(checksum.as_bytes());
    bytes
}

/// Where code for `made` ranks on a `processor` that can run it, the best last.
pub(crate) fn rank(made: Target, processor: Target) -> Option<u32> {
    let runs = made == processor || (made.is_x86() && processor.is_x86() && made.lanes() < processor.lanes());
    runs.then(|| made.lanes())
}

/// Gives the part that suits `target` best.
pub(crate) fn read(bytes: &[u8], target: Target) -> Result<(Contents, Vec<Stored>), BinaryError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?;
    let (version, rest) = rest.split_first_chunk().ok_or(Malformed)?;
    let version = u32::from_le_bytes(*version);
    if version != VERSION {
        return Err(BinaryError::Version { found: version, known: VERSION });
    }
    let (checksum, body) = rest.split_first_chunk::<32>().ok_or(Malformed)?;
    if blake3::hash(body) != *checksum {
        return Err(BinaryError::Checksum);
    }
    let parts = split_sections(body).filter(|parts| !parts.is_empty()).ok_or(Malformed)?;
    let parts = parts.into_iter().map(read_part).collect::<Result<Vec<_>, _>>()?;
    let offered: Vec<_> = parts.iter().map(|(contents, _)| contents.facts.target.name()).collect();
    let kind = |target: Target| (target.is_cpu(), target.pointer_bytes());
    let usable = parts.into_iter().filter(|(contents, _)| kind(contents.facts.target) == kind(target));
    let best = usable.max_by_key(|(contents, _)| rank(contents.facts.target, target));
    best.ok_or(BinaryError::OtherDevice { offered, wanted: target.name() })
}

pub(crate) fn read_part(bytes: &[u8]) -> Result<(Contents, Vec<Stored>), BinaryError> {
    let sections = split_sections(bytes).ok_or(Malformed)?;
    let [manifest, code, variables, elves @ ..] = &sections[..] else { return Err(Malformed) };
    let manifest: Manifest = serde_json::from_slice(manifest).map_err(|error| BinaryError::Manifest(error.into()))?;
    let facts = manifest.facts;
    let variables = Variables {
        size: manifest.variables_size,
        align: manifest.variables_align,
        bytes: variables.to_vec(),
        pointers: manifest.variables_pointers,
        pointer_bytes: facts.target.pointer_bytes(),
    };
    let objects_fit = manifest.objects.len() == elves.len()
        && manifest.objects.iter().all(|label| label.kernel < facts.kernels.len());
    let arguments_fit =
        facts.kernels.iter().flat_map(|kernel| &kernel.args).all(|arg| arg.offset.checked_add(arg.size).is_some());
    if !objects_fit || !arguments_fit || !variables.is_sound() {
        return Err(Malformed);
    }
    // An object that is called in another way is no use, and the code makes it again.
    let objects = manifest.objects.into_iter().zip(elves).filter(|(label, _)| label.abi == launch::VERSION);
    let objects = objects.map(|(label, elf)| (label, elf.to_vec())).collect();
    Ok((Contents { facts, code: Code::new(manifest.form, code.to_vec()), variables }, objects))
}
