//! The work that a queue can hold.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use epicl_journal::{Activity, Subject, Timer};
use opencl_sys::{
    CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, CL_MIGRATE_MEM_OBJECT_HOST,
    cl_mem_migration_flags,
};
use smallvec::SmallVec;

use crate::launch::KernelLaunch;
use crate::memory::{self, Access, Need, Place, Region, in_place};
use crate::pipeline::Progress;
use crate::process::lock;
use crate::{Memory, Queue, Result, ensure};

const MAX_PATTERN_BYTES: usize = 128;

/// Checked work, holding all that it needs.
#[derive(Clone)]
pub struct Command(Work);

/// Kept small, since the scheduler moves it about.
#[derive(Clone)]
enum Work {
    Nothing,
    Launch(Arc<KernelLaunch>),
    Copy(Arc<(Place, Place, Region)>),
    Fill(Arc<(Place, Region, SmallVec<[u8; 16]>)>),
    HostAccess(Arc<(Arc<Memory>, Range<usize>)>, Access),
    Migrate { objects: Arc<Vec<Arc<Memory>>>, to_host: bool, access: Access },
    Call(Arc<Call>),
    Sequence(Arc<Vec<Command>>),
}

type Function = Box<dyn FnOnce() -> Result<()> + Send>;

struct Call {
    objects: Vec<Arc<Memory>>,
    function: Mutex<Option<Function>>,
}

impl Command {
    pub fn marker() -> Self {
        Self(Work::Nothing)
    }

    pub(crate) fn launch(launch: Arc<KernelLaunch>) -> Self {
        Self(Work::Launch(launch))
    }

    pub(crate) fn sequence(commands: Arc<Vec<Self>>) -> Self {
        Self(Work::Sequence(commands))
    }

    /// A read or a write. Both layouts must be those of `region`.
    pub fn transfer(from: Place, to: Place, region: Region) -> Self {
        Self(Work::Copy(Arc::new((from, to, region))))
    }

    /// As [`Command::transfer`], between places that must not overlap.
    pub fn copy(from: Place, to: Place, region: Region) -> Result<Self> {
        ensure!(!from.overlaps(region, &to, region), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
        Ok(Self::transfer(from, to, region))
    }

    pub fn check_pattern(pattern_bytes: usize, offset: usize, size: usize) -> Result<()> {
        let is_valid = pattern_bytes.is_power_of_two() && pattern_bytes <= MAX_PATTERN_BYTES;
        ensure!(
            is_valid,
            CL_INVALID_VALUE,
            "the pattern's size {pattern_bytes} is not a power of two up to {MAX_PATTERN_BYTES}"
        );
        let is_aligned = (offset | size).is_multiple_of(pattern_bytes);
        ensure!(
            is_aligned,
            CL_INVALID_VALUE,
            "the start or the size is not a multiple of the pattern's {pattern_bytes} bytes"
        );
        Ok(())
    }

    pub fn fill(to: Place, region: Region, pattern: &[u8]) -> Result<Self> {
        Self::check_pattern(pattern.len(), 0, region.0[0])?;
        Ok(Self(Work::Fill(Arc::new((to, region, pattern.into())))))
    }

    /// A map or an unmap.
    pub fn host_access(object: Arc<Memory>, bytes: Range<usize>, access: Access) -> Self {
        Self(Work::HostAccess(Arc::new((object, bytes)), access))
    }

    pub fn migrate(queue: &Queue, objects: Vec<Arc<Memory>>, flags: cl_mem_migration_flags) -> Result<Self> {
        Self::check_migration_flags(flags)?;
        let residency = queue.residency().filter(|_| flags & CL_MIGRATE_MEM_OBJECT_HOST == 0);
        if let Some(residency) = residency {
            residency.check_fit(objects.iter())?;
        }
        let access =
            if flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0 { Access::Overwrite } else { Access::Read };
        Ok(Self(Work::Migrate { objects: Arc::new(objects), to_host: residency.is_none(), access }))
    }

    pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
        let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not migration flags");
        Ok(())
    }

    /// Calls `function` once `objects` are current on the host.
    pub fn call(objects: Vec<Arc<Memory>>, function: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        Self(Work::Call(Arc::new(Call { objects, function: Mutex::new(Some(Box::new(function))) })))
    }

