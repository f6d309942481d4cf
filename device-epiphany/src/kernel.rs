//! Plans a kernel's launches: the work-group size, the compiled form, and where its parts go.

use crate::connection::Connection;
use crate::error::Error;
use crate::launch::PlannedLaunch;
use crate::placement::Site;
use epicl_abi::{CodegenOptions, Footprint, NdRange, Target};
use epicl_runtime::device::{DeviceKernel, Executable, Failure, KernelLimits, Plan, Refusal, Request};
use std::sync::Arc;

/// Where the device chooses, work-groups are no larger, so that what they keep across barriers fits in SRAM.
const CHOSEN_GROUP_SIZE: u64 = 64;
/// Where the kernel cannot tell, each core gets about this many work-groups.
const FREE_GROUPS_PER_CORE: u64 = 16;

pub struct Kernel {
    connection: Arc<Connection>,
    program: Arc<Executable>,
    index: Result<usize, Error>,
}

impl Kernel {
    pub fn new(connection: Arc<Connection>, program: Arc<Executable>, name: &str) -> Self {
        let index = program.kernel_index(name).ok_or_else(|| Error::NoKernel(name.into()));
        index.iter().for_each(|&index| program.prefetch(index));
        Self { connection, program, index }
    }

    fn kernel_limits(&self) -> Result<KernelLimits, Error> {
        let storage = self.program.storage(self.index.clone()?)?;
        let fitting = self.connection.map.workspace.len() as u64 / 2 / storage.private_bytes.max(1);
        Ok(KernelLimits {
            max_work_group_size: fitting.clamp(1, Target::Epiphany.max_work_group_size().into()) as u32,
            preferred_multiple: 1,
            local_bytes: storage.local_bytes,
            private_bytes: storage.private_bytes,
        })
    }

    fn lay_out(&self, request: &Request) -> Result<PlannedLaunch, Error> {
        let index = self.index.clone()?;
        let cores = u64::from(self.connection.geometry.cores());
        let &Request { dimensions, offset, global_size, local_argument_bytes, .. } = request;
        let range_with = |local_size| NdRange { dimensions, offset, global_size, local_size };
        let uniform_size = request.local_size.filter(|&size| range_with(size).is_uniform());
        let options = CodegenOptions {
            buffers_apart: request.buffers_apart,
            large_ids: range_with([1; 3]).has_large_ids(),
            ..self.program.variant(index, uniform_size)
        };
        let object = self.program.object(index, &options)?;
        let footprint = &object.footprint;
        let local_size = match request.local_size {
            Some(size) => size,
            None => dividing_size(global_size, cores, self.kernel_limits()?.max_work_group_size),
        };
        let cut =
            range_with(if footprint.free_grouping { free_boxes(global_size, footprint, cores) } else { local_size });
        let site = Site { connection: &self.connection, info: &self.program.kernels()[index], local_argument_bytes };
        Ok(PlannedLaunch {
            connection: self.connection.clone(),
            program: self.program.clone(),
            index,
            options,
            range: range_with(local_size),
            local_argument_bytes,
            plain: site.place(object, cut, 0)?,
            memory: Default::default(),
        })
    }
}

impl DeviceKernel for Kernel {
    fn limits(&self) -> Result<KernelLimits, Failure> {
        Ok(self.kernel_limits()?)
    }

    fn plan(&self, request: &Request) -> Result<Arc<dyn Plan>, Refusal> {
        Ok(Arc::new(self.lay_out(request).map_err(|error| Refusal::Resources(error.into()))?))
    }
}

fn items(global_size: [u64; 3]) -> u64 {
    global_size.into_iter().fold(1, u64::saturating_mul)
}

/// The largest size that divides the range and leaves a work-group for every core.
fn dividing_size(global_size: [u64; 3], cores: u64, limit: u32) -> [u32; 3] {
    let mut left = (items(global_size) / cores).clamp(1, CHOSEN_GROUP_SIZE.min(limit.into()));
    global_size.map(|extent| {
        let size = (1..=left).rev().find(|&size| extent.is_multiple_of(size)).unwrap_or(1);
        left /= size;
        size as u32
    })
}

fn free_boxes(global_size: [u64; 3], footprint: &Footprint, cores: u64) -> [u32; 3] {
    // Work-item `i` then runs on core `i`, as it does under COPRTHR.
    if items(global_size) <= cores {
        return [1; 3];
    }
    let most = if footprint.scratch_per_item == 0 { 1 << 16 } else { CHOSEN_GROUP_SIZE };
    let mut left = (items(global_size) / (cores * FREE_GROUPS_PER_CORE)).clamp(1, most);
    let multiples = [footprint.preferred_multiple, footprint.preferred_rows, 1];
    std::array::from_fn(|dimension| {
        let size = left.max(1).next_multiple_of(multiples[dimension].max(1).into()).min(global_size[dimension]);
        left /= size;
        size as u32
    })
}
