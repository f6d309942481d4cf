//! What has to survive the cuts between regions, and what must not depend on an earlier launch.

use epicl_tests::*;

const ITEMS: usize = 128;
const GROUP: usize = 32;

#[test]
fn a_private_array_survives_every_kind_of_cut() {
    let source = "kernel void k(global int *out, int mode) {
        local int passed[32];
        int i = get_global_id(0), me = get_local_id(0), own[6];
        for (int j = 0; j < 6; j++) own[j] = 10 * i + j;
        if (mode == 0) { out[i] = own[i % 6]; return; }
        for (int turn = 1; turn < mode; turn++) {
            passed[me] = own[(i + turn) % 6];
            barrier(CLK_LOCAL_MEM_FENCE);
            own[(i + turn) % 6] = passed[me] + 1000;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[i] = own[(i + 1) % 6];
    }";
    on_both(|device| {
        for options in ["", "-g"] {
            let kernel = device.kernel_with(source, options);
            for (mode, shift, added) in [(0, 0, 0), (1, 1, 0), (3, 1, 1000), (8, 1, 2000)] {
                let out = device.zeros::<i32>(ITEMS);
                kernel.args(&[&out, &mode]).run(&[ITEMS], &[GROUP]);
                let expected: Vec<i32> = (0..ITEMS as i32).map(|i| 10 * i + (i + shift) % 6 + added).collect();
                assert_eq!(out.read(), expected, "mode {mode} with `{options}`");
            }
        }
    });
}

#[test]
fn a_launch_in_groups_of_one_leaves_the_barriers_for_later_ones() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void k(global int *out, global int *board, int across) {
                 board[get_global_id(0)] = 3 * get_global_id(0);
                 barrier(CLK_GLOBAL_MEM_FENCE);
                 out[get_global_id(0)] = board[get_global_id(0) ^ across];
             }",
        );
        for group in [1, 128, 2, 1, 64] {
            let (out, board, across) = (device.zeros::<i32>(ITEMS), device.zeros::<i32>(ITEMS), group as i32 - 1);
            kernel.args(&[&out, &board, &across]).run(&[ITEMS], &[group]);
            assert_eq!(
                out.read(),
                (0..ITEMS as i32).map(|i| 3 * (i ^ across)).collect::<Vec<_>>(),
                "groups of {group}"
            );
        }
    });
}

#[test]
fn a_lock_in_a_called_function_ends_and_what_is_read_under_it_is_the_holder_s_own() {
    on_both(|device| {
        for inlining in ["noinline", "always_inline"] {
            let kernel = device.kernel_with(
                format!(
                    "__attribute__(({inlining})) void wait(global atomic_int *lock) {{ while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_work_group)) {{}} }}
                     kernel void k(global int *out, global atomic_int *lock, global int *count) {{
                         wait(lock);
                         int number = (*count)++;
                         atomic_store_explicit(lock, 0, memory_order_release, memory_scope_work_group);
                         barrier(CLK_GLOBAL_MEM_FENCE);
                         out[get_global_id(0)] = number;
                     }}"
                ),
                "-cl-std=CL3.0",
            );
            let [out, lock, count] = [GROUP, 1, 1].map(|length| device.zeros::<i32>(length));
            kernel.args(&[&out, &lock, &count]).run(&[GROUP], &[GROUP]);
            let mut numbers = out.read();
            numbers.sort();
            assert_eq!(numbers, (0..GROUP as i32).collect::<Vec<_>>(), "{inlining}");
        }
    });
}

#[test]
fn an_id_that_is_narrowed_to_int_may_wrap_within_a_launch() {
    let device = cpu();
    let kernel = device.kernel(
        "kernel void k(global int *out, global const int *in) {
             int wrapped = get_global_id(0);
             long from = wrapped < 0 ? (long)wrapped + 0x80000000L + 64 : (long)wrapped - 0x7fffffffL + 40;
             out[get_global_id(0) - get_global_offset(0)] = in[from];
         }",
    );
    let (out, input) = (device.zeros::<i32>(96), device.buffer(&(0..128).collect::<Vec<i32>>()));
    kernel.args(&[&out, &input]).run_at(&[(1 << 31) - 37], &[96], &[]);
    assert_eq!(out.read(), (4..41).chain(64..123).collect::<Vec<_>>());
}

#[test]
fn the_last_group_of_an_uneven_launch_indexes_by_its_own_size() {
    on_both(|device| {
        let source =
            "kernel void k(global int *out, global const int *in) { out[get_global_id(0)] = in[get_local_size(0)]; }";
        let (out, input) = (device.zeros::<i32>(19), device.buffer(&(100..120).collect::<Vec<i32>>()));
        device.kernel_with(source, "-cl-std=CL3.0").args(&[&out, &input]).run(&[19], &[16]);
        assert_eq!(out.read(), [&[116; 16][..], &[103; 3]].concat());
    });
}
