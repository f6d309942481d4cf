//! `epicl build`, the offline compiler.

use crate::Outcome;
use crate::error::{Error, Usage};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use epicl_abi::{CodegenOptions, Target};
use epicl_compiler_driver::options::{Options, Step};
use epicl_compiler_driver::{BinaryKind, Compiler, Input, Listing, Program, is_binary, is_intermediate_language};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

/// Far above the front end's own limit, which gives the better message.
const MAX_INPUT_BYTES: u64 = 512 << 20;

/// Compile OpenCL C or SPIR-V to a program binary that runs without a compiler, or to a listing
#[derive(Args)]
#[command(after_help = "The options of clBuildProgram may stand anywhere: -D, -I, -w, -Werror, -g, -cl-std=CL3.0, \
    -cl-fast-relaxed-math and so on. -create-library makes a library for clLinkProgram.")]
pub struct Arguments {
    /// OpenCL C sources, SPIR-V modules, program binaries or .ir listings, which are linked together; - is standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Where to write; - is standard output [default: the first FILE's name with .bin, in the working directory;
    /// standard output for a listing]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The devices that the binary serves, with commas; cpu is every instruction set of this machine's architecture
    #[arg(long, value_delimiter = ',', default_value = "cpu")]
    device: Vec<Device>,
    /// What to write; ir is the whole program's, optimised-ir each kernel's before it is vectorised, and the name of
    /// a later stage gives the IR after that
    #[arg(long, default_value = "binary", value_parser = emit_parser())]
    emit: Emit,
    /// With a kernel's listing, also print the time of each stage
    #[arg(long)]
    times: bool,
    /// Make a compiled object for clLinkProgram, which may have undefined symbols
    #[arg(short = 'c', long)]
    compile_only: bool,
    /// List only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Also specialise the kernels for this local size; may be repeated
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = local_size)]
    local_size: Vec<[u32; 3]>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Cpu,
    Epiphany,
    Sse2,
    Avx2,
    Avx512,
    Armv7,
    Aarch64,
}

#[derive(Clone, Copy, PartialEq)]
enum Emit {
    Binary,
    Ir,
    Kernels(Listing),
}

fn emit_parser() -> impl TypedValueParser<Value = Emit> {
    let stages = epicl_compiler_driver::stage_names().into_iter().map(|stage| (stage, Listing::Stage(stage)));
    let listings = [("optimised-ir", Listing::Ir)]
        .into_iter()
        .chain(stages)
        .chain([("c", Listing::C), ("asm", Listing::Assembly)]);
    let all: Vec<_> = [("binary", Emit::Binary), ("ir", Emit::Ir)]
        .into_iter()
        .chain(listings.map(|(name, listing)| (name, Emit::Kernels(listing))))
        .collect();
    PossibleValuesParser::new(all.iter().map(|&(name, _)| name))
        .map(move |given| all.iter().find(|&&(name, _)| name == given).expect("a possible value").1)
}

fn local_size(text: &str) -> Result<[u32; 3], Usage> {
    let sizes: Option<Vec<u32>> =
        text.split([',', 'x']).map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3).ok_or(Usage::LocalSize)?;
    Ok([0, 1, 2].map(|dimension| sizes.get(dimension).copied().unwrap_or(1)))
}

/// Takes OpenCL's own options out of an `epicl build` command line. Their single dash would confuse the parser.
pub fn separate_options(words: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<String>) {
    let (mut own, mut options) = (Vec::<OsString>::new(), Vec::new());
    let mut words = words.fuse();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let is_own = matches!(&*text, "-" | "-c" | "-h") || text.starts_with("--") || text.starts_with("-o");
        if own.get(1).is_none_or(|command| command != "build") || !text.starts_with('-') || is_own {
            own.push(word);
            own.extend(words.by_ref().take(if text == "--" { usize::MAX } else { 0 }));
        } else {
            let values = words.by_ref().take(usize::from(matches!(&*text, "-D" | "-U" | "-I" | "-s")));
            options.push(text);
            options.extend(values.map(|value| value.to_string_lossy().into_owned()));
        }
    }
    (own, options)
}

impl Arguments {
    fn targets(&self) -> Vec<Target> {
        let host = epicl_device_cpu::target(epicl_config::settings());
        let is_wanted = |target: &Target| {
            self.device.iter().any(|device| match device {
                Device::Cpu => *target == host || (self.emit == Emit::Binary && host.is_x86() && target.is_x86()),
                named => named.to_possible_value().is_some_and(|value| value.get_name() == target.name()),
            })
        };
        Target::ALL.into_iter().filter(is_wanted).collect()
    }

