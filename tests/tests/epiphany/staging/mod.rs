//! The device moves a kernel's data by itself, and the results stay what they were.

mod generator;

use epicl_tests::{Device, Kernel, cpu, epiphany, with_settings};
use fastrand::Rng;
use generator::{Generated, Groups};

/// Where the three arguments lie.
#[derive(Clone, Copy, Debug)]
enum Buffers {
    Apart,
    OneForBothInputs,
    /// Sub-buffers of one parent, of which the inputs overlap.
    InOneParent,
    InPlace,
}

#[derive(Debug)]
struct Launch {
    sizes: [usize; 3],
    offset: usize,
    global: [usize; 2],
    local: Vec<usize>,
    buffers: Buffers,
    seed: u64,
}

fn launch(random: &mut Rng, kernel: &Generated) -> Launch {
    let local = [[8, 4], [4, 4], [16, 2], [3, 5], [16, 8], [1, 1]][random.usize(..6)];
    let is_small = kernel.has_long_loops || random.u8(..4) == 0;
    let mut grid =
        [random.usize(if is_small { 12..17 } else { 20..90 }), random.usize(if is_small { 12..13 } else { 12..50 })];
    let rounded = |grid: [usize; 2]| [0, 1].map(|d| grid[d].next_multiple_of(local[d]));
    let has_local = kernel.groups != Groups::Free && (kernel.groups == Groups::Observed || random.bool());
    if kernel.groups == Groups::Observed || random.bool() {
        grid = rounded(grid);
    }
    let n = if kernel.has_long_loops { random.usize(500..3000) } else { random.usize(1..=grid[0].min(grid[1])) };
    let last = if kernel.works_in_place { Buffers::InPlace } else { Buffers::Apart };
    Launch {
        sizes: [grid[0], grid[1], n],
        offset: [0, 0, 5, 1000][random.usize(..4)],
        global: if kernel.groups == Groups::Guarded { rounded(grid) } else { grid },
        local: if has_local { local.into() } else { Vec::new() },
        buffers: [Buffers::Apart, Buffers::OneForBothInputs, Buffers::InOneParent, last, last][random.usize(..5)],
        seed: random.u64(..),
    }
}

/// All the bytes of the buffer that holds the output.
fn run(device: &Device, kernel: &Kernel, element_bytes: [usize; 3], launch: &Launch) -> Vec<u8> {
    let ([w, h, n], mut random) = (launch.sizes, Rng::with_seed(launch.seed));
    let [out, a, b] = [(0, 2), (1, 1), (2, 1)].map(|(index, times)| times * element_bytes[index] * n.max(w * h));
    let mut buffer = |bytes| device.buffer(&Vec::from_iter((0..bytes).map(|_| random.u8(..))));
    let inputs = 128 + out.next_multiple_of(128);
    let whole = buffer(if matches!(launch.buffers, Buffers::InOneParent) { inputs + a.max(128 + b) } else { out });
    let [out, a, b] = match launch.buffers {
        Buffers::Apart => [whole.part(0..out), buffer(a), buffer(b)],
        Buffers::OneForBothInputs => {
            let both = buffer(a.max(b));
            [whole.part(0..out), both.part(0..a), both.part(0..b)]
        }
        Buffers::InOneParent => {
            [128..128 + out, inputs..inputs + a, inputs + 128..inputs + 128 + b].map(|it| whole.part(it))
        }
        Buffers::InPlace => [whole.part(0..out), whole.part(0..a), buffer(b)],
    };
    let [w, h, n] = [w, h, n].map(|size| size as i32);
    kernel.args(&[&out, &a, &b, &w, &h, &n]).run_at(&[launch.offset, 0], &launch.global, &launch.local);
    whole.read()
}

