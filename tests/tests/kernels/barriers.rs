//! Barriers in awkward control flow.

use crate::expect;
use epicl_tests::cl::*;
use epicl_tests::{on_both, with_settings};

#[test]
fn a_barrier_binds_only_the_trips_that_reach_it() {
    let body = "local int shared[24]; int sum = 0;
        for (int i = 0; i < n + lid % 5; i++) {
            if (i < n) {
                shared[lid] = lid * i;
                barrier(CLK_LOCAL_MEM_FENCE);
                sum += shared[size - 1 - lid];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            sum += 1000;
        }
        out[gid] = sum;";
    on_both(|device| expect(device, body, [48, 24], 3, |_, lid| 3 * (23 - lid) + 1000 * (3 + lid % 5)));
}

#[test]
fn effects_around_conditional_barriers_in_nested_loops_happen_once() {
    let source = r#"kernel void test(global int *out, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                if (i == 1) barrier(CLK_LOCAL_MEM_FENCE);
                out[get_global_id(0)]++;
                if (j == 0) barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (i == 2) printf("once\n");
        }
    }"#;
    let finished = with_settings(&[], || {
        on_both(|device| {
            let out = device.zeros::<i32>(10);
            device.kernel(source).args(&[&out, &3]).run(&[10], &[5]);
            assert_eq!(out.read(), [9; 10]);
        });
    });
    assert_eq!(finished.stdout, "once\n".repeat(20));
}

#[test]
fn an_endless_loop_that_is_not_taken_changes_nothing() {
    let body = "local int shared[16];
        if (gid > 1000 + n) for (;;) {}
        shared[lid] = lid % n;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (shared[0] < 0) for (;;) out[0] = -1;
        out[gid] = 10 * shared[15 - lid] + lid % n;";
    on_both(|device| expect(device, body, [32, 16], 3, |_, lid| 10 * ((15 - lid) % 3) + lid % 3));
}

#[test]
fn work_items_that_leave_early_do_not_disturb_the_rest() {
    let body = "local int shared[32];
        if (lid >= n) return;
        shared[lid] = gid;
        barrier(CLK_LOCAL_MEM_FENCE);
        int next = shared[(lid + 1) % n];
        if (next < 0) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[gid] = next + shared[0];";
    let expected = |gid, lid| if lid < 21 { 2 * (gid - lid) + (lid + 1) % 21 } else { 0 };
    on_both(|device| expect(device, body, [64, 32], 21, expected));
}

#[test]
fn retry_loops_and_locks_between_barriers_end() {
    let body = "local int total, lock; volatile local int guarded;
        if (lid == 0) total = lock = guarded = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int seen = total * 0, old; old = seen, (seen = atomic_cmpxchg(&total, old, old + lid)) != old;) {}
        barrier(CLK_LOCAL_MEM_FENCE);
        for (bool done = false; !done;)
            if (atomic_cmpxchg(&lock, 0, 1) == 0) { guarded += n; atomic_xchg(&lock, 0); done = true; }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[gid] = total + guarded;";
    on_both(|device| expect(device, body, [40, 20], 1000, |_, _| 190 + 20_000));
}

/// The shape of a median filter: a sort in local memory that repeats until a shared flag stays clear.
#[test]
fn a_loop_that_ends_on_a_shared_flag_ends() {
    let body = "local int values[17], changed;
        values[lid] = lid * n % size;
        for (;;) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid == 0) changed = 0;
            for (int parity = 0; parity < 2; parity++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (lid % 2 != parity || lid + 1 == size || values[lid] <= values[lid + 1]) continue;
                int larger = values[lid];
                values[lid] = values[lid + 1];
                values[lid + 1] = larger;
                atomic_or(&changed, 1);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (!changed) break;
        }
        out[gid] = values[lid];";
    on_both(|device| expect(device, body, [34, 17], 7, |_, lid| lid));
}

#[test]
fn large_private_arrays_last_across_a_barrier_in_the_largest_group() {
    on_both(|device| {
        let words = if device.is_cpu() { 16_384 } else { 512 };
        let kernel = device.kernel(format!(
            "kernel void test(global int *out) {{
                 int mine[{words}], id = get_global_id(0);
                 for (int i = 0; i < {words}; i++) mine[i] = i ^ id;
                 barrier(CLK_LOCAL_MEM_FENCE);
                 out[id] = mine[({words} - 1 - id + out[id]) % {words}] ^ id;
             }}"
        ));
        let size: usize = kernel.work_group_info(CL_KERNEL_WORK_GROUP_SIZE);
        let out = device.zeros::<i32>(size);
        kernel.args(&[&out]).run(&[size], &[size]);
        assert_eq!(out.read(), (0..size as i32).map(|id| words - 1 - id).collect::<Vec<_>>());
    });
}
