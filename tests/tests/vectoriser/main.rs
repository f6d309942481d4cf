//! Lanes must change nothing but the speed, and the common shapes of kernel must get them.

mod memory;

use epicl_tests::*;
use std::hash::{DefaultHasher, Hash, Hasher};

const PATTERNS: &str = include_str!("patterns.cl");
/// Leaves the last chunk and the last vector partly empty at every width.
const ITEMS: i32 = 234;

fn print_digests() {
    let device = cpu();
    let mut random = fastrand::Rng::with_seed(7);
    let input = device.buffer(&(0..16 * 256).map(|_| random.u32(..)).collect::<Vec<_>>());
    let program = device.program(PATTERNS, "");
    for name in program.info_string(cl::CL_PROGRAM_KERNEL_NAMES).split(';') {
        let output = device.zeros::<u32>(16 * 256);
        program.kernel(name).args(&[&output, &input, &ITEMS]).run(&[256], &[64]);
        let results = output.read();
        assert!(results.iter().any(|&word| word != 0), "{name} wrote nothing");
        let mut hasher = DefaultHasher::new();
        results.hash(&mut hasher);
        println!("digest {name} {:x}", hasher.finish());
    }
}

#[test]
fn every_width_of_an_instruction_set_gives_the_same_bits() {
    let mut digests = Vec::new();
    for isa in cpu_isas() {
        let widths: &[&str] = match isa {
            "avx512" => &["1", "8", "16"],
            "avx2" => &["1", "4", "8"],
            _ => &["1", "4"],
        };
        for width in widths {
            let finished = with_settings(&[("EPICL_CPU_ISA", isa), ("EPICL_CPU_WIDTH", width)], print_digests);
            let lines = finished.stdout.lines().filter_map(|line| Some(line.split_once("digest ")?.1.to_string()));
            digests.push((isa, *width, lines.collect::<Vec<_>>()));
        }
    }
    for (isa, width, lines) in &digests {
        let (.., scalar) = digests.iter().find(|(other, ..)| other == isa).unwrap();
        assert_eq!(lines.len(), PATTERNS.matches("\nKERNEL(").count());
        assert_eq!(lines, scalar, "{isa} at width {width}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn avx512_compiles_whether_or_not_this_machine_has_it() {
    let folder = tempfile::tempdir().unwrap();
    let (source, assembly) = (folder.path().join("patterns.cl"), folder.path().join("patterns.s"));
    std::fs::write(&source, PATTERNS).unwrap();
    let mut command = epicl();
    command.env("EPICL_CPU_WIDTH", "16").arg("build").arg(&source).arg("-o").arg(&assembly);
    run(command.args(["--device", "avx512", "--emit", "asm", "--local-size", "64"])).success();
    let assembly = std::fs::read_to_string(assembly).unwrap();
    assert!(assembly.contains("%zmm") && assembly.contains("{%k"));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_negation_folds_into_a_fused_multiplication() {
    let source = tempfile::NamedTempFile::new().unwrap();
    let kernel = "kernel void k(global float *p, float c) { size_t i = get_global_id(0); p[i] = fma(-p[i], c, 2.0f); }";
    std::fs::write(&source, kernel).unwrap();
    for (device, register) in [("avx2", "%ymm"), ("avx512", "%zmm")] {
        let listing = run(epicl().arg("build").arg(source.path()).args(["--device", device, "--emit", "asm"]));
        let assembly = listing.success().stdout;
        assert!(assembly.lines().any(|line| line.contains("vfnmadd") && line.contains(register)), "{assembly}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_patterns_reach_the_forms_that_they_are_for() {
    let explain = |width: &str| {
        let mut command = epicl();
        command.env("EPICL_CPU_WIDTH", width).env("EPICL_EXPLAIN", "1");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectoriser/patterns.cl");
        run(command.args(["build", source, "--device", "avx2", "--emit", "c"])).success().stderr
    };
    let (lanes, scalar) = (explain("8"), explain("1"));
    for (explanation, kernel, form) in [
        (&lanes, "bytes_and_shorts:", "16-bit lanes"),
        (&lanes, "interleaved_under_masks:", "16-bit lanes"),
        (&lanes, "components_alike:", "components are lanes too"),
        (&lanes, "small_tables:", "permutes a small table"),
        (&lanes, "spaced_lanes:", "an access is permuted"),
        (&scalar, "components_in_one_register:", "share a register"),
    ] {
        let about = explanation.split("kernel ").find(|part| part.starts_with(kernel));
        assert!(about.is_some_and(|about| about.contains(form)), "{kernel} lacks {form}: {explanation}");
    }
}

#[test]
fn an_unsigned_index_that_wraps_within_a_chunk_is_not_taken_for_contiguous() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void k(global uint *out, global const uint *in, uint start) {
                 uint at = start + get_global_id(0);
                 out[get_global_id(0)] = at < 100 ? in[at] : 7;
             }",
        );
        let (output, input) = (device.zeros::<u32>(64), device.buffer(&(1000..1100u32).collect::<Vec<_>>()));
        kernel.args(&[&output, &input, &(u32::MAX - 4)]).run(&[64], &[]);
        assert_eq!(output.read(), [7; 5].into_iter().chain(1000..1059).collect::<Vec<_>>());
    });
}

#[test]
fn rows_and_columns_of_any_size_are_all_reached() {
    on_both(|device| {
        let program = device.program(
            "#define PRODUCT(name, row, column) \\
             kernel void name(global int *c, global const int *a, int n) { \\
                 int y = get_global_id(row), x = get_global_id(column), sum = 0; \\
                 for (int k = 0; k < n; k++) sum += a[y * n + k] * a[k * n + x]; \\
                 c[y * n + x] = sum; }
             PRODUCT(along_0, 1, 0) PRODUCT(along_1, 0, 1)",
            "",
        );
        let n = if device.is_cpu() { 71 } else { 9 };
        let a: Vec<i32> = (0..n * n).map(|index| (index * 37 % 101) as i32 - 50).collect();
        let product: Vec<i32> =
            (0..n * n).map(|at| (0..n).map(|k| a[at / n * n + k] * a[k * n + at % n]).sum()).collect();
        for name in ["along_0", "along_1"] {
            let c = device.zeros::<i32>(n * n);
            program.kernel(name).args(&[&c, &device.buffer(&a), &(n as i32)]).run(&[n, n], &[]);
            assert_eq!(c.read(), product, "{name}");
        }
    });
}

#[test]
fn a_transposition_moves_every_element_whatever_its_size_and_shape() {
    let device = cpu();
    let program = device.program(
        "#define KERNELS(T) \\
         kernel void load_##T(global T *to, global const T *from, int w, int h) { \\
             int x = get_global_id(0), y = get_global_id(1); \\
             if (x < h && y < w) to[y * h + x] = from[x * w + y]; } \\
         kernel void tiled_##T(global T *to, global const T *from, int w, int h) { \\
             local T tile[16][17]; \\
             int i = get_local_id(0), j = get_local_id(1), x = get_group_id(1) * 16, y = get_group_id(0) * 16; \\
             if (x + i < w && y + j < h) tile[j][i] = from[(y + j) * w + x + i]; \\
             barrier(CLK_LOCAL_MEM_FENCE); \\
             if (y + i < h && x + j < w) to[(x + j) * h + y + i] = tile[i][j]; }
         KERNELS(int) KERNELS(long)",
        "",
    );
    for (width, height) in [(64usize, 32usize), (37, 51)] {
        let range = [height.next_multiple_of(16), width.next_multiple_of(16)];
        for (name, words) in [("load_int", 1), ("tiled_int", 1), ("load_long", 2), ("tiled_long", 2)] {
            let from: Vec<u32> = (0..(width * height * words) as u32).collect();
            let (to, sizes) = (device.zeros::<u32>(from.len()), [width as i32, height as i32]);
            program.kernel(name).args(&[&to, &device.buffer(&from), &sizes[0], &sizes[1]]).run(&range, &[16, 16]);
            let source = |at: usize| (at / words % height * width + at / words / height) * words + at % words;
            assert_eq!(to.read(), (0..from.len()).map(|at| from[source(at)]).collect::<Vec<_>>(), "{name}");
        }
    }
}

