//! Runs kernels that take one buffer, with no runtime above the device.

use super::error::ProbeError;
use crate::device::Epiphany;
use epicl_abi::Target;
use epicl_compiler_driver::{Compiler, Input, Program};
use epicl_runtime::device::{Device, Failure, Launch, Refusal, Request, SeparateMemory};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Bench<'a> {
    pub device: &'a Epiphany,
    pub program: Arc<Program>,
    pub group_size: u32,
}

impl<'a> Bench<'a> {
    pub fn new(device: &'a Epiphany) -> Result<Self, Failure> {
        let program = Compiler::new(Target::Epiphany).build(Input::Source(include_bytes!("probes.cl")), "");
        Ok(Self { device, program: program?, group_size: 1 })
    }

    pub fn cores(&self) -> u32 {
        self.device.connection.geometry.cores()
    }

    /// Runs work-groups, of which the first go to the cores in order. `data` is the start of a buffer
    /// of `bytes`. Gives the launch's time, by the emulated clock if there is one.
    pub fn run(&self, kernel: &str, groups: u32, data: &mut [u32], bytes: usize) -> Result<Duration, Failure> {
        let bytes = bytes.max(size_of_val(data)) as u64;
        let address = self.device.allocate(bytes)?.ok_or(ProbeError::NoRoom)?;
        let result = self.run_at(address, kernel, groups, data);
        self.device.free(address, bytes);
        result
    }

    fn run_at(&self, address: u64, kernel: &str, groups: u32, data: &mut [u32]) -> Result<Duration, Failure> {
        let mut bytes: Vec<_> = data.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.device.write(address, &bytes)?;
        let time = self.launch(address, kernel, groups)?;
        self.device.read(address, &mut bytes)?;
        data.iter_mut().zip(bytes.as_chunks().0).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
        Ok(time)
    }

    /// `address` is that of a buffer.
    pub fn launch(&self, address: u64, kernel: &str, groups: u32) -> Result<Duration, Failure> {
        Ok(self.launches(address, kernel, groups, 1)?[0])
    }

    pub fn launches(&self, address: u64, kernel: &str, groups: u32, count: usize) -> Result<Vec<Duration>, Failure> {
        let global_size = [(groups * self.group_size).into(), 1, 1];
        let request = Request {
            dimensions: 1,
            offset: [0; 3],
            global_size,
            local_size: Some([self.group_size, 1, 1]),
            local_argument_bytes: 0,
            buffers_apart: false,
            known_words: Default::default(),
        };
        let plan = self.device.kernel(&self.program, kernel).plan(&request);
        let plan = plan.map_err(|(Refusal::WorkGroupSize(failure) | Refusal::Resources(failure))| failure)?;
        let once = |_| {
            let start = Instant::now();
            // SAFETY: the buffer is the device's, and the caller frees it afterwards.
            let outcome =
                unsafe { plan.run(&Launch { arguments: &(address as u32).to_le_bytes(), variables: 0, ranges: &[] }) };
            let time = outcome.emulated_nanoseconds.map_or(start.elapsed(), Duration::from_nanos);
            outcome.failure.map_or(Ok(time), Err)
        };
        (0..count).map(once).collect()
    }
}
