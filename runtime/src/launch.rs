//! From a kernel object and a range to a command: the checks, the argument block and the plan.

use std::sync::{Arc, Weak};

use epicl_abi::{AccessQualifier, ArgKind, KernelInfo, KnownWords, launch};
use opencl_sys::{
    CL_INVALID_GLOBAL_OFFSET, CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_KERNEL_ARGS, CL_INVALID_WORK_GROUP_SIZE,
    CL_INVALID_WORK_ITEM_SIZE, CL_MEM_READ_ONLY, CL_OUT_OF_RESOURCES,
};
use smallvec::SmallVec;

use crate::check::Permissions;
use crate::device::{Launch, Outcome, Plan, Properties, Refusal, Request};
use crate::kernel::{Bound, Instance, State};
use crate::memory::{Access, Need};
use crate::pipeline::Progress;
use crate::process::lock;
use crate::watch::{Watch, wait_for_code};
use crate::{Command, Kernel, Memory, Queue, Result, ensure, error, fail};

/// A range as the application gives it. Dimensions that it does not use have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: Option<[u64; 3]>,
}

impl Shape {
    fn check(&self, info: &KernelInfo, device: &Properties) -> Result<Option<[u32; 3]>> {
        let Self { offset, global_size, .. } = *self;
        let largest = u64::MAX >> (64 - 8 * device.target.pointer_bytes());
        let items = global_size.iter().try_fold(1, |items: u64, &size| items.checked_mul(size));
        ensure!(
            items.is_some() && global_size.iter().all(|&size| size <= largest),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the global size {global_size:?} is beyond the device's size_t"
        );
        let fits = (0..3).all(|d| offset[d] <= largest - global_size[d]);
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "the offset {offset:?} takes the range beyond the device's size_t");
        let required = info.required_local_size.map(|size| size.map(u64::from));
        let Some(local) = self.local_size.or(required) else { return Ok(None) };
        let (invalid, name) = (CL_INVALID_WORK_GROUP_SIZE, &info.name);
        if let Some(required) = required {
            ensure!(local == required, invalid, "{name} requires the local size {required:?}, not {local:?}");
        }
        let most = u64::from(device.target.max_work_group_size());
        let fits = local.iter().all(|&size| size <= most);
        ensure!(fits, CL_INVALID_WORK_ITEM_SIZE, "the local size {local:?} is above {most} in one dimension");
        let items: u64 = local.iter().product();
        ensure!((1..=most).contains(&items), invalid, "a work-group has 1 to {most} work-items, not {local:?}");
        ensure!(
            !info.uniform_groups || (0..3).all(|d| global_size[d].is_multiple_of(local[d])),
            invalid,
            "the local size {local:?} does not divide the global size {global_size:?}, as {name} needs"
        );
        Ok(Some(local.map(|size| size as u32)))
    }
}

/// A plan, with what it was made for.
pub(crate) struct Planned {
    shape: Shape,
    device: usize,
    local_argument_bytes: u64,
    buffers_apart: bool,
    known_words: KnownWords,
    instance: Instance,
    plan: Arc<dyn Plan>,
}

struct Binding {
    object: Arc<Memory>,
    /// The argument that gets its address. A buffer that a device pointer leads to has none.
    index: Option<u32>,
    access: Access,
}

/// The arguments as they were when the launch was enqueued, with host addresses for memory objects.
struct Packed {
    block: SmallVec<[u8; 64]>,
    bindings: SmallVec<[Binding; 4]>,
    /// Present if checking is on.
    permissions: Option<Box<Permissions>>,
}

fn put(place: &mut [u8], value: u64) {
    match place.len() {
        4 => place.copy_from_slice(&(value as u32).to_le_bytes()),
        _ => place.copy_from_slice(&value.to_le_bytes()),
    }
}

