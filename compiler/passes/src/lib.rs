//! Scalar transformations of one work-item's code.
#![forbid(unsafe_code)]
