//! Types, with OpenCL's layout.

use crate::Result;
use crate::instruction::{Id, name_or_number};
use epicl_abi::image::ImageKind;
use epicl_abi::{AccessQualifier, AddressSpace};
use epicl_ir::Type;
use spirv::StorageClass;

pub const MAX_BYTES: u64 = 1 << 40;
/// Of structs and arrays in one another. SPIR-V's own limit for structs.
pub const MAX_DEPTH: u32 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// Its bytes.
    Int(u32),
    Half,
    Float,
    Double,
}

impl Scalar {
    pub const INT: Self = Self::Int(4);

    pub fn ir(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Int(bytes) => Type::int(bytes),
            Self::Half => Type::I16,
            Self::Float => Type::F32,
            Self::Double => Type::F64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.ir().bytes(0)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// In OpenCL C.
    pub fn name(self, signed: bool) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int(bytes) => {
                let unsigned = ["uchar", "ushort", "uint", "ulong"][bytes.ilog2() as usize];
                &unsigned[usize::from(signed)..]
            }
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// As [`Scalar::name`], of a vector unless `count` is 1.
    pub fn vector_name(self, count: usize, signed: bool) -> String {
        if count == 1 { self.name(signed).into() } else { format!("{}{count}", self.name(signed)) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Also an opaque type or a function type.
    Void,
    /// A scalar has the count 1.
    Numbers(Scalar, usize),
    Pointer(AddressSpace, Id),
    Array(Id, u64),
    /// Its key in [`Translator::members`].
    Struct(Id),
    Image(ImageKind, AccessQualifier),
    Sampler,
    SampledImage(Id),
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    pub depth: u32,
}

impl Ty {
    pub const VOID: Self = Self { kind: Kind::Void, size: 0, align: 1, depth: 0 };

    pub fn leaf(kind: Kind, bytes: u32) -> Self {
        Self { kind, size: bytes.into(), align: bytes, depth: 0 }
    }

    pub fn numbers(scalar: Scalar, count: usize) -> Self {
        Self::leaf(Kind::Numbers(scalar, count), scalar.bytes() * count.next_power_of_two() as u32)
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    /// The IR's values that make up a value of this type. An aggregate is a pointer to private bytes that stay as
    /// they are while the value is in use.
    pub fn parts(self) -> impl Iterator<Item = Type> + Clone {
        let (first, count, last) = match self.kind {
            Kind::Void => (Type::Ptr, 0, None),
            Kind::Numbers(scalar, count) => (scalar.ir(), count, None),
            Kind::Sampler => (Type::I32, 1, None),
            Kind::SampledImage(_) => (Type::Ptr, 1, Some(Type::I32)),
            Kind::Pointer(..) | Kind::Array(..) | Kind::Struct(_) | Kind::Image(..) | Kind::Event => {
                (Type::Ptr, 1, None)
            }
        };
        std::iter::repeat_n(first, count).chain(last)
    }

    /// Whether one may stand for the other in memory, where a pointer's type does not matter.
    pub fn is_like(self, other: Self) -> bool {
        self == other || matches!((self.kind, other.kind), (Kind::Pointer(..), Kind::Pointer(..)))
    }

    pub fn as_numbers(self) -> Result<(Scalar, usize)> {
        let Kind::Numbers(scalar, count) = self.kind else { bail!("a scalar or a vector is needed") };
        Ok((scalar, count))
    }

    pub fn scalar(self) -> Result<Scalar> {
        Ok(self.as_numbers()?.0)
    }

    pub fn as_pointer(self) -> Result<(AddressSpace, Id)> {
        let Kind::Pointer(space, pointee) = self.kind else { bail!("a pointer is needed") };
        Ok((space, pointee))
    }

    /// This pointer type, leading into another space.
    pub fn in_space(self, space: AddressSpace) -> Result<Self> {
        Ok(Self { kind: Kind::Pointer(space, self.as_pointer()?.1), ..self })
    }
}

pub fn address_space(class: u32) -> Result<AddressSpace> {
    Ok(match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => AddressSpace::Private,
        Some(StorageClass::CrossWorkgroup) => AddressSpace::Global,
        Some(StorageClass::UniformConstant) => AddressSpace::Constant,
        Some(StorageClass::Workgroup) => AddressSpace::Local,
        Some(StorageClass::Generic) => AddressSpace::Generic,
        other => bail!("the storage class {} is not supported", name_or_number(other, class)),
    })
}
