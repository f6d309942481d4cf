//! Copies and fills. A range of a buffer, a rectangle of one and a region of an image are all boxes of bytes.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;

use super::{Access, Memory};
use crate::{Context, Result, ensure};

/// Bytes per row, rows per slice, and slices.
#[derive(Clone, Copy, Debug)]
pub struct Region(pub [usize; 3]);

impl Region {
    pub fn bytes(size: usize) -> Self {
        Self([size, 1, 1])
    }

    pub(super) fn total(self) -> usize {
        self.0.iter().fold(1, |total, &size| total.saturating_mul(size))
    }
}

/// Where a region lies. Sums that overflow stop at the largest `usize`, which is outside every object.
#[derive(Clone, Debug)]
pub struct Layout {
    /// From the region's first byte to its last.
    pub bytes: Range<usize>,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Layout {
    pub fn linear(offset: usize, size: usize) -> Self {
        Self { bytes: offset..offset.saturating_add(size), row_pitch: size, slice_pitch: size }
    }

    /// The region with no gaps.
    pub fn packed(offset: usize, region: Region) -> Self {
        let [width, rows, _] = region.0;
        Self::strided([offset, 0, 0], region, width, width.saturating_mul(rows))
    }

    /// No size of the region may be 0.
    pub(super) fn strided(origin: [usize; 3], region: Region, row_pitch: usize, slice_pitch: usize) -> Self {
        let offset = |[x, y, z]: [usize; 3]| {
            x.saturating_add(y.saturating_mul(row_pitch)).saturating_add(z.saturating_mul(slice_pitch))
        };
        let ([width, rows, slices], start) = (region.0, offset(origin));
        Self { bytes: start..start.saturating_add(offset([width, rows - 1, slices - 1])), row_pitch, slice_pitch }
    }

    /// The region's bytes, as one range if it has no gaps and else row by row.
    pub(super) fn runs(&self, region: Region) -> impl Iterator<Item = Range<usize>> + use<> {
        let [width, rows, slices] = if self.bytes.len() == region.total() { [region.total(), 1, 1] } else { region.0 };
        let (start, row_pitch, slice_pitch) = (self.bytes.start, self.row_pitch, self.slice_pitch);
        let starts = (0..slices).flat_map(move |z| (0..rows).map(move |y| start + z * slice_pitch + y * row_pitch));
        starts.map(move |start| start..start + width)
    }

    /// With pitches as the application gives them, where 0 means no gap.
    pub fn with_pitches(origin: [usize; 3], region: Region, row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        let [width, rows, _] = region.0;
        ensure!(region.total() > 0, CL_INVALID_VALUE, "the region {:?} is empty", region.0);
        let row_pitch = if row_pitch == 0 { width } else { row_pitch };
        ensure!(row_pitch >= width, CL_INVALID_VALUE, "the row pitch {row_pitch} is less than a row of {width} bytes");
        let slice = row_pitch.saturating_mul(rows);
        let slice_pitch = if slice_pitch == 0 { slice } else { slice_pitch };
        ensure!(slice_pitch >= slice, CL_INVALID_VALUE, "the slice pitch {slice_pitch} is less than {slice} bytes");
        Ok(Self::strided(origin, region, row_pitch, slice_pitch))
    }
}

/// The application's memory.
#[derive(Clone, Copy, Debug)]
pub struct HostPointer(usize);

impl HostPointer {
    /// `None` for null.
    ///
    /// # Safety
    /// The bytes that a command or a memory object is told to use here must stay valid for as long as it lasts.
    pub unsafe fn new(pointer: *const std::ffi::c_void) -> Option<Self> {
        (!pointer.is_null()).then_some(Self(pointer as usize))
    }

    pub fn address(self) -> usize {
        self.0
    }
}

/// One side of a transfer.
pub struct Place {
    pub(super) object: Option<Arc<Memory>>,
    pub(super) base: usize,
    pub(super) layout: Layout,
}

impl Place {
    pub fn host(pointer: HostPointer, layout: Layout) -> Self {
        Self { object: None, base: pointer.0, layout }
    }

