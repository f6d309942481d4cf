use crate::device::Epiphany;
use crate::loader::Relocatable;
use crate::selftest::{self, Bench};
use epicl_config::{EpiphanyMode, Settings};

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
        assert_eq!(checks.len(), 10, "{:?}", checks.last().unwrap().outcome);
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
    object.attachment(|| Ok(patched)).unwrap();
}

#[test]
fn without_the_fence_reads_are_stale_and_increments_are_lost() {
    let device = emulator(16, 7);
    let bench = Bench::new(&device).unwrap();
    ["fence", "atomics"].iter().for_each(|kernel| take_out_the_fence(&bench, kernel));
    assert!(selftest::count_errors(&bench, "fence", 8 << 20).unwrap_err().contains("stale"));
    assert!(selftest::atomics(&bench).unwrap_err().contains("increments came to"));
}
