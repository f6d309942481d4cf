//! Makes modules for a device's pointer width.

use epicl_tests::{Device, run};
use std::fs;
use std::process::Command;

/// Runs each command in a folder that has `source` as `in`, and gives the file `out`.
fn make(source: &str, commands: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), source).unwrap();
    for command in commands {
        let mut words = command.split_whitespace();
        run(Command::new(words.next().unwrap()).args(words).current_dir(&folder)).success();
    }
    fs::read(folder.path().join("out")).unwrap()
}

fn clang_command(bits: u32, options: &str) -> String {
    let target = if bits == 64 { "spir64" } else { "spir" };
    format!("clang-15 -x cl -target {target} -c -emit-llvm {options} in -o")
}

pub fn bitcode(bits: u32, source: &str) -> Vec<u8> {
    make(source, &[&(clang_command(bits, "-cl-std=CL1.2") + " out")])
}

pub fn compile(bits: u32, source: &str, options: &str) -> Vec<u8> {
    let translate = "llvm-spirv-15 --preserve-ocl-kernel-arg-type-metadata-through-string bitcode -o out";
    make(source, &[&(clang_command(bits, options) + " bitcode"), translate])
}

/// `BITS` in the text stands for `bits`.
pub fn assemble_for(bits: u32, version: &str, text: &str) -> Vec<u8> {
    make(&text.replace("BITS", &bits.to_string()), &[&format!("spirv-as --target-env spv{version} in -o out")])
}

pub fn assemble(device: &Device, text: &str) -> Vec<u8> {
    assemble_for(device.address_bits(), "1.4", text)
}

/// A module whose kernel `test` has the parameter `%out`, which leads to `%int`s.
#[derive(Clone, Copy, Default)]
pub struct Sketch<'a> {
    pub capabilities: &'a str,
    pub decorations: &'a str,
    pub declarations: &'a str,
    pub functions: &'a str,
    pub body: &'a str,
    /// Stored in order at the end of the body.
    pub results: &'a [&'a str],
}

impl Sketch<'_> {
    pub fn text(&self) -> String {
        let Self { capabilities, decorations, declarations, functions, body, results } = self;
        let numbers: String =
            (-32..=32).map(|n: i32| format!("%{} = OpConstant %int {}\n", number_name(n), n as u32)).collect();
        let store = |(index, result)| {
            format!("%to{index} = OpPtrAccessChain %ints %out %c{index}\nOpStore %to{index} %{result}\n")
        };
        let stores: String = results.iter().enumerate().map(store).collect();
        format!(
            "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\n{capabilities}
            %std = OpExtInstImport \"OpenCL.std\"
            OpMemoryModel PhysicalBITS OpenCL
            OpEntryPoint Kernel %test \"test\"
            {decorations}
            %void = OpTypeVoid\n%bool = OpTypeBool\n%int = OpTypeInt 32 0\n%float = OpTypeFloat 32
            %ints = OpTypePointer CrossWorkgroup %int
            %kernel = OpTypeFunction %void %ints
            {numbers}{declarations}
            {functions}
            %test = OpFunction %void None %kernel\n%out = OpFunctionParameter %ints\n%entry = OpLabel
            {body}
            {stores}OpReturn\nOpFunctionEnd\n"
        )
    }
}

/// `%c7` is 7 and `%m7` is -7.
fn number_name(number: i32) -> String {
    format!("{}{}", if number < 0 { 'm' } else { 'c' }, number.abs())
}
