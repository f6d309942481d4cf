//! Entry points: their argument blocks and attributes.

use crate::annotations::{Decorations, EntryPoint};
use crate::instruction::{Id, Instruction, name_or_number};
use crate::translator::{Signature, Translator};
use crate::types::{Kind, Scalar, Ty};
use crate::{Fault, Result};
use epicl_abi::image::Descriptor;
use epicl_abi::{AddressSpace, ArgInfo, ArgKind, ArgSource, KernelInfo};
use epicl_ir::{Kernel, ParamSource};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{ExecutionMode, ExecutionModel, Op};

impl Translator<'_> {
    pub fn declare_kernels(&mut self, is_listed: impl Fn(&str) -> bool) -> Result<()> {
        let annotations = &self.binary.annotations;
        // LLVM's translator keeps the arguments' source in strings: `kernel_arg_type.NAME.float*,int,`.
        let lists = annotations.strings.values().filter(|text| text.starts_with("kernel_arg_type"));
        let lists: FxHashMap<_, _> = lists.filter_map(|text| text.rsplit_once('.')).collect();
        let mut names = FxHashSet::default();
        for entry in annotations.entry_points.iter().filter(|entry| is_listed(&entry.name)) {
            let name = &entry.name;
            if !names.insert(name) {
                bail!("the SPIR-V module has two entry points named '{name}'");
            }
            let kernel = self.kernel(entry, &lists).map_err(|why| Fault(format!("SPIR-V kernel '{name}': {why}")))?;
            self.module.kernels.push(kernel);
        }
        Ok(())
    }

    fn kernel(&mut self, entry: &EntryPoint, lists: &FxHashMap<&str, &str>) -> Result<Kernel> {
        if entry.model != ExecutionModel::Kernel as u32 {
            let model = name_or_number(ExecutionModel::from_u32(entry.model), entry.model);
            bail!("the execution model {model} is not supported");
        }
        let (function, signature) = self.function(entry.function)?;
        let info = KernelInfo { name: entry.name.clone(), ..KernelInfo::default() };
        let mut kernel = Kernel { function, params: Vec::new(), info };
        for (index, &(id, ty)) in signature.params.iter().enumerate() {
            self.add_argument(&mut kernel, id, ty).map_err(|why| Fault(format!("argument {index}: {why}")))?;
        }
        self.describe_arguments(&mut kernel.info, &signature, lists);
        for operands in self.binary.annotations.execution_modes.get(&entry.function).into_iter().flatten() {
            self.apply_mode(&mut kernel.info, Instruction { opcode: Op::ExecutionMode as u32, operands })?;
        }
        Ok(kernel)
    }

    fn add_argument(&self, kernel: &mut Kernel, id: Id, ty: Ty) -> Result<()> {
        let Decorations { by_value, max_byte_offset, max_byte_offset_id, .. } = self.binary.annotations.of(id);
        let max_bytes = max_byte_offset_id.map(|id| self.integer(id)).transpose()?.or(max_byte_offset.map(u64::from));
        let (kind, size, align) = match ty.kind {
            Kind::Pointer(..) if by_value => self.pointee(ty).map(|ty| (ArgKind::Value, ty.size, ty.align))?,
            Kind::Pointer(AddressSpace::Global, _) => (ArgKind::Global, ty.size, ty.align),
            Kind::Pointer(AddressSpace::Constant, _) => (ArgKind::Constant, ty.size, ty.align),
            Kind::Pointer(AddressSpace::Local, _) => (ArgKind::Local, ty.size, ty.align),
            Kind::Image(kind, access) => {
                (ArgKind::Image(kind, access), Descriptor::BYTES.into(), Descriptor::ALIGNMENT)
            }
            Kind::Sampler => (ArgKind::Sampler, ty.size, ty.align),
            Kind::Numbers(scalar, _) if scalar != Scalar::Bool => (ArgKind::Value, ty.size, ty.align),
            Kind::Struct(_) | Kind::Array(..) => (ArgKind::Value, ty.size, ty.align),
            _ => bail!("the host cannot give a value of this type"),
        };
        let start = kernel.info.args.last().map_or(0, |arg| arg.offset + arg.size);
        let offset = start.next_multiple_of(align);
        if u64::from(offset) + size > i32::MAX as u64 {
            bail!("it is too large");
        }
        match (kind, ty.kind) {
            (ArgKind::Local, _) => kernel.params.push(ParamSource::Local(offset)),
            (_, Kind::Numbers(scalar, count)) => {
                kernel.params.extend((0..count as u32).map(|index| ParamSource::Load(offset + index * scalar.bytes())));
            }
            (ArgKind::Value | ArgKind::Image(..), _) => kernel.params.push(ParamSource::Address(offset)),
            _ => kernel.params.push(ParamSource::Load(offset)),
        }
        kernel.info.args.push(ArgInfo { kind, offset, size: size as u32, source: None, max_bytes });
        Ok(())
    }

    fn describe_arguments(&self, info: &mut KernelInfo, signature: &Signature, lists: &FxHashMap<&str, &str>) {
        let list = |what: &str| -> Option<Vec<&str>> {
            let items: Vec<_> = lists.get(format!("{what}.{}", info.name).as_str())?.split_terminator(',').collect();
            (items.len() == signature.params.len()).then_some(items)
        };
        let (Some(types), qualifiers) = (list("kernel_arg_type"), list("kernel_arg_type_qual")) else { return };
        for (index, (arg, (id, _))) in info.args.iter_mut().zip(&signature.params).enumerate() {
            let has = |word| qualifiers.as_ref().is_some_and(|all| all[index].contains(word));
            arg.source = self.binary.annotations.names.get(id).map(|name| ArgSource {
                name: name.clone(),
                type_name: types[index].into(),
                is_const: has("const"),
                is_restrict: has("restrict"),
                is_volatile: has("volatile"),
            });
        }
    }

    fn apply_mode(&self, info: &mut KernelInfo, instruction: Instruction) -> Result<()> {
        let ([mode], operands) = (instruction.first()?, instruction.skip(1));
        let constants = || -> Result<[u32; 3]> {
            let [x, y, z] = operands.first()?.map(|id| self.integer(id).map(|size| size.min(u32::MAX.into()) as u32));
            Ok([x?, y?, z?])
        };
        match ExecutionMode::from_u32(mode) {
            Some(ExecutionMode::LocalSize) => info.required_local_size = Some(operands.first()?),
            Some(ExecutionMode::LocalSizeId) => info.required_local_size = Some(constants()?),
            Some(ExecutionMode::LocalSizeHint) => info.local_size_hint = Some(operands.first()?),
            Some(ExecutionMode::LocalSizeHintId) => info.local_size_hint = Some(constants()?),
            Some(ExecutionMode::SubgroupSize) => {
                let ([size], sizes) = (operands.first()?, self.target.sub_group_sizes());
                if !sizes.contains(&size) {
                    bail!("it requires the sub-group size {size}, and this device has {sizes:?}");
                }
                info.required_sub_group_size = Some(size);
            }
            // Only `mad` is ever fused.
            Some(ExecutionMode::ContractionOff | ExecutionMode::VecTypeHint) => {}
            other => bail!("the execution mode {} is not supported", name_or_number(other, mode)),
        }
        Ok(())
    }
}
