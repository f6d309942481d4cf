//! `clGetDeviceInfo`, in groups by topic. Each group gives `None` for a query that is not its own.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::OnceLock;

use epicl_abi::features;
use epicl_runtime::memory::{self, image};
use epicl_runtime::{DeviceObject, Partition, Queue};
use opencl_sys::{
    CL_DEVICE_ADDRESS_BITS, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
    CL_DEVICE_ATOMIC_ORDER_ACQ_REL, CL_DEVICE_ATOMIC_ORDER_RELAXED, CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
    CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES, CL_DEVICE_ATOMIC_SCOPE_DEVICE, CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
    CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM, CL_DEVICE_AVAILABLE, CL_DEVICE_BUILT_IN_KERNELS,
    CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
    CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_ERROR_CORRECTION_SUPPORT,
    CL_DEVICE_EXECUTION_CAPABILITIES, CL_DEVICE_EXTENSIONS, CL_DEVICE_EXTENSIONS_WITH_VERSION,
    CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, CL_DEVICE_GLOBAL_MEM_CACHE_TYPE,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
    CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, CL_DEVICE_HOST_UNIFIED_MEMORY,
    CL_DEVICE_IL_VERSION, CL_DEVICE_ILS_WITH_VERSION, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
    CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED,
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT, CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES,
    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT, CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
    CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_LOCAL_MEM_SIZE,
    CL_DEVICE_LOCAL_MEM_TYPE, CL_DEVICE_LUID, CL_DEVICE_LUID_VALID, CL_DEVICE_MAX_CLOCK_FREQUENCY,
    CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_CONSTANT_ARGS, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_NUM_SUB_GROUPS,
    CL_DEVICE_MAX_ON_DEVICE_EVENTS, CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_MAX_READ_IMAGE_ARGS, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_SAMPLERS, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS,
    CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_DEVICE_MAX_WRITE_IMAGE_ARGS, CL_DEVICE_MEM_BASE_ADDR_ALIGN,
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, CL_DEVICE_NAME, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
    CL_DEVICE_NODE_MASK, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_NUMERIC_VERSION,
    CL_DEVICE_OPENCL_C_ALL_VERSIONS, CL_DEVICE_OPENCL_C_FEATURES, CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR,
    CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
    CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_EQUALLY,
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PARTITION_PROPERTIES, CL_DEVICE_PARTITION_TYPE,
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, CL_DEVICE_PIPE_MAX_PACKET_SIZE, CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_PLATFORM,
    CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
    CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_DEVICE_PRINTF_BUFFER_SIZE, CL_DEVICE_PROFILE,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_DEVICE_REFERENCE_COUNT,
    CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_SPIRV_CAPABILITIES,
    CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, CL_DEVICE_SPIRV_EXTENSIONS,
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_DEVICE_SUB_GROUP_SIZES_INTEL, CL_DEVICE_SVM_ATOMICS,
    CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_DEVICE_TYPE, CL_DEVICE_UUID, CL_DEVICE_VENDOR, CL_DEVICE_VENDOR_ID,
    CL_DEVICE_VERSION, CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_DRIVER_UUID, CL_DRIVER_VERSION,
    CL_EXEC_KERNEL, CL_EXEC_NATIVE_KERNEL, CL_FALSE, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, CL_FP_FMA,
    CL_FP_INF_NAN, CL_FP_ROUND_TO_INF, CL_FP_ROUND_TO_NEAREST, CL_FP_ROUND_TO_ZERO, CL_GLOBAL, CL_LOCAL,
    CL_LUID_SIZE_KHR, CL_NONE, CL_READ_WRITE_CACHE, CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL,
    CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL,
    CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL, cl_bitfield, cl_device_info, cl_device_type,
    cl_name_version, cl_uint, cl_ulong, cl_version,
};

use crate::answer::{Answer, flag, many, one, string, unknown, version, versioned};
use crate::handle::{Handle, Object};
use crate::platform::{Platform, device_type};

pub const NUMERIC_VERSION: cl_version = version(3, 1);
const DRIVER_VERSION: &str = env!("CARGO_PKG_VERSION");

// From `cl_ext_float_atomics`, which `opencl-sys` lacks.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Load and store, add, and min and max, in global and in local memory.
const ALL_FP_ATOMICS: cl_bitfield = 0b111 << 16 | 0b111;

