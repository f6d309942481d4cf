//! Contexts, queues, events, memory objects, programs and kernels.

pub mod device;