    pub fn inside(object: Arc<Memory>, layout: Layout) -> Result<Self> {
        object.check_range(&layout.bytes)?;
        Ok(Self { base: object.address, object: Some(object), layout })
    }

    /// An object of just the region's bytes, if they are an object's and have no gaps.
    pub(super) fn view(&self, region: Region) -> Option<Arc<Memory>> {
        let object = self.object.clone().filter(|_| self.is_packed(region) && region.total() > 0)?;
        let flags = object.flags;
        Some(Arc::new(Memory::view(object, flags, self.layout.bytes.start, region.total())))
    }

    pub(super) fn start(&self) -> usize {
        self.base.saturating_add(self.layout.bytes.start)
    }

    /// The addresses of the rows, which rise.
    pub(super) fn rows(&self, Region([_, rows, slices]): Region) -> impl Iterator<Item = usize> {
        let (start, Layout { row_pitch, slice_pitch, .. }) = (self.start(), self.layout.clone());
        (0..slices).flat_map(move |z| (0..rows).map(move |y| start + z * slice_pitch + y * row_pitch))
    }

    pub(super) fn is_packed(&self, region: Region) -> bool {
        self.layout.bytes.len() == region.total()
    }

    /// Whether the spans from first byte to last have a byte in common.
    pub(super) fn meets(&self, other: &Self) -> bool {
        let end = |place: &Self| place.base.saturating_add(place.layout.bytes.end);
        self.start() < end(other) && other.start() < end(self)
    }

    /// Whether the two regions have a byte in common.
    pub(crate) fn overlaps(&self, region: Region, other: &Self, other_region: Region) -> bool {
        let mut theirs = other.rows(other_region).peekable();
        self.meets(other)
            && self.rows(region).any(|ours| {
                while theirs.next_if(|&row| row + other_region.0[0] <= ours).is_some() {}
                theirs.peek().is_some_and(|&row| row < ours + region.0[0])
            })
    }

    fn prepare(&self, access: Access) -> Result<()> {
        self.object.as_ref().map_or(Ok(()), |object| object.use_on_host(&self.layout.bytes, access))
    }

    fn prepare_to_write(&self, region: Region) -> Result<()> {
        self.prepare(if self.is_packed(region) { Access::Overwrite } else { Access::Write })
    }
}

pub(crate) fn copy(context: &Context, from: &Place, to: &Place, region: Region) -> Result<()> {
    from.prepare(Access::Read)?;
    to.prepare_to_write(region)?;
    let may_overlap = from.meets(to);
    // SAFETY: a place in an object was checked against its size, and a host pointer is the application's promise.
    // They can overlap where a buffer is read into its own host pointer.
    let copy = |to: usize, from: usize, bytes| unsafe {
        match may_overlap {
            true if to == from => {}
            true => std::ptr::copy(from as *const u8, to as *mut u8, bytes),
            false => context.host.copy(to as *mut u8, from as *const u8, bytes),
        }
    };
    if from.is_packed(region) && to.is_packed(region) {
        copy(to.start(), from.start(), region.total());
    } else {
        to.rows(region).zip(from.rows(region)).for_each(|(to, from)| copy(to, from, region.0[0]));
    }
    Ok(())
}

pub(crate) fn fill(context: &Context, to: &Place, region: Region, pattern: &[u8]) -> Result<()> {
    to.prepare_to_write(region)?;
    // SAFETY: as in `copy`; the command checked the pattern.
    let fill = |to: usize, bytes| unsafe { context.host.fill(to as *mut u8, bytes, pattern) };
    if to.is_packed(region) {
        fill(to.start(), region.total());
    } else {
        to.rows(region).for_each(|row| fill(row, region.0[0]));
    }
    Ok(())
}
