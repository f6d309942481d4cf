//! Programs from source, binaries and SPIR-V.

use crate::cl::*;
use crate::{Device, Kernel, check, created, info, info_string};
use std::ffi::CString;
use std::ptr::null_mut;

pub struct Program<'d> {
    pub id: cl_program,
    pub(crate) device: &'d Device,
}

impl Device {
    /// Builds, or panics with the log.
    #[track_caller]
    pub fn program(&self, source: impl AsRef<[u8]>, options: &str) -> Program<'_> {
        self.program_from_source(source).build(options)
    }

    /// The only kernel of `source`.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>) -> Kernel<'_> {
        self.kernel_with(source, "")
    }

    #[track_caller]
    pub fn kernel_with(&self, source: impl AsRef<[u8]>, options: &str) -> Kernel<'_> {
        let program = self.program(source, options);
        program.kernel(&program.info_string(CL_PROGRAM_KERNEL_NAMES))
    }

    /// The log of a build that must give `CL_BUILD_PROGRAM_FAILURE`.
    #[track_caller]
    pub fn build_failure(&self, source: impl AsRef<[u8]>, options: &str) -> String {
        self.program_from_source(source).build_failure(options)
    }

    /// Not built yet, like the next two.
    #[track_caller]
    pub fn program_from_source(&self, source: impl AsRef<[u8]>) -> Program<'_> {
        // The NUL is for an empty source, whose length of 0 means "up to the NUL".
        let (text, length) = ([source.as_ref(), &[0]].concat(), source.as_ref().len());
        let mut start = text.as_ptr().cast();
        // SAFETY: one string with its length.
        let id = created(|code| unsafe { clCreateProgramWithSource(self.context, 1, &mut start, &length, code) });
        Program { id: id.expect("clCreateProgramWithSource"), device: self }
    }

    pub fn program_from_binary(&self, binary: &[u8]) -> Result<Program<'_>, cl_int> {
        let (mut start, length) = (binary.as_ptr(), binary.len());
        // SAFETY: one device, and one binary with its length.
        let id = created(|code| unsafe {
            clCreateProgramWithBinary(self.context, 1, &self.id, &length, &mut start, null_mut(), code)
        })?;
        Ok(Program { id, device: self })
    }

    pub fn program_from_il(&self, module: &[u8]) -> Result<Program<'_>, cl_int> {
        let (start, length) = (module.as_ptr().cast(), module.len());
        // SAFETY: the module with its length.
        let id = created(|code| unsafe { clCreateProgramWithIL(self.context, start, length, code) })?;
        Ok(Program { id, device: self })
    }

    /// Takes over the reference to a program that the test made through [`crate::cl`].
    pub fn adopt_program(&self, id: cl_program) -> Program<'_> {
        Program { id, device: self }
    }
}

impl<'d> Program<'d> {
    pub fn try_build(&self, options: &str) -> cl_int {
        let options = CString::new(options).unwrap();
        // SAFETY: one device, and options that end in NUL.
        unsafe { clBuildProgram(self.id, 1, &self.device.id, options.as_ptr(), None, null_mut()) }
    }

    #[track_caller]
    pub fn build(self, options: &str) -> Self {
        let code = self.try_build(options);
        assert_eq!(code, CL_SUCCESS, "the build failed:\n{}", self.log());
        self
    }

    #[track_caller]
    pub fn build_failure(&self, options: &str) -> String {
        let (code, log) = (self.try_build(options), self.log());
        assert_eq!(code, CL_BUILD_PROGRAM_FAILURE, "the build should fail. Its log:\n{log}");
        log
    }

    pub fn log(&self) -> String {
        // SAFETY: `info_string` passes room of the size that it states.
        info_string(|size, value, ret| unsafe {
            clGetProgramBuildInfo(self.id, self.device.id, CL_PROGRAM_BUILD_LOG, size, value, ret)
        })
    }

    #[track_caller]
    pub fn info_string(&self, name: cl_program_info) -> String {
        // SAFETY: as in `log`.
        info_string(|size, value, ret| unsafe { clGetProgramInfo(self.id, name, size, value, ret) })
    }

    #[track_caller]
    pub fn binary(&self) -> Vec<u8> {
        // SAFETY: as in `log`.
        let bytes = info(|size, to, ret| unsafe { clGetProgramInfo(self.id, CL_PROGRAM_BINARY_SIZES, size, to, ret) });
        let mut binary = vec![0u8; bytes];
        let mut places = [binary.as_mut_ptr()];
        let (size, to) = (size_of_val(&places), places.as_mut_ptr().cast());
        // SAFETY: the one device's place has the size that the driver asked for.
        check(unsafe { clGetProgramInfo(self.id, CL_PROGRAM_BINARIES, size, to, null_mut()) });
        binary
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel<'d> {
        let text = CString::new(name).unwrap();
        // SAFETY: the name ends in NUL.
        match created(|code| unsafe { clCreateKernel(self.id, text.as_ptr(), code) }) {
            Ok(id) => Kernel { id, program: self.clone() },
            Err(code) => panic!("clCreateKernel({name:?}) gave {code}:\n{}", self.log()),
        }
    }
}

impl Clone for Program<'_> {
    fn clone(&self) -> Self {
        // SAFETY: `self` holds a reference.
        check(unsafe { clRetainProgram(self.id) });
        Self { ..*self }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { clReleaseProgram(self.id) };
    }
}
