//! `make install`, `make uninstall` and the Debian package, from the build under test and into temporary folders.

mod browndeer;
#[cfg(target_arch = "x86_64")]
mod wheel;

use epicl_tests::{CProgram, Finished, library, repository, run, target_command};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const FILES: [&str; 4] =
    ["etc/OpenCL/vendors/epicl.icd", "usr/bin/epicl", "usr/lib/epicl/libepicl.so", "usr/share/man/man1/epicl.1"];
const STDCL_FILES: [&str; 6] = [
    "usr/bin/clcc",
    "usr/bin/clnm",
    "usr/include/epicl/stdcl.h",
    "usr/lib/epicl/browndeer/lib/libocl.so",
    "usr/lib/epicl/libstdcl.so",
    "usr/lib/pkgconfig/stdcl.pc",
];

fn built() -> PathBuf {
    library().parent().unwrap().into()
}

fn make(target: &str, variables: &[(&str, &Path)]) -> Finished {
    let mut make = Command::new("make");
    make.current_dir(repository()).env_remove("MAKEFLAGS").arg(target).arg(format!("BUILT={}", built().display()));
    run(make.args(variables.iter().map(|(name, path)| format!("{name}={}", path.display()))))
}

fn files_in(folder: &Path) -> Vec<String> {
    let listing = run(Command::new("find").arg(folder).args(["!", "-type", "d", "-printf", "%P\n"])).success().stdout;
    let mut files: Vec<_> = listing.lines().map(String::from).collect();
    files.sort();
    files
}

fn has_all(files: &[String]) -> bool {
    FILES.iter().chain(&STDCL_FILES).all(|wanted| files.iter().any(|file| file == wanted))
}

#[test]
fn a_staged_installation_names_the_final_place_and_is_removed_whole() {
    let stage = TempDir::new().unwrap();
    let variables = [("DESTDIR", stage.path()), ("PREFIX", Path::new("/usr"))];
    for _ in 0..2 {
        make("install", &variables).success();
    }
    assert!(has_all(&files_in(stage.path())));
    assert_eq!(fs::read_to_string(stage.path().join(FILES[0])).unwrap(), "/usr/lib/epicl/libepicl.so\n");
    let modes = FILES.map(|file| fs::metadata(stage.path().join(file)).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o644, 0o755, 0o644, 0o644]);

    fs::write(stage.path().join("etc/OpenCL/vendors/other.icd"), "libother.so\n").unwrap();
    for _ in 0..2 {
        make("uninstall", &variables).success();
    }
    assert_eq!(files_in(stage.path()), ["etc/OpenCL/vendors/other.icd"]);
    assert!(!stage.path().join("usr/lib/epicl").exists());
}

#[test]
fn the_loader_finds_an_installation_under_an_awkward_prefix() {
    let home = TempDir::new().unwrap();
    let (prefix, vendors) = (home.path().join("Zoë's programs"), home.path().join("my vendors"));
    make("install", &[("PREFIX", &prefix), ("ICD_DIR", &vendors)]).success();
    let client = CProgram::compile(
        r#"#include <CL/cl.h>
        #include <stdio.h>
        int main(void) {
            cl_platform_id platform;
            char name[64];
            if (clGetPlatformIDs(1, &platform, NULL)) return 1;
            if (clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL)) return 2;
            return puts(name) < 0;
        }"#,
    );
    let icd_file = vendors.join("epicl.icd");
    assert_eq!(run(client.command().env("OCL_ICD_VENDORS", icd_file)).success().stdout, "epicl\n");
    let mut epicl = target_command(prefix.join("bin/epicl"));
    let seen = run(epicl.args(["run", "--", "sh", "-c", "env; cat \"$OCL_ICD_VENDORS\"/*.icd; true"])).success().stdout;
    assert!(seen.contains(prefix.join("lib/epicl/libepicl.so").to_str().unwrap()), "`epicl run` misses its library");
}

#[test]
fn uninstalling_leaves_the_registration_of_another_prefix() {
    let stage = TempDir::new().unwrap();
    make("install", &[("DESTDIR", stage.path()), ("PREFIX", Path::new("/usr"))]).success();
    let installed = files_in(stage.path());
    make("uninstall", &[("DESTDIR", stage.path()), ("PREFIX", Path::new("/opt/epicl"))]).success();
    assert_eq!(files_in(stage.path()), installed);
}

#[test]
fn a_refused_installation_names_the_cause_and_writes_nothing() {
    let stage = TempDir::new().unwrap();
    fs::write(stage.path().join("etc"), "").unwrap();
    for (variable, cause) in [
        (("PREFIX", Path::new("here")), "PREFIX must be an absolute path"),
        (("BUILT", stage.path()), "Run 'make build' first"),
        (("PREFIX", Path::new("/usr")), "etc is not a folder"),
    ] {
        let refused = make("install", &[("DESTDIR", stage.path()), variable]);
        assert!(!refused.status.success() && refused.stderr.contains(cause), "{}", refused.stderr);
        assert_eq!(files_in(stage.path()), ["etc"]);
    }
}

#[test]
fn a_package_has_the_driver_in_gzip_and_no_glibc_newer_than_it_states() {
    let output = TempDir::new().unwrap();
    let package = |glibc: &str| {
        let mut script = Command::new(repository().join("scripts/package.sh"));
        run(script.arg("armhf").arg(built()).arg(glibc).arg(output.path()))
    };
    let refused = package("2.3");
    assert!(!refused.status.success() && refused.stderr.contains("newer than 2.3"), "{}", refused.stderr);
    assert!(files_in(output.path()).is_empty());

    package("2.99").success();
    let deb = output.path().join(concat!("epicl_", env!("CARGO_PKG_VERSION"), "_armhf.deb"));
    let members = run(Command::new("ar").arg("t").arg(&deb)).success().stdout;
    assert_eq!(members, "debian-binary\ncontrol.tar.gz\ndata.tar.gz\n");
    let contents = run(Command::new("dpkg-deb").arg("--contents").arg(&deb)).success().stdout;
    assert!(FILES.iter().chain(&STDCL_FILES).all(|file| contents.contains(file)), "{contents}");
    assert!(contents.lines().all(|line| line.contains(" root/root ")), "{contents}");
}
