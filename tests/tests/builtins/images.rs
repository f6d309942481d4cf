use epicl_tests::cl::*;
use epicl_tests::{check, cpu, created};

#[test]
fn every_addressing_and_filter_mode() {
    let device = cpu();
    let kernel = device.kernel(
        "kernel void sample(read_only image2d_t image, sampler_t sampler, global float *x) {
            size_t i = get_global_id(0);
            x[i] = read_imagef(image, sampler, (float2)(x[i], 0.5f)).x;
        }",
    );
    let image = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [4, 1, 1], &[2f32, 4.0, 8.0, 16.0]);
    let cases = [
        (CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, [2.0, 2.0, 8.0, 16.0, 16.0]),
        (CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, [0.0, 2.0, 8.0, 0.0, 0.0]),
        (CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, [8.0, 2.0, 8.0, 2.0, 2.0]),
        (CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, [4.0, 2.0, 8.0, 16.0, 2.0]),
        (CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, [2.0, 2.0, 6.0, 16.0, 16.0]),
        (CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, [0.0, 1.0, 6.0, 8.0, 0.0]),
        (CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, [8.0, 9.0, 6.0, 9.0, 9.0]),
        (CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR, [4.0, 2.0, 6.0, 16.0, 2.0]),
    ];
    for (addressing, filter, expected) in cases {
        // SAFETY: the driver checks every argument.
        let sampler = created(|code| unsafe { clCreateSampler(device.context, CL_TRUE, addressing, filter, code) });
        let (sampler, x) = (sampler.unwrap(), device.buffer(&[-0.375f32, 0.0, 0.5, 1.0, 1e20]));
        kernel.args(&[&image.id, &sampler, &x]).run(&[5], &[]);
        assert_eq!(x.read(), expected, "{addressing:#x} {filter:#x}");
        // SAFETY: this is the reference that creation gave.
        unsafe { clReleaseSampler(sampler) };
    }
}

#[test]
fn a_volume_blends_its_slices_and_an_array_does_not() {
    let device = cpu();
    let kernel = device.kernel(
        "constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
        kernel void sample(read_only image3d_t volume, read_only image2d_array_t array, global float *out) {
            out[0] = read_imagef(volume, linear, (float4)1).x;
            out[1] = read_imagef(array, linear, (float4)(1, 1, 9, 0)).x;
            out[2] = get_image_dim(volume).z + 10 * get_image_array_size(array);
        }",
    );
    let pixels = [0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
    let [volume, array] = [CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY]
        .map(|kind| device.image(kind, (CL_R, CL_FLOAT), [2, 2, 2], &pixels));
    let out = device.zeros::<f32>(3);
    kernel.args(&[&volume.id, &array.id, &out]).run(&[1], &[]);
    assert_eq!(out.read(), [3.5, 5.5, 22.0]);
}

#[test]
fn every_supported_format_keeps_its_channels() {
    let device = cpu();
    let kernel = device.kernel_with(
        "kernel void round_trip(read_write image2d_t image, global float4 *out) {
            int2 at = (int2)(get_global_id(0) - 1, 0);
            int type = get_image_channel_data_type(image);
            if (type >= CLK_SIGNED_INT8 && type <= CLK_UNSIGNED_INT32) {
                write_imagei(image, at, (int4)(20, 40, 60, 80));
                if (at.x == 1) *out = convert_float4(read_imagei(image, at));
            } else {
                write_imagef(image, at, (float4)(0.2f, 0.4f, 0.6f, 0.8f));
                if (at.x == 1) *out = rint(100 * read_imagef(image, at));
            }
        }",
        "-cl-std=CL3.0",
    );
    let (mut formats, mut count, kind) = ([[0u32; 2]; 256], 0, CL_MEM_OBJECT_IMAGE2D);
    let list = formats.as_mut_ptr().cast();
    // SAFETY: a format is two words, and there is room for as many as stated.
    check(unsafe { clGetSupportedImageFormats(device.context, CL_MEM_READ_WRITE, kind, 256, list, &mut count) });
    assert!(count >= 50);
    for &[order, ty] in formats[..count as usize].iter().filter(|format| format[0] != CL_DEPTH) {
        let image = device.image(kind, (order, ty), [2, 1, 1], &[0u32; 8]);
        let out = device.zeros::<f32>(4);
        kernel.args(&[&image.id, &out]).run(&[4], &[]);
        let one = if (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&ty) { 1.0 } else { 100.0 };
        let expected = match order {
            CL_R => [20.0, 0.0, 0.0, one],
            CL_A => [0.0, 0.0, 0.0, 80.0],
            CL_RG => [20.0, 40.0, 0.0, one],
            CL_INTENSITY => [20.0; 4],
            CL_LUMINANCE => [20.0, 20.0, 20.0, one],
            _ => [20.0, 40.0, 60.0, 80.0],
        };
        assert_eq!(out.read(), expected, "{order:#x} {ty:#x}");
    }
}

