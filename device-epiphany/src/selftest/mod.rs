//! Checks for a board's owner: whether it is set up right, and whether the chip does what epicl relies on.

mod bench;
mod error;

use crate::board::Site;
use crate::chip::Geometry;
use crate::device::Epiphany;
use crate::emulated::Emulated;
pub(crate) use bench::Bench;
use epicl_chip::prices::DRAM_LOAD;
use epicl_config::Settings;
use epicl_lower_epiphany::protocol::WATCH_CYCLES;
use epicl_runtime::device::{Failure, SeparateMemory};
use error::ProbeError;
use std::time::Duration;

/// No probe takes much more than a second.
const WATCHDOG: Duration = Duration::from_secs(20);
/// As in the probes.
const ROUNDS: u32 = 64;
const TABLE_WORDS: u32 = 2048;

pub struct Check {
    pub name: String,
    /// What was found, or what is wrong.
    pub outcome: Result<String, Failure>,
}

fn check(name: &str, outcome: Result<String, Failure>) -> Check {
    Check { name: name.into(), outcome }
}

/// Looks at the board's HDF, node and lock, and runs nothing. Empty where the settings lead to no board.
pub fn diagnose(settings: &Settings) -> Vec<Check> {
    let site = Site::find(settings);
    if !crate::has_board(settings) {
        return Vec::new();
    }
    let source =
        site.hdf.as_ref().map_or("none found, so a Parallella is assumed".into(), |path| path.display().to_string());
    let description = site.reset_sequence().map(|_| {
        let geometry = site.geometry();
        format!("{source}: {} cores, {} MB of shared DRAM", geometry.cores(), geometry.dram_bytes >> 20)
    });
    let node = site.lock_node().map(|_| format!("{} opens, and no other epicl process holds it", site.node.display()));
    vec![check("HDF", description.map_err(Into::into)), check("device node", node.map_err(Into::into))]
}

/// Runs probes on the Epiphany that the settings select, first for what its documents leave open.
pub fn selftest(settings: &Settings) -> Vec<Check> {
    let watchdog = settings.epiphany_watchdog.or(Some(WATCHDOG));
    match crate::select(&Settings { epiphany_watchdog: watchdog, ..settings.clone() }) {
        Some(device) => probe(&device),
        None => vec![check("Epiphany", Err(ProbeError::NoDevice.into()))],
    }
}

pub(crate) fn probe(device: &Epiphany) -> Vec<Check> {
    type Probe = fn(&Bench) -> Result<String, Failure>;
    let probes: [(&str, Probe); 15] = [
        ("every core answers", core_ids),
        ("a fence covers all of DRAM", |bench| count_errors(bench, "fence", 8 << 20)),
        ("DMA has arrived after a wait", |bench| count_errors(bench, "dma", 1 << 20)),
        ("private memory in DRAM works", |bench| count_errors(bench, "private_in_dram", 0)),
        ("FMADD is fused, and rounding is IEEE's", arithmetic),
        ("TESTSET excludes", atomics),
        ("a faulty kernel is stopped", recovery),
        ("chained DMA and pushes between cores keep their order", staging),
        ("stores to another core land in order", spread),
        ("a kernel goes on after a timer's interrupt", watch),
        ("empty launch", |bench| beside_estimate(bench, "µs", |bench| microseconds(bench, "empty", 1024, 4))),
        ("8 KB by DMA", |bench| beside_estimate(bench, "cycles", dma_cycles)),
        ("streaming 128 KB", |bench| beside_estimate(bench, "µs", |it| microseconds(it, "stream", 1 << 15, 1 << 17))),
        ("sharing a table", |bench| beside_estimate(bench, "µs", |it| microseconds(it, "hash_table", 64, 1 << 14))),
        ("scattered loads", |bench| beside_estimate(bench, "µs", |it| microseconds(it, "scattered", 1024, 1 << 19))),
    ];
    let mut checks = vec![check("shared DRAM", dram(device))];
    match (checks[0].outcome.is_ok()).then(|| Bench::new(device)) {
        Some(Ok(bench)) => checks.extend(probes.map(|(name, probe)| check(name, probe(&bench)))),
        Some(Err(failure)) => checks.push(check("building the probes", Err(failure))),
        None => {}
    }
    checks
}

/// A few odd bytes in each page, which finds a window that is too small or that wraps.
fn dram(device: &Epiphany) -> Result<String, Failure> {
    let buffers = device.connection.map.buffers.clone();
    let pages = || buffers.clone().step_by(4096).map(|page| (page + 5, (u64::from(page) * 0x1_0001).to_le_bytes()));
    device.connection.with(|session| {
        let chip = &mut session.dispatcher.chip;
        pages().try_for_each(|(address, pattern)| chip.write(address, &pattern))?;
        for (address, pattern) in pages() {
            let mut found = [0; 8];
            chip.read(address, &mut found)?;
            if found != pattern {
                return Ok(Err(ProbeError::Dram { address, found, written: pattern }.into()));
            }
        }
        Ok(Ok(format!("{} MB for buffers", buffers.len() >> 20)))
    })?
}

fn core_ids(bench: &Bench) -> Result<String, Failure> {
    let geometry = bench.device.connection.geometry;
    let mut ids = vec![0; bench.cores() as usize];
    bench.run("core_ids", bench.cores(), &mut ids, 0)?;
    if !ids.iter().copied().eq((0..bench.cores()).map(|core| geometry.id(core))) {
        return Err(ProbeError::CoreIds(ids).into());
    }
    Ok(format!("{} cores from id {:#x}", ids.len(), ids[0]))
}

