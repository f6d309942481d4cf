//! `epicl doctor` follows the path from an application to a running kernel.

mod coprthr;
mod loader;
mod remote;

use crate::report::Report;
use crate::{Outcome, installation};
use epicl_abi::Target;
use epicl_compiler_driver::cache::Cache;
use epicl_compiler_driver::{Toolchain, ToolchainError, has_builtin_backend};
use epicl_config::{CpuBackend, DECLARATIONS, EpiphanyMode, Settings};
use loader::Library;
use std::path::{Path, PathBuf};

fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    if is_plain { text.into_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn settings(report: &mut Report, settings: &Settings) {
    for given in &settings.given {
        report.note("setting", &format!("{} = {} (from {})", given.name, given.value, given.origin));
    }
    for problem in &settings.problems {
        report.check("setting", Err(problem.clone()));
    }
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("EPICL_") && !DECLARATIONS.iter().any(|declaration| declaration.variable() == name) {
            report.note("setting", &format!("{name} is not a setting; `epicl settings` lists them"));
        }
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Finds the entry that leads the loader to epicl, and opens the library that it names.
fn registration() -> Result<String, String> {
    let vendors = variable("OPENCL_VENDOR_PATH").unwrap_or_else(|| installation::VENDORS.into());
    let chosen = variable("OCL_ICD_VENDORS");
    let place = chosen.clone().unwrap_or_else(|| vendors.clone());
    let is_icd = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "icd");
    let own = installation::library().unwrap_or_else(|_| installation::LIBRARY.into());
    let register = |file: &Path| format!("echo {} | sudo tee {}", quoted(&own), quoted(file));
    let is_ours = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("epicl"));

    let files: Vec<_> = match place.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_icd).collect(),
        Err(error) if place.is_dir() => {
            return Err(format!("cannot read {}: {error}\ntype: sudo chmod 755 {}", place.display(), quoted(&place)));
        }
        // ocl-icd looks for a bare file name in the vendors folder first.
        Err(_) if is_icd(&place) => {
            vec![Some(vendors.join(&place)).filter(|file| file.exists()).unwrap_or(place.clone())]
        }
        Err(_) if is_ours(&place) => {
            let opened = Library::open_driver(&place).map(|()| format!("OCL_ICD_VENDORS names {}", place.display()));
            return opened
                .map_err(|why| format!("OCL_ICD_VENDORS names {why}\ntype: export OCL_ICD_VENDORS={}", quoted(&own)));
        }
        Err(_) => Vec::new(),
    };
    for file in files {
        let text = match std::fs::read_to_string(&file) {
            Ok(text) => text,
            Err(error) if is_ours(&file) => {
                let cure = if file.exists() { format!("sudo chmod 644 {}", quoted(&file)) } else { register(&file) };
                return Err(format!("cannot read {}: {error}\ntype: {cure}", file.display()));
            }
            Err(_) => continue,
        };
        // The loaders drop a last newline and nothing else.
        let library = Path::new(text.strip_suffix('\n').unwrap_or(&text));
        if is_ours(&file) || is_ours(library) {
            return match Library::open_driver(library) {
                Ok(()) => Ok(format!("{} names {}", file.display(), library.display())),
                Err(why) => Err(format!("{} names {why}\ntype: {}", file.display(), register(&file))),
            };
        }
    }
    Err(match chosen {
        Some(_) => {
            format!("OCL_ICD_VENDORS is {}, which leaves epicl out\ntype: unset OCL_ICD_VENDORS", place.display())
        }
        None => format!(
            "no file in {} names epicl\ntype: sudo mkdir -p {} && {}\nor, without installing: epicl run -- PROGRAM",
            place.display(),
            quoted(&place),
            register(&place.join("epicl.icd"))
        ),
    })
}

fn compiler(target: Target) -> Result<String, String> {
    let toolchain = Toolchain::find(target)
        .and_then(|found| found.check_version().map(|()| found))
        .map_err(|error| error.to_string())?;
    let cure = match target.is_cpu() {
        true => "type: sudo apt install --reinstall gcc binutils",
        false => "reinstall the eSDK, or name another compiler in EPICL_E_GCC",
    };
    match toolchain.link(target, "int twice(int x) { return x + x; }") {
        Ok(_) => Ok(toolchain.path().display().to_string()),
        Err(error @ ToolchainError::NoRoom { .. }) => Err(error.to_string()),
        Err(error) => Err(format!("{}\n{cure}", error.to_string().trim_end())),
    }
}

/// A machine without gcc is sound if the built-in back end serves it. A gcc that does not work is a fault.
fn cpu_backends(report: &mut Report, settings: &Settings) {
    let target = epicl_device_cpu::target(settings);
    if !has_builtin_backend(target) || settings.cpu_backend == CpuBackend::Gcc {
        report.check("gcc", compiler(target));
        return;
    }
    let slower = "kernels stay on the built-in back end, whose code is slower";
    match Toolchain::find(target) {
        _ if settings.cpu_backend == CpuBackend::Builtin => report.note("gcc", &format!("not used, so {slower}")),
        Err(error @ ToolchainError::NoGcc) => report.note("gcc", &format!("{error}\nuntil then, {slower}")),
        _ => _ = report.check("gcc", compiler(target).map_err(|why| format!("{why}\nuntil then, {slower}"))),
    }
}

fn cache(report: &mut Report, settings: &Settings) {
    let slower = "so every start compiles again";
    match Cache::configured().map(|cache| (cache.folder().display().to_string(), cache)) {
        _ if !settings.cache => report.note("cache", &format!("off, {slower}")),
        None => report.note("cache", &format!("HOME is not set, {slower}; set EPICL_CACHE_DIR")),
        Some((folder, cache)) => match cache.probe() {
            Ok(()) => _ = report.check("cache", Ok(folder)),
            Err(error) => {
                report.note("cache", &format!("cannot write {folder} ({error}), {slower}; set EPICL_CACHE_DIR"))
            }
        },
    }
}

fn epiphany(report: &mut Report, settings: &Settings) {
    match epicl_device_epiphany::open(settings) {
        Some(device) => report.note("Epiphany", &device.properties().name),
        None if settings.epiphany == EpiphanyMode::Off => return report.note("Epiphany", "turned off"),
        None => return report.note("Epiphany", "no board; for the emulator, type: export EPICL_EPIPHANY=emulator"),
    }
    for check in epicl_device_epiphany::diagnose(settings) {
        report.check(&format!("Epiphany {}", check.name), check.outcome.map_err(|error| error.to_string()));
    }
    report.check("e-gcc", compiler(Target::Epiphany));
}

pub fn main() -> Outcome {
    let (mut report, current) = (Report::default(), epicl_config::settings());
    report.note("epicl", epicl_compiler_driver::IDENTITY);
    settings(&mut report, current);
    let loader = Library::open("libOpenCL.so.1".as_ref());
    let found = loader.as_ref().map(|_| "libOpenCL.so.1".into());
    report.check("loader", found.map_err(|why| format!("{why}\ntype: sudo apt install ocl-icd-libopencl1")));
    let is_registered = report.check("ICD file", registration());
    cpu_backends(&mut report, current);
    cache(&mut report, current);
    epiphany(&mut report, current);
    let spares_chip = coprthr::check(&mut report, current);
    remote::check(&mut report, current);
    // Last, since it loads the other vendors' drivers too, which may crash.
    if let (Ok(loader), true) = (loader, is_registered && spares_chip) {
        report.check("devices", loader.devices_of(&current.platform_name).map(|names| names.join(", ")));
    }
    report.finish()
}
