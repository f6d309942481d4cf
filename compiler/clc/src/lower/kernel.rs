//! A kernel's argument block.

use crate::ast::{Function, Program};
use crate::session::{Result, Session};
use crate::types::Type;
use epicl_abi::image::Descriptor;
use epicl_abi::{AddressSpace, ArgInfo, ArgKind, launch};
use epicl_ir::{FuncId, Kernel, ParamSource};

pub fn describe(program: &Program, session: &mut Session, source: &Function, function: FuncId) -> Result<Kernel> {
    let mut info = source.kernel.as_deref().cloned().unwrap_or_default();
    info.name = session.name(source.name);
    info.uniform_groups = session.options.uniform_groups || session.dialect.version < 200;
    let (types, mut params, mut end) = (&program.types, Vec::new(), 0u32);
    for (parameter, written) in source.parameters.iter().zip(source.body.iter().flat_map(|body| &body.sources)) {
        let ty = parameter.ty.split();
        let kind = match (ty, types.pointee(ty).map(|pointee| pointee.space())) {
            (_, Some(AddressSpace::Local)) => ArgKind::Local,
            (_, Some(AddressSpace::Constant)) => ArgKind::Constant,
            (_, Some(_)) => ArgKind::Global,
            (Type::Image(kind, access), _) => ArgKind::Image(kind, access),
            (Type::Sampler, _) => ArgKind::Sampler,
            _ => ArgKind::Value,
        };
        let (size, align) = match ty {
            Type::Image(..) => (Descriptor::BYTES, Descriptor::ALIGNMENT),
            _ => (types.size(ty) as u32, types.align(ty.into())),
        };
        if align > launch::ALIGNMENT {
            return Err(session.past_limit(source.pos, "the alignment of a kernel's parameter", launch::ALIGNMENT));
        }
        let offset = end.next_multiple_of(align);
        end = offset + size;
        match ty {
            _ if kind == ArgKind::Local => params.push(ParamSource::Local(offset)),
            Type::Record(_) | Type::Image(..) => params.push(ParamSource::Address(offset)),
            _ => {
                let stride = size / u32::from(ty.stored_lanes());
                params.extend((0..ty.lanes().into()).map(|lane: u32| ParamSource::Load(offset + lane * stride)));
            }
        }
        info.args.push(ArgInfo { kind, offset, size, source: Some(written.clone()), max_bytes: None });
    }
    Ok(Kernel { function, params, info })
}
