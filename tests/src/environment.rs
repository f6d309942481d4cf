//! Builds the driver and points this process, and so its children, at it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::{env, fs};

/// Set by whoever has just built the library and the command in the tests' profile, as the Makefile does.
const BUILT: &str = "TEST_DRIVER_IS_BUILT";
/// Set in children, whose settings are their parent's choice.
pub const PREPARED: &str = "TEST_ENVIRONMENT_IS_PREPARED";
/// The loader gets the file, since a 32-bit one under qemu cannot list a folder.
const ICD_FILE: &str = "vendors/epicl.icd";

pub(crate) const TARGET: &str = env!("TARGET");
pub(crate) const HOST: &str = env!("HOST");

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Such as `target/debug`: a test binary lies in its `deps`.
pub(crate) fn profile_folder() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().into()
}

fn library_path() -> PathBuf {
    profile_folder().join("libepicl.so")
}

/// The driver under test, up to date.
pub fn library() -> PathBuf {
    prepare();
    library_path()
}

/// Brings the driver up to date and sets the environment, once. Every helper does this by itself.
pub fn prepare() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if env::var_os(PREPARED).is_some() {
            return;
        }
        if env::var_os(BUILT).is_none() {
            build_driver();
        }
        let home = home_of_this_build();
        // SAFETY: C code that reads the environment is the loader's and the driver's, which wait for this `Once`.
        unsafe {
            env::set_var("OCL_ICD_VENDORS", home.join(ICD_FILE));
            env::remove_var("OCL_ICD_FILENAMES");
            env::set_var("XDG_CACHE_HOME", home.join("cache"));
            env::set_var("XDG_CONFIG_HOME", home.join("config"));
            if env::var_os("EPICL_EPIPHANY").is_none() {
                env::set_var("EPICL_EPIPHANY", "emulator");
            }
            // The tests' launches are too short to get past the first tier.
            if env::var_os("EPICL_CPU_BACKEND").is_none() {
                env::set_var("EPICL_CPU_BACKEND", "gcc");
            }
            env::set_var(PREPARED, "1");
        }
    });
}

/// `cargo test` does not build another package's cdylib.
fn build_driver() {
    let folder = profile_folder();
    let profile = folder.file_name().unwrap();
    let mut target_folder = folder.parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args([
        "build",
        "--package=epicl-icd",
        "--package=epicl-cli",
        "--package=epicl-stdcl",
    ]);
    cargo.arg("--profile");
    cargo.arg(if profile == "debug" { "dev".as_ref() } else { profile });
    if target_folder.ends_with(TARGET) {
        cargo.args(["--target", TARGET]);
        target_folder = target_folder.parent().unwrap();
    }
    let output = cargo.arg("--target-dir").arg(target_folder).output().expect("cargo starts");
    assert!(output.status.success(), "the driver does not build:\n{}", String::from_utf8_lossy(&output.stderr));
}

/// A folder that the tests of one build of the library share, so that no kernel is cached from an older compiler.
fn home_of_this_build() -> PathBuf {
    let library = library_path();
    let mut hasher = DefaultHasher::new();
    let metadata = fs::metadata(&library).unwrap_or_else(|error| panic!("{}: {error}", library.display()));
    (&library, metadata.modified().unwrap()).hash(&mut hasher);
    let homes = profile_folder().join("test-homes");
    let home = homes.join(format!("{:016x}", hasher.finish()));
    let lock = fs::File::create(homes.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let icd_file = home.join(ICD_FILE);
    if !icd_file.exists() {
        // What cannot be removed only takes up room.
        let _ = fs::remove_dir_all(&homes);
        for folder in ["cache", "config", "vendors"] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        fs::write(icd_file, format!("{}\n", library.display())).unwrap();
    }
    home
}
