//! Building, compiling, linking and loading, for one device.

use crate::cache::Key;
use crate::code::{Code, Form};
use crate::contents::{Contents, Facts};
use crate::files::{self, Disk};
use crate::options::{Options, Step};
use crate::sources::Signature;
use crate::{BinaryKind, BuildError, CompileError, Compiler, ErrorKind, Program, Variables, binary, stages, threads};
use epicl_clc::Files;
use epicl_config::CpuBackend;
use epicl_ir::Module;
use epicl_journal::{Activity, Subject, Timer};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

/// Measuring a kernel's storage takes time in the size of the whole program, so beyond this it waits for a query.
const MAX_MEASURED_KERNELS: usize = 128;

#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Source(&'a [u8]),
    /// With the bytes that `clSetProgramSpecializationConstant` gave for each id.
    Spirv {
        module: &'a [u8],
        constants: &'a [(u32, Vec<u8>)],
    },
    /// The text that `epicl build --emit ir` prints.
    Ir(&'a [u8]),
    Binary(&'a Arc<Program>),
}

/// An embedded header of `clCompileProgram`.
#[derive(Clone, Debug)]
pub struct Header {
    pub name: String,
    pub text: Arc<[u8]>,
}

/// What a cached build must say again, and what it must find unchanged.
#[derive(Serialize, Deserialize)]
struct Record {
    log: String,
    /// Each path that was tried, with the hash of its file if there was one.
    includes: Vec<(PathBuf, Option<String>)>,
}

fn fingerprint(file: Option<&[u8]>) -> Option<String> {
    file.map(|bytes| blake3::hash(bytes).to_hex().to_string())
}

/// Checks a module's form, and gives the id and size of each of its specialisation constants.
pub fn spirv_constants(module: &[u8]) -> Result<Vec<(u32, usize)>, CompileError> {
    threads::isolated(|| {
        let binary = epicl_spirv::Binary::parse(module)?;
        Ok(binary.spec_constants().iter().map(|constant| (constant.id, constant.bytes)).collect())
    })
}

impl Compiler {
    /// `clBuildProgram`.
    pub fn build(self: &Arc<Self>, input: Input, options: &str) -> Result<Arc<Program>, BuildError> {
        let program = self.make(input, Options::parse(options, Step::Compile)?, BinaryKind::Executable)?;
        self.ready(program)
    }

    /// `clCompileProgram`.
    pub fn compile(
        self: &Arc<Self>,
        input: Input,
        options: &str,
        headers: &[Header],
    ) -> Result<Arc<Program>, BuildError> {
        let mut options = Options::parse(options, Step::Compile)?;
        options.front_end.headers = headers.iter().map(|header| (header.name.clone(), header.text.to_vec())).collect();
        self.make(input, options, BinaryKind::Object)
    }

    /// `clLinkProgram`.
    pub fn link(self: &Arc<Self>, inputs: &[Arc<Program>], options: &str) -> Result<Arc<Program>, BuildError> {
        let options = Options::parse(options, Step::Link)?;
        let kind = if options.create_library { BinaryKind::Library } else { BinaryKind::Executable };
        self.ready(self.combine(inputs, &options, kind)?)
    }

    /// `clCreateProgramWithBinary`.
    pub fn load(self: &Arc<Self>, bytes: &[u8]) -> Result<Arc<Program>, BuildError> {
        let (contents, objects) =
            binary::read(bytes, self.target).map_err(|error| BuildError::new(ErrorKind::InvalidBinary, error))?;
        Ok(Program::new(self, Arc::new(contents), objects.into(), String::new()))
    }

    /// Makes a program of this kind from one input, and does not ask for a toolchain.
    pub fn make(
        self: &Arc<Self>,
        input: Input,
        options: Options,
        kind: BinaryKind,
    ) -> Result<Arc<Program>, BuildError> {
        let _timer = Timer::start(Activity::Build, || Subject::named("build a program"));
        match input {
            Input::Source(source) => self.make_from_source(source, options, kind).inspect(|program| {
                let settings = epicl_config::settings();
                if settings.check || settings.profile {
                    program.source.get_or_init(|| source.into());
                }
            }),
            Input::Spirv { module, constants } => {
                let widen =
                    |bytes: &[u8]| bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
                let form = Form::Spirv(constants.iter().map(|(id, bytes)| (*id, widen(bytes))).collect());
                let key = Key::of(("spirv", self.target, kind, &form, module, Self::flags(&options)));
                self.through_cache(key, || {
                    let contents = self.describe_spirv(Code::new(form, module.to_vec()), &options, kind)?;
                    Ok((contents, Record { log: String::new(), includes: Vec::new() }))
                })
            }
            Input::Ir(text) => {
                let describe = || {
                    let module = stages::parse(text, self.target).map_err(CompileError::Ir)?;
                    self.describe(Code::of_module(module), &options, kind)
                };
                Ok(Program::new(self, Arc::new(threads::isolated(describe)?), Arc::new([]), String::new()))
            }
            Input::Binary(program) if program.kind() == kind => {
                Ok(Program::new(self, program.contents.clone(), program.stored.clone(), String::new()))
            }
            Input::Binary(program) => self.combine(std::slice::from_ref(program), &options, kind),
        }
    }

    /// Links programs into one of this kind, and does not ask for a toolchain.
    pub fn combine(
        self: &Arc<Self>,
        inputs: &[Arc<Program>],
        options: &Options,
        kind: BinaryKind,
    ) -> Result<Arc<Program>, BuildError> {
        let mut options = options.clone();
        options.front_end.debug |= inputs.iter().any(|input| input.contents.facts.debug);
        options.kernel_arg_info |= inputs.iter().any(|input| input.contents.facts.kernel_arg_info);
        let codes: Vec<_> = inputs.iter().map(|input| &input.contents.code).collect();
        let digests: Vec<_> = codes.iter().map(|code| code.digest()).collect();
        self.through_cache(Key::of(("link", self.target, kind, digests, Self::flags(&options))), || {
            let contents = match codes[..] {
                [code] if matches!(code.form, Form::Spirv(_)) => {
                    self.describe_spirv(code.duplicate(), &options, kind)?
                }
                [code] => self.describe(code.duplicate(), &options, kind)?,
                _ => {
                    let modules = codes.iter().map(|code| code.module(self.target, None).map(Arc::unwrap_or_clone));
                    let linked = epicl_ir::link(modules.collect::<Result<Vec<_>, _>>()?)?;
                    self.describe(Code::of_module(linked), &options, kind)?
                }
            };
            Ok((contents, Record { log: String::new(), includes: Vec::new() }))
        })
    }

    /// The options that matter once the front end has run.
    fn flags(options: &Options) -> (bool, bool, bool) {
        (options.front_end.debug, options.kernel_arg_info, options.front_end.uniform_groups)
    }

    fn ready(&self, program: Arc<Program>) -> Result<Arc<Program>, BuildError> {
        let settings = epicl_config::settings();
        settings.problems.iter().for_each(|problem| program.add_to_log(&format!("warning: {problem}")));
        if program.kind() == BinaryKind::Executable {
            let has_builtin = crate::has_builtin_backend(self.target);
            if settings.cpu_backend == CpuBackend::Builtin && self.target.is_cpu() && !has_builtin {
                let absence = CompileError::NoBuiltinBackend(self.target.name());
                program.add_to_log(&format!("warning: {absence}, so gcc compiles the kernels"));
            }
            let needs_gcc = (!has_builtin || settings.cpu_backend == CpuBackend::Gcc) && !program.has_stored_code();
            if needs_gcc
                && !self.is_remote
                && let Err(error) = self.toolchain()
            {
                return Err(BuildError {
                    kind: ErrorKind::Failed,
                    log: program.log() + &CompileError::from(error).log(),
                });
            }
            if settings.explain {
                program.explain();
            }
        }
        Ok(program)
    }

    fn make_from_source(
        self: &Arc<Self>,
        source: &[u8],
        mut options: Options,
        kind: BinaryKind,
    ) -> Result<Arc<Program>, BuildError> {
        let front_end = &mut options.front_end;
        front_end.whole_program = kind == BinaryKind::Executable;
        let file = match () {
            () if options.source_is_named => None,
            () if front_end.debug || crate::sources::is_for_perf() => {
                files::source_file(source, &front_end.include_dirs)
            }
            // A link would lose the signature.
            () if epicl_config::settings().check && !front_end.whole_program => {
                Signature::of(source, &front_end.include_dirs).find()
            }
            () => None,
        };
        if let Some(path) = file {
            front_end.file_name = path.to_string_lossy().into_owned();
        }
        let key = Key::of(("source", self.target, kind, source, &options.front_end, options.kernel_arg_info));
        self.through_cache(key, || {
            let compilation = stages::front_end(source, &options.front_end, self.target);
            let mut log = compilation.log;
            let described = compilation.module.map(|module| self.describe(Code::of_module(module), &options, kind));
            let stem = match &described {
                Some(Ok(contents)) => contents.code.digest()[..8].to_owned(),
                _ => format!("failed-{}", &key.hex()[..8]),
            };
            log.extend(files::keep(&format!("{stem}.cl"), source).err().map(|warning| warning.to_string()));
            let mut contents = match described {
                Some(Ok(contents)) => contents,
                Some(Err(error)) => return Err(CompileError::Source(log + &error.log())),
                None => return Err(CompileError::Source(log)),
            };
            contents.facts.signature = Some(Signature::of(source, &options.front_end.include_dirs));
            let includes = compilation.includes.into_iter().map(|(path, file)| (path, fingerprint(file.as_deref())));
            Ok((contents, Record { log, includes: includes.collect() }))
        })
    }

    /// `make` runs on a compiler thread.
    fn through_cache(
        self: &Arc<Self>,
        key: Key,
        make: impl FnOnce() -> Result<(Contents, Record), CompileError> + Send,
    ) -> Result<Arc<Program>, BuildError> {
        let cached = self.readable_cache().and_then(|cache| {
            let entry = cache.get(key)?;
            let [record, program] = binary::split_sections(&entry)?[..] else { return None };
            let record: Record = serde_json::from_slice(record).ok()?;
            let is_fresh = record.includes.iter().all(|(path, hash)| fingerprint(Disk.read(path).as_deref()) == *hash);
            Some((binary::read_part(is_fresh.then_some(program)?).ok()?.0, record))
        });
        let (contents, record) = match cached {
            Some(found) => found,
            None => {
                let (contents, record) = threads::isolated(make)?;
                // JSON cannot hold a path that is not UTF-8.
                if let Some((cache, record)) = self.cache().zip(serde_json::to_vec(&record).ok()) {
                    let mut entry = Vec::new();
                    binary::join_sections(&mut entry, &[&record, &binary::write_part(&contents, &[])]);
                    cache.put(key, &entry);
                }
                (contents, record)
            }
        };
        Ok(Program::new(self, Arc::new(contents), Arc::new([]), record.log))
    }

    fn outline(
        &self,
        module: &Module,
        options: &Options,
        kind: BinaryKind,
    ) -> Result<(Facts, Variables), CompileError> {
        let mut kernels: Vec<_> = module.kernels.iter().map(|kernel| kernel.info.clone()).collect();
        kernels.iter_mut().for_each(|kernel| kernel.uniform_groups |= options.front_end.uniform_groups);
        let (debug, kernel_arg_info) = (options.front_end.debug, options.kernel_arg_info);
        let variables = if kind == BinaryKind::Executable { stages::variables(module) } else { Variables::default() };
        if !variables.is_sound() {
            return Err(CompileError::VariablesTooLarge(variables.size));
        }
        Ok((
            Facts { kind, target: self.target, debug, kernel_arg_info, kernels, storage: Vec::new(), signature: None },
            variables,
        ))
    }

    fn describe(&self, code: Code, options: &Options, kind: BinaryKind) -> Result<Contents, CompileError> {
        let module = code.module(self.target, None)?;
        if kind == BinaryKind::Executable {
            epicl_ir::check_resolved(&module)?;
        }
        let (mut facts, variables) = self.outline(&module, options, kind)?;
        if kind == BinaryKind::Executable && module.kernels.len() <= MAX_MEASURED_KERNELS {
            facts.storage = module.kernels.iter().map(|kernel| stages::storage(&module, kernel)).collect();
        }
        Ok(Contents { facts, code, variables })
    }

    /// Keeps a module as SPIR-V, so that only the kernels that are used get translated.
    fn describe_spirv(&self, code: Code, options: &Options, kind: BinaryKind) -> Result<Contents, CompileError> {
        let outline = code.module(self.target, Some(&[]))?;
        if kind == BinaryKind::Executable && (outline.kernels.len() <= 1 || code.spirv()?.has_imports()) {
            let whole = Arc::unwrap_or_clone(code.module(self.target, None)?);
            return self.describe(Code::of_module(whole), options, kind);
        }
        let (facts, variables) = self.outline(&outline, options, kind)?;
        Ok(Contents { facts, code, variables })
    }
}
