//! Files as people save them, and how `#include` finds them.

use epicl_tests::cpu;
use std::fs;

const HEADER: &str = "// Größe\n#pragma once\n#define SCALE(x) \\\n  ((x) * 3)\nconstant int OFFSET = 4;\n";
const SOURCE: &str = "/* é */\n#define NAME <my header.h>\n#include NAME\n#include \"my header.h\"\n\
                      kernel void k(global int *p) { *p = SCALE(__LINE__) + OFFSET; } // end\n";

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let ways: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', " \t\n").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.trim_end().into(),
        |text| format!("{text}\0").into(),
        |text| text.chars().map(|latin1| latin1 as u8).collect(),
    ];
    let (device, folder) = (cpu(), tempfile::Builder::new().prefix("my kernels ").tempdir().unwrap());
    for (index, save) in ways.into_iter().enumerate() {
        fs::write(folder.path().join("my header.h"), save(HEADER)).unwrap();
        let result = device.zeros::<i32>(1);
        device.kernel_with(save(SOURCE), &format!("-I\"{}\"", folder.path().display())).args(&[&result]).run(&[1], &[]);
        assert_eq!(result.read(), [19], "way {index}");
    }
}

#[test]
fn utf16_is_named() {
    let source: Vec<u8> = "\u{FEFF}kernel void k() {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(cpu().build_failure(source, "").contains("UTF-16"));
}

#[test]
fn a_header_finds_its_neighbour_and_errors_name_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("inner")).unwrap();
    fs::write(folder.path().join("inner/a.h"), "#include \"b.h\"").unwrap();
    fs::write(folder.path().join("inner/b.h"), "\nwrong x;").unwrap();
    fs::write(folder.path().join("b.h"), "").unwrap();
    let log = cpu().build_failure("#include <inner/a.h>", &format!("-I {}", folder.path().display()));
    assert!(log.contains("inner/b.h:2:1: error: unknown type name 'wrong'"), "{log}");
}
