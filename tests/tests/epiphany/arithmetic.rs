//! Division and comparisons, which the chip leaves to software, and kernels that e-gcc finds hard.

use epicl_tests::epiphany;

const SOURCE: &str = "
#define TESTS(x, c) ((x < c) | (x <= c) << 1 | (x > c) << 2 | (x >= c) << 3 | (x == c) << 4 | (c < fabs(x)) << 5)
kernel void k(global const float2 *pairs, global float *quotients, global uint *tests) {
    uint i = get_global_id(0);
    float2 p = pairs[i];
    quotients[i] = p.x / p.y;
    tests[i] = TESTS(p.x, 1.5f) | TESTS(p.x, -1.5f) << 6 | TESTS(p.x, 0.0f) << 12 | TESTS(p.x, p.y) << 18;
}";

#[test]
fn division_is_correctly_rounded_and_comparisons_are_exact() {
    let special = [0.0, 1.0, 1.5, 2f32.next_down(), f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN];
    let special = special.map(|x| [x, -x]).concat();
    let mut pairs: Vec<_> = special.iter().flat_map(|&a| special.iter().map(move |&b| [a, b])).collect();
    let mut random = fastrand::Rng::with_seed(2);
    pairs.extend((0..20_000).map(|_| [(); 2].map(|()| f32::from_bits(random.u32(1 << 23..255 << 23)))));
    let device = epiphany();
    let (quotients, tests) = (device.zeros::<f32>(pairs.len()), device.zeros::<u32>(pairs.len()));
    device.kernel(SOURCE).args(&[&device.buffer(&pairs.concat()), &quotients, &tests]).run(&[pairs.len()], &[]);
    for ((&[a, b], quotient), found) in pairs.iter().zip(quotients.read()).zip(tests.read()) {
        let exact = a / b;
        let underflows = exact.abs() <= f32::MIN_POSITIVE && quotient.to_bits() == 0f32.copysign(exact).to_bits();
        assert!(
            quotient.to_bits() == exact.to_bits() || underflows || exact.is_nan() && quotient.is_nan(),
            "{a:e} / {b:e}"
        );
        let holds = [1.5, -1.5, 0.0, b].map(|c| [a < c, a <= c, a > c, a >= c, a == c, c < a.abs()]).concat();
        assert_eq!(found, holds.iter().rev().fold(0, |bits, &holds| bits << 1 | u32::from(holds)), "{a:e} and {b:e}");
    }
}

/// In a loop the comparisons are inline.
#[test]
fn comparisons_in_a_loop_are_exact() {
    let source = "
    kernel void k(global const float *values, int count, global uint *tests, global float2 *bounds) {
        int i = get_global_id(0);
        for (int j = 0; j < count; j++) {
            float a = values[i], b = values[j];
            tests[i * count + j] = (a < b) | (a <= b) << 1 | (a > b) << 2 | (a >= b) << 3 | (b != b) << 4;
            bounds[i * count + j] = (float2)(fmin(a, b), fmax(a, b));
        }
    }";
    let least_nan = f32::from_bits(f32::INFINITY.to_bits() + 1);
    let values = [0.0, 1.0, 1f32.next_up(), f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, least_nan, f32::NAN];
    let values = values.map(|x| [x, -x]).concat();
    let (device, count) = (epiphany(), values.len());
    let (tests, bounds) = (device.zeros::<u32>(count * count), device.zeros::<f32>(2 * count * count));
    device.kernel(source).args(&[&device.buffer(&values), &(count as i32), &tests, &bounds]).run(&[count], &[]);
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
    for (((a, b), found), bounds) in pairs.zip(tests.read()).zip(bounds.read().chunks(2)) {
        let holds = [a < b, a <= b, a > b, a >= b, b.is_nan()];
        assert_eq!(found, holds.iter().rev().fold(0, |bits, &holds| bits << 1 | u32::from(holds)), "{a:e} and {b:e}");
        let (least, most) = if a.is_nan() { (b, b) } else { (if b < a { b } else { a }, if b > a { b } else { a }) };
        assert!(
            bounds == [least, most] || (a.is_nan() && b.is_nan() && bounds.iter().all(|x| x.is_nan())),
            "{a:e} {b:e}"
        );
    }
}