    /// The forms of a kernel to compile: the first serves every launch.
    fn variants(&self, program: &Program, kernel: usize) -> Vec<CodegenOptions> {
        let info = &program.kernels()[kernel];
        let sizes = match info.required_local_size {
            Some(size) if info.uniform_groups => vec![Some(size)],
            Some(size) => vec![None, Some(size)],
            None => [None].into_iter().chain(self.local_size.iter().copied().map(Some)).collect(),
        };
        sizes.into_iter().map(|size| program.options(size)).collect()
    }

    fn output(&self) -> PathBuf {
        self.output.clone().unwrap_or_else(|| match self.inputs[0].file_stem() {
            Some(stem) if self.emit == Emit::Binary && stem != "-" => {
                [stem, ".bin".as_ref()].into_iter().collect::<OsString>().into()
            }
            _ if self.emit == Emit::Binary => "a.bin".into(),
            _ => "-".into(),
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)),
    };
    match read {
        Err(error) => Err(Error::file("read", path)(error)),
        Ok(length) if length as u64 > MAX_INPUT_BYTES => Err(Usage::InputTooLarge(path.into()).into()),
        Ok(_) => Ok(bytes),
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if path == Path::new("-") {
        return crate::print(bytes);
    }
    let cannot = |error| Error::file("write", path)(error);
    let mut file = std::fs::File::create(path).map_err(cannot)?;
    file.write_all(bytes).map_err(cannot).inspect_err(|_| {
        // make would take half a file for a finished one.
        if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            let _ = std::fs::remove_file(path);
        }
    })
}

/// Prints each log once, though several instruction sets have the same to say.
#[derive(Default)]
struct Logs {
    seen: Mutex<Vec<String>>,
    /// They are only gathered.
    is_quiet: bool,
}

impl Logs {
    fn show(&self, log: &str) {
        let mut shown = self.seen.lock().unwrap();
        if !log.is_empty() && !shown.iter().any(|earlier| earlier == log) {
            if !self.is_quiet {
                eprintln!("{}", log.trim_end());
            }
            shown.push(log.into());
        }
    }

    /// `None` after a failure.
    fn take<T>(&self, result: Result<T, impl ToString>) -> Option<T> {
        result.map_err(|error| self.show(&error.to_string())).ok()
    }
}

struct Job<'a> {
    arguments: &'a Arguments,
    files: Vec<Vec<u8>>,
    options: Options,
    kind: BinaryKind,
    logs: Logs,
}

impl Job<'_> {
    fn compile(&self, compiler: &Arc<Compiler>, path: &Path, bytes: &[u8], kind: BinaryKind) -> Option<Arc<Program>> {
        let mut options = self.options.clone();
        if !std::mem::replace(&mut options.source_is_named, true) {
            // A debugger may be started anywhere.
            let absolute = std::path::absolute(path).ok().filter(|_| options.front_end.debug);
            let name = if path == Path::new("-") { "<stdin>".as_ref() } else { absolute.as_deref().unwrap_or(path) };
            options.front_end.file_name = name.to_string_lossy().into_owned();
        }
        let in_file = |error| format!("{}: {error}", path.display());
        let program = if is_binary(bytes) {
            compiler
                .load(bytes)
                .and_then(|loaded| compiler.make(Input::Binary(&loaded), options, kind))
                .map_err(in_file)
        } else if is_intermediate_language(bytes) {
            compiler.make(Input::Spirv { module: bytes, constants: &[] }, options, kind).map_err(in_file)
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ir")) {
            compiler.make(Input::Ir(bytes), options, kind).map_err(in_file)
        } else {
            compiler.make(Input::Source(bytes), options, kind).map_err(|error| error.log)
        };
        self.logs.take(program).inspect(|program| self.logs.show(&program.log()))
    }

    fn program(&self, target: Target) -> Option<Arc<Program>> {
        let compiler = Compiler::new(target);
        let kind = if self.files.len() == 1 { self.kind } else { BinaryKind::Object };
        let inputs = self.arguments.inputs.iter().zip(&self.files);
        let parts: Vec<_> = inputs.map(|(path, bytes)| self.compile(&compiler, path, bytes, kind)).collect();
        let mut parts = parts.into_iter().collect::<Option<Vec<_>>>()?;
        if parts.len() == 1 { parts.pop() } else { self.logs.take(compiler.combine(&parts, &self.options, self.kind)) }
    }

    fn binary(&self, programs: &[Arc<Program>]) -> Option<Vec<u8>> {
        let executables = programs.iter().filter(|program| program.kind() == BinaryKind::Executable);
        let mut kernels = Vec::new();
        for program in executables {
            self.logs.take(program.compiler().toolchain().map_err(|message| format!("epicl: error: {message}")))?;
            kernels.extend((0..program.kernels().len()).map(|kernel| (program, kernel)));
        }
        let earlier: Vec<_> = programs.iter().map(|program| program.log().len()).collect();
        let failed = std::sync::atomic::AtomicBool::new(false);
        epicl_compiler_driver::in_parallel(kernels.len(), |index| {
            let (program, kernel) = kernels[index];
            if self.arguments.variants(program, kernel).iter().any(|options| program.object(kernel, options).is_err()) {
                failed.store(true, std::sync::atomic::Ordering::Relaxed);
            }
        });
        programs.iter().zip(earlier).for_each(|(program, earlier)| self.logs.show(&program.log()[earlier..]));
        (!failed.into_inner())
            .then(|| Program::joint_binary(&programs.iter().map(|program| &**program).collect::<Vec<_>>()))
    }

    fn listing(&self, program: &Program, listing: Listing) -> Result<String, Error> {
        let mut kernels = 0..program.kernels().len();
        if let Some(name) = &self.arguments.kernel {
            let known = program.kernels().iter().map(|kernel| kernel.name.clone()).collect();
            let index = program.kernel_index(name).ok_or_else(|| Usage::NoKernel { name: name.clone(), known })?;
            kernels = index..index + 1;
        }
        let earlier = program.log().len();
        let list = |kernel| {
            program.listing(
                kernel,
                self.arguments.variants(program, kernel).last().unwrap(),
                listing,
                self.arguments.times,
            )
        };
        let listings = kernels.map(list).collect::<Result<Vec<_>, _>>()?;
        self.logs.show(&program.log()[earlier..]);
        Ok(listings.join("\n"))
    }
}

