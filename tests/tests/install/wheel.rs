//! The Python wheel, from the build under test.

use crate::built;
use epicl_tests::{repository, run};
use std::fs;
use std::process::Command;

#[test]
fn pip_installs_the_driver_where_pyopencl_looks_and_a_command_that_finds_it() {
    let folder = tempfile::tempdir().unwrap();
    let (root, python) = (folder.path().canonicalize().unwrap(), || Command::new("/usr/bin/python3"));
    let pack =
        |glibc| run(python().arg(repository().join("python/wheel_builder.py")).arg(built()).arg(glibc).arg(&root));
    assert!(pack("2.3").stderr.contains("newer than 2.3"));
    let wheel = pack("2.99").success().stdout;
    assert!(wheel.ends_with("-py3-none-manylinux_2_99_x86_64.whl\n"), "{wheel}");
    // The build under test is for this machine's C library, whichever that is.
    let local = wheel.trim_end().replace("manylinux_2_99", "linux");
    fs::rename(wheel.trim_end(), &local).unwrap();
    run(python().args(["-m", "pip", "install", "--no-index", &local, "--target"]).arg(root.join("site"))).success();

    let (libraries, vendors) = (root.join("site/pyopencl/.libs"), root.join("vendors"));
    let library = libraries.join(fs::read_to_string(libraries.join("epicl.icd")).unwrap().trim_end());
    let epicl = |words: &[&str]| {
        let mut command = Command::new(root.join("site/bin/epicl"));
        run(command.args(words).env("PYTHONPATH", root.join("site")).env_remove("OCL_ICD_VENDORS")).success().stdout
    };
    assert!(epicl(&["run", "--", "clinfo", "-l"]).contains("epicl"));
    epicl(&["register", "--vendors", vendors.to_str().unwrap()]);
    assert_eq!(fs::read_to_string(vendors.join("epicl.icd")).unwrap(), format!("{}\n", library.display()));
    assert!(run(Command::new("clinfo").arg("-l").env("OCL_ICD_VENDORS", &vendors)).success().stdout.contains("epicl"));
    epicl(&["register", "--remove", "--vendors", vendors.to_str().unwrap()]);
    assert!(!vendors.join("epicl.icd").exists());
}
