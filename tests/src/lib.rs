//! The harness of the black-box tests, which reach the driver through the system's ICD loader.
//!
//! ```text
//! on_both(|device| {
//!     let kernel = device.kernel("kernel void twice(global int *p, int by) { p[get_global_id(0)] *= by; }");
//!     let numbers = device.buffer(&[1, 2, 3]);
//!     kernel.args(&[&numbers, &2]).run(&[3], &[]);
//!     assert_eq!(numbers.read(), [2, 4, 6]);
//! });
//! ```
//!
//! Every helper panics on an error code, but for those named `try_*`. [`cl`] has the API itself.

mod buffer;
pub mod cl;
mod device;
mod environment;
mod image;
mod info;
mod kernel;
mod process;
mod program;

pub use buffer::{Buffer, Plain};
pub use device::{Device, cpu, epiphany, on_both, platform};
pub use environment::{PREPARED, library, prepare, repository};
pub use image::Image;
pub use info::{check, created, info, info_string, info_vec};
pub use kernel::{Arg, Kernel, Local};
pub use process::{CProgram, Finished, cpu_isas, epicl, run, target_command, with_settings};
pub use program::Program;
