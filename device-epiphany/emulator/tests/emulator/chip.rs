//! Instructions, interrupts, timers, DMA, faults and the memory order.

use crate::tools::{assemble, register, run, word};
use epicl_chip::{DRAM_BASE, FIRST_CORE_ID as FIRST, Model};
use epicl_emulator::{Cause, Emulator, Guard};

/// Runs `body` on one core, and compares its first registers.
#[track_caller]
fn check(body: &str, expected: &[u32]) {
    let mut emulator = Emulator::new(Model::E16, None);
    run(&mut emulator, &[FIRST], &assemble(body)).unwrap();
    let found: Vec<_> = (0..expected.len() as u32).map(|number| register(&mut emulator, FIRST, number)).collect();
    assert_eq!(found, expected);
}

fn all_cores(model: Model) -> Vec<u32> {
    (0..model.side().pow(2)).map(|core| FIRST + core / model.side() * 64 + core % model.side()).collect()
}

#[test]
fn conditions_follow_subtraction() {
    let pairs = [(1, 2), (2, 1), (5, 5), (0x8000_0000u32, 1), (0x7FFF_FFFF, 0xFFFF_FFFF), (0, 0x8000_0000)];
    let (mut body, mut expected) = (String::new(), Vec::new());
    for (index, (a, b)) in pairs.into_iter().enumerate() {
        let (x, y) = (a as i32, b as i32);
        let holds = [a == b, a != b, a > b, a >= b, a <= b, a < b, x > y, x >= y, x < y, x <= y];
        body += &format!("load r20, {a} | load r21, {b} | mov r{index}, 0 | mov r23, 1 |");
        for condition in ["eq", "ne", "gtu", "gteu", "lteu", "ltu", "gt", "gte", "lt", "lte"] {
            body += &format!("mov r24, 0 | sub r22, r20, r21 | mov{condition} r24, r23 |");
            body += &format!("lsl r{index}, r{index}, 1 | orr r{index}, r{index}, r24 |");
        }
        expected.push(holds.into_iter().fold(0, |bits, holds| bits << 1 | u32::from(holds)));
    }
    check(&body, &expected);
}

#[test]
fn the_fpu_has_an_integer_mode() {
    let body = "mov r0, 7 | mov r1, 6 | mov r2, 100 | load r4, 0x80000 | movts config, r4 | imsub r2, r0, r1 |
                mov r4, 0 | movts config, r4 | float r0, r0 | float r1, r1 | fmul r1, r0, r1 | fix r0, r1";
    check(body, &[42, 42f32.to_bits(), 58]);
}

#[test]
fn a_timer_wakes_an_idle_core() {
    let body = "mov r1, 0 | mov r0, 5000 | movts ctimer0, r0 | mov r0, 0x10 | movts config, r0 | idle |
                movfs r0, ctimer0 | movfs r2, ipend | trap 3 | handler: movfs r1, ipend | rti";
    check(body, &[0, 8, 0]);
}

#[test]
fn timers_count_instructions_in_a_hardware_loop() {
    let body = "mov r0, %low(first) | movts ls, r0 | mov r0, %low(last) | movts le, r0 | mov r0, 10 | movts lc, r0 |
                mov r0, 100 | movts ctimer1, r0 | mov r0, 0x500 | movts config, r0 | mov r1, 0 | mov r2, 0 |
                first: fadd r2, r2, r2 | fadd r2, r2, r2 | last: add r1, r1, 1 | movfs r0, ctimer1";
    check(body, &[80, 10]);
}

#[test]
fn a_protected_page_raises_its_interrupt() {
    let body = "mov r2, 0x1000 | mov r0, 1 | str r0, [r2] | mov r0, 2 | movts memprotect, r0 | str r0, [r2] |
                ldr r0, [r2] | trap 3 | handler: movfs r1, ipend | rti";
    check(body, &[1, 4]);
}

#[test]
fn chained_dma_transposes_and_interrupts() {
    let body = "load r0, 0x2000008 | movts dma1config, r0 | idle | load r4, 0x8e000000 |
                ldr r0, [r4] | ldr r1, [r4, 1] | ldr r2, [r4, 2] | ldr r3, [r4, 3] | trap 3 | handler: rti |
                .org 0x200 | .word 0x2180047, 0x40008, 0x20002, 0x4fffc, 0x230, 0x4000 |
                .word 0x73, 0x80008, 0x10002, 0, 0x4000, 0x8e000000 | .word 1, 2, 3, 4";
    check(body, &[1, 3, 2, 4]);
}

