//! Kernels of the shapes that other drivers have miscompiled, and the run-time checks for kernels that are wrong.

mod barriers;
mod checks;
mod cuts;
mod lanes;
mod layout;

use epicl_tests::cl::*;
use epicl_tests::{Buffer, Device};

/// Runs `body` with `out`, its ids `gid` and `lid`, the group's `size` and `n`, and compares `out` with `expected`.
#[track_caller]
fn expect(device: &Device, body: &str, [global, local]: [usize; 2], n: i32, expected: impl Fn(i32, i32) -> i32) {
    let kernel = device.kernel(format!(
        "kernel void test(global int *out, int n) {{
             int gid = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
             {body}
         }}"
    ));
    let out = device.zeros::<i32>(global);
    kernel.args(&[&out, &n]).run(&[global], &[local]);
    assert_eq!(out.read(), (0..global as i32).map(|gid| expected(gid, gid % local as i32)).collect::<Vec<_>>());
}

/// A buffer of `values` that ends where a page that may not be touched begins. The pages are never unmapped.
fn before_guard_page<'d>(device: &'d Device, values: &[i32]) -> Buffer<'d, i32> {
    let (mut buffer, bytes) = (device.buffer(values), size_of_val(values));
    let room = bytes.next_multiple_of(1 << 16);
    // SAFETY: the mapping is new, and holds the values and the guard. The buffer's old object is released.
    unsafe {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let guard = libc::mmap(std::ptr::null_mut(), room + (1 << 16), access, flags, -1, 0).byte_add(room);
        assert_eq!(libc::mprotect(guard, 1 << 16, libc::PROT_NONE), 0);
        let start = guard.byte_sub(bytes);
        start.cast::<i32>().copy_from(values.as_ptr(), values.len());
        clReleaseMemObject(buffer.id);
        buffer.id =
            epicl_tests::created(|code| clCreateBuffer(device.context, CL_MEM_USE_HOST_PTR, bytes, start, code))
                .unwrap();
    }
    buffer
}
