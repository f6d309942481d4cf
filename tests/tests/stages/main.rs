//! File tests of the compiler's stages: one for each file in this folder, of OpenCL C (`.cl`) or of IR (`.ir`).
//!
//! A file has the kernel `k(global uint *out, global const uint *in, int n)`, and comments that say what is expected:
//!
//! | comment | meaning |
//! |---|---|
//! | `// device: avx2` | The later lines are about that device. The default is `avx512`. |
//! | `// STAGE: text` | A line of `epicl build --emit STAGE` has the text, in which `*` stands for anything. |
//! | `// STAGE lacks: text` | There is such a listing, and no line of it has the text. |
//!
//! The kernel also runs at each of this processor's instruction sets, and must give what it gives when built with `-g`.
//! `STAGES_ONLY=name` tries one file.

use epicl_tests::*;
use std::path::{Path, PathBuf};

const ITEMS: usize = 256;
const GROUP: usize = 64;
/// `n`, which leaves the last vector partly empty at every width.
const WORKING: i32 = 234;

fn files() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stages");
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension != "rs"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn chosen() -> Vec<(PathBuf, String)> {
    let (mut files, only) = (files(), std::env::var("STAGES_ONLY"));
    files.retain(|(path, _)| only.as_ref().map_or(true, |only| path.file_stem().unwrap() == only.as_str()));
    assert!(!files.is_empty(), "no such file");
    files
}

/// Each with its head, which is one or two words, and its text.
fn directives(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": "));
    lines.filter(|(head, _)| {
        head.starts_with(|c: char| c.is_ascii_lowercase()) && !head.trim_end_matches(" lacks").contains(' ')
    })
}

fn has(line: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

fn binary(path: &Path, options: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = epicl();
    command.arg("build").arg(path).args(options.split(' ')).arg("-o").arg(file.path());
    run(&mut command).success();
    std::fs::read(file.path()).unwrap()
}

#[test]
fn each_stage_makes_what_its_files_expect() {
    let mut failures = Vec::new();
    for (path, source) in chosen() {
        let (mut device, mut listed) = ("avx512", None::<((&str, &str), String)>);
        for (head, text) in directives(&source) {
            if head == "device" {
                device = text;
                continue;
            }
            let stage = head.trim_end_matches(" lacks");
            let listing = listed.take().filter(|(key, _)| *key == (device, stage)).map_or_else(
                || {
                    let options = ["--device", device, "--emit", stage, "--local-size", &GROUP.to_string()];
                    run(epicl().args(["build", "-cl-std=CL3.0"]).arg(&path).args(options)).success().stdout
                },
                |(_, listing)| listing,
            );
            if listing.is_empty() || listing.lines().any(|line| has(line, text)) != (stage == head) {
                failures.push(format!("{}: `{head}: {text}` fails on {device}:\n{listing}", path.display()));
            }
            listed = Some(((device, stage), listing));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_file_gives_the_result_that_it_gives_unoptimised() {
    for isa in cpu_isas() {
        with_settings(&[("EPICL_CPU_ISA", isa)], || {
            let (device, mut random) = (cpu(), fastrand::Rng::with_seed(11));
            let input = device.buffer(&(0..16 * ITEMS).map(|_| random.u32(..)).collect::<Vec<_>>());
            // IR is written for one width of pointers.
            let is_native = |source: &str| !source.contains("\nmodule 8\n") || size_of::<usize>() == 8;
            for (path, source) in chosen().into_iter().filter(|(_, source)| is_native(source)) {
                let [plain, optimised] = ["-cl-std=CL3.0 -g", "-cl-std=CL3.0"].map(|options| {
                    let output = device.zeros::<u32>(16 * ITEMS);
                    let program = match path.extension().unwrap() == "ir" {
                        true => device.program_from_binary(&binary(&path, options)).unwrap().build(""),
                        false => device.program(&source, options),
                    };
                    program.kernel("k").args(&[&output, &input, &WORKING]).run(&[ITEMS], &[GROUP]);
                    output.read()
                });
                assert!(plain.iter().any(|&word| word != 0), "{} wrote nothing", path.display());
                assert!(plain == optimised, "{} gives another result on {isa}", path.display());
            }
        });
    }
}

#[test]
fn every_stage_has_a_file() {
    let refusal = run(epicl().args(["build", "k.cl", "--emit", "?"])).stderr;
    let (_, values) = refusal.split_once("possible values: ").expect("a list of the stages");
    let files = files();
    let is_tested = |stage: &str| {
        files
            .iter()
            .flat_map(|(_, source)| directives(source))
            .any(|(head, _)| head.trim_end_matches(" lacks") == stage)
    };
    let stages = values.split(']').next().unwrap().split(", ").filter(|&stage| stage != "binary");
    assert_eq!(stages.filter(|stage| !is_tested(stage)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn ir_is_read_as_editors_save_it_and_a_bad_line_is_named() {
    let (_, text) = files().into_iter().find(|(path, _)| path.ends_with("identities.ir")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let list = |text: &str| {
        std::fs::write(folder.path().join("k.IR"), text).unwrap();
        run(epicl().args(["build", "--device", "avx512", "--emit", "ir"]).arg(folder.path().join("k.IR")))
    };
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(list(&saved).success().stdout, list(&text).success().stdout);
    let refusal = list("module 8\n\nnonsense\n").stderr;
    assert!(refusal.contains("line 3"), "{refusal}");
}
