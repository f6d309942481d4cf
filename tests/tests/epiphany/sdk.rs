//! Kernels written for COPRTHR, which call the eSDK's library.

use epicl_tests::cl::*;
use epicl_tests::{Device, Program, epicl, epiphany, run, with_settings};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const SOURCE: &str = include_str!("sdk.cl");

fn cores(device: &Device) -> u32 {
    device.info(CL_DEVICE_MAX_COMPUTE_UNITS)
}

fn check_copies(device: &Device, program: &Program) {
    let (data, facts) = (device.buffer(&Vec::from_iter(0..160u32)), device.zeros::<u32>(60));
    program.kernel("copies").args(&[&data, &facts]).run(&[10], &[1]);
    assert_eq!(data.read(), Vec::from_iter((0..160).map(|i| i / 16 * 16 + i % 4 * 4 + i % 16 / 4)));
    assert_eq!(
        facts.read(),
        Vec::from_iter((0..10).flat_map(|core| [core, 16 * core + 1, 1, core + 1, 5, 0x8E00_0000]))
    );
}

fn check_mutexes(device: &Device, program: &Program) {
    let kernel = program.kernel("mutexes");
    for (groups, size) in [(cores(device), 1), (5, 3)] {
        let items = (groups * size) as usize;
        let (sums, far, out) = (device.zeros::<u32>(2), device.zeros::<u32>(1), device.zeros::<u32>(items));
        kernel.args(&[&sums, &far, &out]).run(&[items], &[size as usize]);
        assert_eq!(out.read(), vec![9 * items as u32; items]);
    }
}

