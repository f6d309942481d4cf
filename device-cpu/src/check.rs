//! The table and the shadow memory of a checked launch.

use epicl_abi::check::{self, Fault, Object, Range, Table};
use epicl_abi::{KernelInfo, NdRange};
use memmap2::{Advice, MmapMut, MmapOptions};
use std::io;

/// One launch reports this many places at most.
const REPORTS: u64 = 32;
/// Large pages save a large history most of its page faults, and would waste a small one's time.
const LARGE_HISTORY_BYTES: u64 = 8 << 20;

pub(crate) struct Checked {
    table: Table,
    bytes: MmapMut,
    _shadows: Vec<MmapMut>,
}

/// Pages that the kernel does not reach cost nothing.
#[derive(Default)]
struct Shadows(Vec<MmapMut>);

impl Shadows {
    fn add(&mut self, bytes: u64) -> io::Result<&MmapMut> {
        let bytes = usize::try_from(bytes).map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.0.push(MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?);
        Ok(&self.0[self.0.len() - 1])
    }

    /// Objects that overlap share one history. Those that nothing may write need none.
    fn add_histories(&mut self, objects: &mut [Object]) -> io::Result<()> {
        let is_global = |object: &Object| !object.has(check::LOCAL) && (1..u64::MAX).contains(&object.size);
        let mut objects: Vec<_> = objects.iter_mut().enumerate().filter(|(_, object)| is_global(object)).collect();
        objects.sort_by_key(|(_, object)| object.start);
        let mut rest = &mut objects[..];
        while let Some((_, first)) = rest.first() {
            let (start, mut end, mut count) = (first.start & !3, first.start + first.size, 1);
            while let Some((_, next)) = rest.get(count).filter(|(_, next)| next.start < end) {
                (end, count) = (end.max(next.start + next.size), count + 1);
            }
            let overlapping;
            (overlapping, rest) = rest.split_at_mut(count);
            let writable = overlapping.iter().filter(|(_, object)| !object.has(check::READ_ONLY));
            let writers = writable.fold(0, |writers, &(index, _)| writers | Object::writer(index));
            if writers == 0 {
                continue;
            }
            let bytes = (end.next_multiple_of(4) - start) * u64::from(check::HISTORY_SCALE);
            let memory = self.add(bytes)?;
            if bytes >= LARGE_HISTORY_BYTES {
                let _ = memory.advise(Advice::HugePage);
            }
            let history = (memory.as_ptr() as u64).wrapping_sub(start.wrapping_mul(check::HISTORY_SCALE.into()));
            overlapping.iter_mut().for_each(|(_, object)| (object.history, object.writers) = (history, writers));
        }
        Ok(())
    }
}

impl Checked {
    /// `local_bytes` counts the kernel's variables and its arguments.
    pub fn new(
        ranges: &[Range],
        kernel: &KernelInfo,
        range: &NdRange,
        local_bytes: usize,
        threads: usize,
    ) -> io::Result<Self> {
        let (mut table, mut shadows) = (Table::new(ranges, kernel, REPORTS), Shadows::default());
        let (groups, items) = (range.groups().iter().product::<u64>(), range.local_size.iter().product::<u32>());
        let header = &mut table.header;
        header.state_count = groups.min(threads as u64);
        // The kernel's description of each variable, which is in local memory too, outweighs its shadow's padding.
        header.local_bytes = (local_bytes as u64).next_multiple_of(64);
        let state_bytes = u64::from(check::STATE_BYTES) + header.local_bytes * u64::from(1 + check::HISTORY_SCALE);
        header.states = shadows.add(header.state_count * state_bytes)?.as_ptr() as u64;
        header.items = items.into();
        header.releases =
            shadows.add(groups.saturating_mul(((items + 1) * check::RELEASE_BYTES).into()))?.as_ptr() as u64;
        let item_bits = items.max(check::EVENTS).next_power_of_two().ilog2();
        let tick_bits = check::TICKET_BITS.saturating_sub(item_bits + groups.next_power_of_two().ilog2());
        (header.item_bits, header.tick_bits) = (item_bits.into(), tick_bits.min(u32::BITS - 1).into());
        header.strict_writes = epicl_config::settings().check_same_value.into();
        shadows.add_histories(&mut table.objects)?;
        let contents = table.to_bytes();
        let mut bytes = MmapMut::map_anon(contents.len())?;
        bytes.copy_from_slice(&contents);
        Ok(Self { table, bytes, _shadows: shadows.0 })
    }

    pub fn address(&mut self) -> u64 {
        self.bytes.as_mut_ptr() as u64
    }

    pub fn faults(&self, kernel: &KernelInfo, range: &NdRange) -> Vec<Fault> {
        self.table.faults(&self.bytes, kernel, range)
    }
}
