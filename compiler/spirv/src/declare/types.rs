//! The declarations of types, and their layout.

use crate::instruction::{Id, Instruction};
use crate::translator::Translator;
use crate::types::{Kind, MAX_BYTES, MAX_DEPTH, Scalar, Ty, address_space};
use crate::{Fault, Result};
use epicl_abi::AccessQualifier;
use epicl_abi::image::ImageKind;
use spirv::{Dim, Op};

impl Translator<'_> {
    pub fn ty(&self, id: Id) -> Result<Ty> {
        self.types.get(&id).copied().ok_or_else(|| Fault(format!("%{id} is not a type")))
    }

    pub fn pointee(&self, pointer: Ty) -> Result<Ty> {
        self.ty(pointer.as_pointer()?.1)
    }

    /// The type of an array's elements or a vector's components.
    pub fn element(&self, ty: Ty) -> Result<Ty> {
        match ty.kind {
            Kind::Array(element, _) => self.ty(element),
            Kind::Numbers(scalar, 2..) => Ok(Ty::numbers(scalar, 1)),
            _ => bail!("an index leads into a type that has no elements"),
        }
    }

    pub fn member_count(&self, ty: Ty) -> u64 {
        match ty.kind {
            Kind::Struct(id) => self.members[&id].len() as u64,
            Kind::Array(_, count) => count,
            Kind::Numbers(_, count @ 2..) => count as u64,
            _ => 0,
        }
    }

    /// As [`Translator::member`], in an access chain, which may lead past an array's ends.
    pub fn step(&self, ty: Ty, index: i64) -> Result<(Ty, u64)> {
        match ty.kind {
            Kind::Struct(_) => self.member(ty, index as u64),
            _ => self.element(ty).map(|element| (element, element.size.wrapping_mul(index as u64))),
        }
    }

    /// The type and the offset of a composite's member.
    pub fn member(&self, ty: Ty, index: u64) -> Result<(Ty, u64)> {
        match ty.kind {
            _ if index >= self.member_count(ty) => bail!("a composite has no member {index}"),
            Kind::Struct(id) => {
                let (member, offset) = self.members[&id][index as usize];
                Ok((self.ty(member)?, offset))
            }
            _ => self.element(ty).map(|element| (element, index * element.size)),
        }
    }

    /// Gives false for an instruction that declares no type.
    pub fn declare_type(&mut self, instruction: Instruction) -> Result<bool> {
        let pointer_bytes = self.module.pointer_bytes;
        let operands = instruction.skip(1);
        let ty = match instruction.op() {
            Op::TypeVoid | Op::TypeOpaque | Op::TypeFunction => Ty::VOID,
            Op::TypeBool => Ty::numbers(Scalar::Bool, 1),
            Op::TypeInt => match operands.first()? {
                [bits @ (8 | 16 | 32 | 64)] => Ty::numbers(Scalar::Int(bits / 8), 1),
                [bits] => bail!("integers of {bits} bits are not supported"),
            },
            Op::TypeFloat => match operands.first()? {
                [16] => Ty::numbers(Scalar::Half, 1),
                [32] => Ty::numbers(Scalar::Float, 1),
                [64] => Ty::numbers(Scalar::Double, 1),
                [bits] => bail!("floats of {bits} bits are not supported"),
            },
            Op::TypeVector => match operands.first()? {
                [component, count @ (2..=4 | 8 | 16)] => Ty::numbers(self.ty(component)?.scalar()?, count as usize),
                [_, count] => bail!("vectors of {count} components are not supported"),
            },
            Op::TypePointer => {
                let [class, pointee] = operands.first()?;
                Ty::leaf(Kind::Pointer(address_space(class)?, pointee), pointer_bytes)
            }
            // The pointer's own declaration follows and replaces this. Until then it leads to no type.
            Op::TypeForwardPointer => {
                Ty::leaf(Kind::Pointer(address_space(operands.first::<1>()?[0])?, 0), pointer_bytes)
            }
            Op::TypeArray => {
                let [element_id, length] = operands.first()?;
                let (element, count) = (self.ty(element_id)?, self.integer(length)?);
                let (size, depth) = (element.size.saturating_mul(count), element.depth + 1);
                Ty { kind: Kind::Array(element_id, count), size, align: element.align, depth }
            }
            Op::TypeStruct => self.lay_out_struct(instruction.first::<1>()?[0], operands.operands)?,
            Op::TypeImage => Ty::leaf(image(operands)?, pointer_bytes),
            Op::TypeSampler => Ty::leaf(Kind::Sampler, 4),
            Op::TypeSampledImage => {
                let kind = Kind::SampledImage(operands.first::<1>()?[0]);
                Ty { kind, size: 2 * u64::from(pointer_bytes), align: pointer_bytes, depth: 0 }
            }
            Op::TypeEvent => Ty::leaf(Kind::Event, pointer_bytes),
            _ => return Ok(false),
        };
        let max_bytes = MAX_BYTES.min(u64::MAX >> (64 - 8 * pointer_bytes));
        if ty.size > max_bytes {
            bail!("a type can have at most {max_bytes} bytes");
        }
        if ty.depth > MAX_DEPTH {
            bail!("structs and arrays can be nested at most {MAX_DEPTH} deep");
        }
        let [id] = instruction.first()?;
        match self.types.insert(id, ty) {
            Some(Ty { kind: Kind::Pointer(_, 0), .. }) if instruction.op() == Op::TypePointer => Ok(true),
            None => Ok(true),
            Some(_) => bail!("%{id} is defined twice"),
        }
    }

    fn lay_out_struct(&mut self, id: Id, member_ids: &[Id]) -> Result<Ty> {
        let packed = self.binary.annotations.of(id).packed;
        let mut whole = Ty { kind: Kind::Struct(id), ..Ty::VOID };
        let mut members = Vec::new();
        for &member_id in member_ids {
            let member = self.ty(member_id)?;
            let align = if packed { 1 } else { member.align };
            let offset = whole.size.next_multiple_of(align.into());
            members.push((member_id, offset));
            whole.size = offset + member.size;
            whole.align = whole.align.max(align);
            whole.depth = whole.depth.max(member.depth + 1);
        }
        self.members.insert(id, members);
        Ok(Ty { size: whole.size.next_multiple_of(whole.align.into()), ..whole })
    }
}

