//! Commands that are checked once and replayed as one: `cl_khr_command_buffer`, with mutable dispatch.
//!
//! A sync point can only name an earlier command, so the order of recording meets every dependency.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use opencl_sys::{
    CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR, CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
    CL_COMMAND_BUFFER_STATE_RECORDING_KHR, CL_INVALID_DEVICE, CL_INVALID_MUTABLE_COMMAND_KHR, CL_INVALID_OPERATION,
    CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, CL_OUT_OF_RESOURCES,
    cl_command_buffer_state_khr, cl_mutable_dispatch_fields_khr, cl_properties, cl_sync_point_khr,
};

use crate::process::lock;
use crate::{Command, Header, Kernel, Queue, Result, Shape, ensure, error};

#[repr(C)]
pub struct CommandBuffer {
    header: Header,
    pub queue: Arc<Queue>,
    /// As the application gave them.
    pub properties: Vec<cl_properties>,
    is_mutable: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_finalized: bool,
    /// Replays in flight share this, so an update that meets one makes a copy.
    commands: Arc<Vec<Command>>,
    dispatches: Vec<Arc<Dispatch>>,
    /// How many dispatches lack an argument.
    incomplete: usize,
}

/// A recorded launch that the application can name, or that it has yet to complete.
#[repr(C)]
pub struct Dispatch {
    header: Header,
    pub buffer: Weak<CommandBuffer>,
    pub kernel: Arc<Kernel>,
    /// As the application gave them.
    pub properties: Vec<cl_properties>,
    updatable: cl_mutable_dispatch_fields_khr,
    /// Its place among the buffer's commands.
    index: usize,
    current: Mutex<Configuration>,
}

#[derive(Clone)]
pub struct Configuration {
    /// A copy that holds this launch's arguments.
    pub kernel: Arc<Kernel>,
    pub shape: Shape,
}

/// Changes to a buffer's launches, of which all or none take effect.
pub struct Update<'a> {
    buffer: &'a CommandBuffer,
    state: MutexGuard<'a, State>,
    changed: BTreeMap<usize, (Arc<Dispatch>, Configuration)>,
}

impl Configuration {
    /// `None` while an argument is missing.
    fn command(&self, queue: &Queue) -> Result<Option<Command>> {
        self.kernel.has_all_arguments().then(|| self.kernel.launch(queue, &self.shape)).transpose()
    }

    fn is_uniform(&self) -> bool {
        let Shape { global_size, local_size, .. } = self.shape;
        local_size.is_none_or(|local| (0..3).all(|d| global_size[d].is_multiple_of(local[d])))
    }
}

impl Dispatch {
    pub fn shape(&self) -> Shape {
        lock(&self.current).shape
    }
}

