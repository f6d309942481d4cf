//! A program's code as it is stored. It is parsed only when a kernel has to be compiled.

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
    module: OnceLock<Result<Arc<Module>, String>>,
    spirv: OnceLock<Result<epicl_spirv::Binary, String>>,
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

    pub fn spirv(&self) -> Result<&epicl_spirv::Binary, String> {
        let parse = || epicl_spirv::Binary::parse(&self.bytes).map_err(|error| error.to_string());
        self.spirv.get_or_init(parse).as_ref().map_err(String::clone)
    }

    /// A module in which at least these kernels have their code, or everything. Call it on a compiler thread.
    pub fn module(&self, target: Target, kernels: Option<&[&str]>) -> Result<Arc<Module>, String> {
        match &self.form {
            Form::Ir => self.module.get_or_init(|| stages::parse(&self.bytes, target).map(Arc::new)).clone(),
            Form::Spirv(constants) => {
                let module = self.spirv()?.translate(epicl_spirv::Request { target, constants, kernels });
                module.map(Arc::new).map_err(|error| error.to_string())
            }
        }
    }
}
