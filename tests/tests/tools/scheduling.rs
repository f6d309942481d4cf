//! The CPU device's threads, memory and mapped code.

use crate::sandbox::*;
use epicl_tests::cl::*;
use epicl_tests::*;
use std::fs;

/// The `/proc` folder of each worker thread.
fn workers() -> Vec<std::path::PathBuf> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    tasks.filter(|task| fs::read_to_string(task.join("comm")).is_ok_and(|name| name == "epicl-worker\n")).collect()
}

#[test]
fn every_item_of_any_range_runs_once_on_any_number_of_threads() {
    let source = "
    #define PLACE(d) (get_global_id(d) - get_global_offset(d))
    #define INDEX (PLACE(0) + get_global_size(0) * (PLACE(1) + get_global_size(1) * PLACE(2)))
    kernel void unaware(global int *p) { p[INDEX] += INDEX + 1; }
    kernel void aware(global int *p) {
        bool fits = true;
        for (int d = 0; d < 3; d++)
            fits &= PLACE(d) == get_group_id(d) * get_local_size(d) + get_local_id(d)
                && get_num_groups(d) * get_local_size(d) == get_global_size(d);
        p[INDEX] += fits ? INDEX + 1 : -1;
    }";
    for threads in ["1", "2", "7"] {
        with_settings(&[("EPICL_CPU_THREADS", threads)], || {
            let (device, mut random) = (cpu(), fastrand::Rng::with_seed(1));
            assert_eq!(device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).to_string(), threads);
            let program = device.program(source, "");
            for kernel in ["unaware", "aware"].map(|name| program.kernel(name)) {
                for _ in 0..60 {
                    let limits = [&[100_000][..], &[700, 90], &[3, 5000], &[70, 30, 20]][random.usize(..4)];
                    let global: Vec<_> = limits
                        .iter()
                        .map(|&limit| random.usize(1..=limit) >> random.u32(..4))
                        .map(|n| n.max(1))
                        .collect();
                    let offset: Vec<_> = global.iter().map(|_| random.usize(..100)).collect();
                    let out = device.zeros::<i32>(global.iter().product());
                    kernel.args(&[&out]).run_at(&offset, &global, &[]);
                    assert!(out.read().into_iter().zip(1..).all(|(got, place)| got == place), "{global:?}");
                }
            }
        });
    }
}

#[test]
fn workers_start_late_block_signals_and_sleep_when_idle() {
    with_settings(&[("EPICL_CPU_THREADS", "3")], || {
        let device = cpu();
        let (kernel, out) = (device.kernel(SQUARES), device.zeros::<i32>(1 << 14));
        kernel.args(&[&out]).run(&[1], &[]);
        assert!(workers().is_empty());
        kernel.run(&[1 << 14], &[]);
        let status = |task: &std::path::PathBuf| fs::read_to_string(task.join("status")).unwrap();
        let are_asleep = || workers().iter().filter(|task| status(task).contains("State:\tS")).count() == 2;
        let mut looks = std::iter::repeat_with(|| std::thread::sleep(std::time::Duration::from_millis(10))).take(3000);
        assert!(looks.any(|()| are_asleep()));
        for status in workers().iter().map(status) {
            let blocked = u64::from_str_radix(&status.split_once("SigBlk:\t").unwrap().1[..16], 16).unwrap();
            assert_ne!(blocked & 1 << (libc::SIGINT - 1), 0);
        }
    });
}

/// Pins a thread, where 0 is the caller, to the processor that the caller is on.
fn pin(threads: &[libc::pid_t]) {
    // SAFETY: a zeroed set is empty, and its size is given.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
        threads.iter().for_each(|&thread| assert_eq!(libc::sched_setaffinity(thread, size_of_val(&set), &set), 0));
    }
}

#[test]
fn the_number_of_threads_follows_the_affinity() {
    with_settings(&[], || {
        pin(&[0, std::process::id() as libc::pid_t]);
        assert_eq!(cpu().info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    });
}

#[test]
fn a_thread_that_has_pinned_itself_does_not_pin_the_workers() {
    with_settings(&[("EPICL_CPU_THREADS", "3")], || {
        let allowed = |task: &std::path::Path| {
            let status = fs::read_to_string(task.join("status")).unwrap();
            status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap().to_owned()
        };
        let launch = || {
            pin(&[0]);
            let device = cpu();
            device.kernel(SQUARES).args(&[&device.zeros::<i32>(1 << 14)]).run(&[1 << 14], &[]);
        };
        std::thread::spawn(launch).join().unwrap();
        let are_free = || workers().iter().filter(|task| allowed(task) == allowed("/proc/self".as_ref())).count() == 2;
        let mut looks = std::iter::repeat_with(|| std::thread::sleep(std::time::Duration::from_millis(10))).take(3000);
        assert!(looks.any(|()| are_free()));
    });
}

#[test]
fn kernels_run_where_pages_may_not_become_executable() {
    with_settings(&[], || {
        const PR_SET_MDWE: libc::c_int = 65;
        // SAFETY: the call takes only numbers. Before Linux 6.3 it fails, and the launches are ordinary ones.
        unsafe { libc::prctl(PR_SET_MDWE, 1, 0, 0, 0) };
        let device = cpu();
        for options in ["", "-g"] {
            let out = device.zeros::<i32>(4);
            device.kernel_with(SQUARES, options).args(&[&out]).run(&[4], &[]);
            assert_eq!(out.read(), [0, 1, 4, 9]);
        }
    });
}

#[test]
fn private_arrays_larger_than_any_threads_stack_work() {
    let source = "kernel void k(global int *p, int stride) {
        int big[1 << 20], id = get_global_id(0), sum = 0;
        for (int i = 0; i < 1 << 20; i += stride) big[i] = id + 1;
        for (int i = 0; i < 1 << 20; i += stride) sum += big[i];
        p[id] = sum;
    }";
    let device = cpu();
    let test = || {
        let (kernel, out) = (device.kernel(source), device.zeros::<i32>(4));
        assert!(kernel.work_group_info::<u64>(CL_KERNEL_PRIVATE_MEM_SIZE) >= 4 << 20);
        kernel.args(&[&out, &(1 << 14)]).run(&[4], &[]);
        assert_eq!(out.read(), [64, 128, 192, 256]);
    };
    std::thread::scope(|scope| std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, test).map(drop))
        .unwrap();
}

#[test]
fn code_is_unmapped_with_its_program() {
    with_settings(&[], || {
        let device = cpu();
        let out = device.zeros::<i32>(4);
        let usage = || {
            let maps = fs::read_to_string("/proc/self/maps").unwrap();
            let code = maps.lines().filter(|line| line.contains(" r-xp ")).map(|line| {
                let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
                u64::from_str_radix(end, 16).unwrap() - u64::from_str_radix(start, 16).unwrap()
            });
            (code.sum::<u64>(), fs::read_dir("/proc/self/fd").unwrap().count())
        };
        let round = |options| device.kernel_with(SQUARES, options).args(&[&out]).run(&[4], &[]);
        ["", "-g"].into_iter().for_each(round);
        let before = usage();
        [""; 1000].into_iter().chain(["-g"; 50]).for_each(round);
        let after = usage();
        // The runtime may still hold the last launch.
        assert!(after.0 <= before.0 + (256 << 10) && after.1 == before.1, "{before:?} became {after:?}");
        assert_eq!(out.read(), [0, 1, 4, 9]);
    });
}
