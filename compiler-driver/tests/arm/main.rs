//! The code for ARM, from the cross compilers and under qemu. The driver itself is not built for ARM, which makes
//! this quick enough for every change. `make test-arm-code` installs what it needs and runs it.

use epicl_abi::launch::Header;
use epicl_abi::{CodegenOptions, NdRange, Target};
use epicl_compiler_driver::{Compiler, Input};
use std::fs;
use std::process::Command;

const PATTERNS: &[u8] = include_bytes!("../../../tests/tests/vectoriser/patterns.cl");
const LOCAL_SIZE: [u32; 3] = [64, 1, 1];
const WIDTHS: [u32; 2] = [1, 4];

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn vectors_give_the_scalar_bits(target: Target, qemu: &str, processor: &str, libraries: &str) {
    let (compiler, folder) = (Compiler::new(target), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    let runner = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/arm/runner.c");
    output(Command::new(compiler.toolchain().unwrap().path()).args([runner, "-ldl", "-o"]).arg(path("runner")));
    let range = NdRange { dimensions: 1, offset: [0; 3], global_size: [256, 1, 1], local_size: LOCAL_SIZE };
    let header = Header { range, local_argument_bytes: 0, variables: 0, printf: 0, check: 0 };
    let mut words = [0; 16 * 256 * 4];
    blake3::Hasher::new().finalize_xof().fill(&mut words);
    fs::write(path("input"), [&header.to_bytes()[..], &words].concat()).unwrap();

    let program = compiler.build(Input::Source(PATTERNS), "").unwrap();
    let mut run = Command::new(qemu);
    run.args(["-cpu", processor, "-L", libraries]).args([path("runner"), path("input")]);
    for (kernel, width) in (0..program.kernels().len()).flat_map(|kernel| WIDTHS.map(|width| (kernel, width))) {
        let options = CodegenOptions {
            local_size: Some(LOCAL_SIZE),
            width: Some(width),
            buffers_apart: true,
            ..Default::default()
        };
        let object = path(&format!("{kernel}-{width}.so"));
        fs::write(&object, &program.object(kernel, &options).unwrap().elf).unwrap();
        run.arg(object);
    }
    let printed = output(&mut run);
    let digests: Vec<_> = printed.lines().collect();
    assert_eq!(digests.len(), WIDTHS.len() * program.kernels().len());
    let pairs = program.kernels().iter().zip(digests.chunks(WIDTHS.len()));
    let wrong: Vec<_> =
        pairs.filter(|(_, two)| two[0] == "0" || two[0] != two[1]).map(|(kernel, _)| &kernel.name).collect();
    assert!(wrong.is_empty(), "these wrote nothing, or other bits in vectors: {wrong:?}");
}

#[test]
#[ignore = "needs qemu and a cross compiler"]
fn on_armv7() {
    vectors_give_the_scalar_bits(Target::Armv7, "qemu-arm", "cortex-a9", "/usr/arm-linux-gnueabihf");
}

#[test]
#[ignore = "needs qemu and a cross compiler"]
fn on_aarch64() {
    vectors_give_the_scalar_bits(Target::Aarch64, "qemu-aarch64", "cortex-a53", "/usr/aarch64-linux-gnu");
}
