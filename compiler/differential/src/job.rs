//! A launch, and the process that runs launches through the ICD loader.

use crate::ast::Launch;
use epicl_tests::{Arg, Buffer, Device, Local};
use serde::{Deserialize, Serialize};
use std::ffi::c_void;

#[derive(Clone, Serialize, Deserialize)]
pub enum Argument {
    Buffer(Vec<u8>),
    /// The buffer of that earlier argument.
    Again(usize),
    Value(Vec<u8>),
    Local(usize),
}

/// The kernel's name is `test`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub source: String,
    pub options: String,
    pub launch: Launch,
    pub arguments: Vec<Argument>,
}

/// The final bytes of each argument that is a buffer, and nothing for the others.
pub type Answer = Result<Vec<Vec<u8>>, String>;

/// Answers each job on standard input with a line on standard output.
pub fn serve(mut run: impl FnMut(&Job) -> Answer) -> std::io::Result<()> {
    for line in std::io::stdin().lines() {
        println!("{}", serde_json::to_string(&run(&serde_json::from_str(&line?)?))?);
    }
    Ok(())
}

struct Bytes<'j>(&'j [u8]);

impl Arg for Bytes<'_> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0.len(), self.0.as_ptr().cast())
    }
}

pub fn run_on(device: &Device, job: &Job) -> Answer {
    let program = device.program_from_source(&job.source);
    if program.try_build(&job.options) != 0 {
        return Err(format!("the build failed: {}", program.log()));
    }
    let kernel = program.kernel("test");
    let mut buffers: Vec<Option<Buffer<u8>>> = Vec::new();
    for (index, argument) in (0..).zip(&job.arguments) {
        let buffer = if let Argument::Buffer(bytes) = argument { Some(device.buffer(bytes)) } else { None };
        let code = match argument {
            Argument::Value(bytes) => kernel.try_arg(index, &Bytes(bytes)),
            &Argument::Local(bytes) => kernel.try_arg(index, &Local(bytes)),
            &Argument::Again(first) => buffers[first].as_ref().map_or(0, |buffer| kernel.try_arg(index, buffer)),
            Argument::Buffer(_) => buffer.as_ref().map_or(0, |buffer| kernel.try_arg(index, buffer)),
        };
        if code != 0 {
            return Err(format!("setting argument {index} gave {code}"));
        }
        buffers.push(buffer);
    }
    let Launch { global, offset, local } = &job.launch;
    kernel.try_run_at(offset, global, local).map_err(|code| format!("the launch gave {code}: {}", program.log()))?;
    Ok(buffers.iter().map(|buffer| buffer.as_ref().map(Buffer::read).unwrap_or_default()).collect())
}
