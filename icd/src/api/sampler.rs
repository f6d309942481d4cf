//! Samplers.

use epicl_runtime::{Context, Sampler};
use opencl_sys::{
    CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, CL_INVALID_VALUE, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_CONTEXT,
    CL_SAMPLER_FILTER_MODE, CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_PROPERTIES, CL_SAMPLER_REFERENCE_COUNT, CL_TRUE,
    cl_addressing_mode, cl_bool, cl_filter_mode, cl_sampler_info, cl_sampler_properties, cl_uint,
};

use crate::answer::{many, one, unknown};
use crate::arguments::Properties;
use crate::handle::{Handle, Object};

returning_pointer!(
    fn clCreateSampler(
        context: Handle<Context>,
        normalized: cl_bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) {
        Ok(Sampler::new(context.share()?, normalized, addressing, filter, Vec::new())?.publish())
    }

    fn clCreateSamplerWithProperties(context: Handle<Context>, properties: *const cl_sampler_properties) {
        let context = context.share()?;
        let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE].map(u64::from);
        let properties = unsafe { Properties::read(properties, &names, CL_INVALID_VALUE) }?;
        let [normalized, addressing, filter] =
            names.map(|name| properties.get(name).map(|value| value.try_into().unwrap_or(cl_uint::MAX)));
        let (addressing, filter) = (addressing.unwrap_or(CL_ADDRESS_CLAMP), filter.unwrap_or(CL_FILTER_NEAREST));
        Ok(Sampler::new(context, normalized.unwrap_or(CL_TRUE), addressing, filter, properties.0)?.publish())
    }
);

returning_code!(
    fn clRetainSampler(sampler: Handle<Sampler>) {
        sampler.retain()
    }

    fn clReleaseSampler(sampler: Handle<Sampler>) {
        sampler.release()
    }
);

answering!(
    fn clGetSamplerInfo(sampler: Handle<Sampler>, name: cl_sampler_info) {
        let sampler = sampler.get()?;
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => one::<cl_uint>(sampler.references()),
            CL_SAMPLER_CONTEXT => one(sampler.context.handle()),
            CL_SAMPLER_NORMALIZED_COORDS => one::<cl_bool>(sampler.normalized),
            CL_SAMPLER_ADDRESSING_MODE => one::<cl_uint>(sampler.addressing),
            CL_SAMPLER_FILTER_MODE => one::<cl_uint>(sampler.filter),
            CL_SAMPLER_PROPERTIES => many(&sampler.properties),
            _ => return Err(unknown(name)),
        })
    }
);
