//! Any bytes as a program binary, with the checksum put right so that the reader goes on, and as the IR inside one.
#![no_main]

use epicl_abi::Target;
use epicl_compiler_driver::Compiler;

const CHECKSUM: std::ops::Range<usize> = 12..44;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut bytes = data.to_vec();
    if let Some(content) = data.get(CHECKSUM.end..) {
        bytes[CHECKSUM].copy_from_slice(blake3::hash(content).as_bytes());
    }
    if let Ok(program) = Compiler::new(Target::Sse2).load(&bytes) {
        let _ = (program.ir(), program.binary());
    }
    if let Some(module) = std::str::from_utf8(data).ok().and_then(|text| text.parse::<epicl_ir::Module>().ok()) {
        let _ = epicl_ir::verify(&module);
    }
});
