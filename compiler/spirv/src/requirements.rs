//! Whether a device has what a module declares that it needs.

use crate::instruction::name_or_number;
use crate::{Binary, Error, Result, VERSIONS};
use epicl_abi::{Target, features};
use spirv::{AddressingModel, Capability, MemoryModel, Op};

/// The extensions that a module may declare.
pub const EXTENSIONS: &[&str] = &[
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
];

/// The extended instruction sets that a module may import, besides the `NonSemantic.*` ones. Only the first has meaning.
pub const INSTRUCTION_SETS: &[&str] = &["OpenCL.std", "OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug"];

/// The numbers of the capabilities that a module for `target` may declare.
pub fn capabilities(target: Target) -> Vec<u32> {
    let known = (0..=u16::MAX.into()).filter_map(Capability::from_u32);
    known.filter(|&capability| has_capability(target, capability)).map(|capability| capability as u32).collect()
}

fn has_capability(target: Target, capability: Capability) -> bool {
    use Capability::*;
    let feature = match capability {
        Addresses | Kernel | Linkage | Int8 | Int16 | Int64 | Vector16 | Float16Buffer => return true,
        ExpectAssumeKHR | FPFastMathModeINTEL | MemoryAccessAliasingINTEL | OptNoneINTEL => return true,
        UnstructuredLoopControlsINTEL | UniformDecoration => return true,
        Float16 => "cl_khr_fp16",
        Float64 => "cl_khr_fp64",
        Int64Atomics => "cl_khr_int64_base_atomics",
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => "cl_ext_float_atomics",
        AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => "cl_ext_float_atomics",
        GenericPointer => "__opencl_c_generic_address_space",
        ImageBasic | LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => "__opencl_c_images",
        ImageReadWrite => "__opencl_c_read_write_images",
        Groups | SubgroupDispatch | SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL => "__opencl_c_subgroups",
        GroupUniformArithmeticKHR => "__opencl_c_work_group_collective_functions",
        GroupNonUniform | GroupNonUniformVote => "cl_khr_subgroup_non_uniform_vote",
        GroupNonUniformBallot => "cl_khr_subgroup_ballot",
        GroupNonUniformArithmetic => "cl_khr_subgroup_non_uniform_arithmetic",
        GroupNonUniformClustered => "cl_khr_subgroup_clustered_reduce",
        GroupNonUniformShuffle => "cl_khr_subgroup_shuffle",
        GroupNonUniformShuffleRelative => "cl_khr_subgroup_shuffle_relative",
        GroupNonUniformRotateKHR => "cl_khr_subgroup_rotate",
        ShaderClockKHR => "cl_khr_kernel_clock",
        BitInstructions => "cl_khr_extended_bit_ops",
        DotProduct | DotProductInput4x8Bit | DotProductInput4x8BitPacked => "cl_khr_integer_dot_product",
        _ => return false,
    };
    features::supports(target, feature)
}

pub fn check(binary: &Binary, target: Target) -> Result<(), Error> {
    let (major, minor) = binary.version();
    if !VERSIONS.contains(&(major, minor)) {
        return Err(Error::Version(major, minor));
    }
    let lacking = lacking(binary, target).map_err(Error::Malformed)?;
    if lacking.is_empty() { Ok(()) } else { Err(Error::Unsupported(lacking)) }
}

fn lacking(binary: &Binary, target: Target) -> Result<Vec<String>> {
    let mut lacking = Vec::new();
    for instruction in binary.declarations() {
        match instruction.op() {
            Op::Capability => {
                let [number] = instruction.first()?;
                match Capability::from_u32(number) {
                    Some(capability) if has_capability(target, capability) => {}
                    Some(capability) => lacking.push(format!("the capability {capability:?}")),
                    None => lacking.push(format!("the capability {number}")),
                }
            }
            Op::Extension => {
                let (name, _) = instruction.string()?;
                if !EXTENSIONS.contains(&name.as_str()) {
                    lacking.push(format!("the extension {name}"));
                }
            }
            Op::MemoryModel => {
                let [addressing, memory] = instruction.first()?;
                let own = match target.pointer_bytes() {
                    4 => AddressingModel::Physical32,
                    _ => AddressingModel::Physical64,
                };
                if addressing != own as u32 {
                    let name = name_or_number(AddressingModel::from_u32(addressing), addressing);
                    lacking.push(format!("the addressing model {name} (the device's is {own:?})"));
                }
                if memory != MemoryModel::OpenCL as u32 {
                    lacking.push(format!("the memory model {}", name_or_number(MemoryModel::from_u32(memory), memory)));
                }
            }
            _ => {}
        }
    }
    Ok(lacking)
}
