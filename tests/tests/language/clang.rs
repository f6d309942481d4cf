//! What one program of checks cannot show of clang's language: linkage, includes and warnings.

use epicl_tests::{cpu, epicl, run};

#[test]
fn a_strict_build_names_the_option_that_would_help() {
    let device = cpu();
    for source in [
        "kernel void k(float *p) {}",
        "void f(int n) { int a[n]; }",
        "float f(int n) { return float(n); }",
        "uint32_t f(void);",
        "#include <stdcl.h>",
        "void f(int *p); kernel void k(global int *p) { f(p); }",
    ] {
        assert!(device.build_failure(source, "").contains("-epicl-coprthr"), "{source}");
    }
    assert!(!device.build_failure("int f(void) { return x; }", "").contains("coprthr"));
}

#[test]
fn units_share_samplers_replace_weak_symbols_and_keep_their_inline_functions() {
    let shared = "const sampler_t nearest = CLK_FILTER_NEAREST; inline int own(void) { return OWN; }\n";
    let first = "__attribute__((weak)) int hook(void) { return 1; }
        #pragma weak base
        constant int base = 10;
        int other(void);
        kernel void k(global int *p) { p[0] = hook() + base; p[1] = own(); p[2] = other(); }";
    let second = "int hook(void) { return 2; } constant int base = 20; int other(void) { return own(); }";
    let folder = tempfile::tempdir().unwrap();
    for (name, own, text) in [("a.cl", 3, first), ("b.cl", 4, second)] {
        std::fs::write(folder.path().join(name), format!("#define OWN {own}\n{shared}{text}")).unwrap();
    }
    run(epicl().current_dir(&folder).args(["build", "a.cl", "b.cl", "-o", "both.bin"])).success();
    let device = cpu();
    let program = device.program_from_binary(&std::fs::read(folder.path().join("both.bin")).unwrap()).unwrap();
    let results = device.zeros::<i32>(3);
    program.build("").kernel("k").args(&[&results]).run(&[1], &[]);
    assert_eq!(results.read(), [22, 3, 4]);
}

#[test]
fn include_next_goes_on_along_the_path_and_import_includes_once() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    std::fs::write(folders[0].path().join("a.h"), "#include_next <a.h>\nconstant int first = second;").unwrap();
    std::fs::write(folders[1].path().join("a.h"), "constant int second = 1;").unwrap();
    let options = folders.each_ref().map(|folder| format!("-I {} ", folder.path().display())).concat();
    assert_eq!(cpu().program("#import <a.h>\n#import <a.h>\nconstant int x = first;", &options).log(), "");
}

#[test]
fn a_warning_can_be_turned_off_by_its_name() {
    let (device, function) = (cpu(), "global float *f(global int *p) { return p; }");
    let ignoring = "#pragma clang diagnostic push\n#pragma GCC diagnostic ignored \"-Wincompatible-pointer-types\"\n";
    assert_eq!(device.program(format!("{ignoring}{function}"), "-Werror").log(), "");
    assert_eq!(device.program(function, "-Werror -Wno-incompatible-pointer-types").log(), "");
    device.build_failure(format!("{ignoring}#pragma clang diagnostic pop\n{function}"), "-Werror");
}

#[test]
fn options_of_other_compilers_leave_a_note() {
    let log = cpu().program("kernel void k() {}", "-Werror -Wall -O2 -cl-nv-verbose -cl-nv-maxrregcount=32").log();
    assert!(log.lines().count() == 4 && log.contains("note: the option `-cl-nv-maxrregcount=32`"), "{log}");
}

#[test]
fn a_variable_that_is_plainly_unset_gets_a_warning_that_fails_no_build() {
    let device = cpu();
    let log = |body: &str| device.program(format!("kernel void k(global int *p) {{ {body} }}"), "-Werror").log();
    for body in [
        "int x; *p = x; x = 1;",
        "int x; for (int i = 0; i < 4; i++) x += p[i]; *p = x;",
        "int2 x; *p = x.y;",
        "struct { int a; } x; x.a++;",
        "global int *x; *x = 1;",
    ] {
        assert_eq!(log(body).matches("warning: 'x' is used before it is set").count(), 1, "{body}");
    }
    for body in [
        "int x; if (*p) x = 1; *p = x;",
        "int x; for (int i = 0; i < 4; i++) { if (i) p[i] = x; x = p[i]; }",
        "int x; again: if (*p) *p = x; x = 1; if (p[1]) goto again;",
        "int x; frexp(1.0f, &x); *p = x + sizeof(x + 1);",
        "int2 x; x.s0 = 1; *p = x.s0;",
        "int x; void ignore(int); if (*p) return; else return; ignore(x);",
        "int x; (void)x; if (0) *p = x;",
    ] {
        assert_eq!(log(body), "", "{body}");
    }
}
