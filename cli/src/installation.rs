//! Where the driver that belongs to this command is.

use std::path::PathBuf;

pub const LIBRARY: &str = "libepicl.so";

/// Beside the command in a build folder, or under the prefix that both were installed to.
pub fn library() -> Result<PathBuf, String> {
    let command = std::env::current_exe().map_err(|error| format!("cannot tell where this command is: {error}"))?;
    let multiarch = match std::env::consts::ARCH {
        "arm" => "../lib/arm-linux-gnueabihf".into(),
        other => format!("../lib/{other}-linux-gnu"),
    };
    let folders = [".", "../lib/epicl", "../lib", &multiarch, "../lib64"];
    let found = folders.into_iter().find_map(|folder| command.parent()?.join(folder).join(LIBRARY).canonicalize().ok());
    found.ok_or_else(|| format!("{LIBRARY} is neither beside {} nor in its prefix's lib folder", command.display()))
}
