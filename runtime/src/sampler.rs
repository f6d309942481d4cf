//! Sampler objects.

use std::sync::Arc;

use epicl_abi::image::sampler;
use opencl_sys::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE, CL_ADDRESS_REPEAT,
    CL_FILTER_LINEAR, CL_FILTER_NEAREST, CL_INVALID_VALUE, CL_TRUE, cl_addressing_mode, cl_bool, cl_filter_mode,
    cl_sampler_properties,
};

use crate::{Context, Header, Result, ensure, fail};

#[repr(C)]
pub struct Sampler {
    header: Header,
    pub context: Arc<Context>,
    pub normalized: cl_bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    /// As the application gave them.
    pub properties: Vec<cl_sampler_properties>,
    /// As a kernel receives it.
    pub bits: u32,
}

impl Sampler {
    pub fn new(
        context: Arc<Context>,
        normalized: cl_bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
        properties: Vec<cl_sampler_properties>,
    ) -> Result<Arc<Self>> {
        context.needs_images()?;
        ensure!(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is neither CL_TRUE nor CL_FALSE");
        let address_bits = match addressing {
            CL_ADDRESS_NONE => sampler::ADDRESS_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => sampler::ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => sampler::ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => sampler::ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => sampler::ADDRESS_MIRRORED_REPEAT,
            _ => fail!(CL_INVALID_VALUE, "{addressing:#x} is not an addressing mode"),
        };
        let filter_bits = match filter {
            CL_FILTER_NEAREST => sampler::FILTER_NEAREST,
            CL_FILTER_LINEAR => sampler::FILTER_LINEAR,
            _ => fail!(CL_INVALID_VALUE, "{filter:#x} is not a filter mode"),
        };
        let bits = address_bits | filter_bits | if normalized == CL_TRUE { sampler::NORMALIZED_COORDS_TRUE } else { 0 };
        Ok(Arc::new(Self { header: Header::default(), context, normalized, addressing, filter, properties, bits }))
    }
}
