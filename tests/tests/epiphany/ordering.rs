//! Global memory as OpenCL promises it, on a chip that orders far less.

use epicl_tests::{epiphany, with_settings};

fn check_the_memory_model() {
    let device = epiphany();
    let program = device.program(include_str!("ordering.cl"), "");

    let chains = device.zeros::<u32>(64 * 12);
    program.kernel("own_stores").args(&[&chains, &chains, &12u32]).run(&[64], &[4]);
    assert_eq!(chains.read(), Vec::from_iter((0..64 * 12).map(|i| (3u32.pow(i % 12) - 1) / 2)));

    let (records, sums) = (device.zeros::<u32>(64 * 80), device.zeros::<u32>(64));
    program.kernel("mixed").args(&[&records, &sums]).run(&[64], &[4]);
    assert_eq!(sums.read(), [7 + 5 + 256; 64]);

    let data = device.buffer(&Vec::from_iter(0..256u32));
    program.kernel("across_a_barrier").args(&[&data]).run(&[256], &[8]);
    assert_eq!(data.read(), Vec::from_iter((0..256).map(|id| (id ^ 6) + 4)));

    let (words, wide) = (device.zeros::<u32>(4), device.zeros::<i64>(2));
    program.kernel("lock_and_count").args(&[&words, &wide]).run(&[24], &[2]);
    assert_eq!((words.read(), wide.read()), (vec![0, 24, 23 * 12, 23], vec![24 * 0xFFFF_FFFF, -23]));

    let (data, sums) = (device.zeros::<u16>(200 * 20), device.zeros::<u32>(80));
    program.kernel("copies").args(&[&data, &sums]).run(&[80], &[4]);
    assert_eq!(sums.read(), Vec::from_iter((0..80).map(|id| 66 - id % 4 + 3 * (id % 4))));
}

#[test]
fn the_memory_model_holds_under_20_seeds_and_on_64_cores() {
    for seed in 1..=20 {
        let cores = if seed % 5 == 0 { "64" } else { "16" };
        with_settings(
            &[("EPICL_EMULATOR_SEED", &seed.to_string()), ("EPICL_EMULATOR_CORES", cores)],
            check_the_memory_model,
        );
    }
}
