//! Build options.

use crate::sandbox::*;
use epicl_tests::cl::*;
use epicl_tests::*;
use std::ptr::{null, null_mut};

#[test]
fn every_option_of_the_specification_is_accepted_and_takes_effect() {
    let options = "-cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable -cl-strict-aliasing \
        -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable -cl-no-signed-zeros -cl-finite-math-only \
        -cl-unsafe-math-optimizations -cl-fast-relaxed-math -w -Werror -cl-std=CL3.0 -cl-kernel-arg-info -g \
        -D ONE -DTWO=1 -D TWO=2 -I .";
    let source = "kernel void k(global int *p) {
        p[0] = sizeof(1.0); p[1] = __FAST_RELAXED_MATH__; p[2] = __OPENCL_C_VERSION__; p[3] = 10 * ONE + TWO;
    }";
    on_both(|device| {
        let (kernel, out) = (device.kernel_with(source, options), device.zeros::<i32>(4));
        kernel.args(&[&out]).run(&[1], &[]);
        assert_eq!(out.read(), [4, 1, 300, 12]);
        assert_eq!(kernel.try_run(&[3], &[2]), Err(CL_INVALID_WORK_GROUP_SIZE));
    });
}

#[test]
fn quotes_spaces_and_shell_syntax_are_only_text() {
    let sandbox = Sandbox::new();
    sandbox.write("my -g headers/$(value);.h", "#define VALUE 7");
    let source = "#include <$(value);.h>\nkernel void k(global int *p) {
        p[0] = VALUE; p[1] = sizeof(TEXT(a|b)); p[2] = sizeof(TYPE); p[3] = sizeof(NAME) + LETTER;
    }";
    let folder = sandbox.path("my -g headers");
    let options =
        format!(r#"-I "{}" -D TEXT(x)=#x -DTYPE="unsigned short" -DNAME=\"ab\" -DLETTER='a'"#, folder.display());
    on_both(|device| {
        let out = device.zeros::<i32>(4);
        device.kernel_with(source, &options).args(&[&out]).run(&[1], &[]);
        assert_eq!(out.read(), [7, 4, 2, 100]);
    });
}

#[test]
fn an_unknown_option_gives_each_calls_own_code_and_is_named() {
    on_both(|device| {
        let program = device.program_from_source(SQUARES);
        assert_eq!(program.try_build("-w -cl-no-such-option"), CL_INVALID_BUILD_OPTIONS);
        assert_has(&program.log(), &["-cl-no-such-option"]);
        // SAFETY: the handles are alive, and the options end in NUL.
        unsafe {
            let compile = |options: &std::ffi::CStr| {
                clCompileProgram(program.id, 0, null(), options.as_ptr(), 0, null(), null_mut(), None, null_mut())
            };
            assert_eq!(compile(c"-create-library"), CL_INVALID_COMPILER_OPTIONS);
            assert_eq!(compile(c""), CL_SUCCESS);
            let (options, mut code) = (c"-enable-link-options".as_ptr(), 0);
            clLinkProgram(device.context, 0, null(), options, 1, &program.id, None, null_mut(), &mut code);
            assert_eq!(code, CL_INVALID_LINKER_OPTIONS);
        }
    });
}