    /// Such code may need a lock that a waiting thread holds, so it runs on one of ours.
    pub(crate) fn calls_application(&self) -> bool {
        matches!(self.0, Work::Call(_))
    }

    /// A pipelined device can skip a launch by itself, so one may be issued before the events that it awaits end.
    pub(crate) fn is_launch(&self) -> bool {
        matches!(self.0, Work::Launch(_))
    }

    /// Starts compiling what the command needs. `is_timed` says that its event records times.
    #[inline]
    pub(crate) fn anticipate(&self, is_timed: bool) {
        match &self.0 {
            Work::Launch(launch) => launch.plan().anticipate(is_timed),
            Work::Sequence(commands) => commands.iter().for_each(|command| command.anticipate(is_timed)),
            _ => {}
        }
    }

    /// Waits for what [`Command::anticipate`] started.
    #[inline]
    pub(crate) fn prepare(&self, is_timed: bool) -> Result<()> {
        match &self.0 {
            Work::Launch(launch) => launch.prepare(is_timed),
            Work::Sequence(commands) => commands.iter().try_for_each(|command| command.prepare(is_timed)),
            _ => Ok(()),
        }
    }

    /// Runs the command, or issues it if the queue's device has a pipeline.
    #[inline]
    pub(crate) fn run(&self, queue: &Queue, progress: &mut Progress) -> Result<()> {
        let context = &queue.context;
        let all_on_host = |objects: &[Arc<Memory>], access| {
            objects.iter().try_for_each(|object| object.use_on_host(&(0..object.size), access))
        };
        if context.settings.check {
            self.define_written();
        }
        let _timer = context.settings.profile.then(|| self.timer());
        match &self.0 {
            Work::Nothing => {}
            Work::Launch(launch) => launch.run(queue, progress)?,
            Work::Copy(copy) => {
                let (from, to, region) = &**copy;
                match in_place::copy(queue, from, to, *region) {
                    Some(ticket) => progress.tickets.push(ticket),
                    None => memory::copy(context, from, to, *region)?,
                }
            }
            Work::Fill(fill) => {
                let (to, region, pattern) = &**fill;
                match in_place::fill(queue, to, *region, pattern) {
                    Some(ticket) => progress.tickets.push(ticket),
                    None => memory::fill(context, to, *region, pattern)?,
                }
            }
            Work::HostAccess(part, access) => part.0.use_on_host(&part.1, *access)?,
            &Work::Migrate { ref objects, to_host, access } => match queue.residency() {
                Some(residency) if !to_host => {
                    let needs: Vec<_> =
                        objects.iter().map(|memory| Need { memory, access, pinned_image: None }).collect();
                    residency.use_on_device(&needs, |_| ())?;
                    progress.tickets.extend(queue.pipeline().map(|pipeline| pipeline.fence()));
                }
                _ => all_on_host(objects, access)?,
            },
            // As in a queue, a failure does not stop the commands after it.
            Work::Sequence(commands) => {
                let mut outcome = Ok(());
                for command in commands.iter() {
                    outcome = outcome.and(command.run(queue, progress));
                }
                outcome?;
            }
            Work::Call(call) => {
                all_on_host(&call.objects, Access::ReadWrite)?;
                let function = lock(&call.function).take();
                function.into_iter().try_for_each(|function| function())?;
            }
        }
        Ok(())
    }

    /// A launch times itself.
    #[cold]
    fn timer(&self) -> Option<Timer> {
        let name = match &self.0 {
            Work::Nothing | Work::Launch(_) | Work::Sequence(_) => return None,
            Work::Copy(_) => "copy",
            Work::Fill(_) => "fill",
            Work::HostAccess(..) => "map or unmap",
            Work::Migrate { .. } => "migrate",
            Work::Call(_) => "host function",
        };
        Some(Timer::start(Activity::Command, || Subject::named(name)))
    }

    /// Notes the bytes that the command gives values to. A kernel does that itself.
    #[cold]
    fn define_written(&self) {
        match &self.0 {
            Work::Copy(copy) => copy.1.define(copy.2, Some(&copy.0)),
            Work::Fill(fill) => fill.0.define(fill.1, None),
            Work::HostAccess(part, access) if *access != Access::Read => part.0.define(part.1.clone()),
            Work::Call(call) => call.objects.iter().for_each(|object| object.define(0..object.size)),
            _ => {}
        }
    }
}
