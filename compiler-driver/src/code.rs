//! A program's code as it is stored. It is parsed only when a kernel has to be compiled.

use crate::error::{CompileError, Damage};
use crate::stages;
use epicl_abi::Target;
use epicl_ir::Module;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    Ir,
    /// With the values of its specialisation constants.
    Spirv(Vec<(u32, u64)>),
}

pub(crate) struct Code {
    pub form: Form,
    pub bytes: Vec<u8>,
    digest: OnceLock<String>,
    module: OnceLock<Result<Arc<Module>, Damage>>,
    spirv: OnceLock<Result<epicl_spirv::Binary, epicl_spirv::Error>>,
}

impl Code {
    pub fn new(form: Form, bytes: Vec<u8>) -> Self {
        Self { form, bytes, digest: OnceLock::new(), module: OnceLock::new(), spirv: OnceLock::new() }
    }

    pub fn of_module(mut module: Module) -> Self {
        epicl_passes::remove_recursion(&mut module);
        let text = module.to_string();
        Self { module: Ok(Arc::new(module)).into(), ..Self::new(Form::Ir, text.into_bytes()) }
    }

    /// The same code, parsed as far as it has been.
    pub fn duplicate(&self) -> Self {
        Self {
            digest: self.digest.clone(),
            module: self.module.clone(),
            ..Self::new(self.form.clone(), self.bytes.clone())
        }
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| crate::cache::Key::of((&self.form, &self.bytes)).hex())
    }

    pub fn spirv(&self) -> Result<&epicl_spirv::Binary, CompileError> {
        Ok(self.spirv.get_or_init(|| epicl_spirv::Binary::parse(&self.bytes)).as_ref().map_err(Clone::clone)?)
    }

    /// A module in which at least these kernels have their code, or everything. Call it on a compiler thread.
    pub fn module(&self, target: Target, kernels: Option<&[&str]>) -> Result<Arc<Module>, CompileError> {
        match &self.form {
            Form::Ir => Ok(self.module.get_or_init(|| stages::parse(&self.bytes, target).map(Arc::new)).clone()?),
            Form::Spirv(constants) => {
                let module = self.spirv()?.translate(epicl_spirv::Request { target, constants, kernels });
                Ok(Arc::new(module?))
            }
        }
    }
}
