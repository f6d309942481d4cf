use crate::chip::{Chip, Geometry};
use crate::device::Epiphany;
use crate::emulated::Emulated;
use crate::error::Error;
use crate::loader::Relocatable;
use crate::selftest::{self, Bench};
use epicl_chip::Model;
use epicl_config::{EpiphanyMode, Settings};
use std::time::Duration;

fn emulator(cores: u32, seed: u64) -> Epiphany {
    let settings = Settings {
        epiphany: EpiphanyMode::Emulator,
        emulator_cores: cores,
        emulator_seed: Some(seed),
        ..Settings::default()
    };
    crate::select(&settings).unwrap()
}

#[test]
fn the_self_test_passes_under_weak_ordering_on_16_and_64_cores() {
    for cores in [16, 64] {
        let checks = selftest::probe(&emulator(cores, 7));
        assert_eq!(checks.len(), 16, "{:?}", checks.last().unwrap().outcome);
        checks.iter().for_each(|check| assert!(check.outcome.is_ok(), "{}: {:?}", check.name, check.outcome));
    }
}

/// Has the kernel's `epicl_drain` return at once.
fn take_out_the_fence(bench: &Bench, kernel: &str) {
    const RTS: u32 = 0x0402_194F;
    let index = bench.program.kernel_index(kernel).unwrap();
    let object = bench.program.object(index, &bench.program.variant(index, Some([1; 3]))).unwrap();
    let elf = goblin::elf::Elf::parse(&object.elf).unwrap();
    let drain = elf.syms.iter().find(|symbol| elf.strtab.get_at(symbol.st_name) == Some("epicl_drain")).unwrap();
    let mut patched = Relocatable::parse(&object.elf).unwrap();
    patched.resident[drain.st_value as usize..][..4].copy_from_slice(&RTS.to_le_bytes());
    object.attachment(|| Ok::<_, ()>(patched)).unwrap();
}

#[test]
fn without_the_fence_reads_are_stale_and_increments_are_lost() {
    let device = emulator(16, 7);
    let bench = Bench::new(&device).unwrap();
    ["fence", "atomics"].iter().for_each(|kernel| take_out_the_fence(&bench, kernel));
    assert!(selftest::count_errors(&bench, "fence", 8 << 20).unwrap_err().to_string().contains("stale"));
    assert!(selftest::atomics(&bench).unwrap_err().to_string().contains("increments came to"));
}

/// Refuses the host's read of a word that it has just written with the value it had, since that shows no arrival.
struct Doubting {
    chip: Emulated,
    unchanged: Option<u32>,
}

impl Chip for Doubting {
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        assert_ne!(self.unchanged, Some(address));
        self.chip.read(address, bytes)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        self.chip.write(address, bytes)
    }

    fn write_word(&mut self, address: u32, word: u32) -> Result<(), Error> {
        self.unchanged = (self.chip.read_word(address)? == word).then_some(address);
        self.chip.write_word(address, word)
    }

    fn reset(&mut self) -> Result<(), Error> {
        self.chip.reset()
    }

    fn pause(&mut self, waited: Duration) -> Result<(), Error> {
        self.chip.pause(waited)
    }
}

#[test]
fn the_host_confirms_its_writes_by_words_that_change() {
    let connect = || Ok(Box::new(Doubting { chip: Emulated::new(Model::E16, None), unchanged: None }) as _);
    let device = Epiphany::new(Geometry::parallella(Model::E16), true, None, Box::new(connect));
    let bench = Bench::new(&device).unwrap();
    // The first launch ends with the shared counter at 32, where the second starts it.
    for groups in [32, 256] {
        bench.run("empty", groups, &mut [0], 0).unwrap();
    }
}
