//! The one table of what each device can do. Device queries and the language's macros both come from it.

use crate::Target;

#[derive(Clone, Copy)]
enum On {
    Both,
    Cpu,
    Epiphany,
}

const EXTENSIONS: &[(&str, On)] = &[
    ("cl_khr_icd", On::Both),
    ("cl_khr_byte_addressable_store", On::Both),
    ("cl_khr_global_int32_base_atomics", On::Both),
    ("cl_khr_global_int32_extended_atomics", On::Both),
    ("cl_khr_local_int32_base_atomics", On::Both),
    ("cl_khr_local_int32_extended_atomics", On::Both),
    ("cl_khr_int64_base_atomics", On::Both),
    ("cl_khr_int64_extended_atomics", On::Both),
    ("cl_khr_fp64", On::Both),
    ("cl_khr_extended_versioning", On::Both),
    ("cl_khr_device_uuid", On::Both),
    ("cles_khr_int64", On::Epiphany),
    ("cl_khr_3d_image_writes", On::Cpu),
    ("cl_khr_image2d_from_buffer", On::Cpu),
];

const LANGUAGE_FEATURES: &[(&str, On)] = &[
    ("__opencl_c_int64", On::Both),
    ("__opencl_c_fp64", On::Both),
    ("__opencl_c_generic_address_space", On::Both),
    ("__opencl_c_program_scope_global_variables", On::Both),
    ("__opencl_c_atomic_order_acq_rel", On::Both),
    ("__opencl_c_atomic_order_seq_cst", On::Both),
    ("__opencl_c_atomic_scope_device", On::Both),
    ("__opencl_c_atomic_scope_all_devices", On::Both),
    ("__opencl_c_work_group_collective_functions", On::Both),
    ("__opencl_c_subgroups", On::Both),
    ("__opencl_c_images", On::Cpu),
    ("__opencl_c_read_write_images", On::Cpu),
    ("__opencl_c_3d_image_writes", On::Cpu),
];

fn names(table: &'static [(&'static str, On)], target: Target) -> impl Iterator<Item = &'static str> {
    table.iter().filter_map(move |&(name, on)| match on {
        On::Both => Some(name),
        On::Cpu => target.is_cpu().then_some(name),
        On::Epiphany => (!target.is_cpu()).then_some(name),
    })
}

pub fn extensions(target: Target) -> impl Iterator<Item = &'static str> {
    names(EXTENSIONS, target)
}

/// The `__opencl_c_*` feature macros of OpenCL C 3.0.
pub fn language_features(target: Target) -> impl Iterator<Item = &'static str> {
    names(LANGUAGE_FEATURES, target)
}

/// Whether the device has this extension or language feature.
pub fn supports(target: Target, name: &str) -> bool {
    extensions(target).chain(language_features(target)).any(|known| known == name)
}