#[test]
fn colours_of_halves() {
    let device = cpu();
    let kernel = device.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void copy(read_only image2d_t from, write_only image2d_t halves, write_only image2d_t bytes) {
            int2 at = (int2)(get_global_id(0), 0);
            write_imageh(halves, at, read_imageh(from, at));
            write_imageh(bytes, at, read_imageh(from, at));
        }",
    );
    let colours = [[0.5f32, -2.0, 65504.0, 0.25], [1.0 / 3.0, 1e6, 2f32.powi(-24), 1.0]];
    let from = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_FLOAT), [2, 1, 1], &colours);
    let halves = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_HALF_FLOAT), [2, 1, 1], &[0u16; 8]);
    let bytes = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_UNORM_INT8), [2, 1, 1], &[0u8; 8]);
    kernel.args(&[&from.id, &halves.id, &bytes.id]).run(&[2], &[]);
    assert_eq!(halves.read::<[u16; 4]>(), [[0x3800, 0xc000, 0x7bff, 0x3400], [0x3555, 0x7c00, 1, 0x3c00]]);
    assert_eq!(bytes.read::<[u8; 4]>(), [[128, 0, 255, 64], [85, 255, 0, 255]]);
}

#[test]
fn block_reads_repeat_the_edge_and_block_writes_stop_at_it() {
    let device = cpu();
    let kernel = device.kernel(
        "__attribute__((intel_reqd_sub_group_size(4)))
        kernel void move(read_only image2d_t from, write_only image2d_t to) {
            intel_sub_group_block_write2(to, (int2)(4, 1), intel_sub_group_block_read2(from, (int2)(8, -1)));
            intel_sub_group_block_write4(to, (int2)(-12, 2), intel_sub_group_block_read4(from, (int2)(0, 2)));
        }",
    );
    let new = |words: [u32; 12]| device.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_UNSIGNED_INT32), [4, 3, 1], &words);
    let (from, to) = (new(std::array::from_fn(|index| 10 + index as u32)), new([0; 12]));
    kernel.args(&[&from.id, &to.id]).run(&[4], &[4]);
    assert_eq!(to.read::<u32>(), [0, 0, 0, 0, 0, 12, 13, 13, 21, 12, 13, 13]);
}

#[test]
fn a_kernel_may_have_many_reads() {
    let device = cpu();
    let steps: String =
        (0..128).map(|i| format!("*sum += read_imagef(image, edge, (int2)({i} - x, 0)).x;\n")).collect();
    let kernel = device.kernel(format!(
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
        kernel void add(read_only image2d_t image, global float *sum) {{ int x = get_global_id(0); sum += x; {steps} }}"
    ));
    let image = device.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [2, 1, 1], &[1f32, 2.0]);
    let sums = device.zeros::<f32>(3);
    kernel.args(&[&image.id, &sums]).run(&[3], &[]);
    assert_eq!(sums.read(), [255.0, 254.0, 253.0]);
}
