//! Each thread's memory for running work-groups: `local` memory, scratch, and a stack if its own is too small.

use crate::stack;
use epicl_os::float;
use epicl_os::pages::Stack;
use memmap2::MmapMut;
use std::cell::Cell;

const MARGIN: usize = epicl_abi::launch::MARGIN as usize;
/// A thread keeps no more than this between launches.
const KEPT_BYTES: usize = 64 << 20;
/// Mappings grow in steps of this size.
const GRAIN: usize = 64 << 10;
/// Any thread has room for a frame of this size.
const TRIVIAL_STACK: usize = 4 << 10;
/// For the application's signal handlers, which may run on top of a kernel.
const STACK_HEADROOM: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub local_bytes: usize,
    pub scratch_bytes: usize,
    pub stack_bytes: usize,
}

#[derive(Default)]
struct Mappings {
    arena: Option<MmapMut>,
    stack: Option<Stack>,
}

thread_local! {
    static MAPPINGS: Cell<Mappings> = Cell::default();
    /// The lowest and highest address of the thread's own stack.
    static STACK: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

fn stack_bounds() -> (usize, usize) {
    let bounds = epicl_os::thread::stack_bounds();
    (bounds.start, bounds.end)
}

fn own_stack_has(bytes: usize) -> bool {
    if bytes <= TRIVIAL_STACK {
        return true;
    }
    let (low, high) = STACK.get().unwrap_or_else(stack_bounds);
    STACK.set(Some((low, high)));
    // An application's coroutine runs outside these bounds.
    let here = (&raw const low).addr();
    (low..high).contains(&here) && (here - low).saturating_sub(STACK_HEADROOM) >= bytes
}

impl Mappings {
    fn run(&mut self, needs: Needs, mut work: impl FnMut(*mut u8, *mut u8)) -> Option<()> {
        let scratch_offset = needs.local_bytes.next_multiple_of(MARGIN) + 2 * MARGIN;
        let bytes = needs.scratch_bytes.checked_add(scratch_offset + MARGIN)?;
        self.arena.take_if(|arena| arena.len() < bytes);
        if self.arena.is_none() {
            self.arena = MmapMut::map_anon(bytes.checked_next_multiple_of(GRAIN)?).ok();
        }
        let arena = self.arena.as_mut()?.as_mut_ptr();
        let mut call = || work(arena.wrapping_add(MARGIN), arena.wrapping_add(scratch_offset));
        if own_stack_has(needs.stack_bytes) {
            float::with_default_modes(call);
            return Some(());
        }
        let bytes = needs.stack_bytes.checked_add(STACK_HEADROOM)?;
        self.stack.take_if(|stack| stack.bytes() < bytes);
        if self.stack.is_none() {
            self.stack = Stack::new(bytes.checked_next_multiple_of(GRAIN)?);
        }
        let top = self.stack.as_mut()?.top();
        // SAFETY: the mapping is this thread's, and larger than the kernel's frames.
        float::with_default_modes(|| unsafe { stack::on_stack(top, &mut call) });
        Some(())
    }
}

/// Calls `work` with the addresses of `local` and scratch memory, in a state fit for a kernel. `None` means that
/// memory ran out.
pub(crate) fn enter(needs: Needs, work: impl FnMut(*mut u8, *mut u8)) -> Option<()> {
    // While a thread or the process exits, thread-local storage is gone and a launch makes do with its own.
    let mut mappings = MAPPINGS.try_with(Cell::take).unwrap_or_default();
    let done = mappings.run(needs, work);
    mappings.arena.take_if(|arena| arena.len() > KEPT_BYTES);
    mappings.stack.take_if(|stack| stack.bytes() > KEPT_BYTES);
    let _ = MAPPINGS.try_with(|kept| kept.set(mappings));
    done
}
