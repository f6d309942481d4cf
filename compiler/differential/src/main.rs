//! Runs generated kernels on the driver and compares their results with a reference.
#![forbid(unsafe_code)]

mod ast;
mod fault;
mod generate;
mod half;
mod interpret;
mod job;
mod print;
mod reduce;
mod reference;
mod worker;

use ast::Case;
use clap::Parser;
use epicl_abi::Target;
use fault::Fault;
use reference::Expected;
use std::io::Result;
use std::path::PathBuf;
use std::process::ExitCode;
use worker::Worker;

/// Runs generated kernels on the driver and compares their results with a reference.
#[derive(Parser)]
struct Arguments {
    /// The driver, or a folder of ICD files.
    #[arg(long, default_value = "target/release/libepicl.so")]
    library: PathBuf,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, default_value_t = 1)]
    count: u64,
    /// Where to run: `auto`, a width, an instruction set, both as `sse2+16`, `check`, `builtin`, `changeover`, `emulator`, or `ir64` or `ir32` for an
    /// interpreter of the optimised IR. The default is every kind but the interpreters.
    #[arg(long, value_delimiter = ',')]
    on: Vec<String>,
    /// Runs each kernel on this many of those, in turn.
    #[arg(long, default_value_t = 1)]
    each: usize,
    /// Takes only the seeds with one of these sizes or themes, such as `huge` or `barriers`.
    #[arg(long, value_delimiter = ',', value_parser = clap::builder::PossibleValuesParser::new(generate::style_names()))]
    only: Vec<String>,
    /// Ends at the first kernel that fails.
    #[arg(long)]
    stop: bool,
    /// Shrinks each kernel that fails, and prints it.
    #[arg(long)]
    reduce: bool,
    /// Prints the kernels instead of running them.
    #[arg(long)]
    print: bool,
    #[arg(long, hide = true)]
    serve: Option<String>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    match &arguments.serve {
        Some(configuration) => serve(configuration).map(|()| ExitCode::SUCCESS),
        None => compare(arguments),
    }
}

fn serve(configuration: &str) -> Result<()> {
    let Some(index) = worker::INTERPRETERS.iter().position(|&name| name == configuration) else {
        let device =
            if configuration.starts_with(worker::EMULATOR) { epicl_tests::epiphany() } else { epicl_tests::cpu() };
        return job::serve(|job| job::run_on(&device, job));
    };
    let compiler = std::thread::Builder::new().stack_size(epicl_clc::limits::STACK_BYTES);
    let target = [Target::Avx2, Target::Armv7][index];
    let served = compiler.spawn(move || job::serve(|job| interpret::run(job, target)))?.join();
    served.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn compare(arguments: Arguments) -> Result<ExitCode> {
    let names = if arguments.on.is_empty() { worker::device_configurations() } else { arguments.on };
    let library = std::path::absolute(arguments.library)?;
    let mut workers: Vec<_> = names.iter().map(|name| Worker::new(name, library.clone())).collect();
    let each = arguments.each.min(workers.len());
    let (mut runs, mut failures) = (0, 0);
    let is_wanted = |&seed: &u64| {
        arguments.only.is_empty()
            || generate::style(seed).split(' ').any(|word| arguments.only.iter().any(|w| w == word))
    };
    for (done, seed) in (1..=arguments.count).zip((arguments.from..).filter(is_wanted)) {
        let (case, expected) = generate::case(seed);
        if arguments.print {
            show(&case);
            continue;
        }
        let in_turn = (0..names.len()).map(|turn| (seed as usize * each + turn) % names.len());
        let able: Vec<_> = in_turn.filter(|&index| workers[index].is_cpu() || !case.needs_cpu()).take(each).collect();
        for index in able {
            let worker = &mut workers[index];
            runs += 1;
            let Some(fault) = fault(worker, &case, &expected)? else { continue };
            failures += 1;
            println!("seed {seed} ({}) on {}: {fault}", case.style, worker.name);
            if arguments.reduce {
                show_reduced(worker, case, fault)?;
                break;
            }
        }
        let is_last = done == arguments.count || (arguments.stop && failures > 0);
        if done % 100 == 0 || is_last {
            println!("{done} kernels, {runs} runs, {failures} failures");
        }
        if is_last {
            break;
        }
    }
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fault(worker: &mut Worker, case: &Case, expected: &Expected) -> Result<Option<Fault>> {
    let (job, objects) = print::job(case);
    let mismatch = |(launch, results): (usize, job::Results)| {
        results.iter().zip(&objects).find_map(|(found, &id)| {
            let (name, expected) = (&case.objects[id].name, &expected[launch][id]);
            let byte = found.iter().zip(expected).position(|(found, expected)| found != expected)?;
            Some(Fault::WrongResult { launch, name: name.clone(), byte, found: found[byte], expected: expected[byte] })
        })
    };
    Ok(worker.run(&job)?.map_or_else(Some, |runs| runs.into_iter().enumerate().find_map(mismatch)))
}

fn show_reduced(worker: &mut Worker, case: Case, first_fault: Fault) -> Result<()> {
    let kind_of = |fault: &Fault| {
        (std::mem::discriminant(fault), if let Fault::Launch { code, .. } = fault { Some(*code) } else { None })
    };
    let kind = kind_of(&first_fault);
    let (mut last_fault, mut error, mut last_source) = (first_fault, None, print::job(&case).0.source);
    let reduced = reduce::reduce(case, |candidate| {
        let (Ok(expected), None) = (reference::expected(candidate), &error) else { return false };
        let source = print::job(candidate).0.source;
        if source == last_source {
            return true;
        }
        let found = fault(worker, candidate, &expected).map_err(|why| error = Some(why)).ok().flatten();
        let same = found.filter(|found| kind_of(found) == kind);
        same.map(|found| (last_fault, last_source) = (found, source)).is_some()
    });
    println!("// {last_fault}");
    show(&reduced);
    error.map_or(Ok(()), Err)
}

fn show(case: &Case) {
    let (job, objects) = print::job(case);
    println!("// {}: {}", case.style, job.options());
    case.launches.iter().for_each(|launch| println!("// {launch:?}"));
    for (index, argument) in job.runs[0].arguments.iter().enumerate() {
        match argument {
            job::Argument::Again(first) => println!("// arguments {first} and {index} are one buffer"),
            job::Argument::Image(image, _) => println!("// argument {index} is {image:x?}, in hexadecimal"),
            _ => {}
        }
    }
    for object in objects.into_iter().map(|id| &case.objects[id]).filter(|o| o.home == ast::Home::ValueArgument) {
        println!("// the bytes of {}: {:?}", object.name, object.initial);
    }
    println!("{}", job.source);
}
