//! Every setting, declared once. Each is read from `/etc/epicl.toml`, then from `$XDG_CONFIG_HOME/epicl.toml`, then
//! from the environment as `EPICL_` and its name in capitals. A later source wins.
#![forbid(unsafe_code)]

pub mod folders;
mod sources;
mod values;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

pub use sources::files;
use values::Value;
pub use values::{CpuBackend, EpiphanyMode, Isa};

/// What the reference says about one setting.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub name: &'static str,
    /// The values that it takes, as a phrase.
    pub accepts: &'static str,
    /// The default, as a phrase.
    pub default: &'static str,
    meaning: &'static str,
}

impl Declaration {
    pub fn variable(&self) -> String {
        format!("EPICL_{}", self.name.to_uppercase())
    }

    pub fn meaning(&self) -> &'static str {
        self.meaning.trim()
    }
}

macro_rules! declare {
    ($($(#[doc = $doc:literal])+ $name:ident: $ty:ty = $default:expr, $shown:literal
        $(, $accepts:literal if $valid:expr)?;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $name: $ty,)*
            /// One sentence for each file or value that could not be used, and was passed over.
            pub problems: Vec<String>,
            /// Each value that was given, in the order of reading.
            pub given: Vec<Given>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* problems: Vec::new(), given: Vec::new() }
            }
        }

        pub const DECLARATIONS: &[Declaration] = &[$(Declaration {
            name: stringify!($name),
            accepts: [$($accepts,)? <$ty>::ACCEPTS][0],
            default: $shown,
            meaning: concat!($($doc),+),
        }),*];

        impl Settings {
            fn assign(&mut self, name: &str, text: &std::ffi::OsStr) -> Option<()> {
                match name {
                    $(stringify!($name) => self.$name = <$ty>::parse(text)$(.filter($valid))??,)*
                    _ => return None,
                }
                Some(())
            }
        }
    };
}

/// A value, and the file or variable that gave it.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub name: &'static str,
    pub value: String,
    pub origin: String,
}

declare! {
    /// The platform's name, for programs that look for a certain one.
    platform_name: String = "epicl".into(), "`epicl`";
    /// How many threads run kernels on the CPU.
    cpu_threads: Option<u32> = None, "what affinity and the cgroup's quota allow",
        "1 to 1024" if |threads| matches!(threads, Some(1..=1024));
    /// Work-items per vector on the CPU. 1 is scalar.
    cpu_width: Option<u32> = None, "chosen per kernel",
        "1, 2, 4, 8, 16, 32 or 64" if |width| matches!(width, Some(1 | 2 | 4 | 8 | 16 | 32 | 64));
    /// The highest instruction set to use.
    cpu_isa: Option<Isa> = None, "the best that the CPU has";
    /// What compiles kernels for the CPU. `auto` starts on the built-in back end, and has gcc compile kernels that run long.
    cpu_backend: CpuBackend = CpuBackend::Auto, "`auto`";
    /// For tests of `auto`: every launch runs this many work-groups on the built-in code, and the rest on gcc's.
    cpu_changeover: Option<u32> = None, "when gcc's code is ready";
    /// The C compiler for the CPU.
    gcc: Option<PathBuf> = None, "`gcc` on `PATH`";
    /// The C compiler for Epiphany.
    e_gcc: Option<PathBuf> = None,
        "the first found in `$EPIPHANY_HOME`, `PATH`, `/opt/adapteva/esdk`, `$XDG_DATA_HOME/epicl/toolchain`";
    /// Whether compiled programs and kernels are kept on disk.
    cache: bool = true, "on";
    /// The cache's folder.
    cache_dir: Option<PathBuf> = None, "`$XDG_CACHE_HOME/epicl`";
    /// The cache's size cap. The entries used longest ago go first.
    cache_megabytes: u32 = 1024, "1024";
    /// A folder that gets each program's source and each kernel's IR, C and ELF. The cache is not read meanwhile.
    keep_dir: Option<PathBuf> = None, "none";
    /// Adds to the build log how each kernel was vectorised, and which source lines stood in the way.
    explain: bool = false, "off";
    /// Traces API calls to standard error, with a sentence for each failure.
    log: bool = false, "off";
    /// Turns a kernel's bad access, data race or use of an uninitialised value into a failed event with a message.
    check: bool = false, "off";
    /// With checks on, unordered writes are a race even if they write the same value.
    check_same_value: bool = false, "off";
    /// With checks on, a fault that changes no result is reported without failing its launch.
    check_continue: bool = false, "off";
    /// Records how long commands and builds take, for `epicl run --profile`.
    profile: bool = false, "off";
    /// Lets perf name kernels and their source lines. All code then comes from gcc, and is loaded from files in the cache.
    perf: Option<bool> = None, "on under `perf record`, else off";
    /// The folder through which the driver reports to `epicl run`, which sets it.
    journal_dir: Option<PathBuf> = None, "none";
    /// Which Epiphany to offer. `auto` takes a board if there is one, else none.
    epiphany: EpiphanyMode = EpiphanyMode::Auto, "`auto`";
    /// The board's hardware description file.
    epiphany_hdf: Option<PathBuf> = None, "`$EPIPHANY_HDF`, else the eSDK's";
    /// The board's device node.
    epiphany_node: Option<PathBuf> = None, "`/dev/epiphany/mesh0`, else `/dev/epiphany`";
    /// A launch that runs longer than this fails, and the chip is reset.
    epiphany_watchdog: Option<Duration> = None, "none";
    /// How many cores the emulated chip has.
    emulator_cores: u32 = 16, "16", "16 or 64" if |cores| matches!(cores, 16 | 64);
    /// Makes the emulator delay posted writes and DMA as far as the memory model allows, in the order this seed gives.
    emulator_seed: Option<u64> = None, "no delays";
    /// Machines whose devices are offered after the local ones.
    remote: Vec<String> = Vec::new(), "none";
    /// The program that reaches them, with its options.
    remote_shell: String = "ssh".into(), "`ssh`";
    /// What starts epicl on them, as text for their shell.
    remote_command: String = "epicl".into(), "`epicl`";
    /// How long connecting may take, and how long either end bears the other's silence.
    remote_timeout: Duration = Duration::from_secs(10), "10",
        "seconds, from 1 to a million" if |time| (1.0..=1e6).contains(&time.as_secs_f64());
}

/// This process's settings, read at the first call.
pub fn settings() -> &'static Settings {
    settings_with(|_| {})
}

/// As [`settings`]. If this is the first call of either, `change` has the last word.
pub fn settings_with(change: impl FnOnce(&mut Settings)) -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let mut settings = Settings::load();
        change(&mut settings);
        settings
    })
}
