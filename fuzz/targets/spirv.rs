//! Any bytes as a SPIR-V module.
#![no_main]

use epicl_abi::Target;
use epicl_spirv::{Binary, Request};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(binary) = Binary::parse(data) {
        for target in [Target::Avx2, Target::Epiphany] {
            let _ = binary.translate(Request { target, constants: &[(0, 3)], kernels: None });
        }
    }
});
