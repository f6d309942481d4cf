//! Maps a kernel's shared object into the process. The system's loader would need a file, four mappings and a
//! process-wide lock for each kernel, so it serves only for gdb and perf, which learn of the code through it.

use epicl_abi::launch::ENTRY_SYMBOL;
use epicl_os::executable::Executable;
use goblin::elf::{Elf, dynamic, header, program_header, reloc, section_header, sym};
use memmap2::MmapMut;
use std::ffi::{CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

pub(crate) type Entry = unsafe extern "C" fn(*const u8, *mut u8, *mut u8, usize, usize);

const MACHINE: u16 = match () {
    () if cfg!(target_arch = "arm") => header::EM_ARM,
    () if cfg!(target_arch = "aarch64") => header::EM_AARCH64,
    () => header::EM_X86_64,
};

const WORD: usize = size_of::<usize>();
/// Relative relocations in their packed form, which newer linkers can make by default.
const DT_RELRSZ: u64 = 35;
const DT_RELR: u64 = 36;
const DT_RELRENT: u64 = 37;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error("this processor has no NEON")]
    NoNeon,
    #[error("{0}")]
    Malformed(Arc<goblin::error::Error>),
    #[error("it is not a shared object for this processor; is EPICL_GCC or `gcc` a cross compiler?")]
    OtherProcessor,
    #[error("{0} lies outside it")]
    Outside(&'static str),
    #[error("it has no entry point")]
    NoEntry,
    #[error("it has a {what} of type {kind:#x}, which epicl's loader does not support")]
    Unsupported { what: &'static str, kind: u64 },
    #[error("it needs the symbol `{0}` from a library")]
    Undefined(String),
    #[error("the system refuses memory for it: {0}")]
    Refused(Arc<std::io::Error>),
}

/// Code that stays mapped until this is dropped.
pub(crate) struct Image {
    pub entry: Entry,
    _owner: Box<dyn Send + Sync>,
}

struct Library {
    handle: usize,
    _temporary: Option<epicl_compiler_driver::Scratch>,
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and the image that leads into it is going.
        unsafe { libc::dlclose(self.handle as *mut c_void) };
    }
}

/// The word that a relocation leaves.
fn relocated(kind: u32, base: usize, symbol: usize, addend: usize) -> Option<usize> {
    use {header::*, reloc::*};
    match (MACHINE, kind) {
        (EM_X86_64, R_X86_64_RELATIVE) | (EM_AARCH64, R_AARCH64_RELATIVE) | (EM_ARM, R_ARM_RELATIVE) => {
            Some(base.wrapping_add(addend))
        }
        (EM_X86_64, R_X86_64_GLOB_DAT | R_X86_64_JUMP_SLOT) | (EM_ARM, R_ARM_GLOB_DAT | R_ARM_JUMP_SLOT) => {
            Some(symbol)
        }
        (EM_X86_64, R_X86_64_64)
        | (EM_ARM, R_ARM_ABS32)
        | (EM_AARCH64, R_AARCH64_ABS64 | R_AARCH64_GLOB_DAT | R_AARCH64_JUMP_SLOT) => Some(symbol.wrapping_add(addend)),
        _ => None,
    }
}

