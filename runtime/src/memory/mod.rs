//! Buffers and images. Each has its home in host memory. A sub-buffer, or an image made from another object, is a
//! view of its root's bytes; where those bytes are current is tracked on the root (see `residency`).

mod defined;
mod fixed;
mod flags;
pub mod image;
pub(crate) mod in_place;
mod mappings;
mod pixel;
mod ranges;
mod residency;
mod shared;
mod transfer;

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_MEM_OBJECT, CL_INVALID_VALUE, CL_MEM_COPY_HOST_PTR,
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, CL_MISALIGNED_SUB_BUFFER_OFFSET,
    cl_mem_flags, cl_mem_properties,
};

use crate::device::HostMemory;
use crate::process::lock;
use crate::{Context, Destructors, Header, Result, ensure, fail};
pub(crate) use fixed::FixedBuffers;
pub use flags::{Access, Flags};
pub use image::Image;
use mappings::Mappings;
use residency::Holders;
pub(crate) use residency::{Need, Residency};
pub use shared::{Allocation, SharedAllocations, SharedKind};
pub use transfer::{HostPointer, Layout, Place, Region};
pub(crate) use transfer::{copy, fill};

/// Of every buffer and sub-buffer, in bytes.
pub const ALIGNMENT: usize = epicl_abi::launch::ALIGNMENT as usize;

/// Host memory that the runtime owns.
struct Block {
    host: Arc<dyn HostMemory>,
    /// Where the allocation begins, which is before `start` if the alignment is above what [`HostMemory`] gives.
    base: usize,
    allocated: usize,
    base_alignment: usize,
    start: usize,
}

impl Block {
    fn new(host: &Arc<dyn HostMemory>, bytes: usize, alignment: usize) -> Result<Self> {
        const PAGE_BYTES: usize = 4096;
        /// Programs written for GPUs overrun small buffers unnoticed. That should not reach the host's heap.
        const GRANULE_BYTES: usize = 256;
        let alignment = alignment.max(ALIGNMENT);
        let base_alignment = alignment.min(PAGE_BYTES);
        let allocated = (bytes + alignment - base_alignment).next_multiple_of(GRANULE_BYTES);
        let Some(base) = host.allocate(allocated, base_alignment) else {
            fail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for {bytes} bytes")
        };
        let base = base.as_ptr() as usize;
        Ok(Self { host: host.clone(), base, allocated, base_alignment, start: base.next_multiple_of(alignment) })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let base = NonNull::new(self.base as *mut u8).expect("an allocation is not null");
        // SAFETY: these are the values of the allocation, and every user of the bytes holds their owner.
        unsafe { self.host.free(base, self.allocated, self.base_alignment) };
    }
}

enum Home {
    Owned {
        _block: Block,
    },
    /// `CL_MEM_USE_HOST_PTR`.
    Borrowed,
    View(Arc<Memory>),
}

#[repr(C)]
pub struct Memory {
    header: Header,
    pub flags: Flags,
    pub size: usize,
    pub image: Option<Image>,
    /// As the application gave them.
    pub properties: Vec<cl_mem_properties>,
    pub destructors: Destructors,
    address: usize,
    home: Home,
    /// Of a root: what the address of each copy is a multiple of.
    alignment: usize,
    /// Of a root: the separate memories that have a copy of it.
    holders: Holders,
    /// Of a root: its address on each device of the context, if it never moves.
    fixed_addresses: OnceLock<Box<[u64]>>,
    mappings: Mutex<Mappings>,
    defined: defined::Defined,
    pub context: Arc<Context>,
}

impl Memory {
    fn new(context: Arc<Context>, flags: Flags, size: usize, address: usize, home: Home) -> Self {
        Self {
            header: Header::default(),
            context,
            flags,
            size,
            image: None,
            properties: Vec::new(),
            destructors: Destructors::default(),
            address,
            home,
            alignment: ALIGNMENT,
            holders: Holders::default(),
            fixed_addresses: OnceLock::new(),
            mappings: Mutex::default(),
            defined: Default::default(),
        }
    }

    fn allocate(context: Arc<Context>, flags: Flags, size: usize, alignment: usize) -> Result<Self> {
        let block = Block::new(&context.host, size, alignment)?;
        let mut object = Self::new(context, flags, size, block.start, Home::Owned { _block: block });
        object.alignment = alignment.max(ALIGNMENT);
        Ok(object)
    }

    fn view(parent: Arc<Self>, flags: Flags, offset: usize, size: usize) -> Self {
        Self::new(parent.context.clone(), flags, size, parent.address + offset, Home::View(parent))
    }

