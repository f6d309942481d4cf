//! The types of values. Their names are the text form's, which program binaries store: add, never rename.

use std::fmt;

/// Integers have no sign; operations do. `Bool` is never loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Ptr,
    /// At least two lanes of a scalar type. Only the vectoriser makes these. A vector of `Bool` is a mask.
    Vector(Element, u16),
}

/// A scalar type, as a vector holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Element(u8);

const SCALARS: [(Type, &str); 8] = [
    (Type::Bool, "bool"),
    (Type::I8, "i8"),
    (Type::I16, "i16"),
    (Type::I32, "i32"),
    (Type::I64, "i64"),
    (Type::F32, "f32"),
    (Type::F64, "f64"),
    (Type::Ptr, "ptr"),
];

impl Type {
    /// The integer type of 1, 2, 4 or 8 bytes.
    pub fn int(bytes: u32) -> Self {
        match bytes {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    /// Such as `f32` or `f32x16`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (element, lanes) = match name.split_once('x') {
            Some((element, lanes)) => (element, lanes.parse::<u16>().ok().filter(|&lanes| lanes > 1)?),
            None => (name, 1),
        };
        SCALARS.iter().find(|(_, known)| *known == element).map(|(ty, _)| ty.with_lanes(lanes.into()))
    }

    /// Of one lane.
    pub fn name(self) -> &'static str {
        SCALARS[self.index()].1
    }

    #[inline]
    fn index(self) -> usize {
        match self {
            Self::Bool => 0,
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 => 3,
            Self::I64 => 4,
            Self::F32 => 5,
            Self::F64 => 6,
            Self::Ptr => 7,
            Self::Vector(element, _) => element.0.into(),
        }
    }

    /// The type of one lane.
    #[inline]
    pub fn element(self) -> Self {
        if self.is_vector() { SCALARS[self.index()].0 } else { self }
    }

    #[inline]
    pub fn lanes(self) -> u32 {
        if let Self::Vector(_, lanes) = self { lanes.into() } else { 1 }
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// One lane makes a scalar.
    pub fn with_lanes(self, lanes: u32) -> Self {
        if lanes == 1 { self.element() } else { Self::Vector(Element(self.index() as u8), lanes as u16) }
    }

    pub fn with_element(self, element: Self) -> Self {
        element.with_lanes(self.lanes())
    }

    /// Of all lanes.
    #[inline]
    pub fn bytes(self, pointer_bytes: u32) -> u32 {
        [1, 1, 2, 4, 8, 4, 8, pointer_bytes][self.index()] * self.lanes()
    }

    /// Of one lane.
    #[inline]
    pub fn bits(self, pointer_bytes: u32) -> u32 {
        [1, 8, 16, 32, 64, 32, 64, 8 * pointer_bytes][self.index()]
    }

    #[inline]
    pub fn is_bool(self) -> bool {
        self.element() == Self::Bool
    }

    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self.element(), Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self.element(), Self::F32 | Self::F64)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() { write!(f, "{}x{}", self.name(), self.lanes()) } else { f.write_str(self.name()) }
    }
}
