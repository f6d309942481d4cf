//! Images and samplers, as kernels receive them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
    Image2dDepth,
    Image2dArrayDepth,
}

/// Declares the descriptor for Rust and for the built-in library at once.
macro_rules! descriptor {
    ($($(#[$doc:meta])* $field:ident: $ty:ty = $c_type:literal,)*) => {
        /// An image value in a kernel is a pointer to this, in the argument block. The layout is the same on every target.
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Descriptor { $($(#[$doc])* pub $field: $ty,)* }

        impl Descriptor {
            /// The members in OpenCL C.
            pub const MEMBERS: &str = concat!($($c_type, " ", stringify!($field), ";",)*);

            pub fn to_bytes(&self) -> Vec<u8> {
                [$(&self.$field.to_le_bytes()[..],)*].concat()
            }
        }
    };
}

descriptor! {
    data: u64 = "ulong",
    row_pitch: u64 = "ulong",
    /// Between the slices of a 3D image or the layers of an array, a 1D array's too.
    slice_pitch: u64 = "ulong",
    /// A size that the image's kind lacks is 1.
    width: u32 = "int",
    height: u32 = "int",
    depth: u32 = "int",
    layers: u32 = "int",
    /// One of [`order`].
    channel_order: u32 = "uint",
    /// One of [`channel_type`].
    channel_type: u32 = "uint",
    pixel_bytes: u32 = "uint",
    channels: u32 = "uint",
}

impl Descriptor {
    pub const BYTES: u32 = size_of::<Self>() as u32;
    pub const ALIGNMENT: u32 = 8;
    /// The bytes that follow from the image's format alone.
    pub const FORMAT: std::ops::Range<u32> = std::mem::offset_of!(Self, channel_order) as u32..Self::BYTES;
}

/// Declares numbers that OpenCL C knows by the same names, after `CLK_`.
macro_rules! constants {
    ($(#[$doc:meta])* $module:ident { $($name:ident = $value:literal,)* }) => {
        $(#[$doc])*
        #[allow(non_upper_case_globals)]
        pub mod $module {
            $(pub const $name: u32 = $value;)*
            /// Their definitions in OpenCL C.
            pub const MACROS: &str = concat!($("#define CLK_", stringify!($name), " ", $value, "\n",)*);
        }
    };
}

constants! {
    /// A sampler is the OR of one of each kind.
    sampler {
        NORMALIZED_COORDS_FALSE = 0,
        NORMALIZED_COORDS_TRUE = 1,
        ADDRESS_NONE = 0,
        ADDRESS_CLAMP_TO_EDGE = 2,
        ADDRESS_CLAMP = 4,
        ADDRESS_REPEAT = 6,
        ADDRESS_MIRRORED_REPEAT = 8,
        FILTER_NEAREST = 0x10,
        FILTER_LINEAR = 0x20,
    }
}

constants! {
    /// The API's `cl_channel_order`.
    order {
        R = 0x10B0,
        A = 0x10B1,
        RG = 0x10B2,
        RA = 0x10B3,
        RGB = 0x10B4,
        RGBA = 0x10B5,
        BGRA = 0x10B6,
        ARGB = 0x10B7,
        INTENSITY = 0x10B8,
        LUMINANCE = 0x10B9,
        Rx = 0x10BA,
        RGx = 0x10BB,
        RGBx = 0x10BC,
        DEPTH = 0x10BD,
        DEPTH_STENCIL = 0x10BE,
        sRGB = 0x10BF,
        sRGBx = 0x10C0,
        sRGBA = 0x10C1,
        sBGRA = 0x10C2,
        ABGR = 0x10C3,
    }
}

constants! {
    /// The API's `cl_channel_type`.
    channel_type {
        SNORM_INT8 = 0x10D0,
        SNORM_INT16 = 0x10D1,
        UNORM_INT8 = 0x10D2,
        UNORM_INT16 = 0x10D3,
        UNORM_SHORT_565 = 0x10D4,
        UNORM_SHORT_555 = 0x10D5,
        UNORM_INT_101010 = 0x10D6,
        SIGNED_INT8 = 0x10D7,
        SIGNED_INT16 = 0x10D8,
        SIGNED_INT32 = 0x10D9,
        UNSIGNED_INT8 = 0x10DA,
        UNSIGNED_INT16 = 0x10DB,
        UNSIGNED_INT32 = 0x10DC,
        HALF_FLOAT = 0x10DD,
        FLOAT = 0x10DE,
        UNORM_INT24 = 0x10DF,
        UNORM_INT_101010_2 = 0x10E0,
    }
}
