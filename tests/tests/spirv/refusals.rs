//! Modules that are malformed, or that a device cannot run.

use crate::tools::{Sketch, assemble, assemble_for, bitcode};
use epicl_tests::cl::*;
use epicl_tests::*;
use std::ptr::{null, null_mut};

#[track_caller]
fn fails_with(device: &Device, module: &[u8], words: &str) {
    let log = device.program_from_il(module).unwrap().build_failure("");
    assert!(log.contains(words), "{words:?} is not in the log:\n{log}");
}

#[test]
fn a_module_cut_anywhere_is_an_invalid_value() {
    let device = cpu();
    let module = assemble(&device, &Sketch::default().text().replace("OpCapability Linkage", ""));
    for length in 1..module.len() {
        assert_eq!(device.program_from_il(&module[..length]).err(), Some(CL_INVALID_VALUE), "{length} bytes");
    }
}

#[test]
fn bitcode_is_refused_with_what_to_send() {
    let device = cpu();
    let module = bitcode(device.address_bits(), "kernel void k() {}");
    assert_eq!(device.program_from_il(&module).err(), Some(CL_INVALID_VALUE));
    let file = tempfile::NamedTempFile::with_suffix(".bc").unwrap();
    std::fs::write(&file, module).unwrap();
    let refusal = run(epicl().args(["build", "--emit", "ir"]).arg(file.path()));
    assert!(!refusal.status.success() && refusal.stderr.contains("send SPIR-V"), "{refusal:?}");
}

#[test]
fn a_build_for_both_devices_serves_those_of_the_modules_width() {
    let (host, chip) = (cpu(), epiphany());
    let ids = [chip.id, host.id];
    // SAFETY: the list has two devices.
    let context = created(|code| unsafe { clCreateContext(null(), 2, ids.as_ptr(), None, null_mut(), code) }).unwrap();
    // SAFETY: the properties may be null.
    let queue = created(|code| unsafe { clCreateCommandQueueWithProperties(context, host.id, null(), code) }).unwrap();
    let both = Device { id: host.id, context, queue };
    let build = |bits, sketch: Sketch| {
        let program = both.program_from_il(&assemble_for(bits, "1.4", &sketch.text())).unwrap();
        // SAFETY: the list has two devices, and the options may be null.
        let code = unsafe { clBuildProgram(program.id, 2, ids.as_ptr(), null(), None, null_mut()) };
        (code == CL_SUCCESS).then_some(program)
    };
    let (program, out) =
        (build(host.address_bits(), Sketch { results: &["c7"], ..Sketch::default() }), both.zeros::<i32>(1));
    program.unwrap().kernel("test").args(&[&out]).run(&[1], &[]);
    assert_eq!(out.read(), [7]);
    assert!(build(host.address_bits(), Sketch { capabilities: "OpCapability Pipes", ..Sketch::default() }).is_none());
}

#[test]
fn what_a_device_lacks_fails_the_build_by_name() {
    on_both(|device| {
        let (empty, bits) = (Sketch::default(), device.address_bits());
        let other = 96 - bits;
        fails_with(device, &assemble_for(other, "1.0", &empty.text()), &format!("addressing model Physical{other}"));
        let mut newest = assemble_for(bits, "1.6", &empty.text());
        device
            .program_from_il(&newest)
            .unwrap()
            .build("")
            .kernel("test")
            .args(&[&device.zeros::<i32>(1)])
            .run(&[1], &[]);
        newest[5] += 1;
        fails_with(device, &newest, "SPIR-V 1.7");
        let import = Sketch {
            decorations: "OpDecorate %missing LinkageAttributes \"elsewhere\" Import",
            functions: "%missing = OpFunction %void None %kernel\n%p = OpFunctionParameter %ints\nOpFunctionEnd",
            body: "%call = OpFunctionCall %void %missing %out",
            ..empty
        };
        let cases = [
            (Sketch { capabilities: "OpCapability Pipes", ..empty }, "capability Pipes"),
            (Sketch { capabilities: "OpExtension \"SPV_ACME_magic\"", ..empty }, "SPV_ACME_magic"),
            (Sketch { decorations: "OpExecutionMode %test SubgroupSize 64", ..empty }, "sub-group size 64"),
            (Sketch { body: "%x = OpDPdx %float %c1", ..empty }, "OpDPdx"),
            (Sketch { body: "%x = OpExtInst %int %std sin %c1", ..empty }, "sin"),
            (import, "undefined function 'elsewhere'"),
        ];
        for (sketch, words) in cases {
            fails_with(device, &assemble(device, &sketch.text()), words);
        }
    });
    let device = epiphany();
    let images = Sketch { capabilities: "OpCapability ImageBasic", ..Sketch::default() };
    fails_with(&device, &assemble(&device, &images.text()), "capability ImageBasic");
}

#[test]
fn a_few_words_cannot_claim_gigabytes() {
    let mut declarations = String::from("%t0 = OpTypeArray %int %c1\n%v0 = OpConstantComposite %t0 %c1\n");
    for level in 1..=7 {
        let members = format!(" %v{}", level - 1).repeat(16);
        declarations += &format!(
            "%t{level} = OpTypeArray %t{} %c16\n%v{level} = OpConstantComposite %t{level}{members}\n",
            level - 1
        );
    }
    declarations += "%pointer = OpTypePointer UniformConstant %t7\n%huge = OpVariable %pointer UniformConstant %v7";
    let device = cpu();
    fails_with(
        &device,
        &assemble(&device, &Sketch { declarations: &declarations, ..Sketch::default() }.text()),
        "at most 64 MB",
    );
}