impl Packed {
    /// Also gives the bytes that the `local` arguments take.
    #[inline]
    fn new(queue: &Queue, info: &KernelInfo, state: &State) -> Result<(Self, u64)> {
        let arguments = &state.arguments;
        let block = SmallVec::from_elem(0, info.args_bytes() as usize);
        let mut packed = Self { block, bindings: SmallVec::new(), permissions: None };
        let (name, mut local_bytes) = (&info.name, 0u64);
        for (index, (parameter, bound)) in info.args.iter().zip(arguments).enumerate() {
            let place = &mut packed.block[parameter.offset as usize..][..parameter.size as usize];
            match bound {
                Bound::Unset => fail!(CL_INVALID_KERNEL_ARGS, "argument {index} of {name} is not set"),
                Bound::Bytes(bytes) => place.copy_from_slice(bytes),
                Bound::Pointer(0) => {}
                &Bound::Pointer(address) => {
                    queue.needs_host_device("shared virtual memory")?;
                    put(place, address as u64);
                }
                &Bound::DevicePointer(address) => put(place, address),
                &Bound::LocalBytes(bytes) => {
                    let offset = local_bytes.checked_next_multiple_of(launch::ALIGNMENT.into()).unwrap_or(u64::MAX);
                    put(place, offset);
                    local_bytes = offset.saturating_add(bytes as u64);
                }
                Bound::Object(object) => {
                    let Some(object) = object.upgrade() else {
                        fail!(
                            CL_INVALID_KERNEL_ARGS,
                            "the memory object of argument {index} of {name} has been released"
                        )
                    };
                    match &object.image {
                        Some(image) => place.copy_from_slice(&image.descriptor(object.address()).to_bytes()),
                        None => put(place, object.address() as u64),
                    }
                    let only_reads =
                        matches!(parameter.kind, ArgKind::Constant | ArgKind::Image(_, AccessQualifier::ReadOnly))
                            || object.flags.has(CL_MEM_READ_ONLY);
                    let access = if only_reads { Access::Read } else { Access::ReadWrite };
                    packed.bindings.push(Binding { object, index: Some(index as u32), access });
                }
            }
        }
        if queue.context.settings.check {
            let permissions = packed.permissions.insert(Permissions::new(queue, arguments));
            for Binding { object, index, access } in &packed.bindings {
                permissions.add(index.map(|index| index as usize), object, *access);
            }
        }
        for (index, bound) in arguments.iter().enumerate() {
            if let &Bound::DevicePointer(address) = bound {
                packed.reach(queue, address, Some(index));
            }
        }
        state.device_pointers.iter().for_each(|&address| packed.reach(queue, address, None));
        Ok((packed, local_bytes))
    }

    /// Adds the buffer that a device pointer leads to. One that leads nowhere is allowed, until the kernel follows it.
    #[cold]
    fn reach(&mut self, queue: &Queue, pointer: u64, argument: Option<usize>) {
        let Some(object) = queue.context.fixed_buffers.find(queue.device_index, pointer) else { return };
        let access = if object.flags.has(CL_MEM_READ_ONLY) { Access::Read } else { Access::ReadWrite };
        self.permissions.iter_mut().for_each(|permissions| permissions.add(argument, &object, access));
        self.bindings.push(Binding { object, index: None, access });
    }

    /// The size of shared virtual memory is not always known, so a pointer to it may overlap anything.
    fn are_apart(&self, arguments: &[Bound]) -> bool {
        let mut spans: SmallVec<[_; 8]> =
            self.bindings.iter().map(|Binding { object, .. }| (object.address(), object.size)).collect();
        spans.sort_unstable();
        spans.windows(2).all(|two| two[0].0 + two[0].1 <= two[1].0)
            && !arguments.iter().any(|bound| matches!(bound, Bound::Pointer(1..) | Bound::DevicePointer(_)))
    }
}

pub(crate) struct KernelLaunch {
    planned: Arc<Planned>,
    packed: Packed,
}

impl Kernel {
    /// A range with no work-items gives a command that does nothing.
    #[inline]
    pub fn launch(&self, queue: &Queue, shape: &Shape) -> Result<Command> {
        Ok(self.prepare(queue, shape)?.map_or(Command::marker(), Command::launch))
    }

