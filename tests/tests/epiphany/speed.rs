//! Speed by the emulator's cycle model, which is the same on every host. `make speed-epiphany` prints the figures.

use epicl_tests::cl::*;
use epicl_tests::{Device, Kernel, check, created, epiphany, info, with_settings};
use std::ptr::{null, null_mut};

const CLOCK_HZ: f64 = 600e6;
/// The published 30336 cycles for a DMA of 8 KB from DRAM.
const LINK_BYTES_PER_SECOND: f64 = 8192.0 / 30336.0 * CLOCK_HZ;
const PEAK_FLOPS: f64 = 16.0 * 2.0 * CLOCK_HZ;

/// Of a second launch, whose code is on the cores already.
fn seconds(device: &Device, kernel: &Kernel, global: &[usize], local: &[usize]) -> f64 {
    kernel.run(global, local);
    // SAFETY: each range has a size for each dimension, and the handles are live until they are released.
    unsafe {
        let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0];
        let queue =
            created(|error| clCreateCommandQueueWithProperties(device.context, device.id, properties.as_ptr(), error));
        let (queue, dimensions, mut event) = (queue.unwrap(), global.len() as u32, null_mut());
        let (global, local) = (global.as_ptr(), if local.is_empty() { null() } else { local.as_ptr() });
        check(clEnqueueNDRangeKernel(queue, kernel.id, dimensions, null(), global, local, 0, null(), &mut event));
        check(clFinish(queue));
        let [start, end] = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
            .map(|name| info::<cl_ulong>(|size, to, written| clGetEventProfilingInfo(event, name, size, to, written)));
        check(clReleaseEvent(event));
        check(clReleaseCommandQueue(queue));
        (end - start) as f64 * 1e-9
    }
}

/// Alone on a chip of 16 cores, so that no other test's kernel takes its place there.
fn measure(name: &str, body: impl FnOnce(&Device, &Kernel)) {
    let finished = with_settings(&[("EPICL_EMULATOR_CORES", "16"), ("EPICL_EMULATOR_SEED", "")], || {
        let device = epiphany();
        body(&device, &device.program(include_str!("speed.cl"), "").kernel(name));
    });
    print!("{}", finished.stdout);
}

#[test]
fn an_empty_launch_takes_at_most_100_microseconds() {
    measure("empty", |device, kernel| {
        let time = seconds(device, kernel, &[1024], &[64]);
        println!("empty launch: {:.1} µs", time * 1e6);
        assert!(time <= 100e-6);
    });
}

#[test]
fn the_cores_loop_over_25600_tiny_work_groups_by_themselves() {
    measure("tiny", |device, kernel| {
        let last = device.zeros::<u32>(1);
        let time = seconds(device, kernel.args(&[&last]), &[640, 480], &[4, 3]);
        println!("25,600 tiny work-groups: {:.2} ms", time * 1e3);
        assert!(time <= 3e-3 && last.read() == [1]);
    });
}

fn n_body_flops(device: &Device, kernel: &Kernel, count: usize, local: &[usize]) -> f64 {
    let mut random = fastrand::Rng::with_seed(4);
    let bodies: Vec<_> = (0..count).map(|_| [(); 4].map(|()| random.f32())).collect();
    let (input, pulls) = (device.buffer(&bodies.concat()), device.zeros::<f32>(4 * count));
    let time = seconds(device, kernel.args(&[&input, &pulls, &(count as u32)]), &[count], local);
    for (me, found) in bodies.iter().zip(pulls.read().chunks(4)) {
        let pull = |other: &[f32; 4]| {
            let d = [0, 1, 2].map(|axis| f64::from(other[axis] - me[axis]));
            d[0] * f64::from(other[3]) / (d.iter().map(|d| d * d).sum::<f64>() + 0.01).powf(1.5)
        };
        assert!((bodies.iter().map(pull).sum::<f64>() - f64::from(found[0])).abs() < 0.01 * count as f64 / 1024.0);
    }
    // The usual count for this kernel is 20 operations to a pair.
    20.0 * (count * count) as f64 / time
}

