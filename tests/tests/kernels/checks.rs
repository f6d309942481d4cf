//! `EPICL_CHECK=1`.

use epicl_tests::cl::*;
use epicl_tests::{Local, check, cpu, on_both, with_settings};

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
        FAULT(0) *(global int *)((size_t)a ^ (n - 8)) = counts[n - 6] + table[n - 7] + (tile[n - 1] = mine[n - 5] = 4);
        if (which == 0) barrier(CLK_LOCAL_MEM_FENCE);
    }";

const MESSAGES: [(i32, &str); 11] = [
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
];

#[test]
fn a_fault_fails_the_launch_and_is_named() {
    let finished = with_settings(&[("EPICL_CHECK", "1")], || {
        on_both(|device| {
            let kernel = device.kernel_with(FAULTS, "-cl-std=CL3.0");
            let (a, b) = (device.zeros::<i32>(8), device.zeros::<i32>(8));
            for (which, _) in MESSAGES {
                assert!(kernel.args(&[&a, &b, &Local(32), &which, &8]).try_run(&[16], &[8]).is_err(), "fault {which}");
                assert!(which != 12 || b.read()[0] == 9, "a faulty read gives 0");
            }
            kernel.args(&[&a, &b, &Local(32), &0, &8]).run(&[16], &[8]);
            assert_eq!(a.read(), [6, 0, 0, 0, 0, 0, 0, 0]);
        });
    });
    for (line, message) in MESSAGES {
        let expected = format!(":{line}: kernel 'test', work-item (5, 0, 0): {message}");
        assert_eq!(finished.stderr.matches(&expected).count(), 2, "{expected}\n{}", finished.stderr);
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
    assert_eq!(finished.stderr.matches("of argument 0 ('p'), which has 32 bytes").count(), 2, "{}", finished.stderr);
}