/// Whatever is neither applied here nor known to make no difference is refused.
fn check_support(elf: &Elf) -> Result<(), LoadError> {
    use dynamic::*;
    const APPLIED: [u64; 15] = [
        DT_RELA,
        DT_RELASZ,
        DT_RELAENT,
        DT_REL,
        DT_RELSZ,
        DT_RELENT,
        DT_RELR,
        DT_RELRSZ,
        DT_RELRENT,
        DT_JMPREL,
        DT_PLTREL,
        DT_PLTRELSZ,
        DT_INIT,
        DT_INIT_ARRAY,
        DT_INIT_ARRAYSZ,
    ];
    const SYMBOLS: [u64; 11] = [
        DT_HASH,
        DT_GNU_HASH,
        DT_SYMTAB,
        DT_SYMENT,
        DT_STRTAB,
        DT_STRSZ,
        DT_VERSYM,
        DT_VERDEF,
        DT_VERDEFNUM,
        DT_VERNEED,
        DT_VERNEEDNUM,
    ];
    // Every relocation is applied at once, to writable memory, and no symbol may come from another library.
    const HARMLESS: [u64; 14] = [
        DT_NULL,
        DT_NEEDED,
        DT_SONAME,
        DT_RPATH,
        DT_RUNPATH,
        DT_SYMBOLIC,
        DT_BIND_NOW,
        DT_TEXTREL,
        DT_FLAGS,
        DT_FLAGS_1,
        DT_PLTGOT,
        DT_DEBUG,
        DT_RELACOUNT,
        DT_RELCOUNT,
    ];
    // Those of x86-64 and AArch64 describe the PLT, for lazy binding.
    let describes_plt = |tag| (DT_LOPROC..DT_LOPROC + 6).contains(&tag) && !cfg!(target_arch = "arm");
    let is_known =
        |tag: &u64| APPLIED.iter().chain(&SYMBOLS).chain(&HARMLESS).any(|known| known == tag) || describes_plt(*tag);
    if let Some(kind) =
        elf.dynamic.iter().flat_map(|section| &section.dyns).map(|entry| entry.d_tag).find(|tag| !is_known(tag))
    {
        return Err(LoadError::Unsupported { what: "dynamic tag", kind });
    }
    match elf.program_headers.iter().any(|segment| segment.p_type == program_header::PT_TLS) {
        true => Err(LoadError::Unsupported { what: "segment", kind: program_header::PT_TLS.into() }),
        false => Ok(()),
    }
}

fn tag(elf: &Elf, wanted: u64) -> Option<usize> {
    elf.dynamic.as_ref()?.dyns.iter().find(|entry| entry.d_tag == wanted).map(|entry| entry.d_val as usize)
}

/// The words of the table whose address and size these two tags give.
fn table(elf: &Elf, memory: &[u8], address: u64, size: u64) -> Result<Vec<usize>, LoadError> {
    let (Some(address), Some(size)) = (tag(elf, address), tag(elf, size)) else { return Ok(Vec::new()) };
    let bytes = memory.get(address..).and_then(|rest| rest.get(..size)).ok_or(LoadError::Outside("a table"))?;
    Ok(bytes.as_chunks().0.iter().copied().map(usize::from_le_bytes).collect())
}

/// An even word of `DT_RELR` is an offset. An odd one is a bitmap of the words that follow the last that was covered.
fn packed_offsets(words: &[usize]) -> Vec<usize> {
    let (mut offsets, mut next) = (Vec::new(), 0_usize);
    for &word in words {
        if word & 1 == 0 {
            offsets.push(word);
            next = word.wrapping_add(WORD);
        } else {
            let bits = (1..usize::BITS as usize).filter(|bit| word >> bit & 1 != 0);
            offsets.extend(bits.map(|bit| next.wrapping_add((bit - 1) * WORD)));
            next = next.wrapping_add((usize::BITS as usize - 1) * WORD);
        }
    }
    offsets
}

fn symbol_address(elf: &Elf, index: usize, base: usize) -> Result<usize, LoadError> {
    let Some(symbol) = elf.dynsyms.get(index).filter(|_| index != 0) else {
        return if index == 0 { Ok(0) } else { Err(LoadError::Outside("a symbol")) };
    };
    match symbol.st_shndx as u32 {
        _ if symbol.st_type() == sym::STT_GNU_IFUNC => {
            Err(LoadError::Unsupported { what: "symbol", kind: sym::STT_GNU_IFUNC.into() })
        }
        section_header::SHN_UNDEF if symbol.st_bind() == sym::STB_WEAK => Ok(0),
        section_header::SHN_UNDEF => {
            Err(LoadError::Undefined(elf.dynstrtab.get_at(symbol.st_name).unwrap_or_default().into()))
        }
        section_header::SHN_ABS => Ok(symbol.st_value as usize),
        _ => Ok(base.wrapping_add(symbol.st_value as usize)),
    }
}

fn word_at(memory: &mut [u8], offset: usize) -> Result<&mut [u8; WORD], LoadError> {
    memory.get_mut(offset..).and_then(<[u8]>::first_chunk_mut).ok_or(LoadError::Outside("a relocation"))
}

