//! Finds and runs gcc and e-gcc. No shell is involved, and no pipe: a broken one would raise a signal in the
//! application, and a child that the application forks meanwhile would hold it open.

use crate::Scratch;
use epicl_abi::Target;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const MAX_MESSAGE_LINES: usize = 30;

#[derive(Clone, Debug)]
pub struct Toolchain {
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

impl Toolchain {
    /// The error says how to get the compiler.
    pub fn find(target: Target) -> Result<Self, String> {
        let settings = epicl_config::settings();
        let first = |candidates: Vec<PathBuf>| candidates.iter().find_map(|path| Self::at(path));
        let chosen = |path: &Path, variable: &str, name: &str| {
            let is_bare = path.components().count() == 1;
            first(if is_bare { on_path(path) } else { vec![path.into()] }).ok_or_else(|| {
                format!("{name} was not found: the setting {variable} names {}, which is not a program. Correct or remove it", path.display())
            })
        };
        if !target.is_cpu() {
            return match &settings.e_gcc {
                Some(path) => chosen(path, "EPICL_E_GCC", "e-gcc"),
                None => first(epiphany_candidates()).ok_or_else(|| {
                    "e-gcc, the Epiphany's C compiler, was not found. Install the eSDK and set EPIPHANY_HOME, or build \
                     it with scripts/build-e-gcc.sh from epicl's sources, or name it in EPICL_E_GCC"
                        .into()
                }),
            };
        }
        let (triple, is_native) = triple(target);
        let prefixed = on_path(format!("{triple}-gcc").as_ref());
        match &settings.gcc {
            Some(path) if is_native => chosen(path, "EPICL_GCC", "gcc"),
            _ if is_native => {
                // Under qemu-user, an ARM process's plain `gcc` is the x86 host's.
                let mut candidates = [on_path("gcc".as_ref()), prefixed];
                candidates.rotate_left(usize::from(!target.is_x86()));
                first(candidates.concat()).ok_or_else(|| {
                    "gcc was not found on PATH. Install it (on Debian and Ubuntu: sudo apt install gcc), or name it in \
                     EPICL_GCC"
                        .into()
                })
            }
            _ => first(prefixed).ok_or_else(|| {
                let package = triple.replace('_', "-");
                format!("{triple}-gcc was not found on PATH. Install it (on Debian and Ubuntu: sudo apt install gcc-{package})")
            }),
        }
    }

    fn at(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)?;
        let path = std::path::absolute(path).ok()?;
        let stamp = (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec());
        Some(Self { identity: format!("{path:?} {stamp:?}"), path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// Compiles and links C as a kernel's is, to see that the assembler, the linker and libgcc are there.
    pub fn link(&self, target: Target, c: &str) -> Result<Vec<u8>, String> {
        self.run(&crate::stages::gcc_args(&[], target, crate::stages::link_flags(target)), c.as_bytes())
    }

    /// Runs in a private folder, with `input` as what `-` reads. Gives the output file, or the compiler's messages.
    pub(crate) fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let folder = Scratch::with_file(".input", input)
            .map_err(|error| format!("cannot write the compiler's input: {error}"))?;
        self.run_in(args, folder.path()).map_err(|error| format!("cannot run {}: {error}", self.path.display()))?
    }

    fn run_in(&self, args: &[&str], folder: &Path) -> io::Result<Result<Vec<u8>, String>> {
        let messages = File::create(folder.join(".messages"))?;
        let mut command = Command::new(&self.path);
        command.args(args).args(["-pipe", "-o", ".output"]).current_dir(folder);
        if args.iter().any(|arg| arg.starts_with("-g")) {
            command.arg(format!("-fdebug-prefix-map={}=.", folder.display()));
        }
        command.stdin(File::open(folder.join(".input"))?).stdout(messages.try_clone()?).stderr(messages);
        command.env("LC_ALL", "C").env("TMPDIR", folder).env("PWD", folder);
        for variable in ["LD_PRELOAD", "LD_RUN_PATH", "GCC_EXEC_PREFIX", "GCC_COMPARE_DEBUG", "DEPENDENCIES_OUTPUT"] {
            command.env_remove(variable);
        }
        // Where the application ignores SIGCHLD or reaps every child, the wait ends with no status. gcc leaves no
        // output when it fails.
        let status = command.spawn()?.wait().ok();
        let output = fs::read(folder.join(".output")).unwrap_or_default();
        if status.map_or_else(|| is_whole(&output), |status| status.success() && !output.is_empty()) {
            return Ok(Ok(output));
        }
        let messages = fs::read(folder.join(".messages"))?;
        let messages = String::from_utf8_lossy(&messages);
        let lines: Vec<_> = messages.lines().take(MAX_MESSAGE_LINES).collect();
        let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
        Ok(Err(format!("error: {} failed{status}\n{}", self.path.display(), lines.join("\n"))))
    }
}

fn is_whole(output: &[u8]) -> bool {
    if output.starts_with(goblin::elf::header::ELFMAG) {
        goblin::elf::Elf::parse(output).is_ok()
    } else {
        !output.is_empty()
    }
}
