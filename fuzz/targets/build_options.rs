//! Any text as build options, and what they define on its way through the preprocessor.
#![no_main]

use epicl_abi::Target;
use epicl_compiler_driver::options::{Options, Step};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Options::parse(text, Step::Link);
    match Options::parse(text, Step::Compile) {
        Ok(options) => {
            let source = b"constant int a = A(1, B);";
            epicl_clc::compile(source, &options.front_end, Target::Avx2, &epicl_clc::NoFiles, &epicl_builtins::Library);
        }
        Err(error) => assert!(!error.log.is_empty()),
    }
});
