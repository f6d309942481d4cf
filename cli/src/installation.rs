//! Where the driver that belongs to this command is.

use crate::Error;
use std::path::PathBuf;

pub const LIBRARY: &str = "libepicl.so";
/// Where the system's loader looks for ICD files.
pub const VENDORS: &str = "/etc/OpenCL/vendors";

/// Beside the command in a build folder, under the prefix that both were installed to, or where the wheel puts it.
pub fn library() -> Result<PathBuf, Error> {
    let command = std::env::current_exe().map_err(Error::io("tell where this command is"))?;
    let multiarch = match std::env::consts::ARCH {
        "arm" => "../lib/arm-linux-gnueabihf".into(),
        other => format!("../lib/{other}-linux-gnu"),
    };
    let folders = [".", "../lib/epicl", "../lib", &multiarch, "../lib64", "../pyopencl/.libs"];
    let found = folders.into_iter().find_map(|folder| command.parent()?.join(folder).join(LIBRARY).canonicalize().ok());
    found.ok_or(Error::NoLibrary(command))
}