// From `cl_khr_kernel_clock`.
const CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR: cl_device_info = 0x1076;
/// The scopes of the device, the work-group and the sub-group.
const ALL_CLOCKS: cl_bitfield = 0b111;

pub fn version_string() -> String {
    format!("OpenCL 3.1 epicl {DRIVER_VERSION}")
}

pub fn extension_version(name: &str) -> (&str, cl_version) {
    let (major, minor, patch) = match name {
        "cl_khr_integer_dot_product" => (2, 0, 0),
        "cl_intel_subgroups_short" => (1, 1, 0),
        "cl_khr_command_buffer" => (0, 9, 8),
        "cl_khr_command_buffer_mutable_dispatch" => (0, 9, 5),
        "cl_ext_buffer_device_address" => (1, 0, 2),
        "cl_khr_icd" => (2, 0, 0),
        _ => (1, 0, 0),
    };
    (name, version(major, minor) | patch)
}

answering!(
    fn clGetDeviceInfo(device: Handle<DeviceObject>, name: cl_device_info) {
        let device = device.get()?;
        let groups = [
            identity,
            language,
            execution,
            arithmetic,
            storage,
            images,
            partitioning,
            super::command_buffer::device_info,
            absent,
        ];
        groups.iter().find_map(|group| group(device, name)).ok_or_else(|| unknown(name))
    }
);

/// The same for the same text on every run and host: FNV-1a, marked as a UUID of version 8.
fn uuid(text: &str) -> Answer {
    const BASIS: u128 = 0x6c62272e07bb014262b821756295c58d;
    const PRIME: u128 = 1 << 88 | 0x13b;
    let mut bytes = text.bytes().fold(BASIS, |hash, byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME)).to_be_bytes();
    bytes[6] = bytes[6] & 0x0F | 0x80;
    bytes[8] = bytes[8] & 0x3F | 0x80;
    many(&bytes)
}

