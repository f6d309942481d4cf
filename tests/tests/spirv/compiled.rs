//! Modules from clang and LLVM's translator.

use crate::tools::compile;
use epicl_tests::cl::*;
use epicl_tests::*;
use std::ptr::{null, null_mut};

fn program<'d>(device: &'d Device, source: &str, options: &str) -> Program<'d> {
    device.program_from_il(&compile(device.address_bits(), source, options)).unwrap()
}

#[test]
fn cpp_for_opencl_runs_and_survives_as_a_binary() {
    on_both(|device| {
        let built = program(device, include_str!("kernels/templates.clcpp"), "-x clcpp -cl-std=clc++ -O0").build("");
        let loaded = device.program_from_binary(&built.binary()).unwrap().build("");
        for program in [built, loaded] {
            let (inputs, sums) = (device.buffer(&[0, 1, 2, 3, 4, 5, 6, 7]), device.zeros::<i32>(8));
            program.kernel("group_sums").args(&[&inputs, &sums, &[1, 2, 3]]).run(&[8], &[4]);
            assert_eq!(sums.read(), [58, 58, 58, 58, 426, 426, 426, 426]);
        }
    });
}

#[test]
fn a_module_computes_what_its_source_does() {
    let source = include_str!("kernels/language.cl");
    let mut inputs: Vec<_> = (0..24).map(|index| index as f32 * 0.73 - 4.0).collect();
    (inputs[2], inputs[5]) = (f32::NAN, f32::NEG_INFINITY);
    on_both(|device| {
        let results = |program: Program| {
            let (out, counters) = (device.zeros::<i32>(8 * 96), device.zeros::<i32>(4));
            let (kernel, inputs) = (program.kernel("language"), device.buffer(&inputs));
            kernel.args(&[&out, &inputs, &counters, &Local(16), &[2.0f32, -0.5, 3.0, 0.0]]).run(&[8], &[4]);
            [out.read(), counters.read()].concat()
        };
        let expected = results(device.program(source, "-cl-std=CL3.0"));
        assert_eq!(expected[8 * 96 + 2..], [8, 77]);
        for level in ["-O0", "-O2"] {
            let found = results(program(device, source, &format!("-cl-std=CL2.0 {level}")).build(""));
            let differences: Vec<_> = (0..found.len()).filter(|&at| found[at] != expected[at]).collect();
            assert!(differences.is_empty(), "at {level}, these results differ: {differences:?}");
        }
    });
}

#[test]
fn modules_link_with_each_other_and_with_source() {
    const TYPES: &str =
        "typedef struct { char tag; int3 numbers; } Box; Box grown(Box box, int2 by); int total(Box box);";
    let kernel = "kernel void k(global int *out) { Box box = {1, (int3)(2, 3, 4)}; *out = total(grown(box, (int2)(10, 100))) - total(box); }";
    let grown = "Box grown(Box box, int2 by) { box.numbers.xz *= by; return box; }";
    let total = "int total(Box box) { return box.tag + box.numbers.x + box.numbers.y + box.numbers.z; }";
    on_both(|device| {
        let [kernel, grown, total] = [kernel, grown, total].map(|text| format!("{TYPES}\n{text}"));
        let parts =
            [program(device, &kernel, "-O2"), device.program_from_source(grown), program(device, &total, "-O2")];
        let ids = parts.each_ref().map(|part| part.id);
        // SAFETY: the lists have the lengths that are stated.
        let linked = unsafe {
            for id in ids {
                check(clCompileProgram(id, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
            }
            created(|code| clLinkProgram(device.context, 0, null(), null(), 3, ids.as_ptr(), None, null_mut(), code))
        };
        let out = device.zeros::<i32>(1);
        device.adopt_program(linked.unwrap()).kernel("k").args(&[&out]).run(&[1], &[]);
        assert_eq!(out.read(), [18 + 396]);
    });
}

#[test]
fn attributes_and_argument_names_reach_the_api() {
    let device = cpu();
    let source = "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k(global const float *samples) {}";
    let kernel = program(&device, source, "-O0 -g -cl-kernel-arg-info").build("-cl-kernel-arg-info").kernel("k");
    assert_eq!(kernel.work_group_info::<[usize; 3]>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE), [4, 2, 1]);
    // SAFETY: `info_string` passes room of the size that it states.
    let text = |name| info_string(|size, to, ret| unsafe { clGetKernelArgInfo(kernel.id, 0, name, size, to, ret) });
    assert_eq!([CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME].map(text), ["samples", "float*"]);
}

#[test]
fn images_are_sampled_written_and_asked() {
    let device = cpu();
    let source = "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void fill(write_only image2d_t image) {
            int x = get_global_id(0);
            write_imagei(image, (int2)(x, 0), (int4)(-x, 1000, -1000, 1));
        }
        kernel void look(read_only image2d_t image, global int4 *out) {
            out[0] = read_imagei(image, edge, (float2)(9, 0));
            out[1] = (int4)(get_image_dim(image), get_image_channel_order(image), get_image_channel_data_type(image));
        }";
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_SIGNED_INT8 };
    // SAFETY: the format is valid, and no host memory is given.
    let image =
        created(|code| unsafe { clCreateImage2D(device.context, 0, &format, 3, 1, 0, null_mut(), code) }).unwrap();
    let (program, out) = (program(&device, source, "-O2").build(""), device.zeros::<[i32; 4]>(2));
    program.kernel("fill").args(&[&image]).run(&[3], &[]);
    program.kernel("look").args(&[&image, &out]).run(&[1], &[]);
    assert_eq!(out.read(), [[-2, 127, -128, 1], [3, 1, CL_RGBA as i32, CL_SIGNED_INT8 as i32]]);
    // SAFETY: this is the reference that creation gave.
    check(unsafe { clReleaseMemObject(image) });
}

#[test]
fn printf_takes_strings_vectors_and_floats() {
    let source = r#"kernel void k(int n) { printf("%s %d %v2hlx %.2f\n", "text", -n, (uint2)(n, 255), n / 4.0f); }"#;
    let printed = with_settings(&[], || {
        on_both(|device| program(device, source, "-O2").build("").kernel("k").args(&[&3]).run(&[1], &[]));
    });
    assert_eq!(printed.stdout, "text -3 3,ff 0.75\n".repeat(2));
}
