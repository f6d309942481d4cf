//! 32 KB on a core and 32 MB for the chip: overflow, eviction, and giving everything back.

use epicl_tests::cl::*;
use epicl_tests::{Device, Kernel, epiphany, with_settings};

const MARK: &str = "kernel void mark(global uint *p, uint last) { p[get_global_id(0) ? last : 0] += last; }";

fn mark(kernel: &Kernel, buffer: &epicl_tests::Buffer<u32>, words: usize) {
    kernel.args(&[buffer, &(words as u32 - 1)]).run(&[2], &[1]);
}

fn ends(values: Vec<u32>) -> [u32; 2] {
    [values[0], values[values.len() - 1]]
}

/// Fails if so much as one block of DRAM has not come back.
fn use_all_dram(device: &Device, kernel: &Kernel) {
    let words = device.info::<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) as usize / 4;
    let whole = device.zeros::<u32>(words);
    mark(kernel, &whole, words);
    assert_eq!(ends(whole.read()), [words as u32 - 1; 2]);
}

#[test]
fn buffers_may_exceed_the_dram_together_but_not_in_one_launch() {
    with_settings(&[], || {
        let (device, words) = (epiphany(), 4 << 20);
        let kernel = device.kernel(MARK);
        let buffers = [(); 3].map(|()| device.zeros::<u32>(words));
        (0..6).for_each(|round| mark(&kernel, &buffers[round % 3], words));
        let both = device.kernel("kernel void both(global uint *a, global uint *b) { *a = *b; }");
        assert_eq!(both.args(&[&buffers[0], &buffers[1]]).try_run(&[1], &[1]), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        use_all_dram(&device, &kernel);
        buffers.iter().for_each(|buffer| assert_eq!(ends(buffer.read()), [2 * (words as u32 - 1); 2]));
    });
}

#[test]
fn sub_buffers_need_no_room_for_their_parents() {
    with_settings(&[], || {
        let (device, words) = (epiphany(), 5 << 20);
        let (a, b) = (device.zeros::<u32>(words), device.zeros::<u32>(words));
        let add = device.kernel("kernel void add(global uint *to, global uint *from) { to[31] += ++from[31]; }");
        // A copy that is too short for the next launch, or holds a whole parent, has to make way.
        for start in [0, words - 32, 0] {
            add.args(&[&a.part(start..start + 32), &b.part(64..96)]).run(&[1], &[1]);
            add.args(&[&b, &b.part(words - 32..words)]).run(&[1], &[1]);
        }
        let changed =
            |values: Vec<u32>| Vec::from_iter(values.into_iter().enumerate().filter(|&(_, value)| value != 0));
        assert_eq!(changed(a.read()), [(31, 1 + 3), (words - 1, 2)]);
        assert_eq!(changed(b.read()), [(31, 1 + 2 + 3), (95, 3), (words - 1, 3)]);
    });
}

/// The resident pages, the mappings, the descriptors and the threads of this process.
fn resources() -> [usize; 4] {
    let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
    let pages = read("statm").split(' ').nth(1).unwrap().parse().unwrap();
    let [descriptors, threads] =
        ["fd", "task"].map(|name| std::fs::read_dir(format!("/proc/self/{name}")).unwrap().count());
    [pages, read("maps").lines().count(), descriptors, threads]
}

/// `make soak-epiphany` asks for more rounds.
#[test]
fn rounds_of_create_launch_read_and_release_leave_everything_as_it_was() {
    let rounds: usize = std::env::var("TEST_SOAK_ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let finished = with_settings(&[], || {
        let device = epiphany();
        let program = device.program(MARK, "");
        let mut kept = std::collections::VecDeque::new();
        let mut early = [0; 4];
        for round in 0..rounds {
            let words = 2 + round * 7919 % 4000;
            let buffer = device.zeros::<u32>(words);
            mark(&program.kernel("mark"), &buffer, words);
            assert_eq!(ends(buffer.read()), [words as u32 - 1; 2]);
            kept.push_front(buffer);
            kept.truncate(1 + round % 7);
            early = if round == rounds / 10 { resources() } else { early };
        }
        let late = resources();
        println!(
            "pages, mappings, descriptors, threads: {early:?} after {} rounds, {late:?} after {rounds}",
            rounds / 10
        );
        // The runtime starts its timer and its executor when it first needs them, which may be late. A thread maps a
        // stack and a heap, each with a guard.
        let [pages, mappings, descriptors, threads] = std::array::from_fn(|i| late[i].saturating_sub(early[i]));
        assert!(threads <= 2 && mappings <= 4 * threads && pages <= 64 * (1 + threads) && descriptors == 0);
        drop(kept);
        use_all_dram(&device, &program.kernel("mark"));
    });
    print!("{}", finished.stdout);
}

#[test]
fn private_arrays_and_constants_overflow_to_dram() {
    let table: String = (0..10_000).map(|index| format!("{},", index * 3)).collect();
    let source = format!(
        "constant uint table[] = {{{table}}};
         kernel void spill(global uint *data) {{
             uint mine[300], id = get_global_id(0);
             for (uint i = 0; i < 300; i++)
                 mine[i] = i * id;
             barrier(CLK_LOCAL_MEM_FENCE);
             data[id] = mine[data[id]] + table[data[id] * 33];
         }}"
    );
    let device = epiphany();
    let data = device.buffer(&Vec::from_iter(0..256u32));
    device.kernel(source).args(&[&data]).run(&[256], &[64]);
    assert_eq!(data.read(), Vec::from_iter((0..256).map(|id| id * id + 99 * id)));
}
