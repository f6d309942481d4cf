//! The loads and stores that the compiler spares or moves must not show, also where buffers overlap.

use epicl_tests::*;

const SOURCE: &str = "
kernel void accumulate(global int *sums, global const int *in, int turns) {
    int i = get_global_id(0);
    for (int k = 0; k < turns * (i % 3 > 0); k++) sums[i] += in[i] + k;
}
kernel void two_sums(global int *first, global int *second, int turns) {
    int i = get_global_id(0);
    for (int k = 0; k < turns; k++) { first[i] += k; second[i] += first[i]; }
}
kernel void rotate_pairs(global int *out, global const int *in, int add) {
    int i = 2 * (get_global_id(0) / 2);
    if (get_global_id(0) == i) { out[i] = in[i + 1] + add; out[i + 1] = in[i]; }
}
kernel void scan_rows(global int *out, global const int *in, int length) {
    int row = get_global_id(0) * length, sum = 0;
    if (row + length <= get_global_size(0))
        for (int j = 1; j < length; j++) out[row + j] = sum += in[row + j - 1];
}
kernel void choose(global int *out, global const int *in, int limit) {
    int i = get_global_id(0);
    if (in[i] % 4 == 3) return;
    if (in[i] % 4 == 0) out[i] = -1; else if (in[i] < limit * 20) out[i] = in[i] / limit; else out[i] = 7;
}
kernel void count_and_read(global int *out, global const int *in, int amount) {
    int i = get_global_id(0);
    atomic_sub(out + i, amount);
    atomic_add(out + i, in[i]);
}";

const ITEMS: usize = 200;

/// What a kernel does for one work-item, on memory that holds its two buffers at `out` and `input`.
type Model = fn(memory: &mut [i32], out: usize, input: usize, item: usize, number: i32);

const MODELS: [(&str, Model); 6] = [
    ("accumulate", |m, out, input, i, turns| {
        (0..turns).filter(|_| i % 3 > 0).for_each(|k| m[out + i] += m[input + i] + k)
    }),
    ("two_sums", |m, first, second, i, turns| {
        for k in 0..turns {
            m[first + i] += k;
            m[second + i] += m[first + i];
        }
    }),
    ("rotate_pairs", |m, out, input, i, add| {
        if i % 2 == 0 {
            m[out + i] = m[input + i + 1] + add;
            m[out + i + 1] = m[input + i];
        }
    }),
    ("scan_rows", |m, out, input, i, length| {
        let (row, mut sum) = (i * length as usize, 0);
        for at in (row + 1..row + length as usize).filter(|_| row + length as usize <= ITEMS) {
            sum += m[input + at - 1];
            m[out + at] = sum;
        }
    }),
    ("choose", |m, out, input, i, limit| match m[input + i] {
        x if x % 4 == 3 => {}
        x if x % 4 == 0 => m[out + i] = -1,
        x => m[out + i] = if x < limit * 20 { x / limit } else { 7 },
    }),
    ("count_and_read", |m, out, input, i, amount| {
        m[out + i] -= amount;
        m[out + i] += m[input + i];
    }),
];

#[test]
fn one_kernel_serves_buffers_that_are_apart_and_one_buffer_given_twice() {
    let device = cpu();
    let program = device.program(SOURCE, "");
    let start: Vec<i32> = (0..2 * ITEMS as i32).map(|index| index * 37 % 251).collect();
    for (name, model) in MODELS {
        let kernel = program.kernel(name);
        for (is_shared, number) in [(false, 10), (true, 10), (false, 0), (false, 5), (true, 5)] {
            let (out, other) = (device.buffer(&start[..ITEMS]), device.buffer(&start[ITEMS..]));
            kernel.args(&[&out, if is_shared { &out } else { &other }, &number]).run(&[ITEMS], &[]);
            let mut expected = start.clone();
            (0..ITEMS).for_each(|item| model(&mut expected, 0, if is_shared { 0 } else { ITEMS }, item, number));
            assert_eq!([out.read(), other.read()].concat(), expected, "{name} with {number}, shared: {is_shared}");
        }
    }
}

#[test]
fn additions_that_wait_all_arrive_whatever_the_number_of_counters() {
    let device = cpu();
    let kernel = device.kernel(
        "kernel void k(global uint *counters, global const uint *in, uint count) {
             atomic_add(counters + in[get_global_id(0)] % count, get_global_id(0));
         }",
    );
    let mut random = fastrand::Rng::with_seed(3);
    let input: Vec<u32> = (0..1 << 17).map(|_| random.u32(..)).collect();
    for (count, local) in [(1u32, &[][..]), (300, &[64]), (50_000, &[])] {
        let counters = device.zeros::<u32>(count as usize);
        kernel.args(&[&counters, &device.buffer(&input), &count]).run(&[input.len()], local);
        let mut expected = vec![0u32; count as usize];
        for (item, word) in (0..).zip(&input) {
            expected[(word % count) as usize] = expected[(word % count) as usize].wrapping_add(item);
        }
        assert_eq!(counters.read(), expected, "{count} counters");
    }
}

#[test]
fn a_loop_that_makes_no_trip_does_not_touch_what_it_would_accumulate() {
    let device = cpu();
    let kernel = device.kernel(
        "kernel void k(global int *sums, global int *done, int turns) {
             for (int k = 0; k < turns; k++) sums[get_global_id(0) + (1l << 40)] += k;
             done[get_global_id(0)] = 1;
         }",
    );
    let done = device.zeros::<i32>(64);
    kernel.args(&[&device.zeros::<i32>(1), &done, &0]).run(&[64], &[]);
    assert_eq!(done.read(), [1; 64]);
}

#[test]
fn an_index_whose_variable_part_is_negative_finds_what_was_stored_in_a_private_array() {
    with_settings(&[("EPICL_CPU_WIDTH", "1")], || {
        on_both(|device| {
            let kernel = device.kernel(
                "kernel void k(global int *out, int n) {
                     int numbers[8];
                     for (int i = 0; i < 8; i++) numbers[i] = n + i;
                     out[get_global_id(0)] = numbers[((int)get_global_id(0) - n) + 8];
                 }",
            );
            let out = device.zeros::<i32>(4);
            kernel.args(&[&out, &7]).run(&[4], &[]);
            assert_eq!(out.read(), [8, 9, 10, 11]);
        })
    });
}