/// What `clcc` needs of a build: one source's programs for the CPU or the Epiphany, if it builds, and the logs.
pub fn executables(
    path: &Path,
    source: &[u8],
    options: Options,
    is_cpu: bool,
    with_objects: bool,
) -> (Option<Vec<Arc<Program>>>, Vec<String>) {
    let arguments = Arguments {
        inputs: vec![path.into()],
        output: None,
        device: vec![if is_cpu { Device::Cpu } else { Device::Epiphany }],
        emit: Emit::Binary,
        times: false,
        compile_only: false,
        kernel: None,
        local_size: Vec::new(),
    };
    let logs = Logs { is_quiet: true, ..Logs::default() };
    let job = Job { arguments: &arguments, files: vec![source.into()], options, kind: BinaryKind::Executable, logs };
    let programs: Option<Vec<_>> = arguments.targets().into_iter().map(|target| job.program(target)).collect();
    (programs.filter(|programs| !with_objects || job.binary(programs).is_some()), job.logs.seen.into_inner().unwrap())
}

pub fn main(arguments: &Arguments, options: &[String]) -> Outcome {
    let (library, options): (Vec<_>, Vec<_>) =
        options.iter().cloned().partition(|word| matches!(&**word, "-create-library" | "-enable-link-options"));
    let parse = |words, step| Options::from_words(words, step).map_err(Error::Options);
    let kind = match (parse(&library, Step::Link)?.create_library, arguments.compile_only) {
        (true, true) => return Err(Usage::ObjectAndLibrary.into()),
        (true, false) => BinaryKind::Library,
        (false, true) => BinaryKind::Object,
        (false, false) => BinaryKind::Executable,
    };
    let (targets, output) = (arguments.targets(), arguments.output());
    let is_per_kernel = !matches!(arguments.emit, Emit::Binary | Emit::Ir);
    if arguments.emit != Emit::Binary && targets.len() > 1 {
        return Err(Usage::ListingOfSeveral.into());
    } else if is_per_kernel && kind != BinaryKind::Executable {
        return Err(Usage::ListingUnlinked.into());
    } else if !is_per_kernel && (arguments.kernel.is_some() || arguments.times) {
        return Err(Usage::NoKernelListing.into());
    }
    for (size, target) in arguments.local_size.iter().flat_map(|size| targets.iter().map(move |target| (size, target)))
    {
        let most = target.max_work_group_size();
        if size.iter().copied().fold(1, u32::saturating_mul) > most {
            return Err(Usage::GroupTooLarge { device: target.name(), most }.into());
        }
    }
    if output.canonicalize().is_ok_and(|output| {
        arguments.inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == output))
    }) {
        return Err(Usage::OutputIsInput(output).into());
    }

    let files = arguments.inputs.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    let job = Job { arguments, files, options: parse(&options, Step::Compile)?, kind, logs: Logs::default() };
    let Some(programs) = targets.into_iter().map(|target| job.program(target)).collect::<Option<Vec<_>>>() else {
        return Ok(ExitCode::FAILURE);
    };
    let bytes = match arguments.emit {
        Emit::Binary => job.binary(&programs),
        Emit::Ir => Some(programs[0].ir()?.into()),
        Emit::Kernels(listing) => Some(job.listing(&programs[0], listing)?.into()),
    };
    bytes.map_or(Ok(ExitCode::FAILURE), |bytes| write(&output, &bytes).map(|()| ExitCode::SUCCESS))
}
