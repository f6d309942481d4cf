//! `clnm`.

use super::{Error, read};
use clap::Args;
use epicl_stdcl_object::Unit;
use std::path::PathBuf;

/// List the kernels that clcc has put into an object, a program or a shared library
#[derive(Args)]
#[command(version)]
pub struct Arguments {
    /// ELF files
    #[arg(value_name = "FILE", default_value = "a.out")]
    inputs: Vec<PathBuf>,
}

/// In COPRTHR's form.
pub fn listing(command: &str, unit: &Unit) -> String {
    let binaries = unit.targets.iter().map(|target| format!("bin [epicl:{target}]"));
    let kernels = unit.kernels.iter().map(|kernel| format!("ksym {kernel}"));
    let entries = binaries.chain(kernels).chain(unit.source.map(|_| "src [<generic>]".into()));
    entries.map(|entry| format!("{command}: '{}' {entry}\n", unit.file)).collect()
}

pub fn main(arguments: &Arguments) -> Result<(), Error> {
    for path in &arguments.inputs {
        let file = read(path)?;
        let units = epicl_stdcl_object::in_file(&file).map_err(|error| Error::Object(path.clone(), error))?;
        if units.is_empty() {
            eprintln!("clnm: {}: no kernels", path.display());
        }
        crate::print(units.iter().map(|unit| listing("clnm", unit)).collect::<String>())
            .map_err(std::io::Error::other)?;
    }
    Ok(())
}
