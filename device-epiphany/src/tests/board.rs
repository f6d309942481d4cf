//! The board's side, against the stand-in for its node.

use super::driver::{self, Driver};
use super::stand::{Stand, Wired, hdf, hdf_2015};
use crate::board::{Site, Step};
use crate::chip::{Chip, Geometry};
use crate::error::Error;
use crate::selftest::{self, Bench};
use epicl_chip::Model;
use epicl_config::EpiphanyMode;
use epicl_runtime::device::SeparateMemory;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::time::Duration;

#[test]
fn copies_of_any_alignment_reach_their_place_and_no_other() {
    let stand = Stand::new("epiphany", &hdf("E64G401", "ESYS_REGS_BASE 0x808f0f00", "0x1e000000"));
    let mut board = stand.open().unwrap();
    for (address, offset) in [(0x8FFF_FFE0, 0x1FFF_FFE0), (0x9CF0_7FE0, 0x9CF0_7FE0)] {
        for (start, length) in (0..8).flat_map(|start| (0..=13).map(move |length| (start, length))) {
            let (data, mut found, mut expected) = (Vec::from_iter(1..=length as u8), [0; 32], [0; 32]);
            board.write(address, &found).unwrap();
            board.write(address + start as u32, &data).unwrap();
            expected[start..start + length].copy_from_slice(&data);
            stand.node.read_exact_at(&mut found, offset).unwrap();
            assert_eq!(found, expected);
            board.read(address + start as u32, &mut found[..length]).unwrap();
            assert_eq!(found[..length], data);
        }
        assert!(board.write(address, &[0; 33]).is_err());
    }
}

fn reset_steps(hdf: &str) -> Vec<Step> {
    Site::find(&Stand::new("epiphany", hdf).settings).reset_sequence().unwrap().unwrap().steps
}

fn reset_writes(hdf: &str) -> Vec<(u32, u32)> {
    let writes = reset_steps(hdf).into_iter().filter_map(|step| match step {
        Step::Write(address, word) => Some((address, word)),
        Step::Sleep(_) => None,
    });
    writes.collect()
}

#[test]
fn the_old_resets_are_those_of_e_hal() {
    let old = reset_writes(&hdf("E16G301", "ESYS_REGS_BASE 0x808f0f00", "0x3e000000"));
    assert_eq!(old, [(0x808F_0F04, 0), (0x808F_0F00, 0x5000_0000), (0x88BF_0300, 1), (0x808F_0F00, 0)]);
    let [reset, tx, rx, clock] = [0x7000_0040, 0x7000_0044, 0x7000_0048, 0x7000_004C];
    let start = [(reset, 1), (tx, 0), (rx, 0), (clock, 7), (clock, 0), (reset, 0), (clock, 7), (tx, 1), (rx, 1)];
    let divider = [(tx, 0x51), (0x88BF_0300, 1), (tx, 1)];
    let links = [(0x11, 0x80AF_0304), (0x91, 0x8CAF_0304), (0xD1, 0x888F_0304)];
    let links = links.map(|(route, link)| [(tx, route), (link, 0xFFF), (link + 4, 0xFFF)]).concat();
    let expected = [&start[..], &divider, &links, &[(tx, 1), (0x808F_0400, 0x40_0000), (0x808F_0700, 2)]].concat();
    assert_eq!(reset_writes(&hdf_2015())[..expected.len()], expected);
    let stand = Stand::new("epiphany", &hdf_2015());
    stand.open().unwrap();
    assert_eq!([clock, tx, 0x88BF_0300, 0x8CBF_0400].map(|offset| stand.word(offset)), [7, 1, 1, 0x40_0000]);
}

