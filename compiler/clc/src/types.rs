//! OpenCL C's types: their layout and their spelling. Equal types compare equal.

use crate::symbol::Symbol;
use epicl_abi::image::ImageKind;
use epicl_abi::{AccessQualifier, AddressSpace};
use epicl_ir::{Arena, id_type};
use rustc_hash::FxHashMap;

id_type!(PointerId, "pointer");
id_type!(ArrayId, "array");
id_type!(RecordId, "record");

/// In order of rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    /// `long long`.
    Int128,
    UInt128,
    Half,
    Float,
    Double,
}

pub const VECTOR_LENGTHS: [u8; 5] = [2, 3, 4, 8, 16];

pub const IMAGES: [(ImageKind, &str); 8] = [
    (ImageKind::Image1d, "image1d_t"),
    (ImageKind::Image1dBuffer, "image1d_buffer_t"),
    (ImageKind::Image1dArray, "image1d_array_t"),
    (ImageKind::Image2d, "image2d_t"),
    (ImageKind::Image2dArray, "image2d_array_t"),
    (ImageKind::Image3d, "image3d_t"),
    (ImageKind::Image2dDepth, "image2d_depth_t"),
    (ImageKind::Image2dArrayDepth, "image2d_array_depth_t"),
];

impl Scalar {
    /// All that a vector can hold.
    pub const ELEMENTS: [Self; 11] = {
        use Scalar::*;
        [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Int128 => "long long",
            Self::UInt128 => "unsigned long long",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn bytes(self) -> u32 {
        [1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 2, 4, 8][self as usize]
    }

    pub fn is_128_bits(self) -> bool {
        self.bytes() == 16
    }

    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long | Self::Int128)
    }

    pub fn integer(bytes: u32, signed: bool) -> Self {
        use Scalar::*;
        [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Int128, UInt128]
            [2 * bytes.ilog2() as usize + usize::from(!signed)]
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// An integer cut to this type, then extended as its sign asks.
    pub fn wrap(self, bits: u128) -> u128 {
        let spare = 128 - 8 * self.bytes();
        if self.is_signed() { ((bits << spare) as i128 >> spare) as u128 } else { bits << spare >> spare }
    }

    /// Whether an integer type has this value.
    pub fn holds(self, value: i128) -> bool {
        self.wrap(value as u128) == value as u128 && (self.is_signed() || value >= 0)
    }

    /// Of each half, for 128 bits.
    pub fn ir(self) -> epicl_ir::Type {
        match self {
            Self::Float => epicl_ir::Type::F32,
            Self::Double => epicl_ir::Type::F64,
            _ => epicl_ir::Type::int(self.bytes()),
        }
    }
}

/// An enum is its integer type, with an [`Identity`]. Functions have no type, since nothing can point to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Pointer(PointerId),
    Array(ArrayId),
    Record(RecordId),
    Image(ImageKind, AccessQualifier),
    Sampler,
    Event,
    Atomic(Scalar),
    AtomicFlag,
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const CHAR: Self = Self::Scalar(Scalar::Char);
    pub const INT: Self = Self::Scalar(Scalar::Int);
    pub const UINT: Self = Self::Scalar(Scalar::UInt);

    pub fn number(element: Scalar, lanes: u8) -> Self {
        if lanes == 1 { Self::Scalar(element) } else { Self::Vector(element, lanes) }
    }

    /// Of a scalar or a vector.
    pub fn element(self) -> Option<Scalar> {
        if let Self::Scalar(element) | Self::Vector(element, _) = self { Some(element) } else { None }
    }

    pub fn lanes(self) -> u8 {
        if let Self::Vector(_, lanes) = self { lanes } else { 1 }
    }

    /// The lanes that it takes in memory.
    pub fn stored_lanes(self) -> u8 {
        self.lanes().next_power_of_two()
    }

    /// The IR has no integers of 128 bits, so they are stored and passed as their low and high halves.
    pub fn split(self) -> Self {
        if self.is_128_bits() { Self::Vector(Scalar::ULong, 2) } else { self }
    }

    pub fn is_128_bits(self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.is_128_bits())
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Scalar(scalar) if !scalar.is_float())
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Image(..) | Self::Sampler | Self::Event)
    }
}

/// Tells apart integer types that compute alike. Only overloads and `_Generic` see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity(u16);

impl Identity {
    pub const PLAIN: Self = Self(0);
    pub const SIGNED_CHAR: Self = Self(1);

    pub fn is_enum(self) -> bool {
        self.0 > Self::SIGNED_CHAR.0
    }
}