#[test]
fn n_bodies_reach_4_gflops() {
    measure("nbody", |device, kernel| {
        let flops = n_body_flops(device, kernel, 1024, &[64]);
        println!("n-body in local tiles: {:.2} GFLOPS", flops / 1e9);
        assert!(flops >= 4e9);
    });
}

#[test]
fn plain_n_bodies_reach_8_gflops() {
    measure("plain_nbody", |device, kernel| {
        let flops = n_body_flops(device, kernel, 2048, &[]);
        println!("plain n-body: {:.2} GFLOPS", flops / 1e9);
        assert!(flops >= 8e9);
    });
}

#[test]
fn a_matrix_product_reaches_70_percent_of_its_bound() {
    measure("product", |device, kernel| {
        let (n, tile) = (128, 32.0);
        let [a, b] = [7, 5].map(|period| Vec::from_iter((0..n * n).map(|i| (i % period) as f32)));
        let buffers = [device.buffer(&a), device.buffer(&b), device.zeros(n * n)];
        kernel.args(&[&buffers[0], &buffers[1], &buffers[2], &(n as u32)]);
        let time = seconds(device, kernel, &[n / 4, n], &[8, 32]);
        let expected = (0..n * n).map(|i| (0..n).map(|k| a[i / n * n + k] * b[k * n + i % n]).sum::<f32>());
        assert_eq!(buffers[2].read(), Vec::from_iter(expected));
        // Two tiles of floats come in for 2 * tile^3 operations.
        let bound = PEAK_FLOPS.min(LINK_BYTES_PER_SECOND * tile / 4.0);
        let flops = 2.0 * (n * n * n) as f64 / time;
        println!("matrix product: {:.2} GFLOPS, {:.0}% of {:.2}", flops / 1e9, 100.0 * flops / bound, bound / 1e9);
        assert!(flops >= 0.7 * bound);
    });
}

#[test]
fn a_plain_stream_keeps_the_link_busy() {
    measure("plain_sum", |device, kernel| {
        let values = Vec::from_iter(0..1u32 << 15);
        let (a, b, sums) = (device.buffer(&values), device.buffer(&values), device.zeros::<u32>(values.len()));
        let time = seconds(device, kernel.args(&[&a, &b, &sums]), &[values.len()], &[]);
        assert_eq!(sums.read(), Vec::from_iter(values.iter().map(|value| 2 * value)));
        let share = 8.0 * values.len() as f64 / time / LINK_BYTES_PER_SECOND;
        println!("plain sum: {:.0}% of the link's speed for reading", 100.0 * share);
        assert!(share >= 0.8);
    });
}

#[test]
fn a_plain_matrix_product_reaches_2_gflops() {
    measure("plain_product", |device, kernel| {
        let n = 128;
        let [a, b] = [7, 5].map(|period| Vec::from_iter((0..n * n).map(|i| (i % period) as f32)));
        let buffers = [device.buffer(&a), device.buffer(&b), device.zeros(n * n)];
        let time = seconds(device, kernel.args(&[&buffers[0], &buffers[1], &buffers[2], &(n as u32)]), &[n, n], &[]);
        let expected = (0..n * n).map(|i| (0..n).map(|k| a[i / n * n + k] * b[k * n + i % n]).sum::<f32>());
        assert_eq!(buffers[2].read(), Vec::from_iter(expected));
        let flops = 2.0 * (n * n * n) as f64 / time;
        println!("plain matrix product: {:.2} GFLOPS", flops / 1e9);
        assert!(flops >= 2e9);
    });
}

#[test]
fn one_group_of_16_is_about_as_fast_as_16_groups() {
    measure("product_by_rows", |device, kernel| {
        let buffers = [(); 3].map(|()| device.buffer(&[1f32; 64 * 64]));
        kernel.args(&[&buffers[0], &buffers[1], &buffers[2], &64u32]);
        let [one, many] = [16, 1].map(|size| seconds(device, kernel, &[16], &[size]));
        println!("one group of 16: {:.2} times the time of 16 groups", one / many);
        assert!(one <= 1.2 * many && buffers[2].read() == [64.0; 64 * 64]);
    });
}
