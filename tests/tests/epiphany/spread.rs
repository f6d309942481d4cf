//! A launch with fewer work-groups than cores still uses the chip.

use epicl_tests::{Local, epiphany, with_settings};

fn under_each_order(body: fn()) {
    for (cores, seed) in [("16", ""), ("64", "5")] {
        with_settings(&[("EPICL_EMULATOR_CORES", cores), ("EPICL_EMULATOR_SEED", seed), ("EPICL_EXPLAIN", "1")], body);
    }
}

#[test]
fn one_group_of_an_sdk_kernel_has_a_core_for_each_work_item() {
    const SOURCE: &str = "#include <e_lib.h>
        kernel void k(global uint *out, local uint *ids) {
            local uint count;
            uint me = get_local_id(1) * get_local_size(0) + get_local_id(0), row, column;
            e_coords_from_coreid(e_get_coreid(), &row, &column);
            ids[me] = row * e_group_config.group_cols + column;
            if (me == 5)
                count = 0;
            e_barrier(0, 0);
            // Those that leave do not hold up the rest.
            if (me >= 12)
                return;
            atomic_inc(&count);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[me] = 100 * count + ids[15 - me] + 10000 * (get_num_groups(0) + get_group_id(1));
        }";
    under_each_order(|| {
        let device = epiphany();
        let kernel = device.kernel(SOURCE);
        for size in [[16, 1], [4, 4], [16, 1]] {
            let out = device.zeros::<u32>(12);
            kernel.args(&[&out, &Local(64)]).run(&size, &size);
            assert_eq!(out.read(), Vec::from_iter((0..12).map(|me| 11_215 - me)));
        }
    });
}

#[test]
fn few_busy_groups_are_cut_into_slices_with_their_barriers_and_local_memory() {
    const SOURCE: &str = "kernel void k(global uint *data, int turns) {
            local uint shared[32];
            uint me = get_local_id(0), s = data[get_global_id(0)];
            for (int round = 0; round < 2; round++) {
                for (int turn = 0; turn < turns; turn++)
                    s ^= s << 5 ^ s >> 3;
                shared[me] = data[get_global_id(0)] = s;
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                s = shared[31 - me] + data[get_group_id(0) * get_local_size(0) + (me + 9) % 32];
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            }
            data[get_global_id(0)] = s;
        }";
    under_each_order(|| {
        let [(expected, _), (found, log)] = [epicl_tests::cpu(), epiphany()].map(|device| {
            let (program, data) = (device.program(SOURCE, ""), device.buffer(&Vec::from_iter(1..=96u32)));
            program.kernel("k").args(&[&data, &1000]).run(&[96], &[32]);
            (data.read(), program.log())
        });
        assert_eq!(found, expected);
        assert!(log.contains("with each work-group on"), "{log}");
    });
}
