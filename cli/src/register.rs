//! `epicl register`.

use crate::{Error, Outcome, installation};
use clap::Args;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::ExitCode;

/// Make this copy of the driver a platform of every program that uses the system's ICD loader
#[derive(Args)]
pub struct Arguments {
    /// The folder that the loader reads; that of a conda environment is $CONDA_PREFIX/etc/OpenCL/vendors
    #[arg(long, value_name = "FOLDER", default_value = installation::VENDORS)]
    vendors: PathBuf,
    /// Take the registration away again
    #[arg(long)]
    remove: bool,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (library, file) = (installation::library()?, arguments.vendors.join("epicl.icd"));
    let line = [library.as_os_str().as_bytes(), b"\n"].concat();
    let cannot = |cause: io::Error| match cause.kind() {
        ErrorKind::PermissionDenied => Error::NeedsRoot { file: file.clone(), cause },
        _ => Error::file("change", &file)(cause),
    };
    let verb = if !arguments.remove {
        fs::create_dir_all(&arguments.vendors).and_then(|()| fs::write(&file, line)).map_err(cannot)?;
        fs::set_permissions(&file, Permissions::from_mode(0o644)).map_err(cannot)?;
        "now names"
    } else if fs::read(&file).is_ok_and(|present| present == line) {
        fs::remove_file(&file).map_err(cannot)?;
        "is removed; it named"
    } else {
        // It may be that of a package, or of another copy.
        "is left as it is, since it does not name"
    };
    crate::print(format!("{} {verb} {}\n", file.display(), library.display())).map(|()| ExitCode::SUCCESS)
}
