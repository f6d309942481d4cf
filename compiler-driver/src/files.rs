//! The files that a build reads, and those that it leaves for people and debuggers.

use crate::cache::{Cache, DEBUG_INFIX, Key, is_private, write_whole};
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) struct Disk;

impl epicl_clc::Files for Disk {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        // Opening a pipe or a terminal could block for ever.
        let length = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
        let limit = epicl_clc::limits::SOURCE_BYTES as u64 + 1;
        let mut bytes = Vec::with_capacity(length.min(limit) as usize);
        std::fs::File::open(path).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// A kernel's name as part of a file's.
pub(crate) fn file_stem(name: &str) -> String {
    name.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

#[derive(Debug, thiserror::Error)]
#[error("warning: cannot keep {name} in {}: {cause}\n", folder.display())]
pub(crate) struct NotKept {
    name: String,
    folder: PathBuf,
    cause: std::io::Error,
}

/// Leaves a file in the `keep_dir`, if there is one.
pub(crate) fn keep(name: &str, bytes: &[u8]) -> Result<(), NotKept> {
    let Some(folder) = &epicl_config::settings().keep_dir else { return Ok(()) };
    write_whole(folder, name, &[bytes]).map_err(|cause| NotKept { name: name.into(), folder: folder.clone(), cause })
}

/// Puts `bytes` in a file that outlasts the process, for gdb and perf to read: in the `keep_dir`, else in the cache.
pub fn debug_file(name: &str, extension: &str, bytes: &[u8]) -> Option<PathBuf> {
    let name = format!("{}{DEBUG_INFIX}{}.{extension}", Key::of(bytes).hex(), file_stem(name));
    let (keep_dir, cache) = (&epicl_config::settings().keep_dir, Cache::active());
    let folder = keep_dir.as_deref().or(cache.as_ref().map(Cache::folder))?;
    let path = folder.join(&name);
    // Replacing the file would hide it from the profile of a process that has it mapped.
    if !std::fs::read(&path).is_ok_and(|present| present == bytes) {
        match &cache {
            Some(cache) if keep_dir.is_none() => cache.put_file(&name, &[bytes]).ok()?,
            _ => write_whole(folder, &name, &[bytes]).ok()?,
        }
    }
    // The file may be loaded as code.
    (is_private(&folder.metadata().ok()?) && is_private(&path.metadata().ok()?)).then_some(path)
}

/// A file with this source in it, for the debugger to list: the application's own, else a copy.
pub(crate) fn source_file(source: &[u8], include_dirs: &[PathBuf]) -> Option<PathBuf> {
    let own =
        crate::sources::Signature::of(source, include_dirs).find().and_then(|path| std::path::absolute(path).ok());
    own.or_else(|| debug_file("source", "cl", source.strip_suffix(&[0]).unwrap_or(source)))
}
