//! Faults of the real chip and of its images, as an application meets them.

use epicl_tests::{epicl, epiphany, run, with_settings};

#[test]
fn doublewords_for_one_address_leave_its_neighbours_alone() {
    const SOURCE: &str = "
        typedef struct { long n; } One;
        kernel void plain(volatile global long *p) { for (int i = 0; i < 5; i++) *p = 7; }
        kernel void racing(global double *p) { *p = as_double(7L); }
        kernel void pair(global int2 *p) { *p = (int2)(7, 0); }
        kernel void copied(global One *p) { *p = p[8 + get_global_id(0) % 2]; }
        kernel void moved(global long *p) {
            local long mine;
            mine = 7;
            barrier(CLK_LOCAL_MEM_FENCE);
            event_t event = 0;
            for (int i = 0; i < 5; i++)
                event = async_work_group_copy(p, &mine, 1, event);
            wait_group_events(1, &event);
        }
        kernel void spilled(global long *p) {
            volatile long large[5000];
            large[1] = large[2] = 0;
            for (int i = 0; i < 5; i++)
                large[0] = 7;
            ((global int *)p)[0] = large[0] + large[1] + large[2];
        }";
    let device = epiphany();
    let program = device.program(SOURCE, "");
    for name in ["plain", "racing", "pair", "copied", "moved", "spilled"] {
        let data = device.buffer(&[0i64, 0, 0, 0, 0, 0, 0, 0, 7, 7]);
        program.kernel(name).args(&[&data]).run(&[8], &[2]);
        assert_eq!(data.read(), [7, 0, 0, 0, 0, 0, 0, 0, 7, 7], "{name}");
    }
}

#[test]
fn private_memory_in_dram_sees_its_own_stores_under_any_order() {
    const SOURCE: &str = "
        __attribute__((noinline)) uint chain(uint *a, uint n) {
            for (uint i = 1; i < n; i++)
                a[i * 97] = a[(i - 1) * 97] * 3 + 1;
            return a[(n - 1) * 97];
        }
        kernel void stack(global uint *p, uint n) { uint a[9000]; a[0] = 0; p[get_global_id(0)] = chain(a, n); }
        kernel void scratch(global uint *p, uint n) {
            uint a[1100];
            a[0] = 0;
            for (uint i = 1; i < n; i++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                a[i * 97] = a[(i - 1) * 97] * 3 + 1;
            }
            p[get_global_id(0)] = a[(n - 1) * 97];
        }";
    for seed in ["1", "2"] {
        with_settings(&[("EPICL_EMULATOR_SEED", seed)], || {
            let device = epiphany();
            let program = device.program(SOURCE, "");
            for name in ["stack", "scratch"] {
                let out = device.zeros::<u32>(32);
                program.kernel(name).args(&[&out, &11u32]).run(&[32], &[8]);
                assert_eq!(out.read(), [(3u32.pow(10) - 1) / 2; 32], "{name}");
            }
        });
    }
}

#[test]
fn debugging_does_without_the_level_that_e_gcc_5_gets_wrong() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), "kernel void k(global int *p) { *p = 1; }").unwrap();
    let arguments = ["build", "k.cl", "-g", "--device", "epiphany", "--emit", "asm"];
    let assembly = run(epicl().current_dir(&folder).args(arguments)).stdout;
    assert!(assembly.contains(" -O1 ") && !assembly.contains("-Og"), "{assembly}");
}

#[test]
fn doctor_names_the_icd_that_resets_the_chip() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("coprthr.icd"), "/usr/local/browndeer/lib/libcoprthr_opencl.so\n").unwrap();
    let report = |mode| {
        let mut doctor = epicl();
        doctor.arg("doctor").env("OPENCL_VENDOR_PATH", folder.path()).env("EPICL_EPIPHANY", mode);
        run(doctor.env("EPICL_EPIPHANY_NODE", folder.path().join("mesh0"))).stdout
    };
    let on_board = report("board");
    assert!(on_board.contains("resets the Epiphany") && on_board.contains("coprthr.icd.off"), "{on_board}");
    assert!(!report("emulator").contains("COPRTHR"));
}