#[test]
fn wand_waits_for_all_64_cores() {
    let mut emulator = Emulator::new(Model::E64, None);
    let program = assemble("gid | wand | .balignw 8, 0x1a2 | gie | idle | trap 3 | handler: movfs r0, coreid | rti");
    run(&mut emulator, &all_cores(Model::E64), &program).unwrap();
    assert_eq!(register(&mut emulator, 0x9CF, 0), 0x9CF);
}

#[test]
fn what_silicon_gets_silently_wrong_is_a_fault() {
    let cases = [
        ("mov r0, 0x4002 | ldr r1, [r0]", Cause::Misaligned { address: 0x4002, bytes: 4 }),
        ("mov r0, 0x8000 | strb r1, [r0]", Cause::WildAddress(0x8000)),
        ("load r0, 0x80c00000 | ldr r1, [r0]", Cause::WildAddress(0x80C0_0000)),
        ("load r0, 0x8e000000 | mov r1, 0 | testset r2, [r0, r1]", Cause::TestSetTarget(DRAM_BASE)),
        ("mov r0, 0x4000 | mov r1, 0 | testset r2, [r0, r1]", Cause::TestSetTarget(0x4000)),
        ("mov r0, 0x9000 | jr r0", Cause::WildJump(0x9000)),
        ("unimpl", Cause::IllegalInstruction(0xF_000F)),
        ("mov sp, 0x2ff8 | str r0, [sp]", Cause::StackOverflow(0x2FF8)),
        ("mov r0, 0 | str r0, [r0]", Cause::CodeOverwritten(0)),
        ("mov r0, 0x3000 | movts config, r0", Cause::ControlMode(3)),
        ("mov r0, 1 | movts dma0config, r0", Cause::Dma("in slave mode, which the emulator lacks")),
    ];
    let mut emulator = Emulator::new(Model::E16, None);
    for (body, cause) in cases {
        emulator.reset();
        emulator.set_guard(FIRST, Guard { code_end: 0x1000, stack_floor: 0x3000 });
        assert_eq!(run(&mut emulator, &[FIRST], &assemble(body)).map_err(|fault| fault.cause), Err(cause));
    }
}

#[test]
fn a_seed_lets_a_load_pass_a_store_but_keeps_stores_in_order() {
    let program = assemble(
        "load r4, 0x8e000000 | mov r0, 1 | str r0, [r4] | ldr r1, [r4] | str r0, [r4, 1] | str r0, [r4, 2] |
         1: ldr r2, [r4, 2] | sub r2, r2, 1 | bne 1b | ldr r2, [r4, 1]",
    );
    let outcome = |seed| {
        let mut emulator = Emulator::new(Model::E16, seed);
        run(&mut emulator, &[FIRST], &program).unwrap();
        [1, 2].map(|number| register(&mut emulator, FIRST, number))
    };
    assert_eq!(outcome(None), [1, 1]);
    let outcomes: std::collections::BTreeSet<_> = (0..60).map(Some).map(outcome).collect();
    assert_eq!(Vec::from_iter(outcomes), [[0, 1], [1, 1]]);
}

#[test]
fn testset_excludes_under_weak_ordering() {
    let program = assemble(
        "load r4, 0x80804000 | mov r5, 0 | mov r6, 50 |
         1: mov r0, 1 | testset r0, [r4, r5] | sub r0, r0, 0 | bne 1b |
         ldr r1, [r4, 1] | add r1, r1, 1 | str r1, [r4, 1] | str r5, [r4] | sub r6, r6, 1 | bne 1b",
    );
    let mut emulator = Emulator::new(Model::E16, Some(3));
    emulator.write(0x8080_4000, &[0; 8]).unwrap();
    run(&mut emulator, &all_cores(Model::E16), &program).unwrap();
    assert_eq!(word(&mut emulator, 0x8080_4004), 16 * 50);
}

#[test]
fn a_third_doubleword_for_one_address_of_dram_lands_on_the_next() {
    let after = |stores: &str| {
        let mut emulator = Emulator::new(Model::E16, None);
        run(&mut emulator, &[FIRST], &assemble(&format!("load r4, 0x8e000000 | mov r0, 7 | {stores}"))).unwrap();
        [0, 8, 16].map(|offset| word(&mut emulator, DRAM_BASE + offset))
    };
    assert_eq!(after(&"strd r0, [r4] |".repeat(2)), [7, 0, 0]);
    assert_eq!(after(&"strd r0, [r4] |".repeat(3)), [7, 7, 0]);
    assert_eq!(after(&"str r0, [r4] |".repeat(4)), [7, 0, 0]);
    assert_eq!(after(&"strd r0, [r4] | str r0, [r4, 9] |".repeat(4)), [7, 0, 0]);
}
