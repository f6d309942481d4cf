//! Maps a kernel's shared object into the process. The system's loader would need a file, four mappings and a
//! process-wide lock for each kernel, so it serves only under `-g`, where gdb and perf learn of the code through it.

use epicl_abi::launch::ENTRY_SYMBOL;
use goblin::elf::{Elf, header, program_header, reloc, section_header};
use memmap2::MmapMut;
use std::ffi::{CString, c_void};

use std::os::unix::ffi::OsStrExt;

pub(crate) type Entry = unsafe extern "C" fn(*const u8, *mut u8, *mut u8, usize, usize);

const MACHINE: u16 = match () {
    () if cfg!(target_arch = "arm") => header::EM_ARM,
    () if cfg!(target_arch = "aarch64") => header::EM_AARCH64,
    () => header::EM_X86_64,
};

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

fn relocate(elf: &Elf, memory: &mut [u8]) -> Result<(), String> {
    let base = memory.as_ptr() as usize;
    let relocations = elf.dynrelas.iter().chain(elf.dynrels.iter()).chain(elf.pltrelocs.iter());
    for relocation in relocations.filter(|relocation| relocation.r_type != 0) {
        // The link left nothing undefined but weak symbols, whose address is 0.
        let symbol = elf.dynsyms.get(relocation.r_sym).filter(|symbol| symbol.st_shndx != 0);
        let symbol = symbol.map_or(0, |symbol| base.wrapping_add(symbol.st_value as usize));
        let place = memory.get_mut(relocation.r_offset as usize..).and_then(<[u8]>::first_chunk_mut);
        let place = place.ok_or("a relocation lies outside it")?;
        let addend = relocation.r_addend.map_or(usize::from_le_bytes(*place), |addend| addend as usize);
        let word = relocated(relocation.r_type, base, symbol, addend);
        *place = word.ok_or_else(|| format!("it has a relocation of type {}", relocation.r_type))?.to_le_bytes();
    }
    Ok(())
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
    pub fn map(bytes: &[u8]) -> Result<Self, String> {
        let elf = Elf::parse(bytes).map_err(|error| error.to_string())?;
        if elf.header.e_machine != MACHINE || elf.header.e_type != header::ET_DYN {
            return Err("it is not a shared object for this processor; is EPICL_GCC or `gcc` a cross compiler?".into());
        }
        let segments = || elf.program_headers.iter().filter(|segment| segment.p_type == program_header::PT_LOAD);
        let size = segments().map(|segment| segment.vm_range().end).max().unwrap_or(0);
        let mut memory = MmapMut::map_anon(size).map_err(|error| error.to_string())?;
        for segment in segments() {
            let contents = bytes.get(segment.file_range()).ok_or("it is cut short")?;
            let place = memory.get_mut(segment.vm_range()).and_then(|place| place.get_mut(..contents.len()));
            place.ok_or("a segment is larger than its place")?.copy_from_slice(contents);
        }
        relocate(&elf, &mut memory)?;
        let code_bytes = writable_from(&elf, size);
        let entry = elf.dynsyms.iter().find(|symbol| elf.dynstrtab.get_at(symbol.st_name) == Some(ENTRY_SYMBOL));
        let entry = entry.filter(|symbol| symbol.st_shndx != 0 && symbol.st_value < code_bytes as u64);
        let entry = entry.ok_or("it has no entry point")?.st_value as usize;
        let memory = epicl_os::executable::Executable::seal(memory, code_bytes)
            .map_err(|error| format!("the system refuses executable memory: {error}"))?;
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
        // SAFETY: the object has no initialisers, and the emitter gives the symbol this signature.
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
        assert_eq!(Image::map(&link("int other(void) { return 1; }")).err().unwrap(), "it has no entry point");
    }
}
