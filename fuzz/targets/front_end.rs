//! Any bytes as a source give either an error or valid IR. The length chooses the dialect.
#![no_main]

use epicl_abi::Target;
use epicl_clc::{MacroOption, NoFiles, Options};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let bit = |index: u32| source.len() >> index & 1 == 1;
    // The language's tests, which are the seeds, need these.
    let macros =
        ["CHECK(...)=results[0] += (__VA_ARGS__)", "K(x)=((x) , (x))"].map(|text| MacroOption::Define(text.into()));
    let options =
        Options { version: if bit(0) { 300 } else { 120 }, debug: bit(1), macros: macros.into(), ..Options::default() };
    let target = if bit(2) { Target::Epiphany } else { Target::Avx2 };
    let compilation = epicl_clc::compile(source, &options, target, &NoFiles, &epicl_builtins::Library);
    match compilation.module {
        Some(module) => epicl_ir::verify(&module).unwrap(),
        None => assert!(compilation.log.contains("error: "), "a failure without a message"),
    }
});
