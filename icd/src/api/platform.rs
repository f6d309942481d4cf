//! The platform, and finding devices.

use epicl_abi::features;
use epicl_runtime::{Result, ensure};
use opencl_sys::{
    CL_DEVICE_NOT_FOUND, CL_INVALID_VALUE, CL_PLATFORM_EXTENSIONS, CL_PLATFORM_EXTENSIONS_WITH_VERSION,
    CL_PLATFORM_HOST_TIMER_RESOLUTION, CL_PLATFORM_ICD_SUFFIX_KHR, CL_PLATFORM_NAME, CL_PLATFORM_NUMERIC_VERSION,
    CL_PLATFORM_PROFILE, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION, CL_SUCCESS, cl_device_id, cl_device_type, cl_int,
    cl_platform_id, cl_platform_info, cl_uint, cl_ulong, cl_version,
};

use super::device_info::{NUMERIC_VERSION, extension_version, version_string};
use crate::answer::{one, string, unknown, versioned};
use crate::arguments::{Out, put_list};
use crate::handle::{Handle, Object};
use crate::platform::Platform;

/// Null names the one platform too.
fn named(platform: &Handle<Platform>) -> Result<&Platform> {
    Ok(platform.optional()?.unwrap_or(Platform::get()))
}

fn check_listing<T>(room: cl_uint, array: *mut T, count: &Out<cl_uint>) -> Result<()> {
    let is_valid = if array.is_null() { count.is_wanted() } else { room > 0 };
    ensure!(is_valid, CL_INVALID_VALUE, "there is no room for the list or for its length");
    Ok(())
}

/// Those that every device has.
fn extensions(platform: &Platform) -> impl Iterator<Item = &'static str> {
    let of_first = features::extensions(platform.devices[0].target());
    of_first.filter(|name| platform.devices.iter().all(|device| device.supports(name)))
}

returning_code!(
    fn clGetPlatformIDs(room: cl_uint, platforms: *mut cl_platform_id, count: Out<cl_uint>) {
        check_listing(room, platforms, &count)?;
        unsafe { put_list([Platform::get().handle()].into_iter(), room, platforms, &count) };
        Ok(())
    }

    fn clGetDeviceIDs(
        platform: Handle<Platform>,
        device_type: cl_device_type,
        room: cl_uint,
        devices: *mut cl_device_id,
        count: Out<cl_uint>,
    ) {
        let platform = named(&platform)?;
        check_listing(room, devices, &count)?;
        let found = platform.devices_of_type(device_type).inspect_err(|error| {
            // Many programs read the count without looking at the code.
            if error.code == CL_DEVICE_NOT_FOUND {
                count.put(0);
            }
        })?;
        unsafe { put_list(found.iter().map(|device| device.handle()), room, devices, &count) };
        Ok(())
    }

    /// The compiler holds nothing between builds that is worth giving back.
    fn clUnloadPlatformCompiler(platform: Handle<Platform>) {
        platform.get().map(drop)
    }
);

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

answering!(
    fn clGetPlatformInfo(platform: Handle<Platform>, name: cl_platform_info) {
        let platform = named(&platform)?;
        Ok(match name {
            CL_PLATFORM_PROFILE => string("FULL_PROFILE"),
            CL_PLATFORM_VERSION => string(version_string()),
            CL_PLATFORM_NUMERIC_VERSION => one::<cl_version>(NUMERIC_VERSION),
            CL_PLATFORM_NAME => string(&epicl_config::settings().platform_name),
            CL_PLATFORM_VENDOR => string("The epicl project"),
            CL_PLATFORM_EXTENSIONS => string(extensions(platform).collect::<Vec<_>>().join(" ")),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => versioned(extensions(platform).map(extension_version)),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => one::<cl_ulong>(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => string("EPICL"),
            _ => return Err(unknown(name)),
        })
    }
);
