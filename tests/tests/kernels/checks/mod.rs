//! `EPICL_CHECK=1`.

mod cases;

use epicl_tests::cl::*;
use epicl_tests::{Buffer, Device, Local, check, cpu, epiphany, with_settings};
use std::ptr::{null, null_mut};

/// Work-item 5 commits the fault that `which` chooses, on the line of that number.
const FAULTS: &str = "#define FAULT(number) if (which == number && get_global_id(0) == 5)
    global int counts[3]; constant int table[2] = {1, 2};
    void set(int *p, int i) {
        p[i] = 1; }
    kernel void test(global int *a, global int *b, local int *tile, int which, int n) { local int own[4]; int mine[4];
        FAULT(6) a[n] = 1;
        FAULT(7) b[0] = vload4(0, (n ? b : a) + n - 3).w;
        FAULT(4) set(a, -1);
        FAULT(9) tile[n] = 1;
        FAULT(10) atomic_inc(own + n);
        FAULT(11) mine[4] = 1;
        FAULT(12) b[0] = counts[n] + 9;
        FAULT(13) b[0] = table[n];
        FAULT(14) *(global int *)(size_t)(n * 2) = 1;
        FAULT(15) for (global int *p = a; p <= a + n; p++) *p = 0;
        FAULT(16) barrier(CLK_LOCAL_MEM_FENCE);
        FAULT(17) b[0] = *(global int *)((global char *)a + n - 6);
        FAULT(18) ((global struct { int first[2], second[6]; } *)a)->first[n - 6] = 0;
        if (which == 19) { event_t e = async_work_group_copy(tile, a + 1, n, 0); wait_group_events(1, &e); }
        FAULT(20) b[0] = mine[n - 7];
        FAULT(0) *(global int *)((size_t)a ^ (n - 8)) = counts[n - 6] + table[n - 7] + (tile[n - 1] = mine[n - 5] = 4);
        if (which == 0) barrier(CLK_LOCAL_MEM_FENCE);
    }";

const MESSAGES: [(i32, &str); 15] = [
    (6, "out-of-bounds write of 4 bytes at offset 32 of argument 0 ('a'), which has 32 bytes"),
    (7, "out-of-bounds read of 4 bytes at offset 32 of argument 1 ('b'), which has 32 bytes"),
    (4, "out-of-bounds write of 4 bytes at offset -4 of argument 0 ('a'), which has 32 bytes"),
    (9, "out-of-bounds write of 4 bytes at offset 32 of argument 2 ('tile'), which has 32 bytes"),
    (10, "out-of-bounds write of 4 bytes at offset 32 of the local variable 'own', which has 16 bytes"),
    (11, "out-of-bounds write of 4 bytes at offset 16 of a private variable, which has 16 bytes"),
    (12, "out-of-bounds read of 4 bytes at offset 32 of the variable 'counts', which has 12 bytes"),
    (13, "out-of-bounds read of 4 bytes at offset 32 of the constant 'table', which has 8 bytes"),
    (14, "out-of-bounds write of 4 bytes at address 0x10, which is in none of the kernel's buffers"),
    (15, "out-of-bounds write of 4 bytes at offset 32 of argument 0 ('a'), which has 32 bytes"),
    (16, "divergent barrier"),
    (17, "misaligned read of 4 bytes at offset 2 of argument 0 ('a'): its type needs a multiple of 4"),
    (18, "out-of-bounds index 2 into an inner array of 2 elements"),
    (19, "out-of-bounds asynchronous read of 32 bytes at offset 4 of argument 0 ('a'), which has 32 bytes"),
    (20, "an uninitialised value is written to global memory"),
];

fn commit_faults(device: fn() -> Device) {
    let finished = with_settings(&[("EPICL_CHECK", "1")], || {
        let device = device();
        let kernel = device.kernel_with(FAULTS, "-cl-std=CL3.0");
        let (a, b) = (device.zeros::<i32>(8), device.zeros::<i32>(8));
        for (which, _) in MESSAGES.iter().chain(&MESSAGES[..1]) {
            assert!(kernel.args(&[&a, &b, &Local(32), which, &8]).try_run(&[16], &[8]).is_err(), "fault {which}");
            assert!(*which != 12 || b.read()[0] == 9, "a faulty read gives 0");
        }
        kernel.args(&[&a, &b, &Local(32), &0, &8]).run(&[16], &[8]);
        assert_eq!(a.read(), [6, 0, 0, 0, 0, 0, 0, 0]);
    });
    for (line, message) in MESSAGES {
        // The first work-item of either group makes the copy.
        let culprit = if line == 19 { String::new() } else { format!(":{line}: kernel 'test', work-item (5, 0, 0)") };
        let expected = format!("{culprit}: {message}");
        assert_eq!(finished.stderr.matches(&expected).count(), 1, "{expected}\n{}", finished.stderr);
    }
    assert_eq!(finished.stderr.matches("a command failed").count(), MESSAGES.len(), "{}", finished.stderr);
}

