//! One launch: its block, its `printf` buffer and check table, and its workspace.

use crate::device::Connection;
use crate::dispatcher::{Dispatcher, Job};
use crate::dram::PRINTF_BYTES;
use crate::kernel::relocatable;
use crate::loader::Layout;
use epicl_abi::launch::Header;
use epicl_abi::{KernelInfo, NdRange, check, printf};
use epicl_compiler_driver::Object;
use epicl_runtime::device::{Executable, Failure, Launch, Outcome, Plan};
use std::sync::Arc;

pub struct PlannedLaunch {
    pub connection: Arc<Connection>,
    pub program: Arc<Executable>,
    pub index: usize,
    pub object: Arc<Object>,
    pub layout: Layout,
    pub range: NdRange,
    /// The range as the cores take it: in other groups, where the kernel cannot tell.
    pub cut: NdRange,
    pub local_argument_bytes: u32,
    pub groups: u32,
    pub cores: u32,
}

impl Plan for PlannedLaunch {
    fn range(&self) -> NdRange {
        self.range
    }

    unsafe fn run(&self, launch: &Launch) -> Outcome {
        let mut outcome = Outcome::default();
        let result = self.connection.with(|dispatcher| self.run_on(dispatcher, launch, &mut outcome));
        let failure = result.err().map(|failure| format!("kernel '{}' failed: {failure}", self.info().name));
        Outcome { failure: outcome.failure.or(failure), ..outcome }
    }
}

impl PlannedLaunch {
    fn info(&self) -> &KernelInfo {
        &self.program.kernels()[self.index]
    }

    fn run_on(&self, dispatcher: &mut Dispatcher, launch: &Launch, outcome: &mut Outcome) -> Result<(), Failure> {
        let map = &self.connection.map;
        let (prints, checks) = (self.object.footprint.uses_printf, self.object.options.check);
        dispatcher.prepare(relocatable(&self.object)?)?;
        let start = dispatcher.chip.nanoseconds();
        if prints {
            dispatcher.chip.write(map.printf, &printf::header(PRINTF_BYTES))?;
        }
        if checks {
            let table = check::table(launch.ranges);
            if table.len() > map.check_table.len() {
                return Err("it has too many arguments to be checked".into());
            }
            dispatcher.chip.write(map.check_table.start, &table)?;
        }
        let header = Header {
            range: self.cut,
            local_argument_bytes: self.local_argument_bytes,
            variables: launch.variables,
            printf: if prints { map.printf.into() } else { 0 },
            check: if checks { map.check_table.start.into() } else { 0 },
        };
        let result = self.dispatch(dispatcher, &[&header.to_bytes(), launch.arguments].concat());
        outcome.emulated_nanoseconds = dispatcher.chip.nanoseconds().zip(start).map(|(end, start)| end - start);
        if prints {
            let mut header = [0; printf::HEADER_BYTES];
            dispatcher.chip.read(map.printf, &mut header)?;
            let mut records = vec![0; printf::used_bytes(header).min(PRINTF_BYTES as usize)];
            dispatcher.chip.read(map.printf, &mut records)?;
            outcome.printed = printf::format(&records);
        }
        if checks {
            let mut record = [0; check::RECORD_BYTES as usize];
            dispatcher.chip.read(map.check_table.start, &mut record)?;
            outcome.failure = check::describe_fault(&record, self.info());
        }
        result
    }

    fn dispatch(&self, dispatcher: &mut Dispatcher, block: &[u8]) -> Result<(), Failure> {
        let (object, layout) = (relocatable(&self.object)?, &self.layout);
        let job = |workspace| Job { object, layout, workspace, block, groups: self.groups, cores: self.cores };
        let (bytes, reserved) = (layout.workspace_bytes(self.cores), &self.connection.map.workspace);
        if bytes as usize <= reserved.len() {
            return dispatcher.run(&job(reserved.start));
        }
        let workspace = self.connection.heap().allocate(bytes.into()).ok_or_else(|| {
            format!("its code and private memory need {bytes} bytes beside its buffers. Release buffers, or use less.")
        })?;
        let result = dispatcher.run(&job(workspace));
        dispatcher.forget_code();
        self.connection.heap().free(workspace, bytes.into());
        result
    }
}