    /// The local size that a launch of this shape would get.
    pub fn suggest_local_size(&self, queue: &Queue, shape: &Shape) -> Result<[u32; 3]> {
        let launch = self.prepare(queue, shape)?;
        let launch = launch.ok_or_else(|| error!(CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty"))?;
        Ok(launch.planned.plan.range().local_size)
    }

    #[inline]
    fn prepare(&self, queue: &Queue, shape: &Shape) -> Result<Option<Arc<KernelLaunch>>> {
        queue.context.owns(self.context(), "kernel")?;
        let device = queue.device_index;
        let instance = self.instance(device)?;
        let mut state = lock(&self.state);
        let last = state.last_plan.as_ref().filter(|last| last.shape == *shape && last.device == device);
        if let Some(pending) = last.and_then(|_| state.last_launch.upgrade()) {
            return Ok(Some(pending));
        }
        let (packed, local_bytes) = Packed::new(queue, instance.info(), &state)?;
        if let Some(residency) = &queue.context.engines[device].residency {
            let objects = packed.bindings.iter().map(|binding| &binding.object);
            residency.check_fit(objects.chain(&instance.program.variables))?;
        }
        let apart = packed.are_apart(&state.arguments) && state.device_pointers.is_empty();
        let words = KnownWords::of(instance.info(), &packed.block);
        let Some(planned) = last
            .filter(|last| {
                (last.local_argument_bytes, last.buffers_apart) == (local_bytes, apart) && last.known_words == words
            })
            .cloned()
        else {
            drop(state);
            let planned = self.plan(queue, instance, shape, local_bytes, apart, words)?;
            return Ok(planned.map(|planned| Arc::new(KernelLaunch { planned, packed })));
        };
        let launch = Arc::new(KernelLaunch { planned, packed });
        // The ranges of a checked launch go out of date as shared memory and mappings come and go.
        if launch.packed.permissions.is_none() {
            state.last_launch = Arc::downgrade(&launch);
        }
        Ok(Some(launch))
    }

    #[inline(never)]
    fn plan(
        &self,
        queue: &Queue,
        instance: &Instance,
        shape: &Shape,
        local_argument_bytes: u64,
        buffers_apart: bool,
        known_words: KnownWords,
    ) -> Result<Option<Arc<Planned>>> {
        let (info, device) = (instance.info(), &queue.device().properties);
        let local_size = shape.check(info, device)?;
        let Shape { dimensions, offset, global_size, .. } = *shape;
        if global_size.contains(&0) {
            return Ok(None);
        }
        let (name, room) = (&info.name, device.local_memory_bytes);
        ensure!(
            local_argument_bytes <= room,
            CL_OUT_OF_RESOURCES,
            "the local arguments of {name} take {local_argument_bytes} bytes, and the device has {room}"
        );
        let request =
            Request { dimensions, offset, global_size, local_size, local_argument_bytes, buffers_apart, known_words };
        let plan = instance.code.plan(&request).map_err(|refusal| match refusal {
            Refusal::WorkGroupSize(why) => error!(CL_INVALID_WORK_GROUP_SIZE, "{why}"),
            Refusal::Resources(why) => error!(CL_OUT_OF_RESOURCES, "{why}"),
        })?;
        let (device, instance) = (queue.device_index, instance.clone());
        let planned = Arc::new(Planned {
            shape: *shape,
            device,
            local_argument_bytes,
            buffers_apart,
            known_words,
            instance,
            plan,
        });
        let mut state = lock(&self.state);
        state.last_launch = Weak::new();
        let replaced = state.last_plan.replace(planned.clone());
        drop(state);
        drop(replaced);
        Ok(Some(planned))
    }
}

impl KernelLaunch {
    #[inline]
    pub fn plan(&self) -> &dyn Plan {
        &*self.planned.plan
    }

    /// Waits until the kernel has code.
    #[inline]
    pub fn prepare(&self, is_timed: bool) -> Result<()> {
        let (Planned { instance, plan, .. }, settings) = (&*self.planned, epicl_config::settings());
        let prepared = match settings.log || settings.profile {
            true => wait_for_code(&instance.program.executable, instance.index, || plan.prepare(is_timed)),
            false => plan.prepare(is_timed),
        };
        prepared.map_err(|why| error!(CL_OUT_OF_RESOURCES, "{why}"))
    }

    #[inline]
    pub fn run(&self, queue: &Queue, progress: &mut Progress) -> Result<()> {
        let (Instance { program, index, .. }, settings) = (&self.planned.instance, queue.context.settings);
        if !(settings.check || settings.profile) {
            let outcome = self.start(queue, progress)?;
            return progress.record(outcome);
        }
        let (watch, issued) = (Watch::start(&program.executable, *index), progress.tickets.len());
        let mut outcome = self.start(queue, progress)?;
        match progress.tickets.get(issued) {
            Some(&ticket) => progress.watches.push((ticket, watch)),
            None => watch.end(&mut outcome),
        }
        progress.record(outcome)
    }

    #[inline]
    fn start(&self, queue: &Queue, progress: &mut Progress) -> Result<Outcome> {
        let Planned { instance, plan, device, .. } = &*self.planned;
        let Packed { block, bindings, permissions } = &self.packed;
        let (context, variables) = (&queue.context, instance.program.variables.as_ref());
        let mut run = |arguments: &[u8], buffers: Option<&[u64]>, address: u64| {
            let size = variables.map_or(0, |memory| memory.size);
            let ranges = permissions.as_ref().map_or(Vec::new(), |allowed| allowed.ranges(buffers, address, size));
            let launch = Launch { arguments, variables: address, ranges: &ranges };
            if let Some(ticket) = plan.issue(&launch, &progress.after, progress.is_timed) {
                progress.tickets.push(ticket);
                return Outcome::default();
            }
            // SAFETY: the launch holds every object whose address it passes, and they do not move meanwhile.
            unsafe { plan.run(&launch) }
        };
        let Some(residency) = &context.engines[*device].residency else {
            for Binding { object, access, .. } in bindings.iter() {
                object.use_on_host(&(0..object.size), *access)?;
            }
            let variables = variables.map_or(0, |memory| memory.address() as u64);
            return Ok(run(block, None, variables));
        };
        let image = |address| instance.program.executable.variables().image(address);
        let pinned = variables.map(|memory| Need { memory, access: Access::ReadWrite, pinned_image: Some(&image) });
        let buffers =
            bindings.iter().map(|binding| Need { memory: &binding.object, access: binding.access, pinned_image: None });
        let needs: Vec<_> = pinned.into_iter().chain(buffers).collect();
        residency.use_on_device(&needs, |addresses| {
            let mut block = block.clone();
            let (pinned, buffers) = addresses.split_at(needs.len() - bindings.len());
            for (binding, &address) in bindings.iter().zip(buffers) {
                let Some(index) = binding.index else { continue };
                let parameter = &instance.info().args[index as usize];
                // An image's descriptor begins with its address.
                put(&mut block[parameter.offset as usize..][..parameter.size.min(8) as usize], address);
            }
            run(&block, Some(buffers), pinned.first().copied().unwrap_or(0))
        })
    }
}
