//! Image formats: their sizes, and a colour as the bytes of one pixel.

use opencl_sys::{
    CL_A, CL_ABGR, CL_ARGB, CL_BGRA, CL_DEPTH, CL_FLOAT, CL_HALF_FLOAT, CL_INTENSITY,
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_LUMINANCE, CL_R, CL_RA, CL_RG, CL_RGB, CL_RGBA, CL_RGBx, CL_RGx, CL_Rx,
    CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32, CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT_101010,
    CL_UNORM_INT_101010_2, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNORM_SHORT_555, CL_UNORM_SHORT_565, CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_sBGRA, CL_sRGB, CL_sRGBA, CL_sRGBx, cl_channel_order, cl_channel_type,
};
use smallvec::SmallVec;

use crate::{Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
    pub channels: usize,
    pub pixel_bytes: usize,
}

impl Format {
    /// Accepts any format that the specification defines, supported or not.
    #[allow(non_upper_case_globals, reason = "the specification's names")]
    pub fn new(order: cl_channel_order, data_type: cl_channel_type) -> Result<Self> {
        let invalid = CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
        let channels = match order {
            CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => 1,
            CL_RG | CL_RA | CL_Rx => 2,
            CL_RGB | CL_RGx | CL_sRGB => 3,
            CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_RGBx | CL_sRGBx | CL_sRGBA | CL_sBGRA => 4,
            _ => fail!(invalid, "{order:#x} is not a channel order"),
        };
        let pixel_bytes = match (data_type, order) {
            (CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8, _) => channels,
            (CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT, _) => channels * 2,
            (CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT, _) => channels * 4,
            (CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555, CL_RGB | CL_RGBx) => 2,
            (CL_UNORM_INT_101010, CL_RGB | CL_RGBx) | (CL_UNORM_INT_101010_2, CL_RGBA) => 4,
            _ => fail!(invalid, "{data_type:#x} is not a channel type for the order {order:#x}"),
        };
        Ok(Self { order, data_type, channels, pixel_bytes })
    }

    /// How many 32-bit values a fill colour has.
    pub fn colour_words(&self) -> usize {
        if self.order == CL_DEPTH { 1 } else { 4 }
    }

    /// One pixel of a supported format. The colour's words are floats or integers, as the format's channels are.
    pub fn pixel(&self, colour: &[u32]) -> SmallVec<[u8; 16]> {
        let components = match self.order {
            CL_A => [3, 0, 0, 0],
            CL_BGRA => [2, 1, 0, 3],
            CL_ARGB => [3, 0, 1, 2],
            _ => [0, 1, 2, 3],
        };
        let channel_bytes = self.pixel_bytes / self.channels;
        let channels = components.into_iter().take(self.channels).map(|index| channel(self.data_type, colour[index]));
        channels.flat_map(|bits| bits.to_le_bytes().into_iter().take(channel_bytes)).collect()
    }
}

fn channel(data_type: cl_channel_type, word: u32) -> u32 {
    let scaled =
        |most: f32, least: f32| (f32::from_bits(word) * most).clamp(least, most).round_ties_even() as i32 as u32;
    match data_type {
        CL_UNORM_INT8 => scaled(255.0, 0.0),
        CL_UNORM_INT16 => scaled(65535.0, 0.0),
        CL_SNORM_INT8 => scaled(127.0, -128.0),
        CL_SNORM_INT16 => scaled(32767.0, -32768.0),
        CL_SIGNED_INT8 => (word as i32).clamp(-128, 127) as u32,
        CL_SIGNED_INT16 => (word as i32).clamp(-32768, 32767) as u32,
        CL_UNSIGNED_INT8 => word.min(255),
        CL_UNSIGNED_INT16 => word.min(65535),
        CL_HALF_FLOAT => half_bits(f32::from_bits(word)),
        _ => word,
    }
}

/// Rounds to the nearest `half`, ties to even.
fn half_bits(value: f32) -> u32 {
    const INFINITY: u32 = 0x7C00;
    const NAN: u32 = 0x7E00;
    let magnitude = value.abs();
    let exponent = ((magnitude.to_bits() >> 23) as i32 - 127).clamp(-14, 16);
    // The leading bit of a normal number adds one to the exponent field, as does a carry from rounding.
    let steps = (magnitude * 2f32.powi(10 - exponent)).min(2048.0).round_ties_even() as u32;
    let bits = if value.is_nan() { NAN } else { ((((exponent + 14) as u32) << 10) + steps).min(INFINITY) };
    (value.to_bits() >> 16 & 0x8000) | bits
}

#[cfg(test)]
mod tests {
    #[test]
    fn halves_round_to_nearest_even() {
        let (tiny, step) = (2f32.powi(-24), 2f32.powi(-10));
        let cases = [(-0.0, 0x8000), (1.0, 0x3C00), (1.0 + step / 2.0, 0x3C00), (1.0 + step * 1.5, 0x3C02)];
        let edges = [(tiny, 1), (tiny / 2.0, 0), (65519.0, 0x7BFF), (65520.0, 0x7C00), (f32::NEG_INFINITY, 0xFC00)];
        for (value, bits) in cases.into_iter().chain(edges) {
            assert_eq!(super::half_bits(value), bits, "{value}");
        }
    }
}
