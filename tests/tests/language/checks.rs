//! Runs the programs in `programs/`. Each line that begins with `CHECK` must be reached, and hold.

use epicl_tests::{Device, cpu, on_both, repository};

/// `K(x)` is `x`, which the compiler can see through only if `FOLD` is defined.
const PREAMBLE: &str = "
#define CHECK(...) (results[__LINE__] |= (__VA_ARGS__) ? 1 : 2)
#ifdef FOLD
#define K(x) (x)
#else
#define K(x) ({ volatile __typeof__(x) hidden = (x); hidden; })
#endif
#line 1
";

fn run(device: &Device, name: &str, options: &str) {
    let text = std::fs::read_to_string(repository().join(format!("tests/tests/language/programs/{name}.cl"))).unwrap();
    let results = device.zeros::<u32>(text.lines().count() + 1);
    device.kernel_with(PREAMBLE.to_owned() + &text, options).args(&[&results]).run(&[1], &[]);
    let lines = text.lines().zip(results.read().into_iter().skip(1));
    let checks: Vec<_> = lines.filter(|(line, _)| line.trim_start().starts_with("CHECK")).collect();
    let wrong: Vec<_> = checks.iter().filter(|(_, result)| *result != 1).collect();
    assert!(!checks.is_empty() && wrong.is_empty(), "{name}.cl with '{options}' (0: not reached):\n{wrong:#?}");
}

macro_rules! programs {
    ($($name:ident $options:literal)*) => {$(
        #[test]
        fn $name() {
            on_both(|device| run(device, stringify!($name), $options));
            run(&cpu(), stringify!($name), concat!($options, " -DFOLD"));
        }
    )*};
}

programs! {
    scalars ""
    vectors ""
    aggregates ""
    control ""
    macros "-D FROM_OPTION=7 -DTWICE(x)=((x)*2) -DTEXT(x)=#x -DFLAG"
    extensions ""
    generic "-cl-std=CL3.0"
    half ""
    int128 ""
    clang "-Werror"
    builtins ""
    recursion ""
    dialect "-epicl-coprthr -Werror"
    coprthr "-cl-strict-aliasing -cl-mad-enable -cl-no-signed-zeros -cl-denorms-are-zero -Werror"
}

#[test]
fn debugging_changes_no_result() {
    run(&cpu(), "aggregates", "-g");
}

#[test]
fn contraction_follows_the_pragma_and_stops_at_a_cast() {
    let source = "
        kernel void products(global float *p) {
            float a = p[0], c = p[1];
            p[2] = (float)(a * a) + c;
            {
                #pragma OPENCL FP_CONTRACT OFF
                p[3] = a * a + c;
            }
            p[4] = a * a + c;
            p[5] = mad(a, a, c);
        }";
    on_both(|device| {
        let a = 1.0 + 2f32.powi(-13);
        let numbers = device.buffer(&[a, -(a * a), 9.0, 9.0, 9.0, 9.0]);
        device.kernel(source).args(&[&numbers]).run(&[1], &[]);
        let numbers = numbers.read();
        assert_eq!(numbers[2..5], [0.0, 0.0, numbers[5]]);
    });
}

#[test]
fn relaxed_math_stays_within_its_bounds() {
    let source =
        "kernel void k(global float *p) { size_t i = get_global_id(0); p[i] = i & 1 ? sin(p[i]) : cos(p[i]); }";
    let (device, angles) = (cpu(), (-314..314).map(|step| step as f32 / 100.0).collect::<Vec<_>>());
    let results = device.buffer(&angles);
    device.kernel_with(source, "-cl-fast-relaxed-math").args(&[&results]).run(&[angles.len()], &[]);
    for (index, (angle, result)) in angles.into_iter().zip(results.read()).enumerate() {
        let exact = if index % 2 == 1 { angle.sin() } else { angle.cos() };
        assert!((result - exact).abs() <= 2f32.powi(-11), "{angle}: {result}");
    }
}

#[test]
fn single_precision_constants() {
    let (device, source) = (cpu(), "kernel void size(global int *p) { *p = sizeof(1.0); }");
    for (options, size) in [("", 8), ("-cl-single-precision-constant", 4)] {
        let result = device.zeros::<i32>(1);
        device.kernel_with(source, options).args(&[&result]).run(&[1], &[]);
        assert_eq!(result.read(), [size]);
    }
}
