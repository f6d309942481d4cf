//! The cycle model against the architecture reference's pipeline and the published transfer speeds.

use crate::tools::{assemble, register, run};
use epicl_chip::{FIRST_CORE_ID as FIRST, Model};
use epicl_emulator::Emulator;

/// The most that any of the cores takes for `body`, by its own timer.
fn cycles(cores: &[u32], setup: &str, body: &str) -> u32 {
    let program = assemble(&format!(
        "{setup} | load r60, 0xffffffff | movts ctimer0, r60 | mov r60, 0x10 | movts config, r60 | .balignw 8, 0x1a2 |
         movfs r60, ctimer0 | {body} | movfs r61, ctimer0 | sub r60, r60, r61 | sub r60, r60, 1"
    ));
    let mut emulator = Emulator::new(Model::E16, None);
    run(&mut emulator, cores, &program).unwrap();
    cores.iter().map(|&core| register(&mut emulator, core, 60)).max().unwrap()
}

#[test]
fn the_pipeline_pairs_and_stalls() {
    let time = |body: &str| cycles(&[FIRST], "mov r7, 0x4000", body);
    assert_eq!(time("add r0, r0, 1 | add r0, r0, 1 | add r0, r0, 1"), 3);
    assert_eq!(time("fadd r0, r1, r1 | add r2, r2, 1 | fadd r3, r1, r1 | ldr r4, [r7]"), 2);
    assert_eq!(time("fadd r0, r0, r0 | fadd r0, r0, r0"), 6);
    assert_eq!(time("ldr r0, [r7] | add r0, r0, 1"), 3);
    assert_eq!(time("ldr r0, [r7] | fadd r0, r0, r0"), 4);
    assert_eq!(time("b 1f | 1: nop"), 5);
    let loads = "ldr r0, [r7] |".repeat(8);
    assert!(cycles(&[FIRST], "mov r7, 0x1000", &loads) > time(&loads), "code and data share a bank");
}

/// 8 KB as `memcpy` moves them, four words in a round.
fn copy(to: u32, from: u32) -> u32 {
    let round = "ldr r3, [r1], 1 | str r3, [r0], 1 |".repeat(4);
    cycles(
        &[FIRST],
        &format!("load r0, {to} | load r1, {from} | mov r2, 512"),
        &format!("1: {round} sub r2, r2, 1 | bne 1b"),
    )
}

fn dma(cores: &[u32], to: u32, from: u32) -> u32 {
    let setup = format!("b 1f | .org 0x100 | .word 0x63, 0x80008, 0x10400, 0, {from}, {to} | 1: load r0, 0x1000008");
    cycles(cores, &setup, "movts dma0config, r0 | 1: movfs r0, dma0status | lsl r0, r0, 28 | bne 1b")
}

/// The figures are those of `docs/memory_details.rst` in coduin/epiphany-bsp.
#[test]
fn transfers_are_within_15_percent_of_the_published_figures() {
    let (own, neighbour, dram) = (0x4000, 0x8090_4000, 0x8E00_0000);
    let cases = [
        ("memcpy to a core", copy(neighbour, own), 9299),
        ("memcpy from a core", copy(own, neighbour), 40531),
        ("DMA to a core", dma(&[FIRST], neighbour, own), 2404),
        ("DMA from a core", dma(&[FIRST], own, neighbour), 9749),
        ("memcpy to DRAM", copy(dram, own), 32782),
        ("memcpy from DRAM", copy(own, dram), 1_119_132),
        ("DMA to DRAM", dma(&[FIRST], dram, own), 9504),
        ("DMA from DRAM", dma(&[FIRST], own, dram), 30336),
    ];
    let errors = cases.map(|(name, model, published)| {
        let error = f64::from(model) / f64::from(published) - 1.0;
        println!("{name}: {model} cycles, published {published}, {:+.1}%", 100.0 * error);
        error.abs()
    });
    assert!(errors.iter().all(|&error| error < 0.15));
}

#[test]
fn all_cores_share_the_link() {
    let [one, four] =
        [&[FIRST][..], &[FIRST, FIRST + 1, FIRST + 64, FIRST + 65]].map(|cores| dma(cores, 0x4000, 0x8E00_0000));
    assert!((39 * one..41 * one).contains(&(10 * four)), "{one} and {four} cycles");
}
