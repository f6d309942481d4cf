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