/// Prints how many of the kernels got each kind of service.
fn compare(seeds: std::ops::Range<u64>) {
    const SERVICES: [&str; 7] =
        ["loads of", "stores of", "updates of", "cores share", "strips of", "through the cache", "each work-group on"];
    let (devices, mut counts) = ([cpu(), epiphany()], [0; SERVICES.len()]);
    for seed in seeds.clone() {
        let random = &mut Rng::with_seed(seed);
        let generated = generator::generate(random);
        let programs = devices.each_ref().map(|device| device.program(&generated.source, ""));
        let kernels = programs.each_ref().map(|program| program.kernel("k"));
        let first = launch(random, &generated);
        // The second has the same range, and so follows the first one's precedent.
        let second = Launch { buffers: launch(random, &generated).buffers, local: first.local.clone(), ..first };
        for launch in [first, second, launch(random, &generated)] {
            let [expected, found] = [0, 1].map(|it| run(&devices[it], &kernels[it], generated.element_bytes, &launch));
            let wrong = expected.iter().zip(found).position(|(&expected, found)| expected != found);
            assert_eq!(wrong, None, "seed {seed}, {launch:?}\n{}\n{}", generated.source, programs[1].log());
        }
        let log = programs[1].log();
        for (index, service) in SERVICES.iter().enumerate() {
            let is_served = |line: &str| line.contains(service) && (index > 2 || line.contains("are staged"));
            counts[index] += usize::from(log.lines().any(is_served));
        }
    }
    println!("seeds {seeds:?}: {:?}", Vec::from_iter(SERVICES.iter().zip(counts)));
    assert!(counts[0] > 0);
}

/// `make staging-epiphany` asks for more.
#[test]
fn generated_kernels_give_what_the_cpu_does_on_16_and_64_cores_with_late_dma() {
    let number = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let (first, count) = (number("TEST_STAGED_FIRST", 0), number("TEST_STAGED_KERNELS", 3));
    for (index, (cores, seed)) in (0..).zip([("16", ""), ("16", "1"), ("64", "2"), ("16", "3")]) {
        let settings = [
            ("EPICL_EMULATOR_CORES", cores),
            ("EPICL_EMULATOR_SEED", seed),
            ("EPICL_EXPLAIN", "1"),
            ("EPICL_EPIPHANY_WATCHDOG", "200"),
        ];
        print!("{}", with_settings(&settings, || compare(first + index * count..first + (index + 1) * count)).stdout);
    }
}

#[test]
fn the_log_says_how_each_access_is_served() {
    const SOURCE: &str =
        "kernel void k(global uint *out, global const uint *near, global const uint *far, global uint *odd) {
        uint i = get_global_id(0), x = near[i];
        out[i] = far[x] + far[x + 1];
        if (x & 1)
            odd[i] = 1;
    }";
    with_settings(&[("EPICL_EXPLAIN", "1"), ("EPICL_EMULATOR_CORES", "16")], || {
        let (device, count) = (epiphany(), 4096);
        let program = device.program(SOURCE, "");
        let near = Vec::from_iter((0..count).map(|i| i * 7919 % 20_000));
        let far = device.buffer(&Vec::from_iter(0..=20_000u32));
        let [out, odd] = [(); 2].map(|()| device.zeros::<u32>(count as usize));
        program.kernel("k").args(&[&out, &device.buffer(&near), &far, &odd]).run(&[count as usize], &[]);
        assert_eq!(out.read(), Vec::from_iter(near.iter().map(|x| 2 * x + 1)));
        assert_eq!(odd.read(), Vec::from_iter(near.iter().map(|x| x & 1)));
        let log = program.log();
        for line in [
            "line 2: loads of `near` are staged in boxes of",
            "line 3: loads of `far` go through the cache, because their box does not fit in SRAM",
            "line 3: stores of `out` are staged",
            ":5: note: a store of `odd` goes to DRAM, because which bytes get written depends on data",
            "the link was busy for",
        ] {
            assert!(log.contains(line), "{line}\n{log}");
        }
    });
}
