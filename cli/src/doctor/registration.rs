//! Finds the entry that leads the loader to epicl, and opens the library that it names.

use super::loader::{BadDriver, Library};
use super::{quoted, variable};
use crate::installation;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Unregistered {
    #[error("cannot read {}: {cause}\ntype: sudo chmod {mode} {}", path.display(), quoted(path))]
    Unreadable { path: PathBuf, cause: io::Error, mode: &'static str },
    #[error("cannot read {}: {cause}\ntype: {}", file.display(), register(file))]
    Missing { file: PathBuf, cause: io::Error },
    #[error("OCL_ICD_VENDORS names {}\ntype: export OCL_ICD_VENDORS={}", .0, own_library())]
    BadVariable(BadDriver),
    #[error("{} names {cause}\ntype: {}", file.display(), register(file))]
    BadFile { file: PathBuf, cause: BadDriver },
    #[error("OCL_ICD_VENDORS is {}, which leaves epicl out\ntype: unset OCL_ICD_VENDORS", .0.display())]
    LeftOut(PathBuf),
    #[error(
        "no file in {} names epicl\ntype: sudo mkdir -p {} && {}\nor, without installing: epicl run -- PROGRAM",
        .0.display(), quoted(.0), register(&.0.join("epicl.icd"))
    )]
    NoFile(PathBuf),
}

fn own_library() -> String {
    quoted(&installation::library().unwrap_or_else(|_| installation::LIBRARY.into()))
}

fn register(file: &Path) -> String {
    format!("echo {} | sudo tee {}", own_library(), quoted(file))
}

pub fn find() -> Result<String, Unregistered> {
    let vendors = variable("OPENCL_VENDOR_PATH").unwrap_or_else(|| installation::VENDORS.into());
    let chosen = variable("OCL_ICD_VENDORS");
    let place = chosen.clone().unwrap_or_else(|| vendors.clone());
    let is_icd = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "icd");
    let is_ours = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("epicl"));

    let files: Vec<_> = match place.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_icd).collect(),
        Err(cause) if place.is_dir() => return Err(Unregistered::Unreadable { path: place, cause, mode: "755" }),
        // ocl-icd looks for a bare file name in the vendors folder first.
        Err(_) if is_icd(&place) => {
            vec![Some(vendors.join(&place)).filter(|file| file.exists()).unwrap_or(place.clone())]
        }
        Err(_) if is_ours(&place) => {
            Library::open_driver(&place).map_err(Unregistered::BadVariable)?;
            return Ok(format!("OCL_ICD_VENDORS names {}", place.display()));
        }
        Err(_) => Vec::new(),
    };
    for file in files {
        let text = match std::fs::read_to_string(&file) {
            Ok(text) => text,
            Err(_) if !is_ours(&file) => continue,
            Err(cause) if file.exists() => return Err(Unregistered::Unreadable { path: file, cause, mode: "644" }),
            Err(cause) => return Err(Unregistered::Missing { file, cause }),
        };
        // The loaders drop a last newline and nothing else.
        let library = Path::new(text.strip_suffix('\n').unwrap_or(&text));
        if is_ours(&file) || is_ours(library) {
            return match Library::open_driver(library) {
                Ok(()) => Ok(format!("{} names {}", file.display(), library.display())),
                Err(cause) => Err(Unregistered::BadFile { file, cause }),
            };
        }
    }
    Err(if chosen.is_some() { Unregistered::LeftOut(place) } else { Unregistered::NoFile(place) })
}