#[test]
fn the_64_core_chip_gets_no_divider_and_has_its_south_link_in_the_last_row() {
    let old = reset_steps(&hdf("E64G401", "ESYS_REGS_BASE 0x808f0f00", "0x3e000000"));
    assert_eq!(old, [Step::Write(0x808F_0F04, 0), Step::Sleep(Duration::from_millis(200))]);
    let writes = reset_writes(&hdf_2015().replace("E16G301", "E64G401"));
    let on_chip: Vec<_> = writes.into_iter().filter(|&(address, _)| address >= 0x8080_0000).collect();
    let links = [0x80AF_0304, 0x9CAF_0304, 0x888F_0304].map(|link| [(link, 0xFFF), (link + 4, 0xFFF)]);
    let cores = (32..40).flat_map(|row| (8..16).map(move |column| row << 26 | column << 20));
    let gating = cores.map(|core| [(core + 0xF0400, 0x40_0000), (core + 0xF0700, 2)]);
    assert_eq!(on_chip, links.into_iter().chain(gating).flatten().collect::<Vec<_>>());
}

#[test]
fn each_write_of_the_2015_reset_has_a_pause_on_both_sides() {
    let steps = reset_steps(&hdf_2015());
    assert!(steps.len() % 2 == 1 && steps.iter().step_by(2).all(|&step| step == Step::Sleep(Duration::from_millis(1))));
}

#[test]
fn a_link_that_e_hal_has_turned_off_fails_one_command() {
    let stand = Stand::new("epiphany", &hdf_2015());
    let mut board = stand.open().unwrap();
    let switches = [0x7000_004C, 0x7000_0044, 0x7000_0048];
    for is_during_launch in [false, true] {
        let mut check = || if is_during_launch { board.pause(Duration::from_millis(1)) } else { board.check_power() };
        check().unwrap();
        switches.iter().for_each(|&switch| stand.node.write_all_at(&[0; 4], switch.into()).unwrap());
        assert!(matches!(check(), Err(Error::TurnedOff)));
        assert_eq!((switches.map(|switch| stand.word(switch)), check().is_ok()), ([7, 1, 1], true));
    }
    // The 2014 design has no switch.
    let stand = Stand::new("epiphany", &hdf("E16G301", "ESYS_REGS_BASE 0x808f0f00", "0x3e000000"));
    stand.open().unwrap().check_power().unwrap();
}

#[test]
fn a_later_line_of_the_hdf_overrides_one_of_its_own_record() {
    let overrides = "ESYS_REGS_BASE 0x70000000\nEMEM_BASE_ADDRESS 3e000000\nCHIP_COL 12";
    let second_records = "CHIP E64G401\nCHIP_ROW 40\nEMEM other\nEMEM_BASE_ADDRESS 0x1000";
    let text = [&hdf("E16G301", "ESYS_REGS_BASE 0x808f0f00", "0x1e000000"), overrides, second_records].join("\n");
    let found = Site::find(&Stand::new("epiphany", &text).settings).description.unwrap();
    assert_eq!((found.fpga_base, found.dram_offset), (Some(0x7000_0000), 0x3E00_0000));
    assert_eq!(found.geometry, Geometry { first_core_id: 0x80C, ..Geometry::parallella(Model::E16) });
}

#[test]
fn each_problem_names_its_cause_and_cure() {
    let plain = hdf("E16G301", "", "0x8e000000");
    let cases = [
        ("mesh0", plain.clone(), "the driver did not reset the Epiphany"),
        ("epiphany", plain.clone(), "needs the HDF of eSDK 2014.11 or 2015.1"),
        ("mesh0", plain.replace("CHIP_ROW 32", "CHIP_ROW 63"), "line 6: CHIP_ROW is `63`, but must be 1 to 60"),
        ("mesh0", plain.replace("E16G301", "E9"), "line 5: CHIP is `E9`"),
        ("mesh0", plain.replace("NUM_CHIPS", "CHIPS"), "line 4: unknown key `CHIPS`"),
        ("mesh0", plain.replace("0x02000000", "0x1000"), "must give 4 MB or more"),
        ("mesh0", plain.replace("EPI_BASE 0x8e000000", "EPI_BASE 0x80000000"), "addresses that belong to the cores"),
        ("mesh0", String::new(), "CHIP is missing. Mend it"),
    ];
    for (node, hdf, expected) in cases {
        let failure = Stand::new(node, &hdf).failure();
        assert!(failure.contains(expected), "{failure}");
    }
    let mut stand = Stand::new("epiphany", &format!("\u{feff}{}", hdf_2015().replace('\n', "\r\n")));
    let holder = stand.open().unwrap();
    assert!(stand.failure().contains("another process holds the Epiphany"));
    assert!(selftest::diagnose(&stand.settings)[1].outcome.is_err());
    drop(holder);
    stand.settings.epiphany_node.as_mut().unwrap().set_file_name("absent");
    assert!(crate::select(&stand.settings).is_none());
    stand.settings.epiphany = EpiphanyMode::Board;
    assert!(stand.failure().contains("Load the kernel's `epiphany` driver"));
}