    pub fn buffer(
        context: Arc<Context>,
        flags: Flags,
        size: usize,
        host: Option<HostPointer>,
        properties: Vec<cl_mem_properties>,
    ) -> Result<Arc<Self>> {
        let most = context.max_allocation_bytes();
        ensure!(size > 0 && size as u64 <= most, CL_INVALID_BUFFER_SIZE, "a buffer has 1 to {most} bytes, not {size}");
        flags.check_host_pointer(host.is_some())?;
        if let Some(room) = host.and_then(|host| Some(context.shared.find(host.address())?.bytes.end - host.address()))
        {
            ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "the shared allocation has only {room} bytes");
        }
        let mut buffer = match host {
            Some(host) if flags.has(CL_MEM_USE_HOST_PTR) => {
                Self::new(context, flags, size, host.address(), Home::Borrowed)
            }
            _ => Self::allocate(context, flags, size, ALIGNMENT)?,
        };
        buffer.properties = properties;
        let buffer = Arc::new(buffer);
        if let (Some(host), true) = (host, flags.has(CL_MEM_COPY_HOST_PTR)) {
            let to = Place::inside(buffer.clone(), Layout::linear(0, size))?;
            copy(&buffer.context, &Place::host(host, Layout::linear(0, size)), &to, Region::bytes(size))?;
        }
        Ok(buffer)
    }

    /// The block of a program's variables.
    pub(crate) fn internal(context: Arc<Context>, size: usize, alignment: usize) -> Result<Arc<Self>> {
        Self::allocate(context, Flags::new(CL_MEM_READ_WRITE)?, size, alignment).map(Arc::new)
    }

    /// Sets the first bytes of an internal block that no command uses yet.
    pub(crate) fn initialise(&self, bytes: &[u8]) {
        assert!(bytes.len() <= self.size);
        // SAFETY: the block is the runtime's own, and large enough.
        unsafe { self.context.host.copy(self.address as *mut u8, bytes.as_ptr(), bytes.len()) };
    }

    pub fn sub_buffer(self: Arc<Self>, flags: cl_mem_flags, offset: usize, size: usize) -> Result<Arc<Self>> {
        ensure!(self.parent().is_none(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
        let flags = self.flags.narrowed(flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
        self.check_range(&Layout::linear(offset, size).bytes)?;
        let is_aligned = offset.is_multiple_of(ALIGNMENT);
        ensure!(is_aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin {offset} is not a multiple of {ALIGNMENT}");
        Ok(Arc::new(Self::view(self, flags, offset, size)))
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn parent(&self) -> Option<&Arc<Self>> {
        match &self.home {
            Home::View(parent) => Some(parent),
            _ => None,
        }
    }

    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent().map_or(self, |parent| parent.root())
    }

    fn check_range(&self, bytes: &Range<usize>) -> Result<()> {
        let size = self.size;
        ensure!(bytes.end <= size, CL_INVALID_VALUE, "bytes {bytes:?} are outside an object of {size} bytes");
        Ok(())
    }

    /// Where these bytes of the object lie in its root.
    fn in_root(self: &Arc<Self>, bytes: &Range<usize>) -> Range<usize> {
        let offset = self.address - self.root().address;
        offset + bytes.start..offset + bytes.end
    }

    /// Makes these bytes current in host memory, and notes if the host changes them.
    #[inline]
    pub(crate) fn use_on_host(self: &Arc<Self>, bytes: &Range<usize>, access: Access) -> Result<()> {
        let root = self.root();
        match root.holders.is_empty() {
            true => Ok(()),
            false => root.holders.all().iter().try_for_each(|holder| holder.share(root, self.in_root(bytes), access)),
        }
    }

    /// Records a mapping and gives its address. Nothing is copied: the application gets the object's home.
    pub fn map(&self, layout: Layout, region: Region, access: Access) -> Result<usize> {
        self.check_range(&layout.bytes)?;
        self.flags.check_host_access(access)?;
        let address = self.address + layout.bytes.start;
        lock(&self.mappings).insert(layout, region, access)?;
        Ok(address)
    }

    /// Forgets a mapping, and gives the bytes that the host may have changed.
    pub fn unmap(&self, address: usize) -> Result<Range<usize>> {
        lock(&self.mappings).remove(address.wrapping_sub(self.address))
    }

    /// The object's bytes that are mapped, through itself or an object that it is a view of.
    pub(crate) fn mapped(&self) -> Vec<(Range<usize>, Access)> {
        let mut mapped = lock(&self.mappings).runs();
        if let Some(parent) = self.parent() {
            let place = |byte: usize| byte.saturating_sub(self.address - parent.address).min(self.size);
            let inherited = parent.mapped().into_iter().map(|(run, access)| (place(run.start)..place(run.end), access));
            mapped.extend(inherited.filter(|(run, _)| !run.is_empty()));
        }
        mapped
    }

    pub fn map_count(&self) -> usize {
        lock(&self.mappings).len()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if !self.holders.is_empty() {
            self.holders.all().iter().for_each(|holder| holder.forget(self));
        }
        if let Some(addresses) = self.fixed_addresses.get() {
            self.context.fixed_buffers.forget(addresses);
        }
        self.destructors.run();
    }
}
