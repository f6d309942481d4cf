//! What else goes on on a board: other programs reset the chip, a driver is faulty, and processes die and fork.

use super::driver::{self, Driver};
use super::stand::{self, Stand, Wired, hdf_2015};
use crate::device::Epiphany;
use crate::selftest::Bench;
use epicl_abi::Target;
use epicl_chip::FIRST_CORE_ID;
use epicl_compiler_driver::{Compiler, Input};
use epicl_emulator::Activity;
use epicl_lower_epiphany::protocol::WATCH_CYCLES;
use epicl_runtime::device::{Device, Failure, SeparateMemory};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const SOURCE: &[u8] = b"
    kernel void count(global uint *data) { data[0] += 1; }
    kernel void look(global const uint *data) { if (data[0] == 99) for (volatile int i = 0; ; i++); }
    // It ends when the second word is set.
    kernel void spin(volatile global uint *data) { while (!data[1]); data[0] += 1; }";

struct Counter<'a> {
    bench: Bench<'a>,
    address: u64,
}

impl<'a> Counter<'a> {
    fn new(device: &'a Epiphany) -> Self {
        let program = Compiler::new(Target::Epiphany).build(Input::Source(SOURCE), "").unwrap();
        let address = device.allocate(8).unwrap().unwrap();
        device.write(address, &40u64.to_le_bytes()).unwrap();
        Self { bench: Bench { device, program, group_size: 1 }, address }
    }

    fn run(&self, kernel: &str) -> Result<(), Failure> {
        self.bench.launch(self.address, kernel, 1).map(drop)
    }

    fn read(&self) -> Result<u32, Failure> {
        let mut bytes = [0; 8];
        self.bench.device.read(self.address, &mut bytes).map(|()| u64::from_le_bytes(bytes) as u32)
    }
}

fn wipe(wired: &mut Wired) {
    wired.scribble(0x8E00_0000, 1 << 20);
    wired.scribble(0x8F40_0000, 1 << 20);
    wired.list_platforms();
}

#[test]
fn after_a_reset_buffers_are_restored_or_said_to_be_gone() {
    driver::set(Driver::default());
    for device in [Wired::old(), Wired::new_driver()] {
        // Before the first launch, after the host has read the buffer, and after a kernel has only read it.
        let counter = Counter::new(&device);
        for expected in [41, 42] {
            counter.run("look").unwrap();
            stand::once(wipe);
            counter.run("count").unwrap();
            assert_eq!(counter.read().unwrap(), expected);
        }
        counter.run("count").unwrap();
        stand::once(wipe);
        for failure in [counter.read().unwrap_err(), counter.run("count").unwrap_err()] {
            assert!(["is gone", "COPRTHR"].iter().all(|words| failure.to_string().contains(words)), "{failure}");
        }
        device.write(counter.address, &7u64.to_le_bytes()).unwrap();
        counter.run("count").unwrap();
        assert_eq!(counter.read().unwrap(), 8);
    }
}

#[test]
fn a_launch_that_is_reset_starts_again_but_not_for_ever() {
    let device = Wired::old();
    let counter = Counter::new(&device);
    counter.run("look").unwrap();
    stand::at_each_step(|wired, pauses| {
        if pauses == 1 {
            wipe(wired);
        }
    });
    counter.run("count").unwrap();
    assert_eq!(counter.read().unwrap(), 41);
    stand::at_each_step(|wired, pauses| {
        if pauses % 4 == 3 {
            wired.list_platforms();
        }
    });
    assert!(counter.run("spin").unwrap_err().to_string().contains("keeps resetting"));
    assert_eq!(counter.read().unwrap(), 41);
}

#[test]
fn results_in_the_area_of_e_hal_outlive_its_clearing() {
    let device = Wired::old();
    let others = [14 << 20, 12 << 20].map(|bytes| device.allocate(bytes).unwrap().unwrap());
    let counter = Counter::new(&device);
    assert_eq!((others, counter.address >> 20), ([0x8E20_0000, 0x8F40_0000], 0x8F3));
    // e-hal clears the area before it resets the chip, so a command may come in between.
    let events: [fn(&mut Wired); 2] = [Wired::list_platforms, |wired| wired.scribble(0x8F00_0000, 4 << 20)];
    for event in events {
        counter.run("count").unwrap();
        stand::once(event);
    }
    counter.run("count").unwrap();
    assert_eq!(counter.read().unwrap(), 43);
}

#[test]
fn the_image_that_misroutes_stray_addresses_is_refused() {
    driver::set(Driver { misroutes: true, ..Driver::default() });
    assert!(Wired::new_driver().allocate(1).unwrap_err().to_string().contains("Install 2016.11.1"));
}

#[test]
fn a_kernel_stops_when_its_process_does_and_goes_on_with_it() {
    let (device, was_stopped) = (Wired::old(), Arc::new(AtomicBool::new(false)));
    let counter = Counter::new(&device);
    counter.run("look").unwrap();
    let (seen, flag) = (was_stopped.clone(), counter.address as u32 + 4);
    stand::at_each_step(move |wired, pauses| {
        if pauses == 2 {
            // The host does nothing meanwhile. The report of the halt has to get into the file.
            let emulator = &mut wired.chip.emulator;
            let activity = emulator.run(2 * u64::from(WATCH_CYCLES) + 1_000_000).unwrap();
            seen.store(activity == Activity::Asleep && emulator.halt(FIRST_CORE_ID).is_some(), Ordering::Relaxed);
            emulator.write(flag, &[1]).unwrap();
            wired.copy_to_node();
        }
    });
    counter.run("spin").unwrap();
    assert_eq!((was_stopped.load(Ordering::Relaxed), counter.read().unwrap()), (true, 41));
}

#[test]
fn the_lock_ends_with_the_last_context_whatever_children_there_are() {
    let stand = Stand::new("epiphany", &hdf_2015());
    let device = crate::select(&stand.settings).unwrap();
    let [first, second] = [device.claim(), device.claim()];
    device.allocate(1).unwrap();
    let (mut started, notice) = std::io::pipe().unwrap();
    // SAFETY: the child makes only calls that are safe after a fork.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: as above.
        unsafe {
            libc::write(notice.as_raw_fd(), b"!".as_ptr().cast(), 1);
            libc::sleep(60);
            libc::_exit(0);
        }
    }
    started.read_exact(&mut [0]).unwrap();
    drop(first);
    let is_held = stand.open().is_err();
    drop(second);
    let is_free = stand.open().is_ok();
    // SAFETY: the process is our child.
    unsafe {
        libc::kill(child, libc::SIGKILL);
        libc::waitpid(child, std::ptr::null_mut(), 0);
    }
    assert!(is_held && is_free);
    device.allocate(1).unwrap();
}
