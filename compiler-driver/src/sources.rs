//! Finds the file that a source came from. An application passes only the text, and a binary has not even that.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::path::PathBuf;

/// The search looks at this many names at most, the nearest first.
const MAX_ENTRIES: usize = 10_000;

/// What tells a source's file from others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signature {
    hash: String,
    bytes: u64,
    include_dirs: Vec<String>,
}

/// The application may have changed the line endings, and added declarations at the end, as PyOpenCL does.
fn hash(source: &[u8]) -> String {
    let source = source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source);
    let code = source.iter().rposition(|&byte| byte == b'}').map_or(source, |last| &source[..last]);
    let mut hasher = blake3::Hasher::new();
    code.split(|&byte| byte == b'\r').for_each(|part| _ = hasher.update(part));
    hasher.finalize().to_hex()[..32].into()
}

impl Signature {
    pub fn of(source: &[u8], include_dirs: &[PathBuf]) -> Self {
        let include_dirs = include_dirs.iter().filter_map(|folder| Some(folder.to_str()?.into())).collect();
        Self { hash: hash(source), bytes: source.len() as u64, include_dirs }
    }

    /// A `.cl` file in or below the working directory or an include directory.
    pub fn find(&self) -> Option<PathBuf> {
        let mut folders: VecDeque<PathBuf> = [".".into()].iter().chain(&self.include_dirs).map(PathBuf::from).collect();
        let mut allowance = MAX_ENTRIES;
        while let Some(folder) = folders.pop_front() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                allowance = allowance.checked_sub(1)?;
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend((!entry.file_name().as_encoded_bytes().starts_with(b".")).then_some(path));
                } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl"))
                    && path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= 2 * self.bytes)
                    && std::fs::read(&path).is_ok_and(|bytes| hash(&bytes) == self.hash)
                {
                    return Some(path);
                }
            }
        }
        None
    }
}

/// Whether code should lead a profiler to its source.
pub(crate) fn is_for_perf() -> bool {
    epicl_config::settings().perf.unwrap_or_else(epicl_os::perf::is_recording)
}