/// With these values on the stack, e-gcc would divide the group's number by itself to find its third index.
#[test]
fn a_divisor_survives_the_loading_of_its_dividend() {
    let source = "
    kernel void k(global const uint2 *restrict table, global const uint *others, global uint2 *out) {
        uint x = get_global_id(0), width = get_global_size(0);
        uint i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * width + x;
        out[i] = 1;
        out[i] = 1 >= table[width + x] ? vload2(x, others) : table[x];
    }";
    let table: Vec<u32> = (0..48).map(|i| i % 5 + 1).collect();
    let others: Vec<u32> = (100..124).collect();
    let device = epiphany();
    let out = device.zeros::<u32>(24 * 2 * 8);
    device.kernel(source).args(&[&device.buffer(&table), &device.buffer(&others), &out]).run(&[12, 2, 8], &[12, 1, 1]);
    let row: Vec<_> = (0..24).map(|i| if table[24 + i] <= 1 { others[i] } else { table[i] }).collect();
    assert_eq!(out.read(), row.repeat(2 * 8));
}

/// With these branches, e-gcc would crash on the flags that it saves around a multiplication.
#[test]
fn flags_survive_a_switch_of_mode_at_the_edge_of_a_loop() {
    let source = "
    kernel void k(int a, int b, local float2 *shared, global int *out) {
        int zero = 0, id = 0, turn = 0, first = 0, words[2];
        float4 four = 0;
        float2 two = 0;
        id = (int)get_local_id(1) * (int)get_local_size(0) + (int)get_local_id(0);
        shared[id] = four.s33;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        words[first] = 1;
        for (; turn < b % 3; turn = 1) {
            if ((turn & 1) == (a < 5)) {
                two = shared[clamp(zero * b, 0, 151) % ((int)get_local_size(0) * 2)];
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            } else {
                words[zero] = (uint)(zero % 2) + (uint)-1567165514;
            }
        }
        if (id == 0) *out = words[0];
    }";
    let device = epiphany();
    let (kernel, out) = (device.kernel_with(source, "-cl-std=CL3.0 -g"), device.zeros::<i32>(1));
    kernel.args(&[&6, &10, &epicl_tests::Local(1216), &out]).run(&[44, 6], &[19, 4]);
    assert_eq!(out.read(), [1]);
}

#[test]
fn a_product_between_two_others_stays_a_product() {
    let source = "
    uint folded(uint4 v) { return v.x + 3 * v.y + (v.z ^ v.w); }
    kernel void k(global uint *out, global const uint4 *b, int w, int h, int n) {
        int x = get_global_id(0) - get_global_offset(0), i = get_global_id(1) * w + x;
        uint s = i + (int)(get_local_id(1) * get_local_size(0) + get_local_id(0));
        for (int k = 0; k < n; k++) {
            s = (s * 5 + folded(b[x * h + k])) * 5 + folded(b[k * w + x]);
            if (s % 61 == 0) break;
        }
        out[i] = s;
    }";
    let (device, words) = (epiphany(), Vec::from_iter((0..60u32).map(|word| word * word)));
    let (out, b) = (device.zeros::<u32>(15), device.buffer(&words));
    device.kernel(source).args(&[&out, &b, &3, &5, &5]).run(&[3, 5], &[3, 5]);
    let folded = |at: usize| words[4 * at] + 3 * words[4 * at + 1] + (words[4 * at + 2] ^ words[4 * at + 3]);
    let expected = (0..15).map(|i| {
        let mut s = 2 * i as u32;
        for k in 0..5 {
            s = s.wrapping_mul(25).wrapping_add(5 * folded(i % 3 * 5 + k) + folded(k * 3 + i % 3));
            if s.is_multiple_of(61) {
                break;
            }
        }
        s
    });
    assert_eq!(out.read(), Vec::from_iter(expected));
}
