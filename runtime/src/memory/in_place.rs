//! Copies, fills and writes that a pipelined device does in its own memory, so that fewer bytes cross its link.
//!
//! Each gives `None` where the host should do the work, also if the device cannot: the host then meets the error only
//! if it needs bytes that are there.

use super::{Access, Need, Place, Region};
use crate::Queue;
use crate::pipeline::Ticket;

/// A smaller write goes to the object's home, and travels with the next launch, which spares it a round trip.
const MIN_DIRECT_WRITE_BYTES: usize = 64 << 10;

/// Calls `work` with the places' addresses on the device.
fn on_device<T, const N: usize>(
    queue: &Queue,
    places: [(&Place, Access); N],
    region: Region,
    work: impl FnOnce(&[u64]) -> T,
) -> Option<T> {
    let views = places.iter().map(|(place, _)| place.view(region)).collect::<Option<Vec<_>>>()?;
    let need = |(memory, (_, access))| Need { memory, access, pinned_image: None };
    let residency = queue.residency()?;
    residency.check_fit(views.iter()).ok()?;
    residency.use_on_device(&views.iter().zip(places).map(need).collect::<Vec<_>>(), work).ok()
}

pub fn copy(queue: &Queue, from: &Place, to: &Place, region: Region) -> Option<Ticket> {
    let (pipeline, bytes) = (queue.pipeline()?, region.total());
    if let Some(source) = &from.object {
        let is_there = source.root().holders.contains(queue.residency()?);
        let copy = |addresses: &[u64]| pipeline.copy(addresses[1], addresses[0], bytes as u64);
        let places = [(from, Access::Read), (to, Access::Overwrite)];
        return (is_there && !from.meets(to)).then(|| on_device(queue, places, region, copy))?;
    }
    // Another device of the context might need the bytes, and would have to fetch them back.
    if bytes < MIN_DIRECT_WRITE_BYTES || !from.is_packed(region) || queue.context.devices.len() > 1 {
        return None;
    }
    // SAFETY: a host pointer is the application's promise.
    let data = unsafe { std::slice::from_raw_parts(from.start() as *const u8, bytes) };
    let memory = queue.residency()?.memory();
    on_device(queue, [(to, Access::Overwrite)], region, |addresses| {
        // A write fails only with the device, and the fence then fails too.
        let _ = memory.write(addresses[0], data);
        pipeline.fence()
    })
}

pub fn fill(queue: &Queue, to: &Place, region: Region, pattern: &[u8]) -> Option<Ticket> {
    let pipeline = queue.pipeline()?;
    on_device(queue, [(to, Access::Overwrite)], region, |addresses| {
        pipeline.fill(addresses[0], region.total() as u64, pattern)
    })
}
