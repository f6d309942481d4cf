//! Copies of buffers in the devices' separate memories, of which a context may have any number.
//!
//! A root has at most one copy in each. Which side is newer is tracked by byte range, between each copy and the root's
//! home, so only what a command touches moves, and devices may write disjoint sub-buffers at once. Bytes go from one
//! separate memory to another by way of the home, and no thread holds the locks of two.
//!
//! When a memory is full, the copies that have gone longest without use return to the host. A copy is of the whole
//! root, unless there is room only for the sub-buffers in use.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ranges::RangeSet;
use super::{ALIGNMENT, Access, Memory};
use crate::device::{Device, Failure, SeparateMemory};
use crate::process::lock;
use crate::{Error, Result, error, fail};

/// A memory object that a command uses on the device.
pub struct Need<'a> {
    pub memory: &'a Arc<Memory>,
    pub access: Access,
    /// Present if the copy must never move. It gives the first bytes, since program-scope variables hold their address.
    pub pinned_image: Option<&'a dyn Fn(u64) -> Vec<u8>>,
}

/// The separate memories that have a copy of one root.
#[derive(Default)]
pub(super) struct Holders {
    /// Spares the lock where all is on the host.
    has_any: AtomicBool,
    list: Mutex<SmallVec<[Arc<Residency>; 2]>>,
}

impl Holders {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_any.load(Ordering::Acquire)
    }

    pub fn all(&self) -> SmallVec<[Arc<Residency>; 2]> {
        lock(&self.list).clone()
    }

    pub fn contains(&self, residency: &Arc<Residency>) -> bool {
        lock(&self.list).iter().any(|holder| Arc::ptr_eq(holder, residency))
    }

    fn change(&self, change: impl FnOnce(&mut SmallVec<[Arc<Residency>; 2]>)) {
        let mut list = lock(&self.list);
        change(&mut list);
        self.has_any.store(!list.is_empty(), Ordering::Release);
    }
}

struct Resident {
    root: Weak<Memory>,
    /// The root's bytes that the copy has room for, and where the first of them is.
    span: Range<usize>,
    address: u64,
    /// The address and size of what was allocated, which is more where the root has a strict alignment.
    allocation: (u64, u64),
    newer_on_host: RangeSet,
    newer_on_device: RangeSet,
    last_use: u64,
    is_pinned: bool,
}

#[derive(Default)]
struct State {
    /// By the root's own address, which the `Weak` keeps from being used again.
    residents: FxHashMap<usize, Resident>,
    /// The last use and the key of each resident that is not pinned.
    by_age: BTreeSet<(u64, usize)>,
    uses: u64,
}

pub struct Residency {
    device: Arc<dyn Device>,
    /// Held during a launch.
    state: Mutex<State>,
    /// The keys of roots that are gone. Releasing a buffer does not wait for a launch.
    forgotten: Mutex<Vec<usize>>,
}

fn key(root: &Memory) -> usize {
    std::ptr::from_ref(root) as usize
}

/// For each root, what covers the objects' bytes in it.
fn spans<'a>(objects: impl Iterator<Item = &'a Arc<Memory>>) -> FxHashMap<usize, Range<usize>> {
    let mut spans = FxHashMap::<_, Range<usize>>::default();
    for object in objects {
        let mut bytes = object.in_root(&(0..object.size));
        bytes.start -= bytes.start % ALIGNMENT;
        let span = spans.entry(key(object.root())).or_insert(bytes.clone());
        *span = span.start.min(bytes.start)..span.end.max(bytes.end);
    }
    spans
}

fn broken(why: Failure) -> Error {
    error!(CL_OUT_OF_RESOURCES, "{why}")
}

impl Resident {
    fn address_of(&self, byte: usize) -> u64 {
        self.address + (byte - self.span.start) as u64
    }

    fn pull(&mut self, memory: &dyn SeparateMemory, root: &Memory, bytes: &Range<usize>) -> Result<()> {
        for part in self.newer_on_device.within(bytes) {
            // SAFETY: the part lies in the root's home, and no command may use bytes there that are out of date.
            let home = unsafe { std::slice::from_raw_parts_mut((root.address + part.start) as *mut u8, part.len()) };
            memory.read(self.address_of(part.start), home).map_err(broken)?;
            self.newer_on_device.remove(&part);
        }
        Ok(())
    }

