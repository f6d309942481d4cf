//! `cl_mem_flags` and `cl_map_flags`.

use opencl_sys::{
    CL_INVALID_HOST_PTR, CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_MAP_READ, CL_MAP_WRITE,
    CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_HOST_NO_ACCESS,
    CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR,
    CL_MEM_WRITE_ONLY, cl_map_flags, cl_mem_flags,
};

use crate::{Result, ensure, fail};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// What a command does to a range of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Changes some of them.
    Write,
    ReadWrite,
    /// Changes them all, so their old values need not be fetched.
    Overwrite,
}

impl Access {
    pub fn of_map(flags: cl_map_flags) -> Result<Self> {
        const BOTH: cl_map_flags = CL_MAP_READ | CL_MAP_WRITE;
        Ok(match flags {
            CL_MAP_READ => Self::Read,
            CL_MAP_WRITE => Self::Write,
            0 | BOTH => Self::ReadWrite,
            CL_MAP_WRITE_INVALIDATE_REGION => Self::Overwrite,
            _ => fail!(CL_INVALID_VALUE, "{flags:#x} are not valid map flags"),
        })
    }
}

/// Flags that do not contradict each other.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(flags: cl_mem_flags) -> Result<Self> {
        let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not flags of a memory object");
        let placed_twice = flags & CL_MEM_USE_HOST_PTR != 0 && flags & PLACEMENT != CL_MEM_USE_HOST_PTR;
        let agree = [KERNEL_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1);
        ensure!(agree && !placed_twice, CL_INVALID_VALUE, "the memory flags {flags:#x} exclude each other");
        Ok(Self(flags))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn has(self, any_of: cl_mem_flags) -> bool {
        self.0 & any_of != 0
    }

    /// The flags of a view, which may allow no more than these and inherits what it does not say.
    pub(super) fn narrowed(self, flags: cl_mem_flags) -> Result<Self> {
        let view = Self::new(flags)?;
        ensure!(!view.has(PLACEMENT), CL_INVALID_VALUE, "an object made from another takes no *_HOST_PTR flag");
        let widens = |group, limits| self.has(limits) && view.has(group) && !view.has(self.0 & group);
        let for_kernels = widens(KERNEL_ACCESS, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
        let for_host = widens(HOST_ACCESS, HOST_ACCESS) && !view.has(CL_MEM_HOST_NO_ACCESS);
        ensure!(!for_kernels && !for_host, CL_INVALID_VALUE, "the flags {flags:#x} allow what the parent's forbid");
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, PLACEMENT].into_iter().filter(|&group| !view.has(group));
        Ok(Self(inherited.fold(flags, |flags, group| flags | (self.0 & group))))
    }

    pub(super) fn check_host_pointer(self, is_given: bool) -> Result<()> {
        ensure!(
            is_given == self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR),
            CL_INVALID_HOST_PTR,
            "host_ptr must be given with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only then"
        );
        Ok(())
    }

    pub fn check_host_access(self, access: Access) -> Result<()> {
        let (forbidden, verb) = match access {
            Access::Read => (CL_MEM_HOST_WRITE_ONLY, "read"),
            Access::Write | Access::Overwrite => (CL_MEM_HOST_READ_ONLY, "write"),
            Access::ReadWrite => (HOST_ACCESS, "both read and write"),
        };
        let allowed = !self.has(forbidden | CL_MEM_HOST_NO_ACCESS);
        ensure!(allowed, CL_INVALID_OPERATION, "the object's CL_MEM_HOST_* flag does not let the host {verb} it");
        Ok(())
    }
}