fn image(operands: Instruction) -> Result<Kind> {
    let [_, dimensions, depth, arrayed, multisampled, _, _, access] = operands.first()?;
    let kind = match (Dim::from_u32(dimensions), depth, arrayed, multisampled) {
        (Some(Dim::Dim1D), 0, 0, 0) => ImageKind::Image1d,
        (Some(Dim::Dim1D), 0, 1, 0) => ImageKind::Image1dArray,
        (Some(Dim::DimBuffer), 0, 0, 0) => ImageKind::Image1dBuffer,
        (Some(Dim::Dim2D), 0, 0, 0) => ImageKind::Image2d,
        (Some(Dim::Dim2D), 0, 1, 0) => ImageKind::Image2dArray,
        (Some(Dim::Dim2D), 1, 0, 0) => ImageKind::Image2dDepth,
        (Some(Dim::Dim2D), 1, 1, 0) => ImageKind::Image2dArrayDepth,
        (Some(Dim::Dim3D), 0, 0, 0) => ImageKind::Image3d,
        _ => bail!("this kind of image is not supported"),
    };
    let access = match spirv::AccessQualifier::from_u32(access) {
        Some(spirv::AccessQualifier::ReadOnly) => AccessQualifier::ReadOnly,
        Some(spirv::AccessQualifier::WriteOnly) => AccessQualifier::WriteOnly,
        Some(spirv::AccessQualifier::ReadWrite) => AccessQualifier::ReadWrite,
        None => bail!("{access} is no access qualifier"),
    };
    Ok(Kind::Image(kind, access))
}
