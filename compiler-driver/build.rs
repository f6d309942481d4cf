//! Gives the compiler an identity that changes with its sources, so that no cache entry outlives the code that made it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    if !path.is_dir() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}

fn main() -> std::io::Result<()> {
    let mut crates =
        Path::new("../compiler").read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    crates.retain(|folder| folder.is_dir() && !folder.ends_with("differential"));
    crates.extend(["../abi".into(), ".".into()]);
    // The lock file has the version of the built-in back end.
    let mut sources = vec![Path::new("../Cargo.lock").to_owned()];
    for folder in crates {
        for entry in folder.read_dir()? {
            sources.push(entry?.path());
        }
    }
    sources.retain(|path| !path.ends_with("tests") && path.extension().is_none_or(|extension| extension != "md"));
    sources.sort();
    let mut hasher = DefaultHasher::new();
    for path in sources {
        println!("cargo::rerun-if-changed={}", path.display());
        hash_tree(&path, &mut hasher)?;
    }
    println!("cargo::rustc-env=EPICL_SOURCES_HASH={:016x}", hasher.finish());
    Ok(())
}
