//! Programs parse the version strings, which COPRTHR got wrong.

use epicl_tests::cl::*;
use epicl_tests::*;

/// The specification's form: a prefix, `major.minor`, a space, and the vendor's own text.
fn number<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    Some(text.strip_prefix(prefix)?.split_once(' ')?.0)
}

#[test]
fn version_strings_have_the_form_of_the_specification() {
    // SAFETY: the platform is the loader's, and the buffer is the harness's.
    let version = info_string(|size, value, written| unsafe {
        clGetPlatformInfo(platform(), CL_PLATFORM_VERSION, size, value, written)
    });
    assert_eq!(number(&version, "OpenCL "), Some("3.1"));
    on_both(|device| {
        assert_eq!(number(&device.info_string(CL_DEVICE_VERSION), "OpenCL "), Some("3.1"));
        assert_eq!(number(&device.info_string(CL_DEVICE_OPENCL_C_VERSION), "OpenCL C "), Some("1.2"));
        assert_eq!(device.info::<cl_uint>(CL_DEVICE_NUMERIC_VERSION), 3 << 22 | 1 << 12);
        assert_eq!(device.info_string(CL_DRIVER_VERSION), env!("CARGO_PKG_VERSION"));
    });
}

#[test]
fn opencl_3_1_has_its_language_and_empty_local_arguments() {
    let source = "kernel void k(global int *p, local int *none, local int *one) {
        *one = __OPENCL_C_VERSION__;
        *p = *one == CL_VERSION_3_1 ? __OPENCL_VERSION__ : 0;
    }";
    on_both(|device| {
        let result = device.zeros::<i32>(1);
        device.kernel_with(source, "-cl-std=CL3.1").args(&[&result, &Local(0), &Local(4)]).run(&[1], &[]);
        assert_eq!(result.read(), [310]);
    });
}

#[test]
fn the_kernel_clock_goes_forward() {
    let source = "kernel void k(global ulong *ticks) {
        ticks += 2 * get_global_id(0);
        ticks[0] = clock_read_sub_group();
        while (clock_read_device() == ticks[0])
            ;
        ticks[1] = as_ulong(clock_read_hilo_sub_group());
    }";
    let device = cpu();
    let ticks = device.zeros::<u64>(80);
    device.kernel(source).args(&[&ticks]).run(&[40], &[]);
    assert!(ticks.read().chunks(2).all(|pair| 0 < pair[0] && pair[0] < pair[1]));
    assert!(device.has_extension("cl_khr_kernel_clock") && !epiphany().has_extension("cl_khr_kernel_clock"));
}