fn relocate(elf: &Elf, memory: &mut [u8]) -> Result<(), LoadError> {
    let base = memory.as_ptr() as usize;
    for offset in packed_offsets(&table(elf, memory, DT_RELR, DT_RELRSZ)?) {
        let place = word_at(memory, offset)?;
        *place = usize::from_le_bytes(*place).wrapping_add(base).to_le_bytes();
    }
    let relocations = elf.dynrelas.iter().chain(elf.dynrels.iter()).chain(elf.pltrelocs.iter());
    for relocation in relocations.filter(|relocation| relocation.r_type != 0) {
        let place = word_at(memory, relocation.r_offset as usize)?;
        let addend = relocation.r_addend.map_or(usize::from_le_bytes(*place), |addend| addend as usize);
        let word = relocated(relocation.r_type, base, symbol_address(elf, relocation.r_sym, base)?, addend);
        *place =
            word.ok_or(LoadError::Unsupported { what: "relocation", kind: relocation.r_type.into() })?.to_le_bytes();
    }
    Ok(())
}

/// The built-in back end's objects have no symbols, and name their entry in the header.
fn entry_offset(elf: &Elf) -> Option<usize> {
    if elf.section_headers.is_empty() {
        return Some(elf.entry as usize);
    }
    let entry = elf.dynsyms.iter().find(|symbol| elf.dynstrtab.get_at(symbol.st_name) == Some(ENTRY_SYMBOL));
    entry.filter(|symbol| symbol.st_shndx != 0).map(|symbol| symbol.st_value as usize)
}

/// Where the pages that the code writes to begin. Kernels normally have none, and take one mapping, which the system
/// merges with its neighbours.
fn writable_from(elf: &Elf, size: usize) -> usize {
    let written = elf.section_headers.iter().filter(|section| {
        let name = elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
        let only_relocated =
            section.sh_type == section_header::SHT_DYNAMIC || name.starts_with(".got") || name == ".data.rel.ro";
        section.is_writable() && section.sh_size > 0 && !only_relocated
    });
    let page = epicl_os::pages::page_bytes();
    written.map(|section| section.sh_addr as usize / page * page).fold(size, usize::min)
}

impl Image {
    pub fn map(bytes: &[u8]) -> Result<Self, LoadError> {
        let refused = |error| LoadError::Refused(Arc::new(error));
        let elf = Elf::parse(bytes).map_err(|error| LoadError::Malformed(error.into()))?;
        if elf.header.e_machine != MACHINE || elf.header.e_type != header::ET_DYN {
            return Err(LoadError::OtherProcessor);
        } else if epicl_os::topology::lacks_neon() {
            return Err(LoadError::NoNeon);
        }
        check_support(&elf)?;
        let segments = || elf.program_headers.iter().filter(|segment| segment.p_type == program_header::PT_LOAD);
        let size = segments().map(|segment| segment.vm_range().end).max().unwrap_or(0);
        let mut memory = MmapMut::map_anon(size).map_err(refused)?;
        for segment in segments() {
            let contents = bytes.get(segment.file_range()).ok_or(LoadError::Outside("a segment"))?;
            let place = memory.get_mut(segment.vm_range()).and_then(|place| place.get_mut(..contents.len()));
            place.ok_or(LoadError::Outside("a segment"))?.copy_from_slice(contents);
        }
        relocate(&elf, &mut memory)?;
        let (base, code_bytes) = (memory.as_ptr() as usize, writable_from(&elf, size));
        let entry = entry_offset(&elf).filter(|&entry| entry < code_bytes).ok_or(LoadError::NoEntry)?;
        // AArch64's libgcc has one, which chooses its atomic instructions.
        let mut initialisers = table(&elf, &memory, dynamic::DT_INIT_ARRAY, dynamic::DT_INIT_ARRAYSZ)?;
        initialisers.splice(..0, tag(&elf, dynamic::DT_INIT).map(|offset| base.wrapping_add(offset)));
        if !initialisers.iter().all(|address| (base..base + code_bytes).contains(address)) {
            return Err(LoadError::Outside("an initialiser"));
        }
        let memory = Executable::seal(memory, code_bytes).map_err(refused)?;
        for address in initialisers {
            // SAFETY: the object says that this is a function to call before any other.
            unsafe { std::mem::transmute::<usize, unsafe extern "C" fn()>(address)() };
        }
        // SAFETY: the emitter gives the symbol this signature. On ARM, its lowest bit selects Thumb as it should.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(memory.as_ptr().add(entry)) };
        Ok(Self { entry, _owner: Box::new(memory) })
    }

