use epicl_tests::on_both;

#[test]
fn legacy_atomics_lose_no_update() {
    on_both(|device| {
        let kernel = device.kernel(
            "kernel void count(global int *totals, global long *wide) {
                local int bins[2];
                int id = get_global_id(0), own = get_local_id(0);
                if (own < 2) bins[own] = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                atomic_inc(&bins[id % 3 == 0]);
                barrier(CLK_LOCAL_MEM_FENCE);
                if (own < 2) atomic_add(&totals[own], bins[own]);
                atomic_min(&totals[2], 5 - id);
                atomic_max((global uint *)&totals[3], (uint)(5 - id));
                for (int seen = 0, hoped = -1; seen != hoped;)
                    hoped = seen, seen = atomic_cmpxchg(&totals[4], hoped, hoped + 2);
                atom_add(wide, 0xffffffffL);
            }",
        );
        let (totals, wide) = (device.zeros::<i32>(5), device.zeros::<i64>(1));
        kernel.args(&[&totals, &wide]).run(&[120], &[20]);
        assert_eq!(totals.read(), [80, 40, -114, -1, 240]);
        assert_eq!(wide.read(), [120 * 0xFFFF_FFFF]);
    });
}

#[test]
fn c11_atomics_add_floats_and_make_locks() {
    on_both(|device| {
        let kernel = device.kernel_with(
            "kernel void sum(global atomic_float *floats, global atomic_double *sum, global int *plain) {
                local atomic_float partial;
                if (get_local_id(0) == 0) atomic_init(&partial, 0.0f);
                barrier(CLK_LOCAL_MEM_FENCE);
                atomic_fetch_add_explicit(&partial, 0.5f, memory_order_relaxed, memory_scope_work_group);
                barrier(CLK_LOCAL_MEM_FENCE);
                atomic_fetch_max(&floats[0], atomic_load(&partial));
                atomic_fetch_sub((atomic_double *)sum, 0.25);
                global atomic_flag *lock = (global atomic_flag *)&plain[1];
                for (bool done = false; !done;) {
                    if (!atomic_flag_test_and_set(lock)) {
                        plain[0]++;
                        atomic_flag_clear(lock);
                        done = true;
                    }
                }
                int expected = 7;
                if (!atomic_compare_exchange_strong((global atomic_int *)&plain[2], &expected, 9))
                    atomic_fetch_add((global atomic_int *)&plain[3], expected);
            }",
            "-cl-std=CL3.0",
        );
        let (floats, sum, plain) = (device.zeros::<f32>(1), device.zeros::<f64>(1), device.buffer(&[0, 0, 7, 0]));
        kernel.args(&[&floats, &sum, &plain]).run(&[60], &[20]);
        assert_eq!((floats.read(), sum.read(), plain.read()), (vec![10.0], vec![-15.0], vec![60, 0, 9, 59 * 9]));
    });
}

/// Each work-item adds 1, so those that share a sum must get different old values.
#[test]
fn loops_that_add_floats_lose_nothing() {
    let device = epicl_tests::cpu();
    for place in ["0", "i % 3"] {
        let kernel = device.kernel(format!(
            "#define ADD(space, p, x) {{ uint seen = as_uint(*(volatile space float *)(p)); do old = seen; \\
                while ((seen = atomic_cmpxchg((space uint *)(p), old, as_uint(as_float(old) + (x)))) != old); }}
            kernel void add(global float *sums, global float *olds, global float *of_groups) {{
                local float sum;
                uint i = get_global_id(0), old;
                if (get_local_id(0) == 0) sum = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                ADD(local, &sum, 0.5f);
                if (i % 5) {{
                    ADD(global, sums + {place}, 1);
                    olds[i] = as_float(old);
                }}
                barrier(CLK_LOCAL_MEM_FENCE);
                if (get_local_id(0) == 0) of_groups[get_group_id(0)] = sum;
            }}"
        ));
        let (sums, olds, of_groups) = (device.zeros::<f32>(3), device.zeros::<f32>(6400), device.zeros::<f32>(100));
        kernel.args(&[&sums, &olds, &of_groups]).run(&[6400], &[64]);
        assert_eq!(of_groups.read(), [32.0; 100]);
        let (olds, count) = (olds.read(), if place == "0" { 1 } else { 3 });
        for (index, &sum) in sums.read()[..count].iter().enumerate() {
            let mut seen: Vec<_> =
                (index..6400).step_by(count).filter(|i| i % 5 > 0).map(|i| olds[i] as usize).collect();
            seen.sort_unstable();
            assert_eq!(seen, Vec::from_iter(0..sum as usize));
        }
    }
}
