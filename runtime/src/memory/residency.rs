//! Copies of buffers in a device's separate memory.
//!
//! A root has at most one copy. Which side is newer is tracked by byte range, so only what a command touches moves,
//! and two devices may write disjoint sub-buffers at once. When the memory is full, the copies that have gone longest
//! without use return to the host. A copy is of the whole root, unless there is room only for the sub-buffers in use.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use rustc_hash::FxHashMap;

use super::ranges::RangeSet;
use super::{Access, Memory};
use crate::device::{Device, Failure, SeparateMemory};
use crate::process::lock;
use crate::{Error, Result, error, fail};

/// A memory object that a command uses on the device.
pub struct Need<'a> {
    pub memory: &'a Arc<Memory>,
    pub access: Access,
    /// For program-scope variables, which hold their own address and so never move: their first bytes at an address.
    pub pinned_image: Option<&'a dyn Fn(u64) -> Vec<u8>>,
}

struct Resident {
    root: Weak<Memory>,
    /// The root's bytes that the copy has room for, and where the first of them is.
    span: Range<usize>,
    address: u64,
    newer_on_host: RangeSet,
    newer_on_device: RangeSet,
    last_use: u64,
    is_pinned: bool,
}

#[derive(Default)]
struct State {
    /// By the root's own address, which the `Weak` keeps from being used again.
    residents: FxHashMap<usize, Resident>,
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
        let bytes = object.in_root(&(0..object.size));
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

    fn memory(&self) -> &dyn SeparateMemory {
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

    pub fn use_on_host(&self, root: &Memory, bytes: Range<usize>, access: Access) -> Result<()> {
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
    pub fn use_on_device<T>(&self, needs: &[Need], work: impl FnOnce(&[u64]) -> T) -> Result<T> {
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
        &self,
        state: &mut State,
        needs: &[Need],
        whole_roots: bool,
        evicted: &mut Vec<Arc<Memory>>,
    ) -> Result<bool> {
        let (now, spans) = (state.uses, spans(needs.iter().map(|need| need.memory)));
        for (&key, span) in &spans {
            match state.residents.get_mut(&key) {
                Some(copy) if copy.span.start <= span.start && span.end <= copy.span.end => copy.last_use = now,
                Some(_) => self.evict(state, key, evicted)?,
                None => {}
            }
        }
        for need in needs {
            let root = need.memory.root();
            let span = if whole_roots { 0..root.size } else { spans[&key(root)].clone() };
            while !state.residents.contains_key(&key(root)) {
                match self.memory().allocate(span.len() as u64).map_err(broken)? {
                    Some(address) => Self::settle(state, need, span.clone(), address),
                    None if self.evict_oldest(state, now, evicted)? => {}
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn settle(state: &mut State, need: &Need, span: Range<usize>, address: u64) {
        let root = need.memory.root();
        if let Some(image) = need.pinned_image {
            root.initialise(&image(address));
        }
        let mut resident = Resident {
            root: Arc::downgrade(root),
            span,
            address,
            newer_on_host: RangeSet::default(),
            newer_on_device: RangeSet::default(),
            last_use: state.uses,
            is_pinned: need.pinned_image.is_some(),
        };
        resident.newer_on_host.insert(0..root.size);
        state.residents.insert(key(root), resident);
        root.is_resident.store(true, Ordering::Release);
    }

    /// Tells whether there was a copy, last used before `use_number`, to evict.
    fn evict_oldest(&self, state: &mut State, use_number: u64, evicted: &mut Vec<Arc<Memory>>) -> Result<bool> {
        let candidates = state.residents.iter().filter(|(_, copy)| !copy.is_pinned && copy.last_use < use_number);
        let Some((&key, _)) = candidates.min_by_key(|(_, copy)| copy.last_use) else { return Ok(false) };
        self.evict(state, key, evicted)?;
        Ok(true)
    }

    fn evict(&self, state: &mut State, key: usize, evicted: &mut Vec<Arc<Memory>>) -> Result<()> {
        let resident = state.residents.get_mut(&key).expect("the caller has seen it");
        if let Some(root) = resident.root.upgrade() {
            evicted.push(root.clone());
            resident.pull(self.memory(), &root, &(0..root.size))?;
            root.is_resident.store(false, Ordering::Release);
        }
        self.memory().free(resident.address, resident.span.len() as u64);
        state.residents.remove(&key);
        Ok(())
    }

    /// Frees the copy of a root that is being dropped, now or after the running launch.
    pub fn forget(&self, root: &Memory) {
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
                let resident = state.residents.remove(&key).expect("it has just been seen");
                self.memory().free(resident.address, resident.span.len() as u64);
            }
        }
    }
}
