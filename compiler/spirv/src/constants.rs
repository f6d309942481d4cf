//! Constants and program-scope variables, whose addresses are constants too.

use crate::Result;
use crate::instruction::name_or_number;
use crate::types::{Kind, Ty};
use epicl_ir::GlobalId;
use spirv::BuiltIn;
use std::rc::Rc;

/// Of all the initial values of a module, up to their last bytes that are given. A few words can claim far more.
pub const MAX_INITIALISED_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Global(GlobalId),
    BuiltIn(BuiltIn),
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A scalar's, zero-extended. 0 is also the null or undefined value of every other type.
    Bits(u64),
    /// With an offset.
    Address(Variable, u64),
    /// As many as the composite type has, each of its member's type.
    Members(Rc<[Constant]>),
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub ty: Ty,
    pub content: Content,
}

impl Constant {
    /// `bits` is cut to the type's width.
    pub fn from_bits(ty: Ty, bits: u64) -> Result<Self> {
        let width = match ty.kind {
            Kind::Numbers(scalar, 1) => scalar.ir().bits(0),
            Kind::Pointer(..) | Kind::Sampler => 8 * ty.size as u32,
            _ => bail!("a constant of a composite type is given as one number"),
        };
        Ok(Self { ty, content: Content::Bits(bits & u64::MAX >> (64 - width)) })
    }

    pub fn null(ty: Ty) -> Self {
        Self { ty, content: Content::Bits(0) }
    }

    pub fn bits(&self) -> Result<u64> {
        let Content::Bits(bits) = self.content else { bail!("a constant number is needed") };
        Ok(bits)
    }

    pub fn signed(&self) -> Result<i64> {
        let spare = 64 - self.ty.scalar()?.ir().bits(0);
        Ok((self.bits()? << spare) as i64 >> spare)
    }
}

pub fn unsupported_built_in(number: u32) -> String {
    format!("the built-in variable {} is not supported", name_or_number(BuiltIn::from_u32(number), number))
}
