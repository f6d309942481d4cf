//! Sub-devices and timers.

use epicl_runtime::{DeviceObject, Partition, Result, ensure, error, fail, process};
use opencl_sys::{
    CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_EQUALLY,
    CL_INVALID_DEVICE_PARTITION_COUNT, CL_INVALID_VALUE, cl_device_id, cl_device_partition_property, cl_uint, cl_ulong,
};

use crate::arguments::{Out, put_list};
use crate::handle::{Handle, Object};

/// # Safety
/// `properties` must be null or a list that ends as its scheme says.
unsafe fn scheme(properties: *const cl_device_partition_property, most_parts: u32) -> Result<Partition> {
    ensure!(!properties.is_null(), CL_INVALID_VALUE, "properties is null");
    let at = |index: usize| unsafe { *properties.add(index) };
    let units =
        |value: isize, code| u32::try_from(value).map_err(|_| error!(code, "{value} is not a number of compute units"));
    let (scheme, length) = match at(0) {
        CL_DEVICE_PARTITION_EQUALLY => (Partition::Equally(units(at(1), CL_INVALID_VALUE)?), 2),
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => (Partition::ByAffinityDomain(at(1) as _), 2),
        CL_DEVICE_PARTITION_BY_COUNTS => {
            let counts = (1..).map(at).take_while(|&count| count != 0).take(most_parts as usize + 1);
            let counts = counts.map(|count| units(count, CL_INVALID_DEVICE_PARTITION_COUNT));
            return Ok(Partition::ByCounts(counts.collect::<Result<_>>()?));
        }
        other => fail!(CL_INVALID_VALUE, "the partition scheme {other:#x} is not supported"),
    };
    ensure!(at(length) == 0, CL_INVALID_VALUE, "properties holds more than one partition scheme");
    Ok(scheme)
}

returning_code!(
    fn clCreateSubDevices(
        device: Handle<DeviceObject>,
        properties: *const cl_device_partition_property,
        room: cl_uint,
        devices: *mut cl_device_id,
        count: Out<cl_uint>,
    ) {
        let device = device.share()?;
        let scheme = unsafe { scheme(properties, device.max_sub_devices()) }?;
        let parts = device.part_sizes(&scheme)?.len() as cl_uint;
        if devices.is_null() {
            count.put(parts);
            return Ok(());
        }
        ensure!(room >= parts, CL_INVALID_VALUE, "the scheme makes {parts} sub-devices, and there is room for {room}");
        let parts = device.partition(scheme)?;
        unsafe { put_list(parts.into_iter().map(Object::publish), room, devices, &count) };
        Ok(())
    }

    fn clRetainDevice(device: Handle<DeviceObject>) {
        device.retain()
    }

    fn clReleaseDevice(device: Handle<DeviceObject>) {
        device.release()
    }

    fn clGetDeviceAndHostTimer(device: Handle<DeviceObject>, device_time: Out<cl_ulong>, host_time: Out<cl_ulong>) {
        device.get()?;
        ensure!(device_time.is_wanted() && host_time.is_wanted(), CL_INVALID_VALUE, "a timestamp's place is null");
        let now = process::now();
        device_time.put(now);
        host_time.put(now);
        Ok(())
    }

    fn clGetHostTimer(device: Handle<DeviceObject>, host_time: Out<cl_ulong>) {
        device.get()?;
        ensure!(host_time.is_wanted(), CL_INVALID_VALUE, "host_timestamp is null");
        host_time.put(process::now());
        Ok(())
    }
);