#[test]
fn a_node_without_permission_names_the_cure() {
    let stand = Stand::new("epiphany", &hdf_2015());
    stand.node.set_permissions(PermissionsExt::from_mode(0o000)).unwrap();
    let device = crate::select(&stand.settings).unwrap();
    // Root may open any file, unless this thread's user for files is another.
    // SAFETY: these take and give plain numbers.
    let user = unsafe { libc::setfsuid(65534) };
    let failure = device.allocate(1);
    // SAFETY: as above.
    unsafe { libc::setfsuid(user as _) };
    assert!(
        failure.as_ref().unwrap_err().to_string().contains("Permission denied (os error 13). Run `sudo chmod a+rw"),
        "{failure:?}"
    );
    stand.node.set_permissions(PermissionsExt::from_mode(0o666)).unwrap();
    assert!(device.allocate(1).unwrap().is_some());
}

#[test]
fn the_new_driver_resets_the_chip_and_maps_by_mesh_addresses() {
    for (name, link) in [("mesh0", None), ("elink0", None), ("mesh0", Some("chip"))] {
        // An HDF left from an older eSDK.
        let mut stand = Stand::new(name, &hdf_2015());
        if let Some(link) = link {
            let node = stand.settings.epiphany_node.as_mut().unwrap();
            node.set_file_name(link);
            std::os::unix::fs::symlink(name, node).unwrap();
        }
        driver::set(Driver { interruptions: 2, ..Driver::default() });
        stand.open().unwrap().write_word(0x8E00_0010, 7).unwrap();
        assert_eq!((driver::get().resets, driver::get().interruptions), (1, 0));
        assert_eq!([0x8E00_0010, 0x3E00_0010, 0x7000_004C].map(|offset| stand.word(offset)), [7, 0, 0]);
    }
}

#[test]
fn a_child_process_gets_no_mapping() {
    let stand = Stand::new("epiphany", &hdf_2015());
    let _board = stand.open().unwrap();
    let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let ours = mappings.split(stand.settings.epiphany_node.as_ref().unwrap().to_str().unwrap()).skip(1);
    let flags = ours.map(|rest| rest.lines().find(|line| line.starts_with("VmFlags")).unwrap());
    assert_eq!(flags.map(|flags| flags.contains(" dc ")).collect::<Vec<_>>(), [true; 2 + 2 * 16]);
}

#[test]
fn a_chip_that_never_answers_fails_the_launch() {
    let stand = Stand::new("epiphany", &hdf_2015());
    let device = crate::select(&stand.settings).unwrap();
    assert!(
        selftest::atomics(&Bench::new(&device).unwrap())
            .unwrap_err()
            .to_string()
            .contains("no answer came from the cores")
    );
}

#[test]
fn kernels_run_through_the_old_node() {
    let device = Wired::old();
    let bench = Bench::new(&device).unwrap();
    selftest::atomics(&bench).unwrap();
    selftest::count_errors(&bench, "dma", 1 << 20).unwrap();
}

#[test]
fn kernels_run_through_the_new_node_whatever_the_thermal_daemon_does() {
    driver::set(Driver::default());
    let device = Wired::new_driver();
    let bench = Bench::new(&device).unwrap();
    let launch = || selftest::atomics(&bench).map(|_| driver::get().resets);
    assert_eq!([launch().unwrap(), launch().unwrap()], [2, 2]);
    // Between launches, and then during one.
    for is_overheated in [true, false] {
        driver::change(|driver| (driver.overheats, driver.is_overheated) = (true, is_overheated));
        assert_eq!(launch().unwrap_err().to_string().matches("Let the board cool").count(), 1);
        driver::set(Driver { resets: 10, ..Driver::default() });
        assert_eq!(launch().unwrap(), 11);
    }
}
