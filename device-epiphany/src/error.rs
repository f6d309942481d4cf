//! Why a command on the Epiphany fails. Each message is a sentence for the user, with the cure where there is one.

use crate::board::HdfError;
use crate::device::LOCAL_BYTES;
use crate::loader::ObjectError;
use epicl_compiler_driver::{CompileError, KernelError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const RIVALS: &str = "Programs built on e-hal do that, and so does COPRTHR's ICD whenever a process lists OpenCL's \
                      platforms. `epicl doctor` has the cure.";

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the HDF {0}: {1}. Mend it, or set EPIPHANY_HDF to the eSDK's.")]
    Hdf(PathBuf, HdfError),
    #[error(
        "{0} is the old driver's node, which needs the HDF of eSDK 2014.11 or 2015.1 for its ESYS_REGS_BASE. Set \
         EPIPHANY_HDF to the one that came with this image."
    )]
    NeedsOldHdf(PathBuf),
    #[error("cannot open {0}: {1}. {cure}", cure = opening_cure(.0, .1))]
    Open(PathBuf, Arc<io::Error>),
    #[error("another process holds the Epiphany. End it; `fuser {0}` names it.")]
    Held(PathBuf),
    #[error("cannot lock {0}: {1}")]
    Lock(PathBuf, Arc<io::Error>),
    #[error("cannot map {0} at {1:#x}: {2}. Check that the HDF is this board's.")]
    Map(PathBuf, u32, Arc<io::Error>),
    #[error(
        "the driver did not reset the Epiphany: {0}. Check that the node is the `epiphany` driver's, and see `dmesg`."
    )]
    ResetRefused(Arc<io::Error>),
    #[error(
        "this system lets a kernel's stray pointer reach the host's own memory, as the image 2016.11 does. Install \
         2016.11.1 or a later image."
    )]
    Misrouted,
    #[error("the Epiphany did not start: no answer came from the cores. Check its power and bitstream.")]
    NoAnswer,
    #[error("the thermal daemon has turned the Epiphany off. Let the board cool.")]
    Overheated,
    #[error(
        "the thermal daemon, or a program built on e-hal, turned the Epiphany off. Let the board cool if it is hot, \
         and try again."
    )]
    TurnedOff,
    #[error("another program keeps resetting the Epiphany. {RIVALS}")]
    Disturbed,
    #[error(
        "what a kernel wrote to a buffer is gone, since another program reset the Epiphany. {RIVALS} Write the whole \
         buffer again, or release it."
    )]
    Lost,
    #[error("the Epiphany has no {bytes} bytes at {address:#x}")]
    NoMemory { address: u32, bytes: usize },
    #[error("a write to {0:#x} did not arrive")]
    WriteLost(u32),

    #[error("the program has no kernel `{0}`")]
    NoKernel(String),
    #[error("{0}")]
    Kernel(#[from] KernelError),
    #[error("{0}")]
    Compiler(#[from] CompileError),
    #[error("the kernel's machine code cannot be loaded: {0}")]
    Object(#[from] ObjectError),
    #[error("the Epiphany runs at most {0} work-groups in a launch. Use larger ones.")]
    TooManyGroups(u64),
    #[error("the kernel needs {0} bytes of local memory, but a core offers {LOCAL_BYTES}")]
    LocalMemory(u64),
    #[error(
        "the kernel needs {private} bytes of private memory for a work-group and {code} for code and constants, but \
         the Epiphany has {most}. Use smaller private arrays or a smaller work-group."
    )]
    PrivateMemory { private: u64, code: u32, most: u32 },
    #[error("the kernel's arguments and local memory do not fit in a core")]
    CoreFull,
    #[error("its code and private memory need {0} bytes beside its buffers. Release buffers, or use less.")]
    NoWorkspace(u32),
    #[error("it has too many arguments to be checked")]
    TooManyToCheck,

    #[error("it ran for longer than EPICL_EPIPHANY_WATCHDOG allows, and the chip was reset")]
    Watchdog,
    #[error("core {id:#x} before pc {pc:#x}: {cause} (STATUS is {status:#x})")]
    Exception { id: u32, pc: u32, cause: &'static str, status: u32 },
    #[error("{0}")]
    Misuse(&'static str),
    #[error("{0}")]
    Emulated(epicl_emulator::Fault),
    #[error("{0}")]
    HostAccess(epicl_emulator::Cause),
    #[error("the cores stopped before they had finished")]
    Stopped,
    #[error("{}; then {}", .0[0], .0[1])]
    Both(Box<[Error; 2]>),
}

fn opening_cure(node: &Path, error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "Load the kernel's `epiphany` driver, or set EPICL_EPIPHANY=emulator.".into(),
        ErrorKind::PermissionDenied => {
            format!("Run `sudo chmod a+rw {}`, or add a udev rule with mode 0666.", node.display())
        }
        _ => "See `dmesg` for the driver's reason.".into(),
    }
}
