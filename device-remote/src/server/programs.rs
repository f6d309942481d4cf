//! The programs that the client has on one device, with their kernels and recent plans.

use std::collections::HashMap;
use std::sync::Arc;

use epicl_compiler_driver::{BinaryKind, Compiler};
use epicl_runtime::device::{Device, DeviceKernel, Executable, Failure, Plan, Refusal};

use super::Checked;
use super::link::Link;
use crate::Error;
use crate::error::CommandError;
use crate::error::require;
use crate::protocol::{KernelId, Shape};

/// For each kernel. An application whose ranges never repeat must not fill the memory.
const MAX_PLANS: usize = 64;
const MAX_LOG_BYTES: usize = 64 << 10;

pub struct Kernel {
    pub executable: Arc<Executable>,
    pub code: Arc<dyn DeviceKernel>,
    plans: HashMap<Shape, Arc<dyn Plan>>,
}

struct Program {
    executable: Arc<Executable>,
    kernels: HashMap<usize, Kernel>,
    /// How much of the build log the client has.
    logged_bytes: usize,
}

pub struct Programs {
    device: Arc<dyn Device>,
    compiler: Arc<Compiler>,
    link: Arc<Link>,
    /// A binary that this release cannot read fails the commands that use it.
    loaded: HashMap<u64, Result<Program, Failure>>,
}

impl Kernel {
    pub fn plan(&mut self, shape: Shape) -> Result<Arc<dyn Plan>, Failure> {
        if let Some(plan) = self.plans.get(&shape) {
            return Ok(plan.clone());
        }
        let plan =
            self.code.plan(&shape.into()).map_err(|(Refusal::WorkGroupSize(why) | Refusal::Resources(why))| why)?;
        if self.plans.len() == MAX_PLANS {
            self.plans.clear();
        }
        self.plans.insert(shape, plan.clone());
        Ok(plan)
    }
}

impl Programs {
    pub fn new(device: Arc<dyn Device>, link: Arc<Link>) -> Self {
        Self { compiler: Compiler::new(device.properties().target), device, link, loaded: HashMap::new() }
    }

    pub fn load(&mut self, program: u64, binary: &[u8], client_compiles: bool) -> Result<(), Error> {
        let loaded = self.compiler.load(binary).map_err(|error| Failure::from(CommandError::Unloadable(error)));
        if let Ok(executable) = &loaded {
            require(executable.kind() == BinaryKind::Executable, "a program that is not linked")?;
            if client_compiles {
                let link = self.link.clone();
                executable.compile_elsewhere(Box::new(move |index, options| {
                    link.compile(KernelId { program, index }, options)
                }));
            }
        }
        let loaded = loaded.map(|executable| Program { executable, kernels: HashMap::new(), logged_bytes: 0 });
        require(self.loaded.insert(program, loaded).is_none(), "a program twice")
    }

    pub fn release(&mut self, program: u64) -> Result<(), Error> {
        self.loaded.remove(&program).map(drop).ok_or(Error::Violation("an unknown program"))
    }

    pub fn kernel(&mut self, id: KernelId) -> Checked<&mut Kernel> {
        let Program { executable, kernels, .. } = match self.loaded.get_mut(&id.program) {
            None => return Err(Error::Violation("an unknown program")),
            Some(Err(why)) => return Ok(Err(why.clone())),
            Some(Ok(program)) => program,
        };
        let info = executable.kernels().get(id.index).ok_or(Error::Violation("an unknown kernel"))?;
        Ok(Ok(kernels.entry(id.index).or_insert_with(|| Kernel {
            executable: executable.clone(),
            code: self.device.kernel(executable, &info.name),
            plans: HashMap::new(),
        })))
    }

    /// What the program's build log has gained since the last call.
    pub fn take_log(&mut self, program: u64) -> String {
        let Some(Ok(Program { executable, logged_bytes, .. })) = self.loaded.get_mut(&program) else {
            return String::new();
        };
        let log = executable.log();
        let news = log.get(*logged_bytes..).unwrap_or_default();
        let news = &news[..news.floor_char_boundary(MAX_LOG_BYTES)];
        *logged_bytes += news.len();
        news.into()
    }
}
