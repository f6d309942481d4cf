//! The built-in functions, written in OpenCL C.
#![forbid(unsafe_code)]
