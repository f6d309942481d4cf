//! Finds and runs gcc and e-gcc.

pub(crate) mod args;
mod run;
mod scratch;
mod slots;

use crate::{Cancellation, ToolchainError};
use epicl_abi::Target;
pub use scratch::Scratch;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Toolchain {
    target: Target,
    path: PathBuf,
    /// Changes when the compiler is replaced.
    identity: String,
}

fn on_path(name: &Path) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).collect()
}

fn epiphany_candidates() -> Vec<PathBuf> {
    const NAMES: [&str; 2] = ["e-gcc", "epiphany-elf-gcc"];
    let in_sdk = |sdk: Option<PathBuf>| {
        let folders = ["tools/e-gnu/bin", "tools/e-gnu.armv7l/bin", "tools/e-gnu.x86_64/bin", "bin"];
        let usable =
            folders.into_iter().filter(|folder| !folder.contains('.') || folder.contains(std::env::consts::ARCH));
        let folders: Vec<_> = usable.filter_map(|folder| Some(sdk.as_ref()?.join(folder))).collect();
        folders.iter().flat_map(|folder| NAMES.map(|name| folder.join(name))).collect::<Vec<_>>()
    };
    let mut candidates = in_sdk(std::env::var_os("EPIPHANY_HOME").filter(|home| !home.is_empty()).map(PathBuf::from));
    candidates.extend(NAMES.iter().flat_map(|name| on_path(name.as_ref())));
    candidates.extend(in_sdk(Some("/opt/adapteva/esdk".into())));
    candidates.extend(in_sdk(epicl_config::folders::data_home().map(|data| data.join("epicl/toolchain"))));
    candidates
}

/// The GNU triple of a CPU, and whether this process runs on one.
fn triple(target: Target) -> (&'static str, bool) {
    match target {
        Target::Armv7 => ("arm-linux-gnueabihf", cfg!(target_arch = "arm")),
        Target::Aarch64 => ("aarch64-linux-gnu", cfg!(target_arch = "aarch64")),
        _ => ("x86_64-linux-gnu", cfg!(target_arch = "x86_64")),
    }
}

fn variable(target: Target) -> &'static str {
    if target.is_cpu() { "EPICL_GCC" } else { "EPICL_E_GCC" }
}

fn version_numbers(version: &str) -> Option<Vec<u32>> {
    version.split('-').next()?.split('.').map(|number| number.parse().ok()).collect()
}

impl Toolchain {
    /// The error says how to get the compiler.
    pub fn find(target: Target) -> Result<Self, ToolchainError> {
        let settings = epicl_config::settings();
        let first = |candidates: Vec<PathBuf>| candidates.iter().find_map(|path| Self::at(target, path));
        let chosen =
            |path: &Path, name| {
                let is_bare = path.components().count() == 1;
                first(if is_bare { on_path(path) } else { vec![path.into()] })
                    .ok_or_else(|| ToolchainError::BadSetting { name, variable: variable(target), path: path.into() })
            };
        if !target.is_cpu() {
            return match &settings.e_gcc {
                Some(path) => chosen(path, "e-gcc"),
                None => first(epiphany_candidates()).ok_or(ToolchainError::NoEGcc),
            };
        }
        let (triple, is_native) = triple(target);
        let prefixed = on_path(format!("{triple}-gcc").as_ref());
        match &settings.gcc {
            Some(path) if is_native => chosen(path, "gcc"),
            _ if is_native => {
                // Under qemu-user, an ARM process's plain `gcc` is the x86 host's.
                let mut candidates = [on_path("gcc".as_ref()), prefixed];
                candidates.rotate_left(usize::from(!target.is_x86()));
                first(candidates.concat()).ok_or(ToolchainError::NoGcc)
            }
            _ => first(prefixed).ok_or(ToolchainError::NoCrossGcc(triple)),
        }
    }

    fn at(target: Target, path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)?;
        let path = std::path::absolute(path).ok()?;
        let stamp = (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec());
        Some(Self { target, identity: format!("{path:?} {stamp:?}"), path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// Compiles and links C as a kernel's is, to see that the assembler, the linker and libgcc are there.
    pub fn link(&self, target: Target, c: &str) -> Result<Vec<u8>, ToolchainError> {
        self.run(&args::gcc_args(&[], target, args::link_flags(target)), c.as_bytes())
    }

    /// Fails if gcc says that it is older than the generated C needs. A launch asks only after gcc has failed.
    pub fn check_version(&self) -> Result<(), ToolchainError> {
        self.check_version_unless(&Cancellation::new())
    }

    fn check_version_unless(&self, cancellation: &Arc<Cancellation>) -> Result<(), ToolchainError> {
        let needed = if matches!(self.target, Target::Armv7 | Target::Epiphany) { "4.8" } else { "9" };
        let found = self.query(cancellation, "-dumpversion")?.trim().to_owned();
        if version_numbers(&found).is_some_and(|found| Some(found) < version_numbers(needed)) {
            return Err(ToolchainError::TooOld {
                path: self.path.clone(),
                found,
                needed,
                variable: variable(self.target),
            });
        }
        Ok(())
    }
}
