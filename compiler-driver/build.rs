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
    let stages = ["builtins", "clc", "emit", "epiphany", "ir", "passes", "spirv", "workgroup"];
    let crates = stages.iter().map(|stage| format!("../compiler/{stage}")).chain(["../abi".into(), ".".into()]);
    let mut hasher = DefaultHasher::new();
    for folder in crates.flat_map(|name| ["src", "library", "support"].map(|part| Path::new(&name).join(part))) {
        if folder.is_dir() {
            println!("cargo::rerun-if-changed={}", folder.display());
            hash_tree(&folder, &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=EPICL_SOURCES_HASH={:016x}", hasher.finish());
    Ok(())
}
