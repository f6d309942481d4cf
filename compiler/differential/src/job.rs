//! A kernel with its launches, and the process that runs them through the ICD loader.

use crate::ast::{self, Launch};
use crate::fault::Fault;
use epicl_tests::{Arg, Buffer, Device, Image, Kernel, Local, cl};
use serde::{Deserialize, Serialize};
use std::ffi::c_void;

#[derive(Clone, Serialize, Deserialize)]
pub enum Argument {
    Buffer(Vec<u8>),
    Image(ast::Image, Vec<u8>),
    /// The buffer of that earlier argument.
    Again(usize),
    Value(Vec<u8>),
    Local(usize),
}

/// The kernel's name is `test`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub source: String,
    pub is_version_3: bool,
    pub has_debug_option: bool,
    /// One kernel object serves them all.
    pub runs: Vec<Run>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub launch: Launch,
    pub arguments: Vec<Argument>,
}

impl Job {
    pub fn options(&self) -> String {
        let version = if self.is_version_3 { "3.0" } else { "1.2" };
        format!("-cl-std=CL{version}{}", if self.has_debug_option { " -g" } else { "" })
    }
}

/// The final bytes of each argument that is a buffer or an image, and nothing for the others.
pub type Results = Vec<Vec<u8>>;
/// For each run.
pub type Answer = Result<Vec<Results>, Fault>;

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
    if program.try_build(&job.options()) != 0 {
        return Err(Fault::Build(program.log()));
    }
    let kernel = program.kernel("test");
    job.runs.iter().map(|run| launch(device, &kernel, run)).collect()
}

enum Memory<'d> {
    Buffer(Buffer<'d, u8>),
    Image(Image<'d>),
    None,
}

fn launch(device: &Device, kernel: &Kernel, Run { launch, arguments }: &Run) -> Result<Results, Fault> {
    let memory = |argument: &Argument| match argument {
        Argument::Buffer(bytes) => Memory::Buffer(device.buffer(bytes)),
        &Argument::Image(ast::Image { order, channel_type, size: [width, height] }, ref bytes) => {
            Memory::Image(device.image(cl::CL_MEM_OBJECT_IMAGE2D, (order, channel_type), [width, height, 1], bytes))
        }
        _ => Memory::None,
    };
    let memories: Vec<_> = arguments.iter().map(memory).collect();
    for (index, argument) in arguments.iter().enumerate() {
        let memory = &memories[if let &Argument::Again(first) = argument { first } else { index }];
        let code = match (argument, memory) {
            (_, Memory::Buffer(buffer)) => kernel.try_arg(index as u32, buffer),
            (_, Memory::Image(image)) => kernel.try_arg(index as u32, &image.id),
            (Argument::Value(bytes), _) => kernel.try_arg(index as u32, &Bytes(bytes)),
            (&Argument::Local(bytes), _) => kernel.try_arg(index as u32, &Local(bytes)),
            _ => cl::CL_INVALID_ARG_VALUE,
        };
        if code != 0 {
            return Err(Fault::Argument { index, code });
        }
    }
    let failure = |code| Fault::Launch { code, log: kernel.program.log() };
    kernel.try_run_at(&launch.offset, &launch.global, &launch.local).map_err(failure)?;
    let read = |memory: &Memory| match memory {
        Memory::Buffer(buffer) => buffer.read(),
        Memory::Image(image) => image.read(),
        Memory::None => Vec::new(),
    };
    Ok(memories.iter().map(read).collect())
}
