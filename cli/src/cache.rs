//! `epicl cache`.

use crate::{Error, Outcome};
use clap::{Args, ValueEnum};
use epicl_compiler_driver::cache::Cache;
use std::process::ExitCode;

/// Show or clear the cache of compiled programs and kernels
#[derive(Args)]
pub struct Arguments {
    /// What to do; clear removes only the files that epicl wrote
    #[arg(default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    Show,
    Clear,
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

pub fn main(arguments: &Arguments) -> Outcome {
    let cache = Cache::configured().ok_or(Error::NoCache)?;
    let folder = cache.folder().display();
    let usage = cache.usage().map_err(Error::file("read", cache.folder()))?;
    let (entries, size) = (usage.entries, mebibytes(usage.bytes));
    crate::print(if arguments.action == Action::Clear {
        cache.clear().map_err(Error::file("clear", cache.folder()))?;
        format!("Removed {entries} entries ({size}) from {folder}\n")
    } else {
        let state = if epicl_config::settings().cache { "on" } else { "off" };
        let cap = mebibytes(cache.cap_bytes());
        format!("cache    {state}\nfolder   {folder}\nentries  {entries}\nsize     {size} of {cap}\n")
    })?;
    Ok(ExitCode::SUCCESS)
}