#[test]
fn kernels_call_e_lib() {
    let device = epiphany();
    let (program, cores) = (device.program(SOURCE, "-Werror"), cores(&device));
    check_copies(&device, &program);
    check_mutexes(&device, &program);
    let (out, side) = (device.zeros::<u32>(cores as usize), cores.isqrt());
    let launch = |name| {
        program.kernel(name).args(&[&out]).run(&[cores as usize], &[1]);
        out.read()
    };
    assert_eq!(launch("places"), Vec::from_iter((0..cores).map(|core| 0x808 + core / side * 64 + core % side)));
    assert_eq!(launch("ring"), Vec::from_iter((0..cores).map(|core| (core + cores - 5) % cores * 2)));
    for _ in 0..2 {
        assert_eq!(launch("interrupts"), vec![1 << 6; cores as usize]);
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let finished = with_settings(&[("EPICL_LOG", "1")], || {
        let device = epiphany();
        let (program, out) = (device.program(SOURCE, ""), device.zeros::<u32>(65));
        for (name, groups) in [("ring", 65), ("far_descriptor", 1), ("false_call", 1)] {
            assert!(program.kernel(name).args(&[&out]).try_run(&[groups], &[1]).is_err(), "{name}");
        }
        for (header, call, cause) in [
            ("e_ic.h", "e_irq_attach(E_DMA0_INT, k)", "cannot have interrupt handlers"),
            ("e_shm.h", "e_shm_attach(0, \"name\")", "pass the kernel a buffer"),
            ("e_trace.h", "", "use printf"),
        ] {
            let log = device.build_failure(format!("#include <{header}>\nkernel void k(void) {{ {call}; }}"), "");
            assert!(log.contains(cause), "{log}");
        }
    });
    for cause in ["e_barrier needs a core for each work-group", "descriptor is not in the core's SRAM", "e_irq_set"] {
        assert!(finished.stderr.contains(cause), "{cause}: {}", finished.stderr);
    }
}

const HEADERS: &str = "e_lib.h e-lib.h e_common.h e_coreid.h e_ctimers.h e_dma.h e_ic.h e_mem.h e_mutex.h e_regs.h \
                       e_shm.h e_types.h stdbool.h stddef.h stdint.h string.h";

#[test]
fn each_header_is_found_however_it_is_named() {
    let (device, sdk) = (epiphany(), tempfile::tempdir().unwrap());
    for folder in ["include", "sys-include"].map(|name| sdk.path().join("epiphany-elf").join(name)) {
        fs::create_dir_all(&folder).unwrap();
        HEADERS.split(' ').for_each(|name| fs::write(folder.join(name), "#error this is C").unwrap());
        let folder = folder.display();
        for name in HEADERS.split(' ') {
            device.program(format!("#include <{name}>\n#include \"{folder}/{name}\""), "-Werror");
            device.program(format!("#include \"{name}\""), &format!("-Werror -I {folder}"));
        }
    }
}

#[test]
fn the_applications_own_headers_and_names_come_first() {
    let (device, folder) = (epiphany(), tempfile::tempdir().unwrap());
    let source = "#include \"e_common.h\"\n#include <e_lib.h>\ntypedef unsigned uint32_t; typedef signed char int8_t;
                  kernel void k(global uint32_t *p) { *p = MINE + e_is_on_core(p); }";
    let out = device.zeros::<u32>(1);
    for value in [5, 6] {
        fs::write(folder.path().join("e_common.h"), format!("#define MINE {value}")).unwrap();
        device.kernel_with(source, &format!("-I {}", folder.path().display())).args(&[&out]).run(&[1], &[1]);
        assert_eq!(out.read(), [value]);
    }
}

/// Makes an eSDK of the e-gcc at hand, whose C names start with `prefix`, in its libgcc too.
fn make_sdk(sdk: &Path, prefix: &str) {
    const SCRIPT: &str = r#"set -e
        bin=$(dirname "$(realpath "$1")")
        library=$("$1" -print-libgcc-file-name)
        old=$(echo __USER_LABEL_PREFIX__ | "$1" -E -P -)
        "$bin/epiphany-elf-nm" -gP "$library" | sed -n "s/^$old\([^ ]*\) .*/$old\1 $2\1/p" | sort -u >names
        "$bin/epiphany-elf-objcopy" --redefine-syms=names "$library" libgcc.a
        [ "$2" ] || no=no-
        mkdir -p tools/e-gnu/bin
        printf '#!/bin/sh\ntouch "%s/ran"\nexec "%s" -f%sleading-underscore -L"%s" "$@"\n' "$PWD" "$1" "$no" "$PWD" \
            >tools/e-gnu/bin/e-gcc"#;
    let report = run(epicl().arg("doctor")).stdout;
    let gcc = report.split_whitespace().find(|word| word.ends_with("/e-gcc") || word.ends_with("/epiphany-elf-gcc"));
    let gcc = gcc.unwrap_or_else(|| panic!("no e-gcc in {report}"));
    run(std::process::Command::new("sh").current_dir(sdk).args(["-c", SCRIPT, "sh", gcc, prefix])).success();
    fs::set_permissions(sdk.join("tools/e-gnu/bin/e-gcc"), PermissionsExt::from_mode(0o755)).unwrap();
}

/// The eSDKs up to 2015.1 put an underscore before C names, and the later ones nothing.
#[test]
fn an_sdk_with_either_symbol_prefix_works() {
    let sdks = ["_", ""].map(|prefix| {
        let sdk = tempfile::tempdir().unwrap();
        if std::env::var_os("TEST_SDK_IS_MADE").is_none() {
            make_sdk(sdk.path(), prefix);
        }
        with_settings(&[("EPIPHANY_HOME", sdk.path().to_str().unwrap()), ("TEST_SDK_IS_MADE", "1")], || {
            let device = epiphany();
            let program = device.program(SOURCE, "");
            check_copies(&device, &program);
            check_mutexes(&device, &program);
            let numbers = device.buffer(&[7.0, 2.0]);
            let helpers = "kernel void k(global double *p) { p[1] = p[0] / p[1] + (float)p[0] / (float)p[1]; }";
            device.kernel(helpers).args(&[&numbers]).run(&[1], &[1]);
            assert_eq!(numbers.read(), [7.0, 7.0]);
        });
        sdk
    });
    assert!(sdks.iter().all(|sdk| sdk.path().join("ran").exists()));
}
