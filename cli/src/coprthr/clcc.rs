//! `clcc`: `epicl build` for each file, with the results in an object that the host's linker takes.

use super::{Error, read, run_gcc};
use clap::Args;
use epicl_abi::Target;
use epicl_compiler_driver::options::{Options, Step};
use epicl_compiler_driver::{Program, Scratch};
use epicl_stdcl_object::{CPU_OPTION, EPICL_OPTIONS, KERNEL_HEADER, NOTE_ALIGNMENT, OPTIONS, SYMBOL_MAGIC, Unit};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Compile kernels to an object file, in which STDCL's clsym finds them
#[derive(Args)]
#[command(
    version,
    after_help = "-o names the object. -b leaves the source out, and -s the binaries. -k also defines a \
    cl_kernel variable for each kernel. -mdevice=cpu,epiphany and -mdevice-exclude= choose the devices, which are by \
    default those that have a C compiler here. -fopencl refuses COPRTHR's dialect. -v lists what the object holds. The \
    options of clBuildProgram may stand anywhere."
)]
pub struct Arguments {
    /// OpenCL C sources, each of which is a program of its own, and options
    #[arg(value_name = "FILE", allow_hyphen_values = true)]
    words: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq)]
enum Device {
    Cpu,
    Epiphany,
}

impl Device {
    /// COPRTHR's names are those of processors, and may follow that of a platform.
    fn is_in(self, list: &str) -> bool {
        let names: &[&str] = match self {
            Self::Cpu => &["cpu", "x86", "arm", "aarch64"],
            Self::Epiphany => &["epiphany", "e16", "e32", "e64"],
        };
        list.to_lowercase().split(',').any(|word| match word.rsplit(':').next().unwrap_or(word) {
            "" => matches!(word, "coprthr:" | "epicl:"),
            device => names.iter().any(|name| device.starts_with(name)),
        })
    }
}

#[derive(Default)]
struct Request {
    inputs: Vec<PathBuf>,
    output: Option<PathBuf>,
    /// For the compiler, here and when the source is built again.
    options: Vec<String>,
    devices: Vec<Device>,
    without_source: bool,
    without_binaries: bool,
    defines_symbols: bool,
    is_strict: bool,
    is_verbose: bool,
}