    /// Loads through a file. `None` where no file can be written or run.
    pub fn open_for_debugger(kernel: &str, bytes: &[u8]) -> Option<Self> {
        let mut temporary = None;
        let path = epicl_compiler_driver::debug_file(kernel, "so", bytes).or_else(|| {
            const NAME: &str = "kernel.so";
            Some(temporary.insert(epicl_compiler_driver::Scratch::with_file(NAME, bytes).ok()?).path().join(NAME))
        })?;
        let (path, symbol) = (CString::new(path.as_os_str().as_bytes()).ok()?, CString::new(ENTRY_SYMBOL).ok()?);
        // SAFETY: the object is a kernel's, and the emitter gives the symbol this signature.
        unsafe {
            let handle =
                std::ptr::NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL))?.as_ptr();
            let library = Library { handle: handle as usize, _temporary: temporary };
            let entry = std::mem::transmute::<*mut c_void, Option<Entry>>(libc::dlsym(handle, symbol.as_ptr()))?;
            Some(Self { entry, _owner: Box::new(library) })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(c: &str) -> Vec<u8> {
        let target = crate::host::target(epicl_config::settings());
        epicl_compiler_driver::Toolchain::find(target).unwrap().link(target, c).unwrap()
    }

    #[test]
    fn pointers_in_tables_calls_and_zeroed_data_work() {
        let elf = link(
            "int exported[2] = {20, 30};
            static const int hidden[2] = {1, 2};
            static int calls;
            const int *const table[] = {hidden + 1, exported + 1};
            int sum(int a, int b) { return a + b; }
            void epicl_entry(const void *launch, int *out) { *out = sum(*table[0], *table[1]) + 100 * ++calls; }",
        );
        let (image, mut out) = (Image::map(&elf).unwrap(), 0_i32);
        for expected in [132, 232] {
            // SAFETY: the function above writes one int.
            unsafe { (image.entry)(std::ptr::null(), (&raw mut out).cast(), std::ptr::null_mut(), 0, 0) };
            assert_eq!(out, expected);
        }
        assert!((0..elf.len()).step_by(97).all(|length| Image::map(&elf[..length]).is_err()));
    }

    #[test]
    fn initialisers_run_and_what_is_not_supported_is_refused() {
        let entry = "void epicl_entry(const void *launch, int *out) { *out = n; }";
        let elf =
            link(&format!("static int n; __attribute__((constructor)) static void set(void) {{ n = 7; }} {entry}"));
        let (image, mut out) = (Image::map(&elf).unwrap(), 0_i32);
        // SAFETY: the function above writes one int.
        unsafe { (image.entry)(std::ptr::null(), (&raw mut out).cast(), std::ptr::null_mut(), 0, 0) };
        assert_eq!(out, 7);
        let destructor =
            link(&format!("static int n; __attribute__((destructor)) static void set(void) {{ n = 7; }} {entry}"));
        assert!(matches!(Image::map(&destructor), Err(LoadError::Unsupported { kind: dynamic::DT_FINI_ARRAY, .. })));
        assert!(matches!(Image::map(&link("int other(void) { return 1; }")), Err(LoadError::NoEntry)));
    }

    #[test]
    fn packed_relocations_give_their_offsets() {
        let second_bitmap = 0x100 + usize::BITS as usize * WORD;
        let expected = [0x100, 0x100 + WORD, 0x100 + 3 * WORD, second_bitmap + WORD, 0x4000];
        assert_eq!(packed_offsets(&[0x100, 0b1011, 0b101, 0x4000]), expected);
    }
}
