//! Generated loops of floating-point work, which the compiler overlaps from turn to turn, against the CPU's bits.

use epicl_tests::{cpu, epiphany, with_settings};
use fastrand::Rng;

const ITEMS: usize = 80;
const TURNS: [i32; 5] = [0, 1, 2, 3, 37];

/// Values stay far from overflow and from denormals, which the chip would flush.
fn kernel(random: &mut Rng) -> String {
    let mut names = Vec::from(["a", "b", "c", "p", "q", "0.75f"].map(String::from));
    let mut body = String::new();
    for index in 0..random.usize(5..14) {
        let mut any = || names[random.usize(..names.len())].clone();
        let (x, y, z, last) = (any(), any(), any(), &names[names.len() - 1]);
        let value = match random.u32(..12) {
            0..3 => format!("fma({last}, 0.25f, {y})"),
            3..5 => format!("fma(-p, {last}, {z})"),
            5..7 => format!("{last} * b"),
            7..9 => format!("{x} - {last}"),
            9 => format!("as_float(as_uint({last}) & 0x7fffff | 0x3f000000) + {y}"),
            10 => format!("as_int({x}) < 0x3f800000 ? {last} : {z}"),
            // A variable that is read early in the next turn.
            _ => format!("fma(earlier, 0.001f, {last})"),
        };
        body += &format!("float v{index} = {value};\n");
        names.push(format!("v{index}"));
    }
    let (last, other) = (&names[names.len() - 1], &names[random.usize(3..names.len())]);
    let head = ["int j = 0; j < n; j++", "int j = n; j > 0; j--", "uint j = 0; j != 2 * n; j += 2"][random.usize(..3)];
    format!(
        "#pragma OPENCL FP_CONTRACT OFF
        kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global float4 *out, global const float *in, int n) {{
            int i = 4 * get_group_id(0) + get_local_id(0);
            float a = in[i], b = in[i + 1], c = in[i + 2], sum = 0, moment = 1, earlier = a, earliest = b;
            for ({head}) {{
                float p = in[j], q = in[j + 1] * a;
                {body}
                sum += {last}, moment = fma({other}, c, moment), earliest = earlier, earlier = {other};
            }}
            out[i] = (float4)(sum, moment, earlier, earliest);
        }}"
    )
}

#[test]
fn pipelined_loops_give_the_cpu_s_bits_for_any_number_of_turns() {
    with_settings(&[("EPICL_EXPLAIN", "1")], || {
        let count = std::env::var("TEST_PIPELINED_KERNELS").map_or(12, |count| count.parse().unwrap());
        let (devices, mut pipelined) = ([cpu(), epiphany()], 0);
        for seed in 0..count {
            let mut random = Rng::with_seed(seed);
            let (source, input) = (kernel(&mut random), Vec::from_iter((0..2 * ITEMS).map(|_| 0.5 + random.f32())));
            let [expected, found] = devices.each_ref().map(|device| {
                let (program, input) = (device.program(&source, ""), device.buffer(&input));
                let results = TURNS.map(|turns| {
                    let output = device.zeros::<u32>(4 * ITEMS);
                    program.kernel("k").args(&[&output, &input, &turns]).run(&[ITEMS], &[4]);
                    output.read()
                });
                pipelined += u64::from(program.log().contains("a loop is pipelined"));
                results
            });
            assert!(expected == found, "seed {seed}:\n{source}");
        }
        println!("{pipelined} of {count} were pipelined");
        assert!(3 * pipelined >= count);
    });
}
