//! The on-disk cache: one file per entry, named by its key.
//!
//! An entry is written under another name and renamed, and carries a checksum that is keyed with its name, so that
//! readers need no lock. Only files that this user owns and nobody else can write are believed. Every failure is a
//! miss. Nothing is deleted but files named as this module names them, whatever folder the user chose.

use epicl_os::check_file_size;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// Stands between the key and the name of a debugger's file in the cache.
pub(crate) const DEBUG_INFIX: &str = "-debug-";

const PARTIAL_PREFIX: &str = "partial-epicl-";
/// Grows by one byte for each block written since the last sweep, so that no write has to list the folder.
const TALLY: &str = "epicl-tally";
const BLOCK: u64 = 4096;
/// A partial file this old belongs to a process that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
/// A process that holds a claim for longer may have been stopped.
const CLAIM_PATIENCE: Duration = Duration::from_secs(60);
const CLAIM_POLL: Duration = Duration::from_millis(5);
/// How finely the time of last use is kept.
const USE_GRAIN: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key([u8; 32]);

struct KeyHasher(blake3::Hasher);

impl std::hash::Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finalize().as_bytes().iter().take(8).fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}

impl Key {
    /// The key of what this build of the compiler makes from `inputs`.
    pub fn of(inputs: impl Hash) -> Self {
        let mut hasher = KeyHasher(blake3::Hasher::new());
        (crate::IDENTITY, inputs).hash(&mut hasher);
        Self(hasher.0.finalize().into())
    }

    pub fn hex(&self) -> String {
        blake3::Hash::from(self.0).to_hex().to_string()
    }
}

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    cap_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

/// Says that this process is making an entry. Linux drops the lock if the process dies.
pub(crate) struct Claim(File, PathBuf);

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.1);
        // A child of the application's `fork` may hold the file open.
        let _ = self.0.unlock();
    }
}

