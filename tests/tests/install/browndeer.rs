//! COPRTHR's layout, and living beside a real COPRTHR.

use crate::{files_in, make};
use epicl_tests::run;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the makefile starts clcc and the program itself, without qemu")]
fn an_old_makefile_and_pkg_config_give_programs_that_run_with_no_library_path() {
    let home = TempDir::new().unwrap();
    let (prefix, browndeer) = (home.path().join("prefix"), home.path().join("browndeer"));
    make("install-browndeer", &[("PREFIX", &prefix), ("ICD_DIR", &prefix), ("BROWNDEER", &browndeer)]).success();
    fs::write(home.path().join("seven.cl"), "kernel void seven(global int *p) { *p = 7; }").unwrap();
    let program = r#"#include <stdcl.h>
        int main(void) {
            int *p = clmalloc(stdcpu, sizeof *p, 0);
            clndrange_t range = clndrange_init1d(0, 1, 1);
            clexec(stdcpu, 0, &range, seven, p);
            clmsync(stdcpu, 0, p, CL_MEM_HOST | CL_EVENT_WAIT);
            return printf("%d %d\n", *p, clFinish(stdcpu->cmdq[0])) < 0;
        }"#;
    fs::write(home.path().join("main.c"), program).unwrap();
    let makefile = "all:\n\
        \tbrowndeer/bin/clcc -mdevice=cpu seven.cl\n\
        \tcc main.c seven.o -o old -Ibrowndeer/include -Lbrowndeer/lib -locl -lcoprthr_opencl -lclelf -lstdcl\n\
        \tcc main.c seven.o -o new $$(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs stdcl)\n\
        \t./old && ./new && test -f browndeer/include/stdcl.mod\n";
    fs::write(home.path().join("Makefile"), makefile).unwrap();
    let mut old = Command::new("make");
    old.arg("-s").current_dir(&home).env_remove("MAKEFLAGS").env_remove("LD_LIBRARY_PATH");
    assert_eq!(run(old.arg("--no-print-directory")).success().stdout, "7 0\n7 0\n");

    make("uninstall", &[("PREFIX", &prefix), ("ICD_DIR", &prefix), ("BROWNDEER", &browndeer)]).success();
    assert!(files_in(&prefix).is_empty() && !browndeer.is_symlink());
}

#[test]
fn the_files_of_a_real_coprthr_are_left_alone() {
    let stage = TempDir::new().unwrap();
    let theirs = ["usr/bin/clcc", "usr/include/stdcl.h", "usr/lib/libstdcl.so", "usr/local/browndeer/bin/clcc"];
    for file in theirs.map(|file| stage.path().join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "theirs").unwrap();
    }
    let variables = [("DESTDIR", stage.path()), ("PREFIX", Path::new("/usr"))];
    let refused = make("install-browndeer", &variables);
    assert!(!refused.status.success() && refused.stderr.contains("may be COPRTHR's"), "{}", refused.stderr);
    assert_eq!(files_in(stage.path()), theirs);
    assert!(make("install", &variables).success().stdout.contains("clcc', which is not epicl's"));
    make("uninstall", &variables).success();
    assert_eq!(files_in(stage.path()), theirs);
    assert!(theirs.iter().all(|file| fs::read(stage.path().join(file)).unwrap() == b"theirs"));
}
