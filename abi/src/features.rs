//! The one table of what each device can do. Device queries and the language's macros both come from it.

use crate::Target;
use crate::image::ImageKind;

/// The native function behind `cl_khr_kernel_clock`, which each back end defines. It gives 64 bits of ticks.
pub const CLOCK_FUNCTION: &str = "epicl_clock";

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
    ("cl_khr_il_program", On::Both),
    ("cl_khr_gl_sharing", On::Both),
    ("cl_khr_create_command_queue", On::Both),
    ("cl_khr_suggested_local_work_size", On::Both),
    ("cl_khr_spirv_queries", On::Both),
    ("cl_khr_command_buffer", On::Both),
    ("cl_khr_command_buffer_mutable_dispatch", On::Both),
    ("cl_ext_buffer_device_address", On::Both),
    ("cl_intel_required_subgroup_size", On::Cpu),
    ("cl_intel_unified_shared_memory", On::Cpu),
    ("cl_khr_spirv_no_integer_wrap_decoration", On::Both),
    ("cl_khr_spirv_linkonce_odr", On::Both),
    ("cl_khr_fp16", On::Both),
    ("cl_khr_extended_async_copies", On::Both),
    ("cl_khr_extended_bit_ops", On::Both),
    ("cl_khr_integer_dot_product", On::Both),
    ("cl_khr_subgroup_ballot", On::Both),
    ("cl_khr_subgroup_clustered_reduce", On::Both),
    ("cl_khr_subgroup_extended_types", On::Both),
    ("cl_khr_subgroup_non_uniform_arithmetic", On::Both),
    ("cl_khr_subgroup_non_uniform_vote", On::Both),
    ("cl_khr_subgroup_rotate", On::Both),
    ("cl_khr_subgroup_shuffle", On::Both),
    ("cl_khr_subgroup_shuffle_relative", On::Both),
    ("cl_ext_float_atomics", On::Both),
    ("cles_khr_int64", On::Epiphany),
    ("cl_khr_3d_image_writes", On::Cpu),
    ("cl_khr_image2d_from_buffer", On::Cpu),
    ("cl_khr_depth_images", On::Cpu),
    ("cl_khr_kernel_clock", On::Cpu),
    ("cl_intel_subgroups", On::Cpu),
    ("cl_intel_subgroups_char", On::Cpu),
    ("cl_intel_subgroups_short", On::Cpu),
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
    ("__opencl_c_integer_dot_product_input_4x8bit", On::Both),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", On::Both),
    ("__opencl_c_ext_fp32_global_atomic_add", On::Both),
    ("__opencl_c_ext_fp32_global_atomic_min_max", On::Both),
    ("__opencl_c_ext_fp32_local_atomic_add", On::Both),
    ("__opencl_c_ext_fp32_local_atomic_min_max", On::Both),
    ("__opencl_c_ext_fp64_global_atomic_add", On::Both),
    ("__opencl_c_ext_fp64_global_atomic_min_max", On::Both),
    ("__opencl_c_ext_fp64_local_atomic_add", On::Both),
    ("__opencl_c_ext_fp64_local_atomic_min_max", On::Both),
    ("__opencl_c_kernel_clock_scope_device", On::Cpu),
    ("__opencl_c_kernel_clock_scope_work_group", On::Cpu),
    ("__opencl_c_kernel_clock_scope_sub_group", On::Cpu),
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

/// Whether an extension is only for devices that work on the application's own memory, which a remote CPU does not.
pub fn needs_host_memory(name: &str) -> bool {
    name == "cl_intel_unified_shared_memory"
}

/// The image formats that kernels can read and write, as the API's `cl_channel_order` and `cl_channel_type`.
pub fn image_formats(kind: ImageKind) -> impl Iterator<Item = (u32, u32)> {
    use crate::image::channel_type::*;
    use crate::image::order;
    const REAL: &[u32] = &[SNORM_INT8, SNORM_INT16, UNORM_INT8, UNORM_INT16, HALF_FLOAT, FLOAT];
    const INTEGER: &[u32] = &[SIGNED_INT8, SIGNED_INT16, SIGNED_INT32, UNSIGNED_INT8, UNSIGNED_INT16, UNSIGNED_INT32];
    const BYTES: &[u32] = &[SNORM_INT8, UNORM_INT8, SIGNED_INT8, UNSIGNED_INT8];
    const R_A_RG_RGBA: &[u32] = &[order::R, order::A, order::RG, order::RGBA];
    const BGRA_ARGB: &[u32] = &[order::BGRA, order::ARGB];
    const INTENSITY_LUMINANCE: &[u32] = &[order::INTENSITY, order::LUMINANCE];
    const DEPTH: &[u32] = &[order::DEPTH];

    let has_depth = matches!(
        kind,
        ImageKind::Image2d | ImageKind::Image2dArray | ImageKind::Image2dDepth | ImageKind::Image2dArrayDepth
    );
    let depth_types: &[u32] = if has_depth { &[UNORM_INT16, FLOAT] } else { &[] };
    [(R_A_RG_RGBA, REAL), (R_A_RG_RGBA, INTEGER), (BGRA_ARGB, BYTES), (INTENSITY_LUMINANCE, REAL), (DEPTH, depth_types)]
        .into_iter()
        .flat_map(|(orders, types)| orders.iter().flat_map(move |&order| types.iter().map(move |&ty| (order, ty))))
}