#[test]
fn explain_gives_the_width_and_the_lines_that_hold_a_kernel_back() {
    const SOURCE: &str = "kernel void plain(global float *p, int n) { int i = get_global_id(0); if (i < n) p[i] *= 2; }
kernel void lookup(global float *p, global const int *at) {
    float x = p[64 + at[get_global_id(0)]];
    p[get_global_id(0)] = exp(x) * log(x);
}
kernel void locked(global int *p) {
    while (atomic_xchg(p, 1)) {}
    p[1]++;
    atomic_xchg(p, 0);
}";
    let finished = with_settings(&[("EPICL_EXPLAIN", "1")], || {
        let device = cpu();
        let program = device.program(SOURCE, "");
        let (floats, ints) = (device.zeros::<f32>(128), device.zeros::<i32>(64));
        program.kernel("plain").args(&[&floats, &50]).run(&[64], &[]);
        program.kernel("lookup").args(&[&floats, &ints]).run(&[64], &[]);
        program.kernel("locked").args(&[&ints]).run(&[64], &[]);
        assert_eq!(ints.read()[1], 64);
        println!("{}", program.log());
    });
    let about =
        |kernel: &str| finished.stdout.split("kernel ").find(|part| part.starts_with(kernel)).unwrap_or_default();
    assert!(about("plain: width").contains("interleaved") && !about("plain").contains("masks"), "{}", finished.stdout);
    assert!(about("lookup").contains(":3: a load is a gather"), "{}", finished.stdout);
    assert!(about("locked: width 1").contains(":7: stays scalar: a loop waits"), "{}", finished.stdout);
}