    fn push(&mut self, memory: &dyn SeparateMemory, root: &Memory, bytes: &Range<usize>) -> Result<()> {
        for part in self.newer_on_host.within(bytes) {
            // SAFETY: the part lies in the root's home.
            let home = unsafe { std::slice::from_raw_parts((root.address + part.start) as *const u8, part.len()) };
            memory.write(self.address_of(part.start), home).map_err(broken)?;
            self.newer_on_host.remove(&part);
        }
        Ok(())
    }
}

impl Residency {
    pub fn new(device: Arc<dyn Device>) -> Self {
        Self { device, state: Mutex::default(), forgotten: Mutex::default() }
    }

    pub(super) fn memory(&self) -> &dyn SeparateMemory {
        self.device.separate_memory().expect("only such a device has a residency")
    }

    /// Refuses a set of objects that could not fit even in an empty memory.
    pub fn check_fit<'a>(&self, objects: impl Iterator<Item = &'a Arc<Memory>>) -> Result<()> {
        let total: u64 = spans(objects).values().map(|span| span.len() as u64).sum();
        let properties = self.device.properties();
        if total > properties.global_memory_bytes {
            let (name, room) = (&properties.name, properties.global_memory_bytes);
            fail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the command's buffers take {total} bytes, and {name} has {room}");
        }
        Ok(())
    }

    /// Prepares for a use of these bytes on the host, or in another separate memory.
    pub(super) fn share(&self, root: &Memory, bytes: Range<usize>, access: Access) -> Result<()> {
        let mut state = lock(&self.state);
        let Some(resident) = state.residents.get_mut(&key(root)) else { return Ok(()) };
        match access {
            Access::Overwrite => resident.newer_on_device.remove(&bytes),
            _ => resident.pull(self.memory(), root, &bytes)?,
        }
        if access != Access::Read {
            resident.newer_on_host.insert(bytes);
        }
        Ok(())
    }

    /// Makes the objects current on the device, and calls `work` with their addresses while nothing can move.
    pub fn use_on_device<T>(self: &Arc<Self>, needs: &[Need], work: impl FnOnce(&[u64]) -> T) -> Result<T> {
        // Before any bytes are taken to be newest there.
        if let Some(why) = self.device.pipeline().and_then(|pipeline| pipeline.loss()) {
            return Err(broken(why));
        }
        for &Need { memory, access, .. } in needs {
            let root = memory.root();
            for other in root.holders.all().iter().filter(|holder| !Arc::ptr_eq(holder, self)) {
                other.share(root, memory.in_root(&(0..memory.size)), access)?;
            }
        }
        // Declared before the guard, so that a last reference, and with it a destructor callback, outlives the lock.
        let mut evicted = Vec::new();
        let mut state = lock(&self.state);
        self.sweep(&mut state);
        state.uses += 1;
        let roots: FxHashMap<_, _> =
            needs.iter().map(|need| (key(need.memory.root()), need.memory.root().size as u64)).collect();
        let whole_roots_fit = roots.values().sum::<u64>() <= self.device.properties().global_memory_bytes;
        if !self.place_all(&mut state, needs, whole_roots_fit, &mut evicted)? {
            // Only needed copies are left, with gaps between them.
            while self.evict_oldest(&mut state, u64::MAX, &mut evicted)? {}
            if !self.place_all(&mut state, needs, false, &mut evicted)? {
                let name = &self.device.properties().name;
                fail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the command's buffers do not fit in the memory of {name}");
            }
        }
        let mut addresses = Vec::with_capacity(needs.len());
        for &Need { memory, access, .. } in needs {
            let (root, bytes) = (memory.root(), memory.in_root(&(0..memory.size)));
            let resident = state.residents.get_mut(&key(root)).expect("it has just been placed");
            match access {
                Access::Overwrite => resident.newer_on_host.remove(&bytes),
                _ => resident.push(self.memory(), root, &bytes)?,
            }
            addresses.push(resident.address_of(bytes.start));
            if access != Access::Read {
                resident.newer_on_device.insert(bytes);
            }
        }
        let result = work(&addresses);
        self.sweep(&mut state);
        Ok(result)
    }

    /// Tells whether there was room.
    fn place_all(
        self: &Arc<Self>,
        state: &mut State,
        needs: &[Need],
        whole_roots: bool,
        evicted: &mut Vec<Arc<Memory>>,
    ) -> Result<bool> {
        let (now, spans) = (state.uses, spans(needs.iter().map(|need| need.memory)));
        for (&key, span) in &spans {
            match state.residents.get_mut(&key) {
                Some(copy) if copy.span.start <= span.start && span.end <= copy.span.end => {
                    if state.by_age.remove(&(copy.last_use, key)) {
                        state.by_age.insert((now, key));
                    }
                    copy.last_use = now;
                }
                Some(_) => self.evict(state, key, evicted)?,
                None => {}
            }
        }
        for need in needs {
            let root = need.memory.root();
            let span =
                if whole_roots || need.pinned_image.is_some() { 0..root.size } else { spans[&key(root)].clone() };
            let bytes = (span.len() + root.alignment - ALIGNMENT) as u64;
            while !state.residents.contains_key(&key(root)) {
                match self.memory().allocate(bytes).map_err(broken)? {
                    Some(address) => self.settle(state, need, span.clone(), (address, bytes)),
                    None if self.evict_oldest(state, now, evicted)? => {}
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn settle(self: &Arc<Self>, state: &mut State, need: &Need, span: Range<usize>, allocation: (u64, u64)) {
        let root = need.memory.root();
        let address = allocation.0.next_multiple_of(root.alignment as u64);
        if let Some(image) = need.pinned_image {
            root.initialise(&image(address));
        }
        let mut resident = Resident {
            root: Arc::downgrade(root),
            span,
            address,
            allocation,
            newer_on_host: RangeSet::default(),
            newer_on_device: RangeSet::default(),
            last_use: state.uses,
            is_pinned: need.pinned_image.is_some(),
        };
        resident.newer_on_host.insert(0..root.size);
        if !resident.is_pinned {
            state.by_age.insert((resident.last_use, key(root)));
        }
        state.residents.insert(key(root), resident);
        root.holders.change(|holders| holders.push(self.clone()));
    }

    /// Tells whether there was a copy, last used before `use_number`, to evict.
    fn evict_oldest(&self, state: &mut State, use_number: u64, evicted: &mut Vec<Arc<Memory>>) -> Result<bool> {
        let Some(&(_, key)) = state.by_age.first().filter(|&&(last_use, _)| last_use < use_number) else {
            return Ok(false);
        };
        self.evict(state, key, evicted)?;
        Ok(true)
    }

    fn evict(&self, state: &mut State, key: usize, evicted: &mut Vec<Arc<Memory>>) -> Result<()> {
        let resident = state.residents.get_mut(&key).expect("the caller has seen it");
        if let Some(root) = resident.root.upgrade() {
            evicted.push(root.clone());
            resident.pull(self.memory(), &root, &(0..root.size))?;
            root.holders.change(|holders| holders.retain(|holder| !std::ptr::eq(&**holder, self)));
        }
        self.free(state, key);
        Ok(())
    }

    fn free(&self, state: &mut State, key: usize) {
        let Resident { allocation: (address, bytes), last_use, .. } =
            state.residents.remove(&key).expect("the caller has seen it");
        state.by_age.remove(&(last_use, key));
        self.memory().free(address, bytes);
    }

    /// Frees the copy of a root that is being dropped, now or after the running launch.
    pub(super) fn forget(&self, root: &Memory) {
        lock(&self.forgotten).push(key(root));
        if let Ok(mut state) = self.state.try_lock() {
            self.sweep(&mut state);
        }
    }

    fn sweep(&self, state: &mut State) {
        let forgotten = std::mem::take(&mut *lock(&self.forgotten));
        for key in forgotten {
            // Eviction may have come first, and the key may be a new root's by now.
            if state.residents.get(&key).is_some_and(|resident| resident.root.strong_count() == 0) {
                self.free(state, key);
            }
        }
    }
}
