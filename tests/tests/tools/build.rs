//! `epicl build`.

use crate::sandbox::*;
use epicl_tests::*;

const TWO_KERNELS: &str = "
kernel void k(global int *p) { p[get_global_id(0)] = FACTOR * get_global_id(0); }
kernel void reverse(global int *p) {
    local int ids[64];
    ids[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    p[get_global_id(0)] = ids[get_local_size(0) - 1 - get_local_id(0)];
}";

#[test]
fn one_binary_runs_on_both_devices_and_every_instruction_set_with_no_compiler() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/two.v2.cl", TWO_KERNELS);
    output(&mut sandbox.epicl("build -D FACTOR=3 sub/two.v2.cl --device cpu,epiphany -cl-mad-enable --local-size 4"));
    let places = cpu_isas().into_iter().map(|isa| ("cpu", isa)).chain([("accelerator", "")]);
    for (device, isa) in places {
        let mut client = sandbox.bare_client(&[device, "two.v2.bin", "", "k", "reverse:4", "reverse:16"]);
        assert_eq!(output(client.env("EPICL_CPU_ISA", isa)), "0 3 6 9\n3 2 1 0\n15 14 13 12\n");
    }
}

#[test]
fn mistakes_are_shown_once_as_compilers_show_them_and_leave_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.cl", "kernel void k(global int *p) {\n    *p = missing;\n}\n");
    let messages = failure(&mut sandbox.epicl("build bad.cl"));
    assert_has(&messages, &["bad.cl:2:10", "*p = missing;", "^"]);
    assert_eq!(messages.matches("bad.cl:2:10").count(), 1);
    for (arguments, message) in [
        ("build k.cl -cl-nonsense", "unknown option `-cl-nonsense`"),
        ("build absent.cl", "cannot read absent.cl"),
        ("build k.cl -o ./k.cl", "would overwrite"),
        ("build k.cl -o absent/k.bin --emit ir", "cannot write absent/k.bin"),
        ("build k.cl --emit c --kernel other", "no kernel `other`; there are: k"),
        ("build k.cl --emit c --device cpu,epiphany", "one device"),
        ("build k.cl --local-size 64,64", "at most"),
    ] {
        assert_has(&failure(&mut sandbox.epicl(arguments)), &[message]);
    }
    assert_has(&failure(sandbox.epicl("build k.cl").env("EPICL_GCC", "/absent")), &["gcc was not found"]);
    assert!(!sandbox.list(".").iter().any(|name| name.ends_with(".bin")));
}

#[test]
fn listings_go_to_standard_output_and_only_assembly_needs_gcc() {
    let sandbox = Sandbox::new();
    let listing = |emit: &str| output(sandbox.epicl(&format!("build k.cl --emit {emit}")).env("EPICL_GCC", "/absent"));
    assert_has(&listing("ir"), &["get_global_id"]);
    let optimised = listing("optimised-ir");
    assert!(optimised.contains("global_id") && !optimised.contains("get_global_id"), "{optimised}");
    assert_has(&listing("c"), &["epicl_entry("]);
    assert_has(&output(&mut sandbox.epicl("build k.cl --emit asm")), &["epicl_entry:"]);
    assert_has(&output(&mut sandbox.epicl("build k.cl --emit asm --device epiphany")), &["epicl_entry:", "rts"]);
}

#[test]
fn sources_objects_and_libraries_link() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.cl",
        "int f(int), g(int); kernel void k(global int *p) { p[get_global_id(0)] = f(g(get_global_id(0))); }",
    );
    sandbox.write("f.cl", "int f(int x) { return x + 1; }");
    sandbox.write("g.cl", "int g(int x) { return x * 10; }");
    output(&mut sandbox.epicl("build -c f.cl"));
    output(&mut sandbox.epicl("build -create-library g.cl -o libg"));
    assert_has(&failure(&mut sandbox.epicl("build main.cl f.bin")), &["main.cl:1:", "g"]);
    output(&mut sandbox.epicl("build main.cl f.bin libg"));
    assert_eq!(output(&mut sandbox.bare_client(&["cpu", "main.bin"])), "1 11 21 31\n");
}

#[test]
fn files_as_people_save_them_compile_alike() {
    let sandbox = Sandbox::new();
    let source = "#include \"my header.h\"\n// é\nkernel void k(global int *p) {\n    *p = \\\nVALUE;\n}\n";
    let c_of = |save: fn(&str) -> String| {
        sandbox.write("my folder/k.cl", save(source));
        sandbox.write("my folder/my header.h", save("/* à */\n#define VALUE 12345\n"));
        output(sandbox.epicl("build --emit c").arg("my folder/k.cl"))
    };
    assert_eq!(c_of(|text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))), c_of(str::to_owned));
}

#[test]
fn a_huge_kernel_is_not_multiplied_on_its_way_to_gcc() {
    let sandbox = Sandbox::new();
    let c_bytes_per_statement = |statements: usize| {
        let body: String = (0..statements).map(|i| format!("x = (x ^ {i}) * 33 + (x >> 3);\n")).collect();
        sandbox.write(
            "k.cl",
            format!("kernel void k(global uint *p) {{ uint x = get_global_id(0); {body} p[x % 4] = x; }}"),
        );
        output(&mut sandbox.epicl("build k.cl --emit c")).len() / statements
    };
    let (small, huge) = (c_bytes_per_statement(100), c_bytes_per_statement(4000));
    assert!(huge < small && huge < 300, "{small} bytes for each statement became {huge}");
}
