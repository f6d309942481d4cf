//! Any bytes as a source and, after a NUL, as the header `h`. With no library, the time goes to the preprocessor.
#![no_main]

use epicl_abi::Target;
use epicl_clc::{Dialect, Library, NoFiles, Options, Overload};

struct Empty;

impl Library for Empty {
    fn prelude(&self, _: Dialect) -> String {
        String::new()
    }

    fn overloads(&self, _: &str, _: Dialect) -> Vec<Overload> {
        Vec::new()
    }

    fn definition(&self, _: &str, _: &Overload, _: Target) -> String {
        String::new()
    }

    fn variable(&self, _: &str, _: Target) -> Option<String> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (source, header) = data.split_at(data.iter().position(|&byte| byte == 0).unwrap_or(data.len()));
    let options = Options { headers: vec![("h".into(), header.to_vec())], ..Options::default() };
    let compilation = epicl_clc::compile(source, &options, Target::Avx2, &NoFiles, &Empty);
    assert!(compilation.module.is_some() || compilation.log.contains("error: "), "a failure without a message");
});
