//! Runs binutils, and loads what they make.

use epicl_chip::registers::{BASE, ILATST, interrupt};
use epicl_emulator::{Activity, Emulator, Fault, Halt};
use std::path::Path;
use std::process::Command;

/// Runs the tool that stands beside e-gcc.
pub fn binutil(name: &str, folder: &Path, args: &[&str]) -> String {
    let gcc = epicl_compiler_driver::Toolchain::find(epicl_abi::Target::Epiphany).unwrap();
    let tool = gcc.path().with_file_name(format!("epiphany-elf-{name}"));
    let output = Command::new(tool).args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The image of a program that leaves the SYNC handler, runs `body` and traps. The other vectors lead to `handler`,
/// which `body` may define, and `load r, value` sets a whole register.
pub fn assemble(body: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let vectors: String = (1..10).map(|number| format!(".org {number} * 4\nb handler\n")).collect();
    let source = format!(
        ".macro load r, value\nmov \\r, %low(\\value)\nmovt \\r, %high(\\value)\n.endm\n\
         b start\n{vectors}.org 40\nstart: mov r0, %low(main)\nmovts iret, r0\nrti\nmain:\n{}\ntrap 3\n{}\n",
        body.replace('|', "\n"),
        if body.contains("handler:") { "" } else { "handler: trap 5" },
    );
    std::fs::write(folder.path().join("a.s"), source).unwrap();
    binutil("as", folder.path(), &["a.s", "-o", "a.o"]);
    binutil("ld", folder.path(), &["a.o", "-Ttext=0", "-e0", "-o", "a.elf"]);
    binutil("objcopy", folder.path(), &["-Obinary", "-j.text", "a.elf", "a.bin"]);
    std::fs::read(folder.path().join("a.bin")).unwrap()
}

/// Runs the program on these cores until all have reached its end.
pub fn run(emulator: &mut Emulator, cores: &[u32], program: &[u8]) -> Result<(), Fault> {
    for core in cores {
        emulator.write(core << 20, program).unwrap();
    }
    for core in cores {
        emulator.write(core << 20 | (BASE + ILATST), &interrupt::SYNC.to_le_bytes()).unwrap();
    }
    assert_eq!(emulator.run(100_000_000)?, Activity::Asleep);
    cores.iter().for_each(|&core| assert_eq!(emulator.halt(core), Some(Halt::Trap(3)), "core {core:#x}"));
    Ok(())
}

pub fn word(emulator: &mut Emulator, address: u32) -> u32 {
    let mut bytes = [0; 4];
    emulator.read(address, &mut bytes).unwrap();
    u32::from_le_bytes(bytes)
}

pub fn register(emulator: &mut Emulator, core: u32, number: u32) -> u32 {
    word(emulator, core << 20 | (BASE + 4 * number))
}