/// The qualifiers and the identity of an array are those of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    /// Always known behind a pointer and for an lvalue.
    pub space: Option<AddressSpace>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// The logarithm of an alignment that a typedef asked for.
    pub align: Option<u8>,
    pub identity: Identity,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self {
            ty,
            space: None,
            is_const: false,
            is_volatile: false,
            is_restrict: false,
            align: None,
            identity: Identity::PLAIN,
        }
    }
}

impl Qualified {
    pub fn new(ty: Type, space: AddressSpace) -> Self {
        Self { space: Some(space), ..ty.into() }
    }

    /// Qualifiers aside. An enum is compatible with its integer type.
    pub fn is_compatible_with(self, other: Self) -> bool {
        let (low, high) = (self.identity.0.min(other.identity.0), self.identity.0.max(other.identity.0));
        self.ty == other.ty && (low == high || (Identity(low) == Identity::PLAIN && Identity(high).is_enum()))
    }

    /// The type of its value.
    pub fn unqualified(self) -> Self {
        Self { identity: self.identity, ..self.ty.into() }
    }

    pub fn space(self) -> AddressSpace {
        self.space.unwrap_or(AddressSpace::Private)
    }
}

#[derive(Clone, Copy)]
pub struct Array {
    pub element: Type,
    pub length: Option<u64>,
    size: u64,
    align: u32,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// `None` for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub offset: u64,
}

#[derive(Default)]
pub struct Record {
    /// Such as `struct point`.
    pub name: String,
    pub is_union: bool,
    pub is_complete: bool,
    /// Until it is complete: a declaration has said so.
    pub is_packed: bool,
    pub fields: Vec<Field>,
    /// The field that has each name, or holds it in an anonymous member.
    pub names: FxHashMap<Symbol, usize>,
    pub size: u64,
    pub align: u32,
    pub depth: usize,
    pub has_const: bool,
    /// The name of a type among its members, however deep, that the host cannot pass.
    pub unpassable: Option<Symbol>,
}

pub struct Types {
    pub pointer_bytes: u32,
    pub records: Arena<RecordId, Record>,
    pointees: Arena<PointerId, (Qualified, usize)>,
    arrays: Arena<ArrayId, (Array, usize)>,
    /// The spelling of each [`Identity`].
    identities: Vec<String>,
    pointer_ids: FxHashMap<Qualified, PointerId>,
    array_ids: FxHashMap<(Type, Option<u64>), ArrayId>,
}

impl Types {
    pub fn new(pointer_bytes: u32) -> Self {
        let (records, pointees, arrays) = Default::default();
        Self {
            pointer_bytes,
            records,
            pointees,
            arrays,
            identities: vec![String::new(), "signed char".into()],
            pointer_ids: FxHashMap::default(),
            array_ids: FxHashMap::default(),
        }
    }

    /// `size_t`, or `ptrdiff_t`.
    pub fn size_type(&self, signed: bool) -> Type {
        Type::Scalar(Scalar::integer(self.pointer_bytes, signed))
    }

    pub fn pointer_to(&mut self, pointee: Qualified) -> Type {
        let depth = self.depth(pointee.ty) + 1;
        Type::Pointer(*self.pointer_ids.entry(pointee).or_insert_with(|| self.pointees.push((pointee, depth))))
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        if !self.array_ids.contains_key(&(element, length)) {
            let id = self.new_array(element, length);
            self.array_ids.insert((element, length), id);
        }
        Type::Array(self.array_ids[&(element, length)])
    }

    /// A type that equals no other.
    pub fn new_array(&mut self, element: Type, length: Option<u64>) -> ArrayId {
        let size = self.size(element).saturating_mul(length.unwrap_or(0));
        self.arrays.push((Array { element, length, size, align: self.align(element.into()) }, self.depth(element) + 1))
    }