#[test]
fn a_fault_fails_the_launch_and_is_named_once() {
    commit_faults(cpu);
}

#[test]
fn the_epiphany_finds_the_same_faults() {
    commit_faults(epiphany);
}

#[test]
fn buffers_and_images_allow_only_what_the_host_said() {
    let source = "kernel void test(global int *p, int from, int to, read_only image2d_t image, int x) {
        int sum = from < 0 ? 0 : p[from];
        if (to >= 0) p[to] = sum;
        read_imagei(image, (int2)(x, 0));
        read_imagei(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(-1, 0)); }";
    let finished = with_settings(&[("EPICL_CHECK", "1")], || {
        let device = cpu();
        let kernel = device.kernel(source);
        let image = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_SIGNED_INT32), [2, 1, 1], &[1, 2]);
        let is_sound = |buffer: &Buffer<i32>, from: i32, to: i32, x: i32| {
            kernel.args(&[buffer, &from, &to, &image.id, &x]).try_run(&[1], &[]).is_ok()
        };
        let [input, output] = [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].map(|flags| device.blank(flags, 2));
        assert!(is_sound(&input, 0, -1, 1) && !is_sound(&input, -1, 0, 0) && !is_sound(&input, -1, -1, 2));
        assert!(is_sound(&output, -1, 0, 0) && !is_sound(&output, 0, -1, 0));
        let (both, queue) = (device.zeros(2), device.queue);
        for (flags, may_read) in [(CL_MAP_READ, true), (CL_MAP_WRITE, false)] {
            // SAFETY: the second int is mapped, and unmapped again.
            unsafe {
                let second =
                    clEnqueueMapBuffer(queue, both.id, CL_TRUE, flags, 4, 4, 0, null(), null_mut(), null_mut());
                assert!(is_sound(&both, 0, 0, 0) && !is_sound(&both, 0, 1, 0) && is_sound(&both, 1, 0, 0) == may_read);
                check(clEnqueueUnmapMemObject(queue, both.id, second, 0, null(), null_mut()));
            }
            assert!(is_sound(&both, 1, 1, 0));
        }
    });
    for part in ["is read-only", "is write-only", "the host has mapped", "(2, 0, 0) are outside an image of 2 x 1 x 1"]
    {
        assert!(finished.stderr.contains(part), "{part}\n{}", finished.stderr);
    }
}

#[test]
fn writes_of_one_value_race_only_on_request() {
    for (strict, is_sound) in [("0", true), ("1", false)] {
        with_settings(&[("EPICL_CHECK", "1"), ("EPICL_CHECK_SAME_VALUE", strict)], || {
            let device = cpu();
            let (kernel, flag) = (device.kernel("kernel void test(global int *p) { *p = 1; }"), device.zeros::<i32>(1));
            assert_eq!(kernel.args(&[&flag]).try_run(&[1 << 16], &[]).is_ok(), is_sound);
        });
    }
}

#[test]
fn a_pointer_into_shared_memory_may_reach_its_whole_allocation_and_no_further() {
    let finished = with_settings(&[("EPICL_CHECK", "1")], || {
        let device = cpu();
        let kernel = device.kernel("kernel void test(global int *p, int i) { p[i] = 1; }");
        // SAFETY: the pointer lies within the allocation, which outlasts the launches.
        unsafe {
            let ints = clSVMAlloc(device.context, CL_MEM_READ_WRITE, 32, 0).cast::<i32>();
            check(clSetKernelArgSVMPointer(kernel.id, 0, ints.add(4).cast()));
        }
        for (index, is_inside) in [(-5, false), (-4, true), (3, true), (4, false)] {
            check(kernel.try_arg(1, &index));
            assert_eq!(kernel.try_run(&[1], &[]).is_ok(), is_inside, "index {index}");
        }
    });
    assert_eq!(finished.stderr.matches("of argument 0 ('p'), which has 32 bytes").count(), 1, "{}", finished.stderr);
}