impl Request {
    fn parse(words: &[OsString]) -> Result<Self, Error> {
        let mut request = Self { devices: vec![Device::Cpu, Device::Epiphany], ..Self::default() };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            let mut value = || match &word.as_bytes()[2..] {
                [] => words.next().cloned().ok_or_else(|| Error::NoValue(text.to_string())),
                joined => Ok(std::ffi::OsStr::from_bytes(joined).into()),
            };
            match text.split_once('=').filter(|(name, _)| name.starts_with("-m")).unwrap_or((&text, "")) {
                ("-c" | "-j" | "-mall" | "-mavail" | "-fstdcl" | "-fPIC" | "-fpic", _) => {}
                ("-mplatform" | "-mplatform-exclude", _) => {}
                ("-b", _) => request.without_source = true,
                ("-s", _) => request.without_binaries = true,
                ("-k", _) => request.defines_symbols = true,
                ("-v", _) => request.is_verbose = true,
                ("-fopencl", _) => request.is_strict = true,
                ("-mdevice", list) => request.devices.retain(|device| device.is_in(list)),
                ("-mdevice-exclude", list) => request.devices.retain(|device| !device.is_in(list)),
                _ if text.starts_with("-o") => request.output = Some(value()?.into()),
                // The program may be started anywhere.
                _ if text.starts_with("-I") => request.options.push(include_option(value()?.as_ref())?),
                _ if text.starts_with("-D") || text.starts_with("-U") => {
                    request.options.push(format!("{}{}", &text[..2], value()?.to_string_lossy()));
                }
                _ if text.starts_with('-') => request.options.push(text.to_string()),
                _ => request.inputs.push(word.into()),
            }
            if request.devices.is_empty() {
                return Err(Error::NoDevice(text.into()));
            }
        }
        match request {
            Self { without_source: true, without_binaries: true, .. } => Err(Error::NothingKept),
            _ if request.inputs.is_empty() => Err(Error::NoInput),
            _ => Ok(request),
        }
    }

    fn output(&self) -> PathBuf {
        self.output.clone().unwrap_or_else(|| match &self.inputs[..] {
            [input] => Path::new(input.file_name().unwrap_or_default()).with_extension("o"),
            _ => "out_clcc.o".into(),
        })
    }

    fn compiler_options(&self, device: Device) -> Result<Options, Error> {
        let epicl = EPICL_OPTIONS.into_iter().filter(|word| !self.is_strict || word.starts_with("-D"));
        let fixed = OPTIONS.into_iter().chain(epicl).chain((device == Device::Cpu).then_some(CPU_OPTION));
        let words: Vec<_> = fixed.map(String::from).chain(self.options.iter().cloned()).collect();
        let options = Options::from_words(&words, Step::Compile);
        let mut options =
            options.map_err(|error| Error::Options(error.to_string().replace("error: ", "").trim().into()))?;
        options.front_end.headers.push((KERNEL_HEADER.0.into(), KERNEL_HEADER.1.into()));
        Ok(options)
    }

    /// A file need not suit every device: one with images is for the CPU, and one with the eSDK's calls for the chip.
    fn compile(&self, path: &Path, source: &[u8]) -> Result<Vec<Arc<Program>>, Error> {
        let (mut programs, mut logs, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for &device in &self.devices {
            let is_cpu = device == Device::Cpu;
            let is_absent = !is_cpu && epicl_compiler_driver::Toolchain::find(Target::Epiphany).is_err();
            if is_absent && self.devices.len() > 1 {
                continue;
            }
            let options = self.compiler_options(device)?;
            match crate::build::executables(path, source, options, is_cpu, !self.without_binaries) {
                (Some(built), log) => {
                    programs.extend(built);
                    logs.extend(log);
                }
                (None, log) => failures.push((if is_cpu { "the CPU" } else { "the Epiphany" }, log)),
            }
        }
        for (device, log) in failures {
            if programs.is_empty() {
                logs.extend(log);
            } else {
                let cause = log.iter().flat_map(|log| log.lines()).find(|line| line.contains("error: "));
                let cause = cause.unwrap_or_default().replace("error: ", "");
                logs.push(format!("clcc: warning: {} will not run on {device}: {cause}", path.display()));
            }
        }
        logs.dedup();
        logs.iter().for_each(|log| eprintln!("{}", log.trim_end()));
        if programs.is_empty() { Err(Error::Build(path.into())) } else { Ok(programs) }
    }

    /// The file's note, and its kernels.
    fn note(&self, path: &Path) -> Result<(Vec<u8>, Vec<String>), Error> {
        let source = read(path)?;
        let programs = self.compile(path, &source)?;
        let programs: Vec<_> = programs.iter().map(|program| &**program).collect();
        let mut kernels: Vec<_> =
            programs.iter().flat_map(|program| program.kernels()).map(|info| &*info.name).collect();
        kernels.sort_unstable();
        kernels.dedup();
        let (file, binary) =
            (path.to_string_lossy(), (!self.without_binaries).then(|| Program::joint_binary(&programs)));
        let own_folder = include_option(std::path::absolute(path)?.parent().unwrap_or(path))?;
        let unit = Unit {
            file: &file,
            options: self
                .options
                .iter()
                .chain([&own_folder])
                .map(String::as_str)
                .filter(|_| !self.without_source)
                .collect(),
            kernels,
            targets: programs.iter().filter(|_| binary.is_some()).map(|program| program.target().name()).collect(),
            source: (!self.without_source).then_some(&source),
            binary: binary.as_deref(),
        };
        if self.is_verbose {
            eprint!("{}", super::clnm::listing("clcc", &unit));
        }
        Ok((unit.note(), unit.kernels.iter().map(|&name| name.into()).collect()))
    }
}

fn include_option(folder: &Path) -> Result<String, Error> {
    Ok(format!("-I{}", std::path::absolute(folder)?.display()))
}

/// The names are the front end's identifiers, so they need no escapes.
fn assembly(symbols: &[String]) -> String {
    let mut text = format!(
        ".section .note.GNU-stack,\"\",%progbits\n\
         .section .note.stdcl,\"a\",%note\n.balign {NOTE_ALIGNMENT}\n.incbin \"notes\"\n"
    );
    let pointer = size_of::<usize>();
    for (index, name) in symbols.iter().enumerate() {
        text += &format!(
            ".section .rodata\n.Lname{index}: .asciz \"{SYMBOL_MAGIC}{name}\"\n\
             .data\n.balign {pointer}\n.globl {name}\n.type {name},%object\n.size {name},{pointer}\n\
             {name}: .dc.a .Lname{index}\n"
        );
    }
    text
}

pub fn main(arguments: &Arguments) -> Result<(), Error> {
    let request = Request::parse(&arguments.words)?;
    let output = request.output();
    let is_output =
        |input: &&PathBuf| output.canonicalize().is_ok_and(|output| input.canonicalize().ok() == Some(output));
    if let Some(input) = request.inputs.iter().find(is_output) {
        return Err(Error::Overwrite(input.clone()));
    }
    let notes = request.inputs.iter().map(|path| request.note(path)).collect::<Result<Vec<_>, _>>()?;
    let (notes, kernels): (Vec<_>, Vec<_>) = notes.into_iter().unzip();
    let scratch = Scratch::with_file("notes", &notes.concat())?;
    let symbols = if request.defines_symbols { kernels.concat() } else { Vec::new() };
    std::fs::write(scratch.path().join("kernels.s"), assembly(&symbols))?;
    run_gcc(|gcc| gcc.current_dir(scratch.path()).args(["-c", "kernels.s"]), &output)
}