pub(crate) fn count_errors(bench: &Bench, kernel: &str, bytes: usize) -> Result<String, Failure> {
    let mut errors = vec![u32::MAX; bench.cores() as usize];
    bench.run(kernel, bench.cores(), &mut errors, bytes)?;
    if errors.iter().any(|&count| count != 0) {
        return Err(ProbeError::Stale(errors.to_vec()).into());
    }
    Ok("no stale read".into())
}

fn arithmetic(bench: &Bench) -> Result<String, Failure> {
    // Exponents near one another and few set bits make ties and cancellation common.
    let mut bits = std::iter::successors(Some(1u32), |x| Some(x.wrapping_mul(0x9E37_79B1).rotate_left(15) ^ 0x5555));
    let mut next = || bits.next().unwrap_or(0);
    let mut data: Vec<_> = (0..8 * 2048).map(|_| next() & next() & 0x807F_FFFF | (120 + next() % 16) << 23).collect();
    bench.run("arithmetic", 2048, &mut data, 0)?;
    for row in data.as_chunks::<8>().0 {
        let [a, b, c, ..] = row.map(f32::from_bits);
        let expected =
            [a.mul_add(b, c), a + c, a * b, f32::from_bits(c as i32 as u32), row[0] as i32 as f32].map(f32::to_bits);
        if row[3..] != expected {
            return Err(ProbeError::Arithmetic { row: *row, expected }.into());
        }
    }
    Ok("2048 cases agree with the host, bit for bit".into())
}

pub(crate) fn atomics(bench: &Bench) -> Result<String, Failure> {
    let (mut count, expected) = ([0], bench.cores() * ROUNDS);
    bench.run("atomics", bench.cores(), &mut count, 0)?;
    if count != [expected] {
        return Err(ProbeError::Atomics { expected, found: count[0] }.into());
    }
    Ok(format!("{expected} atomic increments"))
}

fn recovery(bench: &Bench) -> Result<String, Failure> {
    match bench.run("misaligned", 1, &mut [0; 2], 0) {
        Err(failure)
            if ["misaligned access", "misaligned 4"].iter().any(|words| failure.to_string().contains(words)) =>
        {
            core_ids(bench)?
        }
        Err(failure) => return Err(failure),
        Ok(_) => return Err(ProbeError::Unnoticed.into()),
    };
    Ok("a misaligned load fails its launch, and the next one works".into())
}

/// The cores fetch the table once between them, by chains of descriptors, and push the pieces to one another.
fn staging(bench: &Bench) -> Result<String, Failure> {
    let mut data = Vec::from_iter((0..2 * TABLE_WORDS).map(|index| index.wrapping_mul(0x9E37_79B1)));
    let hash = |start| data[..TABLE_WORDS as usize].iter().fold(start, |hash: u32, word| hash.rotate_left(1) ^ word);
    let expected = Vec::from_iter((0..256).map(hash));
    bench.run("hash_table", 256, &mut data, 0)?;
    match data[TABLE_WORDS as usize..].iter().zip(expected).filter(|&(&found, expected)| found != expected).count() {
        0 => Ok("256 work-items saw all of a shared table".into()),
        wrong => Err(ProbeError::Table(wrong).into()),
    }
}

fn spread(bench: &Bench) -> Result<String, Failure> {
    let mut errors = [u32::MAX; 16];
    Bench { group_size: 16, program: bench.program.clone(), ..*bench }.run("far_local", 1, &mut errors, 0)?;
    if errors != [0; 16] {
        return Err(ProbeError::Stale(errors.to_vec()).into());
    }
    Ok("no stale read".into())
}

fn watch(bench: &Bench) -> Result<String, Failure> {
    let loads = (u64::from(WATCH_CYCLES) * 9 / 8 / DRAM_LOAD) as u32;
    let mut data = [loads, 3];
    let time = bench.run("long_sum", 1, &mut data, 0)?;
    if data[0] != 3 * loads {
        return Err(ProbeError::Sum { loads, found: data[0] }.into());
    }
    Ok(format!("a kernel ran on for {} ms", time.as_millis()))
}

/// What `measure` gives on the device, beside what it gives on an emulator.
fn beside_estimate(bench: &Bench, unit: &str, measure: fn(&Bench) -> Result<u128, Failure>) -> Result<String, Failure> {
    let model = bench.device.connection.geometry.model;
    let connect = move || Ok(Box::new(Emulated::new(model, None)) as _);
    let device = &Epiphany::new(Geometry::parallella(model), true, None, Box::new(connect));
    let estimate = measure(&Bench { device, program: bench.program.clone(), group_size: 1 })?;
    Ok(format!("{} {unit}; the cycle model estimates {estimate}", measure(bench)?))
}

fn microseconds(bench: &Bench, kernel: &str, groups: u32, bytes: u64) -> Result<u128, Failure> {
    let address = bench.device.allocate(bytes)?.ok_or(ProbeError::NoRoom)?;
    let times = bench.launches(address, kernel, groups, 5);
    bench.device.free(address, bytes);
    let mut times = times?;
    times.sort();
    Ok(times[times.len() / 2].as_micros())
}

fn dma_cycles(bench: &Bench) -> Result<u128, Failure> {
    let mut cycles = [0];
    bench.run("dma_cycles", 1, &mut cycles, 8192)?;
    Ok(cycles[0].into())
}