fn identity(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    let (properties, target) = (&device.properties, device.target());
    Some(match name {
        CL_DEVICE_TYPE => one::<cl_device_type>(device_type(device)),
        CL_DEVICE_PLATFORM => one(Platform::get().handle()),
        CL_DEVICE_NAME => string(&properties.name),
        CL_DEVICE_VENDOR => string(&properties.vendor),
        CL_DEVICE_VENDOR_ID => one::<cl_uint>(properties.vendor_id),
        CL_DRIVER_VERSION => string(DRIVER_VERSION),
        CL_DEVICE_PROFILE => string(if target.is_cpu() { "FULL_PROFILE" } else { "EMBEDDED_PROFILE" }),
        CL_DEVICE_VERSION => string(version_string()),
        CL_DEVICE_NUMERIC_VERSION => one::<cl_version>(NUMERIC_VERSION),
        CL_DEVICE_EXTENSIONS => string(device.extensions().collect::<Vec<_>>().join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => versioned(device.extensions().map(extension_version)),
        // The form that the specification asks for, with no date.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => string("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE => flag(device.is_available()),
        CL_DEVICE_ENDIAN_LITTLE => flag(true),
        CL_DEVICE_UUID => uuid(&properties.name),
        CL_DRIVER_UUID => uuid(epicl_compiler_driver::IDENTITY),
        CL_DEVICE_LUID_VALID => flag(false),
        CL_DEVICE_LUID => many(&[0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK => one::<cl_uint>(0),
        _ => return None,
    })
}

fn language(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    let spirv = epicl_spirv::VERSIONS.into_iter();
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => flag(true),
        // The highest version whose programs all build: 2.0 would need pipes and device-side enqueue.
        CL_DEVICE_OPENCL_C_VERSION => string("OpenCL C 1.2 epicl"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => one::<cl_version>(version(1, 2)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => versioned(
            [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)]
                .into_iter()
                .map(|(major, minor)| ("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            versioned(features::language_features(device.target()).map(|name| (name, version(3, 0))))
        }
        CL_DEVICE_IL_VERSION => {
            string(spirv.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => versioned(spirv.map(|(major, minor)| ("SPIR-V", version(major, minor)))),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            static NAMES: OnceLock<Vec<CString>> = OnceLock::new();
            lasting_strings(&NAMES, epicl_spirv::INSTRUCTION_SETS)
        }
        CL_DEVICE_SPIRV_EXTENSIONS => {
            static NAMES: OnceLock<Vec<CString>> = OnceLock::new();
            lasting_strings(&NAMES, epicl_spirv::EXTENSIONS)
        }
        CL_DEVICE_SPIRV_CAPABILITIES => many::<cl_uint>(&epicl_spirv::capabilities(device.target())),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => flag(device.supports("__opencl_c_generic_address_space")),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            flag(device.supports("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => one::<cl_bitfield>(atomics(device)),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            one::<cl_bitfield>(atomics(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            one(ALL_FP_ATOMICS)
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => one(bits(device, &[("cl_khr_kernel_clock", ALL_CLOCKS)])),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => one::<cl_bitfield>(0),
        _ => return None,
    })
}

/// An array of pointers, to strings that `store` keeps for as long as the process lasts.
fn lasting_strings(store: &'static OnceLock<Vec<CString>>, names: &[&str]) -> Answer {
    let strings = store.get_or_init(|| names.iter().flat_map(|&name| CString::new(name)).collect());
    many(&strings.iter().map(|string| string.as_ptr() as usize).collect::<Vec<_>>())
}

/// The bits whose feature the device has.
fn bits(device: &DeviceObject, table: &[(&str, cl_bitfield)]) -> cl_bitfield {
    table.iter().filter(|(feature, _)| device.supports(feature)).fold(0, |bits, (_, bit)| bits | bit)
}

fn atomics(device: &DeviceObject) -> cl_bitfield {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | bits(device, &optional)
}

fn execution(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    let (properties, target) = (&device.properties, device.target());
    let (group, sub_groups) = (target.max_work_group_size(), target.sub_group_sizes());
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => one::<cl_uint>(properties.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => one::<cl_uint>(properties.clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => one::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => many(&[group as usize; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => one(group as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => one(target.lanes() as usize),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => flag(true),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => one::<cl_uint>(group / sub_groups.iter().min()?),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => flag(false),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            let mut sizes: Vec<usize> = sub_groups.iter().map(|&size| size as usize).collect();
            sizes.sort();
            many(&sizes)
        }
        CL_DEVICE_EXECUTION_CAPABILITIES => {
            one::<cl_bitfield>(CL_EXEC_KERNEL | if device.shares_host_memory() { CL_EXEC_NATIVE_KERNEL } else { 0 })
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => one::<cl_bitfield>(Queue::SUPPORTED),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => one::<usize>(1),
        CL_DEVICE_PRINTF_BUFFER_SIZE => one(properties.printf_buffer_bytes as usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => flag(true),
        _ => return None,
    })
}

fn arithmetic(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    const BASIC: cl_bitfield = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    const DIRECTED: cl_bitfield = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    let target = device.target();
    let when = |holds: bool, bits: cl_bitfield| if holds { bits } else { 0 };
    let (has_double, has_half) = (device.supports("cl_khr_fp64"), device.supports("cl_khr_fp16"));
    #[allow(non_upper_case_globals, reason = "the specification's names")]
    Some(match name {
        // Work-items are vectorised across each other, so scalar code suits best. Programs choose their types by
        // the native widths too.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => one::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            one::<cl_uint>(has_double.into())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => one::<cl_uint>(has_half.into()),
        CL_DEVICE_SINGLE_FP_CONFIG => one::<cl_bitfield>(
            BASIC
                | when(target.has_denormals(), CL_FP_DENORM)
                | when(target.has_fma(32), CL_FP_FMA)
                | when(target.has_sqrt(), CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        ),
        CL_DEVICE_DOUBLE_FP_CONFIG => one(when(has_double, BASIC | DIRECTED | CL_FP_DENORM | CL_FP_FMA)),
        CL_DEVICE_HALF_FP_CONFIG => one(when(has_half, BASIC | CL_FP_DENORM)),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => one(bits(
            device,
            &[
                ("__opencl_c_integer_dot_product_input_4x8bit", CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT),
                (
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                ),
            ],
        )),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => many(&[CL_FALSE; 6]),
        _ => return None,
    })
}

fn storage(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    const SVM: cl_bitfield = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
        | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
        | CL_DEVICE_SVM_ATOMICS;
    const USM: cl_bitfield = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    let (properties, is_host) = (&device.properties, device.shares_host_memory());
    let is_cpu = device.target().is_cpu();
    // Constants and variables are ordinary global memory, so these are sizes to plan by and not limits.
    let advised_bytes = properties.max_allocation_bytes.min(if is_cpu { 4 << 20 } else { 256 << 10 });
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => one::<cl_uint>(device.target().pointer_bytes() * 8),
        CL_DEVICE_GLOBAL_MEM_SIZE => one::<cl_ulong>(properties.global_memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => one::<cl_ulong>(properties.max_allocation_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => {
            one::<cl_uint>(if properties.cache_bytes > 0 { CL_READ_WRITE_CACHE } else { CL_NONE })
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => one::<cl_ulong>(properties.cache_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => one::<cl_uint>(properties.cache_line_bytes),
        CL_DEVICE_LOCAL_MEM_TYPE => one::<cl_uint>(if is_cpu { CL_GLOBAL } else { CL_LOCAL }),
        CL_DEVICE_LOCAL_MEM_SIZE => one::<cl_ulong>(properties.local_memory_bytes),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => one::<cl_ulong>(advised_bytes),
        CL_DEVICE_MAX_CONSTANT_ARGS => one::<cl_uint>(if is_cpu { 64 } else { 16 }),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            one(advised_bytes as usize)
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => one::<usize>(if is_cpu { 4096 } else { 1024 }),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => one(memory::ALIGNMENT as cl_uint * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => one(memory::ALIGNMENT as cl_uint),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => flag(false),
        CL_DEVICE_HOST_UNIFIED_MEMORY => flag(is_host),
        CL_DEVICE_SVM_CAPABILITIES => one::<cl_bitfield>(if is_host { SVM } else { 0 }),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => one::<cl_uint>(0),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            one::<cl_bitfield>(if is_host { USM } else { 0 })
        }
        _ => return None,
    })
}

fn images(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    let has_images = device.supports("__opencl_c_images");
    let size = |limit: usize| one::<usize>(if has_images { limit } else { 0 });
    let count = |limit: cl_uint| one::<cl_uint>(if has_images { limit } else { 0 });
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => flag(has_images),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(image::MAX_2D_SIZE),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            size(image::MAX_3D_SIZE)
        }
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(image::MAX_LAYERS),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(image::max_buffer_pixels(device.properties.max_allocation_bytes)),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => count(128),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => count(64),
        CL_DEVICE_MAX_SAMPLERS => count(16),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => count(1),
        _ => return None,
    })
}

fn partitioning(device: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_REFERENCE_COUNT => one::<cl_uint>(device.references()),
        CL_DEVICE_PARENT_DEVICE => one(device.parent().map_or(null_mut(), |(parent, _)| parent.handle())),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => one::<cl_uint>(device.max_sub_devices()),
        CL_DEVICE_PARTITION_PROPERTIES if device.max_sub_devices() == 0 => one::<isize>(0),
        CL_DEVICE_PARTITION_PROPERTIES => {
            let schemes =
                [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN];
            many::<isize>(if device.affinity_domains() == 0 { &schemes[..2] } else { &schemes })
        }
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => one::<cl_bitfield>(device.affinity_domains()),
        CL_DEVICE_PARTITION_TYPE => match device.parent() {
            None => one::<isize>(0),
            Some((_, &Partition::Equally(units))) => many(&[CL_DEVICE_PARTITION_EQUALLY, units as isize, 0]),
            Some((_, &Partition::ByAffinityDomain(domain))) => {
                many(&[CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain as isize, 0])
            }
            Some((_, Partition::ByCounts(counts))) => {
                let counts = counts.iter().map(|&units| units as isize);
                many(&[CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).chain([0, 0]).collect::<Vec<_>>())
            }
        },
        _ => return None,
    })
}

/// Pipes, device-side enqueue and built-in kernels.
fn absent(_: &DeviceObject, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT => flag(false),
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => one::<cl_uint>(0),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => one::<cl_bitfield>(0),
        CL_DEVICE_BUILT_IN_KERNELS => string(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => many::<cl_name_version>(&[]),
        _ => return None,
    })
}
