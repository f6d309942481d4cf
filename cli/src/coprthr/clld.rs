//! `clld`. The objects of `clcc` are ordinary ones, so this is the host's linker.

use super::{Error, run_gcc};
use clap::Args;
use std::path::PathBuf;

/// Join objects of clcc into one, which a program does not need: it can link any number of them
#[derive(Args)]
#[command(version)]
pub struct Arguments {
    /// The objects
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Where to write
    #[arg(short, value_name = "FILE", default_value = "out_clcc.o")]
    output: PathBuf,
}

pub fn main(arguments: &Arguments) -> Result<(), Error> {
    let inputs = arguments.inputs.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    run_gcc(|gcc| gcc.args(["-r", "-nostdlib"]).args(inputs), &arguments.output)
}
