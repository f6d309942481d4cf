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

/// An image value in a kernel is a pointer to this, in the argument block. The layout is the same on every target.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    pub data: u64,
    pub row_pitch: u64,
    /// Between the slices of a 3D image or the layers of an array, a 1D array's too.
    pub slice_pitch: u64,
    /// A size that the image's kind lacks is 1.
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub layers: u32,
    /// The API's `cl_channel_order`.
    pub channel_order: u32,
    /// The API's `cl_channel_type`.
    pub channel_type: u32,
    pub pixel_bytes: u32,
    pub channels: u32,
}

impl Descriptor {
    pub const BYTES: u32 = size_of::<Self>() as u32;
    pub const ALIGNMENT: u32 = 8;

    pub fn to_bytes(&self) -> Vec<u8> {
        let sizes = [self.width, self.height, self.depth, self.layers];
        let format = [self.channel_order, self.channel_type, self.pixel_bytes, self.channels];
        let wide = [self.data, self.row_pitch, self.slice_pitch].into_iter().flat_map(u64::to_le_bytes);
        wide.chain(sizes.into_iter().chain(format).flat_map(u32::to_le_bytes)).collect()
    }
}

/// A sampler is the OR of these, which are also OpenCL C's `CLK_*` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: u32 = 1;
    pub const ADDRESS_NONE: u32 = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const ADDRESS_CLAMP: u32 = 4;
    pub const ADDRESS_REPEAT: u32 = 6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const ADDRESS_MASK: u32 = 0xE;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
}
