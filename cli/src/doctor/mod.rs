//! `epicl doctor` follows the path from an application to a running kernel.

mod coprthr;
mod loader;
mod registration;
mod remote;

use crate::Outcome;
use crate::report::Report;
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
        report.fail("setting", problem);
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

#[derive(Debug, thiserror::Error)]
enum BadCompiler {
    /// The error says what to do.
    #[error(transparent)]
    Known(#[from] ToolchainError),
    #[error("{}\ntype: sudo apt install --reinstall gcc binutils", .0.to_string().trim_end())]
    Gcc(ToolchainError),
    #[error("{}\nreinstall the eSDK, or name another compiler in EPICL_E_GCC", .0.to_string().trim_end())]
    EGcc(ToolchainError),
}

fn compiler(target: Target) -> Result<String, BadCompiler> {
    let toolchain = Toolchain::find(target)?;
    toolchain.check_version()?;
    match toolchain.link(target, "int twice(int x) { return x + x; }") {
        Ok(_) => Ok(toolchain.path().display().to_string()),
        Err(error @ ToolchainError::NoRoom { .. }) => Err(error.into()),
        Err(error) if target.is_cpu() => Err(BadCompiler::Gcc(error)),
        Err(error) => Err(BadCompiler::EGcc(error)),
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
        _ => match compiler(target) {
            Ok(path) => report.pass("gcc", &path),
            Err(why) => report.fail("gcc", format_args!("{why}\nuntil then, {slower}")),
        },
    }
}

fn cache(report: &mut Report, settings: &Settings) {
    let slower = "so every start compiles again";
    match Cache::configured().map(|cache| (cache.folder().display().to_string(), cache)) {
        _ if !settings.cache => report.note("cache", &format!("off, {slower}")),
        None => report.note("cache", &format!("HOME is not set, {slower}; set EPICL_CACHE_DIR")),
        Some((folder, cache)) => match cache.probe() {
            Ok(()) => report.pass("cache", &folder),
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
        report.check(&format!("Epiphany {}", check.name), check.outcome);
    }
    report.check("e-gcc", compiler(Target::Epiphany));
}

pub fn main() -> Outcome {
    let (mut report, current) = (Report::default(), epicl_config::settings());
    report.note("epicl", epicl_compiler_driver::IDENTITY);
    settings(&mut report, current);
    let loader = Library::open("libOpenCL.so.1".as_ref());
    match &loader {
        Ok(_) => report.pass("loader", "libOpenCL.so.1"),
        Err(why) => report.fail("loader", format_args!("{why}\ntype: sudo apt install ocl-icd-libopencl1")),
    }
    let is_registered = report.check("ICD file", registration::find());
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
