//! One launch: its block, its script, its `printf` buffer and check table, and its workspace.

use crate::connection::{Connection, Session, Use};
use crate::course::{Course, Pilot, Precedent};
use crate::dispatcher::Job;
use crate::dram::PRINTF_BYTES;
use crate::error::Error;
use crate::explain;
use crate::placement::{Placement, Site, relocatable};
use crate::staging::{self, Buffer};
use epicl_abi::launch::{Header, field};
use epicl_abi::{ArgKind, CodegenOptions, KernelInfo, NdRange, check, printf};
use epicl_runtime::device::{Executable, Launch, Outcome, Plan};
use std::sync::{Arc, Mutex, PoisonError};

/// Enough for buffers that take turns.
const REMEMBERED_COURSES: usize = 4;

/// One checked launch reports this many places at most.
const CHECK_REPORTS: u64 = 8;

pub struct PlannedLaunch {
    pub connection: Arc<Connection>,
    pub program: Arc<Executable>,
    pub index: usize,
    pub options: CodegenOptions,
    pub range: NdRange,
    pub local_argument_bytes: u64,
    /// How it runs whatever its arguments are.
    pub plain: Placement,
    pub memory: Mutex<Memory>,
}

/// All that a course depends on: the arguments that addresses are made of, and where the buffers lie.
type Inputs = (Vec<u8>, Vec<Buffer>);

/// The last launches' courses, the latest first.
#[derive(Default)]
pub struct Memory {
    courses: Vec<(Inputs, Arc<Course>)>,
    precedent: Option<Precedent>,
}

#[derive(Debug, thiserror::Error)]
#[error("kernel '{kernel}' failed: {cause}")]
struct LaunchError {
    kernel: String,
    cause: Error,
}

impl Plan for PlannedLaunch {
    fn range(&self) -> NdRange {
        self.range
    }

    unsafe fn run(&self, launch: &Launch) -> Outcome {
        let mut outcome = Outcome::default();
        let result = self.try_run(launch, &mut outcome);
        let failure = result.err().map(|cause| LaunchError { kernel: self.info().name.clone(), cause }.into());
        Outcome { failure: outcome.failure.or(failure), ..outcome }
    }
}

impl PlannedLaunch {
    fn info(&self) -> &KernelInfo {
        &self.program.kernels()[self.index]
    }

    pub fn site(&self) -> Site<'_> {
        Site { connection: &self.connection, info: self.info(), local_argument_bytes: self.local_argument_bytes }
    }

    fn try_run(&self, launch: &Launch, outcome: &mut Outcome) -> Result<(), Error> {
        let buffers =
            self.connection.buffers(|all| staging::buffers(self.info(), launch.arguments, |it| all.extent(it)));
        let written = relocatable(&self.plain.object)?.summary.written;
        let uses = buffers.iter().zip(&self.info().args).enumerate().map(|(index, (buffer, argument))| Use {
            address: buffer.address,
            is_written: argument.kind == ArgKind::Global && written.contains(index),
        });
        let uses: Vec<_> = uses.chain([Use { address: launch.variables as u32, is_written: true }]).collect();
        let course = self.course(launch.arguments, buffers)?;
        self.connection.with(|session| session.launch(&uses, |session| self.run_on(session, &course, launch, outcome)))
    }

    fn course(&self, arguments: &[u8], buffers: Vec<Buffer>) -> Result<Arc<Course>, Error> {
        let traffic = &relocatable(&self.plain.object)?.summary.traffic;
        let inputs = traffic.iter().flat_map(|traffic| &traffic.inputs);
        let inputs = inputs.filter_map(|input| arguments.get(input.start as usize..input.end as usize));
        let key = (inputs.flatten().copied().collect(), buffers);
        let Memory { courses, precedent } = &mut *self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let course = match courses.iter().position(|(known, _)| *known == key) {
            Some(index) => courses.remove(index).1,
            None => Arc::new(Pilot { launch: self, arguments, buffers: &key.1 }.set_course(precedent)?),
        };
        courses.insert(0, (key, course.clone()));
        courses.truncate(REMEMBERED_COURSES);
        Ok(course)
    }

    fn run_on(
        &self,
        session: &mut Session,
        course: &Course,
        launch: &Launch,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let (dispatcher, map, placement) = (&mut *session.dispatcher, &self.connection.map, &course.placement);
        let (prints, checks) = (placement.object.footprint.uses_printf, placement.object.options.check);
        dispatcher.prepare(relocatable(&placement.object)?)?;
        let start = dispatcher.chip.usage();
        if prints {
            dispatcher.forget_script();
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
            range: placement.cut,
            local_argument_bytes: self.local_argument_bytes as u32,
            variables: launch.variables,
            printf: if prints { map.printf.into() } else { 0 },
            check: if checks { map.check_table.start.into() } else { 0 },
        };
        let block = [&header.to_bytes(), launch.arguments].concat();
        let result = match &course.script {
            None => self.dispatch(session, placement, &block, &course.parameters, None),
            Some(script) => script.batches.iter().try_for_each(|batch| {
                session.dispatcher.load_script(&batch.bytes)?;
                self.dispatch(session, placement, &block, &batch.parameters, Some(batch.cores))
            }),
        };
        if matches!(result, Err(Error::Disturbed | Error::TurnedOff)) {
            return result;
        }
        let dispatcher = &mut *session.dispatcher;
        let usage = start.zip(dispatcher.chip.usage());
        outcome.emulated_nanoseconds = usage.map(|(start, end)| epicl_chip::nanoseconds(end.cycles - start.cycles));
        if epicl_config::settings().explain {
            let cores = course.script.as_ref().map_or(placement.cores, |script| script.batches[0].cores);
            self.program.add_to_log(&explain::course(self.info(), course));
            usage
                .into_iter()
                .for_each(|(start, end)| self.program.add_to_log(&explain::usage(self.info(), start, end, cores)));
        }
        if prints {
            let mut header = [0; printf::HEADER_BYTES];
            dispatcher.chip.read(map.printf, &mut header)?;
            outcome.failure = epicl_abi::trap::read(&header).map(Into::into);
            let mut records = vec![0; printf::used_bytes(header).min(PRINTF_BYTES as usize)];
            dispatcher.chip.read(map.printf, &mut records)?;
            outcome.printed = printf::format(&records);
        }
        if let Some(table) = table {
            let mut reports = vec![0; table.report_bytes()];
            dispatcher.chip.read(map.check_table.start, &mut reports)?;
            outcome.faults = table.faults(&reports, self.info(), &placement.cut);
        }
        result
    }

    /// To the dispatcher, each core that follows a script has one work-group.
    fn dispatch(
        &self,
        Session { dispatcher, buffers }: &mut Session,
        placement: &Placement,
        block: &[u8],
        parameters: &[u32],
        scripted_cores: Option<u32>,
    ) -> Result<(), Error> {
        let (object, layout, mut block) = (relocatable(&placement.object)?, &placement.layout, block.to_vec());
        if let Some(traffic) = object.summary.staged() {
            block.resize((field::ARGUMENTS + traffic.parameters_offset) as usize, 0);
            block.extend(parameters.iter().flat_map(|word| word.to_le_bytes()));
        }
        let (groups, cores) = scripted_cores.map_or((placement.groups, placement.cores), |cores| (cores, cores));
        let job = |workspace| Job { object, layout, workspace, block: &block, groups, cores };
        let (bytes, reserved) = (layout.workspace_bytes(cores), &self.connection.map.workspace);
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
