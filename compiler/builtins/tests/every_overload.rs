//! Every overload can be called with its own parameter types, and its definition compiles.

use epicl_abi::Target;
use epicl_builtins::Library;
use epicl_clc::{Dialect, Library as _, NoFiles, Options};

/// A function with the same prototype that passes its parameters on.
fn caller(name: &str, number: usize, prototype: &str) -> String {
    let (head, parameters) = prototype.split_once('(').unwrap();
    let names = parameters.trim_end_matches(')').split(',').filter_map(|text| text.rsplit_once([' ', '*']));
    let arguments: Vec<_> = names.map(|(_, name)| name).collect();
    let keyword = if head.starts_with("void ") { "" } else { "return" };
    format!("{head}_{number}({parameters} {{ {keyword} {name}({}); }}\n", arguments.join(", "))
}

fn compile(names: &[&str], dialect: Dialect, wanted: fn(&str) -> bool) -> Result<usize, Box<dyn std::error::Error>> {
    let mut source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned();
    let mut count = 0;
    for name in names {
        for overload in Library.overloads(name, dialect).iter().filter(|overload| wanted(&overload.prototype)) {
            source += &caller(name, count, &overload.prototype);
            count += 1;
        }
    }
    let options = Options { version: dialect.version, ..Options::default() };
    let compilation = epicl_clc::compile(source.as_bytes(), &options, dialect.target, &NoFiles, &Library);
    let mut module = compilation.module.ok_or(compilation.log)?;
    epicl_builtins::link(&mut module, dialect.target)?;
    epicl_ir::verify(&module)?;
    Ok(count)
}

fn assert_compiles(target: Target, version: u32, wanted: fn(&str) -> bool) {
    let names: Vec<_> = epicl_builtins::names().collect();
    let dialect = Dialect { target, version, in_library: false };
    let results: Vec<_> = names.chunks(16).map(|names| compile(names, dialect, wanted)).collect();
    let logs: Vec<_> = results.iter().filter_map(|result| Some(result.as_ref().err()?.to_string())).collect();
    assert!(logs.is_empty(), "{}:\n{}", target.name(), logs.join("\n"));
    assert!(results.into_iter().flatten().sum::<usize>() > 1000);
}

#[test]
fn every_overload_compiles() {
    assert_compiles(Target::Avx2, 300, |_| true);
}

/// Only scalar code differs between targets.
#[test]
fn the_scalar_overloads_compile_for_the_other_targets() {
    let is_scalar = |prototype: &str| !["2 ", "3 ", "4 ", "8 ", "16 "].iter().any(|width| prototype.contains(width));
    for (target, version) in
        [(Target::Sse2, 120), (Target::Armv7, 300), (Target::Aarch64, 200), (Target::Epiphany, 300)]
    {
        assert_compiles(target, version, is_scalar);
    }
}
