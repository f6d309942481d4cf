//! A compiled object, a library or an executable, for one device.

use crate::binary::{self, Stored};
use crate::code::Form;
use crate::contents::Contents;
use crate::objects::Objects;
use crate::{BinaryKind, CompileError, Compiler, Storage, Variables, lock, stages, threads};
use epicl_abi::{CodegenOptions, KernelInfo, Target};
use epicl_pipeline::Trace;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// What there is to read of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// Optimised, before it is vectorised.
    Ir,
    /// The IR after one of [`crate::stage_names`].
    Stage(&'static str),
    C,
    Assembly,
}

pub struct Program {
    pub(crate) compiler: Arc<Compiler>,
    pub(crate) contents: Arc<Contents>,
    /// The objects that came in a binary.
    pub(crate) stored: Arc<[Stored]>,
    pub(crate) objects: Objects,
    /// Kept only for reports.
    pub(crate) source: OnceLock<Box<[u8]>>,
    pub(crate) source_file: OnceLock<Option<std::path::PathBuf>>,
    log: Mutex<String>,
    binary: OnceLock<Vec<u8>>,
    kernel_indices: OnceLock<HashMap<String, usize>>,
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:?} for {}", self.kind(), self.target().name())
    }
}

impl Program {
    pub(crate) fn new(
        compiler: &Arc<Compiler>,
        contents: Arc<Contents>,
        stored: Arc<[Stored]>,
        log: String,
    ) -> Arc<Self> {
        let objects = Objects::new(contents.facts.kernels.len());
        Arc::new(Self {
            compiler: compiler.clone(),
            contents,
            stored,
            objects,
            source: OnceLock::new(),
            source_file: OnceLock::new(),
            log: log.into(),
            binary: OnceLock::new(),
            kernel_indices: OnceLock::new(),
        })
    }

    pub fn kind(&self) -> BinaryKind {
        self.contents.facts.kind
    }

    pub fn target(&self) -> Target {
        self.compiler.target()
    }

    pub fn compiler(&self) -> &Arc<Compiler> {
        &self.compiler
    }

    /// Whether it was built with `-cl-kernel-arg-info`.
    pub fn has_kernel_arg_info(&self) -> bool {
        self.contents.facts.kernel_arg_info
    }

    /// The build log, which later gains what compiling each kernel has to say.
    pub fn log(&self) -> String {
        lock(&self.log).clone()
    }

    /// Adds lines to the log, unless it has them.
    pub fn add_to_log(&self, lines: &str) {
        let mut log = lock(&self.log);
        if !log.contains(lines) {
            log.push_str(lines);
            log.extend((!lines.ends_with('\n')).then_some('\n'));
        }
    }

    /// Other methods name a kernel by its index here.
    pub fn kernels(&self) -> &[KernelInfo] {
        &self.contents.facts.kernels
    }

    pub fn kernel_index(&self, name: &str) -> Option<usize> {
        let indices = || self.kernels().iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
        self.kernel_indices.get_or_init(indices).get(name).copied()
    }

    /// Runs no gcc.
    pub fn storage(&self, kernel: usize) -> Result<Storage, CompileError> {
        if let Some(&storage) = self.contents.facts.storage.get(kernel) {
            return Ok(storage);
        }
        let name = &self.kernels()[kernel].name;
        let measure = || {
            let module = self.contents.code.module(self.target(), Some(&[name]))?;
            Ok(module.kernel(name).map(|kernel| stages::storage(&module, kernel)).unwrap_or_default())
        };
        self.objects.storage(kernel).get_or_init(|| threads::isolated(measure)).clone()
    }

    pub fn variables(&self) -> &Variables {
        &self.contents.variables
    }

    /// The program binary, with the objects that had been built at the first call.
    pub fn binary(&self) -> &[u8] {
        self.binary.get_or_init(|| Self::joint_binary(&[self]))
    }

    /// One binary for all these programs' devices, with the objects built so far.
    pub fn joint_binary(programs: &[&Self]) -> Vec<u8> {
        binary::write(&programs.iter().map(|program| program.binary_part()).collect::<Vec<_>>())
    }

    fn binary_part(&self) -> Vec<u8> {
        let built = self.built_objects();
        let mut objects: Vec<_> = built.iter().map(|(label, object)| (label.clone(), &object.elf[..])).collect();
        let is_replaced = |old: &binary::Label| {
            built
                .iter()
                .any(|(new, _)| (new.kernel, new.target, &new.options) == (old.kernel, old.target, &old.options))
        };
        objects
            .extend(self.stored.iter().filter(|(old, _)| !is_replaced(old)).map(|(old, elf)| (old.clone(), &elf[..])));
        binary::write_part(&self.contents, &objects)
    }

    /// The whole program's IR, before the built-ins are linked in.
    pub fn ir(&self) -> Result<String, CompileError> {
        threads::isolated(|| Ok(self.contents.code.module(self.target(), None)?.to_string()))
    }

    /// With `times`, the log gets the time of each stage.
    pub fn listing(
        &self,
        kernel: usize,
        options: &CodegenOptions,
        listing: Listing,
        times: bool,
    ) -> Result<String, CompileError> {
        let name = &self.kernels()[kernel].name;
        threads::isolated(|| {
            let trace = Trace::new(if let Listing::Stage(stage) = listing { Some(stage) } else { None });
            let module = self.optimise_traced(name, options, Some(&trace))?;
            let text = if listing == Listing::Ir {
                module.to_string()
            } else {
                self.lowered_listing(module, options, listing, &trace)?
            };
            if times {
                self.add_to_log(&format!("kernel {name}\n{}", trace.times()));
            }
            Ok(text)
        })
    }

    fn lowered_listing(
        &self,
        module: epicl_ir::Module,
        options: &CodegenOptions,
        listing: Listing,
        trace: &Trace,
    ) -> Result<String, CompileError> {
        let emitted = stages::emit(module, self.target(), options, 1, trace)?;
        if epicl_config::settings().explain {
            self.add_to_log(&emitted.explanation);
        }
        Ok(match listing {
            Listing::C => emitted.c,
            Listing::Assembly => {
                let gcc = self.compiler.toolchain()?;
                trace.time("gcc", || stages::assembly(gcc, &emitted, self.target()))?
            }
            Listing::Ir | Listing::Stage(_) => trace.listing(),
        })
    }

    /// Call it on a compiler thread.
    pub(crate) fn optimise(&self, name: &str, options: &CodegenOptions) -> Result<epicl_ir::Module, CompileError> {
        self.optimise_traced(name, options, None)
    }

    fn optimise_traced(
        &self,
        name: &str,
        options: &CodegenOptions,
        trace: Option<&Trace>,
    ) -> Result<epicl_ir::Module, CompileError> {
        let module = self.contents.code.module(self.target(), Some(&[name]))?;
        if matches!(self.contents.code.form, Form::Spirv(_)) {
            epicl_ir::check_resolved(&module)?;
        }
        stages::optimise(&module, name, self.target(), options, trace)
    }

    /// Applications read the log before they launch anything, so each kernel is explained at the build.
    pub(crate) fn explain(&self) {
        for kernel in self.kernels() {
            let options = CodegenOptions { buffers_apart: true, ..self.options(kernel.required_local_size) };
            let emit =
                || stages::emit(self.optimise(&kernel.name, &options)?, self.target(), &options, 1, &Trace::new(None));
            match threads::isolated(emit) {
                Ok(emitted) => self.add_to_log(&emitted.explanation),
                Err(error) => self.add_to_log(&error.log()),
            }
        }
    }
}
