//! One launch: its block, its `printf` buffer and check table, and its workspace.

use crate::connection::{Connection, Session, Use};
use crate::dispatcher::Job;
use crate::dram::PRINTF_BYTES;
use crate::error::Error;
use crate::kernel::relocatable;
use crate::loader::Layout;
use epicl_abi::launch::Header;
use epicl_abi::{ArgKind, KernelInfo, NdRange, check, printf};
use epicl_compiler_driver::Object;
use epicl_lower_epiphany::Arguments;
use epicl_runtime::device::{Executable, Launch, Outcome, Plan};
use std::sync::Arc;

/// One checked launch reports this many places at most.
const CHECK_REPORTS: u64 = 8;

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
        let result = relocatable(&self.object).and_then(|object| {
            let uses = self.uses(launch, object.summary.written);
            self.connection.with(|session| session.launch(&uses, |session| self.run_on(session, launch, &mut outcome)))
        });
        let failure = result.err().map(|failure| format!("kernel '{}' failed: {failure}", self.info().name));
        Outcome { failure: outcome.failure.or(failure), ..outcome }
    }
}

impl PlannedLaunch {
    fn info(&self) -> &KernelInfo {
        &self.program.kernels()[self.index]
    }

    fn uses(&self, launch: &Launch, written: Arguments) -> Vec<Use> {
        let buffers = self.info().args.iter().enumerate().filter_map(|(index, argument)| {
            let address = launch.arguments.get(argument.offset as usize..)?.first_chunk()?;
            let is_written = argument.kind == ArgKind::Global && written.contains(index);
            matches!(argument.kind, ArgKind::Global | ArgKind::Constant)
                .then_some(Use { address: u32::from_le_bytes(*address), is_written })
        });
        buffers.chain([Use { address: launch.variables as u32, is_written: true }]).collect()
    }

    fn run_on(&self, session: &mut Session, launch: &Launch, outcome: &mut Outcome) -> Result<(), Error> {
        let dispatcher = &mut *session.dispatcher;
        let map = &self.connection.map;
        let (prints, checks) = (self.object.footprint.uses_printf, self.object.options.check);
        dispatcher.prepare(relocatable(&self.object)?)?;
        let start = dispatcher.chip.nanoseconds();
        if prints {
            dispatcher.chip.write(map.printf, &printf::header(PRINTF_BYTES))?;
        }
        let table = checks.then(|| check::Table::new(launch.ranges, self.info(), CHECK_REPORTS));
        if let Some(table) = table.as_ref().map(check::Table::to_bytes) {
            if table.len() > map.check_table.len() {
                return Err(Error::TooManyToCheck);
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
        let result = self.dispatch(session, &[&header.to_bytes(), launch.arguments].concat());
        if matches!(result, Err(Error::Disturbed | Error::TurnedOff)) {
            return result;
        }
        let dispatcher = &mut *session.dispatcher;
        outcome.emulated_nanoseconds = dispatcher.chip.nanoseconds().zip(start).map(|(end, start)| end - start);
        if prints {
            let mut header = [0; printf::HEADER_BYTES];
            dispatcher.chip.read(map.printf, &mut header)?;
            let mut records = vec![0; printf::used_bytes(header).min(PRINTF_BYTES as usize)];
            dispatcher.chip.read(map.printf, &mut records)?;
            outcome.printed = printf::format(&records);
        }
        if let Some(table) = table {
            let mut reports = vec![0; table.report_bytes()];
            dispatcher.chip.read(map.check_table.start, &mut reports)?;
            outcome.faults = table.faults(&reports, self.info(), &self.cut);
        }
        result
    }

    fn dispatch(&self, Session { dispatcher, buffers, .. }: &mut Session, block: &[u8]) -> Result<(), Error> {
        let (object, layout) = (relocatable(&self.object)?, &self.layout);
        let job = |workspace| Job { object, layout, workspace, block, groups: self.groups, cores: self.cores };
        let (bytes, reserved) = (layout.workspace_bytes(self.cores), &self.connection.map.workspace);
        if bytes as usize <= reserved.len() {
            return dispatcher.run(&job(reserved.start));
        }
        let workspace = buffers.heap.allocate(bytes.into()).ok_or(Error::NoWorkspace(bytes))?;
        let result = dispatcher.run(&job(workspace));
        buffers.note_write(workspace..workspace + bytes);
        dispatcher.forget_code();
        buffers.heap.free(workspace, bytes.into());
        result
    }
}