fn age(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// Writes a file that only its owner can read, whole or not at all, making its folder if need be.
pub(crate) fn write_whole(folder: &Path, name: &str, parts: &[&[u8]]) -> io::Result<()> {
    check_file_size(parts.iter().map(|part| part.len()).sum())?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempfile_in(folder)?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.persist(folder.join(name))?;
    Ok(())
}

impl Cache {
    /// The cache that the settings name, whether or not it is on.
    pub fn configured() -> Option<Self> {
        let settings = epicl_config::settings();
        Some(Self { folder: settings.cache_folder()?, cap_bytes: u64::from(settings.cache_megabytes) << 20 })
    }

    pub(crate) fn active() -> Option<Self> {
        epicl_config::settings().cache.then(Self::configured)?
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn cap_bytes(&self) -> u64 {
        self.cap_bytes
    }

    pub(crate) fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.folder.join(key.hex());
        let metadata = path.symlink_metadata().ok()?;
        if !metadata.is_file() || !is_private(&metadata) || metadata.len() > self.cap_bytes {
            return None;
        }
        let mut file = File::open(path).ok()?;
        let mut checksum = [0; 32];
        let mut bytes = Vec::new();
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut bytes)).ok()?;
        if age(&metadata) > USE_GRAIN {
            let _ = file.set_modified(SystemTime::now());
        }
        (blake3::keyed_hash(&key.0, &bytes) == checksum).then_some(bytes)
    }

    /// Waits while another process makes this entry, so look for it again afterwards. Going on with no claim is safe.
    pub(crate) fn claim(&self, key: Key, is_cancelled: impl Fn() -> bool) -> Option<Claim> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder).ok()?;
        let (path, start) = (self.folder.join(format!("{PARTIAL_PREFIX}{}", key.hex())), Instant::now());
        let flags = rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK;
        let file = OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .custom_flags(flags.bits() as i32)
            .open(&path)
            .ok()?;
        file.metadata().ok().filter(is_private)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Some(Claim(file, path)),
                Err(TryLockError::WouldBlock) if start.elapsed() < CLAIM_PATIENCE && !is_cancelled() => {
                    std::thread::sleep(CLAIM_POLL)
                }
                Err(_) => return None,
            }
        }
    }

    pub(crate) fn put(&self, key: Key, bytes: &[u8]) {
        let _ = self.put_file(&key.hex(), &[blake3::keyed_hash(&key.0, bytes).as_bytes(), bytes]);
    }

    /// `name` begins with a key.
    pub(crate) fn put_file(&self, name: &str, parts: &[&[u8]]) -> io::Result<()> {
        let blocks = parts.iter().map(|part| part.len() as u64).sum::<u64>().div_ceil(BLOCK);
        // Sweeps leave room for what may be written before the next one.
        let slack = self.cap_bytes / 8;
        if blocks * BLOCK > self.cap_bytes - slack {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        write_whole(&self.folder, name, parts)?;
        let path = self.folder.join(TALLY);
        let flags = rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK;
        let mut tally =
            OpenOptions::new().append(true).create(true).mode(0o600).custom_flags(flags.bits() as i32).open(path)?;
        let written = tally.metadata()?.len() + blocks;
        if written * BLOCK > slack || check_file_size(written as usize).is_err() {
            tally.set_len(0)?;
            self.sweep(self.cap_bytes - slack)
        } else {
            tally.write_all(&vec![0; blocks as usize])
        }
    }

    /// The files that are ours, each with whether it is a finished entry.
    fn files(&self) -> io::Result<Vec<(PathBuf, Metadata, bool)>> {
        let listing = match self.folder.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let ours = listing.flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let is_key = name.as_bytes().get(..64).is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit));
            let finished = is_key && (name.len() == 64 || name[64..].starts_with(DEBUG_INFIX));
            let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
            (finished || name.starts_with(PARTIAL_PREFIX)).then(|| (entry.path(), metadata, finished))
        });
        Ok(ours.collect())
    }

    fn sweep(&self, keep_bytes: u64) -> io::Result<()> {
        let mut files = self.files()?;
        files.sort_by_key(|(_, metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (path, metadata, finished) in files {
            total += metadata.len().next_multiple_of(BLOCK);
            if if finished { total > keep_bytes } else { age(&metadata) > ABANDONED } {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    pub fn usage(&self) -> io::Result<Usage> {
        let files = self.files()?;
        let entries = files.iter().filter(|(_, _, finished)| *finished).count();
        Ok(Usage { entries, bytes: files.iter().map(|(_, metadata, _)| metadata.len().next_multiple_of(BLOCK)).sum() })
    }

    pub fn clear(&self) -> io::Result<()> {
        let paths = self.files()?.into_iter().map(|(path, ..)| path).chain([self.folder.join(TALLY)]);
        paths
            .map(fs::remove_file)
            .filter(|result| !matches!(result, Err(e) if e.kind() == io::ErrorKind::NotFound))
            .collect()
    }

    /// Whether an entry could be written now.
    pub fn probe(&self) -> io::Result<()> {
        let name = format!("{PARTIAL_PREFIX}probe-{}", std::process::id());
        write_whole(&self.folder, &name, &[&[0]])?;
        fs::remove_file(self.folder.join(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn only_whole_private_entries_under_their_own_name_are_believed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().join("new"), cap_bytes: 1 << 20 };
        let (key, other) = (Key::of(1), Key::of(2));
        let path = cache.folder.join(key.hex());
        cache.put(key, b"entry");
        assert_eq!(cache.get(key).unwrap(), b"entry");
        assert_eq!(cache.folder.metadata().unwrap().mode() & 0o777, 0o700);
        fs::copy(&path, cache.folder.join(other.hex())).unwrap();
        assert_eq!(cache.get(other), None);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(cache.get(key), None);
        cache.put(key, b"entry");
        File::options().write(true).open(&path).unwrap().set_len(35).unwrap();
        assert_eq!(cache.get(key), None);
    }

    #[test]
    fn a_claim_keeps_others_waiting_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), cap_bytes: 1 << 20 };
        let first = std::cell::Cell::new(cache.claim(Key::of(1), || true));
        assert!(cache.claim(Key::of(1), || true).is_none() && cache.claim(Key::of(2), || true).is_some());
        assert!(cache.claim(Key::of(1), || first.take().is_none()).is_some());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn the_cap_holds_after_every_write_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), cap_bytes: 1 << 20 };
        fs::write(folder.path().join("notes"), "mine").unwrap();
        for index in 0..200 {
            cache.put(Key::of(index), &vec![1; index * 997 % 50_000]);
            assert!(cache.usage().unwrap().bytes <= cache.cap_bytes);
        }
        assert!(cache.get(Key::of(199_usize)).is_some() && cache.get(Key::of(1_usize)).is_none());
        cache.clear().unwrap();
        assert_eq!(folder.path().read_dir().unwrap().map(|e| e.unwrap().file_name()).collect::<Vec<_>>(), ["notes"]);
    }
}
