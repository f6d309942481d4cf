//! `epicl selftest`.

use crate::Outcome;
use crate::report::Report;
use clap::{Args, ValueEnum};
use epicl_abi::check::Fault;
use epicl_compiler_driver::{Compiler, Input, Program};
use epicl_config::Settings;
use epicl_runtime::device::{Device, Failure, Launch, Refusal, Request};
use std::sync::Arc;

const ITEMS: u32 = 4096;
const GROUP: u32 = 64;

/// Check that the devices compute correctly, and print a report to paste into a bug
#[derive(Args)]
pub struct Arguments {
    /// Check only this device [default: each one that the settings offer]
    #[arg(long)]
    device: Option<Which>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Which {
    Cpu,
    Epiphany,
}

type Reference = fn(u32) -> u32;

const KERNELS: [(&str, Reference); 4] = [
    ("divergent_loop", |id| {
        let next = |&n: &u64| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
        std::iter::successors(Some(u64::from(id) + 1), next).count() as u32 - 1
    }),
    ("barriers", |id| (id / GROUP * GROUP..=id).sum()),
    ("atomics", |id| if id < 4 { (0..ITEMS).sum() } else { 0 }),
    ("floating_point", |id| ((id as f32).sqrt() / 3.0).to_bits()),
];

#[derive(Debug, thiserror::Error)]
enum Wrong {
    #[error("{0}")]
    Failure(Failure),
    #[error("{0}")]
    Fault(Box<Fault>),
    #[error("work-item {id} gave {found:#x}, not {expected:#x}")]
    Value { id: u32, found: u32, expected: u32 },
}

fn run(device: &dyn Device, program: &Arc<Program>, name: &str, reference: Reference) -> Result<String, Wrong> {
    let (global_size, local_size) = ([ITEMS.into(), 1, 1], Some([GROUP, 1, 1]));
    let request = Request {
        dimensions: 1,
        offset: [0; 3],
        global_size,
        local_size,
        local_argument_bytes: 0,
        buffers_apart: false,
        known_words: Default::default(),
    };
    let plan = device.kernel(program, name).plan(&request);
    let plan = plan.map_err(|(Refusal::WorkGroupSize(why) | Refusal::Resources(why))| Wrong::Failure(why))?;
    let mut out = vec![0_u32; ITEMS as usize];
    let address = out.as_mut_ptr() as usize;
    let ranges = &[epicl_abi::check::Range::new(address as u64, size_of_val(&out[..]) as u64, 0)];
    // SAFETY: the one argument is a buffer with a number for each work-item.
    let outcome = unsafe { plan.run(&Launch { arguments: &address.to_le_bytes(), variables: 0, ranges }) };
    let wrong = (0..ITEMS).zip(out).find(|&(id, got)| got != reference(id));
    let wrong = wrong.map(|(id, found)| Wrong::Value { id, found, expected: reference(id) });
    let first = outcome
        .failure
        .map(Wrong::Failure)
        .or(outcome.faults.into_iter().next().map(Box::new).map(Wrong::Fault))
        .or(wrong);
    first.map_or_else(|| Ok(format!("{ITEMS} results are right")), Err)
}

fn cpu(report: &mut Report, settings: &Settings) {
    let (device, _) = epicl_device_cpu::open(settings);
    let properties = device.properties();
    report.note("CPU", &format!("{}, {} threads", properties.name, properties.compute_units));
    let compiler = Compiler::new(properties.target);
    let program =
        compiler.build(Input::Source(include_bytes!("selftest.cl")), "-cl-fp32-correctly-rounded-divide-sqrt");
    let built = program.as_ref().map_err(|error| &error.log);
    let back_end =
        |_| compiler.toolchain().map_or("the built-in back end".into(), |gcc| gcc.path().display().to_string());
    report.check("CPU build", built.map(back_end));
    for (program, (name, reference)) in program.iter().cycle().zip(KERNELS) {
        report.check(&format!("CPU {}", name.replace('_', " ")), run(&*device, program, name, reference));
    }
}

fn epiphany(report: &mut Report, settings: &Settings, is_required: bool) {
    if epicl_device_epiphany::open(settings).is_none() {
        let absent = "there is none; for the emulator, set EPICL_EPIPHANY=emulator";
        return if is_required { report.fail("Epiphany", absent) } else { report.note("Epiphany", absent) };
    }
    for check in epicl_device_epiphany::selftest(settings) {
        report.check(&format!("Epiphany {}", check.name), check.outcome);
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (mut report, settings) = (Report::default(), epicl_config::settings());
    report.note("epicl", epicl_compiler_driver::IDENTITY);
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    report.note("system", &format!("Linux {} on {}", release.trim(), std::env::consts::ARCH));
    for given in &settings.given {
        report.note("setting", &format!("{} = {}", given.name, given.value));
    }
    if arguments.device != Some(Which::Epiphany) {
        cpu(&mut report, settings);
    }
    if arguments.device != Some(Which::Cpu) {
        epiphany(&mut report, settings, arguments.device.is_some());
    }
    report.finish()
}
