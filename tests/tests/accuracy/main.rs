//! The math functions against a higher-precision reference, at each instruction-set level and on the Epiphany.
//!
//! `ACCURACY_ROUNDS` repeats the run with further seeds, and with every function on `half`.
//! `ACCURACY_ONLY` names the functions to measure, with commas.
//! `ACCURACY_REPORT` names a file to which a line is added for
//! each function and device: name, type, bound and worst error, with tabs between.

mod format;
mod functions;
mod inputs;
mod judge;
mod mpfr;
mod properties;

use epicl_tests::cl::*;
use epicl_tests::{Device, cpu, cpu_isas, epiphany, with_settings};
use format::{DOUBLE, FLOAT, Format, HALF};
use functions::Function;
use std::io::Write;
use std::{env, fs};

/// gcc's time grows faster than a kernel's size, and each kernel also has a fixed cost.
const FUNCTIONS_PER_KERNEL: usize = 12;

fn rounds() -> u64 {
    env::var("ACCURACY_ROUNDS").map_or(1, |rounds| rounds.parse().expect("a number of rounds"))
}

/// Arguments and results travel as doubles, which hold every type's values and every `int`.
fn source(functions: &[Function], format: Format) -> String {
    let steps = functions.iter().map(|Function { expression, .. }| format!("    STEP({expression})\n"));
    format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define STEP(expression) {{ \
            {T} x = xs[i], y = ys[i], z = zs[i], other; \
            int n = ys[i], integer; \
            results[i] = (expression); \
            i += get_global_size(0); \
        }}
        kernel void apply(global const double *xs, global const double *ys, global const double *zs,
                          global double *results) {{
            size_t i = get_global_id(0);\n{}}}",
        steps.collect::<String>(),
        T = format.name,
    )
}

#[derive(Clone, Copy, Default)]
struct Worst {
    error: f64,
    input: [f64; 3],
    got: f64,
}

fn measure(device: &Device, functions: &[Function], format: Format) -> Vec<Worst> {
    let count = if device.is_cpu() { 1024 } else { 384 };
    let flushes = format == FLOAT && device.info::<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM == 0;
    let kernel = device.kernel(source(functions, format));
    let mut worst = vec![Worst::default(); functions.len()];
    for round in 0..rounds() {
        let inputs: Vec<_> = functions.iter().flat_map(|function| inputs::of(function, format, round, count)).collect();
        let [xs, ys, zs] = [0, 1, 2].map(|place| device.buffer(&Vec::from_iter(inputs.iter().map(|set| set[place]))));
        let results = device.zeros::<f64>(inputs.len());
        kernel.args(&[&xs, &ys, &zs, &results]).run(&[count], &[]);
        for (index, (&input, got)) in inputs.iter().zip(results.read()).enumerate() {
            let (function, worst) = (&functions[index / count], &mut worst[index / count]);
            let error = judge::error(function, format, input, got, flushes || function.may_flush);
            if error > worst.error {
                *worst = Worst { error, input, got };
            }
        }
    }
    worst
}

fn check(device: &Device, format: Format) {
    let mut functions = functions::of(format, rounds() > 1);
    if let Ok(only) = env::var("ACCURACY_ONLY") {
        functions.retain(|function| only.split(',').any(|name| name == function.name));
    }
    let worst = functions.chunks(FUNCTIONS_PER_KERNEL).flat_map(|some| measure(device, some, format));
    let (mut report, mut failures) = (String::new(), String::new());
    for (Function { name, bound, reference, .. }, Worst { error, input, got }) in functions.iter().zip(worst) {
        report += &format!("{name}\t{}\t{bound}\t{error}\n", format.name);
        if error > *bound {
            failures += &format!("{name}{input:?} is {got:?}, not {:?}: {error} ulp\n", reference(input).to_f64());
        }
    }
    if let Some(path) = env::var_os("ACCURACY_REPORT") {
        fs::File::options().create(true).append(true).open(path).unwrap().write_all(report.as_bytes()).unwrap();
    }
    assert!(failures.is_empty(), "in {}:\n{failures}", format.name);
}

fn check_each_isa(format: Format) {
    for isa in cpu_isas() {
        with_settings(&[("EPICL_CPU_ISA", isa)], || check(&cpu(), format));
    }
}

#[test]
fn half_on_the_cpu() {
    if rounds() > 1 { check_each_isa(HALF) } else { check(&cpu(), HALF) }
}

#[test]
fn float_on_the_cpu() {
    check_each_isa(FLOAT);
}

#[test]
fn double_on_the_cpu() {
    check_each_isa(DOUBLE);
}

#[test]
fn half_on_the_epiphany() {
    check(&epiphany(), HALF);
}

#[test]
fn float_on_the_epiphany() {
    check(&epiphany(), FLOAT);
}

#[test]
fn double_on_the_epiphany() {
    check(&epiphany(), DOUBLE);
}
