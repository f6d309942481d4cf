//! Program binaries.

use crate::sandbox::*;
use epicl_tests::cl::*;
use epicl_tests::*;

#[test]
fn a_fetched_binary_runs_in_another_process_and_needs_a_compiler_only_if_it_never_ran() {
    let sandbox = Sandbox::new();
    on_both(|device| {
        let name = DEVICES[usize::from(!device.is_cpu())];
        let launch = |program: &Program| program.kernel("k").args(&[&device.zeros::<i32>(4)]).run(&[4], &[]);
        let program = device.program(SQUARES, "");
        let early = program.binary();
        launch(&program);
        assert!(program.binary() == early, "the binary is frozen at the first query");
        sandbox.write("early.bin", early);
        assert_eq!(output(&mut sandbox.client(&[name, "early.bin"])), PRINTED);
        assert_has(&failure(&mut sandbox.bare_client(&[name, "early.bin"])), &["build: -11", "gcc was not found"]);

        let program = device.program(SQUARES, "");
        launch(&program);
        sandbox.write("late.bin", program.binary());
        assert_eq!(output(&mut sandbox.bare_client(&[name, "late.bin"])), PRINTED);
    });
}

#[test]
fn a_damaged_or_foreign_binary_is_refused() {
    let [cpu, epiphany] = [cpu(), epiphany()];
    let [binary, foreign] = [&cpu, &epiphany].map(|device| device.program(SQUARES, "").binary());
    let refusal = |bytes: &[u8]| cpu.program_from_binary(bytes).err();
    assert_eq!((refusal(&binary), refusal(&foreign)), (None, Some(CL_INVALID_BINARY)));
    assert_eq!(epiphany.program_from_binary(&binary).err(), Some(CL_INVALID_BINARY));
    assert_eq!(refusal(&[&binary[..], &[0]].concat()), Some(CL_INVALID_BINARY));
    for place in 0..binary.len() {
        let mut flipped = binary.clone();
        flipped[place] ^= 1 << (place % 8);
        assert_eq!([refusal(&flipped), refusal(&binary[..place.max(1)])], [Some(CL_INVALID_BINARY); 2]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn code_for_a_newer_processor_is_never_run() {
    let sandbox = Sandbox::new();
    output(&mut sandbox.epicl("build k.cl --device avx512"));
    let arguments = ["cpu", "k.bin"];
    assert_has(&failure(sandbox.bare_client(&arguments).env("EPICL_CPU_ISA", "sse2")), &["build: -11", "gcc"]);
    assert_eq!(output(sandbox.client(&arguments).env("EPICL_CPU_ISA", "sse2")), PRINTED);
}

/// If this fails, the change breaks binaries that users have shipped: give it a new format version, and go on reading
/// this one.
#[test]
fn a_binary_of_format_1_runs_from_its_ir_and_from_its_machine_code() {
    let sandbox = Sandbox::new();
    sandbox.write("old.bin", include_bytes!("format-1.bin"));
    for device in DEVICES {
        let arguments = [device, "old.bin", "", "k:4"];
        for mut client in [sandbox.client(&arguments), sandbox.bare_client(&arguments)] {
            let finished = run(&mut client).success();
            assert_eq!((&*finished.stdout, &*finished.stderr), ("tag 2\n1006 1001 1012 1007\n", ""));
        }
    }
}
