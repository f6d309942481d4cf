//! Private temporary folders.
//!
//! A process that is killed cannot remove its own. So each is locked while it is in use, and
//! the next process removes those whose lock has gone with its owner.

use crate::cache::{Cache, is_private};
use epicl_os::check_file_size;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

const PREFIX: &str = "epicl-scratch-";

pub struct Scratch {
    folder: tempfile::TempDir,
    _lock: File,
}

/// Where to go when `TMPDIR` is full or absent.
pub(super) fn other_parents() -> impl Iterator<Item = PathBuf> {
    let cache = Cache::active().map(|cache| cache.folder().to_owned());
    ["/tmp".into(), "/dev/shm".into()].into_iter().chain(cache).filter(|parent| *parent != std::env::temp_dir())
}

impl Scratch {
    /// A folder with this file in it, in the first place that has room.
    pub fn with_file(name: &str, bytes: &[u8]) -> io::Result<Self> {
        let make = |parent: &Path| Self::new_in(parent, name, bytes);
        make(&std::env::temp_dir()).or_else(|error| other_parents().find_map(|parent| make(&parent).ok()).ok_or(error))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn new_in(parent: &Path, name: &str, bytes: &[u8]) -> io::Result<Self> {
        static SWEPT: AtomicBool = AtomicBool::new(false);
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let lock = open_folder(folder.path())?;
        // Another process is sweeping it away. Where the file system has no locks, nothing is swept.
        if let Err(busy @ TryLockError::WouldBlock) = lock.try_lock() {
            return Err(busy.into());
        }
        let scratch = Self { folder, _lock: lock };
        scratch.add(name, bytes)?;
        if !SWEPT.swap(true, Ordering::Relaxed) {
            sweep(parent);
        }
        Ok(scratch)
    }

    /// Gives the new file's path.
    pub(super) fn add(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        check_file_size(bytes.len())?;
        let path = self.path().join(name);
        fs::write(&path, bytes).map(|()| path)
    }
}

fn open_folder(path: &Path) -> io::Result<File> {
    let flags = rustix::fs::OFlags::DIRECTORY | rustix::fs::OFlags::NOFOLLOW;
    File::options().read(true).custom_flags(flags.bits() as i32).open(path)
}

fn sweep(parent: &Path) {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        if let Ok(folder) = open_folder(&entry.path())
            && folder.metadata().is_ok_and(|metadata| is_private(&metadata))
            && folder.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