    /// `name` is such as `enum colour`. Enums past the last identity share it.
    pub fn new_enum(&mut self, name: String) -> Identity {
        self.identities.push(name);
        Identity((self.identities.len() - 1).try_into().unwrap_or(u16::MAX))
    }

    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        if let Type::Pointer(id) = ty { Some(self.pointees[id].0) } else { None }
    }

    pub fn array(&self, ty: Type) -> Option<Array> {
        if let Type::Array(id) = ty { Some(self.arrays[id].0) } else { None }
    }

    /// What is left when every array is taken off.
    pub fn innermost(&self, ty: Type) -> Type {
        self.array(ty).map_or(ty, |array| self.innermost(array.element))
    }

    /// How many types are inside one another here.
    pub fn depth(&self, ty: Type) -> usize {
        match ty {
            Type::Pointer(id) => self.pointees[id].1,
            Type::Array(id) => self.arrays[id].1,
            Type::Record(id) => self.records[id].depth,
            _ => 0,
        }
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match ty {
            Type::Void => false,
            Type::Array(id) => self.arrays[id].0.length.is_some(),
            Type::Record(id) => self.records[id].is_complete,
            _ => true,
        }
    }

    pub fn size(&self, ty: Type) -> u64 {
        match ty {
            Type::Void => 1,
            Type::Scalar(scalar) | Type::Atomic(scalar) => scalar.bytes().into(),
            Type::Vector(element, _) => u64::from(element.bytes()) * u64::from(ty.stored_lanes()),
            Type::Pointer(_) | Type::Image(..) | Type::Event => self.pointer_bytes.into(),
            Type::Sampler | Type::AtomicFlag => 4,
            Type::Array(id) => self.arrays[id].0.size,
            Type::Record(id) => self.records[id].size,
        }
    }

    pub fn align(&self, ty: Qualified) -> u32 {
        match (ty.align, ty.ty) {
            (Some(logarithm), _) => 1 << logarithm,
            (_, Type::Array(id)) => self.arrays[id].0.align,
            (_, Type::Record(id)) => self.records[id].align.max(1),
            _ => self.size(ty.ty) as u32,
        }
    }

    /// The member `name`, with its offset from the start of the record.
    pub fn field(&self, record: RecordId, name: Symbol) -> Option<Field> {
        let record = &self.records[record];
        match record.fields[*record.names.get(&name)?] {
            Field { name: None, ty: Qualified { ty: Type::Record(inner), .. }, offset } => {
                self.field(inner, name).map(|field| Field { offset: offset + field.offset, ..field })
            }
            field => Some(field),
        }
    }

    /// The IR type of each component. An aggregate is its address.
    pub fn ir(&self, ty: Type) -> epicl_ir::Type {
        match ty {
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Atomic(scalar) => scalar.ir(),
            Type::Sampler | Type::AtomicFlag => epicl_ir::Type::I32,
            _ => epicl_ir::Type::Ptr,
        }
    }

    /// As a signature has it.
    pub fn spell(&self, ty: Type) -> String {
        self.spelling(ty, false)
    }

    /// As a diagnostic has it.
    pub fn describe(&self, ty: Type) -> String {
        format!("'{}'", self.spelling(ty, true))
    }

    /// As the name of an overloadable function has it, which tells apart all that overloads can.
    pub fn mangle(&self, ty: Qualified) -> String {
        match ty.ty {
            Type::Scalar(_) if ty.identity != Identity::PLAIN => self.identities[usize::from(ty.identity.0)].clone(),
            _ => self.spelling(ty.ty, true),
        }
    }

    fn spelling(&self, ty: Type, qualifiers: bool) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(element, lanes) => format!("{}{lanes}", element.name()),
            Type::Pointer(id) => {
                let pointee = self.pointees[id].0;
                let constant = if qualifiers && pointee.is_const { "const " } else { "" };
                let volatile = if qualifiers && pointee.is_volatile { "volatile " } else { "" };
                format!(
                    "{constant}{volatile}{} {}*",
                    pointee.space().name(),
                    if qualifiers { self.mangle(pointee) } else { self.spell(pointee.ty) }
                )
            }
            Type::Array(_) => {
                let arrays = std::iter::successors(self.array(ty), |array| self.array(array.element));
                let bounds = arrays.map(|array| array.length.map_or("[]".into(), |length| format!("[{length}]")));
                self.spelling(self.innermost(ty), qualifiers) + &bounds.collect::<String>()
            }
            Type::Record(id) => self.records[id].name.clone(),
            Type::Image(kind, access) => {
                let access = match access {
                    AccessQualifier::ReadOnly => "read_only",
                    AccessQualifier::WriteOnly => "write_only",
                    AccessQualifier::ReadWrite => "read_write",
                };
                format!("{access} {}", IMAGES.iter().find(|image| image.0 == kind).map_or("", |image| image.1))
            }
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
            Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Type::AtomicFlag => "atomic_flag".into(),
        }
    }

    pub fn signature(&self, name: &str, parameters: &[Qualified]) -> String {
        format!("{name}({})", parameters.iter().map(|ty| self.spell(ty.ty)).collect::<Vec<_>>().join(","))
    }
}
