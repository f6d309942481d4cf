//! A kernel that faults or hangs fails its event. The next launch works, and other buffers are whole.

use epicl_tests::cl::*;
use epicl_tests::{Local, epiphany, with_settings};
use std::fs::File;
use std::os::unix::fs::FileExt;

const SOURCE: &str = "
kernel void work(global uint *data, uint address, uint hang) {
    while (hang && ((volatile global uint *)data)[0] != 99)
        ;
    if (address != 1)
        *(global uint *)address = 0;
    data[get_global_id(0)] += 1;
}";

#[test]
fn faults_and_hangs_fail_one_launch_and_say_why() {
    let finished = with_settings(&[("EPICL_EPIPHANY_WATCHDOG", "2"), ("EPICL_LOG", "1")], || {
        let device = epiphany();
        let kernel = device.kernel(SOURCE);
        let (counts, victim) = (device.zeros::<u32>(64), device.zeros::<u32>(64));
        for (round, (address, hang)) in (1..).zip([(0u32, 0u32), (0x4002, 0), (0x1234_5678, 0), (1, 1)]) {
            assert!(kernel.args(&[&victim, &address, &hang]).try_run(&[64], &[1]).is_err());
            kernel.args(&[&counts, &1u32, &0u32]).run(&[64], &[1]);
            assert_eq!(counts.read(), [round; 64]);
        }
    });
    for cause in
        ["null pointer", "misaligned 4-byte access at 0x4002", "0x12345678, where there is no memory", "WATCHDOG"]
    {
        assert!(finished.stderr.contains(cause), "{cause}: {}", finished.stderr);
    }
}

#[test]
fn a_kernel_too_big_for_any_layout_is_refused() {
    let finished = with_settings(&[("EPICL_LOG", "1")], || {
        let device = epiphany();
        let program = device.program(
            "kernel void huge(global uint *p) { volatile uint a[9 << 20]; a[p[0]] = 1; p[0] = a[p[1]]; }
             kernel void tile(global uint *p, local uint *a) { a[2047] = 5; barrier(CLK_LOCAL_MEM_FENCE); p[0] = a[2047]; }",
            "",
        );
        let data = device.zeros::<u32>(2);
        assert_eq!(program.kernel("huge").args(&[&data]).try_run(&[1], &[1]), Err(CL_OUT_OF_RESOURCES));
        let tile = program.kernel("tile");
        assert_eq!(tile.args(&[&data, &Local(16384)]).try_run(&[1], &[1]), Err(CL_OUT_OF_RESOURCES));
        tile.args(&[&data, &Local(8192)]).run(&[1], &[1]);
        assert_eq!(data.read(), [5, 0]);
    });
    assert!(finished.stderr.contains("Use smaller private arrays"), "{}", finished.stderr);
}

/// A sparse file stands in for the old driver's node. Its offsets are above 2 GB, which a 32-bit host has to reach.
#[test]
fn a_board_that_cannot_be_used_says_why_and_leaves_the_cpu_working() {
    const HDF: &str = "ESYS_REGS_BASE 0x70000000\nCHIP E16G301\nCHIP_ROW 32\nCHIP_COL 8\n\
                       EMEM_BASE_ADDRESS 0x3e000000\nEMEM_EPI_BASE 0x8e000000\nEMEM_SIZE 0x2000000";
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).into_os_string().into_string().unwrap();
    std::fs::write(path("good.hdf"), HDF).unwrap();
    std::fs::write(path("bad.hdf"), HDF.replace("CHIP_COL 8", "CHIP_COL eight")).unwrap();
    let [silent, held] = ["silent", "held"].map(|name| File::create(path(name)).unwrap());
    silent.set_len(0xA000_0000).unwrap();
    held.lock().unwrap();
    let cases = [
        ("absent", "good.hdf", "Load the kernel's `epiphany` driver"),
        ("held", "good.hdf", "another process holds the Epiphany"),
        ("silent", "bad.hdf", "line 4: CHIP_COL is `eight`"),
        ("silent", "good.hdf", "no answer came from the cores"),
    ];
    let logs = cases.map(|(node, hdf, _)| {
        let (node, hdf) = (path(node), path(hdf));
        let board = [("EPICL_EPIPHANY", "board"), ("EPICL_EPIPHANY_NODE", &node), ("EPICL_EPIPHANY_HDF", &hdf)];
        with_settings(&[&board[..], &[("EPICL_LOG", "1")]].concat(), || {
            for device in [epiphany(), epicl_tests::cpu()] {
                let (kernel, data) =
                    (device.kernel("kernel void k(global uint *p) { *p = 1; }"), device.zeros::<u32>(1));
                assert_eq!(kernel.args(&[&data]).try_run(&[1], &[1]).is_ok(), device.is_cpu());
            }
        })
    });
    for ((.., cause), log) in cases.iter().zip(logs) {
        assert!(log.stderr.contains(cause), "{cause}: {}", log.stderr);
    }
    let mut last_cores_start = [0; 4];
    File::open(path("silent")).unwrap().read_exact_at(&mut last_cores_start, 0x8CBF_042C).unwrap();
    assert_eq!(last_cores_start, [1, 0, 0, 0]);
}