impl State {
    fn check_recording(&self, waits: &[cl_sync_point_khr]) -> Result<()> {
        ensure!(!self.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        let are_known = waits.iter().all(|&point| (1..=self.commands.len()).contains(&(point as usize)));
        ensure!(are_known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is not of this command buffer");
        Ok(())
    }

    fn push(&mut self, command: Command) -> Result<cl_sync_point_khr> {
        let point = (self.commands.len() + 1)
            .try_into()
            .map_err(|_| error!(CL_OUT_OF_RESOURCES, "the command buffer is full"))?;
        Arc::make_mut(&mut self.commands).push(command);
        Ok(point)
    }
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, properties: Vec<cl_properties>, is_mutable: bool) -> Arc<Self> {
        Arc::new(Self { header: Header::default(), queue, properties, is_mutable, state: Mutex::default() })
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        match *lock(&self.state) {
            State { is_finalized: false, .. } => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            State { incomplete: 0, .. } => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            _ => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    /// Checks that a command that waits for these could be recorded.
    pub fn check_recording(&self, waits: &[cl_sync_point_khr]) -> Result<()> {
        lock(&self.state).check_recording(waits)
    }

    pub fn record(&self, command: Command) -> Result<cl_sync_point_khr> {
        let mut state = lock(&self.state);
        state.check_recording(&[])?;
        state.push(command)
    }

    pub fn record_dispatch(
        self: &Arc<Self>,
        kernel: Arc<Kernel>,
        shape: Shape,
        properties: Vec<cl_properties>,
        updatable: cl_mutable_dispatch_fields_khr,
    ) -> Result<(cl_sync_point_khr, Arc<Dispatch>)> {
        self.queue.context.owns(kernel.context(), "kernel")?;
        let current = Configuration { kernel: kernel.duplicate(), shape };
        let command = match self.is_mutable
            && updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0
            && !kernel.has_all_arguments()
        {
            true => None,
            // The application's kernel object remembers the plan, for the next launch that it records.
            false => Some(kernel.launch(&self.queue, &shape)?),
        };
        let mut state = lock(&self.state);
        state.check_recording(&[])?;
        let (index, is_incomplete) = (state.commands.len(), command.is_none());
        let point = state.push(command.unwrap_or(Command::marker()))?;
        state.incomplete += usize::from(is_incomplete);
        let (header, buffer, current) = (Header::default(), Arc::downgrade(self), current.into());
        let dispatch = Arc::new(Dispatch { header, buffer, kernel, properties, updatable, index, current });
        state.dispatches.push(dispatch.clone());
        Ok((point, dispatch))
    }

    pub fn finalize(&self) -> Result<()> {
        let mut state = lock(&self.state);
        state.check_recording(&[])?;
        state.is_finalized = true;
        Ok(())
    }

    /// The commands as they are now. Later updates do not reach the result.
    pub fn replay(&self, queue: &Queue) -> Result<Command> {
        queue.context.owns(&self.queue.context, "command buffer")?;
        let is_same = queue.device_index == self.queue.device_index;
        ensure!(is_same, CL_INVALID_DEVICE, "the command buffer was recorded for another device");
        let state = lock(&self.state);
        ensure!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        ensure!(state.incomplete == 0, CL_INVALID_OPERATION, "a recorded launch has an argument that is not set");
        Ok(Command::sequence(state.commands.clone()))
    }

    pub fn update(&self) -> Result<Update<'_>> {
        let state = lock(&self.state);
        ensure!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        ensure!(
            self.is_mutable,
            CL_INVALID_OPERATION,
            "the command buffer was made without CL_COMMAND_BUFFER_MUTABLE_KHR"
        );
        Ok(Update { buffer: self, state, changed: BTreeMap::new() })
    }
}

impl Update<'_> {
    /// What the launch will be, for the caller to change in these fields.
    pub fn edit(
        &mut self,
        dispatch: Arc<Dispatch>,
        fields: cl_mutable_dispatch_fields_khr,
    ) -> Result<&mut Configuration> {
        let is_ours = std::ptr::eq(dispatch.buffer.as_ptr(), self.buffer);
        ensure!(is_ours, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is of another command buffer");
        let fixed = fields & !dispatch.updatable;
        ensure!(fixed == 0, CL_INVALID_OPERATION, "the fields {fixed:#x} were not recorded as updatable");
        let (_, configuration) = match self.changed.entry(dispatch.index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let Configuration { kernel, shape } = lock(&dispatch.current).clone();
                entry.insert((dispatch, Configuration { kernel: kernel.duplicate(), shape }))
            }
        };
        Ok(configuration)
    }

    pub fn commit(self) -> Result<()> {
        // Declared before the guard, so that a destructor callback of an old argument outlives the lock.
        let mut replaced = Vec::new();
        let Self { buffer, mut state, changed } = self;
        let command = |(dispatch, new): &(Arc<Dispatch>, Configuration)| {
            let command = new.command(&buffer.queue)?;
            let is_as_uniform = new.is_uniform() == lock(&dispatch.current).is_uniform();
            ensure!(is_as_uniform, CL_INVALID_OPERATION, "an update cannot change whether the work-groups are uniform");
            Ok(command)
        };
        let commands = changed.values().map(command).collect::<Result<Vec<_>>>()?;
        for ((dispatch, new), command) in changed.into_values().zip(commands) {
            let old = std::mem::replace(&mut *lock(&dispatch.current), new);
            if let Some(command) = command {
                state.incomplete -= usize::from(!old.kernel.has_all_arguments());
                replaced.push(std::mem::replace(&mut Arc::make_mut(&mut state.commands)[dispatch.index], command));
            }
        }
        Ok(())
    }
}
