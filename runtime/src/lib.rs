//! Contexts, queues, events, memory objects, programs and kernels.
//!
//! The rules of the API that concern objects are checked here; those that concern C pointers are the ICD's.

mod check;
mod command;
mod command_buffer;
mod context;
pub mod device;
mod device_object;
mod error;
mod event;
mod header;
mod kernel;
mod launch;
pub mod memory;
pub mod pipeline;
pub mod process;
mod program;
mod queue;
mod sampler;
mod scheduler;
mod watch;

pub use command::Command;
pub use command_buffer::{CommandBuffer, Configuration, Dispatch, Update};
pub use context::{Context, ErrorCallback};
pub use device_object::{DeviceObject, Partition};
pub use error::{Error, Result};
pub use event::{Event, Stage};
pub use header::{Destructors, Header};
pub use kernel::{Argument, Kernel};
pub use launch::Shape;
pub use memory::Memory;
pub use program::{BuildState, Origin, Program};
pub use queue::{Order, Queue};
pub use sampler::Sampler;
